"""A change to an algorithm's predictions, and the runs that it gives, just as options or `combine` would."""

import math
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from evalgraph.analysis.advice.exclusion import Exclusion, Outcomes, without
from evalgraph.measures.arrays import Gold, Integers, Run
from evalgraph.measures.combining import Picks, most_specific, votes, weighted_sum
from evalgraph.measures.cutoffs import tuned_cut
from evalgraph.protocol import Cut
from evalgraph.scoring.repeats import Repeats

EVERY_RANK = 2**31 - 1
_COMBINATIONS_KEPT = 4  # Each can be as large as all its members together.


@dataclass(frozen=True)
class Recipe:
    """With no field set, it leaves the algorithm as the protocol has it."""

    excluded: frozenset[int] = frozenset()  # concepts
    members: tuple[str, ...] = ()  # the algorithms to combine, if any
    weights: tuple[float, ...] = ()  # Without these, the members vote.
    threshold: float | None = None  # or the least sum, or the votes needed
    top: int | None = None
    is_specific: bool = False


def cut_at(picks: Picks, cut: Cut) -> Picks:
    picks = picks if cut.top is None else picks.of_rows(picks.rank <= cut.top)
    return picks if cut.threshold is None else picks.of_rows(~(picks.score < cut.threshold))


@dataclass(frozen=True, eq=False)
class Material:
    """The algorithms on some texts, before any cut. A `Recipe` makes runs of them."""

    gold: Gold
    uncut: Mapping[str, Run]  # by the run's name
    repeats: Repeats
    cuts: Mapping[str, Cut] = field(default_factory=dict)  # the protocol's for each run, tuned or not
    by_hand: Mapping[str, Cut] = field(default_factory=dict)  # those that no change may loosen
    general: Cut = Cut()  # what the protocol would do to one more algorithm
    tuned_cut: str | None = None  # as in the protocol
    with_judgements: Callable[[Run], Run] = lambda run: run
    exclusion: Exclusion = field(default_factory=Exclusion)
    has_concepts: bool = True
    can_be_combined: bool = True  # It is not if the protocol would change some of what `combine` writes.
    tuned_for_new: str | None = None  # the kind of cut that --tune-on would choose for one more algorithm
    development: "Material | None" = None  # the same on the texts of --tune-on, unless it is on those itself
    tie_order: Integers | None = None  # each concept's place among equal scores, where the convention goes by ids
    in_open_order: Set[str] = frozenset()  # as in `Setup`

    def picks(self, run: str, recipe: Recipe) -> Picks:
        picks = self.exclusion.remaining(run, self.uncut, recipe.excluded)
        (threshold, top), by_hand = self.cuts.get(run, Cut()), self.by_hand.get(run, Cut())
        if recipe.threshold is not None:
            threshold = max(recipe.threshold, -math.inf if by_hand.threshold is None else by_hand.threshold)
        if recipe.top is not None:
            top = min(recipe.top, by_hand.top or recipe.top)
        return cut_at(picks, Cut(threshold, top))

    def _tuned_cut(self, picks: Picks) -> Cut:
        at = tuned_cut(self._as_run(picks), str(self.tuned_for_new))
        return Cut() if math.isnan(at) else Cut(top=int(at)) if self.tuned_for_new == "top" else Cut(at)

    def _tuned_anew(self, run: str, excluded: frozenset[int]) -> Recipe:
        """Return a member without these concepts, with the cut that --tune-on then gives it."""
        by_hand, development = self.by_hand.get(run, Cut()), self.development or self
        if not (excluded and self.tuned_for_new) or getattr(by_hand, self.tuned_for_new) is not None:
            return Recipe(excluded)
        cut = development._tuned_cut(cut_at(development.exclusion.remaining(run, development.uncut, excluded), by_hand))
        if cut == Cut():  # Nothing is left to tune on, so the earlier tuned cut must go too.
            cut = Cut(top=EVERY_RANK) if self.tuned_for_new == "top" else Cut(-math.inf)
        return Recipe(excluded, threshold=cut.threshold, top=cut.top)

    def _combination(self, members: tuple[str, ...], weights: tuple[float, ...], excluded: frozenset[int]) -> Picks:
        # A cut at a rank lets other picks move up, and a tuned one moves itself. Else the concepts can go afterwards.
        has_fixed_picks = not (self.tuned_cut or any(cut.top for cut in self.cuts.values()))
        if excluded and has_fixed_picks and self.exclusion.names_scored_concepts:
            return without(self._combination(members, weights, frozenset()), excluded)
        return self._combined(members, weights, excluded)

    @cached_property
    def _combined(self) -> Callable[[tuple[str, ...], tuple[float, ...], frozenset[int]], Picks]:
        @lru_cache(_COMBINATIONS_KEPT)
        def combined(members: tuple[str, ...], weights: tuple[float, ...], excluded: frozenset[int]) -> Picks:
            names, weight_of = sorted(members), dict(zip(members, weights, strict=False))
            each = [[self.picks(run, self._tuned_anew(run, excluded)) for run in self.repeats[name]] for name in names]
            return weighted_sum(each, [weight_of[name] for name in names]) if weights else votes(each)

        return combined

    def _untuned_combination(self, recipe: Recipe) -> Picks:
        picks = cut_at(self._combination(recipe.members, recipe.weights, recipe.excluded), Cut(recipe.threshold))
        if self.tie_order is not None:
            picks = picks.of_rows(np.lexsort((self.tie_order[picks.concept], -picks.score, picks.place)))
        hierarchy = self.gold.hierarchy() if recipe.is_specific else None
        general = self.general if recipe.weights else Cut(top=self.general.top)  # A threshold is not about votes.
        return cut_at(most_specific(picks, hierarchy) if hierarchy else picks, general)

    def _of_members(self, recipe: Recipe) -> Picks:
        """The file of `combine` is one more algorithm, so --tune-on gives it a cut of its own."""
        picks = self._untuned_combination(recipe)
        if not self.tuned_for_new:
            return picks
        development = self.development or self
        own = development._untuned_combination(recipe) if self.development else picks
        return cut_at(picks, development._tuned_cut(own))

    def _as_run(self, picks: Picks) -> Run:
        text, span = self.gold.matching.text_and_span(picks.place)
        return self.with_judgements(Run(self.gold, text, picks.concept, picks.score, picks.rank, span=span))

    def runs(self, algorithm: str, recipe: Recipe) -> list[Run]:
        """Return a run for each repeat. Combining gives a single one."""
        each = (
            [self._of_members(recipe)]
            if recipe.members
            else [self.picks(run, recipe) for run in self.repeats[algorithm]]
        )
        return list(map(self._as_run, each))

    def outcomes(self, algorithm: str) -> Outcomes:
        """Return how the algorithm's own picks fare, in all its repeats together."""
        each = map(self.exclusion.outcomes, self.repeats[algorithm], self.runs(algorithm, Recipe()))
        return Outcomes(*map(np.concatenate, zip(*each, strict=True)))
