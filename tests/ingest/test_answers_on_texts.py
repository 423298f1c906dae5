"""A question offers no text column that would leave the two sides without a common text."""

import pytest
from answering import counts_in, endings, offered

pytestmark = pytest.mark.usefixtures("quick_reports")

RUN = ["run", "--format", "json", "-e", "gold.csv", "x.csv"]
GOLD = [("n1", "A10"), ("n1", "B20"), ("n2", "C30"), ("n3", "D40")]
PICKS = [("n1", "A10"), ("n1", "X90"), ("n2", "C30"), ("n3", "Y80")]  # TP 2, FP 2, FN 2


def table(header, rows, row="{text},{code}"):
    return header + "\n" + "".join(row.format(text=text, code=code, n=text[1:]) + "\n" for text, code in rows)


def ends(line):
    return [counts_in(done) for done, _ in endings(line)]


@pytest.mark.parametrize(
    ("gold", "picks"),
    [
        (table("akte,befund", GOLD), table("doc_id,code", PICKS)),
        (table("doc_id,code", GOLD), table("akte,befund", PICKS)),
        (table("akte,station,code", GOLD, "{text},W{n}7,{code}"), table("doc_id,code", PICKS)),
        (table("akte,befund", GOLD), table("doc_id,one_code,other_code", PICKS, "{text},{code},B20")),
        ("code,n1,n2,n3\nA10,1,0,0\nB20,1,0,0\nC30,0,1,0\nD40,0,0,1\n", table("doc_id,code", PICKS)),
    ],
    ids=["the gold's", "the algorithm's", "only the text", "beside an open concept", "laid out by concept"],
)
def test_every_answer_ends_in_a_figure_and_one_in_the_right_one(gold, picks, write, command):
    write("gold.csv", gold), write("x.csv", picks)
    found = ends(RUN)
    assert None not in found
    assert [(2, 2, 2)] in found


@pytest.mark.parametrize("spelling", ["{text}.txt", "N{n}", "notes/{text}"])
def test_ids_that_reading_would_respell_stay_on_offer(spelling, write, command):
    write("gold.csv", table("doc_id,code", GOLD))
    write("x.csv", table("akte,befund", PICKS, spelling + ",{code}"))
    assert ends(RUN) == [[(2, 2, 2)]]


def test_both_sides_get_one_question_about_a_file_without_ids(write, command):
    write("both.csv", "gold,pred\nA10;B20,A10;X90\nC30,C30;X90\nD40,Y80\n")
    done, _ = next(endings(["run", "-e", "both.csv", "both.csv"], rounds=0))
    assert offered(done.stderr) == [[["--text-column", "#"], ["--text-column", "#file"]]]


def test_the_question_names_the_columns_that_it_leaves_out(write, command):
    write("gold.csv", table("doc_id,code", GOLD, "{n},{code}"))
    write("x.csv", table("akte,code", [("n7", "A10"), ("n8", "C30")], "case {text}x,{code}"))
    done, _ = next(endings(RUN, rounds=0))
    assert offered(done.stderr) == [[["--for", "x.csv:text_column=#"]]]
    assert "none of the texts in `akte` (case n7x, case n8x)" in done.stderr


def test_if_no_answer_meets_the_other_side_the_cause_is_named(write, command):
    write("gold.csv", table("doc_id,code", GOLD))
    write("x.csv", table("akte,code", PICKS, "q{n}z,{code}"))
    errors = [done.stderr for done, _ in endings(RUN)]
    assert any("it has 'q1z', the experts have 'n1'" in one for one in errors)


def test_the_stored_gold_rules_answers_out_too(write, command):
    command("add", "expert", write("gold.csv", table("doc_id,code", GOLD)))
    done, _ = next(endings(["add", "algorithm", write("x.csv", table("akte,befund", PICKS))], rounds=0))
    assert offered(done.stderr) == [[["--text-column", "akte", "--concept-column", "befund"]]]
