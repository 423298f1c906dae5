"""Studies for tests, and a naive evaluator that shares no code with evalgraph."""

import csv
import os
import random
import resource
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from samples import ODD_NAME, SPANS

from evalgraph import Workspace

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"

WORKED_GOLD = {"t1": ["a1", "b1"], "t2": ["a2"], "t3": ["b1", "b2", "m"], "t4": ["a1"], "t5": [], "t6": []}
WORKED_PREDICTIONS = {
    "t1": {"a1": 0.9, "a2": 0.6, "b1": 0.35},
    "t2": {"A": 0.7, "b2": 0.2},
    "t3": {"b2": 0.8},
    "t5": {"b1": 0.5},
}
WORKED_PARENTS = {
    "R": [],
    "A": ["R"],
    "B": ["R"],
    "a1": ["A"],
    "a2": ["A"],
    "b1": ["B"],
    "b2": ["B"],
    "m": ["A", "B"],
}


def write_thesaurus(folder, parents):
    path = Path(folder) / "thesaurus.tsv"
    path.write_text("id\tparents\n" + "".join(f"{concept}\t{'|'.join(above)}\n" for concept, above in parents.items()))
    return path


def study_of(experts, algorithms, thesaurus=None, workspace=None):
    study = workspace or Workspace.memory()
    if thesaurus:
        study.add_thesaurus(thesaurus)
    for name, annotations in experts.items():
        study.add_expert(annotations, name=name)
    for name, annotations in algorithms.items():
        study.add_algorithm(annotations, name=name)
    return study


def worked_case(folder):
    """Six texts and 90,000 concepts, of which eight are linked."""
    thesaurus = write_thesaurus(folder, WORKED_PARENTS | {f"x{n}": [] for n in range(90_000 - 8)})
    return study_of({"expert": WORKED_GOLD}, {"system": WORKED_PREDICTIONS}, thesaurus)


def value(evaluation, measure, average=None):
    return evaluation.metrics(measure, average=average)["value"].item()


def annotations_of(study):
    """What a study's sources hold, as (text, concept, score) in order of text and rank."""
    rows = study.query(
        """PREFIX oa: <http://www.w3.org/ns/oa#> PREFIX eg: <urn:evalgraph:vocab#>
        SELECT ?text ?concept ?score { ?a oa:hasTarget ?text ; oa:hasBody ?concept ; eg:rank ?rank
        OPTIONAL { ?a eg:score ?score } } ORDER BY ?text ?rank"""
    ).rows()
    return [(plain(text), plain(concept), score) for text, concept, score in rows]


def quads(study):
    return set(study._study().engine.whole())


def plain(iri):
    return unquote(iri.split(":", 3)[3]) if iri.startswith("urn:evalgraph:") else iri


def read_tsv(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def example_sets(path):
    """An example file as text → set of codes, with the one replaced code mapped."""
    sets = {}
    for row in read_tsv(path):
        sets.setdefault(row["text"], set()).update({row["concept"].replace("ON117", "ON036")} - {""})
    return sets


@dataclass
class RandomStudy:
    parents: dict
    experts: dict  # name → text → concepts
    algorithms: dict  # name → text → [(concept, score)]

    @classmethod
    def of(cls, seed, unknown=True, cycles=False, texts=9, concepts=14):
        rng = random.Random(seed)
        known = [f"c{n}" for n in range(concepts)]
        parents = {c: rng.sample(known[:n], min(n, rng.choice([0, 1, 1, 1, 2]))) for n, c in enumerate(known)}
        parents["c1"] = ["c0"]
        if cycles:
            parents["c3"], parents["c7"] = [*parents["c3"], "c7"], ["c3"]
        pool = known + (["u1", "u2", "u:3"] if unknown else [])
        ids = [f"t{n}" for n in range(1, texts + 1)]

        def covered():
            return [text for text in ids if rng.random() < 0.75]

        def score(kind):
            return None if kind == "none" or (kind == "some" and rng.random() < 0.3) else rng.randint(-2, 10) / 10

        experts = {
            f"e{n}": {text: rng.sample(pool[-8:], rng.randint(0, 5)) for text in covered()} | {"t0": ["c2", "c5"]}
            for n in range(rng.randint(1, 4))
        }
        algorithms = {
            kind: {
                text: [(rng.choice(pool), score(kind)) for _ in range(rng.randint(0, 9))]
                for text in [*covered(), "stray"]
            }
            | {"t0": [("c2", score(kind))]}
            for kind in ("all", "some", "none")
        }
        return cls(parents, experts, {f"scores-{kind}": rows for kind, rows in algorithms.items()})

    def load(self, folder, workspace=None):
        """In three changes, each of which takes a server or a disk some time."""
        study = study_of({}, {}, write_thesaurus(folder, self.parents), workspace)
        for role, sources in (("expert", self.experts), ("algorithm", self.algorithms)):
            rows = [
                (name, text, *(one if isinstance(one, tuple) else (one, None)))
                for name, texts in sources.items()
                for text, own in texts.items()
                for one in own or [None]
            ]
            with (path := Path(folder) / f"{role}s.csv").open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([(role, "text", "concept", "score"), *rows])
            getattr(study, f"add_{role}")(path)
        return study

    def gold(self, gold="union", unknown="count", skipped="count", convention=None, **cuts):
        experts = [self.experts[gold]] if gold in self.experts else list(self.experts.values())
        combined = {}
        for text in {text for expert in experts for text in expert}:
            covers = [text in rows for rows in self.algorithms.values()]
            if not {"count": True, "ignore": any(covers), "shared": all(covers)}[skipped]:
                continue
            opinions = [set(expert[text]) for expert in experts if text in expert]
            needed = {"majority": len(opinions) // 2 + 1, "all": len(opinions)}.get(gold, 1)
            chosen = {c for c in set().union(*opinions) if sum(c in opinion for opinion in opinions) >= needed}
            chosen = chosen & set(self.parents) if unknown == "ignore" else chosen
            if chosen or convention != "trec":
                combined[text] = chosen
        return combined

    def predictions(self, name, text, threshold=None, top=None, unknown="count", convention=None, **others):
        """Concept → score, best first."""
        rows = [row for row in self.algorithms[name].get(text, []) if unknown != "ignore" or row[0] in self.parents]
        scored = [row for row in rows if row[1] is not None]
        if convention == "trec":
            scored.sort(reverse=True)
        ranked = {}
        for concept, score in sorted(scored, key=lambda row: -row[1]) + [row for row in rows if row[1] is None]:
            ranked.setdefault(concept, score)
        kept = list(ranked.items())[:top]
        return {concept: score for concept, score in kept if None in (score, threshold) or score >= threshold}

    def cells(self, **protocol):
        """Every (algorithm, text, concept, outcome), by building the negative sets and intersecting."""
        thesaurus = set(self.parents)
        for name in self.algorithms:
            for text, wanted in self.gold(**protocol).items():
                chosen = set(self.predictions(name, text, **protocol))
                universe = thesaurus | wanted | chosen
                unwanted, unchosen = universe - wanted, universe - chosen
                sets = wanted & chosen, unwanted & chosen, wanted & unchosen, unwanted & unchosen & thesaurus
                for outcome, concepts in enumerate(sets):
                    yield from ((name, text, concept, outcome) for concept in concepts)

    def counts(self, by, **protocol):
        counts = {}
        for name, text, concept, outcome in self.cells(**protocol):
            key = {"algorithm": (name,), "text": (name, text), "concept": (name, concept)}[by]
            counts.setdefault(key, [0, 0, 0, 0])[outcome] += 1
        if by == "concept":
            return {
                key: [*row[:3], row[3] if key[1] in self.parents else None]
                for key, row in counts.items()
                if any(row[:3])
            }
        return counts

    def protocols(self, seed, count):
        rng = random.Random(seed)
        for _ in range(count):
            yield {
                "gold": rng.choice(["union", "majority", "all", "e0"]),
                "threshold": rng.choice([None, -0.1, 0.0, 0.3, 0.7]),
                "top": rng.choice([None, 1, 2, 4]),
                "unknown": rng.choice(["count", "ignore"]),
                "skipped": rng.choice(["count", "ignore", "shared"]),
                "convention": rng.choice([None, None, "trec"]),
            }


def counts_by_key(table, by):
    keys = ["algorithm"] + ([] if by == "algorithm" else [by])
    return {tuple(row[:-4]): list(row[-4:]) for row in table.select(*keys, "tp", "fp", "fn", "tn").iter_rows()}


def f1_of(tp, fp, fn, *_):
    return 2 * tp / (2 * tp + fp + fn)


def steps_up(parents, concept):
    steps, level = {concept: 0}, [concept]
    while level:
        distance = steps[level[0]] + 1
        level = list({p for c in level for p in parents.get(c, []) if p not in steps})
        steps |= dict.fromkeys(level, distance)
    return steps


def depths_of(parents):
    """A root has nothing above it but its own cycle."""
    roots = [c for c in parents if all(c in steps_up(parents, above) for above in steps_up(parents, c))]
    return {c: 1 + min(steps for above, steps in steps_up(parents, c).items() if above in roots) for c in parents}


def write_file(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def rich_study(folder):
    """A study that uses every part of the graphs."""
    case, study = RandomStudy.of(5), Workspace.open(folder / "rich.store")
    triples = "".join(
        f"<urn:evalgraph:concept:{c}> a s:Concept ; s:notation '{c}' ; s:note [ s:note 'x' ] .\n" for c in case.parents
    )
    triples += "<urn:evalgraph:concept:c2> s:prefLabel 'Two'@en ; s:broader <urn:evalgraph:concept:c0> ; o:hasAlternativeId 'old' ."
    prefixes = "@prefix s: <http://www.w3.org/2004/02/skos/core#> . @prefix o: <http://www.geneontology.org/formats/oboInOwl#> .\n"
    study.add_thesaurus(write_file(folder, "t.ttl", prefixes + triples), keep_triples=True)
    study_of(case.experts, case.algorithms, workspace=study)
    study.add_expert(
        {ODD_NAME: [ODD_NAME], "=x y": ["u1"], "http://example.org/d#1": ["c2"]},
        name=ODD_NAME,
        separator="//",
        nil="none",
    )
    study.add_algorithm(write_file(folder, "spans.csv", SPANS), strip_prefix="X")
    study.add_algorithm([{"text": "t1", "concept": "c1", "label": "Two"}], name="labelled", fold="dots", trust="id")
    graded = "text,concept,grade,start,end,score\nt1,c1,2,0,4,0.5\nt1,c2,1,0,4,0.5\n"
    study.add_algorithm(write_file(folder, "graded.csv", graded))
    study.add_expert(write_file(folder, "grader.csv", graded))
    study.add_algorithm(write_file(folder, "floats.csv", "text,concept\nt1,c1\nt1,17.0\n"))
    study.add_algorithm(write_file(folder, "seeds.csv", "text,concept,seed\nt1,c1,1\nt1,c2,2\n"))
    study.add_texts(write_file(folder, "texts.csv", 'id,title,body,kind\nt1,One,"Some\nlong ""words""",a\n'))
    study.add_judgements([("t1", "c1", 1), ("t1", "c2", 0.5)], name="judge")
    study.evaluate().review(folder / "sheet.csv", sample=3)
    study.evaluate().save()
    study.evaluate(roll_up=1, exclude=["c2"]).save("f1")
    study.evaluate(
        top=2,
        threshold=0.1,
        skipped="ignore",
        convention="trec",
        root="c0",
        concept_count=99,
        training={"t": ["c1"]},
        information={"c1": 1},
    ).save("map")
    study.evaluate(
        gold="grader", algorithms="spans", level="link", match="overlap", several="any", within="c0", min_grade=1
    ).save("mrr")
    study.evaluate(
        gold="grader", algorithms="spans", level="mention", slack=1, unlinked="count", spanless="count", failed="count"
    ).save("f1")
    study.evaluate(
        algorithms="spans", judged=True, where="kind!=a", tune_on="kind=a", threshold={"spans": 0.2}, top={"spans": 2}
    ).save("f1")
    return study


def on_a_full_disk(limit):
    """Keywords for a process that can write no file past this size. It would otherwise cache cut-off bytecode."""
    restrict = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (limit, limit))
    return {"preexec_fn": restrict, "env": os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}}
