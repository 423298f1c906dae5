"""What reading answers in words costs, against loading the thesaurus, and against reading the same concepts as ids."""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from evalgraph import Workspace

LABELS, ANSWERS, NAMED, RUNS = 200_000, 10_000, 5, 5
_FORMS = ("The text is about {}, and little else.", "Here are the topics:\n- {}", '```json\n{{"topics": "{}"}}\n```')


def _write(folder: Path) -> None:
    """Write labels of one to four words from a shared stock, so that many begin alike or contain each other."""
    random = np.random.default_rng(0)
    syllables = np.array([first + second for first in "bdfgklmnprstvz" for second in "aeiou"])
    stock = sorted({"".join(parts) for parts in random.choice(syllables, (40_000, 3))})
    labels = set[str]()
    while len(labels) < LABELS:
        labels.add(" ".join(stock[int(len(stock) * share**3)] for share in random.random(random.integers(1, 5))))
    listed = sorted(labels)
    (folder / "labels.tsv").write_text("id\tlabel\n" + "".join(f"C{n}\t{label}\n" for n, label in enumerate(listed)))
    skos = (
        f'<urn:x:C{n}> a s:Concept ; s:notation "C{n}" ; s:prefLabel "{label}"@en .\n' for n, label in enumerate(listed)
    )
    (folder / "labels.ttl").write_text("@prefix s: <http://www.w3.org/2004/02/skos/core#> .\n" + "".join(skos))
    words, ids, gold = list[str](), list[str](), ["text\tconcept\n"]
    for text in range(ANSWERS):
        named = random.choice(LABELS, NAMED, replace=False)
        answer = _FORMS[text % len(_FORMS)].format(", ".join(listed[number] for number in named))
        words.append(json.dumps({"text": f"t{text}", "concept": answer}) + "\n")
        ids.append(json.dumps({"text": f"t{text}", "concept": [f"C{number}" for number in named]}) + "\n")
        gold += (f"t{text}\tC{number}\n" for number in named)
    for name, lines in {"words.jsonl": words, "ids.jsonl": ids, "gold.tsv": gold}.items():
        (folder / name).write_text("".join(lines))


def _round(folder: Path, thesaurus: str, prose: bool) -> tuple[float, float]:
    """Each round loads the thesaurus anew, so that the reading pays for every index that it needs."""
    with Workspace.memory() as study:
        began = time.perf_counter()
        study.add_thesaurus(folder / thesaurus)
        loading = time.perf_counter() - began
        began = time.perf_counter()
        study.add_algorithm(folder / ("words.jsonl" if prose else "ids.jsonl"), prose=prose)
        reading = time.perf_counter() - began
        study.add_expert(folder / "gold.tsv")
        if (counts := study.evaluate().counts().select("tp", "fp", "fn").row(0)) != (ANSWERS * NAMED, 0, 0):
            sys.exit(f"The answers were misread: TP, FP and FN are {counts}.")
    return loading, reading


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        _write(Path(folder))
        print(f"{ANSWERS:,} answers against {LABELS:,} labels; the median of {RUNS} rounds")
        for thesaurus, prose in (("labels.ttl", True), ("labels.tsv", True), ("labels.tsv", False)):
            rounds = [_round(Path(folder), thesaurus, prose) for _ in range(RUNS)]
            loading, reading = map(statistics.median, zip(*rounds, strict=True))
            what = "words" if prose else "ids"
            print(
                f"{thesaurus}: {loading:.2f} s to load, {reading:.2f} s to read {what}, {reading / loading:.1f} times"
            )


if __name__ == "__main__":
    main()
