"""Find the texts of an input for which its query gives no row, such as those with an empty list of concepts."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from evalgraph.readers.syntax.json_file import objects_in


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
