"""Nested values, from JSON, Parquet or Python, as fields with dotted names.

All the values at one path are looked at together, so what a path holds is never decided anew for a record.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from evalgraph.errors import located
from evalgraph.feedback import shorten
from evalgraph.options.reading import SOURCE_FIELDS, ReadingOptions, Rule
from evalgraph.readers.answer_lists import is_named_as_answers
from evalgraph.readers.fields import names
from evalgraph.readers.fields.model import FILE, JOINER, Field, Fields, Nesting, owners_of
from evalgraph.readers.fields.values import PAIRS
from evalgraph.readers.paths import STEP, ask_about_paths, chosen_steps, last_step
from evalgraph.readers.rows import storable
from evalgraph.readers.syntax.json_file import as_list, objects_in
from evalgraph.readers.tables.grid import MAX_COLUMNS
from evalgraph.readers.tables.header import fold

_OWN = ""  # the key under which an item keeps the plain value or mapping key that it was made from
_LOOKED_AT = 500
_PLAIN = {str, int, float, bool, type(None)}


def as_json(value: Any) -> Any:
    if type(value) in _PLAIN or type(value) in (list, dict):
        return value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):  # ranks follow the order, so it must not vary between runs
        return sorted(value, key=str)
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return list(value)
    return float(value) if isinstance(value, float) else str(value)


def _is_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError, OverflowError):
        return False
    return not isinstance(value, bool)


def _whole(number: Any) -> str:
    return str(number).removesuffix(".0")


def _is_offsets(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) == 2 and all(_whole(one).isdecimal() for one in value)


def _is_boxed(value: Any) -> bool:
    """R's jsonlite writes a single value as a list of one."""
    return isinstance(value, list) and len(value) == 1 and type(value[0]) in _PLAIN


def _positional(item: list[Any]) -> dict[str, Any] | None:
    """Turn [concept, score], or spaCy's and doccano's [start, end, concept], into a record. Otherwise return None."""
    if len(item) == 2 and type(as_json(item[0])) not in (list, dict) and (item[1] is None or _is_number(item[1])):
        return {_OWN: item[0], "score": item[1]}
    if len(item) == 3 and _is_offsets(item[:2]):
        return {"start": item[0], "end": item[1], _OWN: item[2]}
    return None


def _are_lists_of_scores(items: list[Any]) -> bool:
    """Tell [0.9, 0.4], as a vector store returns it for each query, from a class index and its score."""
    are_numbers = all(isinstance(one, list) and all(map(_is_number, one)) for one in items)
    return are_numbers and any(one and float(one[0]) % 1 and abs(float(one[0])) < 10 for one in items)


def _by_position(items: list[Any]) -> list[str] | None:
    """Name the positions of lists such as ["C1", "Cholera", 0.9], which differ in kind. Return None for other lists."""
    width = len(items[0]) if all(isinstance(one, list) for one in items) else 0
    if not 1 < width <= 8 or any(len(one) != width or {list, dict} & set(map(type, one)) for one in items):
        return None

    def kind(cells: tuple[Any, ...]) -> str:
        filled = [one for one in cells if one is not None]
        if all(map(_is_number, filled)):
            return "score" if any(float(one) % 1 for one in filled) else "number"
        return "id" if all(re.search(r"\d", str(one)) and " " not in str(one) for one in filled) else "words"

    kinds = list(map(kind, zip(*items[:_LOOKED_AT], strict=True)))
    are_codes = set(kinds) == {"id", "number"} and len({*map(type, items[0])} - {type(None)}) == 1  # as in V10, 4019
    if len(set(kinds)) < 2 or are_codes or all(map(_positional, items)):
        return None
    keys = [f"item{number}" for number in range(1, width + 1)]
    if kinds.count("score") == 1:
        keys[kinds.index("score")] = "score"
    # Any other position that could be the concept is then a question.
    keys[next(kinds.index(one) for one in ("id", "words", "number") if one in kinds)] = _OWN
    return keys


def _as_mapping(items: Any) -> Any:
    """Turn attributes such as [{"name": "negated", "value": false}] into {"negated": false}."""
    if not (isinstance(items, list) and items and all(isinstance(one, dict) and len(one) == 2 for one in items)):
        return items
    pairs = [{fold(str(key)): value for key, value in one.items()} for one in items]
    mapping = {str(one.get("name", one.get("key"))): one["value"] for one in pairs if "value" in one}
    return mapping if len(mapping) == len(items) and "None" not in mapping else items


def _vectors(lists: list[Any]) -> list[Any] | None:
    """Turn multi-hot or score vectors into items with the index as the concept. Return None for other lists."""
    filled = [one for one in lists if one]
    if not filled or len(filled[0]) < 3 or any(len(one) != len(filled[0]) for one in filled):
        return None
    try:
        numbers = np.array(filled, dtype=float)
    except (TypeError, ValueError):
        return None
    if numbers.ndim != 2 or not ((numbers >= 0) & (numbers <= 1)).all():
        return None
    rows, is_scored = iter(numbers), ((numbers > 0) & (numbers < 1)).any()

    def items(row: Any) -> list[dict[str, Any]]:
        return [{_OWN: int(at)} | ({"score": float(row[at])} if is_scored else {}) for at in row.nonzero()[0]]

    return [one and items(next(rows)) for one in lists]


def _entries(mappings: list[dict[Any, Any]]) -> Callable[[dict[Any, Any]], list[dict[str, Any]]]:
    """Return a function that turns a mapping whose keys are data into a list of items."""
    seen = list(islice((one for mapping in mappings for one in mapping.values() if one is not None), _LOOKED_AT))
    kinds = Counter("grade" if isinstance(one, bool) else "score" if _is_number(one) else "label" for one in seen)
    role = kinds.most_common(1)[0][0] if kinds else "score"
    # A table's column of mappings gives each the same keys, and leaves those that it lacks empty.
    is_padded = (
        bool(seen)
        and role != "label"
        and min(len(mappings), len(mappings[0])) > 1
        and all(one.keys() == mappings[0].keys() for one in mappings)
    )

    def entries(mapping: dict[Any, Any]) -> list[dict[str, Any]]:
        return [
            {**value, _OWN: key} if isinstance(value, dict) else {_OWN: key, role: value}
            for key, value in mapping.items()
            if not (is_padded and value is None)
        ]

    return entries


def _in_order_of_a_list(scores: list[Any], records: list[Any]) -> list[Any]:
    """Turn {"C1": 0.9} into a list of scores, if the records also have a list of such concepts."""
    if not any(isinstance(one, dict) for one in scores[:_LOOKED_AT]):
        return scores
    pairs = [(one, record) for one, record in zip(scores, records, strict=True) if one]

    def lists_them(key: Any) -> bool:
        lists = [(one, record.get(key) or []) for one, record in pairs]
        are_lists = all(isinstance(one, dict) and isinstance(own, list) for one, own in lists)
        return (
            are_lists and any(own for _, own in lists) and all(str(item) in one for one, own in lists for item in own)
        )

    key = next(filter(lists_them, dict.fromkeys(name for _, record in pairs[:_LOOKED_AT] for name in record)), None)
    both = zip(scores, records, strict=True)
    return (
        scores
        if key is None
        else [[one[str(item)] for item in own.get(key) or ()] if one else None for one, own in both]
    )


def _overlap(lists: list[Any] | None) -> bool:
    """Return whether an id is in more than one of these lists."""
    own = [{one for one in inner if isinstance(one, str)} for inner in lists or ()]
    return len(set().union(*own)) < sum(map(len, own))


def _name_lists_of_ids(mappings: list[dict[Any, Any]]) -> bool:
    """Return whether a few words, such as `present` and `absent`, lead to lists or mappings of ids."""
    keys = {str(key) for mapping in mappings for key in mapping}
    lists = (one for mapping in mappings for one in mapping.values() if isinstance(one, list | dict))
    items = [item for one in lists for item in one]
    are_ids = bool(items) and all(isinstance(item, str) and re.search(r"\d\d", item) for item in items)
    are_ids = are_ids and not all(re.match(PAIRS, item) for item in items)
    are_few = len(keys) <= min(2 * max(map(len, mappings)), max(4, len(mappings)))
    return are_ids and are_few and not re.search(r"\d", "".join(keys)) and max(map(len, keys)) > 1


class Flattener:
    def __init__(self, label: str, options: ReadingOptions, convert: Callable[[Any], Any]) -> None:
        self.label, self.convert = label, convert
        self.fields: list[Field] = []
        self.wrappers: list[str] = []
        self.taken: list[str] = []
        self.class_count: int | None = None
        given = options.fields(SOURCE_FIELDS)
        self._span_names = {
            *names.SPAN_NAMES,
            *(fold(given.get(role, "").split(".")[-1]) for role in ("start", "end")),
        } - {""}

        def parts(*choices: str | None) -> set[str]:
            written = (part for choice in choices if choice for part in choice.replace(JOINER, ".").split("."))
            return {fold(part) for part in written if not (part.isdecimal() or part in (FILE, STEP))}

        self._text_names = parts(options.text_column)
        self._concept_names = parts(*options.concept_column)
        self._chosen = self._text_names | parts(options.score_column, *given.values())
        self._chosen |= self._concept_names | parts(*(Rule.of(rule).field for rule in options.keep))
        self._steps = chosen_steps(options)
        self._has_paths = False
        self._plain_lists: dict[Nesting, list[tuple[list[int], Nesting]]] = {}
        self._levels: dict[object, Nesting | None] = {}

    def _holds_concepts(self, name: str) -> bool:
        return name in self._concept_names or names.concept_rank(name) is not None

    def _keys_are_data(self, mappings: list[dict[Any, Any]], path: tuple[str, ...]) -> bool:
        """Return whether the keys are data, as in `{"C1": 0.9}`, or field names, as in `{"code": "C1"}`."""
        mappings = list(islice(filter(None, mappings), _LOOKED_AT))
        counts = Counter(chain.from_iterable(mappings))
        usual = [fold(str(key)) for key, count in counts.items() if 2 * count >= len(mappings)]
        is_scores = all(map(_is_number, chain.from_iterable(mapping.values() for mapping in mappings)))
        is_named = [names.is_known(name) or (bool(path) and name in names.WRAPPER_NAMES) for name in usual]
        named = usual if is_scores or not path else (fold(str(key)) for key in counts)
        if not self._chosen.isdisjoint(named) or (any(is_named) and not is_scores):
            return False
        if is_scores and usual and 2 * sum(map(names.is_known, usual)) >= len(counts):
            return False
        is_one_name = len(counts) == 1 and not any(character.isdigit() for character in "".join(usual))
        if is_one_name and all(isinstance(one, list) for mapping in mappings for one in mapping.values()):
            return False
        if len(mappings) > 1 and usual and _name_lists_of_ids(mappings):
            return False
        # Under keys that are data, the values are all of one kind.
        kinds = {isinstance(one, list | dict) for mapping in mappings for one in mapping.values() if one is not None}
        if path and len(kinds) > 1 and not any(character.isdigit() for character in "".join(usual)):
            return False
        if not path or self._holds_concepts(fold(path[-1])):
            return True
        like_ids = sum(any(character.isdigit() for character in str(key)) for key in counts)
        return 2 * like_ids > len(counts) or len(counts) > 200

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

        def is_parallel(key: Any) -> bool:
            is_nested = any(record and _is_rows(record.get(key)) for record in records[:20])
            name = fold(str(key))
            return names.parsed(name).bare in names.SCORE_NAMES or (is_nested and not self._holds_concepts(name))

        # Scores and other parallel lists go last, so that the list of concepts already has its level.
        for key in sorted(keys, key=is_parallel):
            values = [record.get(key) if record else None for record in records]
            if names.parsed(fold(str(key))).bare in names.SCORE_NAMES:
                values = _in_order_of_a_list(values, records)
            if key == _OWN:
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
        """Return a level for lists in lists that may each be a whole answer, or that hold the scores of such lists."""
        if not all(isinstance(item, list) for item in items):
            return None
        key, name = (level, *(lengths := [len(one or ()) for one in lists])), fold(path[-1]) if path else ""
        if names.parsed(name).bare in names.SCORE_NAMES:
            return self._levels.get(key)
        # A parallel list, such as one of assertions, must be laid out as the concepts are.
        if key in self._levels and not self._holds_concepts(name):
            is_grouped = self._levels[key] is not None
        else:
            is_grouped = is_named_as_answers(".".join(path)) or any(map(_overlap, lists[:_LOOKED_AT]))
        if is_grouped and not (any(map(_positional, items)) or _by_position(items)):
            self._levels[key] = self._levels.get(key) or Nesting(level, owners_of(lengths))
            return self._levels[key]
        if self._holds_concepts(name):
            self._levels.setdefault(key, None)
        return None

    def _by_steps(self, lists: list[Any], name: str) -> list[Any]:
        """Cut each path down to its last step, if --keep says so. A list that is called `path` may itself be one."""
        items = [item for one in lists if one for item in one]
        are_nested = bool(items) and all(isinstance(item, list) for item in items)
        are_nested = are_nested and (_are_lists_of_scores(items) or not any(map(_positional, items)))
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
        may_be_vectors = not path or self._holds_concepts(name) or are_scores
        if may_be_vectors and (vectors := _vectors(lists)):
            self.taken.append(f"the positions in {'.'.join(path) or 'each list'} are the concepts, from 0")
            lists, self.class_count = vectors, len(next(filter(None, lists)))
        lists = self._by_steps(lists, name) if self._steps else lists
        may_be_paths = not self._steps and (not path or self._holds_concepts(name))
        items = [item for one in lists if one for item in one]
        if (kinds := set(map(type, items))) <= _PLAIN:
            if may_be_paths and name == "path":
                ask_about_paths(".".join(path), [one or [] for one in lists[:_LOOKED_AT]])
            return self._plain_list(lists, path, level)
        if kinds == {dict}:
            return self.records(items, path, Nesting(level, owners_of([len(one or ()) for one in lists])))
        lists = [one and [*map(as_json, one)] for one in lists]

        def opened(item: Any) -> list[Any]:
            is_list = isinstance(item, list) and not _positional(item)
            return (item[-1:] if name in names.PATH_NAMES else item) if is_list else [item]

        items = [item for one in lists if one for item in one]
        if name not in names.PATH_NAMES and (groups := self._groups(lists, items, path, level)):
            return self._list(items, path, groups)
        are_parallel = level in self._plain_lists and not self._holds_concepts(name)
        if (name in names.SCORE_NAMES or names.is_score(name) or are_parallel) and _are_lists_of_scores(items):
            return self._plain_list([one and list(chain(*one)) for one in lists], path, level)
        if name not in names.PATH_NAMES and (positions := _by_position(items)):
            records = [dict(zip(positions, item, strict=True)) for item in items]
            return self.records(records, path, Nesting(level, owners_of([len(one or ()) for one in lists])))
        if any(isinstance(item, list) and not _positional(item) for item in items):
            if may_be_paths and name not in names.PATH_NAMES:
                ask_about_paths(".".join(path) or "value", list(map(as_list, items[:_LOOKED_AT])))
            return self._list([one and [part for item in one for part in opened(item)] for one in lists], path, level)
        if not {dict, list} & set(map(type, items)):
            return self._plain_list(lists, path, level)
        records = [
            item if isinstance(item, dict) else (isinstance(item, list) and _positional(item)) or {_OWN: item}
            for item in items
        ]
        return self.records(records, path, Nesting(level, owners_of([len(one or ()) for one in lists])))

    def _spans(self, values: list[Any]) -> list[Any] | None:
        """Turn `[19, 24]` into `19-24`, and a list of such pairs likewise. Return None for other values."""
        if all(not one or _is_offsets(one) for one in values):
            return ["-".join(map(_whole, one)) if one else None for one in values]
        if all(not one or (isinstance(one, list) and all(map(_is_offsets, one))) for one in values):
            return [one and ["-".join(map(_whole, pair)) for pair in one] for one in values]
        return None

    def add(self, values: list[Any], path: tuple[str, ...], level: Nesting) -> None:
        """Add the fields that the values hold. There is one value for each item of the level."""
        kinds = set(map(type, values))
        if not kinds <= _PLAIN:
            values = [self.convert(as_json(one)) for one in values]
            if path and names.parsed(fold(path[-1])).bare in self._span_names and any(values):
                values = self._spans(values) or values
            elif path and not self._holds_concepts(fold(path[-1])):
                values = list(map(_as_mapping, values))
            if path and fold(path[-1]) in names.TEXT_OR_SUBJECT_NAMES and all(map(_is_boxed, values)):
                values = [one[0] for one in values]
            kinds = set(map(type, values))
        if dict in kinds:
            mappings = [one for one in values if isinstance(one, dict)]
            if self._keys_are_data(mappings, path):
                entries = _entries(mappings)
                values = [entries(one) if isinstance(one, dict) else one for one in values]
                kinds.add(list)
            elif list not in kinds or not any(one for one in values if isinstance(one, list)):
                records = [
                    one if isinstance(one, dict) else None if one in (None, []) else {_OWN: one} for one in values
                ]
                return self.records(records, path, level)
        if list in kinds:
            return self._list([one if one is None or isinstance(one, list) else [one] for one in values], path, level)
        return self._plain(values, path, level, ".".join(path) or "value", is_key=not path)

    def by_text(self, mappings: list[dict[Any, Any]], level: Nesting) -> None:
        texts = Nesting(level, owners_of([len(mapping) for mapping in mappings]))
        self._plain([as_json(key) for mapping in mappings for key in mapping], (), texts, "key", is_key=False)
        self.add([value for mapping in mappings for value in mapping.values()], (), texts)

    def _is_record(self, value: Any, text_names: Iterable[str] = names.TEXT_NAMES) -> bool:
        if not isinstance(value, dict):
            return False
        keys = {fold(str(key)): one for key, one in islice(value.items(), 200)}
        if any(self._holds_concepts(name) and isinstance(one, list | str) for name, one in keys.items()):
            text_names = [*text_names, *names.SUBJECT_NAMES]  # Beside a mapping of texts, a `job_id` is the run's.
        text = next((name for name in self._text_names or text_names if name in keys), None)
        others = [name for name in keys if name != text]
        return (
            text is not None
            and not isinstance(keys[text], dict)
            and (any(map(self._holds_concepts, others)) or (not isinstance(keys[text], list) and bool(others)))
        )

    def _wraps(self, key: str, value: Any) -> bool:
        """Whether the value under this key is the records, and not one text's concepts."""
        name = fold(key)
        if any(character.isdigit() for character in name):
            return False
        if isinstance(value, dict) and value:
            is_mapping = name in names.WRAPPER_NAMES and self._keys_are_data([value], ())
            return is_mapping or any(self._wraps(str(inner), one) for inner, one in islice(value.items(), 20))
        if not (isinstance(value, list) and value and isinstance(value[0], dict)):
            return False
        has_lists = any(isinstance(one, list | dict) and not _is_offsets(one) for one in value[0].values())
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
        is_split = value.keys() - {"index"} == {"columns", "data"} and _is_rows(value["data"])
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
    nested = {key: one for key, one in islice(value.items(), _LOOKED_AT) if isinstance(one, list | dict)}
    if len(nested) != 1 or re.search(r"\d", str(key := next(iter(nested)))) or not isinstance(nested[key], list):
        return {}
    has_lists = any(
        isinstance(inner, list) for one in nested[key][:1] if isinstance(one, dict) for inner in one.values()
    )
    return nested if has_lists and all(map(_is_number, (one for name, one in value.items() if name != key))) else {}


def _is_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, list) for row in value)


def _as_records(rows: list[list[Any]]) -> list[Any]:
    """Short rows of one length may be a table's or each text's first picks, so their positions become fields."""
    is_table = 1 < len(rows[0]) <= 8 and all(len(row) == len(rows[0]) and set(map(type, row)) <= _PLAIN for row in rows)
    if not is_table or _vectors(rows):
        return rows
    return [{f"item{number}": cell for number, cell in enumerate(row, 1)} for row in rows]


def _are_mappings(values: list[Any]) -> bool:
    """Return whether several objects each map texts to their concepts. Records would share keys that are names."""
    some = values[:_LOOKED_AT]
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
    flattener, top = Flattener(label, options, convert), Nesting()
    if by_text is None:
        values, verdicts = map(list, zip(*map(flattener.unwrapped, values), strict=True))
        by_text = all(verdicts)
    if len(values) == 1 and "text" not in origin.columns and _is_rows(values[0]):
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
        wrappers=tuple(flattener.wrappers),
    )
