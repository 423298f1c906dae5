"""Finding many numbers at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]


def ranges(firsts: Integers, lasts: Integers) -> tuple[Integers, Integers]:
    """For each number from `first` up to `last`: the place of its range, and the number."""
    sizes = lasts - firsts
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) - np.repeat(np.cumsum(sizes) - sizes - firsts, sizes)


def places_among(rising: NDArray[Any], values: NDArray[Any]) -> Integers:
    """As `np.searchsorted`, which is several times faster when it meets the values in order."""
    order, places = np.argsort(values), np.empty(len(values), np.intp)
    places[order] = np.searchsorted(rising, values[order])
    return places


class Keys:
    """Numbers that others are compared with. Equal ones are found in the order in which they were given."""

    def __init__(self, keys: Integers) -> None:
        self._order = np.argsort(keys, kind="stable")
        self._rising = keys[self._order]
        # The last bits of the keys, which rule out most others without a search.
        self._mask = np.int64(2 ** (8 * len(keys)).bit_length() - 1)
        self._has_ending = np.zeros(self._mask + 1, bool)
        self._has_ending[keys & self._mask] = True

    def equal_to(self, others: Integers) -> tuple[Integers, Integers]:
        """The places of every two equal numbers: among the others, and among these."""
        likely = np.flatnonzero(self._has_ending[others & self._mask])
        sought = others[likely]
        other, own = ranges(np.searchsorted(self._rising, sought), np.searchsorted(self._rising, sought, side="right"))
        return likely[other], self._order[own]


def equal_pairs(left: Integers, right: Integers) -> tuple[Integers, Integers]:
    """The places in each of every two equal numbers."""
    return Keys(right).equal_to(left)
