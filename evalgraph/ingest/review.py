"""Audit a draft before the commit, so that a question or a warning under --strict leaves the store unchanged."""

from evalgraph.errors import InputError
from evalgraph.feedback import is_strict, warn
from evalgraph.ingest.audit import Audit, summary_lines
from evalgraph.ingest.doubts.study import Doubts
from evalgraph.ingest.draft import Draft
from evalgraph.ingest.request import Request
from evalgraph.store.catalog import SOURCE_ROLES


def review(draft: Draft, request: Request) -> None:
    audit, outcome, sources = Audit(draft.study()), draft.outcome, draft.catalog.of(*SOURCE_ROLES)
    changed = [source for source in sources if source.name in outcome.to_audit]
    for source in changed:
        # A stored source only stops the figures, so that it cannot keep a new gold standard out.
        if source.reading.misfit and source.name in outcome.added and not request.is_whole_study:
            raise InputError(source.reading.misfit)
    outcome.findings += summary_lines(audit, changed) if changed else []
    # A new expert changes the gold, and with it every algorithm's standing.
    is_new_gold = any(source.role == "expert" for source in changed) or request.thesaurus
    doubted = [one for one in sources if is_new_gold or one in changed or (changed and one.role == "expert")]
    for doubt in Doubts(audit, request.protocol, request.targets(audit.study), draft.spellings).about(doubted):
        if request.questionnaire.takes(doubt, has_thesaurus=request.thesaurus is not None):
            continue
        if doubt.stops and not request.is_whole_study:  # `run` scores next, and raises this doubt there.
            outcome.warnings.append(doubt.message)
        elif not doubt.stops and doubt.source in changed:
            outcome.findings.append(doubt.message)
    request.questionnaire.close(lambda: request.later_questions(audit.study))
    for message in outcome.warnings if is_strict() else ():
        warn(message)
