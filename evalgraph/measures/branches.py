"""The thesaurus's top branches, as far as the gold uses it."""

from dataclasses import dataclass

import numpy as np

from evalgraph.measures.arrays import Gold, Integers
from evalgraph.measures.hierarchy import Hierarchy

NEARLY_EVERYTHING = 0.9


@dataclass(frozen=True)
class Branch:
    node: int
    members: Integers


def top_branches(hierarchy: Hierarchy, gold: Gold, tops_may_be_leaves: bool = False) -> list[Branch]:
    """Return the branches under the roots. One that holds nearly all of the gold is replaced by its children.

    A concept with several parents may lie in several branches, and one above them all lies in none.
    """
    uses = np.zeros(hierarchy.size)
    uses[: hierarchy.in_use] = gold.frequencies * gold.known
    pending = list(map(int, np.flatnonzero(hierarchy.is_top & (hierarchy.has_children | tops_may_be_leaves))))
    opened = hierarchy.is_root & ~hierarchy.is_top
    opened[hierarchy.chosen_roots] = True
    seen, branches = set(pending), []
    while pending:
        node = pending.pop()
        members = hierarchy.descendants(node)
        below = uses[members].sum() - uses[node]
        if opened[node] or below >= NEARLY_EVERYTHING * uses.sum() > 0:
            children = [child for child in hierarchy.linked(hierarchy.children, node) if child not in seen]
            seen.update(children)
            pending += children
        elif (members < hierarchy.in_use).any():
            branches.append(Branch(node, members))
    return sorted(branches, key=lambda branch: (-uses[branch.members].sum(), branch.node))
