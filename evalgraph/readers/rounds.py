"""The rounds of a file that goes through its texts more than once, as when a rerun or another algorithm is appended."""

from collections import Counter, defaultdict
from itertools import groupby

import polars as pl

from evalgraph.readers.fields.model import BLOCK, PART
from evalgraph.readers.rows import Annotations

MOST_ROUNDS = 30  # With more, the rows are only in another order than by text.
_FEWEST_TEXTS = 5  # Shuffled rows of fewer texts fall into two whole rounds by chance.
_GROUP = ("file", "source", "repeat")


def _numbered(stretches: pl.DataFrame) -> list[int] | None:
    """Return the round of each stretch of one text's rows. A round begins with the unit in which a text comes back."""
    rounds, seen, found = Counter[object](), defaultdict[object, set[str]](set), list[int]()
    for (_, *names), unit in groupby(stretches.select("unit", *_GROUP, "text").iter_rows(), lambda row: row[:-1]):
        group, texts = tuple(names), [row[-1] for row in unit]
        if not seen[group].isdisjoint(texts):
            rounds[group] += 1
            seen[group].clear()
        if rounds[group] == MOST_ROUNDS:
            return None
        seen[group].update(texts)
        found += [rounds[group]] * len(texts)
    return found


def _changes(*columns: str) -> pl.Expr:
    return pl.any_horizontal(pl.col(columns).ne_missing(pl.col(columns).shift()))


def rounds_of(found: Annotations) -> pl.Series | None:
    """Number each row's round in its file, from 0. Return None if there is only one, or the rows are in no such order.

    A round is made of whole units: the tables under each header, or else the lines.
    """
    texts = found.rows["text"]
    if texts.rle().len() == texts.n_unique():
        return None  # No text comes back, as is usual.
    unit = found.more[BLOCK] if BLOCK in found.more.columns else found.rows["line"]
    part = found.more[PART] if PART in found.more.columns else None
    rows = found.rows.select(*_GROUP, "text", "line", unit=unit, part=part).with_row_index("place")
    if found.reading.field("rank") or rows.select((~_changes("file") & (pl.col("line").diff() < 0)).any()).item():
        rows = rows.sort("file", "line", "part", maintain_order=True)
    rows = rows.with_columns(
        is_first=_changes(*_GROUP, "text"), unit=(_changes("unit") | pl.col("unit").is_null()).cum_sum()
    )
    if not any(rounds := _numbered(rows.filter("is_first")) or ()):
        return None
    return pl.Series(rounds).gather(rows["is_first"].cum_sum() - 1).gather(rows["place"].arg_sort())


def rounds_within_texts(found: Annotations) -> pl.Series | None:
    """Number each text's lists of concepts, from 0. Return None if it has only one, or very many."""
    if PART not in found.more.columns:
        return None
    rows = found.rows.select(*_GROUP, "text", part=found.more[PART].fill_null(0))
    rounds = rows.select(pl.col("part").rank("dense").over(*_GROUP, "text").cast(pl.Int64) - 1).to_series()
    return rounds if 1 < rounds.n_unique() <= MOST_ROUNDS else None


def _are_lists_of_one_kind(rows: pl.DataFrame) -> bool:
    """Return whether each round gives a text several concepts, out of one stock, and no round only goes on ranking."""
    rows = rows.drop_nulls("concept")
    first, later = rows.filter(round=0), rows.filter(pl.col("round") > 0)
    are_lists = rows.group_by("round").agg(pl.len() >= 2 * pl.col("text").n_unique())["len"].all()
    if not are_lists or rows["start"].count() or later["text"].n_unique() < _FEWEST_TEXTS:
        return False
    scores = first.group_by("text").agg(lowest=pl.col("score").min()).join(later, on="text")
    goes_on = scores["score"].count() and (scores["score"] <= scores["lowest"]).all()
    return not goes_on and 4 * later["concept"].is_in(first["concept"].implode()).sum() >= later.height


def look_like_reruns(rows: pl.DataFrame, rounds: pl.Series) -> bool:
    """Return whether the rounds repeat picks and differ, or are lists of one kind. Ranks and types are neither."""
    text = [*_GROUP, "text"]
    rows = rows.filter(pl.col("reason").is_null()).with_columns(round=rounds.filter(rows["reason"].is_null()))
    sizes = rows.group_by(_GROUP).agg(texts=pl.col("text").n_unique(), rounds=pl.col("round").n_unique())
    count = int(sizes.filter(pl.col("rounds") > 1)["texts"].sum())
    each = rows.group_by(*_GROUP, "round").agg(pl.col("text").n_unique())
    is_whole = 5 * each.group_by(_GROUP).max().filter(pl.col("round") > 0)["text"].sum() >= 4 * count
    # Shuffled rows of a few texts fall into rounds too, but into many, or into several short ones.
    is_short = 5 * pl.col("text") < 4 * pl.col("text").max().over(_GROUP)
    has_short_rounds = each.filter(is_short).group_by(_GROUP).len()["len"].gt(2).any()
    if not is_whole or has_short_rounds or (sizes["rounds"] > sizes["texts"].clip(5)).any():
        return False
    picks = rows.select(*text, "round", pick=pl.struct("concept", "start", "end").hash()).unique()
    picks = picks.filter(pl.col("round").n_unique().over(text) > 1)
    texts = picks.group_by(text).agg(
        pooled=pl.col("pick").n_unique(),
        given=pl.len(),
        least=pl.col("round").unique_counts().min(),
        most=pl.col("round").unique_counts().max(),
    )
    repeated, later = ((texts["given"] - texts[name]).sum() for name in ("pooled", "most"))
    repeats_picks = 10 * repeated >= later and repeated >= (sizes["rounds"] - 1).sum()
    # A few rows that stand twice, or a run that broke off and was repeated, add nothing to the fuller answer.
    has_rivals = (texts["pooled"] > texts["most"]).any()
    most_differ = 2 * (texts["pooled"] > texts["least"]).sum() > max(count, 2)
    are_rivals = repeats_picks and (has_rivals or most_differ)
    return bool(are_rivals or (has_rivals and _are_lists_of_one_kind(rows)))
