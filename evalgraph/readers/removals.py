"""A negation field that lists concepts, as a reviewer's `remove` does. Those do not count on that text."""

from dataclasses import replace

import polars as pl

from evalgraph.readers.fields.evidence import Evidence
from evalgraph.readers.fields.values import JOINT, is_probabilities, is_yes_or_no
from evalgraph.readers.row_filters import cells_of
from evalgraph.readers.rows import TEXT_OF_A_RUN, Annotations
from evalgraph.reading import Use


def _keyed(rows: pl.DataFrame, evidence: Evidence) -> pl.DataFrame:
    """Give each id in a `cell` a row. A reviewer may type an id without its capitals or dots."""
    ids = evidence.ids(rows["cell"].drop_nulls().unique()).drop_nulls("concept")
    keys = ids.select(
        "cell", "written", key=pl.col("concept").str.to_lowercase().str.replace_all(".", "", literal=True)
    )
    return rows.join(keys, on="cell", maintain_order="left_right")


def with_removals(found: Annotations, name: str, label: str, evidence: Evidence) -> Annotations | None:
    """Mark the listed concepts as negated. Return None if the field lists none of its texts' concepts."""
    listed = cells_of(found, label, name, "field", f"negation={name}")
    if is_yes_or_no(listed) or is_probabilities(listed):
        return None
    texts = found.rows.select(TEXT_OF_A_RUN).with_row_index()
    removed = texts.with_columns(cell=listed.str.split(JOINT)).explode("cell", empty_as_null=False)
    removed = _keyed(removed, evidence).select(*TEXT_OF_A_RUN, "key", is_removed=True).unique()
    own = _keyed(texts.with_columns(cell=found.rows["concept"]), evidence)
    own = own.join(removed, on=[*TEXT_OF_A_RUN, "key"], how="left", nulls_equal=True, maintain_order="left")
    # Only the cells that lose an id are taken apart.
    parted = own.filter(pl.col("is_removed").any().over("index")).select("index", "written", "is_removed")
    if parted.is_empty():
        return None
    rows = found.rows.with_row_index().join(parted, on="index", how="left", maintain_order="left_right")
    rows = rows.with_columns(
        concept=pl.coalesce("written", "concept"),
        reason=pl.coalesce("reason", pl.when("is_removed").then(pl.lit("negated"))),
    )
    reading = found.reading.using(Use("negation", name), f"the concepts in {name} do not count")
    return replace(found, rows=rows.select(found.rows.columns), more=found.more[rows["index"]], reading=reading)
