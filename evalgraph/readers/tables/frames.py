"""Data frames handed over in Python."""

from collections.abc import Collection
from typing import Any

import numpy as np
import polars as pl

from evalgraph.readers.tables.grid import Grid, grid_of_frame, refuse_too_wide
from evalgraph.readers.tables.header import fold


def _with_index(frame: Any, id_names: Collection[str]) -> Any:
    """Make columns of a pandas index that is more than row numbers. A series holds concepts."""
    index = frame.index
    if frame.ndim == 1:
        frame = frame.to_frame("concept" if frame.name is None else frame.name)
    is_numbers = index.dtype.kind in "iu" and not any(index.names)
    # Numbers with gaps or in another order may be the texts' ids, unless a column has those.
    has_texts = not id_names or any(fold(str(name)) in id_names for name in frame.columns)
    if (is_numbers and (has_texts or list(index) == list(range(len(index))))) or set(index.names) & set(frame.columns):
        return frame
    if is_numbers:  # It goes last, so that the columns keep their numbers.
        return frame if "index" in frame.columns else frame.assign(index=index)
    return frame.reset_index(names=None if any(index.names) or index.nlevels > 1 else "id", allow_duplicates=True)


def _columns(whole: Any) -> dict[str, list[Any]]:
    """Read a pandas frame through its own methods, so that pyarrow is not needed."""
    columns = whole.astype(object).where(whole.notna(), None).to_dict("list")
    return {
        str(name): [one.tolist() if isinstance(one, np.ndarray) else one for one in cells]
        for name, cells in columns.items()
    }


def as_frame(label: str, frame: object, id_names: Collection[str] = ()) -> pl.DataFrame | None:
    """Return a polars or pandas data frame as a polars one, or None for anything else.

    Given `id_names`, an index of numbers is kept if no column has such a name.
    """
    if not (isinstance(frame, pl.DataFrame) or hasattr(frame, "isna")):
        return None
    refuse_too_wide(label, len(getattr(frame, "columns", ())))
    if isinstance(frame, pl.DataFrame):
        return frame
    whole = _with_index(frame, id_names)
    # As a 64-bit float, a 32-bit 0.9 would be less than 0.9.
    short = {str(name): pl.Float32 for name, dtype in whole.dtypes.items() if str(dtype).lower() == "float32"}

    def column(name: str, cells: list[Any]) -> pl.Series:
        # Polars would give each mapping all the others' keys, so such cells stay as they are.
        has_mappings = {dict, set, frozenset} & set(map(type, cells))
        return pl.Series(name, cells, pl.Object if has_mappings else short.get(name), strict=False)

    return pl.DataFrame([column(name, cells) for name, cells in _columns(whole).items()])


def frame_grid(label: str, item: object) -> Grid | None:
    return None if (frame := as_frame(label, item)) is None else grid_of_frame(label, frame)
