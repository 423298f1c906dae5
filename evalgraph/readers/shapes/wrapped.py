"""Find the records in a nested value. They may stand under wrapper keys, be keyed by text, or be held by columns."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

import polars as pl

from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.fields import names
from evalgraph.readers.fields.model import Fields, Nesting
from evalgraph.readers.shapes.items import LOOKED_AT, PLAIN, is_number, is_offsets, is_rows, vectors_as_items
from evalgraph.readers.shapes.keys import Keys
from evalgraph.readers.shapes.nested import Flattener
from evalgraph.readers.syntax.json_file import as_list, objects_in
from evalgraph.readers.tables.grid import MAX_COLUMNS
from evalgraph.readers.tables.header import fold


class _Unwrapper:
    def __init__(self, options: ReadingOptions) -> None:
        self._keys = Keys(options)
        self.wrappers: list[str] = []  # the keys that were stripped

    def _is_record(self, value: Any, text_names: Iterable[str] = names.TEXT_NAMES) -> bool:
        if not isinstance(value, dict):
            return False
        keys = {fold(str(key)): one for key, one in islice(value.items(), 200)}
        if any(self._keys.holds_concepts(name) and isinstance(one, list | str) for name, one in keys.items()):
            text_names = [*text_names, *names.SUBJECT_NAMES]  # Beside a mapping of texts, a `job_id` is the run's.
        text = next((name for name in self._keys.text_names or text_names if name in keys), None)
        others = [name for name in keys if name != text]
        return (
            text is not None
            and not isinstance(keys[text], dict)
            and (any(map(self._keys.holds_concepts, others)) or (not isinstance(keys[text], list) and bool(others)))
        )

    def _wraps(self, key: str, value: Any) -> bool:
        """Whether the value under this key is the records, and not one text's concepts."""
        name = fold(key)
        if any(character.isdigit() for character in name):
            return False
        if isinstance(value, dict) and value:
            is_mapping = name in names.WRAPPER_NAMES and self._keys.are_data([value], ())
            return is_mapping or any(self._wraps(str(inner), one) for inner, one in islice(value.items(), 20))
        if not (isinstance(value, list) and value and isinstance(value[0], dict)):
            return False
        has_lists = any(isinstance(one, list | dict) and not is_offsets(one) for one in value[0].values())
        if name in names.WRAPPER_NAMES:  # no text has such an id
            return True
        return self._is_record(value[0], names.TEXT_OR_SUBJECT_NAMES if has_lists else names.TEXT_ID_NAMES)

    def _by_rows(self, value: Any) -> Any:
        """Turn a table that is held by columns, or as pandas or SPARQL has it, into records. Leave the rest."""
        if not (isinstance(value, dict) and 1 < len(value) <= MAX_COLUMNS):
            return value
        if isinstance(results := value.get("results"), dict) and "head" in value and "bindings" in results:  # SPARQL's
            rows = objects_in(results["bindings"])
            return [{name: term.get("value") for name, term in row.items() if isinstance(term, dict)} for row in rows]
        is_split = value.keys() - {"index"} == {"columns", "data"} and is_rows(value["data"])
        if is_split and all(isinstance(name, str) for name in as_list(value["columns"])):
            return [dict(zip(as_list(value["columns"]), row, strict=False)) for row in value["data"]]
        first = next(iter(value.values()))
        has_texts = any(fold(str(key)).removesuffix("s") in (*names.TEXT_ID_NAMES, "id") for key in value)
        if has_texts and all(isinstance(one, list) and len(one) == len(first) for one in value.values()):
            return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)] or value
        is_table = isinstance(first, dict) and all(str(key).isdecimal() for key in first)
        if is_table and all(isinstance(one, dict) and one.keys() == first.keys() for one in value.values()):
            rows = [{name: column[row] for name, column in value.items()} for row in first]
            return rows if rows and self._is_record(rows[0]) else value
        return value

    def unwrapped(self, value: Any) -> tuple[Any, bool]:
        """Strip wrapper keys such as `documents`. Return the value, and whether it maps texts to their concepts."""
        value = self._by_rows(value)
        while isinstance(value, dict) and not self._is_record(value):
            inner = {key: one for key, one in value.items() if self._wraps(key, one)} if len(value) <= 30 else {}
            if not (inner := inner or _records_beside_figures(value)):
                return value, True
            if len(inner) > 1:
                return inner, False
            ((key, value),) = inner.items()
            self.wrappers.append(fold(key))
        return value, False


def _records_beside_figures(value: dict[Any, Any]) -> dict[Any, Any]:
    """Return the one list of nested records in an object such as {"queries": […], "acc1": 0.9}, under its key."""
    nested = {key: one for key, one in islice(value.items(), LOOKED_AT) if isinstance(one, list | dict)}
    if len(nested) != 1 or re.search(r"\d", str(key := next(iter(nested)))) or not isinstance(nested[key], list):
        return {}
    has_lists = any(
        isinstance(inner, list) for one in nested[key][:1] if isinstance(one, dict) for inner in one.values()
    )
    return nested if has_lists and all(map(is_number, (one for name, one in value.items() if name != key))) else {}


def _as_records(rows: list[list[Any]]) -> list[Any]:
    """Short rows of one length may be a table's or each text's first picks, so their positions become fields."""
    is_table = 1 < len(rows[0]) <= 8 and all(len(row) == len(rows[0]) and set(map(type, row)) <= PLAIN for row in rows)
    if not is_table or vectors_as_items(rows):
        return rows
    return [{f"item{number}": cell for number, cell in enumerate(row, 1)} for row in rows]


def _are_mappings(values: list[Any]) -> bool:
    """Return whether several objects each map texts to their concepts. Records would share keys that are names."""
    some = values[:LOOKED_AT]
    if len(some) < 2 or not all(isinstance(one, dict) for one in some):
        return False
    keys = Counter(str(key) for one in some for key in one)
    if not keys or any(names.is_known(fold(key)) for key in keys):
        return False
    are_lists = all(isinstance(inner, list | dict) for one in some for inner in one.values())
    return len(keys) == keys.total() or (are_lists and all(re.search(r"\d", key) for key in keys))


def flatten(
    label: str,
    format_name: str,
    origin: pl.DataFrame,
    values: list[Any],
    options: ReadingOptions,
    *,
    convert: Callable[[Any], Any],
    by_text: bool | None,
) -> Fields:
    """Turn nested values into fields. `origin` says where each stands, and `convert` normalises a service's answer.

    `by_text` says whether each value maps texts to their concepts, and is None where that is yet to be seen.
    """
    flattener, unwrapper, top = Flattener(label, options, convert), _Unwrapper(options), Nesting()
    if by_text is None:
        values, verdicts = map(list, zip(*map(unwrapper.unwrapped, values), strict=True))
        by_text = all(verdicts)
    if len(values) == 1 and "text" not in origin.columns and is_rows(values[0]):
        values, origin = _as_records(values[0]), origin[[0] * len(values[0])]
    if "text" not in origin.columns and not by_text:
        is_one_list = len(values) == 1 and isinstance(values[0], list)
        if is_one_list and _are_mappings(values[0]):
            values, origin = values[0], origin[[0] * len(values[0])]
        by_text = _are_mappings(values)
    if by_text:
        flattener.by_text(values, top)
    elif "text" not in origin.columns and all(isinstance(one, dict) for one in values):
        flattener.records(values, (), top)
    else:
        flattener.add(values, (), top)
    return Fields(
        label,
        format_name,
        top,
        origin,
        flattener.fields + flattener.steps(top, origin.height),
        taken=tuple(flattener.taken),
        class_count=flattener.class_count,
        wrappers=tuple(unwrapper.wrappers),
    )
