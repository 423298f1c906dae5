"""Replacing graphs in an Oxigraph store on disk, on several cores.

Each flush and each bulk load adds files to RocksDB, which stalls when they pile up. So there are few of either.
"""

import io
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from pyoxigraph import NamedNode, RdfFormat, Store

from evalgraph.cores import THREADS, side_by_side
from evalgraph.errors import StoreError
from evalgraph.progress import progress
from evalgraph.rdf.namespaces import PREFIXES
from evalgraph.store.catalog import CATALOG_GRAPH, RESULTS_GRAPH
from evalgraph.store.contents import Contents
from evalgraph.store.interface import Part
from evalgraph.store.turtle import HEADER

_BYTES_PER_LOAD = 12 * 2**20
_BYTES_PER_DELETE = 2**20  # SPARQL's parser needs many times as much
_SMALL_GRAPHS = {CATALOG_GRAPH, RESULTS_GRAPH}
_PROLOGUE = "".join(f"PREFIX {prefix}: <{namespace}>\n" for prefix, namespace in PREFIXES.items())


def _delete(engine: Store, graph: str, parts: Iterable[Part]) -> None:
    def delete(part: Part) -> None:
        if isinstance(turtle := part.turtle(), bytes):
            lines = io.BytesIO(turtle.removeprefix(HEADER.encode()))  # each of which is whole statements
            while triples := b"".join(lines.readlines(_BYTES_PER_DELETE)).decode():
                engine.update(f"{_PROLOGUE}DELETE DATA {{ GRAPH <{graph}> {{\n{triples}}} }}")

    list(side_by_side(delete, parts))


def remove_graphs(engine: Store, graphs: Iterable[str], former: Contents) -> None:
    """`DELETE DATA` is about twice as quick as `remove_graph`, which is left only what the tables do not name."""
    for graph in graphs:
        # That only saves time. A table may be damaged, or a language tag too odd for SPARQL's parser.
        with suppress(StoreError, SyntaxError):
            _delete(engine, graph, former.parts(graph) or ())
        engine.remove_graph(NamedNode(graph))


def _load(load: Callable[..., None], parts: list[tuple[str, Part]]) -> None:
    pending, lock = enumerate(parts, 1), threading.Lock()

    def next_part() -> tuple[int, tuple[str, Part]] | None:
        with lock:
            return next(pending, None)

    def work() -> None:
        batch = bytearray()
        for done, (graph, part) in iter(next_part, None):
            turtle = part.turtle()
            if not isinstance(turtle, bytes):
                load(turtle, RdfFormat.TURTLE, to_graph=NamedNode(graph), lenient=True)
                continue
            header = HEADER.encode()
            batch += b"%s<%s> {\n%s}\n" % (header, graph.encode(), turtle.removeprefix(header))
            if len(batch) > _BYTES_PER_LOAD:
                load(io.BytesIO(batch), RdfFormat.TRIG, lenient=True)
                batch.clear()
            update(done)
        load(io.BytesIO(batch), RdfFormat.TRIG, lenient=True)

    with progress("Loading graphs", len(parts)) as update, ThreadPoolExecutor(THREADS) as pool:
        for worker in [pool.submit(work) for _ in range(THREADS)]:
            worker.result()


def load_graphs(engine: Store, graphs: Mapping[str, list[Part] | None], may_bulk_load: bool) -> None:
    """When this returns, they are on disk, and so are the removals before them."""
    parts = [(graph, part) for graph, own in graphs.items() for part in own or ()]
    if may_bulk_load and set(graphs) - _SMALL_GRAPHS:
        # RocksDB puts a bulk load after all earlier writes, so those can be flushed while it is being sorted.
        with ThreadPoolExecutor(1) as helper:
            flushing = helper.submit(engine.flush)
            _load(engine.bulk_load, parts)
            flushing.result()
    else:
        _load(engine.load, parts)
        engine.flush()
