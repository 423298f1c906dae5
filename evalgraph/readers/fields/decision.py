"""The state of assigning roles to one input's fields."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from evalgraph.options.reading import SOURCE_FIELDS, ReadingOptions, Rule
from evalgraph.readers.fields.evidence import Evidence
from evalgraph.readers.fields.model import ANY_CONCEPT, FILE, HEADER, Field, Fields, Nesting
from evalgraph.reading import ROW_NUMBERS

ALL_OTHERS = "*"  # as a value of --unused


class Choice(NamedTuple):
    """The fields that could play a role, the likeliest first, and whether that one plays it without a question."""

    fields: list[Field]
    is_plain: bool = True


@dataclass
class Decision:
    fields: Fields
    options: ReadingOptions
    role: str
    evidence: Evidence
    is_one_text: bool = False  # a path pattern says which text each file is about
    roles: dict[str, Field] = field(default_factory=dict)
    concepts: list[Field] = field(default_factory=list)  # all concept fields; `roles` has the one being read
    others: frozenset[Field] = frozenset()  # the fields of the other sources, where each has its own
    of_other_concepts: frozenset[Field] = frozenset()  # These say nothing of whether this field's concepts count.

    @cached_property
    def given(self) -> dict[str, str]:
        """The fields that the options name, by role, except for the concepts. An empty name says there is none."""
        columns = {"text": self.options.text_column, "score": self.options.score_column}
        stated = {role: role for role in self.fields.stated if role in columns and role not in self.options.unused}
        return stated | {role: name for role, name in columns.items() if name} | self.options.fields(SOURCE_FIELDS)

    def named_for(self, role: str) -> list[Field]:
        name = self.given[role]
        if role in SOURCE_FIELDS:
            written = next(one for one in self.options.field if one.partition("=")[0].strip().lower() == role)
            return self.fields.named(name, "field", written)
        return self.fields.named(name, f"{role}_column")

    def texts_named(self, below: Nesting) -> list[Field]:
        """Return the fields that --text-column names, which may be the rows' numbers or the files' names."""
        if (name := self.given["text"]) in ROW_NUMBERS:
            return [self.fields.row_numbers(below, name)]
        return [self.fields.file_names] if name == FILE else self.named_for("text")

    @cached_property
    def spoken_for(self) -> set[Field]:
        """The fields that an option gives to a role."""
        found = (
            self.named_for(role) for role, name in self.given.items() if name not in ("", *ROW_NUMBERS, FILE, HEADER)
        )
        return {fields[0] for fields in found if len(fields) == 1}

    @cached_property
    def set_aside(self) -> set[Field]:
        """Return the fields that --unused names. Another option can still give one of them a role."""
        found = ((name, self.fields.named(name, "unused")) for name in self.options.unused if name != ALL_OTHERS)
        return {one for name, fields in found for one in [one for one in fields if one.name == name] or fields}

    @property
    def without_role(self) -> list[Field]:
        taken = {*self.roles.values(), *self.concepts, *self.spoken_for, *self.others, *self.fields.of_records}
        has_sets = any(ANY_CONCEPT in one.name for one in self.fields.parts)  # A set is set aside with its columns.
        whole = (parts for one, parts in self.fields.parts.items() if has_sets or one not in self.set_aside)
        taken |= {part for parts in whole for part in parts}
        return [one for one in (*self.fields.all, *self.fields.flags) if one not in taken]

    @property
    def free(self) -> list[Field]:
        """Return the fields that have no role yet and that --unused does not name."""
        return [one for one in self.without_role if one not in self.set_aside and one not in self.fields.flags]

    @property
    def unread(self) -> list[Field]:
        """Return the free fields that have values and no --keep rule. Only these prompt a question."""
        kept_by = {Rule.of(rule).field for rule in self.options.keep}
        unread = [one for one in self.free if one.sample.len() and one.name not in kept_by]
        return [] if ALL_OTHERS in self.options.unused else unread

    def is_foreign(self, one: Field) -> bool:
        """Whether it is named as the other side's: a prediction in an expert's file, the truth in an algorithm's."""
        return one.side.side not in (None, self.role)
