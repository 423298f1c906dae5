"""Turning strings into their positions in a list, a column at a time."""

import numpy as np
import polars as pl

from evalgraph.measures.arrays import Integers


class Numbering:
    """Sorted once and then searched, since a join would hash the whole list anew for each source."""

    def __init__(self, distinct: pl.Series) -> None:
        self._order = distinct.arg_sort().cast(pl.Int32).to_numpy()
        self._sorted = distinct.gather(self._order).rechunk()

    def of(self, values: pl.Series) -> Integers:
        """The position of each value, or -1."""
        if self._sorted.is_empty() or values.is_empty():
            return np.full(values.len(), -1, np.int32)
        places = self._sorted.search_sorted(values).clip(upper_bound=self._sorted.len() - 1)
        found = self._sorted.gather(places).eq_missing(values).to_numpy()
        return np.where(found, self._order[places.to_numpy()], np.int32(-1))
