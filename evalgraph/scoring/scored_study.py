"""A study under one protocol. It only puts this package's parts together, each when it is first needed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import note, plural, shorten, warn
from evalgraph.ids.resolve import resolve_written
from evalgraph.ingest.audit import Audit
from evalgraph.lazy_mapping import LazyMapping
from evalgraph.levels import Level
from evalgraph.measures.arrays import Gold, Run
from evalgraph.measures.baselines import NOTHING, predict_nothing
from evalgraph.measures.declaration import Measure
from evalgraph.measures.error_kinds import errors_of_run
from evalgraph.protocol import Protocol
from evalgraph.rdf.iris import shown_concept
from evalgraph.scoring.checks import Caveats, chosen_sources, doubts_about
from evalgraph.scoring.concept_files import ConceptFiles
from evalgraph.scoring.concepts import AnyConcept, Concepts
from evalgraph.scoring.counts import Counts
from evalgraph.scoring.coverage import Coverage
from evalgraph.scoring.cuts import graded_out
from evalgraph.scoring.failures import Failures
from evalgraph.scoring.judging import unfairly_judged
from evalgraph.scoring.mentions import unlinked_gold
from evalgraph.scoring.places import Places, places_of
from evalgraph.scoring.queries import Queries
from evalgraph.scoring.repeats import Repeats
from evalgraph.scoring.reuse import ResultsKey
from evalgraph.scoring.rewriting import Unrolled, as_scored
from evalgraph.scoring.runs import Runs, checked
from evalgraph.scoring.selection import Selection, selections
from evalgraph.scoring.setup import Setup
from evalgraph.scoring.spanless import Spanless
from evalgraph.scoring.texts import Texts
from evalgraph.scoring.tuning import gerbils_thresholds, tuned_cuts
from evalgraph.scoring.weights import Weights, read_weights
from evalgraph.scoring.within import within_of
from evalgraph.store.catalog import Entry
from evalgraph.store.study import Study

MOST_KEPT_PREDICTIONS = 10_000_000


def _concepts_of(study: Study, protocol: Protocol) -> Concepts:
    return (Concepts if protocol.level.has_concepts else AnyConcept)(study, protocol)


@dataclass(frozen=True, eq=False)
class ScoredStudy:
    stored: Study
    study: Study  # as the protocol compares it, which is mostly as it is stored
    setup: Setup
    concepts: Concepts
    weights: Weights
    left_out: pl.Series | None = None  # the experts' texts that --where, --tune-on and --failed keep from being scored
    unrolled: Unrolled | None = None  # under --roll-up
    tuning: "ScoredStudy | None" = None  # the same on the texts of --tune-on
    is_variant: bool = False
    cut: Measure | None = None  # Each algorithm's run holds only the predictions that this measure counts.

    def cut_by(self, measure: Measure) -> "ScoredStudy":
        """Return this study with the cut that a measure makes, such as `f1@5` or `cv_f1`, applied to every run."""
        return replace(self, cut=measure, is_variant=True) if measure.cuts else self

    def _after_cut(self, run: Run) -> Run:
        return self.cut.seen(run) if self.cut else run

    def variant(self, experts: tuple[Entry, ...], judged: tuple[Entry, ...], protocol: Protocol) -> "ScoredStudy":
        """Return a copy that scores the `judged` sources, which may be experts, against these `experts`.

        A study may have hundreds of these, so they are counted on the kept rows alone.
        """
        setup = replace(self.setup, protocol=protocol, experts=experts, algorithms=judged)
        return replace(self, setup=setup, is_variant=True)

    def judged(self, judged: bool) -> "ScoredStudy":
        """Return this study with the gold corrected by the judgements, or as the experts left it."""
        if judged == self.protocol.judged:
            return self
        return self.variant(self.setup.experts, self.setup.algorithms, replace(self.protocol, judged=judged))

    def at_level(self, level: Level) -> "ScoredStudy":
        """Return this study at another level, with exact matching."""
        if level == self.level:
            return self
        plain = dict.fromkeys(("match", "slack", "several", "unlinked", "spanless", "concept_count", "judged"))
        protocol = Protocol.among(vars(self.protocol) | plain | {"level": level})
        other = self.variant(self.setup.experts, self.setup.algorithms, protocol)
        return replace(other, concepts=_concepts_of(self.study, protocol))

    @property
    def tuning_texts(self) -> int:
        return len(self.tuning.texts) if self.tuning else 0

    @property
    def protocol(self) -> Protocol:
        return self.setup.protocol

    @property
    def level(self) -> Level:
        return self.protocol.level

    @property
    def places(self) -> Places:
        return places_of(self.study, self.setup)

    def why_no_query(self, by: str) -> str | None:
        """Return why no query on the store's own graphs gives these counts, or None if one does."""
        if self.study.engine is not self.stored.engine:
            return "this protocol changes the rows, so it is counted on graphs of its own."
        return self.queries.why_not(by)

    @property
    def queries(self) -> Queries:
        return Queries(self.study, self.setup)

    @property
    def algorithms(self) -> tuple[Entry, ...]:
        if not self.setup.algorithms:
            raise InputError("The store holds no algorithm; add one with `evalgraph add algorithm FILE`.")
        return self.setup.algorithms

    @cached_property
    def repeats(self) -> Repeats:
        return Repeats.of(self.setup.algorithms)

    def repeats_with(self, baselines: bool) -> Repeats:
        return self.repeats.with_single(self.baselines if baselines else ())

    @property
    def key(self) -> ResultsKey:
        return ResultsKey.of(self.study, self.setup, self.weights)

    @cached_property
    def audit(self) -> Audit:
        return Audit(self.stored, list(self.setup.experts), self.left_out)

    @cached_property
    def findings(self) -> pl.DataFrame:
        return self.audit.details([*self.setup.experts, *self.algorithms])

    @cached_property
    def caveats(self) -> Caveats:
        caveats = doubts_about(self.stored, self.setup, self.audit)
        if self.protocol.judged:
            unjudged = self.judged(False).at_level(Level.TEXT).arrays
            unfair = unfairly_judged(unjudged, [one.name for one in self.setup.algorithms])
            caveats.warnings.extend(filter(None, [unfair]))
        return caveats

    @cached_property
    def texts(self) -> Texts:
        return Texts(self.queries, self.audit.gold_texts)

    @cached_property
    def unlinked(self) -> tuple[int, int]:
        """Return how many of the experts' mentions are left out for having no concept, and how many there are."""
        return unlinked_gold(self.study, self.setup.experts * self.level.has_concepts, self.texts)

    @cached_property
    def unlinked_in_words(self) -> str:
        """Return a clause if the protocol leaves out gold mentions that have no concept, and else an empty string."""
        unlinked, mentions = self.unlinked
        if not unlinked:
            return ""
        cure = self.level.words.counting_unlinked
        verbs = "has no concept and is" if unlinked == 1 else "have no concept and are"
        return f"{unlinked:,} of {plural(mentions, 'gold mention')} {verbs} left out; {cure} scores them"

    @cached_property
    def roll_up_in_words(self) -> str:
        """Return a sentence if a roll-up's file has no place for some of the experts' concepts."""
        if self.setup.files.roll_up is None:
            return ""
        before, after = (
            pl.concat(study.table(one, "ids").drop_nulls("concept") for one in self.setup.experts)
            for study in (self.stored, self.study)
        )
        lost = before.join(after, on="cell", how="anti")
        if lost.is_empty():
            return ""
        concepts = f"{lost['concept'].n_unique():,} of the experts' {plural(before['concept'].n_unique(), 'concept')}"
        return f"The roll-up has no place for {concepts}, such as {shorten(lost['written'][0])}, and leaves them out."

    @property
    def why_not_combined(self) -> str | None:
        """Return why the rolled-up picks, if they were written to a file, would change again under this protocol."""
        files = self.setup.files
        if self.protocol.roll_up is None:
            return None
        picks = pl.concat(self.study.table(one, "ids")["concept"] for one in self.algorithms)
        changes = {"--exclude would then drop": files.exclude, "the crosswalk would map again": files.moved}
        for words, changed in changes.items():
            if changed is not None and (again := changed.filter(pl.col("concept").is_in(picks.implode()))).height:
                example = shorten(shown_concept(again["concept"][0]))
                return f"Picks roll up to {example}, which {words} in the combined file; combine without --roll-up."
        targets = picks.filter(picks.is_in(files.targets)).unique().sort()
        read_back = resolve_written(self.stored.thesaurus, "<" + targets + ">", "The crosswalk")
        if (misread := read_back.filter(pl.col("cell") != "<" + pl.col("concept") + ">")).height:
            own, other = (shorten(shown_concept(misread[0, name].strip("<>"))) for name in ("cell", "concept"))
            return (
                f"Picks roll up to {own}, which the thesaurus takes for {other}; rename that target in the crosswalk."
            )
        return None

    @property
    def lacks_concept_count(self) -> bool:
        """Whether a thesaurus or --concept-count would give the true negatives that are now undefined."""
        return self.gold.concept_count is None and not self.level.why_not("true negatives")

    @cached_property
    def gaps_in_words(self) -> str:
        """Return what became of failed texts and of concepts without a span, or an empty string if there are none."""
        given = self.stored, self.protocol, self.setup.experts, self.setup.algorithms
        return " ".join(filter(None, (kind(*given).in_words() for kind in (Failures, Spanless))))

    @cached_property
    def coverage(self) -> Coverage:
        return Coverage.of(self.study, self.repeats, self.texts)

    @cached_property
    def arrays(self) -> Runs:
        self.places.require(self.setup.sources)
        return Runs(self.study, self.setup, self.texts, self.concepts, self.weights, self.places)

    @cached_property
    def counts(self) -> Counts:
        _ = self.algorithms
        return Counts(self.queries, self.texts, self.key, self.arrays.counts_of_rows)

    @property
    def gold(self) -> Gold:
        return self.arrays.gold

    @cached_property
    def _as_mentions(self) -> Runs:
        other = self.at_level(Level.MENTION)
        return Runs(self.study, other.setup, self.texts, other.concepts, self.weights, other.places)

    def run(self, source: Entry) -> Run:
        """Return a source's run, after checking its rows against the store's counts."""
        has_all_mentions = self.level.has_spans and not self.level.is_on_gold_spans
        as_mentions = None if has_all_mentions else lambda: self._as_mentions.of_rows(source)
        is_counted = not (self.is_variant or self.queries.why_not("text"))
        counted = partial(self.counts.of_algorithm, source.name) if is_counted else None
        run = checked(source.name, replace(self.arrays.of_rows(source), counted=counted, as_mentions=as_mentions))
        return self._after_cut(run) if source.role == "algorithm" else run

    @property
    def keeps_predictions(self) -> bool:
        """Whether all runs are cached. A study too large for that loads one algorithm at a time."""
        return self.prediction_count <= MOST_KEPT_PREDICTIONS

    @property
    def prediction_count(self) -> int:
        """The algorithms' annotations or mentions before any cut, which is what the cost of scoring goes by."""
        return sum(max(one.sizes["annotations"], one.sizes.get("spans", 0)) for one in self.setup.algorithms)

    @cached_property
    def _runs(self) -> Mapping[str, Run]:
        sources = {source.name: source for source in self.algorithms}
        return LazyMapping(sources, lambda name: self.run(sources[name]), self.keeps_predictions)

    def errors(self, run: Run, relatives_only: bool = True) -> pl.DataFrame:
        return errors_of_run(run, self.concepts.described["retired"].to_numpy(), relatives_only)

    @cached_property
    def baselines(self) -> dict[str, Run]:
        guesses = {name: self.arrays.with_judgements(run) for name, run in self.places.guesses(self.gold).items()}
        return {NOTHING: predict_nothing(self.gold)} | {name: self._after_cut(run) for name, run in guesses.items()}

    def runs(self, baselines: bool = False) -> Mapping[str, Run]:
        if not baselines:
            return self._runs
        return LazyMapping([*self._runs, *self.baselines], lambda name: self.baselines.get(name) or self._runs[name])


def _refuse_small_concept_count(scored: ScoredStudy) -> None:
    if (given := scored.protocol.concept_count) is None or given >= (known := scored.concepts.known).sum():
        return
    in_use = np.zeros(len(known), bool)
    in_use[scored.gold.concept] = True
    for algorithm in scored.setup.algorithms:
        in_use[scored.arrays.of_rows(algorithm).concept] = True
    if given < (count := int((in_use & known).sum())):
        raise InputError(
            f"--concept-count {given} is less than the number of concepts in use ({count:,}); "
            "give the size of the whole thesaurus."
        )


def _untuned(stored: Study, protocol: Protocol) -> tuple[ScoredStudy, Selection | None]:
    """Also return the texts that --tune-on holds out."""
    experts, algorithms = chosen_sources(stored, protocol)
    files = ConceptFiles.of(stored, protocol)
    study, weights, unrolled = as_scored(stored, protocol, experts, files, read_weights(stored, protocol))
    concepts = _concepts_of(study, protocol)
    within = within_of(study, protocol, concepts)
    selection, development, left_out = selections(study, protocol, experts + algorithms)
    judges = tuple(study.catalog.of("judgements"))
    low = graded_out(study, experts, protocol)
    setup = Setup(protocol, experts, algorithms, within, selection, low, judges=judges, files=files)
    _ = concepts.root_iris  # Raise for a bad --root before any warning is printed.
    return ScoredStudy(stored, study, setup, concepts, weights, left_out, unrolled), development


def under_protocol(stored: Study, protocol: Protocol) -> ScoredStudy:
    """Choose the study's sources, texts and cuts. `score` also checks it."""
    scored, development = _untuned(stored, protocol)
    if not protocol.tuned_cut:
        return scored
    doubts_about(stored, scored.setup, scored.audit)  # A refusal goes before any remark about the tuning.
    if development:
        tuning = replace(scored, setup=replace(scored.setup, selection=development))
        setup = replace(scored.setup, tuned=tuned_cuts(tuning.arrays))
        tuning = replace(tuning, setup=replace(setup, selection=development), is_variant=True)
        return replace(scored, setup=setup, tuning=tuning)
    with_unlinked = scored
    if protocol.level.has_links and not protocol.within:
        with_unlinked, _ = _untuned(stored, replace(protocol, unlinked="count"))
    return replace(scored, setup=replace(scored.setup, tuned=gerbils_thresholds(with_unlinked.arrays, scored.arrays)))


def score(study: Study, protocol: Protocol) -> ScoredStudy:
    """Check the study against the protocol, and say what puts the figures in doubt."""
    scored = under_protocol(study, protocol)
    warnings = scored.caveats.warnings
    _refuse_small_concept_count(scored)
    if scored.setup.selection:
        tuned = f", with cuts tuned on {plural(scored.tuning_texts, 'other')}" * bool(protocol.tune_on)
        note(f"Scoring {len(scored.texts):,} of {plural(scored.audit.gold_texts.height, 'text')}{tuned}.")
    for sentence in filter(None, (scored.gaps_in_words, scored.roll_up_in_words)):
        note(sentence)
    for message in warnings:
        warn(message)
    if protocol.level.why_not("true negatives"):
        note(f"At --level {protocol.level} there are no true negatives, so TN, accuracy and their like are undefined.")
    if protocol.convention:
        note(f"Convention {protocol.convention}: {protocol.rules.changes}.")
    return scored
