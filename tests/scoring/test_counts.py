"""The SPARQL counts against a naive evaluator, under every protocol."""

import pytest
from rdflib.plugins.sparql import prepareQuery
from repetitions import times
from studies import RandomStudy, counts_by_key, plain, study_of, write_thesaurus

from evalgraph import EvalgraphWarning, InputError, Workspace
from evalgraph.scoring import counting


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


@pytest.mark.parametrize("seed", range(times(2, 10)))
def test_counts_are_the_same_where_algorithms_are_loaded_in_lots(seed, tmp_path, monkeypatch):
    case = RandomStudy.of(seed)
    study = case.load(tmp_path)
    sizes = study.list().filter(role="algorithm")["annotations"]
    monkeypatch.setattr(counting, "_TIMES_THE_EXPERTS", 0)
    monkeypatch.setattr(counting, "_LEAST_PER_LOT", sizes.sum() // 2)
    for protocol in case.protocols(seed, 10):
        for by in ("text", "concept"):
            assert counts_by_key(study.evaluate(**protocol).counts(by), by) == case.counts(by, **protocol), protocol
    for name in case.algorithms:
        assert counts_by_key(study.evaluate(algorithms=name).counts(), "algorithm").items() < (
            case.counts("algorithm").items()
        )
    # One engine for each of the two lots and one for the gold, whatever the protocol and the selection.
    assert len(study.evaluate()._scored.study.snapshot._without) == 3


def test_lots_that_a_report_has_let_go_of_are_loaded_again(tmp_path, monkeypatch, quick_reports):
    case = RandomStudy.of(0)
    case.experts = {"e0": case.experts["e0"]}
    monkeypatch.setattr(counting, "_TIMES_THE_EXPERTS", 0)
    monkeypatch.setattr(counting, "_LEAST_PER_LOT", 1)
    evaluation = case.load(tmp_path).evaluate()
    evaluation.report(tmp_path / "report.html")
    assert len(evaluation._scored.study.snapshot._without) == 1  # the gold's engine
    for by in ("text", "concept"):
        assert counts_by_key(evaluation.counts(by), by) == case.counts(by)


@pytest.mark.parametrize("seed", range(times(2, 4)))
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
