"""The inputs in cases/, whose cases.toml says what must come of each."""

import json
import re
import shlex
import shutil
import tomllib

import pytest
from click.testing import CliRunner
from studies import ROOT

from evalgraph.cli import cli

FOLDER = ROOT / "tests/cases"
CASES = [case for group in tomllib.loads((FOLDER / "cases.toml").read_text()).values() for case in group]


@pytest.mark.parametrize("case", CASES, ids=[case["files"] for case in CASES])
def test_case(case, command, quick_stores, tmp_path):
    shutil.copytree(FOLDER / case["files"], tmp_path, dirs_exist_ok=True)
    said = ""
    for step in case["steps"]:
        done = CliRunner().invoke(cli, shlex.split(step), catch_exceptions=False)
        said += done.stderr
        if done.exit_code:
            break
    doubts = "\n".join(line for line in said.splitlines() if line.startswith(("Warning", "Error")))
    if "names" in case:
        assert re.search(case["names"], doubts, re.IGNORECASE)
    elif not ("or_names" in case and re.search(case["or_names"], doubts, re.IGNORECASE)):
        assert done.exit_code == 0, said
        if "prints" in case:
            assert re.search(case["prints"], done.stdout + said)
        else:
            rows = json.loads(command("counts", "--format", "json").stdout)
            assert {(row["tp"], row["fp"], row["fn"]) for row in rows} == {tuple(case["counts"])}
