"""The report's charts."""

import numpy as np
from matplotlib.ticker import FuncFormatter, NullLocator

from evalgraph.analysis import curves as curve_tables
from evalgraph.analysis.methods import measure_words
from evalgraph.lazy_mapping import LazyMapping
from evalgraph.measures import costs
from evalgraph.measures.arrays import Floats
from evalgraph.measures.curves import Curve, curve_of
from evalgraph.measures.cutoffs import f_beta_along
from evalgraph.report.data import MOST_SHOWN, ReportData
from evalgraph.report.drawing import INK, QUIET, Chart, wrapped

Curves = dict[str, Curve]

_POINTS = 150
# A band with fewer predictions than this is mostly noise.
_LEAST_IN_BAND = 5


def _thinned(curve: Curve) -> Curve:
    """Without the origin, and with no more points than can be seen: dense at the start, for the log axis."""
    size = len(curve.tp) - 1
    if size <= 2 * _POINTS:
        return curve.points(slice(1, None))
    best = np.nanargmax(np.nan_to_num(f_beta_along(curve, 1)))
    chosen = np.concatenate([np.geomspace(1, size, _POINTS // 2), np.linspace(1, size, _POINTS), [max(best, 1)]])
    return curve.points(np.unique(chosen.round().astype(int)))


def _iso_f1(chart: Chart) -> None:
    (left, right), (bottom, top) = chart.axes.get_xlim(), chart.axes.get_ylim()
    extent = max(right - left, top - bottom)
    step = 0.2 if extent > 0.9 else 0.1 if extent > 0.3 else 0.05
    for f1 in np.arange(step, 0.99, step):
        recall = np.linspace(f1 / (2 - f1), 1, 400)
        precision = f1 * recall / (2 * recall - f1)
        inside = (left <= recall) & (recall <= right) & (bottom <= precision) & (precision <= top)
        if inside.sum() > 12:
            chart.axes.plot(recall, precision, color="#cdd2d8", linewidth=0.7, zorder=1, scalex=False, scaley=False)
            end = recall[inside][-1], precision[inside][-1]
            chart.axes.annotate(
                f"F1 {f1:.2g}",
                end,
                (0, 3),
                textcoords="offset points",
                ha="right",
                fontsize=7.5,
                color="#646b75",
            )
    chart.axes.grid(False)


def _range_of(values: Floats) -> tuple[float, float]:
    """Room around the points, within 0 to 1."""
    if not len(values):
        return 0, 1
    margin = 0.03 + 0.08 * float(np.ptp(values))
    return max(0, float(values.min()) - margin), min(1.02, float(values.max()) + margin)


def precision_against_recall(report: ReportData) -> Chart:
    chart = Chart(
        "precision-recall",
        "Precision against recall for each algorithm, with lines of equal F1",
        "Recall",
        "Precision",
    )
    points = report.ranking.filter(report.ranking["algorithm"].is_in(list(report.series))).drop_nulls(
        ["precision", "recall"]
    )
    for name, recall, precision in points.select("algorithm", "recall", "precision").iter_rows():
        chart.draw(report.series[name], [recall], [precision])
    chart.axes.set(xlim=_range_of(points["recall"].to_numpy()), ylim=_range_of(points["precision"].to_numpy()))
    chart.axes.locator_params(steps=[1, 2, 5, 10])  # a third decimal would push the axis's name off the chart
    _iso_f1(chart)
    return chart.finish()


def pr_curves(report: ReportData, curves: Curves) -> Chart:
    chart = Chart("pr-curves", "Precision against recall as the threshold falls", "Recall", "Precision")
    for name, curve in curves.items():
        recall, precision = curve.recall, curve.precision
        if len(recall) > 1:
            recall, precision = np.append(0, recall), np.append(precision[0], precision)
        chart.draw(report.series_of[name], recall, precision, drawstyle="steps-pre")
    chart.axes.set(xlim=(0, 1.02), ylim=(0, 1.05))
    _iso_f1(chart)
    return chart.finish()


def roc_curves(report: ReportData, curves: Curves, hull: Curve, log: bool) -> Chart:
    """Without the number of concepts there is no FPR, and false alarms per text take its place."""
    gold = report.scored.gold
    x_label = "False positive rate" if gold.concept_count else "False alarms per text"
    name = "roc-log" if log else "roc-linear"
    chart = Chart(
        name,
        f"Recall against {x_label.lower()} as the threshold falls",
        x_label + " (log scale)" * log,
        "Recall",
    )

    def x_of(curve: Curve) -> Floats:
        return curve.fpr if gold.concept_count else curve.fp / gold.text_count

    # A log axis has no zero, so points without a false alarm sit on its left edge, at half of one.
    edge = 0.5 / (gold.text_count * (gold.concept_count or 1)) if log else 0
    for algorithm, curve in curves.items():
        chart.draw(report.series_of[algorithm], np.maximum(x_of(curve), edge), curve.recall)
    if log:
        right = max(10 * edge, *(2 * np.nan_to_num(x_of(curve)).max(initial=0) for curve in curves.values()))
        x = np.union1d(np.geomspace(edge, right, 200), np.maximum(x_of(hull), edge))
        x = x[(x >= x_of(hull)[np.argmax(hull.tp > 0)]) & (x <= x_of(hull)[-1])]
        chart.axes.plot(x, np.interp(x, x_of(hull), hull.recall), color=INK, linewidth=0.8, zorder=3)
        chart.axes.set(xscale="log", xlim=(edge, right))
        chart.axes.xaxis.set_major_formatter(
            FuncFormatter(lambda value, _: f"{value:g}" if value >= 1e-3 else f"{value:.0e}".replace("e-0", "e-"))
        )
        chart.axes.xaxis.set_minor_locator(NullLocator())
    else:
        chart.axes.plot(x_of(hull), hull.recall, color=INK, linewidth=0.8, zorder=3)
        if gold.concept_count:
            chart.axes.plot([0, 1], [0, 1], color=QUIET, linewidth=0.7, linestyle="dotted")
    chart.axes.set(ylim=(0, 1.05))
    return chart.finish()


def _score_axis(report: ReportData, curves: Curves, noun: str) -> tuple[str, dict[str, tuple[float, float]]]:
    """The axis label, and each scored algorithm's offset and span. Unlike scales are each mapped to 0…1."""
    runs = LazyMapping(curves, report.runs.__getitem__)
    ranges = {n: (float(np.nanmin(r.score)), float(np.nanmax(r.score))) for n, r in runs.items() if r.is_scored}
    if len(ranges) == 1 or all(low >= 0 and high <= 1 for low, high in ranges.values()):
        return noun, dict.fromkeys(ranges, (0.0, 1.0))
    scales = {name: (low, high - low) if high > low else (low - 1, 1.0) for name, (low, high) in ranges.items()}
    return f"{noun}, from each algorithm's lowest (0) to its highest (1)", scales


def f1_against_threshold(report: ReportData, curves: Curves) -> Chart:
    label, scales = _score_axis(report, curves, "Threshold")
    chart = Chart("f1-threshold", "Micro F1 at each threshold, with a dot at the best", label, "Micro F1")
    for name, (offset, span) in scales.items():
        curve = curves[name]
        curve = curve.points(np.isfinite(curve.threshold))
        f1 = np.nan_to_num(f_beta_along(curve, 1))
        chart.draw(
            report.series_of[name],
            (curve.threshold - offset) / span,
            f1,
            int(f1.argmax()),
            drawstyle="steps-post",
        )
    chart.axes.set_ylim(0, max(0.01, 1.12 * chart.axes.dataLim.ymax))
    return chart.finish()


def calibration(report: ReportData, curves: Curves) -> Chart:
    label, scales = _score_axis(report, curves, "Score")
    chart = Chart("calibration", "Precision within each of ten score bands", label, "Precision within the band")
    bands = curve_tables.calibration(LazyMapping(scales, report.runs.__getitem__), 10)
    bands = bands.filter(bands["tp"] + bands["fp"] >= _LEAST_IN_BAND)
    for name, (offset, span) in scales.items():
        own = bands.filter(algorithm=name)
        chart.draw(report.series_of[name], (own["mean_score"].to_numpy() - offset) / span, own["precision"].to_numpy())
    if label == "Score" and bands["high"].le(1).all() and bands["low"].ge(0).all():
        chart.axes.plot([0, 1], [0, 1], color=INK, linewidth=0.7, linestyle="dotted")
    chart.axes.set(ylim=(0, 1.05))
    return chart.finish()


def ranking(report: ReportData) -> Chart:
    """The ranking table's intervals, as a figure of their own."""
    measure = measure_words(report.comparison.measure)
    names = list(map(wrapped, report.series))
    row_height = 0.07 + 0.17 * max(name.count("\n") + 1 for name in names)
    chart = Chart("ranking", "The ranking", f"{measure}, with 95% interval", height=0.9 + row_height * len(names))
    for name, value, low, high in report.ranking.select("algorithm", "value", "low", "high").iter_rows():
        if name in report.series and value is not None:
            series = report.series[name]
            if low is not None:
                chart.draw(
                    series,
                    [low, high],
                    [series.index] * 2,
                    None,
                    color=series.colour,
                    linewidth=1.5,
                    linestyle="solid",
                )
            chart.axes.plot(value, series.index, "o", color=series.colour, zorder=5)
    chart.axes.set_yticks(range(len(names)), names)
    chart.axes.set_ylim(len(report.series) - 0.4, -0.6)
    return chart


def threshold_charts(report: ReportData) -> list[Chart]:
    shown = [name for name, series in report.series_of.items() if series.index < MOST_SHOWN]
    curves = {name: _thinned(curve_of(report.runs[name])) for name in shown}
    hull, _ = costs.joint_hull(list(report.hulls.values()))
    charts = [pr_curves(report, curves)]
    charts += (roc_curves(report, curves, hull, log) for log in (True, False))
    if any(report.runs[name].is_scored for name in shown):
        charts += [f1_against_threshold(report, curves), calibration(report, curves)]
    return charts
