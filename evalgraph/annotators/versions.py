"""A checksum that changes when a function is edited, so that answers of two versions are not mixed unnoticed."""

import dis
import hashlib
import inspect
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType


def _is_users(module: str) -> bool:
    """Tell the user's own modules from Python's and from installed ones. A notebook's has no file."""
    if (package := module.partition(".")[0]) in sys.stdlib_module_names or package == "evalgraph":
        return False
    return {"site-packages", "dist-packages"}.isdisjoint(
        Path(getattr(sys.modules.get(module), "__file__", None) or "").parts
    )


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    yield from (name for inner in code.co_consts if isinstance(inner, CodeType) for name in _names_in(inner))


def _used_by(function: FunctionType) -> Iterator[object]:
    """A variable that the function itself assigns, such as a counter, is no part of its version."""
    code = function.__code__
    assigned = {one.argval for one in dis.get_instructions(code) if one.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    yield from (function.__code__, function.__defaults__, tuple((function.__kwdefaults__ or {}).items()))
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The variable has no value yet.
            yield None if name in assigned else cell.cell_contents
    names = [name for name in _names_in(code) if name not in assigned]
    for value in map(function.__globals__.get, names):
        if isinstance(value, ModuleType) and _is_users(value.__name__):
            yield from map(vars(value).get, names)
        elif (
            not isinstance(value, FunctionType)
            or value.__module__ == function.__module__
            or _is_users(value.__module__ or "")
        ):
            yield value


def _settings_of(owner: object) -> tuple[object, ...]:
    """Return the strings and numbers that an object holds, such as a model's name or a threshold."""
    attributes = {} if isinstance(owner, ModuleType | type) else getattr(owner, "__dict__", {})
    return tuple(one for one in attributes.values() if isinstance(one, str | int | float))


def _inner(value: object) -> Iterable[object]:
    match value:
        case tuple() | list():
            return tuple(value)
        case set() | frozenset():
            return sorted(value, key=repr)
        case dict():
            return [*value, *value.values()]
        case CodeType():
            return value.co_code, value.co_names, value.co_consts
        case FunctionType():
            return tuple(_used_by(value))
        case MethodType():
            return value.__func__, value.__self__
        case partial():
            return value.func, value.args, value.keywords
        case property():
            return (value.fget,)
        case type() if _is_users(value.__module__):
            # Python's own entries, such as the number of the class's first line, say nothing about its answers.
            return *value.__bases__, *(one for name, one in vars(value).items() if callable(one) or name[:2] != "__")
        case classmethod():
            return (value.__func__,)
    return getattr(value, "__wrapped__", None) if callable(value) else None, type(value), *_settings_of(value)


def version_of(function: object) -> str:
    """Return a checksum of the user's code and plain data that the function uses. It cannot see files or weights."""
    is_object = not (inspect.isroutine(function) or isinstance(function, partial))
    waiting, checksum = [function, type(function).__call__ if is_object else None], hashlib.sha256()
    seen: dict[int, object] = {}  # The objects are kept, so that no other takes their id.
    while waiting:
        value = waiting.pop()
        if isinstance(value, str | bytes | int | float):
            checksum.update(f"{value!a} ".encode())
        elif value is not None and id(value) not in seen:
            # Whether equal tuples are one object depends on how the module was loaded, so each is gone through.
            seen |= {} if isinstance(value, tuple | frozenset) else {id(value): value}
            waiting += _inner(value)
    return checksum.hexdigest()[:8]
