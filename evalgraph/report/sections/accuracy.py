"""The six rates and the confusion matrices, which show why accuracy misleads."""

from dataclasses import dataclass

import polars as pl

from evalgraph.analysis.frames import table
from evalgraph.measures.baselines import NOTHING
from evalgraph.report import tables
from evalgraph.report.data import ReportData
from evalgraph.report.section import Section, Variables
from evalgraph.report.tables import Cell, Table, linked_count, number

_SIX_RATES = {
    "accuracy": "Accuracy",
    "recall": "Recall",
    "fpr": "FPR",
    "tnr": "TNR",
    "fnr": "FNR",
    "precision": "Precision",
}


@dataclass(frozen=True)
class Matrix:
    name: Cell
    tn: Cell
    fp: Cell
    fn: Cell
    tp: Cell


def rates(report: ReportData) -> tuple[Table, list[Matrix]]:
    names, runs = [NOTHING, *report.runs], report.scored.runs(baselines=True)
    data = pl.concat(report.scored.arrays.count_table(name, runs[name], "algorithm") for name in names)
    values = [[report.measure(rate).of(run).value for rate in _SIX_RATES] for run in map(runs.__getitem__, names)]
    data = data.hstack(table(values, **dict.fromkeys(_SIX_RATES, float)))
    decimals = {rate: tables.enough_decimals(data[rate]) for rate in _SIX_RATES}
    matrices, rows = [], []
    for row in data.iter_rows(named=True):
        name = row["algorithm"]
        cells = [
            tables.algorithm(report, name),
            *(linked_count(name, o, row[o]) for o in ("tn", "fp", "fn", "tp")),
        ]
        matrices.append(Matrix(*cells))
        rows.append([cells[0], *(number(row[rate], decimals[rate]) for rate in _SIX_RATES), *cells[1:]])
    headings = ["Algorithm", *_SIX_RATES.values(), "TN", "FP", "FN", "TP"]
    cut = f", {report.cut_words}" * bool(report.cut_words)
    note = f"Pooled over texts{cut}. Each column has as many digits as it takes to tell its values apart."
    return Table("rates", "The six rates and the counts behind them", headings, rows, data, note), matrices


def _build(report: ReportData) -> Variables:
    gold, (rate_table, matrices) = report.scored.gold, rates(report)
    return {"tables": {"rates": rate_table}, "matrices": matrices, "gold_per_text": len(gold.text) / gold.text_count}


SECTION = Section("accuracy", "Accuracy", _build)
