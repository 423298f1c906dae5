"""JSON-LD without the network: the one remote context that annotations need is built in."""

import json
import re

from evalgraph.rdf.namespaces import DCT, PREFIXES
from evalgraph.readers.files import InputFile
from evalgraph.readers.syntax.json_file import check_nesting

_CONTEXT_URL = re.compile(r"""("@context"\s*:\s*(?:\[[^\]]*?)?)"https?://www\.w3\.org/ns/anno\.jsonld\"""")
_PREFIXES = {
    **{prefix: PREFIXES[prefix] for prefix in ("oa", "rdf", "rdfs", "skos")},
    "as": "http://www.w3.org/ns/activitystreams#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "dcterms": DCT,
    "foaf": "http://xmlns.com/foaf/0.1/",
}
_LINKS = {
    **{key: f"oa:has{key.capitalize()}" for key in ("body", "target", "source", "selector", "state", "scope")},
    **{key: f"as:{key}" for key in ("first", "next", "generator")},
    "creator": "dcterms:creator",
}
# The Web Annotation context, as far as it bears on who tagged what. Its other terms fall into oa: by name.
_WEB_ANNOTATION = json.dumps(
    {
        "@vocab": _PREFIXES["oa"],
        **_PREFIXES,
        **{key: {"@id": iri, "@type": "@id"} for key, iri in _LINKS.items()},
        "items": {"@id": "as:items", "@type": "@id", "@container": "@list"},
        "motivation": {"@id": "oa:motivatedBy", "@type": "@vocab"},
        "purpose": {"@id": "oa:hasPurpose", "@type": "@vocab"},
        "id": "@id",
        "type": "@type",
        "value": "rdf:value",
        "label": "rdfs:label",
        "name": "foaf:name",
        "format": "dc:format",
        "created": "dcterms:created",
    }
)


def self_contained(file: InputFile, text: str) -> str:
    check_nesting(file, text)
    text = _CONTEXT_URL.sub(lambda match: match[1] + _WEB_ANNOTATION, text)
    if remote := re.search(r'"@context"\s*:\s*\[?\s*"([^"]*)"', text):
        raise file.error(
            f"its context {remote[1][:200]} is not fetched; paste that into the file, or save it as Turtle."
        )
    return text
