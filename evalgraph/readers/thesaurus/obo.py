"""The OBO flat file format. Imports are not followed, and a parent may lie outside the file.

Checked against the Gene Ontology and the Human Phenotype Ontology.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.files import InputFile
from evalgraph.readers.thesaurus.declaration import ThesaurusFormat, each
from evalgraph.readers.thesaurus.facts import Fact, Facts, facts_of, obo_iri, with_version
from evalgraph.readers.thesaurus.relations import IS_A, Link, Relations

_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"')
# A value ends at a comment or at trailing modifiers such as {source="x"}.
_TRAILER = re.compile(r'\s+!\s.*$|\s+\{[^{}]*="[^{}]*\}\s*(!.*)?$')
# A link with these modifiers holds only in some context, such as one species.
_CONDITION = re.compile(r'(?:[^"!]|"(?:[^"\\]|\\.)*")*?[{,]\s*gci_(relation|filler)\s*=')
_ESCAPES = {"n": "\n", "t": "\t", "W": " "}
_Stanza = list[tuple[int, str, str]]


def recognises(file: InputFile) -> bool:
    return file.suffix == "obo" or re.search(r"^(format-version:|\[Term\])", file.head, re.M) is not None


def _unescape(value: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), value) if "\\" in value else value


def _stanzas(file: InputFile) -> Iterator[tuple[str, int, _Stanza]]:
    kind, start = "header", 1
    stanza: _Stanza = []
    for number, line in file.lines():
        line = line.strip()
        if line.startswith("["):
            yield kind, start, stanza
            kind, start, stanza = line.casefold(), number, []
        elif not line.startswith("!"):
            tag, _, value = line.partition(":")
            if not value.strip() and not line.endswith(":"):
                raise file.error("this is not `tag: value`; the file may be cut off, or not OBO.", number)
            if value.strip():
                stanza.append((number, tag.strip(), value.strip()))
    yield kind, start, stanza


def _term(concept: str, stanza: _Stanza, idspaces: dict[str, str], links: Relations) -> Iterator[Fact]:
    yield concept, "concept", None, None
    for _, tag, value in stanza:
        first, *others = value.split(maxsplit=2)
        if tag in ("is_a", "relationship") and "gci_" in value and _CONDITION.match(value):
            continue
        if tag == "id":
            yield concept, "code", first, None
        elif tag == "name":
            yield concept, "label", _unescape(_TRAILER.sub("", value)), None
        elif tag.endswith("synonym") and (quoted := _QUOTED.match(value)):
            yield concept, "synonym", _unescape(quoted[1]), None
        elif tag == "alt_id":
            yield concept, "alt_id", first, None
        # `intersection_of: ID` names the genus; with a relation before the id it names something else.
        elif tag == "is_a" or (tag == "intersection_of" and (not others or others[0][0] in "!{")):
            links.all.append(Link(concept, IS_A, obo_iri(first, idspaces), tag == "is_a"))
        elif tag in ("relationship", "intersection_of") and others:
            with suppress(ValueError):  # few relations are followed, so one to an odd id is no reason to refuse
                links.all.append(Link(concept, first, obo_iri(others[0], idspaces), tag == "relationship"))
        elif tag == "namespace":
            yield concept, "namespace", first, None
        elif tag == "replaced_by":
            yield concept, "replaced_by", obo_iri(first, idspaces), None
        elif tag == "is_obsolete" and first.casefold() == "true":
            yield concept, "retired", None, None


def read(file: InputFile, options: ReadingOptions) -> Facts:
    idspaces: dict[str, str] = {}
    facts: list[Fact] = []
    links, version = Relations(), None
    for kind, line, stanza in _stanzas(file):
        if kind == "header":
            declared = (value.split() for _, tag, value in stanza if tag == "idspace")
            idspaces = {words[0]: words[1] for words in declared if len(words) > 1}
            version = next((value for _, tag, value in stanza if tag == "data-version"), None)
        elif kind == "[typedef]":
            names = [_TRAILER.sub("", value) for _, tag, value in stanza if tag in ("id", "name", "xref")]
            links.names |= dict.fromkeys(names[:1], names)
        elif kind == "[term]":
            ids = [value.split()[0] for _, tag, value in stanza if tag == "id"]
            if len(ids) != 1:
                raise file.error(f"this term has {len(ids)} `id:` lines; give it one.", line)
            try:
                facts.extend(_term(obo_iri(ids[0], idspaces), stanza, idspaces, links))
            except ValueError as error:
                raise file.error(f"an id in this term makes no valid IRI ({error}); correct it.", line) from error
    return Facts(facts_of(facts + links.facts(options.parent_relation)), with_version(version), links.relations)


FORMAT = ThesaurusFormat(
    ("obo",),
    "Terms. Imports are not followed, and a link with `gci_relation`, which holds only under a condition, is left out.",
    each(read),
    recognises,
    suffixes=("obo",),
    options=("parent_relation",),
)
