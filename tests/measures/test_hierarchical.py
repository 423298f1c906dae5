"""Hierarchical measures against their definitions, written out with sets."""

import math
from statistics import mean

import pytest
from repetitions import times
from studies import RandomStudy, steps_up, study_of, value, write_thesaurus


def extended(parents, concepts, root=None):
    def is_root(concept):
        in_top_cycle = all(concept in steps_up(parents, above) for above in steps_up(parents, concept))
        return in_top_cycle or (root and concept in steps_up(parents, root))

    return set(concepts) | {a for c in concepts for a in steps_up(parents, c) if not is_root(a)}


def f1(wanted, chosen):
    return 2 * len(wanted & chosen) / (len(wanted) + len(chosen))


def lca_sets(parents, wanted, chosen):
    up = {concept: steps_up(parents, concept) for concept in [*parents, *wanted, *chosen]}
    sides = [{c for c in side if not any(c in up[o] and o not in up[c] for o in side)} for side in (wanted, chosen)]
    grown = [set(side) for side in sides]
    for own, other in ((0, 1), (1, 0)):
        for concept in sides[own]:
            routes = [(up[concept][a] + up[o][a], o, a) for o in sides[other] for a in up[concept] if a in up[o]]
            for _, partner, top in (route for route in routes if route[0] == min(routes)[0]):
                for side, start in ((own, concept), (other, partner)):
                    grown[side] |= {n for n in up[start] if up[start][n] + up[n].get(top, math.inf) == up[start][top]}
    return grown


@pytest.mark.parametrize("seed", range(times(3, 12)))
def test_measures_follow_their_definitions(seed, tmp_path):
    case = RandomStudy.of(seed, cycles=seed % 2)
    root = "c1" if seed % 3 == 0 else None
    evaluation = case.load(tmp_path).evaluate(algorithms="scores-all", root=root)
    texts = [(wanted, case.predictions("scores-all", text)) for text, wanted in case.gold().items()]
    pairs = [(extended(case.parents, g, root), extended(case.parents, h, root)) for g, h in texts]
    hits = sum(len(g & h) for g, h in pairs)
    assert value(evaluation, "h_precision") == pytest.approx(hits / sum(len(h) for _, h in pairs))
    assert value(evaluation, "h_recall") == pytest.approx(hits / sum(len(g) for g, _ in pairs))
    assert value(evaluation, "h_f1", "text") == pytest.approx(mean(f1(g, h) for g, h in pairs if g or h))
    lca = mean(f1(*lca_sets(case.parents, g, set(h))) for g, h in texts if g or h)
    assert value(evaluation, "lca_f1") == pytest.approx(lca)


@pytest.mark.parametrize("seed", range(times(2, 8)))
def test_fmax_and_smin_are_the_best_over_all_thresholds(seed, tmp_path):
    case = RandomStudy.of(seed, cycles=seed % 2)
    information = {concept: n / 4 for n, concept in enumerate(case.parents)}
    texts = [(wanted, case.predictions("scores-all", text)) for text, wanted in case.gold().items() if wanted]
    f, s = [], []
    for threshold in {score for _, chosen in texts for score in chosen.values()}:
        pairs = [
            (extended(case.parents, g), extended(case.parents, [c for c in h if h[c] >= threshold])) for g, h in texts
        ]
        precision, recall = (
            mean(len(g & h) / len(h) for g, h in pairs if h),
            mean(len(g & h) / len(g) for g, h in pairs),
        )
        f.append(2 * precision * recall / (precision + recall) if recall else 0)
        false, missing = (
            mean(sum(information.get(c, 0) for c in pair[a] - pair[1 - a]) for pair in pairs) for a in (1, 0)
        )
        s.append(math.hypot(false, missing))
    evaluation = case.load(tmp_path).evaluate(algorithms="scores-all", information=information)
    assert evaluation.metrics("fmax", "smin")["value"].to_list() == pytest.approx([max(f), min(s)])


@pytest.mark.long
def test_a_large_hierarchy_needs_nothing_quadratic(tmp_path):
    # Dense, concepts × concepts would be 40 GB here.
    parents = {f"c{n}": [f"c{n // 3}", f"c{n // 4}"][: 1 + (n % 7 == 0)] if n else [] for n in range(200_000)}
    gold = {f"t{n}": [f"c{199_999 - 3 * n}"] for n in range(2_000)}
    study = study_of({"e": gold}, {"x": gold}, write_thesaurus(tmp_path, parents))
    assert study.evaluate().metrics("h_f1", "lca_f1", "fmax", "smin")["value"].to_list() == pytest.approx([1, 1, 1, 0])
