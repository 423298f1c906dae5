"""The gold and each source's predictions, as the arrays that measures take."""

from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from evalgraph.errors import StoreError
from evalgraph.measures.arrays import Floats, Gold, Integers, Run
from evalgraph.protocol import Cut, Protocol
from evalgraph.scoring.concepts import Concepts
from evalgraph.scoring.cuts import cut, voted
from evalgraph.scoring.judged_gold import corrected, pooled_algorithms
from evalgraph.scoring.mentions import Mentions, why_no_spans
from evalgraph.scoring.places import Places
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
    places: Places

    @cached_property
    def mentions(self) -> Mentions:
        sources = *self.setup.sources, *pooled_algorithms(self.study, self.setup.protocol)
        return Mentions(self.study, sources, self.texts)

    def numbered(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return the rows on the texts that count, with numbers in place of IRIs."""
        numberings = {"text": self.texts.numbers, "concept": self.concepts.numbers, "span": self.mentions.numbers}
        numbers = {name: numberings[name](rows[name]) for name in rows.columns if name in numberings}
        return rows.with_columns(**numbers).filter(pl.col("text") >= 0)

    def _arrays(self, rows: pl.DataFrame, *further: str) -> dict[str, Any]:
        return {name: rows[name].to_numpy() for name in (*self.setup.protocol.level.item_columns, *further)}

    @cached_property
    def _judged(self) -> pl.DataFrame:
        return self.numbered(self.study.judged).select("text", "concept", "value")

    def _judgements(self, text: Integers, concept: Integers) -> Floats:
        """Return the judges' mean for each pair, or NaN if nobody judged it."""
        rows = pl.DataFrame({"text": text, "concept": concept}).cast(self._judged.drop("value").schema)
        return rows.join(self._judged, on=rows.columns, how="left", maintain_order="left")["value"].to_numpy()

    def with_judgements(self, run: Run) -> Run:
        return replace(run, judgement=self._judgements(run.text, run.concept)) if run.gold.has_judgements else run

    def _gold_rows(self, protocol: Protocol) -> pl.DataFrame:
        rows = voted(self.study, replace(self.setup, protocol=protocol), self.concepts)
        rows = corrected(rows, self.study, self.setup, self.places.placed) if protocol.judged else rows
        return self.numbered(rows).sort(protocol.level.place, "concept")

    def _with_every_grade(self) -> Gold:
        rows = self._gold_rows(replace(self.setup.protocol, min_grade=None))
        return replace(self.gold, **self._arrays(rows, "grade"), with_every_grade=None)

    @cached_property
    def gold(self) -> Gold:
        setup, protocol, concepts = self.setup, self.setup.protocol, self.concepts
        rows = self._gold_rows(protocol)
        gold = Gold(
            len(self.texts),
            concepts.known,
            Queries(self.study, setup).concept_count,
            **self._arrays(rows),
            rules=protocol.rules,
            hierarchy=lambda: concepts.hierarchy,
            training=self.weights.training_frequencies(concepts),
            information=self.weights.information_of_nodes(concepts),
            why_no_spans=cache(partial(why_no_spans, self.study, setup.sources)),
        )
        return self.places.completed(gold, self.mentions, self._with_every_grade)

    def of_rows(self, source: Entry, at: Cut | None = None, study: Study | None = None) -> Run:
        """Return a source's run, counted without the store. `at` replaces its cut, and `study` its rows."""
        gold, rows = self.gold, cut(study or self.study, source, self.setup, self.concepts, at)
        rows = self.numbered(rows).sort(self.setup.protocol.level.place, maintain_order=True)
        return self.with_judgements(gold.matching.scored_part(Run(gold, **self._arrays(rows, "score", "rank"))))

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
