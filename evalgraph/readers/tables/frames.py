"""Data frames handed over in Python."""

from typing import Any

import polars as pl

from evalgraph.readers.tables.grid import Grid, grid_of_frame, refuse_too_wide


def _with_index(frame: Any) -> Any:
    """Make columns of a pandas index that is more than row numbers. A series holds concepts."""
    index = frame.index
    is_numbering = index.dtype.kind in "iu" and not any(index.names)
    if frame.ndim == 1:
        frame = frame.to_frame("concept" if frame.name is None else frame.name)
    if is_numbering or set(index.names) & set(frame.columns):
        return frame
    return frame.reset_index(names=None if any(index.names) or index.nlevels > 1 else "id", allow_duplicates=True)


def as_frame(label: str, frame: object) -> pl.DataFrame | None:
    """Return a polars or pandas data frame as a polars one, or None for anything else."""
    if not (isinstance(frame, pl.DataFrame) or hasattr(frame, "isna")):
        return None
    refuse_too_wide(label, len(getattr(frame, "columns", ())))
    if isinstance(frame, pl.DataFrame):
        return frame
    pandas_frame = _with_index(frame)  # read through its own methods, so that pyarrow is not needed
    values = pandas_frame.astype(object).where(pandas_frame.notna(), None).to_dict("list")
    return pl.DataFrame({str(name): column for name, column in values.items()}, strict=False)


def frame_grid(label: str, item: object) -> Grid | None:
    return None if (frame := as_frame(label, item)) is None else grid_of_frame(label, frame)
