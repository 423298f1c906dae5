"""An evaluation is a view of one state of a study."""

import pytest
from studies import study_of

from evalgraph import InputError, Workspace


@pytest.mark.parametrize("on_disk", [True, False])
def test_an_evaluation_keeps_the_state_it_was_made_on(on_disk, tmp_path):
    workspace = Workspace.open(tmp_path / "s") if on_disk else None
    study = study_of({"e": {"t": ["a"]}}, {"x": {"t": ["a"]}}, workspace=workspace)
    before = study.evaluate(top=5)
    study.add_algorithm({"t": ["a", "b"]}, name="x")
    study.add_algorithm({"t": ["a", "b", "c"]}, name="x")
    assert (before.counts()["fp"].item(), study.evaluate().counts()["fp"].item()) == (0, 2)


def test_arguments_as_people_pass_them(worked):
    evaluation = worked.evaluate(threshold="0.5", top="2")
    assert evaluation.counts().rows() == worked.evaluate(threshold=0.5, top=2).counts().rows()
    assert evaluation.metrics(["f1", "ap"])["measure"].to_list() == ["f1", "ap"]


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda study: study.evaluate().ranking(seed="x"), "seed"),
        (lambda study: study.evaluate().ranking(seed=-1), "seed"),
        (lambda study: study.evaluate().ranking(["f1"]), "rank_by"),
        (lambda study: study.evaluate().metrics(3), "measures"),
        (lambda study: study.evaluate().costs("much"), "ratio"),
        (lambda study: study.evaluate().counts(baselines="no"), "baselines"),
        (lambda study: study.evaluate().errors(text=[None]), "text"),
        (lambda study: study.evaluate().report(7), "output"),
        (lambda study: study.evaluate(threshold="high"), "threshold"),
        (lambda study: study.evaluate(root=5), "root"),
        (lambda study: study.add_expert({"t": ["a"]}, name=5), "name"),
        (lambda study: study.query(None), "query"),
    ],
)
def test_a_wrong_argument_is_named(call, name, worked):
    with pytest.raises(InputError, match=f"^{name} cannot be"):
        call(worked)
