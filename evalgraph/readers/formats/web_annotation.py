"""W3C Web Annotations. JSON with the standard context is read as it stands, and other RDF is put in that form."""

from collections.abc import Iterator
from typing import Any

from evalgraph.feedback import note
from evalgraph.rdf.namespaces import DCT, EG, ITS, OA, RDF, SKOS
from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.rows import Annotations, Collector
from evalgraph.readers.syntax.json_file import as_list, looks_like_json, objects_in
from evalgraph.readers.syntax.rdf import Description, blank_node, is_name, own_id, rdf_format
from evalgraph.readers.syntax.selectors import Node, first_of, spans_of, terms_of

_ITEMS = "http://www.w3.org/ns/activitystreams#items"
_KEYS = {
    **{OA + f"has{key.capitalize()}": key for key in ("body", "target", "source", "selector", "purpose", "state")},
    **{OA + f"has{side.capitalize()}Selector": f"{side}Selector" for side in ("start", "end")},
    **{OA + key: key for key in ("start", "end", "bodyValue", "refinedBy", "exact", "prefix", "suffix")},
    **{RDF + key: key for key in ("type", "value")},
    OA + "motivatedBy": "motivation",
    "http://purl.org/dc/elements/1.1/format": "format",
    ITS + "taConfidence": "score",
    DCT + "creator": "creator",
    EG + "score": "score",
    EG + "rank": "rank",
    EG + "offsets": "eg:offsets",
    EG + "spanScore": "eg:spanScore",
    _ITEMS: "items",
}
_NAME = "http://xmlns.com/foaf/0.1/name"
_REFERENCES = {"body", "target", "source", "selector", "state", "refinedBy", "startSelector", "endSelector", "creator"}
_TAGGING = {"tagging", "classifying", "identifying"}
_CONCEPT_TYPES = {"SemanticTag", "Concept", "skos:Concept", SKOS + "Concept"}


def recognises_json(given: FileToRead) -> bool:
    first = objects_in(given.json[0][1])[:1]
    return any(
        "w3.org/ns/anno.jsonld" in str(item.get("@context")) or item.get("type") == "Annotation" for item in first
    )


def recognises_rdf(given: FileToRead) -> bool:
    return any(given.rdf.having(OA + "hasTarget"))


def _linked(graph: Description) -> dict[Any, Node]:
    """Return each node in the form of the JSON, holding the nodes that it refers to. They may form cycles."""
    nodes: dict[Any, Node] = {node: {"id": graph.iri(node) or str(node)} for node in graph.nodes}
    for node, properties in graph.nodes.items():
        for predicate, values in properties.items():
            if key := _KEYS.get(predicate):
                members = (member for value in values for member in graph.members(value))
                nodes[node][key] = [nodes.get(one) or (one.value if is_name(one) else "_:") for one in members]
        if not graph.iri(node):
            nodes[node]["name"] = graph.value(node, _NAME)
    return nodes


def _link_flattened(graph: list[Node]) -> None:
    """Replace the references in flattened JSON-LD by the nodes that they refer to."""
    nodes = {name: node for node in graph if isinstance(name := first_of(node, "id", "@id"), str)}

    def referred(value: Any) -> Any:
        name = first_of(value, "id", "@id") if isinstance(value, dict) and len(value) == 1 else value
        return nodes.get(name, value) if isinstance(name, str) else value

    for node in graph:
        for key in node.keys() & _REFERENCES:
            node[key] = [referred(value) for value in as_list(node[key])]


def _leaves(value: Any) -> Iterator[Node]:
    """Yield the bodies or targets within any list or composite. A `Choice` yields only its first item."""
    pending, opened = as_list(value)[::-1], set[int]()
    while pending:
        item = pending.pop()
        if not (isinstance(item, dict) and "items" in item):
            yield item if isinstance(item, dict) else {"id": item}
        elif id(item) not in opened:
            opened.add(id(item))
            pending += as_list(item["items"])[: 1 if "Choice" in terms_of(item, "type") else None][::-1]


def _resource(item: Node) -> Node:
    """Return what a body or target is a part of, or else itself."""
    source = first_of(item, "source")
    return source if isinstance(source, dict) else {"id": source} if source else item


def _iri(item: Node) -> Any:
    return first_of(_resource(item), "id", "@id")


def _is_blank(name: object) -> bool:
    return name is None or str(name).startswith("_:")


def _creators(annotation: Node) -> str | None:
    names = (first_of(creator, "name", "id") for creator in _leaves(annotation.get("creator")))
    return " and ".join(str(name) for name in names if not _is_blank(name)) or None


def _text(given: FileToRead, target: Node) -> Any:
    """Return the id of a target's text. A selection without a source is in the text that the file is named after."""
    if not _is_blank(name := _iri(target)):
        return name
    if not (given.text or ("selector" in target and "source" not in target)):
        raise given.file.error(blank_node("an annotation's target"))
    return given.own_text


def _annotations_in(value: Any, elsewhere: list[str]) -> Iterator[Node]:
    for item in as_list(value):
        if not isinstance(item, dict):
            elsewhere.append(str(item))
        elif "target" in item or "Annotation" in terms_of(item, "type"):
            yield item
        else:
            for key in ("@graph", "first", "items", "next"):
                yield from _annotations_in(item.get(key), elsewhere)


def _concept(given: FileToRead, body: Node, motives: set[str], motives_stated: bool) -> Any:
    """Return the concept that a body tags its target with, or None if the body is no tag."""
    motives = terms_of(body, "purpose") or motives
    kinds, words = terms_of(body, "type"), first_of(body, "value")
    if words is not None:
        return words if motives & _TAGGING else None
    is_document = "format" in body or kinds & {"Text", "Image", "Video", "Sound", "Audio", "Dataset"}
    is_tag = motives & {*_TAGGING, "linking"} or kinds & _CONCEPT_TYPES or not motives_stated
    if is_document or not is_tag:
        return None
    if not _is_blank(name := _iri(body)):
        return name
    if motives & _TAGGING or kinds & _CONCEPT_TYPES:
        raise given.file.error(blank_node("an annotation's concept"))
    return None


def _read(given: FileToRead, annotations: list[Node], prefixes: dict[str, str]) -> Annotations:
    found: Collector = given.collector()
    own_ids = {str(first_of(annotation, "id", "@id")) for annotation in annotations} - {"None"}
    stated = any(
        terms_of(a, "motivation") or any(terms_of(b, "purpose") for b in _leaves(a.get("body"))) for a in annotations
    )

    def expanded(value: Any) -> Any:
        prefix, _, rest = str(value).partition(":")
        return prefixes[prefix] + rest if prefix in prefixes else value

    for annotation in sorted(annotations, key=lambda item: found.rank(first_of(item, "rank", "eg:rank"))):
        motives = terms_of(annotation, "motivation")
        bodies = [
            *_leaves(annotation.get("body")),
            *({"value": value} for value in as_list(annotation.get("bodyValue"))),
        ]
        tags = [(concept, body) for body in bodies if (concept := _concept(given, body, motives, stated)) is not None]
        targets = list(_leaves(annotation.get("target")))
        if not targets:
            raise found.error(f"the annotation {first_of(annotation, 'id') or ''} has no target; give it one.")
        # A tagging without a body says that the text was looked at. A link between annotations tags no text.
        targets = [target for target in targets if str(_iri(target)) not in own_ids]
        if not targets or not (tags or (motives & _TAGGING and not bodies)):
            found.pass_over("non-tagging annotation")
            continue
        more = {"creator": _creators(annotation)}
        seen = set[tuple[object, str]]()
        for target in targets:
            text, words = own_id(expanded(_text(given, target))), first_of(_resource(target), "value")
            spans = spans_of(target, words if isinstance(words, str) else None, found)
            if (text, offsets := str(first_of(target, "eg:offsets"))) in seen:
                continue  # a further fragment of one mention
            seen |= {(text, offsets)} if "eg:offsets" in target else set()
            for concept, body in tags or [(None, {})]:
                score = first_of(annotation | body, "score", "eg:score", "confidence")
                own_score = first_of(target, "eg:spanScore")
                for mention in [[span] for span in spans] or [[]]:
                    whole = found.fragments(first_of(target, "eg:offsets"), mention)
                    found.add(
                        text, expanded(concept), score if own_score is None else own_score, spans=whole, more=more
                    )
    if annotations and not stated and found.has_concepts:
        note(f"{found.label}: no annotation states a motivation, so every linked body is taken as a concept.")
    return found.result()


def read_as_json(given: FileToRead) -> Annotations:
    values, elsewhere = [value for _, value in given.json], list[str]()
    for item in (item for value in values for item in objects_in(value)):
        _link_flattened(objects_in(item.get("@graph")))
    annotations = [annotation for value in values for annotation in _annotations_in(value, elsewhere)]
    contexts = (
        context for value in values for item in objects_in(value) for context in objects_in(item.get("@context"))
    )
    prefixes = {prefix: base for context in contexts for prefix, base in context.items() if isinstance(base, str)}
    found = _read(given, annotations, prefixes)
    if elsewhere and given.text is None and found.rows["concept"].count():
        raise given.file.error(
            f"it goes on at {elsewhere[0][:200]}, which is not fetched; save every page in one folder."
        )
    return found


def read_as_rdf(given: FileToRead) -> Annotations:
    nodes = _linked(given.rdf)
    return _read(given, [nodes[node] for node in given.rdf.having(OA + "hasTarget")], {})


def read(given: FileToRead) -> Annotations:
    is_compact = looks_like_json(given.file) and (recognises_json(given) or not rdf_format(given.file))
    return (read_as_json if is_compact else read_as_rdf)(given)


FORMAT = Format(
    ("web-annotation",),
    "W3C Web Annotations: single, in lists, pages or collections, or in any RDF syntax. A body is a concept if "
    "its purpose or the motivation is tagging, classifying, identifying or, for an IRI, linking. The score is "
    "`score`, `confidence` or `eg:score`. [Selectors](linked-data.md#web-annotations) give the spans.",
    read,
    lambda given: looks_like_json(given.file) and recognises_json(given),
    suffixes=("w3c.json", "w3c.jsonld"),
)
