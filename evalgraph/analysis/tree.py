"""The `tree` table: the hits, false alarms and misses at and below each concept."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import polars as pl

from evalgraph.analysis.breakdowns import UNKNOWN, hierarchy_of
from evalgraph.feedback import note, shorten
from evalgraph.measures.arrays import Flags, Integers, Run
from evalgraph.options.declaration import require_count
from evalgraph.scoring.scored_study import ScoredStudy

USUAL_LEVELS = 2
_OUTCOMES = ("tp", "fp", "fn")


def own_counts(run: Run) -> Integers:
    """Return the hits, false alarms and misses of each concept in use, as three rows."""
    return np.stack([np.bincount(concepts, minlength=len(run.gold.known)) for _, concepts in run.outcomes()])


class Tree:
    """The part of the hierarchy in which some algorithm has a hit or an error."""

    def __init__(self, scored: ScoredStudy) -> None:
        scored.level.require("The tree", "concepts")
        self._scored, self.hierarchy = scored, hierarchy_of(scored, "The tree needs")
        self._ancestors = self.hierarchy.ancestor_matrix > 0

    def at_and_below(self, own: Integers) -> Integers:
        """Turn counts by concept into counts by node. Each counts once in a node, however many ways lead there."""
        return np.asarray(own @ self._ancestors)

    @cached_property
    def sizes(self) -> Integers:
        """Return each node's hits and errors, summed over all algorithms."""
        return self.at_and_below(sum(own_counts(run).sum(axis=0) for run in self._scored.runs().values()))  # type: ignore[arg-type]

    @cached_property
    def is_outside(self) -> Flags:
        """Return a mask of the concepts in use that have no place in the thesaurus."""
        return ~self._scored.gold.known & ~self.hierarchy.has_children[: self.hierarchy.in_use]

    def children(self, node: int | None) -> list[int]:
        """Return the used children, or for None the roots, the largest first."""
        hierarchy = self.hierarchy
        if node is None:
            nodes = np.setdiff1d(np.flatnonzero(hierarchy.is_root), np.flatnonzero(self.is_outside))
        else:
            nodes = np.array(hierarchy.linked(hierarchy.children, node), int)
            nodes = nodes[~hierarchy.is_root[nodes]]
        nodes = nodes[self.sizes[nodes] > 0]
        return list(map(int, nodes[np.lexsort((nodes, -self.sizes[nodes]))]))

    def outline(self, top: int | None, levels: int) -> Iterator[tuple[int, int]]:
        """Yield each node with its indentation. A node stands under each parent, and is unfolded only once."""
        deepest = levels - (top is None)
        pending = [(node, 0) for node in reversed(self.children(None) if top is None else [top])]
        unfolded: dict[int, int] = {}
        while pending:
            node, indent = pending.pop()
            yield node, indent
            if indent < unfolded.get(node, deepest):
                unfolded[node] = indent
                pending += ((child, indent + 1) for child in reversed(self.children(node)))


def _top(scored: ScoredStudy, concept: str) -> int:
    return int(scored.concepts.node_numbers(scored.concepts.named((concept,), "The concept"))[0])


def tree(scored: ScoredStudy, concept: str | None, levels: int, indented: bool) -> pl.DataFrame:
    require_count("depth", levels, 0 if concept else 1)
    found = Tree(scored)
    top = None if concept is None else _top(scored, concept)
    is_used = top is None or (top >= 0 and found.sizes[top] > 0)
    if not is_used:
        note(f"No algorithm has a hit or an error at or below {shorten(str(concept))}.")
    places = pl.DataFrame(
        list(found.outline(top, levels)) if is_used else [], {"node": int, "indent": int}, orient="row"
    )
    nodes = (places if indented else places.unique("node", keep="first", maintain_order=True))["node"].to_numpy()
    shown = scored.study.describe(scored.concepts.nodes.gather(nodes)).with_columns(depth=found.hierarchy.depth[nodes])
    if indented:
        margin = pl.Series(["  " * indent for indent in places["indent"]], dtype=pl.String)
        shown = shown.with_columns(label=margin + shown.select(pl.coalesce("label", "code")).to_series())
    shown = shown.select("concept", "label", pl.col("depth").cast(pl.Int64))
    parts = []
    for name, run in scored.runs().items():
        counts, named = found.at_and_below(own := own_counts(run))[:, nodes], shown
        if top is None and (outside := own[:, found.is_outside].sum(axis=1, keepdims=True)).any():
            counts, named = (
                np.hstack([counts, outside]),
                pl.concat([shown, pl.DataFrame({"concept": UNKNOWN})], how="diagonal"),
            )
        parts.append(
            named.hstack(pl.DataFrame(dict(zip(_OUTCOMES, counts, strict=True)))).select(
                pl.lit(name).alias("algorithm"), pl.all()
            )
        )
    tp, fp, fn = map(pl.col, _OUTCOMES)
    return (
        pl.concat(parts)
        .cast(dict.fromkeys(_OUTCOMES, pl.Int64))
        .with_columns(f1=(2 * tp / (2 * tp + fp + fn)).fill_nan(None))
    )
