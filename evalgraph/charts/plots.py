"""Each kind of chart."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evalgraph.charts.frame import INK, QUIET, Chart, wrapped
from evalgraph.charts.series import Series
from evalgraph.measures.arrays import Floats
from evalgraph.measures.curves import Curve

Curves = Sequence[tuple[Series, Curve]]
Lines = Sequence[tuple[Series, Floats, Floats]]  # with x and y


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
    """Return axis limits with a margin around the values, kept to about 0 to 1."""
    if not len(values):
        return 0, 1
    margin = 0.03 + 0.08 * float(np.ptp(values))
    return max(0, float(values.min()) - margin), min(1.02, float(values.max()) + margin)


def precision_against_recall(points: Sequence[tuple[Series, float, float]]) -> Chart:
    chart = Chart(
        "precision-recall",
        "Precision against recall for each algorithm, with lines of equal F1",
        "Recall",
        "Precision",
    )
    for series, recall, precision in points:
        chart.draw(series, [recall], [precision])
    recalls, precisions = np.reshape([point[1:] for point in points], (-1, 2)).T
    chart.axes.set(xlim=_range_of(recalls), ylim=_range_of(precisions))
    chart.axes.locator_params(steps=[1, 2, 5, 10])  # a third decimal would push the axis's name off the chart
    _iso_f1(chart)
    return chart.finish()


def quality_against_time(
    points: Sequence[tuple[Series, float, float, float | None, float | None]], measure: str
) -> Chart:
    """Each point is an algorithm's seconds for a text, and its figure with the interval."""
    from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

    chart = Chart("quality-time", f"{measure} against the time taken", "Seconds for a text (log scale)", measure)
    # A log axis has no zero.
    times = [max(seconds, 1e-6) for _, seconds, *_ in points]
    for seconds, (series, _, value, low, high) in zip(times, points, strict=True):
        if low is not None:
            chart.draw(series, [seconds] * 2, [low, high], None, linewidth=1, linestyle="solid")
        chart.draw(series, [seconds], [value])
    chart.axes.set(xscale="log", xlim=(min(times) / 2.5, max(times) * 2.5))
    chart.axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if max(times) < 30 * min(times) else (1,)))
    chart.axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: np.format_float_positional(value, 7, trim="-")))
    chart.axes.xaxis.set_minor_locator(NullLocator())
    chart.axes.locator_params(axis="y", steps=[1, 2, 5, 10])
    return chart.finish()


def pr_curves(curves: Curves) -> Chart:
    chart = Chart("pr-curves", "Precision against recall as the threshold falls", "Recall", "Precision")
    for series, curve in curves:
        recall, precision = curve.recall, curve.precision
        if len(recall) > 1:
            recall, precision = np.append(0, recall), np.append(precision[0], precision)
        chart.draw(series, recall, precision, drawstyle="steps-pre")
    chart.axes.set(xlim=(0, 1.02), ylim=(0, 1.05))
    _iso_f1(chart)
    return chart.finish()


def roc_curves(curves: Curves, hull: Curve, text_count: int, concept_count: int | None, log: bool) -> Chart:
    """Plot recall against FPR, or against false alarms per text if the number of concepts is unknown."""
    from matplotlib.ticker import FuncFormatter, NullLocator

    x_label = "False positive rate" if concept_count else "False alarms per text"
    name = "roc-log" if log else "roc-linear"
    chart = Chart(
        name,
        f"Recall against {x_label.lower()} as the threshold falls",
        x_label + " (log scale)" * log,
        "Recall",
    )

    def x_of(curve: Curve) -> Floats:
        return curve.fpr if concept_count else curve.fp / text_count

    # A log axis has no zero, so points without a false alarm sit on its left edge, at half of one.
    edge = 0.5 / (text_count * (concept_count or 1)) if log else 0
    for series, curve in curves:
        chart.draw(series, np.maximum(x_of(curve), edge), curve.recall)
    if log:
        right = max(10 * edge, *(2 * np.nan_to_num(x_of(curve)).max(initial=0) for _, curve in curves))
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
        if concept_count:
            chart.axes.plot([0, 1], [0, 1], color=QUIET, linewidth=0.7, linestyle="dotted")
    chart.axes.set(ylim=(0, 1.05))
    return chart.finish()


def f1_against_threshold(lines: Lines, x_label: str) -> Chart:
    chart = Chart("f1-threshold", "Micro F1 at each threshold, with a dot at the best", x_label, "Micro F1")
    for series, threshold, f1 in lines:
        chart.draw(series, threshold, f1, int(f1.argmax()), drawstyle="steps-post")
    chart.axes.set_ylim(0, max(0.01, 1.12 * chart.axes.dataLim.ymax))
    return chart.finish()


def calibration(lines: Lines, x_label: str, with_diagonal: bool) -> Chart:
    chart = Chart("calibration", "Precision within each of ten score bands", x_label, "Precision within the band")
    for series, score, precision in lines:
        chart.draw(series, score, precision)
    if with_diagonal:
        chart.axes.plot([0, 1], [0, 1], color=INK, linewidth=0.7, linestyle="dotted")
    chart.axes.set(ylim=(0, 1.05))
    return chart.finish()


def f1_against_depth(lines: Lines) -> Chart:
    chart = Chart("f1-depth", "Micro F1 when both sides are rolled up to each depth", "Depth", "Micro F1", height=3.2)
    for series, depth, f1 in lines:
        # Many numbers at one end would crowd, so those of the later algorithms are spread along their lines.
        chart.draw(series, depth, f1, -1 if series.index < 8 else -1 - series.index % max(1, 2 * len(depth) // 3))
    deepest = max(depth[-1] for _, depth, _ in lines)
    chart.axes.set(xlim=(1, 1 + 1.12 * (deepest - 1)), ylim=_range_of(np.concatenate([f1 for *_, f1 in lines])))
    chart.axes.locator_params(axis="x", integer=True)
    return chart.finish()


def ranking(rows: Sequence[tuple[Series, float | None, float | None, float | None]], measure: str) -> Chart:
    """The ranking table's values and intervals, as a figure of their own."""
    names = [wrapped(series.name) for series, *_ in rows]
    row_height = 0.07 + 0.17 * max(name.count("\n") + 1 for name in names)
    chart = Chart("ranking", "The ranking", f"{measure}, with 95% interval", height=0.9 + row_height * len(names))
    for series, value, low, high in rows:
        if value is not None:
            if low is not None:
                look: dict[str, Any] = {"color": series.colour, "linewidth": 1.5, "linestyle": "solid"}
                chart.draw(series, [low, high], [series.index] * 2, None, **look)
            chart.axes.plot(value, series.index, "o", color=series.colour, zorder=5)
    chart.axes.set_yticks(range(len(names)), names)
    chart.axes.set_ylim(len(rows) - 0.4, -0.6)
    return chart
