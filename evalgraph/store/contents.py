"""Every graph is made from the kept tables. This is the one place that knows which from which."""

import gzip
import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import polars as pl

from evalgraph.store import cube, graphs
from evalgraph.store.catalog import (
    CATALOG_GRAPH,
    RESULTS_GRAPH,
    RESULTS_TABLE,
    SOURCE_ROLES,
    TEXTS_GRAPH,
    THESAURUS_GRAPH,
    THESAURUS_TRIPLES_GRAPH,
    Catalog,
)
from evalgraph.store.interface import Change, Detail, Part
from evalgraph.store.tables import merged_text_fields


@dataclass(frozen=True)
class Contents:
    catalog: Catalog
    table: Callable[[str], pl.DataFrame]  # by key

    def parts(self, graph: str) -> list[Part] | None:
        """None for a graph that the study does not have."""
        catalog, thesaurus = self.catalog, self.catalog.thesaurus
        if graph == CATALOG_GRAPH:
            return [Part(Detail.CATALOG, catalog.turtle)]
        if graph == TEXTS_GRAPH:
            # Format 1 let no source's words go first, and its dumps are checked against this graph.
            return graphs.texts_graph(merged_text_fields(catalog, self.table, catalog.format > 1)) or None
        if graph == RESULTS_GRAPH and catalog.has_results:
            results = self.table(RESULTS_TABLE).filter(pl.col("text").is_null())
            return [Part(Detail.REST, lambda: cube.turtle(results))]
        if graph == THESAURUS_GRAPH and thesaurus:
            return graphs.thesaurus_graph(self.table(thesaurus.key("facts")))
        if graph == THESAURUS_TRIPLES_GRAPH and thesaurus:
            # One stream for all pieces, since a blank node may span them.
            pieces = self.table(thesaurus.key("triples"))["gzip"]
            return [Part(Detail.REST, lambda: gzip.open(io.BytesIO(b"".join(pieces))))] if pieces.len() else None  # type: ignore[arg-type,return-value]
        for source in catalog.of(*SOURCE_ROLES):
            if source.graph == graph:
                tables = {
                    name: self.table(source.key(name))
                    for name in source.tables
                    if name not in ("fields", "contradictions")
                }
                return graphs.source_graph(source, tables)
        for entry in (one for one in catalog.of("judgements", "sample") if one.graph == graph):
            if entry.role == "sample":
                return graphs.sample_graph(entry, *map(self.table, entry.keys))
            return graphs.judgements_graph(entry, self.table(entry.key("judged")))
        return None

    def as_change(self) -> Change:
        """What writes all of this into an empty store."""
        catalog = self.catalog
        return Change(
            {graph: self.parts(graph) for graph in catalog.graphs},
            {key: partial(self.table, key) for key in catalog.keys},
        )
