"""Files that hold more than one answer for a text, or take some of it back. The counts that are due come from sets."""

import io
import json
import random

import pytest
from answering import counts_in, endings
from openpyxl import Workbook

pytestmark = pytest.mark.usefixtures("quick_reports")

CHANCE = random.Random(2)
CODES = [f"D{number:06d}" for number in CHANCE.sample(range(10**6), 60)]
TEXTS = [f"doc{number}" for number in range(8)]
GOLD, FIRST = ({text: CHANCE.sample(CODES[:20], 6) for text in TEXTS} for _ in range(2))
APART = {text: [code for code in GOLD[text] + CODES[50:] if code not in FIRST[text]][:4] for text in TEXTS}
SECOND = {text: FIRST[text][:1] + APART[text] for text in TEXTS}
BOTH = {text: FIRST[text] + APART[text] for text in TEXTS}


def due(*runs):
    gold = {(text, code) for text in TEXTS for code in GOLD[text]}
    picks = ({(text, code) for text in run for code in run[text]} for run in runs)
    return sorted((len(gold & own), len(own - gold), len(gold - own)) for own in picks)


def table(header, *rows):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def pairs(run, *marks):
    return [(text, code, *marks) for text in TEXTS for code in run[text]]


def records(fields_of):
    return {"x.jsonl": "".join(json.dumps({"doc_id": text, **fields_of(text)}) + "\n" for text in TEXTS)}


def neighbours(*runs, **fields):
    lines = (json.dumps({"doc_id": text, "codes": run[text], **fields}) for text in TEXTS for run in runs)
    return {"x.jsonl": "\n".join(lines)}


def marked(field, usual, other):
    return {"x.csv": table(f"doc_id,code,{field}", *sorted(pairs(FIRST, usual) + pairs(APART, other)))}


def with_statuses(joint):
    return {text: f"Present: {', '.join(FIRST[text])}{joint}Not present: {'; '.join(APART[text])}" for text in TEXTS}


def sheet(rows, hidden=(), number_format="General"):
    (workbook := Workbook()).active.append(["doc_id", "code"])
    for number, row in enumerate(rows, 2):
        workbook.active.append(row)
        workbook.active.cell(number, 2).number_format = number_format
        workbook.active.row_dimensions[number].hidden = row in hidden
    workbook.save(data := io.BytesIO())
    return data.getvalue()


RETRIED = {f"x/{text}.json": json.dumps(FIRST[text]) for text in TEXTS} | {
    "x/doc3_retry.json": json.dumps(APART["doc3"])
}
CORRECTED = [(text, code, APART[text][0] * (code == FIRST[text][0])) for text, code in pairs(FIRST)]
AS_CORRECTED = {text: APART[text][:1] + FIRST[text][1:] for text in TEXTS}
SAMPLES = (due(FIRST), due(APART), due(BOTH), due(FIRST, APART))

# The files, and then the counts: one without a question, or several that each follow from some answer.
CASES = {
    "samples as lists": (records(lambda text: {"samples": [FIRST[text], APART[text]]}), *SAMPLES),
    "choices as records": (
        records(lambda text: {"choices": [{"index": n, "codes": run[text]} for n, run in enumerate((FIRST, APART))]}),
        *SAMPLES,
    ),
    "samples in a file for each text": (
        {f"x/{text}.json": json.dumps({"runs": [{"codes": FIRST[text]}, {"codes": APART[text]}]}) for text in TEXTS},
        *SAMPLES,
    ),
    "a single choice": (records(lambda text: {"choices": [{"codes": FIRST[text]}]}), due(FIRST)),
    "choices that are concepts": (records(lambda text: {"choices": [{"code": one} for one in BOTH[text]]}), due(BOTH)),
    "unnamed groups that share picks": (
        records(lambda text: {"zork": [{"codes": FIRST[text]}, {"codes": SECOND[text]}]}),
        *(due(FIRST), due(SECOND), due(BOTH)),
    ),
    "sentences that share picks": (
        records(lambda text: {"sentences": [{"codes": FIRST[text]}, {"codes": SECOND[text]}]}),
        due(BOTH),
    ),
    "neighbours that share a pick": (neighbours(FIRST, SECOND), due(FIRST), due(SECOND), due(BOTH), due(FIRST, SECOND)),
    "neighbours that are pieces": (neighbours(FIRST, APART), due(BOTH)),
    "a section about the family": (marked("section", "Assessment", "Family History"), due(FIRST), due(BOTH)),
    "a section about the past": (marked("section", "Assessment", "Past History"), due(BOTH)),
    "a letter for excluded": (marked("Diagnosesicherheit", "G", "A"), due(FIRST), due(BOTH)),
    "letters for kinds": (marked("code_type", "A", "P"), due(BOTH)),
    **{
        f"statuses in a cell, parted by {joint!r}": (
            {"x.csv": table("doc_id,codes", *((text, f'"{cell}"') for text, cell in with_statuses(joint).items()))},
            *(due(FIRST), due(BOTH)),
        )
        for joint in (". ", "; ", "\n")
    },
    "statuses on lines": (
        {f"x/{text}.txt": lines for text, lines in with_statuses("\n").items()},
        *(due(FIRST), due(BOTH)),
    ),
    "hidden rows": ({"x.xlsx": sheet(sorted(pairs(BOTH)), pairs(APART))}, due(FIRST), due(BOTH)),
    "a retry beside its text": (RETRIED, due(FIRST), due(FIRST | {"doc3": APART["doc3"]})),
    "a column of corrections": (
        {"x.csv": table("doc_id,code,corrected code", *CORRECTED)},
        *(due(FIRST), due(AS_CORRECTED)),
    ),
    "a field of corrections": (
        {"x.json": json.dumps([{"doc_id": t, "code": code, "fix": fix or None} for t, code, fix in CORRECTED])},
        *(due(FIRST), due(AS_CORRECTED)),
    ),
    "a list of removals": (records(lambda text: {"codes": BOTH[text], "removed": APART[text]}), due(FIRST), due(BOTH)),
}


@pytest.mark.parametrize("name", CASES)
def test_each_reading_is_offered_or_the_only_one_is_taken(name, write, command):
    files, *counts = CASES[name]
    for path, content in ({"g.csv": table("doc_id,code", *pairs(GOLD))} | files).items():
        write(path, content)
    line, missing = ["run", "--format", "json", "-e", "g.csv", next(iter(files)).partition("/")[0]], list(counts)
    for done, added in endings(line):
        assert not done.exit_code, done.stderr
        assert bool(added) == (len(counts) > 1)
        missing = [one for one in missing if one != counts_in(done)]
    assert not missing


def test_a_blank_line_among_numbered_records_is_a_question(write):
    gold = write("g.jsonl", '{"codes": ["C01"]}\n{"codes": []}\n{"codes": ["C03"]}\n')
    picks = write("x.jsonl", '{"codes": ["C01"]}\n\n{"codes": ["C03"]}\n')
    line = ["run", "--format", "json", "--text-column", "#", "-e", gold, picks]
    assert [counts_in(done) for done, added in endings(line) if added] == [[(2, 0, 0)], [(1, 1, 1)]]


@pytest.mark.parametrize(
    ("number_format", "numbers", "shown"),
    [
        ("0.00", (250, 428.1, 401.91), ("250.00", "428.10", "401.91")),
        ("000.0", (8, 38.9, 401.91), ("008.0", "038.9", "401.91")),
        ("0.00", (22298006, 38341003), ("22298006", "38341003")),
    ],
)
def test_a_code_is_read_as_the_workbook_shows_it(number_format, numbers, shown, write, command):
    gold = write("g.csv", table("doc_id,code", *(("d1", code) for code in shown)))
    picks = write("x.xlsx", sheet([("d1", one) for one in numbers], number_format=number_format))
    assert counts_in(command("run", "--format", "json", "-e", gold, picks)) == [(len(shown), 0, 0)]


@pytest.mark.parametrize("in_tokens", ["g.csv", "x.csv"])
def test_offsets_in_tokens_beside_offsets_in_characters_give_no_figure(in_tokens, write, command):
    def spans(path, length):
        write(path, table("doc_id,code,start,end", *(("d1", "C01", n * 9, n * 9 + length) for n in range(5))))

    line = ["run", "--format", "json", "--level", "mention", "-e", "g.csv", "x.csv"]
    spans("g.csv", 7), spans("x.csv", 7), spans(in_tokens, 1)
    assert f" {in_tokens[0]}: its spans are so short" in command(*line, status=1).stderr
    assert counts_in(command(*line, "--offsets", "as-written")) == [(0, 5, 5)]
    spans("g.csv", 1), spans("x.csv", 1)
    assert counts_in(command(*line)) == [(5, 0, 0)]
