"""Layouts that no rule names. Each gives the counts of the clean file, at once or through an offered answer."""

import json

import numpy as np
import pandas as pd
import pytest
from answering import counts_in, endings
from openpyxl import Workbook
from openpyxl.styles import Font
from samples import workbook
from studies import study_of

from evalgraph import InputError

GOLD = {"d1": ["C01"], "d2": ["C03"]}
EXACT, ONE_MORE, TWO_SYSTEMS = [(2, 0, 0)], [(2, 1, 0)], [(1, 1, 1), (1, 1, 1)]


def lines(*records):
    return "\n".join(map(json.dumps, records))


def marked(name, counts, denied):
    """C02 is the row that should not count."""
    rows = [("d1", "C01", counts), ("d1", "C02", denied), ("d2", "C03", counts)]
    return lines(*({"doc_id": text, "code": concept, name: mark} for text, concept, mark in rows))


def negated(value):
    return [{"name": "negated", "value": value}]


def in_cell(cell):
    return "doc_id\tcodes\n" + f"d1\t{cell}\nd2\tC03\n"


def counted(gold, picks, **options):
    study = study_of({"e": gold}, {})
    study.add_algorithm(picks, name="x", **options)
    return study.evaluate().counts().select("tp", "fp", "fn").rows()


@pytest.fixture
def ends(write, quick_reports, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("gold.json", json.dumps(GOLD))

    def ends(suffix, content):
        write(f"x.{suffix}", content if isinstance(content, str | bytes) else json.dumps(content))
        line = ["run", "-e", "gold.json", f"x.{suffix}", "--format", "json"]
        return ((counts_in(done) or done.stderr, added) for done, added in endings(line))

    return ends


@pytest.mark.parametrize(
    ("suffix", "content", "due"),
    [
        ("jsonl", marked("attributes", negated(False), negated(True)), EXACT),
        ("jsonl", marked("attributes", negated(False), negated(False)), ONE_MORE),
        ("json", {"d1": {"C01": 1, "C02": 0, "C03": 0}, "d2": {"C01": 0, "C02": 0, "C03": 1}}, EXACT),
        ("json", {"d1": [[0.9, "C01"]], "d2": [[0.8, "C03"]]}, EXACT),
        ("json", {"d1": [["C01", "Cholera", 0.9]], "d2": [["C03", "Shigellosis", 0.8]]}, EXACT),
        ("json", {"d1": [["Cholera", "C01"]], "d2": [["Shigellosis", "C03"]]}, EXACT),
        ("json", {"d1": [["C01", "C02"]], "d2": [["C03", "C03"]]}, ONE_MORE),
        ("csv", "doc_id,system,code\nd1,ICD10,C01\nd2,SNOMED CT,C03\n", EXACT),
        ("csv", ",doc_id,code\n0,d1,C01\n1,d2,C03\n2,d1,C02\n", ONE_MORE),
        ("csv", "doc_id,codes,negated\nd1,C01;C02,False;True\nd2,C03,False\n", EXACT),
        ("csv", "doc_id,codes,scores\nd1,C01|C02,0.9|0.4\nd2,C03,0.8\n", ONE_MORE),
        ("csv", "doc_id,code1,negated1,code2,negated2\nd1,C01,False,C02,True\nd2,C03,False,,\n", EXACT),
        ("csv", "doc_id,code1,code2,negated2\nd1,C01,C02,True\nd2,C03,,\n", EXACT),
        ("csv", "doc_id,C01,C02,C03\nd1,Checked,Unchecked,Unchecked\nd2,Unchecked,Unchecked,Checked\n", EXACT),
        ("csv", "doc_id,C01,C02,C03\nd1,present,absent,not mentioned\nd2,absent,absent,present\n", EXACT),
        *(
            ("tsv", in_cell(cell), EXACT)
            for cell in ("__label__C01", "*C01", "**C01**", "'C01", "http://x.org/icd|C01")
        ),
        *(
            ("tsv", in_cell(cell), ONE_MORE)
            for cell in (
                *("C01 / C02", "C01 and C02", "[C01, C02]", "{C01,C02}", 'c("C01", "C02")'),
                *("[np.str_('C01'), np.str_('C02')]", "__label__C01 __label__C02"),
            )
        ),
    ],
    ids=str,
)
def test_it_is_read_with_no_question(suffix, content, due, write):
    assert counted(GOLD, write(f"x.{suffix}", content if isinstance(content, str) else json.dumps(content))) == due


@pytest.mark.parametrize(
    ("suffix", "content", "due"),
    [
        ("json", {"d1": {"present": ["C01"], "absent": ["C02"]}, "d2": {"present": ["C03"], "absent": []}}, EXACT),
        ("json", {"d1": {"bert": ["C01"], "gpt": ["C02"]}, "d2": {"bert": ["C04"], "gpt": ["C03"]}}, TWO_SYSTEMS),
        (
            "jsonl",
            lines(
                {"doc_id": "d1", "predictions": {"bert": ["C01"], "gpt": ["C02"]}},
                {"doc_id": "d2", "predictions": {"bert": ["C04"], "gpt": ["C03"]}},
            ),
            TWO_SYSTEMS,
        ),
        ("json", {"d1": [["C01", "present"], ["C02", "absent"]], "d2": [["C03", "present"]]}, EXACT),
        ("json", {"bert": {"d1": ["C01"], "d2": ["C04"]}, "gpt": {"d1": ["C02"], "d2": ["C03"]}}, TWO_SYSTEMS),
        ("json", [["d1", "C01", 0.9], ["d2", "C03", 0.8]], EXACT),
        ("jsonl", marked("polarity", 1, 0), EXACT),
        ("jsonl", marked("context", "AFFIRMED", "NEGATED_EXISTENCE"), EXACT),
        ("jsonl", marked("modifiers", [], ["NEGATED_EXISTENCE"]), EXACT),
        ("jsonl", marked("negated_by", None, "free of"), EXACT),
        ("jsonl", marked("negation", None, {"cue": "no", "scope": [1, 4]}), EXACT),
        ("jsonl", marked("certaintyAssessment", {"value": "LIKELY"}, {"value": "UNLIKELY"}), EXACT),
        ("csv", "doc_id,code,phase\nd1,C01,final\nd2,C03,final\nd1,C03,draft\nd2,C02,draft\n", EXACT),
        ("csv", "temperature,doc_id,code\n0.2,d1,C01\n0.2,d2,C04\n0.7,d1,C02\n0.7,d2,C03\n", TWO_SYSTEMS),
        ("csv", "doc_id,code,score\nd1,C01,high\nd2,C03,low\n", EXACT),
        ("csv", "doc_id,code\nd1,C01/Q000188\nd2,C03\n", EXACT),
        ("csv", "doc_id,code\nd1,C01\nd1,TIMEOUT\nd2,C03\n", EXACT),
        ("csv", "doc_id,code,count\nd1,C01,2\nd1,C02,0\nd2,C03,1\n", EXACT),
        ("csv", "doc_id,code,negation_prob\nd1,C01,NA\nd1,C02,0.98\nd2,C03,1e-05\n", EXACT),
        ("jsonl", marked("negation", 0.1, 0.7), EXACT),
        ("csv", ",code\nd1,C01\nd2,C03\n", EXACT),
        ("csv", ",C01,C02,C03\nd1,1,0,0\nd2,0,0,1\n", EXACT),
        ("xlsx", workbook(Notes=[("Read me",)], Run=[("text", "concept"), ("d1", "C01"), ("d2", "C03")]), EXACT),
    ],
    # A workbook's bytes hold the time, so the workers would give its test different names.
    ids=lambda value: "bytes" if isinstance(value, bytes) else str(value)[:70],
)
def test_it_is_a_question_with_a_right_answer(suffix, content, due, ends):
    assert any(added and counts == due for counts, added in ends(suffix, content))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("doc_id,code\nd1,C01\ncode,doc_id\nC03,d2\n", "line 3: the header comes again in another order"),
        ("doc_id,code\nd1_chunk1,C01\nd1_chunk2,C02\nd2,C03\n", "the text 'd1_chunk1', and not the gold's 'd1'"),
    ],
)
def test_what_no_answer_mends_is_refused(content, cause, ends):
    ((message, _),) = ends("csv", content)
    assert cause in message


def test_a_struck_row_is_not_counted_in_silence(tmp_path):
    book = Workbook()
    for row in [("text", "concept"), ("d1", "C01"), ("d1", "C02")]:
        book.active.append(row)
    book.active["B3"].font = Font(strike=True)
    book.save(tmp_path / "x.xlsx")
    with pytest.raises(InputError, match="line 3: a cell is struck through"):
        study_of({"e": tmp_path / "x.xlsx"}, {})


LONG = pd.DataFrame({"doc_id": ["d2", "d1"], "code": ["C03", "C01"]})


@pytest.mark.parametrize(
    "picks",
    [
        LONG.set_index("doc_id"),
        LONG.set_index("doc_id", drop=False),
        LONG[::-1],
        LONG.groupby("doc_id")["code"].apply(list),
        LONG.to_dict("list"),
        pd.Series(GOLD),
        pd.crosstab(LONG["doc_id"], LONG["code"]),
        pd.crosstab(LONG["doc_id"], LONG["code"]).to_dict("index"),
        [("d1", "C01", 0.9, "affirmed"), ("d1", "C02", 0.8, "negated"), ("d2", "C03", 0.7, "affirmed")],
    ],
)
def test_from_python(picks):
    assert counted(GOLD, picks) == EXACT


def test_matrices_and_lists_for_each_text(write):
    gold = np.array([[1, 0, 0], [0, 0, 1]])
    assert counted(gold, np.array([[1, -1, -1], [-1, -1, 1]])) == EXACT
    assert counted(gold, [[1, 0, 0], [0, 1, 1]], text_column="#") == ONE_MORE
    for lists in ([["C01", "C02"], ["C03"]], write("x.json", '[["C01", "C02"], ["C03"]]')):
        assert counted({"1": ["C01"], "2": ["C03"]}, lists, text_column="#") == ONE_MORE
    with pytest.raises(InputError, match="-1 may mean no or unsure"):
        counted(gold, np.array([[1, 0, -1], [0, 0, 1]]))


def test_a_snomed_term_is_its_id():
    assert counted({"t": ["73211001"]}, {"t": ["73211001 |Diabetes mellitus (disorder)|"]}) == [(1, 0, 0)]


def test_a_spans_assertion_in_label_studio_is_not_its_concept(write):
    def result(name, start, **value):
        return {"id": f"r{start}", "from_name": name, "value": {"start": start, "end": start + 4, **value}}

    results = [result("c", 0, labels=["C01"]), result("c", 5, labels=["C02"]), result("a", 5, choices=["Negated"])]
    task = {"id": 1, "data": {"doc_id": "d1"}, "annotations": [{"completed_by": 1, "result": results}]}
    assert counted(write("gold.json", json.dumps([task])), {"d1": ["C01"]}) == [(1, 0, 0)]
