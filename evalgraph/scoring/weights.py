"""Outside knowledge of concepts that some measures use: training frequencies and information weights."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import shorten
from evalgraph.ids.resolve import OUTSIDE, IdRules, Resolver
from evalgraph.measures.arrays import Floats
from evalgraph.options.reading import ReadingOptions
from evalgraph.protocol import Protocol
from evalgraph.questions import QuestionError
from evalgraph.scoring.concepts import Concepts
from evalgraph.store.study import Study


@dataclass(frozen=True)
class Weights:
    """Each table has a `concept` column of IRIs."""

    training: pl.DataFrame | None = None  # also `text`; the concept is null for a text without any
    information: pl.DataFrame | None = None  # also `weight`

    def training_frequencies(self, concepts: Concepts) -> tuple[int, Floats] | None:
        """Return the number of training texts, and of those with each concept in use."""
        if self.training is None:
            return None
        concept = concepts.numbers(self.training.unique()["concept"].drop_nulls())
        carrying = np.bincount(concept[concept >= 0], minlength=concepts.iris.len())
        return self.training["text"].n_unique(), carrying.astype(float)

    def information_of_nodes(self, concepts: Concepts) -> Floats | None:
        if self.information is None:
            return None
        node = concepts.node_numbers(self.information["concept"])
        weights = np.zeros(concepts.nodes.len())
        weights[node[node >= 0]] = self.information["weight"].to_numpy()[node >= 0]
        return weights


def _resolved(study: Study, rows: pl.DataFrame, option: str, kept: str) -> pl.DataFrame:
    ids = Resolver(study.thesaurus, IdRules(remap=kept == "text")).resolve(rows)
    if ids.height and ids["status"].is_in(OUTSIDE).all():
        raise InputError(
            f"No concept of {option} is in the thesaurus (it has {shorten(ids['cell'][0])}); check the file."
        )
    return rows.rename({"concept": "cell"}).join(ids, on="cell", how="left").select("concept", kept)


def read_weights(study: Study, protocol: Protocol) -> Weights:
    if protocol.training is None and protocol.information is None:
        return Weights()
    from evalgraph.readers.fields.evidence import Evidence
    from evalgraph.readers.inputs import expand
    from evalgraph.readers.option_use import OptionUse
    from evalgraph.readers.side_tables import read_information
    from evalgraph.readers.sources import SourceReader

    training = information = None
    if protocol.training is not None:
        reader, items = SourceReader("expert", Evidence(), OptionUse(ReadingOptions())), expand(protocol.training)
        if len(items) != 1:
            raise InputError(f"--training takes one file or folder, and this is {len(items)}; join them.")
        try:
            (source,) = reader.read(items[0], "training")
        except QuestionError as error:  # No option of the command is about this file.
            cure = "Give --training a table with only the columns text and concept."
            raise InputError(f"{error.questions[0].heading} {cure}") from None
        training = _resolved(study, source.annotations.rows, "--training", "text")
    if protocol.information is not None:
        information = _resolved(study, read_information(protocol.information), "--information", "weight")
    return Weights(training, information)
