"""Find the texts of an input for which its query gives no row, such as those with an empty list of concepts."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from evalgraph.readers.fields.names import is_split
from evalgraph.readers.syntax.json_file import objects_in

_FILTERS = re.compile(
    r"(?i)\b(where|having|qualify|limit|join|except|intersect|if|first|empty|del)\b|select\s*\(|\[[-:\d]"
)


def may_filter(query: str) -> bool:
    return _FILTERS.search(query) is not None


def chooses_a_split(query: str) -> bool:
    """Such a query leaves texts out on purpose, unless it has a further condition."""
    column = re.search(r"""(?i)(where\s+"?|select\s*\(\s*\.)(\w+)""", query)
    return bool(column and is_split(column[2])) and not re.search(r"(?i)\band\b", query)


def columns_of_json(values: list[Any]) -> Iterable[list[Any]]:
    """Return what may be the texts' ids: a mapping's keys, and each plain field of the records, wrapped or not."""
    only = values[0] if len(values) == 1 and isinstance(values[0], dict) else {}
    columns = defaultdict[object, list[Any]](list)
    for wrapper, value in (*((None, one) for one in values), *only.items()):
        for record in objects_in(value):
            for name, cell in record.items():
                columns[wrapper, name] += [cell] * isinstance(cell, str)
    return [list(only), *columns.values()]


def unselected(texts: set[str], columns: Iterable[Iterable[Any]]) -> list[str]:
    """Return the further values of the smallest column that has all the texts."""
    distinct = (dict.fromkeys(str(one) for one in column if one is not None) for column in columns)
    whole = min((ids for ids in distinct if texts <= ids.keys()), key=len, default={})
    return [one for one in whole if one not in texts]
