"""Outside knowledge of concepts that some measures use: training frequencies and information weights."""

import hashlib
from dataclasses import dataclass

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import shorten
from evalgraph.readers.inputs import read_sources
from evalgraph.readers.options import ReadOptions
from evalgraph.readers.side_tables import read_information
from evalgraph.resolve import OUTSIDE, IdRules, Resolver
from evalgraph.study import Study


@dataclass(frozen=True)
class Weights:
    """Each table has a `concept` column of IRIs."""

    training: pl.DataFrame | None = None  # also `text`; the concept is null for a text without any
    information: pl.DataFrame | None = None  # also `weight`

    def checksums(self) -> dict[str, str]:
        """What tells these weights from others in a saved protocol."""
        tables = ((name, table) for name, table in vars(self).items() if table is not None)
        return {name: hashlib.sha256(table.sort(pl.all()).write_csv().encode()).hexdigest() for name, table in tables}


def _resolved(study: Study, rows: pl.DataFrame, option: str, kept: str) -> pl.DataFrame:
    ids = Resolver(study.thesaurus, IdRules(remap=kept == "text")).resolve(rows)
    if ids.height and ids["status"].is_in(OUTSIDE).all():
        raise InputError(
            f"No concept of {option} is in the thesaurus (it has {shorten(ids['cell'][0])}); check the file."
        )
    return rows.rename({"concept": "cell"}).join(ids, on="cell", how="left").select("concept", kept)


def read_weights(study: Study, training: object, information: object) -> Weights:
    training_rows = information_rows = None
    if training is not None:
        (source,) = read_sources(training, "expert", "training", ReadOptions())
        training_rows = _resolved(study, source.annotations.rows, "--training", "text")
    if information is not None:
        information_rows = _resolved(study, read_information(information), "--information", "weight")
    return Weights(training_rows, information_rows)
