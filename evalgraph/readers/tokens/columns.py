"""Decide which of a token file's columns holds the tokens, the tags and the concepts, or ask."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import polars as pl

from evalgraph.feedback import listing
from evalgraph.options.reading import SOURCE_FIELDS, Rule
from evalgraph.questions import Answer, ask
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.model import UnfitOptionError
from evalgraph.readers.formats.declaration import FileToRead
from evalgraph.readers.tables.header import fold
from evalgraph.readers.tokens.documents import SENTENCE_NAMES, Token
from evalgraph.readers.tokens.layout import TOKEN_NAMES, Layout
from evalgraph.readers.tokens.tags import OUTSIDE, TAG, type_of

# CoNLL-2000's phrases, which CoNLL-2003 has in a column before the entities.
_PHRASES = {"NP", "VP", "PP", "ADVP", "ADJP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
NO_LINK = OUTSIDE | {"*", "0", "-1", "NIL", "None", "--NME--"}  # what a column of links has between the mentions
_USUAL_CONCEPTS = {"hipe": "NEL-LIT", "aida": "yago"}


def place_of(name: str | None, layout: Layout) -> int | None:
    """Return the index of the column with this name, or else with this number from 1."""
    by_name = {str(place + 1): place for place in range(len(layout.names))}
    by_name |= {fold(one): place for place, one in enumerate(layout.names)}
    return by_name.get(fold(name)) if fold(name) else None


def text_column(given: FileToRead, layout: Layout) -> int | None:
    if not (name := given.options.text_column):
        usual = (place_of(one, layout) for one in (*names.TEXT_ID_NAMES, *names.FILE_NAMES))
        return next((place for place in usual if place is not None), None)
    if (place := place_of(name, layout)) is None:
        message = f"{given.file.label}: --text-column {name!r} is not among its columns ({listing(layout.names, 30)})."
        raise UnfitOptionError(message, "text_column", name)
    return place


@dataclass(frozen=True)
class Columns:
    given: FileToRead
    layout: Layout
    tokens: Sequence[Token]

    def _cells(self, place: int) -> list[str]:
        return [token.cells[place] for token in self.tokens]

    def _named(self, role: str) -> int | None:
        return place_of(self.given.options.fields(SOURCE_FIELDS).get(role), self.layout)

    @cached_property
    def tagged(self) -> list[int]:
        if self.layout.producer == "hipe":
            return [place for place, name in enumerate(self.layout.names) if name.startswith("NE-")]
        if self.layout.producer == "aida":
            return [1]
        # A column of nested mentions may be empty throughout the file's beginning.
        filled = {place: set(self._cells(place)) - OUTSIDE for place in range(1, len(self.layout.names))}
        late = [place for place, cells in filled.items() if cells and all(map(TAG.fullmatch, cells))]
        return sorted({*self.layout.tagged, *(place for place in late if any(map(type_of, filled[place])))})

    @cached_property
    def token(self) -> int:
        usual = (self._named("words"), *(place_of(name, self.layout) for name in TOKEN_NAMES))
        if (place := next((one for one in usual if one is not None), None)) is not None:
            return place

        def is_numbering(cells: list[str]) -> bool:
            is_repetitive = 2 * sum(one == other for one, other in pairwise(cells)) > len(cells)
            return is_repetitive or all(cell.replace("-", "").replace(".", "").isdecimal() for cell in cells)

        others = [place for place in range(len(self.layout.names)) if place not in self.tagged] or [0]
        return next((place for place in others if not is_numbering(self._cells(place))), others[0])

    @cached_property
    def _others(self) -> list[int]:
        return [place for place in range(len(self.layout.names)) if place not in (*self.tagged, self.token)]

    @cached_property
    def _of_mentions(self) -> list[int]:
        """The other columns that say something about mentions, and next to nothing about the tokens between them."""
        is_inside = [any(token.cells[place] not in OUTSIDE for place in self._entities) for token in self.tokens]

        def is_of_mentions(place: int) -> bool:
            filled = [inside for inside, cell in zip(is_inside, self._cells(place), strict=True) if cell not in NO_LINK]
            return bool(filled) and 2 * filled.count(False) <= min(is_inside.count(False), len(filled) // 5)

        places = (*SENTENCE_NAMES, *names.TEXT_ID_NAMES, *names.FILE_NAMES)
        return [one for one in self._others if fold(self.layout.names[one]) not in places and is_of_mentions(one)]

    @cached_property
    def _entities(self) -> list[int]:
        """The columns of tags, less that of syntactic phrases where there is another."""

        def is_phrases(place: int) -> bool:
            types = {type_of(tag) for tag in set(self._cells(place)) - OUTSIDE}
            return bool(types) and types <= _PHRASES

        return [place for place in self.tagged if not is_phrases(place)] or self.tagged

    def _side(self, place: int) -> str | None:
        name = names.parsed(fold(self.layout.names[place]))
        return name.side if name.is_firm else None

    def _candidates(self, places: list[int]) -> list[int]:
        """Leave out what --unused names, and go by names such as `gold` and `predicted`."""
        unused = {place_of(name, self.layout) for name in self.given.options.unused}
        places = [place for place in places if place not in unused] or places
        own, neutral = ([place for place in places if self._side(place) == side] for side in (self.given.role, None))
        return own or neutral or places

    def _examples(self, place: int) -> str:
        cells = [cell for cell in self._cells(place) if cell not in OUTSIDE]
        return values.examples(pl.Series(cells, dtype=pl.String)) or "no mention"

    def _is_link(self, place: int) -> bool:
        cells = pl.Series([cell for cell in self._cells(place) if cell not in NO_LINK], dtype=pl.String)
        name = fold(self.layout.names[place])
        return not (values.is_fractions(cells) or name in names.ROLE_NAMES["negation"])

    def _chosen(self, name: str) -> int:
        links = [place for place in self._others if self.layout.names[place] != "MISC"]
        if (place := place_of(name, self.layout)) is None or place not in (*self.tagged, *links):
            held = listing((self.layout.names[one] for one in sorted([*self.tagged, *links])), 30)
            message = f"{self.given.file.label}: --concept-column {name!r} is not among its tags and links ({held})."
            raise UnfitOptionError(message, "concept_column", name)
        return place

    @cached_property
    def concept(self) -> int:
        """A column of tags, whose types are then the concepts, or one of links."""
        if name := self.given.options.one_concept_column or _USUAL_CONCEPTS.get(self.layout.producer or ""):
            return self._chosen(name)
        places = self._candidates([*filter(self._is_link, self._of_mentions), *self._entities])
        if len(places) > 1 or self._side(places[0]) not in (None, self.given.role):
            answers = [Answer.of(self._examples(place), concept_column=self.layout.names[place]) for place in places]
            ask("which column is the concept?", answers, is_about_ids=True)
        return places[0]

    @cached_property
    def tags(self) -> int:
        """The column that says where the mentions are."""
        if self.concept in self.tagged:
            return self.concept
        if self.layout.producer == "hipe":
            return self._chosen(self.layout.names[self.concept].replace("NEL-", "NE-COARSE-"))
        if (place := self._named("type")) is not None and place in self.tagged:
            return place
        places = self._candidates(self._entities)
        if len(places) > 1:
            answers = [Answer.of(self._examples(place), field=f"type={self.layout.names[place]}") for place in places]
            ask("which column marks the mentions that are linked?", answers)
        return places[0]

    @cached_property
    def further(self) -> dict[str, int]:
        """The columns that options name, and those that may say that a mention does not count."""
        options, layout = self.given.options, self.layout
        said = [*options.unused, *options.fields(SOURCE_FIELDS).values(), *(Rule.of(one).field for one in options.keep)]
        found = {name: place for name in said if (place := place_of(name, layout)) is not None}
        for place in () if layout.producer else self._others:
            is_mark = place in self._of_mentions or fold(layout.names[place]) in names.ROLE_NAMES["negation"]
            if is_mark and place != self.concept and place not in found.values():
                found[layout.names[place]] = place
        return found
