"""Mark the thesaurus's terms in the first twelve example texts, in three ways, and write one TSV file for each."""

import csv
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from annotate import HERE, Vocabulary, read_vocabulary, stem, words, write_tsv
from rdflib import Graph

TEXTS = 12
Row = tuple[int, int, str, float]  # start, end, concept and score


def mentions(body: str, vocabulary: Vocabulary, normal: Callable[[str], str], guesses: bool) -> Iterator[Row]:
    """The longest term at each position. With `guesses`, also a term's first words, scored by their share of it."""
    candidates: dict[tuple[str, ...], dict[str, float]] = {}
    for concept, labels in sorted(vocabulary.items()):
        for term in (tuple(map(normal, words(label))) for label in labels):
            for length in range(max(1, len(term) - guesses), len(term) + 1):
                scores = candidates.setdefault(term[:length], {})
                scores[concept] = max(scores.get(concept, 0), length / len(term))
    tokens, position = list(re.finditer(r"[A-Za-z0-9]+", body)), 0
    while position < len(tokens):
        phrase = tuple(normal(token[0].lower()) for token in tokens[position:])
        while phrase and phrase not in candidates:
            phrase = phrase[:-1]
        for concept, score in sorted(candidates.get(phrase, {}).items(), key=lambda pair: -pair[1])[:2]:
            yield tokens[position].start(), tokens[position + len(phrase) - 1].end(), concept, score
        position += len(phrase) or 1


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with (HERE / "texts.tsv").open(encoding="utf-8", newline="") as file:
        texts = list(csv.DictReader(file, delimiter="\t"))[:TEXTS]
    vocabulary = read_vocabulary(Graph().parse(HERE / "thesaurus.ttl"), synonyms=True)
    taggers: dict[str, tuple[Callable[[str], str], bool]] = {
        "literal": (str, False),
        "stemmed": (stem, False),
        "eager": (stem, True),
    }
    for name, settings in taggers.items():
        rows = [
            (text["text"], str(start), str(end), text["body"][start:end], concept, f"{score:.2f}")
            for text in texts
            for start, end, concept, score in mentions(text["body"], vocabulary, *settings)
        ]
        write_tsv(folder / f"{name}.tsv", ("text", "start", "end", "words", "concept", "score"), rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else HERE / "mentions/algorithms")
