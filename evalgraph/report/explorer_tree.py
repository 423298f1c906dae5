"""What the map and the explorer need of the hierarchy: the concepts above those that they show, and all links."""

from typing import Any

import numpy as np

from evalgraph.measures.arrays import Flags, Integers
from evalgraph.measures.hierarchy import Hierarchy
from evalgraph.report.data import ReportData


def counts_elsewhere(report: ReportData, held: Flags) -> dict[str, Integers]:
    """Return each run's counts by concept and outcome on the texts whose rows the file does not hold.

    With them the map covers all texts, also where the explorer has only a sample.
    """
    size, keys, totals = len(report.scored.gold.known), [np.zeros(0, int)], [np.zeros(0, int)]
    for number, run in enumerate(() if held.all() or not report.scored.concepts.hierarchy else report.runs.values()):
        for outcome, (text, concept) in enumerate(run.outcomes()):
            concepts, total = np.unique(concept[~held[text]], return_counts=True)
            keys.append((3 * number + outcome) * size + concepts.astype(int))
            totals.append(total)
    cell, concept = np.divmod(np.concatenate(keys), max(size, 1))
    return {"restCell": cell, "restConcept": concept, "restCount": np.concatenate(totals)}


def with_ancestors(hierarchy: Hierarchy | None, used: Integers) -> Integers:
    """Return the nodes in order, so the concepts in use come first."""
    if hierarchy is None:
        return used
    return np.flatnonzero(np.bincount(hierarchy.ancestor_matrix[used].indices))


def tree_columns(hierarchy: Hierarchy, nodes: Integers, known: Flags) -> dict[str, Any]:
    parents = hierarchy.parents[nodes][:, nodes]
    is_outside = np.append(~known, np.zeros(hierarchy.size - len(known), bool)) & ~hierarchy.has_children
    return {
        "parentCount": np.diff(parents.indptr),
        "parent": parents.indices,
        "depth": np.where(is_outside, 0, hierarchy.depth)[nodes],  # 0 stands for no place in the thesaurus
    }
