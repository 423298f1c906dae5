"""Does advice promise a gain only where there is one, and is it as large as promised?"""

from collections.abc import Callable
from functools import cache

import numpy as np

from benchmarks.simulated_runs import Annotator, gold_of, run_of
from evalgraph.analysis.advice.changes import Change, changes_of
from evalgraph.analysis.advice.recipes import Material
from evalgraph.conventions import Convention
from evalgraph.measures.arrays import Floats, Gold, Integers, Run
from evalgraph.measures.estimate import Estimate
from evalgraph.measures.power import least_difference, texts_needed
from evalgraph.measures.registry import measure_named
from evalgraph.measures.resampling import ALPHA, bootstrap, difference, randomisation_test
from evalgraph.scoring.repeats import Repeats

F1 = measure_named("f1", "micro", Convention())
Kind = Callable[[np.random.Generator, Gold, Floats], list[Run]]  # makes a study's algorithms, the advised one first


def _with_more(run: Run, text: Integers, concept: Integers, score: Floats) -> Run:
    text, concept, score = np.append(run.text, text), np.append(run.concept, concept), np.append(run.score, score)
    first = np.unique(run.gold.keys(text, concept), return_index=True)[1]
    order = first[np.lexsort((-score[first], text[first]))]
    text, concept, score = text[order], concept[order], score[order]
    return Run(run.gold, text, concept, score, 1 + np.arange(len(text)) - np.searchsorted(text, text))


@cache
def _f1_on_endless_texts(annotator: Annotator) -> float:
    rng = np.random.default_rng(1)
    return F1.of(run_of(rng, *gold_of(rng, 200_000), annotator)).value


def random_scores(rng: np.random.Generator, gold: Gold, ease: Floats) -> list[Run]:
    return [run_of(rng, gold, ease, Annotator())]


def break_even(rng: np.random.Generator, gold: Gold, ease: Floats) -> list[Run]:
    """Its lowest scores are right so often that F1 is the same with them and without, which is the hardest case."""
    run, precision = run_of(rng, gold, ease, Annotator()), _f1_on_endless_texts(Annotator()) / 2
    found = np.flatnonzero(run.missed & (rng.random(len(gold.text)) < 0.2))
    wrong = rng.poisson(len(found) * (1 / precision - 1))
    text = np.append(gold.text[found], rng.integers(gold.text_count, size=wrong))
    concept = np.append(gold.concept[found], rng.choice(gold.concept, wrong))
    # A wrong pick that happens to be in the gold would raise the share that is right.
    kept = (np.arange(len(text)) < len(found)) | ~np.isin(gold.keys(text, concept), gold.keys(gold.text, gold.concept))
    return [_with_more(run, text[kept], concept[kept], rng.random(kept.sum()) / 1000)]


def lesser_copies(rng: np.random.Generator, gold: Gold, ease: Floats) -> list[Run]:
    run = run_of(rng, gold, ease, Annotator())
    return [run, *(run.of_rows(rng.random(len(run.text)) < 0.8, gold) for _ in range(4))]


def ten_always_wrong(rng: np.random.Generator, gold: Gold, ease: Floats) -> list[Run]:
    return [run_of(rng, gold, ease, Annotator(always_wrong=10))]


def independent_errors(rng: np.random.Generator, gold: Gold, ease: Floats) -> list[Run]:
    return [run_of(rng, gold, ease, Annotator(0.7, 4)) for _ in range(2)]


def telling_scores(rng: np.random.Generator, gold: Gold, ease: Floats) -> list[Run]:
    return [run_of(rng, gold, ease, Annotator(0.7, 6, separation=1.2))]


def material(rng: np.random.Generator, kind: Kind, texts: int) -> Material:
    gold, ease = gold_of(rng, texts)
    runs = {str(number): run for number, run in enumerate(kind(rng, gold, ease))}
    return Material(gold, runs, Repeats().with_single(runs))


def advised(rng: np.random.Generator, kind: Kind, texts: int) -> dict[str, Change]:
    return {one.name: one for one in changes_of(material(rng, kind, texts), "0", F1, int(rng.integers(2**31)))}


def _promises(rng: np.random.Generator) -> None:
    print("\n| Planted | Change | Texts | Found | Promised gain | On fresh texts |\n|---|---|--:|--:|--:|--:|")
    for kind, name in ((ten_always_wrong, "exclude"), (independent_errors, "vote"), (telling_scores, "together")):
        fresh = material(rng, kind, 10_000)
        before = F1.of(fresh.uncut["0"]).value
        for texts in (100, 400):
            changes = [advised(rng, kind, texts)[name] for _ in range(100)]
            promised = np.mean([one.after - one.before for one in changes])
            got = np.mean([F1.of(fresh.runs("0", one.recipe)[0]).value - before for one in changes])
            found, words = np.mean([one.helps for one in changes]), kind.__name__.replace("_", " ")
            print(f"| {words} | {name} | {texts} | {found:.0%} | {promised:.3f} | {got:.3f} |", flush=True)


def _is_shown(rng: np.random.Generator, pair: list[Annotator], pilot: int, wanted: float) -> tuple[bool, int]:
    """Plan on a pilot study, and then test on as many fresh texts as that calls for."""

    def estimates(texts: int) -> list[Estimate]:
        gold, ease = gold_of(rng, texts)
        return [F1.of(run_of(rng, gold, ease, one)) for one in pair]

    least = least_difference(difference(bootstrap(estimates(pilot), pilot, 0), [(0, 1)]))
    needed = texts_needed(pilot, least, wanted) or 0
    return bool(randomisation_test(estimates(needed), [[(0, 1)]], needed, 0)[0] <= ALPHA), needed


def advice() -> None:
    rng = np.random.default_rng(0)
    print("\n| No change can help | Texts | Studies | Says that one does |\n|---|--:|--:|--:|")
    for kind in (random_scores, break_even, lesser_copies):
        for texts in (30, 300):
            said = np.mean([any(one.helps for one in advised(rng, kind, texts).values()) for _ in range(300)])
            print(f"| {kind.__name__.replace('_', ' ')} | {texts} | 300 | {said:.1%} |", flush=True)
    _promises(rng)
    pair = [Annotator(0.53), Annotator()]
    wanted = _f1_on_endless_texts(pair[0]) - _f1_on_endless_texts(pair[1])
    shown, needed = zip(*(_is_shown(rng, pair, 100, wanted) for _ in range(400)), strict=True)
    sizes = f"{min(needed):,} to {max(needed):,}"
    print(f"\nTo show {wanted:.3f}, 100 texts call for {sizes}, with power {np.mean(shown):.0%}.")
