"""SKOS and OWL. The file is streamed and only the statements that evalgraph uses are kept."""

import re
from collections import defaultdict
from collections.abc import Iterator

import polars as pl
from pyoxigraph import Literal, NamedNode, QuadParser

from evalgraph.options.reading import ReadingOptions
from evalgraph.rdf.iris import NCIT_BASE, OBO_BASE
from evalgraph.rdf.namespaces import DCT, OWL, RDF, RDFS, SKOS
from evalgraph.readers.files import InputFile
from evalgraph.readers.syntax.rdf import rdf_format, statements, syntax_of
from evalgraph.readers.thesaurus.declaration import ThesaurusFormat
from evalgraph.readers.thesaurus.facts import FACTS, Fact, Facts, facts_of

_OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
_SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"


def _ncit(*names: str) -> list[str]:
    return [base + name for name in names for base in (NCIT_BASE, OBO_BASE + "NCIT_")]


# Within a kind, the earlier property is preferred.
_PROPERTIES = {
    "label": [SKOS + "prefLabel", _SKOS_XL + "prefLabel", *_ncit("P108", "Preferred_Name"), RDFS + "label"],
    "synonym": [
        *(base + name for base in (SKOS, _SKOS_XL) for name in ("altLabel", "hiddenLabel")),
        *(f"{_OBO_IN_OWL}has{scope}Synonym" for scope in ("Exact", "Related", "Broad", "Narrow", "")),
        *_ncit("P90", "Synonym"),
    ],
    "code": [SKOS + "notation", *_ncit("NHC0", "code"), _OBO_IN_OWL + "id"],
    "alt_id": [_OBO_IN_OWL + "hasAlternativeId", *_ncit("P366")],
    "parent": [SKOS + "broader", RDFS + "subClassOf"],
    "child": [SKOS + "narrower"],
    "replaced_by": [DCT + "isReplacedBy", OBO_BASE + "IAO_0100001"],
    "replaces": [DCT + "replaces"],
    "retired": [OWL + "deprecated", *_ncit("P310", "Concept_Status")],
    "wording": [_SKOS_XL + "literalForm"],
    "equivalent": [OWL + "equivalentClass"],
    "member": [OWL + "intersectionOf", RDF + "first", RDF + "rest"],
}
_TYPE = NamedNode(RDF + "type")
_CLASS_TYPES = (OWL + "Class", RDFS + "Class", OWL + "DeprecatedClass")
_NO_CONCEPTS = {OWL + "Thing", OWL + "Nothing", RDF + "nil"}
_OBO_ID = re.escape(OBO_BASE) + r"([A-Za-z][A-Za-z0-9]*)_([^/#]+)$"

# Nodes are kept as strings, with `_:` before a blank one; the third item is a literal's language or "".
_Statement = tuple[str, str, str | None]


def _node(term: object) -> str:
    return term.value if isinstance(term, NamedNode) else str(term)


def _collect(parser: QuadParser) -> tuple[dict[str, list[str]], dict[str, list[_Statement]]]:
    typed: dict[object, list[str]] = {NamedNode(iri): [] for iri in (SKOS + "Concept", *_CLASS_TYPES)}
    kept: dict[object, list[_Statement]] = {NamedNode(iri): [] for iris in _PROPERTIES.values() for iri in iris}
    types = kept[_TYPE] = list[_Statement]()
    for quad in parser:
        target = kept.get(quad.predicate)
        if target is None:
            continue
        value = quad.object
        if target is types:
            members = typed.get(value)
            if members is not None and isinstance(subject := quad.subject, NamedNode):
                members.append(subject.value)
        elif isinstance(value, Literal):
            target.append((_node(quad.subject), value.value, value.language or ""))
        else:
            target.append((_node(quad.subject), _node(value), None))
    by_kind = {kind: [row for iri in iris for row in kept[NamedNode(iri)]] for kind, iris in _PROPERTIES.items()}
    return {_node(term): members for term, members in typed.items()}, by_kind


def _parents(found: dict[str, list[_Statement]]) -> Iterator[Fact]:
    """Named superclasses, and the named members of the intersections that define a class."""
    members = defaultdict(list)
    for node, member, _ in found["member"]:
        members[node].append(member)
    defined = [(c, node, None) for c, node, _ in found["equivalent"] if node.startswith("_:")]
    inverse = [(child, parent, None) for parent, child, _ in found["child"]]
    direct = [(concept, node, None) for concept, node, _ in found["member"] if not concept.startswith("_:")]
    for concept, start, _ in (*found["parent"], *defined, *inverse, *direct):
        pending, seen = [start], {start}
        while pending:
            node = pending.pop()
            if node.startswith("_:"):
                pending += (member for member in members.get(node, ()) if member not in seen)
                seen.update(members.get(node, ()))
            elif node not in _NO_CONCEPTS:
                yield concept, "parent", node, None


def _wordings(found: dict[str, list[_Statement]]) -> pl.DataFrame:
    """Labels and synonyms, also where they stand on a node of their own (SKOS-XL, early OBO in OWL)."""
    columns = dict.fromkeys(("concept", "value", "language"), pl.String)
    labels, synonyms, forms = (
        pl.DataFrame(list(zip(*found[kind], strict=True)), columns, orient="col").with_columns(kind=pl.lit(kind))
        for kind in ("label", "synonym", "wording")
    )
    nodes = pl.concat([labels, forms]).drop_nulls().select(value="concept", worded="value", spoken="language")
    is_node, value = pl.col("language").is_null(), pl.col("value")
    return (
        pl.concat([labels, synonyms])
        .join(nodes, on="value", how="left", maintain_order="left_right")
        .with_columns(
            value=pl.when(is_node).then("worded").otherwise(value), language=pl.coalesce("language", "spoken")
        )
        .drop_nulls("value")
        # NCIt's middle years wrap each synonym in XML.
        .with_columns(
            pl.coalesce(value.str.extract(r"^<.*?term-name>([^<]*)<"), value), pl.col("language").replace("", None)
        )
        .select(*FACTS)
    )


def _other_facts(found: dict[str, list[_Statement]]) -> Iterator[Fact]:
    for kind in ("code", "alt_id", "replaced_by"):
        yield from ((concept, kind, value, None) for concept, value, _ in found[kind])
    yield from ((old, "replaced_by", new, None) for new, old, _ in found["replaces"])
    for concept, value, _ in found["retired"]:
        if value.strip().casefold() in ("true", "1", "retired_concept"):
            yield concept, "retired", None, None


def read(file: InputFile, options: ReadingOptions) -> Facts:
    with statements(file, syntax_of(file), skip_axioms=True) as parser:
        typed, found = _collect(parser)
        prefixes = parser.prefixes
    # A SKOS file's classes describe the vocabulary itself, and are no concepts of it.
    concepts = typed[SKOS + "Concept"] or [
        iri for kind in _CLASS_TYPES for iri in typed[kind] if iri not in _NO_CONCEPTS
    ]
    declared = facts_of((iri, "concept", None, None) for iri in dict.fromkeys(concepts))
    parts = [declared, _wordings(found), facts_of(_parents(found)), facts_of(_other_facts(found))]
    parts.append(facts_of((iri, "retired", None, None) for iri in typed[OWL + "DeprecatedClass"]))
    parts.append(facts_of((namespace, "prefix", prefix, None) for prefix, namespace in prefixes.items() if prefix))
    obo_codes = declared.filter(pl.col("concept").str.contains("^" + _OBO_ID)).with_columns(
        kind=pl.lit("code"), value=pl.col("concept").str.replace(_OBO_ID, "${1}:${2}")
    )
    return Facts(pl.concat([*parts, obo_codes]).filter(~pl.col("concept").str.starts_with("_:")).cast(FACTS))


def recognises(file: InputFile) -> bool:
    return bool(rdf_format(file) or file.suffix in ("owl", "rdf", "xml") or re.match(r"\s*<[?!]", file.head))


FORMAT = ThesaurusFormat(
    ("rdf",),
    "SKOS, SKOS-XL or OWL in RDF/XML, Turtle, N-Triples, N-Quads, TriG, N3 or JSON-LD. The concepts are the "
    "`skos:Concept`s or, in a file without any, the named classes. Parents inside `owl:equivalentClass` count.",
    read,
    recognises,
    suffixes=("owl", "skos"),
    options=("keep_triples",),
)
