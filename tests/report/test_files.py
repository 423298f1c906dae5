"""The report and its figures as files."""

import base64
import json
import re
import shutil
import zlib
from contextlib import suppress
from dataclasses import replace

import pytest
from repetitions import times
from studies import EXAMPLES, RandomStudy, study_of

from evalgraph import InputError, Workspace
from evalgraph.feedback import warn
from evalgraph.report import page as report_page


@pytest.mark.parametrize(
    ("seed", "rank_by"), list(enumerate(["fpr", "ndcg@3", "smin", "cv_f2", "f1@2"]))[: times(1, 5)]
)
def test_any_protocol_and_measure_renders(seed, rank_by, tmp_path):
    case = RandomStudy.of(seed, cycles=True)
    evaluation = case.load(tmp_path).evaluate(**next(case.protocols(seed, 1)))
    page = evaluation.report(tmp_path / "r.html", rank_by=rank_by).read_text(encoding="utf-8")
    assert evaluation.ranking(rank_by)["algorithm"][0] in re.search(r'class="headline">(.*)<', page)[1]


@pytest.mark.long
def test_figures_and_templates(example_store, command, write, tmp_path):
    write("own/sections/experts.html", "<p>{{ series | length }} of my own</p>")
    formats = [word for name in ("svg", "pdf", "png") for word in ("--figure-format", name)]
    two = ["--algorithm", "tfidf-stem-synonyms", "--algorithm", "dictionary"]
    command("report", "--store", example_store, *two, "--figures", "figures", *formats, "--templates", "own")
    assert "<p>2 of my own</p>" in (tmp_path / "report.html").read_text(encoding="utf-8")
    starts = {"svg": b"<?xml", "pdf": b"%PDF", "png": b"\x89PNG"}
    assert [path.read_bytes().startswith(starts[path.suffix[1:]]) for path in (tmp_path / "figures").iterdir()] == [
        True
    ] * 24
    assert "1  tfidf-stem-synonyms" in (tmp_path / "figures/pr-curves.svg").read_text(encoding="utf-8")


def test_a_broken_template_is_named_and_the_old_report_stays(example, report, write, tmp_path):
    old = shutil.copy(report, tmp_path / "r.html")
    with pytest.raises(InputError, match="report.html, line 2"):
        example.report(old, templates=write("own/report.html", "\n{% if %}").parent)
    assert old.read_bytes() == report.read_bytes()


def test_the_same_study_gives_the_same_bytes(example_store, report, tmp_path):
    again = Workspace.open(example_store).evaluate().report(tmp_path / "r.html", settings=EXAMPLES / "settings.tsv")
    assert again.read_bytes() == report.read_bytes()


def test_strict_holds_for_a_warning_from_a_section(example_store, command, monkeypatch, tmp_path):
    doubting = replace(report_page.SECTIONS[0], build=lambda report: warn("A doubt.") or {})
    monkeypatch.setattr(report_page, "SECTIONS", [doubting])
    assert "Error: A doubt." in command("report", "--store", example_store, "--strict", status=1).stderr
    assert not (tmp_path / "report.html").exists()


@pytest.mark.parametrize("is_said_to_run", [False, True])
def test_no_words_leaves_out_ids_that_are_words(is_said_to_run, tmp_path, write):
    texts = [f"The patient Secret{number} has a cough" for number in range(8)]
    gold = {text: ["a", "b"] for text in texts}
    picks = {text: ["a", "c" if number % 3 else "b"] for number, text in enumerate([*texts, "Secret stray"])}
    if is_said_to_run:
        runs, experts = write("x.json", json.dumps(picks)), write("e.json", json.dumps(gold))
        evaluation = Workspace.memory().run(runs, experts=experts, words=False)
    else:
        evaluation = study_of({"e": gold}, {"x": picks}).evaluate()
    page = evaluation.report(tmp_path / "report.html", **({} if is_said_to_run else {"words": False})).read_text()
    for packed in re.findall(r"[A-Za-z0-9+/]{60,}={0,2}", page):
        with suppress(ValueError, zlib.error):
            page += str(unpacked := base64.b64decode(packed))
            page += str(zlib.decompress(unpacked, wbits=47))
    assert "Secret" not in page and "text-8" in page
    assert f"{evaluation.ranking()['low'].item():.3f}" in page
