"""An evaluation is a view of one state of a study."""

import pytest
from studies import study_of

from evalgraph import Workspace


@pytest.mark.parametrize("on_disk", [True, False])
def test_an_evaluation_keeps_the_state_it_was_made_on(on_disk, tmp_path):
    workspace = Workspace.open(tmp_path / "s") if on_disk else None
    study = study_of({"e": {"t": ["a"]}}, {"x": {"t": ["a"]}}, workspace=workspace)
    before = study.evaluate(top=5)
    study.add_algorithm({"t": ["a", "b"]}, name="x")
    study.add_algorithm({"t": ["a", "b", "c"]}, name="x")
    assert (before.counts()["fp"].item(), study.evaluate().counts()["fp"].item()) == (0, 2)
