"""The gold and each source's predictions, as the arrays that measures take."""

from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np
import polars as pl

from evalgraph.errors import StoreError
from evalgraph.measures.arrays import Floats, Gold, Integers, Run
from evalgraph.measures.span_matching import GoldSpanMatching, SpanMatching
from evalgraph.measures.spans import Fit, Spans
from evalgraph.protocol import Cut, Protocol
from evalgraph.scoring.concepts import Concepts
from evalgraph.scoring.cuts import cut, voted
from evalgraph.scoring.judged_gold import corrected, pooled_algorithms
from evalgraph.scoring.mentions import Mentions, why_no_spans
from evalgraph.scoring.queries import Queries
from evalgraph.scoring.setup import Setup
from evalgraph.scoring.texts import Texts
from evalgraph.scoring.weights import Weights
from evalgraph.store.catalog import Entry
from evalgraph.store.results import COUNT_COLUMNS
from evalgraph.store.study import Study


def _count_columns(counts: Floats) -> pl.DataFrame:
    return pl.DataFrame(dict(zip(COUNT_COLUMNS, counts, strict=True))).fill_nan(None).cast(pl.Int64)


def checked(name: str, run: Run) -> Run:
    """Return the run, or raise if its rows disagree with the store's counts."""
    if run.counted and not np.array_equal(run.by_text, run.tally_by_text(), equal_nan=True):
        raise StoreError(
            f"The store's counts for {name} disagree with its kept rows, so its graph was changed "
            "from outside or the engine miscounts; remove it and add it again."
        )
    return run


@dataclass(frozen=True, eq=False)
class Runs:
    study: Study
    setup: Setup
    texts: Texts
    concepts: Concepts
    weights: Weights

    @cached_property
    def mentions(self) -> Mentions:
        sources = *self.setup.sources, *pooled_algorithms(self.study, self.setup.protocol)
        return Mentions(self.study, sources, self.texts)

    def _numbered(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return the rows on the texts that count, with numbers in place of IRIs."""
        numbers = {"text": self.texts.numbers(rows["text"]), "concept": self.concepts.numbers(rows["concept"])}
        if "span" in rows.columns:
            numbers["span"] = self.mentions.numbers(rows["span"])
        return rows.with_columns(**numbers).filter(pl.col("text") >= 0)

    @cached_property
    def _judged(self) -> pl.DataFrame:
        return self._numbered(self.study.judged).select("text", "concept", "value")

    def _judgements(self, text: Integers, concept: Integers) -> Floats:
        """Return the judges' mean for each pair, or NaN if nobody judged it."""
        rows = pl.DataFrame({"text": text, "concept": concept}).cast(self._judged.drop("value").schema)
        return rows.join(self._judged, on=rows.columns, how="left", maintain_order="left")["value"].to_numpy()

    def with_judgements(self, run: Run) -> Run:
        return replace(run, judgement=self._judgements(run.text, run.concept)) if run.gold.has_judgements else run

    def _gold_rows(self, protocol: Protocol) -> pl.DataFrame:
        rows = voted(self.study, self.setup.experts, protocol, self.setup.within)
        rows = corrected(rows, self.study, self.setup) if protocol.judged else rows
        return self._numbered(rows).sort(protocol.level.place, "concept")

    def _with_every_grade(self) -> Gold:
        rows = self._gold_rows(replace(self.setup.protocol, min_grade=None))
        text, concept, grade = (rows[name].to_numpy() for name in ("text", "concept", "grade"))
        return replace(self.gold, text=text, concept=concept, grade=grade, with_every_grade=None)

    def _span_matching(self) -> SpanMatching:
        protocol = self.setup.protocol
        fit: Fit = Spans.overlapping if protocol.match == "overlap" else Spans.equal
        fit = partial(Spans.near, slack=protocol.slack) if protocol.slack else fit
        matching = self.mentions.spans, fit, protocol.merges_ids, protocol.level
        if not protocol.level.is_on_gold_spans:
            return SpanMatching(*matching)
        has_more_spans = protocol.rules.counts_links_on_unlinked_gold
        return GoldSpanMatching(*matching, self.mentions.of_sources(self.setup.experts) if has_more_spans else None)

    @cached_property
    def gold(self) -> Gold:
        setup, protocol, concepts = self.setup, self.setup.protocol, self.concepts
        rows = self._gold_rows(protocol)
        gold = Gold(
            len(self.texts),
            concepts.known,
            Queries(self.study, setup).concept_count,
            rows["text"].to_numpy(),
            rows["concept"].to_numpy(),
            protocol.rules,
            lambda: concepts.hierarchy,
            self.weights.training_frequencies(concepts),
            self.weights.information_of_nodes(concepts),
            why_no_spans=cache(partial(why_no_spans, self.study, setup.sources)),
        )
        if protocol.level.has_spans:
            return replace(gold, matching=self._span_matching(), span=rows["span"].to_numpy())
        is_graded = any(expert.sizes.get("graded") for expert in setup.experts)
        graded = cache(self._with_every_grade) if is_graded else None
        return replace(gold, with_every_grade=graded, has_judgements=bool(setup.judges))

    def of_rows(self, source: Entry, at: Cut | None = None) -> Run:
        """Return a source's run, which is counted on its rows without the store. `at` replaces its cut."""
        gold, protocol = self.gold, self.setup.protocol
        rows = self._numbered(cut(self.study, source, protocol, self.setup.within, at or self.setup.cut_of(source)))
        rows = rows.sort(protocol.level.place, maintain_order=True)
        text, concept, score, rank = (rows[name].to_numpy() for name in ("text", "concept", "score", "rank"))
        span = rows["span"].to_numpy() if "span" in rows.columns else None
        return self.with_judgements(gold.matching.scored_part(Run(gold, text, concept, score, rank, span=span)))

    def count_table(self, name: str, run: Run, by: str) -> pl.DataFrame:
        """Return a run's counts, with the columns that the store gives."""
        if by == "algorithm":
            counts = _count_columns(run.by_text.sum(axis=1, keepdims=True))
        elif by == "text":
            counts = _count_columns(run.by_text).insert_column(0, self.texts.iris)
        else:
            occurring = self.concepts.iris.gather(np.union1d(run.gold.concept, run.concept))
            counts = _count_columns(run.by_concept).insert_column(0, occurring)
        return counts.select(pl.lit(name).alias("algorithm"), pl.all())

    def counts_of_rows(self, by: str) -> pl.DataFrame:
        return pl.concat(self.count_table(one.name, self.of_rows(one), by) for one in self.setup.algorithms)
