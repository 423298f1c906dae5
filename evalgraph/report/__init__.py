"""The HTML report: one file that needs nothing beside it."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from evalgraph.analysis.ranking import Rankings
from evalgraph.output.files import write_text
from evalgraph.report.options import ReportOptions
from evalgraph.store.protection import refuse_overwriting

__all__ = ["ReportOptions", "render_report", "write_report"]


def render_report(rankings: Rankings, options: ReportOptions) -> str:
    scored = rankings.scored
    with ThreadPoolExecutor(1) as pool:
        # The store loads and counts outside Python, which leaves this thread free for slow imports and preparations.
        counting = pool.submit(lambda: scored.counts.by("text"))
        from evalgraph.report.data import ReportData
        from evalgraph.report.page import page_of

        scored.concepts.prepare()
        counting.result()
    return page_of(ReportData(scored, rankings.comparison(options.rank_by, options.average, options.seed), options))


def write_report(path: Path, rankings: Rankings, options: ReportOptions, inputs: list[object], force: bool) -> Path:
    """`inputs` are those of the report alone."""
    scored = rankings.scored
    inputs = [*inputs, *scored.protocol.inputs, *(options.templates.rglob("*") if options.templates else ())]
    for output in () if force else filter(None, (path, options.figures)):
        refuse_overwriting(output, scored.study, inputs)
    write_text(path, render_report(rankings, options))
    return path
