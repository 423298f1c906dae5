"""Graphs of the store's shape that hold only what a protocol counts, so that a saved query needs no second version.

Where mentions are compared, each stands in the place of a concept. A hit takes the IRI of the gold mention that it is
paired with, so a join finds exactly the hits, however the spans were matched.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
import polars as pl

from evalgraph.measures.arrays import Gold, Integers, Run
from evalgraph.scoring.cuts import cut
from evalgraph.scoring.mentions import Mentions
from evalgraph.scoring.scored_study import ScoredStudy
from evalgraph.store.backends.embedded import EmbeddedEngine
from evalgraph.store.backends.index import Index
from evalgraph.store.catalog import CATALOG_GRAPH, SOURCE_ROLES, TEXTS_GRAPH, THESAURUS_GRAPH, Catalog, Entry
from evalgraph.store.contents import Contents, Document
from evalgraph.store.engine import Engine
from evalgraph.store.graphs import texts_graph
from evalgraph.store.tables import held
from evalgraph.store.turtle import Block, double, integer, iri, string

_GOLD = Entry("expert", "gold", "")
# An item is what a text is tagged with. `span` is -1 at the level of texts.
_ITEM = pl.Schema({"text": pl.Int64, "concept": pl.Int64, "span": pl.Int64, "is_gold": pl.Boolean})


class View(StrEnum):
    """What a set of scored graphs holds."""

    OUTCOMES = "outcomes"
    OMISSIONS = "omissions"
    GOLD = "gold"
    EXPERTS = "experts"

    @property
    def has_algorithms(self) -> bool:
        return self in (View.OUTCOMES, View.OMISSIONS)

    @property
    def in_words(self) -> str:
        return {
            View.OUTCOMES: "the gold as one expert, and the predictions that count",
            View.OMISSIONS: "the gold with every expert's choices, and the unrejected predictions that count",
            View.GOLD: "the concepts of the gold, as one expert",
            View.EXPERTS: "each expert's annotations that count",
        }[self]


@dataclass(frozen=True)
class _ScoredContents(Contents):
    made: Mapping[str, list[Block]] = field(default_factory=dict)  # by graph

    def documents(self, graph: str) -> Iterator[Document]:
        if graph == CATALOG_GRAPH:
            yield self.catalog.turtle
        yield from (piece.turtle for block in self.made.get(graph, []) for piece in block.pieces())


def _items(text: Integers, concept: Integers, span: Integers | None, is_gold: bool) -> pl.DataFrame:
    spans = np.full(len(text), -1) if span is None else span
    return pl.DataFrame([text, concept, spans, np.full(len(text), is_gold)], _ITEM, orient="col")


@dataclass(frozen=True, eq=False)
class _Maker:
    scored: ScoredStudy
    view: View

    @property
    def _has_spans(self) -> bool:
        return self.scored.level.has_spans and self.view is not View.GOLD

    @cached_property
    def _mentions(self) -> Mentions:
        """Number every source's spans, since an expert who is not in the gold may be needed too."""
        study = self.scored.study
        return Mentions(study, tuple(study.catalog.of(*SOURCE_ROLES)), self.scored.texts)

    @cached_property
    def _renumbered_spans(self) -> Integers:
        return self._mentions.numbers(self.scored.arrays.mentions.table["span"])

    def _items_at(self, side: Gold | Run, rows: Integers) -> pl.DataFrame:
        span = self._renumbered_spans[side.span[rows]] if self._has_spans and side.span is not None else None
        return _items(side.text[rows], side.concept[rows], span, is_gold=isinstance(side, Gold))

    def _gold(self) -> pl.DataFrame:
        gold = self.scored.gold
        if self._has_spans:
            return self._items_at(gold, np.flatnonzero(gold.counted))
        return self._items_at(gold, np.arange(len(gold.text))).unique(maintain_order=True)

    def _predicted(self, run: Run) -> pl.DataFrame:
        hits, alarms = np.flatnonzero(run.hit), np.flatnonzero(run.alarm)
        if self.view is View.OMISSIONS and run.judgement is not None:
            alarms = alarms[run.judgement[alarms] != 0]
        # Where a mention's several ids are one item, its first row stands for it.
        counted = np.flatnonzero(run.gold.counted)
        partners = counted[np.searchsorted(counted, run.pairing.partner[hits], side="right") - 1]
        items, rows = pl.concat([self._items_at(run.gold, partners), self._items_at(run, alarms)]), np.r_[hits, alarms]
        return items.with_columns(score=pl.Series(run.score[rows], nan_to_null=True), rank=run.rank[rows])

    def _chosen_by(self, expert: Entry) -> pl.DataFrame:
        scored = self.scored
        # A concept that an expert gave a low grade is no omission.
        protocol = replace(scored.protocol, min_grade=None) if self.view is View.OMISSIONS else scored.protocol
        rows = cut(scored.study, expert, replace(scored.setup, protocol=protocol), scored.concepts)
        span = self._mentions.numbers(rows["span"]) if self._has_spans else None
        items = _items(scored.texts.numbers(rows["text"]), scored.concepts.numbers(rows["concept"]), span, False)
        return items.filter(pl.col("text") >= 0)

    def _sources(self) -> Iterator[tuple[Entry, pl.DataFrame]]:
        """Yield each source with its items."""
        scored, experts = self.scored, tuple(self.scored.study.catalog.of("expert"))
        if self.view is View.EXPERTS:
            scored.places.require(experts)
            yield from ((expert, self._chosen_by(expert)) for expert in experts)
            return
        besides = map(self._chosen_by, experts if self.view is View.OMISSIONS else ())
        yield _GOLD, pl.concat([self._gold(), *besides])
        if self.view.has_algorithms:
            yield from ((source, self._predicted(scored.runs()[source.name])) for source in scored.algorithms)

    def _with_iris(self, items: pl.DataFrame) -> pl.DataFrame:
        # The padding makes the IRIs sort as the mentions stand in their text.
        span, concept = (pl.col(name).cast(pl.String).str.zfill(9) for name in ("span", "concept"))
        side = pl.when("is_gold").then(pl.lit("gold")).otherwise(pl.lit("other"))
        concepts = self.scored.concepts.iris.gather(items["concept"])
        return items.with_columns(
            item=pl.format("urn:evalgraph:item:{}:{}:{}", span, concept, side) if self._has_spans else concepts,
            text=self.scored.texts.iris.gather(items["text"]),
            known=self.scored.concepts.known[items["concept"].to_numpy()],
        )

    def _source_graph(self, source: Entry, items: pl.DataFrame) -> list[Block]:
        rows, covered = held(self._with_iris(items).with_row_index("number", 1)), self.scored.texts.iris.to_frame()
        if source is not _GOLD:
            covered = covered.join(self.scored.study.table(source, "texts"), on="text", how="semi")
        blocks = [
            Block(covered, f"<{source.iri}>", {"eg:covers": iri("text")}),
            Block(rows, iri("text"), {"dct:subject": iri("item")}),
            Block(lambda: rows().filter(known=False).unique("item"), iri("item"), {"a": "eg:UnknownConcept"}),
        ]
        if source.role == "algorithm":
            about = {"oa:hasTarget": iri("text"), "oa:hasBody": iri("item")}
            evidence = about | {"eg:score": double("score"), "eg:rank": integer("rank")}
            blocks.append(Block(rows, pl.format(f"<urn:evalgraph:annotation:{source.path}:{{}}>", "number"), evidence))
        return blocks

    def _thesaurus_graph(self, items: pl.DataFrame) -> list[Block]:
        described = self.scored.concepts.described[items["concept"]]
        rows = self._with_iris(items).with_columns(described["label"], described["iri"])
        labels = Block(rows, iri("item"), {"skos:prefLabel": string("label")})
        if not self._has_spans:
            parents = self.scored.concepts.links.join(rows.select(concept="item"), on="concept", how="semi")
            return [labels, Block(parents, iri("concept"), {"skos:broader": iri("value")})]
        rows = rows.with_columns(self._mentions.table["offsets"][items["span"]], self._mentions.words(items["span"]))
        mention = {"eg:offsets": string("offsets"), "oa:exact": string("words"), "eg:concept": iri("iri")}
        return [labels, Block(rows, iri("item"), mention)]

    def contents(self) -> Contents:
        scored = self.scored
        fields = scored.study.text_fields.filter(pl.col("text").is_in(scored.texts.iris.implode()))
        made = {TEXTS_GRAPH: texts_graph(fields.filter(pl.col("field") != "body"))}
        entries = [Entry("thesaurus", "thesaurus", "", sizes={"concepts": scored.gold.concept_count or 0})]
        in_use = []
        for source, items in self._sources():
            sizes = {"annotations": items.height}
            entries.append(Entry(source.role, source.name, "", sizes=sizes, repeat=source.repeat))
            made[source.graph] = self._source_graph(source, items)
            in_use.append(items.select(*_ITEM).unique(["concept", "span", "is_gold"]))
        made[THESAURUS_GRAPH] = self._thesaurus_graph(pl.concat(in_use).unique(["concept", "span", "is_gold"]))
        return _ScoredContents(Catalog(tuple(entries), scored.study.catalog.text_base), made=made)


def scored_graphs(scored: ScoredStudy, view: View) -> Engine:
    """Return an engine on the graphs. Large ones get a temporary index, which goes with the engine."""
    return EmbeddedEngine(_Maker(scored, view).contents(), index=Index())
