"""Small helpers for result tables."""

from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import warn
from evalgraph.ingest.doubts.doubt import left_open
from evalgraph.measures.declaration import Measure
from evalgraph.measures.registry import asked_measure
from evalgraph.scoring.scored_study import ScoredStudy
from evalgraph.store.catalog import why_lacking


def table(rows: Iterable[Sequence[object]], **columns: Any) -> pl.DataFrame:
    """A data frame in which NaN, the measures' "undefined", has become null."""
    return pl.DataFrame(list(rows), schema=columns, orient="row").fill_nan(None)


def require_order(scored: ScoredStudy) -> None:
    """Raise if a field may rank an algorithm's concepts otherwise than its rows do."""
    for source in scored.setup.algorithms:
        for doubt in left_open(source, ["order"]):
            raise InputError(doubt.message)


def chosen_measures(scored: ScoredStudy, spellings: Iterable[str], average: str | None) -> list[Measure]:
    """The measures that the user asked for, with a warning for each that the data cannot support."""
    measures = [asked_measure(spelling, average, scored.protocol) for spelling in dict.fromkeys(spellings)]
    if any(one.needs_ranks for one in measures):
        require_order(scored)
    for chosen in measures:
        if obstacle := chosen.obstacle(scored.gold):
            warn(obstacle)
        elif chosen.declared.weighs_grades(scored.protocol.rules) and (
            why := why_lacking("grades", scored.setup.experts)
        ):
            warn(why)
    return measures
