"""The key under which results are saved, and the saved counts that may stand in for a query."""

import hashlib
import json
from dataclasses import dataclass

import polars as pl

from evalgraph.scoring.judged_gold import pooled_algorithms
from evalgraph.scoring.setup import Setup
from evalgraph.scoring.weights import Weights
from evalgraph.store.catalog import RESULTS_TABLE, Entry
from evalgraph.store.results import COUNT_COLUMNS, RESULTS
from evalgraph.store.study import Study


def _checksums(tables: dict[str, pl.DataFrame | None]) -> dict[str, str]:
    """Return a checksum of each table that an option gives, by the option's spelling."""
    written = ((name, table.sort(pl.all()).write_csv()) for name, table in tables.items() if table is not None)
    return {name.replace("_", "-"): hashlib.sha256(rows.encode()).hexdigest() for name, rows in written}


@dataclass(frozen=True)
class ResultsKey:
    """The cache key for a protocol's results. `store.results` drops them when the data change."""

    settings: str  # JSON: the protocol line, and a checksum of each input that the protocol names
    rivals: tuple[str, ...]  # the algorithms that have a say in which texts count, or in the gold

    @classmethod
    def of(cls, study: Study, setup: Setup, weights: Weights) -> "ResultsKey":
        protocol = setup.protocol
        rivals = [*(setup.algorithms if protocol.algorithms_choose_texts else ()), *pooled_algorithms(study, protocol)]
        checksums = _checksums(vars(weights) | vars(setup.files))
        return cls(json.dumps(protocol.settings() | checksums), tuple(one.iri for one in rivals))


def saved_counts(study: Study, algorithms: tuple[Entry, ...], key: ResultsKey) -> pl.DataFrame:
    """Return the saved counts by text. A change of their data drops them, so those that remain are valid."""
    names = {algorithm.iri: algorithm.name for algorithm in algorithms}
    is_wanted = pl.col("algorithm").is_in(list(names)) & (pl.col("rivals").list.join(" ") == " ".join(key.rivals))
    results = study.contents.table(RESULTS_TABLE) if study.catalog.has_results else RESULTS.to_frame()
    saved = results.drop_nulls("text").filter(is_wanted, protocol=key.settings)
    return saved.select(pl.col("algorithm").replace(names), "text", *COUNT_COLUMNS)
