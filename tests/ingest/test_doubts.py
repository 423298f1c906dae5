"""The last defences against a misread input, and --strict."""

import pytest

from evalgraph import EvalgraphWarning, InputError, Workspace

GOLD = "doc_id,code\nn1,A1\nn1,A2\nn2,A3\n"


@pytest.mark.parametrize(
    ("name", "content", "warning"),
    [
        ("a.csv", GOLD, "equals the gold"),
        ("a.csv", "doc_id,code\nn1,Q7\nn2,Q8\n", "shares no concept with the experts"),
        ("a.csv", "doc_id,codes\nn1,['A1']\nn2,\"['A3', 'A4'\"\n", "cut off or no plain list"),
        ("a.csv", "doc_id,codes\nn1,['A1']\nn2,\"[('A3', 0.5)]\"\n", "cut off or no plain list"),
        ("a.json", '{"n1": [{"code": "A1"}], "n2": ["a fever"]}', "in its place, and count as none"),
        ("a.jsonl", '{"doc_id": "n1", "codes": [], "linked": "x"}', "is not empty, but gives no annotation"),
    ],
)
def test_a_doubt_is_a_warning_and_under_strict_a_failure_that_changes_nothing(name, content, warning, command, write):
    write("gold.csv", GOLD), write(name, content)
    command("add", "expert", "gold.csv", "--strict")
    before = command("export", "-o", "-").stdout
    assert warning in command("add", "algorithm", name, "--strict", status=1).stderr
    assert warning in command("--strict", "run", "-e", "gold.csv", name, "--store", "evalgraph.store", status=1).stderr
    assert command("export", "-o", "-").stdout == before
    assert warning in command("add", "algorithm", name).stderr
    assert warning in command("check", "--strict", status=1).stderr


def test_a_strict_run_that_fails_writes_no_report(command, write, tmp_path):
    write("gold.csv", GOLD), write("a.csv", GOLD)
    command("run", "-e", "gold.csv", "a.csv", "--strict", status=1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "gold.csv"]


def test_strict_in_python_holds_for_that_call_alone():
    study, picks = Workspace.memory(), {"t1": ["a", "b"]}
    study.add_expert(picks, name="e", strict=True)
    with pytest.raises(InputError, match="equals the gold"):
        study.add_algorithm(picks, name="x", strict=True)
    assert study.list()["name"].to_list() == ["e"]
    with pytest.warns(EvalgraphWarning, match="equals the gold"):
        study.add_algorithm(picks, name="x")


def test_labels_that_contradict_their_ids_are_in_the_audit(write):
    study = Workspace.memory()
    study.add_thesaurus(write("v.csv", "id,label,synonyms\nA1,Fever,Pyrexia\nA2,Cough,\nA3,Rash,\n"))
    study.add_algorithm(write("a.csv", "doc_id,code,label\nn1,A1,pyrexia\nn1,A2,Rash\nn2,A2,Rash\nn3,A3,Red skin\n"))
    found = study.check(details=True).filter(finding="contradicted")
    assert found.select("item", "concept", "occurrences").rows() == [("Rash (A2)", "urn:evalgraph:concept:A3", 2)]
