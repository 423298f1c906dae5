"""What users add to a tool's output or do to it on the way. The counts that are due are worked out by hand."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from answering import counts_in, endings

from evalgraph import Workspace

pytestmark = pytest.mark.usefixtures("quick_reports")

GOLD = "doc_id,code\nn1,K10\nn2,K20\n"
PICKS = {"n1": "K10", "n2": "K30"}  # One of each of TP, FP and FN.


def ends_of(write, gold, picks, *options):
    """The counts at each ending. A list is written as JSON."""
    paths = []
    for name, content in {"gold": gold, "x": picks}.items():
        is_json = isinstance(content, list)
        paths.append(write(name + (".json" if is_json else ".csv"), json.dumps(content) if is_json else content))
    return [(counts_in(done) or [None])[0] for done, _ in endings(["run", "--format", "json", "-e", *paths, *options])]


def medcat(cui):
    entity = {"cui": cui, "detected_name": "a", "acc": 0.9, "start": 0, "end": 1, "meta_anns": {}}
    negated = entity | {"cui": "K90", "meta_anns": {"Presence": {"value": "False"}}}
    return {"entities": {"0": entity, "1": negated}, "tokens": []}


def quickumls(cui):
    best = {"start": 0, "end": 1, "ngram": "a", "cui": cui, "similarity": 1.0, "preferred": 1}
    return [[best, best | {"cui": "K90", "similarity": 0.7}]]


def label_studio(own, code):
    work = [{"result": [{"from_name": "dx", "value": {"choices": [code]}}]}]
    return {"id": 1, "data": {"text": f"On {own}", **own}, "annotations": work, "predictions": work}


RECORDS = {
    "medcat": lambda own, code: own | medcat(code),
    "wrapped medcat": lambda own, code: own | {"result": medcat(code)},
    "quickumls": lambda own, code: own | {"umls": quickumls(code)},
    "prodigy": lambda own, code: {
        "text": f"On {own}",
        "meta": own,
        "label": code,
        "_input_hash": 1,
        "answer": "accept",
    },
    "doccano": lambda own, code: {"id": int(code[1:]), "text": "Words", **own, "label": [code], "Comments": []},
    "label-studio": label_studio,
}


@pytest.mark.parametrize("tool", RECORDS)
@pytest.mark.parametrize("is_gold", [True, False])
def test_a_tools_records_may_name_their_texts_in_a_field_of_any_name(tool, is_gold, write, command):
    records = [RECORDS[tool]({"case_ref": text, "ward": "east"}, code) for text, code in PICKS.items()]
    sides, who = ((records, GOLD), "expert") if is_gold else ((GOLD, records), "algorithm")
    assert ends_of(write, *sides) == [(1, 1, 1)]
    assert ends_of(write, *sides, "--for", f"{who}:text_column=case_ref") == [(1, 1, 1)]


@pytest.mark.parametrize("answer", [medcat, quickumls])
def test_a_record_with_two_answers_is_refused(answer, write, command):
    assert ends_of(write, GOLD, [{"doc_id": "n1", "small": answer("K10"), "large": answer("K20")}]) == [None]


@pytest.mark.parametrize("mark", ["NEG_ENTITY", "problem_neg", "r/o", "wrong code"])
def test_a_short_denial_is_a_question(mark, write, command):
    picks = f"doc_id,code,outcome\nn1,K10,ENTITY\nn2,K30,{mark}\n"
    assert ends_of(write, GOLD, picks) == [(1, 1, 1), (1, 0, 1)]


@pytest.mark.parametrize("words", ["Wrong dose", "triple neg", "delete account"])
def test_a_description_is_no_denial(words, write, command):
    assert ends_of(write, GOLD, f"doc_id,code,about\nn1,K10,Fall\nn2,K30,{words}\n") == [(1, 1, 1)]


@pytest.mark.parametrize("tool", ["medcat", "quickumls"])
@pytest.mark.parametrize("name", ["report_id", "filename"])
def test_a_usual_name_for_the_texts_needs_no_gold(tool, name, write, command):
    records = [RECORDS[tool]({name: text, "tokens": ["a"]}, code) for text, code in PICKS.items()]
    [found] = Workspace.memory().inspect(write("x.json", json.dumps(records)), role="algorithm")
    assert (found.format, found.rows.drop_nulls("concept").select("text", "concept").rows()) == (tool, [*PICKS.items()])


def test_a_status_in_a_list_of_its_own_is_a_question_where_each_finding_has_a_record(write, command):
    def finding(text, code, status):
        return {"doc_id": text, "codes": [code], "verification": {"coding": [{"value": status}]}}

    records = [finding("n1", "K10", "confirmed"), finding("n1", "K30", "refuted")]
    assert (1, 0, 1) in ends_of(write, GOLD, records, "--for", "algorithm:keep=#answer=all")


def test_a_sentences_number_is_no_flag(write, command):
    sentences = [{"n": 0, "ents": [{"code": "K10"}]}, {"n": 1, "ents": [{"code": "K30"}]}]
    assert ends_of(write, GOLD, [{"doc_id": "n1", "sentences": sentences}]) == [(1, 1, 1)]


def test_whole_numbers_that_rise_may_be_scores_where_the_order_counts(write, command):
    picks = "doc_id,code,fuzz\nn1,K30,55\nn1,K10,90\nn2,K30,61\nn2,K20,72\n"
    assert ends_of(write, GOLD, picks) == [(2, 2, 0)]
    assert ends_of(write, GOLD, picks, "--top", "1") == [(0, 2, 2), (2, 0, 0), (0, 2, 2)]


def test_whole_numbers_that_fall_may_be_distances_unless_they_are_a_count(write, command):
    picks = "doc_id,code,hamming\nn1,K30,12\nn1,K10,2\nn2,K30,8\nn2,K20,4\n"
    assert ends_of(write, GOLD, picks, "--top", "1") == [(2, 0, 0), (0, 2, 2), (0, 2, 2)]
    assert ends_of(write, GOLD, picks.replace("hamming", "n_hits"), "--top", "1") == [(0, 2, 2)]


@pytest.mark.parametrize("cell", ["[-3.2, -0.1]", "0.2;0.9"])
def test_a_list_of_numbers_beside_a_list_of_concepts_may_be_the_scores(cell, write, command):
    codes = "['K30', 'K10']" if "[" in cell else "K30;K10"
    picks = f'doc_id,codes,sureness\nn1,"{codes}","{cell}"\n'
    assert ends_of(write, GOLD, picks, "--top", "1") == [(1, 0, 1), (0, 1, 2), (0, 1, 2)]


def test_coordinates_split_no_label(write, command):
    gold = "doc_id,label\nn1,Quercus robur\n"
    assert ends_of(write, gold, "doc_id,label,location\nn1,Quercus robur,51.50 -0.12\n") == [(1, 0, 0)]


def test_a_records_number_and_its_texts_number_are_a_question(write, command):
    records = [{"id": at, "note_id": at + 1} | medcat(code) for at, code in enumerate(PICKS.values())]
    assert ends_of(write, GOLD.replace("n1", "1").replace("n2", "2"), records)[0] == (1, 1, 1)


def test_one_answer_is_about_its_file_whatever_ids_it_has(write, command):
    [found] = Workspace.memory().inspect(write("n1.json", json.dumps({"hadm_id": 5} | medcat("K10"))), role="expert")
    assert set(found.rows["text"]) == {"n1"}


def test_naming_the_score_of_one_column_of_concepts_gives_each_its_own(write, command):
    picks = "doc_id,best,best_p,next,next_p\nn1,K10,0.9,K30,0.2\nn2,K30,0.6,K20,0.55\n"
    own = [word for one in ("best", "next") for word in ("--for", f"algorithm:concept_column={one}")]
    assert ends_of(write, GOLD, picks, *own, "--score-column", "best_p", "--threshold", "0.5") == [(2, 1, 0)]
    with_times = picks.replace("next_p", "seconds")
    assert ends_of(write, GOLD, with_times, *own, "--score-column", "best_p", "--threshold", "0.5") == [(2, 2, 0)]


@pytest.mark.parametrize("is_table", [False, True])
def test_vectors_of_logits(is_table, write, command):
    vectors = {"n1": [2.5, -1.5, -3.0], "n2": [-0.5, 0.0, 1.5]}
    picks = [{"doc_id": text, "logits": one} for text, one in vectors.items()]
    table = "doc_id,logits\n" + "".join(f'{text},"{one}"\n' for text, one in vectors.items())
    classes = ["--classes", write("classes.txt", "K10\nK20\nK30\n")]
    assert ends_of(write, GOLD, table if is_table else picks, *classes, "--threshold", "0") == [(2, 1, 0)]


@pytest.mark.parametrize(("plain", "encoded"), [("MESH:", "MESH%3A"), ("http://x.org/", "http%3A%2F%2Fx.org%2F")])
def test_a_prefix_may_be_percent_encoded(plain, encoded, write, command):
    picks = f"doc_id,code\nn1,{encoded}K10\nn2,{encoded}K30\n"
    assert ends_of(write, GOLD.replace("K", plain + "K"), picks) == [(1, 1, 1)]


def test_a_word_before_each_texts_id(write, command):
    assert ends_of(write, GOLD, "doc_id,code\nrequest-n1,K10\nrequest-n2,K30\n") == [(1, 1, 1)]


def test_a_reference_to_the_text_is_offered_beside_a_records_own_id(write, command):
    records = [{"id": f"c{code}", "about": f"Encounter/{text}", "code": code} for text, code in PICKS.items()]
    assert ends_of(write, GOLD, records, "--concept-column", "code") == [(1, 1, 1)]


@pytest.mark.parametrize("starts", [(0, 1), (1, 0)])
def test_texts_that_are_numbered_from_0_on_one_side_and_from_1_on_the_other_are_refused(starts, write, command):
    sides = ["doc_id,code\n" + "".join(f"{start + at},K{at}0\n" for at in range(5)) for start in starts]
    assert ends_of(write, *sides) == [None]
    assert ends_of(write, *sides, "--fold", "none") == [(0, 4, 5)]


def test_a_failed_lookup_may_be_said_to_mean_no_concept(write, command):
    picks = "doc_id,code\nn1,K10\nn2,#N/A\n"
    assert ends_of(write, GOLD, picks) == [None]
    assert ends_of(write, GOLD, picks, "--nil", "#N/A") == [(1, 0, 1)]


@pytest.mark.parametrize(
    ("label", "encoding"), [("Ernährung", "mac-roman"), ("Gdańsk", "cp1250"), ("Москва", "cp1251"), ("経済", "cp932")]
)
@pytest.mark.parametrize("side", [0, 1])
def test_labels_that_match_in_another_encoding_are_a_question(label, encoding, side, write, command):
    sides = [f"doc_id,label\nn1,{label}\nn2,Sport\n"] * 2
    sides[side] = sides[side].encode(encoding)
    found = ends_of(write, *sides)
    assert (found[0], found[-1]) == ((2, 0, 0), (1, 1, 1))


def test_labels_that_were_encoded_twice_are_refused(write, command):
    gold = "doc_id,label\nn1,São Paulo\nn2,Sport\n"
    assert ends_of(write, gold, gold.encode().decode("cp1252")) == [None]
    assert "for 'São Paulo'" in command("run", "-e", "gold.csv", "x.csv", status=1).stderr


def comprehend(code):
    concepts = [{"Code": code, "Score": 0.8}, {"Code": "K90", "Score": 0.3}]
    return [{"Id": 0, "BeginOffset": 0, "EndOffset": 1, "Text": "a", "Traits": [], "ICD10CMConcepts": concepts}]


def spacy(code):
    found = {"start": 0, "end": 1, "label": "X", "kb_id": code}
    negated = {"start": 2, "end": 3, "label": "X", "kb_id": "K90", "negex": True}
    return {"text": "a b", "ents": [found, negated], "tokens": [{"id": 0, "start": 0, "end": 1}]}


def bern2(code):
    mention = {"id": [code], "is_neural_normalized": False, "span": {"begin": 0, "end": 1}, "mention": "a"}
    return {"annotations": [mention, mention | {"id": ["CUI-less"]}], "text": f"a {code}"}


@pytest.mark.parametrize("answer", [comprehend, spacy, bern2, medcat, quickumls])
@pytest.mark.parametrize("is_by_id", [True, False])
def test_an_answer_may_stand_under_its_id_or_in_a_record(answer, is_by_id, write, command):
    by_id = {text: answer(code) for text, code in PICKS.items()}
    key = "entities" if answer is comprehend else "out"
    write("x.json", json.dumps(by_id if is_by_id else [{"doc_id": text, key: one} for text, one in by_id.items()]))
    assert counts_in(command("run", "--format", "json", "-e", write("gold.csv", GOLD), "x.json")) == [(1, 1, 1)]


def test_comprehends_entities_in_a_layout_of_ones_own_are_plain_json(write, command):
    records = [{"doc_id": text} | comprehend(code)[0] for text, code in PICKS.items()]
    assert ends_of(write, GOLD, records, "--threshold", "0.5")[0] == (1, 1, 1)


@pytest.mark.parametrize(
    ("task", "no", "yes"),
    [("Presence", "False", "True"), ("Presence", "Negated", "Affirmed"), ("Negation", "Yes", "No")],
)
@pytest.mark.parametrize("is_list", [True, False])
def test_a_single_project_of_medcat_trainer_with_a_task_that_denies(task, no, yes, is_list, write, command):
    def annotation(cui, value):
        meta = {"name": task, "value": value, "acc": 1.0, "validated": True}
        return {"cui": cui, "start": 0, "end": 1, "killed": False, "meta_anns": [meta] if is_list else {task: meta}}

    documents = [
        {"id": at, "name": text, "annotations": [annotation(code, yes), annotation("K90", no)]}
        for at, (text, code) in enumerate(PICKS.items())
    ]
    assert ends_of(write, GOLD, [{"name": "Notes", "cuis": "", "documents": documents}]) == [(1, 1, 1)]


def batch(text, answer):
    choice = {"message": {"content": json.dumps(answer)}, "finish_reason": "stop"}
    return {"custom_id": text, "response": {"status_code": 200, "body": {"choices": [choice]}}}


def test_a_request_that_is_answered_twice_in_a_row_is_a_question(write, command):
    lines = [batch("n1", {"codes": ["K30"]}), batch("n1", {"codes": ["K10"]}), batch("n2", {"codes": ["K20"]})]
    assert ends_of(write, GOLD, lines)[:3] == [(2, 0, 0), (1, 1, 1), (2, 1, 0)]


def test_a_negation_within_a_batchs_answer_is_obeyed(write, command):
    found = [{"code": code, "attributes": {"negated": code == "K30"}} for code in ("K10", "K30")]
    assert ends_of(write, GOLD, [batch("n1", {"findings": found})]) == [(1, 0, 1)]


def test_a_reviewers_column_beside_text2terms_is_a_question(write, command):
    header = "Source Term ID,Source Term,Mapped Term Label,Mapped Term CURIE,Mapping Score,correct\n"
    found = ends_of(write, GOLD, header + "n1,a,A,K10,0.9,yes\nn2,b,B,K30,0.8,no\n")
    assert {(1, 1, 1), (1, 0, 1)} <= set(found)


def test_a_frequency_of_none_out_of_some_is_a_question(write, command):
    assert ends_of(write, GOLD, "doc_id,code,frequency\nn1,K10,3/4\nn1,K30,0/19\nn2,K20,HP:1\n") == [
        (2, 1, 0),
        (2, 0, 0),
    ]


GAF = "".join(
    f"DB\tP{text}\t{text}\tenables\t{code}\tR:1\t{evidence}\t\tF\t\t\tprotein\ttaxon:1\t20990101\tDB\n"
    for text, code, evidence in [("n1", "K10", "IDA"), ("n2", "K30", "IEA")]
)


def test_gaf_may_go_by_its_symbols_and_its_evidence(write, command):
    assert ends_of(write, GOLD, "!gaf-version: 2.2\n" + GAF) == [(1, 1, 1)]
    assert ends_of(write, GOLD, "!gaf-version: 2.2\n" + GAF, "--for", "x.csv:keep=evidence!=IEA") == [(1, 0, 1)]


def test_a_row_with_a_usual_name_as_a_value_is_no_header(write, command):
    by_number = ["--for", "x.csv:text_column=3", "--for", "x.csv:concept_column=5"]
    assert ends_of(write, GOLD, GAF, *by_number) == [(1, 1, 1)]
    assert ends_of(write, GOLD, "!gaf-version: 2.2\n" + GAF, *by_number) == [(1, 1, 1)]


def test_a_name_that_is_another_concepts_label_is_a_question(write, command):
    thesaurus = write("t.csv", "id,label\nK10,Fever\nK20,Cough\nK30,Rash\n")
    picks = "doc_id,code,name\nn1,K10,Fever\nn2,K30,Cough\n"
    assert ends_of(write, GOLD, picks, "-t", thesaurus) == [(1, 1, 1), (2, 0, 0)]


def test_a_query_may_leave_both_text_and_concept_to_their_usual_names(write, command):
    picks, query = "doc_id,code,score\nn1,K10,0.9\nn1,K30,0.2\nn2,K30,0.8\n", "SELECT * FROM input WHERE score > 0.5"
    assert ends_of(write, GOLD, picks, "--for", f"algorithm:select={query}") == [(1, 1, 1)]


def test_such_a_query_loses_no_text_of_the_gold_unseen(write, command):
    gold, query = GOLD + "n3,K40\n", "SELECT * FROM input WHERE code != 'K20'"
    assert ends_of(write, gold, "doc_id,code\nn1,K10\nn2,K30\n", "--for", f"expert:select={query}") == [None]


@pytest.mark.parametrize(
    "picks",
    [
        {"1": (("K10", "K30"), np.array([0.9, 0.2])), "2": (("K30",), np.array([0.9]))},
        pd.DataFrame({"doc_id": ["1", "2"], "code": ["K10", "K30"], "score": np.float32([0.9, 0.9])}),
    ],
)
def test_scores_from_python_meet_their_threshold(picks):
    study = Workspace.memory()
    study.add_expert({"1": ["K10"], "2": ["K20"]}, name="gold")
    study.add_algorithm(picks, name="x")
    assert study.evaluate(threshold=0.9).counts().select("tp", "fp", "fn").rows() == [(1, 1, 1)]


def test_a_list_from_python_has_one_concept_for_each_text():
    study = Workspace.memory()
    study.add_expert(["cat", "dog", "dog"], name="gold", text_column="#")
    study.add_algorithm(["cat", "dog", "cat"], name="x", text_column="#")
    assert study.evaluate().counts().select("tp", "fp", "fn").rows() == [(2, 1, 1)]


@pytest.mark.parametrize("is_gold", [True, False])
def test_the_study_may_go_by_another_of_a_tools_fields(is_gold, write, command):
    packets = [
        {"id": f"packet-{code}", "subject": {"id": text}, "phenotypicFeatures": [{"type": {"id": code}}]}
        for text, code in PICKS.items()
    ]
    mappings = "Source Term ID,Source Term,Mapped Term CURIE,Mapping Score\nt7,n1,K10,0.9\nt9,n2,K30,0.8\n"
    for own in (packets, [{"members": packets}], mappings):
        assert ends_of(write, *((own, GOLD) if is_gold else (GOLD, own))) == [(1, 1, 1)]


def test_json_in_a_column_with_a_texts_name_is_unpacked_once_it_is_chosen(write, command):
    cells = {text: json.dumps({"ents": [{"kb_id": code}]}).replace('"', '""') for text, code in PICKS.items()}
    assert ends_of(write, GOLD, "note_id,doc\n" + "".join(f'{text},"{one}"\n' for text, one in cells.items())) == [
        (1, 1, 1)
    ]


ROWS = [{"d": "1", "c": "K10", "p": 0.9}, {"d": "1", "c": "K30", "p": 0.1}, {"d": "2", "c": "K30", "p": 0.9}]
SQL, JQ = "SELECT d AS text, c AS concept FROM input WHERE p > 0.5", ".[] | select(.p > 0.5) | {text: .d, concept: .c}"


@pytest.mark.parametrize(("picks", "query"), [(pd.DataFrame(ROWS), SQL), (pl.DataFrame(ROWS), SQL), (ROWS, JQ)])
def test_a_query_reads_data_from_python(picks, query):
    study = Workspace.memory()
    study.add_expert({"1": ["K10"], "2": ["K20"]}, name="gold")
    study.add_algorithm(picks, name="x", select=query)
    assert study.evaluate().counts().select("tp", "fp", "fn").rows() == [(1, 1, 1)]
