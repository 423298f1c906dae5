"""As the threshold moves: the curves, the best cut-offs, and who wins at which costs."""

from dataclasses import replace
from typing import Any

import polars as pl

from evalgraph.analysis.costs import TRIVIAL
from evalgraph.analysis.cutoffs import cutoffs
from evalgraph.feedback import listing
from evalgraph.measures.baselines import NOTHING
from evalgraph.report import charts, listings, tables
from evalgraph.report.data import MOST_SHOWN, ReportData
from evalgraph.report.section import Section, Variables
from evalgraph.report.tables import Cell, Table, count, explorer_link, linked_count, number, score


def _cutoffs(report: ReportData) -> Table:
    data = cutoffs(report.uncut, report.uncut_runs, "f1")
    pairs = zip(*(data.filter(cut=cut).iter_rows(named=True) for cut in ("threshold", "top")), strict=True)
    rows = [
        [
            tables.algorithm(report, threshold["algorithm"]),
            number(threshold["uncut"], 3),
            *(
                score(threshold["at"]),
                number(threshold["tuned_on_test"], 3),
                number(threshold["cross_validated"], 3, shade=True),
            ),
            *(
                count(top["at"]),
                number(top["tuned_on_test"], 3),
                number(top["cross_validated"], 3, shade=True),
            ),
        ]
        for threshold, top in pairs
    ]
    figures = ("F1 there, tuned on the test texts", "F1, cross-validated")
    headings = ["Algorithm", "F1 uncut", "Best threshold", *figures, "Best k", *figures]
    note = "A cut tuned on the texts that it is scored on flatters the algorithm. Report the cross-validated figure."
    if report.scored.protocol.threshold or report.scored.protocol.top or report.scored.protocol.tuned_cut:
        note += " Uncut means with no further cut than the protocol's."
    if unranked := sorted(report.scored.setup.in_open_order):
        note += f" There is no best k for {listing(unranked, 4)}: `cutoffs` asks what ranks the concepts."
    return Table("cutoffs", "Where to cut", headings, rows, data, note)


def _exact(value: float) -> Cell:
    return Cell(f"{value:,.15g}", value)


def _counts_at(report: ReportData, point: dict[str, Any]) -> list[Cell]:
    if point["predicts"] == "every concept":  # Its hits are the gold, and its false alarms the rest of the thesaurus.
        gold = explorer_link(algorithm=next(iter(report.runs)), outcome="gold")
        return [count(point["tp"], gold), count(point["fp"]), count(point["fn"])]
    is_silent = point["predicts"] == "nothing"
    name = NOTHING if is_silent else listings.name_of(report, point["algorithm"], listings.at_point(report, point))
    return [linked_count(name, outcome, point[outcome]) for outcome in ("tp", "fp", "fn")]


def _usual_cost_row(report: ReportData, ratio: float, priced: pl.DataFrame) -> list[Cell]:
    is_trivial = pl.col("predicts").is_in(TRIVIAL)
    who = pl.when(is_trivial).then("predicts " + pl.col("predicts")).otherwise("algorithm")
    cheapest = priced.filter(pl.col("cost") == pl.col("cost").min()).with_columns(who=who)
    first, (name, *tied) = cheapest.row(0, named=True), cheapest["who"].unique(maintain_order=True)
    return [
        _exact(ratio),
        Cell(name, style="baseline") if first["predicts"] in TRIVIAL else tables.algorithm(report, name),
        replace(_exact(first["cost"]), aside="tie" if tied else None),
        score(first["threshold"]),
        *_counts_at(report, first),
        Cell(listing(tied, 10), style="words") if tied else Cell(),
    ]


def _costs(report: ReportData) -> Table:
    priced = report.usual_costs
    rows = [_usual_cost_row(report, ratio, own) for ratio, own in priced.items()]
    headings = ["Ratio", "Cheapest", "Cost", "At threshold", "Hits", "False alarms", "Misses", "Tied with"]
    if not any(row[-1].text for row in rows):
        headings, rows = headings[:-1], [row[:-1] for row in rows]
    data = pl.concat(own.select(pl.lit(ratio, pl.Float64).alias("ratio"), pl.all()) for ratio, own in priced.items())
    note = (
        "The ratio is how many false alarms a miss costs, so the cost is ratio × misses + false alarms. The counts are "
        "at the threshold that is cheapest on the test texts, not at the ranking's cut. The download has every "
        "algorithm, and `costs` gives the ratios at which the lead passes."
    )
    return Table("costs", "Which algorithm at what cost", headings, rows, report.uncut.repeats.told_apart(data), note)


def _for_typed_ratios(report: ReportData) -> Variables:
    """Return what templates/costs.js needs to price any ratio."""
    return {
        "series": [(name, series.index) for name, series in report.series_of.items()],
        "points": [
            (name, f"predicts {predicts}" if predicts in TRIVIAL else score(threshold).text, *counts)
            for name, threshold, *counts, predicts in report.cost_points.iter_rows()
        ],
    }


def _build(report: ReportData) -> Variables:
    return {
        "with_curves": list(report.series.values())[:MOST_SHOWN],
        "cost_points": _for_typed_ratios(report),
        "tables": {"cutoffs": _cutoffs(report), "costs": _costs(report)},
    }


SECTION = Section("curves", "Curves", _build, charts.threshold_charts)
