"""Installed copies do the job away from the checkout, and the README's commands work."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig

import pytest
from repetitions import times
from studies import EXAMPLES, ROOT

PIP = [sys.executable, "-m", "pip", "-q"]


def run(*arguments, **options):
    result = subprocess.run(arguments, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("route", ["wheel", "git"][: times(1, 2)])
def test_an_installed_copy_runs_the_job(route, tmp_path, program, monkeypatch):
    monkeypatch.setenv("PIP_COMPILE", "false")  # each build has a new environment, and imports little of it
    source, target, work = tmp_path / "source", tmp_path / "installed", tmp_path / "work"
    clutter = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "*.store", "build", "dist")
    shutil.copytree(ROOT, source, ignore=clutter)
    if route == "wheel":
        # By way of the source distribution
        run(sys.executable, "-m", "build", *times(["--no-isolation"], []), "--outdir", tmp_path, source)
        package = next(tmp_path.glob("*.whl"))
    else:
        git = [program("git"), "-c", "user.name=test", "-c", "user.email=test@example.org"]
        for step in (["init"], ["add", "."], ["commit", "-m", "All"]):
            run(*git, *step, cwd=source)
        package = f"git+{source.as_uri()}"
    run(*PIP, "install", "--no-deps", "--target", target, package)
    shutil.rmtree(source)
    shutil.copytree(EXAMPLES, work)

    # -S keeps the editable install out of sight; the dependencies come from its environment all the same.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(target), sysconfig.get_path("purelib")])}
    arguments = ["run", "-t", "thesaurus.ttl", "-e", "references/*.tsv", "algorithms/tfidf-stem-*.tsv"]
    printed = run(sys.executable, "-S", target / "bin/evalgraph", *arguments, cwd=work, env=environment)
    assert printed.splitlines()[2].split()[:2] == ["1", "tfidf-stem-synonyms"]
    assert "tfidf-stem-synonyms leads" in (work / "report.html").read_text(encoding="utf-8")


def test_the_readmes_commands(tmp_path, program, command):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    shutil.copy(ROOT / "Makefile", tmp_path)

    # `make demo`, with this environment standing in for the one that it would install.
    make = [program("make"), f"VENV={sys.prefix}", f"--assume-old={sys.prefix}/installed", "demo"]
    shown = re.search(r"```text\n(.+?)\n…", readme, re.DOTALL)[1]
    assert shown in run(*make, cwd=tmp_path)

    lines = [
        line
        for block in re.findall(r"```sh\n(.*?)```", readme, re.DOTALL)
        for line in block.replace("\\\n", " ").splitlines()
    ]
    script = [line for line in lines if line.startswith("evalgraph") and not line.startswith("evalgraph serve")]
    assert len(script) > 4
    for line in script:  # the shell expands each line, and this process runs it
        command(*run("sh", "-c", line.replace("evalgraph", r"printf '%s\n'", 1), cwd=tmp_path).splitlines())
    blocks = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)
    assert blocks
    for block in blocks:
        exec(block, {})


def test_links_in_the_manual_lead_somewhere():
    links = [
        (page, target)
        for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert {page.parent for page, _ in links} >= {ROOT, ROOT / "docs"}
    assert [(page.name, target) for page, target in links if not (page.parent / target).exists()] == []
