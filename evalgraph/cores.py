"""Sharing out work that leaves Python free most of the time, as Oxigraph, polars and NumPy do."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import polars as pl

# polars loads NumPy on first use, and fails if two threads do that at once.
pl.Series(np.zeros(1))

THREADS = min(4, os.cpu_count() or 1)
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def side_by_side(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """As `map`, on several cores."""
    with ThreadPoolExecutor(THREADS) as pool:
        yield from pool.map(work, items)
