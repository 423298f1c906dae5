"""The interface for asking whether a field's values fit the rest of the study. `ingest` implements it."""

from enum import IntEnum

import polars as pl


class Fit(IntEnum):
    NONE = 0
    ALIKE = 1  # the values are unknown, but look like known ids
    LABELS = 2
    IDS = 3


class Evidence:
    """The default evidence, which knows no concept and no text."""

    @property
    def is_firm(self) -> bool:
        """Return whether the evidence may rule a field out. An algorithm's ids may be anything, so they may not."""
        return False

    def concepts(self, cells: pl.Series) -> Fit | None:
        """Return how well the cells fit the known concepts, or None if no concept is known."""
        return None

    def meanings(self, cells: pl.Series) -> pl.Series:
        """Each cell's concept, where the thesaurus has it."""
        return cells

    def ids(self, cells: pl.Series) -> pl.DataFrame:
        """Return a row for each id in these distinct cells: its `cell`, how it is `written`, and its `concept`."""
        return pl.DataFrame({"cell": cells, "written": cells, "concept": cells})

    def each_id(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Give each id in a row's `cell` a row. Its `concept` is in lower case, as a reviewer may type no capitals."""
        ids = self.ids(rows["cell"].drop_nulls().unique()).drop_nulls("concept")
        ids = ids.select("cell", "written", pl.col("concept").str.to_lowercase())
        return rows.join(ids, on="cell", maintain_order="left_right")

    def is_label(self, cell: str) -> bool:
        """Return whether the thesaurus has the whole cell as a label or a synonym."""
        return False

    def texts(self, ids: pl.Series) -> bool | None:
        """Whether any of these is a known text's id, or None if no text is known."""
        return None

    def respells_to_texts(self, ids: pl.Series) -> bool:
        """Whether these are known texts' ids but for a prefix, a folder or the like, as `Encounter/17` is 17."""
        return False
