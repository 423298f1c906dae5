"""Numbers in a table, as people write them."""

from collections.abc import Iterable
from itertools import permutations

import polars as pl

from evalgraph.feedback import shorten
from evalgraph.questions import Answer
from evalgraph.readers.tables.grid import Locator

_WITH_COMMA = r"^[+-]?\d*,\d+([eE][+-]?\d+)?%?$"
_THOUSANDS = r"^[+-]?[1-9]\d{0,2},\d{3}$"
_SCALES = (
    ("very high", "high", "medium", "low", "very low"),
    ("highest", "strong", "moderate", "weak", "lowest"),
    ("primary", "secondary", "tertiary"),
    ("principal", "additional"),
    ("first", "second", "third", "fourth", "fifth"),
)


def as_numbers(cells: pl.Series) -> pl.Series:
    """The cells as floats, with null where one is not a number."""
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() == cells.null_count():
        return numbers
    plain = cells.str.replace("−", "-", literal=True).str.replace(r"\s*%$", "e-2").str.strip_prefix("+")
    return plain.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _places(scales: Iterable[Iterable[str]], first: int = 1) -> dict[str, str]:
    return {word.strip(): str(place) for scale in scales for place, word in enumerate(scale, first)}


def _as_words(cells: pl.Series) -> pl.Series:
    """Commas part the words of --ranks, so a word is written there without its own."""
    return cells.str.to_lowercase().str.replace_all(",", "").str.strip_chars()


def is_on_scale(cells: pl.Series, scale: str | None) -> bool:
    return scale is not None and _as_words(cells).is_in(list(_places([scale.lower().split(",")]))).any()


def as_places(cells: pl.Series, scale: str | None = None) -> pl.Series:
    """Spell ranks such as `2nd`, `pred_2`, `secondary` or `high` as numbers, of which the lowest is the best.

    A `scale` such as `gold,silver` replaces the usual ones, for cells that have its words.
    """
    if scale and is_on_scale(cells, scale):
        return _as_words(cells).replace(_places([scale.lower().split(",")], first=-len(scale)))  # before any number
    numbered = r"^(?:[a-z]{3,}[_ ]?|#)?(\d+)(?:st|nd|rd|th|\.)?$"
    return cells.str.to_lowercase().replace(_places(_SCALES)).str.replace(numbered, "${1}")


def answers_for_scale(cells: pl.Series) -> list[Answer]:
    """Offer every order of up to four words. More are listed once, for the user to sort."""
    words = _as_words(cells.drop_nulls()).unique(maintain_order=True).to_list()
    if len(words) <= 4:
        return [Answer.of("from the best", ranks=",".join(order)) for order in permutations(words)]
    return [Answer.of("put the best first", ranks=",".join(sorted(words)))] * (len(words) <= 26)


def checked_numbers(cells: pl.Series, what: str, delimiter: str | None, at: Locator) -> pl.Series:
    numbers = as_numbers(cells)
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
