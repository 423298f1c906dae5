"""For each concept on one side, the closest on the other side in the same place: a text, or a span.

A result packs the steps and the concept into one number, steps × concepts in use + concept. So a plain minimum picks
the closest, and of those the one with the lowest number.
"""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from evalgraph.measures.arrays import Integers
from evalgraph.measures.matching import Links

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from evalgraph.measures.hierarchy import Hierarchy

NONE = np.iinfo(np.int64).max


def _least(size: int, rows: Integers, values: Integers) -> Integers:
    least = np.full(size, NONE)
    np.minimum.at(least, rows, values)
    return least


def _least_under(wanted: Integers, keys: Integers, values: Integers) -> Integers:
    """For each wanted key, the least of the values that have it."""
    distinct, groups = np.unique(np.append(keys, NONE), return_inverse=True)
    places = np.searchsorted(distinct, wanted)
    return np.where(distinct[places] == wanted, _least(len(distinct), groups[:-1], values)[places], NONE)


def _ancestors_among(
    hierarchy: "Hierarchy", concepts: Integers, among: Integers
) -> tuple[Integers, Integers, Integers]:
    """Each position in `concepts`, an ancestor of it or itself, and the steps up to that."""
    is_wanted = np.zeros(hierarchy.size, bool)
    is_wanted[among] = True
    rows = hierarchy.ancestor_matrix[concepts]
    kept = np.flatnonzero(is_wanted.take(rows.indices))
    return np.searchsorted(rows.indptr, kept, side="right") - 1, rows.indices[kept], rows.data[kept].astype(int) - 1


def _entries(rows: "csr_array") -> tuple[Integers, Integers]:
    return np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr)), rows.indices


def relatives(hierarchy: "Hierarchy", own: Links, other: Links) -> tuple[Integers, Integers, Integers]:
    """The closest below each concept, the closest above it, and a sibling. Itself counts as all of these."""
    size, count = hierarchy.in_use, len(own.concept)
    here, there = (side.span.astype(np.int64) * hierarchy.size for side in (own, other))
    theirs = other.concept.astype(np.int64)

    row, ancestor, steps = _ancestors_among(hierarchy, other.concept, own.concept)
    below = _least_under(here + own.concept, there[row] + ancestor, steps * size + theirs[row])

    row, ancestor, steps = _ancestors_among(hierarchy, own.concept, other.concept)
    is_there = _least_under(here[row] + ancestor, there + theirs, theirs) != NONE
    above = _least(count, row[is_there], (steps * size + ancestor)[is_there])

    (row, parent), (their_row, their_parent) = (_entries(hierarchy.parents[side.concept]) for side in (own, other))
    siblings = _least_under(here[row] + parent, there[their_row] + their_parent, 2 * size + theirs[their_row])
    return below, above, _least(count, row, siblings)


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
