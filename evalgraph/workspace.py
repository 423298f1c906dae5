"""A study in a store: add to it, look at it, evaluate it. Each method only delegates.

Methods import the readers or the measures when called, so that a command waits only for those that it needs.
"""

import builtins
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

import polars as pl

from evalgraph.errors import InputError, StoreError
from evalgraph.feedback import strictly
from evalgraph.options.annotating import ANNOTATE_OPTIONS, AnnotatingOptions
from evalgraph.options.arguments import checks_arguments
from evalgraph.options.declaration import takes
from evalgraph.options.inputs import keeping_pipes, listed
from evalgraph.options.keywords import (
    AlgorithmKeywords,
    AnnotateKeywords,
    JudgementsKeywords,
    ProtocolKeywords,
    QueryKeywords,
    ReadingKeywords,
    RunKeywords,
    ServeKeywords,
    SourceKeywords,
    TextsKeywords,
    ThesaurusKeywords,
)
from evalgraph.options.reading import (
    JUDGEMENTS_OPTIONS,
    SOURCE_OPTIONS,
    TEXTS_OPTIONS,
    THESAURUS_OPTIONS,
    THESAURUS_OPTIONS_ON_RUN,
    ReadingOptions,
)
from evalgraph.options.report import ReportOptions, report_options
from evalgraph.options.serving import USUAL_HOST, USUAL_PORT
from evalgraph.protocol import Protocol
from evalgraph.store.backends.disk import DiskBackend
from evalgraph.store.backends.memory import MemoryBackend
from evalgraph.store.interface import Backend
from evalgraph.store.queries import find_query
from evalgraph.store.study import Study
from evalgraph.study_file.job import PARTS, SERVER_KEYS, Job

if TYPE_CHECKING:
    import rdflib

    from evalgraph.evaluation import Evaluation
    from evalgraph.ingest.inspection import Inspection


@checks_arguments
class Workspace:
    """Made by `open`, `memory`, `remote` or `cluster`. A method changes the store whole or not at all.

    Under `strict`, a warning is an `InputError`, and nothing is changed.
    """

    def __init__(self, backend: Backend) -> None:
        self._open_backend: Backend | None = backend

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """The store in a folder. The first addition creates it."""
        return cls(DiskBackend(Path(path).expanduser()))

    @classmethod
    def memory(cls) -> Self:
        """A store in memory, which lasts only as long as the workspace."""
        return cls(MemoryBackend())

    @classmethod
    def remote(
        cls, url: str, *, update_url: str | None = None, graph_store_url: str | None = None, timeout: float = 600
    ) -> Self:
        """The study on a SPARQL server that takes queries at `url`. `timeout` is for each request, in seconds.

        Credentials come from EVALGRAPH_ENDPOINT_USER and EVALGRAPH_ENDPOINT_PASSWORD, or EVALGRAPH_ENDPOINT_TOKEN.
        """
        from evalgraph.store.backends.remote import RemoteBackend
        from evalgraph.store.backends.server_api import Server

        return cls(RemoteBackend(Server(url, update_url, graph_store_url, timeout), timeout))

    @classmethod
    def cluster(cls, address: str) -> Self:
        """A store in memory that is counted on the workers of a Dask scheduler."""
        from evalgraph.store.backends.cluster import cluster_workers

        return cls(MemoryBackend(cluster_workers(address)))

    @classmethod
    def _at(cls, place: Mapping[str, Any]) -> Self:
        """Open the workspace that the store options name, or else one in memory."""
        named = {key: place[key] for key in ("store", "endpoint", "cluster") if place.get(key)}
        server = {key.removeprefix("endpoint_"): place[key] for key in SERVER_KEYS if place.get(key)}
        if len(named) > 1:
            raise InputError("Give only one of store, endpoint and cluster.")
        if (idle := [key for key in SERVER_KEYS if place.get(key)]) and "endpoint" not in named:
            raise InputError(f"--{idle[0].replace('_', '-')} is about a SPARQL server; give --endpoint too.")
        if "endpoint" in named:
            return cls.remote(named["endpoint"], **server)
        return (
            cls.cluster(named["cluster"]) if "cluster" in named else cls.open(named["store"]) if named else cls.memory()
        )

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
        return self._backend.study()

    @takes(*THESAURUS_OPTIONS)
    def add_thesaurus(
        self, *paths: object, name: str | None = None, strict: bool = False, **options: Unpack[ThesaurusKeywords]
    ) -> None:
        """Make these files the thesaurus, and resolve every source against it anew."""
        from evalgraph.ingest.adding import add_thesaurus

        with strictly(strict):
            add_thesaurus(self._backend, paths, name, ReadingOptions.among(options))

    @takes(*TEXTS_OPTIONS)
    def add_texts(
        self, *inputs: object, name: str | None = None, strict: bool = False, **options: Unpack[TextsKeywords]
    ) -> None:
        """Add titles, words and groups from tables, folders of .txt files, or a mapping of id to words."""
        from evalgraph.ingest.adding import add_texts

        with strictly(strict):
            add_texts(self._backend, inputs, name, ReadingOptions.among(options))

    @takes(*SOURCE_OPTIONS)
    def add_expert(
        self, *inputs: object, name: str | None = None, strict: bool = False, **options: Unpack[SourceKeywords]
    ) -> None:
        """Add or replace experts from paths, a mapping, a data frame or an rdflib graph."""
        from evalgraph.ingest.adding import add_sources

        with strictly(strict):
            add_sources(self._backend, "expert", listed(inputs), name, ReadingOptions.among(options))

    @takes(*SOURCE_OPTIONS, *AnnotatingOptions.declared())
    def add_algorithm(
        self, *inputs: object, name: str | None = None, strict: bool = False, **options: Unpack[AlgorithmKeywords]
    ) -> None:
        """Add or replace algorithms from paths, a mapping, a data frame, an rdflib graph or a generator of rows.

        A function is given the words of each of the workspace's texts, as by `annotate`.
        """
        from evalgraph.ingest.adding import add_sources

        asking, reading = AnnotatingOptions.among(options), ReadingOptions.among(options)
        with strictly(strict):
            if len(inputs) == 1 and callable(inputs[0]):
                from evalgraph.annotators.in_workspace import add_function

                add_function(self._backend, inputs[0], name, asking, reading)
            elif idle := asking.given():
                raise InputError(f"{min(idle)} is about calling a function; pass one function, or leave it out.")
            else:
                add_sources(self._backend, "algorithm", listed(inputs), name, reading)

    @takes(*ANNOTATE_OPTIONS)
    def annotate(
        self,
        annotator: object = None,
        *,
        texts: object = None,
        output: str | os.PathLike[str] | None = None,
        study: str | os.PathLike[str] | None = None,
        dataset: str | None = None,
        strict: bool = False,
        **options: Unpack[AnnotateKeywords],
    ) -> None:
        """Ask a function or a service about the `texts`, or else the workspace's, and write the answers to `output`.

        Without an annotator, ask those that the `study` file names. The workspace is not changed. If any text is left
        without an answer, this raises `InputError`, and the same call then asks only for what the file lacks.
        """
        from evalgraph.study_file.annotating import annotate_as_asked

        with strictly(strict):
            annotate_as_asked(self._backend, annotator, listed(texts), output, study, dataset, options)

    @takes(*JUDGEMENTS_OPTIONS)
    def add_judgements(
        self, *inputs: object, name: str | None = None, strict: bool = False, **options: Unpack[JudgementsKeywords]
    ) -> None:
        """Add judges' sheets from paths, a data frame, or rows of text, concept and judgement."""
        from evalgraph.ingest.adding import add_judgements

        with strictly(strict):
            add_judgements(self._backend, inputs, name, ReadingOptions.among(options))

    @takes(*ReadingOptions.declared())
    def inspect(
        self, *inputs: object, role: str | None = None, strict: bool = False, **options: Unpack[ReadingKeywords]
    ) -> "builtins.list[Inspection]":
        """How these inputs would be read as an `expert`, `algorithm`, `texts` or `thesaurus`. Nothing is added."""
        from evalgraph.ingest.inspection import inspect

        with strictly(strict):
            return [*inspect(self._backend, inputs, role, ReadingOptions.among(options))]

    def remove(self, *names: str) -> None:
        """Drop what `list` shows, by name; `thesaurus`, `texts` and `judgements` drop all of those."""
        from evalgraph.ingest.adding import remove

        remove(self._backend, names)

    @takes(*SOURCE_OPTIONS, *THESAURUS_OPTIONS_ON_RUN, *Protocol.declared(), *ReportOptions.declared())
    def run(
        self,
        runs: object = None,
        /,
        *,
        experts: object = None,
        thesaurus: object = None,
        texts: object = None,
        judgements: object = None,
        strict: bool = False,
        study: str | os.PathLike[str] | Job | None = None,
        dataset: str | None = None,
        write_study: str | os.PathLike[str] | None = None,
        **options: Unpack[RunKeywords],
    ) -> "Evaluation":
        """Add the inputs in one transaction and evaluate only them, whatever else the store holds.

        `runs` are the algorithms' annotations. `options` are those of the command: with an `output` it writes the
        report, and with a `format` it prints the ranking. All overrule the `study` file, which is looked for if `runs`
        or `experts` are left out. For all its datasets, see `Overview`.
        """
        from evalgraph.study_file.plan import plan_of
        from evalgraph.study_file.running import run

        inputs = {"runs": runs, "experts": experts, "thesaurus": thesaurus, "texts": texts, "judgements": judgements}
        keywords = {name: value for name, value in options.items() if value is not None or name not in PARTS["report"]}
        printed_as = ReportOptions(format=options.get("format")).format
        keywords.pop("format", None)
        place = {"store": self._backend.path, "endpoint": self._backend.url}
        job = plan_of(
            study, dataset, {key: listed(one) for key, one in (inputs | keywords).items()}, into=place
        ).only_job()
        with strictly(strict), keeping_pipes():
            return run(self._backend, job, Path(write_study) if write_study else None, printed_as)

    @takes(*Protocol.declared())
    def evaluate(self, *, strict: bool = False, **options: Unpack[ProtocolKeywords]) -> "Evaluation":
        """The study as it is now, under a protocol. `unknown` is `count` unless the convention says otherwise."""
        from evalgraph.evaluation import Evaluation
        from evalgraph.scoring.scored_study import score

        protocol = Protocol.among(options)
        with strictly(strict):
            return Evaluation(score(self._study(), protocol), self._backend)

    def check(self, *, details: bool = False, strict: bool = False) -> pl.DataFrame:
        """The input audit: a row for each source and finding or, with `details`, for each id and text."""
        from evalgraph.ingest.doubts.study import check

        with strictly(strict):
            return check(self._study(), details)

    @takes(*Protocol.declared(), *report_options("rank_by", "average"))
    def query(
        self, query: str | os.PathLike[str], **options: Unpack[QueryKeywords]
    ) -> "pl.DataFrame | bool | rdflib.Graph":
        """Run SPARQL, given as text, as a .rq file or by a saved query's name, over the union of the graphs.

        A saved query is answered under the protocol in `options`, and after the cut that `rank_by` makes.
        The query `ranking` is also in the order of `rank_by` and `average`.
        """
        from evalgraph.analysis.saved_queries import answer_query

        return answer_query(self._study(), find_query(query), options)

    def export(
        self,
        name: str | None = None,
        output: str | os.PathLike[str] | None = None,
        *,
        results: bool = False,
        shape: str | None = None,
        format: str | None = None,
        force: bool = False,
    ) -> "pl.DataFrame | rdflib.Graph | None":
        """Export one source, the saved `results`, or else the whole study.

        A source's `shape` is `web-annotation`, `nif`, `subjects` or `table`. Without `output` this returns an
        rdflib graph or dataset, or a data frame. An `output` of `-` is standard output. `force` lets it write over a
        file that is no earlier export.
        """
        from evalgraph.exchange.export import export

        return export(self._study(), name, None if output is None else Path(output), results, shape, format, force)

    def restore(self, source: "str | os.PathLike[str] | rdflib.Dataset", *, replace: bool = False) -> None:
        """Fill the store from an exported study. This is `evalgraph import`."""
        from evalgraph.exchange.restore import restore

        restore(self._backend, source, replace)

    @takes(*report_options("ranking"), *Protocol.declared())
    def serve(
        self,
        host: str = USUAL_HOST,
        port: int = USUAL_PORT,
        *,
        token: str | bool | None = None,
        cors: str | Iterable[str] | None = None,
        allow_host: str | Iterable[str] | None = None,
        timeout: float | None = None,
        max_memory: int | None = None,
        max_query: int | None = None,
        max_result: float | None = None,
        workers: int | None = None,
        study: str | os.PathLike[str] | None = None,
        dataset: str | None = None,
        **options: Unpack[ServeKeywords],
    ) -> None:
        """Serve the store read-only until interrupted. `options` are for the live report.

        Beyond loopback a token is made and printed, unless one is given or `token` is False. With a `study` file, this
        serves the file's inputs in place of the store. The defaults are its [serve], and then the command's.
        """
        from evalgraph.server.app import serve
        from evalgraph.study_file.serving import as_served

        access = {"host": host, "port": port, "token": token, "cors": cors, "allow_host": allow_host}
        limits = {"timeout": timeout, "max_memory": max_memory, "max_query": max_query, "max_result": max_result}
        serve(*as_served(self._backend, study, dataset, {**access, **limits, "workers": workers}, options))

    def list(self) -> pl.DataFrame:
        """What the store holds."""
        return self._study().listing()
