"""Give a table's columns the types that a query needs.

Polars compares a string with a number or a truth value by its letters, so that 9.5 > 12.5 and `True` is not true.
"""

import re
from collections.abc import Iterable

import polars as pl

from evalgraph.markers import MISSING
from evalgraph.readers.fields import values
from evalgraph.readers.fields.names import SCORE_NAMES
from evalgraph.readers.tables.grid import Grid
from evalgraph.readers.tables.header import fold
from evalgraph.readers.tables.numbers import checked_numbers

_YES, _NO = (*values.YES, "y", "t"), (*values.NO, "n", "f")
_FLAG_STRINGS = {*_YES, *_NO, *map(str.lower, MISSING), ""}
_OF_STRINGS = r"LEFT|RIGHT|SUBSTR(ING)?|LENGTH|[LR]?TRIM|(STARTS|ENDS)_WITH|REPLACE|SPLIT_PART|STRING_TO_ARRAY"
# What stands between a column and the value that it is compared with, also after COALESCE(column, value).
_COMPARED = r"(\s*,\s*\w+)?[\s)]*(==?|!=|<>|(NOT\s+)?IN|WHEN|IS(\s+NOT)?(\s+DISTINCT\s+FROM)?)[\s(]*"


def _unchanged_as_numbers(cells: pl.Series) -> pl.Series | None:
    """Cast the cells to numbers, unless they may be ids that would change: 007, 2.10, or 428 beside 428.1."""
    casts = (cells.cast(kind, strict=False) for kind in (pl.Int64, pl.Float64))
    return next((one for one in casts if cells.count() and one.cast(pl.String).equals(cells)), None)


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


def _pattern(names: Iterable[str]) -> str:
    return "|".join(rf'"{re.escape(one)}"' + ("" if one.isdecimal() else rf"|\b{re.escape(one)}\b") for one in names)


def _feeds_ids(column: str, code: str) -> bool:
    """Return whether the column's values become the text or the concept, also through COALESCE or CASE."""
    results = re.sub(r"(?is)\b(CASE|WHEN)\b.*?\bTHEN\b", "", code)
    items = re.sub(r"(?is)\((?!\s*SELECT)[^()]*\)", lambda call: call[0].replace(",", " "), results)
    return bool(re.search(rf'({column})(?i:((?!\bSELECT\b)[^,])*?\bAS\s+"?(text|concept)\b)', items))


def _is_merged(column: str, code: str, has_role: bool) -> bool:
    """Return whether it may give ids together with another column, beside whose 401.9 its 428 would become 428.0."""
    # After UNION, a column takes its role from its place and has no alias.
    is_united = re.search(rf"(?is:UNION(\s+ALL)?[\s(]+SELECT\b((?!\bFROM\b).)*)({column})", code)
    return bool(is_united or (has_role and re.search(r"(?i)\b(COALESCE|IFNULL|CASE|UNION)\b", code)))


def typed_column(grid: Grid, rows: pl.DataFrame, position: int, name: str, query: str) -> pl.Series:
    written, code = rows[str(position)], re.sub(r"'[^']*'|--[^\n]*", "''", query)
    column = _pattern([name])
    renamed = re.findall(rf'(?:{column})\s+(?i:AS)\s+"?(\w+)', code)
    aliases, any_name = {one.lower() for one in renamed} or {fold(name)}, _pattern([name, *renamed])
    has_role = not aliases.isdisjoint(("text", "concept")) or _feeds_ids(any_name, code)
    may_be_flag = re.search(column, code) and not has_role and aliases.isdisjoint(("label", "type", "words"))
    if may_be_flag and (flags := _as_flags(grid, written, name, column, query, code)) is not None:
        return flags
    if re.search(rf"({any_name})(?i:{_COMPARED}|\s+(NOT\s+)?I?LIKE\s*)''", code):
        # An empty cell is unlike 'bad', whereas NULL would be neither like nor unlike it.
        means_null = re.search(rf"({any_name})\s+(?i:IS\b)|(?i:COALESCE|IFNULL|COUNT)\s*\([^)]*({any_name})", code)
        return written if means_null else written.fill_null("")
    is_in_a_range = has_role and re.search(rf"({any_name})\s*([<>]=?|(?i:BETWEEN))\s*''", code)
    if is_in_a_range or re.search(rf"(?i:\b({_OF_STRINGS})\s*\(\s*)({any_name})", code):
        return written
    present = written.replace([*MISSING, "-"], None)
    by_size = rf"({any_name})\s*(<=?|>=?|(?i:(NOT\s+)?BETWEEN))\s*[-+]?\.?\d|\b\d+\.?\s*(<=?|>=?)\s*({any_name})"
    meets_a_number = re.search(rf"{by_size}|({any_name})(?i:{_COMPARED}|\s*[%*/+-]\s*)\d", code)
    may_be_merged = _is_merged(column, code, has_role) and not meets_a_number
    if may_be_merged and (has_role or not values.is_scores_or_counts(present.drop_nulls())):
        return written
    if (numbers := _unchanged_as_numbers(written)) is not None:
        return numbers
    is_id = has_role or written.str.contains(r"^0\d|^\d{16}").any()
    loses_zeros = re.search(rf"({any_name})(?i:{_COMPARED})[\d., ]*(\b(?<!\.)0\d|\.\d+0\b)", code)
    if is_id and (loses_zeros or re.search(by_size, code)):
        raise grid.error(
            f"the query of --select compares the ids in {name!r} with a number; "
            f"quote the number, or write CAST({name} AS DOUBLE)."
        )
    is_used = re.search(column, code) or not aliases.isdisjoint(SCORE_NAMES)
    if re.search(by_size, code) or (is_used and not is_id and values.is_numbers(present)):
        return checked_numbers(present, name, grid.delimiter, grid.locator(rows))
    return written
