"""A thesaurus, as a table of facts about its concepts."""

from functools import cached_property

import polars as pl

from evalgraph.ids.lookup import Lookup, fold_labels
from evalgraph.ids.numbering import without_repeats
from evalgraph.ids.prose import bare_terms_of, terms_of


class Thesaurus:
    def __init__(self, facts: pl.LazyFrame) -> None:
        self.facts = facts

    def of_kind(self, kind: str) -> pl.DataFrame:
        return self.facts.filter(kind=kind).select("concept", "value").collect()

    @cached_property
    def concepts(self) -> pl.Series:
        return self.facts.filter(kind="concept").select("concept").collect().to_series()

    @cached_property
    def lookup(self) -> Lookup:
        return Lookup(self.facts)

    @cached_property
    def folds(self) -> tuple[str, ...]:
        """What makes no difference in its codes, in the words of --fold."""
        return tuple(self.of_kind("fold")["value"])

    @cached_property
    def terms(self) -> pl.DataFrame:
        """Return its labels and synonyms, prepared for finding them in prose."""
        return terms_of(self.facts)

    @cached_property
    def bare_terms(self) -> pl.DataFrame:
        return bare_terms_of(self.terms)

    @cached_property
    def unread(self) -> pl.DataFrame:
        """Return each `value` of a table's unread columns, with its `column` and the `key` that labels compare by.

        A value that several concepts have in one column would name none of them, and is left out.
        """
        found = self.facts.filter(kind="unread").select("concept", "value", column="language").collect()
        found = found.unique(maintain_order=True).filter(pl.struct("value", "column").is_unique()).drop("concept")
        return found.with_columns(key=fold_labels(found["value"]))

    @cached_property
    def terms_with_unread(self) -> pl.DataFrame:
        """Return `terms` as they would be if the unread values were synonyms."""
        return pl.concat([self.terms, terms_of(self.unread.with_columns(kind=pl.lit("synonym")).lazy())])

    def namespaces(self) -> pl.DataFrame:
        """Return each current concept with the number of its OBO namespace. Concepts without one share a number."""
        current = self.concepts.to_frame().join(self.of_kind("retired"), on="concept", how="anti")
        named = current.join(self.of_kind("namespace").unique("concept", keep="first"), on="concept", how="left")
        return named.select("concept", namespace=pl.col("value").fill_null("").rank("dense").cast(pl.Int32))

    def links_within_namespaces(self) -> pl.DataFrame:
        """The stated is-a and part-of links, as cafaeval's `obo_parser` and `Graph` take them."""
        stated = self.of_kind("parent").join(self.of_kind("implied"), on=["concept", "value"], how="anti")
        namespaces = self.namespaces()
        return (
            pl.concat([stated, self.of_kind("part_of")])
            .join(namespaces, on="concept")
            .join(namespaces.rename({"concept": "value"}), on=["value", "namespace"], how="semi")
            .drop("namespace")
            .unique()
            .sort("concept", "value")
        )

    def described(self, language: str) -> pl.DataFrame:
        """Each concept with its `code`, its `label` in the language or else the nearest, and `retired`."""
        tag = pl.col("language").str.to_lowercase()
        primary = tag.str.split("-").list.first()
        preference = (
            pl.when(tag == language.lower())
            .then(0)
            .when(primary == language.lower().partition("-")[0])
            .then(1)
            .when(tag.is_null())
            .then(2)
            .when(primary == "en")
            .then(3)
            .otherwise(4)
        )
        labels = self.facts.filter(kind="label").collect().sort(preference, tag).select("concept", label="value")
        described = self.concepts.to_frame()
        for values in (self.of_kind("code").rename({"value": "code"}), labels):
            first = without_repeats(values, "concept")
            described = described.join(first, on="concept", how="left", maintain_order="left")
        return described.with_columns(retired=pl.col("concept").is_in(self.of_kind("retired")["concept"].implode()))
