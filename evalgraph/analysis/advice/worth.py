"""What mending one kind of error alone would gain, as TIDE does for object detection (Bolya et al., 2020)."""

from collections.abc import Iterator
from statistics import fmean

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from evalgraph.analysis.frames import table
from evalgraph.levels import NEAR_A_MENTION
from evalgraph.measures.arrays import Flags, Integers, Run, ratio
from evalgraph.measures.error_kinds import RELATIVES
from evalgraph.measures.matching import Matching
from evalgraph.measures.searching import equal_pairs
from evalgraph.measures.span_matching import SpanMatching
from evalgraph.scoring.scored_study import ScoredStudy

_Pairs = tuple[Integers, Integers]  # rows of the false alarms, and of the misses


def _relatives(run: Run, alarms: pl.DataFrame, misses: pl.DataFrame) -> _Pairs:
    alarm, miss = equal_pairs(alarms["text"].to_numpy(), misses["text"].to_numpy())
    if (hierarchy := run.gold.hierarchy()) is None or not len(alarm):
        return alarm[:0], miss[:0]
    chosen, wanted = alarms["concept"].to_numpy()[alarm], misses["concept"].to_numpy()[miss]
    in_line = hierarchy.ancestor_matrix[chosen, wanted] + hierarchy.ancestor_matrix[wanted, chosen]
    are_related = in_line + hierarchy.parents[chosen].multiply(hierarchy.parents[wanted]).sum(axis=1) > 0
    return alarm[are_related], miss[are_related]


def _on_the_same_words(matching: Matching, kind: str, alarms: pl.DataFrame, misses: pl.DataFrame) -> _Pairs:
    assert isinstance(matching, SpanMatching)
    own, wanted = alarms["span"].to_numpy(), misses["span"].to_numpy()
    alarm, miss = equal_pairs(own, wanted) if kind == "wrong-concept" else matching.spans.overlapping(own, wanted)
    fits: Flags = (alarms["concept"].to_numpy()[alarm] == misses["concept"].to_numpy()[miss]) | (kind != "boundary")
    return alarm[fits], miss[fits]


def _turned_into_hits(run: Run, kind: str, alarms: pl.DataFrame, misses: pl.DataFrame) -> int:
    """Return how many of these false alarms can become a miss that they are near, each miss once."""
    if kind in NEAR_A_MENTION:
        pairs = _on_the_same_words(run.gold.matching, kind, alarms, misses)
    elif kind in RELATIVES:
        pairs = _relatives(run, alarms, misses)
    else:
        return 0
    cells = tuple(one.astype(np.int32) for one in pairs)  # Older SciPy matches only on 32-bit indices.
    near = csr_array((np.ones(len(pairs[0]), np.int8), cells), (alarms.height, max(misses.height, 1)))
    return int((maximum_bipartite_matching(near) >= 0).sum())


def _mended(scored: ScoredStudy, run: Run) -> Iterator[tuple[int, float, float]]:
    """For each of the level's kinds, yield how many errors it has, and F1 before and after they are mended."""
    errors, (tp, fp, fn) = scored.errors(run), run.by_text[:3].sum(axis=1)
    misses = errors.filter(outcome="fn")
    for kind in scored.level.errors.all_kinds:
        alarms = errors.filter(outcome="fp", kind=kind)
        count = misses.filter(kind=kind).height if kind == "missed" else alarms.height
        found = count if kind == "missed" else _turned_into_hits(run, kind, alarms, misses) if count else 0
        after = ratio(2 * (tp + found), 2 * tp + fp + fn + found - alarms.height)
        yield count, float(ratio(2 * tp, 2 * tp + fp + fn)), float(after)


def worth(scored: ScoredStudy, algorithm: str) -> pl.DataFrame:
    each = zip(*(_mended(scored, scored.runs()[run]) for run in scored.repeats[algorithm]), strict=True)
    kinds = zip(scored.level.errors.all_kinds, each, strict=True)
    rows = ((algorithm, kind, *map(fmean, zip(*repeats, strict=True))) for kind, repeats in kinds)
    found = table(rows, algorithm=str, kind=str, errors=float, before=float, after=float).filter(pl.col("errors") > 0)
    found = found.with_columns(gain=pl.col("after") - pl.col("before"))
    found = found if scored.repeats[algorithm][1:] else found.cast({"errors": pl.Int64})
    return found.sort("gain", descending=True, nulls_last=True, maintain_order=True)
