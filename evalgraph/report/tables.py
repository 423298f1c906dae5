"""Tables as the templates show them, so that the templates need compute nothing."""

import base64
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

import polars as pl

from evalgraph.charts.series import Series
from evalgraph.output.tables import format_table, readable
from evalgraph.report.data import BASELINE_NAMES, ReportData

UNDEFINED = "–"


@dataclass(frozen=True)
class Bar:
    """An interval with a dot, in percent of the cell's width."""

    low: float
    value: float
    high: float
    zero: float | None = None
    colour: str | None = None


@dataclass(frozen=True)
class Cell:
    text: str = ""
    value: float | None = None  # makes the cell a number, and is what it sorts by
    link: str | None = None
    aside: str | None = None  # in small print after the text
    aside_link: str | None = None
    hint: str | None = None
    style: str = ""
    shade: float | None = None  # from 0 to 1
    series: Series | None = None
    bar: Bar | None = None


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    headings: Sequence[str | Cell]
    rows: Sequence[Sequence[Cell]]
    data: pl.DataFrame  # what the download holds, at full precision
    note: str = ""
    style: str = ""

    @property
    def columns(self) -> list[tuple[Cell, bool]]:
        """Each heading, and whether its column holds numbers."""
        return [
            (
                Cell(heading) if isinstance(heading, str) else heading,
                any(row[position].value is not None and not row[position].bar for row in self.rows),
            )
            for position, heading in enumerate(self.headings)
        ]

    @property
    def download(self) -> str:
        text = format_table(self.data, "csv")
        # The byte-order mark is how Excel tells UTF-8.
        content = text.encode("ascii" if text.isascii() else "utf-8-sig")
        return "data:text/csv;base64," + base64.b64encode(content).decode()


def with_rest(rows: pl.DataFrame, column: str, height: int, **totals: int) -> pl.DataFrame:
    """Add a row for what was cut from a table of `height` rows. It has the remainder of each column in `totals`."""
    if rows.height >= height:
        return rows
    rest = {name: [total - rows[name].sum()] for name, total in totals.items()}
    more = pl.DataFrame({column: [f"({height - rows.height:,} more)"], **rest})
    return pl.concat([rows, more], how="diagonal_relaxed")


def fragment(section: str, **view: object) -> str:
    return f"#{section}?" + urlencode({key: value for key, value in view.items() if value is not None}, quote_via=quote)


def explorer_link(**filters: object) -> str:
    return fragment("explorer", **filters)


def count(value: float | None, link: str | None = None) -> Cell:
    if value is None or math.isnan(value):
        return Cell(UNDEFINED, style="number")
    return Cell(f"{value:,.1f}".removesuffix(".0"), value, link if value else None)


def number(value: float | None, decimals: int | None = None, *, shade: bool = False, link: str | None = None) -> Cell:
    if value is None or math.isnan(value):
        return Cell(UNDEFINED, style="number")
    text = readable(value, 3) if decimals is None else f"{value:.{decimals}f}"
    return Cell(text.replace("-", "−"), value, link, shade=round(min(max(value, 0), 1), 2) if shade else None)


def score(value: float | None) -> Cell:
    """Show a score with every digit, so that passing it as --threshold reproduces the counts beside it."""
    return number(None) if value is None else Cell(repr(value).removesuffix(".0"), value)


def enough_decimals(values: Iterable[float | None], most: int = 10) -> int:
    """The fewest decimals, from three, at which values that differ look different, also from 0 and 1."""
    distinct = {round(value, most) for value in values if value is not None and not math.isnan(value)} | {
        0.0,
        1.0,
    }
    return next(n for n in range(3, most + 1) if len({round(value, n) for value in distinct}) == len(distinct))


def p_value(p: float | None) -> str:
    return UNDEFINED if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"


def algorithm(report: ReportData, name: str) -> Cell:
    if name in BASELINE_NAMES:
        return Cell(BASELINE_NAMES[name], style="baseline", hint="A baseline, which does not read the text")
    series = report.series.get(name) or report.series_of[name]
    return Cell(name, series=series, aside=name.removeprefix(series.name) or None)


def concept(identifier: str, code: str | None, label: str | None) -> Cell:
    """Show a concept by its label and code, linked only if its id is a web address."""
    link = identifier if re.match(r"https?://", identifier) else None
    return Cell(label or code or identifier, link=link, aside=code if label else None, style="words")


def bars(
    rows: Sequence[tuple[float | None, float | None, float | None]], around_zero: bool = False
) -> list[Bar | None]:
    """Turn (low, value, high) rows into bars on a common scale."""
    ends = [end for row in rows for end in row if end is not None] + [0.0] * around_zero
    start, span = min(ends, default=0), (max(ends, default=0) - min(ends, default=0)) or 1

    def place(value: float) -> float:
        return round(100 * (value - start) / span, 1)

    return [
        None
        if value is None
        else Bar(
            place(value if low is None else low),
            place(value),
            place(value if high is None else high),
            place(0) if around_zero else None,
        )
        for low, value, high in rows
    ]


def interval_text(low: float | None, high: float | None, decimals: int) -> str:
    return (
        UNDEFINED if low is None or high is None else f"{number(low, decimals).text} to {number(high, decimals).text}"
    )


def linked_count(name: str, outcome: str, value: float | None) -> Cell:
    return count(value, None if outcome == "tn" else explorer_link(algorithm=name, outcome=outcome))


def tallies(row: Mapping[str, Any], **filters: object) -> list[Cell]:
    """Return how often an error occurs, by how many algorithms and on how many texts, all led to by these filters."""
    units = {"count": None, "algorithms": "algorithm", "texts": "text"}
    return [count(row[column], explorer_link(**filters, per=unit)) for column, unit in units.items()]
