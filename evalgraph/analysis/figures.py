"""The `counts` and `metrics` tables."""

from dataclasses import replace

import numpy as np
import polars as pl

from evalgraph.analysis.frames import chosen_measures, table
from evalgraph.analysis.groups import groups
from evalgraph.errors import InputError, StoreError
from evalgraph.feedback import warn
from evalgraph.measures.arrays import Floats, Run
from evalgraph.measures.declaration import Measure
from evalgraph.measures.estimate import Estimate
from evalgraph.measures.registry import measure_named
from evalgraph.protocol import require_choice
from evalgraph.store.counting import COUNT_COLUMNS
from evalgraph.trial import Trial

USUAL_MEASURES = ("accuracy", "recall", "fpr", "tnr", "fnr", "precision", "f1", "ap", "roc_auc")
COUNT_KEYS = ("algorithm", "text", "concept")


def _count_columns(counts: Floats) -> pl.DataFrame:
    return pl.DataFrame(dict(zip(COUNT_COLUMNS, counts, strict=True))).fill_nan(None).cast(pl.Int64)


def _counts_of_run(trial: Trial, name: str, run: Run, by: str) -> pl.DataFrame:
    """The same columns as the store gives, for a run that is not in it."""
    if by == "algorithm":
        counts = _count_columns(run.by_text.sum(axis=1, keepdims=True))
    elif by == "text":
        counts = _count_columns(run.by_text).insert_column(0, trial.texts["text"])
    else:
        occurring = trial.concepts.iris.gather(np.union1d(run.gold.concept, run.concept))
        counts = _count_columns(run.by_concept).insert_column(0, occurring)
    return counts.select(pl.lit(name).alias("algorithm"), pl.all())


def counts(trial: Trial, by: str, baselines: bool, breakdown: str | None) -> pl.DataFrame:
    require_choice("by", by, COUNT_KEYS)
    if breakdown:
        if by != "algorithm":
            raise InputError(f"--breakdown gives counts by algorithm and group; leave out --by {by}.")
        parts = [
            _counts_of_run(trial, name, group.part_of(run), by).with_columns(group=pl.lit(group.name))
            for group in groups(trial, breakdown)
            for name, run in trial.runs(baselines).items()
        ]
        return pl.concat(parts)
    rows = trial.counts(by)
    if trial.study.snapshot.is_foreign:
        tallied = (_counts_of_run(trial, name, replace(run, counted=None), by) for name, run in trial.runs().items())
        if not rows.equals(pl.concat(tallied)):
            raise StoreError(f"The server's counts by {by} disagree with the kept rows, so its engine miscounts.")
    if baselines:
        rows = pl.concat([rows, *(_counts_of_run(trial, name, run, by) for name, run in trial.baselines.items())])
    if by == "text":
        return rows.with_columns(text=trial.texts["id"].gather(trial.text_numbers(rows["text"])))
    if by == "concept":
        described = trial.concepts.described[trial.concepts.numbers(rows["concept"])]
        return rows.with_columns(described["concept"], described["code"], described["label"])
    return rows


def warn_if_no_interval(measure: Measure, texts: int) -> None:
    if texts < 2:
        warn("One text gives no interval and no test; add more texts.")
    elif measure.average == "concept":
        warn(f"The {measure} has no interval or test, since resampling texts loses concepts; use another average.")


def metrics(
    trial: Trial,
    spellings: tuple[str, ...],
    average: str | None,
    intervals: bool,
    baselines: bool,
    breakdown: str | None,
    seed: int,
) -> pl.DataFrame:
    if spellings:
        measures = chosen_measures(trial, spellings, average)
    else:
        measures = [measure_named(spelling, average, trial.protocol.rules) for spelling in USUAL_MEASURES]
        if trial.gold.concept_count is None:
            warn("TN and the measures that need it are undefined; add a thesaurus or give --concept-count.")
    rows: list[tuple[object, ...]] = []
    for group in groups(trial, breakdown):
        estimates = []
        for name, run in trial.runs(baselines).items():
            part = group.part_of(run)
            # What resampling needs can be as large as the run, so it is kept only for intervals.
            found = ((measure, measure.of(part)) for measure in measures)
            estimates += [(name, measure, e if intervals else Estimate(e.value, e.support)) for measure, e in found]
        bounds = [(np.nan, np.nan)] * len(estimates)
        if intervals:
            from evalgraph.measures.resampling import bootstrap, interval  # SciPy is slow to import

            texts = group.gold.text_count
            bounds = [interval(values, texts) for values in bootstrap([e for _, _, e in estimates], texts, seed)]
        rows += (
            (name, measure.name, measure.average, estimate.value, estimate.support, *bound, group.name)
            for (name, measure, estimate), bound in zip(estimates, bounds, strict=True)
        )
    for measure in measures if intervals else ():
        warn_if_no_interval(measure, trial.gold.text_count)
    result = table(
        rows,
        algorithm=str,
        measure=str,
        average=str,
        value=float,
        support=int,
        low=float,
        high=float,
        group=str,
    )
    return result.drop(*(() if intervals else ("low", "high")), *(() if breakdown else ("group",)))
