"""The gold and an algorithm's predictions, with texts and concepts numbered from 0."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from evalgraph.protocol import Convention

if TYPE_CHECKING:
    from evalgraph.measures.estimate import Estimate
    from evalgraph.measures.hierarchy import Hierarchy

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def ratio(numerator: Any, denominator: Any) -> Floats:
    """Division in which 0 / 0 is NaN, which stands for "undefined" throughout."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.divide(numerator, denominator), dtype=float)


def running_total(values: NDArray[Any], groups: Integers) -> Floats:
    """The cumulative sum within each group. Equal groups must stand together."""
    totals = np.cumsum(values, dtype=float)
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    return np.asarray(totals - np.repeat((totals - values)[starts], np.diff(starts, append=len(groups))))


@dataclass(frozen=True, eq=False)
class Gold:
    """The gold's pairs of text and concept, and what else every algorithm is judged under."""

    text_count: int
    known: Flags  # for each concept in use, whether the thesaurus has it
    concept_count: int | None  # N
    text: Integers
    concept: Integers
    rules: Convention = field(default_factory=Convention)
    hierarchy: Callable[[], "Hierarchy | None"] = lambda: None
    training: tuple[int, Floats] | None = None  # the number of training texts, and of those with each concept
    information: Floats | None = None  # a weight for each node of the hierarchy

    def keys(self, text: Integers, concept: Integers) -> Integers:
        return text.astype(np.int64) * len(self.known) + concept

    @cached_property
    def sorted_keys(self) -> Integers:
        """With one past all others at the end, so that every search lands on something."""
        return np.append(np.sort(self.keys(self.text, self.concept)), np.iinfo(np.int64).max)

    def per_text(self, text: Integers, weights: NDArray[Any] | None = None) -> Floats:
        return np.bincount(text, weights, self.text_count).astype(float)

    @cached_property
    def sizes(self) -> Floats:
        return self.per_text(self.text)

    @cached_property
    def frequencies(self) -> Integers:
        return np.bincount(self.concept, minlength=len(self.known))

    def of_texts(self, chosen: Flags) -> "Gold":
        kept = chosen[self.text]
        text = (np.cumsum(chosen) - 1)[self.text[kept]]
        return replace(self, text_count=int(chosen.sum()), text=text, concept=self.concept[kept])

    def of_concepts(self, chosen: Flags, concept_count: int | None) -> "Gold":
        kept = chosen[self.concept]
        return replace(self, concept_count=concept_count, text=self.text[kept], concept=self.concept[kept])


@dataclass(frozen=True, eq=False)
class Run:
    """Predictions in order of text and rank. A missing score is NaN.

    Counts are arrays of four rows: TP, FP, FN and TN. `counted` supplies the store's own. It is absent
    where the store holds no such run: for a baseline, a part of a run, or its first k.
    """

    gold: Gold
    text: Integers
    concept: Integers
    score: Floats
    rank: Integers
    counted: Callable[[str], Floats] | None = None
    estimates: "dict[object, Estimate]" = field(default_factory=dict, init=False)  # by measure, once computed

    @cached_property
    def hit(self) -> Flags:
        wanted, offered = self.gold.sorted_keys, self.gold.keys(self.text, self.concept)
        return np.asarray(wanted[np.searchsorted(wanted, offered)] == offered)

    @property
    def missed(self) -> Flags:
        """For each pair of the gold, whether this run lacks it."""
        gold = self.gold
        return ~np.isin(gold.keys(gold.text, gold.concept), gold.keys(self.text, self.concept)[self.hit])

    @property
    def is_scored(self) -> bool:
        return not np.isnan(self.score).all()

    def _rows(self, kept: Flags, gold: Gold) -> "Run":
        return Run(gold, self.text[kept], self.concept[kept], self.score[kept], self.rank[kept])

    def first(self, k: int | None) -> "Run":
        return self if k is None else self._rows(self.rank <= k, self.gold)

    def of_texts(self, chosen: Flags, gold: Gold) -> "Run":
        part = self._rows(chosen[self.text], gold)
        return replace(part, text=(np.cumsum(chosen) - 1)[part.text])

    def of_concepts(self, chosen: Flags, gold: Gold) -> "Run":
        return self._rows(chosen[self.concept], gold)

    def tally_by_text(self, kept: Flags | bool = True) -> Floats:
        """The counts that the rows themselves give, or some of them."""
        gold = self.gold
        tp, fp = gold.per_text(self.text, self.hit & kept), gold.per_text(self.text, ~self.hit & kept)
        in_thesaurus = gold.per_text(gold.text, gold.known[gold.concept])
        in_thesaurus += gold.per_text(self.text, ~self.hit & kept & gold.known[self.concept])
        concepts = np.nan if gold.concept_count is None else gold.concept_count
        return np.stack([tp, fp, gold.sizes - tp, concepts - in_thesaurus])

    @cached_property
    def by_text(self) -> Floats:
        return self.counted("text") if self.counted else self.tally_by_text()

    @property
    def by_concept(self) -> Floats:
        """Counts for the concepts that occur in the gold or the predictions."""
        if self.counted:
            return self.counted("concept")
        gold = self.gold
        tp, fp = (np.bincount(self.concept, hit, len(gold.known)) for hit in (self.hit, ~self.hit))
        has_tn = gold.known & (gold.concept_count is not None)
        tn = np.where(has_tn, gold.text_count - gold.frequencies - fp, np.nan)
        return np.stack([tp, fp, gold.frequencies - tp, tn])[:, gold.frequencies + fp > 0]
