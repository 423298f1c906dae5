"""A chart's frame, and its way into the page or a file."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from markupsafe import Markup, escape
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from evalgraph.output.files import replacing
from evalgraph.report.data import Series

QUIET, INK, GRID = "#b9bec6", "#30353c", "#e6e8eb"
_STYLE: Any = {
    "font.size": 10,
    "text.parse_math": False,  # a name with two dollar signs is no formula
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a9099",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": GRID,
    "xtick.color": INK,
    "ytick.color": INK,
    "svg.fonttype": "none",
    "svg.hashsalt": "evalgraph",
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
}
_NO_METADATA = {
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
    "png": {},
}
_DASHES: Any = ("solid", (0, (5, 1.5)), (0, (1.5, 1.2)), (0, (5, 1.2, 1.2, 1.2)))
_LABEL_OFFSETS = ((0, 9), (10, 1), (-10, 1), (0, -10), (9, 9), (-9, -9), (-9, 9), (9, -9))


@contextmanager
def chart_style() -> Iterator[None]:
    # The page's text is set by the browser, so a glyph that matplotlib's font lacks does no harm there.
    with matplotlib.rc_context(matplotlib.rcParamsDefault | _STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


class Chart:
    def __init__(self, name: str, description: str, x_label: str, y_label: str = "", height: float = 4.0) -> None:
        self.name, self.description = name, description
        self.figure = Figure(figsize=(5.2, height))
        self.axes = self.figure.add_axes((0.125, 0.5 / height, 0.845, 1 - 0.65 / height))
        self.axes.set(xlabel=x_label, ylabel=y_label)
        self._drawn: dict[int, Series] = {}
        self._labels: list[tuple[Series, float, float]] = []

    def draw(self, series: Series, x: Any, y: Any, label_at: int | None = -1, **style: Any) -> None:
        """A line or, for one point, a dot; with the algorithm's number beside the point `label_at`."""
        if not len(x):
            return
        is_labelled = any(other == series for other, *_ in self._labels)  # by an earlier repeat
        self._drawn[series.index] = series
        look: dict[str, Any] = {
            "color": series.colour if series.emphasised else QUIET,
            "linewidth": 1.8 if series.emphasised else 1,
            "linestyle": _DASHES[series.index % len(_DASHES)] if series.emphasised else "solid",
            "zorder": 4 - series.index / 1000 if series.emphasised else 2,
            "marker": "o",
            "markersize": 6 if len(x) == 1 else 4,
            "markevery": [] if label_at is None else [label_at % len(x)],
        }
        self.axes.plot(x, y, gid=f"series-{series.index}", clip_on=len(x) > 1, **(look | style))
        if label_at is not None and not is_labelled:
            self._labels.append((series, x[label_at], y[label_at]))

    def finish(self, label_all: bool = False) -> "Chart":
        """Put each number where it is clearest of the points and the other numbers."""
        self.axes.autoscale_view()
        to_points = self.axes.transData + self.figure.dpi_scale_trans.inverted()
        taken = [to_points.transform(point) * 72 for _, *point in self._labels]
        for (series, *point), origin in zip(self._labels, list(taken), strict=True):
            places = origin + np.array(_LABEL_OFFSETS)
            room = np.minimum(np.linalg.norm(places[:, None] - np.array(taken), axis=2).min(axis=1), 9)
            taken.append(places[room.argmax()])
            shown = series.emphasised or label_all
            self.axes.annotate(
                str(series.number),
                (point[0], point[1]),
                _LABEL_OFFSETS[room.argmax()],
                textcoords="offset points",
                ha="center",
                va="center",
                fontsize=9 if series.emphasised else 8,
                fontweight="bold" if series.emphasised else "normal",
                color=series.colour if series.emphasised else "#646b75",
                alpha=1 if shown else 0,
                zorder=5,
                gid=f"series-{series.index}",
            )
        return self

    @property
    def svg(self) -> Markup:
        """For the page: each algorithm's marks are tagged, so that picking it can colour them."""
        buffer = io.StringIO()
        self.figure.savefig(buffer, format="svg", metadata=_NO_METADATA["svg"])

        def tagged(match: re.Match[str]) -> str:
            series = self._drawn[int(match[1])]
            return (
                f'<g class="series{" picked" * series.emphasised}" data-series="{series.index}" '
                f'style="--colour:{series.colour}"><title>{series.number} {escape(series.name)}</title>'
            )

        svg = buffer.getvalue()
        svg = re.sub(r'(?s)<style.*?</style>| id="\w+_\d+"|(?<=\n) +', "", svg[svg.index("<svg") :])
        svg = re.sub(r'(id="|href="#|url\(#)(?=[mp][0-9a-f]{10})', rf"\1{self.name}-", svg)
        view_box = re.findall(r'viewBox="[^"]*"', svg)[0]
        svg = f'<svg {view_box} role="img" aria-label="{escape(self.description)}"' + svg[svg.index(">") :]
        return Markup(re.sub(r'<g id="series-(\d+)">', tagged, svg))

    def save(self, folder: Path, file_format: str) -> None:
        """For a paper, where no list of algorithms stands beside it: with a legend."""
        handles = {
            f"{series.number}  {series.name}": Line2D(
                [], [], color=series.colour, marker="o", markersize=4, linestyle=_DASHES[index % len(_DASHES)]
            )
            for index, series in sorted(self._drawn.items())
            if series.emphasised
        }
        if len(handles) < len(self._drawn):
            handles[f"{len(self._drawn) - len(handles)} others"] = Line2D([], [], color=QUIET, linewidth=1)
        legend = self.figure.legend(
            handles.values(), handles, loc="upper center", bbox_to_anchor=(0.55, 0), ncols=2, frameon=False
        )
        legend.set_visible(bool(self._labels))
        with replacing(folder / f"{self.name}.{file_format}") as draft:
            self.figure.savefig(draft, format=file_format, bbox_inches="tight", metadata=_NO_METADATA[file_format])
        legend.remove()
