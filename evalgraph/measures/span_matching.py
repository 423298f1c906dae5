"""Pairing predicted mentions with the gold's, one to one and as many as possible."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalgraph.levels import Level
from evalgraph.measures.arrays import Flags, Run
from evalgraph.measures.matching import Links, Matching, Pairing
from evalgraph.measures.searching import Integers
from evalgraph.measures.spans import Fit, Spans


def _is_first(values: Integers) -> NDArray[np.bool_]:
    marks = np.zeros(len(values), bool)
    marks[np.unique(values, return_index=True)[1]] = True
    return marks


class _IncrementalPairing:
    """An incremental maximum bipartite matching. A prediction that is paired stays paired as more arrive."""

    def __init__(self) -> None:
        self._edges = defaultdict[int, list[tuple[int, int]]](list)  # a prediction's gold items, each with its edge
        self.holders: dict[int, tuple[int, int]] = {}  # a gold item's prediction and edge
        self._waiting = defaultdict[int, dict[int, None]](dict)  # the unpaired predictions of each text
        self._dead_ends: set[int] = set()

    def _pair(self, prediction: int) -> bool:
        """Search breadth-first for an augmenting path to a free gold item, and apply it if there is one."""
        came_by: dict[int, tuple[int, int, int | None]] = {}
        queue: list[tuple[int, int | None]] = [(prediction, None)]
        for current, held in queue:
            for item, edge in self._edges[current]:
                if item not in came_by and item not in self._dead_ends:
                    came_by[item] = current, edge, held
                    if item not in self.holders:
                        step: int | None = item
                        while step is not None:
                            taker, by_edge, given_up = came_by[step]
                            self.holders[step], step = (taker, by_edge), given_up
                        return True
                    queue.append((self.holders[item][0], item))
        self._dead_ends.update(came_by)
        return False

    def add(self, prediction: int, text: int, edges: list[tuple[int, int]]) -> bool:
        """Add a prediction's edges, and return whether the matching grew."""
        waiting = self._waiting[text]
        is_paired = bool(self._edges[prediction]) and prediction not in waiting
        self._edges[prediction] += edges
        if is_paired:  # a further id may let it move and free its gold item for another
            self._dead_ends.clear()
        else:
            waiting[prediction] = None
        winner = next(filter(self._pair, list(waiting) if is_paired else [prediction]), None)
        waiting.pop(winner, None)  # type: ignore[arg-type]
        return winner is not None


@dataclass(frozen=True, eq=False)
class SpanMatching(Matching):
    spans: Spans
    fit: Fit  # which spans match
    by_any_id: bool  # A mention is one item, however many ids it has.
    level: Level = Level.MENTION

    def _items(self, links: Links) -> Integers:
        return np.unique(links.place, return_inverse=True)[1] if self.by_any_id else np.arange(len(links.place))

    def text_and_span(self, place: Integers) -> tuple[Integers, Integers]:
        return self.spans.text[place], place

    def counted_rows(self, links: Links) -> Flags:
        return _is_first(links.place) if self.by_any_id else super().counted_rows(links)

    def pair(self, run: Run) -> Pairing:
        return self._paired(run.gold.links, run.links, np.nan_to_num(run.score, nan=-np.inf))[0]

    def steps(self, run: Run, priority: NDArray[Any]) -> tuple[Integers, Integers]:
        return self._paired(run.gold.links, run.links, priority)[1]

    def _edges(self, gold: Links, run: Links) -> tuple[Integers, Integers]:
        """Return each predicted row with each gold row that it could be paired with, an equal span first."""
        row, other = self.fit(self.spans, run.place, gold.place, (run.concept, gold.concept))
        order = np.lexsort((run.place[row] != gold.place[other], row))
        return row[order], other[order]

    def _paired(self, gold: Links, run: Links, priority: NDArray[Any]) -> tuple[Pairing, tuple[Integers, Integers]]:
        """Return a maximum matching that prefers the predictions of higher priority, and the steps to it."""
        order = np.argsort(-priority, kind="stable")
        run = Links(run.place[order], run.concept[order])
        own_item, gold_item = self._items(run), self._items(gold)
        row, other = self._edges(gold, run)
        left, right = own_item[row], gold_item[other]
        # Nearly every pair has no rival, and needs no search.
        is_new = _is_first(left * len(gold_item) + right)
        rivals = (
            np.bincount(left[is_new], minlength=len(own_item)),
            np.bincount(right[is_new], minlength=len(gold_item)),
        )
        is_plain = (rivals[0][left] == 1) & (rivals[1][right] == 1)
        chosen = np.flatnonzero(is_plain & is_new)
        tp_step, growing = np.bincount(row[chosen], minlength=len(order)), _IncrementalPairing()
        contested = np.flatnonzero(~is_plain)
        for edges in np.split(contested, np.flatnonzero(np.diff(row[contested])) + 1) if len(contested) else ():
            first, text = edges[0], int(self.spans.text[run.place[row[edges[0]]]])
            candidates = list(zip(right[edges].tolist(), edges.tolist(), strict=True))
            tp_step[row[first]] = growing.add(int(left[first]), text, candidates)
        chosen = np.append(chosen, np.array([edge for _, edge in growing.holders.values()], int))
        partner = np.full(len(order), -1)
        partner[row[chosen]] = other[chosen]
        is_counted, back = self.counted_rows(run), np.argsort(order)
        alarm = is_counted & ~np.isin(own_item, left[chosen])
        pairing = Pairing(partner[back], alarm[back], self.counted_rows(gold) & ~np.isin(gold_item, right[chosen]))
        return pairing, (tp_step[back], (is_counted - tp_step)[back])


@dataclass(frozen=True, eq=False)
class GoldSpanMatching(SpanMatching):
    """A prediction counts only on a span that the gold has."""

    linkable: Integers | None = None  # the spans on which predictions count, if not the gold's own

    def _fitting(self, own: Integers, others: Integers) -> Flags:
        """Return a mask of the spans that match one of the others."""
        return np.bincount(self.fit(self.spans, own, np.unique(others), None)[0], minlength=len(own)) > 0

    def scored_part(self, run: Run) -> Run:
        linkable = run.gold.links.place if self.linkable is None else self.linkable
        return run.of_rows(self._fitting(run.links.place, linkable), run.gold)

    def between_equals(self, run: Run) -> Run:
        run = run.of_rows(self._fitting(run.links.place, run.gold.links.place), run.gold)
        return replace(run, gold=run.gold.of_rows(self._fitting(run.gold.links.place, run.links.place)))
