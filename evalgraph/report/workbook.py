"""The report's tables as a workbook, with every digit."""

from pathlib import Path

import polars as pl

from evalgraph.output.kinds import WORKBOOK_MARK
from evalgraph.output.workbooks import Workbook
from evalgraph.report.data import ReportData
from evalgraph.report.page import variables_of
from evalgraph.report.sections import SECTIONS
from evalgraph.report.tables import Table


def write_tables(report: ReportData, path: Path) -> None:
    """The first sheet has the verdict, the method, and what each other sheet holds."""
    built = variables_of(report, [section.id for section in SECTIONS if section.id != "explorer"])
    tables: list[Table] = [table for table in (*built["tables"].values(), *built["breakdowns"]) if table]
    verdict = built["verdict"]
    about = [
        (built["title"], f"{verdict['headline']} {verdict['meaning']}"),
        *((sentence.topic, sentence.text) for sentence in verdict["sentences"]),
        *(("Caution", doubt) for doubt in verdict["doubts"]),
        ("Method", built["methods"]),
        ("Signature", built["signature"]),
        *((f"Sheet {table.name}", f"{table.caption}. {table.note}".strip()) for table in tables),
    ]
    workbook = Workbook()
    workbook.add("verdict", pl.DataFrame(about, ["topic", "text"], orient="row"), {"topic": 30, "text": 110})
    for table in tables:
        # A breakdown's sheet has only a number for its name, so a column says what is broken down.
        is_breakdown = table.name.startswith("breakdown")
        workbook.add(table.name, table.data.with_columns(of=pl.lit(table.caption)) if is_breakdown else table.data)
    if findings := [table.data for table in built["findings"]]:
        workbook.add("findings", pl.concat(findings, how="diagonal_relaxed"))
    workbook.save(path, WORKBOOK_MARK)
