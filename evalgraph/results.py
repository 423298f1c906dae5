"""Figures saved in the store, and whether they still hold after a change."""

import hashlib
import json
from collections.abc import Sequence

import polars as pl

from evalgraph.analysis import figures
from evalgraph.measures.registry import measure_named
from evalgraph.protocol import GOLD_RULES
from evalgraph.store.catalog import Catalog, Entry
from evalgraph.store.cube import RESULTS
from evalgraph.trial import Trial


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def _resting_on(catalog: Catalog, gold: str, algorithms: Sequence[str]) -> list[Entry]:
    experts = [expert for expert in catalog.of("expert") if gold in (*GOLD_RULES, expert.name)]
    return [
        *catalog.of("thesaurus"),
        *experts,
        *(entry for entry in catalog.of("algorithm") if entry.iri in algorithms),
    ]


def _basis(catalog: Catalog, gold: str, algorithms: Sequence[str]) -> str:
    return _digest([gold, algorithms, [(e.iri, e.checksum) for e in _resting_on(catalog, gold, algorithms)]])


def results_of(trial: Trial, measures: tuple[str, ...], average: str | None) -> pl.DataFrame:
    protocol, catalog = trial.protocol, trial.study.catalog
    if not measures:  # those of the usual ones that the data support
        usual = (measure_named(spelling, average, protocol.rules) for spelling in figures.USUAL_MEASURES)
        measures = tuple(measure.name for measure in usual if not measure.obstacle(trial.gold))
    by_text = trial.counts("text")
    rows = pl.concat(
        [
            figures.metrics(trial, measures, average, intervals=False, baselines=False, breakdown=None, seed=0),
            trial.counts("algorithm"),
            by_text,
        ],
        how="diagonal",
    )
    rivals, settings = trial.rivals, trial.settings
    about = []
    for algorithm in trial.algorithms:
        used = _resting_on(catalog, protocol.gold, [algorithm.iri, *rivals])
        about.append(
            {
                "name": algorithm.name,
                "evaluation": _digest([settings, rivals]),
                "protocol": settings,
                "gold": protocol.gold,
                "basis": _basis(catalog, protocol.gold, [algorithm.iri, *rivals]),
                "algorithm": algorithm.iri,
                "used": [entry.iri for entry in used],
                "rivals": rivals,
            }
        )
    joined = rows.rename({"algorithm": "name"}).join(pl.DataFrame(about), on="name", maintain_order="left")
    return joined.select(*RESULTS).cast(RESULTS)


def still_holding(results: pl.DataFrame, catalog: Catalog) -> pl.DataFrame:
    """The rows whose thesaurus, experts and algorithms are in the catalog as they were."""
    claims = results.unique(["evaluation", "algorithm"]).select("gold", "algorithm", "rivals", "basis")
    holding = [
        basis
        for gold, algorithm, rivals, basis in claims.iter_rows()
        if basis == _basis(catalog, gold, [algorithm, *rivals])
    ]
    return results.filter(pl.col("basis").is_in(holding))


def merged(saved: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Saving again under the same protocol replaces the same figures and keeps the others."""
    key = ["evaluation", "algorithm", "text", "measure", "average"]
    return pl.concat([saved.join(new, on=key, how="anti", nulls_equal=True, maintain_order="left"), new])
