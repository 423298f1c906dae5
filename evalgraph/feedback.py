"""Everything said to the user beside the results: notes and warnings."""

import logging
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from evalgraph.errors import EvalgraphWarning, InputError

LOGGER = logging.getLogger("evalgraph")
_STRICT = ContextVar("strict", default=False)
_QUIET = ContextVar("quiet", default=False)
_SUBJECT = ContextVar("subject", default="")


def note(message: str) -> None:
    if not _QUIET.get():
        LOGGER.info(message)


def is_strict() -> bool:
    return _STRICT.get()


@contextmanager
def strictly(strict: bool) -> Iterator[None]:
    """Within this, if `strict`, a warning is an error."""
    token = _STRICT.set(strict or is_strict())
    try:
        yield
    finally:
        _STRICT.reset(token)


@contextmanager
def quietly() -> Iterator[None]:
    """For a trial, whose notes and warnings will come again with the real thing."""
    token = _QUIET.set(True)
    try:
        yield
    finally:
        _QUIET.reset(token)


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Within this, warnings and bad input say what they are about."""
    token = _SUBJECT.set(f"{subject}: ")
    try:
        yield
    except InputError as error:
        if error.questions:  # Each names its own input.
            raise
        raise InputError(f"{subject}: {error}") from error
    finally:
        _SUBJECT.reset(token)


def warn(message: str) -> None:
    if is_strict():
        raise InputError(f"{message} (Under --strict, a warning is an error.)")
    if not _QUIET.get():
        warnings.warn(_SUBJECT.get() + message, EvalgraphWarning, stacklevel=2)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shorten(value: str, width: int = 100) -> str:
    """A user's value, quoted and cut to fit in a message."""
    return repr(value if len(value) <= width else value[: width - 1] + "…")


def listing(names: Iterable[str], most: int = 8) -> str:
    """`a, b and c`, with a count in place of a long tail."""
    items = list(names)
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def printable(message: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", message)
