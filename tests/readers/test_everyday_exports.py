"""What common libraries write, and how people then ask for it. The counts that are due are worked out by hand."""

import json
from itertools import chain

import numpy as np
import pandas as pd
import pytest
from answering import counts_in, endings, offered

from evalgraph import InputError, Workspace

pytestmark = pytest.mark.usefixtures("quick_reports")

GOLD = "doc_id,code\nd1,C01\nd1,C02\nd2,C03"
RUN = ["run", "--format", "json"]


def counts_of(picks, gold, protocol=None, **options):
    """The options are those for reading the picks."""
    study = Workspace.memory()
    study.add_expert(gold, name="e")
    study.add_algorithm(picks, name="x", **options)
    return study.evaluate(**protocol or {}).counts().select("tp", "fp", "fn").rows()


def reached(*line):
    """The counts at each ending, and whether a question came first."""
    return [(counts_in(done), bool(added)) for done, added in endings([*RUN, *line])]


@pytest.mark.parametrize("marks", [("False", "True"), ("FALSE", "TRUE"), ("no", "yes"), ("N", "Y"), ("0", "1")])
@pytest.mark.parametrize(
    "condition",
    [
        "old != true",
        "old IS NOT TRUE",
        "old = FALSE",
        "NOT old",
        "old <> 1",
        "COALESCE(old, 0) <> 1",
        "old IS DISTINCT FROM true",
        "NOT input.old -- a remark",
    ],
)
def test_sql_compares_a_flag_as_a_flag(marks, condition, write):
    picks = write("x.csv", "doc_id,code,old\nd1,C01,{0}\nd1,C09,{1}\nd2,C03,{0}".format(*marks))
    query = f"SELECT doc_id AS text, code AS concept FROM input WHERE {condition}"
    assert counts_of(picks, {"d1": ["C01", "C02"], "d2": ["C03"]}, select=query) == [(2, 0, 1)]


def test_sql_refuses_to_take_other_words_for_a_flag_and_still_compares_strings(write):
    picks, gold = write("x.csv", "doc_id,code,old\nd1,C01,False\nd1,C09,maybe"), {"d1": ["C01", "C02"]}
    query = "SELECT doc_id AS text, code AS concept FROM input WHERE old = "
    assert counts_of(picks, gold, select=f"{query}'False'") == [(1, 0, 1)]
    with pytest.raises(InputError, match="for true or false, but it is False, maybe"):
        counts_of(picks, gold, select=f"{query}false")


def test_sql_may_make_a_flag_of_its_own_and_may_not_mix_both_kinds(write):
    picks, gold = write("x.csv", "doc,code,neg\nd1,C01,no\nd1,C09,yes"), {"d1": ["C01", "C02"]}
    query = "WITH t AS (SELECT doc, code, neg = 'yes' AS neg FROM input) SELECT doc AS text, code AS concept FROM t"
    assert counts_of(picks, gold, select=f"{query} WHERE NOT neg") == [(1, 0, 1)]
    with pytest.raises(InputError, match="compare it with a string"):
        counts_of(picks, gold, select="SELECT doc AS text, code AS concept FROM input WHERE neg = 'no' OR neg = 1")


def test_a_mapping_within_one_vocabulary_is_a_text_and_its_concept(write):
    picks = write("x.csv", "Q100001,Q500001\nQ100002,Q500002")
    assert counts_of(picks, {"Q100001": ["Q500001"], "Q100002": ["Q500003"]}) == [(1, 1, 1)]


@pytest.mark.parametrize("picks", [[(3, 7), (5,), (7, 3, 9)], [{3, 7}, {5}, {7, 3, 9}]])
def test_tuples_and_sets_of_class_indices_are_each_a_text(picks):
    gold = {"1": [3, 7], "2": [6], "3": [7]}
    with pytest.raises(InputError, match="question"):
        counts_of(picks, gold)
    assert counts_of(picks, gold, text_column="#") == [(3, 3, 1)]


@pytest.mark.parametrize("gap", [" ", ",", "\t"])
def test_a_line_of_codes_may_have_no_text_in_front(gap, write):
    gold = write("g.txt", "I10 E11.9\nJ45.9\nI10 R05".replace(" ", gap))
    picks = write("x.txt", "I10 E11.9\nJ45.9 R05\nI10".replace(" ", gap))
    assert ([(4, 1, 1)], True) in reached("-e", gold, picks)


def test_tuples_of_labels_are_a_question_and_then_the_rows_are_the_texts():
    gold = {"1": ["cough", "fever"], "2": ["gout"], "3": ["fever", "flu"]}
    picks = [("cough", "fever"), ("flu", "gout"), ("fever",)]
    with pytest.raises(InputError, match="what does each tuple hold"):
        counts_of(picks, gold)
    assert counts_of(picks, gold, text_column="#") == [(4, 1, 1)]


@pytest.mark.parametrize("name", ["cosine", "bm25", "p_cal"])
def test_a_second_score_is_a_question_whatever_it_is_called(name, write):
    picks = write("x.csv", f"doc_id,code,score,{name}\nd1,C01,0.6,0.9\nd1,C09,0.7,0.2")
    ends = reached("-e", gold := write("g.csv", GOLD), picks, "--threshold", "0.5")
    assert ends[:2] == [([(1, 1, 2)], True), ([(1, 0, 2)], True)]
    # Only the second column, read as a distance, puts C09 first.
    picks = write("x.csv", f"doc_id,code,score,{name}\nd1,C01,0.7,0.9\nd1,C09,0.6,0.2")
    assert ([(0, 1, 3)], True) in reached("-e", gold, picks, "--top", "1")


@pytest.mark.parametrize(
    "classes",
    [
        "label\nC01\nC02",
        "code\nC01\nC02",
        '"x"\n"C01"\n"C02"',
        'My classes\n"id";"label";"count"\n"0";"C01";"40"\n"1";"C02";"35"',
        "code,description\nC01,Fever\nC02,Cough",
        "target_names\nC01\nC02",
        "0\nC01\nC02",
        "1\tC02\n0\tC01",
        ",0\n0,C01\n1,C02",
        "C01,0\nC02,1",
        '["C01", "C02"]',
        '{"id2label": {"1": "C02", "0": "C01"}, "hidden_size": 8}',
        '{"C02": 1, "C01": 0}',
    ],
)
@pytest.mark.parametrize("form", ["{}", "LABEL_{}"])
def test_classes_are_read_as_libraries_save_them(classes, form, write):
    picks = write("x.csv", f"doc_id,label\nd1,{form.format(1)}\nd2,{form.format(0)}\nd3,{form.format(0)}")
    gold = {"d1": ["C02"], "d2": ["C01"], "d3": ["C02"]}
    assert counts_of(picks, gold, classes=write("classes.txt", classes)) == [(2, 1, 1)]


def test_a_class_may_have_a_comma(write):
    classes = write("classes.txt", "Code, Genetic\nAsthma\nGout")
    assert counts_of({"d1": [0, 2]}, {"d1": ["Code, Genetic", "Asthma"]}, classes=classes) == [(1, 1, 1)]


@pytest.mark.parametrize(
    ("classes", "cause"),
    [
        ("code\nsport\nart", "may be a header or a class"),
        ("class\nmethod\nart", "may be a header or a class"),
        ("My classes\nlabel\nsport\nart", "below a title"),
        ("0,C01,Fever\n1,C02,Cough", "several of its columns"),
        ("icd\nC01\nC02", "may be a header or a class"),
        ('{"2": 0, "0": 1, "1": 2}', "could be the indices"),
        ("1,art\n2,law", "not numbered from 0"),
    ],
)
def test_classes_that_could_be_off_by_one_are_refused(classes, cause, write):
    with pytest.raises(InputError, match=cause):
        counts_of({"d1": [1]}, {"d1": ["art"]}, classes=write("classes.txt", classes))


@pytest.mark.parametrize(
    ("own", "theirs"), [("PMC{}", "{}"), ("{}", "doc_{}"), ("note{}_pred", "note{}"), ("n{}_pred", "n{}_gold")]
)
def test_what_one_side_puts_around_all_text_ids_does_not_matter(own, theirs):
    gold, picks = {theirs.format(7): ["a"], theirs.format(8): ["b"]}, {own.format(7): ["a"], own.format(8): ["c"]}
    assert counts_of(picks, gold) == [(1, 1, 1)]


@pytest.mark.parametrize(
    "texts",
    [
        ("doc_0", "doc_1", "doc_2"),
        ("doc_0", "doc_1", "doc_2", "doc_3"),
        ("doc_1", "doc_2"),
        ("train_1", "train_2", "train_3"),
    ],
)
def test_texts_that_count_from_elsewhere_are_not_the_golds(texts):
    with pytest.raises(InputError, match="no prediction is on a text with gold"):
        counts_of({text: ["a"] for text in texts}, {text: ["a"] for text in "123"})


@pytest.mark.parametrize("stem", ["NM_00337", "ENSG0000000533"])
def test_an_accessions_version_on_one_side_is_a_question(stem, write):
    gold = write("g.csv", f"doc_id,code\nd1,{stem}1\nd2,{stem}2")
    picks = write("x.csv", f"doc_id,code\nd1,{stem}1\nd2,{stem}2.4")
    assert reached("-e", gold, picks) == [([(2, 0, 0)], True), ([(1, 1, 1)], True)]


@pytest.mark.parametrize(("name", "values"), [("distances", [0.6, 0.1]), ("scores", [0.1, 0.6])])
def test_a_vector_stores_lists_in_lists_keep_their_scores(name, values, write):
    picks = write("x.jsonl", json.dumps({"doc_id": "d1", "codes": [["C09", "C01"]], name: [values]}))
    assert counts_of(picks, {"d1": ["C01", "C02"]}, {"top": 1}) == [(1, 0, 1)]


@pytest.mark.parametrize("step", [-1, 2, 17])
def test_offsets_that_all_fit_their_words_after_any_one_step_are_moved(step, write):
    texts = write("t.csv", "doc_id,text\nd1,A fever and a cough and gout")
    spans = [(2, "fever", "C01"), (14, "cough", "C02"), (24, "gout", "C03")]
    gold, picks = (
        write(
            name,
            "doc_id,start,end,mention,code\n"
            + "".join(f"d1,{at + by},{at + by + len(words)},{words},{code}\n" for at, words, code in spans),
        )
        for name, by in (("g.csv", 0), ("x.csv", step))
    )
    assert reached("-e", gold, picks, "--texts", texts, "--level", "mention") == [([(3, 0, 0)], False)]


@pytest.mark.parametrize(("content", "counts"), [("C01\nC02\n", (3, 0, 0)), ("Made in 2024, v1.0\n", (1, 0, 2))])
def test_a_readme_is_a_text_if_it_lists_ids(content, counts, write):
    write("x/readme.txt", content)
    picks = write("x/d2.txt", "C03").parent
    assert counts_of(picks, {"readme": ["C01", "C02"], "d2": ["C03"]}) == [counts]


PICKS = "doc,code,p,tui,note\nd1,C01,12.50,T047;T184,\nd1,C09,9.25,T121,bad\nd2,C03,NA,\"['T184']\",ok"
SETS = {"d1": ["C01", "C02"], "d2": ["C03"]}


@pytest.mark.parametrize(
    ("clause", "counts"),
    [
        ("WHERE doc = 'd1' QUALIFY ROW_NUMBER() OVER (PARTITION BY doc ORDER BY p DESC) = 1", (1, 0, 2)),
        ("WHERE COALESCE(p, 0) > 10", (1, 0, 2)),
        ("WHERE p <> 12.5", (0, 1, 3)),
        ("WHERE doc = 'd1' ORDER BY LENGTH(code), p DESC LIMIT 1", (1, 0, 2)),
        ("WHERE note <> 'bad'", (2, 0, 1)),
        ("WHERE note = ''", (1, 0, 2)),
        ("WHERE note IS NULL OR note = 'ok'", (2, 0, 1)),
    ],
)
def test_sql_sorts_numbers_by_size_and_takes_an_empty_cell_for_an_empty_string(clause, counts, write):
    query = f"SELECT doc AS text, code AS concept FROM input {clause}"
    assert counts_of(write("x.csv", PICKS), SETS, select=query) == [counts]


def test_ids_that_look_like_numbers_stay_apart(write):
    picks, query = write("x.csv", "doc,code\nd1,12.1\nd1,12.10"), "SELECT doc AS text, code AS concept FROM input"
    assert counts_of(picks, {"d1": ["12.10", "3.5"]}, select=query) == [(1, 1, 1)]
    assert counts_of(picks, {"d1": ["12.10", "3.5"]}, keep="code!=12.1") == [(1, 0, 1)]
    with pytest.raises(InputError, match="compares the ids in 'code' with a number"):
        counts_of(picks, SETS, select=f"{query} WHERE code <> 12.10")
    assert counts_of(write("y.csv", "doc,code\nd1,4\nd1,5"), {"d1": ["4"]}, select=f"{query} WHERE code LIKE '4%'") == [
        (1, 0, 0)
    ]


def test_keep_sees_the_items_of_a_cell_unless_the_row_has_several_concepts(write):
    assert counts_of(write("x.csv", PICKS), SETS, keep="tui=T184", unused="*") == [(2, 0, 1)]
    with pytest.raises(InputError, match="fits only a part of 'C01;C09'"):
        counts_of(write("y.csv", "doc,code\nd1,C01;C09"), SETS, keep="code!=C09")


def test_a_query_does_not_lose_the_golds_texts_without_a_concept(write, command):
    records = [{"id": "a", "labels": ["C01"]}, {"id": "b", "labels": []}]
    gold, picks = write("g.jsonl", "\n".join(map(json.dumps, records))), write("x.csv", "doc_id,code\na,C01\nb,C02")
    line, rows = [*RUN, "-e", gold, picks, "--for"], "{text: .id, concept: .labels[]}"
    assert counts_in(command(*line, f"expert:select={rows}")) == [(1, 1, 0)]
    filtered = f'expert:select=select(.id == "a") | {rows}'
    assert "its query gives no row for the text 'b'" in command(*line, filtered, status=1).stderr
    assert counts_in(command(*line, filtered, "--fold", "none")) == [(1, 0, 0)]
    assert "gives no concept in any row" in command(*line, "expert:select={text: .id, concept: .cui}", status=1).stderr


@pytest.mark.parametrize(
    ("picks", "cause"),
    [
        (np.eye(4, 5, 1), "x has 5 classes, from 0, and e has 4"),
        (np.eye(4, 3), "x has 3 classes, from 0, and e has 4"),
        (np.eye(3, 4), "it has 3 rows, and e has 4"),
        ({str(n + 1): row for n, row in enumerate(np.eye(4, 5, 1).tolist())}, "x has 5 classes"),
    ],
)
def test_matrices_of_different_shapes_give_no_figure(picks, cause):
    with pytest.raises(InputError, match=cause):
        counts_of(picks, np.eye(4))


def test_classes_must_be_as_many_as_a_vector_is_long():
    with pytest.raises(InputError, match="it has 3 values for each text, but --classes names 4"):
        counts_of(np.eye(3), {"1": ["a"]}, classes=["O", "a", "b", "c"])


def test_a_score_in_single_precision_passes_its_own_threshold():
    assert counts_of(np.array([[0.7, 0.1]], np.float32), {"1": [0]}, {"threshold": 0.7}) == [(1, 0, 0)]


@pytest.mark.parametrize(
    "cells",
    [
        [{"C01": 0.9}, {"C03": 0.8}, {}],
        [{"C01": 0.9, "C03": None}, {"C01": None, "C03": 0.8}, {"C01": None, "C03": None}],
        [{"C01"}, {"C03"}, set()],
        [np.array(["C01"]), np.array(["C03"]), np.array([])],
    ],
)
def test_a_column_of_pandas_may_hold_mappings_sets_and_arrays(cells):
    assert counts_of(pd.DataFrame({"id": ["d1", "d2", "d3"], "labels": cells}), SETS) == [(2, 0, 1)]


def test_an_index_of_numbers_may_name_the_texts():
    picks, gold = pd.Series([["C03"], ["C01"]], index=[1002, 1001]), {"1001": ["C01"], "1002": ["C03"]}
    with pytest.raises(InputError, match="text_column='index'"):
        counts_of(picks, gold)
    assert counts_of(picks, gold, text_column="index") == [(2, 0, 0)]


@pytest.mark.parametrize(
    "option", [["--text-column", "#"], ["--for", "expert:text_column=#", "--for", "x:text_column=#"]]
)
def test_the_answers_about_an_empty_row_refine_the_option_that_is_there(option, write):
    gold, picks = write("g.csv", "code\nC01\n\nC02\nC03"), write("x.csv", "code\nC01\nC02\n\nC03")
    assert reached("-e", gold, picks, *option) == [([(2, 1, 1)], True), ([(3, 0, 0)], True)]


@pytest.mark.parametrize("form", ["{} {} {}", '"{},{},{}"', "{};{};{}", "[{} {} {}]"])
@pytest.mark.parametrize("marks", [(0, 1), (False, True)])
def test_a_vector_needs_no_brackets(form, marks, write):
    rows = (f"d{n},{form.format(*(marks[one] for one in row))}" for n, row in enumerate([(1, 1, 0), (0, 0, 1)], 1))
    assert counts_of(write("x.csv", "\n".join(["id,labels", *rows])), {"d1": ["0"], "d2": ["1", "2"]}) == [(2, 1, 1)]


@pytest.mark.parametrize(
    ("name", "picks", "options", "counts"),
    [
        ("x.csv", "doc_id,C01,C09\nd1,Y,N\nd2,N,Y", [], (1, 1, 2)),
        ("x.jsonl", '{"id": "d1", "C01": 1, "C09": 0}\n{"id": "d2", "C01": 0, "C09": 1}', [], (1, 1, 2)),
        ("x.csv", "doc_id,code\nd1,C01/C09\nd2,C03", [], (2, 1, 1)),
        ("x.csv", "doc_id,code,version\nd1,C01,v1\nd1,C09,v2\nd2,C03,v1", [], (2, 0, 1)),
        ("x.csv", "id,coder,bot\nd1,C01,C07\nd2,C03,C08\nd3,C04,C09", [], (2, 0, 1)),
    ],
)
def test_a_variation_ends_right(name, picks, options, counts, write):
    assert [counts] in [found for found, _ in reached("-e", write("g.csv", GOLD), write(name, picks), *options)]


def test_a_vector_of_scores_is_offered_as_the_concepts(write):
    picks = write("x.jsonl", '{"id": "d1", "scores": [0.9, 0.1, 0.6]}\n{"id": "d2", "scores": [0.1, 0.8, 0.2]}')
    assert ([(2, 1, 0)], True) in reached("-e", write("g.csv", "doc_id,code\nd1,0\nd2,1"), picks, "--threshold", "0.5")


def test_single_words_above_phrases_are_a_header(write):
    rows = "posting,skill\nWe need a welder,weld\nWe need a baker,bake\nWe need a tuner,{}"
    gold, picks = write("g.csv", rows.format("tune")), write("x.csv", rows.format("weld"))
    assert reached("-e", gold, picks, "--text-column", "1", "--concept-column", "2") == [([(2, 1, 1)], False)]


def test_omops_zero_is_one_question_for_both_sides(write):
    rows = "note_id,{}\nL1,7700101\nL2,0\nL3,{}"
    gold, picks = write("g.csv", rows.format("concept_id", 7700103)), write("x.csv", rows.format("code", 0))
    assert reached("-e", gold, picks) == [([(1, 0, 1)], True), ([(2, 1, 1)], True)]


def entities(*codes):
    concepts = [{"Code": code, "Score": 0.9 - n / 10} for n, code in enumerate(codes)]
    return {"Entities": [{"BeginOffset": 0, "EndOffset": 5, "Traits": [], "ICD10CMConcepts": concepts}]}


def matches(*codes):
    own = {"start": 0, "end": 5, "ngram": "fever"}
    return {"matches": [[own | {"cui": code, "similarity": 0.9 - n / 10} for n, code in enumerate(codes)]]}


@pytest.mark.parametrize("answer", [entities, matches, lambda *codes: {"response": entities(*codes)}])
@pytest.mark.parametrize(("key", "options"), [("note_id", {}), ("id", {"text_column": "visit"})])
def test_only_a_tools_best_candidate_counts_within_a_record_too(answer, key, options, write):
    picks = (("d1", "C01", "C02"), ("d2", "C09", "C03"))
    records = ({key: "x" + text if options else text, "visit": text, **answer(*codes)} for text, *codes in picks)
    assert counts_of(write("x.jsonl", "\n".join(map(json.dumps, records))), SETS, **options) == [(1, 1, 2)]


def test_a_batchs_manifest_is_no_answer(write):
    write("x/Manifest", json.dumps({"Summary": {"Status": "COMPLETED", "JobType": "ICD10CMInference"}}))
    assert counts_of(write("x/d1.txt.out", json.dumps(entities("C01"))).parent, {"d1": ["C01", "C02"]}) == [(1, 0, 1)]


def test_bern2s_answers_may_be_keyed_by_text(write):
    mention = {"id": ["C01"], "is_neural_normalized": False, "span": {"begin": 0, "end": 5}}
    answers = {text: {"annotations": [mention], "text": "fever"} for text in SETS}
    assert counts_of(write("x.json", json.dumps(answers)), SETS) == [(1, 1, 2)]


def test_a_code_that_sql_passes_on_keeps_its_zeros(write):
    picks = write("x.csv", "doc,code,fix,p\nd1,12.1,12.10,0.90\nd1,3.5,,0.50")
    query = "SELECT doc AS text, CASE WHEN p > 0.6 THEN COALESCE(fix, code) ELSE code END AS concept FROM input"
    assert counts_of(picks, {"d1": ["12.10", "3.5"]}, select=query) == [(2, 0, 0)]


@pytest.mark.parametrize(
    ("rule", "cells"),
    [("m=GPT-4", ("GPT-4", "GPT-4 Turbo")), ("m!=Gout", ("Gout, acute", "Gout")), ("m!=12.5", ("3", "12.50"))],
)
def test_keep_takes_a_name_whole_and_a_number_by_its_size(rule, cells, write):
    picks = write("x.tsv", "doc\tcode\tm\nd1\tC01\t{}\nd1\tC09\t{}".format(*cells))
    assert counts_of(picks, SETS, keep=rule) == [(1, 0, 2)]


@pytest.mark.parametrize(
    ("name", "gold", "query"),
    [
        (
            "g.json",
            '{"test": [{"id": "a", "c": ["C01"]}], "train": [{"id": "b", "c": ["C03"]}]}',
            ".test[] | {text: .id, concept: .c[]}",
        ),
        (
            "g.csv",
            "id,c,split\na,C01,test\nb,C03,train",
            "SELECT id AS text, c AS concept FROM input WHERE split = 'test'",
        ),
    ],
)
def test_a_query_may_choose_a_split_of_the_gold(name, gold, query, write):
    line = ["-e", write(name, gold), write("x.csv", "doc_id,code\na,C01\nb,C02"), "--for", f"expert:select={query}"]
    assert reached(*line) == [([(1, 0, 0)], False)]


def test_a_short_mention_in_the_first_row_is_no_header(write):
    rows = "cough,Cough\npain in the chest,Pain\nshort of breath today,Dyspnea\nhigh blood pressure,{}"
    assert reached("-e", write("g.csv", rows.format("Hypertension")), write("x.csv", rows.format("Pain"))) == [
        ([(3, 1, 1)], False)
    ]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT doc AS text, a AS concept FROM input UNION ALL SELECT doc, b FROM input",
        "SELECT doc AS text, CASE old WHEN false THEN b END AS concept FROM input UNION ALL SELECT doc, a FROM input",
    ],
)
@pytest.mark.parametrize("codes", [("428.0", "250.10"), ("486", "401.9")])
def test_codes_keep_their_zeros_in_a_union(query, codes, write):
    picks = write("x.csv", "doc,a,b,old\nd1,{},{},False".format(*codes))
    assert counts_of(picks, {"d1": [*codes, "038.9"]}, select=query) == [(2, 0, 1)]


def test_sql_cuts_ids_that_are_numbers_as_strings(write):
    query = "SELECT doc AS text, LEFT(code, 3) AS concept FROM input WHERE code >= '400'"
    assert counts_of(write("x.csv", "doc,code\nd1,4019\nd1,25000"), {"d1": ["401", "428"]}, select=query) == [(1, 0, 1)]


def test_no_answer_fills_down_a_column_that_may_hold_concepts(write):
    gold = write(
        "g.tsv",
        "Entry\tprocess\tplace\nO15350\tdeath [GO:0006915]\t\nP00533\t\tnucleus [GO:0005634]\nP04637\trepair [GO:0006281]\t",
    )
    picks = write("x.csv", "doc_id,code\nO15350,GO:0006915\nP00533,GO:0006915")
    assert ([(1, 1, 2)], True) in reached("-e", gold, picks)


def test_systems_may_be_the_keys_above_texts_that_are_letters(write):
    picks = write("x.json", '{"small": {"a": ["C01"], "b": ["C09"]}, "large": {"a": ["C01"], "b": ["C02"]}}')
    assert ([(1, 1, 1), (2, 0, 0)], True) in reached("-e", write("g.csv", "doc_id,code\na,C01\nb,C02"), picks)


@pytest.mark.parametrize("sign", ["::", "_", " - ", "--", " \\ ", "*"])
def test_codes_may_be_joined_by_any_sign(sign, write):
    gold = write("g.csv", f"doc_id,code\nd1,C01{sign}C02\nd2,C03")
    ends = reached("-e", gold, write("x.csv", "doc_id,code\nd1,C01\nd2,C04"))
    assert ends[0] == ([(1, 1, 2)], True)


@pytest.mark.parametrize(
    "code", ["A00-B99", "A00–B99", "A00 - B99", "004:401", "chr12+", "401.900", "12345-6", "Paris_Hilton", "chr12:3456"]
)
def test_a_sign_within_one_id_raises_no_question(code, write):
    gold = write("g.csv", f"doc_id,code\nd1,{code}\nd2,A00\nd2,401\nd2,Paris\nd2,Hilton\nd2,chr12")
    picks = write("x.csv", f"doc_id,code\nd1,{code}\nd1,A00\nd2,Paris\nd2,Hilton")
    assert reached("-e", gold, picks) == [([(3, 1, 3)], False)]


@pytest.mark.parametrize("sign", [", ", "/"])
def test_labels_may_be_joined_though_some_never_stand_alone(sign, write):
    gold = write("g.csv", "doc_id,label\nd1,art\nd1,law\nd2,music")
    picks = write("x.csv", f'doc_id,label\nd1,"art{sign}sport"\nd2,music')
    assert reached("-e", gold, picks)[0] == ([(2, 1, 1)], True)


@pytest.mark.parametrize("has_thesaurus", [False, True])
@pytest.mark.parametrize("pick", ["C04", "gout"])
def test_a_word_among_an_experts_codes_is_a_question(has_thesaurus, pick, write):
    thesaurus = ["-t", write("t.csv", "id\nC01\nC02\nC04")] * has_thesaurus
    gold, picks = "doc_id,code\nd1,C01\nd1,unclear\nd2,C02", f"doc_id,code\nd1,C01\nd2,{pick}"
    assert reached(*thesaurus, "-e", write("g.csv", gold), write("x.csv", picks)) == [
        ([(1, 1, 2)], True),
        ([(1, 1, 1)], True),
    ]


def test_a_word_that_both_sides_give_is_a_concept(write):
    gold, picks = "doc_id,code\nd1,C01\nd2,healthy\nd3,C02", "doc_id,code\nd1,C01\nd2,healthy\nd3,healthy"
    assert reached("-e", write("g.csv", gold), write("x.csv", picks)) == [([(2, 1, 1)], False)]


def test_a_first_class_that_the_gold_has_is_not_taken_for_a_header(write):
    gold = {"d1": ["label"], "d2": ["artist"]}
    for classes in ("label\nartist\nalbum", "Label\nArtist\nAlbum"):
        with pytest.raises(InputError, match="may be its header or a class"):
            counts_of({"d1": [0], "d2": [1]}, gold, classes=write("classes.txt", classes))
    assert counts_of({"d1": [0], "d2": [1]}, gold, classes=write("c.txt", "0,label\n1,artist")) == [(2, 0, 0)]


@pytest.mark.parametrize(
    "as_item", [list, lambda path: [{"code": one, "score": 0.5} for one in path]], ids=["bare", "scored"]
)
def test_lists_that_branch_like_a_hierarchy_are_a_question(as_item, write):
    records = [{"doc_id": f"d{n}", "codes": [as_item(["C00", f"C0{n}"])]} for n in range(1, 6)]
    gold = "doc_id,code\nd1,C01\nd2,C02\nd3,C03\nd4,C04\nd5,C09"
    ends = reached("-e", write("g.csv", gold), write("x.json", json.dumps(records)))
    assert ends == [([(4, 1, 1)], True), ([(4, 6, 1)], True)]


def test_a_few_lists_that_branch_by_chance_keep_their_scores(write):
    records = [
        {"doc_id": "d1", "codes": [["C09", "C01"]], "mentions": [["pain", "fever"]], "scores": [[0.1, 0.9]]},
        {"doc_id": "d2", "codes": [["C09", "C03"]], "mentions": [["pain", "cough"]], "scores": [[0.1, 0.9]]},
    ]
    picks = write("x.json", json.dumps(records))
    assert reached("-e", write("g.csv", GOLD), picks, "--top", "1") == [([(2, 0, 1)], False)]


@pytest.mark.parametrize("scores", [[0.1, 0.9], [[0.9, 0.1], [0.8, 0.9]]], ids=["of paths", "of steps"])
def test_paths_keep_their_scores(scores):
    picks = [{"doc_id": "d1", "codes": [["C00", "C09"], ["C00", "C01"]], "scores": scores}]
    assert counts_of(picks, {"d1": ["C01"]}, {"top": 1}, keep="#step=last") == [(1, 0, 0)]


def test_lists_in_lists_may_be_paths_under_any_name(write):
    records = [{"doc_id": "d1", "codes": [["C00", "C01"], ["C00", "C05", "C02"]]}, {"doc_id": "d2", "codes": [["C03"]]}]
    assert ([(3, 0, 0)], True) in reached("-e", write("g.csv", GOLD), write("x.json", json.dumps(records)))


@pytest.mark.parametrize(
    ("as_item", "options"),
    [
        (lambda path: [*path, None], []),
        (lambda path: [{"code": one, "score": 0.5} for one in path], []),
        (lambda path: {"path": path, "score": 0.5}, ["--for", "x:concept_column=codes.path"]),
    ],
    ids=["padded", "scored steps", "scored paths"],
)
def test_the_last_steps_count_and_a_gold_without_paths_stays_whole(as_item, options, write):
    paths = {"d1": [["C07", "C01"], ["C08", "C05", "C02"]], "d2": [["C09", "C04"]]}
    records = [{"doc_id": text, "codes": list(map(as_item, own))} for text, own in paths.items()]
    gold = write("g.json", '{"d1": ["C01", "C02"], "d2": ["C03"]}')
    line = ["-e", gold, write("x.json", json.dumps(records)), "--keep", "#step=last", *options]
    assert reached(*line) == [([(2, 1, 1)], False)]


def test_ranks_may_be_words_in_an_order_of_ones_own(write):
    picks = write("x.csv", "doc_id,code,tier\nd1,C09,Silver\nd1,C01,gold\nd2,C08,bronze\nd2,C03,silver")
    gold, cut = write("g.csv", GOLD), {"top": 1}
    assert counts_of(picks, gold, cut, field="rank=tier", ranks="gold, silver, bronze") == [(2, 0, 1)]
    with pytest.raises(InputError, match="line 4: the rank 'bronze' .* --ranks"):
        counts_of(picks, gold, cut, field="rank=tier", ranks="gold,silver")
    with pytest.raises(InputError, match="no ranks in those words"):
        counts_of(gold, gold, ranks="gold,silver")


def test_ranks_in_words_go_through_a_query_and_leave_usual_ranks_alone(write):
    gold = write("g.csv", "doc_id,code,rank\nd1,C01,primary\nd1,C02,secondary")
    picks = write("x.csv", 'a,b,c\nd1,C09,maybe\nd1,C01,"yes, sure"')
    query = "x:select=SELECT a AS text, b AS concept, c AS rank FROM input"
    line = ["-e", gold, picks, "--top", "1", "--for", query]
    assert ([(1, 0, 1)], True) in reached(*line)
    assert reached(*line, "--ranks", "yes sure,maybe") == [([(1, 0, 1)], False)]


def test_pairs_with_scores_are_no_paths():
    with pytest.raises(InputError, match="'#step=last' is not among its fields"):
        counts_of({"d1": [["C01", 0.5], ["C02", 0.3]]}, {"d1": ["C01"]}, keep="#step=last")


def test_no_answer_names_texts_that_the_gold_rules_out(write):
    picks = write("x.csv", "ref,small,large\nd1,C01,C02\nd2,C04,C03")
    ends = reached("-e", write("g.csv", GOLD), picks)
    assert ([(1, 1, 2), (2, 0, 1)], True) in ends
    assert all(counts for counts, _ in ends)


def test_a_flat_list_beside_paths_counts_whole():
    picks = [{"doc_id": "d1", "a": ["C01", "C02"], "b": [["C00", "C03"], ["C00", "C04"]]}]
    gold = {"d1": ["C01", "C02", "C03"]}
    assert counts_of(picks, gold, concept_column=["a", "b"], keep="#step=last") == [(3, 1, 0)]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("last", ["C02", "C01"], ids=["distinct", "repeated"])
def test_assertions_in_lists_in_lists_go_with_their_codes(order, last, write):
    lists = {"codes": [["C01", "C09"], [last]], "assertion": [["present", "absent"], ["present"]]}
    record = {"doc_id": "d1"} | dict(list(lists.items())[::order])
    due = (2, 0, 1) if last == "C02" else (1, 0, 2)
    assert counts_of([record], write("g.csv", GOLD), keep="#answer=all") == [due]


def test_the_offsets_after_a_code_are_no_concepts():
    picks = {"d1": [["C01", 0, 10], ["C09", 12, 20]]}
    assert counts_of(picks, {"d1": ["C01", "C02"]}) == [(1, 1, 1)]


def test_a_star_or_dagger_after_a_code_is_a_question(write):
    picks = write("x.csv", "doc_id,code\nd1,C01†\nd1,C02*\nd2,C03")
    assert reached("-e", write("g.csv", GOLD), picks) == [([(3, 0, 0)], True), ([(1, 2, 2)], True)]


def test_pairs_of_fractions_beside_lists_in_lists_may_be_their_scores(write):
    picks = write("x.jsonl", json.dumps({"doc_id": "d1", "codes": [["C09", "C01"]], "fit": [[0.2, 0.9]]}))
    assert reached("-e", write("g.csv", GOLD), picks, "--top", "1")[0] == ([(1, 0, 2)], True)


@pytest.mark.parametrize("rules", [["#step!=last"], ["#step=first"], ["#step=last", "#step=*"]])
def test_other_rules_on_steps_are_refused(rules):
    with pytest.raises(InputError, match="takes either #step=last or"):
        counts_of({"d1": [["C00", "C01"], ["C00", "C02"]]}, {"d1": ["C01"]}, keep=rules)


def test_many_dotted_codes_do_not_hide_a_joined_cell():
    plain = {f"d{n}": [f"E{10 + n // 90}.{10 + n % 90}"] for n in range(2_500)}
    with pytest.raises(InputError, match="several concepts"):
        counts_of(plain | {"z": ["E10.10/E10.11"]}, plain | {"z": ["E10.10", "E10.11"]})


@pytest.mark.parametrize("column", ["code", "label"])
def test_a_query_that_only_filters_leaves_the_concept_to_its_usual_name(column, write):
    gold, rows = {"d1": ["C01", "C02"]}, [("d1", "C01", "a"), ("d1", "C09", "b")]
    table = write("x.csv", f"text,{column},lot\n" + "".join(",".join(row) + "\n" for row in rows))
    records = write("x.json", json.dumps([dict(zip(("text", column, "lot"), row, strict=True)) for row in rows]))
    assert counts_of(table, gold, select="SELECT * FROM input WHERE lot = 'a'") == [(1, 0, 1)]
    assert counts_of(records, gold, select='.[] | select(.lot == "a")') == [(1, 0, 1)]


def test_a_query_without_any_concept_is_refused_and_one_that_finds_nothing_is_not(write):
    gold, records = {"d1": ["C01"]}, write("x.jsonl", '{"id": "d1", "label": "C01", "hits": []}')
    with pytest.raises(InputError, match="concept"):
        counts_of(write("x.csv", "doc,type\nd1,C01"), gold, select="SELECT doc AS text, type FROM input")
    query = "{text: .id, label: .label}, {text: .id, concept: (.hits[] | select(.ok) | .code)}"
    assert counts_of(records, gold, select=query) == [(0, 0, 1)]


def test_keeping_one_annotator_also_leaves_out_the_rows_of_none(write):
    study = Workspace.memory()
    gold = write("g.csv", "doc_id,annotator,code\nd1,ann,K1\nd2,ann,K3\nd1,bob,K2\nd4,,")
    study.add_expert(gold, keep="annotator=ann")
    study.add_algorithm({"d1": ["K2"], "d2": ["K3"], "d4": ["K3"]}, name="x")
    assert study.evaluate().counts().select("tp", "fp", "fn").rows() == [(1, 1, 1)]


def test_a_row_without_an_annotator_may_be_nobodys(write, command):
    write("gold.csv", "doc_id,annotator,code\nd1,ann,C01\nd2,,\nd3,ann,C02\n")
    write("x.csv", "doc_id,code\nd1,C01\nd2,C03\nd3,C04\n")
    assert reached("-e", "gold.csv", "x.csv") == [([(1, 2, 1)], True), ([(1, 1, 1)], True)]


def test_each_of_many_words_for_ranks_is_given_its_place_by_an_answer(write, command):
    rows = "d1,C09,poor\nd1,C01,best\nd1,C08,bad\nd2,C07,fair\nd2,C03,good\n"
    line = [*RUN, "-e", write("g.csv", GOLD), write("x.csv", "doc_id,code,rank\n" + rows), "--top", "1"]
    line += offered(next(endings(line, rounds=0))[0].stderr)[0][0]
    questions = offered(next(endings(line, rounds=0))[0].stderr)
    places = dict(zip(("poor", "best", "bad", "fair", "good"), (4, 1, 5, 3, 2), strict=True))
    chosen = [answers[place - 1] for answers, place in zip(questions, places.values(), strict=True)]
    assert [counts_in(done) for done, _ in endings([*line, *chain(*chosen)])] == [[(2, 0, 1)]]


def test_ranks_may_be_a_list_and_a_word_has_one_place(write):
    picks = write("x.csv", "doc_id,code,rank\nd1,C09,silver\nd1,C01,gold")
    assert counts_of(picks, {"d1": ["C01"]}, {"top": 1}, ranks=["gold", "silver"]) == [(1, 0, 0)]
    with pytest.raises(InputError, match="gives 'gold' two places"):
        counts_of(picks, {"d1": ["C01"]}, ranks=["gold=1", "silver=2", "gold=3"])


@pytest.mark.parametrize(
    ("best", "worst", "ranks"), [("2", "extra", "extra=3"), (">=90", ">=50", ">=90,>=50"), (">=90", "4", ">=90=1")]
)
def test_a_word_of_rank_has_the_place_that_it_is_given(best, worst, ranks, write):
    picks = write("x.csv", f"doc_id,code,rank\nd1,C09,{worst}\nd1,C01,{best}")
    assert counts_of(picks, {"d1": ["C01"]}, {"top": 1}, ranks=ranks) == [(1, 0, 0)]


def test_one_inputs_ranks_replace_the_shared_ones(write, command):
    picks = [write(name, "doc_id,code,rank\nd1,C09,a\nd1,C01,b") for name in ("x.csv", "y.csv")]
    line = ["-e", write("g.csv", "doc_id,code\nd1,C01"), *picks, "--top", "1", "--ranks", "a,b"]
    assert reached(*line, "--for", "y:ranks=b,a") == [([(0, 1, 1), (1, 0, 0)], False)]


def test_columns_that_pandas_has_numbered_all_count_when_named(write):
    picks = write("x.csv", "doc_id,dx,dx.1,dx.2\nd1,C01,C02,C09\nd2,C03,,")
    assert counts_of(picks, write("g.csv", GOLD), concept_column=["dx", "dx.1", "dx.2"]) == [(3, 1, 0)]


@pytest.mark.parametrize(("known", "due"), [("", [(2, 1, 1), (1, 1, 2)]), ("negated", [(2, 0, 1), (1, 0, 2)])])
def test_each_answer_settles_an_unclear_word_in_a_named_field_of_negation(known, due, write, command):
    picks = write("x.csv", f"doc_id,code,status\nd1,C01,\nd1,C02,Denied\nd2,C09,{known}\n")
    found = reached("-e", write("g.csv", GOLD), picks, "--for", "x:field=negation=status")
    assert [counts for counts, _ in found][:2] == [[one] for one in due]


def test_a_field_of_any_name_may_number_a_texts_answers(write):
    picks = write("x.csv", "doc_id,code,fassung\nd1,C01,10\nd1,C02,10\nd1,C09,9\nd2,C03,1\n")
    gold = write("g.csv", GOLD)
    assert counts_of(picks, gold, field="attempt=fassung", keep="#answer=last") == [(3, 0, 0)]
    assert counts_of(picks, gold, field="attempt=fassung", keep="#answer=first") == [(1, 1, 2)]
    with pytest.raises(InputError, match="more than one answer for 1 text"):
        counts_of(picks, gold, field="attempt=fassung")
