"""The sheets of an Excel workbook, as grids."""

import datetime
import io
import re
import warnings
import zipfile
from bisect import bisect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any, NamedTuple

from evalgraph.errors import InputError, located
from evalgraph.feedback import listing, shorten
from evalgraph.markers import DENIAL
from evalgraph.questions import Answer, Question, QuestionError
from evalgraph.readers.files import MAX_BYTES_IN_MEMORY, InputFile, check_archive, in_memory
from evalgraph.readers.tables.grid import Grid, grid_of_rows, refuse_too_wide

ALL_SHEETS = "*"  # as a value of --sheet; Excel allows no such name
_UNNAMED = re.compile(r"(Sheet|Tabelle|Feuil(le)?|Hoja|Blad|Foglio|Planilha|Folha|Arkusz|Taul|Лист) ?\d*")
_TELLING_GROUP = re.compile(rf"(?i)\b({DENIAL}|gold|truth|predict)")


class _Merged(NamedTuple):
    columns: range  # from 0
    top: int
    bottom: int


@dataclass(eq=False)
class Sheet(InputFile):
    """One sheet that stands for a file. Its grid is read beforehand, so that the workbook is opened only once."""

    grid: Grid = field(kw_only=True)


def _shown(cell: Any) -> str | None:
    """Return a workbook cell as the user typed it, as far as that can be told."""
    value = cell.value
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ")
    if not isinstance(value, int | float) or isinstance(value, bool):
        return None if value is None else str(value)
    if abs(value) >= 1e15:  # Excel keeps fifteen digits, and this form is refused as an id
        return f"{value:E}"
    written = str(int(value) if float(value).is_integer() else value)
    zeros = re.fullmatch(r"(0+)(?:\.(0*)#*)?", cell.number_format)
    if not zeros or "e" in written:
        return written
    # A format such as 000.00 shows the zeros that the number lacks. It never rounds a digit away here.
    whole, _, decimals = written.partition(".")
    return f"{whole.zfill(len(zeros[1]))}.{decimals.ljust(len(zeros[2] or ''), '0')}".removesuffix(".")


def _is_struck(cell: Any) -> bool:
    """Return whether the cell, or a part of its text, is struck through. Rich text is a list of such parts."""
    parts = [cell, *cell.value] if isinstance(cell.value, list) else [cell]
    return cell.value is not None and any(part.font.strike for part in parts if not isinstance(part, str))


def _first_words(sheet: Any) -> str:
    return ", ".join(str(cell) for cell in next(filter(any, sheet.values)) if cell is not None)


@contextmanager
def _workbook(file: InputFile, has_formulas: bool = False) -> Iterator[Any]:
    from openpyxl import load_workbook

    data = io.BytesIO(file.data())
    try:
        check_archive(file.label, zipfile.ZipFile(data), file.stored_size, MAX_BYTES_IN_MEMORY)
        with warnings.catch_warnings(action="ignore"):  # about styles and other things that are not read
            yield load_workbook(data, read_only=True, data_only=not has_formulas, keep_links=False, rich_text=True)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise
        raise file.error(
            f"it cannot be read as an .xlsx workbook ({str(error)[:100]}); try saving it again."
        ) from error


def _filled(workbook: Any) -> list[Any]:
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # some programs state them wrongly, which would hide rows
    return [one for one in workbook.worksheets if one.sheet_state == "visible" and any(map(any, one.values))]


def _chosen(file: InputFile, workbook: Any, choice: str | None, offers_all: bool) -> Any:
    sheets, filled = workbook.worksheets, _filled(workbook)
    if choice is None and len(filled) > 1:
        answers = [Answer.of(shorten(_first_words(sheet)), sheet=sheet.title) for sheet in filled]
        answers += [Answer.of(f"all {len(filled)} sheets", sheet=ALL_SHEETS)] * offers_all
        raise QuestionError([Question("which sheet is meant?", tuple(answers), file.label, is_about_ids=True)])
    if choice is None:
        found = filled or sheets[:1]
    else:
        found = [sheet for sheet in sheets if sheet.title.casefold() == choice.casefold()]
        found = found or [sheet for number, sheet in enumerate(sheets, 1) if str(number) == choice]
    if len(found) != 1:
        raise file.error(
            f"its sheets are {listing((repr(sheet.title) for sheet in sheets), 20)}; choose one with --sheet."
        )
    return found[0]


def _refuse_uncalculated(file: InputFile, title: str, blanks: set[str]) -> None:
    """Raise if a blank cell is a formula whose value was never saved, as in a workbook that a script wrote."""
    with _workbook(file, has_formulas=True) as workbook:
        (sheet := workbook[title]).reset_dimensions()
        for cell in (cell for row in sheet.rows for cell in row if cell.data_type == "f" and cell.coordinate in blanks):
            raise file.error(
                f"{title}!{cell.coordinate} is a formula with no saved value; open the workbook and save it."
            )


def _layout(sheet: Any) -> tuple[tuple[int, ...], list[_Merged]]:
    """Return the hidden rows, and the merged cells.

    openpyxl tells of those only if it loads the whole workbook, so look for them in the sheet's XML.
    """
    from openpyxl.utils import range_boundaries

    with sheet._get_source() as source:
        content = source.read()
    tags = re.findall(rb'<(?:\w+:)?row\b[^<>]*\bhidden="(?:1|true)"[^<>]*>', content)
    ranges = (range_boundaries(one.decode()) for one in re.findall(rb'mergeCell ref="(\w+:\w+)"', content))
    return (
        tuple(int(number[1]) for tag in tags if (number := re.search(rb' r="(\d+)"', tag))),
        [_Merged(range(left - 1, right), top, bottom) for left, top, right, bottom in ranges],
    )


def _fill_merged(rows: dict[int, list[str | None]], merged: list[_Merged]) -> None:
    """A merged cell's value holds for each of its rows, but only the first one stores it."""
    numbers = list(rows)
    for (column,), top, bottom in (one for one in merged if len(one.columns) == 1):
        value = rows.get(top, [])[column : column + 1]
        for number in numbers[bisect(numbers, top) : bisect(numbers, bottom)] if value else ():
            rows[number] += [None] * (column - len(rows[number]))
            rows[number][column : column + 1] = value


def _is_header_of_two_rows(groups: set[str], lower: list[str], has_tall_cell: bool) -> bool:
    """Return whether the upper row is needed. Groups that only describe distinct names may pass for a title."""
    has_namesakes = len(set(lower)) < len(lower)
    return has_tall_cell or (len(groups) > 1 and (has_namesakes or any(map(_TELLING_GROUP.search, groups))))


def _joined_name(group: str | None, name: str | None, lower: list[str | None]) -> str | None:
    """A name that is clear by itself, such as a concept's id, stays as it is."""
    if group and name and (_TELLING_GROUP.search(group) or re.fullmatch(r"\d\d?", name) or lower.count(name) > 1):
        return name if name == group else f"{group} {name}"
    return name


def _join_header(rows: dict[int, list[str | None]], merged: list[_Merged]) -> None:
    """Make one header of two rows, where merged cells group the columns: `Gold` above `code` gives `Gold code`."""
    top = next((number for number, cells in rows.items() if sum(map(bool, cells)) > 1), 0)
    upper, lower = dict(enumerate(rows.get(top, []))), rows.get(top + 1, [])
    starting = [one for one in merged if one.top == top and upper.get(one.columns[0])]
    groups = {at: upper[one.columns[0]] or "" for one in starting if len(one.columns) > 1 for at in one.columns}
    has_ids = any(re.fullmatch(r"\S*\d\S*", cell or "") for cell in upper.values())
    has_tall_cell = any(one.bottom == top + 1 for one in starting)
    if has_ids or not (groups and lower):
        return
    if _is_header_of_two_rows(set(groups.values()), list(filter(None, lower)), has_tall_cell):
        rows[top + 1] = [
            _joined_name(groups.get(at), own or upper.get(at), lower)
            for at, own in zip_longest(range(max(len(upper), len(lower))), lower)
        ]
        del rows[top]


def _grid(file: InputFile, label: str, sheet: Any, title: str | None) -> Grid:
    rows, blanks = {}, set[str]()
    for number, row in enumerate(sheet.rows, 1):
        # A formula that gives an empty string has another type, and a cell that is not stored has no place.
        blanks.update(
            cell.coordinate for cell in row if cell.value is None and cell.data_type == "n" and hasattr(cell, "row")
        )
        if any(cells := list(map(_shown, row))):
            while cells[-1] is None:  # a format on empty cells makes a row longer than its values
                cells.pop()
            refuse_too_wide(label, len(cells))
            if any(map(_is_struck, row)):
                message = "a cell is struck through; delete it if it does not count, or else unstrike it."
                raise located(label, number, message)
            rows[number] = cells
    if blanks:
        _refuse_uncalculated(file, sheet.title, blanks)
    hidden, merged = _layout(sheet)
    _join_header(rows, merged)
    _fill_merged(rows, merged)
    return replace(grid_of_rows(label, list(rows.values()), list(rows)), sheet=title, hidden=hidden)


def read_sheet(file: InputFile, choice: str | None, offers_all: bool) -> Grid:
    if isinstance(file, Sheet):
        return file.grid
    with _workbook(file) as workbook:
        sheet = _chosen(file, workbook, choice, offers_all)
        return _grid(file, file.label, sheet, sheet.title if choice or len(workbook.worksheets) > 1 else None)


def sheet_titles(file: InputFile) -> list[str]:
    with _workbook(file) as workbook:
        return [sheet.title for sheet in workbook.worksheets]


def all_sheets(file: InputFile) -> list[InputFile]:
    """Return the visible sheets. One that is empty but was given a name may be a text with no concept."""

    def as_file(sheet: Any, is_filled: bool) -> InputFile:
        label, name = f"{file.label}/{sheet.title}", f"{sheet.title}.xlsx"
        if not is_filled:
            return replace(in_memory(name, b""), label=label)
        return Sheet(label, name, file.stored_size, file.open_stored, grid=_grid(file, label, sheet, ALL_SHEETS))

    with _workbook(file) as workbook:
        if not (filled := set(_filled(workbook))):
            raise file.error("it is empty; check that the export finished.")
        visible = (one for one in workbook.worksheets if one.sheet_state == "visible")
        return [as_file(one, one in filled) for one in visible if one in filled or not _UNNAMED.fullmatch(one.title)]
