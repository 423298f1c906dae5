"""Spans as arrays, and finding their overlaps without comparing all pairs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evalgraph.measures.searching import Integers, equal_pairs, ranges

_Keys = tuple[Integers, Integers] | None
# Finds the index pairs of left and right spans that match and, if there are keys, have equal keys.
Fit = Callable[["Spans", Integers, Integers, _Keys], tuple[Integers, Integers]]


def _starting_within(
    starts: Integers, ends: Integers, others: Integers, at_start_too: bool
) -> tuple[Integers, Integers]:
    order = np.argsort(others, kind="stable")
    firsts = np.searchsorted(others[order], starts, side="left" if at_start_too else "right")
    own, place = ranges(firsts, np.searchsorted(others[order], ends))
    return own, order[place]


@dataclass(frozen=True, eq=False)
class Spans:
    """Every span of a study, numbered in order of text and offsets."""

    text: Integers
    first_fragment: Integers  # each span's offset into `start` and `end`, and a final one for the end
    start: Integers  # of each fragment
    end: Integers

    def fragments(self, spans: Integers) -> tuple[Integers, Integers, Integers]:
        """Return the non-empty fragments of the spans: each one's index into `spans`, its start and its end."""
        owner, fragment = ranges(self.first_fragment[spans], self.first_fragment[spans + 1])
        start, end = self.start[fragment], self.end[fragment]
        return owner[end > start], start[end > start], end[end > start]

    def _groups(self, left: Integers, right: Integers, keys: _Keys) -> Integers:
        """Number the combinations of text and key, for the left spans and then the right ones."""
        text = self.text[np.append(left, right)].astype(np.int64)
        key = np.zeros(len(text), np.int64) if keys is None else np.concatenate(keys)
        return np.unique(text * (key.max(initial=0) + 1) + key, return_inverse=True)[1]

    def equal(self, left: Integers, right: Integers, keys: _Keys = None) -> tuple[Integers, Integers]:
        """A `Fit` for spans that are the same."""
        if keys is None:
            return equal_pairs(left, right)
        size = 1 + max(key.max(initial=0) for key in keys)
        return equal_pairs(left.astype(np.int64) * size + keys[0], right.astype(np.int64) * size + keys[1])

    def overlapping(self, left: Integers, right: Integers, keys: _Keys = None) -> tuple[Integers, Integers]:
        """A `Fit` for spans that share a character."""
        group = self._groups(left, right, keys)
        owner, *offsets = self.fragments(np.append(left, right))
        # Shift each group's offsets into a range of its own, so that one search serves all groups.
        distinct, places = np.unique(np.concatenate(offsets), return_inverse=True)
        start, end = places.reshape(2, -1) + group[owner] * len(distinct)
        is_left = owner < len(left)
        own, other = _starting_within(start[is_left], end[is_left], start[~is_left], at_start_too=True)
        earlier, later = _starting_within(start[~is_left], end[~is_left], start[is_left], at_start_too=False)
        first, second = owner[is_left][np.append(own, later)], owner[~is_left][np.append(other, earlier)] - len(left)
        return np.divmod(np.unique(first * max(len(right), 1) + second), max(len(right), 1))

    def near(self, left: Integers, right: Integers, keys: _Keys = None, *, slack: int) -> tuple[Integers, Integers]:
        """A `Fit` for spans of as many fragments, whose offsets differ by at most `slack` in sum."""
        slack = min(slack, 2 * len(self.end) * int(self.end.max(initial=0)))  # More would only risk an overflow.
        first, own_first = self.first_fragment[right], self.first_fragment[left]
        group = self._groups(left, right, keys)
        own_start = self.start[own_first]
        offsets = np.concatenate([own_start - slack, own_start + slack + 1, self.start[first]])
        distinct, places = np.unique(offsets, return_inverse=True)
        places += np.append(group[: len(left)], group) * len(distinct)
        low, high, starts = np.split(places, [len(left), 2 * len(left)])
        own, other = _starting_within(low, high, starts, at_start_too=True)
        sizes = np.diff(self.first_fragment)
        is_empty = (sizes == 1) & (self.start == self.end)[self.first_fragment[:-1]]  # as under --spanless count
        is_alike = (sizes[left[own]] == sizes[right[other]]) & (is_empty[left[own]] == is_empty[right[other]])
        own, other = own[is_alike], other[is_alike]
        pair, fragment = ranges(own_first[own], self.first_fragment[left[own] + 1])
        theirs = fragment + (first[other] - own_first[own])[pair]
        gaps = abs(self.start[fragment] - self.start[theirs]) + abs(self.end[fragment] - self.end[theirs])
        is_near = np.bincount(pair, gaps, len(own)) <= slack
        return own[is_near], other[is_near]
