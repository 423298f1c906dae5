"""Every annotation format gives the same table."""

import json
import shutil
from urllib.parse import parse_qs

import pytest
import rdflib
from answering import counts_in, endings
from samples import (
    CONTEXT,
    MENTIONS,
    ROWS,
    SAMPLES,
    WORDS,
    A,
    B,
    C,
    bioc_xml,
    lines,
    path_of,
    web_annotations,
    workbook,
)
from studies import annotations_of, plain, study_of, value

from evalgraph import InputError, StoreError, Workspace

GOLD = {"007": [A, C], "d2": [C], "d3": [B]}
SCORED = [mention[:3] for mention in MENTIONS]


def read(source, role="algorithm", **options):
    study = Workspace.memory()
    getattr(study, f"add_{role}")(source, **options)
    return study


@pytest.mark.parametrize("name", SAMPLES)
def test_the_same_annotations_in_each_format(name, write, tmp_path):
    files, keeps = SAMPLES[name]
    for path, content in files.items():
        write(path, content)
    study = read(tmp_path / path_of(files))
    assert annotations_of(study) == [
        (text, concept, score if "scores" in keeps else None) for text, concept, score in SCORED
    ]
    spans = study.query("PREFIX oa: <http://www.w3.org/ns/oa#> SELECT ?a ?b { [] oa:start ?a ; oa:end ?b }").rows()
    assert sorted(spans) == (sorted(mention[3:] for mention in MENTIONS) if "spans" in keeps else [])
    bodies = study.query("SELECT ?text ?body { ?text <urn:evalgraph:vocab#body> ?body }").rows()
    assert {plain(text): body for text, body in bodies} == (WORDS if "words" in keeps else {})
    study.add_expert(GOLD, name="e")
    assert study.evaluate(skipped="ignore").counts().rows() == [("x", 2, 1, 2, None)]


def test_a_zip_is_a_folder_and_standard_input_a_file(write, tmp_path, command):
    for path, content in SAMPLES["brat"][0].items():
        write(path, content)
    assert len(annotations_of(read(shutil.make_archive(tmp_path / "export", "zip", tmp_path, "x")))) == 3
    command("add", "algorithm", "-", "--name", "piped", stdin=SAMPLES["pubtator"][0]["x.txt"])
    assert annotations_of(Workspace.open("evalgraph.store")) == SCORED


def test_a_path_pattern_names_texts_and_experts(write, tmp_path):
    for text in WORDS:
        for expert in ("ann", "bo", "INITIAL_CAS"):
            own = text if expert == "ann" else "d3"
            write(
                f"export/{text}.txt/{expert}.xml",
                f"<collection>{bioc_xml(own).replace(f'<id>{own}', '<id>doc')}</collection>",
            )
    study = read(tmp_path / "export/{text}/{expert}.xml", "expert")
    assert study.list().select("name", "texts", "annotations").rows() == [("ann", 3, 3), ("bo", 3, 0)]
    assert annotations_of(study) == SCORED
    with pytest.raises(InputError, match="would be one text of one source; use a pattern"):
        read(tmp_path / "export", "expert")


def test_sheets(write):
    path = write("x.xlsx", workbook(Notes=[("text", "concept"), ("t", "other")], Run=ROWS))
    with pytest.raises(InputError, match=r"which sheet is meant\?\n  sheet='Notes' .*\n  sheet='Run'"):
        read(path)
    assert annotations_of(read(path, sheet="run")) == annotations_of(read(path, sheet=2)) == SCORED


def test_the_format_can_be_overruled(write):
    path = write("x.txt", "t1 0 C1 1\n")
    assert annotations_of(read(path)) == [("t1", "C1", None)]
    assert annotations_of(read(path, input_format="concept-list", separator="|")) == [("x", "t1 0 C1 1", None)]
    with pytest.raises(InputError, match="'word' is no format; choose one of .*bioc, .*csv"):
        read(path, input_format="word")


def test_types_are_picked_in_any_case(write):
    gold = write(
        "gold.pubtator", "1|t|T\n1\t0\t1\tx\tDisease\tD1\n1\t2\t3\tx\tChemical\tD2\n2\t2\t3\tx\tChemical\tD2\n"
    )
    study = read(gold, "expert")
    study.add_algorithm({"1": ["D1"]}, name="x")
    study.add_expert(gold, type="DISEASE")
    assert study.evaluate().counts("text").select("text", "tp", "fn").rows() == [("1", 1, 0), ("2", 0, 0)]
    with pytest.raises(InputError, match="no mention of type Gene; its types are Chemical and Disease"):
        study.add_expert(gold, type="Gene")


def test_select_reads_any_rdf_also_with_the_web_annotation_context(write):
    path = write("x.jsonld", json.dumps({"@context": [CONTEXT], "type": "AnnotationPage", "items": web_annotations()}))
    query = """PREFIX oa: <http://www.w3.org/ns/oa#> SELECT ?text ?concept ?score
        { [] oa:hasTarget/oa:hasSource ?text ; oa:score ?score ; oa:hasBody [ oa:hasPurpose oa:classifying ; oa:hasSource ?concept ] }"""
    assert annotations_of(read(path, select=write("q.rq", query))) == SCORED


def test_an_rdflib_graph():
    graph = rdflib.Graph().parse(data=SAMPLES["nif"][0]["x.ttl"], publicID="http://example.org/")
    assert annotations_of(read(graph, name="x")) == [("http://example.org/" + text, *rest) for text, *rest in SCORED]


def test_reading_a_file_never_touches_the_network(write, mock_server):
    mock = mock_server(lambda request: (200, {}, b"{}"))
    with pytest.raises(InputError, match="context .* is not fetched"):
        read(write("x.jsonld", json.dumps({"@context": mock.url, "@id": "urn:a"})))
    with pytest.raises(InputError, match="SERVICE is refused"):
        read(
            write("x.ttl", "<urn:a> <urn:b> <urn:c> ."),
            select=f"SELECT * {{ SERVICE <{mock.url}> {{ ?text ?p ?concept }} }}",
        )
    with pytest.raises(InputError, match="entity is external"):
        read(write("x.xml", f'<!DOCTYPE collection [<!ENTITY e SYSTEM "{mock.url}">]><collection>&e;</collection>'))
    with pytest.raises(InputError, match="goes on at .* which is not fetched"):
        read(write("x.json", json.dumps({"@context": CONTEXT, "items": web_annotations(), "next": mock.url})))
    read(write("x.xml", f"<!DOCTYPE collection SYSTEM '{mock.url}'><collection>{bioc_xml('d2')}</collection>"))
    assert mock.requests == []


@pytest.mark.parametrize(
    ("cap", "headers", "message"),
    [(9, {}, None), (2, {}, "sent 2 of 3 rows"), (2, {"X-SPARQL-MaxRows": 2}, "cut its answer off")],
)
def test_select_pulls_from_an_endpoint_and_notices_a_cap(cap, headers, message, mock_server, monkeypatch):
    graph = rdflib.Graph().parse(
        data="".join(f"<urn:evalgraph:text:{t}> <urn:tag> [ <urn:c> <{c}> ; <urn:s> {s} ] ." for t, c, s in SCORED)
    )

    def reply(request):
        answer = json.loads(graph.query(parse_qs(request.body.decode())["query"][0]).serialize(format="json"))
        answer["results"]["bindings"] = answer["results"]["bindings"][:cap]
        return 200, headers, json.dumps(answer).encode()

    monkeypatch.setenv("EVALGRAPH_ENDPOINT_TOKEN", "for the store alone")
    mock = mock_server(reply)
    query = "PREFIX u: <urn:> # tags\nSELECT ?text ?concept ?score { ?text u:tag [ u:c ?concept ; u:s ?score ] }"
    if message:
        with pytest.raises((InputError, StoreError), match=message):
            read(mock.url + "/sparql", select=query)
    else:
        assert annotations_of(read(mock.url + "/sparql", select=query)) == SCORED
    assert {request.headers["authorization"] for request in mock.requests} == {None}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.json", '{"t": ["a"],\n"u": ["b"', "x.json, line 2: it is not valid JSON"),
        ("x.json", '{"t": ["a"], "t": ["b"]}', "the key 't' stands twice"),
        ("x.json", '{"t": {"a": NaN}}', "the score 'nan' is no finite number"),
        ("x.json", '[{"paper": 1, "topics": [2]}]', "which fields are the text and the concept"),
        ("x.json", "{}", "tags no concept"),
        (
            "x.jsonl",
            '{"id": 1, "labels": ["a"]}\n{"id": 2, "labels": ["a"], "scores": []}',
            "line 2: its concepts and scores differ",
        ),
        ("x.pubtator", "1|t|T\n1\t0\t5\tFev", "line 2: this is not id, start, end"),
        ("x.pubtator", "1|t|T\n1\t5\t0\tx\tDisease\tD1", "line 2: the span 5 to 0 is impossible"),
        ("x.xml", "<collection>\n<document><id>1", "line 2: it is not valid XML"),
        ("x.xml", "<html/>", "XML, but not BioC"),
        ("x.ann", "T1\tDisease 0 5\tFever\n", r"tags no concept \(it has 1 unlinked mention\)"),
        ("x.ann", "N1\tReference T1 MESH:D1\tFever\n", "line 1: the link is to T1"),
        ("x.run", "1 Q0 a 1 0.5 r\n" * 3 + "1 Q0 b 2", "line 4: this is not topic, Q0"),
        ("x.ttl", "<urn:a> <urn:b> <urn:c> .", "tags no concept; say where they are with --select"),
        ("x.xlsx", lines(ROWS), "cannot be read as an .xlsx workbook"),
        ("x.xls", b"\xd0\xcf\x11\xe0", "save it as .xlsx"),
        ("x.parquet", b"PAR1\x15\x04", "cannot be read as Parquet"),
        ("x.zip", b"PK\x03\x04", "cut off or damaged"),
    ],
)
def test_bad_input_names_its_place_and_cause(name, content, message, write):
    with pytest.raises(InputError, match=message):
        read(write(name, content))


def test_a_file_cannot_write_outside_its_own_graph(write):
    study = study_of({"e": GOLD}, {})
    study.add_algorithm(
        write(
            "x.trig",
            f"<urn:evalgraph:graph:expert:e> {{ <urn:evalgraph:text:d2> <http://purl.org/dc/terms/subject> <{A}> }}",
        )
    )
    assert study.evaluate().counts().rows() == [("x", 0, 1, 4, None)]


@pytest.mark.parametrize(
    ("gold", "system"), [("PubTator", "PubTator"), ("BioC.xml", "BioC.xml"), ("BioC.xml", "PubTator")]
)
def test_bc5cdr(corpora, gold, system):
    files = {"experts": corpora / f"bc5cdr/CDR_sample.gold.{gold}"}, corpora / f"bc5cdr/CDR_sample.test.DNER.{system}"
    evaluation = Workspace.memory().run(files[1], **files[0], type="disease", strip_prefix="MESH")
    assert evaluation.counts().rows() == [("CDR_sample.test.DNER", 149, 57, 65, None)]


def test_bc5cdr_without_options_asks_for_the_type(corpora, command, quick_reports):
    files = (corpora / f"bc5cdr/CDR_sample.{name}.PubTator" for name in ("gold", "test.DNER"))
    done, answer = next(endings(["run", "-e", *files, "--format", "json"]))
    assert answer[-1].endswith(":type=disease")
    assert counts_in(done) == [(149, 57, 65)]  # as the organisers' scorer gives


def test_trec(corpora):
    evaluation = Workspace.memory().run(
        corpora / "trec/results.test", experts=corpora / "trec/qrels.test", convention="trec"
    )
    assert [round(value(evaluation, name), 4) for name in ("map", "r_precision", "mrr", "precision@5")] == [
        0.1785,
        0.2174,
        0.4064,
        0.2667,
    ]


@pytest.mark.long
def test_annifs_corpus_formats_agree(corpora, tmp_path):
    folder = corpora / "annif/archaeology"
    study = study_of(
        {"e": folder / "documents.tsv"}, {"csv": folder / "documents.csv", "jsonl": folder / "documents.jsonl.gz"}
    )
    pairs = (folder / "documents.tsv").read_text(encoding="utf-8").count("<http")
    assert pairs
    assert study.evaluate().counts().drop("algorithm", "tn").rows() == [(pairs, 0, 0)] * 2

    study = study_of({"e": folder / "fulltext"}, {"labels": folder / "fulltext/{text}.key"}, folder / "subjects.tsv")
    known = {line.split()[0] for line in (folder / "subjects.tsv").read_text(encoding="utf-8").splitlines()}
    pairs = sum(
        line.split()[0] in known
        for path in folder.glob("fulltext/*.tsv")
        for line in path.read_text(encoding="utf-8").splitlines()
    )
    assert pairs
    assert study.evaluate(unknown="ignore").counts().drop("algorithm", "tn").rows() == [(pairs, 0, 0)]


@pytest.mark.parametrize("name", ["kore50", "freme", "reuters-nif21"])
def test_nif_samples(corpora, name):
    graph = rdflib.Graph().parse(corpora / f"nif/{name}.ttl")
    links = {
        str(concept) for concept in graph.objects(None, rdflib.URIRef("http://www.w3.org/2005/11/its/rdf#taIdentRef"))
    }
    links -= {link for link in links if link.startswith("http://aksw.org/notInWiki/")}
    assert {concept for _, concept, _ in annotations_of(read(corpora / f"nif/{name}.ttl"))} == links


def test_the_oaei_alignment_through_select(corpora):
    query = """PREFIX : <http://knowledgeweb.semanticweb.org/heterogeneity/alignment>
        SELECT ?text ?concept ?score { ?cell :entity1 ?text ; :entity2 ?concept ; :measure ?score }"""
    study = read(corpora / "oaei-anatomy/reference-alignment.rdf.gz", select=query)
    study.add_expert(corpora / "oaei-anatomy/expert.tsv")
    assert study.evaluate().counts().rows() == [("reference-alignment", 1516, 0, 0, None)]


def test_every_w3c_sample_is_read_or_said_to_tag_no_concept(corpora):
    found = {}
    for path in corpora.glob("web-annotation/*.json"):
        try:
            found[path.stem] = {concept for _, concept, _ in annotations_of(read(path))}
        except InputError as error:
            found[path.stem] = "tags no concept" in str(error) or "save every page" in str(error) or str(error)
    assert [outcome for outcome in found.values() if isinstance(outcome, str)] == []
    assert found["anno13"] == {"http://example.org/vocab/art/portrait"}
    assert found["anno21"] == {"http://example.org/city1"}
    assert found["anno41-example44"] == {"love"}
    assert found["recogito-annotations.w3c"] == {"A Tag", "Another Tag"}


def test_the_brat_sample_has_no_links(corpora):
    with pytest.raises(InputError, match="tags no concept .it has .* unlinked mentions"):
        read(corpora / "brat")
