"""The gold and each source's predictions, as the arrays that measures take."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np
import polars as pl

from evalgraph.errors import StoreError
from evalgraph.measures.arrays import Floats, Gold, Integers, Run
from evalgraph.measures.matching import Matching
from evalgraph.scoring.concepts import Concepts
from evalgraph.scoring.counting import Counter
from evalgraph.scoring.counts import Counts
from evalgraph.scoring.cuts import cut, voted
from evalgraph.scoring.mentions import Mentions, why_no_spans
from evalgraph.scoring.texts import Texts
from evalgraph.scoring.weights import Weights
from evalgraph.store.catalog import Entry
from evalgraph.store.results import COUNT_COLUMNS
from evalgraph.store.study import Study


def _count_columns(counts: Floats) -> pl.DataFrame:
    return pl.DataFrame(dict(zip(COUNT_COLUMNS, counts, strict=True))).fill_nan(None).cast(pl.Int64)


def checked(name: str, run: Run) -> Run:
    """A run's rows must agree with the store's counts."""
    if run.counted and not np.array_equal(run.by_text, run.tally_by_text(), equal_nan=True):
        raise StoreError(
            f"The store's counts for {name} disagree with its kept rows, so its graph was changed "
            "from outside or the engine miscounts; remove it and add it again."
        )
    return run


@dataclass(frozen=True, eq=False)
class Runs:
    study: Study
    counter: Counter
    texts: Texts
    concepts: Concepts
    weights: Weights

    @cached_property
    def mentions(self) -> Mentions:
        return Mentions(self.study, (*self.counter.experts, *self.counter.algorithms), self.texts)

    def _numbered(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Those on the texts that count, with numbers for IRIs."""
        numbers = {"text": self.texts.numbers(rows["text"]), "concept": self.concepts.numbers(rows["concept"])}
        if "span" in rows.columns:
            numbers["span"] = self.mentions.numbers(rows["span"])
        return rows.with_columns(**numbers).filter(pl.col("text") >= 0)

    @cached_property
    def _judged(self) -> pl.DataFrame:
        return self._numbered(self.study.judged).select("text", "concept", "value")

    def _judgements(self, text: Integers, concept: Integers) -> Floats:
        """NaN for a pair that nobody judged."""
        rows = pl.DataFrame({"text": text, "concept": concept}).cast(self._judged.drop("value").schema)
        return rows.join(self._judged, on=rows.columns, how="left", maintain_order="left")["value"].to_numpy()

    def with_judgements(self, run: Run) -> Run:
        return replace(run, judgement=self._judgements(run.text, run.concept)) if run.gold.has_judgements else run

    def _with_every_grade(self) -> Gold:
        counter = self.counter
        rows = self._numbered(
            voted(self.study, counter.experts, replace(counter.protocol, min_grade=None), counter.within)
        )
        if counter.protocol.judged:  # what joins the gold has grade 1
            joined = pl.DataFrame({"text": self.gold.text, "concept": self.gold.concept, "grade": 1.0})
            rows = rows.filter(self._judgements(rows["text"].to_numpy(), rows["concept"].to_numpy()) != 0)
            rows = pl.concat([rows, joined], how="diagonal_relaxed").unique(
                ["text", "concept"], keep="first", maintain_order=True
            )
        text, concept, grade = (rows[name].to_numpy() for name in ("text", "concept", "grade"))
        return replace(self.gold, text=text, concept=concept, grade=grade, with_every_grade=None)

    @cached_property
    def gold(self) -> Gold:
        counter, protocol, concepts = self.counter, self.counter.protocol, self.concepts
        by_mention = protocol.is_by_mention
        rows = voted(self.study, counter.experts, protocol, counter.within) if by_mention else counter.gold()
        rows = self._numbered(rows).sort("span" if by_mention else "text", "concept")
        is_graded = any(expert.sizes.get("graded") for expert in counter.experts) and not by_mention
        return Gold(
            len(self.texts),
            concepts.known,
            counter.concept_count(),
            rows["text"].to_numpy(),
            rows["concept"].to_numpy(),
            protocol.rules,
            lambda: concepts.hierarchy,
            self.weights.training_frequencies(concepts),
            self.weights.information_of_nodes(concepts),
            matching=self._matching() if by_mention else None,
            span=rows["span"].to_numpy() if by_mention else None,
            with_every_grade=cache(self._with_every_grade) if is_graded else None,
            has_judgements=bool(counter.judges) and not by_mention,
            why_no_spans=cache(partial(why_no_spans, self.study, (*counter.experts, *counter.algorithms))),
        )

    def _matching(self) -> Matching:
        protocol = self.counter.protocol
        return Matching(protocol.level, self.mentions.spans, protocol.match == "overlap", protocol.several == "any")

    def of_rows(self, source: Entry) -> Run:
        """With the counts that its rows give."""
        gold, protocol = self.gold, self.counter.protocol
        rows = self._numbered(cut(self.study, source, protocol, self.counter.within, self.counter.cut_of(source)))
        rows = rows.sort("span" if gold.matching else "text", maintain_order=True)
        span = rows["span"].to_numpy() if gold.matching else None
        text, concept, score, rank = (rows[name].to_numpy() for name in ("text", "concept", "score", "rank"))
        run = Run(gold, text, concept, score, rank, span=span)
        if gold.matching and protocol.level == "link":
            return run.of_rows(gold.matching.on_spans(run.links.span, gold.links.span), gold)
        return self.with_judgements(run)

    def with_counts(self, source: Entry, counts: Counts, as_mentions: Callable[[], Run] | None) -> Run:
        """With the store's counts, which are asked for when they are first needed."""
        counted = None if self.counter.why_no_query("text") else partial(counts.of_algorithm, source.name)
        return replace(self.of_rows(source), counted=counted, as_mentions=as_mentions)

    def count_table(self, name: str, run: Run, by: str) -> pl.DataFrame:
        """The same columns as the store gives."""
        if by == "algorithm":
            counts = _count_columns(run.by_text.sum(axis=1, keepdims=True))
        elif by == "text":
            counts = _count_columns(run.by_text).insert_column(0, self.texts.iris)
        else:
            occurring = self.concepts.iris.gather(np.union1d(run.gold.concept, run.concept))
            counts = _count_columns(run.by_concept).insert_column(0, occurring)
        return counts.select(pl.lit(name).alias("algorithm"), pl.all())

    def counts_of_rows(self, by: str) -> pl.DataFrame:
        return pl.concat(self.count_table(one.name, self.of_rows(one), by) for one in self.counter.algorithms)
