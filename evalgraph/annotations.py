"""A source's rows as read become its annotations: one for each text and concept, ranked."""

import polars as pl

from evalgraph.identifiers import BrokenIriError, shown_concepts, to_iris
from evalgraph.protocol import Protocol
from evalgraph.resolve import OUTSIDE

# The rank that a cut goes by, and the ranks it falls back on where the store has none of that name.
RANK_FALLBACKS = {
    "rank": ("rank",),
    "knownRank": ("knownRank", "rank"),
    "trecRank": ("trecRank", "rank"),
    "knownTrecRank": ("knownTrecRank", "knownRank", "rank"),
}


def rank_name(protocol: Protocol) -> str:
    if protocol.unknown == "ignore":
        return "knownTrecRank" if protocol.rules.ties_by_id else "knownRank"
    return "trecRank" if protocol.rules.ties_by_id else "rank"


def text_iris(rows: pl.DataFrame, base: str) -> pl.DataFrame:
    """Each distinct text `id` in a table with its IRI, `text`."""
    ids = rows["text"].unique(maintain_order=True)
    try:
        return pl.DataFrame({"id": ids, "text": to_iris(ids, base)})
    except BrokenIriError as error:
        raise error.at(*rows.filter(text=error.written).select("file", "line").row(0)) from error


def mentions(rows: pl.DataFrame, texts: pl.DataFrame, ids: pl.DataFrame) -> pl.DataFrame:
    """The rows that name a concept, in file order, with IRIs for `text` and `concept`."""
    return (
        rows.select("score", "start", "end", id="text", cell="concept")
        .join(texts, on="id", maintain_order="left")
        .join(ids.drop_nulls("concept"), on="cell", maintain_order="left_right")
    )


def _places(annotations: pl.DataFrame, name: str, known_name: str) -> pl.DataFrame:
    """Number each text's annotations as they stand, and again passing over unknown concepts."""
    return annotations.with_columns(
        pl.int_range(1, pl.len() + 1, dtype=pl.Int32).over("text").alias(name),
        pl.when("known").then(pl.col("known").cum_sum().over("text")).cast(pl.Int32).alias(known_name),
    )


def merge_and_rank(mentioned: pl.DataFrame) -> pl.DataFrame:
    """Columns: text, concept, score, known, and each rank of RANK_FALLBACKS; in order of text and rank."""
    by_score = mentioned.select("text", "concept", "score", known=~pl.col("status").is_in(OUTSIDE)).sort(
        "text", "score", descending=[False, True], nulls_last=True, maintain_order=True
    )
    ranked = _places(by_score.unique(["text", "concept"], keep="first", maintain_order=True), "rank", "knownRank")
    if not ranked.drop_nulls("score").select("text", "score").is_duplicated().any():
        return ranked.with_columns(trecRank="rank", knownTrecRank="knownRank")
    # trec_eval compares ids as written, which percent-encoding would reorder.
    tie_break = pl.when(pl.col("score").is_not_null()).then(shown_concepts(ranked["concept"]))
    by_id = ranked.sort(
        "text", "score", tie_break, descending=[False, True, True], nulls_last=True, maintain_order=True
    )
    return _places(by_id, "trecRank", "knownTrecRank").sort("text", "rank")


def cut(annotations: pl.DataFrame, protocol: Protocol) -> pl.DataFrame:
    """The predictions that count under a protocol: text, concept, score and rank, in order of rank."""
    kept = annotations.select("text", "concept", "score", rank=rank_name(protocol)).drop_nulls("rank")
    if protocol.threshold is not None:
        kept = kept.filter((pl.col("score") >= protocol.threshold).fill_null(True))
    if protocol.top is not None:
        kept = kept.filter(pl.col("rank").cast(pl.Int64) <= protocol.top)
    return kept.sort("text", "rank")
