"""Replacing graphs in an Oxigraph store on disk, on several cores.

Each flush and each bulk load adds files to RocksDB, which stalls when they pile up. So there are few of either.
"""

import io
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import cast

import polars as pl
from pyoxigraph import NamedNode, RdfFormat, Store

from evalgraph.cores import THREADS, side_by_side
from evalgraph.errors import StoreError
from evalgraph.progress import progress
from evalgraph.rdf.namespaces import PREFIXES
from evalgraph.store.catalog import CATALOG_GRAPH, RESULTS_GRAPH, SOURCE_ROLES
from evalgraph.store.contents import Contents
from evalgraph.store.interface import Detail, Graphs, Part
from evalgraph.store.turtle import HEADER, document, lines_of, single_triples

_BYTES_PER_LOAD = 12 * 2**20
_BYTES_PER_DELETE = 2**20  # SPARQL's parser needs many times as much
_TRIPLES_PER_DELETE = 5_000
_TRIPLES_PER_LOAD = 100_000
SMALL_GRAPHS = {CATALOG_GRAPH, RESULTS_GRAPH}
_PROLOGUE = "".join(f"PREFIX {prefix}: <{namespace}>\n" for prefix, namespace in PREFIXES.items())


def _delete(engine: Store, graph: str, parts: Iterable[Part]) -> None:
    def delete(part: Part) -> None:
        if isinstance(turtle := part.turtle(), bytes):
            lines = io.BytesIO(turtle.removeprefix(HEADER.encode()))  # each of which is whole statements
            while triples := b"".join(lines.readlines(_BYTES_PER_DELETE)).decode():
                engine.update(f"{_PROLOGUE}DELETE DATA {{ GRAPH <{graph}> {{\n{triples}}} }}")

    list(side_by_side(delete, parts))


def _lines(graph: str, parts: list[Part]) -> pl.Series:
    """No triple is in two lines that differ. A saved figure comes and goes whole, so its line is not taken apart."""
    split = lines_of if graph == RESULTS_GRAPH else single_triples
    return pl.concat(side_by_side(lambda part: split(cast("bytes", part.turtle())), parts))


def _only_in(triples: pl.Series, others: pl.Series, per_part: int) -> list[Part]:
    rest = triples.filter(~triples.is_in(others.implode()))
    return [Part(Detail.REST, partial(document, rest.slice(at, per_part))) for at in range(0, rest.len(), per_part)]


def _make_way(engine: Store, graph: str, parts: list[Part] | None, former: Contents) -> list[Part]:
    """Delete what is not among `parts`, and return what is left to load."""
    # Of a source from store format 1, the tables are not known to name every triple.
    compared = [RESULTS_GRAPH, *(source.graph for source in former.catalog.of(*SOURCE_ROLES) if source.reading)]
    # All this only saves time. A table may be damaged, or a language tag too odd for SPARQL's parser.
    with suppress(StoreError, SyntaxError):
        held = former.parts(graph) or []
        if held and parts and graph in compared:
            old, new = _lines(graph, held), _lines(graph, parts)
            _delete(engine, graph, _only_in(old, new, _TRIPLES_PER_DELETE))
            return _only_in(new, old, _TRIPLES_PER_LOAD)
        _delete(engine, graph, held)  # about twice as quick as `remove_graph`
    engine.remove_graph(NamedNode(graph))
    return parts or []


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
                load(bytes(batch), RdfFormat.TRIG, lenient=True)
                batch.clear()
            update(done)
        if batch:
            load(bytes(batch), RdfFormat.TRIG, lenient=True)

    with progress("Loading graphs", len(parts)) as update, ThreadPoolExecutor(THREADS) as pool:
        for worker in [pool.submit(work) for _ in range(THREADS)]:
            worker.result()


def replace_graphs(
    engine: Store, graphs: Graphs, former: Contents | None, may_bulk_load: bool, at_last: Callable[[], Graphs]
) -> None:
    """`former` is what the engine holds. When this returns, the change is on disk.

    The small graphs are taken from `at_last`, which is not called before they are due.
    """

    def made_way(graphs: Graphs, are_small: bool) -> list[tuple[str, Part]]:
        return [
            (graph, part)
            for graph in graphs
            if (graph in SMALL_GRAPHS) == are_small
            for part in (_make_way(engine, graph, graphs[graph], former) if former else graphs[graph] or ())
        ]

    in_bulk, plain = made_way(graphs, False), made_way(at_last(), True)
    if not may_bulk_load:
        in_bulk, plain = [], in_bulk + plain
    elif not former:  # a bulk load can crash RocksDB while its last level is empty, and the first of all fills that
        in_bulk, plain = in_bulk + plain, []
    _load(engine.load, plain)
    engine.flush()  # not beside the bulk load, which RocksDB then refuses now and again
    _load(engine.bulk_load, in_bulk)
