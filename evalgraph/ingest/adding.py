"""From a command's inputs and reading options to one change of the store."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from evalgraph.ids.resolve import IdRules
from evalgraph.ingest.audit import announce
from evalgraph.ingest.planner import NewSource, NewThesaurus, Request, apply
from evalgraph.options.reading import THESAURUS_OPTIONS_ON_RUN, ReadingOptions
from evalgraph.readers.inputs import read_sources, read_texts
from evalgraph.store.interface import Backend
from evalgraph.store.queries import find_query
from evalgraph.store.study import Study


def _sources(role: str, inputs: object, name: str | None, options: ReadingOptions) -> Iterator[NewSource]:
    options = replace(options, select=find_query(options.select)) if options.select else options
    rules = IdRules.of(options)
    return (NewSource(role, content, rules) for content in read_sources(inputs, role, name, options))


def _commit(backend: Backend, request: Request) -> None:
    if not backend.is_sharded:  # a bad file should fail before the store is locked or created
        request = replace(request, sources=list(request.sources))
    outcome = apply(backend, request)
    if outcome.to_audit:
        announce(Study(backend.snapshot()), outcome.to_audit)


def add_thesaurus(backend: Backend, paths: object, name: str | None, options: ReadingOptions) -> None:
    _commit(backend, Request(thesaurus=NewThesaurus(paths, options, name)))


def add_texts(backend: Backend, inputs: object, name: str | None, options: ReadingOptions) -> None:
    _commit(backend, Request(texts=list(read_texts(inputs, name, options)), text_base=options.text_base))


def add_sources(backend: Backend, role: str, inputs: object, name: str | None, options: ReadingOptions) -> None:
    _commit(backend, Request(sources=_sources(role, inputs, name, options), text_base=options.text_base))


def add_study(
    backend: Backend, algorithms: object, experts: object, thesaurus: object, texts: object, options: ReadingOptions
) -> None:
    """All that `run` reads, in one change."""
    sources = chain(
        _sources("expert", experts, None, replace(options, score_column=None)),
        _sources("algorithm", algorithms, None, options),
    )
    own_options = ReadingOptions(**{one.name: getattr(options, one.name) for one in THESAURUS_OPTIONS_ON_RUN})
    request = Request(
        NewThesaurus(thesaurus, own_options) if thesaurus else None,
        list(read_texts(texts, None, ReadingOptions())) if texts is not None else (),
        sources,
        text_base=options.text_base,
    )
    _commit(backend, request)


def remove(backend: Backend, names: tuple[str, ...]) -> None:
    _commit(backend, Request(removals=names))
