"""Notice offsets that count from the start of a sentence or a section, and not from that of the text."""

import re

import polars as pl

from evalgraph.readers.fields import names, values
from evalgraph.readers.rows import TEXT_OF_A_RUN, Annotations
from evalgraph.readers.tables.numbers import as_numbers

# Chunks and windows are left out, since they overlap by design.
_PIECE = re.compile(
    r"(.+ )?(sent|sentence|section|paragraph|passage|page|segment|line)s?"
    r"( (id|idx|index|no|num|number|name|text|start|begin|offset))?"
)


def _starts_again(rows: pl.DataFrame, cells: pl.Series) -> bool:
    """Return whether the pieces of a text often overlap or, if they are numbered, lie in another order."""
    are_numbered = values.is_numbers(cells)
    rows = rows.with_columns(piece=as_numbers(cells) if are_numbered else cells).drop_nulls(["piece", "start"])
    pieces = rows.group_by(*TEXT_OF_A_RUN, "piece").agg(pl.col("start").min(), pl.col("end").max())
    is_early = pl.col("start") < pl.col("end").shift().over(TEXT_OF_A_RUN)
    return values.share(pieces.sort("piece" if are_numbered else "start").select(is_early).to_series()) >= 0.25


def piece_of_offsets(found: Annotations) -> str | None:
    """Return the field that names those pieces, if there is one."""
    if not found.rows["start"].count():
        return None
    named = (cells for cells in found.more if _PIECE.fullmatch(" ".join(names.words_of(cells.name.replace(".", " ")))))
    return next((cells.name for cells in named if cells.dtype == pl.String and _starts_again(found.rows, cells)), None)
