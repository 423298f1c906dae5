"""Tables in which a row's meaning depends on the rows around it. The counts that are due are worked out by hand."""

import json

import pandas as pd
import polars as pl
import pytest
from answering import counts_in, endings
from studies import study_of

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
        f"score_column={name}": [(0, 2, 3)],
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


@pytest.mark.parametrize("gap", ["NA", "NULL", "〃"])
def test_a_word_for_an_empty_cell_is_a_gap_too(gap, write):
    gold = write("g.csv", f"doc_id,code\nd1,C01\n{gap},C02\nd2,C03\n{gap},C04")
    as_a_name = {} if gap == "〃" else {"fill_down=": [(2, 1, 2)]}
    assert counts_by_answer("-e", gold, write("x.csv", GOLD)) == {"fill_down=doc_id": [(3, 0, 1)], **as_a_name}


def test_a_concept_that_is_named_only_above_its_texts_is_a_question(write):
    gold = write("g.csv", "code,doc_id\nC01,d1\n,d2\nC02,d1\nC03,d2")
    found = counts_by_answer("-e", gold, write("x.csv", GOLD))
    assert found == {"fill_down=code": [(3, 0, 1)], "fill_down=": [(3, 0, 0)]}


@pytest.mark.parametrize(
    ("name", "marks", "answer"),
    [
        ("choice", ("1st", "2nd", "3rd"), "field=rank=choice"),
        ("slot", ("pred_1", "pred_2", "pred_3"), "field=rank=slot"),
        ("confidence", ("High", "Medium", "Low"), "field=rank=confidence"),
        ("dx_type", ("Primary", "Secondary", "Secondary"), "field=rank=dx_type"),
        ("votes", (9, 4, 2), "score_column=votes"),
    ],
)
def test_any_field_that_may_rank_the_concepts_is_offered(name, marks, answer, write):
    best, second, third = marks
    rows = f"d1,C09,{second}\nd1,C01,{best}\nd2,C07,{second}\nd2,C08,{third}\nd2,C03,{best}"
    found = counts_by_answer("-e", write("g.csv", GOLD), write("x.csv", f"doc_id,code,{name}\n{rows}"), "--top", "1")
    assert (found[answer], found[f"unused={name}"]) == ([(2, 0, 1)], [(0, 2, 3)])


def test_ranks_in_a_mapping_are_no_scores_unasked(write):
    picks = write("x.json", '{"d1": {"C09": 2, "C01": 1}, "d2": {"C07": 2, "C08": 3, "C03": 1}}')
    found = counts_by_answer("-e", write("g.csv", GOLD), picks, "--top", "1")
    assert found == {"field=rank=score": [(2, 0, 1)], "score_column=score": [(0, 2, 3)]}


@pytest.mark.parametrize(("name", "blank"), [("deleted_at", ""), ("deleted_at", "NULL"), ("valid_to", "9999-12-31")])
def test_rows_that_have_ended_are_a_question_however_many_they_are(name, blank, write):
    ended = "".join(f"d1,X{n:03},2024-01-01 10:{n // 60:02}:{n % 60:02}\n" for n in range(600))
    gold = write("g.csv", f"doc_id,code,{name}\nd1,C01,{blank}\nd1,C02,{blank}\nd2,C03,{blank}\n{ended}")
    found = counts_by_answer("-e", gold, write("x.csv", GOLD))
    assert found == {f"unused={name}": [(3, 0, 600)], f"keep={name}={blank}": [(3, 0, 0)]}


def test_the_rows_that_an_outer_join_took_from_the_gold_are_a_question(write):
    picks = write("x.csv", "doc_id,code,_merge\nd1,C01,both\nd1,C02,right_only\nd2,C03,both\nd2,C09,left_only")
    assert counts_by_answer("-e", write("g.csv", GOLD), picks)["keep=_merge!=right_only"] == [(2, 1, 1)]


@pytest.mark.parametrize(
    ("headers", "concepts"),
    [
        ("code_E11.9,code_I10,code_J18.9", ("E11.9", "I10", "J18.9")),
        ("topic_sports,topic_law,topic_art", ("sports", "law", "art")),
        ("NCBITaxon.9606,NCBITaxon.5620,NCBITaxon.7227", ("NCBITaxon:9606", "NCBITaxon:5620", "NCBITaxon:7227")),
        ("Dx (choice=E11.9),Dx (choice=I10),Dx (choice=J18.9)", ("E11.9", "I10", "J18.9")),
    ],
)
@pytest.mark.parametrize("has_thesaurus", [False, True])
def test_a_programs_prefix_on_a_column_for_each_concept_does_not_matter(headers, concepts, has_thesaurus, write):
    thesaurus = ["-t", write("t.csv", "\n".join(["id", *concepts]))] * has_thesaurus
    gold = write("g.csv", f"doc_id,{headers}\nd1,1,1,0\nd2,0,0,1")
    picks = write("x.csv", "doc_id,code\nd1,{0}\nd1,{2}\nd2,{2}".format(*concepts))
    found = counts_by_answer(*thesaurus, "-e", gold, picks, "--for", "g.csv:concept_column=#header")
    assert next(iter(found.values())) == [(2, 1, 1)]


@pytest.mark.parametrize("footer", ["", "\n(3 rows affected)\n\nCompletion time: 2024-03-04T10:12:44\n"])
def test_a_table_under_a_ruler_is_cut_where_that_is(footer, write):
    rows = "d1      C01   Dry cough\nd1      C09   Low back pain\nd2      C03   Rash\n"
    picks = write("x.txt", f"doc_id  code  label\n------  ----  -------------\n{rows}{footer}")
    assert counts_by_answer("-e", write("g.csv", GOLD), picks) == {"": [(2, 1, 1)]}


@pytest.mark.parametrize(
    ("caption", "texts", "total"),
    [("Count of code,Column Labels,,,\n", "Row Labels", "Grand Total"), ("", "doc_id", "All")],
)
def test_a_pivot_tables_caption_and_totals_are_no_data(caption, texts, total, write):
    gold = write("g.csv", f"{caption}{texts},C01,C02,C03,{total}\nd1,1,1,,2\nd2,1,,1,2\n{total},2,1,1,4")
    assert [(3, 0, 1)] in [counts_in(done) for done, _ in endings([*RUN, "-e", gold, write("x.csv", GOLD)])]


def test_marcs_fields_are_a_header(write):
    gold = write("g.csv", "001,650$0\nd1,C01;C02\nd2,C03")
    assert [(3, 0, 0)] in [counts_in(done) for done, _ in endings([*RUN, "-e", gold, write("x.csv", GOLD)])]


def test_a_code_that_ends_in_letters_is_found_beside_its_label(write):
    thesaurus = write("t.csv", "id,label\nS72.001A,Fracture\nA10BA02,Metformin")
    gold = write("g.csv", 'doc_id,code\nd1,"Fracture of femur (S72.001A), Metformin (A10BA02)"')
    assert counts_by_answer("-t", thesaurus, "-e", gold, write("x.csv", "d1,A10BA02")) == {"": [(1, 0, 1)]}


@pytest.mark.parametrize(
    "texts",
    [
        ("t.jsonl", '{"id": "d1", "text": " \\nAnn met Bob"}'),
        ("t.csv", 'id,text\nd1," \nAnn met Bob"'),
        ("t.tsv", 'id\ttext\nd1\t"  Ann met Bob"'),
    ],
)
def test_offsets_count_the_spaces_that_a_text_begins_with(texts, write):
    gold = write("g.conll", "# newdoc id = d1\nAnn\tB-PER\nmet\tO\nBob\tB-PER")
    picks = write("x.csv", "text,concept,start,end\nd1,PER,2,5\nd1,PER,10,13")
    assert counts_by_answer("-e", gold, picks, "--texts", write(*texts), "--level", "mention") == {"": [(2, 0, 0)]}


def test_a_mention_may_be_as_long_as_its_words(write):
    gold = write("g.csv", "doc_id,code,start,end\nd1,C01,0,9\nd1,C02,20,25")
    picks = write("x.csv", "note_id,offset,lexical_variant,concept_id\nd1,0,dry cough,C01\nd1,20,rash,C02")
    assert list(counts_by_answer("-e", gold, picks, "--level", "mention").values()) == [[(1, 1, 1)]]


def test_a_surveys_further_headers_are_no_texts(write):
    ids = ",".join(f'"{{""ImportId"":""QID{n}""}}"' for n in (1, 2))
    gold = write("g.csv", f'Q1,Q2\nNote ID,Select all codes\n{ids}\nd1,"C01,C02"\nd2,C03')
    assert [(3, 0, 0)] in [counts_in(done) for done, _ in endings([*RUN, "-e", gold, write("x.csv", GOLD)])]


def test_a_pivot_table_in_compact_form_is_refused(write, command):
    gold = write("g.csv", "Row Labels,Count of code\nd1,2\nC01,1\nC02,1")
    assert "show it in tabular form" in command("inspect", gold, "--as", "expert", status=1).stderr


@pytest.mark.parametrize(
    ("gold", "picks", "counts"),
    [
        ("heart failure,heart attack,heart block", "heart_failure,heart_attack,heart_block", (3, 0, 0)),
        ("toxic,non_toxic,spam", "non_toxic,non_spam,non_urgent", (0, 3, 3)),
        ("I21.9,J18.9,I10", "I21.9,no_J18.9,no_I10", (1, 2, 2)),
    ],
)
@pytest.mark.parametrize("has_thesaurus", [False, True])
def test_a_word_before_a_label_or_a_code_is_part_of_it(gold, picks, counts, has_thesaurus, write):
    def table(concepts):
        return "doc_id,label\n" + "".join(f"d{n},{one}\n" for n, one in enumerate(concepts.split(",")))

    concepts = "".join(f"{one.replace(' ', '_')},{one}\n" for one in gold.split(","))
    thesaurus = ["-t", write("t.csv", f"id,label\n{concepts}")] * has_thesaurus
    assert counts_by_answer(*thesaurus, "-e", write("g.csv", table(gold)), write("x.csv", table(picks))) == {
        "": [counts]
    }


def test_a_last_row_that_holds_no_sums_is_a_text(write):
    gold = write("g.csv", "doc_id,symptom,drug,other\nfever,1,0,0\naspirin,0,1,0\nother,0,0,1")
    picks = write("x.csv", "doc_id,label\nfever,symptom\naspirin,drug\nother,other")
    assert counts_by_answer("-e", gold, picks, "--for", "g.csv:concept_column=#header") == {"": [(3, 0, 0)]}


def test_a_missing_length_leaves_the_others_numbers(write):
    gold, picks = (
        write(name, f"doc_id,offset,length,code\nd1,0,{length},C01\nd2,0,16,C02\nd3,NULL,NULL,NULL")
        for name, length in (("g.csv", 6), ("x.csv", 9))
    )
    assert counts_by_answer("-e", gold, picks, "--level", "mention") == {"": [(1, 1, 1)]}


def test_a_status_with_one_blank_is_still_obeyed(write):
    picks = write("x.csv", "doc_id,code,negation_status\nd1,C01,N/A\nd1,C02,affirmed\nd2,C09,negated")
    assert counts_by_answer("-e", write("g.csv", GOLD), picks) == {"": [(2, 0, 1)]}


@pytest.mark.parametrize("gap", [" ", "  "])
def test_rows_that_are_not_padded_to_the_ruler_are_cut_at_their_spaces(gap, write):
    picks = write("x.txt", f"document_id  code\n-----------  ----\nd1{gap}C01\nd1{gap}C09\nd2{gap}C03\n")
    assert counts_by_answer("-e", write("g.csv", GOLD), picks) == {"": [(2, 1, 1)]}


@pytest.mark.parametrize(("no", "yes"), [("false", "true"), ("0", "1")])
def test_a_flag_may_be_null(no, yes, write):
    gold = write("g.csv", f"doc_id,code,deleted\nd1,C01,NULL\nd1,C02,{no}\nd2,C03,{no}\nd2,C04,{yes}")
    assert counts_by_answer("-e", gold, write("x.csv", GOLD))[f"keep=deleted!={yes}"] == [(3, 0, 0)]


def test_an_id_of_who_is_tagged_does_not_hide_the_concept_beside_it(write, command):
    gold = write("g.csv", "image_id,subject_id,species\ni1,501,zebra\ni1,502,lion\ni2,503,zebra")
    assert "--concept-column species" in command("inspect", gold, "--as", "expert", status=1).stderr


def test_a_count_is_a_question_only_where_the_first_concepts_are_kept(write):
    picks = write("x.csv", "doc_id,code,count\nd1,C09,4\nd1,C01,9\nd2,C07,5\nd2,C08,2\nd2,C03,7")
    line = ["-e", write("g.csv", GOLD), picks]
    assert counts_by_answer(*line) == {"": [(2, 3, 1)]}
    assert counts_by_answer(*line, "--top", "1")["score_column=count"] == [(2, 0, 1)]


def test_one_missing_text_among_ids_is_a_question(write):
    gold = write("g.csv", f"{GOLD}\nd3,C04\nd4,C05\nNA,C06")
    found = counts_by_answer("-e", gold, write("x.csv", f"{GOLD}\nd4,C06"))
    assert found == {"fill_down=doc_id": [(4, 0, 2)], "fill_down=": [(3, 1, 3)]}


def test_a_printed_frame_with_an_index_is_refused(write, command):
    picks = write("x.txt", "             score\ndoc_id code\nd1     C01     0.9\n       C02     0.7")
    assert (
        "line 3: the row has more cells than the header's 2"
        in command("inspect", picks, "--as", "algorithm", status=1).stderr
    )


def test_a_code_with_a_seventh_character_needs_no_thesaurus_beside_its_label(write):
    gold = write("g.csv", "doc_id,code\nd1,S72.001A (Fracture of femur)\nd1,W19.XXXA (Fall)")
    assert counts_by_answer("-e", gold, write("x.csv", "d1,S72.001A")) == {"": [(1, 0, 1)]}


def test_a_title_may_stand_above_a_header_with_spaces(write):
    picks = write("x.txt", "Second try of May\ndoc_id code\nd1 C01\nd2 C09")
    assert counts_by_answer("-e", write("g.csv", GOLD), picks) == {"": [(1, 1, 2)]}


def test_the_margins_of_pandas_own_cross_table_are_no_data():
    texts, codes = pd.Series(["d1", "d1", "d2", "d2"], name="doc_id"), pd.Series(["C01", "C02", "C01", "C03"])
    study = study_of({"e": pd.crosstab(texts, codes, margins=True)}, {"x": {"d1": ["C01"], "d2": ["C02"]}})
    assert study.evaluate().counts().select("tp", "fp", "fn").rows() == [(1, 1, 3)]


COUNTED = "doc_id,code,count\nd1,C09,4\nd1,C01,9\nd2,C07,5\nd2,C08,2\nd2,C03,7"


@pytest.mark.parametrize(
    "asked", [["counts", "--top", "1"], ["cutoffs"], ["metrics", "-m", "mrr"], ["metrics", "-m", "precision@1"]]
)
def test_a_stored_count_stops_only_the_figures_that_need_an_order(asked, write, command):
    command("add", "expert", write("g.csv", GOLD))
    command("add", "algorithm", write("x.csv", COUNTED))
    command("metrics")
    assert "What ranks the concepts? Add it again with" in command(*asked, status=1).stderr
    command("add", "algorithm", "x.csv", "--for", "x:score_column=count")
    command(*asked)


@pytest.mark.parametrize(("answer", "figure"), [("score_column=count", 1), ("unused=count", (1 / 2 + 1 / 3) / 2)])
def test_a_run_that_ranks_by_order_names_the_answers_for_a_count(answer, figure, write, command):
    line = [*RUN, "-e", write("g.csv", GOLD), write("x.csv", COUNTED), "--rank-by", "mrr"]
    assert f"x.csv:{answer}" in command(*line, status=1).stderr
    assert json.loads(command(*line, "--for", f"x:{answer}").stdout)[0]["value"] == pytest.approx(figure)


@pytest.mark.parametrize("separator", [",", ";", " ", ", "])
def test_a_list_of_scores_beside_a_list_of_ids_needs_no_header(separator, write):
    picks = write("x.tsv", "d1\tC09,C01\t0.2,0.9\nd2\tC03\t0.7\n".replace(",", separator))
    assert counts_by_answer("-e", write("g.csv", GOLD), picks, "--threshold", "0.5") == {"": [(2, 0, 1)]}


def test_a_row_without_concept_and_score_is_not_filled_down(write):
    picks = write("x.csv", "code,doc_id,score\nC01,d1,0.9\nNA,d1,NA\nC09,d2,0.8\nNA,d2,NA")
    assert counts_by_answer("-e", write("g.csv", GOLD), picks) == {"": [(1, 1, 2)]}


def test_the_three_header_rows_of_pandas_give_one_name_to_each_column(write):
    picks = write("x.csv", ",,score,score\n,,max,count\ndoc_id,code,,\nd1,C09,0.2,1\nd1,C01,0.9,2\nd2,C03,0.7,1")
    found = counts_by_answer("-e", write("g.csv", GOLD), picks, "--top", "1")
    assert found["score_column=max"] == [(2, 0, 1)]


def test_a_table_with_ids_in_the_place_of_pubtators_words_is_a_table(write):
    picks = write("x.tsv", "d1\t3\t8\tC01\tfever\t0.9\nd1\t9\t14\tC09\tcough\t0.4\nd2\t0\t4\tC03\trash\t0.8")
    assert counts_by_answer("-e", write("g.csv", GOLD), picks)["score_column=6"] == [(2, 1, 1)]


@pytest.mark.parametrize(
    "cell",
    [
        "A10BA02 (metformin); KS441TH (Welding)",
        "Metformin (A10BA02), Welding (KS441TH)",
        "- A10BA02: Metformin\n- KS441TH: Welding",
    ],
)
def test_labels_around_codes_of_letters_and_digits_have_a_right_answer(cell, write):
    gold = write("g.csv", "doc_id,code\nd1,A10BA02\nd1,KS441TH\nd1,KS120XY")
    assert counts_by_answer("-e", gold, write("x.csv", f'doc_id,code\nd1,"{cell}"'))["fold=suffix"] == [(2, 0, 1)]


def test_a_reviewer_may_say_what_a_code_should_be(write):
    gold = write("g.csv", "doc_id,code,fix\nd1,I10,\nd1,E11.9,should be R05\nd2,J45.9,")
    found = counts_by_answer("-e", gold, write("x.csv", "doc_id,code\nd1,I10\nd1,R05\nd2,J45.9"))
    assert [(3, 0, 0)] in found.values()


def test_a_cross_tables_totals_are_no_data_in_parquet_either(write):
    pairs = pd.DataFrame({"doc_id": ["d1", "d1", "d2"], "code": ["C01", "C09", "C03"]})
    picks = (gold := write("g.csv", GOLD)).with_name("x.parquet")
    table = pd.crosstab(pairs["doc_id"], pairs["code"], margins=True).reset_index()
    pl.DataFrame(table.to_dict("list")).write_parquet(picks)
    assert counts_by_answer("-e", gold, picks) == {"": [(2, 1, 1)]}


def test_a_written_study_does_not_answer_an_open_question(write, command):
    command(*RUN, "-e", write("g.csv", GOLD), write("x.csv", COUNTED), "--write-study", "s.toml")
    assert "What ranks the concepts?" in command(*RUN, "--study", "s.toml", "--top", "1", status=1).stderr


SPANS = "doc_id,start,end,code\nd1,0,5,C01\nd1,9,14,C02\nd2,3,9,C03"


def test_numbers_without_a_header_are_offsets_only_if_words_fit_them_or_the_user_says_so(write, command):
    line = ["-e", write("g.csv", SPANS), "x.tsv", "--for", "x:concept_column=2"]
    write("x.tsv", "d1\tC01\t0\t5\tfever\nd1\tC02\t8\t13\tcough\nd2\tC03\t3\t9\tasthma")
    assert counts_by_answer(*line, "--level", "mention") == {"": [(2, 1, 1)]}
    write("x.tsv", "d1\tC01\t0\t5\nd1\tC02\t8\t13\nd2\tC03\t3\t9")
    assert counts_by_answer(*line) == {"": [(3, 0, 0)]}
    assert counts_by_answer(*line, "--level", "mention")["field=end=4"] == [(2, 1, 1)]
    command("add", "expert", "g.csv")
    command("add", "algorithm", "x.tsv", "--concept-column", "2")
    assert "x has no spans; name them with --field" in command("counts", "--level", "mention", status=1).stderr


@pytest.mark.parametrize(
    ("picks", "answer", "counts"),
    [
        ("d1\tC01;C09\t0.9;0.4\tpresent;absent\nd2\tC03\t0.8\tpresent", "4=present", (2, 0, 1)),
        ("d1\tC01;C09\tyes;no\nd2\tC03;C07\tyes;yes\nd3\t\t", "3=yes", (2, 1, 1)),
        ("doc_id\tcodes\tstatus\nd1\tC01;C09\tpresent;absent\nd2\tC03\tpresent", "status=present", (2, 0, 1)),
        ("d1\tC01;C09\t401.9;428.0\nd2\tC03\t250.00", "", (2, 1, 1)),
        ("d1\tC01;C09\t0.9;0.4\tgpt\nd2\tC03\t0.8\tgpt\nd3\t\t\tgpt", "", (2, 1, 1)),
        ('doc_id,code\nd1,"C01|Fever, high, C09|Gout"\nd2,C03|Asthma', "fold=suffix", (2, 1, 1)),
        ("doc_id,code\nd1,Fever|C01;Gout|C09\nd2,Asthma|C03", "fold=suffix", (2, 1, 1)),
        ("doc_id,code\nd1,Fever|C01; COVID-19|C09;\nd2,Asthma|C03\nd2,Pain|NIL", "fold=suffix", (2, 1, 1)),
        ("doc_id\tcode\nd1\t['Fever|C01', 'Gout|C09']\nd2\t['Asthma|C03']", "fold=suffix", (2, 1, 1)),
        ('doc_id,code\nd1,"Fever|C01\nGout|C09"\nd2,Asthma|C03', "fold=suffix", (2, 1, 1)),
        (
            ",GPT35,GPT35,GPT40,GPT40\n,code,score,code,score\ndoc_id,,,,\nd1,C01,0.9,C07,0.8\nd2,C09,0.7,C08,0.6",
            "GPT35 code",
            (1, 1, 2),
        ),
        ("d1,C01,Fever,2019\nd1,C09,Gout,2019\nd2,C03,Asthma,2021", "", (2, 1, 1)),
        ("doc_id,code\nd1,C01\nd1,C02 (family history)\nd2,C03", "nil=* (family history)", (2, 0, 1)),
        ("chapter,A,A,B\ncode,C01,C02,C09\ndoc_id,,,\nd1,1,1,0\nd2,0,0,1", "", (2, 1, 1)),
        (",lung,lung,heart\n,C01,C02,C09\ndoc_id,,,\nd1,1,1,0\nd2,0,0,1", "", (2, 1, 1)),
        (",A00-H99,A00-H99,I00-I99\n,C01,C02,C09\ndoc_id,,,\nd1,1,1,0\nd2,0,0,1", "", (2, 1, 1)),
        ("doc_id,code\nd1,Fever|C01; C09\nd2,Asthma|C03\nd2,Fever|NIL", "fold=suffix", (2, 1, 1)),
        (",C01,C02,C09\n,Fever,Cough,Gout\ndoc_id,,,\nd1,1,1,0\nd2,0,0,1", "", (2, 1, 1)),
        ("doc_id,code,score,cost_usd\nd1,C01,0.9,0.02\nd1,C09,0.4,0.01\nd2,C03,0.8,0.03", "", (2, 1, 1)),
        ("subject_id,hadm_id,C01,C09\n77,d1,1,0\n77,d2,0,1", "concept_column=#header", (1, 1, 2)),
        ("doc_id,code,score\nd1,C01,0.9\nd1,C09,0.4\nd2,NULL,NULL\nd3,None,None", "", (1, 1, 2)),
        ("doc_id,code,rank\nd1,C01,species\nd1,C09,genus\nd2,C03,species", "", (2, 1, 1)),
    ],
)
def test_an_offered_answer_gives_the_counts(picks, answer, counts, write):
    ends = endings([*RUN, "-e", write("g.csv", GOLD), write("x.csv", picks)])
    assert [counts] in [counts_in(done) for done, added in ends if answer in " ".join(added) and (answer or not added)]


def test_the_label_of_a_labelled_cell_can_be_the_concept(write):
    gold = write("g.csv", "doc_id,code\nd1,Fever\nd1,Cough\nd2,Gout")
    picks = write("x.csv", "doc_id,code\nd1,Fever|C01\nd2,Asthma|C03")
    assert counts_by_answer("-e", gold, picks)["trust=label"] == [(1, 1, 2)]


def test_two_ids_that_cross_are_offered_together_as_the_text(write):
    gold = write("g.csv", "doc_id,code\nV1+7,C01\nV1+8,C02\nV2+7,C03")
    picks = write("x.csv", "visit_id,patient_id,code\nV1,7,C01\nV1,8,C03\nV2,7,C03\nV2,7,C04")
    assert counts_by_answer("-e", gold, picks)["text_column=visit_id+patient_id"] == [(2, 2, 1)]


def test_one_remark_among_an_experts_codes_is_a_question(write):
    gold, picks = write("g.csv", f"{GOLD}\nd2,unclear"), write("x.csv", "doc_id,code\nd1,C01\nd2,C09")
    assert counts_by_answer("-e", gold, picks) == {"fold=none": [(1, 1, 3)], "nil=unclear": [(1, 1, 2)]}


def test_an_experts_correction_within_a_cell_is_refused_beside_a_thesaurus_too(write, command):
    gold, picks = write("g.csv", f"{GOLD}\nd2,C02; should be C01"), write("x.csv", "doc_id,code\nd1,C01\nd2,C03")
    done = command(*RUN, "-t", write("t.csv", "id\nC01\nC02\nC03"), "-e", gold, picks, status=1)
    assert "'should be C01' has an id among other words; correct it" in done.stderr


def test_tables_side_by_side_under_one_header_are_refused(write, command):
    picks = write("x.csv", ",rank,rank,score,score\ncode,C01,C03,C01,C03\ndoc_id,,,,\nd1,1,,0.9,\nd2,,1,,0.8")
    assert "a table for each of rank and score" in command(*RUN, "-e", write("g.csv", GOLD), picks, status=1).stderr


def test_without_a_header_a_number_of_the_text_may_be_no_score(write):
    gold, picks = write("g.csv", GOLD), write("x.tsv", "d1\tC01\t500\nd1\tC09\t500\nd2\tC03\t501")
    assert counts_by_answer("-e", gold, picks) == {"score_column=3": [(2, 1, 1)], "unused=3": [(2, 1, 1)]}


@pytest.mark.parametrize("cell", ["C01;C02|absent", "C02|negated", "C01|present;C02|absent"])
def test_a_status_after_a_bar_is_refused(cell, write, command):
    picks = write("x.csv", f"doc_id,code\nd1,{cell}\nd2,C03")
    assert "says whether an id applies" in command(*RUN, "-e", write("g.csv", GOLD), picks, status=1).stderr


def test_ranks_on_an_unknown_scale_stop_a_cut_however_deep_they_lie(write, command):
    record = {"doc_id": "d1", "codes": [{"code": "C09", "rank": "ND"}, {"code": "C01", "rank": "HD"}]}
    line = [*RUN, "-e", write("g.csv", GOLD), write("x.jsonl", json.dumps(record))]
    assert counts_in(command(*line)) == [(1, 1, 2)]
    ends = {added[-1]: counts_in(done) for done, added in endings([*line, "--top", "1"])}
    assert {answer.partition(":")[2]: counts for answer, counts in ends.items()} == {
        "ranks=hd,nd": [(1, 0, 2)],
        "ranks=nd,hd": [(0, 1, 3)],
        "unused=codes.rank": [(0, 1, 3)],
    }


def test_a_joined_id_with_a_gap_names_its_line(write, command):
    gold = write("g.csv", "a,b,code\n1,x,C01\n1,,C02\n2,x,C03")
    assert "line 3: 'a+b' is empty" in command("add", "expert", gold, "--text-column", "a+b", status=1).stderr


@pytest.mark.parametrize("labels", [["CD4", "CD8", "CD4 T cell"], ["COVID-19", "Vaccines", "COVID-19 Vaccines"]])
def test_a_label_may_hold_another(labels):
    study = study_of({"e": {"d1": labels}}, {"x": {"d1": labels[:2]}})
    assert study.evaluate().counts().select("tp", "fp", "fn").rows() == [(2, 0, 1)]


@pytest.mark.parametrize("rule", ["annotator=ann", "annotator!=bob"])
@pytest.mark.parametrize("gold", ["union", "all"])
def test_an_expert_who_is_not_kept_has_no_say(rule, gold, write, command):
    experts = write("g.csv", "doc_id,annotator,code\nd1,ann,C01\nd1,bob,C01\nd2,bob,C02\n")
    line = ["-e", experts, write("x.csv", "doc_id,code\nd1,C01\nd2,C02\n"), "--gold", gold]
    assert counts_in(command(*RUN, *line, "--for", f"expert:keep={rule}")) == [(1, 0, 0)]


def test_a_repeat_that_is_not_kept_lowers_no_mean(write, command):
    picks = write("x.csv", "doc_id,seed,code\nd1,1,C01\nd1,2,C09\n")
    line = [*RUN, "-e", write("g.csv", "doc_id,code\nd1,C01\n"), picks, "--for", "algorithm:field=repeat=seed"]
    assert counts_in(command(*line, "--for", "algorithm:keep=seed=1")) == [(1, 0, 0)]
    both = ["--for", "algorithm:keep=seed!=1", "--for", "algorithm:keep=seed!=2"]
    assert "leaves out every repeat" in command(*line, *both, status=1).stderr


def test_the_field_that_is_named_for_attempts_replaces_the_one_called_so(write, command):
    picks = write("x.csv", "doc_id,code,attempt,turn\nd1,C01,1,2\nd1,C09,2,1\n")
    line = [*RUN, "-e", write("g.csv", "doc_id,code\nd1,C01\n"), picks, "--for"]
    assert counts_in(command(*line, "x.csv:field=attempt=", "--for", "x.csv:unused=turn")) == [(1, 1, 0)]
    assert counts_in(command(*line, "x.csv:field=attempt=turn", "--for", "x.csv:keep=#answer=last")) == [(1, 0, 0)]


def test_the_places_of_ranks_may_be_one_list(write, command):
    picks = write("x.csv", "doc_id,code,rank\nd1,C09,silver\nd1,C01,gold\n")
    line = [*RUN, "-e", write("g.csv", "doc_id,code\nd1,C01\n"), picks, "--top", "1"]
    assert counts_in(command(*line, "--ranks", "silver=2,gold=1")) == [(1, 0, 0)]
