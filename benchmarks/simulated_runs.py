"""Made-up algorithms with rows and scores, for the simulations that need more than counts."""

from dataclasses import dataclass

import numpy as np

from evalgraph.measures.arrays import Floats, Gold, Integers, Run

CONCEPTS, BRANCHES = 400, 10


@dataclass(frozen=True)
class Annotator:
    recall: float = 0.5
    false_alarms: float = 3  # for each text
    separation: float = 0  # how much higher its hits are scored, in standard deviations
    always_wrong: int = 0  # concepts outside all gold, each of which it gives a tenth of the texts
    by_branch: tuple[tuple[int, float], ...] = ()  # where its recall is another


def _distinct(text: Integers, concept: Integers) -> tuple[Integers, Integers]:
    return np.divmod(np.unique(text * 2 * CONCEPTS + concept), 2 * CONCEPTS)


def _concepts(rng: np.random.Generator, count: int) -> Integers:
    """A few concepts are common, and most are rare."""
    return (CONCEPTS * rng.random(count) ** 2).astype(int)


def gold_of(rng: np.random.Generator, texts: int) -> tuple[Gold, Floats]:
    """Also return how easy each text is, which all algorithms share."""
    text = np.repeat(np.arange(texts), 1 + rng.poisson(4, texts))
    gold = Gold(texts, np.ones(2 * CONCEPTS, bool), None, *_distinct(text, _concepts(rng, len(text))))
    return gold, rng.uniform(-0.3, 0.3, texts)


def run_of(rng: np.random.Generator, gold: Gold, ease: Floats, annotator: Annotator) -> Run:
    recall = np.array([dict(annotator.by_branch).get(branch, annotator.recall) for branch in range(BRANCHES)])
    is_found = rng.random(len(gold.text)) < recall[gold.concept % BRANCHES] + ease[gold.text]
    wrong = np.repeat(np.arange(gold.text_count), rng.poisson(annotator.false_alarms, gold.text_count))
    on, planted = np.nonzero(rng.random((gold.text_count, annotator.always_wrong)) < 0.1)
    text, concept = _distinct(
        np.concatenate([gold.text[is_found], wrong, on]),
        np.concatenate([gold.concept[is_found], _concepts(rng, len(wrong)), CONCEPTS + planted]),
    )
    is_hit = np.isin(gold.keys(text, concept), gold.keys(gold.text, gold.concept))
    score = 1 / (1 + np.exp(-rng.normal(annotator.separation * (is_hit | (concept >= CONCEPTS)))))
    order = np.lexsort((-score, text))
    rank = 1 + np.arange(len(text)) - np.searchsorted(text, text)
    return Run(gold, text[order], concept[order], score[order], rank)
