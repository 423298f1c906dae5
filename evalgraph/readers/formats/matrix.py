"""A matrix of texts by concepts, as NumPy and SciPy hold it. Rows are numbered from 1, and classes from 0."""

import io
import re
import zipfile
from typing import Any

import numpy as np
import polars as pl

from evalgraph.errors import InputError
from evalgraph.readers.files import MAX_BYTES_IN_MEMORY, check_archive
from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.rows import Annotations, complete
from evalgraph.reading import ROW_NUMBER, Reading, Use

_MOST_ROWS = 50_000_000  # A sparse matrix can claim any height.
_SHARE, _LINES_TRIED = re.compile(r"\d(?:\.\d+)?(?:[eE][-+]\d+)?"), 200


def is_matrix(item: object) -> bool:
    return isinstance(item, np.ndarray) or hasattr(item, "tocoo")


def annotations_of(label: str, matrix: Any) -> Annotations:
    """Read a matrix whose cells are 0, 1 or scores, or a vector with one class index for each text."""
    from scipy.sparse import coo_array

    # A sparse matrix may end at the last class that it has.
    class_count = matrix.shape[1] if isinstance(matrix, np.ndarray) and matrix.ndim == 2 else None
    if matrix.ndim == 1 and matrix.dtype.kind in "iu" and (matrix >= 0).all():
        matrix = coo_array((np.ones(len(matrix)), (np.arange(len(matrix)), matrix)))
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf" or matrix.shape[0] > _MOST_ROWS:
        raise InputError(f"{label}: it is no matrix of numbers with a row for each text, nor one class index for each.")
    cells = coo_array(matrix.astype(float))
    cells.sum_duplicates()
    cells.eliminate_zeros()
    if (cells.data == -1).any() and (abs(cells.data) == 1).all():
        if cells.nnz < matrix.shape[0] * matrix.shape[1]:
            raise InputError(f"{label}: it has 1, 0 and -1, and -1 may mean no or unsure; turn it into 0 or 1.")
        cells.data[cells.data < 0] = 0  # With only 1 and -1, that is the no.
        cells.eliminate_zeros()
    if not np.isfinite(cells.data).all() or ((cells.data > 1).any() and not (cells.data % 1).any()):
        raise InputError(
            f"{label}: its cells are neither 0 and 1 nor scores; give class indices as lists, with .tolist()."
        )
    scores = pl.Series(cells.data)
    if matrix.dtype == np.float32:  # Its 0.7 would otherwise be a little less, and fail --threshold 0.7.
        scores = scores.cast(pl.Float32).cast(pl.String).cast(pl.Float64)
    rows = pl.DataFrame({"text": cells.row.astype(np.int64) + 1, "concept": cells.col, "score": scores})
    texts = pl.int_range(1, matrix.shape[0] + 1, eager=True).to_frame("text")
    rows = texts.join(rows, on="text", how="left", maintain_order="left_right").with_columns(file=pl.lit(label))
    uses = (Use("text", ROW_NUMBER, None, False), Use("concept", "the column's index, from 0", None, False))
    return Annotations(
        complete(rows.drop("score") if (cells.data == 1).all() else rows),
        reading=Reading("matrix", uses, class_count=class_count),
    )


def _text_separator(given: FileToRead) -> str | None:
    """Return the separator, if the file's lines each have as many numbers from 0 to 1, as numpy.savetxt writes them."""
    start = re.match(rf"{_SHARE.pattern}([,; \t])", given.file.head)
    if given.text or given.options.text_column or given.options.concept_column or not start:
        return None
    rows = [line.strip().split(start[1]) for line in given.file.head.split("\n", _LINES_TRIED)[:-1] if line.strip()]
    cells = [cell.strip() for row in rows for cell in row]
    is_even = len(set(map(len, rows))) == 1 and len(rows[0]) > 2 and len(cells) > 12
    return start[1] if is_even and all(_SHARE.fullmatch(cell) and float(cell) <= 1 for cell in cells) else None


def read(given: FileToRead) -> Annotations:
    from scipy.sparse import load_npz

    file = given.file
    data = io.BytesIO(file.data())
    try:
        if separator := _text_separator(given):
            return annotations_of(
                file.label, np.loadtxt(file.text().splitlines(), delimiter=separator.strip() or None, ndmin=2)
            )
        if file.suffix == "npy":
            return annotations_of(file.label, np.load(data, allow_pickle=False))
        check_archive(file.label, zipfile.ZipFile(data), file.size, MAX_BYTES_IN_MEMORY)
        data.seek(0)
        matrix = load_npz(data)
        if hasattr(matrix, "check_format"):  # SciPy validates the indices only on request.
            matrix.check_format(full_check=True)
        return annotations_of(file.label, matrix)
    except (ValueError, KeyError, EOFError, MemoryError, zipfile.BadZipFile) as error:
        raise file.error(
            f"it is no matrix from numpy.save, numpy.savetxt or scipy.sparse.save_npz ({str(error)[:100]})."
        ) from error


FORMAT = Format(
    ("matrix",),
    "`.npy`, SciPy's `.npz`, or lines of numbers from 0 to 1 with no header: a row for each text, numbered from 1, "
    "and a column for each class index",
    read,
    lambda given: given.file.suffix in ("npz", "npy") or bool(_text_separator(given)),
    suffixes=("npz", "npy"),
)
