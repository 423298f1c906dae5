"""The output of known tools. Each is a file here that says how to recognise it, and which options read it."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any

from evalgraph.errors import InputError
from evalgraph.feedback import about
from evalgraph.options.reading import SOURCE_OPTIONS, ReadingOptions, Rule
from evalgraph.readers.files import InputFile, files_in
from evalgraph.readers.formats.answers import is_answers_file
from evalgraph.readers.tables.header import fold

_FILES_TRIED = 20  # The first files of a folder may have found nothing.
_ROLES = ("expert", "algorithm")


@dataclass(frozen=True)
class Producer:
    name: str
    description: str  # its row in docs/input.md
    signs: tuple[str, ...]  # regular expressions that all match within a file's beginning
    shared: Mapping[str, Any]  # its reading options
    by_role: Mapping[str, Mapping[str, Any]]

    @classmethod
    def of(cls, name: str, written: str) -> "Producer":
        try:
            table: dict[str, Any] = tomllib.loads(written)
            description, signs = table.pop("description", ""), tuple(table.pop("signs", ()))
            own = {role: table.pop(role, {}) for role in _ROLES}
            if unknown := {*table, *own["expert"], *own["algorithm"]} - {one.name for one in SOURCE_OPTIONS}:
                raise InputError(f"{min(unknown)!r} is no reading option.")
            return cls(name, description, signs, table, own)
        except (tomllib.TOMLDecodeError, TypeError) as error:
            raise InputError(f"it declares no producer ({error}).") from error

    def options(self, role: str) -> ReadingOptions:
        return ReadingOptions(**self.shared).extended(self.by_role[role])

    def recognises(self, file: InputFile) -> bool:
        """What an annotator answered may hold any sign."""
        return all(re.search(sign, file.head) for sign in self.signs) and not is_answers_file(file)

    @cached_property
    def tells_failures(self) -> bool:
        return any(re.search(r"\bfailure:", own.get("select", "")) for own in (self.shared, *self.by_role.values()))

    def is_meant_by(self, options: ReadingOptions, role: str) -> bool:
        """Return False if the user's options read other concepts than the producer's, to which its rules apply."""
        own = self.options(role)
        is_other = own.concept_column and not all(
            any(fold(mine).endswith(fold(name)) or fold(name).endswith(fold(mine)) for mine in own.concept_column)
            for name in options.concept_column
        )
        # A column's number is meant for the file, and not for what the producer's query makes of it.
        is_by_number = any(one and one.isdecimal() for one in (options.text_column, *options.concept_column))
        return not (options.select or is_other or (own.select and is_by_number))

    def under(self, options: ReadingOptions, role: str) -> ReadingOptions:
        """Return the producer's options for the role, overridden by the user's."""
        own = self.options(role)
        said = {fold(name) for name in (*options.unused, *(Rule.of(rule).field for rule in options.keep))}
        keep = [rule for rule in own.keep if not any(name.endswith(fold(Rule.of(rule).field)) for name in said)]
        return replace(own, keep=tuple(keep)).extended(replace(options, input_format=None).given())


@cache
def known_producers() -> dict[str, Producer]:
    declared = sorted(
        (file for file in files(__name__).iterdir() if file.name.endswith(".toml")), key=lambda one: one.name
    )
    return {(name := file.name.removesuffix(".toml")): Producer.of(name, file.read_text("utf-8")) for file in declared}


def producer_of(given: Sequence[InputFile], options: ReadingOptions, role: str) -> Producer | None:
    """Return the producer that --input-format names (or a TOML file declares), or else one that the files match."""
    name = options.input_format
    if name and name.endswith(".toml"):
        with about(name):
            declared = Producer.of(name, files_in(Path(name))[0].text())
            declared.options(role)  # A faulty option is reported with the declaration's name.
            return declared
    if name:
        return known_producers().get(name.lower())
    found = (one for one in known_producers().values() if any(map(one.recognises, given[:_FILES_TRIED])))
    return next((one for one in found if one.is_meant_by(options, role)), None)
