"""Exports read back the same."""

import gzip
import json

import polars as pl
import pytest
import rdflib
from repetitions import times
from studies import RandomStudy, study_of, write_thesaurus

from evalgraph import InputError, Workspace

EG, QB = rdflib.Namespace("urn:evalgraph:vocab#"), rdflib.Namespace("http://purl.org/linked-data/cube#")
UNCUT, CUT = [{}, {"gold": "all", "skipped": "ignore"}], [{"threshold": 0.5}, {"top": 2}, {"top": 1}][: times(2, 3)]


def quads(study):
    found = study.query("SELECT * { GRAPH ?g { ?s ?p ?o } FILTER(!isBlank(?s) && !isBlank(?o)) }")
    assert found.height
    return set(found.select("g", "s", "p", "o").rows())


@pytest.fixture(scope="module")
def exporting(rich_original):
    """The rich study, in the usual run with one source of each kind, and its counts under each protocol."""
    study = Workspace.memory()
    study.restore(Workspace.open(rich_original / "rich.store").export())
    alike = study.list().filter(pl.col("name").str.contains(r"^(e[1-9]|scores-(all|none)|labelled|grader)$"))["name"]
    study.remove("judgements", *times(alike, []))
    # A repeat that is exported alone comes back as an algorithm of its own.
    source = pl.concat_str("algorithm", "repeat", separator="#", ignore_nulls=True)
    return study, [study.evaluate(**one).counts("text").with_columns(source).drop("repeat") for one in UNCUT + CUT]


@pytest.mark.parametrize(
    ("shape", "suffix"),
    [
        ("web-annotation", "jsonld"),
        ("subjects", "nt"),
        (None, "csv"),
        ("table", "json"),
        ("web-annotation", None),
        *times([], [("web-annotation", "ttl"), ("web-annotation", "rdf"), ("subjects", "jsonld")]),
        *times([], [(None, "tsv.gz"), ("table", None)]),
    ],
)
def test_each_export_reads_back_to_the_same_counts(exporting, rich_original, shape, suffix, tmp_path):
    original, expected = exporting
    copy = study_of({}, {}, rich_original / "t.ttl")
    for name, role in (
        original.list().filter(pl.col("role").is_in(["expert", "algorithm"])).select("name", "role").rows()
    ):
        path = suffix and tmp_path / f"out.{suffix}"
        exported = original.export(name, path, shape=shape)
        getattr(copy, f"add_{role}")(path or exported, name=name)
    for protocol, counts in zip(UNCUT + CUT * (shape != "subjects"), expected, strict=False):
        assert copy.evaluate(**protocol).counts("text").equals(counts)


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
        "eg:spanScore": 0.4,
    } in next(item["target"] for item in items if isinstance(item["target"], list))


@pytest.mark.parametrize("name", ["study.nq.gz", "study.trig", None][: times(1, 3)])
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
