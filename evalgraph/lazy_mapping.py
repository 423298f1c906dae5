"""A mapping whose values are made when they are asked for."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import TypeVar

Value = TypeVar("Value")


class LazyMapping(Mapping[str, Value]):
    """Without `keep`, each value is made anew, so going through them holds only one at a time."""

    def __init__(self, names: Iterable[str], make: Callable[[str], Value], keep: bool = False) -> None:
        self._names = dict.fromkeys(names)
        self._make = cache(make) if keep else make

    def __getitem__(self, name: str) -> Value:
        if name not in self._names:
            raise KeyError(name)
        return self._make(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
