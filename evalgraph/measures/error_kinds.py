"""What kind of error each false positive and false negative is."""

import numpy as np
import polars as pl

from evalgraph.measures.arrays import Flags, Gold, Integers, Run

FP_KINDS = ("unknown", "retired", "broader", "narrower", "sibling", "unrelated")
FN_KINDS = ("unknown", "broader", "narrower", "sibling", "missed")
RELATIVES = ["broader", "narrower", "sibling"]
KIND = pl.Enum(list(dict.fromkeys(FP_KINDS + FN_KINDS)))
OUTCOME = pl.Enum(["fp", "fn"])


def _nearest(
    gold: Gold, text: Integers, concept: Integers, other: Gold | Run, outcome: str, relatives_only: bool
) -> pl.DataFrame:
    """For each `row` that has one, the related concept on the other side, its `distance` and the `kind`."""
    hierarchy = gold.hierarchy()
    if hierarchy is None:
        return pl.DataFrame(schema={"row": pl.Int32, "kind": KIND, "nearest": pl.Int32, "distance": pl.Int32})

    def reach(opposite: Integers) -> Flags | None:
        """Relatives meet at a parent, or at one of the two concepts."""
        return np.bincount(opposite, minlength=hierarchy.size) > 0 if relatives_only else None

    # Packing steps and concept into one number lets a plain minimum pick the closest, ties by number.
    size = hierarchy.in_use
    closest = (
        hierarchy.ancestry(other.text, other.concept, reach(concept))
        .group_by("text", "ancestor")
        .agg(packed=(pl.col("steps").cast(pl.Int64) * size + pl.col("concept")).min())
    )
    own, theirs = pl.col("steps"), pl.col("packed") // size
    # The kind always describes the prediction: it is broader if the gold's concept has to climb to it.
    predicted, wanted = (own, theirs) if outcome == "fp" else (theirs, own)
    priority = (
        pl.when(predicted == 0).then(0).when(wanted == 0).then(1).when((own == 1) & (theirs == 1)).then(2).otherwise(3)
    )
    depth = 2 * hierarchy.size
    best = pl.col("best")
    return (
        hierarchy.ancestry(text, concept, reach(other.concept))
        .join(closest, on=["text", "ancestor"])
        .filter((priority < 3) | (not relatives_only))
        .group_by("row")
        .agg(best=((priority.cast(pl.Int64) * depth + own) * size + pl.col("packed")).min())
        .select(
            "row",
            kind=(best // size // depth).replace_strict(
                {0: "broader", 1: "narrower", 2: "sibling"}, default=None, return_dtype=KIND
            ),
            nearest=(best % size).cast(pl.Int32),
            distance=(best // size % depth).cast(pl.Int32),
        )
    )


def errors_of_run(run: Run, retired: Flags, relatives_only: bool) -> pl.DataFrame:
    """Columns: text, concept, outcome, kind, nearest, distance, and for a false positive score and rank.

    `relatives_only` saves the search for the nearest concept to an unrelated error, which is most of the work.
    """
    gold, wrong, missed = run.gold, ~run.hit, run.missed
    sides = (
        ("fp", run.text[wrong], run.concept[wrong], gold, "unrelated"),
        ("fn", gold.text[missed], gold.concept[missed], run, "missed"),
    )
    parts = []
    for outcome, text, concept, other, default in sides:
        rows = pl.DataFrame({"text": text, "concept": concept}).cast(pl.Int32)
        if outcome == "fp":
            rows = rows.with_columns(
                score=pl.Series(run.score[wrong], nan_to_null=True), rank=run.rank[wrong].astype(np.int32)
            )
        kind = (
            pl.when(pl.Series(~gold.known[concept]))
            .then(pl.lit("unknown", KIND))
            .when(pl.Series(retired[concept] & (outcome == "fp")))
            .then(pl.lit("retired", KIND))
            .otherwise(pl.col("kind").fill_null(pl.lit(default, KIND)))
        )
        parts.append(
            rows.with_columns(row=pl.int_range(pl.len(), dtype=pl.Int32))
            .join(
                _nearest(gold, text, concept, other, outcome, relatives_only),
                on="row",
                how="left",
                maintain_order="left",
            )
            .with_columns(kind=kind, outcome=pl.lit(outcome, OUTCOME))
            .drop("row")
        )
    return pl.concat(parts, how="diagonal")
