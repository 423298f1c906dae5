"""No command writes over what it, or the store, was made from."""

import subprocess
import sys
from pathlib import Path

import pytest

from evalgraph import InputError, Workspace

FILES = {
    "gold.csv": "text,concept\nt1,a\nt2,b\n",
    "runs/t1.tsv": "a\n",
    "voc.csv": "id\na\nb\n",
    "texts.csv": "id,title\nt1,One\n",
    "train.csv": "text,concept\nu1,a\n",
    "settings.csv": "algorithm,size\nruns,big\nmore,small\n",
    "more.csv": "text,concept\nt1,b\n",
}
RUN = [
    "run",
    "-t",
    "voc.csv",
    "-e",
    "gold.csv",
    "--texts",
    "texts.csv",
    "--training",
    "train.csv",
    "--settings",
    "settings.csv",
    "runs",
    "more.csv",
]


@pytest.fixture(autouse=True)
def files(write):
    for name, content in FILES.items():
        write(name, content)


@pytest.mark.parametrize("name", FILES)
def test_run_does_not_write_over_an_input(name, command, tmp_path):
    assert "--force" in command(*RUN, "-o", f"./{name}", "--store", "s", status=1).stderr
    assert (tmp_path / name).read_text() == FILES[name]
    assert not (tmp_path / "s").exists()


def test_a_sources_file_is_known_by_its_path_or_its_content(command, write, tmp_path):
    command("add", "expert", "gold.csv"), command("add", "algorithm", "runs")
    (tmp_path / "gold.csv").replace(write("moved/gold.csv", ""))
    assert "was read from" in command("export", "gold", "-o", "moved/gold.csv", status=1).stderr
    write("gold.csv", "edited since")
    (tmp_path / "link.csv").symlink_to("gold.csv")
    for path in ("gold.csv", "link.csv", "runs/t1.tsv"):
        assert "was read from" in command("export", "gold", "-o", path, status=1).stderr
    assert "was read from" in command("report", "-o", "gold.csv", status=1).stderr
    assert (tmp_path / "gold.csv").read_text() == "edited since"
    command("export", "runs", "-o", "gold.csv", "--force")
    assert "t1,a" in (tmp_path / "gold.csv").read_text()


def test_nothing_is_written_into_a_store(command):
    command("add", "expert", "gold.csv")
    for path in ("current.json", "generations/1/manifest", "generations/new.nq"):
        assert "belongs to the store" in command("export", "-o", f"evalgraph.store/{path}", status=1).stderr
    assert "belongs to the store" in command(*RUN, "-o", "evalgraph.store/current.json", status=1).stderr


def test_earlier_output_is_written_over_but_not_by_a_write_that_fails(command, tmp_path):
    command("add", "expert", "gold.csv")
    for _ in range(2):
        command("export", "gold", "-o", "out/gold.csv")
    written = (tmp_path / "out/gold.csv").read_text()
    command("export", "gold", "-o", "out/gold.csv", "--as", "nif", status=1)
    assert {path.name: path.read_text() for path in (tmp_path / "out").iterdir()} == {"gold.csv": written}


def test_python_is_guarded_alike(tmp_path):
    with pytest.raises(InputError, match="expert gold was read from"):
        Workspace.memory().run(tmp_path / "runs", experts=tmp_path / "gold.csv", output=tmp_path / "gold.csv")


def test_a_full_output_is_an_error_without_a_traceback(command, tmp_path):
    command("add", "expert", "gold.csv")
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [sys.executable, "-m", "evalgraph", "list"], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert (done.returncode, done.stderr) == (1, "Error: The output: No space left on device.\n")


def test_a_moved_source_a_thesaurus_query_and_another_output_are_kept(command, write, tmp_path):
    write("q.rq", "SELECT ?concept { ?concept a ?any }"), write("t.ttl", "<urn:evalgraph:concept:a> a <urn:C> .")
    command("add", "thesaurus", "t.ttl", "--select", "q.rq")
    command("add", "expert", "gold.csv"), command("add", "algorithm", "runs")
    (tmp_path / "gold.csv").rename(tmp_path / "moved.csv")
    for name, entry in (("q.rq", "thesaurus t"), ("moved.csv", "expert gold")):
        assert f"is what {entry} was read from" in command("report", "-o", name, status=1).stderr
    piped = command("run", "-e", "-", "more.csv", "-o", "moved.csv", stdin=FILES["gold.csv"], status=1)
    assert "was read from" in piped.stderr
    twice = command("run", "-e", "moved.csv", "more.csv", "-o", "x", "--write-study", "./x", status=1)
    assert "Two outputs" in twice.stderr and not (tmp_path / "x").exists()
