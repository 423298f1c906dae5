"""A study file's tables that are named after a command."""

import shlex
import tomllib
from pathlib import Path

import pytest
from starlette.testclient import TestClient

from evalgraph import InputError, Overview, Workspace
from evalgraph.cli import cli
from evalgraph.server.app import application
from evalgraph.study_file.command_keys import ONLY_DEFAULTS, WRITTEN, keys_of
from evalgraph.study_file.job import PARTS
from evalgraph.study_file.plan import plan_of

FILES = {
    "voc.csv": "id,parents\nr,\na,r\nb,r\nc,a\n",
    "gold.csv": "text,concept\nt1,a\nt1,b\nt2,a\nt3,c\n",
    "runs/one.csv": "text,concept,score\nt1,a,0.9\nt1,c,0.4\nt2,a,0.8\nt3,b,0.7\n",
    "runs/two.csv": "text,concept\nt1,a\nt2,b\nt3,b\n",
}
INPUTS = 'thesaurus = "voc.csv"\nexpert = "gold.csv"\nalgorithm = "runs/*.csv"\n'
VOTE = '[[combine]]\nvote = 2\noutput = "{}"\n'
pytestmark = pytest.mark.usefixtures("quick_reports")


@pytest.fixture
def study(write, tmp_path, monkeypatch):
    """Writes a study file beside the inputs, in a folder that is not the current one and whose name is like a glob."""
    monkeypatch.chdir(tmp_path)
    for name, content in FILES.items():
        write(f"s[1]/{name}", content)
    return lambda tables, inputs=INPUTS: write("s[1]/evalgraph.toml", inputs + tables)


def test_each_file_holds_what_its_command_gives(study, command, write):
    for name in ("gold.csv", "runs/one.csv", "runs/two.csv"):  # Advice takes ten texts.
        header, *rows = FILES[name].splitlines(keepends=True)
        write(f"s[1]/{name}", header + "".join(copy + row for copy in "wxyz" for row in rows))
    tables = {
        "tree a --depth 1": ("tree.txt", 'concept = "a"\ndepth = 1'),
        "ranking --breakdown depth --format latex": ("depth.tex", 'breakdown = "depth"'),
        "advise two --format csv": ("advice.csv", 'algorithm = "two"'),
    }
    listed = "".join(f'[[{line.split()[0]}]]\noutput = "{name}"\n{keys}\n' for line, (name, keys) in tables.items())
    file = study('store = "s"\nprotocol.top = 2\nreport.rank_by = "recall"\n' + listed + VOTE.format("vote.csv"))
    command("run", "--study", file)
    for line, (name, _) in tables.items():
        assert (file.parent / name).read_text() == command(*shlex.split(line), "--study", file).stdout
    assert "recall" in (file.parent / "depth.tex").read_text().splitlines()[2].split("&")[3]
    assert (file.parent / "vote.csv").read_text().startswith("text,concept,score\nwt1,a,2.0\nwt2,,\nwt3,b,2.0\n")
    assert "--study" in (file.parent / "advice.csv").read_text()


@pytest.mark.parametrize("name", [*WRITTEN, *ONLY_DEFAULTS])
def test_every_option_of_a_command_is_a_key(name):
    elsewhere = {*PARTS["protocol"], *PARTS["place"], "study", "dataset", "for_", "strict", "force", "format"}
    elsewhere |= {"rank_by", "average", "seed"} if name == "serve" else {"show_query", "fail_below"}
    spelt = {"names": "algorithms", "list_file": "output", "no_token": "token"}
    options = {spelt.get(one.name, one.name) for one in cli.commands[name].params if one.name not in elsewhere}
    assert options | {"output"} == {*keys_of(name), "output"}


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ("[[trees]]", "nearest known one is 'tree'"),
        ('[[tree]]\noutput = "t.csv"\ndeep = 1', r"\[\[tree\]\]: 'deep' is no key here; .* 'depth'"),
        ('[[tree]]\noutput = "t.csv"\n[[tree]]\noutput = "u.csv"\ndepth = "all"', r"\]\] 2: depth cannot be 'all'"),
        ('[[tree]]\noutput = "t.csv"\nalgorithm = "one"', r"give 'algorithms' under \[protocol\]"),
        ('[[tree]]\noutput = "t.csv"\nformat = "json"', "the output's suffix says that"),
        ("[[tree]]", "needs an output that ends in .csv"),
        (VOTE.format("vote.json"), "ends in .tsv or .csv"),
        ('[[combine]]\noutput = "v.csv"\nweight = { one = "much" }', "weight cannot be 'much'"),
        ('[[diff]]\noutput = "d.csv"\nold = "one"', "needs the keys old and new"),
        ('[[metrics]]\noutput = "m.csv"\nseed = 1', "seed is for intervals"),
        ('[[ranking]]\noutput = "r.csv"\nrank_by = "typo"', "for r.csv: .*no measure 'typo'"),
        ('[[tree]]\noutput = "t.csv"\n[[counts]]\noutput = "runs/../t.csv"', "Two outputs"),
        ('[[tree]]\noutput = "t.csv"\n[review]\noutput = "t.csv"', "Two outputs"),
        ("[[review]]\nsample = 1", r"\[review\]: this must be one table"),
        ("[serve]\nno_token = true", "nearest known one is 'token'"),
        ('[serve]\ntoken = "secret"', "can only be false"),
        ("[serve]\nport = 70000", "port cannot be 70000"),
    ],
)
def test_a_mistake_is_named_before_any_input_is_read(study, tables, message):
    with pytest.raises(InputError, match=message):
        Workspace.memory().run(study=study(tables, INPUTS.replace("voc.csv", "absent.csv")))


@pytest.mark.parametrize(
    ("reads", "output", "is_refused"),
    [
        ('algorithm = "runs/*.csv"', "runs/vote.csv", True),
        ('algorithm = "runs/*.csv"', "out/../runs/vote.csv", True),
        ('algorithm = "runs/*.csv"', "gold.csv", True),
        ('algorithm = "runs/**/*.csv"', "runs/a/b/vote.csv", True),
        ('algorithm = "runs/{algorithm}.csv"', "runs/vote.csv", True),
        ('algorithm = "runs"', "runs/vote.tsv", True),
        ('algorithm = "runs/*.csv"\nprotocol.exclude = "not.csv"', "not.csv", True),
        ('dataset.a.algorithm = "runs/*.csv"\ndataset.b.algorithm = "*-a.csv"', "vote.csv", True),
        ('algorithm = "runs/*.csv"', "runs/vote.tsv", False),
        ('algorithm = "runs/*.csv"', "runs/votes/vote.csv", False),
    ],
)
def test_no_table_becomes_an_input(study, reads, output, is_refused):
    file = study(VOTE.format(output), f'expert = "gold.csv"\n{reads}\n')
    # These flags hide the file's algorithms from this run, but not from the next.
    flags = {"force": True, "runs": "other.csv"}
    if is_refused:
        with pytest.raises(InputError, match="would then read"):
            plan_of(file, None, flags)
    else:
        assert plan_of(file, None, flags).whole.written_tables


def test_nothing_is_written_if_a_table_fails_or_a_file_would_be_lost(study):
    file = study(VOTE.format("vote.csv") + '[[tree]]\noutput = "a.csv"\nconcept = "absent"')
    vote = file.parent / "vote.csv"
    with pytest.raises(InputError, match=r"for a\.csv: .*absent"):
        Workspace.memory().run(study=file, output="report.html")
    assert not vote.exists()
    assert not Path("report.html").exists()
    study(VOTE.format("vote.csv"))
    # As in a fresh clone, the file is there and was not written on this computer.
    vote.write_text("text,concept,score\nt1,a,2.0\nt2,,\nt3,b,2.0\n")
    Workspace.memory().run(study=file)
    Workspace.memory().run(study=file, threshold=0.8)
    assert "t3,," in vote.read_text()
    with pytest.raises(InputError, match="would then read"):
        Workspace.memory().run([vote, file.parent / "runs/one.csv"], study=file, force=True)
    vote.write_text("mine\n")
    with pytest.raises(InputError, match="would be lost"):
        Workspace.memory().run(study=file)
    assert vote.read_text() == "mine\n"


def test_each_dataset_gets_its_tables(study):
    file = study(
        '[[counts]]\noutput = "counts.csv"\n[[table]]\noutput = "{dataset}/t.csv"\n[[table]]\noutput = "all.md"\n'
        '[dataset.a]\nprotocol.top = 1\n[dataset.b]\ncounts = [{ output = "own-{dataset}.csv" }]\n'
    )
    before = set(file.parent.rglob("*.*"))
    Overview.run(file)
    written = {path.relative_to(file.parent).as_posix() for path in set(file.parent.rglob("*.*")) - before}
    assert written == {"counts-a.csv", "own-b.csv", "a/t.csv", "b/t.csv", "all.md"}
    assert "one,2,1,2," in (file.parent / "counts-a.csv").read_text()
    assert "one,2,2,2," in (file.parent / "own-b.csv").read_text()
    with pytest.raises(InputError, match="would lose its other datasets"):
        Workspace.memory().run(study=file, dataset="a", write_study=file, force=True)


def test_a_written_study_keeps_every_table(study):
    tables = (
        'strict = true\n[[combine]]\noutput = "sum.csv"\nweight = { one = 1, two = 0.5 }\n'
        '[[tree]]\noutput = "t.csv"\ndepth = 0\nconcept = "a"\n[review]\noutcome = ["fn"]\n[serve]\ntoken = false\n'
    )
    file = study(tables)
    Workspace.memory().run(study=file, write_study=file, force=True)
    assert tomllib.loads(tables).items() <= tomllib.loads(file.read_text()).items()


def test_only_review_writes_the_sheet(study, command):
    file = study('[review]\noutput = "sheet.csv"\noutcome = "fn"\n')
    sheet, evaluation = file.parent / "sheet.csv", Workspace.memory().run(study=file)
    assert not sheet.exists()
    evaluation.review()
    assert sorted(line[:4] for line in sheet.read_text().splitlines()[1:]) == ["t1,b", "t3,c"]
    assert "sheet.csv, with 2 unjudged gold" in command("review", "--study", file).stderr
    assert "3 unjudged false alarms" in command("review", "--study", file, "--outcome", "fp").stderr
    study('[review]\noutput = "sheet.csv"\nsample = 1\n')
    assert "needs a store" in command("review", "--study", file, status=2).stderr


def test_only_a_named_file_switches_the_token_off(study, command, monkeypatch):
    served = []
    monkeypatch.setattr("evalgraph.server.app.serve", lambda *arguments: served.append(arguments))
    monkeypatch.delenv("EVALGRAPH_TOKEN", raising=False)
    file = study('protocol.top = 1\n[serve]\ntoken = false\nport = 1\ncors = "*"\n')
    monkeypatch.chdir(file.parent)
    command("serve")
    assert "give --study" in command("serve", "--dataset", "a", status=1).stderr
    command("serve", "--study", file, "--token", "secret", "--port", "8000")
    command("serve", "--study", file)
    assert [(one.token, one.port, one.cors) for _, one, _, _ in served] == [
        (None, 8000, ()),
        ("secret", 8000, ("*",)),
        (False, 1, ("*",)),
    ]
    backend, _, protocol, _ = served[-1]
    assert protocol.top.general == 1
    assert sorted(Workspace(backend).list()["name"]) == ["gold", "one", "two", "voc"]


def test_the_served_report_has_the_files_title_and_words_false_is_refused(study, command, monkeypatch):
    served = []
    monkeypatch.setattr("evalgraph.server.app.serve", lambda *arguments: served.append(arguments))
    assert "words = false" in command("serve", "--study", study("report.words = false\n"), status=1).stderr
    assert not served
    command("serve", "--study", study('title = "Ward notes"\n'))
    with TestClient(application(*served[0]), base_url="http://localhost") as client:
        assert "Ward notes" in client.get("/").text
