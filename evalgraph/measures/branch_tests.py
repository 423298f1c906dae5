"""Whether micro F1 in a branch differs by more than chance. The tests are in closed form, since there are very many.

F1 is the sum over texts of 2 TP, divided by that of 2 TP + FP + FN. So it is above a value f exactly if the sum of the
texts' residuals, 2 TP - f (2 TP + FP + FN), is positive.
"""

import numpy as np

from evalgraph.measures.arrays import Floats, ratio

# The arguments are counts: TP, FP and FN, each with a row for every text and a column for every branch.


def f1_of(counts: Floats) -> Floats:
    tp, fp, fn = counts.sum(axis=1)
    return ratio(2 * tp, 2 * tp + fp + fn)


def _residuals(counts: Floats, f1: Floats) -> Floats:
    return np.asarray(2 * counts[0] * (1 - f1) - f1 * (counts[1] + counts[2]))


def z_of_difference(ours: Floats, theirs: Floats) -> Floats:
    """Return how many standard errors our F1 is above theirs, if on each text the two could as well have swapped."""
    changes = _residuals(ours - theirs, f1_of(ours + theirs))
    return np.nan_to_num(ratio(changes.sum(axis=0), np.sqrt((changes**2).sum(axis=0))))


def z_of_branch(counts: Floats, overall: float) -> Floats:
    """Return how many standard errors each branch's F1 is above the overall F1.

    A few texts with nothing but misses hardly vary, so the variance is at least that of independent hits and errors.
    """
    residuals, hits = _residuals(counts, np.asarray(overall)), overall / (2 - overall)
    independent = counts.sum(axis=(0, 1)) * (hits * (2 - 2 * overall) ** 2 + (1 - hits) * overall**2)
    return np.nan_to_num(ratio(residuals.sum(axis=0), np.sqrt(np.maximum((residuals**2).sum(axis=0), independent))))
