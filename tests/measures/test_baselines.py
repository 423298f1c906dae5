"""The baselines, against brute force."""

from collections import Counter

import pytest
from repetitions import times
from studies import (
    RandomStudy,
    study_of,
)


def test_the_frequent_baseline_never_sees_a_texts_own_gold():
    # With the text's own gold, t1 and t2 would get "a" or t3 and t4 "b". Without, each gets the other one.
    gold = {"t1": ["a"], "t2": ["a"], "t3": ["b"], "t4": ["b"]}
    counts = study_of({"e": gold}, {"x": gold}).evaluate().counts(baselines=True)
    assert counts.select("algorithm", "tp", "fp", "fn").rows()[1:] == [
        ("baseline:nothing", 0, 0, 4),
        ("baseline:frequent", 0, 4, 4),
    ]


@pytest.mark.parametrize("seed", range(times(2, 4)))
def test_the_frequent_baseline_by_brute_force(seed, tmp_path):
    case = RandomStudy.of(seed, unknown=False)
    gold = case.gold()
    counts = case.load(tmp_path).evaluate(top=3).counts("text", baselines=True).filter(algorithm="baseline:frequent")
    assert sorted(counts["text"]) == sorted(gold)
    for text, tp in counts.select("text", "tp").rows():
        others = Counter(concept for other in gold if other != text for concept in gold[other])
        assert tp == len(gold[text] & set(sorted(others, key=lambda concept: (-others[concept], concept))[:3]))
