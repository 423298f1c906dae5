"""The `metrics` table."""

import numpy as np
import polars as pl

from evalgraph.analysis.breakdowns import groups
from evalgraph.analysis.frames import chosen_measures, table
from evalgraph.feedback import warn
from evalgraph.measures.declaration import Measure
from evalgraph.measures.estimate import Estimate
from evalgraph.measures.registry import measure_named
from evalgraph.measures.repeats import Repeated, own_interval, resampled
from evalgraph.scoring.repeats import Repeats
from evalgraph.scoring.scored_study import ScoredStudy

USUAL_MEASURES = ("accuracy", "recall", "fpr", "tnr", "fnr", "precision", "f1", "ap", "roc_auc")


def usual_measures(scored: ScoredStudy, average: str | None) -> list[Measure]:
    """Return the usual measures that have this average, or all of them if it is None."""
    measures = (measure_named(spelling, average, scored.protocol.rules) for spelling in USUAL_MEASURES)
    return [measure for measure in measures if average in (None, measure.average)]


def warn_if_no_interval(measure: Measure, texts: int) -> None:
    if texts < 2:
        warn("One text gives no interval and no test; add more texts.")
    elif measure.is_by_concept:
        warn(f"The {measure} has no interval or test, since resampling texts loses concepts; use another average.")


def metrics(
    scored: ScoredStudy,
    spellings: tuple[str, ...],
    average: str | None,
    intervals: bool = False,
    baselines: bool = False,
    breakdown: str | None = None,
    seed: int = 0,
    each_repeat: bool = False,
) -> pl.DataFrame:
    if spellings:
        measures = chosen_measures(scored, spellings, average)
    else:
        measures = usual_measures(scored, average)
        if scored.lacks_concept_count:
            warn("TN and the measures that need it are undefined; add a thesaurus or give --concept-count.")
    if breakdown == "repeat" and scored.repeats.exist:
        each = metrics(scored, spellings, average, intervals, baselines, None, seed, each_repeat=True)
        return scored.repeats.told_apart(each).rename({"repeat": "group"})
    rows: list[tuple[object, ...]] = []
    runs = scored.runs(baselines)
    repeats = Repeats().with_single(runs) if each_repeat else scored.repeats_with(baselines)
    for group in groups(scored, breakdown):
        figures = []
        for name, own in repeats.items():
            by_run = (
                [measure.of(part) for measure in measures] for part in map(group.part_of, map(runs.__getitem__, own))
            )
            # What resampling needs can be as large as the run, so it is kept only for intervals.
            kept = [found if intervals else [Estimate(e.value, e.support) for e in found] for found in by_run]
            figures += [(name, measure, Repeated.of(each)) for measure, *each in zip(measures, *kept, strict=True)]
        bounds = [(np.nan, np.nan)] * len(figures)
        if intervals:
            texts, own_figures = group.gold.text_count, [figure for _, _, figure in figures]
            samples = resampled(own_figures, texts, seed)
            bounds = [own_interval(*pair, texts) for pair in zip(own_figures, samples, strict=True)]
        rows += (
            (name, measure.name, measure.average, one.value, one.support, *bound, group.name, one.sd, one.count)
            for (name, measure, one), bound in zip(figures, bounds, strict=True)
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
        sd=float,
        repeats=int,
    )
    return repeats.with_spread(result).drop(["low", "high"] * (not intervals) + ["group"] * (not breakdown))
