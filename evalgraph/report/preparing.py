"""Working ahead on a report while the store loads and counts, which it does outside Python."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from importlib import import_module

from evalgraph.measures.arrays import Gold
from evalgraph.measures.registry import measure_named
from evalgraph.scoring.scored_study import ScoredStudy


def _steps(scored: ScoredStudy, gold: Future[Gold]) -> Iterator[object]:
    """What the report will ask for and needs no counts. Each step's result is kept where it is made."""
    scored.concepts.prepare()
    yield import_module("evalgraph.report.page"), import_module("scipy.special")
    if scored.keeps_predictions:
        gold.result()
        cuts = [measure_named(name, None, scored.protocol.rules) for name in ("cv_f1", "cv_top_f1")]
        for run in scored.unchecked_runs.values():
            yield scored.errors(run), [measure.of(run) for measure in cuts]


def prepare(scored: ScoredStudy) -> None:
    _ = scored.algorithms  # refuses a study that has none
    with ThreadPoolExecutor(1) as pool:
        gold, counting = pool.submit(lambda: scored.gold), pool.submit(lambda: scored.counts.by("text"))
        for _ in _steps(scored, gold):
            if counting.done():
                break
        gold.result()
        counting.result()
