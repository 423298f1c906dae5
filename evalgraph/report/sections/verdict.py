"""The first screen: the study's size, the verdict, and what to beware of."""

from evalgraph.analysis.methods import matching_in_brief
from evalgraph.feedback import plural
from evalgraph.report.brief import Brief
from evalgraph.report.cautions import cautions
from evalgraph.report.data import ReportData
from evalgraph.report.section import Section, Variables
from evalgraph.report.sentences import Verdict
from evalgraph.report.tables import explorer_link


def _facts(report: ReportData) -> dict[str, str | None]:
    """Return the study's sizes in words, each with the link to what it counts."""
    scored, gold = report.scored, report.scored.gold
    annotations, experts = (
        plural(gold.size, f"gold {scored.level.words.noun}"),
        plural(len(scored.setup.experts), "expert"),
    )
    return {
        plural(len(scored.repeats), "algorithm") + scored.repeats.words(f" in {len(scored.algorithms):,} runs"): None,
        plural(gold.text_count, "text"): explorer_link(),
        f"{annotations} from {experts}": explorer_link(algorithm=next(iter(report.runs)), outcome="gold"),
        matching_in_brief(scored): None,
    }


def _build(report: ReportData) -> Variables:
    verdict, facts = Verdict(report), _facts(report)
    said = {"headline": verdict.headline, "meaning": verdict.meaning, "sentences": verdict.sentences}
    return {
        "facts": list(facts),
        "fact_links": facts,
        "brief": Brief(report),
        "verdict": said | {"doubts": cautions(report)},
    }


SECTION = Section("verdict", "Verdict", _build)
