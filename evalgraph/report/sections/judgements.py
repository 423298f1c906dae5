"""Whether the false alarms are false, by the judges."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from evalgraph.analysis.judgements import judgements, judges
from evalgraph.analysis.methods import measure_words
from evalgraph.feedback import listing
from evalgraph.output.tables import usual_decimals
from evalgraph.report import listings, tables
from evalgraph.report.data import ReportData
from evalgraph.report.section import Section, Variables
from evalgraph.report.tables import Cell, Table, count, explorer_link, number
from evalgraph.scoring.judging import samples_in_use

_JUDGED_FILTERS = {"false_alarms": None, "judged": "any", "right": "right", "partly": "partly"}


def _counts(report: ReportData, row: dict[str, Any]) -> Iterator[Cell]:
    words = listings.before_judging(report)
    name = listings.name_of(report, row["algorithm"], words or "")
    for column, judged in _JUDGED_FILTERS.items():
        yield count(row[column], None if words is None else explorer_link(algorithm=name, outcome="fp", judged=judged))


def _precision(report: ReportData, data: pl.DataFrame) -> Table:
    has_estimates = (data["estimate"].is_not_null() & (data["judged"] < data["false_alarms"])).any()
    rows = [
        [
            tables.algorithm(report, row["algorithm"]),
            *_counts(report, row),
            *(number(row[name], 3) for name in ("precision_before", "precision_after", "graded_precision")),
            *[
                replace(number(row["estimate"], 3), style="number strong"),
                Cell(tables.interval_text(row["low"], row["high"], 3), row["low"], style="quiet"),
            ]
            * has_estimates,
        ]
        for row in data.iter_rows(named=True)
    ]
    headings = [
        "Algorithm",
        "False alarms",
        "Judged",
        "Right",
        "Partly",
        "Precision before",
        "After",
        "With partial credit",
    ]
    note = "After judging, a false alarm is right if all its judges say so, and the unjudged stay false."
    if report.cut_words:
        note += f" These are the predictions {report.cut_words}."
    if has_estimates:
        note += (
            " The estimate is the precision if every false alarm were judged, for these texts and judges. There is "
            "none for an algorithm that the sample does not represent, such as one added after the draw."
        )
    elif (data["judged"] < data["false_alarms"]).any():
        note += " To estimate the true precision from a part, judge a sheet from `review --sample`."
    headings += ["True precision, estimated", "95% interval"] * has_estimates
    return Table("judgements", "Precision before and after judging", headings, rows, data, note)


def _ranking(report: ReportData, data: pl.DataFrame) -> Table:
    decimals, words = usual_decimals(data["before"]), measure_words(report.comparison.measure)
    rows = [
        [
            tables.algorithm(report, row["algorithm"]),
            *(
                cell
                for side in ("before", "after")
                for cell in (count(row[f"rank_{side}"]), number(row[side], decimals))
            ),
        ]
        for row in data.iter_rows(named=True)
    ]
    moved = data.filter(pl.col("rank_before") != pl.col("rank_after"))["algorithm"]
    before, after = (sorted(data.filter(pl.col(f"rank_{side}") == 1)["algorithm"]) for side in ("before", "after"))
    note = "The ranking does not change." if moved.is_empty() else f"The ranking changes for {listing(moved, 5)}."
    note += f" The lead passes from {listing(before, 3)} to {listing(after, 3)}." * bool(
        before and after and before != after
    )
    headings = ["Algorithm", "Rank before", "Value before", "Rank after", "Value after"]
    kept = data.select("algorithm", "measure", "rank_before", "before", "rank_after", "after")
    return Table("judged-ranking", f"The ranking by {words}, before and after", headings, rows, kept, note)


def _judges(report: ReportData) -> Table | None:
    data = judges(report.scored)
    rows = [
        [Cell(f"{a} and {b}"), count(both), number(equal, 3), number(alpha, 3)]
        for a, b, both, equal, alpha in data.iter_rows()
    ]
    note = (
        "Their mean counts. Krippendorff's alpha, with squared differences, is 1 for full agreement and 0 for chance. "
        "What both judged is in their sheets, and need not be any algorithm's row."
    )
    headings = ["Judges", "Both judged", "Share equal", "Alpha"]
    return Table("judges", "Agreement of the judges", headings, rows, data, note) if rows else None


def _draws(report: ReportData) -> list[str]:
    study, sentences = report.scored.study, []
    pools = samples_in_use(study)
    for entry in (entry for entry in study.catalog.of("sample") if entry.name in pools):
        drawn, (seed, size, flags) = pools[entry.name].filter("drawn")["value"], study.table(entry, "draw").row(0)
        judged = (
            "All are judged."
            if not drawn.has_nulls()
            else f"{drawn.count():,} are judged, and the estimate takes the rest to be like them."
        )
        sentences.append(
            f"{entry.name} is {drawn.len():,} of {size:,} {'rows' if '--outcome fn' in flags else 'false alarms'}, "
            f"drawn with seed {seed} under `{flags}`. {judged}"
        )
    return sentences


def _build(report: ReportData) -> Variables:
    scored, measure = report.uncut, report.comparison.measure
    if not scored.gold.has_judgements:
        return {"tables": dict.fromkeys(("judgements", "judged_ranking", "judges")), "draws": []}
    data = judgements(scored, measure.name, measure.average)
    ranking = _ranking(report, data) if data.height > 1 else None
    return {
        "tables": {"judgements": _precision(report, data), "judged_ranking": ranking, "judges": _judges(report)},
        "draws": _draws(report),
    }


SECTION = Section("judgements", "Judgements", _build)
