"""Putting the sections together."""

from collections.abc import Iterable
from concurrent.futures import Executor
from contextvars import copy_context

from jinja2 import TemplateError

from evalgraph import __version__
from evalgraph.errors import InputError
from evalgraph.output.pages import environment
from evalgraph.report.data import ReportData
from evalgraph.report.drawing import chart_style
from evalgraph.report.section import Variables
from evalgraph.report.sections import SECTIONS


def _variables(report: ReportData, built: Iterable[Variables]) -> Variables:
    """Everything but the charts. docs/report.md lists it for those who write their own templates."""
    scored = report.scored
    variables: Variables = {
        "title": report.options.title or "Which algorithm comes closest to the experts?",
        "sections": SECTIONS,
        "series": list(report.series.values()),
        "text_count": scored.gold.text_count,
        "concept_count": scored.gold.concept_count,
        "has_hierarchy": scored.concepts.hierarchy is not None,
        "level": scored.protocol.level,
        "served": report.options.served,
        "version": __version__,
    }
    tables: Variables = {}
    for own in built:
        variables |= own
        tables |= variables.pop("tables", {})
    return variables | {"tables": tables}


def page_of(report: ReportData, helpers: Executor) -> str:
    """Charts are also written to files where the options ask for that."""
    options = report.options
    _ = report.series, report.effects  # what all threads need, and what may be refused
    # The tables are mostly the work of polars, which leaves Python free to draw meanwhile.
    with chart_style():
        slow_first = sorted(SECTIONS, key=lambda section: not section.is_slow)
        building = {one.id: helpers.submit(copy_context().run, one.build, report) for one in slow_first}
        charts = [chart for section in SECTIONS for chart in section.charts(report)]
        pictures = {chart.name: chart.svg for chart in charts}
        if not options.templates:  # compiles them while the helpers are still at work
            for name in ("report.html", *(section.template for section in SECTIONS)):
                environment().get_template(name)
        variables = _variables(report, (building[one.id].result() for one in SECTIONS)) | {"charts": pictures}
        if options.figures:
            for chart in charts:
                for file_format in options.figure_formats:
                    chart.save(options.figures, file_format)
    try:
        return environment(options.templates).get_template("report.html").render(variables)
    except TemplateError as error:
        has_place = hasattr(error, "lineno") and hasattr(error, "name")
        place = f"{error.name}, line {error.lineno}" if has_place else "A template"  # type: ignore[attr-defined]
        raise InputError(f"{place}: {error.message}; correct it.") from error
