"""An ontology's links between concepts: is-a, and the other relations, which the user may take for parent links."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from evalgraph.rdf.iris import local_name
from evalgraph.readers.tables.header import fold
from evalgraph.readers.thesaurus.facts import Fact

IS_A = "is_a"
_PART_OF = {"partof", "bfo0000050"}


def spellings(*names: str) -> set[str]:
    """Return a relation's folded spellings, so that `part_of`, `part of`, `BFO:0000050` and its IRI all match."""
    found = {fold(spelt) for name in names for spelt in (name, local_name(name))}
    return found | _PART_OF if found & _PART_OF else found


class Link(NamedTuple):
    concept: str
    relation: str
    target: str
    is_stated: bool = True  # False if the link is only part of the concept's definition


def _is_above(ancestor: str, concept: str, parents: Mapping[str, list[str]]) -> bool:
    seen, level = set[str](), {concept}
    while level and ancestor not in seen:
        level = {parent for one in level for parent in parents.get(one, ())} - seen
        seen |= level
    return ancestor in seen


@dataclass
class Relations:
    all: list[Link] = field(default_factory=list)
    names: dict[str, list[str]] = field(default_factory=dict)  # a relation's other names, the most usual first

    def _names(self) -> dict[str, list[str]]:
        relations = dict.fromkeys(link.relation for link in self.all)
        return {one: [*self.names.get(one, ()), local_name(one), one] for one in relations if one != IS_A}

    @property
    def relations(self) -> dict[str, set[str]]:
        """The spellings of each relation in use, by the name to show."""
        return {names[0]: spellings(*names) for names in self._names().values()}

    def facts(self, chosen: tuple[str, ...]) -> list[Fact]:
        """Return the links as facts. The `chosen` relations, from --parent-relation, count as parents beside is-a."""
        known = {relation: spellings(*names) for relation, names in self._names().items()}
        followed = {IS_A, *(relation for relation, spelt in known.items() if spelt & spellings(*chosen))}
        parts = {relation for relation, spelt in known.items() if spelt >= _PART_OF}
        stated = {(link.concept, link.target) for link in self.all if link.relation == IS_A and link.is_stated}
        parents = defaultdict[str, list[str]](list)
        for concept, parent in stated:
            parents[concept].append(parent)
        facts: list[Fact] = []
        for concept, relation, target, is_stated in self.all:
            # A definition often starts from a distant ancestor. As a parent, that would cut the concept's depth short.
            if relation == IS_A and not is_stated and _is_above(target, concept, parents):
                continue
            if relation in followed:
                facts.append((concept, "parent", target, None))
                if (concept, target) not in stated:
                    facts.append((concept, "implied", target, None))
            if is_stated and relation in parts:
                facts.append((concept, "part_of", target, None))
        return facts
