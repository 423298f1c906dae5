"""Read a command's inputs into the parts of a request. Nothing here changes the store."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from evalgraph.ids.resolve import IdRules
from evalgraph.ingest.earlier_sources import EarlierSources
from evalgraph.ingest.evidence import Known, StudyEvidence
from evalgraph.ingest.new_thesaurus import NewThesaurus
from evalgraph.ingest.outcome import say_readings
from evalgraph.ingest.own_options import with_own_options
from evalgraph.ingest.questionnaire import Questionnaire, Read
from evalgraph.ingest.request import NewSheet, NewSource, NewTexts
from evalgraph.options.inputs import Input
from evalgraph.options.reading import ReadingOptions, is_query_file
from evalgraph.questions import Question
from evalgraph.readers.classes import read_classes
from evalgraph.readers.files import files_in
from evalgraph.readers.inputs import expand, name_of, one_name_each
from evalgraph.readers.judgements import read_judgements
from evalgraph.readers.option_use import OptionUse
from evalgraph.readers.sources import NamedAnnotations, SourceReader
from evalgraph.readers.texts import read_texts
from evalgraph.reading import CALL_COLUMNS, Reading
from evalgraph.store.catalog import Entry
from evalgraph.store.interface import Backend
from evalgraph.store.tables import LoadTable, held


def with_files_read(options: ReadingOptions) -> ReadingOptions:
    """Replace a file name in --select or --classes by the file's content."""
    select, classes = options.select, options.classes
    if select and is_query_file(select):
        select = files_in(Path(select))[0].text()
    if isinstance(classes, str | os.PathLike):
        classes = read_classes(files_in(Path(classes))[0])
    return replace(options, select=select and str(select), classes=classes)


def _query_files(options: ReadingOptions) -> tuple[str, ...]:
    return (str(Path(options.select).resolve()),) if options.select and is_query_file(options.select) else ()


def spelt_out(role: str, given: object, name: str | None, options: ReadingOptions, reading: Reading | None) -> Input:
    """Return the input with explicit options for every choice that was made in reading it."""
    keywords = options.given()
    if reading:
        found = reading.keywords(with_unused=True)
        # Keep the user's options, since a reading does not list every option that led to it.
        said = {one.partition("=")[0].strip().lower() for one in options.field}
        found["field"] = [*options.field, *(one for one in found.get("field", ()) if one.partition("=")[0] not in said)]
        found["unused"] = list(dict.fromkeys([*found.get("unused", ()), *options.unused]))
        keywords = found | {name: value for name, value in keywords.items() if name not in ("field", "unused")}
        if "select" in keywords or " " in reading.format or reading.format.endswith(".toml"):
            keywords = options.given()
    return Input(role, given, name, {name: value for name, value in keywords.items() if value != []})


def _named_apart(content: NamedAnnotations, one: Input, item: object, inputs: Sequence[Input]) -> NamedAnnotations:
    """Add `-expert` to an expert's name if an algorithm's file has the same name, so that the two names differ."""
    if one.role != "expert" or one.name or not isinstance(item, Path) or content.name != name_of(item):
        return content
    paths = (path for other in inputs if other.role == "algorithm" and not other.name for path in expand(other.given))
    is_twice = any(isinstance(path, Path) and name_of(path) == content.name for path in paths)
    return replace(content, name=f"{content.name}-expert") if is_twice else content


def _as_kept(rows: pl.DataFrame) -> pl.DataFrame:
    """A text has not failed if another of its rows answers it, as when a second batch is added to the first."""
    if rows["failure"].count():
        rows = rows.filter(pl.col("failure").is_null() | pl.col("failure").is_not_null().all().over("text"))
    return rows.drop("source", *(name for name in CALL_COLUMNS if not rows[name].count()))


def read_sources(
    inputs: Sequence[Input],
    options: ReadingOptions,
    known: Known,
    questionnaire: Questionnaire,
    spans_suffice: bool = False,
    hold: Callable[[pl.DataFrame], LoadTable] = held,
) -> Iterator[NewSource]:
    """Read each source, with those `options` that fit it. Earlier sources are evidence for reading later ones."""
    read_once = with_files_read(replace(options, for_=()))
    shared = OptionUse(read_once, is_shared=len(inputs) > 1)
    earlier = EarlierSources(known, questionnaire)
    for one in with_own_options(inputs, options.for_):
        if options.prose and one.role == "expert" and any(other.role == "algorithm" for other in inputs):
            # It is meant for the algorithms. The gold would lose whatever the thesaurus lacks.
            one = replace(one, options={"prose": False, **one.options})
        own = replace(options, for_=(), **one.options).extended(one.added)
        read, items = vars(with_files_read(replace(read_once, **one.options).extended(one.added))), expand(one.given)
        in_files = {name: read[name] for name in ("select", "classes") if read[name]}
        option_use = shared.with_own(
            *({name: in_files.get(name, said[name]) for name in said} for said in (one.options, one.added))
        )
        evidence = StudyEvidence(known, one.role, IdRules.of(own))
        one_name_each(one.name, items)
        for item in items:
            who = partial(Read, one.role, str(item) if isinstance(item, Path | str) else one.name or one.role)

            def on_read(label: str, questions: Sequence[Question], who: Callable[[str], Read] = who) -> None:
                questionnaire.enter(who(label), questions)

            reader = SourceReader(one.role, evidence, option_use, spans_suffice, on_read)
            for found in reader.read(item, one.name):
                content = _named_apart(found, one, item, inputs)
                rows, reading = content.annotations.rows, content.annotations.reading
                questionnaire.enter(who(content.label), name=content.name)
                if who(content.label) not in questionnaire.with_open_texts:
                    if one.role == "expert":
                        earlier.add_expert(who(content.label), content, own)
                    else:
                        earlier.add_algorithm(content, evidence)
                obeyed = option_use.obeyed[content.label]
                obeyed = replace(obeyed, select=obeyed.select and own.select, classes=obeyed.classes and own.classes)
                given = spelt_out(one.role, item, one.name, obeyed, reading)
                rules = IdRules.of(content.annotations.options or ReadingOptions())
                if rules.prose:  # An answer may quote its text, which a report may have to leave out.
                    uses = (use._replace(example=None) if use.role == "concept" else use for use in reading.uses)
                    reading = replace(reading, uses=tuple(uses), taken=(*reading.taken, "answers as prose"))
                entry = Entry(
                    one.role, content.name, "", content.files, rules=rules, reading=reading, repeat=content.repeat
                )
                tables = map(hold, (_as_kept(rows), content.annotations.texts, content.annotations.tokens))
                yield NewSource(entry, content.label, content.paths + _query_files(own), given, *tables)
    shared.settle()
    earlier.close()


def new_texts(inputs: object, name: str | None, options: ReadingOptions) -> list[NewTexts]:
    found, items = list(read_texts(inputs, name, options)), expand(inputs)
    say_readings([(texts.label, texts.reading) for texts in found])
    return [
        NewTexts(texts, spelt_out("texts", item, name, options, texts.reading))
        for texts, item in zip(found, items if len(items) == len(found) else [items], strict=True)
    ]


def new_thesaurus(backend: Backend, paths: object, options: ReadingOptions, name: str | None) -> NewThesaurus:
    new = NewThesaurus(paths, with_files_read(options), name, _query_files(options))
    if not new.is_in_store_as(study.catalog.thesaurus if (study := backend.held()) else None):
        say_readings([(new.label, new.read[1])])
        _ = new.own_triples  # All reading ends before the store's transaction begins.
    return new


def new_sheets(inputs: object, name: str | None, options: ReadingOptions) -> list[NewSheet]:
    found = list(read_judgements(inputs, name, options))
    say_readings([(sheet.label, sheet.reading) for sheet in found])
    return [
        NewSheet(sheet, spelt_out("judgements", item, name, options, sheet.reading))
        for sheet, item in zip(found, expand(inputs), strict=True)
    ]
