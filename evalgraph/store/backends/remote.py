"""A study on someone else's SPARQL server. Only graphs under urn:evalgraph: are ever read or written.

The kept tables lie there as graphs that never change, and a manifest lists them with each graph's size. A
change is uploaded under temporary names, counted, and then published in one update. Not every server makes
that update atomic, so a marker stands while it runs: readers that meet it stop, and a writer that finds an
old one makes every graph anew from the tables.
"""

import json
import threading
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from pathlib import Path

import polars as pl
from pyoxigraph import QueryResultsFormat, QueryTriples, RdfFormat, Store, parse, parse_query_results

from evalgraph.cores import side_by_side
from evalgraph.errors import InputError, StoreError
from evalgraph.feedback import note
from evalgraph.progress import progress
from evalgraph.rdf.namespaces import EG
from evalgraph.sparql import user_query
from evalgraph.sparql.user_query import Answer
from evalgraph.store.backends.embedded import EmbeddedEngine
from evalgraph.store.backends.server_api import Server
from evalgraph.store.catalog import CATALOG_GRAPH, GRAPH_BASE, RESULTS_TABLE, STORE, parse_catalog
from evalgraph.store.contents import Contents, Document
from evalgraph.store.engine import Engine
from evalgraph.store.interface import TAKEN_BACK, Backend, Check, Plan
from evalgraph.store.migrations import upgraded
from evalgraph.store.origins import Origin
from evalgraph.store.packed import table_turtle, unpack_table
from evalgraph.store.study import Study
from evalgraph.store.tables import LoadTable

STATE_GRAPH = GRAPH_BASE + "state"
_UPLOAD_BASE = "urn:evalgraph:upload:"
_ABANDONED_AFTER = 24 * 3600


def _new_name() -> str:
    return f"{_UPLOAD_BASE}{int(time.time())}:{uuid.uuid4().hex}"


def _age(name: str) -> float:
    return time.time() - int(name.removeprefix(_UPLOAD_BASE).partition(":")[0])


def _state_update(verb: str, predicate: str, *names: str) -> list[str]:
    triples = " ".join(f"<{STORE}> <{EG}{predicate}> <{name}> ." for name in names)
    return [f"{verb} DATA {{ GRAPH <{STATE_GRAPH}> {{ {triples} }} }}"] if names else []


def _state(server: Server, predicate: str) -> list[str]:
    """The graphs or markers that the state graph names under this predicate."""
    query = f"SELECT ?name WHERE {{ GRAPH <{STATE_GRAPH}> {{ <{STORE}> <{EG}{predicate}> ?name }} }}"
    return sorted(name for name in server.endpoint().select(query)["name"] if name and name.startswith(_UPLOAD_BASE))


@dataclass
class _TableOnServer:
    server: Server
    graph: str

    @cached_property
    def fetched(self) -> LoadTable:
        try:
            query = f"SELECT ?subject ?data WHERE {{ GRAPH <{self.graph}> {{ ?subject ?p ?data }} }}"
            return unpack_table(self.server.select(query).rows())
        except ValueError as error:
            raise StoreError(f"The study at {self.server.url} changed or is damaged ({error}); try again.") from error

    def __call__(self) -> pl.DataFrame:
        return self.fetched()


@dataclass(frozen=True)
class Manifest:
    catalog: str = ""  # as Turtle
    tables: dict[str, str] = field(default_factory=dict)  # the graph of each key
    sizes: dict[str, int] = field(default_factory=dict)  # the number of triples in each graph
    marks: dict[str, Sequence[Sequence[str]]] = field(default_factory=dict)  # each entry's origin, without paths


def _fetch_manifest(server: Server, pointer: list[str]) -> Manifest:
    return Manifest(**json.loads(_TableOnServer(server, pointer[0])().item())) if pointer else Manifest()


class RemoteEngine(Engine):
    annotations_per_query = 10_000  # Small, since a capped answer reruns the whole query for each page.

    def __init__(self, server: Server) -> None:
        self._server = server
        self.pointer = _state(server, "manifest")
        self.manifest = _fetch_manifest(server, self.pointer)
        self._sizes_checked = False

    def contents(self, own_origins: Mapping[str, Origin]) -> Contents:
        manifest = self.manifest
        tables = {key: _TableOnServer(self._server, graph) for key, graph in manifest.tables.items()}
        origins = {
            entry: Origin(own_origins.get(entry, Origin()).files, *marks) for entry, marks in manifest.marks.items()
        }
        return upgraded(Contents(parse_catalog(manifest.catalog), tables, origins))

    def has(self, key: str, table: LoadTable) -> bool:
        return isinstance(table, _TableOnServer) and self.manifest.tables.get(key) == table.graph

    def of_tables(self, contents: Contents) -> Engine:
        return EmbeddedEngine(contents)

    def index(self, scratch: Path | None = None) -> Path:
        raise StoreError(f"{self._server.url} keeps its graphs itself.")

    def damaged_graphs(self) -> list[str]:
        return [graph for graph, size in self.manifest.sizes.items() if self._server.size(graph) != size]

    def _check_unchanged(self) -> None:
        is_changing, pointer = bool(_state(self._server, "publishing")), _state(self._server, "manifest")
        if pointer != self.pointer and not is_changing:
            # Saved results or a further source leave all that this state reads as it was.
            later = _fetch_manifest(self._server, pointer)
            if all(
                later.tables.get(key) == graph for key, graph in self.manifest.tables.items() if key != RESULTS_TABLE
            ):
                self.pointer, self.manifest = pointer, later
        if is_changing or pointer != self.pointer:
            raise StoreError(
                f"The study at {self._server.url} is being changed, or a change broke off; "
                "try again, and if this stays, repeat the last `add`."
            )

    def select(self, query: str, needed: Contents) -> pl.DataFrame:
        if not self._sizes_checked:
            self._check_unchanged()
            if damaged := self.damaged_graphs():
                raise StoreError(f"{damaged[0]} was changed on the server; any `add` will make it anew.")
        self._sizes_checked = True
        rows = self._server.select(query)
        self._check_unchanged()
        return rows

    def answer(self, query: str) -> Answer:
        user_query.refuse_service(query, STORE)
        form = user_query.answer(Store(), query)  # also refuses an update, which the server might carry out
        endpoint = self._server.endpoint()
        for graph in () if user_query.names_dataset(query) else self.manifest.sizes or [CATALOG_GRAPH]:
            endpoint.addParameter("default-graph-uri", graph)
            endpoint.addParameter("named-graph-uri", graph)
        if isinstance(form, QueryTriples):
            endpoint.addCustomHttpHeader("Accept", "text/turtle")
        body = endpoint.ask(query).body
        self._check_unchanged()
        try:
            if not isinstance(form, QueryTriples):
                json.loads(body)  # a server may stop at its time limit and still say 200
                return parse_query_results(body, QueryResultsFormat.JSON)
            triples = Store()
            triples.extend(parse(body, RdfFormat.TURTLE))
        except (SyntaxError, ValueError) as error:
            raise StoreError(
                f"{self._server.url} gave an answer that cannot be parsed; a time limit may have cut it off."
            ) from error
        return triples.query("CONSTRUCT WHERE { ?s ?p ?o }")


def _outdated_graphs(engine: RemoteEngine, old: Contents, new: Contents) -> list[str]:
    def is_outdated(graph: str) -> bool:
        keys = new.keys_behind(graph)
        has_same_tables = keys == old.keys_behind(graph) and all(engine.has(key, new.tables[key]) for key in keys)
        is_missing = bool(keys) and graph not in engine.manifest.sizes
        return is_missing or not has_same_tables

    graphs = dict.fromkeys([*old.catalog.graphs, *new.catalog.graphs])
    is_rebased = old.catalog.text_base != new.catalog.text_base
    return [graph for graph in graphs if graph == CATALOG_GRAPH or is_rebased or is_outdated(graph)]


class RemoteBackend(Backend):
    def __init__(self, server: Server, timeout: float) -> None:
        self._server, self._timeout = server, timeout
        self.url = server.url
        self._origins: Mapping[str, Origin] = {}  # with the paths of this machine, which are not put on a server
        self._thread_local = threading.local()  # within a transaction: `earlier`, the state before each commit

    def require_servable(self) -> None:
        raise InputError(
            "A study on a server has its endpoint there; to serve it, import an export of it into a --store."
        )

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A server applies each commit at once, so an error rolls back by committing the earlier states again."""
        if hasattr(self._thread_local, "earlier"):
            yield
            return
        earlier = self._thread_local.earlier = list[Contents]()
        try:
            try:
                yield
            finally:
                del self._thread_local.earlier
        except Exception as error:
            try:
                for contents in reversed(earlier):
                    self.commit(lambda _: contents)  # noqa: B023
            except StoreError as failure:
                raise StoreError(f"{error} What had been added by then could not be taken back: {failure}") from error
            if earlier:
                note(TAKEN_BACK)
            raise

    def held(self) -> Study | None:
        is_there = _state(self._server, "manifest") and not _state(self._server, "publishing")
        return self.study() if is_there else None

    def study(self) -> Study:
        engine = RemoteEngine(self._server)
        if not engine.pointer:
            raise StoreError(f"{self._server.url} holds no study; add one with `evalgraph add --endpoint`.")
        return Study(engine.contents(self._origins), engine)

    def _discard(self, graphs: list[str]) -> None:
        """Drop these graphs. Any that cannot be dropped stays listed as pending, so a later change drops it."""
        with suppress(StoreError):
            for start in range(0, len(graphs), 50):
                some = graphs[start : start + 50]
                self._server.update(
                    *(f"DROP SILENT GRAPH <{graph}>" for graph in some), *_state_update("DELETE", "pending", *some)
                )

    def commit(self, plan: Plan, check: Check | None = None) -> None:
        markers = _state(self._server, "publishing")
        if any(_age(marker) < 2 * self._timeout for marker in markers):
            raise StoreError(f"Another program is changing the study at {self.url}; try again in a few minutes.")
        engine = RemoteEngine(self._server)
        new = plan(old := engine.contents(self._origins))
        if check:
            check(new)
        damaged = old.catalog.graphs if markers else engine.damaged_graphs()
        stale = list(dict.fromkeys([*damaged, *_outdated_graphs(engine, old, new)]))
        earlier = getattr(self._thread_local, "earlier", None)
        for key, table in old.tables.items() if earlier is not None else ():
            if key not in new.tables or not engine.has(key, new.tables[key]):
                table()  # Cache it for a rollback, since this change drops it from the server.
        self._publish(engine, new, stale, markers)
        self._origins = new.origins
        if earlier is not None:
            earlier.append(old)

    def _publish(self, old: RemoteEngine, new: Contents, stale: list[str], markers: list[str]) -> None:
        server = self._server
        documents = {graph: own for graph in stale if (own := list(new.documents(graph)))}
        graphs = {graph: _new_name() for graph in documents}
        tables = {key: _new_name() for key, table in new.tables.items() if not old.has(key, table)}
        jobs = {graphs[graph]: own for graph, own in documents.items()}
        jobs |= {upload: [partial(table_turtle, key, new.tables[key])] for key, upload in tables.items()}
        uploads = [*jobs, manifest_graph := _new_name()]
        server.update(*_state_update("INSERT", "pending", *uploads))
        try:
            sizes = self._upload(jobs)
            manifest = Manifest(
                new.catalog.turtle().decode(),
                {key: tables.get(key) or old.manifest.tables[key] for key in new.tables},
                {graph: size for graph, size in old.manifest.sizes.items() if graph not in stale}
                | {graph: sizes[upload] for graph, upload in graphs.items()},
                {entry: (origin.input, origin.study_file) for entry, origin in new.origins.items()},
            )
            as_table = partial(pl.DataFrame, {"json": [json.dumps(asdict(manifest))]})
            server.upload(manifest_graph, [partial(table_turtle, "manifest", as_table)])
            marker = self._claim(old, markers)
        except StoreError:
            self._discard(uploads)
            raise
        outdated = [*old.pointer, *(set(old.manifest.tables.values()) - set(manifest.tables.values()))]
        operations = [f"DROP SILENT GRAPH <{graph}>" for graph in stale]
        operations += (f"MOVE <{upload}> TO <{graph}>" for graph, upload in graphs.items())
        operations += _state_update("INSERT", "manifest", manifest_graph)
        operations += _state_update("DELETE", "manifest", *old.pointer)
        operations += _state_update("DELETE", "pending", *uploads) + _state_update("INSERT", "pending", *outdated)
        try:
            server.update(*operations, *_state_update("DELETE", "publishing", marker), retry=False)
        except StoreError:
            with suppress(StoreError):
                untouched = not markers and not old.damaged_graphs() and all(map(server.size, graphs.values()))
                # A marker with timestamp 0 counts as expired, so the next writer repairs at once.
                left = [] if untouched else _state_update("INSERT", "publishing", _UPLOAD_BASE + "0:broken-off")
                server.update(*left, *_state_update("DELETE", "publishing", marker))
            raise
        self._discard([name for name in _state(server, "pending") if name in outdated or _age(name) > _ABANDONED_AFTER])

    def _upload(self, jobs: dict[str, list[Document]]) -> dict[str, int]:
        """Return the size of each new graph."""
        sizes: dict[str, int] = {}
        with progress("Uploading", len(jobs)) as update:
            for graph, size in zip(
                jobs, side_by_side(lambda one: self._server.upload(one, jobs[one]), jobs), strict=True
            ):
                sizes[graph] = size
                update(len(sizes))
        return sizes

    def _claim(self, old: RemoteEngine, stale_markers: list[str]) -> str:
        """Set this writer's marker. Raise if another writer has one, or has changed the study since it was read."""
        server, marker = self._server, _new_name()
        server.update(*_state_update("INSERT", "publishing", marker))
        if set(_state(server, "publishing")) - {marker, *stale_markers} or _state(server, "manifest") != old.pointer:
            server.update(*_state_update("DELETE", "publishing", marker))
            raise StoreError(f"Another program changed the study at {server.url} meanwhile; run this again.")
        server.update(*_state_update("DELETE", "publishing", *stale_markers))
        return marker
