"""A seeded, made-up study of any size, written as the files that users have."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from evalgraph.measures.arrays import Integers
from evalgraph.rdf.iris import NCIT_BASE
from evalgraph.rdf.namespaces import OWL, RDF, RDFS

GOLD_PER_TEXT, PREDICTIONS_PER_TEXT = 10, 20
_BRANCHING = 3.2  # makes 90,000 concepts about ten deep
_SYLLABLES = [consonant + vowel for consonant in "bcdfglmnprstv" for vowel in "aeiou"]
_OWL_START = f"""<?xml version="1.0"?>
<!DOCTYPE rdf:RDF [<!ENTITY n "{NCIT_BASE}">]>
<rdf:RDF xmlns="{NCIT_BASE}" xmlns:rdf="{RDF}" xmlns:rdfs="{RDFS}" xmlns:owl="{OWL}">
"""


def code(concept: int) -> str:
    return f"EX:{concept:07}"


@dataclass(frozen=True)
class Thesaurus:
    labels: list[str]
    parents: list[list[int]]

    @classmethod
    def generate(cls, concepts: int, rng: np.random.Generator) -> "Thesaurus":
        first = (np.arange(concepts) / _BRANCHING * rng.uniform(0.9, 1, concepts)).astype(int)
        second = np.where(rng.random(concepts) < 0.15, (first * rng.uniform(0.6, 1, concepts)).astype(int), first)
        parents = [sorted({a, b}) for a, b in zip(first.tolist(), second.tolist(), strict=True)]
        words = ["".join(syllables).capitalize() for syllables in rng.choice(_SYLLABLES, (20_000, 4))]
        return cls([" ".join(label) for label in rng.choice(words, (concepts, 3))], [[], *parents[1:]])

    def write_table(self, path: Path) -> None:
        parents = ["|".join(map(code, above)) or None for above in self.parents]
        columns = {"id": list(map(code, range(len(parents)))), "label": self.labels, "parents": parents}
        pl.DataFrame(columns).write_csv(path, separator="\t")

    def write_obo(self, path: Path) -> None:
        terms = (
            f"[Term]\nid: {code(n)}\nname: {label}\nnamespace: all\n" + "".join(f"is_a: {code(p)}\n" for p in above)
            for n, (label, above) in enumerate(zip(self.labels, self.parents, strict=True))
        )
        path.write_text("format-version: 1.2\n\n" + "\n".join(terms))

    def write_owl(self, path: Path) -> None:
        """Shaped like NCIt's release: some fifty triples a class, most of them annotation axioms."""
        with path.open("w") as file:
            file.write(_OWL_START)
            for number, (label, above) in enumerate(zip(self.labels, self.parents, strict=True)):
                file.write(_owl_class(number, label, above))
            file.write("</rdf:RDF>\n")


def _owl_class(number: int, label: str, parents: list[int]) -> str:
    own, synonyms = f"&n;C{number + 1}", [label, label.upper(), f"{label} NOS", f"{label.split()[0]} {number}"]
    above = "".join(f'<rdfs:subClassOf rdf:resource="&n;C{parent + 1}"/>' for parent in parents)
    if number % 8 == 7:  # a defined class
        members = "".join(f'<rdf:Description rdf:about="&n;C{parent + 1}"/>' for parent in parents)
        role = '<owl:Restriction><owl:onProperty rdf:resource="&n;R1"/>'
        role += '<owl:someValuesFrom rdf:resource="&n;C1"/></owl:Restriction>'
        intersection = f'<owl:intersectionOf rdf:parseType="Collection">{members}{role}</owl:intersectionOf>'
        above = f"<owl:equivalentClass><owl:Class>{intersection}</owl:Class></owl:equivalentClass>"
    definition = f"{label} is a made-up concept, defined at about the length of a real one. " * 2
    annotated = [*(("P90", synonym) for synonym in [*synonyms, label]), ("P97", definition)]
    values = [
        ("NHC0", f"C{number + 1}"),
        ("P108", label),
        ("rdfs:label", label),
        ("P106", "Finding"),
        ("P207", f"C{number:07}"),
    ]
    axioms = "".join(
        f'<owl:Axiom><owl:annotatedSource rdf:resource="{own}"/><owl:annotatedProperty rdf:resource="&n;{name}"/>'
        f"<owl:annotatedTarget>{value}</owl:annotatedTarget><P383>SY</P383><P384>NCI</P384></owl:Axiom>\n"
        for name, value in annotated
    )
    properties = "".join(f"<{name}>{value}</{name}>\n" for name, value in [*values, *annotated])
    return f'<owl:Class rdf:about="{own}">{above}\n{properties}</owl:Class>\n{axioms}'


def _first_distinct(candidates: Integers, count: int, **more: np.ndarray) -> pl.DataFrame:
    """From a row of candidate concepts for each text, the first few that differ."""
    text = np.repeat(np.arange(len(candidates)), candidates.shape[1])
    rows = pl.DataFrame({"text": text, "concept": candidates.ravel(), **{k: v.ravel() for k, v in more.items()}})
    rows = rows.unique(["text", "concept"], keep="first", maintain_order=True)
    return rows.filter(pl.int_range(pl.len()).over("text") < count)


def _write(rows: pl.DataFrame, path: Path) -> None:
    ids = {"text": "t" + pl.col("text").cast(str), "concept": "EX:" + pl.col("concept").cast(str).str.zfill(7)}
    rows.with_columns(**ids).write_csv(path, separator="\t", float_precision=6)


def write_study(
    folder: Path,
    concepts: int = 90_000,
    texts: int = 1_000,
    algorithms: int = 24,
    seed: int = 0,
    experts: int = 0,
    per_text: int = PREDICTIONS_PER_TEXT,
) -> None:
    """Writes thesaurus.tsv and .obo, expert.tsv, experts/*.tsv, runs/*.tsv, and one algorithm more as extra.tsv."""
    rng = np.random.default_rng(seed)
    (folder / "runs").mkdir(parents=True, exist_ok=True)
    thesaurus = Thesaurus.generate(concepts, rng)
    thesaurus.write_table(folder / "thesaurus.tsv")
    thesaurus.write_obo(folder / "thesaurus.obo")
    parent = np.array([max([1, *above]) for above in thesaurus.parents])
    by_popularity = 1 + rng.permutation(concepts - 1)  # never the root
    zipf = 1 / np.arange(1, concepts)

    def popular(per_text: int) -> Integers:
        return np.asarray(rng.choice(by_popularity, (texts, per_text), p=zipf / zipf.sum()))

    gold = _first_distinct(popular(4 * GOLD_PER_TEXT), GOLD_PER_TEXT)
    _write(gold, folder / "expert.tsv")
    wanted = gold["concept"].to_numpy().reshape(texts, GOLD_PER_TEXT)
    for number in range(algorithms + 1):
        # Each gold concept is found, taken for its parent, or lost; the rest are popular or arbitrary guesses.
        luck, skill = rng.random(wanted.shape), rng.uniform(0.35, 0.7)
        size = 5 * per_text // 2
        guesses = np.where(rng.random((texts, size)) < 0.5, popular(size), rng.integers(1, concepts, (texts, size)))
        found = np.where(luck < skill, wanted, np.where(luck < skill + 0.15, parent[wanted], guesses[:, :10]))
        scores = np.hstack(
            [
                np.where(luck < skill, rng.beta(4, 2, luck.shape), rng.beta(2, 4, luck.shape)),
                rng.beta(2, 5, (texts, size - 10)),
            ]
        )
        rows = _first_distinct(np.hstack([found, guesses[:, 10:]]), per_text, score=scores)
        name = f"runs/algorithm-{number + 1:02}.tsv" if number < algorithms else "extra.tsv"
        _write(rows.sort("text", "score", descending=[False, True]), folder / name)
    for number in range(experts):  # each agrees with expert.tsv on about two concepts in three
        (folder / "experts").mkdir(exist_ok=True)
        own = np.where(rng.random(wanted.shape) < 0.65, wanted, popular(GOLD_PER_TEXT))
        _write(_first_distinct(own, GOLD_PER_TEXT), folder / f"experts/expert-{number + 1:02}.tsv")


def write_rolled_up(study: Path, folder: Path, depth: int) -> None:
    """Write a study again as it is at one depth of its thesaurus, in which each parent comes before its children."""
    thesaurus = pl.read_csv(study / "thesaurus.tsv", separator="\t")
    depths, targets = dict[str, int](), dict[str, set[str]]()
    for concept, written in thesaurus.select("id", "parents").iter_rows():
        parents = written.split("|") if written else []
        depths[concept] = 1 + min(map(depths.__getitem__, parents), default=0)
        above = {target for parent in parents for target in targets[parent]}
        targets[concept] = above | {concept} if depths[concept] == depth else above
    (folder / "runs").mkdir(parents=True)
    kept = thesaurus.filter(pl.col("id").is_in([concept for concept, own in depths.items() if own <= depth]))
    kept.drop("parents").write_csv(folder / "thesaurus.tsv", separator="\t")
    lists = {concept: sorted(own) if depths[concept] > depth else [concept] for concept, own in targets.items()}
    for path in (study / "expert.tsv", *study.glob("runs/*.tsv")):
        rows = pl.read_csv(path, separator="\t").with_columns(pl.col("concept").replace_strict(lists))
        rows = rows.explode("concept", empty_as_null=True).unique(["text", "concept"], maintain_order=True)
        rows.write_csv(folder / path.relative_to(study), separator="\t")


def write_mention_study(folder: Path, texts: int = 1_000, per_text: int = 100, algorithms: int = 4) -> None:
    """The files of `write_study`, with `per_text` mentions in each text of each source."""
    rng, size = np.random.default_rng(0), texts * per_text
    (folder / "runs").mkdir(parents=True)
    Thesaurus.generate(90_000, rng).write_table(folder / "thesaurus.tsv")
    # As in real texts, a concept is mentioned about three times.
    topics = rng.integers(1, 90_000, (texts, per_text // 3))
    text, start = np.repeat(np.arange(texts), per_text), np.tile(20 * np.arange(per_text), texts)
    concept = topics[text, rng.integers(0, per_text // 3, size)]
    for name in ("expert", *(f"runs/algorithm-{number}" for number in range(algorithms))):
        errs = 0 if name == "expert" else 0.15
        chosen = np.where(rng.random(size) < errs, rng.integers(1, 90_000, size), concept)
        columns = {"text": text, "concept": list(map(code, chosen)), "start": start + 3 * (rng.random(size) < errs)}
        scores = {"score": rng.random(size).round(4)} if errs else {}
        pl.DataFrame(columns | {"end": start + 10} | scores).write_csv(folder / f"{name}.tsv", separator="\t")
