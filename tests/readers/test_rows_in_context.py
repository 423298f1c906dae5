"""Tables in which a row's meaning depends on the rows around it. The counts that are due are worked out by hand."""

import pytest
from answering import counts_in, endings

pytestmark = pytest.mark.usefixtures("quick_reports")

GOLD = "doc_id,code\nd1,C01\nd1,C02\nd2,C03"
RUN = ["run", "--format", "json"]


def counts_by_answer(*line):
    """The counts at each ending, by the last option of the answer, without its --for."""
    return {"".join(added[-1:]).rpartition(":")[2]: counts_in(done) for done, added in endings([*RUN, *line])}


@pytest.mark.parametrize("header", ["doc_id,code\n", ""])
def test_a_text_that_is_named_only_on_its_first_row_is_a_question(header, write):
    picks = write("x.csv", f"{header}d1,C01\n,C02\n,C09\nd2,C03\n,C01")
    answer = f"fill_down={'doc_id' if header else 1}"
    assert counts_by_answer("-e", write("g.csv", GOLD), picks) == {answer: [(3, 2, 0)]}


def test_an_unusual_name_and_its_gaps_are_asked_about_at_once(write):
    picks = write("x.csv", "zork,code\nd1,C01\n,C02\nd2,C09")
    ends = endings([*RUN, "-e", write("g.csv", GOLD), picks], rounds=1)
    assert [counts_in(done) for done, _ in ends] == [[(2, 1, 1)]]


def test_the_experts_name_is_filled_down_too(write, command):
    gold = write("g.csv", "annotator,doc_id,code\nann,d1,C01\n,,C02\nbob,d1,C01")
    line = [*RUN, "-e", gold, write("x.csv", "d1,C02\nd1,C01"), "--gold", "all"]
    done = command(*line, "--for", "g.csv:fill_down=annotator", "--for", "g.csv:fill_down=doc_id")
    assert counts_in(done) == [(1, 1, 0)]
    assert "filling down annotator" in done.stderr


def test_no_value_is_filled_into_the_next_file(write, command):
    write("x/a.csv", "doc_id,code\nd1,C01\nd2,C03"), write("x/b.csv", "doc_id,code\n,C02\nd3,C04")
    line = ["inspect", "x", "--as", "algorithm", "--fill-down", "doc_id"]
    assert "b.csv, line 2: 'doc_id' is empty" in command(*line, status=1).stderr


def test_filling_down_is_refused_where_there_are_no_columns(write, command):
    line = ["inspect", write("g.qrels", "d1 0 C01 1"), "--as", "expert", "--fill-down", "1"]
    assert "--fill-down '1' does not apply" in command(*line, status=1).stderr


@pytest.mark.parametrize("name", ["position", "zork"])
def test_a_field_that_orders_the_concepts_otherwise_than_the_rows_is_a_question(name, write):
    picks = write("x.csv", f"doc_id,code,{name}\nd1,C09,2\nd1,C01,1\nd2,C08,3\nd2,C07,2\nd2,C03,1")
    assert counts_by_answer("-e", write("g.csv", GOLD), picks, "--top", "1") == {
        f"field=rank={name}": [(2, 0, 1)],
        f"unused={name}": [(0, 2, 3)],
    }


def test_a_field_that_follows_the_rows_is_no_question(write):
    picks = write("x.csv", "doc_id,code,position\nd1,C01,1\nd1,C09,2\nd2,C03,1\nd2,C07,2\nd2,C08,3")
    assert counts_by_answer("-e", write("g.csv", GOLD), picks, "--top", "1") == {"": [(2, 0, 1)]}


@pytest.mark.parametrize(("removals", "counts"), [(("", "C01", ""), (2, 0, 0)), (("", "", "C01"), (1, 0, 1))])
def test_a_mention_that_removes_its_own_concept_spares_the_others(removals, counts, write, command):
    gold = write("g.csv", "doc_id,code,start,end\nd1,C01,0,5\nd1,C02,20,25")
    rows = zip(("C01,0,5", "C01,10,15", "C02,20,25"), removals, strict=True)
    picks = write("x.csv", "doc_id,code,start,end,remove\n" + "\n".join(f"d1,{row},{cell}" for row, cell in rows))
    line = [*RUN, "-e", gold, picks, "--level", "mention", "--for", "x.csv:field=negation=remove"]
    assert counts_in(command(*line)) == [counts]


def test_a_second_code_in_a_long_table_without_a_header_is_a_question(write):
    gold = write("g.tsv", "d1\tC01\nd1\tC09\tC02\nd2\tC03")
    found = [counts_in(done) for done, added in endings([*RUN, "-e", gold, write("x.csv", GOLD)]) if added]
    assert [(3, 0, 0)] in found  # It corrects the first.
    assert [(3, 0, 1)] in found  # Both count.


def test_a_matrix_whose_only_mark_says_no_is_refused(write, command):
    picks = write("x.csv", "doc_id,C01,C02,C03\nd1,excluded,,\nd2,,,excluded")
    assert "its only mark is 'excluded'" in command("run", "-e", write("g.csv", GOLD), picks, status=1).stderr


def test_offsets_under_other_names_are_offered_where_spans_are_needed(write):
    gold = write("g.csv", "doc_id,code,Input.start,Input.end\nd1,C01,0,5\nd1,C02,20,25")
    picks = write("x.csv", "doc_id,code,start,end\nd1,C01,0,5\nd1,C02,30,35")
    assert list(counts_by_answer("-e", gold, picks, "--level", "mention").values()) == [[(1, 1, 1)]]
    assert counts_by_answer("-e", gold, picks) == {"": [(2, 0, 0)]}
