"""`advise`: which of the advice's tables is asked for, and saving its list of concepts."""

import os
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from evalgraph.analysis.advice.advising import USUAL_DIFFERENCE, Advice
from evalgraph.errors import InputError
from evalgraph.exchange.combined import write_concept_list
from evalgraph.exchange.protocol_files import with_files
from evalgraph.feedback import note
from evalgraph.measures.registry import measure_named
from evalgraph.options.declaration import require_choice
from evalgraph.protocol import Argument
from evalgraph.scoring.scored_study import ScoredStudy


def advise(
    scored: ScoredStudy,
    advice: Advice,
    show: str,
    difference: float | None,
    output: str | os.PathLike[str] | None,
    force: bool,
    context: Sequence[Argument] | None,
) -> pl.DataFrame:
    require_choice("show", show, ("changes", "exclude", "worth", "texts-needed"))
    for flag, value, own in (("--difference", difference, "texts-needed"), ("--output", output, "exclude")):
        if value is not None and show != own:
            raise InputError(f"{flag} is for --show {own}; give that too, or leave it out.")
    if show == "changes":
        if not scored.setup.in_open_order.isdisjoint(scored.repeats[advice.algorithm]):
            note(f"No top k is tried for {advice.algorithm}: `cutoffs` asks what ranks its concepts.")
        return advice.table(None if context is None else with_files(scored, context))
    if show == "worth":
        if advice.measure != measure_named("f1", "micro", scored.protocol.rules):
            note(f"These figures are micro F1. Ranking by {advice.measure} only chooses the leader and any cut.")
        return advice.worth()
    if show == "exclude":
        concepts = advice.excluded()
        if output is not None:
            write_concept_list(scored, concepts["iri"], Path(output), force)
        return concepts.drop("iri")
    needed = advice.texts_needed(USUAL_DIFFERENCE if difference is None else difference)
    if needed.is_empty():
        note(f"No algorithm ties with {advice.leader}. Name another, to see how many texts a difference from it takes.")
    elif scored.repeats.exist:
        note("This counts only the variation between texts. That between repeats takes more repeats.")
    return needed
