"""The rounds of a file that goes through its texts more than once, as when a rerun or another algorithm is appended."""

from itertools import groupby
from operator import itemgetter

import polars as pl

from evalgraph.readers.fields.model import BLOCK, PART
from evalgraph.readers.rows import Annotations

MOST_ROUNDS = 30  # With more, the rows are only in another order than by text.
_GROUP = ("file", "source", "repeat")


def _first_rows_of_rounds(stretches: pl.DataFrame) -> list[int] | None:
    """Return where a text comes back, as the first row of its unit. Return None if that happens too often."""
    firsts, seen = list[int](), set[str]()
    for first_row, unit in groupby(stretches.select("unit", "text").iter_rows(), itemgetter(0)):
        texts = {text for _, text in unit}
        if not seen.isdisjoint(texts):
            firsts.append(first_row)
            seen = set()
        if len(firsts) >= MOST_ROUNDS:
            return None
        seen |= texts
    return firsts


def rounds_of(found: Annotations) -> pl.Series | None:
    """Number each row's round in its file, from 0. Return None if there is only one, or the rows are in no such order.

    A round is made of whole units: the tables under each header, or else the lines.
    """
    if found.rows["text"].rle().len() == found.rows["text"].n_unique():
        return None
    unit = found.more[BLOCK] if BLOCK in found.more.columns else found.rows["line"]
    part = found.more[PART] if PART in found.more.columns else None
    rows = found.rows.select(*_GROUP, "text", "line", unit=unit, part=part).with_row_index("place")
    rows = rows.sort("line", "part", maintain_order=True).with_row_index("row")
    unit_number = pl.when(pl.col("unit").is_null()).then(pl.col("text").rle_id()).otherwise(pl.col("unit").rle_id())
    is_new_text = pl.col("text").ne_missing(pl.col("text").shift())
    rounds = pl.zeros(rows.height, pl.UInt32, eager=True)
    for group in rows.filter((is_new_text.sum() > pl.col("text").n_unique()).over(_GROUP)).partition_by(_GROUP):
        stretches = group.with_columns(unit=pl.col("row").min().over(unit_number)).filter(is_new_text)
        if (firsts := _first_rows_of_rounds(stretches)) is None:
            return None
        rounds.scatter(group["place"], pl.Series(firsts, dtype=pl.UInt32).search_sorted(group["row"], "right"))
    return rounds if rounds.max() else None


def look_like_reruns(rows: pl.DataFrame, rounds: pl.Series) -> bool:
    """Return whether the rounds repeat picks, and differ. Those of a table sorted by rank or by type repeat none."""
    text = [*_GROUP, "text"]
    rows = rows.filter(pl.col("reason").is_null()).with_columns(round=rounds.filter(rows["reason"].is_null()))
    picks = rows.select(*text, "round", pick=pl.struct("concept", "start", "end").hash()).unique()
    picks = picks.filter(pl.col("round").n_unique().over(text) > 1)
    texts = picks.group_by(text).agg(
        pooled=pl.col("pick").n_unique(),
        given=pl.len(),
        least=pl.col("round").unique_counts().min(),
        most=pl.col("round").unique_counts().max(),
    )
    sizes = rows.group_by(_GROUP).agg(texts=pl.col("text").n_unique(), rounds=pl.col("round").n_unique())
    count = int(sizes.filter(pl.col("rounds") > 1)["texts"].sum())
    largest = rows.group_by(*_GROUP, "round").agg(pl.col("text").n_unique()).group_by(_GROUP).max()
    is_whole = 5 * largest.filter(pl.col("round") > 0)["text"].sum() >= 4 * count
    repeats_picks = 10 * (texts["given"] - texts["pooled"]).sum() >= (texts["given"] - texts["most"]).sum()
    # A few rows that stand twice, or a run that broke off and was repeated, add nothing to the fuller answer.
    has_rivals = (texts["pooled"] > texts["most"]).any()
    most_differ = 2 * (texts["pooled"] > texts["least"]).sum() > max(count, 2)
    return bool(is_whole and repeats_picks and (has_rivals or most_differ))
