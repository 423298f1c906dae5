"""A mapping whose values are made when they are asked for."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from functools import cache
from typing import TypeVar

Value = TypeVar("Value")


class LazyMapping(Mapping[str, Value]):
    """Without `keep`, each value is made anew, so going through them holds only one at a time."""

    def __init__(self, names: Iterable[str], make: Callable[[str], Value], keep: bool = False) -> None:
        self._names = dict.fromkeys(names)
        self._make = cache(make) if keep else make
        self._lock = threading.RLock() if keep else nullcontext()  # so that two threads do not both make one value

    def __getitem__(self, name: str) -> Value:
        if name not in self._names:
            raise KeyError(name)
        with self._lock:
            return self._make(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
