"""Nested values, from JSON, Parquet or Python, as fields with dotted names.

All the values at one path are looked at together, so what a path holds is never decided anew for a record.
"""

import math
from collections.abc import Callable
from itertools import chain
from typing import Any

import polars as pl

from evalgraph.errors import located
from evalgraph.feedback import shorten
from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.answer_lists import is_named_as_answers
from evalgraph.readers.fields import names
from evalgraph.readers.fields.model import Field, Nesting, owners_of
from evalgraph.readers.paths import STEP, ask_about_paths, chosen_steps, last_step
from evalgraph.readers.rows import storable
from evalgraph.readers.shapes.items import (
    LOOKED_AT,
    OWN,
    PLAIN,
    are_keyed_by_numbers,
    are_lists_of_scores,
    as_json,
    as_mapping,
    as_pairs,
    as_whole,
    by_position,
    entries_of,
    in_order_of_a_list,
    is_boxed,
    is_offsets,
    is_rows,
    overlap,
    positional,
    share_their_places,
    vectors_as_items,
)
from evalgraph.readers.shapes.keys import Keys
from evalgraph.readers.syntax.json_file import as_list
from evalgraph.readers.tables.grid import MAX_COLUMNS
from evalgraph.readers.tables.header import fold


class Flattener:
    def __init__(self, label: str, options: ReadingOptions, convert: Callable[[Any], Any]) -> None:
        self.label, self.convert = label, convert
        self.fields: list[Field] = []
        self.taken: list[str] = []
        self.class_count: int | None = None
        self._keys = Keys(options)
        self._steps = chosen_steps(options)
        self._has_paths = False
        self._plain_lists: dict[Nesting, list[tuple[list[int], Nesting]]] = {}
        self._levels: dict[object, Nesting | None] = {}

    def _plain(self, values: list[Any], path: tuple[str, ...], level: Nesting, name: str, is_key: bool) -> None:
        kinds, fault, holds_floats = set(map(type, values)), None, False
        if kinds & {list, dict}:
            odd = next(one for one in values if isinstance(one, list | dict))
            fault = f"{shorten(storable(str(odd)))} stands where an id belongs; check the format."
        if float in kinds:
            is_whole = all(one.is_integer() or math.isnan(one) for one in values if isinstance(one, float))
            if is_whole and any(str(one).isdecimal() for one in values):  # 17 beside 42.0
                values = [int(one) if isinstance(one, float) and one.is_integer() else one for one in values]
            holds_floats = True
        if not kinds <= {str, type(None)}:
            values = [None if one is None else str(one) for one in values]
        try:
            cells = pl.Series(values, dtype=pl.String)
        except (UnicodeError, TypeError):
            odd = next(one for one in values if one and storable(one) != one)
            fault = f"the id {odd!a} is not valid Unicode; export the file again."
            cells = pl.Series([one and storable(one) for one in values], dtype=pl.String)
        if len(self.fields) >= MAX_COLUMNS:
            raise located(self.label, None, f"it has over {MAX_COLUMNS:,} fields, the limit; give a record per text.")
        name = storable(name)
        while any(field.name == name for field in self.fields):
            name += "_"
        folded = tuple(map(fold, path))
        self.fields.append(Field(name, level, cells.replace("", None), folded, is_key, holds_floats, fault))

    def records(self, records: list[Any], path: tuple[str, ...], level: Nesting) -> None:
        keys = dict.fromkeys(chain.from_iterable(record for record in records if record))
        if len(keys) > MAX_COLUMNS:
            raise located(self.label, None, f"it has over {MAX_COLUMNS:,} fields, the limit; give a record per text.")
        if not path:
            self._keys.note_records(keys)

        def is_parallel(key: Any) -> bool:
            is_nested = any(record and is_rows(record.get(key)) for record in records[:20])
            name = fold(str(key))
            return names.parsed(name).bare in names.SCORE_NAMES or (is_nested and not self._keys.holds_concepts(name))

        # Scores and other parallel lists go last, so that the list of concepts already has its level.
        for key in sorted(keys, key=is_parallel):
            values = [record.get(key) if record else None for record in records]
            if names.parsed(fold(str(key))).bare in names.SCORE_NAMES:
                values = in_order_of_a_list(values, records)
            if key == OWN:
                self._plain([*map(as_json, values)], path, level, ".".join(path) or "value", is_key=True)
            else:
                self.add(values, (*path, str(key)), level)

    def _plain_list(self, lists: list[list[Any] | None], path: tuple[str, ...], level: Nesting) -> None:
        """Add a list of plain values. Parallel lists, such as concepts and their scores, share one level."""
        siblings = self._plain_lists.setdefault(level, [])

        def fits(lengths: list[int]) -> bool:
            return any(lists) and all(one is None or len(one) == n for one, n in zip(lists, lengths, strict=True))

        if sibling := next((one for one in siblings if fits(one[0])), None):
            lengths, below = sibling
            lists = [one or [None] * length for one, length in zip(lists, lengths, strict=True)]
        else:
            if siblings and fold(path[-1] if path else "") in names.SCORE_NAMES:  # missing scores are padded
                lists = [[None] * n if one is None else one for one, n in zip(lists, siblings[0][0], strict=True)]
            lengths = [len(one or ()) for one in lists]
            siblings.append((lengths, below := Nesting(level, owners_of(lengths))))
        self._plain([item for one in lists for item in one or ()], path, below, ".".join(path) or "value", is_key=True)

    def _groups(self, lists: list[Any], items: list[Any], path: tuple[str, ...], level: Nesting) -> Nesting | None:
        """Return a level for lists in lists that may each be a whole answer or a mention, or that hold their scores."""
        if not all(isinstance(item, list) for item in items):
            return None
        key, name = (level, *(lengths := [len(one or ()) for one in lists])), fold(path[-1]) if path else ""
        if names.parsed(name).bare in names.SCORE_NAMES:
            return self._levels.get(key)
        # A parallel list, such as one of assertions, must be laid out as the concepts are.
        if key in self._levels and not self._keys.holds_concepts(name):
            is_grouped = self._levels[key] is not None
        else:
            is_grouped = is_named_as_answers(".".join(path)) or any(map(overlap, lists[:LOOKED_AT]))
            is_grouped = is_grouped or share_their_places(items)
        if is_grouped and not (any(map(positional, items)) or by_position(items)):
            self._levels[key] = self._levels.get(key) or Nesting(level, owners_of(lengths))
            return self._levels[key]
        if self._keys.holds_concepts(name):
            self._levels.setdefault(key, None)
        return None

    def _by_steps(self, lists: list[Any], name: str) -> list[Any]:
        """Cut each path down to its last step, if --keep says so. A list that is called `path` may itself be one."""
        items = [item for one in lists if one for item in one]
        are_nested = bool(items) and all(isinstance(item, list) for item in items)
        are_nested = are_nested and (are_lists_of_scores(items) or not any(map(positional, items)))
        if not (are_nested or name == "path"):
            return lists
        self._has_paths = True
        if self._steps != "last":
            return lists
        return [one and list(map(last_step, one if are_nested else [one])) for one in lists]

    def steps(self, top: Nesting, count: int) -> list[Field]:
        """Return the field that --keep names, if there were paths. They are cut already, so every row passes."""
        return [Field(STEP, top, pl.repeat("last", count, eager=True))] if self._has_paths else []

    def _list(self, lists: list[Any], path: tuple[str, ...], level: Nesting) -> None:
        name = fold(path[-1]) if path else ""
        is_only_list = all(one.level is level for one in self.fields)
        are_scores = (names.is_score(name) and level not in self._plain_lists) or (
            name in names.SCORE_NAMES and is_only_list
        )
        may_be_vectors = not path or self._keys.holds_concepts(name) or are_scores
        if may_be_vectors and (vectors := vectors_as_items(lists)):
            self.taken.append(f"the positions in {'.'.join(path) or 'each list'} are the concepts, from 0")
            lists, self.class_count = vectors, len(next(filter(None, lists)))
        lists = as_pairs(lists)
        lists = self._by_steps(lists, name) if self._steps else lists
        may_be_paths = not self._steps and (not path or self._keys.holds_concepts(name))
        items = [item for one in lists if one for item in one]
        if (kinds := set(map(type, items))) <= PLAIN:
            if may_be_paths and name == "path":
                ask_about_paths(".".join(path), [one or [] for one in lists[:LOOKED_AT]])
            return self._plain_list(lists, path, level)
        if kinds == {dict}:
            if are_keyed_by_numbers(items) and not self._keys.names_a_number:
                entries = entries_of(items)
                lists = [one and [entry for item in one for entry in entries(item)] for one in lists]
                items = [item for one in lists if one for item in one]
            return self.records(items, path, Nesting(level, owners_of([len(one or ()) for one in lists])))
        lists = [one and [*map(as_json, one)] for one in lists]

        def opened(item: Any) -> list[Any]:
            is_list = isinstance(item, list) and not positional(item)
            return (item[-1:] if name in names.PATH_NAMES else item) if is_list else [item]

        items = [item for one in lists if one for item in one]
        if name not in names.PATH_NAMES and (groups := self._groups(lists, items, path, level)):
            return self._list(items, path, groups)
        are_parallel = level in self._plain_lists and not self._keys.holds_concepts(name)
        if (name in names.SCORE_NAMES or names.is_score(name) or are_parallel) and are_lists_of_scores(items):
            return self._plain_list([one and list(chain(*one)) for one in lists], path, level)
        if name not in names.PATH_NAMES and (positions := by_position(items)):
            records = [dict(zip(positions, item, strict=True)) for item in items]
            return self.records(records, path, Nesting(level, owners_of([len(one or ()) for one in lists])))
        if any(isinstance(item, list) and not positional(item) for item in items):
            if may_be_paths and name not in names.PATH_NAMES:
                ask_about_paths(".".join(path) or "value", list(map(as_list, items[:LOOKED_AT])))
            return self._list([one and [part for item in one for part in opened(item)] for one in lists], path, level)
        if not {dict, list} & set(map(type, items)):
            return self._plain_list(lists, path, level)
        records = [
            item if isinstance(item, dict) else (isinstance(item, list) and positional(item)) or {OWN: item}
            for item in items
        ]
        return self.records(records, path, Nesting(level, owners_of([len(one or ()) for one in lists])))

    def _spans(self, values: list[Any]) -> list[Any] | None:
        """Turn `[19, 24]` into `19-24`, and a list of such pairs likewise. Return None for other values."""
        if all(not one or is_offsets(one) for one in values):
            return ["-".join(map(as_whole, one)) if one else None for one in values]
        if all(not one or (isinstance(one, list) and all(map(is_offsets, one))) for one in values):
            return [one and ["-".join(map(as_whole, pair)) for pair in one] for one in values]
        return None

    def add(self, values: list[Any], path: tuple[str, ...], level: Nesting) -> None:
        """Add the fields that the values hold. There is one value for each item of the level."""
        kinds = set(map(type, values))
        if not kinds <= PLAIN:
            values = [self.convert(as_json(one)) for one in values]
            if path and names.parsed(fold(path[-1])).bare in self._keys.span_names and any(values):
                values = self._spans(values) or values
            elif path and not self._keys.holds_concepts(fold(path[-1])):
                values = list(map(as_mapping, values))
            if path and fold(path[-1]) in names.TEXT_OR_SUBJECT_NAMES and all(map(is_boxed, values)):
                values = [one[0] for one in values]
            kinds = set(map(type, values))
        if dict in kinds:
            mappings = [one for one in values if isinstance(one, dict)]
            if self._keys.are_data(mappings, path):
                entries = entries_of(mappings)
                values = [entries(one) if isinstance(one, dict) else one for one in values]
                kinds.add(list)
            elif list not in kinds or not any(one for one in values if isinstance(one, list)):
                records = [
                    one if isinstance(one, dict) else None if one in (None, []) else {OWN: one} for one in values
                ]
                return self.records(records, path, level)
        if list in kinds:
            return self._list([one if one is None or isinstance(one, list) else [one] for one in values], path, level)
        return self._plain(values, path, level, ".".join(path) or "value", is_key=not path)

    def by_text(self, mappings: list[dict[Any, Any]], level: Nesting) -> None:
        texts = Nesting(level, owners_of([len(mapping) for mapping in mappings]))
        self._plain([as_json(key) for mapping in mappings for key in mapping], (), texts, "key", is_key=False)
        self.add([value for mapping in mappings for value in mapping.values()], (), texts)
