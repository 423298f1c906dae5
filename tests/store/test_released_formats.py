"""A store written by a release opens in every later one."""

import gzip
import json
import re
import shutil
from dataclasses import replace

import polars as pl
import pytest
from pyoxigraph import RdfFormat, Store
from studies import ROOT, quads, study_of

from evalgraph import StoreError, Workspace
from evalgraph.rdf.iris import TEXT_BASE
from evalgraph.store.catalog import STORE_FORMAT
from evalgraph.store.migrations import upgraded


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


def test_reading_a_store_of_format_1_writes_nothing(tmp_path):
    shutil.unpack_archive(ROOT / "tests/stores/format-1.zip", tmp_path / "s")

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = contents()
    assert Workspace.open(tmp_path / "s").evaluate(top=2).counts().rows() == [("system", 2, 4, 5, 37)]
    assert contents() == before


def _comparable(found):
    """Without the catalog, which names the format, the later graph of labels, and the names of blank nodes."""
    kept = (quad for quad in found if not quad.graph_name.value.endswith((":catalog", ":tables", ":labels")))
    return sorted(re.sub(r"_:\w+", "_:", str(quad)) for quad in kept)


@pytest.mark.parametrize("version", [1, 2])
def test_every_part_of_a_study_outlasts_the_migration(version, tmp_path):
    """Each archive has `rich_study` as that release stored, exported and counted it."""
    shutil.unpack_archive(ROOT / f"tests/stores/format-{version}-rich.zip", tmp_path)
    (exported := Store()).load(gzip.decompress((tmp_path / "export.nq.gz").read_bytes()), RdfFormat.N_QUADS)
    expected, counts = _comparable(exported), json.loads((tmp_path / "counts.json").read_text())
    assert {"results", "thesaurus-triples", *["judgements", "sample"] * (version > 1)} <= {
        graph.value.split(":")[3] for graph in exported.named_graphs()
    }
    stored, imported = Workspace.open(tmp_path / "rich.store"), Workspace.memory()
    imported.restore(tmp_path / "export.nq.gz")
    for study in (stored, imported):
        assert _comparable(quads(study)) == expected
        study.add_texts({"further": "words"}, name="further"), study.remove("further")
        assert list(map(list, study.evaluate().counts().rows())) == counts
        changed = {re.search(r":graph:([\w-]+)", one)[1] for one in {*expected} ^ {*_comparable(quads(study))}}
        assert changed <= {"results"}  # Those that rest on the texts' columns go with any change of the texts.
    assert sorted(path.name for path in (tmp_path / "rich.store").glob("[gs]*")) == ["state-2.zip"]


@pytest.mark.parametrize("pattern", ["manifest", "graphs/*.sst", "tables/*-annotations.parquet"])
def test_damage_to_a_store_of_format_2_is_not_carried_over(pattern, tmp_path):
    shutil.unpack_archive(ROOT / "tests/stores/format-2.zip", tmp_path)
    path = min(tmp_path.glob(f"generations/*/{pattern}"))
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    with pytest.raises(StoreError, match="damaged"):
        Workspace.open(tmp_path).add_texts({"t1": "words"}, name="words")
    assert path.exists() and not list(tmp_path.glob("state-*"))


def test_old_counts_under_trec_are_kept_but_not_reused():
    """Those releases left out a text whose only judgements had the grade 0, so their counts have too few rows."""
    study = study_of({"e": {"t1": ["a"], "t2": ["b"]}}, {"x": {"t1": ["a"], "t2": ["c"]}})
    study.evaluate(convention="trec").save()
    contents = study._backend.study().contents
    fewer = contents.table("results").filter(pl.col("text").ne_missing(TEXT_BASE + "t2"))
    assert fewer.height < contents.table("results").height
    old = replace(contents.with_tables({"results": lambda: fewer}), catalog=replace(contents.catalog, format=2))
    study._backend.commit(lambda _: upgraded(old))
    assert study._backend.study().contents.table("results").height == fewer.height
    assert study.evaluate(convention="trec").counts().rows() == [("x", 1, 1, 1, None)]
