"""Files that hold more than one answer for a text, or take some of it back. The counts that are due come from sets."""

import io
import json
import random
import re

import numpy as np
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


def neighbours(*runs):
    lines = (json.dumps({"doc_id": text, "codes": run[text]}) for text in TEXTS for run in runs)
    return {"x.jsonl": "\n".join(lines)}


def marked(field, usual, other):
    return {"x.csv": table(f"doc_id,code,{field}", *sorted(pairs(FIRST, usual) + pairs(APART, other)))}


def with_statuses(joint):
    return {text: f"Present: {', '.join(FIRST[text])}{joint}Not present: {'; '.join(APART[text])}" for text in TEXTS}


def bullets(codes):
    return "".join(f"- {code}\n" for code in codes)


def in_cells(cell_of):
    return {"x.csv": table("doc_id,codes", *((text, f'"{cell_of(text)}"') for text in TEXTS))}


def sheet(rows, hidden=(), number_format="General", merged=0):
    (workbook := Workbook()).active.append(["doc_id", "code"])
    for number, row in enumerate(rows, 2):
        workbook.active.append(row)
        workbook.active.cell(number, 2).number_format = number_format
        workbook.active.row_dimensions[number].hidden = row in hidden
    for first in range(2, len(rows) + 2, merged) if merged else ():
        workbook.active.merge_cells(f"A{first}:A{first + merged - 1}")
    workbook.save(data := io.BytesIO())
    return data.getvalue()


def merged_sheet(rows, *ranges):
    workbook = Workbook()
    for row in rows:
        workbook.active.append(row)
    for cells in ranges:
        workbook.active.merge_cells(cells)
    workbook.save(data := io.BytesIO())
    return data.getvalue()


def chat(*answers):
    prompt = {"role": "user", "content": f"{CODES[0]}, {CODES[1]}"}
    turns = [turn for own in answers for turn in (prompt, {"role": "assistant", "content": ", ".join(own)})]
    return {"messages": [{"role": "system", "content": "You assign codes."}, *turns]}


RETRIED = {f"x/{text}.json": json.dumps(FIRST[text]) for text in TEXTS} | {
    "x/doc3_retry.json": json.dumps(APART["doc3"])
}
CORRECTED = [(text, code, APART[text][0] * (code == FIRST[text][0])) for text, code in pairs(FIRST)]
AS_CORRECTED = {text: APART[text][:1] + FIRST[text][1:] for text in TEXTS}
BINDINGS = [{"doc": {"value": text}, "concept": {"value": code}} for text, code in pairs(FIRST)]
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
    "outputs that are sentences": (
        records(lambda t: {"outputs": [{"sentence": n, "codes": run[t]} for n, run in enumerate((FIRST, SECOND))]}),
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
            in_cells(with_statuses(joint).get),
            *(due(FIRST), due(BOTH)),
        )
        for joint in (". ", "; ", "\n")
    },
    "statuses on lines": (
        {f"x/{text}.txt": lines for text, lines in with_statuses("\n").items()},
        *(due(FIRST), due(BOTH)),
    ),
    **{
        f"{name} over bullets": (
            {f"x/{text}.txt": f"{yes}\n{bullets(FIRST[text])}\n{no}\n{bullets(APART[text])}" for text in TEXTS},
            *(due(FIRST), due(BOTH)),
        )
        for name, yes, no in (
            ("statuses", "Present:", "Absent:"),
            ("titles", "## Present", "## Absent"),
            ("comments", "# present", "# negated"),
            ("runs", "Run 1:", "Run 2:"),
        )
    },
    **{
        f"a cell like {form!r}": (
            in_cells(lambda text, form=form: form.format(", ".join(FIRST[text]), ", ".join(APART[text]))),
            *(due(FIRST), due(BOTH)),
        )
        for form in ("**Present:** {}\n\n**Absent:** {}", "{} (ruled out: {})", "Keep: {}\nZork: {}", "{}; Denies: {}")
    },
    "yes and no after each id": (
        in_cells(lambda text: "; ".join(f"{code}: {'yes' if code in FIRST[text] else 'no'}" for code in BOTH[text])),
        *(due(FIRST), due(BOTH)),
    ),
    "kinds of diagnosis": (
        in_cells(lambda text: f"Primary: {FIRST[text][0]}; Secondary: {', '.join(FIRST[text][1:])}. Absent: none"),
        due(FIRST),
    ),
    "a lead-in above the list": (
        {f"x/{text}.txt": f"Sure, here are the codes:\n\n{bullets(FIRST[text])}" for text in TEXTS},
        due(FIRST),
    ),
    "a sentence below the list": (
        {f"x/{text}.txt": f"{bullets(FIRST[text])}\nLet me know if you need more." for text in TEXTS},
        due(FIRST),
        [(due(FIRST)[0][0], due(FIRST)[0][1] + len(TEXTS), due(FIRST)[0][2])],
    ),
    "numbered items with labels": (
        in_cells(lambda text: "\n".join(f"{n}. **{code}** - Some label" for n, code in enumerate(FIRST[text], 1))),
        due(FIRST),
    ),
    "a comma before the last and": (
        in_cells(lambda text: f"{', '.join(FIRST[text][1:])}, and {FIRST[text][0]}"),
        due(FIRST),
    ),
    "a prefix with a space": (in_cells(lambda text: "; ".join(f"MESH: {code}" for code in FIRST[text])), due(FIRST)),
    "lists in lists that share picks": (
        records(lambda text: {"predictions": [FIRST[text], SECOND[text]]}),
        *(due(FIRST), due(SECOND), due(BOTH)),
    ),
    "lists in lists that are pieces": (records(lambda text: {"predictions": [FIRST[text], APART[text]]}), due(BOTH)),
    "joined lists that share picks": (
        records(lambda text: {"predictions": [", ".join(run[text]) for run in (FIRST, SECOND)]}),
        *(due(FIRST), due(SECOND)),
    ),
    "a line for each answer": (
        {f"x/{t}.jsonl": "\n".join(json.dumps({"codes": run[t]}) for run in (FIRST, SECOND)) for t in TEXTS},
        *(due(FIRST), due(SECOND)),
    ),
    "answers called text": (
        records(lambda text: {"choices": [{"text": ", ".join(run[text])} for run in (FIRST, APART)]}),
        *(due(FIRST), due(APART)),
    ),
    "ones and zeros without a header": (
        {"x.csv": table("", *sorted(pairs(FIRST, 1) + pairs(APART, 0)))},
        due(FIRST),
        due(BOTH),
    ),
    "levels of confidence": (
        {"x.csv": table("doc_id,code,confidence", *pairs(FIRST, "high"), ("doc7", APART["doc7"][0], "low"))},
        due(FIRST | {"doc7": FIRST["doc7"] + APART["doc7"][:1]}),
    ),
    "a table as pandas splits it": (
        {"x.json": json.dumps({"columns": ["doc_id", "code"], "data": pairs(FIRST)})},
        due(FIRST),
    ),
    "a colon after the text": ({"x.txt": "".join(f"{t}: {', '.join(FIRST[t])}\n" for t in TEXTS)}, due(FIRST)),
    "spaces between ids": ({"x.txt": "".join(f"{text} {code}\n" for text, code in pairs(FIRST))}, due(FIRST)),
    "passages that are no BioC": (records(lambda text: {"passages": [{"codes": FIRST[text]}]}), due(FIRST)),
    "the results of a SPARQL query": (
        {"x.json": json.dumps({"head": {"vars": ["doc", "concept"]}, "results": {"bindings": BINDINGS}})},
        due(FIRST),
    ),
    "bars before a semicolon": (
        {"x.txt": "doc_id|code|kind;origin\n" + "".join(f"{text}|{code}|MM;RC\n" for text, code in pairs(FIRST))},
        due(FIRST),
    ),
    "a label right after the colon": (
        in_cells(lambda text: "; ".join(f"{code}:Some Label" for code in FIRST[text])),
        due(FIRST),
    ),
    "merged cells": ({"x.xlsx": sheet(pairs(FIRST), merged=6)}, due(FIRST)),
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
    "lists of removals and additions": (
        records(lambda text: {"codes": FIRST[text], "removed": FIRST[text][:1], "added": APART[text][:1]}),
        *(due(FIRST), due(AS_CORRECTED)),
    ),
    "columns of removals and additions": (
        {
            "x.csv": table(
                "doc_id,codes,add,remove",
                *((t, ";".join(FIRST[t] + APART[t][1:2]), APART[t][0], f"{FIRST[t][0]} {APART[t][1]}") for t in TEXTS),
            )
        },
        *(due(AS_CORRECTED), due({text: FIRST[text] + APART[text][1:2] for text in TEXTS})),
    ),
    "a qualifier that starts with NOT and a bar": (
        marked("qualifier", "enables", "NOT|enables"),
        due(FIRST),
        due(BOTH),
    ),
    "a denial with a remark": (marked("frequency", "Frequent (79-30%)", "Excluded (0%)"), due(FIRST), due(BOTH)),
    "the findings of a relative": (marked("whose", "proband", "mother"), due(FIRST), due(BOTH)),
    "rows that have expired": (marked("valid_to", "", "2024-05-02"), due(FIRST), due(BOTH)),
    "ids after NOT": (
        in_cells(lambda text: "; ".join([*FIRST[text], *(f"NOT {code}" for code in APART[text])])),
        *(due(FIRST), due(FIRST)),
    ),
    **{
        f"{text} beside {concept}": ({"x.csv": table(f"{text},{concept}", *pairs(FIRST))}, due(FIRST))
        for text, concept in (("patient_id", "hpo_terms"), ("Protein", "GO term"), ("sample_id", "DescriptorUI"))
    },
    "a patient beside the note": (
        {"x.csv": table("patient_id,note_id,code", *((f"P{int(text[3]) // 2}", text, c) for text, c in pairs(FIRST)))},
        due(FIRST),
    ),
    "columns of one name": (
        {"x.csv": table("doc_id,Subject,Subject,Subject", *((text, *FIRST[text][:3]) for text in TEXTS))},
        *(due({text: FIRST[text][:count] for text in TEXTS}) for count in (1, 3)),
    ),
    "samples that are numbered": (marked("sample_id", "a", "b"), due(FIRST, APART), due(BOTH)),
    "numbered columns beside a patient": (
        {"x.csv": table("patient,HPO1,HPO2,HPO3", *((text, *FIRST[text][:3]) for text in TEXTS))},
        *(due({text: FIRST[text][:count] for text in TEXTS}) for count in (1, 3)),
    ),
    "scores under each aspect": (
        {
            "x.json": json.dumps(
                {t: {"bp": dict.fromkeys(FIRST[t], 0.5), "mf": dict.fromkeys(APART[t], 0.4)} for t in TEXTS}
            )
        },
        *(due(FIRST), due(BOTH)),
    ),
    "a table in a box": (
        {
            "x.txt": "┌──┬──┐\n│ doc_id │ code │\n├──┼──┤\n"
            + "".join(f"│ {t} │ {c} │\n" for t, c in pairs(FIRST))
            + "└──┴──┘"
        },
        due(FIRST),
    ),
    "a matrix of plus and minus": (
        {
            "x.csv": table(
                ",".join(["doc_id", *CODES]),
                *([t, *("+" if c in FIRST[t] else "-" if c in APART[t] else "NA" for c in CODES)] for t in TEXTS),
            )
        },
        due(FIRST),
    ),
    "ids in tags before the reasoning": (
        in_cells(lambda t: f"<codes>{', '.join(FIRST[t])}</codes><reasoning>Not {APART[t][0]}.</reasoning>"),
        due(FIRST),
    ),
    "yes and no in Dutch": (marked("zork", "nee", "ja"), due(FIRST), due(BOTH)),
    "yes and no in Russian": (marked("zork", "да", "нет"), due(FIRST), due(BOTH)),
    "two models under llm": (marked("llm", "one", "other"), due(FIRST, APART), due(BOTH)),
    "missing values": (
        {"x.csv": table("doc_id,code", *pairs(FIRST), ("doc1", "-99"), ("doc2", "not collected"))},
        due(FIRST),
    ),
    "named lists under each text": (
        {"x.json": json.dumps({t: {"inclusion": FIRST[t], "exclusion": APART[t], "sureness": 0.9} for t in TEXTS})},
        *(due(FIRST), due(BOTH)),
    ),
    "a patent that was rejected": (
        records(lambda text: {"decision": "REJECTED" if text == "doc0" else "ACCEPTED", "codes": FIRST[text]}),
        *(due(FIRST), due(FIRST | {"doc0": []})),
    ),
    "values in lists of one": ({"x.json": json.dumps([{"id": [t], "codes": FIRST[t]} for t in TEXTS])}, due(FIRST)),
    "a vector as R writes it": (in_cells(lambda text: 'c(""' + '"", ""'.join(FIRST[text]) + '"")'), due(FIRST)),
    "dollars between cells": (
        {"x.txt": "doc_id$code$note\n" + "".join(f"{t}${c}$\n" for t, c in pairs(FIRST))},
        due(FIRST),
    ),
    "gene sets": (
        {"x.gmt": "".join("\t".join([c, "A set", *(t for t in TEXTS if c in FIRST[t])]) + "\n" for c in CODES)},
        due(FIRST),
    ),
    "present and absent as groups of columns": (
        {
            "x.xlsx": merged_sheet(
                [[None, "Present", None, "Absent"], ["doc_id", "code 1", "code 2", "code 3", "code 4"]]
                + [[text, *FIRST[text][:2], *APART[text][:2]] for text in TEXTS],
                *("B1:C1", "D1:E1"),
            )
        },
        *(due({text: FIRST[text][:2] + APART[text][:count] for text in TEXTS}) for count in (0, 2)),
    ),
    "a denial with its reason": (marked("verdict", "ok", "incorrect (too broad)"), due(FIRST), due(BOTH)),
    "an empty answer after reasoning": (
        in_cells(lambda t: f"<think>So.</think><answer>{', '.join(FIRST[t]) * (t != 'doc0')}</answer>"),
        due(FIRST | {"doc0": []}),
    ),
    "reasoning that speaks of its tag": (
        in_cells(lambda t: f"<think>{APART[t][0]}? I use <think> tags.</think>{', '.join(FIRST[t])}"),
        due(FIRST),
    ),
    "reasoning after each id": (
        in_cells(lambda t: "".join(f"<code>{one}</code><reasoning>Not {APART[t][0]}.</reasoning>" for one in FIRST[t])),
        due(FIRST),
    ),
    "the id of the run beside its predictions": (
        {"x.json": json.dumps({"job_id": "j-9", "predictions": FIRST})},
        due(FIRST),
    ),
    "a matrix below a merged cell": (
        {
            "x.xlsx": merged_sheet(
                [["doc_id", "Concepts"], [None, *CODES], *([t, *(int(c in FIRST[t]) for c in CODES)] for t in TEXTS)],
                *("A1:A2", "B1:BI1"),
            )
        },
        due(FIRST),
    ),
    "turns that each have codes": (
        records(lambda text: {"messages": [{"codes": run[text]} for run in (FIRST, APART)]}),
        due(BOTH),
    ),
    "a first row that only looks like labels": (
        {
            "x.csv": table(
                "comment,doc_id,code,a,b,c",
                *((["", *one, *"uvw"] if n == 0 else ["so", *one, *"---"]) for n, one in enumerate(pairs(FIRST))),
            )
        },
        due(FIRST),
    ),
    "numbered columns that are padded with NA": (
        {"x.csv": table("doc_id,dx1,dx2,dx3,dx4", *((text, *FIRST[text][:2], "NA", "NA") for text in TEXTS))},
        *(due({text: FIRST[text][:count] for text in TEXTS}) for count in (1, 2)),
    ),
    "gold and predictions as groups of columns": (
        {
            "x.xlsx": merged_sheet(
                [[None, "Gold", None, "Predicted"], ["doc_id", "code", "name", "label", "score"]]
                + [[t, gold, "So", own, 0.5] for t in TEXTS for gold, own in zip(GOLD[t], FIRST[t], strict=True)],
                *("B1:C1", "D1:E1"),
            )
        },
        due(FIRST),
    ),
    "ids in tags": (in_cells(lambda text: f"<codes>{', '.join(FIRST[text])}</codes>"), due(FIRST)),
    "ids in tags after reasoning": (
        in_cells(lambda t: f"<think>Not {APART[t][0]}.</think>" + "".join(f"<id>{one}</id>" for one in FIRST[t])),
        due(FIRST),
    ),
    "a list for each part of the text": (
        {"x.json": json.dumps({text: {"title": APART[text], "abstract": FIRST[text]} for text in TEXTS})},
        *(due(FIRST), due(BOTH)),
    ),
    "a header of two rows": (
        {
            "x.xlsx": merged_sheet(
                [["Document", "Subjects"], [None, *range(1, 7)], *([text, *FIRST[text]] for text in TEXTS)],
                *("A1:A2", "B1:G1"),
            )
        },
        due(FIRST),
    ),
    "groups above columns of one name": (
        {
            "x.xlsx": merged_sheet(
                [[None, "Gold", None, "Predicted"], ["doc_id", "code", "note", "code", "note"]]
                + [
                    [text, gold, None, own] for text in TEXTS for gold, own in zip(GOLD[text], FIRST[text], strict=True)
                ],
                *("B1:C1", "D1:E1"),
            )
        },
        due(FIRST),
    ),
    "labels below a matrix's header": (
        {
            "x.csv": table(
                ",".join(["doc_id", *CODES]),
                ["", *["Some label"] * len(CODES)],
                *([text, *("x" * (code in FIRST[text]) for code in CODES)] for text in TEXTS),
            )
        },
        due(FIRST),
    ),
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
        ("0.00", (1, 2), ("1", "2")),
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


@pytest.mark.parametrize(
    ("gold", "counts"),
    [
        ("doc_id,code,corrected\nd1,I10,\nd1,E11.9,R05", (1, 1, 1)),
        ("doc_id,code,review\nd1,I10,ok\nd1,E11.9,R05", (1, 1, 1)),
        ("doc_id,main,further\nd1,I10,E11.9", (2, 0, 0)),
        ('doc_id,codes\nd1,"Hypertension (I10), Diabetes (E11.9)"', (2, 0, 0)),
        ("doc_id,codes\nd1,I10/E11.9", (2, 0, 0)),
    ],
)
def test_icd_codes_of_other_chapters_are_not_lost(gold, counts, write, command):
    line = ["run", "--format", "json", "-e", write("g.csv", gold), write("x.csv", "doc_id,code\nd1,I10\nd1,E11.9")]
    assert [counts] in [counts_in(done) for done, _ in endings(line)]


@pytest.mark.parametrize("thesaurus", [[], ["-t", "t.csv"]])
def test_zeros_that_a_workbook_may_have_lost_are_a_question(thesaurus, write, command):
    codes = ("250.10", "428.0", "401.9")
    write("t.csv", table("id,label", *zip(codes, "abc", strict=True)))
    gold = write("g.xlsx", sheet([("d1", float(code)) for code in codes]))
    picks = write("x.csv", table("doc_id,code", *(("d1", code) for code in codes)))
    ends = endings(["run", "--format", "json", *thesaurus, "-e", gold, picks])
    assert [counts_in(done) for done, added in ends if added] == [[(3, 0, 0)], [(1, 2, 2)]]


LABELS = "doc_id,subject\nd1,Music\nd1,Fine arts\nd2,Law\n"


@pytest.mark.parametrize("thesaurus", [[], ["-t", "t.csv"]])
@pytest.mark.parametrize(
    "gold",
    [
        "doc_id,subject,further subjects\nd1,Music,Fine arts\nd2,Law,",
        "id,dc.subject,dc.subject[fi]\nd1,Music,Fine arts\nd2,Law,",
        "doc_id,subject,651\nd1,Music,Fine arts\nd2,Law,",
        "doc_id,Topic,Genre\nd1,Music,Fine arts\nd2,Law,",
        'doc_id,subjects\nd1,"Music, Fine arts"\nd2,Law',
        "doc_id,subjects\nd1,Music / Fine arts\nd2,Law",
        "doc_id,subjects\nd1,*Music/history; Fine arts/*economics\nd2,Law",
    ],
)
def test_no_label_of_the_gold_is_lost(gold, thesaurus, write, command):
    write("t.csv", "id,label\nS1,Music\nS2,Fine arts\nS3,Law")
    ends = endings(["run", "--format", "json", *thesaurus, "-e", write("g.csv", gold), write("x.csv", LABELS)])
    assert [(3, 0, 0)] in [counts_in(done) for done, _ in ends]


@pytest.mark.parametrize("thesaurus", [[], ["-t", "t.csv"]])
def test_a_label_with_a_colon_has_no_heading(thesaurus, write, command):
    write("t.csv", "id,label\nS1,Primary: Music\nS2,Secondary: Music\nS3,Secondary: Law")
    gold = write("g.csv", "doc_id,subject\nd1,Primary: Music\nd2,Secondary: Law")
    picks = write("x.csv", "doc_id,subject\nd1,Secondary: Music\nd2,Secondary: Law")
    assert counts_in(command("run", "--format", "json", *thesaurus, "-e", gold, picks)) == [(1, 1, 1)]


def test_a_full_stop_after_a_label_does_not_hide_it(write, command):
    line = ["-t", write("t.csv", "id,label\nS1,Music\nS2,Fine arts\nS3,Law"), "-e", write("g.csv", LABELS)]
    picks = write("x.csv", "doc_id,subject\nd1,Music; Fine arts.\nd2,Law.")
    assert counts_in(command("run", "--format", "json", *line, picks)) == [(3, 0, 0)]


def test_lines_of_class_indices_are_a_question(write, command):
    gold, picks = write("g.txt", "12,40\n7,33,95\n5,61\n"), write("x.txt", "12,41\n7,33,95\n5,61,80\n")
    ends = endings(["run", "--format", "json", "-e", gold, picks])
    assert any(added and counts_in(done) == [(6, 2, 1)] for done, added in ends)


def test_a_second_header_in_another_language_is_no_text(write, command):
    gold = write("g.csv", table("doc_id,code", ("Dokument", "Notation"), *pairs(GOLD)))
    assert "a header with other names" in command("inspect", gold, "--as", "expert", status=1).stderr


@pytest.mark.parametrize(
    ("gold", "picks"),
    [
        (("Gene: 7157", "Gene: 9606", "Species: 9606"), ("Gene: 7157", "Species: 7157", "Species: 9606")),
        (("Vitamin (B12)", "Rifle (M25)", "music"), ("Vitamin (B12)", "Motorway (M25)", "music")),
        (("# of patients", "Sports/tennis", "News"), ("# of patients", "Sports/football", "News")),
        (("R50.9", "R50.2", "R50.81"), ("Fever: R50.9", "Cough: R05", "Fever: R50.81")),
        (("COVID-19", "Type 2 muscle fibers", "x"), ("COVID-19", "Type 2 diabetes mellitus", "x")),
    ],
)
def test_concepts_that_only_look_decorated_stay_apart(gold, picks, write, command):
    files = (write(name, table("text,concept", *enumerate(own))) for name, own in (("g.csv", gold), ("x.csv", picks)))
    assert counts_in(command("run", "--format", "json", "-e", *files)) == [(2, 1, 1)]


def test_a_word_of_denial_may_be_part_of_the_labels(write, command):
    gold = write("g.csv", "text,concept\nd1,positive: price\nd2,negative: food")
    picks = write("x.csv", "text,concept\nd1,negative: price\nd2,negative: food")
    assert [(1, 1, 1)] in [counts_in(done) for done, _ in endings(["run", "--format", "json", "-e", gold, picks])]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("Q1: What hurts,C01,0.9\nQ2: Where,C02,0.8", []),
        ("1,C01,120.5\n2,C02,340.25", ["--lower-is-better"]),
        ("0.9,d1,C01\n0.5,d2,C02", ["--score-column", "1"]),
    ],
)
def test_a_table_without_a_header_keeps_its_concepts_and_scores(content, options, write, command):
    shown = command("inspect", write("x.csv", content), "--as", "algorithm", *options).stdout
    assert re.search(r"concept = \d \('C01'\), score = ", shown)


def test_a_flag_with_decimals_in_a_workbook_still_denies(write, command):
    (workbook := Workbook()).active.append(["doc_id", "code", "negated"])
    for number, row in enumerate([("d1", "C01", 0), ("d1", "C02", 1)], 2):
        workbook.active.append(row)
        workbook.active.cell(number, 3).number_format = "0.00"
    workbook.save("g.xlsx")
    assert counts_in(command("run", "--format", "json", "-e", "g.xlsx", write("x.csv", "d1,C01"))) == [(1, 0, 0)]


def test_samples_keep_their_scores(write, command):
    record = {"doc_id": "d1", "samples": [["C01", "C02"], ["C03", "C04"]], "scores": [[0.9, 0.8], [0.2, 0.7]]}
    line = ["-e", write("g.csv", "d1,C04"), write("x.jsonl", json.dumps(record)), "--top", "1"]
    answers = ("--for", "algorithm:concept_column=samples", "--for", "algorithm:keep=#answer=last")
    assert counts_in(command("run", "--format", "json", *line, *answers)) == [(1, 0, 0)]


def test_a_cell_with_more_ids_than_the_limit_is_refused(write, command):
    picks = write("x.csv", f"doc_id,codes\nd1,{'C01;' * 20_001}")
    assert "line 2: a cell lists over 20,000 ids" in command("inspect", picks, "--as", "algorithm", status=1).stderr


def test_ids_in_a_tag_that_may_deny_them_give_no_figure(write, command):
    picks = write("x.csv", "doc_id,codes\nd1,<codes>C01</codes><absent>C02</absent>")
    assert "among other words" in command("run", "-e", write("g.csv", "d1,C01\nd1,C02"), picks, status=1).stderr


def test_a_query_reads_no_hidden_row_unasked(write, command):
    line = ["run", "--format", "json", "-e", write("g.csv", table("doc_id,code", *pairs(GOLD)))]
    line += [write("x.xlsx", sheet(sorted(pairs(BOTH)), pairs(APART))), "--for"]
    query = "algorithm:select=SELECT doc_id AS text, code AS concept FROM input"
    assert 'WHERE NOT "#hidden"' in command(*line, query, status=1).stderr
    assert counts_in(command(*line, f'{query} WHERE NOT "#hidden"')) == due(FIRST)


@pytest.mark.parametrize("form", [{}, {"fmt": "%d", "delimiter": ","}, {"fmt": "%.1f", "delimiter": "\t"}])
def test_a_matrix_that_was_saved_as_text_is_read_as_one(form, write, command):
    np.savetxt("x.txt", [[code in FIRST[text] for code in CODES] for text in TEXTS], **form)
    gold = write("g.csv", table("doc_id,code", *((TEXTS.index(text) + 1, code) for text, code in pairs(GOLD))))
    line = ["run", "--format", "json", "-e", gold, "x.txt", "--classes", write("classes.txt", "\n".join(CODES))]
    assert counts_in(command(*line)) == due(FIRST)


@pytest.mark.parametrize("rows", ["d1,C01,-7,2\nd2,C02,-3,4", "d1,C01,1,5\nd2,C02,,9\nd3,C03,2,8"])
def test_numbers_below_zero_or_with_other_gaps_are_no_offsets(rows, write, command):
    assert "start = " not in command("inspect", write("x.csv", rows), "--as", "expert").stdout


@pytest.mark.parametrize(
    ("content", "reading"),
    [
        ("doc_id,entity,qid\nd1,Merkel,Q567\nd1,Paris,Q90", "text = doc_id ('d1'), concept = qid"),
        ("qid,text,label\nQ1,Why,fever\nQ2,How,cough", "text = qid ('Q1'), concept = label"),
        ("qid,text,labels\nQ101,Why,fever\nQ57,How,cough", "text = qid ('Q101'), concept = labels"),
        (
            '{"text": "Hi", "entities": [{"qid": "Q42", "label": "LOC"}, {"qid": "Q7", "label": "PER"}]}',
            "concept = entities.qid",
        ),
        ('{"patient_id": "P1", "codes": ["C01"]}', "text = patient_id ('P1'), concept = codes"),
        ("doc_id,ent_start,ent_end,code\nd1,4,9,C01\nd2,0,5,C02", "start = ent_start ('4'), end = ent_end"),
        ("annotation_id,doc_id,concept_id\n500,d1,38341003\n501,d1,73211009", "concept = concept_id"),
    ],
)
def test_usual_names_settle_the_roles(content, reading, write, command):
    assert reading in command("inspect", write("x.csv", content), "--as", "expert").stdout


def test_a_label_is_never_read_for_the_id_beside_it_unasked(write):
    found = {"d1": ("HP:0001250", "Seizures"), "d2": ("HP:0001252", "Hypotonia")}
    lines = (json.dumps({"doc_id": t, "features": [{"id": own, "label": label}]}) for t, (own, label) in found.items())
    line = ["run", "--format", "json", "-e", write("g.jsonl", "\n".join(lines))]
    done, added = next(endings([*line, write("x.csv", "d1,HP:0001250\nd2,HP:0001252")], first="features.id"))
    assert added and counts_in(done) == [(2, 0, 0)]


def test_a_correction_of_ids_that_are_numbers_works_as_it_is_offered(write):
    gold = write("g.csv", "doc_id,concept_id,corrected_id\nd1,38341003,73211009\nd2,73211009,\nd3,38341003,")
    line = ["run", "--format", "json", "-e", gold, write("x.csv", "d1,73211009\nd2,73211009\nd3,38341003")]
    assert counts_in(next(endings(line, first="CASE WHEN"))[0]) == [(3, 0, 0)]


@pytest.mark.parametrize(
    ("name", "form"), [("zork", "{}"), ("sentence", "This is {}."), ("note_text", "On {} now"), ("comment", "It is {}")]
)
def test_a_patient_with_several_notes_is_not_taken_for_the_text_unasked(name, form, write, command):
    rows = ((f"P{int(text[3]) // 2}", form.format(text), code) for text, code in pairs(GOLD))
    line = ["inspect", write("g.csv", table(f"patient_id,{name},code", *rows)), "--as", "expert"]
    assert f"--text-column {name}" in command(*line, status=1).stderr


@pytest.mark.parametrize(("examples", "counts"), [([], [due(FIRST)]), ([APART], [due(FIRST), due(APART), due(BOTH)])])
def test_only_the_models_turns_of_a_chat_count(examples, counts, write):
    (picks,) = records(lambda text: chat(*(run[text] for run in (*examples, FIRST)))).items()
    line = ["run", "--format", "json", "-e", write("g.csv", table("doc_id,code", *pairs(GOLD))), write(*picks)]
    ends = endings([*line, "--for", "algorithm:concept_column=messages.content"])
    assert [counts_in(done) for done, _ in ends][:3] == counts


def test_a_removal_that_fits_no_concept_of_its_text_is_named(write, command):
    gold = write("g.csv", "doc_id,codes,remove\nd1,38.93;401.1;250.1,401.1;250.1\nd2,38.93;401.1,389.3")
    line = ["inspect", gold, "--as", "expert", "--concept-column", "codes", "--field", "negation=remove"]
    assert "line 3: `remove` lists '389.3'" in command(*line, status=1).stderr


def test_a_polarity_is_no_list_of_class_indices(write, command):
    gold = write("g.csv", "doc_id,code,sign\nd1,1,0\nd1,5,1\nd2,1,0\nd2,0,0\nd2,7,1")
    line = ["run", "--format", "json", "-e", gold, write("x.csv", "d1,1\nd2,1"), "--for", "expert:field=negation=sign"]
    assert counts_in(command(*line)) == [(2, 0, 1)]


@pytest.mark.parametrize(
    ("content", "answer"),
    [
        ("Study,Coder 1,Coder 2\nS01,C01,C02\nS02,C03,C01", "--concept-column 'Coder 1' --concept-column 'Coder 2'"),
        (
            "zork,SIGN1,VERSION1,SIGN2,VERSION2,SIGN3,VERSION3\n2310,Cough,26.1,Fever,26.1,,\n2311,Rash,26.1,,,,",
            "--concept-column SIGN1 --concept-column SIGN2 ",
        ),
        ("article_id,topic_id,editor\na1,11000000,x\na2,4000000,y", "--concept-column topic_id"),
        ("object_id,material\n1975.1.10,300033618\n1982.44,300015050", "--text-column object_id"),
        ('"zork" "term_id"\n"1" "GSM31" "EFO:0000400"\n"2" "GSM32" "EFO:0000270"', "--text-column zork"),
        ("doc_id,code,grade\nd1,C01,2\nd1,C02,2\nd2,C01,0", "--unused grade"),
    ],
)
def test_the_reading_that_was_meant_is_on_offer(content, answer, write, command):
    assert answer in command("inspect", write("g.csv", content), "--as", "expert", status=1).stderr


@pytest.mark.parametrize("thesaurus", [[], ["-t", "t.csv"], ["-t", "names.csv"]])
def test_efos_own_iris_match_its_curies(thesaurus, write, command):
    write("t.csv", "id,label\nEFO:0000400,diabetes\nEFO:0000270,asthma")
    write("names.csv", "id,label\nEFO_0000400,diabetes\nEFO_0000270,asthma")
    gold = write("g.csv", "d1,EFO:0000400\nd2,EFO:0000270".replace(":", "_" if "names.csv" in thesaurus else ":"))
    picks = write("x.csv", "d1,http://www.ebi.ac.uk/efo/EFO_0000400\nd2,http://www.ebi.ac.uk/efo/EFO_0000400")
    assert counts_in(command("run", "--format", "json", *thesaurus, "-e", gold, picks)) == [(1, 1, 1)]


def test_the_header_of_a_table_in_an_answer_is_no_false_alarm(write):
    picks = write("x.csv", 'doc_id,codes\nd1,"| Term | Code |\n|---|---|\n| Headache | C01 |"')
    line = ["run", "--format", "json", "-t", write("t.csv", "id,label\nC01,Headache\nC02,Cough")]
    assert counts_in(next(endings([*line, "-e", write("g.csv", "d1,C01"), picks]))[0]) == [(1, 0, 0)]


@pytest.mark.parametrize(("options", "cause"), [([], "thousands separators"), (["--separator", ","], "shares no")])
def test_ids_with_thousands_separators_give_no_figure(options, cause, write, command):
    gold = write("g.csv", "doc_id,code\nd1,10019211\nd2,10012735\nd3,10047700")
    picks = write("x.csv", 'doc_id,code\nd1,"10,019,211"\nd2,"10,012,735"')
    assert cause in command("run", "-e", gold, picks, *options, status=1).stderr


@pytest.mark.parametrize("other", ["[]", '["http://a b/C02"]'])
def test_a_rival_that_is_empty_or_broken_still_leaves_the_question(other, write, command):
    record = f'{{"doc_id": "d1", "zork": ["C01"], "blarg": ["C03"], "codes": {other}}}'
    assert "--concept-column zork" in command("inspect", write("g.jsonl", record), "--as", "expert", status=1).stderr
