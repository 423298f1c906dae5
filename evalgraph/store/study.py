"""One state of a store, with cached lookups in its tables."""

from functools import cached_property

import polars as pl

from evalgraph.ids.thesaurus import Thesaurus
from evalgraph.rdf.iris import shown_concepts
from evalgraph.store.backends.embedded import EmbeddedEngine
from evalgraph.store.catalog import ROLES, Entry
from evalgraph.store.contents import Contents
from evalgraph.store.engine import Engine
from evalgraph.store.tables import given_labels, merged_text_fields, scanned


class Study:
    def __init__(self, contents: Contents, engine: Engine | None = None) -> None:
        self.contents, self.catalog = contents, contents.catalog
        self.engine = engine or EmbeddedEngine(contents)

    def rewritten(self, contents: Contents) -> "Study":
        """Return a study of changed tables. Its concepts keep their labels, which belong to the ids as they were."""
        other = Study(contents, self.engine.of_tables(contents))
        other._sources_labels = self._sources_labels
        if contents.catalog.thesaurus is self.catalog.thesaurus:
            other.thesaurus = self.thesaurus  # Its indexes take long to build.
        return other

    def table(self, entry: Entry, name: str) -> pl.DataFrame:
        return self.contents.table(entry.key(name))

    @cached_property
    def thesaurus(self) -> Thesaurus | None:
        entry = self.catalog.thesaurus
        return Thesaurus(scanned(self.contents.tables[entry.key("facts")])) if entry else None

    @cached_property
    def text_fields(self) -> pl.DataFrame:
        return merged_text_fields(self.catalog, self.contents.table)

    @cached_property
    def judged(self) -> pl.DataFrame:
        """Each judged `text` and `concept`, with whether it is `known` and the judges' mean `value`."""
        none = pl.DataFrame(schema={"text": str, "concept": str, "value": float, "known": bool})
        rows = pl.concat([none, *(self.table(judge, "judged") for judge in self.catalog.of("judgements"))])
        return rows.group_by("text", "concept", "known", maintain_order=True).agg(pl.col("value").mean())

    @cached_property
    def group_fields(self) -> list[str]:
        """The texts' columns other than title and body, by which texts can be grouped."""
        return [name for name in self.text_fields["field"].unique(maintain_order=True) if name not in ("title", "body")]

    @cached_property
    def _described(self) -> pl.DataFrame:
        entry = self.catalog.thesaurus
        if not (entry and self.thesaurus):
            return pl.DataFrame(schema={"concept": str, "code": str, "label": str, "retired": bool})
        return self.thesaurus.described(entry.language or "en")

    @cached_property
    def _sources_labels(self) -> pl.DataFrame:
        return given_labels(self.catalog, self.contents.table)

    def listing(self) -> pl.DataFrame:
        """A row for each thing that the store holds."""
        sizes = ("concepts", "texts", "annotations")
        rows = [
            (
                entry.name,
                entry.role,
                *map(entry.sizes.get, sizes),
                ", ".join(name for name, _ in entry.files) or None,
                entry.reading.version,
            )
            for entry in self.catalog.of(*ROLES)
        ]
        table = pl.DataFrame(
            rows, {"name": str, "role": str, **dict.fromkeys(sizes, int), "files": str, "version": str}, orient="row"
        )
        return table if table["version"].count() else table.drop("version")

    def describe(self, iris: pl.Series) -> pl.DataFrame:
        """For each concept: its `iri`, how it is shown (`concept`), `code`, `label`, `known` and `retired`."""
        described = (
            pl.DataFrame({"iri": iris})
            .join(self._described, left_on="iri", right_on="concept", how="left", maintain_order="left")
            .join(self._sources_labels, left_on="iri", right_on="concept", how="left", maintain_order="left")
            .with_columns(concept=shown_concepts(iris))
        )
        local_name = pl.when(pl.col("iri") == pl.col("concept")).then("iri").str.extract(r"([^#/]+)$")
        return described.with_columns(
            code=pl.coalesce("code", local_name, "concept"),
            label=pl.coalesce("label", "given_label"),
            known=pl.col("retired").is_not_null() | (self.catalog.thesaurus is None),
            retired=pl.col("retired").fill_null(False),
        )
