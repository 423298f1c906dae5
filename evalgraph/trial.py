"""A study under one protocol: the store's counts and rows, numbered for the measures."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from evalgraph.annotations import cut
from evalgraph.audit import Audit, Doubt
from evalgraph.concepts import Concepts
from evalgraph.errors import InputError, StoreError
from evalgraph.feedback import listing, plural, shorten
from evalgraph.measures.arrays import Floats, Gold, Integers, Run
from evalgraph.measures.baselines import FREQUENT, NOTHING, predict_frequent, predict_nothing
from evalgraph.numbering import Numbering
from evalgraph.on_demand import OnDemand
from evalgraph.protocol import GOLD_RULES, Protocol
from evalgraph.resolve import OUTSIDE
from evalgraph.store.catalog import RESULTS_TABLE, Entry
from evalgraph.store.counting import COUNT_COLUMNS, Counter, summed
from evalgraph.study import Study
from evalgraph.weights import Weights


def _named(study: Study, role: str, names: tuple[str, ...], option: str) -> tuple[Entry, ...]:
    held = study.catalog.of(role)
    for name in names:
        if name not in (entry.name for entry in held):
            choices = [entry.name for entry in held] + (list(GOLD_RULES) if role == "expert" else [])
            raise InputError(f"{option} {name!r} names no {role}; the choices are {listing(choices, 30)}.")
    return tuple(entry for entry in held if not names or entry.name in names)


def _in_natural_order(texts: pl.DataFrame) -> pl.DataFrame:
    """Sorted by `id`, with t2 before t10."""
    number = pl.col("id").str.extract(r"(\d+)\D*$")
    return texts.sort(pl.col("id").str.replace(r"\d+\D*$", ""), number.str.len_bytes(), "id", "text")


class Trial:
    def __init__(
        self, study: Study, counter: Counter, concepts: Concepts, weights: Weights, may_reuse: bool = False
    ) -> None:
        self.study, self.counter, self.concepts, self.weights = study, counter, concepts, weights
        self.protocol, self._may_reuse = counter.protocol, may_reuse
        self._counts: dict[str, pl.DataFrame] = {}

    @classmethod
    def of(cls, study: Study, protocol: Protocol, weights: Weights) -> "Trial":
        if not study.catalog.of("expert"):
            raise InputError("The store holds no expert to judge by; add one with `evalgraph add expert FILE`.")
        experts = _named(study, "expert", () if protocol.gold in GOLD_RULES else (protocol.gold,), "--gold")
        algorithms = _named(study, "algorithm", protocol.algorithms, "--algorithm")
        counter = Counter(study.snapshot, protocol, experts, algorithms, study.catalog.thesaurus is not None)
        return cls(study, counter, Concepts(study, protocol.roots), weights, may_reuse=study.catalog.has_results)

    def variant(self, experts: tuple[Entry, ...], judged: tuple[Entry, ...], protocol: Protocol) -> "Trial":
        """Other sources, which may be experts, against the gold of other experts."""
        counter = replace(self.counter, protocol=protocol, experts=experts, algorithms=judged)
        return Trial(self.study, counter, self.concepts, self.weights)

    @property
    def algorithms(self) -> tuple[Entry, ...]:
        if not self.counter.algorithms:
            raise InputError("The store holds no algorithm; add one with `evalgraph add algorithm FILE`.")
        return self.counter.algorithms

    @cached_property
    def audit(self) -> Audit:
        return Audit(self.study, list(self.counter.experts))

    @cached_property
    def doubts(self) -> list[Doubt]:
        return self.audit.doubts([*self.counter.experts, *self.counter.algorithms])

    def vet(self) -> list[str]:
        """Refuse what would give meaningless figures, and return the warnings about the rest."""
        for doubt in self.doubts:
            if doubt.fatal:
                raise InputError(doubt.message)
        for source in (*self.counter.experts, *self.counter.algorithms):
            if self.protocol.unknown == "error" and source.sizes["unknownConcepts"]:
                example = self.study.table(source, "ids").filter(pl.col("status").is_in(OUTSIDE))["written"][0]
                raise InputError(
                    f"{source.name} has {plural(source.sizes['unknownConcepts'], 'concept')} outside the thesaurus, "
                    f"such as {shorten(example)}; correct that, or use --unknown count or ignore."
                )
        _ = self.concepts.root_iris
        warnings = [doubt.message for doubt in self.doubts]
        if self.protocol.threshold is not None:
            scores = (
                (entry.name, self.study.table(entry, "annotations")["score"]) for entry in self.counter.algorithms
            )
            if unscored := [name for name, score in scores if score.len() and not score.count()]:
                warnings.append(f"--threshold cuts nothing from {listing(unscored)}, for lack of scores.")
        if self.counter.algorithms and self.protocol.skipped == "count":
            covered = pl.concat(self.study.table(entry, "texts")["text"] for entry in self.algorithms)
            is_covered = self.audit.gold_texts["text"].is_in(covered.implode())
            if 2 * is_covered.sum() < is_covered.len():
                warnings.append(
                    f"The algorithms together cover {is_covered.sum():,} of {plural(is_covered.len(), 'text')} with "
                    "gold, and the rest count as missed; to leave those out, use --skipped ignore."
                )
        return warnings

    @cached_property
    def texts(self) -> pl.DataFrame:
        """The texts that count, in the order of their numbers: `text`, an IRI, and `id`, as written."""
        texts = _in_natural_order(self.counter.texts().to_frame().join(self.audit.gold_texts, on="text"))
        if texts.is_empty():
            raise InputError(f"No text counts under this protocol ({self.protocol}); loosen it.")
        return texts

    @cached_property
    def _text_numbering(self) -> Numbering:
        return Numbering(self.texts["text"])

    def text_numbers(self, iris: pl.Series) -> Integers:
        return self._text_numbering.of(iris)

    @property
    def rivals(self) -> list[str]:
        """Under --skipped ignore, which texts count depends on every algorithm that was selected."""
        return [algorithm.iri for algorithm in self.algorithms] if self.protocol.skipped == "ignore" else []

    @property
    def settings(self) -> str:
        """The protocol, as saved results state it."""
        return json.dumps(self.protocol.settings() | self.weights.checksums())

    def _by_text(self) -> pl.DataFrame:
        """Saved counts are dropped with anything that they rest on, so those still there need no new query."""
        if not self._may_reuse or self.study.snapshot.is_foreign:
            return self.counter.counts("text")
        names = {algorithm.iri: algorithm.name for algorithm in self.algorithms}
        is_wanted = pl.col("algorithm").is_in(list(names)) & (pl.col("rivals").list.join(" ") == " ".join(self.rivals))
        saved = self.study.snapshot.table(RESULTS_TABLE).drop_nulls("text").filter(is_wanted, protocol=self.settings)
        reused = saved.select(pl.col("algorithm").replace(names), "text", *COUNT_COLUMNS)
        others = tuple(algorithm for algorithm in self.algorithms if algorithm.iri not in saved["algorithm"])
        return pl.concat([reused, self.counter.counts("text", others)]) if others else reused

    def counts(self, by: str) -> pl.DataFrame:
        """The store's counts in a stable order, with IRIs for texts and concepts."""
        if by != "text" and self.protocol.concept_count:  # a count that is too small shows only text by text
            self.counts("text")
        if by == "algorithm" and "text" in self._counts:  # the sums of an answer already had
            return summed(self._counts["text"], "algorithm")
        if by not in self._counts:
            expected = len(self.algorithms) * {"algorithm": 1, "text": self.texts.height, "concept": 0}[by]
            counts = self._by_text() if by == "text" else self.counter.counts(by)
            if expected and counts.height != expected:
                raise StoreError(f"The store gave {counts.height:,} rows of counts where {expected:,} are due.")
            if counts["tn"].lt(0).any():
                raise InputError(
                    f"--concept-count {self.protocol.concept_count} is less than the number of concepts in use; "
                    "give the size of the whole thesaurus."
                )
            key = pl.lit(self.text_numbers(counts["text"])) if by == "text" else pl.col(by)
            self._counts[by] = counts.sort("algorithm", key.alias("key"))
        return self._counts[by]

    def _counted(self, name: str, by: str) -> Floats:
        return self.counts(by).filter(algorithm=name).select(COUNT_COLUMNS).cast(pl.Float64).to_numpy().T

    def _training(self) -> tuple[int, Floats] | None:
        training = self.weights.training
        if training is None:
            return None
        concept = self.concepts.numbers(training.unique()["concept"].drop_nulls())
        carrying = np.bincount(concept[concept >= 0], minlength=self.concepts.iris.len())
        return training["text"].n_unique(), carrying.astype(float)

    def _information(self) -> Floats | None:
        information = self.weights.information
        if information is None:
            return None
        node = self.concepts.node_numbers(information["concept"])
        weights = np.zeros(self.concepts.nodes.len())
        weights[node[node >= 0]] = information["weight"].to_numpy()[node >= 0]
        return weights

    @cached_property
    def gold(self) -> Gold:
        pairs = self.counter.gold()
        text, concept = self.text_numbers(pairs["text"]), self.concepts.numbers(pairs["concept"])
        order = np.lexsort((concept, text))
        concepts = self.concepts
        return Gold(
            self.texts.height,
            concepts.known,
            self.counter.concept_count(),
            text[order],
            concept[order],
            self.protocol.rules,
            lambda: concepts.hierarchy,
            self._training(),
            self._information(),
        )

    def run(self, source: Entry) -> Run:
        """A source's ranked rows. They come from its kept table, and must agree with the store's counts."""
        rows = cut(self.study.table(source, "annotations"), self.protocol)
        text = self.text_numbers(rows["text"])
        order = np.argsort(text, kind="stable")[np.count_nonzero(text < 0) :]
        rows = rows[order]
        concept, counted = self.concepts.numbers(rows["concept"]), partial(self._counted, source.name)
        run = Run(self.gold, text[order], concept, rows["score"].to_numpy(), rows["rank"].to_numpy(), counted)
        if not np.array_equal(run.by_text, run.tally_by_text(), equal_nan=True):
            raise StoreError(
                f"The store's counts for {source.name} disagree with its kept rows, so its graph was changed "
                "from outside or the engine miscounts; remove it and add it again."
            )
        return run

    @property
    def keeps_predictions(self) -> bool:
        """False where the study is too large for this process, which then takes one algorithm at a time."""
        return not self.study.snapshot.is_sharded

    @cached_property
    def _runs(self) -> Mapping[str, Run]:
        sources = {source.name: source for source in self.algorithms}
        return OnDemand(sources, lambda name: self.run(sources[name]), self.keeps_predictions)

    @cached_property
    def baselines(self) -> dict[str, Run]:
        return {NOTHING: predict_nothing(self.gold), FREQUENT: predict_frequent(self.gold, self.protocol.top)}

    def runs(self, baselines: bool = False) -> Mapping[str, Run]:
        if not baselines:
            return self._runs
        return OnDemand([*self._runs, *self.baselines], lambda name: self.baselines.get(name) or self._runs[name])
