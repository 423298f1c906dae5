"""What `run` reads: inputs, each with the reading options that are its own."""

import io
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Input:
    role: str  # thesaurus, texts, expert, algorithm or judgements
    given: object  # paths, or data from Python
    name: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)  # as keywords
    added: Mapping[str, Any] = field(default_factory=dict)  # what --for adds to all other options
    annotating: Mapping[str, Any] = field(default_factory=dict)  # the annotator that writes the file, and its options


def listed(given: object) -> object:
    """Return the input with its generators run to their end, since an input is gone through more than once."""
    if isinstance(given, Iterator) and not isinstance(given, io.IOBase):
        return list(given)
    has_generators = isinstance(given, list | tuple) and any(isinstance(one, Iterator) for one in given)
    return list(map(listed, given)) if has_generators else given  # type: ignore[call-overload]


class InputList(NamedTuple):
    """A study file, and the roles whose inputs come from it and not from flags."""

    file: Path
    dataset: str | None
    roles: frozenset[str]


def is_pipe(given: object) -> bool:
    """Return whether this input is standard input or another pipe, which can be read only once."""
    try:
        return isinstance(given, str | os.PathLike) and (str(given) in ("-", "/dev/stdin") or Path(given).is_fifo())
    except OSError:  # It is too long for a path.
        return False


_PIPES = ContextVar[dict[Path, Any] | None]("pipes", default=None)


def kept_pipes() -> dict[Path, Any]:
    """Return what the command has read from each pipe so far. Outside `keeping_pipes`, nothing is kept."""
    return {} if (kept := _PIPES.get()) is None else kept


@contextmanager
def keeping_pipes() -> Iterator[None]:
    """Within this, a pipe can be read again, as a crosswalk is for the questions and for scoring."""
    token = _PIPES.set(kept_pipes())
    try:
        yield
    finally:
        _PIPES.reset(token)
