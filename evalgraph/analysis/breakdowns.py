"""Breaking the figures down: by branch or depth, by frequency in the gold, or by a field of the texts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import listing
from evalgraph.levels import Feature, Level
from evalgraph.measures.arrays import Flags, Gold, Integers, Run
from evalgraph.measures.baselines import NOTHING
from evalgraph.scoring.scored_study import ScoredStudy
from evalgraph.scoring.selection import field_named
from evalgraph.store.catalog import Entry

if TYPE_CHECKING:
    from evalgraph.measures.hierarchy import Hierarchy

NO_BRANCH, UNKNOWN, NO_VALUE = "(no branch)", "(unknown)", "(none)"
_FREQUENCY_BANDS = {"0": 0, "1": 1, "2–4": 2, "5–19": 5, "20–99": 20, "100+": 100}


@dataclass(frozen=True)
class Group:
    name: str
    gold: Gold
    part_of: Callable[[Run], Run]
    # The members are a mask of texts, a mask of concepts, or a function from a run to masks of its and the gold's rows.
    texts: Flags | None = None
    concepts: Flags | None = None
    rows: Callable[[Run], tuple[Flags, Flags]] | None = None


@dataclass(frozen=True)
class ConceptSet:
    name: str
    chosen: Flags  # among the concepts in use
    size: int  # in the whole thesaurus
    node: int | None = None  # the top of a branch


def hierarchy_of(scored: ScoredStudy, what: str) -> "Hierarchy":
    if (hierarchy := scored.concepts.hierarchy) is None:
        cure = (
            "this roll-up leaves none"
            if scored.protocol.roll_up is not None
            else "add a thesaurus whose concepts have parents"
        )
        raise InputError(f"{what} a hierarchy; {cure}.")
    return hierarchy


def _countable(scored: ScoredStudy) -> Flags:
    """Return a mask of the hierarchy's nodes that count towards N."""
    concepts, within = scored.concepts, scored.setup.within
    return concepts.is_declared & (concepts.nodes.is_in(within.concepts.implode()).to_numpy() if within else True)


def branches(scored: ScoredStudy) -> list[ConceptSet]:
    """The top branches, then the concepts that lie in none, then those outside the thesaurus."""
    from evalgraph.measures.branches import top_branches

    gold, concepts = scored.gold, scored.concepts
    # A listed concept stands for all that was below it, even if none of that is listed.
    found = top_branches(hierarchy_of(scored, "Branches need"), gold, scored.setup.files.roll_up is not None)
    described = scored.study.describe(concepts.nodes.gather([branch.node for branch in found]))
    label = pl.coalesce("label", "concept")
    names = described.select(pl.when(label.is_duplicated()).then(label + " (" + pl.col("code") + ")").otherwise(label))
    is_concept = _countable(scored)
    sets, placed = [], np.zeros(len(is_concept), bool)
    for name, branch in zip(names.to_series(), found, strict=True):
        inside = np.zeros(len(is_concept), bool)
        inside[branch.members] = is_concept[branch.members]
        sets.append(ConceptSet(name, inside[: len(gold.known)], int(inside.sum()), branch.node))
        placed |= inside
    rest = ConceptSet(NO_BRANCH, gold.known & ~placed[: len(gold.known)], (gold.concept_count or 0) - int(placed.sum()))
    return [*sets, rest, ConceptSet(UNKNOWN, ~gold.known, 0)]


def _depths(scored: ScoredStudy) -> list[ConceptSet]:
    gold, depth = scored.gold, hierarchy_of(scored, "Depths need").depth
    sizes = np.bincount(depth[_countable(scored)], minlength=2)
    sizes[1] = (gold.concept_count or 0) - sizes[2:].sum()  # A concept without any link is a root too.
    own = depth[: len(gold.known)] * gold.known
    sets = [ConceptSet(str(number), own == number, int(sizes[number])) for number in range(1, len(sizes))]
    return [*sets, ConceptSet(UNKNOWN, ~gold.known, 0)]


def _frequency_bands(scored: ScoredStudy) -> list[ConceptSet]:
    gold = scored.gold
    band = np.searchsorted(list(_FREQUENCY_BANDS.values()), gold.frequencies, side="right") - 1
    sizes = np.bincount(band[gold.known], minlength=len(_FREQUENCY_BANDS))
    sizes[0] = (gold.concept_count or 0) - sizes[1:].sum()
    return [ConceptSet(name, band == n, int(sizes[n])) for n, name in enumerate(_FREQUENCY_BANDS)]


def _of_concepts(scored: ScoredStudy, name: str, chosen: Flags, size: int | None) -> Group:
    gold = scored.gold.of_concepts(chosen, size)
    return Group(name, gold, partial(Run.of_concepts, chosen=chosen, gold=gold), concepts=chosen)


def _of_texts(scored: ScoredStudy, name: str, chosen: Flags) -> Group:
    gold = scored.gold.of_texts(chosen)
    return Group(name, gold, partial(Run.of_texts, chosen=chosen, gold=gold), texts=chosen)


def _concept_groups(scored: ScoredStudy, sets: list[ConceptSet]) -> Iterator[Group]:
    occurs = scored.gold.frequencies > 0
    for run in scored.runs().values():
        occurs[run.concept] = True
    for concepts in sets:
        if occurs[concepts.chosen].any():
            size = None if scored.gold.concept_count is None else concepts.size
            if size is not None and size < np.count_nonzero(occurs & concepts.chosen & scored.gold.known):
                raise InputError(
                    f"--concept-count {scored.gold.concept_count} is less than the thesaurus's branches hold; "
                    "leave it out."
                )
            yield _of_concepts(scored, concepts.name, concepts.chosen, size)


def _text_groups(scored: ScoredStudy, field: str) -> Iterator[Group]:
    names, found = scored.study.group_fields, field_named(scored.study, field)
    if not found:
        choices = listing([*groupings_at(scored.level), *names], 30)
        raise InputError(f"--breakdown {field!r} is no column of the texts; the choices are {choices}.")
    values = scored.study.text_fields.filter(field=found).select("text", "value")
    members = scored.texts.table.with_row_index("number").join(values, on="text", how="left")
    for name, numbers in members.group_by("value").agg("number").sort("value", nulls_last=True).iter_rows():
        chosen = np.zeros(scored.gold.text_count, bool)
        chosen[numbers] = True
        yield _of_texts(scored, name or NO_VALUE, chosen)


def _own_types(scored: ScoredStudy, gold_types: pl.Series, run: Run, source: Entry) -> pl.Series:
    """Return each prediction's type: the gold's for a hit, else its own, else an overlapping gold mention's."""
    mentions, span, wanted = scored.arrays.mentions, run.links.place, run.gold.links.place
    paired = np.full(mentions.table.height, -1)
    paired[span[run.hit]] = wanted[run.pairing.partner[run.hit]]
    touched = np.full(len(span), -1)
    own, other = mentions.spans.overlapping(span, wanted)
    touched[own] = wanted[other]

    def of_gold(spans: Integers) -> pl.Series:
        return gold_types.gather(pl.Series(spans).replace(-1, None))

    types = of_gold(paired[span]).fill_null(mentions.types((source,)).gather(span)).fill_null(of_gold(touched))
    return types.fill_null(NO_VALUE)


def _type_groups(scored: ScoredStudy) -> Iterator[Group]:
    given = scored.arrays.mentions.types(scored.setup.experts)
    if not given.count():
        raise InputError("--breakdown type needs the mentions' types, and no expert gives any; see --field type=NAME.")
    gold_types, runs = given.fill_null(NO_VALUE), scored.runs()
    of_gold = gold_types.gather(scored.gold.links.place)
    of_runs = {runs[one.name]: _own_types(scored, gold_types, runs[one.name], one) for one in scored.algorithms}
    spellings = pl.concat([of_gold.unique().sort(), *(types.unique().sort() for types in of_runs.values())])
    names = {name.lower(): name for name in reversed(spellings.to_list())}

    def rows(folded: str, run: Run) -> tuple[Flags, Flags]:
        own = of_runs.get(run, of_gold.clear())  # a baseline has no rows
        return (own.str.to_lowercase() == folded).to_numpy(), (of_gold.str.to_lowercase() == folded).to_numpy()

    def part_of(folded: str, gold: Gold, run: Run) -> Run:
        return run.of_rows(rows(folded, run)[0], gold)

    for folded in sorted(names):
        gold = scored.gold.of_rows((of_gold.str.to_lowercase() == folded).to_numpy())
        yield Group(names[folded], gold, partial(part_of, folded, gold), rows=partial(rows, folded))


class _Grouping(NamedTuple):
    needs: Feature
    groups: Callable[[ScoredStudy], Iterator[Group]]


_GROUPINGS = {
    "branch": _Grouping("concepts", lambda scored: _concept_groups(scored, branches(scored))),
    "depth": _Grouping("concepts", lambda scored: _concept_groups(scored, _depths(scored))),
    "type": _Grouping("spans", _type_groups),
    "frequency": _Grouping("concepts", lambda scored: _concept_groups(scored, _frequency_bands(scored))),
}


def groupings_at(level: Level) -> list[str]:
    """Return the breakdowns that the level has, besides those by a field of the texts."""
    return [name for name, grouping in _GROUPINGS.items() if not level.why_not(grouping.needs)]


def groups(scored: ScoredStudy, breakdown: str | None) -> Iterator[Group]:
    """A field of the texts may be called like a grouping. `texts:` before its name says that it is meant."""
    if breakdown is None:
        return iter([Group("", scored.gold, lambda run: run)])
    if breakdown in groupings_at(scored.level):
        return _GROUPINGS[breakdown].groups(scored)
    if breakdown in _GROUPINGS and not field_named(scored.study, breakdown):
        scored.level.require(f"--breakdown {breakdown}", _GROUPINGS[breakdown].needs)
    return _text_groups(scored, breakdown.removeprefix("texts:"))


def merged(scored: ScoredStudy, name: str, some: list[Group]) -> Group:
    """Return one group with the members of several groups of one breakdown. It has no true negatives."""
    if texts := [group.texts for group in some if group.texts is not None]:
        return _of_texts(scored, name, np.logical_or.reduce(texts))
    if concepts := [group.concepts for group in some if group.concepts is not None]:
        return _of_concepts(scored, name, np.logical_or.reduce(concepts), None)

    def rows(run: Run) -> tuple[Flags, Flags]:
        own, of_gold = zip(*(group.rows(run) for group in some if group.rows), strict=True)
        return np.logical_or.reduce(own), np.logical_or.reduce(of_gold)

    gold = scored.gold.of_rows(rows(scored.baselines[NOTHING])[1])
    return Group(name, gold, lambda run: run.of_rows(rows(run)[0], gold), rows=rows)
