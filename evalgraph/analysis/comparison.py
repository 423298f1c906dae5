"""Which algorithm is better: the ranking, its tiers, paired differences and the effect of design choices."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

from evalgraph.analysis.breakdowns import Group
from evalgraph.analysis.cutoffs import with_cuts
from evalgraph.analysis.frames import table
from evalgraph.analysis.metrics import warn_if_no_interval
from evalgraph.analysis.times import with_seconds
from evalgraph.feedback import plural, warn
from evalgraph.lazy_mapping import LazyMapping
from evalgraph.measures import rates
from evalgraph.measures.arrays import Floats
from evalgraph.measures.declaration import Measure
from evalgraph.measures.estimate import Estimate
from evalgraph.measures.power import least_difference
from evalgraph.measures.registry import measure_named
from evalgraph.measures.repeats import Repeated, own_interval, resampled, tested
from evalgraph.measures.resampling import (
    ALPHA,
    Contrast,
    difference,
)
from evalgraph.scoring.scored_study import ScoredStudy

# Both the pairs and the shuffles that their correction needs grow with the square of the algorithms.
MOST_IN_TIERS = 150
_TEST_COLUMNS = dict.fromkeys(("difference", "low", "high", "p", "p_adjusted"), float)


def best_first(values: Sequence[float], measure: Measure) -> list[int]:
    """Return the indices from best to worst, undefined last. Values are rounded, so float noise breaks no tie."""
    return sorted(range(len(values)), key=lambda n: (math.isnan(values[n]), -measure.sign * _rounded(values[n])))


def _rounded(value: float) -> float:
    return 0.0 if math.isnan(value) else float(f"{value:.14g}")


def places(values: Sequence[float], measure: Measure) -> list[int | None]:
    """1 for the best. Equal values share a place."""
    merits = np.array([math.nan if math.isnan(value) else measure.sign * _rounded(value) for value in values])
    return [None if math.isnan(merit) else 1 + int((merits > merit).sum()) for merit in merits]


def _tiers(pairs: pl.DataFrame, left: list[str]) -> dict[str, int]:
    """A tier is the best algorithm left, and those that the corrected test cannot tell from it."""
    p_values = {(a, b): p for a, b, p in pairs.select("a", "b", "p_adjusted").iter_rows()}
    if any(p_values[pair] is None for pair in combinations(left, 2)):
        return {}
    tiers: dict[str, int] = {}
    while left:
        best, tier = left[0], len(set(tiers.values())) + 1
        tiers |= {name: tier for name in left if name == best or p_values[best, name] > ALPHA}
        left = [name for name in left if name not in tiers]
    return tiers


class Family(NamedTuple):
    """A family of pairwise tests that are corrected together, and the tiers that follow from it."""

    pairs: pl.DataFrame
    tiers: dict[str, int]


class Comparison:
    """The algorithms and the baselines under one measure, on the same resamples of the texts."""

    def __init__(self, scored: ScoredStudy, measure: Measure, seed: int, group: Group | None = None) -> None:
        self._scored, self.measure, self.seed, self._is_whole = scored, measure, seed, group is None
        runs, self._repeats = scored.runs(baselines=True), scored.repeats_with(baselines=True)
        self._runs = (
            LazyMapping(runs, lambda name: group.part_of(runs[name]), scored.keeps_predictions) if group else runs
        )
        self._names, self._group_texts = list(self._repeats), group.texts if group else None
        self._figures = [self._figure(name, measure) for name in self._names]
        self._values = [figure.value for figure in self._figures]
        self._texts = (group or scored).gold.text_count
        self._order = best_first(self._values, measure)
        self._algorithms = [n for n in self._order if n < len(scored.repeats)]

    def _figure(self, name: str, measure: Measure) -> Repeated:
        return self._repeats.figure(name, lambda run: measure.of(self._runs[run]))

    @property
    def has_test(self) -> bool:
        return self._texts > 1 and any(figure.pooled.combine for figure in self._figures)

    def explain_gaps(self) -> None:
        """Warn if this measure or these data allow no interval, no test, or no significant result."""
        warn_if_no_interval(self.measure, self._texts)
        if any(figure.pooled.weighted for figure in self._figures):
            warn(f"{self.measure} has intervals but no test, since two algorithms' scores cannot trade places.")
        pairs = math.comb(len(self._algorithms[:MOST_IN_TIERS]), 2)
        if pairs and 1 < self._texts < 60 and pairs * 2 / 2**self._texts > ALPHA:
            warn(f"{self._texts} texts are too few for any difference to be significant among {plural(pairs, 'pair')}.")

    @property
    def limit_in_words(self) -> str:
        """Return a sentence if there are too many algorithms to give all a tier, and else an empty string."""
        if len(self._algorithms) <= MOST_IN_TIERS or not self.has_test:
            return ""
        return f"Only the best {MOST_IN_TIERS} of the {len(self._algorithms):,} algorithms are tested and given a tier."

    @cached_property
    def _resampled(self) -> Floats:
        return resampled(self._figures, self._texts, self.seed)

    def _tested(self, contrasts: Sequence[Contrast]) -> list[tuple[float, ...]]:
        """Difference, interval, p and corrected p of each contrast in one family of tests."""
        return tested(self._figures, self._resampled, contrasts, self._texts, self.seed) if contrasts else []

    def _pair_table(self, pairs: list[tuple[int, int]]) -> pl.DataFrame:
        rows = (
            (self._names[a], self._names[b], self.measure.name, *result, self.measure.average)
            for (a, b), result in zip(pairs, self._tested([[pair] for pair in pairs]), strict=True)
        )
        return table(rows, a=str, b=str, measure=str, **_TEST_COLUMNS, average=str)

    def _family(self, members: list[int]) -> Family:
        pairs = self._pair_table(list(combinations(members, 2)))
        return Family(pairs, _tiers(pairs, [self._names[n] for n in members if not math.isnan(self._values[n])]))

    @cached_property
    def _leading(self) -> Family:
        return self._family(self._algorithms[:MOST_IN_TIERS])

    @cached_property
    def _everyone(self) -> Family:
        return self._leading if len(self._algorithms) <= MOST_IN_TIERS else self._family(self._algorithms)

    @cached_property
    def baseline_pairs(self) -> pl.DataFrame:
        # These tests are corrected separately, so that showing baselines never changes a verdict between algorithms.
        baselines = range(len(self._algorithms), len(self._names))
        return self._pair_table([(a, baseline) for baseline in baselines for a in self._algorithms])

    def pairs(self, baselines: bool, only_leading: bool = False) -> pl.DataFrame:
        """`only_leading` gives the pairs that the ranking's tiers rest on."""
        pairs, tiers = self._leading if only_leading else self._everyone
        pairs = pl.concat([pairs, self.baseline_pairs]) if baselines else pairs
        return pairs.with_columns(
            pl.Series(f"tier_{side}", list(map(tiers.get, pairs[side])), pl.Int64) for side in "ab"
        )

    def _counts(self, name: str) -> tuple[float, ...]:
        """Precision, recall, F1, TP, FP and FN, each the mean over the repeats."""
        runs = (self.measure.seen(self._runs[repeat]) for repeat in self._repeats[name])
        counts = np.stack([run.by_text.sum(axis=1) for run in runs], axis=1)
        micro = (
            formula(counts[0], counts[1], counts[2], counts[3], 1)
            for formula in (rates.precision, rates.recall, rates.f_beta)
        )
        return tuple(Repeated.of(Estimate(float(one), 0) for one in each).value for each in (*micro, *counts[:3]))

    @property
    def tied_with_leader(self) -> list[str]:
        """Return the others in the first tier, or all others if there is no test."""
        others, tiers = [self._names[n] for n in self._algorithms[1:]], self._leading.tiers
        return [name for name in others if not tiers or tiers.get(name) == 1]

    def least_difference(self, a: str, b: str) -> float:
        """Return the least difference between two algorithms that these texts can show, or NaN if that is unknown."""
        samples = difference(self._resampled, [(self._names.index(a), self._names.index(b))])
        return least_difference(samples) if self._texts > 1 else math.nan

    @property
    def standings(self) -> list[tuple[int | None, str, float]]:
        """Each algorithm's rank, name and value, best first. This needs no resampling."""
        place = places(self._values[: len(self._algorithms)], self.measure)
        return [(place[n], self._names[n], self._values[n]) for n in self._algorithms]

    def ranking(self, baselines: bool) -> pl.DataFrame:
        """Return the ranking table. Its counts are those at the cut that the measure makes."""
        ranks = {name: rank for rank, name, _ in self.standings}
        rows = []
        for n in self._order if baselines else self._algorithms:
            name, figure = self._names[n], self._figures[n]
            bounds = own_interval(figure, self._resampled[n], self._texts)
            counts, rank = self._counts(name), ranks.get(name)
            rows.append(
                (rank, name, figure.value, *bounds, self._leading.tiers.get(name), *counts, figure.sd, figure.count)
            )
        floats = dict.fromkeys(("precision", "recall", "f1", "tp", "fp", "fn", "sd"), float)
        ranked = table(
            rows, rank=int, algorithm=str, value=float, low=float, high=float, tier=int, **floats, repeats=int
        )
        ranked = self._repeats.with_spread(ranked, ("tp", "fp", "fn"))
        ranked, coverage = with_cuts(self._scored, ranked), self._scored.coverage
        ranked = with_seconds(self._scored, ranked, self._group_texts)
        shares = {name: covered / coverage.texts for name, covered in coverage.covered.items()}
        return (
            ranked.with_columns(coverage=pl.col("algorithm").replace_strict(shares, default=None))
            if coverage.thin and self._is_whole
            else ranked
        )

    def leader_after_cutting(self) -> str | None:
        """A sentence for when a cross-validated threshold would put another algorithm first."""
        measure = self.measure
        if not measure.declared.tunes_cuts or measure.average != "micro" or measure.k or self._texts < 2:
            return None
        if self._scored.protocol.tuned_cut:  # the cuts are chosen already
            return None
        tuned = measure_named(f"cv_{measure.name}", None, self._scored.protocol.rules)
        values = [self._figure(self._names[n], tuned).value for n in self._algorithms]
        best = best_first(values, tuned)[0]
        if places(values, tuned)[0] in (1, None):
            return None
        return (
            f"With each algorithm cut at a cross-validated threshold, {self._names[self._algorithms[best]]} would lead "
            f"({measure.name} {values[best]:.3f}) in place of {self._names[self._algorithms[0]]} ({values[0]:.3f}); "
            f"to rank that way, use --rank-by {tuned.name}."
        )

    def effects(self, settings: pl.DataFrame) -> pl.DataFrame:
        """Each setting's effect: the mean difference between algorithms that differ in it alone."""
        chosen = {self._names.index(name): tuple(values) for name, *values in settings.iter_rows()}
        found: list[tuple[str, str, str, Contrast]] = []
        for position, setting in enumerate(settings.columns[1:]):
            matched: dict[tuple[str, str], list[tuple[int, int]]] = {}
            for a, b in combinations(sorted(chosen, key=lambda n: chosen[n][position]), 2):
                if [n for n, (x, y) in enumerate(zip(chosen[a], chosen[b], strict=True)) if x != y] == [position]:
                    matched.setdefault((chosen[a][position], chosen[b][position]), []).append((a, b))
            if not matched and settings[setting].n_unique() > 1:
                warn(f"No two algorithms differ in {setting} alone, so its effect cannot be told from the others'.")
            for (first, second), pairs in matched.items():
                if self.measure.sign * np.nan_to_num(difference(self._values, pairs)) < 0:
                    found.append((setting, second, first, [(b, a) for a, b in pairs]))
                else:
                    found.append((setting, first, second, pairs))
        rows = (
            (a, b, self.measure.name, *result, self.measure.average, setting, len(pairs))
            for (setting, a, b, pairs), result in zip(found, self._tested([pairs for *_, pairs in found]), strict=True)
        )
        return table(rows, a=str, b=str, measure=str, **_TEST_COLUMNS, average=str, setting=str, pairs=int)
