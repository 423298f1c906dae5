"""Tables as text, in each format."""

import csv
import io
import json


def test_formats(command, small_store):
    def shown(style):
        return command("counts", "--format", style).stdout

    assert shown("csv") == "algorithm,tp,fp,fn,tn\nbm25_k1.2,1,1,2,\n"
    assert shown("tsv") == "algorithm\ttp\tfp\tfn\ttn\nbm25_k1.2\t1\t1\t2\t\n"
    assert json.loads(shown("json")) == [{"algorithm": "bm25_k1.2", "tp": 1, "fp": 1, "fn": 2, "tn": None}]
    assert shown("markdown").splitlines()[2] == "| bm25_k1.2 |   1 |   1 |   2 |     |"
    assert r"bm25\_k1.2 &   1 &   1 &   2 &     \\" in shown("latex")
    assert shown("table").splitlines()[2].split() == ["bm25_k1.2", "1", "1", "2"]


def test_precision_is_full_for_programs_and_enough_for_people(command, small_store):
    assert command("metrics", "-m", "recall", "--format", "csv").stdout.endswith("micro,0.3333333333333333,2\n")
    assert " 0.9999833 " in command("metrics", "-m", "accuracy", "--concept-count", 90_000).stdout


def test_a_cell_does_not_become_a_formula(command, write):
    write("e.tsv", "text\tconcept\n=cmd()\ta\n-1\ta\n@x\ta\n")
    command("add", "expert", "e.tsv")
    command("add", "algorithm", "e.tsv", "--name", "+x")
    rows = list(csv.reader(io.StringIO(command("counts", "--by", "text", "--format", "csv").stdout)))[1:]
    assert sorted(row[:2] for row in rows) == [["'+x", "'=cmd()"], ["'+x", "'@x"], ["'+x", "-1"]]
