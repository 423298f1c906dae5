"""What the judges said of each algorithm's false alarms, and how well they agree."""

import math
from itertools import combinations
from statistics import fmean

import polars as pl

from evalgraph.analysis.comparison import places
from evalgraph.analysis.frames import table
from evalgraph.errors import InputError
from evalgraph.measures.judged import interval_alpha, right_among_unjudged
from evalgraph.measures.registry import measure_named
from evalgraph.measures.repeats import Repeated
from evalgraph.scoring.judged_gold import PAIR
from evalgraph.scoring.judging import false_alarms, samples_in_use
from evalgraph.scoring.scored_study import ScoredStudy

_UNKNOWN = (math.nan,) * 3


def _require_judgements(scored: ScoredStudy) -> None:
    if not scored.setup.judges:
        raise InputError(
            "The store holds no judgements; write a sheet with `evalgraph review`, then `add judgements`, or list it "
            "under `judgements` in the study file."
        )
    scored.level.require("A table of judgements", "sets")


def _sample_from(population: pl.DataFrame, alarms: pl.DataFrame, pools: list[pl.DataFrame]) -> pl.Series:
    """Return a mask of the rows that form a random sample of the population, from one draw or successive ones."""
    rows, is_drawn = population.select(pl.struct(PAIR)).to_series(), pl.repeat(False, population.height, eager=True)
    own = [pool.join(alarms, on=PAIR, how="semi").select("drawn", row=pl.struct(PAIR)) for pool in pools]
    for pool in sorted(own, key=len, reverse=True):
        is_within = rows.is_in(pool["row"].implode())
        if is_within.sum() == pool.height and (is_within | is_drawn).all():
            is_drawn |= rows.is_in(pool.filter("drawn")["row"].implode())
    return is_drawn


def _right_among(alarms: pl.DataFrame, pools: list[pl.DataFrame]) -> tuple[float, float, float]:
    """Estimate how many unjudged false alarms are right, with an interval that allows anything outside the pool.

    The sample estimates the total of its pool. Other judged rows of the pool were not picked at random, so their right
    ones are subtracted from that total.
    """
    if not (left := alarms["value"].null_count()):
        return 0, 0, 0
    choices = []
    for pool in pools:
        population = alarms.join(pool, on=PAIR, how="semi", maintain_order="left")
        values, is_drawn = population["value"], _sample_from(population, alarms, pools)
        choices.append(
            (values.null_count(), values.filter(is_drawn).drop_nulls(), values.filter(~is_drawn).drop_nulls())
        )
    usable = [one for one in choices if 2 * one[0] > left and one[1].len()]
    if not usable:
        return _UNKNOWN
    covered, sample, others = max(usable, key=lambda one: (one[0], -one[2].len(), one[1].len()))
    found = right_among_unjudged(int((sample == 1).sum()), sample.len(), covered + others.len())
    right, low, high = (min(max(end - int((others == 1).sum()), 0), covered) for end in found)
    return right * left / covered, low, high + left - covered


def judgements(scored: ScoredStudy, spelling: str = "f1", average: str | None = None) -> pl.DataFrame:
    """Return each algorithm's figures before (the experts' gold) and after judging (--judged).

    `estimate` is what `precision_after` would be if all false alarms were judged. With repeats, each figure is their
    mean, including the ends of the interval, which errs on the wide side.
    """
    _require_judgements(scored)
    before, after, rules = scored.judged(False), scored.judged(True), scored.protocol.rules
    pools = list(samples_in_use(scored.study).values())
    precision, graded = (measure_named(name, "micro", rules) for name in ("precision", "graded_precision"))
    ranked_by, rows = measure_named(spelling, average, rules), []
    uncut = before, after
    before, after = (study.cut_by(ranked_by) for study in uncut)

    def of_run(name: str) -> tuple[float, ...]:
        alarms, corrected = false_alarms(before.arrays, before.runs()[name]), after.runs()[name]
        values, hits, picks = alarms["value"], int(corrected.hit.sum()), len(corrected.text)
        estimates = ((hits + more) / picks if picks else math.nan for more in _right_among(alarms, pools))
        return (
            alarms.height,
            values.count(),
            int((values == 1).sum()),
            int(values.is_between(0, 1, "none").sum()),
            *estimates,
        )

    for name, own in scored.repeats.items():
        *counts, estimate, low, high = (fmean(column) for column in zip(*map(of_run, own), strict=True))
        figures = ((before, precision), (after, precision), (before, graded), *((one, ranked_by) for one in uncut))
        values = [Repeated.of(measure.of(study.runs()[run]) for run in own).value for study, measure in figures]
        rows.append((name, *counts, *values[:3], estimate, low, high, *values[3:]))
    counted = ("false_alarms", "judged", "right", "partly")
    rates = ("precision_before", "precision_after", "graded_precision", "estimate", "low", "high", "before", "after")
    found = table(rows, algorithm=str, **dict.fromkeys((*counted, *rates), float))
    ranks = (
        pl.Series(f"rank_{side}", places(found[side].fill_null(math.nan).to_list(), ranked_by), pl.Int64)
        for side in ("before", "after")
    )
    found = found.with_columns(*ranks, measure=pl.lit(ranked_by.name)).sort(
        "rank_after", nulls_last=True, maintain_order=True
    )
    return scored.repeats.with_spread(found, counted)


def judges(scored: ScoredStudy) -> pl.DataFrame:
    """Return the agreement of each pair of judges, on the rows that both judged."""
    _require_judgements(scored)
    study, rows = scored.stored, []
    for a, b in combinations(scored.setup.judges, 2):
        both = study.table(a, "judged").join(study.table(b, "judged"), on=PAIR)
        if both.height:
            first, second = both["value"].to_numpy(), both["value_right"].to_numpy()
            rows.append(
                (a.name, b.name, both.height, float((first == second).mean()), round(interval_alpha(first, second), 12))
            )
    return table(rows, a=str, b=str, support=int, equal=float, alpha=float)
