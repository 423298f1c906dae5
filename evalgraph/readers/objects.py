"""Annotations handed over in Python: mappings and data frames."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from evalgraph.readers.grid import Grid, grid_of_frame
from evalgraph.readers.rows import Annotations, Collector


def read_mapping(label: str, mapping: Mapping[Any, Any]) -> Annotations:
    """Text → concept, list of concepts, list of (concept, score), or concept → score."""
    found = Collector(label)
    for text, picks in mapping.items():
        if isinstance(picks, Mapping):
            picks = picks.items()
        elif isinstance(picks, set | frozenset):  # ranks follow the order, so it must not vary between runs
            picks = sorted(picks, key=str)
        elif isinstance(picks, str) or not isinstance(picks, Iterable):
            picks = [picks]
        for pick in list(picks) or [None]:
            if isinstance(pick, tuple | list) and len(pick) == 2:
                found.add(text, *pick)
            else:
                found.add(text, pick)
    return found.result()


def frame_grid(label: str, frame: object) -> Grid | None:
    """The grid of a polars or pandas data frame, or None for anything else."""
    if not isinstance(frame, pl.DataFrame):
        if not hasattr(frame, "isna"):
            return None
        pandas_frame: Any = frame  # read through its own methods, so that pyarrow is not needed
        values = pandas_frame.astype(object).where(pandas_frame.notna(), None).to_dict("list")
        frame = pl.DataFrame({str(name): column for name, column in values.items()}, strict=False)
    return grid_of_frame(label, frame)
