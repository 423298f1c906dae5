"""OBO Graphs JSON. Checked against the examples of geneontology/obographs, beside the same ontology as OBO."""

import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from evalgraph.options.reading import ReadingOptions
from evalgraph.rdf.iris import local_name
from evalgraph.readers.files import InputFile
from evalgraph.readers.rows import storable
from evalgraph.readers.syntax.json_file import as_list, objects_in, read_json
from evalgraph.readers.thesaurus.declaration import ThesaurusFormat, each
from evalgraph.readers.thesaurus.facts import Fact, Facts, facts_of, obo_codes, obo_iri, with_version
from evalgraph.readers.thesaurus.relations import IS_A, Link, Relations

_PROPERTIES = {"hasAlternativeId": "alt_id", "IAO_0100001": "replaced_by", "hasOBONamespace": "namespace"}
_Object = dict[str, Any]


def recognises(file: InputFile) -> bool:
    return re.match(r'\s*\{\s*("@context"\s*:\s*\{[^{}]*\}\s*,\s*)?"graphs"\s*:', file.head) is not None


def _iri(written: object) -> str:
    if not isinstance(written, str) or storable(written) != written:
        raise ValueError(f"{written!a:.100} stands where an id belongs")
    return obo_iri(written, {})


def _meta(holder: _Object) -> _Object:
    return next(iter(objects_in(holder.get("meta"))), {})


def _properties(holder: _Object) -> list[tuple[str, object]]:
    stated = objects_in(_meta(holder).get("basicPropertyValues"))
    return [(local_name(str(one.get("pred"))), one.get("val")) for one in stated]


def _class(node: _Object) -> Iterator[Fact]:
    concept, meta = _iri(node.get("id")), _meta(node)
    yield concept, "concept", None, None
    values = [("label", node.get("lbl")), *(("synonym", one.get("val")) for one in objects_in(meta.get("synonyms")))]
    values += [(_PROPERTIES[name], value) for name, value in _properties(node) if name in _PROPERTIES]
    yield from ((concept, kind, storable(value), None) for kind, value in values if isinstance(value, str))
    if meta.get("deprecated") is True:
        yield concept, "retired", None, None


def _links(graph: _Object) -> Iterator[Link]:
    for edge in objects_in(graph.get("edges")):
        # The reference converter leaves out a link that holds only under a condition. Others may keep its modifiers.
        if not any(name.endswith(("gci_relation", "gci_filler")) for name, _ in _properties(edge)):
            yield Link(_iri(edge.get("sub")), storable(str(edge.get("pred"))), _iri(edge.get("obj")))
    for axiom in objects_in(graph.get("logicalDefinitionAxioms")):
        concept = _iri(axiom.get("definedClassId"))
        yield from (Link(concept, IS_A, _iri(genus), False) for genus in as_list(axiom.get("genusIds")))
        for one in objects_in(axiom.get("restrictions")):
            yield Link(concept, storable(str(one.get("propertyId"))), _iri(one.get("fillerId")), False)


def read(file: InputFile, options: ReadingOptions) -> Facts:
    graphs = [
        graph for _, value in read_json(file) for one in objects_in(value) for graph in objects_in(one.get("graphs"))
    ]
    nodes = [node for graph in graphs for node in objects_in(graph.get("nodes"))]
    names = {
        str(node.get("id")): [storable(str(node["lbl"]))]
        for node in nodes
        if node.get("type") == "PROPERTY" and "lbl" in node
    }
    try:
        facts = [fact for node in nodes if node.get("type") == "CLASS" for fact in _class(node)]
        links = Relations([link for graph in graphs for link in _links(graph)], names)
    except ValueError as error:
        raise file.error(f"an id makes no valid IRI ({error}); correct it.") from error
    versions = (
        version
        for graph in graphs[:1]
        for version in (dict(_properties(graph)).get("versionInfo"), _meta(graph).get("version"))
        if isinstance(version, str)
    )
    table = facts_of(facts + links.facts(options.parent_relation))
    return Facts(pl.concat([table, obo_codes(table)]), with_version(next(versions, None)), links.relations)


FORMAT = ThesaurusFormat(
    ("obographs",),
    "OBO Graphs JSON: the nodes of type `CLASS`",
    each(read),
    recognises,
    options=("parent_relation",),
)
