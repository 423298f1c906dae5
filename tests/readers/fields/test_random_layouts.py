"""One known study, written in random layouts, gives its counts or a message that names the field."""

import csv
import io
import json
import random
import warnings
from dataclasses import dataclass

import pytest
from repetitions import times
from studies import write_file

from evalgraph import EvalgraphWarning, InputError, Workspace

USUAL_TEXTS = ["doc_id", "text_id", "Document ID", "pmid", "note_id", "filename"]
ODD_TEXTS = ["accession", "case_no", "ppn"]
USUAL_CONCEPTS = ["concept", "concept_id", "code", "CUI", "label_id", "icd_code", "uri"]
ODD_CONCEPTS = ["candidate", "norm", "found", "label", "entity", "output", "value"]
TRUTHS = ["gold", "labels", "true_codes", "ground_truth", "annotations", "reference", "concepts", "target", "answer"]
PICKS = ["prediction", "predicted_codes", "pred", "suggestions", "output", "linked", "result"]
LISTS = ["entities", "mentions", "annotations", "spans", "matches"]
SPELLINGS = ["HP:{:07}", "C{:04}", "{}007", "J{}.1", "http://example.org/c/{}"]
WORDS = ["fever", "dry cough", "rash", "back pain", "nausea", "blurred vision", "fatigue"]

# What real files hold beside the concepts: about the text, and about each mention.
TEXT_DECOYS = {
    "subject_id": lambda text: 10_000 + text // 2,
    "split": lambda text: ["dev", "test"][text % 2],
    "year": lambda text: 2001 + text,
    "category": lambda text: ["Radiology", "Nursing", "Discharge"][text % 3],
}
MENTION_DECOYS = [
    lambda row, start, words: {"start": start, "end": start + len(words)},
    lambda row, start, words: {"begin": start, "end": start + len(words), "text": words},
    lambda row, start, words: {"mention": words},
    lambda row, start, words: {"id": row},
    lambda row, start, words: {"type": "Disease"},
    lambda row, start, words: {"label": True},
    lambda row, start, words: {"score": round(1 - start / 1000, 3)},
    lambda row, start, words: {"sentence": start // 40},
]


@dataclass
class Layout:
    path: object
    text: str | None  # None where no field holds the text's id
    concept: str
    is_clean: bool


def known_study(chance):
    spelling = chance.choice(SPELLINGS)
    concepts = [spelling.format(number) for number in range(11, 41)]
    gold = [chance.sample(concepts, chance.randint(2, 4)) for _ in range(9)]
    picks = [list(dict.fromkeys([*own[1:], *chance.sample(concepts, 2)])) for own in gold]
    return concepts, gold, picks


def shuffled(chance, record, order):
    """Every record's fields in one random order."""
    return dict(sorted(record.items(), key=lambda item: order.setdefault(item[0], chance.random())))


def as_table(rows, delimiter):
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, list(rows[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return buffer.getvalue()


def write_layout(chance, folder, name, own, truth=None):
    """`own` is each text's concepts, and `truth` what an algorithm's file may repeat beside them."""
    is_clean = chance.random() < 0.4
    text = chance.choice(USUAL_TEXTS + ODD_TEXTS * (not is_clean))
    concept = chance.choice(USUAL_CONCEPTS + ODD_CONCEPTS * (not is_clean))
    truth_name = chance.choice(TRUTHS) if truth and not is_clean and chance.random() < 0.6 else None
    holder = chance.choice([one for one in LISTS + PICKS * bool(truth) if one != truth_name][: 4 if is_clean else None])
    if truth_name and chance.random() < 0.5:
        concept = chance.choice(PICKS)
    about_text = chance.sample(sorted(TEXT_DECOYS), chance.randint(0, 2))
    about_mention, order, row = chance.sample(MENTION_DECOYS, chance.randint(0, 3)), {}, 0
    records = []
    for number, concepts in enumerate(own):
        head = {text: f"n{700 + number}"} | {decoy: TEXT_DECOYS[decoy](number) for decoy in about_text}
        mentions = []
        for place, one in enumerate(concepts):
            row, start, words = row + 1, 60 * place + chance.randrange(40), chance.choice(WORDS)
            decoys = {key: value for make in about_mention for key, value in make(row, start, words).items()}
            mentions.append(shuffled(chance, decoys | {concept: one}, order))
        records.append((head, mentions, truth[number] if truth_name else None))

    def flat(head, mentions, true):
        beside = {truth_name: "|".join(true)} if true else {}
        return [shuffled(chance, head | beside | mention, order) for mention in mentions]

    shape = chance.choice(["table", "table", "flat", "nested", "wrapped", "keyed", "folder"])

    def nested(head, mentions, true):
        beside = {truth_name: true} if true else {}
        return shuffled(
            chance, head | beside | {holder: dict(enumerate(mentions)) if shape == "keyed" else mentions}, order
        )

    rows = [row for record in records for row in flat(*record)]
    if shape == "table":
        path = write_file(folder, f"{name}.csv", as_table(rows, chance.choice(",;\t")))
    elif shape == "folder":
        for head, mentions, true in records:
            text_id = head.pop(text)
            path = write_file(folder, f"{name}/{text_id}.tsv", as_table(flat(head, mentions, true), "\t")).parent
    elif shape == "wrapped":
        path = write_file(folder, f"{name}.json", json.dumps({"documents": [nested(*one) for one in records]}))
    else:
        lines = rows if shape == "flat" else [nested(*one) for one in records]
        path = write_file(folder, f"{name}.jsonl", "\n".join(map(json.dumps, lines)))
    dotted = f"{holder}.{concept}" if shape in ("nested", "wrapped", "keyed") else concept
    return Layout(path, None if shape == "folder" else text, dotted, is_clean)


def outcome(thesaurus, layouts, spelt_out):
    """The counts, if any, and every warning and error."""
    with warnings.catch_warnings(record=True, action="always", category=EvalgraphWarning) as caught:
        try:
            study = Workspace.memory()
            if thesaurus:
                study.add_thesaurus(thesaurus)
            for add, layout in zip((study.add_expert, study.add_algorithm), layouts, strict=True):
                add(
                    layout.path, **({"text_column": layout.text, "concept_column": layout.concept} if spelt_out else {})
                )
            counts, errors = study.evaluate().counts().select("tp", "fp", "fn").row(0), []
        except InputError as error:
            counts, errors = None, [str(error)]
    return counts, [str(warning.message) for warning in caught] + errors


@pytest.mark.parametrize("seed", range(times(12, 600)))
def test_no_layout_gives_another_number_in_silence(seed, tmp_path):
    chance = random.Random(seed)
    concepts, gold, picks = known_study(chance)
    true, picked = ({(text, one) for text, own in enumerate(side) for one in own} for side in (gold, picks))
    expected = (len(true & picked), len(picked - true), len(true - picked))
    thesaurus = write_file(tmp_path, "voc.tsv", "\n".join(["id", *concepts])) if chance.random() < 0.4 else None
    layouts = [write_layout(chance, tmp_path, "a", gold), write_layout(chance, tmp_path, "b", picks, gold)]
    counts, messages = outcome(thesaurus, layouts, spelt_out=False)
    if all(layout.is_clean for layout in layouts):
        assert (counts, messages) == (expected, [])
    elif counts != expected:
        fields = [name for layout in layouts for name in (layout.text, layout.concept) if name]
        assert any(f"{field}'" in message or f" {field}" in message for field in fields for message in messages), (
            layouts,
            counts,
            messages,
        )
        assert outcome(thesaurus, layouts, spelt_out=True)[0] == expected
