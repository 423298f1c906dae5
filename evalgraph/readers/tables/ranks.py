"""Ranks in a table, as people write them."""

import re
from collections.abc import Sequence
from itertools import permutations

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import shorten
from evalgraph.questions import Answer, ask

_SCALES = (
    ("very high", "high", "medium", "low", "very low"),
    ("highest", "strong", "moderate", "weak", "lowest"),
    ("primary", "secondary", "tertiary"),
    ("principal", "additional"),
    ("first", "second", "third", "fourth", "fifth"),
)
_USUAL_PLACES = {word: str(place) for scale in _SCALES for place, word in enumerate(scale, 1)}
_WORD_AND_PLACE = r"([^,]*[^,<>=\s])\s*=\s*(\d{1,6})"  # `>=90` is a word by itself.
_MOST_PERMUTED, _MOST_PLACED = 4, 10


def _own_places(scale: Sequence[str]) -> dict[str, str]:
    """Words that are only listed get negative places, so that they come before any rank that is a number."""
    parts = [part.strip() for written in scale for part in written.lower().split(",")]
    placed = {part: re.fullmatch(_WORD_AND_PLACE, part) for part in parts}
    listed = [part for part in parts if not placed[part]]
    if listed and any(placed.values()):
        raise InputError("--ranks either lists the words or gives each its place; write all in one way.")
    places = [
        *zip(listed, range(-len(listed), 0), strict=True),
        *((one[1], int(one[2])) for one in placed.values() if one),
    ]
    found: dict[str, str] = {}
    for word, place in places:
        if found.setdefault(word, str(place)) != str(place):
            raise InputError(f"--ranks gives {shorten(word)} two places; give one.")
    return found


def _as_words(cells: pl.Series) -> pl.Series:
    """Commas part the words of --ranks, so a word is written there without its own."""
    return cells.str.to_lowercase().str.replace_all(",", "").str.strip_chars()


def is_on_scale(cells: pl.Series, scale: Sequence[str]) -> bool:
    return bool(scale) and _as_words(cells).is_in(list(_own_places(scale))).any()


def as_places(cells: pl.Series, scale: Sequence[str] = ()) -> pl.Series:
    """Spell ranks such as `2nd`, `pred_2`, `secondary` or `high` as numbers, of which the lowest is the best.

    A `scale` such as `gold,silver` replaces the usual ones, for cells that have its words.
    """
    if is_on_scale(cells, scale):
        return _as_words(cells).replace(_own_places(scale))
    numbered = r"^(?:[a-z]{3,}[_ ]?|#)?(\d+)(?:st|nd|rd|th|\.)?$"
    return cells.str.to_lowercase().replace(_USUAL_PLACES).str.replace(numbered, "${1}")


def _words_in(cells: pl.Series) -> list[str]:
    return _as_words(cells.drop_nulls()).unique(maintain_order=True).to_list()


def _orders(words: list[str]) -> list[Answer]:
    return [Answer.of("from the best", ranks=",".join(order)) for order in permutations(words)]


def ask_whether_words_rank(name: str, cells: pl.Series, examples: str) -> None:
    """Offer every order of a few words. More would make too many, so their places are asked for next."""
    words, text = _words_in(cells), f"`{name}` is {examples}."
    unused = Answer.of("it does not rank the concepts", unused=name)
    if len(words) <= _MOST_PERMUTED:
        ask(f"{text} In which order?", [*_orders(words), unused], only_for="order")
    elif len(words) <= _MOST_PLACED:
        as_ranks = Answer.of("it does: each word's place is asked for next", field=f"rank={name}")
        ask(f"{text} Does it rank the concepts?", [as_ranks, unused], only_for="order")
    else:
        ask(
            f"{text} If it ranks the concepts, give all its words to --ranks, the best first.",
            [unused],
            only_for="order",
        )


def ask_for_places(name: str, cells: pl.Series) -> None:
    """Ask for the order of a column that is said to hold ranks, and has only words on no known scale."""
    words = _words_in(cells)
    if 1 < len(words) <= _MOST_PERMUTED:
        ask(f"in which order are the words of `{name}`?", _orders(words))
    for word in words if _MOST_PERMUTED < len(words) <= _MOST_PLACED else ():
        meanings = {1: "the best", len(words): "the worst"}
        places = range(1, len(words) + 1)
        answers = (Answer.of(meanings.get(one, f"place {one}"), ranks=f"{word}={one}") for one in places)
        ask(f"which place has {shorten(word)} in `{name}`?", answers)
