"""Plain `dct:subject` triples."""

from dataclasses import replace

from evalgraph.rdf.namespaces import DCT, EG
from evalgraph.readers.fields.model import UnfitOptionError
from evalgraph.readers.formats.declaration import Format, Input
from evalgraph.readers.rows import Annotations
from evalgraph.readers.syntax.rdf import own_id

_SUBJECTS = {"dct:subject": DCT + "subject", "dc:subject": "http://purl.org/dc/elements/1.1/subject"}


def _properties(given: Input) -> list[str]:
    """Catalogues keep free keywords in one property and controlled subjects in the other."""
    graph, choice = given.rdf, given.options.concept_column
    if choice:
        chosen = [name for name, iri in _SUBJECTS.items() if choice.replace("dcterms:", "dct:") in (name, iri)]
        if not chosen:
            message = f"{given.file.label}: --concept-column {choice!r} is neither dct:subject nor dc:subject."
            raise UnfitOptionError(message, "concept_column", choice)
        return chosen
    return [name for name, iri in _SUBJECTS.items() if graph.having(iri)]


def _doubt(given: Input, used: list[str]) -> tuple[str, ...]:
    graph = given.rdf
    is_linked = {
        any(graph.iri(value) for node in graph.having(iri) for value in graph.nodes[node][iri])
        for iri in map(_SUBJECTS.__getitem__, used)
    }
    message = (
        f"{given.file.label}: dc:subject and dct:subject are both read, but only one holds IRIs, so the other may be "
        "free keywords; give --concept-column dct:subject or --concept-column dc:subject."
    )
    return (message,) * (len(is_linked) > 1)


def read(given: Input) -> Annotations:
    graph, found, used = given.rdf, given.collector(), _properties(given)
    for source in graph.having(EG + "covers"):
        for text in graph.values(source, EG + "covers"):
            found.add(own_id(text))
    for name, predicate in _SUBJECTS.items():
        for node in graph.having(predicate):
            if name not in used:
                found.add(own_id(graph.iri(node)) or given.own_text)
                continue
            found.uses("concept", name)
            concepts = graph.values(node, predicate)
            if not graph.iri(node) or len(concepts) < len(graph.nodes[node][predicate]):
                raise found.error("a text or concept is a blank node; say what identifies it with --select.")
            for concept in concepts:
                found.add(own_id(node.value), concept)
            found.describe(own_id(node.value), "title", graph.value(node, DCT + "title"))
    result = found.result()
    if not result.rows.height:
        raise found.error(
            "it has no Web Annotations, NIF or dct:subject triples, so it tags no concept; "
            "say where they are with --select 'SELECT ?text ?concept ?score WHERE { … }'."
        )
    return replace(result, reading=replace(result.reading, doubts=_doubt(given, used)))


FORMAT = Format(
    ("subjects",),
    "`dct:subject` and `dc:subject` triples, or the one of them that `--concept-column` names",
    read,
    options=("concept_column",),
)
