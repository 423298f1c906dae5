"""Scoring each change on other texts than it was chosen on, and testing its gain."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from evalgraph.analysis.advice.recipes import Material, Recipe
from evalgraph.analysis.advice.search import Search
from evalgraph.measures.arrays import Integers
from evalgraph.measures.declaration import Measure
from evalgraph.measures.estimate import Estimate, of_sums
from evalgraph.measures.registry import measure_named
from evalgraph.measures.repeats import Repeated, resampled, tested
from evalgraph.measures.resampling import ALPHA

FOLDS = 5


class Change(NamedTuple):
    name: str
    recipe: Recipe  # as it is chosen on all the texts that may be looked at
    before: float
    after: float
    low: float  # of `after` less `before`
    high: float
    helps: bool


def _held_out(figures: Callable[[Recipe], list[Estimate]], recipes: Sequence[Recipe], fold: Integers) -> list[Estimate]:
    """For each repeat, put together an estimate in which each text has the recipe of its own fold."""
    each = list(map(figures, recipes))
    found = []
    for repeat in range(max(map(len, each))):
        by_fold = [own[repeat % len(own)] for own in each]
        statistics = np.stack([np.asarray(one.statistics) for one in by_fold])[fold, :, np.arange(len(fold))].T
        assert by_fold[0].combine
        found.append(of_sums(statistics, by_fold[0].combine))
    return found


def _paired(before: list[Estimate], after: list[Estimate]) -> Repeated:
    """Return `after` with the spread of the repeats' gains, since a repeat is compared with itself."""
    usual = np.mean([one.value for one in before])
    pairs = ((old, after[repeat % len(after)]) for repeat, old in enumerate(before))
    return Repeated.of(replace(new, value=float(new.value - (old.value - usual))) for old, new in pairs)


def changes_of(scored_on: Material, algorithm: str, measure: Measure, seed: int) -> list[Change]:
    """Choose on the texts of --tune-on, or else for each fold on the other folds."""
    texts, tuned_on = scored_on.gold.text_count, scored_on.development
    # A measure such as cv_f1 makes a cut of its own, which is scored but cannot be searched through.
    plain = measure.name.removeprefix("cv_").removeprefix("top_") if measure.declared.cut else measure.name
    chosen_by = measure_named(plain, measure.average, scored_on.gold.rules)
    if tuned_on:
        fold, lessons = np.zeros(texts, int), 1
        search = Search(tuned_on, algorithm, chosen_by, np.zeros(tuned_on.gold.text_count, int), np.ones((1, 1)))
    else:
        fold, lessons = np.random.default_rng(seed).permutation(texts) % FOLDS, FOLDS + 1
        search = Search(scored_on, algorithm, chosen_by, fold, np.vstack([1 - np.eye(FOLDS), np.ones(FOLDS)]))
    recipes = {name: [make(lesson).recipe for lesson in range(lessons)] for name, make in search.changes.items()}

    @cache
    def figures(recipe: Recipe) -> list[Estimate]:
        return list(map(measure.of, scored_on.runs(algorithm, recipe)))

    before = figures(Recipe())
    usual = float(np.mean([one.value for one in before]))
    unchanged = Repeated.of(replace(one, value=usual) for one in before)
    compared = [unchanged, *(_paired(before, _held_out(figures, own[:FOLDS], fold)) for own in recipes.values())]
    contrasts = [[(number, 0)] for number in range(1, len(compared))]
    tests = tested(compared, resampled(compared, texts, seed), contrasts, texts, seed) if contrasts else []
    return [
        Change(
            name, own[-1], usual, after.value, low, high, p <= ALPHA and measure.sign * gain > 0 and own[-1] != Recipe()
        )
        for (name, own), after, (gain, low, high, _, p) in zip(recipes.items(), compared[1:], tests, strict=True)
    ]
