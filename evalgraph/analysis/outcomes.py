"""Every hit, false alarm and miss on one text, or of one concept."""

import polars as pl

from evalgraph.analysis.errors import Errors
from evalgraph.scoring.scored_study import ScoredStudy


def _shown(scored: ScoredStudy, rows: pl.DataFrame, *concepts: str) -> pl.DataFrame:
    rows = scored.concepts.with_iris(rows, *concepts).with_columns(text=scored.texts.iris.gather(rows["text"]))
    return scored.places.with_words(rows, scored.arrays.mentions).drop("start", "end", strict=False)


def gold_of(scored: ScoredStudy, text: int) -> pl.DataFrame:
    rows = pl.DataFrame({name: getattr(scored.gold, name) for name in scored.level.item_columns})
    return _shown(scored, rows.filter(text=text), "concept").drop("text")


def outcomes(scored: ScoredStudy, errors: Errors, by: str, number: int) -> pl.DataFrame:
    """Return every hit, false alarm and miss of one text or concept. `by` says which of the two `number` is."""
    parts, place = [], scored.level.item_columns
    for name, run in scored.runs().items():
        own = run.hit & (getattr(run, by) == number)
        hits = pl.DataFrame({key: getattr(run, key)[own] for key in (*place, "score", "rank")}).fill_nan(None)
        wrong = errors.by_algorithm[name].filter(pl.col(by) == number).cast({"outcome": pl.String, "kind": pl.String})
        both = pl.concat([hits.with_columns(outcome=pl.lit("tp")), wrong], how="diagonal_relaxed")
        parts.append(
            both.select(pl.lit(name).alias("algorithm"), "outcome", *place, "kind", "nearest", "score", "rank")
        )
    return _shown(scored, pl.concat(parts, how="vertical_relaxed"), "concept", "nearest")
