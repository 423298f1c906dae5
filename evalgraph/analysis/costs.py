"""The `costs` table: who is cheapest when a miss costs so many false alarms."""

import math

import numpy as np
import polars as pl

from evalgraph.analysis.curves import Runs, hulls_of, joint_hull, point_table, predicts
from evalgraph.errors import InputError
from evalgraph.measures import costs as hulls
from evalgraph.measures.curves import Curve


def cost_ranges(own_hulls: dict[str, Curve]) -> pl.DataFrame:
    joint, owners = joint_hull(own_hulls)
    bounds = pl.Series(hulls.ratio_bounds(joint)).replace(np.inf, None)
    return point_table(joint, owners).select(
        bounds[:-1].alias("ratio_from"),
        bounds[1:].alias("ratio_to"),
        "algorithm",
        "threshold",
        "tp",
        "fp",
        "fn",
        predicts(joint),
    )


def _costs_at(runs: Runs, miss_cost: float) -> pl.DataFrame:
    if not (math.isfinite(miss_cost) and miss_cost > 0):
        raise InputError(f"--ratio cannot be {miss_cost}; give the cost of a miss, in false alarms, above 0.")
    parts = []
    for name, curve in hulls_of(runs).items():
        best = curve.points([np.argmin(miss_cost * curve.fn + curve.fp)])
        cost = miss_cost * pl.col("fn").cast(pl.Float64) + pl.col("fp")
        parts.append(
            point_table(best, name).select(
                "algorithm", "threshold", "tp", "fp", "fn", cost.alias("cost"), predicts(best)
            )
        )
    return pl.concat(parts).sort("cost", maintain_order=True)


def costs(runs: Runs, miss_cost: float | None) -> pl.DataFrame:
    return cost_ranges(hulls_of(runs)) if miss_cost is None else _costs_at(runs, miss_cost)
