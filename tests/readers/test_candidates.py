"""A mention's ranked candidates. Each count is worked out by hand from `MENTIONS` and `GOLD`."""

import json

import pandas as pd
import pytest
from answering import counts_in, endings

from evalgraph import InputError, Workspace

pytestmark = pytest.mark.usefixtures("quick_reports")

GOLD = "doc_id,code,start,end\nn1,K10,0,5\nn1,K21,9,14\nn2,K30,0,4\n"
# A text, a span, the words, and the candidates from the best.
MENTIONS = [
    ("n1", 0, 5, "fever", {"K10": 0.9, "K11": 0.7}),
    ("n1", 9, 14, "cough", {"K20": 0.6, "K21": 0.5}),
    ("n2", 0, 4, "rash", {"K30": 0.8, "K31": 0.2}),
]
BEST, ALL = (2, 1, 1), (3, 3, 0)


def by_text(entity):
    return [
        {"doc_id": text, "entities": [entity(*one[1:]) for one in MENTIONS if one[0] == text]} for text in ("n1", "n2")
    ]


def records(found):
    return [{"code": code, "score": score} for code, score in found.items()]


def comprehend(start, end, words, found):
    concepts = [{"Code": code, "Score": score} for code, score in found.items()]
    return {"Text": words, "Score": 0.99, "BeginOffset": start, "EndOffset": end, "ICD10CMConcepts": concepts}


def in_cells(rows):
    return pd.DataFrame([row | {"entities": json.dumps(row["entities"])} for row in rows]).to_csv(index=False)


def table(header, row):
    return "\n".join([header, *(",".join(map(str, row(*one))) for one in MENTIONS)])


FLAT = "doc_id,start,end,code,score\n" + "".join(
    f"{text},{start},{end},{code},{score}\n" for text, start, end, _, found in MENTIONS for code, score in found.items()
)
LAYOUTS = {
    "Comprehend in cells": in_cells(by_text(comprehend)),
    "lists in lists in cells": in_cells(
        by_text(lambda start, end, _, found: [{"start": start, "end": end} | one for one in records(found)])
    ),
    "pairs from the worst": by_text(
        lambda start, end, _, found: {"start": start, "end": end, "concepts": [*found.items()][::-1]}
    ),
    "no spans or scores": by_text(lambda start, end, words, found: {"mention": words, "candidates": [*found]}),
    "the mention's score": by_text(
        lambda start, end, _, found: {"start": start, "end": end, "score": 0.5 + start / 99, "candidates": [*found]}
    ),
    "a record for each": [
        {"doc_id": text, "start": start, "end": end, "codes": found} for text, start, end, _, found in MENTIONS
    ],
    "numbered columns": table(
        "doc_id,start,end,top1_code,top1_score,top2_code,top2_score",
        lambda text, start, end, _, found: (text, start, end, *(one for pair in found.items() for one in pair)),
    ),
}


def ends_of(write, picks, *options):
    path = write("x.csv", picks) if isinstance(picks, str) else write("x.json", json.dumps(picks))
    line = ["run", "--format", "json", "-e", write("gold.csv", GOLD), path, *options]
    return [(counts_in(done) or [None])[0] for done, _ in endings(line)]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_listed_candidates_are_a_question(layout, write):
    assert ends_of(write, LAYOUTS[layout]) == [BEST, ALL]


def test_only_a_texts_concepts_need_the_answer(write):
    study = Workspace.memory()
    study.add_expert(write("gold.csv", GOLD))
    study.add_algorithm(LAYOUTS["pairs from the worst"], name="x")
    assert study.evaluate(level="mention", top=1).counts().select("tp", "fp", "fn").rows() == [BEST]
    with pytest.raises(InputError, match="#candidate=best"):
        study.evaluate()


def test_rows_all_count_unless_the_option_says_otherwise(write):
    assert ends_of(write, FLAT) == [ALL]
    assert ends_of(write, FLAT, "--keep", "#candidate=best") == [BEST]
    assert ends_of(write, FLAT.replace("score", "distance"), "--keep", "#candidate=best") == [(1, 2, 2)]


def test_a_composite_mention_keeps_its_ids(write):
    mentions = [{"start": 0, "end": 5, "codes": ["K10", "K21"]}, {"start": 9, "end": 14, "codes": ["K10"]}]
    assert ends_of(write, [{"doc_id": "n1", "entities": mentions}]) == [(2, 0, 1)]
    tied = "doc_id,start,end,code,score\nn1,0,5,K10,0.9\nn1,0,5,K21,0.9\nn1,0,5,K22,0.1\n"
    assert ends_of(write, tied, "--keep", "#candidate=best") == [(2, 0, 1)]


def test_a_mentions_ranks_may_contradict_its_scores(write):
    lines = FLAT.splitlines()
    reranked = "\n".join([lines[0] + ",rank", *(f"{line},{2 - n % 2}" for n, line in enumerate(lines[1:]))])
    assert ends_of(write, reranked, "--keep", "#candidate=best") == [(1, 2, 2), BEST]
    assert ends_of(write, reranked, "--level", "link", "--top", "1") == [(1, 2, 2), BEST]


@pytest.mark.parametrize("picks", ["doc_id,code,score\nn1,K10,0.9\n", "doc_id,start,end,code\nn1,0,5,K10|K11\n"])
def test_the_option_is_refused_where_it_cannot_be_obeyed(picks, write):
    with pytest.raises(InputError, match="does not apply"):
        Workspace.memory().add_algorithm(write("x.csv", picks), keep="#candidate=best")
