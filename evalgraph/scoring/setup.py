"""Who is compared with whom, and on what."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from evalgraph.protocol import Cut, Protocol
from evalgraph.scoring.concept_files import ConceptFiles
from evalgraph.scoring.selection import Selection
from evalgraph.scoring.within import Within
from evalgraph.store.catalog import Entry


@dataclass(frozen=True)
class Setup:
    protocol: Protocol
    experts: tuple[Entry, ...]  # those who make the gold
    algorithms: tuple[Entry, ...]
    within: Within | None = None
    selection: Selection | None = None
    graded_out: tuple[str, ...] = ()  # texts with a grade too low for the gold, which a convention counts as judged
    tuned: Mapping[str, float] = field(default_factory=dict)  # the threshold or k that tuning gives each source
    judges: tuple[Entry, ...] = ()  # all in the store, which count only under --judged
    files: ConceptFiles = field(default_factory=ConceptFiles)

    @property
    def sources(self) -> tuple[Entry, ...]:
        return *self.experts, *self.algorithms

    @property
    def in_open_order(self) -> set[str]:
        """Return the algorithms whose order of concepts is an open question, so that no k can be chosen for them."""
        return {one.name for one in self.algorithms if one.reading.questions_for(["order"])}

    def cut_of(self, source: Entry) -> Cut:
        if source.role == "expert":  # Cuts apply only to predictions.
            return Cut()
        names, protocol = (source.name, source.competitor), self.protocol
        by_hand = Cut(protocol.threshold.of(*names), protocol.top.of(*names))
        if (tuned := self.tuned.get(source.name)) is None:
            return by_hand
        return by_hand._replace(top=int(tuned)) if protocol.tune == "top" else by_hand._replace(threshold=tuned)
