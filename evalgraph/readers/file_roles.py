"""The files of a folder are parts of one source, unless the options say that each is a source or a repeat."""

import os
import re
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from evalgraph.feedback import listing, note, plural
from evalgraph.options.reading import SOURCE_FIELDS, ReadingOptions
from evalgraph.questions import Answer, ask
from evalgraph.readers.fields.model import FILE, UnfitOptionError
from evalgraph.readers.files import InputFile
from evalgraph.readers.names import stem
from evalgraph.readers.rows import Annotations
from evalgraph.reading import FILE_NAME, Use

# A program that writes one result in pieces may scatter a text's rows over all of them.
_PIECE = re.compile(r"(?i)(^|[^a-z])(part|page|shard|chunk)[-_ =]?\d")


@dataclass(frozen=True)
class FileRoles:
    """Obeys `--field source=#file`, `--field repeat=#file` and `--unused #file`, and asks where one is needed."""

    label: str
    files: list[InputFile]
    options: ReadingOptions
    role: str
    may_name_sources: bool  # False if a path pattern names the source

    @cached_property
    def _given(self) -> dict[str, str]:
        """Map each role that the file's name plays to the value of --field that says so."""
        named = ((one, replace(self.options, field=(one,)).fields(SOURCE_FIELDS)) for one in self.options.field)
        return {role: one for one, fields in named for role in ("source", "repeat") if fields.get(role) == FILE}

    @cached_property
    def _names(self) -> dict[str, str]:
        """Map each file's label to its name. Namesakes are told apart by their folders."""
        names = {file.label: stem(file.name) for file in self.files}
        if len(set(names.values())) == len(names):
            return names
        common = os.path.commonpath(list(names))
        return {label: stem(os.path.relpath(label, common)).replace(os.sep, "-") for label in names}

    @property
    def options_for_contents(self) -> ReadingOptions:
        """The other options. No field within the files has a role that their names play."""
        emptied = {written: f"{role}=" for role, written in self._given.items()}
        fields = tuple(emptied.get(one, one) for one in self.options.field)
        return replace(self.options, field=fields, unused=tuple(one for one in self.options.unused if one != FILE))

    def _ask_if_they_share_texts(self, rows: pl.DataFrame) -> None:
        """A file must have most of its texts in common with others, since parts may cut one text in two."""
        held = rows.filter(pl.col("file").is_in(list(self._names))).select("source", "repeat", "text", "file").unique()
        held = held.with_columns(shared=pl.struct("source", "repeat", "text").is_duplicated())
        files = held.group_by("file").agg(pl.col("shared").sum(), texts=pl.len()).filter(pl.col("shared") > 0)
        if files.filter(pl.col("texts") > 1, 2 * pl.col("shared") > pl.col("texts")).is_empty():
            return
        answers = [Answer.of(plural(len(self._names), self.role), field=f"source={FILE}")] * self.may_name_sources
        answers += [Answer.of("repeats of one algorithm", field=f"repeat={FILE}")] * (self.role == "algorithm")
        if answers:
            sharing = listing(sorted(self._names[file] for file in files["file"]), 4)
            parts = Answer.of(f"parts of one {self.role}'s work", unused=FILE)
            ask(f"{sharing} are about the same texts. What are they?", [*answers, parts])

    def _refuse_unfit(self, are_tables: bool) -> None:
        given = [("field", one) for one in self._given.values()] + [("unused", FILE)] * (FILE in self.options.unused)
        why = "it is not several files that each hold several texts"
        if are_tables:
            given = [("field", self._given["source"])] if "source" in self._given and not self.may_name_sources else []
            why = "its path names the source"
        for option, value in given:
            raise UnfitOptionError(f"{self.label}: --{option} {value!r} does not apply, since {why}.", option, value)

    def applied(self, found: Annotations) -> Annotations:
        rows, reading = found.rows, found.reading
        are_tables = len(self.files) > 1 and reading.field("text") != FILE_NAME
        self._refuse_unfit(are_tables)
        for role in self._given:
            rows = rows.with_columns(pl.col("file").replace_strict(self._names, return_dtype=pl.String).alias(role))
            reading = reading.using(Use(role, FILE, rows[role][0] if rows.height else None))
            if empty := sorted(self._names.keys() - set(rows["file"])):
                note(f"{self.label}: there is no {role} for {listing(empty, 5)}, where no row was read.")
        if FILE in self.options.unused:
            reading = replace(reading, unused=(*reading.unused, FILE))
        elif are_tables and not self._given and not all(map(_PIECE.search, self._names.values())):
            self._ask_if_they_share_texts(rows)
        return replace(found, rows=rows, reading=reading)
