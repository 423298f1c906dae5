"""The decision for one input, while it is being made."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import listing
from evalgraph.options.reading import SOURCE_FIELDS, ReadingOptions
from evalgraph.readers.fields.evidence import Evidence
from evalgraph.readers.fields.model import Field, Fields, View


def choices(option: str, fields: Iterable[Field]) -> str:
    """`--concept-column a or --concept-column b`, ready to be pasted."""
    return " or ".join(f"{option} {shlex.quote(one.name)}" for one in list(fields)[:4])


@dataclass
class Decision:
    fields: Fields
    options: ReadingOptions
    role: str
    evidence: Evidence
    is_one_text: bool = False  # a path pattern says which text each file is about
    roles: dict[str, Field] = field(default_factory=dict)  # without `text`, each file is a text
    doubts: list[str] = field(default_factory=list)

    @cached_property
    def given(self) -> dict[str, str]:
        """The fields that the options name, by role. An empty name says that there is none."""
        options = self.options
        columns = {"text": options.text_column, "concept": options.concept_column, "score": options.score_column}
        return {role: name for role, name in columns.items() if name} | options.fields(SOURCE_FIELDS)

    def named_for(self, role: str) -> list[Field]:
        name = self.given[role]
        if role in SOURCE_FIELDS:
            written = next(one for one in self.options.field if one.partition("=")[0].strip().lower() == role)
            return self.fields.named(name, "field", written)
        return self.fields.named(name, f"{role}_column")

    @cached_property
    def spoken_for(self) -> set[Field]:
        """The fields that an option gives to a role, and that no guess may take."""
        found = (self.named_for(role) for role, name in self.given.items() if name)
        return {fields[0] for fields in found if len(fields) == 1}

    @cached_property
    def set_aside(self) -> set[Field]:
        """The fields that --unused names. An option that gives one of them a role goes before it."""
        found = ((name, self.fields.named(name, "unused")) for name in self.options.unused)
        return {one for name, fields in found for one in [one for one in fields if one.name == name] or fields}

    @property
    def without_role(self) -> list[Field]:
        taken = {*self.roles.values(), *self.spoken_for, *self.fields.parts}
        return [one for one in self.fields.all if one not in taken]

    @property
    def free(self) -> list[Field]:
        """The fields that a guess may take."""
        return [one for one in self.without_role if one not in self.set_aside]

    def is_foreign(self, one: Field) -> bool:
        """Whether it is named as the other side's: a prediction in an expert's file, the truth in an algorithm's."""
        return one.side.side not in (None, self.role)

    @staticmethod
    def texts(view: View, text: Field | None) -> pl.Series:
        return view[text] if text else view.origin("text")

    def either(self, what: str, fields: list[Field], option: str) -> str:
        names = listing(one.shown for one in fields)
        return f"{names} could each be the {what}, and would give different figures; give {choices(option, fields)}."

    def doubt(self, message: str) -> None:
        self.doubts.append(str(self.fields.error(message)))

    def refusal(self, message: str) -> InputError:
        return self.fields.error(message)
