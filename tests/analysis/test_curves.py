"""Cut-offs, costs, dominance and calibration, against brute force."""

import polars as pl
import pytest
from repetitions import times
from studies import (
    RandomStudy,
    f1_of,
    study_of,
)

from evalgraph import EvalgraphWarning


@pytest.mark.parametrize("seed", range(times(2, 4)))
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
            return f1_of(*map(sum, zip(*(row for text, row in counts[at].items() if text != without), strict=True)))

        held_out = [counts[max(candidates, key=lambda at, text=text: pooled(at, text))][text] for text in case.gold()]
        best = max(candidates, key=pooled)
        expected = best, pooled(best), f1_of(*map(sum, zip(*held_out, strict=True)))
        assert table.filter(cut=cut).select("at", "tuned_on_test", "cross_validated").row(0) == pytest.approx(expected)


def test_the_ranking_says_when_a_cut_would_change_the_leader():
    gold = {f"t{n}": ["a", "b"] for n in range(12)}
    tail = {text: {"a": 0.9, "b": 0.8, **dict.fromkeys("uvwxyz", 0.1)} for text in gold}
    evaluation = study_of({"e": gold}, {"tail": tail, "short": {text: ["a"] for text in gold}}).evaluate()
    with pytest.warns(EvalgraphWarning, match=r"tail would lead \(f1 1.000\) in place of short.*--rank-by cv_f1"):
        assert evaluation.ranking()["algorithm"][0] == "short"
    assert evaluation.ranking("cv_f1").select("algorithm", "value").row(0) == ("tail", 1.0)


@pytest.mark.parametrize("seed", range(times(2, 4)))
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
