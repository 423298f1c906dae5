"""One known study, written in random layouts, gives its counts: at once, or through the answers offered."""

import csv
import io
import json
import random
import string
from dataclasses import dataclass
from itertools import product

import pytest
from repetitions import times
from studies import write_file

from evalgraph import InputError, Workspace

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
# These could be taken for the concept, or for a mark.
TRAPS = [
    lambda row, start, words: {"entity_id": row},
    lambda row, start, words: {"code": f"Z{900 + row}"},
    lambda row, start, words: {"ref": f"r{row * 37}"},
    lambda row, start, words: {"checked": row % 3 == 0},
    lambda row, start, words: {"label": ["Disease", "Drug"][row % 2]},
]
MARKS = [(False, True), (True, False), ("yes", "no"), (1, 0), (None, "x"), ("present", "absent"), ("ok", "deleted")]


def any_name(chance):
    return "q" + "".join(chance.choices(string.ascii_lowercase, k=5))


@dataclass
class Layout:
    path: object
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
    text = chance.choice(USUAL_TEXTS + [*ODD_TEXTS, any_name(chance)] * (not is_clean))
    concept = chance.choice(USUAL_CONCEPTS + [*ODD_CONCEPTS, *[any_name(chance)] * 4] * (not is_clean))
    truth_name = chance.choice(TRUTHS) if truth and not is_clean and chance.random() < 0.6 else None
    holder = chance.choice([one for one in LISTS + PICKS * bool(truth) if one != truth_name][: 4 if is_clean else None])
    if truth_name and chance.random() < 0.5:
        concept = chance.choice(PICKS)
    about_text = chance.sample(sorted(TEXT_DECOYS), chance.randint(0, 2))
    about_mention, order, row = chance.sample(MENTION_DECOYS, chance.randint(0, 3)), {}, 0
    about_mention += chance.sample(TRAPS, 0 if is_clean else chance.randint(0, 1))
    flag, marks = any_name(chance), None if is_clean or chance.random() < 0.6 else chance.choice(MARKS)
    records = []
    for number, concepts in enumerate(own):
        head = {text: f"n{700 + number}"} | {decoy: TEXT_DECOYS[decoy](number) for decoy in about_text}
        mentions = []
        denied = own[number - 1][:1] if marks and number % 2 and own[number - 1][0] not in concepts else []
        for place, one in enumerate(concepts + denied):
            row, start, words = row + 1, 60 * place + chance.randrange(40), chance.choice(WORDS)
            decoys = {key: value for make in about_mention for key, value in make(row, start, words).items()}
            mentions.append(
                shuffled(chance, decoys | {concept: one} | ({flag: marks[one in denied]} if marks else {}), order)
            )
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
    return Layout(path, is_clean)


def merged(keywords):
    lists = {}
    for name, value in (item for one in keywords for item in one.items()):
        lists.setdefault(name, []).extend(value if isinstance(value, list) else [value])
    return {name: some[0] if len(some) == 1 else some for name, some in lists.items()}


def readings(study, role, path, answers=()):
    """Add the file in each way that the offered answers lead to, and give those answers. The likeliest come first."""
    try:
        getattr(study, f"add_{role}")(path, **merged(answers))
    except InputError as error:
        assert error.questions or answers, error
        for chosen in (
            product(*(one.answers for one in error.questions)) if error.questions and len(answers) < 6 else ()
        ):
            yield from readings(study, role, path, (*answers, *(one.keywords for one in chosen)))
    else:
        yield answers


@pytest.mark.filterwarnings("ignore::evalgraph.EvalgraphWarning")
@pytest.mark.parametrize("seed", range(times(8, 300)))
def test_no_layout_gives_other_counts_without_a_question(seed, tmp_path):
    chance = random.Random(seed)
    concepts, gold, picks = known_study(chance)
    true, picked = ({(f"n{700 + text}", one) for text, own in enumerate(side) for one in own} for side in (gold, picks))
    study = Workspace.memory()
    if chance.random() < 0.4:
        study.add_thesaurus(write_file(tmp_path, "voc.tsv", "\n".join(["id", *concepts])))
    layouts = [write_layout(chance, tmp_path, "a", gold), write_layout(chance, tmp_path, "b", picks, gold)]
    for role, name, layout, pairs in zip(("expert", "algorithm"), "ab", layouts, (true, picked), strict=True):
        for answers in readings(study, role, layout.path):
            is_right = name in study.list()["name"] and pairs == set(
                study.export(name, shape="table").select("text", "concept").drop_nulls().rows()
            )
            assert is_right or answers, "It was misread, and nothing was asked."
            assert not (answers and layout.is_clean), answers
            if is_right:
                break
            study.remove(*study.list().filter(role=role)["name"])
        else:
            pytest.fail("No answer is right.")
    expected = (len(true & picked), len(picked - true), len(true - picked))
    assert study.evaluate().counts().select("tp", "fp", "fn").row(0) == expected
