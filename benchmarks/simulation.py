"""Do the tests and intervals keep their promises? Run with `python -m benchmarks.simulation`.

Simulated studies go through the same measure, test, correction and interval code as `compare`.
Texts vary in size and difficulty, which all algorithms share, as in real studies.
"""

import csv
import os
import sys
from collections import defaultdict
from itertools import combinations, product
from pathlib import Path

import numpy as np

from benchmarks.simulated_advice import advice
from benchmarks.simulated_branches import branches
from evalgraph.conventions import Convention
from evalgraph.measures.arrays import Floats, Gold, Run
from evalgraph.measures.estimate import Estimate
from evalgraph.measures.judged import right_among_unjudged
from evalgraph.measures.registry import measure_named
from evalgraph.measures.repeats import Repeated, resampled, tested
from evalgraph.measures.resampling import ALPHA, bootstrap, difference, holm, interval, randomisation_test

MEAN_GOLD, MEAN_RECALL, MEAN_FALSE_ALARMS = 5, 0.5, 3


def _estimates(rng: np.random.Generator, texts: int, advantages: list[float], average: str) -> list[Estimate]:
    """F1 of algorithms whose recall is MEAN_RECALL plus their advantage, which may be up to 0.4."""
    sizes, ease = 1 + rng.poisson(MEAN_GOLD - 1, texts), MEAN_RECALL + rng.uniform(-0.3, 0.3, texts)
    none = np.zeros(0, int)
    gold = Gold(texts, np.zeros(0, bool), None, none, none)

    def estimate(advantage: float) -> Estimate:
        tp = rng.binomial(sizes, np.clip(ease + advantage, 0, 1))
        counts = np.stack([tp, rng.poisson(MEAN_FALSE_ALARMS, texts), sizes - tp, np.full(texts, np.nan)])
        return measure_named("f1", average, Convention()).of(Run(gold, none, none, np.zeros(0), none, lambda _: counts))

    return list(map(estimate, advantages))


def _corrected(rng: np.random.Generator, texts: int, advantages: list[float], average: str) -> Floats:
    pairs = [[pair] for pair in combinations(range(len(advantages)), 2)]
    return holm(randomisation_test(_estimates(rng, texts, advantages, average), pairs, texts, int(rng.integers(2**31))))


def false_alarm(rng: np.random.Generator, algorithms: int, texts: int, average: str = "micro") -> bool:
    """Whether any pair of equally good algorithms is called different."""
    return bool((_corrected(rng, texts, [0] * algorithms, average) <= ALPHA).any())


def planted_is_found(
    rng: np.random.Generator, algorithms: int, texts: int, advantage: float, average: str = "micro"
) -> bool:
    """Whether the one better algorithm is told from one rival, named beforehand, after correction for all pairs."""
    return bool(_corrected(rng, texts, [advantage] + [0] * (algorithms - 1), average)[0] <= ALPHA)


def covers(rng: np.random.Generator, texts: int, of_difference: bool = False) -> bool:
    """Whether the interval of micro F1, or of a difference in it, holds the value on endless texts."""

    def truth(advantage: float) -> float:
        hits = MEAN_GOLD * (MEAN_RECALL + advantage)
        return 2 * hits / (hits + MEAN_FALSE_ALARMS + MEAN_GOLD)

    samples = bootstrap(_estimates(rng, texts, [0.1, 0], "micro"), texts, int(rng.integers(2**31)))
    low, high = interval(difference(samples, [(0, 1)]) if of_difference else samples[0], texts)
    return low <= truth(0.1) - of_difference * truth(0) <= high


def _repeats(rng: np.random.Generator, repeats: int, texts: int, seed_sd: float, advantage: float) -> list[Repeated]:
    """Two algorithms on the same texts. Each seed moves the recall on all texts, by so much as a standard deviation."""
    shifts = rng.normal(0, seed_sd, 2 * repeats) + np.repeat([advantage, 0], repeats)
    estimates = _estimates(rng, texts, shifts.tolist(), "micro")
    return [Repeated.of(estimates[:repeats]), Repeated.of(estimates[repeats:])]


def told_apart(
    rng: np.random.Generator, repeats: int, texts: int, seed_sd: float, advantage: float = 0, pooling: bool = False
) -> bool:
    """`pooling` shows what would happen if the spread between repeats were ignored."""
    figures, seed = _repeats(rng, repeats, texts, seed_sd, advantage), int(rng.integers(2**31))
    figures = [Repeated.of([figure.pooled]) for figure in figures] if pooling else figures
    return tested(figures, resampled(figures, texts, seed), [[(0, 1)]], texts, seed)[0][-1] <= ALPHA


def tests_and_intervals() -> None:
    rng = np.random.default_rng(0)
    print("| Question | Algorithms | Texts | Average | Studies | Share |\n|---|--:|--:|---|--:|--:|")

    def show(question: str, algorithms: int, texts: int, average: str, outcomes: list[bool]) -> None:
        print(
            f"| {question} | {algorithms} | {texts} | {average} | {len(outcomes):,} | {np.mean(outcomes):.1%} |",
            flush=True,
        )

    for algorithms, texts, average, studies in ((2, 30, "micro", 2000), (24, 30, "micro", 500), (24, 200, "text", 500)):
        outcomes = [false_alarm(rng, algorithms, texts, average) for _ in range(studies)]
        show("Any false alarm", algorithms, texts, average, outcomes)
    for algorithms, texts, advantage, studies in ((24, 30, 0.1, 100), (24, 300, 0.1, 100), (100, 40, 0.4, 10)):
        outcomes = [planted_is_found(rng, algorithms, texts, advantage) for _ in range(studies)]
        show(f"Finds recall higher by {advantage}", algorithms, texts, "micro", outcomes)
    for of_difference, question in ((False, "Interval covers F1"), (True, "Interval covers a difference")):
        for texts in (10, 30, 200):
            show(question, 1 + of_difference, texts, "micro", [covers(rng, texts, of_difference) for _ in range(2000)])


def seeds() -> None:
    rng = np.random.default_rng(0)
    print("\n| Repeats | Texts | SD between seeds | Studies | Told apart | If repeats were pooled | Finds 0.15 |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    for repeats, texts, seed_sd in product((3, 5), (30, 300), (0, 0.02, 0.08)):
        alike = np.mean([told_apart(rng, repeats, texts, seed_sd) for _ in range(1000)])
        pooled = np.mean([told_apart(rng, repeats, texts, seed_sd, pooling=True) for _ in range(200)])
        found = np.mean([told_apart(rng, repeats, texts, seed_sd, 0.15) for _ in range(200)])
        print(f"| {repeats} | {texts} | {seed_sd} | 1,000 | {alike:.1%} | {pooled:.0%} | {found:.0%} |", flush=True)


def judged_coverage(corpora: Path, size: int, draws: int) -> float:
    """Each fao30 indexer in turn is the gold, and the next two are algorithms. What any other chose is judged right."""
    chosen = defaultdict[str, set[tuple[str, str]]](set)
    with (corpora / "fao30/experts.tsv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            chosen[row["expert"]].add((row["text"], row["concept"]))
    rng, indexers, covered = np.random.default_rng(0), list(chosen.values()), []
    for turn in range(len(indexers)):
        gold, first, second, *judges = indexers[turn:] + indexers[:turn]
        pool, approved = sorted((first | second) - gold), set[tuple[str, str]]().union(*judges)
        for _, alarms in product(range(draws), (first - gold, second - gold)):
            sample = alarms.intersection(pool[n] for n in rng.permutation(len(pool))[:size])
            _estimate, low, high = right_among_unjudged(len(sample & approved), len(sample), len(alarms - sample))
            if sample != alarms:  # where all are judged, there is nothing to estimate
                covered.append(low <= len((alarms - sample) & approved) <= high)
    return float(np.mean(covered))


def judging() -> None:
    print("\n| Sample | Draws | The interval covers the fully judged precision |\n|--:|--:|--:|")
    for size in (100, 300):
        print(
            f"| {size} | 2,000 | {judged_coverage(Path(os.environ['EVALGRAPH_CORPORA']), size, 2000):.1%} |", flush=True
        )


if __name__ == "__main__":
    parts = {"tests": tests_and_intervals, "repeats": seeds, "judging": judging, "branches": branches, "advice": advice}
    for name in sys.argv[1:] or parts:
        parts[name]()
