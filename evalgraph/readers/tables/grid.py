"""Anything laid out in rows and columns, as a grid of trimmed strings with no header chosen yet."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, dropwhile, islice, pairwise, zip_longest

import numpy as np
import polars as pl

from evalgraph.errors import InputError, located
from evalgraph.readers.files import MAX_LINE_BYTES, InputFile

DELIMITERS = "\t;,|"
MAX_COLUMNS = 2_000
_SAMPLE_ROWS = 60
# Trimmed from both ends of a cell. Pasted ids often bring no-break and zero-width spaces along.
_PADDING = " \t\r\n\u00a0\u2009\u202f\u3000\u200b\ufeff"
_RULE = re.compile(r"(?m)^[ |+:]*--[- |+:]*(?=\r?$)")
_RULER = re.compile(r"\s*\S.*\n(--+(?: +--+)+) *\r?\n")
_SQL_FOOTER = re.compile(r"(?m)^(\(\d+ rows?( affected)?\)|Completion time: .*)")
_BOX = str.maketrans("│─┌┬┐├┼┤└┴┘", "|-+++++++++")  # as `sqlite3 -box` draws a table

Locator = Callable[[str, pl.Series], InputError]  # builds an error located at the first row of a mask


@dataclass(frozen=True)
class Grid:
    """`cells` has `line` and the columns "0", "1" …; an empty cell is null and empty rows are gone."""

    label: str
    cells: pl.DataFrame
    has_header: bool = False  # known for certain, as in a data frame
    delimiter: str | None = None
    sheet: str | None = None  # where the workbook has several
    last_line: int = 0  # where it is known. It may be that of a row whose cells are all empty.
    hidden: tuple[int, ...] = ()  # the lines that a workbook does not show
    untrimmed: tuple[pl.Series, ...] = ()  # the columns, where spaces before a cell's words may be part of them

    @property
    def width(self) -> int:
        return self.cells.width - 1

    def row(self, index: int) -> list[str | None]:
        return list(self.cells.row(index)[1:])

    def with_indents(self, column: str, cells: pl.Series) -> pl.Series:
        """Give some of a column's cells their leading spaces back. Offsets into a text count those too."""
        if not self.untrimmed:
            return cells
        written = self.untrimmed[int(column)].drop_nulls()
        written = written.filter(written.str.strip_chars(_PADDING).is_first_distinct())
        return cells.replace(written.str.strip_chars(_PADDING), written.str.strip_chars_end(_PADDING))

    def error(self, message: str, line: int | None = None) -> InputError:
        return located(self.label, line, message)

    def locator(self, rows: pl.DataFrame) -> Locator:
        return lambda message, marked: self.error(message, rows["line"].filter(marked)[0])


def _tidy(
    label: str,
    lines: Sequence[int],
    columns: Iterable[pl.Series],
    may_be_padded: bool = True,
    may_be_guarded: bool = True,
) -> Grid:
    """Trim the cells and drop the empty rows. A caller that has seen the text can spare the steps that do nothing."""
    named = {str(position): column for position, column in enumerate(columns)}
    if not named:
        raise InputError(f"{label}: it is empty; check that the export finished.")
    cell = pl.col(named)
    if may_be_padded:
        cell = cell.str.strip_chars(_PADDING)
    if may_be_guarded:
        # The apostrophe and ="…" keep a spreadsheet from reading a cell as a formula or number.
        cell = cell.str.replace(r"^'('*[=+@-])", "${1}").str.replace(r'^="([^"]*)"$', "${1}")
    table = pl.LazyFrame({"line": pl.Series(lines, dtype=pl.Int64), **named}).with_columns(cell)
    table = table.with_columns(pl.when(pl.col(named) != "").then(pl.col(named)).name.keep())
    cells = table.filter(pl.any_horizontal(pl.col(named).is_not_null())).collect()
    if cells.is_empty():
        raise InputError(f"{label}: it is empty; check that the export finished.")
    return Grid(label, cells, untrimmed=tuple(named.values()) * may_be_padded)


def refuse_too_wide(label: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(f"{label}: it has over {MAX_COLUMNS:,} columns, the limit; give a row per concept.")


def grid_of_rows(label: str, rows: Sequence[Sequence[str | None]], lines: Sequence[int]) -> Grid:
    refuse_too_wide(label, max(map(len, rows), default=0))
    return _tidy(label, lines, (pl.Series(column, dtype=pl.String) for column in zip_longest(*rows)))


def _as_strings(column: pl.Series) -> pl.Series:
    if column.dtype.is_float() and (column % 1 == 0).all():
        # Data frames hold integer ids as floats once one is missing.
        return column.cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


def grid_of_frame(label: str, frame: pl.DataFrame) -> Grid:
    """A data frame's grid. A column of lists becomes a row per item; the column names are line 0."""
    refuse_too_wide(label, frame.width)
    if not frame.width:
        raise InputError(f"{label}: it is empty; check that the export finished.")
    numbered = frame.with_row_index("\0line", 1)
    lists = [name for name, dtype in frame.schema.items() if isinstance(dtype, pl.List)]
    try:
        if lists:
            numbered = numbered.explode(lists, empty_as_null=True, keep_nulls=True)
        columns = [pl.concat([pl.Series([name]), _as_strings(numbered[name])]) for name in frame.columns]
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"{label}: its columns cannot be read as text ({str(error)[:100]}); give flat ones."
        ) from error
    return replace(_tidy(label, [0, *numbered["\0line"]], columns), has_header=True, last_line=frame.height)


def _first_rows(text: str) -> list[str]:
    """Return the first lines below the comments, whose prose has commas whatever the table's delimiter is."""
    lines = (line for line in io.StringIO(text[: 2**20], None) if line.strip())
    first = list(islice(lines, _SAMPLE_ROWS))
    return list(islice(dropwhile(lambda line: line.startswith("#"), chain(first, lines)), _SAMPLE_ROWS)) or first


def _delimiter(text: str, suffix: str) -> str:
    """The delimiter that splits the most rows into the same number of cells."""
    sample = _first_rows(text)
    if sample and sample[0].lower().startswith("sep=") and sample[0][4:5] in DELIMITERS:
        return sample[0][4:5] or ","

    def fit(delimiter: str) -> tuple[float, bool, bool]:
        widths = [len(row) for row in csv.reader(sample, delimiter=delimiter, skipinitialspace=True)]
        usual = Counter(width for width in widths if width > 1).most_common(1)
        # Values rarely hold tabs, so any row with a tab counts in favour of tabs, whatever its width.
        agreeing = sum(width > 1 for width in widths) if delimiter == "\t" else usual[0][1] if usual else 0
        has_bars_first = delimiter == "|" and all(re.match(r"[^;,]*\|.*\|", row) for row in sample)
        return agreeing / max(len(widths), 1), delimiter == "\t", has_bars_first

    # The FDA's reports of adverse events have this delimiter. Only a header shows it, since values may hold it too.
    has_dollars = re.fullmatch(r"\w+(\$\w*){2,}\s*", "".join(sample[:1])) is not None
    best = max(DELIMITERS + "$" * has_dollars, key=fit)
    if suffix in ("tsv", "tab") and fit("\t")[0] >= 0.2:
        return "\t"
    return best if fit(best)[0] else "\t"


def _has_double_bars(text: str) -> bool:
    """Whether `||` parts the cells: every row has as many, and single bars come and go within the cells."""
    rows = _first_rows(text)
    doubles = {row.count("||") for row in rows}
    return "\t" not in text and len(doubles) == 1 and 0 not in doubles and len({row.count("|") for row in rows}) > 1


def _has_colons(text: str) -> bool:
    """Whether every row is an id, a colon and further ids, as people type `doc1: C01, C02`."""
    rows = (re.fullmatch(r"[\w.-]*\d[\w.-]*:( [^\t]*|\n?)", row) for row in _first_rows(text[: 2**14]))
    return all(row and all(re.search(r"\d", one) for one in re.findall(r"[^\s,;|]+", row[1])) for row in rows)


def _without_borders(text: str) -> str:
    """Blank the rules and outer bars of a table as Markdown and SQL shells draw it. Its lines keep their numbers."""
    if not _RULE.search(text, 0, 2**16):
        return text
    return re.sub(r"(?m)^ *\|(.*)\| *(?=\r?$)", r"\1", _RULE.sub("", text)).replace("\\|", ";")


def _cut_at_ruler(text: str) -> str:
    """Put tabs between the columns that a ruler marks below the header, as SQL shells print a result."""
    if not (found := _RULER.match(text)) or "\t" in text:
        return text
    starts = [dashes.start() for dashes in re.finditer("-+", found[1])]
    lines = _SQL_FOOTER.sub("", text.replace(found[1], "", 1)).split("\n")
    rows = [[line[start:end].strip() for start, end in pairwise([*starts, None])] for line in lines]
    cuts_words = any(line[at - 1 : at].strip() for line in lines for at in starts[1:])
    is_aligned = all(next(filter(any, rows), [])[1:]) and not any(" " in row[0] and not any(row[1:]) for row in rows)
    return "\n".join(map("\t".join, rows)) if is_aligned and not cuts_words else text


def _split(text: str, delimiter: str, quoted: bool) -> tuple[list[list[str]], list[int], int | None]:
    """Rows, the lines they start on, and the line of a quoting fault if there is one."""
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    rows: list[list[str]] = []
    lines: list[int] = []
    line = 1
    try:
        for row in reader:
            # A quoted cell that spans whole rows of the table comes from two stray quotes.
            if reader.line_num > line and delimiter == "\t" and any("\t" in c and "\n" in c for c in row):
                return rows, lines, line
            rows.append(row)
            lines.append(line)
            line = reader.line_num + 1
    except csv.Error:
        return rows, lines, max(line, len(rows) + 1)
    return rows, lines, None


def _most_cells(data: bytes, delimiter: str) -> int:
    """Return how many cells the longest line has."""
    marks = data.translate(None, bytes(set(range(256)) - {ord(delimiter), ord("\n")}))
    ends = np.flatnonzero(np.frombuffer(marks + b"\n", np.uint8) == ord("\n"))
    return int(np.diff(ends, prepend=-1).max())


def _grid_of_unquoted(label: str, text: str, delimiter: str) -> Grid:
    """Split text without quotes. Each row is then one line, so polars can split it."""
    hint = re.match(rf"(?i) *sep=([{delimiter}][^\r\n]*|(?=[\r\n]|$))", text)  # Excel's first line, which is no row
    data = text[hint.end() if hint else 0 :].encode()
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
    refuse_too_wide(label, width := _most_cells(data, delimiter))
    # Under a header of the full width, polars keeps every line, however short or blank.
    header = delimiter.join(map(str, range(width))).encode() + b"\n"
    rows = pl.read_csv(header + data, separator=delimiter, quote_char=None, infer_schema=False)
    may_be_padded = not text.isascii() or any(mark in text for mark in {" ", "\t"} - {delimiter})
    return _tidy(label, range(1, 1 + rows.height), rows.get_columns(), may_be_padded, "'" in text or "=" in text)


def with_whole_header(rows: list[list[str]], text: str) -> list[list[str]]:
    """R's `write.table` quotes the rows' numbers, and has no cell for them in the header. Add an empty one."""
    if not re.match(r'"[^\n]*"\r?\n"\d+"', text):
        return rows
    numbers = [row[0] if len(row) == len(rows[0]) + 1 else "" for row in rows[1:] if row]
    is_short = all(map(str.isdecimal, numbers)) and len(set(numbers)) == len(numbers)
    return [["", *rows[0]], *rows[1:]] if is_short else rows


def read_delimited(file: InputFile, delimiter: str | None = None) -> Grid:
    text = file.text()
    if "\0" in text:
        raise file.error("it is binary, or UTF-16 without a byte-order mark; save it as UTF-8, or give --encoding.")
    csv.field_size_limit(MAX_LINE_BYTES)
    text = text.translate(_BOX) if re.match(r"┌.*\n│.*\n├", text) else text
    text = text if delimiter else _cut_at_ruler(text)
    if not delimiter and _has_colons(text):
        text = re.sub(r"(?m)^(\S+):( +|(?=\r?$))", r"\1\t", text)
    delimiter = delimiter or _delimiter(text, file.suffix)
    if delimiter == "|" and _has_double_bars(text):
        text, delimiter = text.replace("||", "\t"), "\t"
    text = _without_borders(text) if delimiter == "|" else text
    # Check the width on the first rows, to refuse a table that is too wide before splitting all of it.
    first_rows = islice(csv.reader(io.StringIO(text[: 2**18], None), delimiter=delimiter, skipinitialspace=True), 5)
    refuse_too_wide(file.label, max(map(len, first_rows), default=0))
    last_line = text.rstrip("\r\n").count("\n") + 1
    if '"' not in text:
        grid = _grid_of_unquoted(file.label, text, delimiter)
        # Without quotes, a space after the delimiter is padding.
        return replace(grid, delimiter=delimiter, last_line=last_line, untrimmed=())
    rows, lines, fault = _split(text, delimiter, quoted=True)
    if fault:
        # Spaces after a closing quote are padding, which the csv module refuses.
        rows, lines, fault = _split(re.sub(rf'" +(?=[{delimiter}\r\n]|$)', '"', text), delimiter, quoted=True)
    if fault and delimiter == "\t":  # most programs write TSV without quoting
        rows, lines, fault = _split(text, delimiter, quoted=False)
    if fault:
        raise file.error('a quote is not closed; the file may be cut off, or a " needs doubling.', fault)
    if rows and rows[0][:1] and rows[0][0].lower() == "sep=":
        rows, lines = rows[1:], lines[1:]
    grid = grid_of_rows(file.label, with_whole_header(rows, text), lines)
    return replace(grid, delimiter=delimiter, last_line=last_line)
