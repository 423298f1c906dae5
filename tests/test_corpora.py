"""Public corpora, read as they are, give their published figures."""

import csv
import io
import re
import shlex

import pytest
from studies import ROOT, read_tsv

from evalgraph import Workspace


def test_oaei_anatomy(corpora, command, tmp_path):
    folder = corpora / "oaei-anatomy"
    inputs = [
        "-t",
        folder / "ncit-anatomy.owl.gz",
        "-e",
        folder / "expert.tsv",
        "--texts",
        folder / "texts.tsv",
    ]
    result = command("run", *inputs, "-o", "out.html", "--format", "csv", *folder.glob("runs/*.tsv"))
    ranking = list(csv.DictReader(io.StringIO(result.stdout)))

    def counts(rows):
        return {row["algorithm"]: (row["tp"], row["fp"], row["fn"]) for row in rows}

    assert counts(ranking) == counts(read_tsv(folder / "expected.tsv"))
    assert [round(float(ranking[0][rate]), 6) for rate in ("precision", "recall", "f1")] == [
        0.946631,
        0.936016,
        0.941294,
    ]
    assert "3,304 concepts" in result.stderr
    assert "LogMapBio" in (tmp_path / "out.html").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def dnb(corpora):
    folder, study = corpora / "dnb-gnd", Workspace.memory()
    study.add_expert(folder / "test-set_gold-standard.csv.gz")
    study.add_algorithm(folder / "predictions/*")
    study.add_texts(
        folder / "test-set_doc-ids-and-titles_w-translation.csv.gz",
        folder / "test-set_subject-group-mapping.csv",
    )
    return study


@pytest.mark.long
def test_dnb_gnd_uncut(dnb):
    assert dnb.evaluate().counts().rows() == [
        ("method-A", 8660, 31721, 21392, None),
        ("method-B", 14198, 49920, 15854, None),
    ]


def test_dnb_gnd_as_published(dnb):
    table = dnb.evaluate().metrics("f1@5", "precision@5", "recall@5", average="text")
    assert table["value"].round(7).to_list() == [
        0.2769323,
        0.2886015,
        0.3494472,
        0.3512206,
        0.3039176,
        0.5233464,
    ]
    assert table["support"][1] == 8_197
    by_concept = dnb.evaluate(top=5, algorithms="method-A").counts("concept")
    assert by_concept.filter(concept="118559796").select("tp", "fp", "fn").rows() == [(20, 5, 7)]
    assert by_concept.filter(concept="041608607")["label"].item() == "Hydraulikbagger"
    assert by_concept.filter(concept="04045956X").select("tp", "fp", "fn").rows() == [(44, 31, 7)]


@pytest.mark.parametrize(("name", "figures"), [("method-A", [0.291, 0.308]), ("method-B", [0.385, 0.389])])
def test_dnb_gnd_gains_by_a_threshold_and_without_the_worst_concepts(dnb, name, figures):
    after = dict(dnb.evaluate(algorithms=name).advise().filter("helps").select("change", "after").rows())
    assert [after["threshold"], after["together"]] == pytest.approx(figures, abs=0.005)


@pytest.mark.long
def test_dnb_gnd_combined(dnb, corpora):
    both, study = dnb.evaluate(), Workspace.memory()
    study.add_expert(corpora / "dnb-gnd/test-set_gold-standard.csv.gz")
    for name, how in {"1": {"vote": 1}, "2": {"vote": 2}, "mean": {"weight": ["method-A=0.5", "method-B=0.5"]}}.items():
        study.add_algorithm(both.combine(**how), name=name)
    assert study.evaluate().counts().drop("tn").rows()[:2] == [("1", 14945, 72750, 15107), ("2", 7913, 8891, 22139)]
    assert study.evaluate(algorithms="mean").metrics("cv_f1")["value"].item() == pytest.approx(0.372, abs=0.005)


@pytest.mark.long
def test_on_oaei_anatomy_no_vote_beats_aml_and_some_gold_is_never_found(corpora, tmp_path):
    study = Workspace.memory()
    study.add_expert(corpora / "oaei-anatomy/expert.tsv")
    study.add_algorithm(corpora / "oaei-anatomy/runs/*")
    evaluation = study.evaluate()
    assert not evaluation.advise()["helps"].any()
    assert len(read_tsv(evaluation.review(tmp_path / "sheet.tsv", outcome="fn"))) == 37
    study.add_algorithm(evaluation.combine(vote=3), name="vote")
    assert study.evaluate(algorithms="vote").counts().select("tp", "fp", "fn").row(0) == (1396, 119, 120)


def test_dnb_gnd_by_subject_group(dnb, corpora):
    with (corpora / "dnb-gnd/test-set_subject-group-mapping.csv").open(encoding="utf-8") as file:
        politics = [row["doc_id"] for row in csv.DictReader(file) if row["sg"] == "320"]
    evaluation = dnb.evaluate(algorithms="method-B")
    by_text = evaluation.counts("text")
    expected = by_text.filter(by_text["text"].is_in(politics)).select("tp", "fp", "fn").sum().rows()
    assert evaluation.counts(breakdown="sg").filter(group="320").select("tp", "fp", "fn").rows() == expected


def test_fao30_agreement(corpora):
    study = Workspace.memory()
    study.add_expert(corpora / "fao30/experts.tsv")
    mean = study.evaluate().agreement().filter(a="all", measure="f1", average="text")
    assert (round(mean["value"].item(), 6), mean["support"].item()) == (0.387018, 15)


_PAGE = (ROOT / "docs/benchmarks.md").read_text(encoding="utf-8")
REPRODUCED = re.findall(r"[Ii]n `([\w-]+)`\.[^#]*?```sh\nevalgraph (.*)\n# (.*)\n", _PAGE)


@pytest.mark.parametrize("number", range(8))
def test_the_manuals_commands_give_the_benchmarks_figures(number, corpora, command, quick_reports):
    folder, line, figures = REPRODUCED[number]
    arguments = [corpora / folder / word if (corpora / folder / word).exists() else word for word in shlex.split(line)]
    (row,) = csv.DictReader(io.StringIO(command(*arguments, "--format", "csv").stdout))
    expected = {name: float(figure) for name, figure in map(str.split, figures.split(", "))}
    assert {name: round(float(row[name]), 4) for name in expected} == expected
