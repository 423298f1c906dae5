"""The files of a folder, and the sheets of a workbook, may be parts of one source, or sources or repeats."""

import json
from itertools import islice

import pytest
from answering import counts_in, endings, offered
from samples import workbook

from evalgraph import InputError, Workspace

pytestmark = pytest.mark.usefixtures("quick_reports")

HEADER = ("doc_id", "code")
BERT, GPT = [("d1", "C01"), ("d2", "C04")], [("d1", "C02"), ("d2", "C03"), ("d2", "C05")]
APART, AS_REPEATS, POOLED = [(1, 1, 1), (1, 2, 1)], [(1, 1.5, 1)], [(2, 3, 0)]
FIRST, LAST = APART[:1], APART[1:]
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
    found = [(counts_in(done), added) for done, added in islice(endings([*RUN, "runs"], rounds=1), 5)]
    assert all(added for _, added in found)
    assert [counts for counts, _ in found] == [APART, AS_REPEATS, LAST, FIRST, POOLED]


def test_a_folder_of_experts_votes_only_if_they_are_kept_apart(write, command):
    write("experts/ann.csv", as_csv(BERT)), write("experts/bob.csv", as_csv([("d1", "C01"), ("d2", "C03")]))
    line = ["run", "--format", "json", "-e", "experts", "gold.csv", "--gold", "all"]
    assert [counts_in(done) for done, _ in islice(endings(line), 4)] == [
        [(1, 1, 0)],
        [(2, 0, 0)],
        [(1, 1, 1)],
        [(2, 0, 1)],
    ]


def test_namesakes_under_a_pattern_are_asked_about(write):
    write("seed1/bert.csv", as_csv(BERT)), write("seed2/bert.csv", as_csv(GPT))
    ends = islice(endings([*RUN, "seed*/{algorithm}.csv"]), 4)
    assert [counts_in(done) for done, _ in ends] == [AS_REPEATS, LAST, FIRST, POOLED]


@pytest.mark.parametrize(
    "files",
    [
        {"monday": BERT[:1] + GPT[:1], "tuesday": BERT[1:] + GPT[1:]},
        {"first": [GPT[0], *BERT], "second": [*GPT[1:], ("d3", "")]},  # One text is cut in two.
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
    [
        ("--field=source=#file", APART),
        ("--field=repeat=#file", AS_REPEATS),
        ("--keep=#answer=last", LAST),
        ("--keep=#file=bert", FIRST),
    ],
)
def test_a_study_file_keeps_the_answer(answer, due, write, command):
    write("runs.xlsx", workbook(bert=[HEADER, *BERT], gpt=[("The run of Monday",), HEADER, *GPT]))
    assert counts_in(command(*RUN, "runs.xlsx", "--sheet", "*", answer, "--write-study", "s.toml")) == due
    assert counts_in(command("run", "--study", "s.toml", "--format", "json")) == due


@pytest.mark.parametrize("option", ["--field=source=#file", "--keep=#file!=other", "--keep=#answer=last"])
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


def as_records(rows):
    texts = dict.fromkeys(text for text, _ in rows)
    return [{"doc_id": text, "codes": [code for own, code in rows if own == text]} for text in texts]


def as_lines(records):
    return "\n".join(map(json.dumps, records))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.jsonl", as_lines(as_records(BERT) + as_records(GPT))),
        ("x.json", json.dumps(as_records(BERT) + as_records(GPT))),
        ("x.tsv", "doc_id\tcodes\ttime\nd1\tC01\t9:00\nd2\tC04\t9:01\nd1\tC02\t9:30\nd2\tC03;C05\t9:31\n"),
        ("x.csv", as_csv(BERT) + as_csv(GPT)),
        ("two.jsonl", WRITERS["json"](BERT) + "\n" + WRITERS["json"](GPT)),
    ],
    ids=lambda value: value[:8],
)
def test_a_rerun_in_the_same_file_is_not_pooled_in_silence(name, content, write):
    ends = endings([*RUN, write(name, content).name])
    assert [counts_in(done) for done, _ in ends] == [LAST, FIRST, POOLED, APART, AS_REPEATS]


@pytest.mark.parametrize(
    "records",
    [
        as_records(BERT[:1]) + as_records(GPT[:1]) + as_records(BERT[1:] + GPT[1:]),
        [one | {"sentence_no": n + 3} for n, rows in enumerate((BERT, GPT)) for one in as_records(rows)],
        as_records(BERT + GPT) * 2,
    ],
    ids=["neighbours", "sentences", "the same twice"],
)
def test_records_that_are_pieces_or_copies_raise_no_question(records, write, command):
    assert counts_in(command(*RUN, write("x.jsonl", as_lines(records)).name)) == POOLED


@pytest.mark.parametrize("names", [("pred", "pred_rerun"), ("part-1", "part-1_old"), ("chunk256", "chunk512")], ids=str)
def test_a_rerun_of_one_text_can_replace_its_answer(names, write):
    write(f"run/{names[0]}.csv", as_csv([("d1", "C02"), ("d2", "C03")])), write(f"run/{names[1]}.csv", as_csv(BERT[:1]))
    ends = {added[-1].partition("keep=")[2]: counts_in(done) for done, added in islice(endings([*RUN, "run"]), 3)}
    assert ends["#answer=last"] == [(2, 0, 0)]


def test_the_gold_among_the_runs_can_be_left_out(write):
    write("runs/bert.csv", as_csv(BERT)), write("runs/gpt.csv", as_csv(GPT))
    write("runs/test_gold.csv", as_csv([("d1", "C01"), ("d2", "C03")]))
    assert counts_in(next(endings([*RUN, "runs"]))[0]) == APART


@pytest.mark.parametrize(
    "stray", ["labels", "test_ids", "d2 (1)", "d2 2", "d2 (a conflicted copy)", "d2 copy", "d2_old"]
)
def test_a_stray_file_is_not_gold_in_silence(stray, write):
    for name, code in {"d1": "C01", "d2": "C03", "d3": "C04", stray: "C09"}.items():
        write(f"g/{name}.txt", code)
    ends = endings(["run", "--format", "json", "-e", "g", "gold.csv"])
    assert [counts_in(done) for done, _ in ends] == [[(2, 0, 1)], *[[(1, 1, 2)]] * stray.startswith("d2"), [(2, 0, 2)]]


def test_an_empty_file_is_a_text_also_where_the_others_repeat_their_names(write, command):
    write("g/d1.csv", as_csv(BERT[:1])), write("g/d2.csv", as_csv([])), write("g/d3.csv", as_csv([("d3", "C09")]))
    assert counts_in(command("run", "--format", "json", "-e", "g", "gold.csv")) == [(1, 1, 1)]


@pytest.mark.parametrize(
    ("other", "content"), [("d3.csv", "C07"), ("d1.txt.bak", "C08"), ("metrics.json", '{"f1": 0.5}')]
)
def test_another_kind_of_file_does_not_hide_lists_of_ids(other, content, write, command):
    write("p/d1.txt", "C01\nC02\n"), write("p/d2.txt", "C03\n"), write(f"p/{other}", content)
    assert counts_in(command(*RUN, "p")) == [(2, 1, 0)]


def test_the_gold_and_a_run_may_have_one_name_in_two_folders(write, command):
    write("g/test.csv", as_csv([("d1", "C01"), ("d2", "C03")])), write("p/test.csv", as_csv(BERT))
    assert counts_in(command("run", "--format", "json", "-e", "g/test.csv", "p/test.csv")) == FIRST


def test_a_formula_that_was_never_calculated_is_not_an_empty_cell(write, command):
    write("x.xlsx", workbook(run=[HEADER, BERT[0], ("d2", '="C0"&"3"')]))
    assert "run!B3 is a formula with no saved value" in command(*RUN, "x.xlsx", status=1).stderr


@pytest.mark.parametrize("edited", ["doc_id,code,expert\nd1,C01,ann\n", "doc_id,code\nd1,C01\n"])
def test_an_expert_who_has_left_the_file_does_not_stay_in_the_gold(edited, write):
    study = Workspace.memory()
    study.add_expert(write("both.csv", "doc_id,code,expert\nd1,C01,ann\nd1,C02,bob\n"))
    with pytest.raises(InputError, match="no longer gives the expert (ann|bob)"):
        study.add_expert(write("both.csv", edited))
    assert study.list()["name"].to_list() == ["ann", "bob"]


@pytest.mark.parametrize("names", [("part-0", "part-1"), ("d1", "d2"), ("bert_dev", "bert_test")], ids=str)
def test_a_glob_over_the_parts_of_a_run_does_not_rank_them(names, write, command):
    write(f"p/{names[0]}.csv", as_csv(BERT[:1])), write(f"p/{names[1]}.csv", as_csv(BERT[1:]))
    assert "parts of one run" in command(*RUN, "p/*.csv", status=1).stderr
    assert counts_in(command(*RUN, "p")) == FIRST
    assert counts_in(command(*RUN, "p/*.csv", "--algorithm", names[0], "--skipped", "ignore")) == [(1, 0, 0)]


def test_pieces_that_repeat_a_pick_may_be_reruns(write, command):
    write("p/part-1.csv", as_csv(BERT)), write("p/part-2.csv", as_csv([*BERT[:1], *GPT[:1]]))
    assert "answer the same texts" in command(*RUN, "p", status=1).stderr


def test_a_sheet_of_another_kind_is_named_and_can_be_left_out(write, command):
    write("x.xlsx", workbook(one=[HEADER, BERT[0]], two=[HEADER, BERT[1]], Summary=[("code", "count"), ("C01", 7)]))
    line = [*RUN, "x.xlsx", "--for", "x.xlsx:sheet=*"]
    assert "x.xlsx/Summary: there is no column 'doc_id'" in command(*line, status=1).stderr
    assert counts_in(command(*line, "--keep", "#file!=Summary")) == FIRST
