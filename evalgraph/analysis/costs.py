"""The `costs` table: who is cheapest when a miss costs so many false alarms."""

import math

import numpy as np
import polars as pl

from evalgraph.analysis.curves import Runs, hulls_of, joint_hull, point_table, predicts
from evalgraph.errors import InputError
from evalgraph.measures import costs as hulls
from evalgraph.measures.curves import Curve

# Every algorithm can reach these two points, so they are no algorithm's merit.
TRIVIAL = ("nothing", "every concept")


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


def hull_points(own_hulls: dict[str, Curve]) -> pl.DataFrame:
    """Return the corners of each algorithm's hull, which are the only points that can be its cheapest."""
    return pl.concat(
        point_table(curve, name).select("algorithm", "threshold", "tp", "fp", "fn", predicts(curve))
        for name, curve in own_hulls.items()
    )


def costs_at(points: pl.DataFrame, miss_cost: float) -> pl.DataFrame:
    """Return each algorithm's cheapest point, cheapest first. Ties keep the order of `points`.

    templates/costs.js does the same for a ratio that the reader types.
    """
    if not (math.isfinite(miss_cost) and miss_cost > 0):
        raise InputError(f"--ratio cannot be {miss_cost}; give the cost of a miss, in false alarms, above 0.")
    # Fifteen digits drop the error of binary fractions, by which 0.1 × 12 would cost more than 0.1 × 2 + 1.
    cost = [float(f"{miss_cost * fn + fp:.15g}") for fn, fp in points.select("fn", "fp").iter_rows()]
    priced = points.select(pl.exclude("predicts"), pl.Series("cost", cost, pl.Float64), "predicts")
    return priced.sort("cost", maintain_order=True).unique("algorithm", keep="first", maintain_order=True)


def costs(runs: Runs, miss_cost: float | None) -> pl.DataFrame:
    own_hulls = hulls_of(runs)
    return cost_ranges(own_hulls) if miss_cost is None else costs_at(hull_points(own_hulls), miss_cost)
