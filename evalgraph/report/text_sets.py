"""The texts behind the counts of texts that sources cover. The explorer lists each set under its name."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from evalgraph.measures.arrays import Flags
from evalgraph.report.data import ReportData
from evalgraph.store.catalog import Entry

OF_SEVERAL_EXPERTS = "covered by two or more experts"


def covered_by(*names: str) -> str:
    return f"covered by {' and '.join(names)}"


def covers(report: ReportData, source: Entry) -> Flags:
    return report.scored.texts.among(report.scored.study.table(source, "texts")["text"])


def text_sets(report: ReportData) -> Iterator[tuple[str, Flags]]:
    experts = {expert.name: covers(report, expert) for expert in report.scored.study.catalog.of("expert")}
    yield OF_SEVERAL_EXPERTS, np.sum(list(experts.values()), axis=0) > 1
    for a, b in combinations(experts, 2):
        if (shared := experts[a] & experts[b]).any():
            yield covered_by(a, b), shared
    if "coverage" in report.ranking.columns:
        sources = {source.name: source for source in report.scored.algorithms}
        for name, own in report.repeats.items():  # The ranking counts the repeat that covers fewest.
            yield covered_by(name), min((covers(report, sources[run]) for run in own), key=np.count_nonzero)
