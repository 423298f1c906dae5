"""A table through the user's own SQL, and JSON or lines of text through their jq. Neither reads anything else."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import polars as pl

from evalgraph.errors import InputError
from evalgraph.options.reading import SOURCE_FIELDS
from evalgraph.readers.fields.model import HIDDEN, Fields, UnfitOptionError
from evalgraph.readers.fields.names import FILE_NAMES, TEXT_ID_NAMES
from evalgraph.readers.formats.calls import with_calls
from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.formats.record_fields import RECORD, with_their_records
from evalgraph.readers.formats.records import Record, fields_of_records
from evalgraph.readers.formats.sql_columns import typed_column
from evalgraph.readers.formats.unselected import chooses_a_split, columns_of_json, may_filter, unselected
from evalgraph.readers.shapes.tabular import table_of_rows
from evalgraph.readers.syntax.json_file import (
    as_list,
    check_nesting,
    looks_like_json,
    parse_json,
    read_json,
    without_fence,
)
from evalgraph.readers.tables.header import fold, without_remarks

_SPARQL = re.compile(
    r"(?is)(\s|#[^\n]*\n)*(PREFIX\s|BASE\s|SELECT\s+((DISTINCT|REDUCED)\s+)?([?$]\w|\(.*\?\w|\*\s*(WHERE\s*)?\{))"
)
_SQL = re.compile(r"(?i)(\s|--[^\n]*\n)*(SELECT\s+[^(]|WITH\s)")
# Hide the environment (secrets) and `modulemeta` (reads files). `tojson` keeps the digits of numbers.
_JQ = 'def env: {{}}; def modulemeta: error("no modules"); {{}} as $ENV | (\n{}\n) | tojson'
_ALL_INPUTS = re.compile(r"\A\s*\[\s*\.\s*,\s*inputs\s*\]")

_Columns = Iterable[Iterable[Any]]
_MOST_UNSELECTED = 1_000
_OF_SPANS = {*SOURCE_FIELDS, "text", "title", "body", "score", "expert", "algorithm", "negated", "failure"} - {"label"}


class _Result(NamedTuple):
    rows: list[Any]
    columns: Callable[[], _Columns]  # of the input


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
    # The library has no `inputs`, but can give a program all of them as one list.
    takes_all = bool(_ALL_INPUTS.match(program))
    compiled = _compiled(_ALL_INPUTS.sub(".", program))
    try:
        if is_json:
            run = compiled.input_text(text, slurp=takes_all)
        else:
            lines = [line for _, line in file.lines()]
            run = compiled.input_values([lines] if takes_all else lines)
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


def _by_jq(given: FileToRead, query: str) -> _Result:
    def columns() -> _Columns:
        is_json = looks_like_json(given.file)
        return columns_of_json([value for _, value in read_json(given.file)]) if is_json else ()

    return _Result(with_their_records(list(by_jq(given, query))), columns)


def _by_sql(given: FileToRead, query: str) -> _Result:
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
            [typed_column(table.grid, rows, at, name, query).alias(name) for at, name in enumerate(columns)]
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
    return _Result(found.to_dicts(), lambda: (one.unique(maintain_order=True) for one in frame))


def _lost_texts(results: list[_Result], key: str) -> list[str]:
    each = [{str(row.get(key)) for row in result.rows} for result in results]
    texts, lost = set().union(*each), list[str]()
    for own, result in zip(each, results, strict=True):
        lost += unselected(own, result.columns()) if own else []
    return [one for one in lost if one not in texts]


def _text_ids_passed_on(rows: list[dict[str, Any]]) -> list[str]:
    """Return the columns that have a usual name for texts, and several. The text is then found as in any table."""
    rows = [row | own if isinstance(own := row.get(RECORD), dict) else row for row in rows]
    columns = dict.fromkeys(key for row in rows for key in row)
    named = (key for key in columns if fold(key) in (*TEXT_ID_NAMES, *FILE_NAMES))
    return [key for key in named if len({str(row[key]) for row in rows if row.get(key) is not None}) > 1]


def _leaves_concept_open(query: str, columns: set[str]) -> bool:
    """Return whether the concept is to be found by its usual names, as after `SELECT *`. Spans alone need none."""
    are_spans_alone = "start" in columns and columns <= _OF_SPANS
    return bool(columns) and not ("concept" in columns or re.search(r"\bconcept\b", query) or are_spans_alone)


def recognises(given: FileToRead) -> bool:
    return bool(given.options.select) and not _SPARQL.match(given.options.select or "")


def fields(label: str, files: list[FileToRead]) -> list[Fields]:
    query = files[0].options.select
    if not query:
        raise InputError(f"{label}: --input-format {files[0].options.input_format} needs a query; give --select.")
    name, run = ("sql", _by_sql) if _SQL.match(query) else ("jq", _by_jq)
    results = [run(given, query) for given in files]
    found = [(given, result.rows) for given, result in zip(files, results, strict=True)]
    rows = [row for _, own in found for row in own]
    are_rows = all(isinstance(row, dict) for row in rows)
    has_no_texts = are_rows and not any(row.get("text") is not None for row in rows)
    text_ids = _text_ids_passed_on(rows) if has_no_texts and not files[0].text else []
    have_roles = ({"concept", "text"} & row.keys() or (text_ids and len(row) > 1) for row in rows)
    if not are_rows or (rows and not any(have_roles)):
        raise _unfit(files[0], "must give rows with text and concept, and perhaps score")
    if not rows and not files[0].text:
        raise _unfit(files[0], "finds nothing in it")
    lost = list[str]()
    key = text_ids[0] if text_ids else "text"
    if text_ids:
        found = [(given, [{name: row[name] for name in row if name != "text"} for row in own]) for given, own in found]
    elif has_no_texts:  # Then each file is a text.
        found = [(given, [row | {"text": given.own_text} for row in own or [{}]]) for given, own in found]
    if files[0].role == "expert" and not chooses_a_split(query) and any(row.get(key) is not None for row in rows):
        lost = _lost_texts(results, key)
    if lost and not (may_filter(query) or any({"expert", "source"} & row.keys() for row in rows)):
        # Only an empty list can have lost them, so they have no concept.
        found, lost = [*found, (files[0], [{key: one} for one in lost])], []
    blank = {} if _leaves_concept_open(query, {key for row in rows for key in row}) else {"concept": None}
    records: list[Record] = [(given.file.label, None, None, blank | row) for given, own in found for row in own]
    # Beside a concept, a field of this name is the user's own.
    calls = [{"failure": row.pop("failure", None) if row.get("concept") is None else None} for *_, row in records]
    result = with_calls(fields_of_records(label, name, records, files[0].options, by_text=False), calls)
    stated = tuple({one.name.partition(".")[0] for one in result.all})
    of_records = tuple(one for one in result.all if one.name.startswith(RECORD))
    return [replace(result, stated=stated, of_records=of_records, unselected=tuple(lost[:_MOST_UNSELECTED]))]


FORMAT = Format(
    ("sql", "jq"),
    "Any table, JSON or lines of text, [through a query](#queries)",
    recognises=recognises,
    options=("select", "sheet", "text_column", "concept_column", "score_column"),
    fields=fields,
)
