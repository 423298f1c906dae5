"""A whole study as quads: its graphs, and the kept tables from which `import` makes an equal store."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl
from pyoxigraph import BlankNode, Literal, NamedNode, Quad, RdfFormat, parse

from evalgraph.namespaces import XSD
from evalgraph.readers.files import InputFile
from evalgraph.readers.rdf import rdf_format, statements
from evalgraph.store.catalog import CATALOG_GRAPH, GRAPH_BASE, catalog_of
from evalgraph.store.contents import Contents
from evalgraph.store.packed import key_of, table_turtle, unpack_table

TABLES_GRAPH = GRAPH_BASE + "tables"
_NUMBERS = {NamedNode(XSD + name) for name in ("double", "integer", "decimal")}


def _graph_quads(contents: Contents) -> Iterator[Quad]:
    for graph in contents.catalog.graphs:
        name = NamedNode(graph)
        for part in contents.parts(graph) or ():
            yield from (
                Quad(q.subject, q.predicate, q.object, name)
                for q in parse(part.turtle(), RdfFormat.TURTLE, lenient=True)
            )


def study_quads(contents: Contents) -> Iterator[Quad]:
    yield from _graph_quads(contents)
    name = NamedNode(TABLES_GRAPH)
    for key in contents.catalog.keys:
        yield from (
            Quad(q.subject, q.predicate, q.object, name)
            for q in parse(table_turtle(key, contents.table(key)), RdfFormat.TURTLE)
        )


def _fingerprint(quad: Quad) -> int:
    """Blind to what other RDF tools change in passing: blank nodes' labels and how a number is spelt."""
    subject, value = quad.subject, quad.object
    plain: object = None if isinstance(value, BlankNode) else value
    if isinstance(value, Literal) and value.datatype in _NUMBERS:
        plain = float(value.value)
    return hash((None if isinstance(subject, BlankNode) else subject, quad.predicate, plain, quad.graph_name))


def _distinct(fingerprints: Iterable[int]) -> np.ndarray:
    return np.unique(np.fromiter(fingerprints, np.int64))


def read_study(file: InputFile) -> Contents:
    """The contents of an exported study. Graphs are made anew from the tables, and must equal the file's."""
    syntax = rdf_format(file)
    if syntax is None:
        raise file.error("it is not TriG or N-Quads; give a file that `evalgraph export` wrote.")
    catalog_triples: list[tuple[str, str, str | None]] = []
    pieces: dict[str, list[tuple[str, str]]] = defaultdict(list)
    fingerprints = array("q")
    tables_graph, catalog_graph = NamedNode(TABLES_GRAPH), NamedNode(CATALOG_GRAPH)
    try:
        with statements(file, syntax) as parser:
            for quad in parser:
                graph = quad.graph_name
                if graph != tables_graph:
                    fingerprints.append(_fingerprint(quad))
                if graph in (tables_graph, catalog_graph):
                    subject, predicate, value = (getattr(term, "value", "") for term in quad.triple)
                    if graph == catalog_graph:
                        catalog_triples.append((subject, predicate, value))
                    else:
                        pieces[key_of(subject)].append((subject, value))
        if not catalog_triples:
            raise file.error("it has no evalgraph catalog; to read annotations from it, use `evalgraph add`.")
        catalog = catalog_of(list(set(catalog_triples)))
        contents = Contents(catalog, {key: unpack_table(pieces[key]) for key in catalog.keys}.__getitem__)
        if not np.array_equal(_distinct(fingerprints), _distinct(map(_fingerprint, _graph_quads(contents)))):
            raise ValueError("its graphs do not match its kept tables")
    except (ValueError, LookupError, SyntaxError, pl.exceptions.PolarsError) as error:
        raise file.error(f"it was cut off or edited ({str(error)[:200]}); export the study again.") from error
    return contents
