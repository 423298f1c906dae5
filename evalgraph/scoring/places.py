"""What scoring does differently where concepts are given to whole texts, and where they are given to spans."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, partial

import polars as pl

from evalgraph.errors import InputError
from evalgraph.ingest.shifts import shift_by_title
from evalgraph.measures.arrays import Gold, Run
from evalgraph.measures.baselines import FREQUENT, predict_frequent
from evalgraph.measures.span_matching import GoldSpanMatching, SpanMatching
from evalgraph.measures.spans import Fit, Spans
from evalgraph.scoring.judged_gold import mentions_of
from evalgraph.scoring.mentions import START_AND_END, Mentions, why_no_spans
from evalgraph.scoring.setup import Setup
from evalgraph.store.catalog import Entry
from evalgraph.store.study import Study


@dataclass(frozen=True, eq=False)
class Places:
    """Concepts are given to whole texts. `_Spans` gives them to spans."""

    study: Study
    setup: Setup

    def why_not(self, sources: Iterable[Entry]) -> str | None:
        """Return why these sources cannot be scored here, or None."""
        return None

    def require(self, sources: Iterable[Entry]) -> None:
        if why := self.why_not(sources):
            raise InputError(f"--level {self.setup.protocol.level} cannot be scored: {why}")

    def warnings(self) -> Iterable[str | None]:
        return ()

    def ignores_spans_of(self, sources: Iterable[Entry]) -> bool:
        """Whether all these sources have spans, which another level would score."""
        return all(source.sizes.get("spans") for source in sources)

    def placed(self, pairs: pl.DataFrame, gold: pl.DataFrame) -> pl.DataFrame:
        """Return the rows by which these pairs of a text and a concept join the gold."""
        return pairs

    def completed(self, gold: Gold, mentions: Mentions, with_every_grade: Callable[[], Gold]) -> Gold:
        is_graded = any(expert.sizes.get("graded") for expert in self.setup.experts)
        graded = cache(with_every_grade) if is_graded else None
        return replace(gold, with_every_grade=graded, has_judgements=bool(self.setup.judges))

    def guesses(self, gold: Gold) -> dict[str, Run]:
        """Return the baselines that predict without reading a text."""
        return {FREQUENT: predict_frequent(gold, self.setup.protocol.top.general)}

    def with_words(self, rows: pl.DataFrame, mentions: Mentions) -> pl.DataFrame:
        """Add to numbered rows what shows a reader their place within the text."""
        return rows

    def with_offsets(self, rows: pl.DataFrame, sources: Iterable[Entry]) -> pl.DataFrame:
        """Add to these sources' rows what a file needs to give their place within the text."""
        return rows


class _Spans(Places):
    def why_not(self, sources: Iterable[Entry]) -> str | None:
        return why_no_spans(self.study, sources)

    def warnings(self) -> Iterable[str | None]:
        return (shift_by_title(self.study, source) for source in self.setup.experts)

    def ignores_spans_of(self, sources: Iterable[Entry]) -> bool:
        return False

    def placed(self, pairs: pl.DataFrame, gold: pl.DataFrame) -> pl.DataFrame:
        protocol = self.setup.protocol
        is_allowed = pl.col("span").is_in(gold["span"].implode()) | (not protocol.level.is_on_gold_spans)
        return mentions_of(pairs, is_allowed, self.study, protocol)

    def completed(self, gold: Gold, mentions: Mentions, with_every_grade: Callable[[], Gold]) -> Gold:
        protocol = self.setup.protocol
        fit: Fit = Spans.overlapping if protocol.match == "overlap" else Spans.equal
        fit = partial(Spans.near, slack=protocol.slack) if protocol.slack else fit
        matching = mentions.spans, fit, protocol.merges_ids, protocol.level
        if not protocol.level.is_on_gold_spans:
            return replace(gold, matching=SpanMatching(*matching))
        linkable = mentions.of_sources(self.setup.experts) if protocol.rules.counts_links_on_unlinked_gold else None
        return replace(gold, matching=GoldSpanMatching(*matching, linkable))

    def guesses(self, gold: Gold) -> dict[str, Run]:
        return {}

    def with_words(self, rows: pl.DataFrame, mentions: Mentions) -> pl.DataFrame:
        offsets = mentions.table.select(pl.col("start", "end", "offsets").gather(rows["span"]))
        return rows.with_columns(mentions.words(rows["span"]), *offsets).drop("span")

    def with_offsets(self, rows: pl.DataFrame, sources: Iterable[Entry]) -> pl.DataFrame:
        spans = (self.study.table(one, "spans").select("span", "offsets") for one in sources if one.sizes.get("spans"))
        rows = rows.join(pl.concat(spans).unique(), on="span", maintain_order="left")
        return rows.with_columns(*START_AND_END, fragments=pl.when(pl.col("offsets").str.contains(";")).then("offsets"))


def places_of(study: Study, setup: Setup) -> Places:
    return (_Spans if setup.protocol.level.has_spans else Places)(study, setup)
