"""The `cutoffs` table: the best threshold and k."""

import polars as pl

from evalgraph.analysis.curves import Runs
from evalgraph.analysis.frames import chosen_measures, table
from evalgraph.errors import InputError
from evalgraph.measures.cutoffs import best_cut
from evalgraph.measures.registry import measure_named
from evalgraph.scoring.scored_study import ScoredStudy


def cutoffs(scored: ScoredStudy, runs: Runs, spelling: str) -> pl.DataFrame:
    uncut = measure_named(spelling, "micro", scored.protocol.rules)
    if not uncut.declared.tunes_cuts or uncut.k:
        raise InputError(f"Cut-offs are tuned for an F measure, not {spelling!r}; use f1, f2, f0.5 or the like.")
    validated = chosen_measures(scored, [f"cv_{uncut.name}", f"cv_top_{uncut.name}"], None)
    rows = []
    for name, run in runs.items():
        for by, measure in zip(("threshold", "top"), validated, strict=True):
            best = best_cut(run, by, uncut.beta)
            rows.append((name, uncut.name, by, best.at, uncut.of(run).value, best.value, measure.of(run).value))
    return table(
        rows,
        algorithm=str,
        measure=str,
        cut=str,
        at=float,
        uncut=float,
        tuned_on_test=float,
        cross_validated=float,
    )
