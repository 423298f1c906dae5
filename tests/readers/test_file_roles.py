"""The files of a folder, and the sheets of a workbook, may be parts of one source, or sources or repeats."""

import json

import pytest
from answering import counts_in, endings, offered
from samples import workbook

from evalgraph import Workspace

pytestmark = pytest.mark.usefixtures("quick_reports")

HEADER = ("doc_id", "code")
BERT, GPT = [("d1", "C01"), ("d2", "C04")], [("d1", "C02"), ("d2", "C03"), ("d2", "C05")]
APART, AS_REPEATS, POOLED = [(1, 1, 1), (1, 2, 1)], [(1, 1.5, 1)], [(2, 3, 0)]
RUN = ["run", "--format", "json", "-e", "gold.csv"]


def as_csv(rows):
    return "".join(f"{text},{code}\n" for text, code in [HEADER, *rows])


WRITERS = {
    "csv": as_csv,
    "jsonl": lambda rows: "\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in rows),
    "json": lambda rows: json.dumps({text: [code for own, code in rows if own == text] for text, _ in rows}),
    "nt": lambda rows: "".join(
        f"<urn:evalgraph:text:{text}> <http://purl.org/dc/terms/subject> <urn:evalgraph:concept:{code}> .\n"
        for text, code in rows
    ),
}


@pytest.fixture(autouse=True)
def gold(write, command):
    write("gold.csv", as_csv([("d1", "C01"), ("d2", "C03")]))


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_folder_of_runs_is_not_pooled_in_silence(suffix, write):
    write(f"runs/bert.base.{suffix}", WRITERS[suffix](BERT)), write(f"runs/bert.large.{suffix}", WRITERS[suffix](GPT))
    found = [(counts_in(done), added) for done, added in endings([*RUN, "runs"], rounds=1)]
    assert all(added for _, added in found)
    assert [counts for counts, _ in found[:3]] == [APART, AS_REPEATS, POOLED]


def test_a_folder_of_experts_votes_only_if_they_are_kept_apart(write, command):
    write("experts/ann.csv", as_csv(BERT)), write("experts/bob.csv", as_csv([("d1", "C01"), ("d2", "C03")]))
    line = ["run", "--format", "json", "-e", "experts", "gold.csv", "--gold", "all"]
    assert [counts_in(done) for done, _ in endings(line)] == [[(1, 1, 0)], [(2, 0, 1)]]


def test_namesakes_under_a_pattern_are_asked_about(write):
    write("seed1/bert.csv", as_csv(BERT)), write("seed2/bert.csv", as_csv(GPT))
    assert [counts_in(done) for done, _ in endings([*RUN, "seed*/{algorithm}.csv"])] == [AS_REPEATS, POOLED]


@pytest.mark.parametrize(
    "files",
    [
        {"monday": BERT[:1] + GPT[:1], "tuesday": BERT[1:] + GPT[1:]},
        {"first": [*BERT, GPT[0]], "second": [*GPT[1:], ("d3", "")]},  # One text is cut in two.
        {"part-00000": BERT, "part-00001": GPT},
    ],
    ids=str,
)
def test_parts_of_one_run_raise_no_question(files, write, command):
    for name, rows in files.items():
        write(f"run/{name}.csv", as_csv(rows))
    assert counts_in(command(*RUN, "run")) == POOLED


@pytest.mark.parametrize(
    ("answer", "due"),
    [("--field=source=#file", APART), ("--field=repeat=#file", AS_REPEATS), ("--unused=#file", POOLED)],
)
def test_a_study_file_keeps_the_answer(answer, due, write, command):
    write("runs.xlsx", workbook(bert=[HEADER, *BERT], gpt=[("The run of Monday",), HEADER, *GPT]))
    assert counts_in(command(*RUN, "runs.xlsx", "--sheet", "*", answer, "--write-study", "s.toml")) == due
    assert counts_in(command("run", "--study", "s.toml", "--format", "json")) == due


@pytest.mark.parametrize("option", ["--field=source=#file", "--unused=#file"])
def test_the_option_is_refused_for_one_file(option, write, command):
    write("bert.csv", as_csv(BERT))
    assert "does not apply" in command(*RUN, "bert.csv", option, status=1).stderr


def test_all_sheets_are_one_of_the_answers(write, command):
    write("run.xlsx", workbook(one=[HEADER, BERT[0]], two=[HEADER[::-1], ("C03", "d2")]))
    ((*_, answer),) = offered(command(*RUN, "run.xlsx", status=1).stderr)
    assert counts_in(command(*RUN, "run.xlsx", *answer)) == [(2, 0, 0)]


def test_a_sheet_for_each_text_and_an_empty_one_has_no_concept(write):
    study = Workspace.memory()
    study.add_expert(write("gold.xlsx", workbook(d1=[("code",), ("C01",)], d2=[], Sheet3=[])), sheet="*")
    study.add_algorithm({"d1": ["C01"], "d2": ["C03"], "Sheet3": ["C04"]}, name="x")
    assert study.evaluate().counts("text").select("text", "tp", "fp").rows() == [("d1", 1, 0), ("d2", 0, 1)]
