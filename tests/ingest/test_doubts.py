"""Remarks on a sound file, reasons to give no figure, and --strict."""

import pytest

from evalgraph import EvalgraphWarning, InputError, Workspace

GOLD = "doc_id,code\nn1,A1\nn1,A2\nn2,A3\n"
ASTRAY = "doc_id,code\nm1,A1\n"


@pytest.mark.parametrize(
    ("content", "remark"),
    [
        (GOLD, "just the same concepts as expert gold"),
        ("doc_id,code\nn1,Q7\nn2,Q8\n", "shares no concept with the experts"),
        ("doc_id,code\nn1,\n", "gives no annotation"),
    ],
)
def test_a_remark_is_no_warning(content, remark, command, write, tmp_path):
    write("gold.csv", GOLD), write("a.csv", content)
    command("add", "expert", "gold.csv")
    assert remark in command("add", "algorithm", "a.csv", "--strict").stderr
    command("report")
    assert remark in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ASTRAY, "no prediction is on a text with gold"),
        ("doc_id,codes\nn1,['A1']\nn2,\"['A3', 'A4'\"\n", "cut off, or no plain list"),
        ("doc_id,code\nn1,fever\nn1,dry cough\nn2,rash\n", "add a thesaurus that has both"),
    ],
)
def test_what_gives_no_figure_is_a_warning_and_under_strict_changes_nothing(content, cause, command, write):
    write("gold.csv", GOLD), write("a.csv", content)
    command("add", "expert", "gold.csv", "--strict")
    before = command("export", "-o", "-").stdout
    assert cause in command("add", "algorithm", "a.csv", "--strict", status=1).stderr
    assert cause in command("run", "-e", "gold.csv", "a.csv", "--store", "evalgraph.store", status=1).stderr
    assert command("export", "-o", "-").stdout == before
    assert cause in command("add", "algorithm", "a.csv").stderr
    assert cause in command("check", "--strict", status=1).stderr
    assert cause in command("counts", status=1).stderr


@pytest.mark.parametrize(
    ("pick", "cause"), [("it is C30", "has an id among other words"), ("Error: timeout", "mean no concept?")]
)
def test_one_word_among_the_golds_codes_hides_no_doubt(pick, cause, command, write):
    write("gold.csv", "doc_id,code\nn1,A10\nn1,B20\nn2,C30\nn3,other\n")
    write("a.csv", f"doc_id,code\nn1,A10\nn1,B20\nn2,{pick}\nn3,other\n")
    assert cause in command("run", "-e", "gold.csv", "a.csv", status=1).stderr


@pytest.mark.parametrize("further", ["n9,A dry cough.,C30", "n9,A rash.,C30"], ids=["twice", "one over on each side"])
def test_words_stand_for_no_id_where_that_would_be_a_guess(further, command, write):
    write("gold.csv", f"doc_id,text,code\nn1,A fever.,A10\nn2,A dry cough.,B20\n{further}\n")
    write("a.csv", "text,code\nA fever.,A10\nA dry cough.,B20\nA  rash.,C30\n")
    assert "no prediction is on a text with gold" in command("run", "-e", "gold.csv", "a.csv", status=1).stderr


@pytest.mark.parametrize(
    ("row", "cause", "lead_in"),
    [
        ("n2_1,C30", "not the gold's 'n2'", "also settles this"),
        ("n2,Signs > C30", "several concepts?", "\na.csv"),
        ("n2,NOT C30", "ids after NOT", "\na.csv"),
    ],
)
def test_whoever_is_offered_fold_none_sees_the_denial_that_it_would_settle(row, cause, lead_in, command, write):
    write("gold.csv", "doc_id,code\nn1,A10\nn1,B20\nn2,C30\n")
    write("a.csv", f"doc_id,code\nn1,A10\nn1,B20 (negated)\n{row}\n")
    said = command("run", "-e", "gold.csv", "a.csv", status=1).stderr
    assert cause in said
    assert f"{lead_in}: it has ids with (negated) after them" in said


def test_a_strict_run_that_fails_writes_no_report(command, write, tmp_path):
    write("gold.csv", GOLD), write("a.csv", "doc_id,code\nn1,A1\n"), write("b.csv", "doc_id,code\nn1,A2\n")
    assert "too few" in command("run", "-e", "gold.csv", "a.csv", "b.csv", "--strict", status=1).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "b.csv", "gold.csv"]


def test_strict_in_python_holds_for_that_call_alone():
    study = Workspace.memory()
    study.add_expert({"t1": ["a"]}, name="e", strict=True)
    with pytest.raises(InputError, match="no prediction"):
        study.add_algorithm({"u1": ["a"]}, name="x", strict=True)
    assert study.list()["name"].to_list() == ["e"]
    with pytest.warns(EvalgraphWarning, match="no prediction"):
        study.add_algorithm({"u1": ["a"]}, name="x")


def test_a_positive_threshold_on_distances_is_refused():
    study = Workspace.memory()
    study.add_expert({"t": ["a"]}, name="e"), study.add_algorithm({"t": {"a": 0.2}}, name="x", lower_is_better=True)
    with pytest.raises(InputError, match="--threshold x=-0.5"):
        study.evaluate(threshold=0.5)


def test_labels_that_contradict_their_ids_are_in_the_audit(write):
    study = Workspace.memory()
    study.add_thesaurus(write("v.csv", "id,label,synonyms\nA1,Fever,Pyrexia\nA2,Cough,\nA3,Rash,\n"))
    study.add_algorithm(
        write("a.csv", "doc_id,code,label\nn1,A1,pyrexia\nn1,A2,Rash\nn2,A2,Rash\nn3,A3,Red skin\n"), trust="id"
    )
    found = study.check(details=True).filter(finding="contradicted")
    assert found.select("item", "concept", "occurrences").rows() == [("Rash (A2)", "urn:evalgraph:concept:A3", 2)]
