"""evalgraph.toml: reading it, overruling it, writing it, and its datasets."""

import csv
import io
import os
import tomllib

import pytest
from studies import write_file

from evalgraph import InputError, Overview, Workspace

FILES = {
    "gold.csv": "text,concept\nt1,a\nt1,b\nt2,a\nt3,c\n",
    "runs/plain.csv": "text,concept,score\nt1,a,0.9\nt1,x,0.4\nt2,a,0.8\nt3,y,0.7\n",
    "runs/other.csv": "text,concept\nt1,b\nt2,b\nt3,b\n",
    "odd.csv": "doc;first;second\nt1;X:a;X:c\nt2;X:a;X:c\nt3;X:a;X:c\n",
}
STUDY = """
[[expert]]
path = "gold.csv"

[[algorithm]]
path = "runs/*.csv"

[[algorithm]]
path = "odd.csv"
name = "picky"
concept_column = "second"
strip_prefix = "X"

[report]
format = "csv"
"""


pytestmark = pytest.mark.usefixtures("quick_reports")


@pytest.fixture
def folder(tmp_path):
    """Its name would be a pattern, if it were taken for one."""
    for name, content in FILES.items():
        write_file(tmp_path, f"my [1] study/{name}", content)
    return tmp_path / "my [1] study"


def counts_in(done):
    return {row["algorithm"]: (int(row["tp"]), int(row["fp"])) for row in csv.DictReader(io.StringIO(done.stdout))}


def test_a_bare_run_finds_the_file_and_flags_overrule_it(command, folder, monkeypatch):
    file = write_file(folder, "evalgraph.toml", "\ufeff" + STUDY + "[protocol]\nthreshold = { plain = 0.5 }")
    assert counts_in(command("run", "--study", file)) == {"plain": (2, 1), "other": (1, 2), "picky": (1, 2)}
    assert (folder / "report.html").exists()
    monkeypatch.chdir(folder / "runs")
    done = command("run", "--threshold", "plain=0.85", "-o", "mine.html")
    assert "Using the study file ../evalgraph.toml" in done.stderr
    assert counts_in(done)["plain"] == (1, 0)
    assert (folder / "runs/mine.html").exists()
    assert list(counts_in(command("run", "plain.csv"))) == ["plain"]
    assert counts_in(command("run", "--algorithm", "picky", "--concept-column", "first"))["picky"] == (2, 1)
    assert counts_in(command("counts", "--study", file, "--format", "csv"))["plain"] == (2, 1)
    assert Workspace.memory().run(threshold=None).counts().filter(algorithm="plain")["fp"].item() == 2
    # A whole command line means what it says, whatever lies beside it.
    assert "study file" not in command("run", "-e", "../gold.csv", "plain.csv").stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('titel = "x"' + STUDY, "'titel' is no key here; the nearest known one is 'title'"),
        (
            STUDY + "[protocol]\ntune-on = 'a=b'",
            r"\[protocol\]: 'tune-on' is no key here; the nearest known one is 'tune_on'",
        ),
        (STUDY.replace("concept_column", "concept_col"), "algorithm 2: 'concept_col' .* 'concept_column'"),
        ('level = "mention"' + STUDY, r"belongs under \[protocol\]"),
        (STUDY + "store = 's'", "belongs at the top"),
        (STUDY + "[protocol]\ntop = 'many'", "top cannot be 'many'"),
        (STUDY + "words = 'no'", "words cannot be 'no'"),
        (STUDY + "[[table]]\noutput = 'a.docx'", "ends in .tex, .md, "),
        (STUDY.replace('path = "gold.csv"', ""), "expert: it has no path"),
        (STUDY.replace('"gold.csv"', '"data\\gold.csv"'), "not TOML .*line 3.* with / between"),
        ('algorithm = "runs/*.csv"', r"lists no expert; add a table \[\[expert\]\]"),
        (STUDY.replace('strip_prefix = "X"', "sheet = 2"), "odd.csv: --sheet '2' does not apply"),
        (STUDY + "output = 'evalgraph.toml'", "cannot be a report"),
        (STUDY + "[[table]]\noutput = 'a.md'\nmeasures = ['f1', 'typo']", "no measure 'typo'"),
        (STUDY + '[dataset."../up"]', "cannot name a file of its own"),
    ],
)
def test_a_mistake_is_named(folder, content, message):
    file = write_file(folder, "evalgraph.toml", content)
    with pytest.raises(InputError, match=message):
        Workspace.memory().run(study=file)
    assert file.read_text() == content


def test_a_file_removes_what_it_added_and_no_longer_lists(command, folder):
    write_file(folder, "voc.csv", "id\na\nb\nc\n")
    write_file(folder, "second.csv", "text,concept\nt1,x\n")
    before = 'store = "s"\nthesaurus = "voc.csv"' + STUDY + '[[expert]]\npath = "second.csv"'
    file = write_file(folder, "evalgraph.toml", before)
    assert counts_in(command("run", "--study", file))["plain"] == (3, 1)
    (folder / "runs/other.csv").unlink()
    file.write_text('store = "s"' + STUDY)
    done = command("run", "--study", file)
    assert counts_in(done) == {"plain": (2, 2), "picky": (1, 2)}
    assert "Removed expert second, which the study file no longer lists." in done.stderr
    assert Workspace.open(folder / "s").list()["name"].to_list() == ["gold", "picky", "plain"]


def test_a_written_study_spells_out_each_reading_and_is_not_lost(command, folder, monkeypatch):
    monkeypatch.chdir(folder)
    line = ["-e", "gold.csv", "runs/*.csv", "--score-column", "score", "--top", "plain=1", "--format", "csv"]
    first = command("run", *line, "--write-study", "paper/evalgraph.toml")
    file = folder / "paper/evalgraph.toml"
    read_alike = {"input_format": "csv", "text_column": "text", "concept_column": "concept"}
    assert tomllib.loads(file.read_text()) == {
        "expert": [{"path": "../gold.csv", **read_alike}],
        "algorithm": [
            {"path": "../runs/other.csv", **read_alike},
            {"path": "../runs/plain.csv", **read_alike, "score_column": "score"},
        ],
        "protocol": {"top": {"plain": 1}},
        "report": {"format": "csv", "output": "../report.html"},
    }
    command("run", *line, "--write-study", file)
    file.write_text(file.read_text() + "# Mine.\n")
    assert "give --force" in command("run", *line, "--write-study", file, status=1).stderr
    assert "cannot be a study file" in command("run", *line, "--write-study", "gold.csv", status=1).stderr
    os.chdir("paper")
    assert command("run").stdout == first.stdout


DATASETS = """
title = "Taggers"
store = "stores"

[[table]]
output = "all.md"

[report]
output = "out/report.html"

[[expert]]
path = "{dataset}.csv"

[[algorithm]]
path = "runs/*.csv"

[dataset.gold]

[dataset.second]
algorithm = [{ path = "runs/other.csv" }, { path = "odd.csv", concept_column = "first", strip_prefix = "X" }]
report.rank_by = "recall"
"""


def test_datasets_give_a_report_each_and_an_overview(command, folder):
    write_file(folder, "second.csv", "text,concept\nt1,b\nt2,b\nt3,a\n")
    file = write_file(folder, "evalgraph.toml", DATASETS)
    rows = Overview.run(file).ranking()
    assert rows.select("algorithm", "dataset", "measure", "value", "missing", "mean_rank").rows() == [
        ("other", "gold", "f1", pytest.approx(2 / 7), False, 1.5),
        ("other", "second", "recall", pytest.approx(2 / 3), False, 1.5),
        ("plain", "gold", "f1", 0.5, False, 1),
        ("plain", "second", None, None, True, 1),
        ("odd", "gold", None, None, True, 2),
        ("odd", "second", "recall", pytest.approx(1 / 3), False, 2),
    ]
    assert (folder / "out/report-second.html").read_text().endswith("Taggers: second")
    overview = (folder / "out/report.html").read_text(encoding="utf-8")
    assert (overview.count(">missing<"), overview.count('href="report-gold.html"')) == (2, 1)
    cells = [cell.strip() for cell in (folder / "all.md").read_text(encoding="utf-8").splitlines()[3].split("|")]
    assert cells[1:-1] == ["plain", "**0.500**", "missing", "1.00 (on 1)"]

    assert "give --dataset (gold, second)" in command("counts", "--study", file, status=1).stderr
    assert "recall" in command("ranking", "--study", file, "--dataset", "second").stdout.splitlines()[0].split()[2]
    before = (folder / "stores/gold/current.json").read_text()
    write_file(folder, "gold.csv", "text,concept\nt1,b\n"), write_file(folder, "second.csv", "")
    assert "Dataset second: " in command("run", "--study", file, status=1).stderr
    assert (folder / "stores/gold/current.json").read_text() == before


def test_the_overview_names_the_winner_and_follows_each_report(command, folder, monkeypatch):
    monkeypatch.setattr("evalgraph.report.page.page_of", lambda report: f"back to {report.overview}")
    write_file(folder, "second.csv", "text,concept\nt1,b\nt2,b\nt3,a\n")
    file, overview = write_file(folder, "evalgraph.toml", DATASETS), folder / "out/report.html"
    command("run", "--study", file, "--dataset", "gold")
    assert not overview.exists() and "back to None" in (folder / "out/report-gold.html").read_text()
    command("run", "--study", file)
    assert "other leads on 1 of 2 datasets" in overview.read_text() and ">0.500 <" in overview.read_text()
    assert "back to report.html" in (folder / "out/report-gold.html").read_text()

    write_file(folder, "gold.csv", (folder / "runs/other.csv").read_text())
    command("run", "--study", file, "--dataset", "gold", "-o", "elsewhere.html")
    assert ">0.500 <" in overview.read_text()
    for name in ("report", "run"):
        command(name, "--study", file, "--dataset", "gold")
        page = overview.read_text()
        assert "other leads on every dataset" in page and ">1.000 <" in page and ">0.667 <" in page
    assert "is a page" in command("run", "--study", file, "-o", "all.xlsx", status=1).stderr


def test_a_cut_for_one_algorithm_leaves_the_others_theirs(command, folder):
    file = write_file(folder, "evalgraph.toml", STUDY + "[protocol]\ntop = 1")
    assert counts_in(command("run", "--study", file, "--top", "other=2"))["plain"] == (2, 1)
    assert counts_in(command("run", "--study", file, "--top", "2"))["plain"] == (2, 2)
