"""One algorithm made of several: a vote, a weighted sum of scores, or only the most specific picks."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from evalgraph.measures.arrays import Flags, Floats, Integers
from evalgraph.measures.mix_ups import joined, parted
from evalgraph.measures.searching import equal_pairs, places_among

if TYPE_CHECKING:
    from evalgraph.measures.hierarchy import Hierarchy

_DECIMALS = 9  # of a sum, so that it is the same number in a file as in the search that chose its threshold


class Picks(NamedTuple):
    """A run's predictions in order of place and rank. A place is a text or a span, and a missing score is NaN."""

    place: Integers
    concept: Integers
    score: Floats

    def of_rows(self, kept: Flags | Integers) -> "Picks":
        return Picks(self.place[kept], self.concept[kept], self.score[kept])

    @property
    def rank(self) -> Integers:
        sizes = np.bincount(self.place)
        return 1 + np.arange(len(self.place)) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def by_majority(repeats: Sequence[Picks]) -> Integers:
    """Return the `joined` place and concept of what most of an algorithm's repeats chose."""
    items = np.concatenate([joined(one.place, one.concept) for one in repeats])
    if len(repeats) == 1:
        return items
    _, first, times = np.unique(items, return_index=True, return_counts=True)
    return items[np.sort(first[2 * times > len(repeats)])]


def _sums(items: list[Integers], amounts: list[Floats] | None) -> Picks:
    """Return each item's sum, or else its count, in the order in which the items first appear."""
    distinct, first, own = np.unique(np.concatenate(items), return_index=True, return_inverse=True)
    sums = np.bincount(own, np.concatenate(amounts) if amounts else None, len(distinct)).astype(float)
    place, concept = (one.astype(np.int32) for one in parted(distinct))
    return Picks(place, concept, sums.round(_DECIMALS)).of_rows(np.argsort(first))


def _ranked(picks: Picks) -> Picks:
    """Equal scores keep their order."""
    standing = places_among(np.unique(-picks.score), -picks.score)
    return picks.of_rows(np.argsort(joined(picks.place, standing), kind="stable"))


def votes(members: Sequence[Sequence[Picks]]) -> Picks:
    """Each member is an algorithm's repeats, and has one vote. An item's score is its number of votes."""
    return _ranked(_sums(list(map(by_majority, members)), None))


def weighted_sum(members: Sequence[Sequence[Picks]], weights: Sequence[float]) -> Picks:
    """A pick without a score counts as 1, and what was not picked as 0. Repeats count by their mean."""
    runs = [(one, weight / len(repeats)) for repeats, weight in zip(members, weights, strict=True) for one in repeats]
    items = [joined(one.place, one.concept) for one, _ in runs]
    return _ranked(_sums(items, [weight * np.nan_to_num(one.score, nan=1.0) for one, weight in runs]))


def most_specific(picks: Picks, hierarchy: "Hierarchy") -> Picks:
    """Drop each pick that is above another in the same place."""
    above = hierarchy.strictly_above[picks.concept]
    ancestors = joined(np.repeat(picks.place, np.diff(above.indptr)), above.indices)
    is_kept = np.ones(len(picks.place), bool)
    is_kept[equal_pairs(ancestors, joined(picks.place, picks.concept))[1]] = False
    return picks.of_rows(is_kept)
