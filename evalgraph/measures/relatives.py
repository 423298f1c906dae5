"""For each row of a run and of its gold, the closest concept on the other side in the same text, or on the same span.

A result packs the steps and the concept into one number, steps × concepts in use + concept. So a plain minimum picks
the closest, and of those the one with the lowest number.
"""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from evalgraph.measures.arrays import Integers
from evalgraph.measures.matching import Links
from evalgraph.measures.spans import ranges

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from evalgraph.measures.hierarchy import Hierarchy

NONE = np.iinfo(np.int64).max


class Relatives(NamedTuple):
    """For each row of one side. The kind always describes the prediction."""

    broader: Integers
    narrower: Integers
    sibling: Integers


def _least(size: int, rows: Integers, values: Integers) -> Integers:
    least = np.full(size, NONE)
    np.minimum.at(least, rows, values)
    return least


class _Reach:
    """Each `row` of one side with each node that a matrix gives its concept, as a `key` of place and node."""

    def __init__(self, side: Links, nodes: "csr_array") -> None:
        self.row, entry = ranges(nodes.indptr[side.concept], nodes.indptr[side.concept + 1])
        self.key = side.span[self.row].astype(np.int64) * nodes.shape[1] + nodes.indices[entry]
        self.steps, self.concept = nodes.data[entry].astype(np.int64) - 1, side.concept[self.row]

    @cached_property
    def _sorted(self) -> tuple[Integers, Integers]:
        order = np.argsort(self.key)
        return order, self.key[order]

    def meeting(self, other: "_Reach") -> tuple[Integers, Integers]:
        """The places in each of every two equal keys."""
        order, keys = self._sorted
        theirs, places = ranges(np.searchsorted(keys, other.key), np.searchsorted(keys, other.key, side="right"))
        return order[places], theirs


class Kinship:
    """What is worked out once for a gold, to find the relatives in any run."""

    def __init__(self, hierarchy: "Hierarchy", gold: Links) -> None:
        from scipy.sparse import eye_array  # slow to import

        self._hierarchy, self._size = hierarchy, len(gold.concept)
        self._itself = eye_array(hierarchy.in_use, hierarchy.size, dtype=np.int32, format="csr")
        is_in_gold = np.bincount(gold.concept, minlength=hierarchy.size) > 0
        self._ancestors_in_gold = hierarchy.ancestor_matrix.copy()
        self._ancestors_in_gold.data *= is_in_gold[self._ancestors_in_gold.indices]
        self._ancestors_in_gold.eliminate_zeros()
        self._own, self._above, self._parents = (
            _Reach(gold, nodes) for nodes in (self._itself, hierarchy.ancestor_matrix, hierarchy.parents)
        )
        # A family is a parent in one place. The last is one that every search can land on.
        self._families = np.unique(np.append(self._parents.key, NONE))
        self._family = np.searchsorted(self._families, self._parents.key)

    def _in_line(self, wanted: _Reach, offered: _Reach, size: int) -> tuple[Integers, Integers]:
        ours, theirs = wanted.meeting(offered)
        steps = (wanted.steps[ours] + offered.steps[theirs]) * self._hierarchy.in_use
        return (
            _least(size, offered.row[theirs], steps + wanted.concept[ours]),
            _least(self._size, wanted.row[ours], steps + offered.concept[theirs]),
        )

    def _siblings(self, offered: _Reach, size: int) -> tuple[Integers, Integers]:
        """By way of each parent's lowest child, since the pairs of siblings may be very many."""
        wanted, two_steps = self._parents, 2 * self._hierarchy.in_use
        family, ours, theirs = self._families, self._family, np.searchsorted(self._families, offered.key)
        shared = np.flatnonzero(family[theirs] == offered.key)
        lowest_wanted = _least(len(family), ours, wanted.concept.astype(np.int64) + two_steps)
        lowest_offered = _least(len(family), theirs[shared], offered.concept[shared].astype(np.int64) + two_steps)
        return (
            _least(size, offered.row[shared], lowest_wanted[theirs[shared]]),
            _least(self._size, wanted.row, lowest_offered[ours]),
        )

    def relatives(self, run: Links) -> tuple[Relatives, Relatives]:
        """Those of the run's rows, and those of the gold's. A concept counts as its own relative of every kind."""
        size = len(run.concept)
        broader = self._in_line(self._above, _Reach(run, self._itself), size)
        narrower = self._in_line(self._own, _Reach(run, self._ancestors_in_gold), size)
        sibling = self._siblings(_Reach(run, self._hierarchy.parents), size)
        of_run, of_gold = map(Relatives, broader, narrower, sibling)
        return of_run, of_gold


def nearest_by_any_ancestor(hierarchy: "Hierarchy", own: Links, other: Links) -> Integers:
    """The concept in the same place that is the fewest steps away, by way of any common ancestor."""
    size = hierarchy.in_use
    meeting = (pl.col("text").cast(pl.Int64) * hierarchy.size + pl.col("ancestor")).alias("meeting")
    steps = pl.col("steps").cast(pl.Int64) * size
    closest = hierarchy.ancestry(*other).group_by(meeting).agg(packed=(steps + pl.col("concept")).min())
    best = (
        hierarchy.ancestry(*own)
        .select("row", "steps", meeting)
        .join(closest, on="meeting")
        .group_by("row")
        .agg(packed=(steps + pl.col("packed")).min())
    )
    return _least(len(own.concept), best["row"].to_numpy(), best["packed"].to_numpy())
