"""BioC, as XML or JSON.

Checked against PubTator3's own output, the BioCreative V CDR corpus, and INCEpTION's `CasToBioC.java`.
"""

import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

from evalgraph.readers.fields.names import CONCEPT_ID_NAMES
from evalgraph.readers.formats.bioc_offsets import Offsets, Passage, place
from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.rows import UNLINKED, Annotations, Collector
from evalgraph.readers.syntax.json_file import as_list, looks_like_json, objects_in
from evalgraph.readers.syntax.xml_file import read_xml
from evalgraph.readers.tables.header import fold

_ID_INFONS = ["identifier", "id", "normalizedid", *CONCEPT_ID_NAMES]
# An infon may also be named after its vocabulary. MeSH ids are told by their shape, and need no prefix.
_VOCABULARIES = {"mesh": "", "msh": ""} | {
    name.lower(): f"{name}:"
    for name in ("OMIM", "NCBIGene", "NCBITaxonomy", "CHEBI", "UMLS", "NCIT", "GO", "HP", "DOID", "UniProt")
}


def _recognises_xml(given: FileToRead) -> bool:
    return re.match(r"\s*(<[?!][^<]*)*<(collection|document)[\s>]", given.file.head) is not None


def _documents_in(value: Any) -> Iterator[dict[str, Any]]:
    for item in objects_in(value):
        yield from [item] if "passages" in item else _documents_in(item.get("documents") or item.get("PubTator3"))


def _recognises_json(given: FileToRead) -> bool:
    """Return whether the JSON is BioC. BigBio's records have passages too, but also a top-level `entities`."""
    documents = [one for one in _documents_in(given.json[0][1]) if "entities" not in one]
    parts = (part for one in documents for part in (one, *objects_in(one["passages"])))
    return any(part.keys() & {"infons", "annotations", "sentences"} for part in parts)


def _as_json(element: Element) -> dict[str, Any]:
    """Convert a BioC XML element to the JSON form. Infons become a list, since XML may repeat a key."""
    return {
        **{name: element.findtext(name) for name in ("id", "offset", "text")},
        "infons": [{infon.get("key", ""): infon.text} for infon in element.findall("infon")],
        "locations": [location.attrib for location in element.findall("location")],
        **{f"{name}s": list(map(_as_json, element.findall(name))) for name in ("passage", "sentence", "annotation")},
    }


def _infons(holder: dict[str, Any]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for key, values in (item for held in objects_in(holder.get("infons")) for item in held.items()):
        found.setdefault(key, []).extend(str(value).strip() for value in as_list(values) if value is not None)
    return {key: values for key, values in found.items() if values}


def _concepts(infons: dict[str, list[str]], chosen: str | None) -> list[tuple[str, str]]:
    """Return (folded infon name, concept) pairs: from the chosen infon, an id infon, or those of vocabularies."""
    filled = {key: [value for value in values if value not in ("", "-")] for key, values in infons.items()}
    if key := next(filter(filled.get, [fold(chosen)] if chosen else _ID_INFONS), None):
        return [(key, value) for value in filled[key]]
    prefixes = {} if chosen else _VOCABULARIES
    return [
        (name, part if ":" in part or part == "-1" else prefix + part)
        for name, prefix in prefixes.items()
        for value in filled.get(name, ())
        for part in value.split("|")
    ]


def _annotation(found: Collector, given: FileToRead, text: object, annotation: dict[str, Any], spans: Offsets) -> None:
    written = _infons(annotation)
    names = {fold(key): key for key in written}
    infons = {name: written[key] for name, key in names.items()}
    concepts, chosen = _concepts(infons, given.options.one_concept_column), given.options.score_column
    if not concepts:
        found.pass_over(UNLINKED)
    score = next((name for name in ([fold(chosen)] if chosen else ["score", "confidence"]) if name in infons), "")
    for role, name in (*(("concept", name) for name, _ in concepts), *[("score", score)] * bool(score)):
        found.uses(role, names[name])
    for _, concept in concepts or [("", "")]:
        found.add(
            text,
            concept,
            infons[score][0] if score else None,
            spans=spans,
            words=annotation.get("text"),
            entity_type=infons["type"][0] if "type" in infons else None,
            # The CDR corpus repeats each part of a composite mention, and its scorer passes over those.
            is_part=infons.get("compositerole") == ["IndividualMention"],
            more={key: values[0] for key, values in written.items()},
        )


def _part(found: Collector, holder: dict[str, Any]) -> Passage:
    def words(of: dict[str, Any]) -> str:
        return of["text"] if isinstance(of.get("text"), str) else ""

    def offsets(annotation: dict[str, Any]) -> Offsets:
        spans = (found.span(one.get("offset"), one.get("length")) for one in objects_in(annotation.get("locations")))
        return list(filter(None, spans))

    start, _ = found.span(holder.get("offset") or 0, 0) or (0, 0)
    return Passage(start, words(holder), [(offsets(one), words(one)) for one in objects_in(holder.get("annotations"))])


def _document(found: Collector, given: FileToRead, document: dict[str, Any]) -> None:
    # PubTator3 gives a full text the PMC number as its id, and everything else the PMID.
    text = document.get("pmid") or document.get("id") or given.text
    if document.get("pmid") and str(text) != str(document.get("id")):
        found.uses("text", "pmid")
    found.add(text)
    passages = objects_in(document.get("passages"))
    holders = [document, *(one for passage in passages for one in (passage, *objects_in(passage.get("sentences"))))]
    body, spans = place([_part(found, holder) for holder in holders])
    annotations = (annotation for holder in holders for annotation in objects_in(holder.get("annotations")))
    for annotation, offsets in zip(annotations, spans, strict=True):
        _annotation(found, given, text, annotation, offsets)
    for holder in holders:
        if not {"title", "front"}.isdisjoint(_infons(holder).get("type", ())):
            found.describe(text, "title", holder.get("text"))
    found.describe(text, "body", body)


def _read(given: FileToRead, documents: list[dict[str, Any]]) -> Annotations:
    found = given.collector()
    for document in documents:
        _document(found, given, document)
    return found.result()


def _read_as_xml(given: FileToRead) -> Annotations:
    root = read_xml(given.file)
    documents = list(map(_as_json, root.iter("document")))
    if len(documents) == 1 and documents[0]["id"] and documents[0]["id"] == root.findtext("key"):
        documents[0]["id"] = given.own_text  # INCEpTION writes the annotator's name in both places
    for document in documents if root.findtext("source") == "PubTator" else ():
        pmids = (_infons(passage).get("article-id_pmid") for passage in document["passages"])
        document["pmid"] = next(filter(None, pmids), [None])[0]
    return _read(given, documents)


def _read_as_json(given: FileToRead) -> Annotations:
    return _read(given, [document for _, value in given.json for document in _documents_in(as_list(value))])


def recognises(given: FileToRead) -> bool:
    return (_recognises_json if looks_like_json(given.file) else _recognises_xml)(given)


def read(given: FileToRead) -> Annotations:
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
