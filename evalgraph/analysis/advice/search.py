"""Choosing each change's settings on some of the texts. The work grows linearly with the algorithms."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from evalgraph.analysis.advice.exclusion import Outcomes
from evalgraph.analysis.advice.recipes import EVERY_RANK, Material, Recipe
from evalgraph.measures.arrays import Floats, Integers, Run
from evalgraph.measures.combining import by_majority
from evalgraph.measures.cutoffs import BestCut, best_thresholds
from evalgraph.measures.declaration import Measure
from evalgraph.measures.estimate import Estimate
from evalgraph.measures.mix_ups import joined
from evalgraph.measures.rates import f_beta
from evalgraph.measures.repeats import Repeated

# A concept is nearly always wrong if it is picked this often, and is right in at most this share of the cases.
LEAST_PICKS, MOST_RIGHT = 5, 0.1
MOST_VOTERS, MOST_ADDED = 30, 3
_WEIGHTS = (1 / 3, 1, 3)  # of another algorithm's scores, once they are on the same scale
_THRESHOLDS_TRIED, _TOPS_TRIED = 20, (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50, 75, 100, 200, 500)


class Candidate(NamedTuple):
    recipe: Recipe
    merit: float  # the measure on the texts that it is chosen on, so that higher is better


def _best(candidates: Iterable[Candidate]) -> Candidate:
    """The first wins a tie, and rounding errors break none."""
    return max(candidates, key=lambda one: round(one.merit, 12))


class Search:
    """Each `lesson` is a row of `taught_by`, which marks the folds that a choice may look at."""

    def __init__(self, material: Material, algorithm: str, measure: Measure, fold: Integers, taught_by: Floats) -> None:
        self._material, self._algorithm, self._measure = material, algorithm, measure
        self._fold, self._taught_by = fold, taught_by
        self._is_micro_f = measure.declared.tunes_cuts and measure.average == "micro"
        self._merits, self._thresholds = cache(self._merits_of), cache(self._best_thresholds)
        self._excluded = cache(self._nearly_always_wrong)
        self._vote, self._sum = cache(self._best_vote), cache(self._best_sum)

    def _merits_of(self, recipe: Recipe, algorithm: str) -> Floats:
        """Return the recipe's merit in each lesson."""
        found: Estimate = Repeated.of(map(self._measure.of, self._material.runs(algorithm, recipe))).pooled
        assert found.statistics is not None and found.combine
        by_fold = np.stack([np.bincount(self._fold, row, self._taught_by.shape[1]) for row in found.statistics])
        return np.nan_to_num(self._measure.sign * found.combine(by_fold @ self._taught_by.T), nan=-np.inf)

    def _candidate(self, recipe: Recipe, lesson: int) -> Candidate:
        return Candidate(recipe, float(self._merits(recipe, self._algorithm)[lesson]))

    def _runs(self, recipe: Recipe) -> list[Run]:
        return self._material.runs(self._algorithm, recipe)

    def _best_thresholds(self, recipe: Recipe) -> list[list[BestCut]]:
        """For each repeat, return the threshold with the best micro F in each lesson."""
        runs = (run.first(self._measure.k) for run in self._runs(recipe))
        return [best_thresholds(run, self._measure.beta, self._fold, self._taught_by) for run in runs]

    def _with_threshold(self, recipe: Recipe, lesson: int) -> Candidate:
        loose = replace(recipe, threshold=-math.inf)
        if not self._is_micro_f:
            scores = np.concatenate([run.score for run in self._runs(loose)])
            scores, shares = scores[~np.isnan(scores)], np.linspace(0, 1, _THRESHOLDS_TRIED, endpoint=False)
            tried = np.unique(np.quantile(scores, shares, method="lower")).tolist() if len(scores) else []
        elif len(cuts := [own[lesson] for own in self._thresholds(loose)]) == 1 and math.isfinite(cuts[0].at):
            return Candidate(replace(recipe, threshold=cuts[0].at), np.nan_to_num(cuts[0].value, nan=-np.inf))
        else:
            tried = [cut.at for cut in cuts if math.isfinite(cut.at)]
        return _best(self._candidate(replace(recipe, threshold=at), lesson) for at in tried or [recipe.threshold])

    def _with_top(self, recipe: Recipe, lesson: int) -> Candidate:
        longest = max(run.rank.max(initial=1) for run in self._runs(replace(recipe, top=EVERY_RANK)))
        tried = [*(top for top in _TOPS_TRIED if top < longest), int(longest)]
        return _best(self._candidate(replace(recipe, top=top), lesson) for top in tried)

    def _with_cut(self, kind: str, recipe: Recipe, lesson: int) -> Candidate:
        """A cut that gains nothing is left out, unless the protocol would otherwise tune one."""
        cut = (self._with_threshold if kind == "threshold" else self._with_top)(recipe, lesson)
        return cut if kind == self._material.tuned_cut else _best([self._candidate(recipe, lesson), cut])

    def _one_cut(self, kind: str, lesson: int) -> Candidate:
        """A cut of the other kind that the protocol tunes would be tuned anew, so the recipe states that too."""
        choice, tuned = self._with_cut(kind, Recipe(), lesson), self._material.tuned_cut
        is_tuned_anew = tuned and tuned != kind and choice.recipe != Recipe()
        return self._with_cut(str(tuned), choice.recipe, lesson) if is_tuned_anew else choice

    @cached_property
    def _outcomes(self) -> Outcomes:
        return self._material.outcomes(self._algorithm)

    def _nearly_always_wrong(self, lesson: int) -> frozenset[int]:
        text, concept, hit, alarm = self._outcomes
        least = LEAST_PICKS * len(self._material.repeats[self._algorithm])
        is_seen = self._taught_by[lesson, self._fold][text]
        hits, alarms = np.bincount(concept, hit * is_seen), np.bincount(concept, alarm * is_seen)
        is_wrong = (hits + alarms >= least) & (hits <= MOST_RIGHT * (hits + alarms))
        return frozenset(np.flatnonzero(is_wrong).tolist())

    def _others(self, lesson: int) -> list[str]:
        others = (name for name in self._material.repeats if name != self._algorithm)
        return sorted(others, key=lambda name: -self._merits(Recipe(), name)[lesson])

    @cached_property
    def _ballots(self) -> tuple[dict[str, Integers], Integers, Integers]:
        """Number all items. Return each voter's items, and for each item its text's fold and whether it is a hit."""
        material, voters = self._material, {self._algorithm}
        voters.update(
            name for lesson in range(len(self._taught_by)) for name in self._others(lesson)[: MOST_VOTERS - 1]
        )
        runs = [run for name in voters for run in material.runs(name, Recipe())]
        items, own = np.unique(np.concatenate([joined(*run.links) for run in runs]), return_inverse=True)
        fold, is_hit = np.zeros(len(items), np.int8), np.zeros(len(items), np.int8)
        fold[own] = np.concatenate([self._fold[run.text] for run in runs])
        is_hit[own[np.concatenate([run.hit for run in runs])]] = 1
        chosen = {name: [material.picks(run, Recipe()) for run in material.repeats[name]] for name in voters}
        return {name: np.searchsorted(items, by_majority(each)) for name, each in chosen.items()}, fold, is_hit

    def _best_vote(self, lesson: int) -> Candidate:
        """Let the others join, best first. Each moves only its own items up by a vote, and no other subset is tried."""
        (ballots, fold, is_hit), voters = self._ballots, [self._algorithm, *self._others(lesson)[: MOST_VOTERS - 1]]
        taught, votes = self._taught_by[lesson], np.zeros(len(fold), np.int8)
        wanted, at_least = self._material.gold.sizes @ taught[self._fold], np.zeros((len(voters) + 1, 2))
        values = np.full((len(voters) + 1, len(voters) + 1), -1.0)  # by the number of voters, and of votes needed
        for count, name in enumerate(voters, 1):
            votes[items := ballots[name]] += 1
            at_least += np.bincount(2 * votes[items] + is_hit[items], taught[fold[items]], at_least.size).reshape(-1, 2)
            alarms, hits = at_least[1 : count + 1].T
            values[count, 1 : count + 1] = np.nan_to_num(f_beta(hits, alarms, wanted - hits, hits, self._measure.beta))
        count, needed = map(int, np.unravel_index(values[2:].argmax(), values[2:].shape))
        members = tuple(sorted(voters[: count + 2]))
        tried = [needed] if self._is_micro_f and not self._measure.k else range(len(members), 0, -1)
        return _best(self._candidate(Recipe(members=members, threshold=least), lesson) for least in tried)

    @cached_property
    def _scales(self) -> dict[str, float]:
        """Return the mean score of each algorithm that can be summed. Below 0, a pick would count less than none."""
        material, scales = self._material, {}
        for name, repeats in material.repeats.items():
            scores = np.nan_to_num(np.concatenate([material.uncut[run].score for run in repeats]), nan=1.0)
            if len(scores) and scores.min() >= 0 < scores.mean() < math.inf:
                scales[name] = float(scores.mean())
        return scales

    def _best_sum(self, lesson: int) -> Candidate:
        """Add the best few others in turn, each at the weight that does most, if that does anything."""
        best = Candidate(Recipe(members=(self._algorithm,), weights=(1.0,)), -math.inf)
        for other in [name for name in self._others(lesson) if name in self._scales][:MOST_ADDED]:
            scale, (members, weights) = (
                self._scales[self._algorithm] / self._scales[other],
                (best.recipe.members, best.recipe.weights),
            )
            grown = (
                Recipe(members=(*members, other), weights=(*weights, float(f"{one * scale:.1g}"))) for one in _WEIGHTS
            )
            found = _best(self._with_threshold(recipe, lesson) for recipe in grown)
            best = _best([best, found]) if len(members) > 1 else found
        return best

    def _without_wrong(self, recipe: Recipe, lesson: int) -> Candidate:
        recipe, tuned = replace(recipe, excluded=self._excluded(lesson)), self._material.tuned_cut
        if recipe.weights or (tuned and recipe.excluded and not recipe.members):
            return self._with_cut("threshold" if recipe.weights else str(tuned), recipe, lesson)
        return self._candidate(recipe, lesson)

    def _specific(self, recipe: Recipe, lesson: int) -> Candidate:
        alone = recipe if recipe.members else replace(recipe, members=(self._algorithm,), weights=(1.0,))
        return self._candidate(replace(alone, is_specific=True), lesson)

    def _with_both_cuts(self, recipe: Recipe, lesson: int) -> Candidate:
        choice = self._candidate(recipe, lesson)
        for kind in (kind for kind in ("threshold", "top") if kind in self.changes):
            choice = self._with_cut(kind, choice.recipe, lesson)
        return choice

    def _together(self, lesson: int) -> Candidate:
        """Take the best of the algorithm, its vote and its sum, each with those further changes that add to it."""
        single = {name: make(lesson) for name, make in self.changes.items() if name != "together"}
        found = [self._candidate(Recipe(), lesson), *single.values(), self._with_both_cuts(Recipe(), lesson)]
        if "exclude" in single:
            found.append(self._with_both_cuts(single["exclude"].recipe, lesson))
            combined = [single[name].recipe for name in ("vote", "sum") if name in single]
            if combined and self._combines(self._excluded(lesson)):
                found += (self._without_wrong(one, lesson) for one in combined)
        best = _best(found)
        # `combine` has no cut at a rank, and its members have the protocol's tuned cuts, not the recipe's.
        suits_combine = best.recipe.top is None and (best.recipe.members or not self._material.tuned_cut)
        if "ancestors" in single and suits_combine and self._combines(best.recipe.excluded):
            return _best([best, self._specific(best.recipe, lesson)])
        return best

    def _combines(self, excluded: frozenset[int]) -> bool:
        """A convention that tunes thresholds would choose others once concepts are excluded, which is not foreseen."""
        is_foreseen = self._material.tuned_cut == self._material.tuned_for_new
        return not excluded or (is_foreseen and self._material.exclusion.can_be_combined(excluded))

    @cached_property
    def changes(self) -> dict[str, Callable[[int], Candidate]]:
        """Return each change that the study allows, as a function from a lesson to its choice."""
        material, own = self._material, self._runs(Recipe())
        others = len(material.repeats) - 1
        is_ranked = any((run.rank > 1).any() for run in self._runs(Recipe(top=EVERY_RANK)))
        is_ranked = is_ranked and material.in_open_order.isdisjoint(material.repeats[self._algorithm])
        possible: dict[str, tuple[object, Callable[[int], Candidate]]] = {
            "threshold": (any(run.is_scored for run in own), lambda n: self._one_cut("threshold", n)),
            "top": (is_ranked, lambda n: self._one_cut("top", n)),
            "exclude": (material.has_concepts, lambda n: self._without_wrong(Recipe(), n)),
            "ancestors": (material.gold.hierarchy() and len(own) == 1, lambda n: self._specific(Recipe(), n)),
            "vote": (others, self._vote),
            "sum": (self._algorithm in self._scales and len(self._scales) > 1, self._sum),
        }
        barred = () if material.can_be_combined else ("ancestors", "vote", "sum")
        changes = {name: make for name, (is_possible, make) in possible.items() if is_possible and name not in barred}
        return changes | {"together": self._together} if len(changes) > 1 else changes
