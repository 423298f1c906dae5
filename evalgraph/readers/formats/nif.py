"""NIF 2.0 and 2.1: a context is a text, and `itsrdf:taIdentRef` links a stretch of it to a concept."""

import re
from typing import Any

from evalgraph.namespaces import EG, ITS, NIF, RDF
from evalgraph.readers.context import Reading
from evalgraph.readers.rdf import Description, own_id
from evalgraph.readers.rows import Annotations

_FROM_THE_START = re.compile(r"[#&](char=0,\d*|offset_0_\d+)$")


def _contexts(graph: Description) -> list[Any]:
    typed = (node for node in graph.having(RDF + "type") if NIF + "Context" in graph.values(node, RDF + "type"))
    return list(dict.fromkeys([*typed, *graph.having(NIF + "isString")]))


def recognises(reading: Reading) -> bool:
    return any(reading.rdf.having(ITS + "taIdentRef")) or bool(_contexts(reading.rdf))


def _text(context: Any) -> str:
    """Tools disagree on the end offset in a context's IRI, so that part is no part of the id."""
    return str(own_id(_FROM_THE_START.sub("", context.value)))


def read(reading: Reading) -> Annotations:
    graph, found = reading.rdf, reading.collector()
    contexts = _contexts(graph)
    for context in contexts:
        found.add(_text(context))
        found.describe(_text(context), "body", graph.value(context, NIF + "isString"))
    owners = {
        unit: node
        for node in graph.having(NIF + "annotationUnit")
        for unit in graph.nodes[node][NIF + "annotationUnit"]
    }
    whole = set(contexts)
    for link in sorted(graph.having(ITS + "taIdentRef"), key=lambda node: found.rank(graph.value(node, EG + "rank"))):
        phrase = owners.get(link, link)
        references = graph.nodes[phrase].get(NIF + "referenceContext")
        if not references and phrase not in whole:
            raise found.error(f"{phrase} has no nif:referenceContext, so its text is unknown; add one.")
        span = (
            (graph.value(phrase, NIF + "beginIndex"), graph.value(phrase, NIF + "endIndex"))
            if references
            else (None, None)
        )
        score = graph.value(link, ITS + "taConfidence") or graph.value(link, NIF + "confidence")
        kinds = ",".join(graph.values(link, ITS + "taClassRef"))
        for concept in graph.values(link, ITS + "taIdentRef"):
            found.add(_text(references[0] if references else phrase), concept, score, span=span, entity_type=kinds)
    return found.result()
