"""Taking an id apart, so that the IRIs and prefixes that different sites give one vocabulary compare as equal.

The sites' patterns and the prefixes' variants are those that the Bioregistry lists.
"""

import re

from evalgraph.rdf.iris import OBO_BASE, is_iri, local_name, without_brackets

_NCIT_SPELLING = re.compile(
    r"(?:https?://\S+/(?:Thesaurus\.owl#|obo/NCIT_|ontology/NCIT/|ncit[:/]|ncit\.owl#)|(?:obo:)?NCIT[:_]"
    r"|NCI[:_]|Thesaurus:|NCI_?Thesaurus:|https?://\S+[#/]NCI_(?=C\d+$))(\S+)",
    re.IGNORECASE,
)
_CURIE = re.compile(r"([A-Za-z][\w.-]*):(\S+)")
OBO_NAME = re.compile(r"([A-Za-z][A-Za-z0-9]*)_(\S+)")
# Each of these gives a vocabulary's prefix and a code.
_SITES = (
    r"purl\.bioontology\.org/ontology/([\w-]+)/([^/#]+)",
    # The older form repeats a prefix that is part of the id, as in identifiers.org/go/GO:0008150.
    r"(?:identifiers\.org|bioregistry\.io|n2t\.net|bio2rdf\.org)/(?:[\w.-]+/)?([\w.-]+)(?::|%3A)([^/#]+)",
    r"identifiers\.org/([\w.-]+)/([^/#]+)",
    r"id\.nlm\.nih\.gov/(mesh)/(?:\d{4}/)?([^/#]+?)(?:\.html)?",
    r"(mesh)b\.nlm\.nih\.gov/record/ui\?ui=(\w+)",
    r"(snomed)\.info/(?:sct/(?:\d+/(?:version/\d+/)?id/)?|id/)([^/#]+)",
    r"(?:uts\.nlm\.nih\.gov/uts|linkedlifedata\.com/resource)/(umls)/(?:concept|id)/([^/#]+)",
    r"(?:ebi\.ac\.uk/efo|orpha\.net/ORDO)/([A-Za-z]+)_(\d+)",
    r"[^#]+[/=]((?-i:[A-Z]+)):(\d{4,})",  # A browser's page ends in the CURIE.
)
_AT_A_SITE = re.compile(rf"https?://(?:www\.)?(?:{'|'.join(_SITES)})", re.IGNORECASE)
# UMLS and BioPortal name a translation by its language, as in MSHFRE. It has the same codes.
_VOCABULARY = re.compile(
    r"(?P<mesh>msh([a-z]{3})?|mesh(\.\d{4})?)|(?P<snomedct>(snomed([_-]?ct)?(_us)?|sct(id|spa)?)(_\d{4}_\d\d?_\d\d)?)"
    r"|(?P<umls>umls[._]cui)|(?P<icd10cm>icd[_-]?10[_-]?cm)"
)


def vocabulary(prefix: str) -> str:
    """Return one spelling for all variants of a prefix, such as `mesh` for `MSH`."""
    known = _VOCABULARY.fullmatch(folded := prefix.casefold())
    return (known and known.lastgroup) or folded


def ncit_code(written: str) -> str | None:
    """The code in any of NCIt's prefixed spellings."""
    ncit = _NCIT_SPELLING.fullmatch(without_brackets(written))
    return ncit[1] if ncit else None


def namespace_and_code(identifier: str) -> tuple[str, str]:
    """An id as namespace (or prefix, or nothing) and bare code."""
    if ncit := _NCIT_SPELLING.fullmatch(identifier):
        return "ncit", ncit[1]
    if identifier.startswith(OBO_BASE) and (obo := OBO_NAME.fullmatch(identifier.removeprefix(OBO_BASE))):
        return vocabulary(obo[1]), obo[2]
    if hosted := _AT_A_SITE.fullmatch(identifier):
        prefix, code = filter(None, hosted.groups())
        # BioPortal, too, may repeat the prefix.
        return vocabulary(prefix), re.sub(rf"(?i)^{re.escape(prefix)}(:|%3A|_)", "", code)
    if is_iri(identifier):
        name = local_name(identifier)
        if name == identifier:  # a URN
            name = identifier.rpartition(":")[2]
        return identifier[: len(identifier) - len(name)].replace("https://", "http://", 1), name
    if curie := _CURIE.fullmatch(identifier):
        return vocabulary(curie[1]), curie[2]
    return "", identifier
