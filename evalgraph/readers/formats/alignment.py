"""OAEI's Alignment format. `entity1` is the text, and `entity2` the concept.

Checked against the OAEI Anatomy track's reference. Real alignments are often no valid RDF/XML, for their unqualified
attributes and a namespace with or without its `#`. So they are read as XML, by local names.
"""

import re
from dataclasses import replace
from xml.etree.ElementTree import Element

from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.rows import Annotations
from evalgraph.readers.syntax.xml_file import local_name, read_xml, root_name

_EQUIVALENCE = ("=", "Equivalence", "fr.inrialpes.exmo.align.impl.rel.EquivRelation")


def recognises(given: FileToRead) -> bool:
    head = given.file.head
    return root_name(given.file) in ("RDF", "Alignment") and bool(
        "/heterogeneity/alignment" in head and re.search(r"<(\w+:)?Alignment[\s>]", head)
    )


def _iri(entity: Element | None) -> str | None:
    """Return the IRI on the element or its only child. Anything deeper is a complex expression, not a concept."""
    if entity is None:
        return None
    holders = (entity, *entity) if len(entity) == 1 else (entity,)
    values = (value for one in holders for key, value in one.items() if local_name(key) in ("resource", "about"))
    return next(values, None) or (entity.text or "").strip() or None


def read(given: FileToRead) -> Annotations:
    found = given.collector()
    for number, cell in enumerate(read_xml(given.file).iterfind(".//{*}Cell"), 1):
        text, concept = (_iri(cell.find(f"{{*}}entity{side}")) for side in (1, 2))
        if not (text and concept):
            raise found.error(f"cell {number} does not name one entity on each side; complex alignments are not read.")
        relation = (cell.findtext("{*}relation") or "=").strip()
        reason = None if relation in _EQUIVALENCE else "other relation"
        found.add(
            text, concept, (cell.findtext("{*}measure") or "").strip(), reason=reason, more={"relation": relation}
        )
    result = found.result()
    return replace(result, reading=replace(result.reading, is_complete=True))


FORMAT = Format(
    ("alignment",),
    "OAEI's Alignment format: `entity1` is the text, `entity2` the concept and `measure` the score. Only the relation "
    "`=` counts. As in OAEI, a reference says that every other text of the study has no concept.",
    read,
    recognises,
)
