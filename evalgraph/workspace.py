"""A study in a store: add to it, look at it, evaluate it."""

import dataclasses
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import fields
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

import polars as pl

from evalgraph.audit import Audit, announce
from evalgraph.errors import InputError, StoreError
from evalgraph.evaluation import Evaluation, as_tuple
from evalgraph.feedback import note, warn
from evalgraph.ingest import NewSource, NewThesaurus, Request, apply
from evalgraph.protocol import CONVENTIONS, Protocol
from evalgraph.readers.files import files_in, in_memory
from evalgraph.readers.inputs import read_sources, read_texts
from evalgraph.readers.options import ReadOptions
from evalgraph.resolve import IdRules
from evalgraph.store.answers import run_query
from evalgraph.store.backend import Backend, Change, Snapshot
from evalgraph.store.catalog import RESULTS_TABLE, ROLES, read_catalog
from evalgraph.store.disk import DiskBackend
from evalgraph.store.memory import MemoryBackend
from evalgraph.store.queries import find_query
from evalgraph.study import Study
from evalgraph.trial import Trial
from evalgraph.weights import read_weights

if TYPE_CHECKING:
    import rdflib


class Reading(TypedDict, total=False):
    """How annotations are read. Each is the command-line option of the same name."""

    input_format: str | None
    sheet: str | None
    text_column: str | int | None
    concept_column: str | int | None
    score_column: str | int | None
    type: str | Iterable[str] | None
    select: str | None
    nil: str | Iterable[str] | None
    remap: bool
    separator: str | None
    strip_prefix: str | Iterable[str] | None


def _read_options(**given: Any) -> ReadOptions:
    if given.get("select"):
        given["select"] = find_query(given["select"])
    return ReadOptions(
        types=as_tuple(given.pop("type", None)),
        **{field.name: str(given[field.name]) for field in fields(ReadOptions) if given.get(field.name) is not None},
    )


def _new_sources(role: str, inputs: object, name: str | None, reading: Reading) -> Iterator[NewSource]:
    if strays := sorted(set(reading) - set(Reading.__annotations__)):
        raise TypeError(f"unexpected keyword argument {strays[0]!r}")
    rules = IdRules(
        tuple(sorted(as_tuple(reading.get("nil")))),
        reading.get("remap", True),
        reading.get("separator") or None,
        tuple(sorted(as_tuple(reading.get("strip_prefix")))),
    )
    return (NewSource(role, content, rules) for content in read_sources(inputs, role, name, _read_options(**reading)))


class Workspace:
    """Made by `open`, `memory`, `remote` or `cluster`. A method changes the store whole or not at all."""

    def __init__(self, backend: Backend) -> None:
        self._open_backend: Backend | None = backend

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """The store in a folder. The first addition creates it."""
        return cls(DiskBackend(Path(path).expanduser()))

    @classmethod
    def memory(cls) -> Self:
        """A store that is gone when the workspace is."""
        return cls(MemoryBackend())

    @classmethod
    def remote(
        cls, url: str, *, update_url: str | None = None, graph_store_url: str | None = None, timeout: float = 600
    ) -> Self:
        """The study on a SPARQL server that takes queries at `url`. `timeout` is for each request, in seconds.

        Credentials come from EVALGRAPH_ENDPOINT_USER and EVALGRAPH_ENDPOINT_PASSWORD, or EVALGRAPH_ENDPOINT_TOKEN.
        """
        from evalgraph.store.remote import RemoteBackend
        from evalgraph.store.server_api import Server

        return cls(RemoteBackend(Server(url, update_url, graph_store_url, timeout), timeout))

    @classmethod
    def cluster(cls, address: str) -> Self:
        """A throwaway study whose graphs are spread over the workers of a Dask scheduler."""
        from evalgraph.store.cluster import ClusterBackend

        return cls(ClusterBackend(address))

    def close(self) -> None:
        """End the workspace. Evaluations made from it stay usable."""
        self._open_backend = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def _backend(self) -> Backend:
        if self._open_backend is None:
            raise StoreError("This workspace is closed; open it again.")
        return self._open_backend

    def _study(self) -> Study:
        return Study(self._backend.snapshot())

    def _apply(self, request: Request) -> None:
        if not self._backend.is_sharded:  # a bad file should fail before the store is locked or created
            request = dataclasses.replace(request, sources=list(request.sources))
        outcome = apply(self._backend, request)
        if outcome.to_audit:
            announce(self._study(), outcome.to_audit)

    def add_thesaurus(
        self,
        *paths: object,
        name: str | None = None,
        language: str = "en",
        keep_triples: bool = False,
        input_format: str | None = None,
        sheet: str | None = None,
        concept_column: str | int | None = None,
    ) -> None:
        """Make these files the thesaurus, and resolve every source against it anew."""
        options = _read_options(
            language=language, input_format=input_format, sheet=sheet, concept_column=concept_column
        )
        self._apply(Request(thesaurus=NewThesaurus(paths, options, name, keep_triples)))

    def add_texts(
        self,
        *inputs: object,
        name: str | None = None,
        text_base: str | None = None,
        input_format: str | None = None,
        sheet: str | None = None,
        text_column: str | int | None = None,
    ) -> None:
        """Add titles, words and groups from tables, folders of .txt files, or a mapping of id to words."""
        options = _read_options(input_format=input_format, sheet=sheet, text_column=text_column)
        self._apply(Request(texts=list(read_texts(inputs, name, options)), text_base=text_base))

    def add_expert(
        self,
        *inputs: object,
        name: str | None = None,
        text_base: str | None = None,
        **reading: Unpack[Reading],
    ) -> None:
        """Add or replace experts from paths, a mapping, a data frame or an rdflib graph."""
        self._apply(Request(sources=_new_sources("expert", inputs, name, reading), text_base=text_base))

    def add_algorithm(
        self,
        *inputs: object,
        name: str | None = None,
        text_base: str | None = None,
        **reading: Unpack[Reading],
    ) -> None:
        """Add or replace algorithms from paths, a mapping, a data frame or an rdflib graph."""
        self._apply(Request(sources=_new_sources("algorithm", inputs, name, reading), text_base=text_base))

    def remove(self, *names: str) -> None:
        """Drop sources or sets of texts by name; `thesaurus` and `texts` drop those."""
        self._apply(Request(removals=names))

    def run(
        self,
        runs: object,
        /,
        *,
        experts: object,
        thesaurus: object = None,
        texts: object = None,
        output: str | os.PathLike[str] | None = None,
        language: str = "en",
        keep_triples: bool = False,
        text_base: str | None = None,
        **options: Any,
    ) -> Evaluation:
        """Add everything in one change, evaluate it, and write the report if `output` is given.

        `runs` are the algorithms' annotations. `options` are those of `add_algorithm` and of `evaluate`.
        """
        reading: Any = {key: options.pop(key) for key in Reading.__annotations__ if key in options}
        weights = {key: options.pop(key, None) for key in ("training", "information")}
        protocol = _protocol(**options)
        sources = chain(
            _new_sources("expert", experts, None, reading | {"score_column": None}),
            _new_sources("algorithm", runs, None, reading),
        )
        request = Request(
            NewThesaurus(thesaurus, ReadOptions(language=language), None, keep_triples) if thesaurus else None,
            list(read_texts(texts, None, ReadOptions())) if texts is not None else (),
            sources,
            text_base=text_base,
        )
        self._apply(request)
        evaluation = self._evaluate(self._study(), protocol, **weights)
        if not self._backend.is_throwaway:
            evaluation.save()
        if output is not None:
            evaluation.report(output)
        return evaluation

    def evaluate(
        self,
        *,
        gold: str = "union",
        threshold: float | None = None,
        top: int | None = None,
        unknown: str | None = None,
        skipped: str = "count",
        root: str | Iterable[str] | None = None,
        concept_count: int | None = None,
        convention: str | None = None,
        algorithms: str | Iterable[str] | None = None,
        training: object = None,
        information: object = None,
    ) -> Evaluation:
        """The study as it is now, under a protocol. `unknown` is `count` unless the convention says otherwise."""
        protocol = _protocol(
            gold=gold,
            threshold=threshold,
            top=top,
            unknown=unknown,
            skipped=skipped,
            root=root,
            concept_count=concept_count,
            convention=convention,
            algorithms=algorithms,
        )
        return self._evaluate(self._study(), protocol, training, information)

    def _evaluate(
        self, study: Study, protocol: Protocol, training: object = None, information: object = None
    ) -> Evaluation:
        trial = Trial.of(study, protocol, read_weights(study, training, information))
        for message in trial.vet():
            warn(message)
        if protocol.convention:
            note(f"Convention {protocol.convention}: {protocol.rules.changes}.")
        return Evaluation(trial, self._backend)

    def check(self, *, details: bool = False) -> pl.DataFrame:
        """The input audit: a row for each source and finding or, with `details`, for each id and text."""
        study = self._study()
        audit = Audit(study)
        for doubt in audit.doubts(study.catalog.of("expert", "algorithm")):
            warn(doubt.message)
        return audit.details() if details else audit.summary()

    def query(self, query: str | os.PathLike[str]) -> "pl.DataFrame | bool | rdflib.Graph":
        """Run SPARQL, given as text, as a .rq file or by a saved query's name, over the union of the graphs."""
        return run_query(self._study().snapshot, find_query(query))

    def export(
        self,
        name: str | None = None,
        output: str | os.PathLike[str] | None = None,
        *,
        results: bool = False,
        shape: str | None = None,
        format: str | None = None,
    ) -> "pl.DataFrame | rdflib.Graph | None":
        """Export one source, the saved `results`, or else the whole study.

        A source's `shape` is `web-annotation`, `nif`, `subjects` or `table`. Without `output` this returns an
        rdflib graph or dataset, or a data frame. An `output` of `-` is standard output.
        """
        from evalgraph.exchange import export

        if (results and name) or (shape and not name):
            raise InputError("--as goes with a source's name, and --results with none; leave one out.")
        study, path = self._study(), None if output is None else Path(output)
        if name:
            chosen = export.one_source(study, name, shape, format or (export.format_of(path) if path else None))
        elif results and study.catalog.has_results:
            chosen = export.saved_results(study.snapshot.table(RESULTS_TABLE))
        elif results:
            raise InputError("The store holds no saved results; save them with `evalgraph evaluate`.")
        else:
            chosen = export.whole_study(study)
        if path is None:
            return chosen.as_object()
        if str(path) == "-":
            chosen.write(sys.stdout.buffer, format)
        else:
            chosen.save(path, format)
        return None

    def restore(self, source: "str | os.PathLike[str] | rdflib.Dataset", *, replace: bool = False) -> None:
        """Fill the store from an exported study. This is `evalgraph import`."""
        from evalgraph.exchange.archive import read_study

        if isinstance(source, str | os.PathLike):
            contents = read_study(files_in(Path(source))[0])
        else:
            contents = read_study(in_memory("dataset.nq", source.serialize(format="nquads", encoding="utf-8")))

        def plan(snapshot: Snapshot) -> Change:
            old, new = read_catalog(snapshot), contents.as_change()
            if old.entries and not replace:
                raise InputError("The store already holds a study; name another with --store, or give --replace.")
            return Change({**dict.fromkeys(old.graphs), **new.graphs}, {**dict.fromkeys(old.keys), **new.tables})

        self._backend.commit(plan)

    def serve(self, host: str = "127.0.0.1", port: int = 8000, **options: Any) -> None:
        """Serve the store read-only until interrupted.

        `options` are `token`, `cors`, `allow_host`, `timeout`, `max_memory`, `max_query`, `max_result` and
        `workers`, and for the live report `rank_by`, `average`, `seed` and those of `evaluate`.
        """
        from evalgraph.server.app import serve
        from evalgraph.server.settings import Settings

        if not isinstance(self._backend, DiskBackend):
            raise InputError("Only a store in a folder can be served; open one with --store.")
        chosen = {field.name: options.pop(field.name) for field in fields(Settings) if field.name in options}
        chosen |= {name: as_tuple(chosen.get(name)) for name in ("cors", "allow_host")}
        ranking = {key: options.pop(key) for key in ("rank_by", "average", "seed") if key in options}
        weights = {key: options.pop(key, None) for key in ("training", "information")}
        protocol = _protocol(**options)
        serve(
            self._backend,
            Settings(host, port, **chosen),
            lambda study: self._evaluate(study, protocol, **weights)._live_report(**ranking),
        )

    def list(self) -> pl.DataFrame:
        """What the store holds."""
        rows = [
            (
                e.name,
                e.role,
                *map(e.sizes.get, ("concepts", "texts", "annotations")),
                ", ".join(name for name, _ in e.files) or None,
            )
            for e in self._study().catalog.of(*ROLES)
        ]
        schema = {"name": str, "role": str, "concepts": int, "texts": int, "annotations": int, "files": str}
        return pl.DataFrame(rows, schema=schema, orient="row")


def _protocol(
    unknown: str | None = None,
    root: str | Iterable[str] | None = None,
    algorithms: str | Iterable[str] | None = None,
    **choices: Any,
) -> Protocol:
    convention = CONVENTIONS.get(choices.get("convention") or "")
    unknown = unknown or (convention.unknown if convention else "count")
    return Protocol(unknown=unknown, roots=as_tuple(root), algorithms=as_tuple(algorithms), **choices)
