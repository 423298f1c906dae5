"""Tag the example texts with ten simple annotators and write one TSV file for each.

The annotators see only the thesaurus and the texts, never the references.
"""

import argparse
import csv
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path

from rdflib import OWL, RDF, SKOS, Graph, Literal

HERE = Path(__file__).resolve().parent
MAX_CONCEPTS_PER_TEXT = 10
# Low on purpose: a tail of weak guesses gives a score threshold something to cut.
MIN_SCORE = 0.1
STOP_WORDS = frozenset({"a", "an", "and", "for", "in", "of", "or", "the", "to", "with"})
# Longer endings come before their own tails, because the first match wins.
SUFFIXES = ("ations", "ation", "ence", "ies", "ing", "ent", "ed", "es", "ic", "is", "e", "s", "y")
MIN_STEM_LENGTH = 4

Texts = Mapping[str, str]  # text id -> title and body
Vocabulary = Mapping[str, Sequence[str]]  # concept notation -> terms
Scores = dict[str, dict[str, float]]  # text id -> concept notation -> score
Tokenizer = Callable[[str], list[str]]


def read_texts(path: Path) -> Texts:
    with path.open(encoding="utf-8", newline="") as file:
        return {row["text"]: f"{row['title']}. {row['body']}" for row in csv.DictReader(file, delimiter="\t")}


def read_vocabulary(graph: Graph, *, synonyms: bool, retired: bool = False) -> Vocabulary:
    predicates = [SKOS.prefLabel, SKOS.altLabel] if synonyms else [SKOS.prefLabel]
    vocabulary = {}
    for concept in graph.subjects(RDF.type, SKOS.Concept):
        if retired or (concept, OWL.deprecated, Literal(True)) not in graph:
            terms = (str(term) for predicate in predicates for term in graph.objects(concept, predicate))
            vocabulary[str(graph.value(concept, SKOS.notation))] = sorted(terms)
    return vocabulary


def words(text: str) -> list[str]:
    """Fold case as naive taggers do, so that the word "all" matches the abbreviation ALL."""
    return re.findall(r"[a-z0-9]+", text.lower())


def stem(word: str) -> str:
    for suffix in SUFFIXES:
        if word.endswith(suffix) and len(word) - len(suffix) >= MIN_STEM_LENGTH:
            return word.removesuffix(suffix)
    return word


def plain_tokens(text: str) -> list[str]:
    return [word for word in words(text) if word not in STOP_WORDS]


def stemmed_tokens(text: str) -> list[str]:
    return [stem(word) for word in plain_tokens(text)]


def annotate_overlap(texts: Texts, vocabulary: Vocabulary, tokenize: Tokenizer) -> Scores:
    """Score a concept by the share of its best term's words that occur anywhere in the text."""
    terms = {concept: [set(tokenize(term)) for term in labels] for concept, labels in vocabulary.items()}
    scores: Scores = {}
    for text_id, text in texts.items():
        tokens = set(tokenize(text))
        scores[text_id] = {concept: max(len(term & tokens) / len(term) for term in terms[concept]) for concept in terms}
    return scores


def annotate_tfidf(texts: Texts, vocabulary: Vocabulary, tokenize: Tokenizer) -> Scores:
    """Score a concept by the TF-IDF cosine of its best term and the text, relative to the text's best."""
    text_counts = {text_id: Counter(tokenize(text)) for text_id, text in texts.items()}
    document_frequency = Counter(token for counts in text_counts.values() for token in counts)

    def unit_vector(counts: Counter[str]) -> dict[str, float]:
        # Smoothed, because many thesaurus words occur in no text.
        weights = {
            token: (1 + math.log(count)) * (1 + math.log((1 + len(texts)) / (1 + document_frequency[token])))
            for token, count in counts.items()
        }
        length = math.hypot(*weights.values())
        return {token: weight / length for token, weight in weights.items()}

    terms = {
        concept: [unit_vector(Counter(tokenize(term))) for term in labels] for concept, labels in vocabulary.items()
    }
    scores: Scores = {}
    for text_id, counts in text_counts.items():
        text_vector = unit_vector(counts)
        cosines = {concept: max(dot(term, text_vector) for term in terms[concept]) for concept in terms}
        # A short term has a small cosine with any text. Rescaling lets one threshold suit all annotators.
        best = max(cosines.values())
        scores[text_id] = {concept: cosine / best for concept, cosine in cosines.items() if cosine > 0}
    return scores


def dot(left: Mapping[str, float], right: Mapping[str, float]) -> float:
    return math.fsum(weight * right.get(token, 0.0) for token, weight in left.items())


def trigrams(phrase: Sequence[str]) -> set[str]:
    padded = f" {' '.join(phrase)} "
    return {padded[start : start + 3] for start in range(len(padded) - 2)}


def annotate_trigram(texts: Texts, vocabulary: Vocabulary) -> Scores:
    """Score a concept by the best trigram Jaccard similarity of a term and a run of as many words."""
    terms = [(concept, words(term)) for concept, labels in vocabulary.items() for term in labels]
    lengths = {len(term) for _, term in terms}
    scores: Scores = {}
    for text_id, text in texts.items():
        tokens = words(text)
        windows = {
            length: [trigrams(tokens[start : start + length]) for start in range(len(tokens) - length + 1)]
            for length in lengths
        }
        best = dict.fromkeys(vocabulary, 0.0)
        for concept, term in terms:
            wanted = trigrams(term)
            for window in windows[len(term)]:
                best[concept] = max(best[concept], len(wanted & window) / len(wanted | window))
        scores[text_id] = best
    return scores


def annotate_dictionary(texts: Texts, vocabulary: Vocabulary) -> dict[str, set[str]]:
    """Take the longest term at each position. An ambiguous term yields all of its concepts."""
    concepts_by_term: dict[tuple[str, ...], set[str]] = {}
    for concept, labels in vocabulary.items():
        for label in labels:
            concepts_by_term.setdefault(tuple(words(label)), set()).add(concept)
    longest = max(map(len, concepts_by_term))

    found: dict[str, set[str]] = {text_id: set() for text_id in texts}
    for text_id, text in texts.items():
        tokens = words(text)
        start = 0
        while start < len(tokens):
            phrase = tuple(tokens[start : start + longest])
            while phrase and phrase not in concepts_by_term:
                phrase = phrase[:-1]
            found[text_id].update(concepts_by_term.get(phrase, ()))
            start += len(phrase) or 1
    return found


def write_tsv(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows([header, *rows])


def write_scored(path: Path, scores: Scores) -> None:
    rows: list[tuple[str, str, str]] = []
    for text_id, by_concept in scores.items():
        # Round before ranking and break ties by notation, so float noise cannot change the order.
        rounded = [(concept, round(score, 4)) for concept, score in by_concept.items()]
        ranked = sorted(rounded, key=lambda pair: (-pair[1], pair[0]))[:MAX_CONCEPTS_PER_TEXT]
        kept = [(text_id, concept, f"{score:.4f}") for concept, score in ranked if score >= MIN_SCORE]
        # The empty row tells "found nothing" apart from "was not run on this text".
        rows.extend(kept or [(text_id, "", "")])
    write_tsv(path, ("text", "concept", "score"), rows)


def write_unscored(path: Path, found: Mapping[str, set[str]]) -> None:
    rows = [(text_id, concept) for text_id in found for concept in sorted(found[text_id]) or [""]]
    write_tsv(path, ("text", "concept"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=HERE / "algorithms",
        help="where to write (default: algorithms/ next to this script)",
    )
    folder: Path = parser.parse_args().folder
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot create the folder {folder}: {error.strerror}")

    texts = read_texts(HERE / "texts.tsv")
    graph = Graph().parse(HERE / "thesaurus.ttl")
    annotators = {"tfidf": annotate_tfidf, "overlap": annotate_overlap}
    tokenizers = {"stem": stemmed_tokens, "plain": plain_tokens}
    vocabularies = {
        "synonyms": read_vocabulary(graph, synonyms=True),
        "labels": read_vocabulary(graph, synonyms=False),
    }
    for weighting, stemming, vocabulary in product(annotators, tokenizers, vocabularies):
        scores = annotators[weighting](texts, vocabularies[vocabulary], tokenizers[stemming])
        write_scored(folder / f"{weighting}-{stemming}-{vocabulary}.tsv", scores)
    write_scored(folder / "trigram.tsv", annotate_trigram(texts, vocabularies["synonyms"]))

    # The dictionary keeps retired concepts, like a tagger built on an old release of the thesaurus.
    outdated = read_vocabulary(graph, synonyms=True, retired=True)
    write_unscored(folder / "dictionary.tsv", annotate_dictionary(texts, outdated))


if __name__ == "__main__":
    main()
