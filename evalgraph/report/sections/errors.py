"""What goes wrong: the kinds of error, the worst concepts, confusions, and breakdowns."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import polars as pl

from evalgraph.analysis.breakdowns import Group
from evalgraph.analysis.errors import NOTHING_NEAR
from evalgraph.analysis.frames import table
from evalgraph.feedback import plural
from evalgraph.levels import Feature
from evalgraph.measures.baselines import NOTHING
from evalgraph.measures.repeats import Repeated
from evalgraph.report import listings, tables
from evalgraph.report.breakdowns import Breakdown
from evalgraph.report.data import ReportData
from evalgraph.report.section import Section, Variables
from evalgraph.report.tables import Cell, Table, count, explorer_link, number, tallies

_ROWS_SHOWN = 15
_ROWS_DOWNLOADED = 1_000


def _download(data: pl.DataFrame, column: str) -> pl.DataFrame:
    return tables.with_rest(data.head(_ROWS_DOWNLOADED), column, data.height, count=int(data["count"].sum()))


def kinds(report: ReportData) -> Table:
    counts = {row[:3]: row[3:] for row in report.kinds.iter_rows()}
    present = {key[1:] for key in counts}
    sides = report.scored.level.errors.kinds
    columns = [(o, k) for o, names in sides.items() for k in names if (o, k) in present]
    rows = []
    for name in report.runs:
        cells = [tables.algorithm(report, name)]
        for outcome, kind in columns:
            total, share = counts.get((name, outcome, kind), (0, 0))
            cells.append(
                replace(
                    count(total, explorer_link(algorithm=name, outcome=outcome, kind=kind)),
                    shade=round(share, 2),
                )
            )
        rows.append(cells)
    headings = [
        Cell("Algorithm"),
        *(Cell("False alarm" if o == "fp" else "Miss", aside=kind) for o, kind in columns),
    ]
    note = report.scored.level.words.kinds_of_error
    return Table("error-kinds", "Kinds of error", headings, rows, report.kinds, note, "stacked")


def loss(report: ReportData) -> Table:
    """Split 1 − F1 into finding, linking and both, in proportion to the errors of each."""
    f1 = report.measure("f1")
    values = pl.Series("f1", [f1.of(run).value for run in report.runs.values()]).fill_nan(None)
    lost = (pl.col("finding", "linking", "both") / pl.col("total") * (1 - pl.col("f1"))).fill_nan(0)
    data = report.loss.with_columns(values).select("algorithm", "f1", lost)
    rows = [
        [tables.algorithm(report, name), number(own, 3), *(number(part, 3, shade=True) for part in parts)]
        for name, own, *parts in data.iter_rows()
    ]
    headings = ["Algorithm", "Micro F1", "Lost in finding", "Lost in linking", "Lost in both"]
    note = (
        "Each row sums to 1. Spurious and missed mentions and wrong boundaries are finding, and wrong concepts linking."
    )
    return Table("loss", "Finding mentions, or linking them", headings, rows, data, note)


def wrong_words(report: ReportData) -> Table | None:
    if not report.options.words:
        return None
    data = report.errors.words()
    rows = [
        [Cell(row["words"], style="words"), Cell(row["kind"]), *tallies(row, words=row["words"], kind=row["kind"])]
        for row in data.head(_ROWS_SHOWN).iter_rows(named=True)
    ]
    headings = ["Words", "Kind", "Times", "Algorithms", "Texts"]
    return Table(
        "wrong-words", "The words most often got wrong", headings, rows, _download(data, "words"), report.summed
    )


def worst_concepts(report: ReportData, outcome: str) -> Table:
    data, (height, total) = (
        report.errors.worst_concepts(outcome, _ROWS_DOWNLOADED),
        report.errors.concepts_wrong(outcome),
    )
    each_id = listings.by_each_id(report)
    has_gold = listings.name_of(report, NOTHING, each_id) if each_id else next(iter(report.runs))
    rows = [
        [
            tables.concept(row["concept"], row["code"], row["label"]),
            *tallies(row, concept=row["concept"], outcome=outcome),
            count(row["in_gold"], explorer_link(algorithm=has_gold, concept=row["concept"], outcome="gold")),
        ]
        for row in data.head(_ROWS_SHOWN).iter_rows(named=True)
    ]
    name, caption, heading = (
        ("missed", "Most missed", "Misses")
        if outcome == "fn"
        else ("overpredicted", "Most over-predicted", "False alarms")
    )
    return Table(
        name,
        caption,
        ["Concept", heading, "Algorithms", "Texts", "In gold"],
        rows,
        tables.with_rest(data, "concept", height, count=total),
        f"{len(rows):,} of {plural(height, 'concept')}. {report.summed}",
    )


def confusions(report: ReportData) -> Table:
    data = report.errors.confusions(only_real=True)
    rows = [
        [
            *(tables.concept(row[side], row[f"{side}_code"], row[f"{side}_label"]) for side in ("gold", "predicted")),
            Cell(row["kind"] if report.scored.concepts.hierarchy else tables.UNDEFINED),
            *tallies(row, concept=row["predicted"], outcome="fp", missed=row["gold"]),
        ]
        for row in data.head(_ROWS_SHOWN).iter_rows(named=True)
    ]
    note = report.scored.level.words.confusion
    headings = ["The gold has", "The algorithm chose", "Kind", "Times", "Algorithms", "Texts"]
    return Table("confusions", "Which concept is taken for which", headings, rows, _download(data, "gold"), note)


def branch_confusions(report: ReportData) -> Table | None:
    if report.scored.concepts.hierarchy is None:
        return None
    data, (merged, home) = report.branch_pairs, report.branches
    own_names, own_home = report.errors.top_branches
    shown_as, names = dict(zip(own_names.gather(own_home), merged.gather(home), strict=True)), merged.to_list()
    counts = Counter[tuple[str, str]]()
    for gold, predicted, total in data.iter_rows():
        counts[shown_as[gold], shown_as[predicted]] += total
    most = max((total for pair, total in counts.items() if NOTHING_NEAR not in pair), default=1)
    rows = [
        [
            Cell(gold, style="words"),
            *(
                replace(
                    count(counts.get((gold, p), 0), explorer_link(missedIn=gold, chosenIn=p)),
                    shade=None if NOTHING_NEAR in (gold, p) else round(counts.get((gold, p), 0) / most, 2),
                )
                for p in names
            ),
        ]
        for gold in names
    ]
    note = (
        "A miss is paired with a false alarm only where the table above counts the two as a confusion. The other "
        "errors stand under (nothing). A concept in several branches counts in the one that has least gold. "
        + report.summed
    )
    return Table(
        "branch-confusions",
        "Confusion between branches",
        ["Missed ↓ chosen →", *names],
        rows,
        data,
        note,
        "matrix",
    )


def breakdown_table(report: ReportData, breakdown: Breakdown) -> Table:
    """Return micro F1 by group and algorithm. The groups are the rows if there are few algorithms."""
    f1, shown = report.measure("f1"), breakdown.shown
    parts = ((name, group.name, group.part_of(run)) for name, run in report.runs.items() for group in shown)
    each = {(name, group): (f1.of(part), part.by_text[:3].sum(axis=1)) for name, group, part in parts}
    values, counts = {}, {}
    for name, group in product(report.series, shown):
        estimates, own_counts = zip(*(each[run, group.name] for run in report.repeats[name]), strict=True)
        values[name, group.name], counts[name, group.name] = Repeated.of(estimates).value, np.mean(own_counts, axis=0)

    def rows_of(name: str, group: Group, outcome: str | None = None) -> str:
        if words := listings.in_group(report, breakdown, group):
            return explorer_link(algorithm=listings.name_of(report, name, words), outcome=outcome)
        return explorer_link(algorithm=name, outcome=outcome, by=breakdown.by, group=group.name)

    leader = next(iter(report.runs))
    grid = [[Cell("Group" if breakdown.is_long else "Algorithm")]]
    grid[0] += (
        Cell(group.name, aside=f"n = {group.gold.size:,}", aside_link=rows_of(leader, group, "gold"), style="words")
        for group in shown
    )
    for name in report.series:
        cells = (number(values[name, group.name], 2, shade=True, link=rows_of(name, group)) for group in shown)
        grid.append([tables.algorithm(report, name), *cells])
    headings, *rows = zip(*grid, strict=True) if breakdown.is_long else grid
    note = "n is the number of gold annotations in the group. A figure leads to its hits and errors."
    if breakdown.count > len(shown):
        note += f" `metrics --breakdown` gives each of the {breakdown.count:,} groups."
    figures = ((*key, value, *counts[key]) for key, value in values.items())
    data = table(figures, algorithm=str, group=str, **dict.fromkeys(("f1", "tp", "fp", "fn"), float))
    data = report.scored.repeats.with_spread(data, ("tp", "fp", "fn"))
    caption = f"Micro F1 {breakdown.words}"
    return Table(f"breakdown-{breakdown.position}", caption, headings, rows, data, note, "matrix stacked")


# Each table, with what it needs of the level.
_TABLES: dict[str, tuple[Callable[[ReportData], Table | None], list[Feature]]] = {
    "kinds": (kinds, []),
    "loss": (loss, ["spans", "concepts"]),
    "wrong_words": (wrong_words, ["spans"]),
    "missed": (partial(worst_concepts, outcome="fn"), ["concepts"]),
    "overpredicted": (partial(worst_concepts, outcome="fp"), ["concepts"]),
    "confusions": (confusions, ["concepts"]),
    "branch_confusions": (branch_confusions, ["concepts"]),
}


def _build(report: ReportData) -> Variables:
    level = report.scored.level
    return {
        "tables": {name: None if level.why_not(*needs) else make(report) for name, (make, needs) in _TABLES.items()},
        "has_kinds": report.errors.has_kinds,
        "breakdowns": [breakdown_table(report, one) for one in report.breakdowns],
    }


SECTION = Section("errors", "Errors", _build, is_slow=True)
