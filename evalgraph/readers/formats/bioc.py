"""BioC, as XML or JSON."""

import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

from evalgraph.readers.fields.names import CONCEPT_ID_NAMES
from evalgraph.readers.formats.declaration import Format, Input
from evalgraph.readers.rows import Annotations, Collector
from evalgraph.readers.syntax.json_file import as_list, looks_like_json, objects_in
from evalgraph.readers.syntax.xml_file import read_xml
from evalgraph.readers.tables.header import fold

_ID_INFONS = ["identifier", "id", "normalizedid", *CONCEPT_ID_NAMES]
# An infon may also be named after its vocabulary. MeSH ids are told by their shape, and need no prefix.
_VOCABULARIES = {"mesh": "", "msh": ""} | {
    name.lower(): f"{name}:"
    for name in ("OMIM", "NCBIGene", "NCBITaxonomy", "CHEBI", "UMLS", "NCIT", "GO", "HP", "DOID", "UniProt")
}
_MAX_GAP = 1_000


def _recognises_xml(given: Input) -> bool:
    return re.match(r"\s*(<[?!][^<]*)*<(collection|document)[\s>]", given.file.head) is not None


def _documents_in(value: Any) -> Iterator[dict[str, Any]]:
    for item in objects_in(value):
        yield from [item] if "passages" in item else _documents_in(item.get("documents") or item.get("PubTator3"))


def _recognises_json(given: Input) -> bool:
    """BigBio's records have passages too, but keep their entities apart from them."""
    return any("entities" not in document for document in _documents_in(given.json[0][1]))


def _as_json(element: Element) -> dict[str, Any]:
    """The XML form differs from the JSON form only in its spelling."""
    return {
        **{name: element.findtext(name) for name in ("id", "offset", "text")},
        "infons": {infon.get("key", ""): infon.text for infon in element.findall("infon")},
        "locations": [location.attrib for location in element.findall("location")],
        **{f"{name}s": list(map(_as_json, element.findall(name))) for name in ("passage", "sentence", "annotation")},
    }


def _concepts(infons: dict[str, Any], chosen: str | None) -> list[tuple[str, str]]:
    """Each concept with the folded name of its infon."""
    filled = {
        key: str(value).strip()
        for key, value in infons.items()
        if value is not None and str(value).strip() not in ("", "-")
    }
    if key := next((name for name in ([fold(chosen)] if chosen else _ID_INFONS) if name in filled), None):
        return [(key, filled[key])]
    prefixes = {} if chosen else _VOCABULARIES
    return [
        (name, part if ":" in part or part == "-1" else prefix + part)
        for name, prefix in prefixes.items()
        if name in filled
        for part in filled[name].split("|")
    ]


def _annotation(found: Collector, given: Input, text: object, annotation: dict[str, Any]) -> None:
    written = {key: value for held in objects_in(annotation.get("infons")) for key, value in held.items()}
    names = {fold(key): key for key in written}
    infons = {name: written[key] for name, key in names.items()}
    concepts, chosen = _concepts(infons, given.options.concept_column), given.options.score_column
    if not concepts:
        found.pass_over("unlinked mention")
    score = next((name for name in ([fold(chosen)] if chosen else ["score", "confidence"]) if name in infons), "")
    for role, name in (*(("concept", name) for name, _ in concepts), *[("score", score)] * bool(score)):
        found.uses(role, names[name])
    spans = [found.span(place.get("offset"), place.get("length")) for place in objects_in(annotation.get("locations"))]
    for _, concept in concepts or [("", "")]:
        found.add(
            text,
            concept,
            infons.get(score),
            spans=spans,
            words=annotation.get("text"),
            entity_type=infons.get("type"),
            more=written,
        )


def _read(given: Input, documents: list[dict[str, Any]]) -> Annotations:
    found = given.collector()
    for document in documents:
        text, body, spans_fit = document.get("id") or given.text, "", True
        found.add(text)
        passages = objects_in(document.get("passages"))
        for part in (
            document,
            *(part for passage in passages for part in (passage, *objects_in(passage.get("sentences")))),
        ):
            words, (start, _) = part.get("text"), found.span(part.get("offset") or 0, 0)
            if isinstance(words, str) and words and start is not None:
                # Padding puts each passage at its offset, which the spans count from.
                spans_fit &= start - len(body) <= _MAX_GAP
                body = (body.ljust(int(start)) if spans_fit else body + " ") + words
                if any(infons.get("type") in ("title", "front") for infons in objects_in(part.get("infons"))):
                    found.describe(text, "title", words)
            for annotation in objects_in(part.get("annotations")):
                _annotation(found, given, text, annotation if spans_fit else annotation | {"locations": None})
        found.describe(text, "body", body)
    return found.result()


def _read_as_xml(given: Input) -> Annotations:
    return _read(given, list(map(_as_json, read_xml(given.file).iter("document"))))


def _read_as_json(given: Input) -> Annotations:
    return _read(given, [document for _, value in given.json for document in _documents_in(as_list(value))])


def recognises(given: Input) -> bool:
    return (_recognises_json if looks_like_json(given.file) else _recognises_xml)(given)


def read(given: Input) -> Annotations:
    return (_read_as_json if looks_like_json(given.file) else _read_as_xml)(given)


FORMAT = Format(
    ("bioc",),
    "XML or JSON. The id is the infon `identifier`, one named after a vocabulary (`MESH`, `OMIM` …), or the one "
    "that `--concept-column` names.",
    read,
    recognises,
    suffixes=("xml", "bioc.xml", "bioc.json"),
    options=("concept_column", "score_column"),
)
