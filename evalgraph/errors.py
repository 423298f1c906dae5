"""The errors evalgraph raises on purpose. Each message is one sentence: place, cause, cure."""

from typing import Any


class EvalgraphError(Exception):
    """Base of every error that the command line prints without a traceback."""


class InputError(EvalgraphError):
    """A file, option or combination of sources cannot be used."""

    questions: tuple[Any, ...] = ()  # what must be answered first, where an input can be read in several ways


class NoFileError(InputError):
    """A study file cannot name an input, since that comes from Python or a pipe."""


class StoreError(EvalgraphError):
    """The store could not be read or changed. It keeps its earlier state."""


class RegressionError(EvalgraphError):
    """`diff` found a difference below `fail_below`."""


class EvalgraphWarning(UserWarning):
    """Something that may put the figures in doubt."""


def located(label: str, line: int | None, message: str) -> InputError:
    """An error that names its file and, where there is one, the line."""
    return InputError(f"{label}{f', line {line}' if line else ''}: {message}")
