"""The `advise` tables for one algorithm of a study."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from evalgraph.analysis.advice.changes import FOLDS, Change, changes_of
from evalgraph.analysis.advice.exclusion import Exclusion, RolledExclusion
from evalgraph.analysis.advice.how import Advised, commands, python_calls
from evalgraph.analysis.advice.recipes import Material, Recipe
from evalgraph.analysis.advice.worth import worth
from evalgraph.analysis.comparison import Comparison
from evalgraph.analysis.frames import table
from evalgraph.errors import InputError
from evalgraph.feedback import listing
from evalgraph.lazy_mapping import LazyMapping
from evalgraph.measures.arrays import Run
from evalgraph.measures.power import texts_needed
from evalgraph.measures.registry import measure_named
from evalgraph.options.report import ReportOptions
from evalgraph.protocol import Argument, Cut
from evalgraph.rdf.iris import shown_concepts
from evalgraph.scoring.scored_study import ScoredStudy

USUAL_DIFFERENCE = 0.02


def _material(scored: ScoredStudy) -> Material:
    setup, protocol, sources = scored.setup, scored.protocol, {one.name: one for one in scored.algorithms}
    cuts = {name: setup.cut_of(source) for name, source in sources.items()}

    def uncut(name: str) -> Run:
        return scored.runs()[name] if cuts[name] == Cut() else scored.arrays.of_rows(sources[name], Cut())

    return Material(
        scored.gold,
        LazyMapping(sources, uncut, scored.keeps_predictions),
        scored.repeats,
        cuts,
        {name: replace(setup, tuned={}).cut_of(source) for name, source in sources.items()},
        Cut(protocol.threshold.general, protocol.top.general),
        protocol.tuned_cut,
        scored.arrays.with_judgements,
        RolledExclusion(scored.arrays, scored.unrolled) if scored.unrolled else Exclusion(scored.concepts.iris),
        scored.level.has_concepts,
        not scored.why_not_combined,
        protocol.tune,
        _material(scored.tuning) if scored.tuning else None,
        shown_concepts(scored.concepts.iris).rank(descending=True).to_numpy() if protocol.rules.ties_by_id else None,
        setup.in_open_order,
    )


class Advice:
    def __init__(
        self, scored: ScoredStudy, comparison: Comparison, algorithm: str | None, usual: ReportOptions
    ) -> None:
        """`usual` has the measure that a command or call would go by, if it named none."""
        self._usual = usual
        self._scored, self._comparison, self.measure = scored, comparison, comparison.measure
        self.leader = comparison.standings[0][1]
        if algorithm is not None and algorithm not in scored.repeats:
            raise InputError(f"{algorithm!r} names no algorithm; the choices are {listing(scored.repeats, 30)}.")
        self.algorithm = self.leader if algorithm is None else algorithm

    @property
    def obstacle(self) -> str | None:
        """Return why no change can be tried, or None."""
        if self._scored.gold.text_count < (2 if self._scored.tuning else 2 * FOLDS):
            return f"A change is chosen on some texts and scored on others, which takes {2 * FOLDS} texts or more."
        runs = (self._scored.runs()[name] for name in self._scored.repeats[self.algorithm])
        estimates = list(map(self.measure.of, runs))
        if self.measure.declared.takes_spans or not all(one.combine and not math.isnan(one.value) for one in estimates):
            return f"The gain of a change cannot be tested by {self.measure}; rank by a measure such as f1."
        return None

    @cached_property
    def changes(self) -> list[Change]:
        if self.obstacle:
            raise InputError(self.obstacle)
        return changes_of(_material(self._scored), self.algorithm, self.measure, self._comparison.seed)

    @property
    def best(self) -> Change | None:
        """Return the change that helps most. Of equal ones that is the first, which is the simplest."""
        helping = (one for one in self.changes if one.helps)
        return max(helping, key=lambda one: round(self.measure.sign * one.after, 12), default=None)

    def table(self, context: Sequence[Argument] | None) -> pl.DataFrame:
        """`context` gives another command the same study and protocol. Without one, `how` is in Python."""
        measure, protocol = self.measure, self._scored.protocol
        is_named = measure.name != "f1" or self._usual.rank_by or self._usual.average
        is_averaged_otherwise = measure != measure_named(measure.name, None, protocol.rules) or self._usual.average
        chosen = {"rank_by": is_named and measure.name, "average": is_averaged_otherwise and measure.average}
        ranked_by = {name: value for name, value in chosen.items() if value}
        spelt = python_calls if context is None else partial(commands, context)

        def how(change: str, recipe: Recipe) -> str | None:
            return None if recipe == Recipe() else spelt(Advised(self.algorithm, change, recipe, protocol, ranked_by))

        rows = ((self.algorithm, name, *figures, how(name, recipe)) for name, recipe, *figures in self.changes)
        floats = dict.fromkeys(("before", "after", "low", "high"), float)
        return table(rows, algorithm=str, change=str, **floats, helps=bool, how=str)

    def excluded(self) -> pl.DataFrame:
        """Return the advised concepts with their hits and false alarms, after those that are excluded already."""
        scored = self._scored
        scored.level.require("--show exclude", "concepts")
        numbers = sorted(next(one for one in self.changes if one.name == "exclude").recipe.excluded)
        material = _material(scored.tuning or scored)
        _, concept, hit, alarm = material.outcomes(self.algorithm)
        iris = material.exclusion.iris
        tp, fp = (np.bincount(concept[rows], minlength=iris.len())[numbers] for rows in (hit, alarm))
        found = iris.gather(numbers).to_frame().with_columns(tp=tp, fp=fp)
        earlier = [] if scored.setup.files.exclude is None else [scored.setup.files.exclude]
        rows = pl.concat([*earlier, found.sort(-pl.col("fp"), "concept")], how="diagonal")
        return scored.stored.describe(rows["concept"]).select("iri", "concept", "label").hstack(rows.select("tp", "fp"))

    def worth(self) -> pl.DataFrame:
        return worth(self._scored.cut_by(self.measure), self.algorithm)

    def texts_needed(self, difference: float) -> pl.DataFrame:
        """Return a row for each algorithm that ties with the leader, or else for the one that was asked about."""
        if not 0 < difference < math.inf:
            raise InputError(f"--difference cannot be {difference}: give a number above 0.")
        comparison, texts = self._comparison, self._scored.gold.text_count
        rivals = comparison.tied_with_leader if self.algorithm == self.leader else [self.algorithm]
        least = {name: comparison.least_difference(self.leader, name) for name in rivals}
        rows = (
            (name, self.leader, difference, texts, texts_needed(texts, own, difference), own)
            for name, own in least.items()
        )
        return table(rows, algorithm=str, leader=str, difference=float, texts=int, needed=int, least=float)
