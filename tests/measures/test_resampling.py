"""Holm's correction, and the error rates of tests and intervals on simulated studies."""

import tracemalloc

import numpy as np
import pytest

from benchmarks import simulation
from evalgraph.measures.estimate import UNDEFINED, mean_over_texts
from evalgraph.measures.resampling import holm, randomisation_test


def test_holm_on_a_worked_example():
    # Sorted: 0.005 × 4, 0.01 × 3, 0.03 × 2, and 0.04 × 1, which may not fall below the one before.
    assert holm(np.array([0.01, 0.04, np.nan, 0.03, 0.005])) == pytest.approx(
        [0.03, 0.06, np.nan, 0.06, 0.02], nan_ok=True
    )


@pytest.mark.long
def test_a_real_difference_is_significant_among_4950_pairs():
    assert simulation.planted_is_found(np.random.default_rng(0), algorithms=100, texts=40, advantage=0.4)


@pytest.mark.long
def test_the_simulated_error_rates():
    # The bounds are the nominal rates plus about two standard errors. benchmarks/simulation.py runs more studies.
    rng = np.random.default_rng(0)
    assert np.mean([simulation.false_alarm(rng, algorithms=4, texts=30) for _ in range(300)]) <= 0.075
    assert np.mean([simulation.planted_is_found(rng, algorithms=4, texts=200, advantage=0.1) for _ in range(20)]) >= 0.9
    assert 0.925 <= np.mean([simulation.covers(rng, texts=30) for _ in range(500)]) <= 0.975


def test_trying_every_swap_takes_little_memory():
    random = np.random.default_rng(0)
    estimates = [mean_over_texts(random.random(18)) for _ in range(120)]
    # As many contrasts as 120 algorithms have pairs, of which all but one are undefined and cost no time.
    contrasts = [[(0, 1)]] + [[(0, 120)]] * 7_139
    tracemalloc.start()
    try:
        p = randomisation_test([*estimates, UNDEFINED], contrasts, 18, 0)[0]
        assert tracemalloc.get_traced_memory()[1] < 100 * 2**20
    finally:
        tracemalloc.stop()
    gaps = estimates[0].statistics[0] - estimates[1].statistics[0]
    sums = np.zeros(1)
    for gap in gaps:
        sums = np.concatenate([sums + gap, sums - gap])
    assert p == pytest.approx(np.mean(np.abs(sums) >= abs(gaps.sum()) - 1e-9))
