"""What --write-study writes gives the same figures, from real files and from those that are easy to misread."""

import shlex
import shutil
import tomllib

import pytest
import tomlkit
from repetitions import times
from studies import ROOT

from evalgraph import InputError, Workspace
from evalgraph.cli import cli
from evalgraph.cli.options import given

DISEASES = {"type": "Disease", "strip_prefix": "MESH", "level": "mention"}
# Each has the algorithms, the experts, and further keywords.
CORPORA = [
    ("bc5cdr/CDR_sample.test.DNER.BioC.xml", "bc5cdr/CDR_sample.gold.PubTator", DISEASES),
    ("trec/results.test", "trec/qrels.rel_level", {"convention": "trec", "min_grade": 2}),
    (
        "oaei-anatomy/runs/A*.tsv",
        "oaei-anatomy/expert.tsv",
        {"thesaurus": "oaei-anatomy/ncit-anatomy.owl.gz", "texts": "oaei-anatomy/texts.tsv"},
    ),
    ("oaei-anatomy/runs/AML.tsv", "oaei-anatomy/reference-alignment.rdf.gz", {}),
    (
        "dnb-gnd/predictions/*",
        "dnb-gnd/test-set_gold-standard.csv.gz",
        {"texts": "dnb-gnd/test-set_subject-group-mapping.csv", "top": 5},
    ),
]
ON_BOTH_SIDES = [
    *("brat", "knowtator", "fao30/experts.tsv", "nif/kore50.ttl", "web-annotation/anno1.json"),
    *("pubtator3/pubtator3.37026113_240614.json", "annif/archaeology/documents.jsonl.gz", "annif/archaeology/fulltext"),
]
THESAURI = [
    *("go/nucleus.json", "go/nucleus.obo", "hpo/hp.obo.gz", "mesh/desc-samples.xml.gz", "mesh/samples.nt.gz"),
    *("ncit/ncit_25.08d.owl.gz", "ncit/Thesaurus-one-row.txt", "annif/archaeology/subjects.csv"),
]
CASES = [
    case
    for group in tomllib.loads((ROOT / "tests/cases/cases.toml").read_text()).values()
    for case in group
    if "counts" in case and all(step.startswith("add ") for step in case["steps"])
]


def held(workspace):
    return workspace.query(
        "SELECT ?graph ?text ?concept { GRAPH ?graph { ?text <http://purl.org/dc/terms/subject> ?concept } }"
    ).sort("graph", "text", "concept")


def assert_written_study_reads_alike(file, *runs, **keywords):
    first, second = Workspace.memory(), Workspace.memory()
    before, after = first.run(*runs, **keywords, write_study=file), second.run(study=file)
    assert after.counts().equals(before.counts())
    assert after.signature == before.signature
    assert held(second).equals(held(first))


@pytest.mark.parametrize(("runs", "experts", "keywords"), CORPORA[: times(2, None)])
def test_real_files(runs, experts, keywords, corpora, tmp_path, monkeypatch):
    monkeypatch.chdir(corpora)
    assert_written_study_reads_alike(tmp_path / "evalgraph.toml", runs, experts=experts, **keywords)


@pytest.mark.parametrize("path", ON_BOTH_SIDES[: times(1, None)])
def test_real_annotations(path, corpora, write):
    source = {"path": str(corpora / path)} | {
        "fao30/experts.tsv": {"field": "source="},
        "brat": {"concept_column": "type"},
    }.get(path, {})
    by_hand = write("by-hand.toml", tomlkit.dumps({role: source | {"name": role} for role in ("expert", "algorithm")}))
    assert_written_study_reads_alike(by_hand.with_name("written.toml"), study=by_hand)


@pytest.mark.parametrize("path", THESAURI[: times(1, None)])
def test_real_thesauri(path, corpora, write):
    concept = Workspace.memory().inspect(corpora / path, role="thesaurus")[0].rows["concept"][0]
    picks, gold = (write(name, f"text\tconcept\nt\t{concept}\n") for name in ("picks.tsv", "gold.tsv"))
    assert_written_study_reads_alike(gold.with_name("written.toml"), picks, experts=gold, thesaurus=corpora / path)


@pytest.mark.parametrize("case", CASES[:: times(9, 1)], ids=lambda case: case["files"])
def test_files_that_are_easy_to_misread(case, tmp_path):
    shutil.copytree(ROOT / "tests/cases" / case["files"], tmp_path, dirs_exist_ok=True)
    content = {}
    for step in case["steps"]:
        _, role, *words = shlex.split(step)
        with cli.commands["add"].commands[role].make_context(role, words) as context:
            options = given(context.params)
        content.setdefault(role, []).append({"path": options.pop("paths"), **options})
    (tmp_path / "by-hand.toml").write_text(tomlkit.dumps(content))
    try:
        Workspace.memory().run(study=tmp_path / "by-hand.toml")
    except InputError:
        assert "or_names" in case
    else:
        assert_written_study_reads_alike(tmp_path / "written.toml", study=tmp_path / "by-hand.toml")
