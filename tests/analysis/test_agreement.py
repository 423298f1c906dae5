"""Agreement between experts, against NLTK and set arithmetic."""

from collections import Counter
from itertools import combinations

import pytest
from nltk.metrics import AnnotationTask
from studies import (
    EXAMPLES,
    RandomStudy,
    example_sets,
    f1_of,
    study_of,
)

from evalgraph import InputError


def masi(a, b):
    return 0 if a == b else 1 - len(a & b) / len(a | b) * (2 / 3 if a < b or b < a else 1 / 3)


@pytest.mark.parametrize("seed", [1, 2, 5, 8])
def test_agreement_equals_nltks_and_set_arithmetic(seed, tmp_path):
    case = RandomStudy.of(seed)
    case.experts |= {"f": RandomStudy.of(seed + 50).experts["e0"], "g": RandomStudy.of(seed + 51).experts["e0"]}
    table = case.load(tmp_path).evaluate(top=1).agreement()
    found = {row[:4]: row[4] for row in table.rows()}

    def alpha(*names):
        judgements = [(name, text, frozenset(picks)) for name in names for text, picks in case.experts[name].items()]
        return pytest.approx(AnnotationTask(judgements, masi).alpha())

    assert found["all", "all", "alpha_masi", "text"] == alpha(*case.experts)
    for (a, first), (b, second) in combinations(case.experts.items(), 2):
        x, y = ({(text, c) for text in first.keys() & second.keys() for c in picks[text]} for picks in (first, second))
        assert found[a, b, "f1", "micro"] == pytest.approx(2 * len(x & y) / (len(x) + len(y)))
        assert found[a, b, "alpha_masi", "text"] == alpha(a, b)


def test_in_a_crowd_only_those_who_share_a_text_make_a_pair():
    experts = {"e": {"t1": ["a", "b"]}, "f": {"t2": ["a"]}, "g": {"t1": ["a"], "t2": ["a"]}, "h": {"t3": ["c"]}}
    table = study_of(experts, {"x": {"t1": ["a"]}}).evaluate().agreement(average="micro").filter(measure="f1")
    assert table.select("a", "b", "support").rows() == [("e", "g", 1), ("f", "g", 1), ("all", "all", 2)]
    assert table["value"].to_list() == pytest.approx([2 / 3, 1, 5 / 6])


def test_the_human_level_scores_experts_and_algorithms_on_the_same_gold_and_texts():
    experts = {"e": {"t1": ["a", "b"], "t2": ["a"]}, "f": {"t1": ["a"]}, "g": {"t1": ["c"], "t2": ["a"]}}
    table = study_of(experts, {"x": {"t1": ["a", "b", "c", "d"]}}).evaluate(top=3).agreement("human-level")
    # Without f the gold of t1 is a, b, c; t2 does not count, since f does not cover it.
    assert table.filter(held_out="f").select("source", "value", "support").rows() == [("f", 0.5, 1), ("x", 1.0, 1)]
    assert table.filter(held_out="all", role="expert")["value"].item() == pytest.approx((2 / 3 + 0.5 + 0.4) / 3)


def test_omissions_are_what_most_algorithms_chose_and_no_expert_did(example):
    experts = list(map(example_sets, EXAMPLES.glob("references/*.tsv")))
    votes = Counter(
        (t, c) for path in EXAMPLES.glob("algorithms/*") for t, concepts in example_sets(path).items() for c in concepts
    )
    expected = {(t, c, n) for (t, c), n in votes.items() if n > 5 and not any(c in expert[t] for expert in experts)}
    assert expected
    assert set(example.agreement("omissions").select("text", "code", "algorithms").rows()) == expected


def test_robustness_is_the_ranking_under_each_gold(tmp_path):
    case = RandomStudy.of(0)
    case.experts |= {"f": RandomStudy.of(50).experts["e0"], "g": RandomStudy.of(51).experts["e0"]}
    table = case.load(tmp_path).evaluate().agreement("robustness")
    assert set(table["gold"]) == {"union", "majority", "all", *case.experts}
    for gold, name, found in table.select("gold", "algorithm", "value").rows():
        assert found == pytest.approx(f1_of(*case.counts("algorithm", gold=gold)[name,]))


def test_one_expert_has_no_agreement(worked):
    with pytest.raises(InputError, match="at least two experts"):
        worked.evaluate().agreement()


@pytest.mark.parametrize("convention", [None, "trec", "annif", "sklearn"])
@pytest.mark.parametrize("names", ["ab", "ba"])
def test_agreement_does_not_depend_on_whose_name_sorts_first(convention, names):
    same = {"t1": ["x"], "t2": ["y"]}
    study = study_of(dict(zip(names, [same | {"t3": []}, same | {"t3": ["z"]}], strict=True)), {})
    found = study.evaluate(convention=convention).agreement().filter(measure="f1")
    assert found["value"].to_list() == pytest.approx([4 / 5, 2 / 3])
