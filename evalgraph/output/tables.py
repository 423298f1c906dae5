"""Tables as text."""

import json
import math
import sys
from collections.abc import Iterable

import polars as pl

from evalgraph.progress import end_progress

FOR_PROGRAMS = ("csv", "tsv", "json")  # the styles that do not round
# Rounded, a threshold would give other counts when it is passed back as --threshold.
_EXACT_COLUMNS = ("threshold", "at")
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"},
}


def readable(value: float, decimals: int = 4) -> str:
    """Rounded for reading, with more digits where 0.99998 or 0.00002 would otherwise say nothing."""
    margin = min(abs(value), abs(1 - value))
    if 0 < margin < 10 ** (1 - decimals):
        exponent = int(f"{margin:e}".partition("e")[2])
        decimals = max(decimals, min(2 - exponent, 12))
    return f"{value:.{decimals}f}"


def usual_decimals(values: Iterable[float | None]) -> int:
    """Three, or more where the values crowd near 0 or 1 as accuracy and FPR do."""
    margins = [min(abs(value), abs(1 - value)) for value in values if value is not None]
    widest = max(margins, default=0)
    return min(10, 2 - math.floor(math.log10(widest))) if 0 < widest < 0.01 else 3


def spreadsheet_safe(table: pl.DataFrame) -> pl.DataFrame:
    """Prefix formula-like cells with an apostrophe, so that no spreadsheet runs them. The readers strip it again."""
    text = pl.col(pl.String)
    is_formula = text.str.contains(r"^'*[=+@\t\r-]") & ~text.str.contains(r"^[+-]?\d+(\.\d+)?$")
    return table.with_columns(pl.when(is_formula).then("'" + text).otherwise(text).name.keep())


def _cells(column: pl.Series) -> pl.Series:
    if column.name in _EXACT_COLUMNS and column.dtype.is_float():
        column = column.cast(pl.String).str.strip_suffix(".0")
    elif column.dtype.is_float():
        column = pl.Series(column.name, [None if v is None else readable(v) for v in column.to_list()], pl.String)
    # Control characters would break the layout, or drive the terminal.
    return column.cast(pl.String).fill_null("").str.replace_all(r"\p{Cc}+", " ")


def escaped(cells: pl.Series, style: str) -> pl.Series:
    """Escape the cells for Markdown or LaTeX."""
    if style == "markdown":
        return cells.str.replace_all(r"([\\|*`<>\[\]&~$]|\b_|_\b)", r"\${1}")
    return cells.str.replace_many(list(_LATEX), list(_LATEX.values())) if style == "latex" else cells


def _aligned(table: pl.DataFrame, style: str) -> str:
    columns, rules = [], []
    for column in table:
        cells = pl.concat([pl.Series([column.name]), _cells(column)])
        if style == "latex" or not column.dtype.is_numeric():
            cells = escaped(cells, style)
        # One long text should not push every other row apart.
        width = max(3, min(int(cells.str.len_chars().max()), 60))  # type: ignore[arg-type]
        columns.append(cells.str.pad_start(width) if column.dtype.is_numeric() else cells.str.pad_end(width))
        rules.append("-" * (width - 1) + (":" if style == "markdown" and column.dtype.is_numeric() else "-"))
    start, between, end = {
        "table": ("", "  ", ""),
        "markdown": ("| ", " | ", " |"),
        "latex": ("", " & ", r" \\"),
    }[style]
    joined = pl.select((start + pl.concat_str(map(pl.lit, columns), separator=between) + end).str.strip_chars_end())
    header, *rows = joined.to_series().to_list()
    if style != "latex":
        return "\n".join([header, start + between.join(rules) + end, *rows]) + "\n"
    layout = "".join("r" if dtype.is_numeric() else "l" for dtype in table.dtypes)
    lines = [
        rf"\begin{{tabular}}{{{layout}}}",
        r"\hline",
        header,
        r"\hline",
        *rows,
        r"\hline",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def format_table(table: pl.DataFrame, style: str) -> str:
    if style == "json":
        finite = table.with_columns(pl.when(pl.col(pl.Float64).is_finite()).then(pl.col(pl.Float64)).name.keep())
        records = (json.dumps(record, ensure_ascii=False) for record in finite.iter_rows(named=True))
        return "[\n" + ",\n".join(records) + "\n]\n"
    if style in ("csv", "tsv"):
        return spreadsheet_safe(table).write_csv(separator="," if style == "csv" else "\t")
    return _aligned(table, style) if table.width else ""


def print_text(text: str) -> None:
    end_progress()
    sys.stdout.write(text)
    sys.stdout.flush()


def print_table(table: pl.DataFrame, style: str | None) -> None:
    print_text(format_table(table, style or "table"))
