"""`import`: an exported study back into a store."""

import os
from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from evalgraph.errors import InputError
from evalgraph.exchange.archive import TABLES_GRAPH, graph_quads
from evalgraph.rdf.namespaces import XSD
from evalgraph.readers.files import InputFile, files_in, in_memory
from evalgraph.readers.syntax.rdf import rdf_format, statements
from evalgraph.store.catalog import CATALOG_GRAPH, catalog_of
from evalgraph.store.contents import Contents
from evalgraph.store.interface import Backend
from evalgraph.store.migrations import graphs_made_otherwise, upgraded
from evalgraph.store.packed import key_of, unpack_table

if TYPE_CHECKING:
    import rdflib

_NUMBERS = {NamedNode(XSD + name) for name in ("double", "integer", "decimal")}


def _fingerprint(quad: Quad) -> int:
    """Hash a quad, ignoring what other RDF tools may change: blank node labels and the spelling of numbers."""
    subject, value = quad.subject, quad.object
    plain: object = None if isinstance(value, BlankNode) else value
    if isinstance(value, Literal) and value.datatype in _NUMBERS:
        plain = float(value.value)
    return hash((None if isinstance(subject, BlankNode) else subject, quad.predicate, plain, quad.graph_name))


def _distinct(fingerprints: Iterable[int]) -> np.ndarray:
    return np.unique(np.fromiter(fingerprints, np.int64))


def _read_study(file: InputFile) -> Contents:
    """The contents of an exported study. Graphs are made anew from the tables, and must equal the file's."""
    syntax = rdf_format(file)
    if syntax is None:
        raise file.error("it is not TriG or N-Quads; give a file that `evalgraph export` wrote.")
    catalog_quads: list[Quad] = []
    pieces: dict[str, list[tuple[str, str]]] = defaultdict(list)
    fingerprints = defaultdict[object, "array[int]"](lambda: array("q"))  # by graph
    tables_graph, catalog_graph = NamedNode(TABLES_GRAPH), NamedNode(CATALOG_GRAPH)
    try:
        with statements(file, syntax) as parser:
            for quad in parser:
                if quad.graph_name == tables_graph:
                    subject, _, value = (getattr(term, "value", "") for term in quad.triple)
                    pieces[key_of(subject)].append((subject, value))
                else:
                    fingerprints[quad.graph_name].append(_fingerprint(quad))
                    catalog_quads += [quad] * (quad.graph_name == catalog_graph)
        if not catalog_quads:
            raise file.error("it has no evalgraph catalog; to read annotations from it, use `evalgraph add`.")
        catalog = catalog_of(catalog_quads)
        contents = upgraded(Contents(catalog, {key: unpack_table(pieces[key]) for key in catalog.keys}))
        unlike = set(map(NamedNode, graphs_made_otherwise(catalog)))
        given = chain.from_iterable(own for graph, own in fingerprints.items() if graph not in unlike)
        made = (_fingerprint(quad) for quad in graph_quads(contents) if quad.graph_name not in unlike)
        if not np.array_equal(_distinct(given), _distinct(made)):
            raise ValueError("its graphs do not match its kept tables")
    except (ValueError, LookupError, SyntaxError, pl.exceptions.PolarsError) as error:
        raise file.error(
            f"it is not as `export` wrote it ({str(error)[:200]}); it may be cut off or edited."
        ) from error
    return contents


def restore(backend: Backend, source: "str | os.PathLike[str] | rdflib.Dataset", replace: bool) -> None:
    if isinstance(source, str | os.PathLike):
        contents = _read_study(files_in(Path(source))[0])
    else:
        contents = _read_study(in_memory("dataset.nq", source.serialize(format="nquads", encoding="utf-8")))

    def plan(old: Contents) -> Contents:
        if old.catalog.entries and not replace:
            raise InputError("The store already holds a study; name another with --store, or give --replace.")
        return contents

    backend.commit(plan)
