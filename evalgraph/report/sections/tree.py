"""The map of the thesaurus. This makes its top levels, and templates/tree-map.js draws any part in their place."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from evalgraph.analysis.branch_findings import FEWEST_CASES
from evalgraph.analysis.frames import table
from evalgraph.analysis.tree import Tree, own_counts
from evalgraph.measures.arrays import ratio
from evalgraph.measures.branches import NEARLY_EVERYTHING
from evalgraph.report import charts, tables
from evalgraph.report.data import ReportData
from evalgraph.report.section import Section, Variables
from evalgraph.report.tables import Table, count, explorer_link, fragment, number

HEIGHT, LEAST_HEIGHT = 540, 18  # of the map and of a branch in it, in pixels
_MOST_ROWS = 12


class Box(NamedTuple):
    column: int
    top: float
    height: float
    name: str
    f1: float | None = None  # None for the thin branches together, and where the cases are too few


class _TopLevels:
    """The leader's counts, which are means where it has repeats."""

    def __init__(self, report: ReportData) -> None:
        self._scored, self._tree, self.leader = report.scored, Tree(report.scored), next(iter(report.series))
        each = np.stack([self._tree.at_and_below(own_counts(report.runs[run])) for run in report.repeats[self.leader]])
        values = np.ma.masked_invalid(ratio(2 * each[:, 0], each[:, 0] + each.sum(axis=1)))
        self._counts, self._f1 = each.mean(axis=0), values.mean(axis=0).filled(np.nan)
        self._sizes = self._counts.sum(axis=0)
        self._top: int | None = None
        whole = self._sizes[self._tree.hierarchy.is_root].max(initial=0)
        while (below := self._children(self._top)) and self._leads_on(below[0], whole):
            self._top = below[0]

    def _leads_on(self, node: int, whole: float) -> bool:
        """Return whether the map should begin within this node, since its siblings hold next to nothing."""
        depth = self._tree.hierarchy.depth
        is_deeper = self._top is None or depth[node] > depth[self._top]
        siblings = self._sizes[self._children(self._top)].sum()
        return bool(
            is_deeper and self._sizes[node] >= NEARLY_EVERYTHING * max(whole, siblings) and self._children(node)
        )

    def _children(self, node: int | None) -> list[int]:
        return sorted((one for one in self._tree.children(node) if self._sizes[one]), key=lambda one: -self._sizes[one])

    def _described(self, nodes: list[int]) -> list[tuple[Any, ...]]:
        return self._scored.study.describe(self._scored.concepts.nodes.gather(nodes))["concept", "code", "label"].rows()

    def _column(self, parent: int | None, column: int, top: float, height: float) -> Iterator[Box]:
        nodes = self._children(parent)
        heights = (
            self._sizes[nodes]
            * height
            / max(self._sizes[nodes].sum(), self._sizes[parent] if parent is not None else 0)
        )
        thick = int((heights >= LEAST_HEIGHT).sum())
        for node, own, (_, code, label) in zip(nodes, heights, self._described(nodes[:thick]), strict=False):
            yield Box(column, top, own, label or code, self._f1[node] if self._sizes[node] >= FEWEST_CASES else None)
            yield from self._column(node, 1, top, own) if column == 0 else ()
            top += own
        if nodes[thick:]:
            yield Box(column, top, heights[thick:].sum(), f"{len(nodes) - thick:,} more")

    @property
    def start(self) -> str:
        """Return the concept at which the map begins, or `*` for the top."""
        return "*" if self._top is None else str(self._described([self._top])[0][0])

    @property
    def boxes(self) -> list[Box]:
        return list(self._column(self._top, 0, 0, HEIGHT))

    @property
    def table(self) -> Table:
        nodes = self._children(self._top)
        figures = [
            (*names, *self._counts[:, node], self._f1[node])
            for node, names in zip(nodes, self._described(nodes), strict=True)
        ]
        rows = [
            [
                tables.concept(concept, code, label),
                *(
                    count(total, explorer_link(algorithm=self.leader, outcome=outcome, below=concept))
                    for outcome, total in zip(("tp", "fp", "fn"), counts, strict=True)
                ),
                number(f1, 3),
            ]
            for concept, code, label, *counts, f1 in figures[:_MOST_ROWS]
        ]
        data = table(figures, concept=str, code=str, label=str, **dict.fromkeys(("tp", "fp", "fn", "f1"), float))
        data = self._scored.repeats.with_spread(data, ("tp", "fp", "fn"))
        note = f"These are the {_MOST_ROWS} largest of {len(nodes):,}. " * (len(nodes) > _MOST_ROWS)
        note += "`evalgraph tree` gives every algorithm and level."
        headings = ["Branch", "Hits", "False alarms", "Misses", "F1"]
        return Table("tree", f"The top branches for {self.leader}", headings, rows, data, note)


def _places_to_look(report: ReportData) -> dict[str, str]:
    """Return a link into the map for each thing that the verdict says of branches."""
    found, leader, links = report.branch_findings, next(iter(report.series)), {}
    for one in [*filter(None, [found.weakest]), *found.better[:4]]:
        concept = report.scored.study.describe(report.scored.concepts.nodes.gather([one.branch.node or 0]))["concept"][
            0
        ]
        is_own = one.algorithm == leader
        words = f"{one.branch.name}, where {one.algorithm} is {'weakest' if is_own else 'better'}"
        links[words] = fragment("tree", branch=concept, of=one.algorithm, versus=None if is_own else leader)
    return links


def _build(report: ReportData) -> Variables:
    if report.scored.concepts.hierarchy is None:
        return {"tree": None}
    top = _TopLevels(report)
    # The difference in F1 that gets the full colour. Near 0 or 1, differences are small.
    full_colour = round(float(np.clip(np.nan_to_num(min(report.leaders_f1, 1 - report.leaders_f1)), 0.1, 0.2)), 1)
    look: Variables = {
        "height": HEIGHT,
        "leastHeight": LEAST_HEIGHT,
        "fullColour": full_colour,
        "fewestCases": FEWEST_CASES,
    }
    look |= {"start": top.start}
    shown = {"tree": top.table, "depths": None}
    if (depths := report.by_depth) is not None:
        levels, values = depths["depth"].unique().sort(), {row[:2]: row[2] for row in depths.iter_rows()}
        rows = [
            [tables.algorithm(report, name), *(number(values[name, depth], 3, shade=True) for depth in levels)]
            for name in report.series
        ]
        shown["depths"] = Table(
            "depths", "Micro F1 at each depth", ["Algorithm", *map(str, levels)], rows, depths, style="matrix"
        )
    about = {"leader": top.leader, "overall": report.leaders_f1, "boxes": top.boxes, "links": _places_to_look(report)}
    return {"tree": about | {"look": look}, "tables": shown}


SECTION = Section("tree", "Map", _build, charts.f1_against_depth)
