"""Holm's correction, and the error rates of tests and intervals on simulated studies."""

import numpy as np
import pytest

from benchmarks import simulation
from evalgraph.measures.resampling import holm


def test_holm_on_a_worked_example():
    # Sorted: 0.005 × 4, 0.01 × 3, 0.03 × 2, and 0.04 × 1, which may not fall below the one before.
    assert holm(np.array([0.01, 0.04, np.nan, 0.03, 0.005])) == pytest.approx(
        [0.03, 0.06, np.nan, 0.06, 0.02], nan_ok=True
    )


def test_a_real_difference_is_significant_among_4950_pairs():
    assert simulation.planted_is_found(np.random.default_rng(0), algorithms=100, texts=40, advantage=0.4)


def test_the_simulated_error_rates():
    # The bounds are the nominal rates plus about two standard errors. benchmarks/simulation.py runs more studies.
    rng = np.random.default_rng(0)
    assert np.mean([simulation.false_alarm(rng, algorithms=4, texts=30) for _ in range(300)]) <= 0.075
    assert np.mean([simulation.planted_is_found(rng, algorithms=4, texts=200, advantage=0.1) for _ in range(20)]) >= 0.9
    assert 0.925 <= np.mean([simulation.covers(rng, texts=30) for _ in range(500)]) <= 0.975
