"""Plain `dct:subject` triples."""

from evalgraph.rdf.namespaces import DCT, EG
from evalgraph.readers.formats.declaration import Format, Input
from evalgraph.readers.rows import Annotations
from evalgraph.readers.syntax.rdf import own_id

_SUBJECT = (DCT + "subject", "http://purl.org/dc/elements/1.1/subject")


def read(given: Input) -> Annotations:
    graph, found = given.rdf, given.collector()
    for source in graph.having(EG + "covers"):
        for text in graph.values(source, EG + "covers"):
            found.add(own_id(text))
    for predicate in _SUBJECT:
        for node in graph.having(predicate):
            concepts = graph.values(node, predicate)
            if not graph.iri(node) or len(concepts) < len(graph.nodes[node][predicate]):
                raise found.error("a text or concept is a blank node; say what identifies it with --select.")
            for concept in concepts:
                found.add(own_id(node.value), concept)
            found.describe(own_id(node.value), "title", graph.value(node, DCT + "title"))
    if not found.result().rows.height:
        raise found.error(
            "it has no Web Annotations, NIF or dct:subject triples, so it tags no concept; "
            "say where they are with --select 'SELECT ?text ?concept ?score WHERE { … }'."
        )
    return found.result()


FORMAT = Format(
    ("subjects",),
    "`dct:subject` and `dc:subject` triples",
    read,
)
