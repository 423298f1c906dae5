"""The figures that several of a report's sections draw on, each computed once."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from evalgraph.analysis import agreement
from evalgraph.analysis.advice.advising import Advice
from evalgraph.analysis.branch_findings import BranchFindings, branch_findings
from evalgraph.analysis.breakdowns import branches
from evalgraph.analysis.comparison import Comparison
from evalgraph.analysis.costs import costs_at, hull_points
from evalgraph.analysis.curves import hulls_of
from evalgraph.analysis.depths import f1_by_depth
from evalgraph.analysis.errors import NOTHING_NEAR, Errors
from evalgraph.charts.series import Series
from evalgraph.ingest.audit import summarised
from evalgraph.lazy_mapping import LazyMapping
from evalgraph.measures.arrays import Integers, Run
from evalgraph.measures.baselines import FREQUENT, NOTHING
from evalgraph.measures.curves import Curve
from evalgraph.measures.declaration import Measure
from evalgraph.measures.registry import measure_named
from evalgraph.options.report import ReportOptions
from evalgraph.protocol import Argument
from evalgraph.report.breakdowns import GROUPS_SHOWN, Breakdown, breakdowns
from evalgraph.scoring.repeats import Repeats
from evalgraph.scoring.scored_study import ScoredStudy

MOST_SHOWN = 50  # algorithms in the matrix of pairs and in the curves, which more would make unreadable
STEPS = {"finding": ["boundary", "spurious", "missed"], "linking": ["wrong-concept"], "both": ["both"]}
_USUAL_RATIOS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100)
BASELINE_NAMES = {NOTHING: "predicts nothing", FREQUENT: "most frequent concepts"}


@dataclass
class ReportData:
    uncut: ScoredStudy  # for what ranges over cuts, and for the ranking's measure, which makes its own
    comparison: Comparison
    options: ReportOptions
    design_choices: pl.DataFrame | None = None
    is_served: bool = False
    overview: str | None = None  # the address of the page that has this dataset beside others
    arguments: list[Argument] | None = None  # what gives a command this study and protocol

    @cached_property
    def scored(self) -> ScoredStudy:
        """Return the study at the cut that the ranking makes. Every count in the report comes from this."""
        return self.uncut.cut_by(self.comparison.measure)

    @cached_property
    def unjudged(self) -> ScoredStudy:
        """Return `scored` with the gold as the experts left it."""
        return self.scored.judged(False)

    def measure(self, spelling: str, average: str = "micro") -> Measure:
        return measure_named(spelling, average, self.scored.protocol.rules)

    @cached_property
    def ranking(self) -> pl.DataFrame:
        return self.comparison.ranking(baselines=True)

    @cached_property
    def series(self) -> dict[str, Series]:
        """The algorithms, best first."""
        names = (name for name in self.ranking["algorithm"] if name not in BASELINE_NAMES)
        return {name: Series(name, index) for index, name in enumerate(names)}

    @cached_property
    def repeats(self) -> Repeats:
        """Return each algorithm's repeats, the best algorithm first."""
        return Repeats({name: self.scored.repeats[name] for name in self.series})

    @cached_property
    def series_of(self) -> dict[str, Series]:
        """Map each run's name to the series of its algorithm."""
        return {run: self.series[name] for name, own in self.repeats.items() for run in own}

    @cached_property
    def runs(self) -> Mapping[str, Run]:
        return LazyMapping(self.series_of, self.scored.runs().__getitem__)

    @cached_property
    def uncut_runs(self) -> Mapping[str, Run]:
        return LazyMapping(self.series_of, self.uncut.runs().__getitem__)

    @property
    def summed(self) -> str:
        return f"Summed over all algorithms{self.scored.repeats.words(' and their repeats')}."

    @property
    def cut_words(self) -> str:
        """Return a phrase for the predictions that the ranking's measure counts, or "" if it counts all."""
        measure, place = self.comparison.measure, self.scored.level.place
        first = f"among the first {measure.k} on each {place}" * bool(measure.k)
        return " and ".join(filter(None, (first, measure.declared.cut_in_words)))

    @property
    def is_tested(self) -> bool:
        return self.comparison.has_test

    @cached_property
    def hulls(self) -> dict[str, Curve]:
        return hulls_of(self.uncut_runs)

    @cached_property
    def cost_points(self) -> pl.DataFrame:
        """The algorithms are in the study's order, so that ties come as `costs --ratio` lists them."""
        return hull_points({name: self.hulls[name] for name in self.uncut.runs()})

    @cached_property
    def usual_costs(self) -> dict[float, pl.DataFrame]:
        return {ratio: costs_at(self.cost_points, ratio) for ratio in _USUAL_RATIOS}

    @cached_property
    def errors(self) -> Errors:
        return Errors(self.scored)

    @cached_property
    def leaders_errors(self) -> pl.DataFrame:
        """Return the leading algorithm's errors, over all its repeats."""
        return pl.concat(self.errors.by_algorithm[run] for run in next(iter(self.repeats.values())))

    @cached_property
    def breakdowns(self) -> list[Breakdown]:
        return list(breakdowns(self.scored))

    @cached_property
    def branches(self) -> tuple[pl.Series, Integers]:
        """Return `Errors.top_branches` with the branches of fewest errors merged into one."""
        names, home = self.errors.top_branches
        sides = self.branch_pairs.unpivot(["gold", "predicted"], index="count").filter(pl.col("value") != NOTHING_NEAR)
        totals = sides.group_by("value", maintain_order=True).agg(pl.col("count").sum())
        shown = totals.sort("count", descending=True, maintain_order=True)["value"].to_list()
        if len(shown) > GROUPS_SHOWN + 1:
            shown[GROUPS_SHOWN:] = [f"({len(shown) - GROUPS_SHOWN:,} more)"]
        places = {name: place for place, name in enumerate([*shown, NOTHING_NEAR])}
        merged = np.array([places.get(name, max(len(shown) - 1, 0)) for name in names], np.int32)
        return pl.Series(list(places)), merged[home]

    @cached_property
    def advice(self) -> Advice:
        return Advice(self.uncut, self.comparison, None, self.options)

    @cached_property
    def leaders_f1(self) -> float:
        f1 = self.measure("f1")
        return self.repeats.figure(next(iter(self.series)), lambda run: f1.of(self.runs[run])).value

    @cached_property
    def branch_findings(self) -> BranchFindings:
        if self.scored.concepts.hierarchy is None:
            return BranchFindings()
        return branch_findings(self.runs, self.repeats, branches(self.scored), self.leaders_f1)

    @cached_property
    def by_depth(self) -> pl.DataFrame | None:
        return f1_by_depth(self.scored)

    @cached_property
    def branch_pairs(self) -> pl.DataFrame:
        return self.errors.branches()

    @cached_property
    def kinds(self) -> pl.DataFrame:
        return self.errors.kinds()

    @cached_property
    def loss(self) -> pl.DataFrame:
        """Each algorithm's errors in `finding` mentions, in `linking` them and in `both`, and their `total`."""
        sums = {step: pl.col("count").filter(pl.col("kind").is_in(kinds)).sum() for step, kinds in STEPS.items()}
        counted = self.kinds.group_by("algorithm").agg(**sums, total=pl.col("count").sum())
        names = pl.DataFrame({"algorithm": list(self.runs)})
        return names.join(counted, on="algorithm", how="left", maintain_order="left").fill_null(0)

    @cached_property
    def effects(self) -> pl.DataFrame | None:
        return None if self.design_choices is None else self.comparison.effects(self.design_choices)

    @cached_property
    def experts_share_texts(self) -> bool:
        return agreement.share_texts(self.scored)

    @cached_property
    def human_level(self) -> pl.DataFrame | None:
        """Return the human level by the ranking's measure, or by F1 if that needs the scores or ranks experts lack."""
        if not self.experts_share_texts:
            return None
        ranked_by = self.comparison.measure
        plain = self.measure("f1")
        if ranked_by.declared.takes_sets and not ranked_by.obstacle(self.scored.gold):
            plain = self.measure(ranked_by.name.partition("@")[0], ranked_by.average)
        return agreement.human_level(self.scored, plain)

    @cached_property
    def findings(self) -> pl.DataFrame:
        """Return the audit's details: a row for each id or text behind a finding."""
        found = self.uncut.findings
        # A `misplaced` item quotes the text, so cut that part off for --no-words.
        bare = (
            pl.when(finding="misplaced")
            .then(pl.col("item").str.replace(r"(?s)( \d+-\d+): .*", "${1}"))
            .when(finding="nothing found")  # An answer may quote it too.
            .then(pl.lit("(an answer)"))
            .otherwise("item")
        )
        return found if self.options.words else found.with_columns(item=bare)

    @cached_property
    def audit(self) -> pl.DataFrame:
        return summarised(self.findings)

    @cached_property
    def words(self) -> pl.DataFrame:
        """Return each text's `id`, `title` and `body`. Read titles and bodies only here, so that --no-words holds."""
        words = self.scored.texts.table
        for field in ("title", "body"):
            values = self.scored.study.text_fields.filter(self.options.words, field=field)
            words = words.join(
                values.select("text", pl.col("value").alias(field)), on="text", how="left", maintain_order="left"
            )
        return words
