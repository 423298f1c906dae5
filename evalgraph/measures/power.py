"""How many texts it takes to show a difference at the 5% level, four times in five."""

import math

import numpy as np

from evalgraph.measures.arrays import Floats

_STANDARD_ERRORS = 2.80  # 1.96 for the level, and 0.84 for the power


def least_difference(resampled: Floats) -> float:
    """Return what today's texts can show, given a difference's value on their bootstrap resamples."""
    defined = resampled[np.isfinite(resampled)]
    return _STANDARD_ERRORS * float(defined.std(ddof=1)) if len(defined) > 1 else math.nan


def texts_needed(texts: int, least: float, wanted: float) -> int | None:
    """The difference is the user's choice. The observed one is far too unsure to plan by."""
    return None if math.isnan(least) else math.ceil(texts * min(least / wanted, 1e6) ** 2)
