"""Detect and undo the damage that spreadsheets and data frames do to ids that look like numbers."""

from collections.abc import Collection

import polars as pl

from evalgraph.rdf.iris import NUMBER, ZEROS
from evalgraph.readers.tables.grid import Grid, Locator


def refuse_lost_ids(ids: pl.Series, at: Locator, nil: Collection[str] | None = None) -> None:
    """`nil` is given where a cell may say that there is no concept."""
    lost = ids.str.contains(r"^\d([.,]\d+)?E\+\d+$|^\d{4}-\d\d-\d\d 00:00:00$|^#(N/A|REF!|NAME\?|VALUE!)$")
    if nil:
        lost &= ~ids.str.to_lowercase().is_in([one.lower() for one in nil])
    if lost.any():
        first, cure = ids.filter(lost)[0], "format the column as text and enter it again"
        cure += ", or give --nil '#N/A' if it means no concept" * (first == "#N/A" and nil is not None)
        raise at(f"a spreadsheet has turned an id into {first!r}; {cure}.", lost)


def refuse_grouped_digits(cells: pl.Series, at: Locator) -> None:
    """Raise if every cell is written like 10,019,211. In lists of codes, the first would be as long as the others."""
    first = cells.head(200).drop_nulls().unique()
    is_short = first.str.contains(r"^\d\d?,")
    if first.len() > 1 and first.str.contains(r"^[1-9]\d{0,2}(,\d{3})+$").all() and 2 * is_short.sum() >= first.len():
        cure = "format the column as text and enter them again, or give --separator , if each cell lists several"
        raise at(
            f"its ids seem to have thousands separators, as in {first.filter(is_short).min()!r}; {cure}.",
            cells.is_not_null(),
        )


def float_like(ids: pl.Series) -> pl.Series:
    """Return the numbers if all of them end in .0, and otherwise an empty series. Beside V45.81, 428.0 is a code."""
    numbers = ids.filter(ids.str.contains(rf"{NUMBER}|^[A-Z]\d+\.\d+$"))
    return numbers if numbers.str.contains(ZEROS).all() else numbers.clear()


def without_zeros(ids: pl.Series) -> pl.Series:
    """Turn 17.0 into 17, if every number in the column is written that way."""
    return ids.str.replace(ZEROS, "${1}") if float_like(ids).len() else ids


def read_ids(grid: Grid, rows: pl.DataFrame, column: str) -> pl.Series:
    refuse_lost_ids(rows[column], grid.locator(rows))
    return without_zeros(rows[column])
