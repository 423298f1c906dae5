"""Deciding which predictions are hits. The gold holds a `Matching`, and the measures see only its outcome."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalgraph.levels import Level
from evalgraph.measures.searching import Integers

if TYPE_CHECKING:
    from evalgraph.measures.arrays import Flags, Run


class Links(NamedTuple):
    """The rows of the gold or of a run, as parallel arrays."""

    place: Integers  # the span or, at the level of texts, the text
    concept: Integers


class Pairing(NamedTuple):
    partner: Integers  # for each predicted row, the gold row that it hits, or -1
    alarm: NDArray[np.bool_]  # A mention's further ids may be neither a false alarm nor a hit.
    missed: NDArray[np.bool_]  # for each row of the gold


class Matching:
    """A prediction is a hit if its text has its concept in the gold. `SpanMatching` compares mentions instead."""

    level = Level.TEXT

    def text_and_span(self, place: Integers) -> tuple[Integers, Integers | None]:
        return place, None

    def counted_rows(self, links: Links) -> "Flags":
        """Return a mask with one row for each item."""
        return np.ones(len(links.place), bool)

    def scored_part(self, run: "Run") -> "Run":
        """Return the run without the predictions that count neither way."""
        return run

    def between_equals(self, run: "Run") -> "Run":
        """Return the run of one expert against another, so that it does not matter who is the gold."""
        return run

    def pair(self, run: "Run") -> Pairing:
        (rows, wanted), offered = run.gold.sorted_keys, run.gold.keys(run.text, run.concept)
        at = np.searchsorted(wanted, offered)
        alarm, missed = wanted[at] != offered, np.ones(len(run.gold.text), bool)
        partner = np.where(alarm, np.int32(-1), rows[at])
        missed[partner[~alarm]] = False
        return Pairing(partner, alarm, missed)

    def steps(self, run: "Run", priority: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return what each row adds to TP and to FP when the rows are added in order of falling priority."""
        return run.hit, run.alarm
