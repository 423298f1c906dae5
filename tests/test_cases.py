"""The inputs in cases/, whose cases.toml says what must come of each."""

import copy
import re
import shlex
import shutil
import tomllib

import pytest
from answering import counts_in, endings
from studies import ROOT

from evalgraph.store.backends.memory import MemoryBackend

FOLDER = ROOT / "tests/cases"
CASES = [case for group in tomllib.loads((FOLDER / "cases.toml").read_text()).values() for case in group]


def ends(steps, may_ask, store, said=""):
    """Each last result, with all that was said on the way. `store` holds the backend that the next command gets."""
    before = store[0]
    store[0] = copy.copy(before)
    for done, _ in endings(steps[0], rounds=2 * may_ask):
        if done.exit_code or len(steps) == 1:
            yield done, said + done.stderr
        else:
            yield from ends(steps[1:], may_ask, store, said + done.stderr)
        store[0] = copy.copy(before)


def holds(case, done, said):
    if "stops" in case:
        return done.exit_code and re.search(case["stops"], done.stderr, re.IGNORECASE)
    if done.exit_code or (case.get("quiet") and "Warning" in said):
        return False
    if "prints" in case:
        return re.search(case["prints"], done.stdout + said)
    wanted = case["counts"] if isinstance(case["counts"][0], list) else [case["counts"]] * len(counts_in(done))
    return counts_in(done) == sorted(map(tuple, wanted)) != []


@pytest.mark.parametrize("case", CASES, ids=[case["files"] for case in CASES])
def test_case(case, command, quick_reports, tmp_path, monkeypatch):
    shutil.copytree(FOLDER / case["files"], tmp_path, dirs_exist_ok=True)
    store, steps = [MemoryBackend()], list(map(shlex.split, case["steps"]))
    monkeypatch.setattr("evalgraph.workspace.DiskBackend", lambda path: store[0])
    if "counts" in case:
        steps += [["counts"]] * (steps[-1][0] not in ("run", "counts"))
        steps[-1] += ["--format", "json"]
    tried = []
    for done, said in ends(steps, case.get("may_ask", False), store):
        if holds(case, done, said):
            return
        tried.append(said + done.stdout)
    pytest.fail("\n".join(tried))
