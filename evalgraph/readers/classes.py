"""--classes: the concept that each class index stands for."""

import re
from dataclasses import replace

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import shorten
from evalgraph.options.reading import Classes, ReadingOptions
from evalgraph.readers.fields import names
from evalgraph.readers.fields.model import UnfitOptionError
from evalgraph.readers.files import InputFile
from evalgraph.readers.rows import Annotations
from evalgraph.readers.syntax.json_file import looks_like_json, read_json
from evalgraph.readers.tables.files import read_grid
from evalgraph.readers.tables.grid import Grid
from evalgraph.readers.tables.header import fold

_HEADER = re.compile(r"label|labelname|classname|(target|class|label)?(labels|classes|names|categories|concepts)")
_MAY_BE_HEADERS = (*names.CONCEPT_NAMES, "class", "name", "category", "topic", "x")  # R calls a nameless column x.
_NO_CLASS = ("o", "other", "none", "background")  # which often comes first
_MOST_TITLES = 5


def _in_order(file: InputFile, pairs: list[tuple[str, str]]) -> list[str]:
    """Return the classes of these (index, class) pairs."""
    by_index = dict(pairs)
    if by_index.keys() != set(map(str, range(len(pairs)))):
        raise file.error("its classes are not numbered from 0, each once; correct it.")
    return [by_index[str(index)] for index in range(len(by_index))]


def _of_json(file: InputFile) -> list[str]:
    """Read a list, or a mapping in either direction, which may be the `id2label` of a Hugging Face config."""
    (_, value), *others = read_json(file)
    is_named = isinstance(value, dict) and "id2label" in value
    value = value["id2label"] if is_named else value
    items = list(value.values()) if isinstance(value, dict) else value
    if others or not (isinstance(items, list) and all(isinstance(one, str | float) for one in items)):
        raise file.error("it is neither a list of classes nor a mapping of their indices; correct it.")
    if not isinstance(value, dict):
        return list(map(str, items))
    pairs, indices = list(zip(value, map(str, items), strict=True)), set(map(str, range(len(value))))
    turned = [(index, name) for name, index in pairs]
    if not is_named and dict(pairs).keys() == dict(turned).keys() == indices and dict(pairs) != dict(turned):
        raise file.error("both its keys and its values could be the indices; give the classes as a list.")
    return _in_order(file, pairs if value.keys() == indices else turned)


def _is_header(file: InputFile, first: str, others: list[str]) -> bool:
    name, are_ids = fold(first), all(re.search(r"\d", line) for line in others)
    if first == "0":  # pandas calls a nameless column so.
        return not any(re.fullmatch(r"\d{1,3}", line) for line in others)
    if _HEADER.fullmatch(name) or names.is_vocabulary_id(name) or (are_ids and name in _MAY_BE_HEADERS):
        return True
    if name in _MAY_BE_HEADERS or (are_ids and others[1:] and name.isalpha() and name not in _NO_CLASS):
        raise file.error(f"{first!r} may be a header or a class; take it out, or begin each line with its index.", 1)
    return False


def _numbered(file: InputFile, grid: Grid) -> list[str] | None:
    """Return the classes of a table in which a column has their indices."""
    for index in grid.cells.drop("line"):
        numbers = index.str.extract(r"^(\d+)(\.0)?$")
        rows = grid.cells.filter(numbers.is_not_null()).drop("line", index.name)
        columns = [one for one in rows if rows.height > max(1, index.len() - _MOST_TITLES - 2) and not one.has_nulls()]
        if not columns or {"0", "1"}.isdisjoint(numbers) or not numbers.drop_nulls().is_unique().all():
            continue
        above = grid.cells[: numbers.is_not_null().arg_max()].tail(1)
        named = [one for one in columns if any(names.concept_rank(fold(name)) for name in above[one.name])]
        if len(chosen := named or columns) > 1:
            raise file.error("several of its columns could be the classes; keep only one beside the indices.")
        return _in_order(file, list(zip(numbers.drop_nulls(), chosen[0], strict=True)))
    return None


def read_classes(file: InputFile) -> list[str]:
    file.refuse_blank()
    if looks_like_json(file):
        return _of_json(file)
    if numbered := _numbered(file, grid := read_grid(file, ReadingOptions())):
        return numbered
    if not (columns := [one for one in grid.cells.drop("line") if one.count()]):
        raise file.error("it names no class; check the export.")
    headed = columns if columns[1:] and 2 * columns[1].count() > grid.cells.height else []
    named = [one for one in headed if names.concept_rank(fold(one[0])) or _HEADER.fullmatch(fold(one[0]))]
    if named[1:] or (named and named[0].has_nulls()):
        raise file.error("it is not clear which column has the classes; keep only one.")
    if named:
        return named[0][1:].to_list()
    # Without a header, a comma is part of a class.
    first, *others = [line.strip() for _, line in file.lines()] if columns[1:] else columns[0].drop_nulls()
    for line in filter(lambda line: _HEADER.fullmatch(fold(line.partition(",")[0])), others[:_MOST_TITLES]):
        raise file.error(f"{line!r} may be a header below a title; take both out, or begin each line with its index.")
    if not _is_header(file, first, others):
        return [first, *others]
    classes = Classes(others)
    classes.header = first
    return classes


def with_classes(found: Annotations, classes: object, label: str) -> Annotations:
    """Replace class indices, or lists of them, by the names that --classes gives."""
    if not isinstance(classes, list):
        return found
    cells = found.rows["concept"].drop_nulls().unique()
    if not cells.str.contains(r"""^(LABEL_|[\d\s\[\],;|'"])+$""").all():
        raise UnfitOptionError(f"{label}: --classes does not apply, since it has no class indices.", "classes", "")
    indices = {cell: [int(index) for index in re.findall(r"\d+", cell)] for cell in cells}
    if (highest := max((index for some in indices.values() for index in some), default=0)) >= len(classes):
        raise InputError(f"{label}: it has the class {highest}, but --classes names only {len(classes):,}, from 0.")
    if (count := found.reading.class_count) and count != len(classes):
        raise InputError(f"{label}: it has {count:,} values for each text, but --classes names {len(classes):,}.")
    named = {cell: [classes[index] for index in some] for cell, some in indices.items()}
    concepts = pl.col("concept").replace(
        {cell: some[0] if len(some) == 1 else str(some) for cell, some in named.items()}
    )
    remark = f"class indices are named by --classes, where 0 is {shorten(str(classes[0]))}"
    header = classes.header if isinstance(classes, Classes) else None
    reading = replace(found.reading, taken=(*found.reading.taken, remark), class_count=None, class_header=header)
    return replace(found, rows=found.rows.with_columns(concepts), reading=reading)
