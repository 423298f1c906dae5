"""The figures behind the report's charts."""

from functools import partial

import numpy as np

from evalgraph.analysis import curves as curve_tables
from evalgraph.analysis.methods import as_heading, measure_words
from evalgraph.charts import plots
from evalgraph.charts.painter import Drawing
from evalgraph.lazy_mapping import LazyMapping
from evalgraph.measures import costs
from evalgraph.measures.curves import Curve, curve_of
from evalgraph.measures.cutoffs import f_beta_along
from evalgraph.report.data import MOST_SHOWN, ReportData

Curves = dict[str, Curve]

_POINTS = 150
# A band with fewer predictions than this is mostly noise.
_LEAST_IN_BAND = 5


def _thinned(curve: Curve) -> Curve:
    """Drop the origin and thin the curve for drawing, keeping more points at the start for the log axis."""
    size = len(curve.tp) - 1
    if size <= 2 * _POINTS:
        return curve.points(slice(1, None))
    best = np.nanargmax(np.nan_to_num(f_beta_along(curve, 1)))
    chosen = np.concatenate([np.geomspace(1, size, _POINTS // 2), np.linspace(1, size, _POINTS), [max(best, 1)]])
    return curve.points(np.unique(chosen.round().astype(int)))


def _score_axis(report: ReportData, curves: Curves, noun: str) -> tuple[str, dict[str, tuple[float, float]]]:
    """Return the axis label, and each scored algorithm's offset and span, which map unlike scales to 0…1."""
    runs = LazyMapping(curves, report.uncut_runs.__getitem__)
    ranges = {n: (float(np.nanmin(r.score)), float(np.nanmax(r.score))) for n, r in runs.items() if r.is_scored}
    if len(ranges) == 1 or all(low >= 0 and high <= 1 for low, high in ranges.values()):
        return noun, dict.fromkeys(ranges, (0.0, 1.0))
    scales = {name: (low, high - low) if high > low else (low - 1, 1.0) for name, (low, high) in ranges.items()}
    return f"{noun}, from each algorithm's lowest (0) to its highest (1)", scales


def _f1_against_threshold(report: ReportData, curves: Curves) -> Drawing:
    (label, scales), lines = _score_axis(report, curves, "Threshold"), []
    for name, (offset, span) in scales.items():
        curve = curves[name].points(np.isfinite(curves[name].threshold))
        f1 = np.nan_to_num(f_beta_along(curve, 1))
        lines.append((report.series_of[name], (curve.threshold - offset) / span, f1))
    return partial(plots.f1_against_threshold, lines, label)


def _calibration(report: ReportData, curves: Curves) -> Drawing:
    (label, scales), lines = _score_axis(report, curves, "Score"), []
    bands = curve_tables.calibration(LazyMapping(scales, report.uncut_runs.__getitem__), 10)
    bands = bands.filter(bands["tp"] + bands["fp"] >= _LEAST_IN_BAND)
    for name, (offset, span) in scales.items():
        score, precision = bands.filter(algorithm=name)["mean_score", "precision"].to_numpy().T
        lines.append((report.series_of[name], (score - offset) / span, precision))
    may_be_probabilities = label == "Score" and bands["high"].le(1).all() and bands["low"].ge(0).all()
    return partial(plots.calibration, lines, label, may_be_probabilities)


def threshold_charts(report: ReportData) -> list[Drawing]:
    shown = [name for name, series in report.series_of.items() if series.index < MOST_SHOWN]
    curves = {name: _thinned(curve_of(report.uncut_runs[name])) for name in shown}
    lines = [(report.series_of[name], curve) for name, curve in curves.items()]
    (hull, _), gold = costs.joint_hull(list(report.hulls.values())), report.scored.gold
    charts: list[Drawing] = [partial(plots.pr_curves, lines)]
    charts += (
        partial(plots.roc_curves, lines, hull, gold.text_count, gold.concept_count, log) for log in (True, False)
    )
    if any(report.uncut_runs[name].is_scored for name in shown):
        charts += [_f1_against_threshold(report, curves), _calibration(report, curves)]
    return charts


def precision_against_recall(report: ReportData) -> Drawing:
    rows = report.ranking.select("algorithm", "recall", "precision").drop_nulls().iter_rows()
    points = [(report.series[name], recall, precision) for name, recall, precision in rows if name in report.series]
    return partial(plots.precision_against_recall, points)


def quality_against_time(report: ReportData) -> list[Drawing]:
    """Return no chart where no time is known."""
    if "seconds" not in report.ranking.columns:
        return []
    rows = report.ranking.drop_nulls(["seconds", "value"]).select("algorithm", "seconds", "value", "low", "high")
    points = [
        (report.series[name], seconds, value, low, high)
        for name, seconds, value, low, high in rows.iter_rows()
        if name in report.series
    ]
    heading = as_heading(measure_words(report.comparison.measure))
    return [partial(plots.quality_against_time, points, heading)] * bool(points)


def f1_against_depth(report: ReportData) -> list[Drawing]:
    if report.by_depth is None:
        return []
    parts = report.by_depth.drop_nulls().partition_by("algorithm", as_dict=True).items()
    lines = [(report.series[name], rows["depth"].to_numpy(), rows["f1"].to_numpy()) for (name,), rows in parts]
    shown = sorted((line for line in lines if line[0].index < MOST_SHOWN), key=lambda line: line[0].index)
    return [partial(plots.f1_against_depth, shown)] * bool(shown)


def ranking(report: ReportData) -> Drawing:
    rows = report.ranking.select("algorithm", "value", "low", "high").iter_rows()
    intervals = [(report.series[name], value, low, high) for name, value, low, high in rows if name in report.series]
    return partial(plots.ranking, intervals, measure_words(report.comparison.measure))
