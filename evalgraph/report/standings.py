"""The sections on who is ahead: the ranking, the six rates, and the pairwise comparison."""

import re
from dataclasses import dataclass, replace

import polars as pl

from evalgraph.analysis import figures
from evalgraph.analysis.frames import table
from evalgraph.feedback import plural
from evalgraph.measures.baselines import NOTHING
from evalgraph.measures.resampling import ALPHA
from evalgraph.report import tables
from evalgraph.report.subject import Subject
from evalgraph.report.tables import Cell, Table, count, explorer_link, number

_SIX_RATES = {
    "accuracy": "Accuracy",
    "recall": "Recall",
    "fpr": "FPR",
    "tnr": "TNR",
    "fnr": "FNR",
    "precision": "Precision",
}


def _linked_count(subject: Subject, name: str, outcome: str, value: int | None) -> Cell:
    has_rows = name in subject.series and outcome != "tn"
    return count(value, explorer_link(algorithm=name, outcome=outcome) if has_rows else None)


def ranking(subject: Subject) -> Table:
    data, measure = subject.ranking, subject.comparison.measure
    decimals = tables.usual_decimals(data["value"])
    # A baseline far below would squeeze the algorithms' intervals together.
    ranked = data.filter(pl.col("algorithm").is_in(list(subject.series)))
    bars = dict(zip(ranked["algorithm"], tables.bars(ranked.select("low", "value", "high").rows()), strict=True))
    rows = []
    for row in data.iter_rows(named=True):
        name, bar = row["algorithm"], bars.get(row["algorithm"])
        # The rows of the explorer are uncut, so counts of the first k have none of their own.
        counts = (
            _linked_count(subject, "" if measure.k else name, outcome, row[outcome]) for outcome in ("tp", "fp", "fn")
        )
        rows.append(
            [
                tables.algorithm(subject, name),
                replace(number(row["value"], decimals), style="number strong"),
                Cell(tables.interval_text(row["low"], row["high"], decimals), row["low"], style="quiet"),
                Cell(
                    value=row["value"],
                    bar=bar and replace(bar, colour=subject.series[name].colour),
                    style="plot",
                ),
                count(row["tier"]) if name in subject.series else Cell(),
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


@dataclass(frozen=True)
class Matrix:
    name: Cell
    tn: Cell
    fp: Cell
    fn: Cell
    tp: Cell


def rates(subject: Subject) -> tuple[Table, list[Matrix]]:
    names, runs = [NOTHING, *subject.series], subject.trial.runs(baselines=True)
    counts = figures.counts(subject.trial, "algorithm", baselines=True, breakdown=None)
    data = pl.DataFrame({"algorithm": names}).join(counts, on="algorithm", maintain_order="left")
    values = [[subject.measure(rate).of(run).value for rate in _SIX_RATES] for run in map(runs.__getitem__, names)]
    data = data.hstack(table(values, **dict.fromkeys(_SIX_RATES, float)))
    decimals = {rate: tables.enough_decimals(data[rate]) for rate in _SIX_RATES}
    matrices, rows = [], []
    for row in data.iter_rows(named=True):
        name = row["algorithm"]
        cells = [
            tables.algorithm(subject, name),
            *(_linked_count(subject, name, o, row[o]) for o in ("tn", "fp", "fn", "tp")),
        ]
        matrices.append(Matrix(*cells))
        rows.append([cells[0], *(number(row[rate], decimals[rate]) for rate in _SIX_RATES), *cells[1:]])
    headings = ["Algorithm", *_SIX_RATES.values(), "TN", "FP", "FN", "TP"]
    note = "Pooled over texts. Each column has as many digits as it takes to tell its values apart."
    return Table("rates", "The six rates and the counts behind them", headings, rows, data, note), matrices


def pairwise(subject: Subject) -> Table | None:
    if len(subject.series) < 2:
        return None
    data = subject.comparison.pairs(baselines=False)
    decimals = tables.usual_decimals(subject.ranking["value"])
    cells: dict[tuple[str, str], Cell] = {}
    for row in data.drop_nulls("difference").iter_rows(named=True):
        a, b, is_clear = row["a"], row["b"], row["p_adjusted"] is not None and row["p_adjusted"] <= ALPHA
        cells[a, b] = Cell(
            re.sub(r"\b0\.", ".", number(row["difference"], decimals).text) + "*" * is_clear,
            row["difference"],
            explorer_link(a=a, b=b),
            hint=f"{a} minus {b}: 95% interval {tables.interval_text(row['low'], row['high'], decimals)}, "
            f"corrected p {tables.p_value(row['p_adjusted'])}",
            style="significant" if is_clear else "unclear",
        )
    names = list(subject.series)
    headings = [Cell("Row minus column"), *(Cell(str(subject.series[name].number), hint=name) for name in names[1:])]
    rows = [[tables.algorithm(subject, a), *(cells.get((a, b), Cell()) for b in names[1:])] for a in names[:-1]]
    note = (
        f"* Significant at {ALPHA:.0%} in a paired randomisation test, "
        f"with Holm's correction for {plural(data.height, 'pair')}. "
        "Columns are numbered like the rows. A cell leads to the texts on which the two differ most."
    )
    return Table(
        "pairs",
        f"Differences in {tables.measure_words(subject.comparison.measure)}",
        headings,
        rows,
        data,
        note,
        "matrix",
    )


def effects(subject: Subject) -> Table | None:
    data = subject.effects
    if data is None or data.is_empty():
        return None
    decimals = tables.usual_decimals(subject.ranking["value"])
    bars = tables.bars(data.select("low", "difference", "high").rows(), around_zero=True)
    rows = [
        [
            *(Cell(row[column]) for column in ("setting", "a", "b")),
            number(row["difference"], decimals),
            Cell(tables.interval_text(row["low"], row["high"], decimals), row["low"], style="quiet"),
            Cell(value=row["difference"], bar=bar, style="plot"),
            Cell(tables.p_value(row["p_adjusted"]), row["p_adjusted"]),
            count(row["pairs"]),
        ]
        for row, bar in zip(data.iter_rows(named=True), bars, strict=True)
    ]
    headings = ["Choice", "Better", "Worse", "Effect", "95% interval", "", "Corrected p", "Pairs"]
    note = "An effect is the mean difference between algorithms that differ in this choice alone."
    return Table("effects", "The effect of each design choice", headings, rows, data, note)
