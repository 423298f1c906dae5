"""The `cutoffs` table: the best threshold and k."""

import polars as pl

from evalgraph.analysis.curves import Runs
from evalgraph.analysis.frames import table
from evalgraph.errors import InputError
from evalgraph.measures.cutoffs import best_cut
from evalgraph.measures.registry import measure_named
from evalgraph.scoring.scored_study import ScoredStudy


def cutoffs(scored: ScoredStudy, runs: Runs, spelling: str) -> pl.DataFrame:
    uncut = measure_named(spelling, "micro", scored.protocol.rules)
    if not uncut.declared.tunes_cuts or uncut.k:
        raise InputError(f"Cut-offs are tuned for an F measure, not {spelling!r}; use f1, f2, f0.5 or the like.")
    validated = [measure_named(f"cv_{cut}{uncut.name}", None, scored.protocol.rules) for cut in ("", "top_")]
    rows, unranked = list[tuple[object, ...]](), scored.setup.in_open_order
    for name, run in runs.items():
        for by, measure in zip(("threshold", "top"), validated, strict=True):
            if by == "top" and name in unranked:
                rows.append((name, uncut.name, by, None, uncut.of(run).value, None, None))
                continue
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


def with_cuts(scored: ScoredStudy, ranking: pl.DataFrame) -> pl.DataFrame:
    """Adds `threshold` and `top` where algorithms have their own. Where repeats differ, `cuts` lists theirs."""
    protocol = scored.protocol
    if not protocol.cuts_differ:
        return ranking
    of_run = {source.name: scored.setup.cut_of(source) for source in scored.algorithms}
    cuts = {name: [of_run[run] for run in runs] for name, runs in scored.repeats.items()}
    rows = [cuts.get(name, []) for name in ranking["algorithm"]]
    listed: list[str | None] = [None] * len(rows)
    for kind, dtype in (("threshold", pl.Float64), ("top", pl.Int64)):
        if getattr(protocol, kind) or protocol.tuned_cut == kind:
            values = [[getattr(cut, kind) for cut in own] for own in rows]
            ranking = ranking.with_columns(pl.Series(kind, [v[0] if len(set(v)) == 1 else None for v in values], dtype))
            for position, own in enumerate(values):
                if len(set(own)) > 1:
                    words = f"{kind} {', '.join('none' if value is None else str(value) for value in own)}"
                    listed[position] = "; ".join(filter(None, (listed[position], words)))
    return ranking.with_columns(cuts=pl.Series(listed, dtype=pl.String)) if any(listed) else ranking
