"""`diff`, on the worked case's gold and two small algorithms."""

import json

import pytest
from studies import f1_of, study_of

from evalgraph import InputError, RegressionError

GOLD = {"t1": ["a", "b"], "t2": ["a"], "t3": ["c"], "t4": ["c"]}
OLD = {"t1": ["a", "x"], "t2": ["a"], "t3": ["c"], "t4": []}
NEW = {"t1": ["a", "b"], "t2": ["y"], "t3": ["c"], "t4": ["c"]}


@pytest.fixture(scope="module")
def evaluation():
    return study_of({"e": GOLD}, {"old": OLD, "new": NEW}).evaluate(concept_count=10)


def test_the_difference_is_new_minus_old_with_the_test_of_compare(evaluation):
    rows = evaluation.diff("old", "new")
    assert rows.columns[:7] == ["measure", "old", "new", "difference", "low", "high", "p"]
    before, after = f1_of(3, 1, 2), f1_of(4, 1, 1)
    assert rows.row(0)[:4] == ("f1", pytest.approx(before), pytest.approx(after), pytest.approx(after - before))
    assert rows.select("low", "high", "p").row(0) == evaluation.compare().select("low", "high", "p").row(0)


def test_what_was_mended_and_broken(evaluation):
    assert evaluation.diff("old", "new", show="texts").rows() == [("t1", 2, 0, 2), ("t4", 1, 0, 1), ("t2", 0, 2, -2)]
    concepts = evaluation.diff("old", "new", show="concepts")
    assert dict(concepts.select("concept", "net").rows()) == {"b": 1, "c": 1, "x": 1, "a": -1, "y": -1}
    broken = evaluation.diff("old", "new", show="list").filter(broken=1)
    assert broken.select("text", "concept", "outcome").rows() == [("t2", "a", "fn"), ("t2", "y", "fp")]
    assert evaluation.diff("old", "old", show="list").is_empty()


def test_the_gate_goes_by_what_is_better(evaluation):
    evaluation.diff("old", "new", "recall", "fnr", fail_below=0.2)
    for measure in ("recall", "fnr"):
        with pytest.raises(RegressionError, match="by -0.2000, which is below 0"):
            evaluation.diff("new", "old", measure, fail_below=0)
    with pytest.raises(InputError, match="h_f1 is undefined"):
        evaluation.diff("old", "new", "h_f1", fail_below=0)
    with pytest.raises(InputError, match="'typo' names no algorithm"):
        evaluation.diff("old", "typo")


def test_the_command_prints_its_tables_and_then_ends_with_status_3(command, write):
    for role, name, content in (("expert", "e", GOLD), ("algorithm", "old", OLD), ("algorithm", "new", NEW)):
        command("add", role, write(f"{name}.json", json.dumps(content)))
    assert "Texts: 2 with fewer errors, 1 with more." in command("diff", "old", "new", "--fail-below", "-0.01").stdout
    failed = command("diff", "new", "old", "--fail-below", "-0.01", "--format", "json", status=3)
    assert [row["measure"] for row in json.loads(failed.stdout)] == ["f1", "precision", "recall"]
    assert "f1 changes by -0.1333" in failed.stderr
