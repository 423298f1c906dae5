"""One text's concepts, a line each: an id or label, then perhaps a label, a code and a score, as Annif writes."""

from dataclasses import replace

import polars as pl

from evalgraph.readers.formats.declaration import Format, Input
from evalgraph.readers.formats.table import is_header, read_table
from evalgraph.readers.rows import Annotations, complete
from evalgraph.readers.tables.files import read_grid, table_format
from evalgraph.readers.tables.grid import Grid, read_delimited
from evalgraph.readers.tables.header import CONCEPT_ID_NAMES, CONCEPT_NAMES, TEXT_ID_NAMES, find_header, fold, read_ids
from evalgraph.readers.tables.numbers import as_numbers, read_numbers


def recognises(given: Input) -> bool:
    """Outside a folder, only by Annif's suffixes."""
    return given.text is not None or given.file.suffix in ("key", "annif")


def _with_text(grid: Grid, header_line: int, text: str) -> Grid:
    """The table with a first column of text ids, which outranks any `text` column of words."""
    ids = pl.when(pl.col("line") == header_line).then(pl.lit("text_id")).otherwise(pl.lit(text))
    shifted = (pl.col(str(position)).alias(str(position + 1)) for position in range(grid.width))
    return replace(
        grid, cells=grid.cells.filter(pl.col("line") >= header_line).select("line", ids.alias("0"), *shifted)
    )


def read(given: Input) -> Annotations:
    file, options, text = given.file, given.options, given.own_text
    if not file.head.strip():
        found = given.collector()
        found.add(text)
        return found.result()
    # Commas are part of labels, unless the file says that it is CSV.
    is_plain = file.suffix != "csv" and table_format(file, options) == "csv"
    grid = read_delimited(file, "\t") if is_plain else read_grid(file, options)
    first = [fold(cell) for cell in grid.row(0)]
    names = (
        [fold(options.concept_column)]
        if options.concept_column
        else CONCEPT_NAMES
        if grid.width > 1
        else CONCEPT_ID_NAMES
    )
    has_header = not set(first).isdisjoint(names) and not any(character.isdigit() for character in first[0])
    if has_header and grid.cells.height == 1:
        return Annotations(complete(pl.DataFrame({"text": [text], "file": file.label})))
    names_texts = find_header(grid, is_header(options)) is not None
    # Beside offsets, a column called `text` holds the mentions' words, unless it names this very text.
    has_words = {"text", "start"} <= set(first) and text not in grid.cells[str(first.index("text"))]
    if names_texts and (not has_words or not set(first).isdisjoint(TEXT_ID_NAMES)):
        return read_table(grid, options, given.role)
    if has_header:
        return read_table(_with_text(grid, grid.cells["line"][0], text), replace(options, text_column="1"), given.role)
    cells = grid.cells
    if grid.width > 1 and (cells["0"] == text).all():
        return read_table(grid, options, given.role)
    if cells["0"].has_nulls():
        raise grid.error(
            "the line starts with no concept; put the id first.", cells.filter(pl.col("0").is_null())["line"][0]
        )
    # Lines differ in length where only some concepts have a code, so a score is the last cell of its own line.
    cells = cells.with_columns(last=pl.coalesce(*reversed(cells.columns[2:]), pl.lit(None, pl.String)))
    is_scored = given.role == "algorithm" and 2 * as_numbers(cells["last"]).count() > cells.height
    rows = cells.select(
        "line",
        text=pl.lit(text),
        concept=read_ids(grid, cells, "0"),
        score=read_numbers(grid, cells, "last") if is_scored else None,
        label=pl.col("1") if grid.width > 1 + is_scored else None,
        file=pl.lit(file.label),
    )
    return Annotations(complete(rows))


FORMAT = Format(
    ("concept-list",),
    "One text's concepts, a line each, perhaps with a label and a last column of scores: Annif's `.tsv`, `.key` "
    "and `.annif`",
    read,
    recognises,
    suffixes=("key", "annif"),
    options=("sheet", "text_column", "concept_column", "score_column"),
)
