"""A study file may name annotators, and only `annotate` calls them."""

import sys
import tomllib

import pytest
from stand_ins import lines_of

STUDY = """texts = "texts.csv"
expert = "gold.csv"
[[algorithm]]
path = "runs/a.jsonl"
annotator = "python:tagger:tag"
param = { concept = "C1", size = 2 }
workers = 2
"""


@pytest.fixture
def study(write, module, quick_reports):
    module("def tag(words, concept, size=0):\n    return [concept, f'S{size}']")
    write("texts.csv", "id,body\nt1,one\n")
    write("gold.csv", "text,concept\nt1,C1\n")
    return write("evalgraph.toml", STUDY)


def test_run_imports_nothing_and_a_bare_annotate_does(study, command, tmp_path, monkeypatch):
    assert "only `annotate` calls an annotator" in command("run", status=1).stderr
    assert "tagger" not in sys.modules
    (tmp_path / "below").mkdir()
    monkeypatch.chdir("below")
    command("annotate", "--param", "size=3")
    assert lines_of(tmp_path / "runs/a.jsonl")["t1"]["concepts"] == ["C1", "S3"]
    del sys.modules["tagger"]
    assert "another value of the parameter size" in command("run", status=1).stderr
    study.write_text(STUDY.replace("size = 2", "size = 3"))
    assert "seconds" in command("run", "--write-study", "new.toml").stdout
    assert "tagger" not in sys.modules
    (written,) = tomllib.loads((tmp_path / "below/new.toml").read_text())["algorithm"]
    assert (written["annotator"], written["param"]) == ("python:tagger:tag", {"concept": "C1", "size": 3})
    command("run", "--study", "new.toml")


def test_an_answer_about_other_words_is_not_scored(study, command, write):
    write("texts.csv", "id,body\nt1,one\nt2,two\n")
    command("annotate")
    write("texts.csv", "id,body\nt1,one\nt2,three\n")
    assert "1 answer about other words than the text has now, such as for 't2'" in command("run", status=1).stderr
    command("annotate")
    command("run")


def test_each_dataset_has_its_own_file(study, command, write, tmp_path):
    write("other.csv", "id,body\nu1,one\n")
    datasets = '[dataset.x]\n[dataset.y]\ntexts = "other.csv"\n'
    study.write_text(STUDY + datasets)
    assert "Two runs would write to a.jsonl" in command("annotate", status=1).stderr
    study.write_text(STUDY.replace("a.jsonl", "{dataset}.jsonl") + datasets)
    command("annotate", "--dataset", "y")
    assert [list(lines_of(path)) for path in tmp_path.glob("runs/*.jsonl")] == [["u1"]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('annotator = "python:tagger:tag"', "", "is about an annotator"),
        ("a.jsonl", "*.jsonl", "writes one file"),
        ("a.jsonl", "a.csv", "end its name in .jsonl"),
        ("workers = 2", "timeout = 0", "timeout cannot be 0"),
        ('texts = "texts.csv"', "", "lists no texts"),
    ],
)
def test_what_a_study_file_must_not_say(old, new, message, study, command):
    study.write_text(STUDY.replace(old, new))
    assert message in command("annotate", status=1).stderr


def test_the_stores_texts_are_the_default(study, command, tmp_path):
    command("add", "texts", "texts.csv")
    command("annotate", "python:tagger:tag", "--param", "concept=C2", "-o", "b.jsonl")
    assert list(lines_of(tmp_path / "b.jsonl")) == ["t1"]
