"""A study under one protocol. It only puts this package's parts together, each when it is first needed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evalgraph.errors import InputError
from evalgraph.feedback import note, warn
from evalgraph.ingest.audit import Audit
from evalgraph.lazy_mapping import LazyMapping
from evalgraph.measures.arrays import Gold, Run
from evalgraph.measures.baselines import FREQUENT, NOTHING, predict_frequent, predict_nothing
from evalgraph.protocol import Protocol
from evalgraph.scoring.checks import chosen_sources, doubts_about
from evalgraph.scoring.concepts import Concepts
from evalgraph.scoring.counting import Counter
from evalgraph.scoring.counts import Counts
from evalgraph.scoring.cuts import cut
from evalgraph.scoring.reuse import ResultsKey
from evalgraph.scoring.runs import gold_of, run_of
from evalgraph.scoring.texts import Texts
from evalgraph.scoring.weights import Weights, read_weights
from evalgraph.store.catalog import Entry
from evalgraph.store.study import Study


@dataclass(frozen=True, eq=False)
class ScoredStudy:
    study: Study
    counter: Counter
    concepts: Concepts
    weights: Weights
    may_reuse: bool = False

    def variant(self, experts: tuple[Entry, ...], judged: tuple[Entry, ...], protocol: Protocol) -> "ScoredStudy":
        """Other sources, which may be experts, against the gold of other experts."""
        counter = replace(self.counter, protocol=protocol, experts=experts, algorithms=judged)
        return replace(self, counter=counter, may_reuse=False)

    @property
    def protocol(self) -> Protocol:
        return self.counter.protocol

    @property
    def algorithms(self) -> tuple[Entry, ...]:
        if not self.counter.algorithms:
            raise InputError("The store holds no algorithm; add one with `evalgraph add algorithm FILE`.")
        return self.counter.algorithms

    @property
    def key(self) -> ResultsKey:
        return ResultsKey.of(self.counter, self.weights)

    @cached_property
    def audit(self) -> Audit:
        return Audit(self.study, list(self.counter.experts))

    @cached_property
    def doubts(self) -> list[str]:
        return doubts_about(self.study, self.counter, self.audit)

    @cached_property
    def texts(self) -> Texts:
        return Texts(self.counter, self.audit.gold_texts)

    @cached_property
    def counts(self) -> Counts:
        _ = self.algorithms
        return Counts(self.counter, self.texts, self.key if self.may_reuse else None)

    @cached_property
    def gold(self) -> Gold:
        return gold_of(self.counter, self.texts, self.concepts, self.weights)

    def run(self, source: Entry) -> Run:
        rows = cut(self.study.table(source, "annotations"), self.protocol)
        return run_of(source.name, rows, self.gold, self.texts, self.concepts, self.counts)

    @property
    def keeps_predictions(self) -> bool:
        """False where the study is too large for this process, which then takes one algorithm at a time."""
        return not self.study.snapshot.is_sharded

    @cached_property
    def _runs(self) -> Mapping[str, Run]:
        sources = {source.name: source for source in self.algorithms}
        return LazyMapping(sources, lambda name: self.run(sources[name]), self.keeps_predictions)

    @cached_property
    def baselines(self) -> dict[str, Run]:
        return {NOTHING: predict_nothing(self.gold), FREQUENT: predict_frequent(self.gold, self.protocol.top)}

    def runs(self, baselines: bool = False) -> Mapping[str, Run]:
        if not baselines:
            return self._runs
        return LazyMapping([*self._runs, *self.baselines], lambda name: self.baselines.get(name) or self._runs[name])


def _refuse_small_concept_count(scored: ScoredStudy) -> None:
    if (given := scored.protocol.concept_count) is None or given >= (known := scored.concepts.known).sum():
        return
    in_use = np.zeros(len(known), bool)
    in_use[scored.gold.concept] = True
    for algorithm in scored.counter.algorithms:
        rows = cut(scored.study.table(algorithm, "annotations"), scored.protocol)
        in_use[scored.concepts.numbers(rows["concept"])[scored.texts.numbers(rows["text"]) >= 0]] = True
    if given < (count := int((in_use & known).sum())):
        raise InputError(
            f"--concept-count {given} is less than the number of concepts in use ({count:,}); "
            "give the size of the whole thesaurus."
        )


def score(study: Study, protocol: Protocol) -> ScoredStudy:
    """Check the study against the protocol, and say what puts the figures in doubt."""
    weights = read_weights(study, protocol)
    experts, algorithms = chosen_sources(study, protocol)
    counter = Counter(study.snapshot, protocol, experts, algorithms, study.catalog.thesaurus is not None)
    may_reuse = study.catalog.has_results and not study.snapshot.is_foreign
    scored = ScoredStudy(study, counter, Concepts(study, protocol), weights, may_reuse)
    doubts, _ = scored.doubts, scored.concepts.root_iris  # either may refuse, which goes before any warning
    _refuse_small_concept_count(scored)
    for message in doubts:
        warn(message)
    if protocol.convention:
        note(f"Convention {protocol.convention}: {protocol.rules.changes}.")
    return scored
