"""The first screen: the study's size, the verdict, and what to beware of."""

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
    annotations, experts = plural(gold.size, f"gold {scored.level.noun}"), plural(len(scored.setup.experts), "expert")
    facts = {
        plural(len(scored.repeats), "algorithm") + scored.repeats.words(f" in {len(scored.algorithms):,} runs"): None,
        plural(gold.text_count, "text"): explorer_link(),
        f"{annotations} from {experts}": explorer_link(algorithm=next(iter(report.runs)), outcome="gold"),
    }
    if scored.level.has_spans:
        slack = scored.protocol.slack
        match = f"spans within {plural(slack, 'character')}" if slack else f"{scored.protocol.match} match"
        return facts | {f"level {scored.level}, {match}": None}
    return facts | {plural(gold.concept_count, "concept") if gold.concept_count else "no thesaurus": None}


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
