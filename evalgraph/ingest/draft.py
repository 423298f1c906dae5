"""The next state of a store, while a change is being planned."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import polars as pl

from evalgraph.ids.spelling import SpellingsCache
from evalgraph.ids.thesaurus import Thesaurus
from evalgraph.ingest.outcome import Outcome, in_words
from evalgraph.store.catalog import RESULTS_TABLE, Catalog, Entry
from evalgraph.store.contents import Contents
from evalgraph.store.study import Study
from evalgraph.store.tables import LoadTable, held
from evalgraph.store.turtle import MAX_LITERAL_BYTES


class Draft:
    def __init__(self, before: Contents, outcome: Outcome) -> None:
        self.before, self.outcome = before, outcome
        self.text_base = before.catalog.text_base
        self.changed_roles: set[str] = set()  # A source that includes its texts' words also changes `texts`.
        self.spellings = SpellingsCache()
        self._entries = {(entry.role, entry.name): entry for entry in before.catalog.entries}
        self._tables = dict(before.tables)

    @property
    def catalog(self) -> Catalog:
        return Catalog(tuple(self._entries.values()), self.text_base, RESULTS_TABLE in self._tables)

    @property
    def contents(self) -> Contents:
        return Contents(self.catalog, dict(self._tables))

    @cached_property
    def thesaurus(self) -> Thesaurus | None:
        return Study(self.contents).thesaurus

    def study(self) -> Study:
        """Return the study as it would now be."""
        study = Study(self.contents)
        if "thesaurus" in vars(self):  # Reuse the cached one, whose indexes take long to build.
            study.thesaurus = self.thesaurus
        return study

    @property
    def is_rebased(self) -> bool:
        return self.text_base != self.before.catalog.text_base

    def entry(self, role: str, name: str) -> Entry | None:
        return self._entries.get((role, name))

    def table(self, entry: Entry, name: str) -> pl.DataFrame:
        return self._tables[entry.key(name)]()

    def say(self, verb: str, entry: Entry) -> None:
        self.outcome.messages.append(in_words(verb, entry))

    def drop(self, entry: Entry) -> None:
        del self._entries[entry.role, entry.name]
        for key in entry.keys:
            del self._tables[key]
        self.changed_roles.add(entry.role)
        if entry.role == "thesaurus":
            self.thesaurus = None

    def describe(self, entry: Entry) -> None:
        """Change what the catalog says of an entry, and leave its tables."""
        self._entries[entry.role, entry.name] = entry

    def amend(self, entry: Entry, tables: Mapping[str, pl.DataFrame]) -> None:
        """Describe an entry anew, with other tables in place of those from which no graph is made."""
        for key in set(self._entries[entry.role, entry.name].keys) - set(entry.keys):
            del self._tables[key]
        self.describe(entry)
        self._tables |= {entry.key(name): held(table) for name, table in tables.items()}

    def put(self, entry: Entry, tables: Mapping[str, pl.DataFrame | LoadTable], keeping: Sequence[str] = ()) -> None:
        """Replace an entry and its tables, except those named in `keeping`."""
        tables = {**tables, **{name: self._tables[entry.key(name)] for name in keeping}}
        if old := self.entry(entry.role, entry.name):
            self.drop(old)
        self.describe(entry)
        self._tables |= {
            entry.key(name): held(one) if isinstance(one, pl.DataFrame) else one for name, one in tables.items()
        }
        self.changed_roles.add(entry.role)
        if "fields" in tables and (fields := self.table(entry, "fields")).height:
            self.changed_roles.add("texts")
            if (fields["value"].str.len_bytes() > MAX_LITERAL_BYTES).any():
                self.outcome.messages.append(
                    f"A text of {entry.name} is over {MAX_LITERAL_BYTES // 10**6} MB: "
                    "it is kept, but its words are in no graph."
                )

    def put_results(self, results: pl.DataFrame) -> None:
        self._tables.pop(RESULTS_TABLE, None)
        self._tables |= {RESULTS_TABLE: held(results)} if results.height else {}
