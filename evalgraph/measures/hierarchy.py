"""The thesaurus's parent links. A concept may have many parents, and the links may form cycles."""

from functools import cached_property
from itertools import count

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack
from scipy.sparse.csgraph import breadth_first_order, connected_components

from evalgraph.measures.arrays import Flags, Integers

_CONCEPTS_PER_PASS = 20_000


class Hierarchy:
    """Nodes are numbered from 0, and the first `in_use` of them are the concepts that sources chose."""

    def __init__(
        self, size: int, in_use: int, child: Integers, parent: Integers, chosen_roots: Integers, namespace: Integers
    ) -> None:
        self.namespace = namespace  # per concept in use; Fmax and Smin score each namespace apart, and skip 0
        self.size, self.in_use, self.chosen_roots = size, in_use, chosen_roots
        self._child, self._parent = child.astype(np.int32), parent.astype(np.int32)
        self.parents = csr_array((np.ones(len(child), bool), (self._child, self._parent)), shape=(size, size))

    @cached_property
    def children(self) -> csr_array:
        return self.parents.T.tocsr().astype(np.float64)  # Each of SciPy's searches would otherwise convert it anew.

    @cached_property
    def is_top(self) -> Flags:
        """Return a mask of the nodes that have no ancestor outside their own cycle."""
        components, component = connected_components(self.parents, connection="strong")
        has_parent = np.zeros(components, bool)
        has_parent[component[self._child][component[self._child] != component[self._parent]]] = True
        return np.asarray(~has_parent[component])

    @cached_property
    def is_chosen_root(self) -> Flags:
        """Return a mask of the chosen roots and all above them."""
        roots = np.zeros(self.size, bool)
        for root in self.chosen_roots:
            roots[breadth_first_order(self.parents, root, return_predecessors=False)] = True
        return roots

    @cached_property
    def is_root(self) -> Flags:
        return self.is_top | self.is_chosen_root

    @cached_property
    def has_children(self) -> Flags:
        return np.asarray(np.diff(self.children.indptr) > 0)

    @cached_property
    def depth(self) -> Integers:
        """A root has depth 1, and any other node one more than its shallowest parent."""
        depth, level = np.zeros(self.size, np.int32), np.flatnonzero(self.is_root)
        for number in count(1):
            if not len(level):
                break
            depth[level] = number
            below = np.unique(self.children[level].indices)
            level = below[depth[below] == 0]
        return depth

    @cached_property
    def links(self) -> pl.DataFrame:
        """Return each node, called `ancestor` as in `ancestry`, with each `parent` of it."""
        return pl.DataFrame(dict(zip(("ancestor", "parent"), self.parents.nonzero(), strict=True))).cast(pl.Int32)

    def descendants(self, node: int) -> Integers:
        """The node and all below it."""
        return np.asarray(breadth_first_order(self.children, node, return_predecessors=False))

    def linked(self, links: csr_array, node: int) -> list[int]:
        """A node's `parents` or `children`."""
        return list(map(int, links.indices[links.indptr[node] : links.indptr[node + 1]]))

    def _climb(self, nodes: Integers) -> csr_array:
        own = np.arange(len(nodes), dtype=np.int32)
        frontier = csr_array((np.ones(len(own), bool), (own, nodes.astype(np.int32))), shape=(len(own), self.size))
        reached, steps = frontier.astype(np.int32), 1
        while frontier.nnz:
            steps += 1
            frontier = (frontier @ self.parents).sorted_indices() > reached  # SciPy merges sorted rows far faster
            reached = reached + frontier * np.int32(steps)
        return reached

    def ancestors(self, nodes: Integers) -> csr_array:
        """For each of these nodes, itself and its ancestors, each with 1 + the steps of the shortest way up."""
        passes = np.split(nodes, range(_CONCEPTS_PER_PASS, len(nodes), _CONCEPTS_PER_PASS))
        return vstack(list(map(self._climb, passes)), "csr")

    @cached_property
    def ancestor_matrix(self) -> csr_array:
        """Return the `ancestors` of the concepts in use."""
        return self.ancestors(np.arange(self.in_use))

    @cached_property
    def strictly_above(self) -> csr_array:
        """For each concept in use, its ancestors that are in use. In a cycle, neither of two is above the other."""
        reached = self.ancestor_matrix[:, : self.in_use] > 0
        return csr_array(reached > reached.T)

    def at_depth(self, nodes: Integers, depth: int) -> tuple[Integers, Integers]:
        """Pair each place in `nodes` with all its ancestors of this depth, or with itself if it is no deeper."""
        is_deeper = self.depth[nodes] > depth
        deeper, others = np.flatnonzero(is_deeper), np.flatnonzero(~is_deeper)
        row, ancestor = self.ancestors(nodes[deeper]).nonzero()
        fits = self.depth[ancestor] == depth
        return np.append(deeper[row[fits]], others), np.append(ancestor[fits], nodes[others])

    def nearest_among(self, nodes: Integers, is_listed: Flags) -> tuple[Integers, Integers]:
        """Pair each place in `nodes` with itself if it is listed, or else with its lowest listed ancestors."""
        listed, others = np.flatnonzero(is_listed), np.flatnonzero(~is_listed[nodes])
        reached, among = (self.ancestors(some)[:, listed] > 0 for some in (nodes[others], listed))
        is_above = among > among.T  # In a cycle, neither of two is above the other.
        row, place = (reached > (reached @ is_above)).nonzero()
        own = np.flatnonzero(is_listed[nodes])
        return np.append(others[row], own), np.append(listed[place], nodes[own])

    def ancestry(self, text: Integers, concept: Integers) -> pl.DataFrame:
        """Return a row for each (text, concept) and each `ancestor`, itself included, with the `steps` up to it."""
        rows = self.ancestor_matrix[concept]
        row, ancestor, steps = np.repeat(np.arange(len(concept)), np.diff(rows.indptr)), rows.indices, rows.data - 1
        columns = {"row": row, "text": text[row], "concept": concept[row], "ancestor": ancestor, "steps": steps}
        return pl.DataFrame({name: column.astype(np.int32, copy=False) for name, column in columns.items()})
