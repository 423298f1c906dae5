"""Which of a source's rows count under a protocol. The counting queries do the same in SPARQL."""

import polars as pl

from evalgraph.protocol import Cut, Protocol
from evalgraph.scoring.concepts import Concepts
from evalgraph.scoring.setup import Setup
from evalgraph.scoring.within import Within
from evalgraph.store.catalog import Entry
from evalgraph.store.study import Study

_NO_ROWS = pl.Schema(
    {"text": str, "span": str, "concept": str, "score": float, "known": bool}
    | dict.fromkeys(("rank", "knownRank", "trecRank", "knownTrecRank"), pl.Int32)
)


def rank_name(protocol: Protocol) -> str:
    if protocol.drops_unknown:
        return "knownTrecRank" if protocol.rules.ties_by_id else "knownRank"
    return "trecRank" if protocol.rules.ties_by_id else "rank"


def table_compared(protocol: Protocol) -> str:
    return {"concept": "annotations", "link": "links", "span": "spans"}[protocol.rows]


def passing(study: Study, source: Entry, protocol: Protocol, within: Within | None, at: Cut) -> pl.DataFrame:
    """Return the rows of its table that count, each with its `place` among those of its text or span.

    Grades select an expert's rows, and scores and ranks an algorithm's.
    """
    name = table_compared(protocol)
    rows = study.table(source, name) if name in source.tables else _NO_ROWS.to_frame()
    place = pl.lit(1, pl.Int32) if name == "spans" else pl.col(rank_name(protocol))
    kept = rows.with_columns(place=place).drop_nulls("place").sort(protocol.level.place, "place")
    if within:
        kept = kept.filter(pl.col("concept").is_in(within.concepts.implode()))
        kept = kept.with_columns(place=pl.int_range(1, pl.len() + 1, dtype=pl.Int32).over(protocol.level.place))
    if source.role == "expert" and protocol.min_grade:
        kept = kept.filter(_grade_in(kept) >= protocol.min_grade)
    if at.threshold is not None:
        kept = kept.filter((pl.col("score") >= at.threshold).fill_null(True))
    return kept if at.top is None else kept.filter(pl.col("place").cast(pl.Int64) <= at.top)


def _grade_in(rows: pl.DataFrame) -> pl.Expr:
    return pl.col("grade") if "grade" in rows.columns else pl.lit(1.0)


def cut(study: Study, source: Entry, setup: Setup, concepts: Concepts, at: Cut | None = None) -> pl.DataFrame:
    """Return the rows that count in order of rank, with score, rank and grade. `at` replaces the source's cut."""
    kept = concepts.compared(passing(study, source, setup.protocol, setup.within, at or setup.cut_of(source)))
    return kept.select(*setup.protocol.level.place_columns, "concept", "score", rank="place", grade=_grade_in(kept))


def voted(study: Study, setup: Setup, concepts: Concepts) -> pl.DataFrame:
    """Return the gold from the kept rows. A row's `grade` is the mean over the experts who chose it."""
    experts = setup.experts
    rows = pl.concat(cut(study, expert, setup, concepts) for expert in experts).drop("score", "rank")
    if len(experts) == 1:
        return rows
    votes = rows.group_by(pl.exclude("grade"), maintain_order=True).agg(pl.col("grade").mean(), votes=pl.len())
    voters = pl.concat(study.table(expert, "texts")["text"].unique() for expert in experts).value_counts(name="voters")
    has, could = pl.col("votes"), pl.col("voters")
    rule = {"majority": 2 * has > could, "all": has == could}.get(setup.protocol.gold, pl.lit(True))
    return votes.join(voters, on="text", maintain_order="left").filter(rule).drop("votes", "voters")


def graded_out(study: Study, experts: tuple[Entry, ...], protocol: Protocol) -> tuple[str, ...]:
    """Return the texts on which an expert gave a grade too low for the gold, if the convention counts those."""
    is_below_least = pl.col("concept").is_not_null() & (pl.col("grade").fill_null(1) < (protocol.min_grade or 0))
    is_low = is_below_least | (pl.col("reason") == "grade 0")
    found = (
        study.table(one, "rows").filter(is_low).select(id="text").join(study.table(one, "texts"), on="id")["text"]
        for one in experts
    )
    return tuple(pl.concat(found).unique().sort()) if protocol.rules.only_judged_texts else ()
