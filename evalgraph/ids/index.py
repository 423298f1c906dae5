"""Finding concepts by a string, one string at a time."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property
from itertools import chain

import numpy as np
import polars as pl

Matches = tuple[str, ...]
_MOST_MATCHES = 9  # enough to show that a key is ambiguous
_ROWS_AT_ONCE = 100_000


class HashIndex:
    """Concepts by the hash of their `value`, built when first used. A dict would take ten times the memory."""

    def __init__(self, pairs: Callable[[], pl.DataFrame], fold: Callable[[str], str] = str) -> None:
        self._pairs, self._fold = pairs, fold

    @cached_property
    def _built(self) -> tuple[memoryview, memoryview, pl.Series, pl.Series]:
        """Return the hashes in order, the row of each, and the two columns."""
        pairs = self._pairs()
        values = chain.from_iterable(rows["value"].to_list() for rows in pairs.iter_slices(_ROWS_AT_ONCE))
        hashes = np.fromiter(map(hash, map(self._fold, values)), np.int64, pairs.height)
        rows = np.argsort(hashes, kind="stable")
        return hashes[rows].data, rows.data, pairs["value"], pairs["concept"]

    def get(self, written: str) -> Matches:
        hashes, rows, values, concepts = self._built
        key, found = self._fold(written), dict[str, None]()
        place = bisect_left(hashes, sought := hash(key))
        while place < len(hashes) and hashes[place] == sought and len(found) < _MOST_MATCHES:
            if self._fold(values.item(rows[place])) == key:
                found[concepts.item(rows[place])] = None
            place += 1
        return tuple(found)
