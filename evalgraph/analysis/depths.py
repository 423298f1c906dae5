"""Micro F1 under each --roll-up DEPTH."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from evalgraph.analysis.frames import table
from evalgraph.errors import InputError
from evalgraph.feedback import quietly
from evalgraph.measures.arrays import Gold, Integers, Run, ratio
from evalgraph.measures.hierarchy import Hierarchy
from evalgraph.measures.registry import measure_named
from evalgraph.scoring.scored_study import ScoredStudy, under_protocol

# Under these options it makes no difference whether the rows are rolled up first, or the rows that count.
_INDIFFERENT = {
    *("where", "skipped", "failed", "algorithms", "exclude"),
    *("root", "concept_count", "training", "information"),
}
_FEWEST_DEPTHS, _MOST_DEPTHS, _PREDICTIONS_SCORED_ANEW = 2, 6, 1_500_000
_Figures = Iterator[tuple[str, int, float]]  # a run, a depth and F1


def _at_all_depths(scored: ScoredStudy, hierarchy: Hierarchy, deepest: int) -> _Figures:
    """At depth D, a text has its concepts that are shallower, and what stands at D for those that are not."""
    concept, ancestor = hierarchy.ancestor_matrix.nonzero()
    stands_for = (hierarchy.depth[ancestor] < hierarchy.depth[concept]) | (ancestor == concept)
    upwards = csr_array((stands_for, (concept, ancestor)), hierarchy.ancestor_matrix.shape)
    upwards.eliminate_zeros()

    def by_depth(nodes: Integers) -> Integers:
        return np.bincount(hierarchy.depth[nodes], minlength=deepest + 1)[: deepest + 1]

    def with_ancestors(side: Run | Gold) -> csr_array:
        shape = scored.gold.text_count, hierarchy.in_use
        return csr_array((np.ones(len(side.text), bool), (side.text, side.concept)), shape) @ upwards

    def rolled_up(own: Integers, all_nodes: csr_array) -> Integers:
        return (np.cumsum(by_depth(own))[:-1] + by_depth(all_nodes.indices)[1:]).astype(np.int64)

    gold = with_ancestors(scored.gold)
    wanted = rolled_up(scored.gold.concept, gold)
    for name, run in scored.runs().items():
        predicted = with_ancestors(run)
        hits, picks = rolled_up(run.concept[run.hit], predicted.multiply(gold)), rolled_up(run.concept, predicted)
        yield from ((name, depth, f1) for depth, f1 in enumerate(ratio(2 * hits, picks + wanted).tolist(), 1))


def _scored_anew(scored: ScoredStudy, deepest: int) -> _Figures:
    """Each depth takes as long as a ranking, so a larger study gets fewer. The deepest changes nothing."""
    affordable = _PREDICTIONS_SCORED_ANEW // max(1, scored.prediction_count)
    count = min(_MOST_DEPTHS, max(_FEWEST_DEPTHS, affordable))
    f1 = measure_named("f1", "micro", scored.protocol.rules)
    for depth in np.unique(np.geomspace(1, deepest, count + 1).round()).astype(int).tolist():
        with suppress(InputError):  # --within may name a concept below this depth.
            protocol = replace(scored.protocol, roll_up=depth)
            with quietly():
                rolled = scored if depth == deepest else under_protocol(scored.stored, protocol)
            runs = replace(rolled, is_variant=True, cut=scored.cut).runs()
            yield from ((name, depth, f1.of(run).value) for name, run in runs.items())


def f1_by_depth(scored: ScoredStudy) -> pl.DataFrame | None:
    """Return each `algorithm`'s `f1` at each `depth`, or None where there are no depths to compare."""
    if (hierarchy := scored.concepts.hierarchy) is None or scored.setup.files.roll_up is not None:
        return None
    if (deepest := int(hierarchy.depth[: hierarchy.in_use].max(initial=1))) < 2:
        return None
    # `unknown` is always settled, and one expert is the gold under any rule.
    chosen = scored.protocol.given().keys() - {*_INDIFFERENT, "unknown", *["gold"] * (len(scored.setup.experts) == 1)}
    is_plain = not (chosen or scored.protocol.drops_unknown or scored.cut)
    figures = _at_all_depths(scored, hierarchy, deepest) if is_plain else _scored_anew(scored, deepest)
    rows = scored.repeats.told_apart(table(figures, algorithm=str, depth=int, f1=float))
    return rows.group_by("algorithm", "depth", maintain_order=True).agg(pl.col("f1").mean())
