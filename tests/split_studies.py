"""Random studies with a split or with judgements, and the checks on them that every backend must pass."""

import random
from dataclasses import replace

import polars as pl
from studies import RandomStudy, counts_by_key

ODD = 'say "\\u0022" } #'


def with_fields(case, folder, seed, workspace=None):
    """The loaded study, and each text's fields. t0 is for tuning and t1 for testing."""
    chance, texts = random.Random(seed), sorted({text for expert in case.experts.values() for text in expert})
    fields = {
        text: {"split": chance.choice(["dev", "Dev", "test", "test", None]), "kind": chance.choice([ODD, "2.0"])}
        for text in texts
    }
    fields["t0"], fields[texts[1]] = {"split": "dev", "kind": ODD}, {"split": "test", "kind": "2.0"}
    study = case.load(folder, workspace)
    study.add_texts(pl.DataFrame([{"id": text, **own} for text, own in fields.items()]))
    return study, fields


def only(case, texts):
    return replace(
        case, experts={name: {t: c for t, c in rows.items() if t in texts} for name, rows in case.experts.items()}
    )


def is_dev(own):
    return (own["split"] or "").lower() == "dev"


def check_selections(seed, folder, workspace=None):
    case = RandomStudy.of(seed, texts=14)
    study, fields = with_fields(case, folder, seed, workspace)
    selections = [
        ({"where": "SPLIT=dev"}, is_dev),
        ({"where": ["split!=dev", "kind=2"]}, lambda own: not is_dev(own) and own["kind"] == "2.0"),
        ({"where": [f"kind={ODD}", "split=dev", "split=test"]}, lambda own: own["kind"] == ODD and own["split"]),
    ]
    for (where, fits), protocol in zip(selections, case.protocols(seed, 3), strict=True):
        protocol |= {"gold": "union", "convention": None, "skipped": "count"}
        part = only(case, {text for text, own in fields.items() if fits(own)})
        by = random.Random(seed).choice(["text", "concept"])
        assert counts_by_key(study.evaluate(**where, **protocol).counts(by), by) == part.counts(by, **protocol)


def check_judged(seed, folder, workspace=None):
    """Two judges say something of random pairs, which need not be false alarms."""
    case, chance = RandomStudy.of(seed), random.Random(seed)
    study, said = case.load(folder, workspace), {}
    pairs = [(f"t{number}", concept) for number in range(11) for concept in (*case.parents, "u1", "u2", "new")]
    for judge in ("p", "q"):
        rows = [(*pair, chance.choice([0, 0, 0.5, 1, 1, 1])) for pair in chance.sample(pairs, 70)]
        study.add_judgements(rows, name=judge)
        for text, concept, value in rows:
            said.setdefault((text, concept), set()).add(value)
    for protocol in case.protocols(seed, 3):
        protocol |= {"convention": None}
        gold = {
            text: {
                c
                for c in {*own, *(c for t, c in said if t == text and said[t, c] == {1})}
                if said.get((text, c)) != {0}
            }
            for text, own in case.gold(**protocol).items()
        }
        corrected = replace(case, experts={"e0": gold})
        assert counts_by_key(study.evaluate(judged=True, **protocol).counts("text"), "text") == corrected.counts(
            "text", **protocol
        )
