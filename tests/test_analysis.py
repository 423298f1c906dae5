"""Baselines, cut-offs, costs, error summaries, breakdowns and experts, against brute force."""

from collections import Counter
from itertools import combinations

import polars as pl
import pytest
from nltk.metrics import AnnotationTask
from studies import (
    EXAMPLES,
    WORKED_GOLD,
    WORKED_PARENTS,
    WORKED_PREDICTIONS,
    RandomStudy,
    example_sets,
    study_of,
    write_thesaurus,
)

from evalgraph import EvalgraphWarning, InputError


def f1(tp, fp, fn, *_):
    return 2 * tp / (2 * tp + fp + fn)


def test_the_frequent_baseline_never_sees_a_texts_own_gold():
    # With the text's own gold, t1 and t2 would get "a" or t3 and t4 "b". Without, each gets the other one.
    gold = {"t1": ["a"], "t2": ["a"], "t3": ["b"], "t4": ["b"]}
    counts = study_of({"e": gold}, {"x": gold}).evaluate().counts(baselines=True)
    assert counts.select("algorithm", "tp", "fp", "fn").rows()[1:] == [
        ("baseline:nothing", 0, 0, 4),
        ("baseline:frequent", 0, 4, 4),
    ]


@pytest.mark.parametrize("seed", range(4))
def test_the_frequent_baseline_by_brute_force(seed, tmp_path):
    case = RandomStudy.of(seed, unknown=False)
    gold = case.gold()
    counts = case.load(tmp_path).evaluate(top=3).counts("text", baselines=True).filter(algorithm="baseline:frequent")
    assert sorted(counts["text"]) == sorted(gold)
    for text, tp in counts.select("text", "tp").rows():
        others = Counter(concept for other in gold if other != text for concept in gold[other])
        assert tp == len(gold[text] & set(sorted(others, key=lambda concept: (-others[concept], concept))[:3]))


@pytest.mark.parametrize("seed", range(4))
def test_the_best_cuts_by_brute_force(seed, tmp_path):
    # Ten texts or fewer make ten folds leave-one-out, whichever way they are dealt.
    case, name = RandomStudy.of(seed), "scores-all"
    table = case.load(tmp_path).evaluate(algorithms=name).cutoffs()
    scores = {score for text in case.gold() for score in case.predictions(name, text).values()}
    for cut, candidates in {"threshold": sorted(scores, reverse=True), "top": range(1, 10)}.items():
        counts = {
            at: {key[1]: row for key, row in case.counts("text", **{cut: at}).items() if key[0] == name}
            for at in candidates
        }

        def pooled(at, without=None, counts=counts):
            return f1(*map(sum, zip(*(row for text, row in counts[at].items() if text != without), strict=True)))

        held_out = [counts[max(candidates, key=lambda at, text=text: pooled(at, text))][text] for text in case.gold()]
        best = max(candidates, key=pooled)
        expected = best, pooled(best), f1(*map(sum, zip(*held_out, strict=True)))
        assert table.filter(cut=cut).select("at", "tuned_on_test", "cross_validated").row(0) == pytest.approx(expected)


def test_the_ranking_says_when_a_cut_would_change_the_leader():
    gold = {f"t{n}": ["a", "b"] for n in range(12)}
    tail = {text: {"a": 0.9, "b": 0.8, **dict.fromkeys("uvwxyz", 0.1)} for text in gold}
    evaluation = study_of({"e": gold}, {"tail": tail, "short": {text: ["a"] for text in gold}}).evaluate()
    with pytest.warns(EvalgraphWarning, match=r"tail would lead \(f1 1.000\) in place of short.*--rank-by cv_f1"):
        assert evaluation.ranking()["algorithm"][0] == "short"
    assert evaluation.ranking("cv_f1").select("algorithm", "value").row(0) == ("tail", 1.0)


@pytest.mark.parametrize("seed", range(4))
def test_the_cheapest_point_by_brute_force(seed, tmp_path):
    case = RandomStudy.of(seed, unknown=False)
    evaluation = case.load(tmp_path).evaluate()
    points = {name: [] for name in case.algorithms}
    for threshold in [n / 10 for n in range(-2, 12)]:
        for (name,), (tp, fp, fn, tn) in case.counts("algorithm", threshold=threshold).items():
            points[name] += [(fp, fn), (0, tp + fn), (fp + tn, 0)]
    ranges, ratios = evaluation.costs(), [1.3**n for n in range(-15, 20)]
    least = {name: [min(fp + ratio * fn for fp, fn in own) for ratio in ratios] for name, own in points.items()}
    for n, ratio in enumerate(ratios):
        assert dict(evaluation.costs(ratio).select("algorithm", "cost").rows()) == pytest.approx(
            {a: least[a][n] for a in least}
        )
        winner = ranges.filter(pl.col("ratio_from") <= ratio).row(-1, named=True)
        assert winner["fp"] + ratio * winner["fn"] == pytest.approx(min(costs[n] for costs in least.values()))
    dominating = evaluation.curves(show="dominance").filter(relation="dominates").select("a", "b").rows()
    assert dominating
    for a, b in dominating:
        assert all(x <= y + 1e-9 for x, y in zip(least[a], least[b], strict=True))


def test_dominance_and_hulls():
    algorithms = {
        "careful": {"t": {"a": 0.9}},
        "eager": {"t": {"x": 0.9, "a": 0.5, "b": 0.5, "c": 0.5}},
        "worse": {"t": {"x": 0.9, "y": 0.9, "a": 0.5}},
    }
    evaluation = study_of({"e": {"t": ["a", "b", "c"]}}, algorithms).evaluate(concept_count=100)
    assert evaluation.curves(show="dominance").rows() == [
        ("careful", "eager", "crosses"),
        ("careful", "worse", "dominates"),
        ("eager", "worse", "dominates"),
    ]
    assert evaluation.curves(show="hull").filter(hull="all").select("algorithm", "tp", "fp").rows() == [
        ("careful", 1, 0),
        ("eager", 3, 1),
    ]
    assert evaluation.costs().select("ratio_from", "ratio_to", "algorithm").rows() == [
        (0, 0.5, "careful"),
        (0.5, None, "eager"),
    ]


def test_calibration(worked):
    bands = worked.evaluate().curves(2, show="calibration")
    assert bands.select("low", "high", "tp", "fp", "precision", "recall").rows() == [
        (0.2, 0.55, 1, 2, 1 / 3, 1 / 7),
        (0.55, 0.9, 2, 2, 0.5, 2 / 7),
    ]


def test_error_summaries_and_filters(worked):
    evaluation = worked.evaluate()
    kinds = evaluation.errors("kinds").select("outcome", "kind", "count").rows()
    assert kinds == [
        ("fp", "broader", 1),
        ("fp", "sibling", 1),
        ("fp", "unrelated", 2),
        ("fn", "broader", 1),
        ("fn", "sibling", 2),
        ("fn", "missed", 1),
    ]
    assert evaluation.errors("missed").select("concept", "count", "in_gold").rows() == [
        ("a1", 1, 2),
        ("a2", 1, 1),
        ("b1", 1, 2),
        ("m", 1, 1),
    ]
    assert evaluation.errors("overpredicted")["concept"].to_list() == ["A", "a2", "b1", "b2"]
    assert evaluation.errors("confusions").select("gold", "predicted", "kind", "count").rows() == [
        ("a2", "A", "broader", 1)
    ]
    assert evaluation.errors(outcome="fn", kind="sibling", text="t3", concept="m").height == 1
    # m lies in both branches, which the gold uses equally, so it goes to the first.
    assert set(evaluation.errors("branches").rows()) == {
        ("A", "A", 1),
        ("A", "(nothing)", 2),
        ("B", "(nothing)", 1),
        ("(nothing)", "A", 1),
        ("(nothing)", "B", 2),
    }


def test_without_a_hierarchy_a_confusion_must_recur():
    gold = {f"t{n}": ["bank", f"own{n}"] for n in range(3)}
    picks = {text: ["shore", f"stray{text}"] for text in gold}
    with pytest.warns(EvalgraphWarning, match="Without a hierarchy"):
        table = study_of({"e": gold}, {"x": picks | {"t2": ["own2", "shore"]}}).evaluate().errors("confusions")
    assert table.select("gold", "predicted", "count").rows() == [("bank", "shore", 3)]


def test_a_retired_false_alarm(example):
    assert example.errors(kind="retired").select("algorithm", "text").rows() == [
        ("dictionary", "t27"),
        ("dictionary", "t30"),
    ]


def test_breakdown_by_branch_descends_past_the_root_and_counts_a_shared_concept_in_both(tmp_path):
    parents = WORKED_PARENTS | {"R": ["top"], "top": [], "aside": ["top"]}
    evaluation = study_of({"e": WORKED_GOLD}, {"x": WORKED_PREDICTIONS}, write_thesaurus(tmp_path, parents)).evaluate()
    # Each branch has four concepts, so 24 cells over six texts.
    assert evaluation.counts(breakdown="branch").drop("algorithm").rows() == [(1, 2, 3, 18, "A"), (2, 2, 2, 18, "B")]
    assert evaluation.metrics("recall", breakdown="branch")["value"].to_list() == [0.25, 0.5]


def test_breakdown_by_frequency(worked):
    table = worked.evaluate().counts(breakdown="frequency")
    assert table.select("group", "tp", "fp", "fn").rows() == [("0", 0, 1, 0), ("1", 1, 2, 2), ("2–4", 2, 1, 2)]
    assert table["tn"].sum() == 539_989


def test_breakdown_by_a_column_of_the_texts():
    study = study_of({"e": {"t1": ["a"], "t2": ["a"], "t3": ["a"]}}, {"x": {"t1": ["a"], "t2": ["b", "a"]}})
    study.add_texts(pl.DataFrame({"id": ["t1", "t2", "t2"], "Genre": ["note", "note", "review"]}))
    table = study.evaluate().metrics("mrr", breakdown="genre")
    assert table.select("group", "value", "support").rows() == [("note", 0.75, 2), ("review", 0.5, 1), ("(none)", 0, 1)]
    with pytest.raises(InputError, match="the choices are branch, frequency and Genre"):
        study.evaluate().metrics(breakdown="year")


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
        assert found == pytest.approx(f1(*case.counts("algorithm", gold=gold)[name,]))


def test_one_expert_has_no_agreement(worked):
    with pytest.raises(InputError, match="at least two experts"):
        worked.evaluate().agreement()
