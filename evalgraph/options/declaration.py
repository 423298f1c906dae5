"""An option is a field of a frozen dataclass. Its flag, keyword and checks are derived from that field."""

import inspect
import math
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache, wraps
from pathlib import Path
from types import NoneType
from typing import Any, Generic, ParamSpec, Self, TypeVar, get_args, get_origin

from evalgraph.errors import InputError
from evalgraph.options.arguments import converted

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
Number = TypeVar("Number", int, float)


def require_choice(option: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        allowed = ", ".join(str(choice) for choice in choices if choice is not None)
        raise InputError(f"{option} cannot be {value!r}: choose one of {allowed}.")


def require_count(option: str, value: int | None, least: int = 1) -> None:
    if value is not None and not (hasattr(value, "__index__") and least <= value < 2**53):
        raise InputError(f"{option} cannot be {value!r}: give a whole number of {least} or more.")


def as_tuple(values: str | Iterable[str] | None) -> tuple[str, ...]:
    return () if values is None else (values,) if isinstance(values, str) else tuple(values)


@dataclass(frozen=True)
class ByName(Generic[Number]):
    """A value for every algorithm, and others for those that are named."""

    general: Number | None = None
    named: tuple[tuple[str, Number], ...] = ()

    def of(self, *names: str) -> Number | None:
        own = dict(self.named)
        return next((own[name] for name in names if name in own), self.general)

    @property
    def written(self) -> list[str]:
        """As the flag takes it."""
        return [str(self.general)] * (self.general is not None) + [f"{name}={value}" for name, value in self.named]

    def __bool__(self) -> bool:
        return bool(self.written)


@dataclass(frozen=True)
class Option:
    help: str
    default: object = None
    metavar: str | None = None
    choices: tuple[str, ...] = ()
    flag: str | None = None  # where it is not the name with hyphens
    short_flag: str | None = None
    flag_default: str | None = None  # where a command does by default what a method does only if asked
    least: int = 1  # for a whole number
    is_path: bool = False  # so Python may give a `Path` too
    by_number: bool = False  # it names a column or sheet, so Python may give a number too
    roles: tuple[str, ...] = ()  # for a reading option: the inputs that it is for
    always_stated: bool = False  # for a protocol option: it is in the protocol line even at its default
    keyed_otherwise: bool = False  # for a protocol option: `scoring.reuse` tells its values apart, not the line

    # These come from the field. `object` is an input: a path, or data from Python.
    name: str = ""
    kind: type = str
    repeatable: bool = False
    by_name: bool = False

    @property
    def spelling(self) -> str:
        """As the protocol line and saved results have it."""
        return self.name.replace("_", "-")

    @property
    def on_command_line(self) -> str:
        return self.flag or f"--{self.spelling}"

    @property
    def full_help(self) -> str:
        return (
            self.help
            + " Repeatable." * self.repeatable
            + " NAME=VALUE is for one algorithm. Repeatable." * self.by_name
        )

    @property
    def rdf_property(self) -> str:
        first, *others = self.name.split("_")
        return first + "".join(map(str.capitalize, others))

    def items(self, value: Any) -> list[str]:
        """A field's value as the flag takes it, once for each time that it is given. A path is cut to its name."""
        if self.kind is object and not isinstance(value, int):
            return [Path(value).name if isinstance(value, str | os.PathLike) else "DATA"]
        return list(map(str, value.written if self.by_name else value if self.repeatable else [value]))

    def is_given(self, value: object) -> bool:
        """Return whether a value differs from the default. A data frame cannot be compared with that."""
        return value is not None if self.kind is object else value != self.checked(None)

    def overruled(self, old: Any, new: Any) -> Any:
        """A value for one algorithm leaves the others theirs."""
        if not self.by_name or old is None or new is None:
            return new
        before, after = self._by_name(old), self._by_name(new)
        if after.general is not None or not after.named:
            return new
        return ByName(before.general, tuple(sorted(dict(before.named + after.named).items())))

    def _by_name(self, value: Any) -> ByName[Any]:
        """From a number, `NAME=VALUE`, a mapping, or a list of these."""
        items = value.written if isinstance(value, ByName) else value if isinstance(value, list | tuple) else [value]
        given: dict[str | None, Any] = {}
        for item in items:
            if isinstance(item, str) and "=" in item:
                name, _, number = item.rpartition("=")
                item = {name.strip(): number}
            for key, one in item.items() if isinstance(item, Mapping) else [(None, item)]:
                checked = replace(self, by_name=False, default=None).checked(one)
                if given.setdefault(None if key is None else str(key), checked) != checked:
                    raise InputError(f"{self.on_command_line} gives {key or 'all algorithms'} two values; give one.")
        named = ((name, one) for name, one in given.items() if name is not None and one is not None)
        return ByName(given.get(None), tuple(sorted(named)))

    def checked(self, value: Any) -> object:
        """A keyword's value in the form that the field holds."""
        if self.by_name:
            return self._by_name(value)
        if value is self.default or (self.repeatable and isinstance(value, tuple) and not value):
            return () if self.repeatable else value
        words = self.name.replace("_", " ")
        if self.repeatable:
            given = converted(words, value, [str, *[int] * self.by_number, Iterable, NoneType])
            value = as_tuple(str(given) if isinstance(given, int) else given)
        elif value is None:
            return self.default
        else:
            value = converted(words, value, [self.kind, *[int] * self.by_number, *[os.PathLike] * self.is_path])
        for item in (value if self.repeatable else [value]) if self.choices else ():
            require_choice(words, item, self.choices)
        if self.kind is int:
            require_count(words, value, self.least)
        if self.kind is float and not math.isfinite(value):
            raise InputError(f"{words} cannot be {value!r}: give a finite number.")
        return str(value) if self.by_number and not self.repeatable else value


def option(help: str, **details: Any) -> Any:
    """Declares a field of an `Options` class. `details` are those of `Option`."""
    declared = Option(help, **details)
    return field(default=declared.default, metadata={"option": declared})


@dataclass(frozen=True, eq=False)
class Options:
    """Takes keywords as users give them, such as a string for a list, and holds them checked."""

    def __post_init__(self) -> None:
        for declared in self.declared():
            object.__setattr__(self, declared.name, declared.checked(getattr(self, declared.name)))

    @classmethod
    @cache
    def declared(cls) -> tuple[Option, ...]:
        return tuple(
            replace(
                one.metadata["option"],
                name=one.name,
                kind=str if one.metadata["option"].choices else (get_args(one.type) or [one.type])[0],
                repeatable=get_origin(one.type) is tuple,
                by_name=get_origin(one.type) is ByName,
            )
            for one in fields(cls)
            if one.metadata
        )

    def given(self) -> dict[str, Any]:
        """The keywords that differ from the defaults."""
        values = ((one, getattr(self, one.name)) for one in self.declared())
        return {one.name: list(value) if one.repeatable else value for one, value in values if one.is_given(value)}

    @classmethod
    def among(cls, keywords: Mapping[str, Any]) -> Self:
        """From those of the keywords that are this class's."""
        return cls(**{one.name: keywords[one.name] for one in fields(cls) if one.name in keywords})


def takes(*options: Option) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Make a function's `**keywords` these options: `help` and editors list them, and any other is refused."""

    def decorate(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        own = inspect.signature(function)
        *named, _ = own.parameters.values()
        declared = (inspect.Parameter(one.name, inspect.Parameter.KEYWORD_ONLY, default=one.default) for one in options)
        signature = own.replace(parameters=[*named, *declared])

        @wraps(function)
        def checked(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
            signature.bind(*arguments, **keywords)
            return function(*arguments, **keywords)

        checked.__signature__ = signature  # type: ignore[attr-defined]
        return checked

    return decorate
