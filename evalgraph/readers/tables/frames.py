"""Data frames handed over in Python."""

from typing import Any

import polars as pl

from evalgraph.readers.tables.grid import Grid, grid_of_frame


def frame_grid(label: str, frame: object) -> Grid | None:
    """The grid of a polars or pandas data frame, or None for anything else."""
    if not isinstance(frame, pl.DataFrame):
        if not hasattr(frame, "isna"):
            return None
        pandas_frame: Any = frame  # read through its own methods, so that pyarrow is not needed
        values = pandas_frame.astype(object).where(pandas_frame.notna(), None).to_dict("list")
        frame = pl.DataFrame({str(name): column for name, column in values.items()}, strict=False)
    return grid_of_frame(label, frame)
