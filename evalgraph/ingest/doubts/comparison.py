"""One source's ids beside those of the other side and the thesaurus."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from evalgraph.ids.plain import are_plain
from evalgraph.ingest.doubts.doubt import Doubt
from evalgraph.ingest.gold_spelling import GoldSpelling
from evalgraph.protocol import Protocol
from evalgraph.questions import Answer
from evalgraph.store.catalog import Entry
from evalgraph.store.study import Study

AS_WRITTEN = Answer.of("no: they are meant as written", fold="none")
# This answer has a value of its own, so that no answer to another question changes which ids match.
DIFFERENT = Answer.of("no: they are different ids", fold="exact")


def count_words(ids: pl.DataFrame) -> int:
    return int((~ids["written"].str.contains(r"^\S*\d\S*$")).sum())


def are_numbered(ids: pl.DataFrame) -> bool:
    """Return whether they are codes, apart from the odd word such as `other`."""
    words = count_words(ids)
    return 20 * words <= ids.height or (words == 1 and ids.height > 3)


@dataclass(frozen=True)
class Comparison:
    study: Study
    experts: list[Entry]
    protocol: Protocol | None
    spelling: GoldSpelling
    targets: set[str]  # of the protocol's crosswalk
    ids_of: Callable[[str], pl.DataFrame]  # the `written` ids and their `concept`, for all sources of a role
    reviewed: list[Entry]  # The other sources' questions were asked when they were added.
    source: Entry
    explained: Sequence[str] = ()  # Another question is about these written ids, so they raise no further doubt.

    def without(self, doubts: Sequence[Doubt]) -> "Comparison":
        """Return the comparison in which the ids that these doubts explain raise no further one."""
        explained = [written for one in doubts for written in one.explains]
        return self if explained == list(self.explained) else replace(self, explained=explained)

    @property
    def has_thesaurus(self) -> bool:
        return self.study.catalog.thesaurus is not None

    @property
    def is_expert(self) -> bool:
        return self.source.role == "expert"

    @property
    def other_role(self) -> str:
        return "algorithm" if self.is_expert else "expert"

    @property
    def others(self) -> list[Entry]:
        return self.study.catalog.of("algorithm") if self.is_expert else self.experts

    @cached_property
    def own(self) -> pl.DataFrame:
        return self.study.table(self.source, "ids").drop_nulls("concept")

    @cached_property
    def is_plain(self) -> bool:
        return self.own["cell"].equals(self.own["written"]) and are_plain(self.own["cell"])

    @property
    def theirs(self) -> pl.DataFrame:
        return self.ids_of(self.other_role)

    @cached_property
    def is_shared(self) -> pl.Series:
        """For each of its ids, whether the other side has that concept, or may have it once a question is answered."""
        is_shared = self.own["concept"].is_in(self.theirs["concept"].implode()) | self._is_explained
        alike = [one.pairs["iri"] for one in self.spelling.mismatches(self.source)]
        if self.is_expert and not is_shared.all():
            algorithms = (one for one in self.reviewed if one.role == "algorithm")
            alike += (one.pairs["iri_theirs"] for other in algorithms for one in self.spelling.mismatches(other))
        return is_shared | self.own["concept"].is_in(pl.concat(alike).implode()) if alike else is_shared

    @property
    def _is_explained(self) -> pl.Series:
        return self.own["written"].is_in(pl.Series(self.explained, dtype=pl.String).implode())

    @property
    def unexplained(self) -> pl.DataFrame:
        return self.own.filter(~self._is_explained) if self.explained else self.own

    @cached_property
    def outside(self) -> pl.Series:
        """The ids, as written, that no thesaurus vouches for."""
        is_all_known = self.has_thesaurus and not self.source.sizes["unknownConcepts"]
        return pl.Series(dtype=pl.String) if is_all_known else self.spelling.outside(self.unexplained)["written"]

    @cached_property
    def is_stray(self) -> pl.Series:
        """For each of its ids, whether neither the other side nor a thesaurus has it."""
        return self.own["written"].is_in(self.outside.implode()) & ~self.is_shared

    @cached_property
    def strays(self) -> pl.Series:
        return self.own["written"].filter(self.is_stray)

    @property
    def is_as_written(self) -> bool:
        return "none" in self.source.rules.folds

    @cached_property
    def is_exact(self) -> bool:
        """Whether either side has said that ids which are spelt differently are different."""
        return "exact" in self.spelling.rules(self.source).folds

    @cached_property
    def is_as_meant(self) -> bool:
        """Whether the source has --fold none, or only a crosswalk's targets."""
        is_mapped = bool(self.targets) and self.targets.issuperset(self.own["concept"])
        return is_mapped or self.is_as_written

    @property
    def are_strays_settled(self) -> bool:
        """Beside a thesaurus, an algorithm's unknown ids are its errors, and --unknown may leave out an expert's."""
        is_left_out = self.protocol is not None and self.protocol.drops_unknown
        return (self.has_thesaurus and (is_left_out or not self.is_expert)) or self.is_as_meant

    @property
    def as_errors(self) -> Answer:
        return Answer.of(f"yes, as {'misses' if self.is_expert else 'false alarms'}", fold="none")

    def in_cells_with(self, pattern: str) -> list[str]:
        """Return the written ids of the cells that have this pattern."""
        return self.own["written"].filter(self.own["cell"].str.contains(pattern)).to_list()

    def ask(self, text: str, *answers: Answer, explains: Sequence[str] = ()) -> Doubt:
        return Doubt(self.source, text, answers, explains=explains)

    def stop(self, fault: str, cure: str, explains: Sequence[str] = ()) -> Doubt:
        return Doubt(self.source, f"{fault}; {cure}.", explains=explains)
