"""What the names of a folder's files say: which of them count, and whether each is a source or a repeat."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath

import polars as pl

from evalgraph.feedback import listing, note
from evalgraph.options.reading import SOURCE_FIELDS, ReadingOptions, Rule
from evalgraph.questions import Answer, ask
from evalgraph.readers.fields.evidence import Evidence
from evalgraph.readers.fields.model import FILE, UnfitOptionError
from evalgraph.readers.fields.values import holding
from evalgraph.readers.layouts import Member
from evalgraph.readers.names import stem
from evalgraph.readers.rows import Annotations
from evalgraph.reading import FILE_NAME, Use

_COPY = re.compile(
    r"(?i)^(copy of|kopie von|copie de) | ?\((\d+|.*\bcopy\b.*)\)$|[ _]\d$"
    r"|[-_. ]+(copy|kopie|copie|old|new|orig|bak|backup|final|fixed|corrected|retry|rerun|redo|v\d)\d*\b.*"
)
_SHEET = re.compile(r"(?i)(?<=\.xls[xm])/[^/]+$")
_OVERVIEW = re.compile(
    r"(?i)(^|[-_. ])(labels?|classes|vocab(ulary)?|ids|codes|concepts|metrics|stats|summary|train|dev|test|all)$"
)


def _original(name: str) -> str:
    return _COPY.sub("", name)


def names_of(labels: Iterable[str]) -> dict[str, str]:
    """Map each file's label to its name without a suffix. Namesakes are told apart by their folders.

    A sheet is a file by itself in a lone workbook, and one with its workbook among several.
    """
    files = {label: _SHEET.sub("", label) for label in labels}
    files = files if len(set(files.values())) > 1 else {label: label for label in files}
    names = {label: stem(PurePath(file).name) for label, file in files.items()}
    if len(set(names.values())) == len(set(files.values())):
        return names
    common = os.path.commonpath(list(files.values()))
    return {label: stem(os.path.relpath(file, common)).replace(os.sep, "-") for label, file in files.items()}


def roles_of(options: ReadingOptions, virtual_field: str) -> dict[str, str]:
    """Map each role that a field such as `#file` plays to the value of --field that says so."""
    named = ((one, replace(options, field=(one,)).fields(SOURCE_FIELDS)) for one in options.field)
    return {role: one for one, fields in named for role in ("source", "repeat") if fields.get(role) == virtual_field}


def without_field(options: ReadingOptions, virtual_field: str) -> ReadingOptions:
    """Return the options that do not name such a field. No other field then has a role that it plays."""
    emptied = {written: f"{role}=" for role, written in roles_of(options, virtual_field).items()}
    keep = tuple(one for one in options.keep if Rule.of(one).field != virtual_field)
    return replace(options, field=tuple(emptied.get(one, one) for one in options.field), keep=keep)


@dataclass(frozen=True)
class FileRoles:
    """Obeys the options that name the field `#file`."""

    label: str
    all_members: list[Member]
    options: ReadingOptions
    may_name_sources: bool  # False if a path pattern names the source

    @cached_property
    def _rules(self) -> dict[str, Rule]:
        return self.options.rules_on(FILE)

    @cached_property
    def _names(self) -> dict[str, str]:
        return names_of(member.file.label for member in self.all_members)

    def _unfit(self, option: str, value: str, why: str) -> UnfitOptionError:
        return UnfitOptionError(f"{self.label}: --{option} {value!r} does not apply, since {why}.", option, value)

    @cached_property
    def members(self) -> list[Member]:
        """The files that --keep lets through. The others are not read at all."""
        if not self._rules:
            return self.all_members
        names = pl.Series([self._names[member.file.label] for member in self.all_members])
        # Among several workbooks, a rule may name one of them or a sheet of each.
        sheets = pl.Series([stem(member.file.name) for member in self.all_members])
        labels = pl.Series([member.file.label for member in self.all_members])
        wanted, unwanted = set[str](), set[str]()
        for written, rule in self._rules.items():
            if (matching := labels.filter(holding(names, rule.value) | holding(sheets, rule.value))).is_empty():
                raise self._unfit("keep", written, f"its files are {listing(dict.fromkeys(names), 12)}")
            (wanted if rule.wants_equal else unwanted).update(matching)
        if not (kept := (wanted or set(labels)) - unwanted):
            raise self._unfit("keep", list(self._rules)[-1], "it would leave no file")
        # A copy stands for its text once the original is left out.
        gone = {rule.value for rule in self._rules.values() if not rule.wants_equal}
        return [
            replace(one, text=_original(one.text)) if one.text and _original(one.text) in gone else one
            for one in self.all_members
            if one.file.label in kept
        ]

    @property
    def options_for_contents(self) -> ReadingOptions:
        return without_field(self.options, FILE)

    def ask_about_strays(self, found: Annotations, evidence: Evidence, role: str) -> None:
        """Ask about a copy among the files for each text, and about an overview that would be gold to miss."""
        if self._rules or found.reading.field("text") not in (None, FILE_NAME):
            return
        names = set(self._names.values())
        originals = {name: _original(name) for name in sorted(names) if name != _original(name) in names}
        words = {one.text: one.words for one in self.members if one.words}
        for name in [name for name, original in originals.items() if name in words and original in words]:
            if words[name].text() != words[originals[name]].text():  # Other words make it another text.
                del originals[name]
        overviews = {name for name in names if _OVERVIEW.search(name) and not re.search(r"\d", name)}
        strays = {*originals, *(overviews if role == "expert" and 2 * len(overviews) < len(names) else ())}
        if strays := {name for name in strays if not evidence.texts(pl.Series([name]))}:
            left_out = {"no": strays}
            if last := {original: name for name, original in originals.items() if name in strays}:
                said = f"no: {listing(last.values(), 3)} in place of {listing(last, 3)}"
                left_out[said] = {*last, *strays} - {*last.values()}
            answers = [
                Answer.of(said, keep=[f"{FILE}!={one}" for one in sorted(own)]) for said, own in left_out.items()
            ]
            answers.append(Answer.of("yes", keep=f"{FILE}=*"))
            ask(f"each file is a text. Is that also true of {listing(sorted(strays), 5)}?", answers)

    def applied(self, found: Annotations) -> Annotations:
        rows, reading = found.rows, found.reading
        for role, written in roles_of(self.options, FILE).items():
            names = rows["file"].replace_strict(self._names, return_dtype=pl.String)
            if len(self.all_members) == 1 or (reading.field("text") == FILE_NAME and (names == rows["text"]).all()):
                raise self._unfit("field", written, "it is not several files that each hold several texts")
            if role == "source" and not self.may_name_sources:
                raise self._unfit("field", written, "its path names the source")
            rows = rows.with_columns(names.alias(role))
            reading = reading.using(Use(role, FILE, rows[role][0] if rows.height else None))
            if empty := sorted({member.file.label for member in self.members} - set(rows["file"])):
                note(f"{self.label}: there is no {role} for {listing(empty, 5)}, where no row was read.")
        reading = replace(reading, keep=(*reading.keep, *self._rules))
        return replace(found, rows=rows, reading=reading, options=found.options or self.options_for_contents)
