"""A graph on disk that is replaced keeps nothing of the old one, and no other graph changes."""

from collections import Counter

import pytest
from pyoxigraph import NamedNode, Quad, Store
from studies import RandomStudy, study_of

from evalgraph import Workspace
from evalgraph.store.backends import graph_writing
from evalgraph.store.catalog import THESAURUS_GRAPH, THESAURUS_TRIPLES_GRAPH, read_catalog
from evalgraph.store.contents import Contents
from evalgraph.store.interface import Detail

LIKE_SPARQL = ['" } } ; DROP ALL #', "\\u0022 } } ; DROP ALL #", "a\\", "one\ntwo\r\nthree\u2028four\x0c", "\\u000A"]


def contents_and_copy(study):
    snapshot = study._backend.snapshot()
    engine = Store()
    engine.extend(snapshot.engine(Detail.EVERYTHING))
    return Contents(read_catalog(snapshot), snapshot.table), engine


def sizes(engine):
    return Counter(quad.graph_name.value for quad in engine)


def quads(study):
    return set(study._backend.snapshot().engine(Detail.EVERYTHING))


def test_the_tables_name_every_triple_to_delete_and_no_other(rich, monkeypatch):
    rich.add_texts({f"odd{n}": words for n, words in enumerate(LIKE_SPARQL)}, name="odd")
    monkeypatch.setattr(graph_writing, "_BYTES_PER_DELETE", 100)
    contents, engine = contents_and_copy(rich)
    left = sizes(engine)
    assert len(left) > 15
    for graph in left.keys() - {THESAURUS_TRIPLES_GRAPH}:
        graph_writing._delete(engine, graph, contents.parts(graph))
        del left[graph]
        assert sizes(engine) == left


def test_a_triple_that_no_table_knows_goes_too(rich):
    contents, engine = contents_and_copy(rich)
    graph = NamedNode(contents.catalog.source("spans").graph)
    engine.add(Quad(graph, graph, graph, graph))
    graph_writing.remove_graphs(engine, [graph.value], contents)
    assert not engine.contains_named_graph(graph) and graph.value not in sizes(engine)


def test_a_source_whose_table_is_damaged_can_be_removed(tmp_path):
    study = study_of({"e": {"t": ["a"]}}, {"x": {"t": ["a"]}}, workspace=Workspace.open(tmp_path / "store"))
    source = contents_and_copy(study)[0].catalog.source("x")
    for path in tmp_path.glob(f"store/generations/*/tables/{source.key('annotations')}.parquet"):
        path.write_bytes(b"damaged")
    study.remove("x")
    assert source.graph not in sizes(quads(study))


def test_a_thesaurus_with_a_language_tag_that_sparql_refuses_can_be_removed(write, tmp_path):
    study = Workspace.open(tmp_path / "store")
    study.add_thesaurus(write("t.csv", "id,label_en-x\nC1,One\n"))
    assert THESAURUS_GRAPH in sizes(quads(study))
    study.remove("thesaurus")
    assert THESAURUS_GRAPH not in sizes(quads(study))


@pytest.mark.parametrize("seed", range(3))
def test_after_replacements_a_store_has_the_quads_of_a_fresh_one(seed, tmp_path):
    changed = Workspace.open(tmp_path / "changed")
    for turn in (seed + 10, seed + 20, seed):
        RandomStudy.of(turn).load(tmp_path, changed).evaluate().save()
    fresh = RandomStudy.of(seed).load(tmp_path, Workspace.open(tmp_path / "fresh"))
    if further := set(changed.list()["name"]) - set(fresh.list()["name"]):
        changed.remove(*further)
    for study in (changed, fresh):
        study.evaluate().save()
    assert len(quads(fresh)) > 200 and quads(changed) == quads(fresh)
