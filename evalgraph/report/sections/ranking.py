"""The ranking table and its charts."""

import re
from dataclasses import replace
from typing import Any

import polars as pl

from evalgraph.analysis.methods import as_heading, measure_words
from evalgraph.charts.painter import Drawing
from evalgraph.output.tables import usual_decimals
from evalgraph.report import charts, tables
from evalgraph.report.data import ReportData
from evalgraph.report.section import Section, Variables
from evalgraph.report.tables import Cell, Table, count, explorer_link, linked_count, number
from evalgraph.report.text_sets import covered_by

_COUNTS = {"tp": "Hits", "fp": "False alarms", "fn": "Misses"}


def _cut(row: dict[str, Any], kind: str) -> Cell:
    differing = re.search(f"{kind} ([^;]+)", row.get("cuts") or "")
    return Cell(differing[1], style="quiet cuts") if differing else tables.score(row[kind])


def _coverage(report: ReportData, row: dict[str, Any]) -> Cell:
    coverage = report.scored.coverage
    covered = coverage.covered.get(row["algorithm"])
    link = explorer_link(texts=covered_by(row["algorithm"]))
    return Cell() if covered is None else replace(count(covered, link), aside=f"of {coverage.texts:,}")


def _note(report: ReportData) -> str:
    tiers = "A tier is the best algorithm left and all that a corrected test cannot tell from it. " * report.is_tested
    tiers += f"{limit} " if (limit := report.comparison.limit_in_words) else ""
    cut = f", {report.cut_words}" * bool(report.cut_words)
    means = report.scored.repeats.words(
        " With repeats, each figure is their mean, and the interval includes their spread."
    )
    return f"{tiers}Precision, recall and the counts are pooled over texts{cut}.{means}"


def ranking(report: ReportData) -> Table:
    data, measure = report.ranking, report.comparison.measure
    decimals = usual_decimals(data["value"])
    # A baseline far below would squeeze the algorithms' intervals together.
    ranked = data.filter(pl.col("algorithm").is_in(list(report.series)))
    bars = dict(zip(ranked["algorithm"], tables.bars(ranked.select("low", "value", "high").rows()), strict=True))
    words, rows = measure_words(measure), []
    for row in data.iter_rows(named=True):
        name, bar = row["algorithm"], bars.get(row["algorithm"])
        cells = {
            "Algorithm": tables.algorithm(report, name),
            as_heading(words): replace(number(row["value"], decimals), style="number strong"),
            "Texts covered": _coverage(report, row) if "coverage" in row else None,
            "SD": replace(number(row["sd"], decimals), aside=None if row["sd"] is None else f"of {row['repeats']}")
            if "sd" in row
            else None,
            "95% interval": Cell(tables.interval_text(row["low"], row["high"], decimals), row["low"], style="quiet"),
            "": Cell(value=row["value"], bar=bar and replace(bar, colour=report.series[name].colour), style="plot"),
            "Tier": (count(row["tier"]) if name in report.series else Cell()) if report.is_tested else None,
            "Threshold": _cut(row, "threshold") if "threshold" in row else None,
            "Top": _cut(row, "top") if "top" in row else None,
            "Seconds a text": number(row["seconds"]) if "seconds" in row else None,
        }
        pooled = {
            "Precision": number(row["precision"], 3),
            "Recall": number(row["recall"], 3),
            **{heading: linked_count(name, outcome, row[outcome]) for outcome, heading in _COUNTS.items()},
        }
        shown = [(heading, cell) for heading, cell in (*cells.items(), *pooled.items()) if cell]
        rows.append([cell for _, cell in shown])
    return Table("ranking", f"Ranking by {words}", [heading for heading, _ in shown], rows, data, _note(report))


def _fastest(report: ReportData) -> str:
    """Return a sentence if speed can decide among the algorithms that tie for the lead."""
    if not (report.is_tested and "seconds" in report.ranking.columns):
        return ""
    tied = report.ranking.filter(tier=1)
    timed = tied.drop_nulls("seconds").sort("seconds", maintain_order=True)
    if timed.height < 2 or timed["seconds"][0] == timed["seconds"][1]:
        return ""
    (name, seconds), (other, its_seconds) = timed.select("algorithm", "seconds").head(2).rows()
    among = "the first tier" if timed.height == tied.height else "those in the first tier whose times are known"
    return (
        f"Of {among}, {name} is the fastest: {number(seconds).text} seconds a text, "
        f"against {number(its_seconds).text} for {other}."
    )


def _build(report: ReportData) -> Variables:
    return {"tables": {"ranking": ranking(report)}, "fastest": _fastest(report)}


def _charts(report: ReportData) -> list[Drawing]:
    return [charts.precision_against_recall(report), *charts.quality_against_time(report)]


SECTION = Section("ranking", "Ranking", _build, _charts)
