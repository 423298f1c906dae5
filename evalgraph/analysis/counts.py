"""The `counts` table."""

from dataclasses import replace

import numpy as np
import polars as pl

from evalgraph.analysis.breakdowns import groups
from evalgraph.errors import InputError, StoreError
from evalgraph.measures.arrays import Floats, Run
from evalgraph.options.declaration import require_choice
from evalgraph.scoring.scored_study import ScoredStudy
from evalgraph.store.results import COUNT_COLUMNS

COUNT_KEYS = ("algorithm", "text", "concept")


def _count_columns(counts: Floats) -> pl.DataFrame:
    return pl.DataFrame(dict(zip(COUNT_COLUMNS, counts, strict=True))).fill_nan(None).cast(pl.Int64)


def _counts_of_run(scored: ScoredStudy, name: str, run: Run, by: str) -> pl.DataFrame:
    """The same columns as the store gives, for a run that is not in it."""
    if by == "algorithm":
        counts = _count_columns(run.by_text.sum(axis=1, keepdims=True))
    elif by == "text":
        counts = _count_columns(run.by_text).insert_column(0, scored.texts.iris)
    else:
        occurring = scored.concepts.iris.gather(np.union1d(run.gold.concept, run.concept))
        counts = _count_columns(run.by_concept).insert_column(0, occurring)
    return counts.select(pl.lit(name).alias("algorithm"), pl.all())


def counts(scored: ScoredStudy, by: str, baselines: bool, breakdown: str | None) -> pl.DataFrame:
    require_choice("by", by, COUNT_KEYS)
    if breakdown:
        if by != "algorithm":
            raise InputError(f"--breakdown gives counts by algorithm and group; leave out --by {by}.")
        parts = [
            _counts_of_run(scored, name, group.part_of(run), by).with_columns(group=pl.lit(group.name))
            for group in groups(scored, breakdown)
            for name, run in scored.runs(baselines).items()
        ]
        columns = {"algorithm": pl.String, **dict.fromkeys(COUNT_COLUMNS, pl.Int64), "group": pl.String}
        return pl.concat([pl.DataFrame(schema=columns), *parts])  # there may be no concept to group
    rows = scored.counts.by(by)
    if scored.study.snapshot.is_foreign:
        tallied = (_counts_of_run(scored, name, replace(run, counted=None), by) for name, run in scored.runs().items())
        if not rows.equals(pl.concat(tallied)):
            raise StoreError(f"The server's counts by {by} disagree with the kept rows, so its engine miscounts.")
    if baselines:
        rows = pl.concat([rows, *(_counts_of_run(scored, name, run, by) for name, run in scored.baselines.items())])
    if by == "text":
        return rows.with_columns(text=scored.texts.ids.gather(scored.texts.numbers(rows["text"])))
    if by == "concept":
        described = scored.concepts.described[scored.concepts.numbers(rows["concept"])]
        return rows.with_columns(described["concept"], described["code"], described["label"])
    return rows


def counts_query(scored: ScoredStudy, by: str) -> str:
    require_choice("by", by, COUNT_KEYS)
    return scored.counter.query(by, scored.algorithms)
