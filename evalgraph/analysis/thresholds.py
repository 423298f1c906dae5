"""What happens as the threshold moves: curves, best cuts, hulls, costs and calibration."""

import math
from collections.abc import Mapping
from itertools import combinations

import numpy as np
import polars as pl

from evalgraph.analysis.frames import chosen_measures, table
from evalgraph.errors import InputError
from evalgraph.feedback import listing, warn
from evalgraph.measures import costs as hulls
from evalgraph.measures.arrays import Run, ratio
from evalgraph.measures.curves import Curve, curve_of, equal_steps
from evalgraph.measures.cutoffs import best_cut
from evalgraph.measures.registry import measure_named
from evalgraph.store.counting import COUNT_COLUMNS
from evalgraph.trial import Trial

MAX_BINS = 100_000
Runs = Mapping[str, Run]


def _points(curve: Curve, name: str | list[str | None]) -> pl.DataFrame:
    columns = ("threshold", *COUNT_COLUMNS, "precision", "recall", "fpr")
    frame = pl.DataFrame({column: getattr(curve, column) for column in columns}).fill_nan(None)
    return frame.select(
        (pl.lit(name) if isinstance(name, str) else pl.Series(name, dtype=pl.String)).alias("algorithm"),
        pl.when(pl.col("threshold").is_finite()).then("threshold"),
        pl.col(COUNT_COLUMNS).cast(pl.Int64),
        *columns[-3:],
    )


def _predicts(curve: Curve) -> pl.Series:
    """In words, what a point keeps, since the ends of a hull have no threshold."""
    words = np.select(
        [curve.tp + curve.fp == 0, curve.threshold == -np.inf, curve.threshold == np.inf],
        ["nothing", "every concept", "its unscored predictions"],
        "scores from the threshold up",
    )
    return pl.Series("predicts", words.tolist(), pl.String)


def curves(runs: Runs, bins: int | None) -> pl.DataFrame:
    parts = []
    for name, run in runs.items():
        curve = curve_of(run)
        if bins and run.is_scored:
            curve = curve.at(equal_steps(run, bins)[-2::-1])
        elif len(curve.tp) > 1:
            curve = curve.points(slice(1, None))
        parts.append(_points(curve, name))
    return pl.concat(parts)


def _hulls(runs: Runs) -> dict[str, Curve]:
    return {name: hulls.hull_of(curve_of(run)) for name, run in runs.items()}


def _joint_hull(own: dict[str, Curve]) -> tuple[Curve, list[str | None]]:
    joint, owners = hulls.joint_hull(list(own.values()))
    # Predicting nothing or everything is no algorithm's merit.
    is_trivial = (joint.tp + joint.fp == 0) | (joint.threshold == -np.inf)
    return joint, [None if trivial else list(own)[owner] for owner, trivial in zip(owners, is_trivial, strict=True)]


def hull(runs: Runs) -> pl.DataFrame:
    own = _hulls(runs)
    joint, owners = _joint_hull(own)
    parts = [_points(curve, name).with_columns(_predicts(curve), hull=pl.lit(name)) for name, curve in own.items()]
    return pl.concat([*parts, _points(joint, owners).with_columns(_predicts(joint), hull=pl.lit("all"))])


def dominance(runs: Runs) -> pl.DataFrame:
    rows = []
    for (a, first), (b, second) in combinations(_hulls(runs).items(), 2):
        relation = hulls.relation(first, second)
        rows.append((b, a, "dominates") if relation == "dominated" else (a, b, relation))
    return table(rows, a=str, b=str, relation=str)


def cost_ranges(runs: Runs) -> pl.DataFrame:
    joint, owners = _joint_hull(_hulls(runs))
    bounds = pl.Series(hulls.ratio_bounds(joint)).replace(np.inf, None)
    return _points(joint, owners).select(
        bounds[:-1].alias("ratio_from"),
        bounds[1:].alias("ratio_to"),
        "algorithm",
        "threshold",
        "tp",
        "fp",
        "fn",
        _predicts(joint),
    )


def costs_at(runs: Runs, miss_cost: float) -> pl.DataFrame:
    if not (math.isfinite(miss_cost) and miss_cost > 0):
        raise InputError(f"--ratio cannot be {miss_cost}; give the cost of a miss, in false alarms, above 0.")
    parts = []
    for name, curve in _hulls(runs).items():
        best = curve.points([np.argmin(miss_cost * curve.fn + curve.fp)])
        cost = miss_cost * pl.col("fn").cast(pl.Float64) + pl.col("fp")
        parts.append(
            _points(best, name).select("algorithm", "threshold", "tp", "fp", "fn", cost.alias("cost"), _predicts(best))
        )
    return pl.concat(parts).sort("cost", maintain_order=True)


def calibration(runs: Runs, bins: int) -> pl.DataFrame:
    if unscored := [name for name, run in runs.items() if not run.is_scored]:
        warn(f"Calibration needs scores, so it leaves out {listing(unscored)}.")
    rows: list[tuple[object, ...]] = []
    for name, run in runs.items():
        if name not in unscored:
            edges, scored = equal_steps(run, bins), ~np.isnan(run.score)
            score, hit = run.score[scored], run.hit[scored]
            band = np.searchsorted(edges[:-1], score, side="right") - 1
            tp, fp, total = (np.bincount(band, weights, len(edges) - 1) for weights in (hit, ~hit, score))
            rates = ratio(tp, tp + fp), ratio(tp, len(run.gold.text)), ratio(total, tp + fp)
            columns = (edges[:-1], edges[1:], tp.astype(int), fp.astype(int), *rates)
            rows += ((name, *row) for row in zip(*(column.tolist() for column in columns), strict=True))
    return table(
        rows,
        algorithm=str,
        low=float,
        high=float,
        tp=int,
        fp=int,
        precision=float,
        recall=float,
        mean_score=float,
    )


def cutoffs(trial: Trial, runs: Runs, spelling: str) -> pl.DataFrame:
    uncut = measure_named(spelling, "micro", trial.protocol.rules)
    if uncut.declared.name != "fβ" or uncut.k:
        raise InputError(f"Cut-offs are tuned for an F measure, not {spelling!r}; use f1, f2, f0.5 or the like.")
    validated = chosen_measures(trial, [f"cv_{uncut.name}", f"cv_top_{uncut.name}"], None)
    rows = []
    for name, run in runs.items():
        for by, measure in zip(("threshold", "top"), validated, strict=True):
            best = best_cut(run, by, uncut.beta)
            rows.append((name, uncut.name, by, best.at, uncut.of(run).value, best.value, measure.of(run).value))
    return table(
        rows,
        algorithm=str,
        measure=str,
        cut=str,
        at=float,
        uncut=float,
        tuned_on_test=float,
        cross_validated=float,
    )
