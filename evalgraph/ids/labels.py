"""Labels that stand beside ids: following them, and finding those that name another concept."""

import polars as pl

from evalgraph.ids.resolve import LABEL_THEN_ID, Resolver
from evalgraph.ids.thesaurus import Thesaurus

# `named` is the concept whose label it is, and `written` the id that says otherwise.
CONTRADICTIONS = pl.Schema({"label": pl.String, "written": pl.String, "named": pl.String, "occurrences": pl.Int64})


def led_by_labels(rows: pl.DataFrame) -> pl.DataFrame:
    """For --trust label: each label goes into the cell, in front of its id."""
    is_labelled = pl.col("label").is_not_null()
    return rows.with_columns(
        concept=pl.when(is_labelled & pl.col("concept").is_not_null())
        .then(pl.concat_str("label", pl.lit(LABEL_THEN_ID), "concept"))
        .otherwise(pl.coalesce("concept", "label"))
    )


def contradictions(rows: pl.DataFrame, thesaurus: Thesaurus | None, by_id: Resolver) -> pl.DataFrame:
    """A label that the thesaurus does not have contradicts nothing: it may be a paraphrase, or in another language."""
    may_have_label = pl.col("label").is_not_null() | pl.col("concept").str.contains(r"[)\]|]$| [!–-] ")
    labelled = rows.drop_nulls("concept").filter(may_have_label) if thesaurus else rows.clear()
    if labelled.is_empty() or thesaurus is None:
        return CONTRADICTIONS.to_frame()
    labelled = labelled.with_columns(pl.col("concept").str.split(LABEL_THEN_ID).list.last())
    ids = by_id.resolve(labelled)
    pairs = labelled.group_by("concept", "label", maintain_order=True).len("occurrences").rename({"concept": "cell"})
    pairs = pairs.join(
        ids.filter(pl.col("cell").is_unique(), pl.col("status") != "label").drop_nulls("concept"),
        on="cell",
        maintain_order="left",
    )
    # Nearly all agree to the letter, which takes no index of labels to see.
    own = thesaurus.facts.filter(pl.col("kind").is_in(["label", "synonym"])).select("concept", label="value")
    found = []
    for cell, label, count, written, concept, _ in pairs.join(
        own, on=["concept", "label"], how="anti", maintain_order="left"
    ).iter_rows():
        label = label or (by_id.label_in(cell) or [""])[0]
        if label and (named := by_id.named_by(label)) and concept not in named:
            found.append((label, written, named[0], count))
    return pl.DataFrame(found, CONTRADICTIONS, orient="row")
