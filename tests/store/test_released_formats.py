"""A store written by a release opens in every later one."""

import shutil

import pytest
from studies import ROOT

from evalgraph import Workspace
from evalgraph.store.catalog import STORE_FORMAT


@pytest.mark.parametrize("version", range(1, STORE_FORMAT + 1))
def test_a_store_of_each_released_format_opens_whole(version, tmp_path, write):
    """Each holds the worked case with its eight linked concepts, a text's words and saved results."""
    shutil.unpack_archive(ROOT / f"tests/stores/format-{version}.zip", tmp_path / "s")
    study = Workspace.open(tmp_path / "s")
    assert study.evaluate(top=2).counts().rows() == [("system", 2, 4, 5, 37)]
    assert study.query("saved-figures").filter(measure="f1")["value"].item() == 3 / 7
    study.export(output=tmp_path / "study.nq")
    Workspace.memory().restore(tmp_path / "study.nq")
    study.add_thesaurus(write("new.csv", "id,alt_ids\na1,\na2,A\nb1,\nb2,\nm,\n"))
    assert study.evaluate().counts().rows() == [("system", 4, 3, 3, 20)]


def test_a_dump_of_format_1_is_imported():
    """The worked case, as the release that wrote format 1 exported it."""
    study = Workspace.memory()
    study.restore(ROOT / "tests/stores/format-1.nq.gz")
    assert study.evaluate(top=2).counts().rows() == [("system", 2, 4, 5, 37)]


def test_reading_a_store_of_format_1_changes_none_of_its_data_and_needs_no_writing(tmp_path):
    shutil.unpack_archive(ROOT / "tests/stores/format-1.zip", tmp_path / "s")
    (tmp_path / "s/readers").touch()  # no lock can be made there, as on read-only media

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = contents()
    assert Workspace.open(tmp_path / "s").evaluate(top=2).counts().rows() == [("system", 2, 4, 5, 37)]
    assert contents() == before
