"""What the items of nested lists and mappings are: ids, pairs, offsets, vectors or records."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np

from evalgraph.readers.fields.names import ROLE_NAMES
from evalgraph.readers.tables.header import fold

OWN = ""  # the key under which an item keeps the plain value or mapping key that it was made from
LOOKED_AT = 500
_ABOUT_A_VALUE = {"acc", "validated"}  # as in MedCATtrainer's meta-annotations
PLAIN = {str, int, float, bool, type(None)}


def as_json(value: Any) -> Any:
    if type(value) in PLAIN or type(value) in (list, dict):
        return value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):  # ranks follow the order, so it must not vary between runs
        return sorted(value, key=str)
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return list(value)
    return float(value) if isinstance(value, float) else str(value)


def is_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError, OverflowError):
        return False
    return not isinstance(value, bool)


def as_whole(number: Any) -> str:
    return str(number).removesuffix(".0")


def is_offsets(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) == 2 and all(as_whole(one).isdecimal() for one in value)


def is_boxed(value: Any) -> bool:
    """R's jsonlite writes a single value as a list of one."""
    return isinstance(value, list) and len(value) == 1 and type(value[0]) in PLAIN


def positional(item: list[Any]) -> dict[str, Any] | None:
    """Turn [concept, score], or spaCy's and doccano's [start, end, concept], into a record. Otherwise return None."""
    if len(item) == 2 and type(as_json(item[0])) not in (list, dict) and (item[1] is None or is_number(item[1])):
        return {OWN: item[0], "score": item[1]}
    if len(item) == 3 and is_offsets(item[:2]):
        return {"start": item[0], "end": item[1], OWN: item[2]}
    return None


def are_lists_of_scores(items: list[Any]) -> bool:
    """Tell [0.9, 0.4], as a vector store returns it for each query, from a class index and its score."""
    are_numbers = all(isinstance(one, list) and all(map(is_number, one)) for one in items)
    return are_numbers and any(one and float(one[0]) % 1 and abs(float(one[0])) < 10 for one in items)


def by_position(items: list[Any]) -> list[str] | None:
    """Name the positions of lists such as ["C1", "Cholera", 0.9], which differ in kind. Return None for other lists."""
    width = len(items[0]) if all(isinstance(one, list) for one in items) else 0
    if not 1 < width <= 8 or any(len(one) != width or {list, dict} & set(map(type, one)) for one in items):
        return None

    def kind(cells: tuple[Any, ...]) -> str:
        filled = [one for one in cells if one is not None]
        if all(map(is_number, filled)):
            return "score" if any(float(one) % 1 for one in filled) else "number"
        return "id" if all(re.search(r"\d", str(one)) and " " not in str(one) for one in filled) else "words"

    kinds = list(map(kind, zip(*items[:LOOKED_AT], strict=True)))
    are_codes = set(kinds) == {"id", "number"} and len({*map(type, items[0])} - {type(None)}) == 1  # as in V10, 4019
    if len(set(kinds)) < 2 or are_codes or all(map(positional, items)):
        return None
    keys = [f"item{number}" for number in range(1, width + 1)]
    if kinds.count("score") == 1:
        keys[kinds.index("score")] = "score"
    # Any other position that could be the concept is then a question.
    keys[next(kinds.index(one) for one in ("id", "words", "number") if one in kinds)] = OWN
    return keys


def as_mapping(items: Any) -> Any:
    """Turn attributes such as [{"name": "negated", "value": false}] into {"negated": false}."""
    if not (isinstance(items, list) and items and all(isinstance(one, dict) and 2 <= len(one) <= 5 for one in items)):
        return items
    pairs = [{fold(str(key)): value for key, value in one.items()} for one in items]
    pairs = [one for one in pairs if "value" in one and len(one.keys() - _ABOUT_A_VALUE) == 2]
    mapping = {
        str(one.get("name", one.get("key"))): one["value"] if len(one) == 2 else {"value": one["value"]}
        for one in pairs
    }
    return mapping if len(mapping) == len(items) and "None" not in mapping else items


def as_pairs(lists: list[Any]) -> list[Any]:
    """Turn each `[concepts, scores]`, as fastText and many a model return it, into pairs. Leave other lists alone."""
    if not all(len(one) == 2 for one in lists if one):
        return lists
    halves = [[*map(as_json, one)] for one in lists if one]
    if not all(
        isinstance(own, list) and isinstance(scores, list) and len(own) == len(scores) for own, scores in halves
    ):
        return lists
    concepts, scores = ([item for one in halves for item in one[side]] for side in (0, 1))
    are_scores = all(is_number(one) and float(one) <= 1.001 for one in scores) and any(float(one) % 1 for one in scores)
    if not are_scores or any(is_number(one) and 0 < abs(float(one)) < 1 for one in concepts):
        return lists
    return [one and [*map(list, zip(*one, strict=True))] for one in lists]


def vectors_as_items(lists: list[Any]) -> list[Any] | None:
    """Turn multi-hot or score vectors into items with the index as the concept. Return None for other lists."""
    filled = [one for one in lists if one]
    if not filled or len(filled[0]) < 3 or any(len(one) != len(filled[0]) for one in filled):
        return None
    try:
        numbers = np.array(filled, dtype=float)
    except (TypeError, ValueError):
        return None
    if numbers.ndim != 2 or not np.isfinite(numbers).all():
        return None
    rows, is_scored = iter(numbers), (numbers % 1).any()
    are_logits = is_scored and (numbers < 0).any()  # Among these, 0 is a score like any other.
    if not (are_logits or ((numbers >= 0) & (numbers <= 1)).all()):
        return None

    def items(row: Any) -> list[dict[str, Any]]:
        places = range(len(row)) if are_logits else row.nonzero()[0]
        return [{OWN: int(at)} | ({"score": float(row[at])} if is_scored else {}) for at in places]

    return [one and items(next(rows)) for one in lists]


def are_keyed_by_numbers(mappings: list[dict[Any, Any]]) -> bool:
    """Return whether they are like `{"0": {…}, "1": {…}}`, which MedCATservice wraps in a list."""
    pairs = (pair for mapping in mappings for pair in mapping.items())
    return any(mappings) and all(str(key).isdecimal() and isinstance(value, dict) for key, value in pairs)


def entries_of(mappings: list[dict[Any, Any]]) -> Callable[[dict[Any, Any]], list[dict[str, Any]]]:
    """Return a function that turns a mapping whose keys are data into a list of items."""
    seen = list(islice((one for mapping in mappings for one in mapping.values() if one is not None), LOOKED_AT))
    kinds = Counter("grade" if isinstance(one, bool) else "score" if is_number(one) else "label" for one in seen)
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
            {**value, OWN: key} if isinstance(value, dict) else {OWN: key, role: value}
            for key, value in mapping.items()
            if not (is_padded and value is None)
        ]

    return entries


def in_order_of_a_list(scores: list[Any], records: list[Any]) -> list[Any]:
    """Turn {"C1": 0.9} into a list of scores, if the records also have a list of such concepts."""
    if not any(isinstance(one, dict) for one in scores[:LOOKED_AT]):
        return scores
    pairs = [(one, record) for one, record in zip(scores, records, strict=True) if one]

    def lists_them(key: Any) -> bool:
        lists = [(one, record.get(key) or []) for one, record in pairs]
        are_lists = all(isinstance(one, dict) and isinstance(own, list) for one, own in lists)
        return (
            are_lists and any(own for _, own in lists) and all(str(item) in one for one, own in lists for item in own)
        )

    key = next(filter(lists_them, dict.fromkeys(name for _, record in pairs[:LOOKED_AT] for name in record)), None)
    both = zip(scores, records, strict=True)
    return (
        scores
        if key is None
        else [[one[str(item)] for item in own.get(key) or ()] if one else None for one, own in both]
    )


def overlap(lists: list[Any] | None) -> bool:
    """Return whether an id is in more than one of these lists."""
    own = [{one for one in inner if isinstance(one, str)} for inner in lists or ()]
    return len(set().union(*own)) < sum(map(len, own))


def share_their_places(lists: list[list[Any]]) -> bool:
    """Return whether the records in each list have one start, as a mention's candidates do."""
    first = next((one[0] for one in lists if one), None)
    key = (
        next((key for key in first if fold(str(key)) in ROLE_NAMES["start"]), None) if isinstance(first, dict) else None
    )
    starts = [[str(isinstance(item, dict) and item.get(key)) for item in one] for one in lists[:LOOKED_AT]]
    return key is not None and all(len(set(one)) <= 1 for one in starts) and max(map(len, starts)) > 1


def is_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, list) for row in value)
