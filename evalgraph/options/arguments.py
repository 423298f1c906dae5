"""Checking a public method's arguments by its annotations, so that a wrong one is named and fails at once."""

import inspect
import math
import os
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from numbers import Integral, Real
from types import FunctionType, NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin

from evalgraph.errors import InputError

Class = TypeVar("Class", bound=type)
_WORDS = {str: "a string", int: "a whole number", float: "a finite number", bool: "True or False"}
_WORDS |= {os.PathLike: "a path", Iterable: "a list of strings"}


def _number(value: Any, kind: type) -> object:
    """Numbers often come as strings, from a command line or a settings file."""
    try:
        number = float(value) if isinstance(value, str) else value
    except ValueError:
        return None
    if (
        isinstance(number, bool)
        or not isinstance(number, Real)
        or (not isinstance(number, Integral) and math.isnan(number))
    ):
        return None
    if kind is float:
        return number if value is number else float(number)
    return int(number) if isinstance(number, Integral) or float(number).is_integer() else None  # type: ignore[call-overload]


def converted(name: str, value: Any, kinds: Iterable[Any]) -> Any:
    """The value as one of these types. Types that are not known here let anything through."""
    kinds = [get_origin(kind) or kind for kind in kinds]
    if any(kind not in (*_WORDS, NoneType) for kind in kinds) or (value is None and NoneType in kinds):
        return value
    for kind in kinds:
        if kind in (int, float):
            if (number := _number(value, kind)) is not None:
                return number
        elif kind is bool:
            if value is None or (isinstance(value, Integral) or type(value).__name__.startswith("bool")):
                return bool(value)
        elif kind is Iterable:
            if isinstance(value, Iterable) and not isinstance(value, bytes | Mapping):
                return [str(converted(name, item, [str, int])) for item in value]
        elif isinstance(value, kind):
            return value
    wanted = " or ".join(_WORDS[kind] for kind in kinds if kind in _WORDS)
    raise InputError(f"{name} cannot be {value!r:.80}: give {wanted}.")


def kinds_of(parameter: inspect.Parameter) -> list[Any]:
    annotation = parameter.annotation
    return list(get_args(annotation)) if isinstance(annotation, UnionType) else [annotation]


def _checked(method: Callable[..., Any]) -> Callable[..., Any]:
    signature = inspect.signature(method)

    @wraps(method)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        bound = signature.bind(*arguments, **keywords)
        for name, value in bound.arguments.items():
            parameter = signature.parameters[name]
            kinds = kinds_of(parameter)
            if parameter.kind is not parameter.VAR_POSITIONAL:
                bound.arguments[name] = converted(name, value, kinds)
            elif kinds == [str]:  # given one by one, or as a list
                lists = (converted(name, one, [str, Iterable]) for one in value)
                bound.arguments[name] = tuple(
                    item for one in lists for item in ([one] if isinstance(one, str) else one)
                )
        if (bound.arguments.get("seed") or 0) < 0:
            raise InputError(f"seed cannot be {bound.arguments['seed']}: give a whole number of 0 or more.")
        return method(*bound.args, **bound.kwargs)

    return checked


def checks_arguments(public: Class) -> Class:
    for name, member in list(vars(public).items()):
        if isinstance(member, FunctionType) and not name.startswith("_"):
            setattr(public, name, _checked(member))
        elif isinstance(member, classmethod):
            setattr(public, name, classmethod(_checked(member.__func__)))
    return public
