"""Two doubts that have nothing to do with each other are both asked about in the first round."""

import json
from itertools import combinations

import pytest
from answering import counts_in, offered

pytestmark = pytest.mark.usefixtures("quick_reports")

CODES = ["E11.9", "J18.9", "I50.9", "K21.9"]
# Each has further ids of the gold and of the algorithm, and the TP, FP and FN that the first answer makes of them.
DOUBTS = {
    "dots": (["N18.3"], ["N183"], (1, 0, 0)),
    "a prefix": (["ORPHA:558", "ORPHA:559"], ["Orphanet:558", "Orphanet:559"], (2, 0, 0)),
    "another prefix": (["OMIM:154700", "OMIM:154701"], ["MIM:154700", "MIM:154701"], (2, 0, 0)),
    "a vocabulary": ([], ["HP:0001250", "HP:0001251", "HP:0001252"], (0, 3, 0)),
    "a denial": ([], ["NOT R06.1"], (0, 0, 0)),
    "a path": (["Q87.4"], ["Q87 > Q87.4"], (1, 0, 0)),
}


def table(further):
    return "doc_id,code\n" + "".join(f"d{at}0,{one}\n" for ids in (CODES, *further) for at, one in enumerate(ids))


@pytest.mark.parametrize("names", list(combinations(DOUBTS, 2)), ids=", ".join)
def test_one_round_settles_both(names, command, write):
    gold, picks, counts = zip(*map(DOUBTS.get, names), strict=True)
    line = ["run", "--format", "json", "-e", write("gold.csv", table(gold)), write("x.csv", table(picks))]
    first, second = offered(command(*line, status=1).stderr)
    due = tuple(map(sum, zip((len(CODES), 0, 0), *counts, strict=True)))
    assert counts_in(command(*line, *first[0], *second[0])) == [due]


def test_the_golds_further_vocabulary_comes_with_the_algorithms_spelling(command, write):
    write("gold.csv", table([["HP:0001250", "HP:0001251"]])), write("x.csv", table([]).replace(".", ""))
    line = ["run", "--format", "json", "-e", "gold.csv", "x.csv"]
    first, second = offered(command(*line, status=1).stderr)
    assert counts_in(command(*line, *first[0], *second[0])) == [(4, 0, 2)]


@pytest.mark.parametrize("renamed", [["x.csv"], ["gold.csv"], ["gold.csv", "x.csv"]])
def test_a_spelling_comes_with_the_question_about_the_texts(renamed, command, write):
    for name, content in {"gold.csv": table([]), "x.csv": table([]).replace(".", "")}.items():
        write(name, content.replace("doc_id", "stay") if name in renamed else content)
    line = ["run", "--format", "json", "-e", "gold.csv", "x.csv"]
    first, second = offered(command(*line, status=1).stderr)
    assert counts_in(command(*line, *first[0], *second[0])) == [(4, 0, 0)]


def test_a_fault_of_the_likeliest_texts_does_not_hide_the_question(command, write):
    write("gold.csv", "page,code\nhttp://x.org/%zz,A10\nhttp://x.org/%zy,B10\n")
    assert "names the text?" in command("add", "expert", "gold.csv", status=1).stderr


def test_it_does_not_matter_what_else_the_store_holds(command, write, quick_stores):
    write("gold.csv", table([])), write("x.csv", "doc_id,code,rx\nd00,E119,true\nd10,J189,false\n")
    command("add", "algorithm", write("other.csv", table([])), "--store", "kept")
    line = ["run", "--format", "json", "-e", "gold.csv", "x.csv", "--store", "kept"]
    first, second = offered(command(*line, status=1).stderr)
    assert counts_in(command(*line, *first[0], *second[0])) == [(2, 0, 2)]


def test_a_denial_hides_no_other_id_of_its_cell(command, write):
    write("gold.csv", table([])), write("x.csv", table([]).replace("K21.9", "K21.9;NOT R06.1;HP:0001250;HP:0001251"))
    line = ["run", "--format", "json", "-e", "gold.csv", "x.csv"]
    first, second = offered(command(*line, status=1).stderr)
    assert counts_in(command(*line, *first[0], *second[0])) == [(4, 2, 0)]


def test_each_spelling_that_the_thesaurus_lacks_is_asked_about(command, write):
    write("t.csv", "id\nD003920\n" + "\n".join(CODES)), write("gold.csv", table([]))
    write("x.csv", "doc_id,code\nd00,E119\nd10,J189\nd20,D003920_SYNONYM")
    line = ["run", "--format", "json", "-t", "t.csv", "-e", "gold.csv", "x.csv"]
    first, second = offered(command(*line, status=1).stderr)
    assert counts_in(command(*line, *first[0], *second[0])) == [(2, 1, 2)]


def one_round(command, *arguments):
    """The counts after the first answer to each of two questions."""
    line = ["run", "--format", "json", *arguments]
    first, second = offered(command(*line, status=1).stderr)
    return counts_in(command(*line, *first[0], *second[0]))


@pytest.mark.parametrize(("gold", "due"), [("gold.csv", [(2, 0, 2), (4, 0, 0)]), ("two.json", [(4, 0, 0)])])
def test_names_above_the_texts_come_with_the_question_about_the_texts(gold, due, command, write):
    by_text = [(f"d{at}0", [code]) for at, code in enumerate(CODES)]
    write("gold.csv", table([])), write("two.json", json.dumps({"bert": dict(by_text), "tfidf": dict(by_text[:2])}))
    assert one_round(command, "-e", gold, *{"gold.csv", "two.json"} - {gold}) == due


@pytest.mark.parametrize(
    ("name", "marks", "due"),
    [("engine", ("bert", "tfidf"), [(0, 4, 4), (4, 0, 0)]), ("place", ("2", "1"), [(0, 4, 4)])],
)
def test_a_field_that_cannot_name_the_texts_is_asked_about_at_once(name, marks, due, command, write):
    rows = (f"d{at}0,{code},{marks[0]}\nd{at}0,Z{at}0.1,{marks[1]}\n" for at, code in enumerate(CODES))
    write("gold.csv", table([])), write("x.csv", f"stay,code,{name}\n" + "".join(rows))
    assert one_round(command, "-e", "gold.csv", "x.csv", "--top", "1") == due


def test_a_spelling_comes_with_the_question_about_prose(command, write):
    labels = ["diabetes", "pneumonia", "heart failure", "reflux"]
    write("t.csv", "id,label\n" + "".join(map("{},{}\n".format, CODES, labels))), write("gold.csv", table([]))
    write("x.csv", "doc_id,code\nd00,E119\nd10,J189\nd20,It looks like heart failure to me.")
    assert one_round(command, "-t", "t.csv", "-e", "gold.csv", "x.csv") == [(3, 0, 1)]
