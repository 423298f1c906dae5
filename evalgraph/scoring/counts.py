"""The store's counts, each asked for once, checked, and put in a stable order."""

from collections.abc import Callable

import polars as pl

from evalgraph.errors import InputError, StoreError
from evalgraph.measures.arrays import Floats
from evalgraph.scoring import reuse
from evalgraph.scoring.counting import Counter, summed
from evalgraph.scoring.texts import Texts
from evalgraph.store.results import COUNT_COLUMNS


class Counts:
    def __init__(
        self,
        counter: Counter,
        texts: Texts,
        saved_under: reuse.ResultsKey | None,
        of_rows: Callable[[str], pl.DataFrame],
    ) -> None:
        """`of_rows` counts the kept rows, for what the store cannot."""
        self._of_rows = of_rows
        self._counter, self._texts, self._saved_under = counter, texts, saved_under
        self._answers: dict[str, pl.DataFrame] = {}

    def _ask(self, by: str, is_last: bool) -> pl.DataFrame:
        counter = self._counter
        if counter.why_no_query(by):
            counts = self._of_rows(by)
        elif by == "text" and self._saved_under:
            counts = reuse.counts_by_text(counter, self._saved_under)
        else:
            counts = counter.counts(by, is_last=is_last)
        expected = len(counter.algorithms) * {"algorithm": 1, "text": len(self._texts), "concept": 0}[by]
        if expected and counts.height != expected:
            raise StoreError(f"The store gave {counts.height:,} rows of counts where {expected:,} are due.")
        if counts["tn"].lt(0).any():
            raise InputError(
                f"--concept-count {counter.protocol.concept_count} is less than the number of concepts in use; "
                "give the size of the whole thesaurus."
            )
        key = pl.lit(self._texts.numbers(counts["text"])) if by == "text" else pl.col(by)
        return counts.sort("algorithm", key.alias("key"))

    def by(self, by: str, is_last: bool = False) -> pl.DataFrame:
        """By `algorithm`, `text` or `concept`, with IRIs for texts and concepts."""
        if by != "text" and self._counter.protocol.concept_count:  # a count that is too small shows only text by text
            self.by("text")
        if by == "algorithm" and "text" in self._answers:  # the sums of an answer already had
            return summed(self._answers["text"], "algorithm")
        if by not in self._answers:
            self._answers[by] = self._ask(by, is_last)
        return self._answers[by]

    def of_algorithm(self, name: str, by: str) -> Floats:
        counts = self.by(by)  # in order of algorithm
        first, after = (counts["algorithm"].search_sorted(name, side) for side in ("left", "right"))
        return counts[first:after, list(COUNT_COLUMNS)].to_numpy().astype(float).T
