"""Finding a table's header, and telling its rows from the titles and remarks around them."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

import polars as pl

from evalgraph.feedback import listing, note, plural, shorten
from evalgraph.readers.tables.grid import Grid, Locator

_ROWS_SEARCHED = 30
# Such as `Dx1`, `gpt4_output` or `Code (ICD-10)`
_NAME_WITH_A_NUMBER = r"^[A-Za-z][a-z]+[-_ ]?\d\d?([-_ ]?[A-Za-z]+)?$|^\D*(?i:icd)[-_ ]?\d\d?\D*$"
TOTAL = r"(?i)^((grand )?totals?|sum|summe|gesamt|average|mean):?$"


def fold(name: str | None) -> str:
    """Return the name without case, spaces and punctuation, which is how names are compared."""
    return re.sub(r"[\W_]+", "", (name or "").casefold())


@dataclass(frozen=True)
class HeadedGrid:
    """A grid's rows below its header. `names` is empty where there is no header."""

    grid: Grid
    names: Sequence[str | None]
    rows: pl.DataFrame
    titles: dict[int, str] = field(default_factory=dict)  # by the line of each header, if it comes again

    def find(self, candidates: Iterable[str], taken: Iterable[str | None] = ()) -> str | None:
        """The column with the first of these folded names."""
        free = [(str(n), fold(name)) for n, name in enumerate(self.names) if str(n) not in set(taken)]
        for candidate in candidates:
            found = [column for column, name in free if name == candidate]
            if len(found) > 1:
                raise self.grid.error(f"two columns are called {self.name(found[0])!r}; rename one.")
            if found:
                return found[0]
        return None

    def chosen(self, choice: str, option: str) -> str:
        """Return the column that an option gives by name or by number, counting from 1."""
        column = str(self.names.index(choice)) if choice in self.names else self.find([fold(choice)])
        if column is None and choice.isdecimal() and 1 <= int(choice) <= self.grid.width:
            column = str(int(choice) - 1)
        if column is None:
            raise self.grid.error(f"{option} {choice!r} is not among its columns ({self.describe()}).")
        return column

    def name(self, column: str) -> str:
        return (self.names[int(column)] if self.names else None) or f"column {int(column) + 1}"

    def option_name(self, column: str) -> str:
        return (self.names[int(column)] if self.names else None) or str(int(column) + 1)

    def blocks(self) -> pl.Series:
        """Return for each row the title of the header above it."""
        lines, titles = zip(*(self.titles or {0: "1"}).items(), strict=True)
        return pl.Series(titles).gather(pl.Series(lines).search_sorted(self.rows["line"], "right") - 1)

    def describe(self) -> str:
        return listing((shorten(cell, 30) for cell in self.names or self.grid.row(0) if cell), 12)


def _folded(cells: pl.Expr) -> pl.Expr:
    return cells.str.to_lowercase().str.replace_all(r"[\W_]+", "")


def _places_of_header(grid: Grid, index: int) -> pl.Series:
    """Return the index of the header and of its repeats. In joined files, one may be spelt otherwise or be shorter."""
    rows, first, cells = grid.cells.with_row_index()[index:], pl.col("0"), pl.exclude("index", "line")
    names = [name for name in grid.row(index) if name]
    # Only the rows that start with one of the names get the dearer comparison.
    starts = rows["0"] if re.search("[0-9]", "".join(names)) else rows["0"].filter(~rows["0"].str.contains("[0-9]"))
    if starts.len() == 1 and not rows["0"].has_nulls():
        return rows["index"][:1]
    starts = starts.unique().to_frame().filter(_folded(first).is_in([*map(fold, names)]) | first.is_in(names))["0"]
    rows = rows.filter(first.is_in(starts.implode()) | first.is_null())
    if rows.height == 1:
        return rows["index"]
    is_alike = _folded(cells).eq_missing(_folded(cells).first()) | (cells.is_null() & first.is_not_null())
    is_repeat = pl.all_horizontal(is_alike) & (pl.sum_horizontal(cells.is_not_null()) > 1)
    is_repeat |= pl.all_horizontal(cells.eq_missing(cells.first()))
    for _, line, *others in rows.filter(~is_repeat, pl.all_horizontal(cells.is_in(names))).iter_rows():
        if len(names) > 1 and set(others) - {None} == set(names):
            raise grid.error("the header comes again in another order; keep such parts in files of their own.", line)
    return rows.filter(is_repeat)["index"]


def below_header(grid: Grid, index: int) -> HeadedGrid:
    names = grid.row(index)
    if index:
        note(f"{grid.label}: {plural(index, 'row')} above the header taken as a title.")
    is_header = pl.repeat(False, grid.cells.height, eager=True).scatter(_places_of_header(grid, index), True)
    table = HeadedGrid(grid, names, grid.cells[index:].filter(~is_header[index:]))
    if count := grid.cells.height - index - 1 - table.rows.height:
        note(f"{grid.label}: {plural(count, 'repeat')} of the header passed over.")
        # Where the first header has a title, a lone cell above a later one is a title too.
        cells = pl.exclude("line")
        title = pl.when((pl.sum_horizontal(cells.is_not_null()) == 1) & (index > 0)).then(pl.coalesce(cells))
        headers = grid.cells.select("line", above=pl.col("line").shift(), title=title.shift())
        headers = headers.filter(is_header)
        rows = table.rows.filter(~pl.col("line").is_in(headers.drop_nulls()["above"].implode()))
        are_names = headers["title"].drop_nulls().n_unique() == headers.height
        titles = headers["title"] if are_names else map(str, range(1, headers.height + 1))
        table = HeadedGrid(grid, names, rows, dict(zip(headers["line"], titles, strict=True)))
    _refuse_overflow(table)
    return table


def _refuse_overflow(table: HeadedGrid) -> None:
    """Raise if a row is longer than the header, since an unquoted delimiter has then shifted or cut its values."""
    named = max(position for position, name in enumerate(table.names) if name) + 1
    beyond = [str(position) for position in range(named, table.grid.width)]
    if beyond and table.grid.delimiter:
        overflowing = table.rows.filter(pl.any_horizontal(pl.col(beyond).is_not_null()))
        if overflowing.height:
            raise table.grid.error(
                f"the row has more cells than the header's {named}; "
                f"quote values that hold {table.grid.delimiter!r}, name the further column, "
                "or add a header if the first row is none."
                + " From R, write it with row.names = FALSE."
                * overflowing["0"].head(2).equals(pl.Series(["1", "2"])),
                overflowing["line"][0],
            )


def find_header(grid: Grid, is_header: Callable[[list[str]], bool]) -> HeadedGrid | None:
    """The table below the first row whose folded cells satisfy `is_header`."""
    if grid.has_header:
        return below_header(grid, 0)
    # SSSOM's metadata may run to hundreds of comment lines.
    comments = sum(1 for _ in takewhile(lambda cell: cell and cell[0] == "#", grid.cells["0"].head(10_000)))
    for index in range(max(0, comments - _ROWS_SEARCHED), min(comments + _ROWS_SEARCHED, grid.cells.height)):
        if is_header([fold(cell) for cell in grid.row(index)]):
            return below_header(grid, index)
    return None


def first_full_row(grid: Grid) -> int:
    """The first row with more than one cell: those above it are titles, as is the caption of Excel's pivot table."""
    is_filled = pl.exclude("line").is_not_null() & (pl.exclude("line") != "Column Labels")
    filled = grid.cells.select(pl.sum_horizontal(is_filled)).to_series()
    return (filled > 1).arg_max() or 0


def table_of(grid: Grid, usual: Collection[str], has_header: bool = False) -> HeadedGrid:
    """Find the header: one `usual` name in the first row, or two further down, where "Code" may be a value."""
    if table := find_header(grid, lambda cells: sum(cell in usual for cell in cells) > 1):
        return table
    first = first_full_row(grid)
    cells = [fold(cell) for cell in grid.row(first)]
    is_named = cells[0] in usual or (not set(cells).isdisjoint(usual) and not re.search(r"\d|^http", cells[0]))
    if has_header or is_named or looks_like_names(grid.cells[first:]):
        return below_header(grid, first)
    return HeadedGrid(grid, [], grid.cells)


def _is_unlike_its_column(column: pl.Series) -> bool:
    """Return whether the first cell has a word, as `ICD10_CODE` and `GPT-4` have, above ids of a few other forms."""
    if (are_names := column.str.contains(_NAME_WITH_A_NUMBER))[0] and not are_names[1:].any():
        return True
    first, *others = column.str.replace_all(r"\d+", "9").str.replace_all(r"\b[A-Za-z]{1,2}9", "a9")
    forms = {*others} - {None}
    is_worded = re.search("[A-Za-z]{3}", first) and not re.search(r"\d{3}|/.*/", column[0])
    return bool(is_worded) and first not in forms and 0 < len(forms) <= max(1, len(others) / 5)


def _is_above_phrases(cells: pl.DataFrame) -> bool:
    """Return whether the first row has only single words that do not come again, and a column below only sentences."""
    are_words = all(re.fullmatch(r"[^\W\d]*", one[0] or "") and (not one[0] or one[0] not in one[1:]) for one in cells)
    has_phrases = any(one[0] and one[1:].count() > 2 and one[1:].str.contains(r"\S( \S+){3}").all() for one in cells)
    first = [one[0] for one in cells if one[0]]
    are_alike = len({name.islower() for name in first}) == 1 and len(set(map(fold, first))) == len(first) > 1
    return are_words and has_phrases and are_alike


def looks_like_names(rows: pl.DataFrame) -> bool:
    """Return whether the first row is a header: it is above a column with a digit in every cell, and has none itself.

    Only numbered names may have one, such as `Coder 1` and `Coder 2`, and those that are unlike the ids below them.
    Single words above sentences are a header too.
    """
    cells = rows.drop("line").head(200)
    numbered = [column for column in cells if cells.height and re.search(r"\d", column[0] or "")]
    with_digits = [column[0] for column in numbered if not (cells.height > 3 and _is_unlike_its_column(column))]
    stems = {column[0]: match[1] for column in numbered if (match := re.fullmatch(r"(\D{2,})\d\d?", column[0]))}
    shared = [*dict.fromkeys(stems.values())]
    is_numbering = (
        len(shared) < len(stems)
        and stems.keys() >= set(with_digits)
        and not any(column[1:].str.starts_with(stem).any() for column in cells for stem in shared[:10])
    )
    if cells.height < 2 or (with_digits and not is_numbering):
        return False
    named = [column for column in cells if column[0] and (column[0] in with_digits or not re.search(r"\d", column[0]))]
    lone = cells.item(0, 0) if cells.width == 1 and numbered else ""  # `top5` is a name, but `Cd4` may be a gene.
    named += numbered if re.search(_NAME_WITH_A_NUMBER, lone) and re.search("^[a-z]|(?i:icd)", lone) else ()
    return any(column[1:].count() and column[1:].str.contains(r"\d").all() for column in named) or _is_above_phrases(
        cells
    )


def without_remarks(grid: Grid, rows: pl.DataFrame, id_column: str) -> pl.DataFrame:
    filled = rows.select(pl.sum_horizontal(pl.exclude("line").is_not_null())).to_series()
    is_last = rows["line"].shift(-1).is_null()
    return rows.filter(~remarks(rows["0"], filled == 1, is_last, rows[id_column], grid.locator(rows)))


def remarks(first: pl.Series, is_lone: pl.Series, is_last: pl.Series, ids: pl.Series, at: Locator) -> pl.Series:
    """Return a mask of remark rows: a last row of totals, and one-cell phrases or comments if no id looks like them."""
    found = pl.repeat(False, first.len(), eager=True)
    if any(cell and re.match(TOTAL, cell) for cell in first.filter(is_last).unique().to_list()):
        found = is_last & first.str.contains(TOTAL).fill_null(False) & first.is_unique()
    if is_lone.any():
        is_remark, ids = first.str.starts_with("```"), ids.filter(~is_lone)
        if ids.len() and not ids.str.contains(r"\s|^#").any():
            is_remark |= first.str.contains(r"\s|^#")
        found |= (is_lone & is_remark).fill_null(False)
    if found.all():
        return ~found
    if found.any():
        message = (
            f"{plural(int(found.sum()), 'row')} such as {shorten(first.filter(found)[0])} taken as a remark, "
            "not as an id; if it is an id, move it up or give it a concept."
        )
        note(str(at(message, found)))
    return found
