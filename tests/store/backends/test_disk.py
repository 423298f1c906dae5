"""The store's promise: a change is whole or absent, and readers never see half of one."""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from zipfile import ZipFile

import pytest
from filelock import FileLock
from repetitions import times
from studies import ROOT, on_a_full_disk, study_of

from evalgraph import InputError, StoreError, Workspace
from evalgraph.readers.sources import SourceReader
from evalgraph.store.backends.state_file import write_state

EVALGRAPH = [sys.executable, "-m", "evalgraph"]
TEXTS, PER_TEXT = 150, 20


def predictions(offset):
    rows = (f"t{t}\tc{c + offset}\t0.{40 - c}\n" for t in range(TEXTS) for c in range(PER_TEXT))
    return "text\tconcept\tscore\n" + "".join(rows)


@pytest.fixture
def store(tmp_path, write):
    study = study_of(
        {"e": {f"t{t}": ["c0", "c25"] for t in range(TEXTS)}},
        {},
        workspace=Workspace.open(tmp_path / "store"),
    )
    study.add_algorithm(write("x.tsv", predictions(0)))
    return tmp_path / "store"


def state(store):
    study = Workspace.open(store)
    quads = study.query("SELECT ?g (COUNT(*) AS ?n) { GRAPH ?g { ?s ?p ?o } } GROUP BY ?g ORDER BY ?g").rows()
    return quads, study.list().rows(), study.evaluate(top=3).curves().rows()


def test_a_killed_add_leaves_the_old_state_or_the_new(store, write, tmp_path):
    files = [write("x.tsv", predictions(10)), write("y.tsv", predictions(5))]

    def start(copy):
        shutil.copytree(store, copy)
        process = subprocess.Popen([*EVALGRAPH, "add", "algorithm", *files, "--store", copy], stderr=subprocess.DEVNULL)
        while process.poll() is None and not (copy / "state-3.zip").exists():
            time.sleep(0.001)
        return process

    process, began = start(tmp_path / "whole"), time.monotonic()
    while json.loads((tmp_path / "whole/current.json").read_text())["generation"] < 3:
        assert process.poll() in (None, 0)
        time.sleep(0.001)
    writing = time.monotonic() - began
    assert process.wait() == 0
    old, new = state(store), state(tmp_path / "whole")
    assert old != new

    seen = []
    for share in (0, 0.6, 1, 0.3, 0.9, 1.3)[: times(2, 6)]:
        copy = tmp_path / f"killed-{share}"
        process = start(copy)
        time.sleep(share * writing)
        process.send_signal(signal.SIGKILL)
        process.wait()
        seen.append(state(copy))
        assert seen[-1] in (old, new)
        # The next writer is not locked out, and clears the remains away.
        Workspace.open(copy).add_algorithm(files)
        assert state(copy) == new
        assert len(list(copy.glob("state-*"))) == 1
    assert old in seen


@pytest.mark.parametrize("limit", [100, 20_000])
def test_a_full_disk_leaves_the_old_state(store, write, limit):
    old, path = state(store), write("x.tsv", predictions(10))
    command = [*EVALGRAPH, "add", "algorithm", path, "--store", store]
    result = subprocess.run(command, capture_output=True, text=True, **on_a_full_disk(limit))
    assert (result.returncode, "is as it was" in result.stderr, "Traceback" in result.stderr) == (
        1,
        True,
        False,
    )
    assert state(store) == old


def test_one_bad_file_stops_the_whole_command(store, write):
    old = state(store)
    with pytest.raises(InputError, match="bad.tsv, line 2"):
        Workspace.open(store).add_algorithm(
            write("y.tsv", predictions(1)), write("bad.tsv", "text\tconcept\nt1\t<a b>\n")
        )
    assert state(store) == old


def test_a_second_writer_waits_and_is_told_why_while_readers_go_on(store, write):
    with FileLock(store / "write.lock"):
        process = subprocess.Popen(
            [*EVALGRAPH, "add", "algorithm", write("y.tsv", predictions(1)), "--store", store],
            stderr=subprocess.PIPE,
            text=True,
        )
        assert f"Waiting for process {os.getpid()}" in process.stderr.readline()
        assert Workspace.open(store).list()["name"].to_list() == ["e", "x"]
    process.communicate()
    assert Workspace.open(store).list()["name"].to_list() == ["e", "x", "y"]


def test_concurrent_writers_lose_nothing(store):
    def add(name):
        Workspace.open(store).add_algorithm({"t1": ["c0"]}, name=name)

    threads = [threading.Thread(target=add, args=(name,)) for name in "abcd"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert Workspace.open(store).list()["name"].to_list() == ["e", *"abcd", "x"]


def test_a_newer_format_is_refused_by_name(store):
    (store / "current.json").write_text('{"format": 99}')
    with pytest.raises(StoreError, match="store format 99.*upgrade evalgraph"):
        Workspace.open(store)


def test_a_folder_of_other_things_is_left_alone(write, tmp_path):
    write("thesis/chapter.tex", "…")
    with pytest.raises(StoreError, match="not an evalgraph store"):
        Workspace.open(tmp_path / "thesis")


def test_a_damaged_store_says_so(store):
    (state_file,) = store.glob("state-*.zip")
    state_file.write_bytes(state_file.read_bytes()[:-100])
    with pytest.raises(StoreError, match="damaged"):
        Workspace.open(store).evaluate()


@pytest.mark.parametrize("own", ["generations/1/tables/results.parquet", "index/a.csv", "state-1.zip"])
def test_a_folder_with_the_users_own_files_of_such_names_is_no_store(own, write, tmp_path):
    path = write(f"mine/{own}", "mine")
    with pytest.raises(StoreError, match="not an evalgraph store"):
        Workspace.open(tmp_path / "mine").add_expert({"t": ["c"]}, name="e")
    assert path.read_text() == "mine"


def test_the_users_files_inside_a_store_stay(store, write):
    names = ["generations/gpt/a.csv", "generations/3/tables/mine.parquet", "index/notes.txt", "state-mine.zip"]
    paths = [write(f"store/{name}", "mine") for name in names]
    for name in "ab":
        Workspace.open(store).add_algorithm({"t1": ["c0"]}, name=name)
    assert [path.read_text() for path in paths] == ["mine"] * 4
    assert Workspace.open(store).list()["name"].to_list() == ["e", "a", "b", "x"]


@pytest.mark.parametrize("pointer", [None, '{"format": 3, "generation": 6}'])
def test_a_lost_pointer_does_not_lose_the_study(pointer, store):
    whole, old = (store / "current.json").read_text(), state(store)
    (store / "current.json").write_text(pointer) if pointer else (store / "current.json").unlink()
    with pytest.raises(StoreError, match="damaged"):
        Workspace.open(store).add_algorithm({"t1": ["c0"]}, name="a")
    (store / "current.json").write_text(whole)
    assert state(store) == old


def test_a_first_command_that_fails_leaves_no_store(command, write, tmp_path):
    write("e.tsv", "t\tc\n"), write("a.tsv", "t\tc\n")
    command("run", "-e", "e.tsv", "a.tsv", "--store", "s", "--rank-by", "typo", status=1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.tsv", "e.tsv"]


@pytest.mark.parametrize("seed", range(times(1, 30)))
def test_a_flipped_bit_gives_the_right_figures_or_says_that_the_store_is_damaged(seed, store):
    Workspace.open(store).evaluate().save()
    chance, whole, noticed = random.Random(seed), state(store), 0
    (state_file,) = store.glob("state-*.zip")
    # The end of the file lists its members.
    for path, last_bytes in [(store / "current.json", 99), *[(state_file, 10**9), (state_file, 1_500)] * 12]:
        sound = path.read_bytes()
        flipped = bytearray(sound)
        flipped[-1 - chance.randrange(min(last_bytes, len(sound)))] ^= 1 << chance.randrange(8)
        path.write_bytes(flipped)
        try:
            assert state(store) == whole, path
        except StoreError as error:
            assert re.search("damaged|store format", str(error)), path
            noticed += 1
        path.write_bytes(sound)
    assert noticed >= 6


def test_a_source_whose_table_is_damaged_can_be_removed(store):
    (state_file,) = store.glob("state-*.zip")
    key = Workspace.open(store)._study().catalog.source("x").key("annotations")
    with ZipFile(state_file) as archive:
        table = archive.read(f"tables/{key}.parquet")
    state_file.write_bytes(state_file.read_bytes().replace(table, table[::-1]))
    with pytest.raises(StoreError, match="damaged"):
        state(store)
    Workspace.open(store).remove("x")
    assert Workspace.open(store).list()["name"].to_list() == ["e"]


def test_an_evaluation_outlasts_the_state_that_it_was_made_on(store):
    study = Workspace.open(store)
    evaluation = study.evaluate()
    study.remove("x")
    assert len(list(store.glob("state-*"))) == 1
    assert evaluation.counts().select("tp", "fp", "fn").row(0) == (TEXTS, TEXTS * (PER_TEXT - 1), TEXTS)


def test_inputs_are_read_before_the_store_is_locked(store, write, monkeypatch):
    was_free, read = [], SourceReader.read

    def looking(*arguments):
        with FileLock(store / "write.lock", timeout=0):
            was_free.append(True)
        return read(*arguments)

    monkeypatch.setattr(SourceReader, "read", looking)
    Workspace.open(store).run(write("y.tsv", "t1\tc0"), experts=write("f.tsv", "t1\tc0"))
    assert len(was_free) == 2


@pytest.mark.parametrize("failure", [OSError("No space left on device"), KeyboardInterrupt()])
def test_a_run_whose_last_write_fails_leaves_the_store_as_it_was_and_no_report(failure, store, write, monkeypatch):
    def failing(path, contents):
        write_state(path, contents)
        if contents.catalog.has_results:
            raise failure

    study, report = Workspace.open(store), store.with_name("report.html")
    study.remove("x"), study.add_expert(gold := write("e.tsv", "t1\tc0\nt2\tc1"), name="e")
    old = study.list().rows()
    with monkeypatch.context() as patched, pytest.raises((StoreError, KeyboardInterrupt)):
        patched.setattr("evalgraph.store.backends.disk.write_state", failing)
        study.run(write("y.tsv", "t1\tc0"), experts=gold, output=report)
    assert study.list().rows() == old and not report.exists() and len(list(store.glob("state-*"))) == 1
    assert study.run(store.with_name("y.tsv"), experts=gold).counts()["tp"].to_list() == [1]


@pytest.mark.parametrize("version", [2, 1][: times(1, 2)])
def test_a_killed_or_failed_migration_leaves_the_old_format_or_the_new(version, write, tmp_path):
    path = write("y.tsv", predictions(0))

    def start(copy, **options):
        shutil.unpack_archive(ROOT / f"tests/stores/format-{version}.zip", copy)
        command = [*EVALGRAPH, "add", "algorithm", path, "--store", copy]
        process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **options)
        while process.poll() is None and not (copy / "state-1.zip").exists():
            time.sleep(0.001)
        return process

    def format_of(copy):
        return json.loads((copy / "current.json").read_text())["format"]

    seen = set()
    for seconds in (None, 0, 0.03, 0.01, 0.06, 0.1, 0.2)[: times(2 + version % 2, 7)]:
        copy = tmp_path / f"killed-{seconds}"
        process = start(copy, **(on_a_full_disk(20_000) if seconds is None else {}))
        if seconds is not None:
            time.sleep(seconds), process.kill()
        process.wait()
        study = Workspace.open(copy)
        seen.add(format_of(copy))
        assert ("y" in study.list()["name"]) == (format_of(copy) == 3)
        assert study.evaluate(algorithms="system", top=2).counts().rows() == [("system", 2, 4, 5, 37)]
        study.add_algorithm(path)
        assert format_of(copy) == 3 and not (copy / "generations").exists()
    assert version in seen
