"""How the ids that users write become IRIs, and how IRIs are shown again."""

import re
import unicodedata
from urllib.parse import quote, unquote

from pyoxigraph import NamedNode

TEXT_BASE = "urn:evalgraph:text:"
CONCEPT_BASE = "urn:evalgraph:concept:"
NCIT_BASE = "http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl#"
OBO_BASE = "http://purl.obolibrary.org/obo/"

_IRI = re.compile(r"<.*>$|https?://|urn:", re.IGNORECASE | re.DOTALL)


def is_iri(written: str) -> bool:
    """Whether the id is meant as an IRI, valid or not."""
    return _IRI.match(written) is not None


def without_brackets(written: str) -> str:
    return written[1:-1] if written.startswith("<") and written.endswith(">") else written


def to_iri(written: str, base: str) -> str:
    """The IRI that stands for an id. Raises ValueError for an id that is a broken IRI."""
    if is_iri(written):
        return NamedNode(without_brackets(written)).value
    # macOS spells accents in file names as two characters, and most other programs as one.
    return base + quote(written if written.isascii() else unicodedata.normalize("NFC", written), safe="")


def shown_concept(iri: str) -> str:
    """The id as written if evalgraph made the IRI from it, else the IRI."""
    return unquote(iri.removeprefix(CONCEPT_BASE)) if iri.startswith(CONCEPT_BASE) else iri


def local_name(iri: str) -> str:
    """What follows the last `#` or `/`."""
    return iri[max(iri.rfind("#"), iri.rfind("/")) + 1 :]
