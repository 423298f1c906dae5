"""Every measure."""

from evalgraph.measures import characters, curves, cutoffs, hierarchical, judged, ranked, rates
from evalgraph.measures.declaration import Measure, find_measure
from evalgraph.protocol import Convention

DECLARATIONS = [
    declared
    for module in (rates, curves, ranked, hierarchical, characters, cutoffs, judged)
    for declared in module.DECLARATIONS
]


def measure_named(spelling: str, average: str | None, rules: Convention) -> Measure:
    return find_measure(DECLARATIONS, spelling, average, rules)
