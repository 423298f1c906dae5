"""Result tables of a study in which algorithms have repeats."""

import polars as pl

from evalgraph.scoring.scored_study import ScoredStudy


def by_repeat(scored: ScoredStudy, rows: pl.DataFrame) -> pl.DataFrame:
    """A table about each run, with `bert#1` as the algorithm `bert` and its `repeat`."""
    if not scored.has_repeats or "algorithm" not in rows.columns:
        return rows
    sources = {one.name: (name, one.repeat) for name, group in scored.competitors.items() for one in group}
    return rows.with_columns(
        algorithm=pl.col("algorithm").replace({source: name for source, (name, _) in sources.items()}),
        repeat=pl.col("algorithm").replace_strict(
            {source: repeat for source, (_, repeat) in sources.items()}, default=None, return_dtype=pl.String
        ),
    )
