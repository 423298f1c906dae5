"""Which of a source's rows count under a protocol. The counting queries do the same in SPARQL."""

import polars as pl

from evalgraph.protocol import Cut, Protocol
from evalgraph.scoring.concepts import ANY_CONCEPT
from evalgraph.scoring.within import Within
from evalgraph.store.catalog import Entry
from evalgraph.store.study import Study

_NO_ROWS = pl.Schema(
    {"text": str, "span": str, "concept": str, "score": float, "known": bool}
    | dict.fromkeys(("rank", "knownRank", "trecRank", "knownTrecRank"), pl.Int32)
)


def rank_name(protocol: Protocol) -> str:
    if protocol.unknown == "ignore" and protocol.level != "span":
        return "knownTrecRank" if protocol.rules.ties_by_id else "knownRank"
    return "trecRank" if protocol.rules.ties_by_id else "rank"


def rows_compared(protocol: Protocol) -> str:
    """`concept`, `link` or `span`. Where spans are kept by their concepts or grades, they come from the links."""
    if not protocol.is_by_mention:
        return "concept"
    return "span" if protocol.level == "span" and not (protocol.within or protocol.min_grade) else "link"


def _rows(study: Study, source: Entry, protocol: Protocol) -> pl.DataFrame:
    kind = rows_compared(protocol)
    if kind == "concept":
        return study.table(source, "annotations")
    if not source.sizes.get("spans"):
        return _NO_ROWS.to_frame()
    if kind == "link":
        return study.table(source, "links")
    return study.table(source, "spans").with_columns(pl.lit(1, pl.Int32).alias(rank_name(protocol)), concept=pl.lit(""))


def cut(study: Study, source: Entry, protocol: Protocol, within: Within | None, at: Cut | None = None) -> pl.DataFrame:
    """Columns text, concept, score, rank and grade, and below the level of texts span; in order of rank.

    Grades select an expert's rows, and scores and ranks an algorithm's.
    """
    rows, place = _rows(study, source, protocol), ["text", "span"][: 1 + protocol.is_by_mention]
    grade = pl.col("grade") if "grade" in rows.columns else pl.lit(1.0)
    kept = rows.select(*place, "concept", "score", rank=rank_name(protocol), grade=grade).drop_nulls("rank")
    kept = kept.sort(place[-1], "rank")
    if within:
        kept = kept.filter(pl.col("concept").is_in(within.concepts.implode()))
        kept = kept.with_columns(rank=pl.int_range(1, pl.len() + 1, dtype=pl.Int32).over(place[-1]))
    if source.role == "expert":
        kept = kept.filter(pl.col("grade") >= (protocol.min_grade or -float("inf")))
    if at and at.threshold is not None:
        kept = kept.filter((pl.col("score") >= at.threshold).fill_null(True))
    if at and at.top is not None and protocol.level != "span":
        kept = kept.filter(pl.col("rank").cast(pl.Int64) <= at.top)
    if protocol.level == "span":
        kept = kept.unique("span", keep="first", maintain_order=True)
        return kept.with_columns(concept=pl.lit(ANY_CONCEPT), rank=pl.lit(1, pl.Int32))
    return kept


def voted(study: Study, experts: tuple[Entry, ...], protocol: Protocol, within: Within | None) -> pl.DataFrame:
    """The gold, from the kept rows. Its `grade` is the mean of those who chose it."""
    rows = pl.concat(cut(study, expert, protocol, within) for expert in experts).drop("score", "rank")
    if len(experts) == 1:
        return rows
    votes = rows.group_by(pl.exclude("grade"), maintain_order=True).agg(pl.col("grade").mean(), votes=pl.len())
    voters = pl.concat(study.table(expert, "texts")["text"].unique() for expert in experts).value_counts(name="voters")
    has, could = pl.col("votes"), pl.col("voters")
    rule = {"majority": 2 * has > could, "all": has == could}.get(protocol.gold, pl.lit(True))
    return votes.join(voters, on="text", maintain_order="left").filter(rule).drop("votes", "voters")
