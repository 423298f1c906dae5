"""Working ahead on a report, on a second core and while the store loads and counts."""

from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

from evalgraph.measures.registry import measure_named
from evalgraph.progress import progress
from evalgraph.scoring.scored_study import ScoredStudy


@progress("Scoring the algorithms")
def prepare(scored: ScoredStudy) -> None:
    """Does what every report asks for. Each result is kept where it is made, so a second call costs nothing."""
    _ = scored.algorithms  # refuses a study that has none
    cuts = [measure_named(name, None, scored.protocol.rules) for name in ("cv_f1", "cv_top_f1")]

    def examine(name: str) -> None:
        scored.errors(run := scored.unchecked_runs[name])
        for measure in cuts:
            measure.of(run)

    with ThreadPoolExecutor(1) as store, ThreadPoolExecutor(2) as helpers:
        gold, counting = store.submit(lambda: scored.gold), store.submit(lambda: scored.counts.by("text"))
        import_module("evalgraph.measures.hierarchy")  # first, so that no two threads import SciPy at once
        # Imports need Python all the time, and these tables hardly ever, so the two go well together. No earlier step
        # may run beside an import, which can switch off warnings for a moment.
        concepts = helpers.submit(scored.concepts.prepare)
        import_module("scipy.special")
        import_module("evalgraph.report.page")
        gold.result()
        concepts.result()
        list(helpers.map(examine, scored.unchecked_runs if scored.keeps_predictions else ()))
        counting.result()
