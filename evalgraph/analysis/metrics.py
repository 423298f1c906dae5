"""The `metrics` table."""

import numpy as np
import polars as pl

from evalgraph.analysis.breakdowns import groups
from evalgraph.analysis.frames import chosen_measures, table
from evalgraph.feedback import warn
from evalgraph.measures.declaration import Measure
from evalgraph.measures.estimate import Estimate
from evalgraph.measures.registry import measure_named
from evalgraph.scoring.scored_study import ScoredStudy

USUAL_MEASURES = ("accuracy", "recall", "fpr", "tnr", "fnr", "precision", "f1", "ap", "roc_auc")


def warn_if_no_interval(measure: Measure, texts: int) -> None:
    if texts < 2:
        warn("One text gives no interval and no test; add more texts.")
    elif measure.is_by_concept:
        warn(f"The {measure} has no interval or test, since resampling texts loses concepts; use another average.")


def metrics(
    scored: ScoredStudy,
    spellings: tuple[str, ...],
    average: str | None,
    intervals: bool,
    baselines: bool,
    breakdown: str | None,
    seed: int,
) -> pl.DataFrame:
    if spellings:
        measures = chosen_measures(scored, spellings, average)
    else:
        measures = [measure_named(spelling, average, scored.protocol.rules) for spelling in USUAL_MEASURES]
        if scored.gold.concept_count is None and not scored.protocol.is_by_mention:
            warn("TN and the measures that need it are undefined; add a thesaurus or give --concept-count.")
    rows: list[tuple[object, ...]] = []
    for group in groups(scored, breakdown):
        estimates = []
        for name, run in scored.runs(baselines).items():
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
        warn_if_no_interval(measure, scored.gold.text_count)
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
