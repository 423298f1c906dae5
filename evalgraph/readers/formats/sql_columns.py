"""Give a table's columns the types that a query needs.

Polars compares a string with a number or a truth value by its letters, so that 9.5 > 12.5 and `True` is not true.
"""

import re

import polars as pl

from evalgraph.markers import MISSING
from evalgraph.readers.fields import values
from evalgraph.readers.fields.names import SCORE_NAMES
from evalgraph.readers.tables.grid import Grid
from evalgraph.readers.tables.header import fold
from evalgraph.readers.tables.numbers import as_numbers, checked_numbers

_YES, _NO = (*values.YES, "y", "t"), (*values.NO, "n", "f")
_FLAG_STRINGS = {*_YES, *_NO, *map(str.lower, MISSING), ""}
# What stands between a column and the value that it is compared with, also after COALESCE(column, value).
_COMPARED = r"(\s*,\s*\w+)?[\s)]*(==?|!=|<>|(NOT\s+)?IN|WHEN|IS(\s+NOT)?(\s+DISTINCT\s+FROM)?)[\s(]*"


def _typed(cells: pl.Series) -> pl.Series:
    """Cast the cells to numbers, unless they may be ids that would change: 007, 250.10, or 428 beside 428.1."""
    numbers = cells.cast(pl.Float64, strict=False)
    is_whole = cells.str.contains(r"^-?\d+$").all()
    may_change = r"^0\d|^\d{16}" if is_whole else r"^0\d|^\d{3,}$|^\d{2,}\.\d+0$"
    if not 0 < cells.count() == numbers.count() or cells.str.contains(may_change).any():
        return cells
    return numbers.cast(pl.Int64) if is_whole else numbers


def _as_flags(grid: Grid, cells: pl.Series, name: str, column: str, query: str, code: str) -> pl.Series | None:
    """Return a column of yes and no as truth values, unless the query has such words as strings."""
    words = cells.replace(MISSING, None).str.to_lowercase()
    is_flag = words.count() > 0 and words.drop_nulls().is_in([*_YES, *_NO]).all()
    truths = "TRUE|FALSE|0|1" if is_flag and not values.is_numbers(words) else "TRUE|FALSE"
    is_compared = re.search(rf"({column})(?i:{_COMPARED}({truths})\b)", code)
    has_strings = not _FLAG_STRINGS.isdisjoint(re.findall(r"'%?([^']*?)%?'", query.lower()))
    is_negated = re.search(rf"(?i:\bNOT)\s+(\w+\.)?({column})(?!\s*[=<>!])", code)
    if is_flag and not has_strings and (is_compared or is_negated or not values.is_numbers(words)):
        return words.is_in(_YES)
    if is_compared and not re.search(rf"(?i:\bAS)\s+({column})", code):
        raise grid.error(
            f"the query of --select takes {name!r} for true or false, but it is {values.examples(cells)}; "
            "compare it with a string."
        )
    return None


def typed_column(grid: Grid, rows: pl.DataFrame, position: int, name: str, query: str) -> pl.Series:
    written, code = rows[str(position)], re.sub(r"'[^']*'|--[^\n]*", "''", query)
    column = rf'"{re.escape(name)}"' + ("" if name.isdecimal() else rf"|\b{re.escape(name)}\b")
    aliases = {alias.lower() for alias in re.findall(rf'(?:{column})\s+(?i:AS)\s+"?(\w+)', code)} or {fold(name)}
    has_role = not aliases.isdisjoint(("text", "concept"))
    may_be_flag = re.search(column, code) and not has_role and aliases.isdisjoint(("label", "type", "words"))
    if may_be_flag and (flags := _as_flags(grid, written, name, column, query, code)) is not None:
        return flags
    if (cells := _typed(written)).dtype != pl.String:
        return cells
    before_number = rf"({column})\s*(<=?|>=?|(?i:(NOT\s+)?BETWEEN))\s*[-+]?\.?\d"
    after_number = rf"\b\d+\.?\s*(<=?|>=?)\s*({column})"
    is_id = has_role or cells.str.contains(r"^0\d|^\d{16}").any()
    present = cells.replace(MISSING, None)
    if re.search(f"{before_number}|{after_number}", code):
        if is_id:
            raise grid.error(
                f"the query of --select compares the ids in {name!r} with a number; "
                f"quote the number, or write CAST({name} AS DOUBLE)."
            )
    elif is_id or aliases.isdisjoint(SCORE_NAMES) or as_numbers(present).count() < present.count():
        return cells
    return checked_numbers(present, name, grid.delimiter, grid.locator(rows))
