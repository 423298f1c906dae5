"""--prose: answers in words."""

import json

import polars as pl
import pytest
from studies import study_of

from evalgraph import InputError, Workspace

THESAURUS = """id,label,synonyms
K10,Arbitration,
K20,Jurisdiction,venue
K30,Lung,
K40,Lung cancer,
K50,Cancer,
K50.1,Cancer screening trial,
K60,Acute leukemia,ALL
K70,"Carcinoma, Non-Small-Cell",
K80,肺癌,
K90,Disease,
2,Zürich,
"""


@pytest.fixture
def study(write):
    return study_of({"e": {"t": ["K10", "K20"]}}, {}, write("v.csv", THESAURUS))


ANSWERS = {
    "Arbitration and jurisdiction.": "K10 K20",
    "The VENUE, then arbitration; again: jurisdiction": "K20 K10",
    "- Lung\n- Cancer": "K30 K50",
    "1. **Lung cancer**\n2. arbitration": "K40 K10",
    "lung, cancer": "K30 K50",
    "a lung cancer screening trial": "K30 K50.1",
    "All of it is cancerous or lungless": "",
    "It is ALL, a non-small-cell one: carcinoma, non small cell": "K60 K70",
    "See K50.1 (not k10x) and Lung cancer [K40], or K20.": "K50.1 K40 K20",
    'Here:\n```json\n{"disease": ["Z\\u00fcrich", {"name": "Lung"}]}\n```\nAlso cancer.': "2 K30 K50",
    '{"Cancer": 0.9, "Lung": 0}': "K50",
    "['Lung', 'cancer']": "K30 K50",
    "患者有肺癌。": "K80",
    "\x1b[1mArbitration\x1b[0m it is": "K10",
    "No evidence of cancer.": "K50",
    "K10": "K10",
    "Lung\nCancer": "K30 K50",
    '[{"concept": "Lung", "negated": false}, {"concept": "Cancer", "negated": true}]': "K30",
    '[{"label": "Lung", "present": false}, {"label": "Cancer", "assertion": "absent"}, {"id": "K10"}]': "K10",
    '[{"concept": "Cancer", "score": 0.1}, {"concept": "Lung", "score": 0.9}]': "K30 K50",
    '[["Cancer", 0.1], ["Lung", 0.9]]': "K30 K50",
    '{"concepts": [{"id": "K10", "reason": "not a lung cancer"}]}': "K10",
    'Here you go:\n{"Lung": true, "Cancer": false}\nAnd venue.': "K30 K20",
    'Result: ["Z\\u00fcrich"]': "2",
    '{"Lung": "yes", "Cancer": "no", "reasoning": "a disease"}': "K30",
    '{"Cancer": 0.2, "Lung": 0.9}': "K30 K50",
    "<think>Could be lung cancer? No.</think>\n<answer>Arbitration</answer>": "K10",
}


def test_terms_count_as_whole_words_the_longest_first_and_rank_by_position(study, write):
    lines = (json.dumps({"text": f"t{n}", "concept": answer}) for n, answer in enumerate(ANSWERS))
    study.add_expert({f"t{n}": [] for n in range(len(ANSWERS))}, name="f")
    study.add_algorithm(write("x.jsonl", "\n".join(lines)), prose=True)
    found = study.evaluate().errors(outcome="fp").sort("rank")
    for number, (answer, expected) in enumerate(ANSWERS.items()):
        assert " ".join(found.filter(text=f"t{number}")["concept"]) == expected, answer
    assert study.check().filter(source="x", finding="nothing found")["count"].item() == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.csv", 'text,concept\nt,"Arbitration, I think, and jurisdiction."\n'),
        ("x.json", '{"t": "Arbitration and jurisdiction."}'),
        ("x/t.txt", "Sure, here they are:\n\n* Arbitration\n* Jurisdiction (venue)\n"),
    ],
)
def test_without_the_option_it_is_a_question(name, content, study, write, tmp_path):
    write(name, content)
    path = tmp_path / name.split("/")[0]
    with pytest.raises(InputError, match="labels among other words") as asked:
        study.add_algorithm(path)
    yes, no, *_ = (answer.keywords for answer in asked.value.questions[0].answers)
    study.add_algorithm(path, **yes)
    assert study.evaluate().counts().select("tp", "fp", "fn").row(0) == (2, 0, 0)
    study.add_algorithm(path, **no)
    listed = content.count("* Arbitration\n")  # A line with only a bullet and a label counts without the option.
    assert study.evaluate().counts().select("tp", "fn").row(0) == (listed, 2 - listed)


PLAIN = ["Arbitration", "Lung", "Cancer", "Disease", *(f"K{n}0" for n in range(1, 10))]


@pytest.mark.parametrize(
    "answer",
    [
        "It is about the lung.",
        "Probably jurisdiction",
        "- Lung, mostly",
        "<answer>Lung</answer>",
        "<think>\nhm\n</think>\n\nLung",
        "(Jurisdiction?)",
        "Lung -- since the text is about it",
        "Lung (K30) and jurisdiction (K20)",
        "K30 (lung) and K20 (jurisdiction)",
    ],
)
def test_one_answer_in_words_among_many_plain_ones_is_a_question(answer, study):
    with pytest.raises(InputError, match="1 answer with labels among other words"):
        study.add_algorithm({"t": [*PLAIN, answer]}, name="x")


def test_names_that_only_hold_a_label_or_an_id_are_no_question(write):
    study = study_of({"e": {"t": ["K10"]}}, {}, write("v.csv", THESAURUS + "K99,Vitamin K20 deficiency,\n"))
    unknown = ["Lung -- history", "lung_function", "LUNG:123", "http://example.org/lung"]
    labelled = ["Vitamin K20 deficiency (K99)", "K40 (Cancer of the lung)"]
    study.add_algorithm({"t": [*PLAIN, *unknown, *labelled]}, name="x")
    assert study.evaluate().counts().select("tp", "fp", "fn").row(0) == (1, 8 + len(unknown) + 1, 0)


def test_an_answer_that_is_one_name_is_read_as_without_the_option(write):
    """Among other words, `all` would not be the synonym ALL."""
    study = study_of({"e": {"t": ["K60", "K10", "K40"]}}, {}, write("v.csv", THESAURUS))
    study.add_algorithm({"t": ["all", "k10", "LUNG_cancer", "NIL"]}, name="x", prose=True)
    assert study.evaluate().counts().select("tp", "fp", "fn").row(0) == (3, 0, 0)
    assert study.check().filter(source="x", finding="nothing found").is_empty()


def test_a_shared_label_among_words_is_ambiguous_and_the_exact_spelling_decides(write):
    thesaurus = write("v.csv", "id,label\nK1,Cold\nK2,Cold\nK3,Turkey\nK4,turkey\n")
    study = study_of({"e": {"t": ["K1", "K4"]}}, {}, thesaurus)
    study.add_algorithm({"t": "It is a cold turkey."}, name="x", prose=True)
    assert study.evaluate().errors(outcome="fp")["concept"].to_list() == ["Cold"]
    assert study.evaluate().counts().select("tp", "fp", "fn").row(0) == (1, 1, 1)


@pytest.mark.parametrize(("own", "missed"), [([], 2), (["expert:prose=true"], 1)])
def test_the_option_for_a_whole_run_keeps_unknown_concepts_of_the_gold_and_of_files_of_ids(own, missed, write):
    runs = [write("ids.csv", "text,concept\nt,K10|K88\nt,K89\n"), write("words.csv", "text,concept\nt,Arbitration.\n")]
    gold = write("gold.csv", "text,concept\nt,K10\nt,K77\nt,Mediation\n")
    evaluation = Workspace.memory().run(runs, experts=gold, thesaurus=write("v.csv", THESAURUS), prose=True, for_=own)
    assert evaluation.counts().sort("algorithm").select("tp", "fp", "fn").rows() == [(1, 2, missed), (1, 0, missed)]


def test_a_function_and_a_batch_may_answer_in_words(study, write):
    study.add_texts(pl.DataFrame({"id": ["t"], "body": ["Words"]}), name="texts")
    study.add_algorithm(lambda words: "Surely arbitration; maybe the lung.", name="function", prose=True)
    study.add_algorithm({"t": ["Surely arbitration", "maybe the lung"]}, name="list", prose=True)
    message = {"role": "assistant", "content": "Surely arbitration; maybe the lung."}
    body = {"object": "chat.completion", "choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
    row = {"id": "batch_req_1", "custom_id": "t", "response": {"status_code": 200, "body": body}, "error": None}
    study.add_algorithm(write("batch.jsonl", json.dumps(row)), prose=True)
    assert study.evaluate().counts().select("tp", "fp", "fn").rows() == [(1, 1, 1)] * 3
    assert study.evaluate(top=1).counts().select("tp", "fp", "fn").rows() == [(1, 0, 1)] * 3


def test_prose_waits_for_a_thesaurus_and_stays_prose_in_a_store(write, tmp_path):
    study = study_of({"e": {"t": ["Arbitration"]}}, {}, workspace=Workspace.open(tmp_path / "s"))
    for options in ({}, {"prose": True}):
        with pytest.warns(match="add a thesaurus"):
            study.add_algorithm({"t": "It is about arbitration."}, name="x", **options)
        with pytest.raises(InputError, match="add a thesaurus"):
            study.evaluate()
    Workspace.open(tmp_path / "s").add_thesaurus(write("v.csv", THESAURUS))
    assert study.evaluate().counts().select("tp", "fp", "fn").row(0) == (1, 0, 0)


def test_errors_show_the_answer_and_a_report_without_words_does_not(study, tmp_path):
    study.add_expert({"u": ["K30"]}, name="f")
    study.add_texts(pl.DataFrame({"id": ["t"], "title": ["A title"], "body": ["Secret words"]}), name="texts")
    study.add_algorithm({"t": "Secret arbitration", "u": "Secret nothing"}, name="x", prose=True)
    assert study.evaluate().errors("answers").select("text", "label", "answer", "passage").rows() == [
        ("t", "Jurisdiction", "Secret arbitration", "A title\nSecret words"),
        ("u", "Lung", "Secret nothing", None),
    ]
    assert "Secret" not in study.evaluate().report(tmp_path / "a.html", words=False).read_text()
