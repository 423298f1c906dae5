"""The gold and each source's predictions, as the arrays that measures take."""

from functools import partial

import numpy as np
import polars as pl

from evalgraph.errors import StoreError
from evalgraph.measures.arrays import Gold, Run
from evalgraph.scoring.concepts import Concepts
from evalgraph.scoring.counting import Counter
from evalgraph.scoring.counts import Counts
from evalgraph.scoring.texts import Texts
from evalgraph.scoring.weights import Weights


def gold_of(counter: Counter, texts: Texts, concepts: Concepts, weights: Weights) -> Gold:
    pairs = counter.gold()
    text, concept = texts.numbers(pairs["text"]), concepts.numbers(pairs["concept"])
    order = np.lexsort((concept, text))
    return Gold(
        len(texts),
        concepts.known,
        counter.concept_count(),
        text[order],
        concept[order],
        counter.protocol.rules,
        lambda: concepts.hierarchy,
        weights.training_frequencies(concepts),
        weights.information_of_nodes(concepts),
    )


def run_of(name: str, rows: pl.DataFrame, gold: Gold, texts: Texts, concepts: Concepts, counts: Counts) -> Run:
    """The ranked rows come from a kept table, and must agree with the store's counts."""
    text = texts.numbers(rows["text"])
    order = np.argsort(text, kind="stable")[np.count_nonzero(text < 0) :]
    rows = rows[order]
    concept, counted = concepts.numbers(rows["concept"]), partial(counts.of_algorithm, name)
    run = Run(gold, text[order], concept, rows["score"].to_numpy(), rows["rank"].to_numpy(), counted)
    if not np.array_equal(run.by_text, run.tally_by_text(), equal_nan=True):
        raise StoreError(
            f"The store's counts for {name} disagree with its kept rows, so its graph was changed "
            "from outside or the engine miscounts; remove it and add it again."
        )
    return run
