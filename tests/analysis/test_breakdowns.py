"""Breakdowns by branch, by frequency and by a column of the texts."""

import polars as pl
import pytest
from studies import (
    WORKED_GOLD,
    WORKED_PARENTS,
    WORKED_PREDICTIONS,
    study_of,
    write_thesaurus,
)

from evalgraph import InputError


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
    with pytest.raises(InputError, match="the choices are branch, depth, frequency and Genre"):
        study.evaluate().metrics(breakdown="year")


@pytest.mark.parametrize("arguments", [["counts", "--breakdown", "frequency"], ["curves"], ["errors"], ["evaluate"]])
def test_a_concept_count_that_is_too_small_is_refused(arguments, command, small_store):
    assert "less than the number of concepts in use (4)" in command(*arguments, "--concept-count", 3, status=1).stderr
    command(*arguments, "--concept-count", 4)


def test_a_concept_count_below_what_the_branches_hold_is_refused(write):
    thesaurus = write("v.csv", "id,parents\nR,\nA,R\nB,R\na,A\nb,B\nlone,\nother,\n")
    study = study_of({"e": {"t": ["a", "b"]}}, {"x": {"t": ["a", "lone"]}}, thesaurus)
    with pytest.raises(InputError, match="--concept-count 3"):
        study.evaluate(concept_count=3).counts(breakdown="branch")
