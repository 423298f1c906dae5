"""Saved results, exports that read back the same, and the vocabulary."""

import gzip
import json

import pyshacl
import pytest
import rdflib
from studies import ROOT, RandomStudy, counts_by_key, study_of, write_thesaurus

from evalgraph import InputError, StoreError, Workspace
from evalgraph.store.counting import Counter

EG, QB = rdflib.Namespace("urn:evalgraph:vocab#"), rdflib.Namespace("http://purl.org/linked-data/cube#")
ODD = 'a "b"; c|d é'
SPANS = 'text,concept,score,start,end\nt1,c2,0.5,0,4\nt1,c2,0.4,9,12\nt1,c9,0.5,0,4\nt1,c3,0.5,,\nt2,,,,\nhttp://example.org/d#1,old,0.1,2,3\n"=x y",u1,,1,2\n'


@pytest.fixture
def rich(tmp_path, write):
    """A study that uses every part of the graphs."""
    case, study = RandomStudy.of(5), Workspace.open(tmp_path / "rich.store")
    triples = "".join(
        f"<urn:evalgraph:concept:{c}> a s:Concept ; s:notation '{c}' ; s:note [ s:note 'x' ] .\n" for c in case.parents
    )
    triples += "<urn:evalgraph:concept:c2> s:prefLabel 'Two'@en ; s:broader <urn:evalgraph:concept:c0> ; o:hasAlternativeId 'old' ."
    prefixes = "@prefix s: <http://www.w3.org/2004/02/skos/core#> . @prefix o: <http://www.geneontology.org/formats/oboInOwl#> .\n"
    study.add_thesaurus(write("t.ttl", prefixes + triples), keep_triples=True)
    study_of(case.experts, case.algorithms, workspace=study)
    study.add_expert(
        {ODD: [ODD], "=x y": ["u1"], "http://example.org/d#1": ["c2"]}, name=ODD, separator="//", nil="none"
    )
    study.add_algorithm(write("spans.csv", SPANS), strip_prefix="X")
    study.add_texts(write("texts.csv", 'id,title,body,kind\nt1,One,"Some\nlong ""words""",a\n'))
    study.evaluate().save()
    study.evaluate(
        top=2,
        threshold=0.1,
        skipped="ignore",
        convention="trec",
        root="c0",
        concept_count=99,
        training={"t": ["c1"]},
        information={"c1": 1},
    ).save("map")
    return study


def quads(study):
    found = study.query("SELECT * { GRAPH ?g { ?s ?p ?o } FILTER(!isBlank(?s) && !isBlank(?o)) }")
    assert found.height
    return set(found.select("g", "s", "p", "o").rows())


@pytest.mark.parametrize(
    ("shape", "suffix"),
    [
        ("web-annotation", "jsonld"),
        ("web-annotation", "ttl"),
        ("web-annotation", "rdf"),
        ("subjects", "nt"),
        ("subjects", "jsonld"),
        (None, "csv"),
        (None, "tsv.gz"),
        ("table", "json"),
        ("web-annotation", None),
        ("table", None),
    ],
)
def test_each_export_reads_back_to_the_same_counts(rich, shape, suffix, tmp_path):
    copy = study_of({}, {}, tmp_path / "t.ttl")
    for name, role in rich.list().select("name", "role").rows()[2:]:
        path = suffix and tmp_path / f"out.{suffix}"
        exported = rich.export(name, path, shape=shape)
        getattr(copy, f"add_{role}")(path or exported, name=name)
    for protocol in [{}, {"gold": "all", "skipped": "ignore"}] + [{"top": 1}, {"top": 2}, {"threshold": 0.5}] * (
        shape != "subjects"
    ):
        assert copy.evaluate(**protocol).counts("text").equals(rich.evaluate(**protocol).counts("text"))


@pytest.mark.parametrize("shape", ["nif", "web-annotation", "table"])
def test_spans_survive(rich, shape, tmp_path):
    rich.add_algorithm(rich.export("spans", shape=shape), name="again")
    tables = [rich.export(name, shape="table").sort("text", "concept", "start") for name in ("spans", "again")]
    assert tables[0].equals(tables[1])
    assert sorted(tables[1].select("start", "end").drop_nulls().rows()) == [(0, 4), (0, 4), (1, 2), (2, 3), (9, 12)]
    counts = rich.evaluate(top=1).counts("text")
    assert {"again", "spans"} <= set(counts["algorithm"])
    assert counts.filter(algorithm="again").drop("algorithm").equals(counts.filter(algorithm="spans").drop("algorithm"))


def test_nif_needs_spans_and_quotes_them(rich):
    nif = rdflib.Namespace("http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#")
    assert {str(anchor) for anchor in rich.export("spans", shape="nif").objects(None, nif.anchorOf)} == {"Some", ' "w'}
    with pytest.raises(InputError, match="no character spans"):
        rich.export("e0", shape="nif")


def test_the_web_annotation_json_has_the_models_form(rich, tmp_path):
    rich.export("spans", tmp_path / "a.jsonld")
    collection = json.loads((tmp_path / "a.jsonld").read_text(encoding="utf-8"))
    items = collection["first"]["items"]
    assert (collection["@context"][0], collection["total"], len(items)) == ("http://www.w3.org/ns/anno.jsonld", 6, 6)
    assert {
        "type": "SpecificResource",
        "source": "urn:evalgraph:text:t1",
        "selector": {"type": "TextPositionSelector", "start": 9, "end": 12},
    } in next(item["target"] for item in items if isinstance(item["target"], list))


@pytest.mark.parametrize("name", ["study.trig", "study.nq.gz", None])
def test_a_whole_study_restores_into_an_equal_store(rich, name, tmp_path):
    dataset, copy = rich.export(output=name and tmp_path / name), Workspace.open(tmp_path / "copy")
    copy.restore(tmp_path / name if name else dataset)
    assert quads(copy) == quads(rich)
    assert copy.check(details=True).equals(rich.check(details=True))
    for study in (rich, copy):  # the rows as read came along too
        study.add_thesaurus(write_thesaurus(tmp_path, {"old": [], "c2": []}))
    assert quads(copy) == quads(rich)


@pytest.mark.parametrize(
    "damage",
    [
        lambda lines: lines[:-1],
        lambda lines: lines[: len(lines) // 2],
        lambda lines: [line.replace("#rank>", "#score>") for line in lines],
        lambda lines: [*lines, "<urn:a> <urn:b> <urn:c> <urn:elsewhere> .\n"],
    ],
)
def test_a_damaged_export_is_refused(rich, damage, tmp_path, write):
    rich.export(output=tmp_path / "study.nq")
    damaged = write("damaged.nq", "".join(damage((tmp_path / "study.nq").read_text(encoding="utf-8").splitlines(True))))
    with pytest.raises(InputError, match="cut off or edited"):
        Workspace.memory().restore(damaged)


def test_import_and_export_on_the_command_line(command, example_store, write):
    write("study.trig", command("export", "--store", example_store).stdout_bytes)
    command("import", "study.trig")
    assert "already holds a study" in command("import", "study.trig", status=1).stderr
    assert "restore it with `evalgraph import`" in command("add", "algorithm", "study.trig", status=1).stderr
    command("remove", "trigram")
    command("import", "study.trig", "--replace")
    assert command("counts").stdout == command("counts", "--store", example_store).stdout
    command("evaluate", "--top", 3, "-m", "ndcg")
    assert command("query", "saved-figures", "--format", "csv").stdout.count(",ndcg,text,") == 10


def test_exported_results_hold_the_counts_of_each_text(tmp_path):
    case = RandomStudy.of(2)
    study = case.load(tmp_path)
    with pytest.raises(InputError, match="no saved results"):
        study.export(results=True)
    study.evaluate(top=2).save()
    study.export(results=True, output=tmp_path / "results.ttl.gz")
    graph = rdflib.Graph().parse(data=gzip.decompress((tmp_path / "results.ttl.gz").read_bytes()))
    found = {
        tuple(graph.value(node, key).rpartition(":")[2] for key in (EG.algorithm, EG.text)): [
            int(graph.value(node, EG[n])) for n in ("tp", "fp", "fn", "tn")
        ]
        for node in graph.subjects(EG.text)
    }
    assert found == case.counts("text", top=2)
    # The Data Cube's own rule: an observation has every dimension and measure of its structure.
    observations = dict(graph.subject_objects(QB.dataSet))
    assert set(graph.subjects(EG.text)) < set(observations)
    for node, dataset in observations.items():
        components = set(graph.objects(dataset, QB.structure / QB.component / (QB.dimension | QB.measure)))
        assert EG.algorithm in components
        assert components <= set(graph.predicates(node))


@pytest.mark.parametrize(
    ("change", "left"),
    [
        (lambda s, _: s.add_algorithm({"t": ["a"]}, name="z"), {"x union", "y union", "x e", "y e", "x all", "y all"}),
        (lambda s, _: s.add_algorithm({"t": ["a"]}, name="x"), {"x union", "y union", "x e", "y e", "x all", "y all"}),
        (lambda s, _: s.add_algorithm({"t": ["a", "b"]}, name="x"), {"y union", "y e"}),
        (lambda s, _: s.remove("y"), {"x union", "x e"}),
        (lambda s, _: s.add_expert({"t": ["b"]}, name="f"), {"x e", "y e"}),
        (lambda s, _: s.add_expert({"t": ["a", "b"]}, name="e"), set()),
        (lambda s, folder: s.add_thesaurus(write_thesaurus(folder, {"a": []})), set()),
    ],
)
def test_a_change_drops_just_the_results_that_rest_on_it(change, left, tmp_path):
    study = study_of(
        {"e": {"t": ["a"]}}, {"x": {"t": ["a"]}, "y": {"t": ["a"]}}, workspace=Workspace.open(tmp_path / "s")
    )
    for protocol in ({}, {"gold": "e"}, {"gold": "all", "skipped": "ignore"}):
        study.evaluate(**protocol).save("f1")
    change(study, tmp_path)
    assert {f"{name} {gold}" for name, gold in study.query("saved-figures").select("algorithm", "gold").rows()} == left


def test_results_of_an_earlier_state_are_not_saved():
    study = study_of({"e": {"t": ["a"]}}, {"x": {"t": ["a"]}})
    evaluation = study.evaluate()
    study.add_expert({"t": ["a", "b"]}, name="e")
    with pytest.raises(StoreError, match="has changed since"):
        evaluation.save()
    assert counts_by_key(evaluation.counts(), "algorithm") == {("x",): [1, 0, 0, None]}


def test_the_store_keeps_to_its_shapes_and_vocabulary(rich):
    graph, shapes = rich.query("CONSTRUCT WHERE { ?s ?p ?o }"), str(ROOT / "vocabulary/shapes.ttl")
    graph += rich.export(results=True)
    conforms, _, report = pyshacl.validate(graph, shacl_graph=shapes)
    assert conforms, report
    vocabulary = rdflib.Graph().parse(ROOT / "vocabulary/vocabulary.ttl")
    used = {term for triple in graph for term in triple if term.startswith(EG)} | {
        EG.data,
        EG.manifest,
        EG.pending,
        EG.publishing,
    }
    assert used == set(vocabulary.subjects(rdflib.RDFS.comment))
    graph.remove((None, EG.rank, rdflib.Literal(1)))
    assert not pyshacl.validate(graph, shacl_graph=shapes, abort_on_first=True)[0]


@pytest.mark.parametrize("protocol", [{}, {"top": 2}, {"skipped": "ignore"}, {"gold": "e0", "unknown": "ignore"}])
def test_saved_counts_spare_their_query_and_change_no_figure(protocol, tmp_path, monkeypatch):
    case = RandomStudy.of(5)
    study = case.load(tmp_path)
    for saved in ({}, protocol):
        study.evaluate(**saved).save()
    case.algorithms["new"] = RandomStudy.of(6).algorithms["scores-all"]
    study.add_algorithm(case.algorithms["new"], name="new")
    asked, ask = [], Counter.query
    monkeypatch.setattr(Counter, "query", lambda self, by, counted: asked.extend(counted) or ask(self, by, counted))
    assert counts_by_key(study.evaluate(**protocol).counts("text"), "text") == case.counts("text", **protocol)
    assert len(asked) == (4 if "skipped" in protocol else 1)
