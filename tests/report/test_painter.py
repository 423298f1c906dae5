"""Charts drawn in a process of their own."""

import multiprocessing
import subprocess
import sys
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

import pytest

from evalgraph import EvalgraphError
from evalgraph.charts.painter import in_own_process


@pytest.fixture
def start_painter(monkeypatch):
    with ExitStack() as stack:

        def start():
            import_module("matplotlib.figure")
            before = set(multiprocessing.active_children())
            with monkeypatch.context() as patch:
                patch.delitem(sys.modules, "matplotlib.figure")
                stack.enter_context(in_own_process())
            (process,) = set(multiprocessing.active_children()) - before
            return process

        yield start


@pytest.mark.long
def test_the_page_and_its_figures_are_those_drawn_without_it(example, tmp_path, start_painter, monkeypatch):
    def written(folder):
        example.report(folder / "report.html", figures=folder / "figures")
        return {path.name: path.read_bytes() for path in folder.rglob("*.*")}

    here = written(tmp_path / "here")
    start_painter()
    monkeypatch.setattr("evalgraph.charts.painter._paint", None)
    assert len(here) > 5 and written(tmp_path / "there") == here


def test_its_death_is_an_error_and_nothing_is_written(example, tmp_path, start_painter):
    process = start_painter()
    process.kill()
    process.join()
    with pytest.raises(EvalgraphError, match="draws the charts has ended"):
        example.report(tmp_path / "report.html", figures=tmp_path / "figures")
    assert not list(tmp_path.iterdir())


def test_the_command_runs_no_script_that_lies_in_its_folder(write, tmp_path):
    for module in ("signal", "pickle", "socket"):
        write(f"{module}.py", "raise SystemExit('run by mistake')")
    for name in ("expert.tsv", "tagger.tsv"):
        write(name, f"text\tconcept\nt1\tC1\nt2\t{name}\n")
    command = [Path(sys.executable).with_name("evalgraph"), "run", "-e", "expert.tsv", "tagger.tsv"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "by mistake" not in done.stderr and "<svg" in (tmp_path / "report.html").read_text(encoding="utf-8")
