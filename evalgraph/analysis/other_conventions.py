"""Say where another tool defines an asked measure otherwise, so that nobody has to guess which one a paper used."""

import logging
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from evalgraph.conventions import CONVENTIONS
from evalgraph.errors import InputError
from evalgraph.feedback import LOGGER, listing, note, quietly
from evalgraph.measures.registry import measure_named
from evalgraph.output.tables import readable
from evalgraph.scoring.scored_study import ScoredStudy, under_protocol

_MOST_ALGORITHMS = 3  # Each costs as much as the figure itself, for every convention.


def _values(scored: ScoredStudy, spelling: str, average: str | None) -> dict[str, float]:
    measure = measure_named(spelling, average, scored.protocol.rules)
    names = list(scored.repeats)[:_MOST_ALGORITHMS]
    return {name: scored.repeats.figure(name, lambda run: measure.of(scored.runs()[run])).value for name in names}


def _in_words(own: dict[str, float], theirs: dict[str, float]) -> str:
    changed = {name: readable(value) for name, value in theirs.items() if not math.isnan(value)}
    return listing(f"{value} for {name}" for name, value in changed.items() if value != readable(own[name]))


def note_other_conventions(scored: ScoredStudy, spellings: Sequence[str], average: str | None) -> None:
    protocol = scored.protocol
    if protocol.convention or not LOGGER.isEnabledFor(logging.INFO):
        return

    @cache
    def under(convention: str) -> ScoredStudy:
        unknown = None if protocol.unknown == protocol.rules.unknown else protocol.unknown
        other = under_protocol(scored.stored, replace(protocol, convention=convention, unknown=unknown))
        return replace(other, is_variant=True)

    for spelling in dict.fromkeys(spellings):
        measure, conventions_of = measure_named(spelling, average, protocol.rules), dict[str, list[str]]()
        for name, rules in CONVENTIONS.items():
            if measure.declared.name in rules.measures and protocol.is_at_level_of(rules):
                with quietly(), suppress(InputError):  # A convention that the study does not allow gives no figure.
                    change = _in_words(*(_values(one, spelling, average) for one in (scored, under(name))))
                    conventions_of.setdefault(change, []).append(name)
        for change, names in conventions_of.items():
            if change:
                note(f"With --convention {' or '.join(names)}, {measure.name} would be {change}.")
