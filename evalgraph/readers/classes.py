"""--classes: the concept that each class index stands for."""

import re
from dataclasses import replace

import polars as pl

from evalgraph.errors import InputError
from evalgraph.readers.fields import names
from evalgraph.readers.fields.model import UnfitOptionError
from evalgraph.readers.files import InputFile
from evalgraph.readers.rows import Annotations
from evalgraph.readers.syntax.json_file import looks_like_json, read_json
from evalgraph.readers.tables.header import fold

_HEADERS = ("label", "labels", "labelname", "class", "classes", "classname", "concept", "concepts")
_MAY_BE_HEADERS = (*names.CONCEPT_NAMES, "name", "names", "category", "topic")
_NUMBERED = re.compile(r'(\d+)\s*[\t,;:]\s*"?(.+?)"?|"?(.+?)"?\s*[\t,;]\s*(\d+)')


def _in_order(file: InputFile, pairs: list[tuple[str, str]]) -> list[str]:
    """Return the classes of these (index, class) pairs."""
    by_index = dict(pairs)
    if by_index.keys() != set(map(str, range(len(pairs)))):
        raise file.error("its classes are not numbered from 0, each once; correct it.")
    return [by_index[str(index)] for index in range(len(by_index))]


def _of_json(file: InputFile) -> list[str]:
    """Read a list, or a mapping in either direction, which may be the `id2label` of a Hugging Face config."""
    (_, value), *others = read_json(file)
    value = value.get("id2label", value) if isinstance(value, dict) else value
    items = list(value.values()) if isinstance(value, dict) else value
    if others or not (isinstance(items, list) and all(isinstance(one, str | float) for one in items)):
        raise file.error("it is neither a list of classes nor a mapping of their indices; correct it.")
    if not isinstance(value, dict):
        return list(map(str, items))
    is_by_index = value.keys() == set(map(str, range(len(value))))
    pairs = list(zip(value, map(str, items), strict=True))
    return _in_order(file, pairs if is_by_index else [(index, name) for name, index in pairs])


def _is_header(file: InputFile, first: str, others: list[str]) -> bool:
    # pandas calls a column without a name 0, and R calls it x.
    is_default = first in ("0", "x", '"x"') and not any(re.fullmatch(r"\d|[a-z]", line) for line in others)
    if is_default or fold(first) in _HEADERS or names.is_vocabulary_id(fold(first)):
        return True
    if fold(first) in _MAY_BE_HEADERS and not all(re.search(r"\d", line) for line in others):
        raise file.error(f"{first!r} may be a header or a class; take it out, or begin each line with its index.", 1)
    return fold(first) in _MAY_BE_HEADERS


def read_classes(file: InputFile) -> list[str]:
    if looks_like_json(file):
        return _of_json(file)
    lines = [line.strip() for _, line in file.lines()]
    for body in (lines, lines[1:]):  # Each line may have its index, before or after the class.
        found = [match for line in body if (match := _NUMBERED.fullmatch(line))]
        pairs = [(match[1] or match[4], match[2] or match[3]) for match in found]
        if len(pairs) == len(body) > 1 and not {"0", "1"}.isdisjoint(dict(pairs)):
            return _in_order(file, pairs)
    return lines[1:] if lines and _is_header(file, lines[0], lines[1:]) else lines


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
    named = {cell: [classes[index] for index in some] for cell, some in indices.items()}
    concepts = pl.col("concept").replace(
        {cell: some[0] if len(some) == 1 else str(some) for cell, some in named.items()}
    )
    reading = replace(found.reading, taken=(*found.reading.taken, "class indices are named by --classes"))
    return replace(found, rows=found.rows.with_columns(concepts), reading=reading)
