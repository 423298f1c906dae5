"""Numbers in a table, as people write them."""

import re

import polars as pl

from evalgraph.feedback import shorten
from evalgraph.readers.tables.grid import Locator

_WITH_COMMA = r"^[+-]?\d*,\d+([eE][+-]?\d+)?%?$"
_SHARE = r"[0-9]{1,3}/[1-9][0-9]{0,2}"
_THOUSANDS = r"^[+-]?[1-9]\d{0,2},\d{3}$"


def as_shares(cells: pl.Series) -> pl.Series | None:
    """Read votes and marks such as `4/5`, if all cells are parts of one whole. Codes and dates with slashes are not."""
    if not re.fullmatch(_SHARE, first := next(filter(None, cells.head(200)), "")):
        return None
    whole = first.partition("/")[2]
    shares = cells.str.extract(f"^([0-9]+)/{whole}$").cast(pl.Float64) / int(whole)
    return shares if shares.count() == cells.count() and (shares <= 1).all() else None


def as_numbers(cells: pl.Series) -> pl.Series:
    """The cells as floats, with null where one is not a number."""
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() == cells.null_count():
        return numbers
    plain = cells.str.replace("−", "-", literal=True).str.replace(r"\s*%$", "e-2").str.strip_prefix("+")
    return plain.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def checked_numbers(cells: pl.Series, what: str, delimiter: str | None, at: Locator) -> pl.Series:
    shares = as_shares(cells) if what == "score" else None
    numbers = as_numbers(cells) if shares is None else shares
    if numbers.is_finite().sum() < cells.count():
        bad = cells.is_not_null() & ~numbers.is_finite().fill_null(False)
        cure = "correct it, or give all its words to --ranks" if what == "rank" else "correct it or leave it empty"
        raise at(f"the {what} {shorten(cells.filter(bad)[0])} is no finite number; {cure}.", bad)
    if cells.str.contains(",", literal=True).any() and (thousands := cells.str.contains(_THOUSANDS)).any():
        # A comma is decimal if another cell shows it to be, or in the semicolon files of locales that use it.
        shown = (cells.str.contains(_WITH_COMMA) & ~thousands).any() or delimiter == ";"
        if not shown or cells.str.contains(".", literal=True).any():
            raise at(
                f"the comma in the {what} {cells.filter(thousands)[0]!r} may mark decimals or thousands; "
                "write numbers with a decimal point and no grouping.",
                thousands,
            )
    return numbers


def spelt_as(cells: pl.Series, wanted: str) -> pl.Series:
    """Return a mask of the cells that equal `wanted`, ignoring case and the spelling of numbers."""
    same = cells.fill_null("").str.strip_chars().str.to_lowercase() == wanted.lower()
    number = as_numbers(pl.Series([wanted])).item()
    return same if number is None else same | (as_numbers(cells) == number).fill_null(False)
