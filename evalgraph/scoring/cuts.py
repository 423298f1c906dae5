"""Which of an algorithm's predictions count under a protocol."""

import polars as pl

from evalgraph.protocol import Protocol


def rank_name(protocol: Protocol) -> str:
    if protocol.unknown == "ignore":
        return "knownTrecRank" if protocol.rules.ties_by_id else "knownRank"
    return "trecRank" if protocol.rules.ties_by_id else "rank"


def cut(annotations: pl.DataFrame, protocol: Protocol) -> pl.DataFrame:
    """The predictions that count under a protocol: text, concept, score and rank, in order of rank."""
    kept = annotations.select("text", "concept", "score", rank=rank_name(protocol)).drop_nulls("rank")
    if protocol.threshold is not None:
        kept = kept.filter((pl.col("score") >= protocol.threshold).fill_null(True))
    if protocol.top is not None:
        kept = kept.filter(pl.col("rank").cast(pl.Int64) <= protocol.top)
    return kept.sort("text", "rank")
