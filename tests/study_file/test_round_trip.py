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
from evalgraph.readers.fields import names
from evalgraph.readers.thesaurus import table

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


def test_a_release_that_knows_more_names_reads_a_written_study_alike(write, monkeypatch):
    thesaurus = write("terms.csv", "id,label,formerly\nA1,Fever,Z1\nA2,Cough,Z2\n")
    gold = write("gold.csv", "text,concept\nt,A1\nu,A2\n")
    picks = write("picks.csv", "text,concept,count\nt,A2,20\nt,A1,10\nu,Z2,10\n")
    file, keywords = gold.with_name("written.toml"), {"experts": gold, "thesaurus": thesaurus, "top": 1}

    def counts(*runs, **keywords):
        return Workspace.memory().run(*runs, **keywords).counts().select("tp", "fp", "fn").rows()

    assert counts(picks, **keywords, for_="thesaurus:unused=formerly", write_study=file) == [(0, 2, 2)]
    monkeypatch.setitem(names.ROLE_NAMES, "rank", [*names.ROLE_NAMES["rank"], "count"])
    monkeypatch.setitem(table._NAMES, "alt_id", ["formerly"])
    assert counts(picks, **keywords) == [(2, 0, 0)]
    assert counts(study=file) == [(0, 2, 2)]


@pytest.mark.parametrize(
    "files",
    [
        {"terms.tsv": "http://example.org/1\tFever\tA1\nhttp://example.org/2\tCough\tA2\n"},
        {"terms.tsv": "id\tparent\nA1\tTop\nA2\tA1\n"},
        {"terms.tsv": "child\tparent\nA1\tTop\nA2\tA1\n"},
        {"terms.tsv": "id\tstatus\treplacement\tnote\nA1\tactive\t\tx\nA2\tretired\tA1\ty\nA3\tactive\t\tz\n"},
        {"picks/t.tsv": "<urn:evalgraph:concept:A1>\tFever\t0.2\n<urn:evalgraph:concept:A2>\tCough\tR05\t0.9\n"},
        {"picks/t.csv": "code,offset,len,rank,note\nA1,0,5,2,x\nA2,9,5,1,y\n"},
        {"picks/t.csv": "code,note\nA1,x\n", "picks/u.json": '[{"id": "A2", "why": "y"}]'},
        {"picks/t.csv": "code,note\nA1,x\n", "picks/u.csv": "A2\n"},
    ],
)
def test_layouts_that_are_read_by_position_or_in_parts(files, write, tmp_path):
    usual = {"terms.tsv": "id\nA1\nA2\n", "gold.csv": "text,concept\nt,A1\nu,A2\n"}
    for name, content in (usual | files | ({"picks/t.tsv": "A2\n"} if "terms.tsv" in files else {})).items():
        write(name, content)
    keywords = {"experts": tmp_path / "gold.csv", "thesaurus": tmp_path / "terms.tsv", "top": 1}
    assert_written_study_reads_alike(tmp_path / "written.toml", tmp_path / "picks", **keywords)


@pytest.mark.parametrize(("runs", "experts", "keywords"), CORPORA[: times(2, None)])
def test_real_files(runs, experts, keywords, corpora, tmp_path, monkeypatch):
    monkeypatch.chdir(corpora)
    assert_written_study_reads_alike(tmp_path / "evalgraph.toml", runs, experts=experts, **keywords)


@pytest.mark.parametrize("path", ON_BOTH_SIDES[: times(1, None)])
def test_real_annotations(path, corpora, write):
    source = {"path": str(corpora / path)} | {
        "fao30/experts.tsv": {"field": "source="},
        "knowtator": {"field": "source="},
        "brat": {"concept_column": "type"},
    }.get(path, {})
    by_hand = write("by-hand.toml", tomlkit.dumps({role: source | {"name": role} for role in ("expert", "algorithm")}))
    assert_written_study_reads_alike(by_hand.with_name("written.toml"), study=by_hand)


@pytest.mark.parametrize("path", THESAURI[: times(1, None)])
def test_real_thesauri(path, corpora, write):
    concept = Workspace.memory().inspect(corpora / path, role="thesaurus")[0].rows["concept"][0]
    picks, gold = (write(name, f"text\tconcept\nt\t{concept}\n") for name in ("picks.tsv", "gold.tsv"))
    assert_written_study_reads_alike(gold.with_name("written.toml"), picks, experts=gold, thesaurus=corpora / path)


@pytest.mark.parametrize("case", CASES[:: times(17, 1)], ids=lambda case: case["files"])
def test_files_that_are_easy_to_misread(case, tmp_path):
    shutil.copytree(ROOT / "tests/cases" / case["files"], tmp_path, dirs_exist_ok=True)
    content = {}
    for step in case["steps"]:
        _, role, *words = shlex.split(step)
        # Click keeps a command's help option as its first context named it.
        with cli.commands["add"].commands[role].make_context(role, words, **cli.context_settings) as context:
            options = given(context.params)
        content.setdefault(role, []).append({"path": options.pop("paths"), **options})
    (tmp_path / "by-hand.toml").write_text(tomlkit.dumps(content))
    try:
        Workspace.memory().run(study=tmp_path / "by-hand.toml")
    except InputError:
        assert "may_ask" in case
    else:
        assert_written_study_reads_alike(tmp_path / "written.toml", study=tmp_path / "by-hand.toml")
