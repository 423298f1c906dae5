"""TP, FP, FN and the gold under a protocol, all asked of the store in SPARQL."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import polars as pl

from evalgraph.protocol import Protocol
from evalgraph.scoring.query_plan import QueryPlan
from evalgraph.scoring.within import Within
from evalgraph.store.catalog import Entry
from evalgraph.store.interface import THREADS, Detail, Snapshot
from evalgraph.store.queries import render_query
from evalgraph.store.results import COUNT_COLUMNS


def summed(counts: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """A TN that is undefined stays so."""
    sums = (pl.when(pl.col(name).count() > 0).then(pl.col(name).sum()) for name in COUNT_COLUMNS)
    return counts.group_by(keys, maintain_order=True).agg(sums)


@dataclass(frozen=True)
class Counter:
    snapshot: Snapshot
    protocol: Protocol
    experts: tuple[Entry, ...]  # those who make the gold
    algorithms: tuple[Entry, ...]
    has_thesaurus: bool
    within: Within | None = None

    def _plan(self, by: str = "text") -> QueryPlan:
        return QueryPlan(self.protocol, self.within, by)

    def _query(self, template: str, by: str = "text", **values: object) -> str:
        return render_query(
            template,
            protocol=self.protocol,
            plan=self._plan(by),
            by=by,
            experts=self.experts,
            selected=self.algorithms,
            has_thesaurus=self.has_thesaurus,
            rule=self.protocol.gold if len(self.experts) > 1 else "union",
            **values,
        )

    def why_no_query(self, by: str) -> str | None:
        """SPARQL counts all but what needs a choice between pairings."""
        if self.protocol.match == "overlap":
            return "--match overlap pairs spans one to one, which SPARQL cannot do, so it is counted on the kept rows."
        if by == "concept" and self._plan().merges_links:
            return "--several any gives each mention to one of its concepts, so it is counted on the kept rows."
        return None

    def query(self, by: str, counted: tuple[Entry, ...] | None = None) -> str:
        return self._query("counts", by, counted=counted or self.algorithms)

    def counts(self, by: str, counted: tuple[Entry, ...] | None = None) -> pl.DataFrame:
        """Columns: algorithm, the IRI of the text or concept if `by` asks for one, tp, fp, fn, tn."""
        counted = counted or self.algorithms
        detail = self._plan(by).detail()
        # The query holds its algorithms' predictions in memory, so a large study is asked in more shares.
        size = sum(entry.sizes["annotations"] for entry in counted)
        shares = min(len(counted), 1 if size < 20_000 else max(THREADS, size // 400_000))
        if self.snapshot.is_foreign:  # where an answer is capped, each page asks the whole query again
            shares = min(len(counted), max(shares, size // 10_000))
        queries = [self.query(by, counted[start::shares]) for start in range(shares)]
        with ThreadPoolExecutor(THREADS) as pool:
            answers = list(pool.map(lambda query: self.snapshot.select(query, detail), queries))
        counts = pl.concat(answers).cast(dict.fromkeys(COUNT_COLUMNS, pl.Int64))
        if not self.snapshot.is_sharded or by == "text":
            return counts
        counts = summed(counts, *dict.fromkeys(("algorithm", by)))
        if by == "concept":  # a share in which a concept does not occur has no row for its true negatives
            rest = self.texts().len() - pl.sum_horizontal("tp", "fp", "fn")
            counts = counts.with_columns(tn=pl.when(pl.col("tn").is_not_null()).then(rest))
        return counts

    def texts(self) -> pl.Series:
        needs_gold = self.protocol.rules.only_texts_with_gold
        detail = self._plan().detail(with_cuts=False) if needs_gold else Detail.COVERAGE
        return self.snapshot.select(self._query("texts"), detail)["text"]

    def gold(self) -> pl.DataFrame:
        return self.snapshot.select(self._query("gold"), self._plan().detail(with_cuts=False))

    def concept_count(self) -> int | None:
        if self._plan().concept_count or self.protocol.is_by_mention or not self.has_thesaurus:
            return self._plan().concept_count
        return int(self.snapshot.select(self._query("concept-count"), Detail.DECISIONS).unique().item())
