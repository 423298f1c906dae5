"""--where, cuts by name and --tune-on, against the naive evaluator."""

import random
from fractions import Fraction

import polars as pl
import pytest
from repetitions import times
from split_studies import check_selections, is_dev, only, with_fields
from studies import RandomStudy, counts_by_key, study_of

from evalgraph import EvalgraphWarning, InputError, Workspace


def naive_cut(case, name, by, protocol):
    """The strictest of the algorithm's own scores or ranks with the best F1, in exact arithmetic."""
    lists = [case.predictions(name, text, **protocol) for text in case.gold(**protocol)]
    scores = {score for own in lists for score in own.values() if score is not None}
    candidates = sorted(scores, reverse=True) if by == "threshold" else range(1, max(map(len, lists)) + 1)

    def f1(cut):
        tp, fp, fn, _ = case.counts("algorithm", **protocol | {by: cut})[name,]
        return Fraction(2 * tp, 2 * tp + fp + fn)

    return max(candidates, key=f1, default=None)


@pytest.mark.parametrize("seed", range(times(1, 30)))
def test_where_gives_the_counts_of_a_study_of_those_texts(seed, tmp_path):
    check_selections(seed, tmp_path)


@pytest.mark.parametrize("seed", range(times(2, 60)))
def test_tuned_cuts_equal_a_naive_search_and_ignore_the_scored_gold(seed, tmp_path):
    case, by = RandomStudy.of(seed, texts=14), ("threshold", "top")[seed % 2]
    study, fields = with_fields(case, tmp_path, seed)
    development = {text for text, own in fields.items() if is_dev(own)}
    protocol = {"unknown": random.Random(seed).choice(["count", "ignore"])}
    cuts = {name: naive_cut(only(case, development), name, by, protocol) for name in case.algorithms}

    def tuned():
        evaluation = study.evaluate(tune_on="split=dev", tune=by, **protocol)
        return evaluation, dict(evaluation.ranking().select("algorithm", by).rows())

    evaluation, found = tuned()
    assert found == cuts
    rest = only(case, fields.keys() - development)
    expected = {(name,): rest.counts("algorithm", **protocol, **{by: cut})[name,] for name, cut in cuts.items()}
    assert counts_by_key(evaluation.counts(), "algorithm") == expected
    assert counts_by_key(study.query(evaluation.counts_query()), "algorithm") == expected

    other_gold = dict.fromkeys(fields.keys() - development, tuple(case.parents))
    study.add_expert(case.experts["e0"] | other_gold, name="e0")
    changed, found = tuned()
    assert found == cuts
    assert not changed.counts().equals(evaluation.counts())


@pytest.fixture(scope="module")
def small():
    scores = {"t": {"a": 0.9, "x": 0.6, "b": 0.3}, "u": {"a": 0.8, "x": 0.5}}
    study = study_of(
        {"e": {"t": ["a", "b"], "u": ["a"], "v": ["b"]}}, {"m": scores, "n=1": scores, "plain": {"u": ["a"]}}
    )
    study.add_texts(pl.DataFrame({"id": ["t", "u", "v"], "split": ["dev", "test", "other"]}))
    return study


@pytest.mark.parametrize("written", [["0.4", "m=0.85"], [0.4, {"m": 0.85}]])
def test_a_named_cut_goes_before_the_general_one(small, written):
    evaluation = small.evaluate(threshold=written, top="n=1=1")
    assert evaluation.counts().select("algorithm", "tp", "fp").rows() == [("m", 1, 0), ("n=1", 2, 0), ("plain", 1, 0)]
    rows = evaluation.ranking().sort("algorithm").select("threshold", "top").rows()
    assert rows == [(0.85, None), (0.4, 1), (0.4, None)]
    assert (evaluation.protocol["threshold"], evaluation.protocol["top"]) == ("0.4, m=0.85", "n=1=1")


def test_a_cut_by_hand_is_not_tuned_and_what_cannot_be_tuned_is_named(small):
    with pytest.warns(EvalgraphWarning, match="No top is tuned for plain"):
        ranking = small.evaluate(tune_on="split=dev", tune="top", top={"m": 1}).ranking()
    assert dict(ranking.select("algorithm", "top").rows()) == {"m": 1, "n=1": 3, "plain": None}


def test_texts_that_are_not_scored_need_no_predictions(small):
    assert small.evaluate(where="split=test", algorithms="plain", strict=True).counts()["fn"].item() == 0


@pytest.mark.parametrize(
    ("protocol", "message"),
    [
        ({"where": "fold=1"}, "no column of the texts .*split"),
        ({"where": "split=train"}, "fits no text; the values of 'split' are 'dev', 'other' and 'test'"),
        ({"where": "split"}, "must be FIELD=VALUE"),
        ({"where": "split=dev", "tune_on": "split=dev"}, "leaves no text to score"),
        ({"tune": "top"}, "give --tune-on"),
        ({"tune_on": "split=dev", "threshold": 0.5}, "leave one out"),
        ({"threshold": "typo=0.5"}, "--threshold 'typo' names no algorithm"),
        ({"top": {"m": 0}}, "whole number of 1 or more"),
        ({"top": ["m=1", "m=2"]}, "gives m two values"),
    ],
)
def test_refusals(small, protocol, message):
    with pytest.raises(InputError, match=message):
        small.evaluate(**protocol)


def test_saved_counts_go_when_the_split_changes(write):
    study = study_of({"e": {"t": ["a"], "u": ["b"]}}, {"m": {"t": ["a"], "u": ["a"]}}, workspace=Workspace.memory())
    for test, hits in (("t", 1), ("u", 0)):
        study.add_texts(write("split.csv", f"id,split\n{test},test\n"))
        evaluation = study.evaluate(where="split=test")
        assert evaluation.counts("text").select("text", "tp").rows() == [(test, hits)]
        evaluation.save()


def test_the_experts_own_file_can_give_the_split(command, write):
    write("gold.csv", "text,concept,split\nt,a,dev\nt,b,dev\nu,a,test\n")
    write("m.csv", "text,concept,score\nt,a,0.7\nt,x,0.2\nu,a,0.8\nu,x,0.6\n")
    done = command("run", "-e", "gold.csv", "--texts", "gold.csv", "m.csv", "--tune-on", "split=dev", "--format", "csv")
    assert done.stdout.splitlines()[1].endswith(",1,0,0,f1,micro,0.7")
