"""The rows behind the counts that are not of the ranking's own runs. The explorer holds them as further runs."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from evalgraph.analysis.breakdowns import Group
from evalgraph.analysis.costs import TRIVIAL
from evalgraph.measures.arrays import Flags, Run
from evalgraph.measures.baselines import NOTHING, predict_nothing
from evalgraph.measures.curves import passing_scores
from evalgraph.measures.span_matching import SpanMatching
from evalgraph.report.breakdowns import Breakdown
from evalgraph.report.data import ReportData


@dataclass(frozen=True)
class Listing:
    """What one count is made of: a run, or all the repeats of an algorithm."""

    of: str  # the algorithm, run or baseline
    words: str  # how it differs from that, if it does
    runs: Mapping[str, Run]  # by the name of the run that each is made from


def name_of(report: ReportData, of: str, words: str) -> str:
    """Return the name that a link gives as its `algorithm`. No algorithm of the study has it."""
    name = f"{of}, {words}" if words else of
    while words and (name in report.series or name in report.series_of):
        name += "′"
    return name


def before_judging(report: ReportData) -> str | None:
    """Return the words for the rows by the experts' own gold, or "" if those are the ranking's rows.

    Where only texts with gold count, judging can change the texts. The explorer then lacks some, so this gives None.
    """
    has_same_texts = report.unjudged.texts.iris.equals(report.scored.texts.iris)
    return "before judging" * report.scored.protocol.judged if has_same_texts else None


def by_each_id(report: ReportData) -> str:
    """Return the words for the gold with a row for each id, or "" if the ranking's rows have every id."""
    return "with each id of a mention" * report.scored.protocol.merges_ids


def in_group(report: ReportData, breakdown: Breakdown, group: Group) -> str:
    """Where a mention's ids are one item, a group of concepts is matched anew on its own ids, so its rows differ."""
    has_own_rows = group.concepts is not None and report.scored.protocol.merges_ids
    return f"in {breakdown.by} {group.name}" * has_own_rows


def at_point(report: ReportData, point: Mapping[str, Any]) -> str:
    """Return the words for a run's rows at a point of its hull, or "" if the ranking counts those very predictions."""
    if not report.comparison.measure.cuts and _passing(report.uncut_runs[point["algorithm"]], point).all():
        return ""
    return "unscored only" if point["threshold"] is None else f"at threshold {point['threshold']}"


def _passing(run: Run, point: Mapping[str, Any]) -> Flags:
    return passing_scores(run) >= (math.inf if point["threshold"] is None else point["threshold"])


def _of_baselines(report: ReportData) -> Iterator[Listing]:
    for name, run in report.scored.baselines.items():
        yield Listing(name, "", {name: run})
    if words := by_each_id(report):
        gold = report.scored.gold
        assert isinstance(gold.matching, SpanMatching)
        unmerged = replace(gold, matching=replace(gold.matching, by_any_id=False))
        yield Listing(NOTHING, words, {NOTHING: predict_nothing(unmerged)})


def _before_judging(report: ReportData) -> Iterator[Listing]:
    if report.scored.gold.has_judgements and (words := before_judging(report)):
        runs = report.unjudged.runs()
        for name, own in report.repeats.items():
            yield Listing(name, words, {run: runs[run] for run in own})


def _in_groups(report: ReportData) -> Iterator[Listing]:
    named = ((group, in_group(report, one, group)) for one in report.breakdowns for group in one.shown)
    if groups := [(group, words) for group, words in named if words]:
        for name, own in report.repeats.items():
            runs = {run: report.runs[run] for run in own}
            for group, words in groups:
                yield Listing(name, words, {key: group.part_of(run) for key, run in runs.items()})


def _at_costs(report: ReportData) -> Iterator[Listing]:
    cheapest = (priced.row(0, named=True) for priced in report.usual_costs.values())
    points = {(one["algorithm"], at_point(report, one)): one for one in cheapest if one["predicts"] not in TRIVIAL}
    for (name, words), point in points.items():
        if words:
            run = report.uncut_runs[name]
            yield Listing(name, words, {name: run.of_rows(_passing(run, point), run.gold)})


def listings(report: ReportData) -> Iterator[Listing]:
    """Yield them all, with those first that the explorer should keep if it has no room for all."""
    for kind in (_of_baselines, _before_judging, _in_groups, _at_costs):
        yield from kind(report)
