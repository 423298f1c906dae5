"""Ranks in a table, as people write them."""

from itertools import permutations

import polars as pl

from evalgraph.questions import Answer

_SCALES = (
    ("very high", "high", "medium", "low", "very low"),
    ("highest", "strong", "moderate", "weak", "lowest"),
    ("primary", "secondary", "tertiary"),
    ("principal", "additional"),
    ("first", "second", "third", "fourth", "fifth"),
)
_USUAL_PLACES = {word: str(place) for scale in _SCALES for place, word in enumerate(scale, 1)}


def _own_places(scale: str) -> dict[str, str]:
    """The places are negative, so that the scale's words come before any rank that is a number."""
    words = scale.lower().split(",")
    return {word.strip(): str(place) for place, word in enumerate(words, -len(words))}


def _as_words(cells: pl.Series) -> pl.Series:
    """Commas part the words of --ranks, so a word is written there without its own."""
    return cells.str.to_lowercase().str.replace_all(",", "").str.strip_chars()


def is_on_scale(cells: pl.Series, scale: str | None) -> bool:
    return scale is not None and _as_words(cells).is_in(list(_own_places(scale))).any()


def as_places(cells: pl.Series, scale: str | None = None) -> pl.Series:
    """Spell ranks such as `2nd`, `pred_2`, `secondary` or `high` as numbers, of which the lowest is the best.

    A `scale` such as `gold,silver` replaces the usual ones, for cells that have its words.
    """
    if scale and is_on_scale(cells, scale):
        return _as_words(cells).replace(_own_places(scale))
    numbered = r"^(?:[a-z]{3,}[_ ]?|#)?(\d+)(?:st|nd|rd|th|\.)?$"
    return cells.str.to_lowercase().replace(_USUAL_PLACES).str.replace(numbered, "${1}")


def answers_for_scale(cells: pl.Series) -> list[Answer]:
    """Offer every order of up to four words. More are listed once, for the user to sort."""
    words = _as_words(cells.drop_nulls()).unique(maintain_order=True).to_list()
    if len(words) <= 4:
        return [Answer.of("from the best", ranks=",".join(order)) for order in permutations(words)]
    return [Answer.of("put the best first", ranks=",".join(sorted(words)))] * (len(words) <= 26)
