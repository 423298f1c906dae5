"""The store's counts, each asked for once, checked, and put in a stable order."""

from collections.abc import Callable

import polars as pl

from evalgraph.errors import InputError, StoreError
from evalgraph.lazy_mapping import LazyMapping
from evalgraph.measures.arrays import Floats
from evalgraph.scoring.queries import Queries
from evalgraph.scoring.reuse import ResultsKey, saved_counts
from evalgraph.scoring.texts import Texts
from evalgraph.store.results import COUNT_COLUMNS


def _summed(counts: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """Sum the counts by these keys. An undefined TN stays undefined, and does not become 0."""
    sums = (pl.when(pl.col(name).count() > 0).then(pl.col(name).sum()) for name in COUNT_COLUMNS)
    return counts.group_by(keys, maintain_order=True).agg(sums)


class Counts:
    def __init__(self, queries: Queries, texts: Texts, key: ResultsKey, of_rows: Callable[[str], pl.DataFrame]) -> None:
        """`of_rows` counts on the kept rows, and is used for the protocols that SPARQL cannot count."""
        self._queries, self._texts, self._key, self._of_rows = queries, texts, key, of_rows
        self._algorithms = queries.setup.algorithms
        self._answers = LazyMapping(("algorithm", "text", "concept"), self._ask, keep=True)

    def _by_text(self) -> pl.DataFrame:
        saved = saved_counts(self._queries.study, self._algorithms, self._key)
        others = tuple(one for one in self._algorithms if one.name not in saved["algorithm"])
        return pl.concat([saved, self._queries.counts("text", others)]) if others else saved

    def _by_concept(self) -> pl.DataFrame:
        counts = _summed(self._queries.counts("concept", self._algorithms), "algorithm", "concept")
        rest = len(self._texts) - pl.sum_horizontal("tp", "fp", "fn")  # A share without the concept gives no TN for it.
        return counts.with_columns(tn=pl.when(pl.col("tn").is_not_null()).then(rest))

    def _ask(self, by: str) -> pl.DataFrame:
        if by == "algorithm":
            return _summed(self.by("text"), "algorithm")
        ask = self._by_text if by == "text" else self._by_concept
        counts = self._of_rows(by) if self._queries.why_not(by) else ask()
        if by == "concept":
            return counts.sort("algorithm", "concept")
        if counts.height != (expected := len(self._algorithms) * len(self._texts)):
            raise StoreError(f"The store gave {counts.height:,} rows of counts where {expected:,} are due.")
        if counts["tn"].lt(0).any():
            raise InputError(
                f"--concept-count {self._queries.concept_count} is less than the number of concepts in use; "
                "give the size of the whole thesaurus."
            )
        return counts.sort("algorithm", pl.lit(self._texts.numbers(counts["text"])).alias("number"))

    def by(self, by: str) -> pl.DataFrame:
        """Return the counts by `algorithm`, `text` or `concept`, with IRIs for texts and concepts."""
        return self._answers[by]

    def of_algorithm(self, name: str, by: str) -> Floats:
        counts = self.by(by)  # in order of algorithm
        first, after = (counts["algorithm"].search_sorted(name, side) for side in ("left", "right"))
        return counts[first:after, list(COUNT_COLUMNS)].to_numpy().astype(float).T
