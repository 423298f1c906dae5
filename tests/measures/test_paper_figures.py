"""Further figures that papers report, and grades."""

import pytest
from studies import value

from evalgraph import InputError, Workspace


@pytest.mark.parametrize(
    ("measure", "average", "expected"),
    [
        ("f1_of_means", "text", 0.370370),
        ("f1_of_means", "concept", 0.4),
        ("f1", "weighted", 0.428571),
        ("f1", "gold-concept", 0.366667),
    ],
)
def test_on_the_six_texts(measure, average, expected, worked):
    assert round(value(worked.evaluate(), measure, average), 6) == expected


def test_within(worked):
    """A and the three concepts below it, on six texts."""
    assert worked.evaluate(within="A").counts().row(0)[1:] == (1, 2, 3, 6 * 4 - 6)
    with pytest.raises(InputError, match="--within 'Z' is not one concept"):
        worked.evaluate(within="Z")


def test_grades_as_trec_eval_has_them(corpora):
    study = Workspace.memory()
    study.run(corpora / "trec/results.test", experts=corpora / "trec/qrels.rel_level")
    assert [round(value(study.evaluate(convention="trec"), name), 4) for name in ("ndcg", "ndcg@10")] == [
        0.3894,
        0.2656,
    ]
    strict = study.evaluate(convention="trec", min_grade=2)
    assert [round(value(strict, name), 4) for name in ("map", "graded_ndcg")] == [0.1667, 0.3894]
    assert round(value(study.evaluate(), "graded_ndcg@10"), 4) == 0.2656 != round(value(study.evaluate(), "ndcg@10"), 4)


def test_a_least_grade_needs_grades(worked):
    with pytest.raises(InputError, match="no expert gives any"):
        worked.evaluate(min_grade=2)
