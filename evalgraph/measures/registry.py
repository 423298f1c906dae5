"""Every measure."""

from evalgraph.conventions import Convention
from evalgraph.errors import InputError
from evalgraph.feedback import listing
from evalgraph.measures import characters, curves, cutoffs, hierarchical, judged, ranked, rates
from evalgraph.measures.declaration import Measure, find_measure
from evalgraph.options.report import AVERAGES
from evalgraph.protocol import Protocol

DECLARATIONS = [
    declared
    for module in (rates, curves, ranked, hierarchical, characters, cutoffs, judged)
    for declared in module.DECLARATIONS
]


def measure_named(spelling: str, average: str | None, rules: Convention) -> Measure:
    return find_measure(DECLARATIONS, spelling, average, rules)


def asked_measure(spelling: str, average: str | None, protocol: Protocol) -> Measure:
    """Like `measure_named`, but raise for an average or @k that does not apply, instead of falling back."""
    measure = measure_named(spelling, average, protocol.rules)
    if average not in (None, measure.average):
        own = [one for one in AVERAGES if measure_named(spelling, one, protocol.rules).average == one]
        cure = f"choose from {listing(own)}" if own[1:] else "leave out --average"
        raise InputError(f"{measure.name} has no {average} average; {cure}.")
    if measure.k:
        protocol.level.require(f"@{measure.k}, which counts the first concepts,", "concepts")
    return measure
