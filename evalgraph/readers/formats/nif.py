"""NIF 2.0 and 2.1: a context is a text, and `itsrdf:taIdentRef` links it, or a stretch of it, to a concept.

Checked against the NIF 2.1 core ontology (NLP2RDF/ontologies), and GERBIL's `AnnotationWriter` and `AnnotationParser`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from evalgraph.questions import Answer, ask
from evalgraph.rdf.namespaces import DCT, EG, ITS, NIF, RDF
from evalgraph.readers.fields.model import UnfitOptionError
from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.rows import Annotations
from evalgraph.readers.syntax.rdf import Description, blank_node, is_name, own_id

_IDENTITY, _TOPIC, _SUBJECT, _ALL = "itsrdf:taIdentRef", "nif:topic", "dct:subject", "all"
_MEANINGS = {_IDENTITY: "the linked entities", _TOPIC: "the topics", _SUBJECT: "the subjects"}
# These lead from a string to a node that holds its links. `nif:annotation` is the former name of the last.
_HOLDERS = (NIF + "topic", NIF + "annotationUnit", NIF + "annotation", NIF + "objectAnnotation")
_SCORES = (NIF + "taIdentConf", ITS + "taConfidence", NIF + "confidence")
_FROM_THE_START = re.compile(r"[#&](char=0,\d*|offset_0_\d+)$")


class _Link(NamedTuple):
    string: Any  # the context or phrase that is annotated
    node: Any  # what has the score, the types and the rank, or None where a property names the concept directly
    concepts: list[Any]
    way: str  # its property, as --concept-column names it


def _contexts(graph: Description) -> list[Any]:
    typed = (node for node in graph.having(RDF + "type") if NIF + "Context" in graph.values(node, RDF + "type"))
    return list(dict.fromkeys([*typed, *graph.having(NIF + "isString")]))


def recognises(given: FileToRead) -> bool:
    return bool(given.rdf.having(ITS + "taIdentRef") or given.rdf.having(NIF + "topic") or _contexts(given.rdf))


def _text(given: FileToRead, context: Any) -> str:
    """Return the context's IRI without its offsets as the text id, since tools disagree on the end offset."""
    if not is_name(context):
        raise given.file.error(blank_node("a nif:Context"))
    return str(own_id(_FROM_THE_START.sub("", context.value)))


def _annotation_links(graph: Description) -> Iterator[_Link]:
    """Yield the links that `itsrdf:taIdentRef` makes, and the mentions that have none."""
    owners = defaultdict[Any, list[tuple[Any, str]]](list)
    for predicate in _HOLDERS:
        for string in graph.having(predicate):
            for node in graph.nodes[string][predicate]:
                owners[node].append((string, _TOPIC if predicate == NIF + "topic" else _IDENTITY))
    for node in graph.having(ITS + "taIdentRef"):
        is_phrase = {NIF + "referenceContext", NIF + "beginIndex"} <= graph.nodes[node].keys()
        for string, way in [(node, _IDENTITY)] if is_phrase or node not in owners else owners[node]:
            yield _Link(string, node, graph.nodes[node][ITS + "taIdentRef"], way)
    # A phrase without a link is a mention only if it says so, since sentences and words are phrases too.
    for node in graph.having(RDF + "type"):
        kinds = {*graph.values(node, RDF + "type")}
        if (
            kinds & {NIF + "Phrase", NIF + "AnnotationUnit", NIF + "EntityOccurrence"}
            and not kinds & {NIF + "Word", NIF + "Sentence"}
            and not any(one in graph.nodes[node] for one in (ITS + "taIdentRef", NIF + "annotationUnit"))
            and not any(
                ITS + "taIdentRef" in graph.nodes.get(held, ())
                for predicate in _HOLDERS
                for held in graph.nodes[node].get(predicate, ())
            )
        ):
            for string, way in owners.get(node, [(node, _IDENTITY)]):
                if NIF + "referenceContext" in graph.nodes[string]:
                    yield _Link(string, node, [], way)


def _direct_links(graph: Description, contexts: list[Any]) -> Iterator[_Link]:
    """Yield the topics and subjects that are concepts themselves, rather than annotations that name one."""

    def is_annotation(node: Any) -> bool:
        return node in graph.nodes and (
            ITS + "taIdentRef" in graph.nodes[node]
            or any(kind.startswith(NIF) for kind in graph.values(node, RDF + "type"))
        )

    for string in graph.having(NIF + "topic"):
        topics = [topic for topic in graph.nodes[string][NIF + "topic"] if not is_annotation(topic)]
        if topics and NIF + "hasContext" not in graph.nodes[string]:  # A collection is no text.
            yield _Link(string, None, topics, _TOPIC)
    for context in contexts:
        if subjects := graph.nodes[context].get(DCT + "subject"):
            yield _Link(context, None, subjects, _SUBJECT)


def _chosen(given: FileToRead, links: list[_Link]) -> list[_Link]:
    """Return the links that --concept-column names. GERBIL counts its own topics and the mentions together."""
    if choice := given.options.one_concept_column:
        ways = [way for way in _MEANINGS if choice in (_ALL, way, way.partition(":")[2])]
        if not ways:
            message = f"{given.file.label}: --concept-column {choice!r} is none of {', '.join([*_MEANINGS, _ALL])}."
            raise UnfitOptionError(message, "concept_column", choice)
        return [link for link in links if link.way in ways]
    used = {link.way for link in links if link.concepts}
    if len(used) > 1 and any(link.node is None for link in links):
        answers = [Answer.of(meaning, concept_column=way) for way, meaning in _MEANINGS.items() if way in used]
        answers.append(Answer.of("all of them", concept_column=_ALL))
        ask("which property holds the concepts?", answers, is_about_ids=True)
    return links


def _place(given: FileToRead, link: _Link, contexts: set[Any]) -> tuple[str, tuple[str | None, str | None]]:
    """Return the link's text, and its span unless it is about the whole text."""
    graph, string = given.rdf, link.string
    span = graph.value(string, NIF + "beginIndex"), graph.value(string, NIF + "endIndex")
    references = graph.nodes[string].get(NIF + "referenceContext")
    is_whole = string in contexts or (not references and link.way == _TOPIC and span[0] in (None, "0"))
    # A mention that fills its text has the context's IRI, and refers to itself.
    if is_whole and not (references and link.way == _IDENTITY):
        return _text(given, string), (None, None)
    if not references:
        raise given.file.error(f"{string} has no nif:referenceContext, so its text is unknown; add one.")
    return _text(given, references[0]), span


def read(given: FileToRead) -> Annotations:
    graph, found = given.rdf, given.collector()
    contexts = _contexts(graph)
    for context in contexts:
        found.add(_text(given, context))
        found.describe(_text(given, context), "body", graph.value(context, NIF + "isString"))
    links = _chosen(given, [*_annotation_links(graph), *_direct_links(graph, contexts)])
    if choice := given.options.one_concept_column:
        found.uses("concept", choice)
    whole, seen = set(contexts), set()
    for link in sorted(links, key=lambda link: found.rank(graph.value(link.node, EG + "rank"))):
        if not all(map(is_name, link.concepts)):
            raise found.error(blank_node(f"a concept of {link.string}"))
        text, span = _place(given, link, whole)
        score = next(filter(None, (graph.value(link.node, predicate) for predicate in _SCORES)), None)
        offsets = graph.value(link.node, EG + "offsets")
        for concept in [term.value for term in link.concepts] or [""]:
            if offsets and (text, offsets, concept) in seen:
                continue  # a further fragment of one mention
            seen.add((text, offsets, concept))
            found.add(
                text,
                concept,
                score,
                spans=found.fragments(offsets, [span]),
                words=None if offsets else graph.value(link.string, NIF + "anchorOf"),
                entity_type=",".join(graph.values(link.node, ITS + "taClassRef")),
            )
    return found.result()


FORMAT = Format(
    ("nif",),
    "[NIF 2.0 and 2.1](linked-data.md#nif): `itsrdf:taIdentRef` with its confidence, and `nif:topic`. The text is the "
    "context's IRI less `#char=0,…`.",
    read,
    suffixes=("nif.ttl", "nif.nt", "nif.rdf", "nif.jsonld"),
    options=("concept_column",),
)
