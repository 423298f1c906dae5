"""`inspect`: how an input would be read, with nothing stored."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import listing, note, plural, printable
from evalgraph.ids.resolve import Resolver
from evalgraph.ingest.evidence import Known
from evalgraph.ingest.new_inputs import read_sources, with_files_read
from evalgraph.ingest.new_thesaurus import NewThesaurus
from evalgraph.ingest.questionnaire import Questionnaire
from evalgraph.options.declaration import require_choice
from evalgraph.options.inputs import Input, is_pipe
from evalgraph.options.reading import ReadingOptions
from evalgraph.output.tables import format_table
from evalgraph.rdf.iris import CONCEPT_BASE, shown_concept, shown_concepts
from evalgraph.readers.inputs import expand
from evalgraph.readers.texts import read_texts
from evalgraph.reading import Reading
from evalgraph.store.catalog import SOURCE_ROLES
from evalgraph.store.interface import Backend
from evalgraph.store.tables import held_as_is

_ROWS_SHOWN = 8
_QUERIED = ("select", "sql", "jq")
_THESAURUS_SUFFIXES = (".obo", ".owl", ".skos", ".RRF")


@dataclass(frozen=True)
class Inspection:
    """How one input is read. Printing it gives what `evalgraph inspect` shows."""

    input: str
    name: str
    role: str
    format: str
    encoding: str | None
    fields: dict[str, str | None]  # by role
    unused: tuple[str, ...]
    options: dict[str, str | list[str]]  # the keywords that would say the same
    rows: pl.DataFrame  # as read
    _reading: Reading
    _meanings: dict[str, str]  # what the first rows' cells resolve to, where that differs from the cell

    def __str__(self) -> str:
        shown = self.rows.head(_ROWS_SHOWN)
        if self._meanings:
            shown = shown.with_columns(means=pl.col("concept").replace_strict(self._meanings, default=None))
        shown = shown.with_columns(
            pl.when(pl.col(pl.String).str.len_chars() > 70)
            .then(pl.col(pl.String).str.head(69) + "…")
            .otherwise(pl.col(pl.String))
            .name.keep()
        )
        lines = {
            "Read as": self._reading.in_words(),
            "Encoding": self.encoding,
            "Not used": listing(self.unused, 40),
            "Same as": self._reading.flags() if " " not in self.format and self.format not in _QUERIED else None,
        }
        return (
            f"{self.input}: {self.role} {self.name}, {plural(self.rows.height, 'row')}\n"
            + "".join(f"  {heading + ':':<10}{printable(line)}\n" for heading, line in lines.items() if line)
            + f"\n{format_table(shown, 'table')}"
        )


def _inspection(
    label: str, name: str, role: str, reading: Reading, rows: pl.DataFrame, meanings: dict[str, str] | None = None
) -> Inspection:
    rows = rows.select(column.name for column in rows if column.count() or column.name == "concept")
    fields = {use.role: use.field for use in reading.uses}
    facts = (reading.format, reading.encoding, fields, reading.unused, reading.keywords())
    return Inspection(label, name, role, *facts, rows, reading, meanings or {})


def _meanings(rows: pl.DataFrame, resolver: Resolver) -> dict[str, str]:
    ids = resolver.resolve(rows.head(_ROWS_SHOWN))
    meant = defaultdict[str, list[str]](list)
    for cell, concept in ids.select("cell", "concept").iter_rows():
        meant[cell].append(shown_concept(concept) if concept else "no concept")
    return {cell: " and ".join(concepts) for cell, concepts in meant.items() if concepts != [cell]}


def _as_source(backend: Backend, item: object, role: str, options: ReadingOptions) -> list[Inspection]:
    name = None if isinstance(item, Path | str) else "input"
    found, known, questionnaire = [], Known(backend.held), Questionnaire()
    for source in read_sources([Input(role, item, name)], options, known, questionnaire, hold=held_as_is):
        entry, rows = source.entry, source.rows()
        if 0 < rows["concept"].count() < rows.height:  # Texts without concepts would fill the first rows.
            is_bare = pl.all_horizontal(pl.exclude("text", "file", "line").is_null())
            rows = rows.filter(~is_bare | is_bare.all().over("text"))
        meanings, rows = _meanings(rows, Resolver(known.thesaurus, entry.rules)), rows.drop("file", "line")
        found.append(_inspection(source.label, entry.name, role, entry.reading, rows, meanings))
    questionnaire.close()
    return found


def _in_either_role(backend: Backend, item: object, options: ReadingOptions) -> list[Inspection]:
    """Read the input as an algorithm and as an expert. Return both if they differ, since a file may hold both."""
    found, refusals = [], {}
    for role in ("algorithm", "expert")[: 1 if is_pipe(item) else 2]:
        try:
            found.append(_as_source(backend, item, role, options))
        except InputError as error:
            refusals[role] = error
    if not found:
        raise refusals["algorithm"]
    for role, refusal in refusals.items():
        cause = f"{refusal.questions[0].heading} See --as {role}." if refusal.questions else refusal
        note(f"It would be refused as an {role}. {cause}")
    if len(found) == 2 and [one.fields for one in found[0]] == [one.fields for one in found[1]]:
        return [replace(one, role="expert or algorithm") for one in found[0]]
    return [one for some in found for one in some]


def _refuse_other_roles(options: ReadingOptions, role: str) -> None:
    kind = role if role in ("thesaurus", "texts") else "source"
    if options.text_base:
        raise InputError("--text-base is about a store, and `inspect` stores nothing; leave it out.")
    for one in options.declared():
        if kind not in one.roles and getattr(options, one.name) != one.checked(None):
            raise InputError(f"{one.on_command_line} does not apply to the role {role}; leave it out, or check --as.")


def inspect(backend: Backend, inputs: object, role: str | None, options: ReadingOptions) -> Iterator[Inspection]:
    require_choice("--as", role, (None, "thesaurus", "texts", *SOURCE_ROLES))
    items = expand(inputs)
    if (
        role is None
        and items
        and all(isinstance(one, Path) and set(one.suffixes) & set(_THESAURUS_SUFFIXES) for one in items)
    ):
        role = "thesaurus"
    _refuse_other_roles(options, role or "algorithm")
    if role == "thesaurus":
        new = NewThesaurus(inputs, with_files_read(options))
        thesaurus, reading = new.read
        parents = thesaurus.of_kind("parent").group_by("concept").agg(parents=pl.col("value").str.join(" "))
        rows = thesaurus.described(options.language).join(parents, on="concept", how="left", maintain_order="left")
        shown = rows.with_columns(shown_concepts(rows["concept"]), pl.col("parents").str.replace_all(CONCEPT_BASE, ""))
        yield _inspection(new.label, new.name, role, reading, shown)
    elif role == "texts":
        yield from (
            _inspection(one.label, one.name, role, one.reading, one.fields) for one in read_texts(inputs, None, options)
        )
    else:
        for item in items:
            yield from _as_source(backend, item, role, options) if role else _in_either_role(backend, item, options)
