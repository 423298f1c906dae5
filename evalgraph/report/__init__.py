"""The HTML report: one file that needs nothing beside it."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from jinja2 import TemplateError

from evalgraph import __version__
from evalgraph.analysis.comparison import Comparison
from evalgraph.errors import InputError
from evalgraph.feedback import plural
from evalgraph.measures.resampling import RESAMPLES
from evalgraph.output import replacing
from evalgraph.pages import environment
from evalgraph.protocol import require_choice
from evalgraph.report import charts, faults, judges, operating, standings
from evalgraph.report.drawing import chart_style
from evalgraph.report.explorer import explorer_of
from evalgraph.report.subject import ReportOptions, Subject
from evalgraph.report.verdict import Verdict
from evalgraph.trial import Trial

__all__ = ["ReportOptions", "render_report", "write_report"]


def _facts(trial: Trial) -> list[str]:
    gold = trial.gold
    facts = [plural(len(trial.algorithms), "algorithm"), plural(gold.text_count, "text")]
    facts.append(f"{plural(len(gold.text), 'gold annotation')} from {plural(len(trial.counter.experts), 'expert')}")
    return [*facts, plural(gold.concept_count, "concept") if gold.concept_count else "no thesaurus"]


def _context(subject: Subject) -> dict[str, Any]:
    """Everything that the templates can use. docs/report.md lists it for those who write their own."""
    trial, gold, level = subject.trial, subject.trial.gold, subject.human_level
    rates, matrices = standings.rates(subject)
    verdict = Verdict(subject)
    return {
        "title": subject.options.title or "Which algorithm comes closest to the experts?",
        "facts": _facts(trial),
        "verdict": {"headline": verdict.headline, "sentences": verdict.sentences, "doubts": verdict.doubts},
        "series": list(subject.series.values()),
        "tables": {
            "ranking": standings.ranking(subject),
            "rates": rates,
            "cutoffs": operating.cutoffs(subject),
            "costs": operating.costs(subject),
            "pairs": standings.pairwise(subject),
            "effects": standings.effects(subject),
            "kinds": faults.kinds(subject),
            "missed": faults.worst_concepts(subject, "fn"),
            "overpredicted": faults.worst_concepts(subject, "fp"),
            "confusions": faults.confusions(subject),
            "branch_confusions": faults.branch_confusions(subject),
            "agreement": None if level is None else judges.agreement(subject),
            "human_level": None if level is None else judges.human_level(subject, level),
            "robustness": None if level is None else judges.robustness(subject),
            "omissions": judges.omissions(subject),
            "audit": judges.audit(subject),
            "inputs": judges.inputs(subject),
        },
        "breakdowns": list(faults.breakdowns(subject)),
        "matrices": matrices,
        "explorer": explorer_of(subject),
        "text_count": gold.text_count,
        "concept_count": gold.concept_count,
        "gold_per_text": len(gold.text) / gold.text_count,
        "has_hierarchy": trial.concepts.hierarchy is not None,
        "served": subject.options.served,
        "has_words": subject.options.words,
        "protocol": trial.protocol.settings(),
        "convention": trial.protocol.rules.changes,
        "resamples": RESAMPLES,
        "seed": subject.comparison.seed,
        "query": trial.counter.query("text"),
        "version": __version__,
    }


def render_report(trial: Trial, comparison: Comparison, options: ReportOptions) -> str:
    """The page. Charts are also written to files where the options ask for that."""
    for file_format in options.figure_formats:
        require_choice("figure format", file_format, ("svg", "pdf", "png"))
    if options.templates and not options.templates.is_dir():
        raise InputError(f"--templates {options.templates} is no folder; check the path.")
    subject = Subject(trial, comparison, options)
    _ = subject.series, subject.effects  # what both threads need, and what changes the warning filters
    # The tables are mostly the work of polars, which leaves Python free to draw meanwhile.
    with chart_style(), ThreadPoolExecutor(1) as pool:
        tables = pool.submit(_context, subject)
        drawn = charts.page_charts(subject)
        pictures = {name: chart.svg for name, chart in drawn.items()}
        context = tables.result() | {"charts": pictures}
        if options.figures:
            for chart in (charts.ranking(subject), *drawn.values()):
                for file_format in options.figure_formats:
                    chart.save(options.figures, file_format)
    try:
        return environment(options.templates).get_template("report.html").render(context)
    except TemplateError as error:
        place = (
            f"{error.name}, line {error.lineno}"
            if hasattr(error, "lineno") and hasattr(error, "name")
            else "A template"
        )
        raise InputError(f"{place}: {error.message}; correct it.") from error


def write_report(path: Path, trial: Trial, comparison: Comparison, options: ReportOptions) -> None:
    page = render_report(trial, comparison, options)
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")
