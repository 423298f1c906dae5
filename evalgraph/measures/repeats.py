"""An algorithm that was run several times: its mean, and how the spread between repeats widens intervals and tests.

Resampling the repeats beside the texts (Sellam et al., 2022, The MultiBERTs) adds the variance s² / R of their mean.
With three or five repeats, percentiles of such resamples are far too narrow. So that variance is added in closed form,
and Student's t with Welch's degrees of freedom allows for how little is known of it.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev

import numpy as np

from evalgraph.measures.arrays import Floats
from evalgraph.measures.estimate import Estimate, of_sums
from evalgraph.measures.resampling import ALPHA, Contrast, bootstrap, difference, holm, interval, randomisation_test

# For each algorithm in a mean or a difference: the variance that its repeats add, and its degrees of freedom.
Spread = Sequence[tuple[float, int]]


@dataclass(frozen=True)
class Repeated:
    """One algorithm's estimates of one measure, one for each repeat."""

    estimates: tuple[Estimate, ...]

    @classmethod
    def of(cls, estimates: Iterable[Estimate]) -> "Repeated":
        """Collect the estimates, leaving out undefined ones unless all are undefined."""
        every = tuple(estimates)
        return cls(tuple(one for one in every if not math.isnan(one.value)) or every[:1])

    @cached_property
    def value(self) -> float:
        values = [one.value for one in self.estimates]
        return values[0] if len(set(values)) == 1 else fmean(values)

    @property
    def sd(self) -> float:
        return stdev(one.value for one in self.estimates) if len(self.estimates) > 1 else math.nan

    @property
    def count(self) -> int:
        return 0 if math.isnan(self.value) else len(self.estimates)

    @property
    def support(self) -> int:
        return min(one.support for one in self.estimates)

    def spread(self, weight: float = 1) -> Spread:
        return [((weight * self.sd) ** 2 / self.count, self.count - 1)] if self.sd > 0 else []

    @cached_property
    def pooled(self) -> Estimate:
        """Return one estimate with the repeats' mean statistics for each text, for the randomisation test."""
        first = self.estimates[0]
        if len(self.estimates) == 1 or not first.combine:
            return Estimate(self.value, self.support, first.statistics, first.combine, first.weighted)
        return of_sums(np.mean([one.statistics for one in self.estimates], axis=0), first.combine)  # type: ignore[arg-type]


def resampled(figures: Sequence[Repeated], texts: int, seed: int) -> Floats:
    """Each algorithm's mean over its repeats, on the same resamples of the texts."""
    each = bootstrap([one for figure in figures for one in figure.estimates], texts, seed)
    ends = np.cumsum([len(figure.estimates) for figure in figures])
    return np.stack([part.mean(axis=0) for part in np.split(each, ends[:-1])])


def _variance(samples: Floats, texts: int) -> float:
    return float(np.nanvar(samples)) * texts / (texts - 1)


def _welch(by_texts: float, texts: int, spread: Spread) -> tuple[float, float]:
    """The standard error from the texts' variance and the repeats' together, and its degrees of freedom."""
    parts = [(by_texts, texts - 1), *spread]
    variance = sum(part for part, _ in parts)
    welch = variance**2 / sum(part**2 / freedom for part, freedom in parts)
    # Rounded down, since with three repeats the approximation itself would use up all of the 5%.
    return math.sqrt(variance), min(texts - 1, math.floor(welch + 1e-9))


def _interval_of(value: float, samples: Floats, texts: int, spread: Spread) -> tuple[float, float]:
    """Return the bootstrap interval over texts, widened on each side by the variance between repeats."""
    from scipy.special import stdtrit  # slow to import

    low, high = interval(samples, texts)
    if not spread or math.isnan(low):
        return low, high
    _, freedom = _welch(_variance(samples, texts), texts, spread)
    before, after = (float(stdtrit(n, 1 - ALPHA / 2)) for n in (texts - 1, freedom))
    below, above = (
        after * math.sqrt(((end - value) / before) ** 2 + sum(part for part, _ in spread)) for end in (low, high)
    )
    return value - below, value + above


def own_interval(figure: Repeated, samples: Floats, texts: int) -> tuple[float, float]:
    """Return one algorithm's interval. If repeats widen it, clip it to 0 and 1 where the samples stay within those."""
    low, high = _interval_of(figure.value, samples, texts, figure.spread())
    if figure.spread() and not (samples < 0).any():
        return max(low, 0.0), high if (samples > 1).any() else min(high, 1.0)
    return low, high


def p_with_repeats(difference: float, by_texts: float, texts: int, spread: Spread) -> float:
    """Return the p-value of Welch's test over texts and repeats. `by_texts` is the variance from the texts."""
    from scipy.special import stdtr

    error, freedom = _welch(by_texts, texts, spread)
    return 2 * float(stdtr(freedom, -abs(difference) / error))


def _p_of(p_by_texts: float, difference: float, samples: Floats, texts: int, spread: Spread) -> float:
    """Return the larger of the randomisation test's p-value and that of Welch's test."""
    if not spread or math.isnan(p_by_texts):
        return p_by_texts
    return max(p_by_texts, p_with_repeats(difference, _variance(samples, texts), texts, spread))


def tested(
    figures: Sequence[Repeated], samples: Floats, contrasts: Sequence[Contrast], texts: int, seed: int
) -> list[tuple[float, ...]]:
    """Test the contrasts as one family. Return each one's difference, interval, p and Holm-corrected p."""
    values, rows = [figure.value for figure in figures], []
    are_rates = not ((samples < 0) | (samples > 1)).any()
    p_values = randomisation_test([figure.pooled for figure in figures], contrasts, texts, seed)
    for contrast, p in zip(contrasts, p_values.tolist(), strict=True):
        weights = Counter(a for a, _ in contrast)
        weights.subtract(b for _, b in contrast)
        spread = [part for n, times in weights.items() if times for part in figures[n].spread(times / len(contrast))]
        found = float(difference(values, contrast)), difference(samples, contrast), texts, spread
        low, high = _interval_of(*found)
        if spread and are_rates:
            low, high = max(low, -1.0), min(high, 1.0)
        rows.append((found[0], low, high, _p_of(p, *found)))
    corrected = holm(np.array([p for *_, p in rows])).tolist()
    return [(*row, p) for row, p in zip(rows, corrected, strict=True)]
