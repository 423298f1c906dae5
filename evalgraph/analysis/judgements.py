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
from evalgraph.scoring.judging import PAIR, false_alarms, samples_in_use
from evalgraph.scoring.scored_study import ScoredStudy

_UNKNOWN = (math.nan,) * 3


def _require_judgements(scored: ScoredStudy) -> None:
    if not scored.counter.judges:
        raise InputError("The store holds no judgements; write a sheet with `evalgraph review`, then `add judgements`.")
    if scored.protocol.is_by_mention:
        raise InputError("Judgements are about a text's concepts, not spans; use --level text.")


def _right_among(alarms: pl.DataFrame, pools: list[pl.DataFrame]) -> tuple[float, float, float]:
    """Of the unjudged among these false alarms. Those that no draw could have taken may be anything."""
    left = alarms.filter(pl.col("value").is_null())
    if left.is_empty():
        return 0, 0, 0
    reach = [left.join(pool, on=PAIR, how="semi", maintain_order="left") for pool in pools]
    covered = max(reach, key=len, default=left.clear())
    if 2 * covered.height <= left.height:
        return _UNKNOWN
    drawn = pl.concat(pool.filter("drawn") for pool, own in zip(pools, reach, strict=True) if own.equals(covered))
    sample = alarms.drop_nulls("value").join(drawn, on=PAIR, how="semi")["value"]
    if sample.is_empty():
        return _UNKNOWN
    right, low, high = right_among_unjudged(int((sample == 1).sum()), sample.len(), covered.height)
    return right * left.height / covered.height, low, high + left.height - covered.height


def judgements(scored: ScoredStudy, spelling: str = "f1", average: str | None = None) -> pl.DataFrame:
    """Before is under the experts' gold, and after under --judged. The `estimate` is of `precision_after`, were
    all false alarms judged.

    With repeats, each figure is their mean. That also goes for the ends of the interval, which errs on the wide side.
    """
    _require_judgements(scored)
    before, after, rules = scored.judged(False), scored.judged(True), scored.protocol.rules
    pools = list(samples_in_use(scored.study).values())
    precision, graded = (measure_named(name, "micro", rules) for name in ("precision", "graded_precision"))
    ranked_by, rows = measure_named(spelling, average, rules), []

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

    for name, own in scored.repeats().items():
        *counts, estimate, low, high = (fmean(column) for column in zip(*map(of_run, own), strict=True))
        figures = ((before, precision), (after, precision), (before, graded), (before, ranked_by), (after, ranked_by))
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
    return found if scored.has_repeats else found.cast(dict.fromkeys(counted, pl.Int64))


def judges(scored: ScoredStudy) -> pl.DataFrame:
    """Each pair of judges, on the rows that both judged."""
    _require_judgements(scored)
    study, rows = scored.study, []
    for a, b in combinations(scored.counter.judges, 2):
        both = study.table(a, "judged").join(study.table(b, "judged"), on=PAIR)
        if both.height:
            first, second = both["value"].to_numpy(), both["value_right"].to_numpy()
            rows.append((a.name, b.name, both.height, float((first == second).mean()), interval_alpha(first, second)))
    return table(rows, a=str, b=str, support=int, equal=float, alpha=float)
