"""How an input was read is shown: by inspect, by add and run, and in the report."""

import json
import shlex

import pytest

from evalgraph import Workspace

LINKER = {
    "pmid": "17",
    "labels": ["D1"],
    "predictions": [{"span": [4, 9], "mention": "fever", "id": "D2", "confidence": 0.5, "sentence": 0}],
}


def line_of(output, heading):
    return next(line for line in output.splitlines() if line.lstrip().startswith(heading)).partition(":")[2].strip()


def test_inspect_needs_no_store_and_shows_rows_unused_fields_and_encoding(command, write, tmp_path):
    write("a.csv", "Doc ID;Code;Ward\nn1;Ménière;ENT\n".encode("cp1252"))
    shown = command("inspect", "a.csv").stdout
    assert (
        line_of(shown, "Read as")
        == "csv (in windows-1252, not UTF-8): text = Doc ID ('n1'), concept = Code ('Ménière')"
    )
    assert (line_of(shown, "Encoding"), line_of(shown, "Not used")) == ("windows-1252", "Ward")
    assert shown.split()[-2:] == ["n1", "Ménière"]
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


def test_a_file_of_both_sides_is_shown_in_each_role(write):
    found = Workspace.memory().inspect(write("a.jsonl", json.dumps(LINKER)))
    assert [(one.role, one.fields["concept"]) for one in found] == [
        ("algorithm", "predictions.id"),
        ("expert", "labels"),
    ]
    assert found[0].rows.to_dicts() == [
        {"text": "17", "concept": "D2", "score": 0.5, "start": 4, "end": 9, "words": "fever"}
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"a.jsonl": json.dumps(LINKER)},
        {"a.json": json.dumps({"t1": {"D1": 0.5}})},
        {"a.json": json.dumps({"documents": [{"id": "t1", "entities": {"0": {"cui": "D1", "start": 1, "end": 3}}}]})},
        {"a.csv": "Doc ID;the code;begin;stop;type\nn1;A1;0;4;Drug\n".replace("the code", "ICD code")},
        {"a.tsv": "t1\tD1\t0.5\n"},
        {"a.csv": "doc_id,top1_match,top1_score,top2_match,top2_score\nt1,A1,0.9,A2,0.8\n"},
        {"a/t1.tsv": "<http://example.org/1>\tOne\t0.5\n", "a/t2.tsv": "<http://example.org/2>\tTwo\t0.4\n"},
        {"a.pubtator": "1|t|Fever\n1|a|\n1\t0\t5\tFever\tDisease\tD1\n"},
    ],
)
def test_the_options_shown_say_the_same(files, command, write):
    for name, content in files.items():
        write(name, content)
    path = name.split("/")[0]
    shown = command("inspect", path, "--as", "algorithm").stdout
    again = command("inspect", path, "--as", "algorithm", *shlex.split(line_of(shown, "Same as")))
    assert (again.stdout, again.stderr) == (shown, "")


def test_a_thesaurus_and_texts_are_inspected_too(command, write):
    write("v.csv", "code,name,broader\nA,Top,\nB,Leaf,A\n"), write("t.csv", "id,title\nt1,On fever\n")
    assert command("inspect", "v.csv", "--as", "thesaurus").stdout.splitlines()[-1].split() == [
        "B",
        "B",
        "Leaf",
        "false",
        "A",
    ]
    assert "On fever" in command("inspect", "t.csv", "--as", "texts").stdout
    assert "--keep does not apply" in command("inspect", "t.csv", "--as", "texts", "--keep", "a=b", status=1).stderr


def test_sources_read_alike_share_a_line_and_the_report_has_each_reading(command, write, tmp_path):
    write("gold.csv", "note_id,icd_code\nn1,A1\nn1,A2\n")
    for name in "ab":
        write(f"{name}.tsv", "doc\tprediction\nn1\tA1\n")
    said = command("run", "-e", "gold.csv", "a.tsv", "b.tsv", "--store", "s").stderr
    assert [line for line in said.splitlines() if line.startswith("Read ")] == [
        "Read gold.csv as csv: text = note_id ('n1'), concept = icd_code ('A1').",
        "Read a.tsv and b.tsv as tsv: text = doc ('n1'), concept = prediction ('A1').",
    ]
    command("report", "--store", "s", "-o", "later.html")
    page = (tmp_path / "later.html").read_text(encoding="utf-8")
    assert "concept = icd_code" in page
    assert "concept = prediction" in page


def test_the_encoding_can_be_given(command, write):
    write("a.csv", "text,concept\nt1,Łódź\n".encode("iso-8859-2"))
    assert "Łódź" in command("inspect", "a.csv", "--encoding", "iso-8859-2").stdout
    assert "not known" in command("inspect", "a.csv", "--encoding", "klingon", status=1).stderr
    assert "not in that encoding" in command("inspect", "a.csv", "--encoding", "utf-8", status=1).stderr
    write("b.csv", "\ufefftext,concept\nt1,Łódź\n".encode("utf-16-be"))
    assert "Łódź" in command("inspect", "b.csv", "--encoding", "utf-16").stdout
