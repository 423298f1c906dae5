"""The top branch where an algorithm is weakest, and those where another is better, as far as that is beyond chance."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtr

from evalgraph.analysis.breakdowns import ConceptSet
from evalgraph.measures.arrays import Floats, Run
from evalgraph.measures.branch_tests import f1_of, z_of_branch, z_of_difference
from evalgraph.measures.estimate import Estimate
from evalgraph.measures.repeats import Repeated, p_with_repeats
from evalgraph.measures.resampling import ALPHA
from evalgraph.scoring.repeats import Repeats

FEWEST_CASES = 10  # A branch with fewer is not judged.
_MOST_BRANCHES = 200  # those with most gold


class Finding(NamedTuple):
    branch: ConceptSet
    algorithm: str
    f1: float
    against: float  # the leader's F1 overall, or else in this branch


@dataclass(frozen=True)
class BranchFindings:
    tested: int = 0
    weakest: Finding | None = None
    better: tuple[Finding, ...] = ()  # the best other algorithm of each such branch, the largest lead first


class _Counted(NamedTuple):
    counts: Floats  # the mean over the repeats
    f1: list[Repeated]  # by branch


def _by_text_and_branch(run: Run, members: csr_array) -> Floats:
    shape = run.gold.text_count, members.shape[0]
    cells = (csr_array((np.ones(len(text)), (text, concept)), shape) for text, concept in run.outcomes())
    return np.stack([(one @ members).toarray() for one in cells])


def _counted(repeats: Iterable[Run], members: csr_array) -> _Counted:
    each = [_by_text_and_branch(run, members) for run in repeats]
    values = np.transpose(list(map(f1_of, each)))
    return _Counted(np.mean(each, axis=0), [Repeated.of(Estimate(float(one), 0) for one in own) for own in values])


def _holding(z: Floats, differences: list[tuple[float, list[Repeated]]], texts: int, tests: int) -> Iterator[int]:
    """Yield the branches whose positive z holds after Bonferroni's correction, also given the repeats' spread."""
    for branch in np.flatnonzero(2 * ndtr(-z) * tests <= ALPHA).tolist():
        difference, figures = differences[branch]
        spread = [part for figure in figures for part in figure.spread()]
        p = p_with_repeats(difference, (difference / z[branch]) ** 2, texts, spread) if spread else 0
        if difference > 0 and p * tests <= ALPHA:
            yield branch


def branch_findings(
    runs: Mapping[str, Run], repeats: Repeats, branches: list[ConceptSet], overall: float
) -> BranchFindings:
    """The leader comes first, and has the micro F1 `overall`. Only their gold chooses the branches, as a test needs."""
    leader, *rivals = repeats
    gold = runs[repeats[leader][0]].gold
    judged = [one for one in branches if one.node is not None and gold.frequencies[one.chosen].sum() >= FEWEST_CASES]
    if len(judged := judged[:_MOST_BRANCHES]) < 2 or gold.text_count < 2:
        return BranchFindings()
    members = csr_array(np.transpose([one.chosen for one in judged]), dtype=float)
    own, best = _counted(map(runs.__getitem__, repeats[leader]), members), dict[int, Finding]()
    shortfalls = [(overall - figure.value, [figure]) for figure in own.f1]
    weak = _holding(-z_of_branch(own.counts, overall), shortfalls, gold.text_count, len(judged))
    findings = (Finding(judged[branch], leader, own.f1[branch].value, overall) for branch in weak)
    weakest = min(findings, key=lambda one: one.f1, default=None)
    for name in rivals:
        other = _counted(map(runs.__getitem__, repeats[name]), members)
        leads = [(theirs.value - ours.value, [theirs, ours]) for theirs, ours in zip(other.f1, own.f1, strict=True)]
        z = z_of_difference(other.counts, own.counts)
        for branch in _holding(z, leads, gold.text_count, len(judged) * len(rivals)):
            if branch not in best or other.f1[branch].value > best[branch].f1:
                best[branch] = Finding(judged[branch], name, other.f1[branch].value, own.f1[branch].value)
    return BranchFindings(len(judged), weakest, tuple(sorted(best.values(), key=lambda one: one.against - one.f1)))
