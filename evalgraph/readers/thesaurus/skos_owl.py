"""SKOS, OWL, and the RDF of MeSH and the GND. The file is streamed, and only the statements in use are kept."""

import re
from collections import defaultdict
from collections.abc import Iterator

import polars as pl
from pyoxigraph import Literal, NamedNode, QuadParser

from evalgraph.options.reading import ReadingOptions
from evalgraph.rdf.iris import NCIT_BASE, OBO_BASE, is_iri
from evalgraph.rdf.namespaces import DCT, OWL, RDF, RDFS, SKOS
from evalgraph.readers.files import InputFile
from evalgraph.readers.syntax.rdf import rdf_format, statements, syntax_of
from evalgraph.readers.thesaurus import gnd, mesh
from evalgraph.readers.thesaurus.declaration import ThesaurusFormat, each
from evalgraph.readers.thesaurus.facts import FACTS, Fact, Facts, facts_of, obo_codes, with_version
from evalgraph.readers.thesaurus.relations import IS_A, Link, Relations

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
    "namespace": [_OBO_IN_OWL + "hasOBONamespace"],
    "shorthand": [_OBO_IN_OWL + "shorthand"],
    "version": [OWL + "versionInfo", "http://purl.org/pav/version", DCT + "hasVersion", OWL + "versionIRI"],
    "property": [OWL + "onProperty"],
    "filler": [OWL + "someValuesFrom"],
}
for _further in (mesh.RDF_PROPERTIES, gnd.RDF_PROPERTIES):
    _PROPERTIES |= {kind: _PROPERTIES.get(kind, []) + iris for kind, iris in _further.items()}
_NAMED_IN_GND = "GND"  # a pseudo-type that stands for all GND classes
_RESTRICTIONS = ("property", "filler")
_WHOLE_TYPES = (OWL + "Ontology", SKOS + "ConceptScheme")
_TYPE = NamedNode(RDF + "type")
_CLASS_TYPES = (OWL + "Class", RDFS + "Class", OWL + "DeprecatedClass")
_NO_CONCEPTS = {OWL + "Thing", OWL + "Nothing", RDF + "nil"}

# Nodes are strings, with `_:` before a blank one. The third item is a literal's language or "", or None for a node.
_Statement = tuple[str, str, str | None]


def _node(term: object) -> str:
    return term.value if isinstance(term, NamedNode) else str(term)


def _collect(parser: QuadParser, with_restrictions: bool) -> tuple[dict[str, list[str]], dict[str, list[_Statement]]]:
    typed: dict[object, list[str]] = {
        NamedNode(iri): [] for iri in (SKOS + "Concept", *_CLASS_TYPES, *_WHOLE_TYPES, *mesh.RDF_TYPES)
    }
    wanted = {kind: iris for kind, iris in _PROPERTIES.items() if with_restrictions or kind not in _RESTRICTIONS}
    kept: dict[object, list[_Statement]] = {NamedNode(iri): [] for iris in wanted.values() for iri in iris}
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
    by_kind = {kind: [row for iri in wanted.get(kind, ()) for row in kept[NamedNode(iri)]] for kind in _PROPERTIES}
    named = [row[0] for iri in gnd.NAMES for row in kept[NamedNode(iri)]]
    return {_node(term): members for term, members in typed.items()} | {_NAMED_IN_GND: named}, by_kind


def _links(found: dict[str, list[_Statement]]) -> Iterator[Link]:
    """Named superclasses and `some` restrictions, also as members of the intersections that define a class."""
    members = defaultdict(list)
    for node, member, _ in found["member"]:
        members[node].append(member)
    properties, fillers = ({node: value for node, value, _ in found[kind]} for kind in _RESTRICTIONS)
    starts = [(concept, node, True) for concept, node, _ in found["parent"]]
    starts += ((concept, node, False) for concept, node, _ in found["equivalent"] if node.startswith("_:"))
    starts += ((child, parent, True) for parent, child, _ in found["child"])
    starts += ((concept, node, False) for concept, node, _ in found["member"] if not concept.startswith("_:"))
    for concept, start, is_stated in starts:
        pending, seen = [start], {start}
        while pending:
            node = pending.pop()
            if node in properties and is_iri(fillers.get(node, "")):
                yield Link(concept, properties[node], fillers[node], is_stated)
            elif node.startswith("_:"):
                pending += (member for member in members.get(node, ()) if member not in seen)
                seen.update(members.get(node, ()))
            elif node not in _NO_CONCEPTS:
                yield Link(concept, IS_A, node, is_stated)


def _relation_names(found: dict[str, list[_Statement]]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {relation: [] for _, relation, _ in found["property"]}
    for relation, name, _ in (*found["shorthand"], *found["label"]) if names else ():
        names.get(relation, []).append(name)
    return names


def _table(found: list[_Statement]) -> pl.DataFrame:
    columns = dict.fromkeys(("concept", "value", "language"), pl.String)
    return pl.DataFrame(list(zip(*found, strict=True)), columns, orient="col")


def _wordings(found: dict[str, list[_Statement]]) -> pl.DataFrame:
    """Labels and synonyms, also where they stand on a node of their own (SKOS-XL, early OBO in OWL)."""
    labels, synonyms, forms = (
        _table(found[kind]).with_columns(kind=pl.lit(kind)) for kind in ("label", "synonym", "wording")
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
        # Some NCIt releases wrap each synonym in XML.
        .with_columns(
            pl.coalesce(value.str.extract(r"^<.*?term-name>([^<]*)<"), value), pl.col("language").replace("", None)
        )
        .select(*FACTS)
    )


def _other_facts(found: dict[str, list[_Statement]]) -> Iterator[Fact]:
    stated = found | {"replaced_by": [*found["replaced_by"], *((old, new, None) for new, old, _ in found["replaces"])]}
    for kind in ("code", "alt_id", "replaced_by", "namespace"):
        for concept, value, language in stated[kind]:
            if language is not None or not value.startswith("_:"):  # A blank node names nothing.
                yield concept, kind, value, None
    for concept, value, _ in found["retired"]:
        if value.strip().casefold() in ("true", "1", "retired_concept"):
            yield concept, "retired", None, None


def _concepts(typed: dict[str, list[str]]) -> list[str]:
    """Return the concepts. Classes count only if there are no others, since they then describe the vocabulary."""
    others = [iri for kind in (SKOS + "Concept", *mesh.RDF_TYPES, _NAMED_IN_GND) for iri in typed[kind]]
    return others or [iri for kind in _CLASS_TYPES for iri in typed[kind] if iri not in _NO_CONCEPTS]


def read(file: InputFile, options: ReadingOptions) -> Facts:
    # NCIt has millions of restrictions. Unless they are asked for, only the OBO Foundry's part_of is of use.
    with_restrictions = bool(options.parent_relation) or OBO_BASE in file.head
    with statements(file, syntax_of(file), skip_axioms=True) as parser:
        typed, found = _collect(parser, with_restrictions)
        prefixes = parser.prefixes
    declared = facts_of((iri, "concept", None, None) for iri in dict.fromkeys(_concepts(typed)))
    links = Relations(list(_links(found)), _relation_names(found))
    parts = [declared, _wordings(found), facts_of(links.facts(options.parent_relation)), facts_of(_other_facts(found))]
    parts.append(facts_of((iri, "retired", None, None) for iri in typed[OWL + "DeprecatedClass"]))
    parts.append(facts_of((namespace, "prefix", prefix, None) for prefix, namespace in prefixes.items() if prefix))
    if any(map(typed.get, mesh.RDF_TYPES)):
        tables = {
            kind: _table(found[kind]).with_columns(pl.col("language").replace("", None)) for kind in mesh.RDF_PROPERTIES
        }
        parts += mesh.rdf_facts(tables)
    wholes = {iri for kind in _WHOLE_TYPES for iri in typed[kind]}
    version = next((value for whole, value, _ in found["version"] if whole in wholes), None)
    facts = pl.concat([*parts, obo_codes(declared)]).filter(~pl.col("concept").str.starts_with("_:")).cast(FACTS)
    return Facts(facts, with_version(version), links.relations)


def recognises(file: InputFile) -> bool:
    return bool(rdf_format(file) or file.suffix in ("owl", "rdf", "xml") or re.match(r"\s*<[?!]", file.head))


FORMAT = ThesaurusFormat(
    ("rdf",),
    "SKOS, SKOS-XL or OWL in RDF/XML, Turtle, N-Triples, N-Quads, TriG, N3 or JSON-LD. The concepts are the "
    "`skos:Concept`s or, in a file without any, the named classes. Parents inside `owl:equivalentClass` count. "
    "Also MeSH RDF, and the GND with all four kinds of its broader terms.",
    each(read),
    recognises,
    suffixes=("owl", "skos"),
    options=("parent_relation", "keep_triples"),
)
