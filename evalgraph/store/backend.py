"""What every kind of store offers: snapshots to read, and changes that apply whole or not at all."""

import io
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import IntEnum
from typing import IO

import polars as pl
from pyoxigraph import (
    NamedNode,
    QueryResultsFormat,
    QuerySolutions,
    RdfFormat,
    Store,
)

from evalgraph import sparql_text
from evalgraph.feedback import progress
from evalgraph.sparql_text import Answer

THREADS = min(4, os.cpu_count() or 1)


class Detail(IntEnum):
    """How much of the graphs a query needs. A store in memory loads no more than it is asked for."""

    CATALOG = 0
    DECISIONS = 1  # which source chose which concept, and which concepts exist
    EVIDENCE = 2  # scores and ranks
    EVERYTHING = 3


@dataclass(frozen=True, eq=False)
class Part:
    """Some of a graph's triples, as Turtle that is made when it is loaded."""

    detail: Detail
    turtle: Callable[[], bytes | IO[bytes]]


@dataclass
class Change:
    """Graphs by IRI and tables by key, each replacing what was there. None removes one."""

    graphs: dict[str, list[Part] | None] = field(default_factory=dict)
    tables: dict[str, pl.DataFrame | None] = field(default_factory=dict)


class Snapshot(ABC):
    """One state of a store."""

    @abstractmethod
    def select(self, query: str, detail: Detail) -> pl.DataFrame:
        """The complete answer to one of evalgraph's own queries, every value as a string."""

    @abstractmethod
    def answer(self, query: str) -> Answer:
        """The answer to a user's query, over the union of the graphs."""

    @abstractmethod
    def table(self, key: str) -> pl.DataFrame: ...


class Backend(ABC):
    @abstractmethod
    def snapshot(self) -> Snapshot: ...

    @abstractmethod
    def commit(self, plan: Callable[[Snapshot], Change]) -> None:
        """Apply the change that `plan` makes of the current state, with no other writer in between."""


class OxigraphSnapshot(Snapshot):
    @abstractmethod
    def engine(self, detail: Detail) -> Store: ...

    def select(self, query: str, detail: Detail) -> pl.DataFrame:
        solutions = self.engine(detail).query(query)
        assert isinstance(solutions, QuerySolutions)
        return pl.read_csv(io.BytesIO(solutions.serialize(format=QueryResultsFormat.CSV) or b""), infer_schema=False)

    def answer(self, query: str) -> Answer:
        return sparql_text.answer(self.engine(Detail.EVERYTHING), query)


def load(engine: Store, parts: Iterable[tuple[str, Part]]) -> None:
    """Load parts into their graphs, on several cores."""
    pending = list(parts)

    def load_one(item: tuple[str, Part]) -> None:
        graph, part = item
        # Every IRI was checked when it was read, so the parser need not check again.
        engine.bulk_load(part.turtle(), RdfFormat.TURTLE, to_graph=NamedNode(graph), lenient=True)

    if len(pending) < 2:
        for item in pending:
            load_one(item)
        return
    with progress("Loading graphs", len(pending)) as update, ThreadPoolExecutor(THREADS) as pool:
        for done, _ in enumerate(pool.map(load_one, pending), 1):
            update(done)
