import gzip
import re
import zipfile

import pyoxigraph
import pytest
import rdflib
from repetitions import times
from samples import NCIT, OBO, PREFIXES, SAME_THESAURUS
from studies import annotations_of

from evalgraph import InputError, Workspace
from evalgraph.readers.syntax import rdf


def loaded(*paths, **options):
    study = Workspace.memory()
    study.add_thesaurus(*paths, **options)
    return study


def triples(study):
    rows = study.query("SELECT * { GRAPH <urn:evalgraph:graph:thesaurus> { ?s ?p ?o } }").select("s", "p", "o").rows()
    return {tuple(re.sub(r".*[#/]", "", term) for term in row) for row in rows}


def resolved(study, *cells, **options):
    study.add_expert({f"t{n:02}": [cell] for n, cell in enumerate(cells)}, name="e", **options)
    return [concept for _, concept, _ in annotations_of(study)]


@pytest.mark.parametrize("name", SAME_THESAURUS)
@pytest.mark.parametrize("packing", ["", ".gz", ".zip"])
def test_every_format_becomes_the_same_skos(name, packing, write):
    content = SAME_THESAURUS[name].encode()
    path = write(name + packing, gzip.compress(content) if packing == ".gz" else content)
    if packing == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(name, content)
            archive.writestr("ReadMe.txt", "About this release")
    assert triples(loaded(path)) == {
        *((f"EX_{n}", "type", "Concept") for n in (1, 2, 3)),
        *((f"EX_{n}", "notation", f"EX:{n}") for n in (1, 2, 3)),
        ("EX_1", "prefLabel", "Disease"),
        ("EX_2", "prefLabel", "Tumour, solid"),
        ("EX_2", "altLabel", "Mass"),
        ("EX_2", "alternativeId", "EX:9"),
        ("EX_2", "broader", "EX_1"),
        ("EX_3", "prefLabel", "Growth"),
        ("EX_3", "deprecated", "true"),
        ("EX_3", "isReplacedBy", "EX_2"),
    }


@pytest.mark.parametrize(
    "rows",
    [
        f'C1\t<{NCIT}C1>\t\tDisease\t"A 5" wide\t\t\tT\nC2\t<{NCIT}C2>\tC1\tNeoplasm|Tumor\t\t\t\tT\nC3\t<{NCIT}C3>\tC1\tOld\t\t\tRetired_Concept\tT\n',
        "C1\tDisease\troot_node\tDisease\t\nC2\tNeoplasm\tDisease\tNeoplasm|Tumor\t\nC3\tOld\tDisease\tOld\t\t\tRetired_Concept\n",
    ],
)
def test_thesaurus_txt_with_its_history(rows, write):
    history = write("history.txt", "C3|merge|01-JAN-2020|C2\nC2|merge|01-JAN-2020|C2\nC1|create|01-JAN-2003|(null)\n")
    study = loaded(write("Thesaurus.txt", rows), history)
    assert {("C2", "broader", "C1"), ("C2", "altLabel", "Tumor"), ("C3", "deprecated", "true")} <= triples(study)
    assert study.list()["concepts"].to_list() == [3]
    assert resolved(study, "C3", "C2") == [NCIT + "C2"] * 2


def test_a_blank_node_is_no_replacement(write):
    path = write("t.ttl", PREFIXES + ":1 a skos:Concept ; dct:isReplacedBy [ skos:prefLabel 'Elsewhere' ] .")
    assert triples(loaded(path)) == {("EX_1", "type", "Concept"), ("EX_1", "notation", "EX:1")}


def test_several_files_form_one_thesaurus(write):
    study = loaded(write("a.csv", "id,label,parent\nA,Upper,\n"), write("b.csv", "id,label,parent\nB,Lower,Upper\n"))
    assert ("urn:evalgraph:concept:B", "broader", "urn:evalgraph:concept:A") in triples(study)


def test_kept_triples_go_to_their_own_graph_whatever_the_file_says(write):
    trig = PREFIXES + "<urn:evalgraph:graph:catalog> { :1 a skos:Concept ; skos:scopeNote 'a note' }"
    question = PREFIXES + "SELECT ?g { GRAPH ?g { ?s skos:scopeNote ?o } }"
    assert loaded(write("t.trig", trig)).query(question).is_empty()
    assert (
        loaded(write("t.trig", trig), keep_triples=True).query(question).item()
        == "urn:evalgraph:graph:thesaurus-triples"
    )


@pytest.mark.parametrize(("language", "label"), [("de", "Hund"), ("en", "dog"), ("fi", "dog")])
def test_the_language_of_the_labels_shown(language, label, write):
    study = loaded(
        write("t.ttl", PREFIXES + ':1 a skos:Concept ; skos:prefLabel "Hund"@de, "dog"@en-GB .'),
        language=language,
    )
    study.add_expert({"t": ["Hund"]}, name="e")
    study.add_algorithm({"t": ["dog"]}, name="x")
    assert study.evaluate().counts("concept").select("tp", "label").rows() == [(1, label)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.ttl", PREFIXES + ":1 a skos:Concept ;\n:2", r"t.ttl, line \d: it is not valid Turtle"),
        ("t.ttl", PREFIXES + ":1 rdfs:label 'x' .", "declares no concept"),
        ("t.obo", "[Term]\nname: x\n", "t.obo, line 1: this term has 0 `id:` lines"),
        ("t.csv", "id,label\n<a b>,x\n", "line 2: '<a b>' is no valid IRI"),
        ("t.csv", "", "it is empty"),
        ("t.json", '{"terms": []}', "JSON but not JSON-LD"),
        ("t.owl", "Prefix(:=<http://example.org/>)\nOntology()", "functional syntax"),
        ("t.ttl.gz", gzip.compress(SAME_THESAURUS["skos.ttl"].encode())[:-20], "cut off or damaged"),
        (
            "t.rdf",
            '<?xml version="1.0"?>\n<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
            'xmlns:owl="http://www.w3.org/2002/07/owl#">\n<owl:Class rdf:about="urn:a"/>\n',
            "cut off",
        ),
    ],
)
def test_a_bad_thesaurus_is_refused(name, content, message, write):
    with pytest.raises(InputError, match=message):
        loaded(write(name, content))


def size_and_links(study):
    return study.list()["concepts"][0], study.query(PREFIXES + "SELECT * { ?a skos:broader ?b }").height


@pytest.mark.long
def test_hpo(corpora):
    text = gzip.decompress((corpora / "hpo/hp.obo.gz").read_bytes()).decode()
    study = loaded(corpora / "hpo/hp.obo.gz")
    assert size_and_links(study) == (19_484, text.count("\nis_a: HP:"))
    assert study.query(PREFIXES + "SELECT * { ?c owl:deprecated true }").height == 450
    assert resolved(study, "HP:0000057", "HP:0004715", "HP:0001903 (Anemia)") == [
        OBO + name for name in ("HP_0008665", "HP_0000003", "HP_0001903")
    ]


@pytest.mark.long
def test_stw(corpora):
    study = loaded(corpora / "annif/stw-skos.ttl.gz")
    concepts, links = size_and_links(study)
    assert concepts == 6_244
    parsed = pyoxigraph.parse(
        gzip.decompress((corpora / "annif/stw-skos.ttl.gz").read_bytes()), pyoxigraph.RdfFormat.TURTLE
    )
    assert links == len({quad for quad in parsed if quad.predicate.value == str(rdflib.SKOS.broader)})
    assert resolved(study, "http://zbw.eu/stw/descriptor/10042-6") == ["http://zbw.eu/stw/descriptor/10043-4"]


@pytest.mark.parametrize("name", ["ncit_25.08d", "by-name-sample", *times([], ["ncit_23.09d", "ncit_import"])])
def test_ncit_excerpts_have_the_classes_and_parents_that_rdflib_finds(name, corpora):
    graph = rdflib.Graph().parse(data=gzip.decompress((corpora / f"ncit/{name}.owl.gz").read_bytes()), format="xml")
    classes = {c for c in graph.subjects(rdflib.RDF.type, rdflib.OWL.Class) if isinstance(c, rdflib.URIRef)}
    links = graph.query(
        PREFIXES
        + """SELECT DISTINCT ?c ?p { ?c a owl:Class . { ?c rdfs:subClassOf ?p } UNION
        { ?c (rdfs:subClassOf|owl:equivalentClass)/(owl:intersectionOf/rdf:rest*/rdf:first)+ ?p }
        FILTER(isIRI(?c) && isIRI(?p) && ?p != owl:Thing) }"""
    )
    assert size_and_links(loaded(corpora / f"ncit/{name}.owl.gz")) == (len(classes), len(links))


@pytest.mark.long
def test_the_other_ncit_files(corpora):
    assert size_and_links(loaded(corpora / "ncit/ncit_import.obo.gz")) == (165, 185)
    assert size_and_links(loaded(corpora / "ncit/Thesaurus-one-row.txt")) == (1, 1)
    study = loaded(corpora / "ncit/ncit_labels.tsv.gz")
    assert study.list()["concepts"][0] == 203_669
    study.add_expert({"t": ["C3262"]}, name="e")
    study.add_algorithm({"t": [NCIT + "C3262", "Neoplasm"]}, name="x")
    assert study.evaluate().counts().rows() == [("x", 1, 0, 0, 203_668)]


@pytest.mark.parametrize(
    "name", ["yso-archaeology.ttl", "yso-archaeology.rdf", "subjects.tsv", "subjects-bom.tsv", "subjects.csv"]
)
def test_annifs_vocabulary_in_each_format(name, corpora):
    study = loaded(corpora / "annif/archaeology" / name)
    assert resolved(study, "fosfaattianalyysi", "yso:p10174", "p10174") == ["http://www.yso.fi/onto/yso/p10174"] * 3


@pytest.mark.parametrize("name", ["ncit_23.09d", "ncit_25.08d", "ncit_import"])
def test_streaming_past_the_axioms_gives_the_same_thesaurus(name, corpora, monkeypatch, write):
    path = corpora / f"ncit/{name}.owl.gz"
    whole = triples(loaded(path))
    monkeypatch.setattr(rdf, "_DECODED_WHOLE", 5_000)
    assert triples(loaded(path)) == whole
    with pytest.raises(InputError, match="cut off"):
        loaded(write("cut.owl", gzip.decompress(path.read_bytes()).rpartition(b"<owl:Class rdf:about")[0]))


def test_a_class_defined_inside_an_axiom_is_not_skipped(monkeypatch, write):
    start = (
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:owl="http://www.w3.org/2002/07/owl#">'
    )
    monkeypatch.setattr(rdf, "_DECODED_WHOLE", len(start))
    axiom = '<owl:Axiom><owl:annotatedSource><owl:Class rdf:about="urn:a"/></owl:annotatedSource></owl:Axiom>'
    assert triples(loaded(write("t.owl", start + axiom + "</rdf:RDF>"))) == {("urn:a", "type", "Concept")}
