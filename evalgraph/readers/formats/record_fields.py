"""The fields that users add to a tool's records. A query passes them on as `#record`, since one may name the text."""

from collections.abc import Iterator
from typing import Any

RECORD = "#record"
_LONGEST = 200  # characters. A text's words are not worth a copy in each row.

_Path = tuple[str, ...]


def _values(value: object, path: _Path) -> Iterator[tuple[_Path, object]]:
    """Yield the plain values of an object, and of the objects directly within it."""
    if isinstance(value, dict):
        for key, inner in value.items() if len(path) < 3 else ():
            yield from _values(inner, (*path, key))
    elif not isinstance(value, list) and path[-1] != "text":  # The query gives those words as `body`.
        yield path, value


def _nested(values: dict[_Path, object]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for path, value in values.items():
        inner = found
        for key in path[:-1]:
            inner = inner.setdefault(key, {})
        inner[path[-1]] = value
    return found


def _is_record(row: object) -> bool:
    return isinstance(row, dict) and row.keys() == {RECORD}


def with_their_records(rows: list[Any]) -> list[Any]:
    """Take out each row that has only `#record`, and give its short values to the rows after it."""
    if not (records := [dict(_values(row, ())) for row in rows if _is_record(row)]):
        return rows
    too_long = {path for record in records for path, value in record.items() if len(str(value)) > _LONGEST}
    found, own, upcoming = [], dict[str, Any](), iter(records)
    for row in rows:
        if _is_record(row):
            own = _nested({path: value for path, value in next(upcoming).items() if path not in too_long})
        else:
            found.append(row | own if isinstance(row, dict) else row)
    return found
