"""The gold and an algorithm's predictions, with texts and concepts numbered from 0."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from evalgraph.conventions import Convention
from evalgraph.measures.matching import Links, Matching, Pairing

if TYPE_CHECKING:
    import polars as pl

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
    """The gold's (text, concept) pairs, with the settings under which every algorithm is scored."""

    text_count: int
    known: Flags  # for each concept in use, whether the thesaurus has it
    concept_count: int | None  # N, the number of possible concepts
    text: Integers
    concept: Integers
    rules: Convention = field(default_factory=Convention)
    hierarchy: Callable[[], "Hierarchy | None"] = lambda: None
    training: tuple[int, Floats] | None = None  # the number of training texts, and of those with each concept
    information: Floats | None = None  # a weight for each node of the hierarchy
    matching: Matching = field(default_factory=Matching)
    span: Integers | None = None  # below the level of texts
    grade: Floats | None = None
    with_every_grade: "Callable[[], Gold] | None" = None  # the graded gold, ignoring --min-grade; None if ungraded
    has_judgements: bool = False
    why_no_spans: Callable[[], str | None] = lambda: "it needs spans."

    @property
    def links(self) -> Links:
        return Links(self.text if self.span is None else self.span, self.concept)

    @cached_property
    def counted(self) -> Flags:
        """Return a mask of the rows that count: all, or one per mention if its several ids are one item."""
        return self.matching.counted_rows(self.links)

    @property
    def size(self) -> int:
        return int(self.counted.sum())

    def keys(self, text: Integers, concept: Integers) -> Integers:
        return text.astype(np.int64) * len(self.known) + concept

    @cached_property
    def sorted_keys(self) -> tuple[Integers, Integers]:
        """Return the rows and their keys in order of key, ending in a sentinel that keeps a search in bounds."""
        keys = np.append(self.keys(self.text, self.concept), np.iinfo(np.int64).max)
        rows = np.argsort(keys).astype(np.int32)
        return rows, keys[rows]

    def per_text(self, text: Integers, weights: NDArray[Any] | None = None) -> Floats:
        return np.bincount(text, weights, self.text_count).astype(float)

    @cached_property
    def sizes(self) -> Floats:
        return self.per_text(self.text, self.counted)

    @cached_property
    def frequencies(self) -> Integers:
        return np.bincount(self.concept, minlength=len(self.known))

    def of_rows(self, kept: Flags, same_part: "Callable[[Gold], Gold] | None" = None) -> "Gold":
        """Return the gold with only the kept rows. `same_part` applies the same selection to `with_every_grade`."""
        graded = self.with_every_grade
        return replace(
            self,
            text=self.text[kept],
            concept=self.concept[kept],
            span=None if self.span is None else self.span[kept],
            grade=None if self.grade is None else self.grade[kept],
            with_every_grade=(lambda: same_part(graded())) if graded and same_part else None,
        )

    def of_texts(self, chosen: Flags) -> "Gold":
        part = self.of_rows(chosen[self.text], lambda other: other.of_texts(chosen))
        return replace(part, text_count=int(chosen.sum()), text=(np.cumsum(chosen) - 1)[part.text])

    def of_concepts(self, chosen: Flags, concept_count: int | None) -> "Gold":
        part = self.of_rows(chosen[self.concept], lambda other: other.of_concepts(chosen, concept_count))
        return replace(part, concept_count=concept_count)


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
    span: Integers | None = None  # only at span levels, where `rank` counts within the span
    as_mentions: "Callable[[], Run] | None" = None  # the same source at --level mention; None at that level
    judgement: Floats | None = None  # the judges' mean for each row, or NaN
    estimates: "dict[object, Estimate]" = field(default_factory=dict, init=False)  # a cache, by measure
    errors: "dict[bool, pl.DataFrame]" = field(default_factory=dict, init=False)  # the cache of `errors_of_run`

    @property
    def links(self) -> Links:
        return Links(self.text if self.span is None else self.span, self.concept)

    @cached_property
    def pairing(self) -> Pairing:
        return self.gold.matching.pair(self)

    @cached_property
    def hit(self) -> Flags:
        return self.pairing.partner >= 0

    @property
    def alarm(self) -> Flags:
        return self.pairing.alarm

    @property
    def missed(self) -> Flags:
        """Return a mask of the gold's rows that this run lacks."""
        return self.pairing.missed

    def outcomes(self) -> list[tuple[Integers, Integers]]:
        """Return the texts and concepts of the hits, of the false alarms, and of the misses."""
        own = [(self.text[rows], self.concept[rows]) for rows in (self.hit, self.alarm)]
        return [*own, (self.gold.text[self.missed], self.gold.concept[self.missed])]

    def steps(self, priority: Floats) -> tuple[NDArray[Any], NDArray[Any]]:
        return self.gold.matching.steps(self, priority)

    @property
    def is_scored(self) -> bool:
        return not np.isnan(self.score).all()

    def of_rows(self, kept: Flags, gold: Gold, same_part: "Callable[[Run], Run] | None" = None) -> "Run":
        """Return the run with only the kept rows. `same_part` applies the same selection to `as_mentions`."""
        at = np.flatnonzero(kept)
        span, whole = None if self.span is None else self.span[at], self.as_mentions
        as_mentions = (lambda: same_part(whole())) if whole and same_part else None
        rows = self.text[at], self.concept[at], self.score[at], self.rank[at]
        return Run(gold, *rows, None, span, as_mentions, None if self.judgement is None else self.judgement[at])

    def first(self, k: int | None) -> "Run":
        return self if k is None else self.of_rows(self.rank <= k, self.gold, lambda other: other.first(k))

    def of_texts(self, chosen: Flags, gold: Gold) -> "Run":
        part = self.of_rows(chosen[self.text], gold, lambda other: other.of_texts(chosen, other.gold.of_texts(chosen)))
        return replace(part, text=(np.cumsum(chosen) - 1)[part.text])

    def of_concepts(self, chosen: Flags, gold: Gold) -> "Run":
        return self.of_rows(
            chosen[self.concept], gold, lambda other: other.of_concepts(chosen, other.gold.of_concepts(chosen, None))
        )

    def tally_by_text(self) -> Floats:
        """Count TP, FP, FN and TN for each text from the arrays, without the store."""
        gold, alarm = self.gold, self.alarm
        tp, fp = gold.per_text(self.text, self.hit), gold.per_text(self.text, alarm)
        in_thesaurus = gold.per_text(gold.text, gold.known[gold.concept])
        in_thesaurus += gold.per_text(self.text, alarm & gold.known[self.concept])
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
        gold, size = self.gold, len(self.gold.known)
        tp, fp = (np.bincount(self.concept, rows, size) for rows in (self.hit, self.alarm))
        fn = np.bincount(gold.concept, self.missed, size)
        has_tn = gold.known & (gold.concept_count is not None)
        tn = np.where(has_tn, gold.text_count - gold.frequencies - fp, np.nan)
        return np.stack([tp, fp, fn, tn])[:, self.occurring]

    @property
    def occurring(self) -> Flags:
        """For each concept, whether the gold or the predictions have it."""
        return self.gold.frequencies + np.bincount(self.concept, minlength=len(self.gold.known)) > 0
