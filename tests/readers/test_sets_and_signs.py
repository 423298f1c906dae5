"""Sets of columns, signs for yes and no, and ids that a program has respelt. The counts are worked out by hand."""

import json
import unicodedata

import pytest
from answering import counts_in, endings

from evalgraph import Workspace

pytestmark = pytest.mark.usefixtures("quick_reports")

GOLD = "doc_id,code\nn1,K10.1\nn2,K20.2\n"
PICKS = "doc_id,code\nn1,K10.1\nn2,K30.3\n"
DUE = (1, 1, 1)


def ends_of(*line):
    return [(counts_in(done) or [done.stderr])[0] for done, _ in endings(["run", "--format", "json", "-e", *line])]


def both_sides(truth, guess, concepts=("K10.1", "K20.2", "K30.3")):
    header = [form.format(one) for one in concepts for form in (truth, guess)]
    return ",".join(["doc_id", *header]) + "\nn1,1,1,0,0,0,0\nn2,0,0,1,0,0,1\n"


@pytest.mark.parametrize(
    "table",
    [
        both_sides("{}_true", "{}_pred"),
        both_sides("y_true_{}", "y_pred_{}"),
        both_sides("{}", "{}_pred", ("back_pain", "chest_pain", "rash")),
        both_sides("{} (gold)", "{} (predicted)", ("fever", "cough", "rash")),
    ],
)
def test_each_role_takes_its_own_set_of_columns(table, write):
    path = write("both.csv", table)
    assert ends_of(path, path, "--write-study", study := path.with_name("study.toml")) == [DUE]
    assert Workspace.memory().run(study=study).counts().select("tp", "fp", "fn").rows() == [DUE]


def test_sets_that_name_no_side_are_a_question(write):
    found = ends_of(write("gold.csv", GOLD), write("x.csv", both_sides("{}_x", "{}_y")))
    assert {(2, 0, 0), DUE, (2, 1, 0)} <= set(found)


@pytest.mark.parametrize("forms", [("{}_positive", "{}_negative"), ("human_{}", "animal_{}")])
def test_concepts_that_form_a_grid_may_be_no_sets(forms, write):
    table = write("x.csv", both_sides(*forms, ("food", "health", "rights")))
    gold = write("gold.csv", f"doc_id,code\nn1,{forms[0]}\nn2,{forms[1]}\n".format("food", "food"))
    assert ends_of(gold, table)[0] == (1, 3, 1)
    assert ends_of(gold, table, "--concept-column", "#header") == [(1, 3, 1)]


@pytest.mark.parametrize(
    ("name", "yes", "no"),
    [("review", "✅", "❌"), ("review", "✔️", "✘"), ("qc", "pass", "fail"), ("dx_confirmed", "1", "2")],
)
def test_signs_for_yes_and_no_are_a_question(name, yes, no, write):
    gold = write("gold.csv", f"doc_id,code,{name}\nn1,K10.1,{yes}\nn2,K20.2,{yes}\nn2,K30.3,{no}\n")
    assert {(2, 0, 1), DUE} <= set(ends_of(gold, write("x.csv", PICKS)))


def test_a_negation_goes_with_its_own_column_of_concepts(write):
    picks = (
        "doc_id,first_code,first_negated,second_code,second_negated\nn1,K10.1,false,K40,true\nn2,K50,true,K30.3,false\n"
    )
    columns = "--for", "algorithm:concept_column=first_code", "--for", "algorithm:concept_column=second_code"
    line = [write("gold.csv", GOLD), write("x.csv", picks), *columns]
    assert DUE in ends_of(*line)
    assert ends_of(*line, "--keep", "first_negated=false", "--keep", "second_negated=false") == [DUE]


def test_a_status_without_a_twin_is_about_the_whole_row(write):
    picks = "doc_id,admission_dx,discharge_dx,discharge_status\nn1,K10.1,K30.3,home\nn2,K20.2,K40,died\n"
    columns = "--concept-column", "admission_dx", "--concept-column", "discharge_dx"
    assert ends_of(write("gold.csv", GOLD), write("x.csv", picks), *columns, "--keep", "discharge_status!=died") == [
        DUE
    ]


def test_records_by_number_within_a_list(write):
    found = {"n1": [("K10.1", False), ("K40", True)], "n2": [("K30.3", False)]}
    records = [
        {"doc_id": text, "annotations": [{n: {"cui": code, "negated": no} for n, (code, no) in enumerate(own)}]}
        for text, own in found.items()
    ]
    assert ends_of(write("gold.csv", GOLD), write("x.json", json.dumps(records))) == [DUE]


@pytest.mark.parametrize("header", ["ICD-10", "top5"])
def test_a_header_with_a_number_is_no_concept(header, write):
    for text, code in {"n1": "K10.1", "n2": "K30.3", "n3": "K40"}.items():
        folder = write(f"x/{text}.csv", f"{header}\n{code}\n").parent
    assert ends_of(write("gold.csv", GOLD), folder) == [DUE]


@pytest.mark.parametrize(
    ("ours", "theirs", "encoding"),
    [
        ("case 2", "case_2", "utf-8"),
        ("sp|P04637|P53_HUMAN", "P04637", "utf-8"),
        (unicodedata.normalize("NFD", "Müller"), "Müller", "utf-8"),
        ("Dvořák", "Dvořák", "cp1250"),
    ],
)
def test_a_text_id_that_a_program_has_respelt(ours, theirs, encoding, write):
    gold = write("gold.csv", GOLD.replace("n2", theirs))
    (picks := gold.with_name("x.csv")).write_bytes(PICKS.replace("n2", ours).encode(encoding))
    assert ends_of(gold, picks)[0] == DUE


def test_a_code_with_a_decimal_comma_is_no_list(write):
    (message,) = ends_of(write("gold.csv", GOLD), write("x.csv", PICKS.replace(",", ";").replace(".", ",")))
    assert "it has 'K10,1' where the study has 'K10.1'" in message


def test_a_few_bare_ids_of_another_vocabulary_are_a_question(write):
    gold = "doc_id,code\nn1,D006973\nn2,D003924\nn3,D001249\n"
    picks = write("x.csv", gold + "n1,C0020538\nn2,C0011860\nn3,C0004096\n")
    assert ends_of(write("gold.csv", gold), picks) == [(3, 3, 0), (3, 0, 0)]


@pytest.mark.parametrize("header", ["MRN,ICD10", "Case #,Dx1", "Encounter,Coder's code (ICD-10)"])
def test_a_tables_header_with_a_number_is_no_data(header, write):
    gold = write("gold.csv", f"{header}\nn1,K10.1\nn2,K20.2\nn2,R05\n")
    assert ends_of(gold, write("x.csv", PICKS))[0] == (1, 1, 2)


@pytest.mark.parametrize(
    ("ids", "picks"),
    [
        (("Q76", "Q90"), "article,qid\nn1,Q76\nn2,Q312\n"),
        (("Paris", "Apple Inc."), "doc_id,spot,page,title\nn1,city,5014,Paris\nn2,apple,5025,Apple\nn2,it,,\n"),
    ],
)
def test_a_name_with_another_usual_role_may_hold_the_golds_concepts(ids, picks, write):
    gold = write("gold.csv", "doc_id,code\nn1,{}\nn2,{}\n".format(*ids))
    assert DUE in ends_of(gold, write("x.csv", picks))


def mentions(text):
    spans = ((text.index(word), word) for word in ("fever", "cough", "rash"))
    return "doc_id,start,end,mention,code\n" + "".join(f"n1,{at},{at + len(one)},{one},{one}\n" for at, one in spans)


@pytest.mark.parametrize(("theirs", "ours"), [("\r\n", "\n"), ("\n", "\r\n")])
def test_offsets_that_count_other_line_ends(theirs, ours, write):
    lines = ["Seen today.", "", "Has fever", "cough and", "", "rash"]
    line = [write("gold.csv", mentions(theirs.join(lines))), write("x.csv", mentions(ours.join(lines)))]
    (text := write("texts/n1.txt", "")).write_bytes(theirs.join(lines).encode())
    assert ends_of(*line, "--level", "mention", "--texts", text.parent) == [(3, 0, 0)]
    assert "its offsets seem to be shifted" in ends_of(*line, "--level", "mention")[0]
