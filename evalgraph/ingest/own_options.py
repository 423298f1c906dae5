"""--for WHO:KEY=VALUE: a study file's key for some of a command's inputs."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from evalgraph.errors import InputError
from evalgraph.feedback import listing
from evalgraph.options.inputs import Input
from evalgraph.options.reading import JOINER, ReadingOptions
from evalgraph.readers.inputs import expand, name_of, one_name_each
from evalgraph.reading import ROW_NUMBER, ROW_NUMBERS
from evalgraph.store.catalog import SOURCE_ROLES

_DECLARED = {one.name: one for one in ReadingOptions.declared() if one.name not in ("for_", "text_base")}


class _Setting(NamedTuple):
    who: str
    key: str
    value: str

    @classmethod
    def of(cls, written: str) -> "_Setting":
        match = re.fullmatch(r"(.+?):([\w-]+)=(.*)", written, re.DOTALL)
        if not match or (key := match[2].lstrip("-").replace("-", "_")) not in (*_DECLARED, "name"):
            keys = listing(("name", *_DECLARED), 40)
            raise InputError(f"--for {written!r} must be WHO:KEY=VALUE, where the keys are {keys}.")
        return cls(match[1], key, match[3])

    def is_for(self, one: Input, item: object) -> bool:
        who = self.who.removeprefix(f"{one.role}:")
        if not isinstance(item, Path):
            return who in (one.role, one.name, item if isinstance(item, str) else None)
        is_path = os.path.realpath(Path(who).expanduser()) == os.path.realpath(item) or item.as_posix().endswith(
            f"/{who}"
        )
        return is_path or who in (one.role, one.name or name_of(item))


def _refines(text_column: str, earlier: str | None) -> bool:
    """An answer may join a further field to the one that an earlier answer named, or say which rows are numbered."""
    return text_column.endswith(f"{JOINER}{earlier}") or (earlier == ROW_NUMBER and text_column in ROW_NUMBERS)


def _keywords(settings: Iterable[_Setting], role: str) -> dict[str, Any]:
    keywords: dict[str, Any] = {}
    for _, key, written in settings:
        option = _DECLARED.get(key)
        if option and ("source" if role in SOURCE_ROLES else role) not in option.roles:
            raise InputError(f"--for gives {key} to the {role}, which takes no such option.")
        value = (
            {"true": True, "false": False}.get(written.lower(), written) if option and option.kind is bool else written
        )
        if option and option.repeatable:
            keywords.setdefault(key, []).append(value)
        elif key == "text_column" and _refines(written, keywords.get(key)):
            keywords[key] = value
        elif keywords.setdefault(key, value) != value:
            raise InputError(f"--for gives one input two values of {key}; give one.")
    return keywords


def is_for_any(written: str, inputs: Sequence[Input]) -> bool:
    return any(_Setting.of(written).is_for(one, item) for one in inputs for item in expand(one.given))


def with_own_options(inputs: Sequence[Input], written: Sequence[str]) -> list[Input]:
    """Apply the --for settings to the inputs. Each source's path becomes an input of its own."""
    if not written:
        return list(inputs)
    for unmatched in (one for one in written if not is_for_any(one, inputs)):
        raise InputError(f"--for {unmatched!r} names no input; give an input's path or name, `expert` or `algorithm`.")
    settings, found = list(map(_Setting.of, written)), []
    for one in inputs:
        items, is_source = expand(one.given), one.role in SOURCE_ROLES
        if is_source:
            one_name_each(one.name, items)
        for part in [[item] for item in items] if is_source else [items]:
            added = _keywords((each for each in settings if any(each.is_for(one, item) for item in part)), one.role)
            own = replace(one, given=part[0] if is_source else one.given, name=added.pop("name", one.name))
            if is_source or not added:
                found.append(replace(own, added=added))
            else:
                found.append(replace(own, options=ReadingOptions(**one.options).extended(added).given()))
    return found
