"""Putting the sections together."""

from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import TemplateError
from markupsafe import Markup

from evalgraph import __version__
from evalgraph.charts import painter
from evalgraph.errors import InputError
from evalgraph.options.report import ReportOptions
from evalgraph.output.files import replacing
from evalgraph.output.kinds import CHART
from evalgraph.output.pages import environment
from evalgraph.report import charts
from evalgraph.report.brief import Brief
from evalgraph.report.data import ReportData
from evalgraph.report.section import Variables
from evalgraph.report.sections import SECTIONS
from evalgraph.store.protection import refuse_overwriting

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A second thread saves a tenth of the time, but adds its sections' memory to the peak.
_MOST_FOR_TWO_THREADS = 2_000_000


def _variables(report: ReportData, built: Iterable[Variables]) -> Variables:
    """Collect all template variables but the charts. docs/report.md lists them for authors of templates."""
    scored = report.scored
    variables: Variables = {
        "title": report.options.title or "Which algorithm comes closest to the experts?",
        "sections": SECTIONS,
        "series": list(report.series.values()),
        "text_count": scored.gold.text_count,
        "concept_count": scored.gold.concept_count,
        "lacks_concept_count": scored.lacks_concept_count,
        "has_hierarchy": scored.concepts.hierarchy is not None,
        "level": scored.level,
        "served": report.is_served,
        "overview": report.overview,
        "version": __version__,
    }
    tables: Variables = {}
    for own in built:
        variables |= own
        tables |= variables.pop("tables", {})
    return variables | {"tables": tables}


def _drawings(report: ReportData, for_paper: bool) -> list[painter.Drawing]:
    """On the page, the ranking's table shows the intervals, so only a paper needs their chart."""
    drawings = [drawing for section in SECTIONS for drawing in section.charts(report)]
    return [*drawings, charts.ranking(report)] if for_paper else drawings


def figures_of(report: ReportData) -> "dict[str, Figure]":
    from evalgraph.charts.frame import chart_style

    with chart_style():
        return {chart.name: chart.with_legend() for chart in (draw() for draw in _drawings(report, for_paper=True))}


def _pictures(report: ReportData) -> list[painter.Picture]:
    options = report.options
    formats = (options.figure_format or ["svg"]) if options.figures else ()
    return painter.painted(_drawings(report, for_paper=bool(formats)), formats)


def _write_figures(options: ReportOptions, pictures: list[painter.Picture]) -> None:
    folder = Path(options.figures or "")
    files = {folder / f"{one.name}.{suffix}": content for one in pictures for suffix, content in one.files.items()}
    for path in files:
        refuse_overwriting(path, CHART, options.force)
    for path, content in files.items():
        with replacing(path) as draft:
            draft.write_bytes(content)


def variables_of(report: ReportData, ids: Collection[str]) -> Variables:
    """Build these sections without their charts, which are only drawn if the options ask for them as files."""
    variables = _variables(report, (section.build(report) for section in SECTIONS if section.id in ids))
    if report.options.figures:
        _write_figures(report.options, _pictures(report))
    return variables


def _rendered(report: ReportData, template: str, variables: Variables) -> str:
    try:
        return environment(report.options.template_folder).get_template(template).render(variables)
    except TemplateError as error:
        has_place = hasattr(error, "lineno") and hasattr(error, "name")
        place = f"{error.name}, line {error.lineno}" if has_place else "A template"  # type: ignore[attr-defined]
        raise InputError(f"{place}: {error.message}; correct it.") from error


def notebook_view(report: ReportData) -> str:
    return _rendered(report, "notebook.html", variables_of(report, ("verdict", "ranking")))


def page_of(report: ReportData) -> str:
    """Render the report's HTML, and write the charts to files if the options ask for that."""
    if report.options.brief:
        return _rendered(report, "brief.html", variables_of(report, ()) | {"brief": Brief(report)})
    _ = report.series, report.effects, report.scored.concepts.hierarchy  # fill shared caches, or fail, up front
    painter.get_ready()  # Import before threads start: an import can switch off warnings for a moment.
    with ThreadPoolExecutor(2 if report.scored.prediction_count <= _MOST_FOR_TWO_THREADS else 1) as helpers:
        slow_first = sorted(SECTIONS, key=lambda section: not section.is_slow)
        building = {section.id: helpers.submit(copy_context().run, section.build, report) for section in slow_first}
        pictures = _pictures(report)
    variables = _variables(report, (building[section.id].result() for section in SECTIONS))
    _write_figures(report.options, pictures)
    variables["charts"] = {picture.name: Markup(picture.svg) for picture in pictures}
    return _rendered(report, "report.html", variables)
