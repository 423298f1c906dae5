"""Plain `dct:subject` triples."""

from evalgraph.questions import Answer, ask
from evalgraph.rdf.namespaces import DCT, EG
from evalgraph.readers.fields.model import UnfitOptionError
from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.rows import Annotations
from evalgraph.readers.syntax.rdf import blank_node, own_id

_BOTH = "subject"
_SUBJECTS = {"dct:subject": DCT + "subject", "dc:subject": "http://purl.org/dc/elements/1.1/subject"}


def _properties(given: FileToRead) -> list[str]:
    """Return the subject properties to read: the one that --concept-column names, or all that the file uses."""
    graph, choice = given.rdf, given.options.one_concept_column
    if choice and choice != _BOTH:
        chosen = [name for name, iri in _SUBJECTS.items() if choice.replace("dcterms:", "dct:") in (name, iri)]
        if not chosen:
            message = f"{given.file.label}: --concept-column {choice!r} is neither dct:subject nor dc:subject."
            raise UnfitOptionError(message, "concept_column", choice)
        return chosen
    return [name for name, iri in _SUBJECTS.items() if graph.having(iri)]


def _ask_which(given: FileToRead, used: list[str]) -> None:
    """Ask which property holds the concepts if only one has IRIs, since the other may hold free keywords."""
    graph = given.rdf
    is_linked = {
        name: any(
            graph.iri(value) for node in graph.having(_SUBJECTS[name]) for value in graph.nodes[node][_SUBJECTS[name]]
        )
        for name in used
    }
    if len(set(is_linked.values())) > 1:
        answers = (Answer.of("IRIs" if is_linked[name] else "words", concept_column=name) for name in used)
        ask(
            "which property holds the concepts?", [*answers, Answer.of("both", concept_column=_BOTH)], is_about_ids=True
        )


def read(given: FileToRead) -> Annotations:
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
                raise found.error(blank_node("a text or concept"))
            for concept in concepts:
                found.add(own_id(node.value), concept)
            found.describe(own_id(node.value), "title", graph.value(node, DCT + "title"))
    result = found.result()
    if not result.rows.height:
        raise found.error(
            "it has no Web Annotations, NIF or dct:subject triples, so it tags no concept; "
            "say where they are with --select 'SELECT ?text ?concept ?score WHERE { … }'."
        )
    if not given.options.concept_column:
        _ask_which(given, used)
    return result


FORMAT = Format(
    ("subjects",),
    "`dct:subject` and `dc:subject` triples, or the one of them that `--concept-column` names",
    read,
    options=("concept_column",),
)
