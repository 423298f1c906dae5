"""What a study already knows, as evidence for which of a new input's fields holds what."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import polars as pl

from evalgraph.errors import InputError
from evalgraph.ids.resolve import OUTSIDE, IdRules, Resolver
from evalgraph.ids.text_spelling import text_respellings
from evalgraph.ids.thesaurus import Thesaurus
from evalgraph.ingest.new_thesaurus import NewThesaurus
from evalgraph.rdf.iris import ICD_10, shown_concepts
from evalgraph.readers.fields.evidence import Evidence, Fit
from evalgraph.readers.fields.values import ids_in, shapes
from evalgraph.store.catalog import SOURCE_ROLES
from evalgraph.store.study import Study

_CELLS_TRIED = 60
_LONGEST_CELL = 2_000


def loose(identifier: str) -> str:
    """An id without what two tools commonly disagree on: case, prefix, dots and leading zeros."""
    bare = re.split(r"[:/#]|(?<=[A-Za-z]{2})_(?=[A-Z]?\d)", identifier.strip("<>"))[-1].casefold()
    return bare.removesuffix(".0").replace(".", "").lstrip("0")


def _forms(ids: set[str]) -> set[str]:
    """Return the ids' shapes. All of ICD-10's codes have one more in common, since a small gold lacks some letters."""
    return shapes(ids) | {"ICD-10" for one in ids if re.fullmatch(ICD_10, one)}


class Known:
    """The store as it was, and what this command has read so far. Nothing is loaded until a reader asks."""

    def __init__(
        self, held: Callable[[], Study | None], new: NewThesaurus | None = None, is_whole: bool = False
    ) -> None:
        """Where the inputs are the whole study, what the store holds has no say in how they are read."""
        self._open, self._new_thesaurus, self._is_whole = held, new, is_whole
        self._new: dict[tuple[str, str], tuple[pl.Series, pl.Series]] = {}

    @cached_property
    def held(self) -> Study | None:
        return self._open()

    @property
    def _study(self) -> Study | None:
        return None if self._is_whole else self.held

    @cached_property
    def thesaurus(self) -> Thesaurus | None:
        old = self.held if (new := self._new_thesaurus) else self._study
        if new and not new.is_in_store_as(old.catalog.thesaurus if old else None):
            return new.read[0]
        return old.thesaurus if old else None

    def add(self, role: str, name: str, texts: pl.Series, cells: pl.Series) -> None:
        self._new[role, name] = texts.unique(maintain_order=True), cells.drop_nulls().unique(maintain_order=True)

    def of(self, *roles: str) -> list[tuple[pl.Series, pl.Series]]:
        """The text ids and concept cells of each entry in these roles."""
        found = [value for (role, _), value in self._new.items() if role in roles]
        for entry in self._study.catalog.of(*roles) if self._study else ():
            if self._study and (entry.role, entry.name) not in self._new:
                if entry.role in SOURCE_ROLES:
                    found.append((self._study.table(entry, "texts")["id"], self._study.table(entry, "ids")["written"]))
                else:
                    found.append((self._study.table(entry, "fields")["text"], pl.Series(dtype=pl.String)))
        return found


class StudyEvidence(Evidence):
    """For one role. A source of the same role is none: it may be the misread one that is being replaced."""

    def __init__(self, known: Known, role: str, rules: IdRules) -> None:
        self._known, self._role, self._rules = known, role, replace(rules, trust=None, prose=False)
        self._other_role = "expert" if role == "algorithm" else "algorithm"

    @property
    def is_firm(self) -> bool:
        return self._role == "algorithm" or self._known.thesaurus is not None

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(self._known.thesaurus, self._rules)

    @cached_property
    def _others(self) -> pl.Series:
        return pl.concat(
            [pl.Series(dtype=pl.String), *(cells for _, cells in self._known.of(self._other_role))]
        ).unique(maintain_order=True)

    @cached_property
    def _loose_others(self) -> set[str]:
        return set(map(loose, {*self._others, *ids_in(self._others)}))

    @cached_property
    def _shapes(self) -> set[str]:
        thesaurus = self._known.thesaurus
        known = [
            self._others,
            *([shown_concepts(thesaurus.concepts), thesaurus.of_kind("code")["value"]] if thesaurus else []),
        ]
        return _forms(ids_in(pl.concat(cells.gather_every(cells.len() // 2_000 + 1) for cells in known)))

    def _resolved(self, cells: pl.Series) -> pl.DataFrame | None:
        """Return None if a cell has a broken IRI, which reading the field would name."""
        try:
            return self._resolver.resolve(cells.to_frame("concept").with_columns(file=pl.lit(""), line=None))
        except InputError:
            return None

    def ids(self, cells: pl.Series) -> pl.DataFrame:
        return super().ids(cells) if (ids := self._resolved(cells)) is None else ids

    def concepts(self, cells: pl.Series) -> Fit | None:
        thesaurus = self._known.thesaurus
        tried = (
            cells.filter(cells.str.len_bytes() <= _LONGEST_CELL)
            .str.strip_chars()
            .unique(maintain_order=True)
            .head(_CELLS_TRIED)
        )
        if cells.is_empty() or (thesaurus is None and self._others.is_empty()):
            return None
        tried = tried.str.replace(r"^(\d+)\.0+$", "${1}").append(tried.filter(tried.str.ends_with(".0")))
        if (ids := self._resolved(tried)) is None or (ids := ids.drop_nulls("concept")).is_empty():
            return Fit.ALIKE
        if thesaurus:
            found = ids.filter(~pl.col("status").is_in(OUTSIDE))["status"]
            if 4 * found.len() >= ids.height:
                return Fit.LABELS if 2 * (found == "label").sum() > found.len() else Fit.IDS
        elif 10 * sum(loose(one) in self._loose_others for one in ids["written"]) >= ids.height:
            return Fit.IDS
        return Fit.NONE if self._shapes.isdisjoint(_forms(set(ids["written"]))) else Fit.ALIKE

    def meanings(self, cells: pl.Series) -> pl.Series:
        if self._known.thesaurus is None or (ids := self._resolved(cells)) is None:
            return cells
        known = ids.filter(
            pl.col("cell").is_unique(), pl.col("status").is_in(["known", "respelt", "remapped", "label"])
        )
        return cells.replace(known["cell"], known["concept"])

    def is_label(self, cell: str) -> bool:
        return bool((thesaurus := self._known.thesaurus) and thesaurus.lookup.by_label(cell))

    @cached_property
    def _texts(self) -> pl.Series:
        return pl.concat([pl.Series(dtype=pl.String), *(ids for ids, _ in self._known.of("texts", self._other_role))])

    def texts(self, ids: pl.Series) -> bool | None:
        return bool(ids.is_in(self._texts.implode()).any()) if self._texts.len() else None

    @cached_property
    def _distinct_texts(self) -> pl.Series:
        return self._texts.unique()

    def respells_to_texts(self, ids: pl.Series) -> bool:
        return bool(self._texts.len() and text_respellings(ids.drop_nulls().unique(), self._distinct_texts))
