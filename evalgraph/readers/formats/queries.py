"""A table through the user's own SQL, and JSON or lines of text through their jq. Neither reads anything else."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import shorten
from evalgraph.markers import MISSING
from evalgraph.readers.fields import values
from evalgraph.readers.fields.model import HIDDEN, Fields, UnfitOptionError
from evalgraph.readers.fields.names import SCORE_NAMES
from evalgraph.readers.formats.calls import with_calls
from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.formats.records import Record, fields_of_records
from evalgraph.readers.shapes.tabular import table_of_rows
from evalgraph.readers.syntax.json_file import as_list, check_nesting, looks_like_json, parse_json, without_fence
from evalgraph.readers.tables.grid import Grid
from evalgraph.readers.tables.header import fold, without_remarks
from evalgraph.readers.tables.numbers import as_numbers, checked_numbers

_SPARQL = re.compile(
    r"(?is)(\s|#[^\n]*\n)*(PREFIX\s|BASE\s|SELECT\s+((DISTINCT|REDUCED)\s+)?([?$]\w|\(.*\?\w|\*\s*(WHERE\s*)?\{))"
)
_SQL = re.compile(r"(?i)(\s|--[^\n]*\n)*(SELECT\s+[^(]|WITH\s)")
# These find a column that is used as a condition by itself, or compared with TRUE or FALSE, or with 1 or 0.
_AS_A_BOOLEAN = (
    r"(?i:\b(WHERE|WHEN|NOT)\s+|\bAND\s+|\bOR\s+)\(*({0})(?i:\)*\s*($|;|\b(AND|OR|THEN|ORDER|GROUP|LIMIT|AS)\b))"
    r"|({0})\s*(?i:(==?|!=|<>|IS(\s+NOT)?)\s*(TRUE|FALSE)\b)"
)
_WITH_A_DIGIT = r"({})\s*(==?|!=|<>)\s*[01]\b"
_YES, _NO = (*values.YES, "y", "t"), (*values.NO, "n", "f")
# Hide the environment (secrets) and `modulemeta` (reads files). `tojson` keeps the digits of numbers.
_JQ = 'def env: {{}}; def modulemeta: error("no modules"); {{}} as $ENV | (\n{}\n) | tojson'


@cache
def _compiled(program: str) -> Any:
    import jq

    try:
        return jq.compile(_JQ.format(program))
    except ValueError as error:
        cause = str(error).removeprefix("jq: error: ").partition(" at <top-level>")[0]
        raise InputError(f"The query of --select is neither SQL nor valid jq ({cause}); correct it.") from error


def _unfit(given: FileToRead, why: str) -> UnfitOptionError:
    return UnfitOptionError(f"{given.file.label}: the query of --select {why}.", "select", given.options.select or "")


def by_jq(given: FileToRead, program: str) -> Iterator[Any]:
    file, is_json = given.file, looks_like_json(given.file)
    if is_json:
        check_nesting(file, text := without_fence(file.decode(file.data())))
    compiled = _compiled(program)
    try:
        run = compiled.input_text(text) if is_json else compiled.input_values([line for _, line in file.lines()])
        for written in run:
            yield from as_list(parse_json(written))
    except ValueError as error:
        cause = str(error)[:300]
        raise (file.error(f"{cause}.") if is_json else _unfit(given, f"fails on its lines ({cause})")) from error


def _refuse_other_files(query: str, table: pl.DataFrame) -> None:
    """Raise if the query reads a file. With `read_csv(…)` and paths mangled, only such a query fails to plan."""

    def spoilt(text: str) -> str:
        return re.sub(r"(?i)read_", "reed_", text)

    # Names and comments are matched only so that a quote within them starts no string.
    tokens = r"""(?s)"[^"]*"|`[^`]*`|--[^\n]*|('[^']*')|(/\*|\$\w*\$|[uU]&)"""
    if any(token[2] for token in re.finditer(tokens, query)) or "\\'" in query:
        raise InputError("The query of --select can have only plain strings, and no block comment.")
    without_paths = re.sub(tokens, lambda token: re.sub(r"\.(?=\D)|\\", "_", token[0]) if token[1] else token[0], query)
    try:
        pl.SQLContext(input=table.clear().rename(spoilt)).execute(spoilt(without_paths)).explain()
    except pl.exceptions.SQLInterfaceError as error:
        if re.search(r"reed_|relation .* not found", str(error)):
            raise InputError("The query of --select can read only the table `input`.") from error
        raise


def _typed(cells: pl.Series) -> pl.Series:
    """Cast the cells to numbers, unless they may be ids that would change: 007, 250.10, or 428 beside 428.1."""
    numbers = cells.cast(pl.Float64, strict=False)
    is_whole = cells.str.contains(r"^-?\d+$").all()
    may_change = r"^0\d|^\d{16}" if is_whole else r"^0\d|^\d{3,}$|^\d{2,}\.\d+0$"
    if not 0 < cells.count() == numbers.count() or cells.str.contains(may_change).any():
        return cells
    return numbers.cast(pl.Int64) if is_whole else numbers


def _booleans(grid: Grid, rows: pl.DataFrame, position: int, name: str) -> pl.Series:
    words = rows[str(position)].replace(MISSING, None).str.to_lowercase()
    if (odd := ~words.is_in([*_YES, *_NO]).fill_null(True)).any():
        message = f"the query of --select takes {name!r} for true or false, but it is {shorten(words.filter(odd)[0])}"
        raise grid.locator(rows)(f"{message}; compare it with a string.", odd)
    return words.is_in(_YES)


def _column(grid: Grid, rows: pl.DataFrame, position: int, name: str, query: str) -> pl.Series:
    """Return a column as the query needs it. Polars would compare and sort strings by their letters: 9.5 > 12.5."""
    cells = _typed(rows[str(position)])
    code = re.sub(r"'[^']*'|--[^\n]*", "''", query)
    column = rf'"{re.escape(name)}"' + ("" if name.isdecimal() else rf"|\b{re.escape(name)}\b")
    # Polars would compare `True` with `true` as strings, and find them unequal.
    is_flag = cells.dtype == pl.String and values.is_yes_or_no(values.filled(cells))
    conditions = re.sub(r"(?is)\bBETWEEN\b.*?\bAND\b", "<", code)
    if re.search(_AS_A_BOOLEAN.format(column), conditions) or (
        is_flag and re.search(_WITH_A_DIGIT.format(column), code)
    ):
        return _booleans(grid, rows, position, name)
    if cells.dtype != pl.String:
        return cells
    before_number = rf"({column})\s*(<=?|>=?|(?i:(NOT\s+)?BETWEEN))\s*[-+]?\.?\d"
    after_number = rf"\b\d+\.?\s*(<=?|>=?)\s*({column})"
    aliases = {alias.lower() for alias in re.findall(rf'(?:{column})\s+(?i:AS)\s+"?(\w+)', code)} or {fold(name)}
    is_id = not aliases.isdisjoint(("text", "concept")) or cells.str.contains(r"^0\d|^\d{16}").any()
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


def _by_sql(given: FileToRead, query: str) -> Iterator[Any]:
    options = replace(given.options, text_column=None, concept_column=())
    table = table_of_rows(given.grid(), options)
    names = [table.names[at] if table.names else None for at in range(table.grid.width)]
    # In SQL a name may be written in any letter case, and polars wants it exactly.
    spellings = {word.lower(): word for word in re.findall(r"\w+", query) if word not in names}
    names = [name if not name or name in query else spellings.get(name.lower(), name) for name in names]
    columns = [name or str(number) for number, name in enumerate(names, 1)]
    rows = without_remarks(table.grid, table.rows, "0")
    is_hidden = rows["line"].is_in(table.grid.hidden).alias(HIDDEN)
    try:
        frame = pl.DataFrame(
            [_column(table.grid, rows, at, name, query).alias(name) for at, name in enumerate(columns)]
            + [is_hidden] * is_hidden.any()
        )
        _refuse_other_files(query, frame)
        # Only this engine keeps the order of the rows, which ranks ties.
        found = pl.SQLContext(input=frame).execute(query).collect(engine="in-memory")
    except pl.exceptions.PolarsError as error:
        raise _unfit(given, f"fails ({str(error).splitlines()[0][:300]})") from error
    if is_hidden.any() and HIDDEN not in (*found.columns, *re.findall(r'"(.*?)"', query)):
        cure = f'unhide them if they count, or else add WHERE NOT "{HIDDEN}" to the query'
        raise table.grid.locator(rows)(f"the workbook hides this and maybe further rows; {cure}.", is_hidden)
    yield from found.to_dicts()


def recognises(given: FileToRead) -> bool:
    return bool(given.options.select) and not _SPARQL.match(given.options.select or "")


def fields(label: str, files: list[FileToRead]) -> list[Fields]:
    query = files[0].options.select
    if not query:
        raise InputError(f"{label}: --input-format {files[0].options.input_format} needs a query; give --select.")
    name, run = ("sql", _by_sql) if _SQL.match(query) else ("jq", by_jq)
    found = [(given, list(run(given, query))) for given in files]
    rows = [row for _, own in found for row in own]
    if not all(isinstance(row, dict) for row in rows) or (
        rows and not any("concept" in row or "text" in row for row in rows)
    ):
        raise _unfit(files[0], "must give rows with text and concept, and perhaps score")
    if not rows and not files[0].text:
        raise _unfit(files[0], "finds nothing in it")
    if not any(row.get("text") is not None for row in rows):  # Then each file is a text.
        found = [(given, [row | {"text": given.own_text} for row in own or [{}]]) for given, own in found]
    records: list[Record] = [
        (given.file.label, None, None, {"concept": None} | row) for given, own in found for row in own
    ]
    # Beside a concept, a field of this name is the user's own.
    calls = [{"failure": row.pop("failure", None) if row["concept"] is None else None} for *_, row in records]
    result = with_calls(fields_of_records(label, name, records, files[0].options, by_text=False), calls)
    return [replace(result, stated=tuple({one.name.partition(".")[0] for one in result.all}))]


FORMAT = Format(
    ("sql", "jq"),
    "Any table, JSON or lines of text, [through a query](#queries)",
    recognises=recognises,
    options=("select", "sheet", "text_column", "concept_column", "score_column"),
    fields=fields,
)
