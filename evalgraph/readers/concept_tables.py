"""The concepts that an option lists, or a crosswalk that maps each to another."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import shorten
from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.fields import values
from evalgraph.readers.fields.names import CONCEPT_NAMES
from evalgraph.readers.files import InputFile, files_in
from evalgraph.readers.syntax.json_file import looks_like_json, read_json
from evalgraph.readers.tables.files import read_grid
from evalgraph.readers.tables.frames import frame_grid
from evalgraph.readers.tables.grid import Grid, grid_of_frame, grid_of_rows
from evalgraph.readers.tables.header import HeadedGrid, fold, table_of, without_remarks
from evalgraph.readers.thesaurus import obo, obo_graphs, read_thesaurus, skos_owl

_SOURCE_NAMES, _TARGET_NAMES = ("from", "source", "child"), ("to", "target", "parent", "category", "group")
_LABEL_NAME = re.compile(r"(label|name|term|description|meaning|title)s?$")
_ASIDE_NAME = re.compile(
    r"(?i)(^|[\W_])(remark|comment|note|definition|reason|count|frequency|score|date|n|tp|fp|fn)s?$"
)
_MISSING = ("None", "nan", "<NA>")
_RULE = re.compile(r"^(-{3,})(  +-+)+$", re.MULTILINE)  # under the header of a table as evalgraph prints it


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
    items: list[Any] = list(given.items() if isinstance(given, Mapping) else given)
    columns: dict[str, Sequence[str | None]] = {"concept": list(map(str, items))}
    if items and all(isinstance(item, Mapping) for item in items):
        names = dict.fromkeys(name for item in items for name in item)
        columns = {
            str(name): [None if (one := item.get(name)) is None else str(one) for item in items] for name in names
        }
    elif any(isinstance(item, tuple | list) for item in items):
        are_pairs = all(isinstance(item, tuple | list) and len(item) == 2 for item in items)
        if not are_pairs or any(isinstance(to, Mapping) for _, to in items):
            raise InputError(f"{option} takes concepts, or pairs of a concept and its target; give only one kind.")
        lists = ((own, to if isinstance(to, Iterable) and not isinstance(to, str) else [to]) for own, to in items)
        pairs = [(str(own), str(one)) for own, targets in lists for one in targets if str(one) not in _MISSING]
        columns = {"concept": [own for own, _ in pairs], "target": [one for _, one in pairs]}
    if not any(columns.values()):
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


def _plain(grid: Grid) -> Grid:
    """Take off single quotes, comments and the index that pandas and R write, and split ids that only spaces part."""
    cells = grid.cells.with_columns(pl.exclude("line").str.replace(r"^'(.+)'$", "${1}"))
    cells = cells.with_columns(pl.nth(-1).str.replace(r"(\S)\s+# .*$", "${1}"))
    if grid.width == 1 < cells.height and values.share(cells["0"].str.contains(r"^\S*\d\S*( +\S*\d\S*){1,2}$")) > 0.6:
        rows = cells["0"].str.extract_all(r"\S+").to_list()
        return replace(grid, cells=grid_of_rows(grid.label, rows, cells["line"].to_list()).cells)
    if grid.width > 1 and grid.row(0)[0] is None and values.is_row_index(cells["0"]):
        cells = cells.drop("0").rename({str(n): str(n - 1) for n in range(1, grid.width)})
        return replace(grid, cells=cells, has_header=True)
    return replace(grid, cells=cells)


def _has_names_with_digits(grid: Grid) -> bool:
    """Return whether the first row is a header such as `icd10,ccs`: no cell below has the form of the one above it."""
    forms = grid.cells.select(pl.exclude("line").str.replace_all(r"[A-Za-z]", "a").str.replace_all(r"\d+", "9"))
    return grid.width > 1 and forms.height > 3 and all(column[0] and column[0] not in column[1:] for column in forms)


def _of_grid(grid: Grid, known: Knowledge) -> pl.DataFrame:
    if grid.cells.is_empty():
        raise grid.error("it lists no concept; give some, or leave the option out.")
    grid = _plain(grid)
    if grid.cells.height == 1 and grid.width > 2:  # All stand in one line.
        return pl.DataFrame({"concept": grid.row(0)}).drop_nulls()
    usual, first = {*CONCEPT_NAMES, *_SOURCE_NAMES, *_TARGET_NAMES}, grid.row(0)[0] or ""
    # A large thesaurus has concepts called Code and Term, so it cannot tell those from a header.
    is_data = first and not grid.has_header and known.is_concept(first, must_be_used=fold(first) in usual)
    table = HeadedGrid(grid, [], grid.cells) if is_data else table_of(grid, usual, _has_names_with_digits(grid))
    table = HeadedGrid(grid, table.names, without_remarks(grid, table.rows, "0"))
    columns = _columns(table, known)
    found = pl.DataFrame(dict(zip(("concept", "target"), columns, strict=False))).drop_nulls("concept")
    if columns[1:] and fold(table.name(columns[1].name)).endswith("conceptid"):  # In OMOP, 0 is no concept.
        found = found.with_columns(pl.col("target").replace("0", None))
    targets = found.unique()["target"].drop_nulls() if found.width > 1 else pl.Series(dtype=pl.String)
    if values.is_yes_or_no(targets) and not values.is_numbers(targets):
        raise grid.error("its second column says yes or no; list only the concepts that are meant.")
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
    if looks_like_json(file):
        found = [value for _, value in read_json(file)]
        return _of_grid(_grid_of_values(found[0] if len(found) == 1 else found, file.label), known)
    if rule := _RULE.search(file.head):
        lines = _RULE.split(file.text().replace("\r", ""), 1)[-1].split("\n")
        return _of_grid(_grid_of_values([line[: len(rule[1])] for line in lines if line.strip()], option), known)
    return _of_grid(read_grid(file, ReadingOptions()), known)
