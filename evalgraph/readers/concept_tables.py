"""The concepts that an option lists, or a crosswalk that maps each to another."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Protocol

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import shorten
from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.fields.names import CONCEPT_NAMES
from evalgraph.readers.files import InputFile, files_in
from evalgraph.readers.tables.files import read_grid
from evalgraph.readers.tables.frames import frame_grid
from evalgraph.readers.tables.grid import Grid, grid_of_frame
from evalgraph.readers.tables.header import HeadedGrid, fold, table_of, without_remarks
from evalgraph.readers.thesaurus import obo, obo_graphs, read_thesaurus, skos_owl

_SOURCE_NAMES, _TARGET_NAMES = ("from", "source", "child"), ("to", "target", "parent", "category", "group")
_LABEL_NAME = re.compile(r"(label|name|term|description|title)s?$")
_ASIDE_NAME = re.compile(
    r"(?i)(^|[\W_])(remark|comment|note|definition|reason|count|frequency|score|date|n|tp|fp|fn)s?$"
)


class Knowledge(Protocol):
    """What the study says of a file's cells."""

    def count_labels(self, pairs: pl.DataFrame) -> int:
        """Return how many of the `words` are a label of the `id` beside them."""

    def is_concept(self, cell: str, must_be_used: bool) -> bool: ...


def _of_ontology(file: InputFile) -> pl.DataFrame:
    """A GO slim is published as an ontology of its own."""
    facts = read_thesaurus([file], ReadingOptions(), file.label).table
    current = facts.filter(kind="concept").join(facts.filter(kind="retired"), on="concept", how="anti")
    return current.select(concept="<" + pl.col("concept") + ">")


def _grid_of_values(given: object, option: str) -> Grid:
    if (grid := frame_grid(option, given)) is not None:
        return grid
    if not isinstance(given, Iterable):
        raise InputError(f"{option} must be a path, a list of concepts, a mapping or a data frame.")
    columns = {"concept": list(map(str, given))}
    if isinstance(given, Mapping):
        lists = ((own, [to] if isinstance(to, str | int) else to or []) for own, to in given.items())
        pairs = [(str(own), str(one)) for own, targets in lists for one in targets]
        columns = {"concept": [own for own, _ in pairs], "target": [one for _, one in pairs]}
    if not columns["concept"]:
        raise InputError(f"{option} lists no concept; give some, or leave it out.")
    return grid_of_frame(option, pl.DataFrame(columns))


def _holds_labels(table: HeadedGrid, column: pl.Series, ids: pl.Series, known: Knowledge) -> bool:
    """Return whether a column only describes the concepts beside it, by its name or by what the thesaurus says."""
    pairs = pl.DataFrame({"words": column, "id": ids}).drop_nulls().unique().sort("id", "words")
    is_named = table.names and _LABEL_NAME.search(fold(table.name(column.name)))
    is_one_each = pairs["words"].n_unique() >= 0.9 * pairs.height and pairs["id"].n_unique() >= 0.9 * pairs.height
    if is_named and is_one_each and not pairs["words"].str.contains(r"^\S*\d\S*$").all():
        return True
    return 2 * known.count_labels(sample := pairs.head(200)) > sample.height


def _columns(table: HeadedGrid, known: Knowledge) -> list[pl.Series]:
    """Return the column of concepts and any other, without those of labels and remarks. A target comes last."""
    columns = list(table.rows.drop("line"))
    name = {column.name: table.name(column.name) if table.names else "" for column in columns}
    if empty := [one for one in columns if fold(name[one.name]) in _TARGET_NAMES and not one.count() and len(one)]:
        raise table.grid.error(f"its column {name[empty[0].name]!r} is empty; fill it in, or remove it for a list.")
    if not (filled := [column for column in columns if column.count()]):
        raise table.grid.error("it has a header but no rows; check that the export finished.")
    filled[1:] = (one for one in filled[1:] if not _ASIDE_NAME.search(name[one.name]))
    described = len(filled)
    for column in reversed(filled.copy()):
        if any(_holds_labels(table, column, other, known) for other in filled if other.name != column.name):
            filled = [other for other in filled if other.name != column.name]
    filled.sort(key=lambda column: fold(name[column.name]) in _TARGET_NAMES)
    # A list with labels often has further columns, such as a namespace, so there a target has to be called one.
    is_doubtful = described > len(filled) == 2 and table.names and fold(name[filled[1].name]) not in _TARGET_NAMES
    if len(filled) > 2 or (is_doubtful and not filled[1].str.contains(r"^\S*\d\S*$").all()):
        raise table.grid.error(
            f"it has several columns ({table.describe()}); keep the one of concepts and, for a crosswalk, one "
            "that is called `target`."
        )
    return filled


def _of_grid(grid: Grid, known: Knowledge) -> pl.DataFrame:
    if grid.cells.is_empty():
        raise grid.error("it lists no concept; give some, or leave the option out.")
    if grid.cells.height == 1 and grid.width > 2:  # All stand in one line.
        return pl.DataFrame({"concept": grid.row(0)}).drop_nulls()
    usual, first = {*CONCEPT_NAMES, *_SOURCE_NAMES, *_TARGET_NAMES}, grid.row(0)[0] or ""
    # A large thesaurus has concepts called Code and Term, so it cannot tell those from a header.
    is_data = first and not grid.has_header and known.is_concept(first, must_be_used=fold(first) in usual)
    table = HeadedGrid(grid, [], grid.cells) if is_data else table_of(grid, usual)
    table = HeadedGrid(grid, table.names, without_remarks(grid, table.rows, "0"))
    columns = _columns(table, known)
    found = pl.DataFrame(dict(zip(("concept", "target"), columns, strict=False))).drop_nulls("concept")
    targets = found.unique()["target"].drop_nulls() if found.width > 1 else pl.Series(dtype=pl.String)
    if targets.len() > 1 and targets.is_unique().all() and targets.str.contains(r"^\D+\s\D+$").any():
        raise grid.error(
            f"its second column, with {shorten(targets[0])}, may hold labels or a crosswalk's targets; call it "
            "`label`, or give the targets as ids."
        )
    return found


def read_concept_table(given: object, option: str, known: Knowledge) -> pl.DataFrame:
    """Return each `concept` as it is written and, for a crosswalk, its `target`."""
    if not isinstance(given, str | os.PathLike):
        return _of_grid(_grid_of_values(given, option), known)
    file, *others = files_in(Path(given).expanduser())
    if others:
        raise InputError(f"{option} takes one file, and {given} has {len(others) + 1}; join them.")
    file.refuse_blank()
    if any(module.recognises(file) for module in (obo, obo_graphs, skos_owl)):
        return _of_ontology(file)
    return _of_grid(read_grid(file, ReadingOptions()), known)
