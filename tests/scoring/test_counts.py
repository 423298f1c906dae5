"""The SPARQL counts against a naive evaluator, under every protocol."""

import re

import pytest
from rdflib.plugins.sparql import prepareQuery
from repetitions import times
from studies import RandomStudy, counts_by_key, plain, study_of, write_thesaurus

from evalgraph import EvalgraphWarning, InputError, Workspace
from evalgraph.store.backends import embedded


@pytest.mark.parametrize("seed", range(times(2, 20)))
def test_counts_equal_intersections_of_explicit_sets(seed, tmp_path):
    case = RandomStudy.of(seed)
    study = case.load(tmp_path, Workspace.open(tmp_path / "store") if seed % 5 == 0 else None)
    for protocol in case.protocols(seed, 10):
        evaluation = study.evaluate(**protocol)
        for by in ("algorithm", "text", "concept"):
            assert counts_by_key(evaluation.counts(by), by) == case.counts(by, **protocol), (by, protocol)
        # The ranked rows behind curves are checked against those counts as they are read.
        assert evaluation.curves().height >= 3


@pytest.mark.parametrize("seed", range(times(1, 10)))
def test_counts_are_the_same_in_many_shares_and_batches(seed, tmp_path, many_shares):
    case = RandomStudy.of(seed)
    study = case.load(tmp_path)
    for protocol in case.protocols(seed, times(3, 6)):
        for by in ("text", "concept"):
            assert counts_by_key(study.evaluate(**protocol).counts(by), by) == case.counts(by, **protocol), protocol
    assert max(many_shares) > 2


def test_only_the_predictions_that_a_cut_lets_through_are_loaded(write, monkeypatch):
    """Their ranks within a branch come from a join of the list with itself, which must not grow with its square."""
    loaded, select_in = [], embedded.select_in
    monkeypatch.setattr(embedded, "select_in", lambda share: loaded.append(share) or select_in(share))
    study = study_of({"e": {"t": ["c1", "c7"]}}, {"x": {"t": [f"c{n}" for n in range(3_000)]}})
    study.add_thesaurus(
        write("v.csv", "id,parents\nodd,\n" + "".join(f"c{n},{'odd' * (n % 2)}\n" for n in range(3_000)))
    )
    assert study.evaluate(within="odd", top=3).counts().select("tp", "fp", "fn").row(0) == (1, 2, 1)
    assert {*re.findall(r"concept:c(\d+)", "".join(share.trig for share in loaded))} == {"1", "3", "5", "7"}


@pytest.mark.parametrize("seed", range(times(1, 4)))
def test_the_shown_query_runs_as_it_stands(seed, tmp_path):
    case = RandomStudy.of(seed)
    study = case.load(tmp_path)
    for protocol in case.protocols(seed, 5):
        answer = study.query(study.evaluate(**protocol).counts_query("text"))
        assert answer.columns == ["algorithm", "text", "tp", "fp", "fn", "tn"]
        found = {(name, plain(text)): row for (name, text), row in counts_by_key(answer, "text").items()}
        assert found == case.counts("text", **protocol)


def test_the_shown_query_is_standard_sparql(tmp_path):
    evaluation = RandomStudy.of(1).load(tmp_path).evaluate(gold="majority", top=2, threshold=0.1)
    parsed = prepareQuery(evaluation.counts_query("text"))
    assert list(map(str, parsed.algebra.PV)) == ["algorithm", "text", "tp", "fp", "fn", "tn"]


def test_the_worked_case(worked):
    assert worked.evaluate().counts().rows() == [("system", 3, 4, 4, 539989)]


def test_without_a_thesaurus_tn_is_undefined_until_the_count_is_given():
    study = study_of({"e": {"t": ["a", "b"]}}, {"x": {"t": ["a", "c"]}})
    assert study.evaluate().counts().rows() == [("x", 1, 1, 1, None)]
    assert study.evaluate(concept_count=10).counts().rows() == [("x", 1, 1, 1, 7)]
    with pytest.raises(InputError, match="less than the number of concepts in use"):
        study.evaluate(concept_count=2).counts()


def test_an_algorithm_that_found_nothing_and_a_gold_that_is_empty_give_zeros():
    assert study_of({"e": {"t": ["a"]}}, {"x": {"t": []}}).evaluate(concept_count=5).counts().rows() == [
        ("x", 0, 0, 1, 4)
    ]
    evaluation = study_of({"e": {"t": []}}, {"x": {"t": []}}).evaluate(concept_count=5)
    assert evaluation.counts().rows() == [("x", 0, 0, 0, 5)]
    assert evaluation.metrics("f1", "accuracy")["value"].to_list() == [None, 1.0]


def test_unknown_error_refuses(tmp_path):
    study = study_of({"e": {"t": ["a"]}}, {"x": {"t": ["a", "zz"]}}, write_thesaurus(tmp_path, {"a": []}))
    with pytest.raises(InputError, match="x has 1 concept outside the thesaurus, such as 'zz'"):
        study.evaluate(unknown="error")


def test_low_coverage_names_the_other_option():
    study = study_of({"e": {f"t{n}": ["a"] for n in range(5)}}, {"x": {"t1": ["a"], "t2": []}})
    with pytest.warns(EvalgraphWarning, match="cover 2 of 5 texts.*--skipped ignore"):
        assert study.evaluate().counts()["fn"].item() == 4
    assert study.evaluate(skipped="ignore").counts()["fn"].item() == 1


def test_skipped_ignore_goes_by_the_selected_algorithms():
    study = study_of({"e": {"t1": ["a"], "t2": ["a"]}}, {"x": {"t1": ["a"]}, "y": {"t2": ["a"]}})
    assert study.evaluate(skipped="ignore").counts()["fn"].to_list() == [1, 1]
    assert study.evaluate(skipped="ignore", algorithms="x").counts()["fn"].to_list() == [0]


@pytest.mark.parametrize("score", [0.7, 0.1 + 0.2, 1e-300, 123456789.123456789, -1e22])
def test_a_score_passes_its_own_threshold(score):
    study = study_of({"e": {"t": ["a"]}}, {"x": {"t": {"a": score}}})
    assert study.evaluate(threshold=score).counts()["tp"].item() == 1


@pytest.mark.parametrize("with_thesaurus", [True, False])
def test_totals_summed_from_the_texts_equal_the_query_for_totals(with_thesaurus, tmp_path):
    case = RandomStudy.of(4)
    study = case.load(tmp_path) if with_thesaurus else study_of(case.experts, case.algorithms)
    summed = study.evaluate()
    summed.counts("text")
    assert summed.counts().equals(study.evaluate().counts())
