"""The loop of `review`, `add judgements` and `--judged`."""

import csv
import random

import openpyxl
import pytest
from nltk.metrics import AnnotationTask, interval_distance
from repetitions import times
from split_studies import check_judged
from studies import f1_of, study_of, write_thesaurus

from benchmarks import simulation
from evalgraph import EvalgraphWarning, InputError, Workspace

GOLD = {"007": ["a"], "1E5": ["b"], "t3": ["a", "b"]}
PICKS = {
    "one": {"007": {"a": 0.9, "042": 0.8, "c": 0.1}, "1E5": {"=1+1": 0.7, "b": 0.6}, "t3": {"a": 0.5}},
    "two": {"007": {"042": 0.9}, "1E5": {"b": 0.9}, "t3": {"a": 0.9, "b": 0.8, "c": 0.7}},
}
ALARMS = {("007", "042"), ("007", "c"), ("1E5", "=1+1"), ("t3", "c")}


@pytest.fixture
def study(tmp_path):
    thesaurus = write_thesaurus(tmp_path, {"a": [], "b": ["a"], "c": ["a", "b"], "042": [], "=1+1": []})
    made = study_of({"e": GOLD}, PICKS, thesaurus)
    made.add_texts({"t3": "=cmd|' /C calc'!A0 \x07"})
    return made


def rows_in(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_workbook_is_blind_and_keeps_ids_as_text(study, tmp_path):
    sheet = openpyxl.load_workbook(study.evaluate().review(tmp_path / "s.xlsx")).active
    header, *rows = sheet.values
    assert header == ("text", "concept", "judgement", "label", "parents", "title", "passage")
    assert sorted(row[:2] for row in rows) == sorted(ALARMS)
    assert ("t3", "c", None, None, "a; b", None, "=cmd|' /C calc'!A0  ") in rows
    assert {(cell.data_type, cell.number_format) for row in sheet.rows for cell in row if cell.value} == {("s", "@")}
    (choices,) = sheet.data_validations.dataValidation
    assert (choices.formula1, str(choices.sqref)) == ('"yes,partly,no"', "C2:C5")
    # Nothing of the scores shows in the order.
    upside_down = {
        name: {text: {c: -score for c, score in own.items()} for text, own in rows.items()}
        for name, rows in PICKS.items()
    }
    first = study.evaluate().review(tmp_path / "a.csv").read_text()
    assert study_of({}, upside_down, workspace=study).evaluate().review(tmp_path / "b.csv").read_text() == first


def test_the_sheet_follows_the_protocol_and_leaves_out_what_is_judged(study, tmp_path):
    def asked(**protocol):
        return {(row["text"], row["concept"]) for row in rows_in(study.evaluate(**protocol).review(tmp_path / "s.csv"))}

    assert asked(algorithms="one", threshold=0.5) == {("007", "042"), ("1E5", "'=1+1")}
    study.add_judgements([("007", "042", "no"), ("t3", "c", 0.5)], name="judge")
    assert asked() == {("007", "c"), ("1E5", "'=1+1")}


@pytest.mark.long
def test_gold_that_nobody_finds_is_judged_blindly_and_leaves_the_estimate_unbiased(tmp_path):
    """Each text has a hit, a false alarm of which a quarter are right, and a gold concept that is wrong."""
    texts = [f"t{n}" for n in range(80)]
    gold, found = dict.fromkeys(texts, ("a", "z")), {"x": dict.fromkeys(texts, ("a", "b")), "y": {"t0": ["z"]}}
    assert len(rows_in(study_of({"e": gold}, found).evaluate().review(tmp_path / "s.csv", outcome="fn"))) == 79
    estimates = []
    for seed in range(times(12, 200)):
        study = study_of({"e": gold}, found)
        rows = rows_in(study.evaluate().review(tmp_path / "s.csv", outcome=["fp", "fn"], sample=100, seed=seed))
        assert {row["concept"] for row in rows} == {"b", "z"} and len({tuple(row.values())[2:] for row in rows}) == 1
        verdicts = [
            (row["text"], row["concept"], int(row["concept"] == "b" and row["text"] in texts[::4])) for row in rows
        ]
        study.add_judgements(verdicts, name="j")
        estimates.append(study.evaluate().agreement("judgements").filter(algorithm="x")["estimate"].item())
        wrong = sum(row["concept"] == "z" for row in rows)
        assert study.evaluate(judged=True).counts()["fn"][0] == 80 - wrong
    assert sum(estimates) / len(estimates) == pytest.approx((80 + 20) / 160, abs=0.015)


def test_a_filled_sheet_is_read_however_it_was_left_and_is_never_written_over(study, tmp_path):
    path = study.evaluate().review(tmp_path / "s.xlsx")
    workbook = openpyxl.load_workbook(path)
    sheet, said = workbook.active, {("007", "042"): " Yes", ("1E5", "=1+1"): 0.25, ("t3", "c"): "PARTLY"}
    for row in list(sheet.rows)[1:]:
        row[2].value = said.get((row[0].value, row[1].value))
    sheet.insert_cols(1), sheet.insert_rows(1)
    sheet["A1"], sheet["A2"], sheet["A3"], sheet.row_dimensions[4].hidden = "Monday", "comment", "hard", True
    workbook.create_sheet("notes")["A1"] = "Ask about these."
    workbook.save(path)
    with pytest.raises(InputError, match="never written over"):
        study.evaluate().review(path, force=True)
    study.add_judgements(path, strict=True)
    assert set(study.export("s").rows()) == {("007", "042", 1), ("1E5", "=1+1", 0.25), ("t3", "c", 0.5)}

    copy = Workspace.memory()
    copy.restore(study.export())
    assert copy.evaluate(judged=True).counts().equals(study.evaluate(judged=True).counts())
    study.export("s", tmp_path / "again.csv")
    study.remove("s")
    study.add_judgements(tmp_path / "again.csv", strict=True)
    assert study.evaluate().metrics("graded_f1").equals(copy.evaluate().metrics("graded_f1"))


def test_ids_that_a_spreadsheet_made_numbers_of_come_back(study, write):
    study.add_judgements(write("s.csv", "text;concept;judgement\n7;42;0,5\n100000;'=1+1;yes\n"), strict=True)
    assert study.evaluate().agreement("judgements").filter(algorithm="one").select("judged", "right", "partly").row(
        0
    ) == (2, 1, 1)
    with pytest.warns(EvalgraphWarning, match="no source chose for that text, such as '042' for 't3' in row 2"):
        study.add_judgements(write("s.csv", "text,concept,judgement\nt3,042,yes\n"))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("t3,c,no\n007,c,maybe", "line 3: the judgement in this row is 'maybe'"),
        ("t3,c,2", "line 2: the judgement"),
        ("t3,c,nan", "line 2: the judgement"),
        ("t3,c,", "no row is judged"),
        (",c,yes", "line 2: this row has a judgement and no text"),
        ("1.00E+05,c,yes", "a spreadsheet has turned an id"),
        ("t3,c,no\nt3,c,yes", "line 3: row 2 judges 'c' for 't3' otherwise"),
    ],
)
def test_a_bad_row_is_named(write, rows, message):
    with pytest.raises(InputError, match=message):
        Workspace.memory().add_judgements(write("s.csv", f"text,concept,judgement\n{rows}\n"))


def test_no_figure_changes_unless_asked(study):
    study.evaluate().save()
    before = study.evaluate().metrics(), study.export(results=True)
    first = [("007", "042", 1), ("007", "c", 1), ("1E5", "=1+1", 0), ("t3", "c", 0.5)]
    second = [("007", "042", 1), ("007", "c", 0.5), ("1E5", "=1+1", 0), ("t3", "b", 0)]
    study.add_judgements(first, name="p")
    study.evaluate().save("graded_f1")
    study.add_judgements(second, name="q")
    assert study.evaluate().metrics().equals(before[0])
    assert set(study.export(results=True)) == set(before[1])  # only the graded figure went

    def figures(**protocol):
        evaluation = study.evaluate(algorithms="one", **protocol)
        return [
            *evaluation.counts().row(0)[1:4],
            *evaluation.metrics("graded_precision", "graded_recall", "graded_f1")["value"],
        ]

    assert figures() == pytest.approx([3, 3, 1, 4.75 / 6, 4.75 / 5.75, 2 / (6 / 4.75 + 5.75 / 4.75)])
    assert figures(judged=True) == pytest.approx([4, 2, 0, 4.75 / 6, 1, 2 / (6 / 4.75 + 1)])
    rows = study.evaluate().agreement("judgements")
    assert rows.select("algorithm", "rank_before", "rank_after", "after").rows() == [
        ("one", 2, 1, pytest.approx(f1_of(4, 2, 0))),
        ("two", 1, 2, pytest.approx(f1_of(3, 2, 1))),
    ]
    peer = AnnotationTask(
        [(judge, n, row[2]) for judge, own in enumerate((first, second)) for n, row in enumerate(own[:3])],
        interval_distance,
    )
    assert study.evaluate().agreement("judges").rows() == [
        ("p", "q", 3, pytest.approx(2 / 3), pytest.approx(peer.alpha()))
    ]


@pytest.mark.parametrize("seed", range(times(2, 40)))
def test_the_corrected_gold_equals_the_naive_one(seed, tmp_path):
    check_judged(seed, tmp_path)


def test_a_sample_gives_an_estimate_and_a_later_algorithm_a_warning(tmp_path):
    chance, texts = random.Random(0), [f"t{number}" for number in range(100)]
    truth = {(text, f"x{n}"): chance.random() < 0.4 for text in texts for n in range(4)}
    study = study_of({"e": dict.fromkeys(texts, ("a",))}, {"x": dict.fromkeys(texts, ("a", "x0", "x1", "x2", "x3"))})
    sheet = rows_in(study.evaluate().review(tmp_path / "s.csv", sample=120, seed=3))
    assert sheet == rows_in(study.evaluate().review(tmp_path / "s.csv", sample=120, seed=3))
    assert sheet != rows_in(study.evaluate().review(tmp_path / "unused.csv", sample=120))
    assert study.list().filter(role="sample")["annotations"].to_list() == [120, 120]
    judged = [(row["text"], row["concept"], int(truth[row["text"], row["concept"]])) for row in sheet[:100]]
    study.add_judgements(judged, name="judge")
    right = sum(value for *_, value in judged)
    row = study.evaluate(judged=True, strict=True).agreement("judgements").row(0, named=True)
    assert (row["precision_after"], row["estimate"]) == pytest.approx(((100 + right) / 500, (100 + 4 * right) / 500))
    assert row["low"] < (100 + sum(truth.values())) / 500 < row["high"] < row["low"] + 0.15

    study.add_algorithm(dict.fromkeys(texts, ("a", "y")), name="later")
    with pytest.warns(EvalgraphWarning, match=r"judged of later \(0%\), against 25% of x"):
        evaluation = study.evaluate(judged=True)
    assert evaluation.agreement("judgements").filter(algorithm="later")["estimate"].item() is None
    page = evaluation.report(tmp_path / "r.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("sample-1 is 120 of 400 false alarms", "100 are judged", "is unfair to it"))
    assert "sample-2" not in page


def test_the_interval_covers_the_fully_judged_precision(corpora):
    assert 0.92 < simulation.judged_coverage(corpora, 100, draws=100) < 0.98


def test_the_loop_with_a_study_file(command, write, tmp_path):
    write("gold.csv", "text,concept\nt,a\n"), write("m.csv", "text,concept\nt,a\nt,b\n")
    write("evalgraph.toml", 'expert = "gold.csv"\nalgorithm = "m.csv"')
    assert (
        "needs a store" in command("review", "--study", "evalgraph.toml", "--sample", 1, "-o", "s.csv", status=2).stderr
    )
    command("review", "--study", "evalgraph.toml", "-o", "s.csv")
    write("s.csv", (tmp_path / "s.csv").read_text().replace("t,b,", "t,b,yes"))
    write("evalgraph.toml", 'expert = "gold.csv"\nalgorithm = "m.csv"\njudgements = "s.csv"\nprotocol.judged = true')
    assert command("counts", "--study", "evalgraph.toml", "--format", "csv").stdout.splitlines()[1] == "m,2,0,0,"
    command("evaluate", "--study", "evalgraph.toml", "--store", "s")
    command("add", "judgements", "s.csv", "--name", "other", "--store", "s")
    assert "1.0000" in command("agreement", "--show", "judges", "--store", "s").stdout


def test_rows_judged_apart_from_the_sample_do_not_bias_the_estimate(tmp_path):
    texts = [f"t{number}" for number in range(100)]
    study = study_of({"e": dict.fromkeys(texts, ("a",))}, {"x": dict.fromkeys(texts, ("a", "b", "c"))})

    def judge(name, protocol, **options):
        sheet = rows_in(study.evaluate(**protocol).review(tmp_path / f"{name}.csv", **options))
        study.add_judgements([(row["text"], row["concept"], int(row["concept"] == "b")) for row in sheet], name=name)
        evaluation = study.evaluate()
        return evaluation.agreement("judgements").select("low", "estimate", "high").row(0), evaluation.signature

    sampled, first = judge("sample", {}, sample=50)
    further, _ = judge("further", {}, sample=30)
    assert further[2] - further[0] < sampled[2] - sampled[0]
    (low, estimate, high), second = judge("best", {"top": 2})  # every b, all right, which leaves only wrong ones
    assert (low, estimate, high) == pytest.approx([max(end, 2 / 3) for end in further])
    assert first != second


def test_ids_that_a_spreadsheet_makes_one_are_not_judged_in_silence(write):
    study = study_of({"e": {"t": ["a"]}}, {"p": {"t": ["a", "250.10"]}, "q": {"t": ["a", "250.1"]}})
    with pytest.warns(EvalgraphWarning, match="also makes of '250.10'"):
        study.add_judgements(write("s.csv", "text,concept,judgement\nt,250.1,\nt,250.1,yes\n"))
    study.add_judgements(write("s.csv", "text,concept,judgement\nt,250.1,no\nt,250.10,yes\n"), strict=True)
    with pytest.warns(EvalgraphWarning, match="a store with no expert or algorithm"):
        Workspace.memory().add_judgements([("t", "a", 1)], name="astray")
