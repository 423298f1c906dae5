"""Ordinary files in which no usual name says what a row or a field is. The counts are worked out by hand."""

import json

import pytest
from answering import counts_in, endings

pytestmark = pytest.mark.usefixtures("command", "quick_reports")

BOOKS = "Hamlet,drama\nEmma,romance\nDune,scifi\nMedea,drama\n"
SENTENCES = "text,label\nThe team won the cup,sport\nThe bill has passed,law\nA late goal decided it,sport\n"
GOLD = "doc_id,code\nd1,I10\nd1,E11.9\nd2,J45.909\nd3,N39.0\n"
ANSWERS = {"d1": ("I10", ["E11.9"]), "d2": ("J45.909", []), "d3": ("R51", ["N39.0", "I10"])}


@pytest.fixture
def reached(write):
    """Return the counts that each way of answering one round of questions leads to, and whether there was any."""

    def run(gold, picks, name="x.csv"):
        ends = list(endings(["run", "--format", "json", "-e", write("gold.csv", gold), write(name, picks)], rounds=1))
        return [(counts_in(done) or [None])[0] for done, _ in ends], bool(ends[0][1])

    return run


@pytest.mark.parametrize("header", ["book,genre", "Dokument,Thema"])
def test_unknown_words_above_words_may_be_a_header(header, reached):
    ends, is_asked = reached(f"{header}\n{BOOKS}", f"{header}\n{BOOKS.replace('romance', 'drama')}")
    assert (ends[0], ends[-1], is_asked) == ((3, 1, 1), (4, 1, 1), True)


def test_a_first_row_whose_words_come_again_or_are_the_golds_is_no_header(reached):
    assert reached(BOOKS, "Emma,romance\nDune,drama\nMedea,drama\n") == ([(2, 1, 2)], False)


@pytest.mark.parametrize("picks", ["prediction\nsport\nsport\nsport", "index,prediction\n0,sport\n1,sport\n2,sport"])
def test_predictions_may_be_in_the_order_of_the_golds_rows(picks, reached):
    assert reached(SENTENCES, picks)[0][0] == (2, 1, 1)


def test_a_column_that_is_named_like_a_remark_is_offered_where_no_other_is_left(reached):
    ends, _ = reached("article,section\na17,law\na18,art\na19,law", "doc_id,label\na17,law\na18,law\na19,law")
    assert (2, 1, 1) in ends


def test_one_column_may_list_each_rows_concepts(reached):
    ends, _ = reached("codes\nI10;E11.9\nJ45.909\nN39.0;K21.9", "codes\nI10;E78.5\nJ45.909\nN39.0;R51")
    assert (3, 2, 2) in ends


def test_a_second_column_of_icd_codes_is_a_question_though_the_gold_lacks_their_letters(reached):
    ends, is_asked = reached(GOLD, "doc_id,code,secondary\nd1,I10,R51\nd2,J45.909,\nd3,N39.0,Z00.0")
    assert is_asked
    assert {(3, 0, 1), (3, 2, 1)} <= set(ends)


def as_record(text, answer):
    return {"doc_id": text, **answer}


def as_batch_line(text, answer):
    choice = {"message": {"role": "assistant", "content": json.dumps(answer)}, "finish_reason": "stop"}
    return {"custom_id": text, "response": {"status_code": 200, "body": {"choices": [choice]}}}


@pytest.mark.parametrize("line", [as_record, as_batch_line])
@pytest.mark.parametrize("keys", [("primary", "secondary"), ("main_code", "other_codes")])
def test_one_code_beside_a_list_is_a_question_and_both_may_count(line, keys, reached):
    lines = (json.dumps(line(text, dict(zip(keys, codes, strict=True)))) for text, codes in ANSWERS.items())
    ends, _ = reached(GOLD, "\n".join(lines), "x.jsonl")
    assert {(2, 1, 2), (4, 2, 0)} <= set(ends)
    assert all(ends)


@pytest.mark.parametrize(
    "answers",
    [
        [[{"main": "I10", "more": ["E11.9"]}], [{"main": "J45.909", "more": []}], [{"main": None, "more": ["N39.0"]}]],
        [{"result": {"main": "I10", "more": ["E11.9"]}}, {"result": {"main": "J45.909"}}, "N39.0"],
        [{"code": "I10", "second": "E11.9"}, {"code": "J45.909", "second": None}, ["N39.0"]],
    ],
)
def test_a_batchs_answers_may_differ_in_shape_and_hold_the_second_key_deeper(answers, reached):
    lines = map(json.dumps, map(as_batch_line, ANSWERS, answers))
    assert (4, 0, 0) in reached(GOLD, "\n".join(lines), "x.jsonl")[0]


@pytest.mark.parametrize("last", [{"codes": [], "message": "None found"}, {"message": "I cannot code this note."}])
@pytest.mark.parametrize("name", ["description", "term"])
def test_one_odd_answer_changes_nothing_of_the_others(last, name, write):
    scored = [{"code": "I10", name: "High pressure", "score": 0.9}, {"code": "U07.1", name: "COVID-19", "score": 0.2}]
    answers = {"codes": scored}, {"codes": [{"code": "J45.909", name: "Asthma", "score": 0.8}]}, last
    batch = write("x.jsonl", "\n".join(map(json.dumps, map(as_batch_line, ANSWERS, answers))))
    ends = endings(["run", "--format", "json", "-e", write("gold.csv", GOLD), batch, "--threshold", "0.5"])
    assert counts_in(next(ends)[0]) == [(2, 0, 2)]


@pytest.mark.parametrize(("key", "yes", "no"), [("labels", True, False), ("scores", 0.9, 0.1), ("probs", 0.9, 0.1)])
def test_classes_may_be_the_keys_of_marks_or_scores(key, yes, no, write):
    marks = {"d1": {"positive": yes, "negative": no}, "d2": {"positive": no, "negative": yes}}
    lines = write("x.jsonl", "\n".join(json.dumps({"doc_id": text, key: own}) for text, own in marks.items()))
    gold = write("gold.csv", "doc_id,label\nd1,positive\nd2,positive")
    ends = endings(["run", "--format", "json", "-e", gold, lines, *["--top", "1"] * (yes is not True)])
    assert counts_in(next(ends)[0]) == [(1, 1, 1)]


@pytest.mark.parametrize(
    "gold",
    [
        "doc_id,code\na1,I10\na1,R51\nb2,I10",
        "doc_id,annotator,code\na1,ann,I10\nb2,ann,R51\nc3,ann,I10\na1,bo,I10\nb2,bo,R51\nc3,bo,I10",
    ],
)
def test_the_rows_order_is_not_offered_where_a_text_has_several_rows(gold, reached):
    assert reached(gold, "doc_id,code\n1,I10\n2,R51\n3,I10") == ([None], False)


def test_a_serial_id_does_not_rule_out_a_field_that_sounds_like_the_other_sides(command, write):
    tasks = [
        {"doc_id": text, "annotations": [{"id": number, "value": {"choices": [code]}}]}
        for number, (text, (code, _)) in enumerate(ANSWERS.items(), 9)
    ]
    said = command("inspect", write("g.json", json.dumps(tasks)), "--as", "expert", status=1).stderr
    assert "--concept-column annotations.value.choices" in said


def test_fhirs_system_is_a_vocabulary(command, write):
    coding = [{"system": "http://x.org/icd", "code": "I10"}, {"system": "http://x.org/sct", "code": "38341003"}]
    lines = "\n".join(json.dumps({"doc_id": text, "coding": coding}) for text in ANSWERS)
    assert "names several vocabularies" in command("add", "algorithm", write("x.jsonl", lines), status=1).stderr


def test_jq_may_take_all_lines_together(command, write):
    lines = write("x.jsonl", '{"t": "d1", "c": "I10", "p": 0.2}\n{"t": "d1", "c": "R51", "p": 0.7}\n')
    shown = command("inspect", lines, "--select", "[., inputs] | max_by(.p) | {text: .t, concept: .c}").stdout
    assert "R51" in shown
    assert "I10" not in shown
