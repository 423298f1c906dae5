"""Every hit, false alarm and miss on one text, or of one concept."""

import polars as pl

from evalgraph.analysis.errors import Errors
from evalgraph.scoring.scored_study import ScoredStudy


def _with_iris(scored: ScoredStudy, rows: pl.DataFrame) -> pl.DataFrame:
    concepts = (
        scored.concepts.iris.gather(rows[name]).alias(name) for name in ("concept", "nearest") if name in rows.columns
    )
    shown = rows.with_columns(*concepts, text=scored.texts.iris.gather(rows["text"]))
    if "span" not in rows.columns:
        return shown
    mentions = scored.arrays.mentions
    shown = shown.with_columns(mentions.words(rows["span"]), mentions.table["offsets"].gather(rows["span"])).drop(
        "span"
    )
    return shown if scored.level.has_concepts else shown.drop("concept", "nearest", strict=False)


def gold_of(scored: ScoredStudy, text: int) -> pl.DataFrame:
    gold = scored.gold
    columns = {name: getattr(gold, name) for name in ("text", "concept", "span")}
    rows = pl.DataFrame({name: values[gold.text == text] for name, values in columns.items() if values is not None})
    return _with_iris(scored, rows).drop("text")


def outcomes(scored: ScoredStudy, errors: Errors, by: str, number: int) -> pl.DataFrame:
    """Return every hit, false alarm and miss of one text or concept. `by` says which of the two `number` is."""
    parts, place = [], [*dict.fromkeys(("text", "concept", scored.level.place))]
    for name, run in scored.runs().items():
        own = run.hit & (getattr(run, by) == number)
        hits = pl.DataFrame({key: getattr(run, key)[own] for key in (*place, "score", "rank")}).fill_nan(None)
        wrong = errors.by_algorithm[name].filter(pl.col(by) == number).cast({"outcome": pl.String, "kind": pl.String})
        both = pl.concat([hits.with_columns(outcome=pl.lit("tp")), wrong], how="diagonal_relaxed")
        parts.append(
            both.select(pl.lit(name).alias("algorithm"), "outcome", *place, "kind", "nearest", "score", "rank")
        )
    return _with_iris(scored, pl.concat(parts, how="vertical_relaxed"))
