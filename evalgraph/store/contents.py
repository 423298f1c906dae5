"""One state of a store: a catalog and its tables. Every graph is made from them, here."""

import gzip
import io
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import IO, Self, cast

import polars as pl

from evalgraph.store import cube, graphs
from evalgraph.store.catalog import (
    CATALOG_GRAPH,
    LABELS_GRAPH,
    RESULTS_GRAPH,
    RESULTS_TABLE,
    SOURCE_ROLES,
    TEXTS_GRAPH,
    THESAURUS_GRAPH,
    THESAURUS_TRIPLES_GRAPH,
    Catalog,
    Entry,
)
from evalgraph.store.origins import Origin
from evalgraph.store.tables import LoadTable, given_labels, merged_text_fields
from evalgraph.store.turtle import Block

# Makes some of a graph's triples, as Turtle. Every IRI was checked when it was read, so a loader need not check again.
Document = Callable[[], bytes | IO[bytes]]


@dataclass(frozen=True)
class Contents:
    catalog: Catalog = field(default_factory=Catalog)
    tables: Mapping[str, LoadTable] = field(default_factory=dict)  # by key
    origins: Mapping[str, Origin] = field(default_factory=dict)  # by the path of an entry, where the store knows it

    def table(self, key: str) -> pl.DataFrame:
        return self.tables[key]()

    def with_tables(self, tables: Mapping[str, LoadTable]) -> Self:
        return replace(self, tables={**self.tables, **tables})

    def only(self, entries: list[Entry]) -> "Contents":
        catalog = Catalog(tuple(entries), self.catalog.text_base)
        return Contents(catalog, {key: self.tables[key] for key in catalog.keys})

    def _owner(self, graph: str) -> Entry | None:
        if graph in (THESAURUS_GRAPH, THESAURUS_TRIPLES_GRAPH):
            return self.catalog.thesaurus
        return self.catalog.by_graph.get(graph)

    def keys_behind(self, graph: str) -> list[str]:
        """Return the keys of the tables that a graph is made from."""
        if graph == TEXTS_GRAPH:
            entries = self.catalog.of("texts", *SOURCE_ROLES)
            return [key for entry in entries if self.table(entry.key("fields")).height for key in entry.keys]
        if graph == LABELS_GRAPH:
            return [key for entry in self.catalog.of(*SOURCE_ROLES) if entry.sizes["labels"] for key in entry.keys]
        if graph == RESULTS_GRAPH:
            return [RESULTS_TABLE] * self.catalog.has_results
        return owner.keys if (owner := self._owner(graph)) else []

    def blocks(self, graph: str) -> list[Block]:
        """Return the triples that are made from table rows. The catalog, results and kept triples have no blocks."""
        if graph == TEXTS_GRAPH:
            return graphs.texts_graph(merged_text_fields(self.catalog, self.table))
        if graph == LABELS_GRAPH:
            return graphs.labels_graph(given_labels(self.catalog, self.table))
        if not (owner := self._owner(graph)) or graph == THESAURUS_TRIPLES_GRAPH:
            return []
        return graphs.of_entry(owner, {name: self.tables[owner.key(name)] for name in owner.tables})

    def documents(self, graph: str) -> Iterator[Document]:
        """Yield the Turtle documents that make up a graph, or none if the study lacks that graph."""
        if graph == CATALOG_GRAPH:
            yield self.catalog.turtle
        elif graph == RESULTS_GRAPH and self.catalog.has_results:
            yield partial(cube.turtle, self.table(RESULTS_TABLE).filter(pl.col("text").is_null()))
        elif graph == THESAURUS_TRIPLES_GRAPH and (thesaurus := self.catalog.thesaurus):
            # All pieces make one stream, since a blank node may span them.
            if packed := b"".join(self.table(thesaurus.key("triples"))["gzip"]):
                yield lambda: cast("IO[bytes]", gzip.GzipFile(fileobj=io.BytesIO(packed)))
        else:
            yield from (piece.turtle for block in self.blocks(graph) for piece in block.pieces())
