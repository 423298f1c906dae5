"""--classes: the concept that each class index stands for."""

import re
from dataclasses import replace

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import shorten
from evalgraph.readers.fields import names
from evalgraph.readers.fields.model import UnfitOptionError
from evalgraph.readers.files import InputFile
from evalgraph.readers.rows import Annotations
from evalgraph.readers.syntax.json_file import looks_like_json, read_json
from evalgraph.readers.tables.header import fold

_HEADER = re.compile(r"label|labelname|classname|\w*(labels|classes|names|categories|concepts)")
_MAY_BE_HEADERS = (*names.CONCEPT_NAMES, "class", "name", "category", "topic", "x")  # R calls a nameless column x.
_NO_CLASS = ("o", "other", "none", "background")  # which often comes first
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


def read_classes(file: InputFile) -> list[str]:
    if looks_like_json(file):
        return _of_json(file)
    lines = [re.sub(r'^"([^"]*)"$', r"\1", line.strip()) for _, line in file.lines()]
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
    remark = f"class indices are named by --classes, where 0 is {shorten(str(classes[0]))}"
    reading = replace(found.reading, taken=(*found.reading.taken, remark))
    return replace(found, rows=found.rows.with_columns(concepts), reading=reading)
