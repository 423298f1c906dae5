"""The index gives what the tables give. One that is stale, damaged or half built is never used."""

import gc
import os
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from repetitions import times
from serving import serving
from studies import on_a_full_disk, quads, study_of

from evalgraph import Workspace
from evalgraph.store.backends import embedded

TEXTS = 400
COUNT = (
    "SELECT (COUNT(*) AS ?n) { GRAPH <urn:evalgraph:graph:algorithm:x> { ?t <http://purl.org/dc/terms/subject> ?c } }"
)
AS_IF_LARGE = "from evalgraph.store.backends import embedded\nembedded.MOST_WITHOUT_INDEX = 0"


def picks(per_text):
    return {f"t{text}": [f"c{n}" for n in range(per_text)] for text in range(TEXTS)}


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(embedded, "MOST_WITHOUT_INDEX", 0)
    study_of({"e": picks(1)}, {"x": picks(5)}, workspace=Workspace.open(tmp_path / "s"))
    return tmp_path / "s"


def indexes(store):
    return [path for path in store.glob("index/*") if path.is_dir()]


def count(store):
    return Workspace.open(store).query(COUNT).item()


def query_process(store, **options):
    program = f"{AS_IF_LARGE}\nfrom evalgraph.cli import main\nmain()"
    command = [sys.executable, "-c", program, "query", COUNT, "--store", store]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)


def test_it_has_every_quad_and_a_small_study_needs_none(rich, tmp_path, monkeypatch):
    def named(study):
        return {quad for quad in quads(study) if "_:" not in str(quad)}, len(quads(study))

    in_memory = named(rich)
    assert not indexes(tmp_path / "rich.store")
    monkeypatch.setattr(embedded, "MOST_WITHOUT_INDEX", 0)
    assert named(Workspace.open(tmp_path / "rich.store")) == in_memory
    assert len(indexes(tmp_path / "rich.store")) == 1


def test_it_is_built_once_and_only_for_a_query(store):
    Workspace.open(store).evaluate(top=2).ranking()
    assert not indexes(store)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(count, [store] * 3)) == [5 * TEXTS] * 3
    built = (indexes(store)[0] / "checksums").stat().st_mtime_ns
    Workspace.open(store).add_algorithm(picks(5), name="x")  # which changes nothing
    assert count(store) == 5 * TEXTS and (indexes(store)[0] / "checksums").stat().st_mtime_ns == built


def test_old_ones_go_once_nobody_reads_them(store):
    (reader := Workspace.open(store)).query(COUNT)
    Workspace.open(store).add_algorithm(picks(2), name="x")
    assert count(store) == 2 * TEXTS and len(indexes(store)) == 2
    del reader
    gc.collect()
    Workspace.open(store).add_algorithm(picks(3), name="x")
    assert list(store.glob("index/*")) == [] and count(store) == 3 * TEXTS


def test_another_states_index_is_not_used_under_this_name(store, tmp_path):
    count(store)
    stale = shutil.copytree(indexes(store)[0], tmp_path / "stale")
    Workspace.open(store).add_algorithm(picks(2), name="x")
    count(store)
    (current,) = indexes(store)
    shutil.rmtree(current), stale.rename(current)
    assert count(store) == 2 * TEXTS


def test_it_is_safe_to_delete(store):
    (study := Workspace.open(store)).query(COUNT)
    shutil.rmtree(store / "index")
    assert study.query(COUNT).item() == 5 * TEXTS


@pytest.mark.parametrize("seed", range(times(1, 10)))
def test_a_flipped_bit_changes_no_answer(seed, store):
    chance = random.Random(seed)
    count(store)
    for pattern in ("*.sst", "MANIFEST-*", "CURRENT", "checksums"):
        path = max(indexes(store)[0].glob(pattern), key=lambda path: path.stat().st_size)
        flipped = bytearray(path.read_bytes())
        flipped[chance.randrange(len(flipped))] ^= 1 << chance.randrange(8)
        path.write_bytes(flipped)
        assert count(store) == 5 * TEXTS
        assert not path.exists() or path.read_bytes() != flipped


def test_damage_after_the_first_query_is_noticed(store):
    (study := Workspace.open(store)).query(COUNT)
    with serving(store, before=AS_IF_LARGE) as server:
        assert server.is_alive()
        for ask in (lambda: study.query(COUNT).item(), lambda: int(server.ask(COUNT, "text/csv").text.split()[1])):
            for path in indexes(store)[0].glob("*.sst"):
                path.write_bytes(bytes(path.stat().st_size))
            assert ask() == 5 * TEXTS
            assert all(any(path.read_bytes()) for path in indexes(store)[0].glob("*.sst"))


@pytest.mark.parametrize("seconds", [0.02, 0, 0.05, 0.1][: times(1, 4)])
def test_a_killed_build_is_begun_again(seconds, store):
    with query_process(store) as process:
        while process.poll() is None and not indexes(store):
            time.sleep(0.001)
        time.sleep(seconds), process.kill()
    assert count(store) == 5 * TEXTS and len(indexes(store)) == 1
    gc.collect()
    assert list(store.glob("index/*.*.lock")) == []


def test_a_full_disk_is_named_and_leaves_nothing(store):
    with query_process(store, **on_a_full_disk(30_000)) as process:
        said = process.stderr.read()
    assert process.returncode == 1 and "the study itself is unharmed" in said and "Traceback" not in said
    assert not indexes(store) and count(store) == 5 * TEXTS


def test_without_hard_links(store, monkeypatch):
    def refuse(*arguments, **keywords):
        raise PermissionError(1, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    assert count(store) == 5 * TEXTS


def test_a_store_that_cannot_be_written_to_is_queried_and_nothing_stays(store, tmp_path, monkeypatch):
    (store / "index").touch()  # No folder can be made there, as on read-only media.
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    assert count(store) == 5 * TEXTS
    gc.collect()
    assert list(scratch.iterdir()) == []


@pytest.mark.long
def test_temporary_folders_of_killed_commands_go_and_those_in_use_stay(store, tmp_path, monkeypatch):
    (store / "index").touch()
    (scratch := tmp_path / "scratch").mkdir()
    (foreign := scratch / "evalgraph-scratch-notes").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    monkeypatch.setenv("TMPDIR", str(scratch))
    (reader := Workspace.open(store)).query(COUNT)
    in_use = set(scratch.iterdir())
    with query_process(store) as process:
        while process.poll() is None and len(list(scratch.glob("*/*/CURRENT"))) < 2:
            time.sleep(0.001)
        process.kill()
    with serving(store, before=AS_IF_LARGE) as server:
        assert server.is_alive() and len(set(scratch.iterdir()) - in_use) == 1
        server.process.kill()
    assert count(store) == 5 * TEXTS
    gc.collect()
    assert set(scratch.iterdir()) == in_use
    del reader
    gc.collect()
    assert list(scratch.iterdir()) == [foreign]


@pytest.mark.long
def test_a_server_that_is_stopped_during_a_build_says_so(store):
    endless = "from evalgraph.store.backends import index\nimport time\nindex._load = lambda *_: time.sleep(600)"
    with serving(store, before=f"{AS_IF_LARGE}\n{endless}") as server, ThreadPoolExecutor() as pool:
        asked = pool.submit(server.ask, COUNT)
        while not (asked.done() or indexes(store)):
            time.sleep(0.01)
        assert server.get("/").is_success
        server.process.terminate()
        assert (asked.result().status_code, asked.result().text) == (503, "The server is stopping.\n")


@pytest.mark.long
def test_the_served_report_does_not_wait_for_it(store):
    with serving(store, before=AS_IF_LARGE) as server:
        assert server.get("/").is_success and not indexes(store)
        assert server.ask(COUNT).json()["results"]["bindings"][0]["n"]["value"] == str(5 * TEXTS)
        assert len(indexes(store)) == 1
