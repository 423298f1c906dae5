"""`tree`, the breakdown by depth, and what the verdict says of branches."""

from collections import Counter

import numpy as np
import pytest
from repetitions import times
from studies import RandomStudy, depths_of, f1_of, steps_up, study_of, write_thesaurus

from benchmarks.simulated_branches import findings
from benchmarks.simulated_runs import Annotator
from evalgraph import InputError


def test_the_worked_case(worked):
    tree = worked.evaluate().tree()
    assert tree.columns == ["algorithm", "concept", "label", "depth", "tp", "fp", "fn", "f1"]
    assert tree.drop("algorithm", "label").rows() == [
        ("R", 1, 3, 4, 4, pytest.approx(6 / 14)),
        ("A", 2, 1, 2, 3, pytest.approx(2 / 7)),
        ("B", 2, 2, 2, 2, 0.5),
    ]
    assert worked.evaluate().tree("B", depth=1)["concept"].to_list() == ["B", "b1", "b2", "m"]
    assert worked.evaluate().tree("x7").is_empty()


@pytest.mark.parametrize("seed", range(times(4, 60)))
def test_a_naive_evaluator_agrees_on_hierarchies_with_several_parents_and_a_cycle(seed, tmp_path):
    case = RandomStudy.of(seed, cycles=True)
    protocol, depths = next(case.protocols(seed, 1)), depths_of(case.parents)
    evaluation, below, by_depth = case.load(tmp_path).evaluate(**protocol), Counter(), Counter()
    for name, _, concept, outcome in case.cells(**protocol):
        by_depth[name, str(depths.get(concept, "(unknown)")), outcome] += 1
        below.update(
            (name, above, outcome)
            for above in (steps_up(case.parents, concept) if concept in depths else ["(unknown)"])
        )
    rows = evaluation.tree(depth=99).rows()
    assert len(rows) == len({row[:2] for row in rows})
    assert {row[1] for row in rows} == {concept for _, concept, outcome in below if outcome < 3}
    for name, concept, _, depth, *counts, f1 in rows:
        assert (depth, counts) == (depths.get(concept), [below[name, concept, outcome] for outcome in range(3)])
        assert f1 == (pytest.approx(f1_of(*counts)) if any(counts) else None)
    groups = evaluation.counts(breakdown="depth").rows()
    assert {row[-1] for row in groups} >= {group for _, group, outcome in by_depth if outcome < 3}
    for name, *counts, group in groups:
        assert counts == [by_depth[name, group, outcome] for outcome in range(4)]


def test_a_terminal_shows_a_concept_under_each_parent(command, worked, monkeypatch):
    monkeypatch.setattr("evalgraph.workspace.DiskBackend", lambda path: worked._backend)
    head, _, *lines = command("tree", "--depth", 3).stdout.splitlines()
    labels = [line[head.index("label") : head.index("depth")].rstrip() for line in lines]
    assert labels == ["R", "  A", "    a1", "    a2", "    m", "  B", "    b1", "    b2", "    m"]
    assert command("tree", "--depth", 3, "--format", "csv").stdout.count(",m,") == 1


def test_what_has_no_tree_is_refused(worked):
    with pytest.raises(InputError, match="needs a hierarchy"):
        study_of({"e": {"t": ["a"]}}, {"x": {"t": ["a", "b"]}}).evaluate().tree()
    with pytest.raises(InputError, match="'nowhere' is not one concept"):
        worked.evaluate().tree("nowhere")


def test_algorithms_that_differ_by_chance_are_seldom_better_in_a_branch():
    rng = np.random.default_rng(1)
    found = [findings(rng, 100, [Annotator()] * 4) for _ in range(times(100, 1000))]
    assert all(one.tested == 10 for one in found)
    assert np.mean([bool(one.better) for one in found]) <= 0.05 >= np.mean([bool(one.weakest) for one in found])


def test_the_verdict_names_a_weak_branch_and_who_is_better_there(tmp_path):
    parents = {"R": [], **{top: ["R"] for top in "ABC"}, **{top.lower(): [top] for top in "ABC"}}
    gold = {f"t{n}": ["a", "b", "c"] for n in range(40)}
    first = {text: ["a", "b", *["c"] * (n < 8)] for n, text in enumerate(gold)}
    second = {text: ["c", *["a", "b"] * (n % 2)] for n, text in enumerate(gold)}
    study = study_of({"e": gold}, {"first": first, "second": second}, write_thesaurus(tmp_path, parents))
    said = study.evaluate()._repr_html_()
    assert f"first is weakest in C, with micro F1 {16 / 48:.3f} against {176 / 208:.3f} overall." in said
    assert f"is second in C (1.000 against {16 / 48:.3f}). That holds after correcting for 3 branches." in said
