"""One text's concepts, a line each: an id or label, then perhaps a label, a code and a score, as Annif writes."""

import re
from dataclasses import replace

from evalgraph.feedback import note, plural, shorten
from evalgraph.markers import AFFIRMATION, DENIAL
from evalgraph.options.reading import COLUMN_OPTIONS
from evalgraph.readers.fields.model import Fields
from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.shapes.tabular import (
    fields_of,
    table_of_one_text,
    under_first_header,
    usual_names,
    with_common_header,
)
from evalgraph.readers.tables.files import table_format
from evalgraph.readers.tables.grid import Grid, read_delimited
from evalgraph.readers.tables.header import TOTAL, HeadedGrid

_REMARK = re.compile(rf"(?i)```[a-z]*$|# (?!({AFFIRMATION}|{DENIAL}):?$)")  # Those two are headings.
_ID = re.compile(r"\S*(\d|://)\S*")
_NUMBERED_ID = re.compile(r"([0-9]{1,4})[.)]? +([A-Za-z]\S*\d\S*)")
# A comma or semicolon parts columns if it follows a bracketed IRI, or leads to a score. Otherwise it is part of a
# label, or joins several concepts.
_IRI_AND_MORE = re.compile(r"<[^<>\s]+> *([,;]) *[^<\s].*")
_ID_AND_SCORE = re.compile(r"[^\s,;]+ *([,;])(.*\1)? *(0[.,]\d+|1\.0+|\d(\.\d+)?[eE]-\d+)")


def recognises(given: FileToRead) -> bool:
    """Accept any file that is one text of a folder or pattern, and other files only by Annif's suffixes."""
    return given.text is not None or given.file.suffix in ("key", "annif")


def _delimiter(head: str) -> str:
    """Return a tab, since labels may hold commas, unless every line plainly has its columns parted otherwise."""
    lines = [line for line in map(str.strip, head.split("\n")[:20]) if line and not _REMARK.match(line)]
    # The first line may be a header.
    rows = lines[1:] if lines[1:] and not re.search(r"\d|<", lines[0]) else lines
    matches = (_IRI_AND_MORE.fullmatch(line) or _ID_AND_SCORE.fullmatch(line) for line in rows)
    found = {match[1] if match else "\t" for match in matches}
    return found.pop() if len(found) == 1 and "\t" not in head else "\t"


def _grid(given: FileToRead) -> Grid:
    file, options = given.file, given.options
    is_plain = "csv" not in (file.suffix, options.input_format) and table_format(file, options) == "csv"
    return read_delimited(file, _delimiter(file.head)) if is_plain else given.grid()


def _without_remarks(table: HeadedGrid) -> HeadedGrid:
    """Drop code fences, comments, and a title or totals around ids. Any other lone phrase may be a concept's label."""
    first = table.rows["0"].fill_null("").to_list()
    ids = [at for at, cell in enumerate(first) if _ID.fullmatch(cell)]
    found = {at for at, cell in enumerate(first) if _REMARK.match(cell)}
    if ids and table.grid.width > 1 and len(ids) < len(first) and ids[-1] - ids[0] < len(ids):
        is_lone = [not any(row[2:]) for row in table.rows.iter_rows()]
        if not any(is_lone[at] for at in ids):
            found |= {at for at in range(ids[0]) if is_lone[at] and " " in first[at]}
            found |= {len(first) - 1} if re.search(TOTAL, first[-1]) else set()
    if not found:
        return table
    message = f"{plural(len(found), 'row')} such as {shorten(first[min(found)])} taken as a remark, not as a concept."
    note(str(table.grid.error(message, table.rows["line"][min(found)])))
    return replace(table, rows=table.rows.filter([at not in found for at in range(len(first))]))


def _without_numbering(table: HeadedGrid) -> HeadedGrid:
    """Read `1 C01`, `2. C02` and so on as a numbered list of ids."""
    if table.rows.is_empty() or not _NUMBERED_ID.fullmatch(table.rows["0"][0] or ""):
        return table
    items = table.rows["0"].str.extract_groups(f"^{_NUMBERED_ID.pattern}$").struct.unnest()
    numbers = items["1"].cast(int)
    is_numbered = not numbers.has_nulls() and numbers[0] <= 1 and (numbers.diff() == 1).all()
    return replace(table, rows=table.rows.with_columns(items["2"].alias("0"))) if is_numbered else table


def fields(label: str, files: list[FileToRead]) -> list[Fields]:
    found = with_common_header([table_of_one_text(_grid(given), given.options) for given in files])
    found = under_first_header(found, files[0].options)
    tables = [
        (_without_numbering(_without_remarks(table)), given.own_text) for table, given in zip(found, files, strict=True)
    ]
    usual = [usual_names(table, files[0].options) for table in found]
    # A header without usual names, such as a summary's, has to fit the first one that has them.
    first = next(filter(None, usual), ())
    layouts: dict[object, list[tuple[HeadedGrid, str]]] = {first: []}
    for one, own in zip(tables, usual, strict=True):
        layouts.setdefault((own or first) if one[0].names else None, []).append(one)
    name = "csv" if files[0].options.input_format == "csv" else "concept-list"
    return [fields_of(label, name, alike) for alike in layouts.values() if alike]


FORMAT = Format(
    ("concept-list",),
    "One text's concepts, a line each, perhaps with a label and a last column of scores: Annif's `.tsv`, `.key` "
    "and `.annif`",
    recognises=recognises,
    suffixes=("key", "annif"),
    options=("sheet", *COLUMN_OPTIONS),
    fields=fields,
)
