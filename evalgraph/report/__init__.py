"""The report: one file that needs nothing beside it. What draws it is imported late, since that takes long."""

from pathlib import Path
from typing import TYPE_CHECKING

from evalgraph.analysis.ranking import Rankings, design_choices
from evalgraph.options.report import USUAL_OUTPUT, ReportOptions
from evalgraph.output.files import write_text
from evalgraph.output.kinds import REPORT, is_workbook, marked
from evalgraph.progress import progress
from evalgraph.protocol import Argument
from evalgraph.report.numbered_texts import without_worded_ids
from evalgraph.store.protection import refuse_overwriting

if TYPE_CHECKING:
    from evalgraph.report.data import ReportData
    from evalgraph.report.overview import OverviewPlace


def report_data(rankings: Rankings, options: ReportOptions) -> "ReportData":
    from evalgraph.report.data import ReportData

    choices = design_choices(rankings.scored, options.settings, options.pattern)
    comparison = rankings.comparison(options.rank_by, options.average, options.seed)
    return ReportData(rankings.scored, comparison, options, choices)


def render_report(rankings: Rankings, options: ReportOptions, is_served: bool = False) -> str:
    with progress("Making the report"):
        from evalgraph.report.page import page_of

        report = report_data(rankings, options)
        report.is_served = is_served
        return page_of(report)


def write_report(
    rankings: Rankings, options: ReportOptions, overview: "OverviewPlace | None", arguments: list[Argument] | None
) -> Path:
    """A dataset's report also brings its column of the `overview` up to date. `arguments` give a command the study."""
    scored, path, templates = rankings.scored, Path(options.output or USUAL_OUTPUT), options.template_folder
    inputs = [options.settings, *scored.protocol.inputs, *(templates.rglob("*") if templates else ())]
    refuse_overwriting(path, REPORT, options.force, scored.study, inputs)
    overview = overview if overview and overview.shows(path) else None
    with progress("Making the report"):
        from evalgraph.report.page import page_of
        from evalgraph.report.workbook import write_tables

        report = report_data(rankings if options.words else without_worded_ids(rankings), options)
        report.overview, report.arguments = overview.link_back if overview else None, arguments
        if is_workbook(path):
            write_tables(report, path)
        else:
            write_text(path, marked(page_of(report)))
    if overview:
        overview.update(report)
    return path
