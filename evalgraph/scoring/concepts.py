"""The concepts that any source chose, numbered for the measures."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import shorten
from evalgraph.ids.numbering import Numbering
from evalgraph.ids.resolve import OUTSIDE, resolve_written
from evalgraph.measures.arrays import Flags, Integers
from evalgraph.protocol import Protocol
from evalgraph.store.catalog import SOURCE_ROLES
from evalgraph.store.study import Study

if TYPE_CHECKING:
    from evalgraph.measures.hierarchy import Hierarchy


class Concepts:
    """Numbers the concepts in the order of their IRIs, and builds the thesaurus's hierarchy above them."""

    def __init__(self, study: Study, protocol: Protocol) -> None:
        self._study, self._roots, self._rules = study, protocol.root, protocol.rules
        self._is_rolled_up = protocol.roll_up is not None

    def compared(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return a source's rows with the concepts that they are compared by."""
        return rows

    def with_iris(self, rows: pl.DataFrame, *columns: str) -> pl.DataFrame:
        return rows.with_columns(self.iris.gather(rows[name]).alias(name) for name in columns)

    @property
    def _in_use(self) -> pl.DataFrame:
        return self.chosen

    @cached_property
    def chosen(self) -> pl.DataFrame:
        """Return each `concept` in use and whether it is `known`, even at a level that ignores concepts."""
        sources = self._study.catalog.of(*SOURCE_ROLES)
        ids = pl.concat(self._study.table(source, "ids").select("concept", "status") for source in sources)
        known = ids.drop_nulls("concept").select("concept", known=~pl.col("status").is_in(OUTSIDE))
        known = pl.concat([known, self._study.judged.select("concept", "known")])
        unknown = known.filter(~pl.col("known"))["concept"].implode()
        return known["concept"].unique().sort().to_frame().with_columns(known=~pl.col("concept").is_in(unknown))

    @property
    def iris(self) -> pl.Series:
        return self._in_use["concept"]

    @property
    def known(self) -> Flags:
        return self._in_use["known"].to_numpy()

    @cached_property
    def _numbering(self) -> Numbering:
        return Numbering(self.iris)

    def numbers(self, iris: pl.Series) -> Integers:
        return self._numbering.of(iris)

    @cached_property
    def described(self) -> pl.DataFrame:
        """Return the rows of `Study.describe`, in the order of the concepts' numbers."""
        return self._study.describe(self.iris)

    @cached_property
    def links(self) -> pl.DataFrame:
        thesaurus = self._study.thesaurus
        if thesaurus and self._rules.namespaces_apart:
            return thesaurus.links_within_namespaces()
        return thesaurus.of_kind("parent") if thesaurus else pl.DataFrame(schema={"concept": str, "value": str})

    @cached_property
    def nodes(self) -> pl.Series:
        """Return the IRIs of the hierarchy's nodes. Those in use come first, so they keep their numbers."""
        linked = pl.concat([self.links["concept"], self.links["value"].alias("concept"), self.root_iris])
        return pl.concat([self.iris, linked.filter(self.numbers(linked) < 0).unique().sort()])

    @cached_property
    def is_declared(self) -> Flags:
        """For each node, whether it is a concept of the thesaurus."""
        assert self._study.thesaurus
        return self.nodes.is_in(self._study.thesaurus.concepts.implode()).to_numpy()

    @cached_property
    def _node_numbering(self) -> Numbering:
        return Numbering(self.nodes)

    def node_numbers(self, iris: pl.Series) -> Integers:
        return self._node_numbering.of(iris)

    @cached_property
    def root_iris(self) -> pl.Series:
        return self.named(self._roots, "--root") if self._roots else pl.Series("concept", [], pl.String)

    def named(self, written: tuple[str, ...], option: str) -> pl.Series:
        """The IRIs of the thesaurus's concepts that an option names."""
        ids = resolve_written(self._study.thesaurus, written, option)
        strays = ids.filter(pl.col("status").is_in([*OUTSIDE, "nil"]) | (self._study.thesaurus is None))
        if strays.height:
            cure = "give the id of one that --roll-up keeps" if self._is_rolled_up else "give its id"
            raise InputError(f"{option} {shorten(strays['cell'][0])} is not one concept of the thesaurus; {cure}.")
        return ids["concept"]

    @cached_property
    def hierarchy(self) -> "Hierarchy | None":
        if self.links.is_empty():
            return None
        from evalgraph.measures.hierarchy import Hierarchy  # SciPy is slow to import

        child, parent, roots = map(self.node_numbers, (self.links["concept"], self.links["value"], self.root_iris))
        return Hierarchy(self.nodes.len(), self.iris.len(), child, parent, roots, self._namespaces())

    def _namespaces(self) -> Integers:
        if not (self._study.thesaurus and self._rules.namespaces_apart):
            return np.ones(self.iris.len(), int)
        found = self.iris.to_frame().join(
            self._study.thesaurus.namespaces(), on="concept", how="left", maintain_order="left"
        )
        return found["namespace"].fill_null(0).to_numpy()


class AnyConcept(Concepts):
    """Where no concepts are compared, every span has this one. It has no name, so that no output shows it."""

    _IRI = "urn:evalgraph:any-concept"
    _in_use = pl.DataFrame({"concept": [_IRI], "known": [True]})
    hierarchy = None

    def compared(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.unique("span", keep="first", maintain_order=True)
        return rows.with_columns(concept=pl.lit(self._IRI), place=pl.lit(1, pl.Int32))

    def with_iris(self, rows: pl.DataFrame, *columns: str) -> pl.DataFrame:
        return rows.drop(columns)

    @cached_property
    def described(self) -> pl.DataFrame:
        nameless = dict.fromkeys(("iri", "concept", "code"), pl.lit(None, pl.String))
        return self._study.describe(self.iris).with_columns(**nameless)
