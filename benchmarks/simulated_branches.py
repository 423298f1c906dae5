"""Does the verdict name a branch only where there is something to name?"""

import numpy as np

from benchmarks.simulated_runs import BRANCHES, CONCEPTS, Annotator, gold_of, run_of
from evalgraph.analysis.branch_findings import BranchFindings, branch_findings
from evalgraph.analysis.breakdowns import ConceptSet
from evalgraph.conventions import Convention
from evalgraph.measures.registry import measure_named
from evalgraph.scoring.repeats import Repeats

_BRANCHES = [ConceptSet(str(n), np.arange(2 * CONCEPTS) % BRANCHES == n, 0, n) for n in range(BRANCHES)]


def findings(rng: np.random.Generator, texts: int, annotators: list[Annotator]) -> BranchFindings:
    (gold, ease), f1 = gold_of(rng, texts), measure_named("f1", "micro", Convention())
    runs = {str(number): run_of(rng, gold, ease, one) for number, one in enumerate(annotators)}
    best_first = sorted(runs, key=lambda name: -f1.of(runs[name]).value)
    return branch_findings(runs, Repeats().with_single(best_first), _BRANCHES, f1.of(runs[best_first[0]]).value)


def branches() -> None:
    rng = np.random.default_rng(0)
    print("\n| Algorithms | Texts | Names a better one | Names a weakest branch | Finds a planted branch |")
    print("|--:|--:|--:|--:|--:|")
    for algorithms, texts in ((2, 30), (2, 300), (24, 30), (24, 300)):
        alike = [findings(rng, texts, [Annotator()] * algorithms) for _ in range(500)]
        planted = [Annotator(0.6, by_branch=((3, 0.2),)), *[Annotator()] * (algorithms - 1)]
        found = (findings(rng, texts, planted).better for _ in range(100))
        shares = (
            np.mean([bool(one.better) for one in alike]),
            np.mean([bool(one.weakest) for one in alike]),
            np.mean([any(one.branch.node == 3 for one in better) for better in found]),
        )
        print(f"| {algorithms} | {texts} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)
