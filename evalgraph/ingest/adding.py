"""From a command's inputs and reading options to one change of the store."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import listing, note
from evalgraph.ids.resolve import IdRules
from evalgraph.ids.thesaurus import Thesaurus
from evalgraph.ingest.evidence import Known, StudyEvidence
from evalgraph.ingest.new_thesaurus import NewThesaurus
from evalgraph.ingest.planner import NewSource, Request, apply
from evalgraph.options.reading import THESAURUS_OPTIONS_ON_RUN, ReadingOptions
from evalgraph.readers.obedience import Obedience
from evalgraph.readers.sources import SourceReader
from evalgraph.readers.texts import NamedTexts, read_texts
from evalgraph.reading import Reading
from evalgraph.store.interface import Backend
from evalgraph.store.queries import find_query
from evalgraph.store.study import Study


def _say_readings(readings: list[tuple[str, Reading]]) -> None:
    """One line for the inputs that were read alike."""
    alike = defaultdict[object, dict[str, Reading]](dict)
    for label, reading in readings:
        alike[reading.layout][label] = reading
    for group in alike.values():
        note(f"Read {listing(group, 4)} as {next(iter(group.values())).in_words()}.")


def with_query(options: ReadingOptions) -> ReadingOptions:
    """--select may name a file."""
    return replace(options, select=find_query(options.select)) if options.select else options


def known_to(backend: Backend, new: NewThesaurus | None = None) -> Known:
    def study() -> Study | None:
        return Study(backend.snapshot()) if backend.has_study() else None

    def thesaurus(held: Study | None) -> Thesaurus | None:
        if new and not new.is_in_store_as(held.catalog.thesaurus if held else None):
            return new.read[0]
        return held.thesaurus if held else None

    return Known(study, thesaurus)


def read_sources(
    inputs: Mapping[str, object],
    name: str | None,
    options: ReadingOptions,
    known: Known,
    say: bool = True,
    spans_suffice: bool = False,
) -> Iterator[NewSource]:
    """`inputs` are by role. Each source is evidence for those read after it."""
    query_file, options = options.select, with_query(options)
    further = (str(Path(query_file).resolve()),) if query_file and query_file != options.select else ()
    rules, obedience, readings = IdRules.of(options), Obedience(options, is_shared=len(inputs) > 1), []
    for role, given in inputs.items():
        for content in SourceReader(role, StudyEvidence(known, role, rules), obedience, spans_suffice).read(
            given, name
        ):
            if role == "expert":
                known.add(role, content.name, content.annotations.rows["text"], content.annotations.rows["concept"])
            readings.append((content.label, content.annotations.reading))
            yield NewSource(role, replace(content, paths=content.paths + further), rules)
    _say_readings(readings if say else [])
    obedience.settle()


def _texts(inputs: object, name: str | None, options: ReadingOptions) -> list[NamedTexts]:
    found = list(read_texts(inputs, name, options))
    _say_readings([(texts.label, texts.reading) for texts in found])
    return found


def _commit(backend: Backend, request: Request) -> list[str]:
    if not backend.is_sharded:  # a bad file should fail before the store is locked or created
        request = replace(request, sources=list(request.sources))
    return apply(backend, request).added


def _announced(backend: Backend, new: NewThesaurus) -> NewThesaurus:
    if not new.is_in_store_as(Study(backend.snapshot()).catalog.thesaurus if backend.has_study() else None):
        _say_readings([(new.label, new.read[1])])
    return new


def add_thesaurus(backend: Backend, paths: object, name: str | None, options: ReadingOptions) -> None:
    _commit(backend, Request(thesaurus=_announced(backend, NewThesaurus(paths, with_query(options), name))))


def add_texts(backend: Backend, inputs: object, name: str | None, options: ReadingOptions) -> None:
    _commit(backend, Request(texts=_texts(inputs, name, options), text_base=options.text_base))


def add_sources(backend: Backend, role: str, inputs: object, name: str | None, options: ReadingOptions) -> None:
    _commit(
        backend,
        Request(sources=read_sources({role: inputs}, name, options, known_to(backend)), text_base=options.text_base),
    )


def add_study(
    backend: Backend,
    sources: Mapping[str, object],
    thesaurus: object,
    texts: object,
    options: ReadingOptions,
    check: Callable[[Study], object],
    spans_suffice: bool,
) -> list[str]:
    """All that `run` reads, in one change. Returns the names of its sources."""
    own = {one: getattr(options, one.name) for one in THESAURUS_OPTIONS_ON_RUN}
    if not thesaurus and (idle := [one.on_command_line for one, value in own.items() if value != one.checked(None)]):
        raise InputError(f"{listing(idle)} would apply to a thesaurus, and none is given; give one with -t.")
    own_options = ReadingOptions(**{one.name: value for one, value in own.items()})
    new = _announced(backend, NewThesaurus(thesaurus, own_options)) if thesaurus else None
    known, described = known_to(backend, new), [] if texts is None else _texts(texts, None, ReadingOptions())
    for one in described:
        known.add("texts", one.name, one.fields["text"], pl.Series(dtype=pl.String))
    return _commit(
        backend,
        Request(
            new,
            described,
            read_sources(sources, None, options, known, spans_suffice=spans_suffice),
            text_base=options.text_base,
            check=None if backend.holds_back else check,
        ),
    )


def remove(backend: Backend, names: tuple[str, ...]) -> None:
    _commit(backend, Request(removals=names))
