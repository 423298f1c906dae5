"""Small made-up files in the layouts of the field's thesauri and annotation tools."""

import json


def _descriptor(code, name, trees, *terms):
    return f"""<DescriptorRecord DescriptorClass = "1"><DescriptorUI>{code}</DescriptorUI>
<DescriptorName><String>{name}</String></DescriptorName>
<SeeRelatedList><SeeRelatedDescriptor><DescriptorReferredTo><DescriptorUI>D9</DescriptorUI></DescriptorReferredTo></SeeRelatedDescriptor></SeeRelatedList>
<TreeNumberList>{"".join(f"<TreeNumber>{tree}</TreeNumber>" for tree in trees)}</TreeNumberList>
<ConceptList><Concept><TermList>{"".join(f"<Term><String>{term}</String></Term>" for term in (name, *terms))}</TermList></Concept></ConceptList>
</DescriptorRecord>"""


MESH_DESCRIPTORS = f"""<?xml version="1.0"?>
<!DOCTYPE DescriptorRecordSet SYSTEM "nlmdescriptorrecordset.dtd">
<DescriptorRecordSet LanguageCode = "eng">
{_descriptor("D3", "Blue Fever", ["C01.1", "C02.7"], "Fever, Blue")}
{_descriptor("D1", "Fevers", ["C01"])}
{_descriptor("D2", "Colour Changes", ["C02"])}
</DescriptorRecordSet>"""
MESH_SUPPLEMENT = """<SupplementalRecordSet><SupplementalRecord><SupplementalRecordUI>C4</SupplementalRecordUI>
<SupplementalRecordName><String>Azure syndrome</String></SupplementalRecordName>
<HeadingMappedToList><HeadingMappedTo><DescriptorReferredTo><DescriptorUI>*D3</DescriptorUI></DescriptorReferredTo></HeadingMappedTo></HeadingMappedToList>
<IndexingInformationList><IndexingInformation><DescriptorReferredTo><DescriptorUI>D1</DescriptorUI></DescriptorReferredTo></IndexingInformation></IndexingInformationList>
</SupplementalRecord></SupplementalRecordSet>"""


def _rf2(columns, *rows):
    lines = [f"id effectiveTime active moduleId {columns}", *rows]
    return "".join(line.replace(" ", "\t").replace("_", " ") + "\r\n" for line in lines)


_NAME, _SYNONYM, _PREFERRED = "900000000000003001", "900000000000013009", "900000000000548007"
_RELATIONSHIP = "sourceId destinationId relationshipGroup typeId characteristicTypeId modifierId"
RF2 = {
    "Snapshot/Terminology/sct2_Concept_Snapshot_XX.txt": _rf2(
        "definitionStatusId", "101 20250101 1 9 9", "102 20260101 1 9 9", "103 20250701 0 9 9", "104 20250101 1 9 9"
    ),
    "Snapshot/Terminology/sct2_Description_Snapshot-en_XX.txt": _rf2(
        "conceptId languageCode typeId term caseSignificanceId",
        f"201 20250101 1 9 101 en {_NAME} Water_body_(environment) 9",
        f'202 20250101 1 9 102 en {_NAME} "Pond"_(environment) 9',
        f"203 20250101 1 9 102 en {_SYNONYM} Mere 9",
        f"204 20250101 1 9 102 en {_SYNONYM} Pond 9",
        f"205 20250101 0 9 102 en {_SYNONYM} Puddle 9",
    ),
    "Snapshot/Terminology/sct2_Relationship_Snapshot_XX.txt": _rf2(
        _RELATIONSHIP,
        "301 20250101 1 9 102 101 0 116680003 9 9",
        "302 20250101 0 9 104 101 0 116680003 9 9",
        "303 20250101 1 9 102 104 0 363698007 9 9",
    ),
    "Snapshot/Terminology/sct2_StatedRelationship_Snapshot_XX.txt": _rf2(
        _RELATIONSHIP, "304 20250101 1 9 104 102 0 116680003 9 9"
    ),
    "Snapshot/Refset/der2_cRefset_LanguageSnapshot-en_XX.txt": _rf2(
        "refsetId referencedComponentId acceptabilityId",
        f"a-1 20250101 1 9 900000000000508004 203 {_PREFERRED}",
        f"a-2 20250101 1 9 900000000000509007 204 {_PREFERRED}",
        f"a-3 20250101 1 9 900000000000509007 202 {_PREFERRED}",
    ),
    "Snapshot/Refset/der2_cRefset_AssociationSnapshot_XX.txt": _rf2(
        "refsetId referencedComponentId targetComponentId",
        "b-1 20250701 1 9 900000000000527005 103 102",
        "b-2 20250701 1 9 900000000000523009 103 101",
    ),
    "Full/Terminology/sct2_Concept_Full_XX.txt": _rf2("definitionStatusId", "103 20250701 0 9 9", "103 20200101 1 9 9"),
    "release_package_information.json": "{}",
}

GND = """@prefix gndo: <https://d-nb.info/standards/elementset/gnd#> . @prefix g: <https://d-nb.info/gnd/> .
g:1-1 a gndo:SubjectHeadingSensoStricto ; gndo:gndIdentifier "1-1" ; gndo:preferredNameForTheSubjectHeading "Teich" .
g:2-X a gndo:NaturalGeographicUnit ; gndo:preferredNameForThePlaceOrGeographicName "Blauer Teich" ;
    gndo:variantNameForThePlaceOrGeographicName "Blauteich" ; gndo:broaderTermInstantial g:1-1 ; gndo:relatedTerm g:1-1 ;
    <https://d-nb.info/standards/elementset/dnb#deprecatedUri> "https://d-nb.info/gnd/3-3" .
"""

_OBO = "http://purl.obolibrary.org/obo/"
# A tail is a thing, is part of a kite, and is tied to a string.
KITES = {
    "kites.obo": "format-version: 1.2\ndata-version: 2026-01\n"
    + "".join(f"\n[Term]\nid: XO:{n}\n" for n in (1, 2, 4))
    + "\n[Term]\nid: XO:3\nis_a: XO:1\nis_a: owl:Thing\nrelationship: part_of XO:2 ! kite\nrelationship: XO:9 XO:4\n"
    "\n[Typedef]\nid: XO:9\nname: tied to\n",
    "kites.ttl": f"""@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix o: <{_OBO}> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
o:xo.owl a owl:Ontology ; owl:versionInfo "2026-01" . o:XO_9 rdfs:label "tied to" ; owl:versionInfo "7" .
o:XO_1 a owl:Class . o:XO_2 a owl:Class . o:XO_4 a owl:Class .
o:XO_3 a owl:Class ; rdfs:subClassOf o:XO_1, owl:Thing, [ owl:onProperty o:BFO_0000050 ; owl:someValuesFrom o:XO_2 ],
    [ owl:onProperty o:XO_9 ; owl:someValuesFrom o:XO_4 ] .
""",
    "kites.json": json.dumps(
        {
            "graphs": [
                {
                    "meta": {"version": "2026-01"},
                    "nodes": [
                        *({"id": f"{_OBO}XO_{n}", "type": "CLASS"} for n in (1, 2, 3, 4)),
                        {"id": f"{_OBO}XO_9", "type": "PROPERTY", "lbl": "tied to"},
                    ],
                    "edges": [
                        {"sub": f"{_OBO}XO_3", "pred": relation, "obj": f"{_OBO}XO_{n}"}
                        for relation, n in (("is_a", 1), (f"{_OBO}BFO_0000050", 2), (f"{_OBO}XO_9", 4))
                    ],
                }
            ]
        }
    ),
}

KNOWTATOR = """<annotations textSource="t1.txt">
<annotation><mention id="m1"/><annotator id="a">first</annotator><span start="0" end="4"/><span start="15" end="19"/>
<spannedText>left ... lung</spannedText></annotation>
<classMention id="m1"><mentionClass id="XO:1">left lung</mentionClass></classMention></annotations>"""


def alignment(*cells, namespace="http://knowledgeweb.semanticweb.org/heterogeneity/alignment", resource="rdf:resource"):
    maps = "".join(
        f'<map><Cell><entity1 {resource}="http://a.example/{text}"/><entity2 {resource}="http://b.example/{concept}"/>'
        f"<relation>{relation}</relation><measure>0.5</measure></Cell></map>"
        for text, relation, concept in cells
    )
    return f'<rdf:RDF xmlns="{namespace}" xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><Alignment>{maps}</Alignment></rdf:RDF>'


THESAURUS_FILES = {"desc.xml": MESH_DESCRIPTORS, "supp.xml": MESH_SUPPLEMENT, "gnd.ttl": GND, **KITES}
ANNOTATION_FILES = {
    "t1.txt.knowtator.xml": KNOWTATOR,
    "a.rdf": alignment((1, "=", 1), (2, "&lt;", 2)),
    "out.tsv": "Suggestions for texts/t1.txt\n<http://example.org/1>\tkites\t0.8000\nSuggestions for t2.txt\n",
    "t1.a2": "T1\tHabitat 0 4\tPond\nN1\tHabitats Annotation:T1 Referent:XB:1\n#1\tAnnotatorNotes T1\tsure\n",
}
