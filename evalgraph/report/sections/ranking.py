"""Who is ahead."""

from dataclasses import replace

import polars as pl

from evalgraph.report import charts, tables
from evalgraph.report.data import ReportData
from evalgraph.report.drawing import Chart
from evalgraph.report.section import Section, Variables
from evalgraph.report.tables import Cell, Table, count, linked_count, number


def ranking(report: ReportData) -> Table:
    data, measure = report.ranking, report.comparison.measure
    decimals = tables.usual_decimals(data["value"])
    # A baseline far below would squeeze the algorithms' intervals together.
    ranked = data.filter(pl.col("algorithm").is_in(list(report.series)))
    bars = dict(zip(ranked["algorithm"], tables.bars(ranked.select("low", "value", "high").rows()), strict=True))
    rows = []
    for row in data.iter_rows(named=True):
        name, bar = row["algorithm"], bars.get(row["algorithm"])
        # The rows of the explorer are uncut, so counts of the first k have none of their own.
        counts = (
            linked_count(report, "" if measure.k else name, outcome, row[outcome]) for outcome in ("tp", "fp", "fn")
        )
        rows.append(
            [
                tables.algorithm(report, name),
                replace(number(row["value"], decimals), style="number strong"),
                Cell(tables.interval_text(row["low"], row["high"], decimals), row["low"], style="quiet"),
                Cell(
                    value=row["value"],
                    bar=bar and replace(bar, colour=report.series[name].colour),
                    style="plot",
                ),
                count(row["tier"]) if name in report.series else Cell(),
                number(row["precision"], 3),
                number(row["recall"], 3),
                *counts,
            ]
        )
    words = tables.measure_words(measure)
    headings = [
        "Algorithm",
        words[0].upper() + words[1:],
        "95% interval",
        "",
        "Tier",
        "Precision",
        "Recall",
        "Hits",
        "False alarms",
        "Misses",
    ]
    note = (
        "A tier is the best algorithm left and all that a corrected test cannot tell from it. "
        "Precision, recall and the counts are pooled over texts"
        + (f", for each text's first {measure.k}." if measure.k else ".")
    )
    return Table("ranking", f"Ranking by {words}", headings, rows, data, note)


def _build(report: ReportData) -> Variables:
    return {"tables": {"ranking": ranking(report)}}


def _charts(report: ReportData) -> list[Chart]:
    # On the page, the table itself shows the intervals.
    intervals = [charts.ranking(report)] if report.options.figures else []
    return [charts.precision_against_recall(report), *intervals]


SECTION = Section("ranking", "Ranking", _build, _charts)
