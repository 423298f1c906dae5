"""A graph on disk that is replaced keeps nothing of the old one, and no other graph changes."""

import shutil
import threading
from collections import Counter
from dataclasses import replace
from itertools import groupby, permutations

import pytest
from pyoxigraph import NamedNode, Quad, RdfFormat, Store, parse
from studies import ROOT, RandomStudy, quads, study_of

from evalgraph import Workspace
from evalgraph.store.backends import graph_writing
from evalgraph.store.catalog import RESULTS_GRAPH, THESAURUS_GRAPH, THESAURUS_TRIPLES_GRAPH, Catalog, read_catalog
from evalgraph.store.contents import Contents
from evalgraph.store.graphs import source_graph
from evalgraph.store.interface import Detail
from evalgraph.store.turtle import HEADER

LIKE_SPARQL = ['" } } ; DROP ALL #', "\\u0022 } } ; DROP ALL #", "a\\", "one\ntwo\r\nthree\u2028four\x0c", "\\u000A"]


def contents_and_copy(study):
    snapshot = study._backend.snapshot()
    engine = Store()
    engine.extend(snapshot.engine(Detail.EVERYTHING))
    return Contents(read_catalog(snapshot), snapshot.table), engine


def sizes(engine):
    return Counter(quad.graph_name.value for quad in engine)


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


def test_each_line_that_is_compared_is_one_triple_of_a_source(rich):
    """Were a triple in two different lines, deleting the one would take it from the other."""
    odd = ["http://example.org/a;b,c;", "http://example.org/,", "a; b .", '>,<"']
    rich.add_algorithm([(text, concept, -1e-30) for text in odd for concept in odd], name="odd", separator="//////")
    contents, engine = contents_and_copy(rich)
    for source in contents.catalog.of("expert", "algorithm"):
        lines = graph_writing._lines(source.graph, contents.parts(source.graph)).unique()
        one_each = [list(parse(HEADER + line, RdfFormat.TURTLE)) for line in lines]
        again = Store()
        again.extend(Quad(*quad.triple, NamedNode(source.graph)) for (quad,) in one_each)
        assert len(again) == len(lines) > 0
        assert set(again) == set(engine.quads_for_pattern(None, None, None, NamedNode(source.graph)))


def test_no_triple_of_the_results_is_in_two_lines(rich):
    contents, engine = contents_and_copy(rich)
    lines = graph_writing._lines(RESULTS_GRAPH, contents.parts(RESULTS_GRAPH)).unique()
    assert len(list(parse(HEADER + "\n".join(lines), RdfFormat.TURTLE))) == sizes(engine)[RESULTS_GRAPH] > 500


def test_results_that_format_1_saved_leave_nothing_behind(tmp_path):
    shutil.unpack_archive(ROOT / "tests/stores/format-1.zip", tmp_path / "s")
    study = Workspace.open(tmp_path / "s")
    study.evaluate(top=2).save()
    contents, engine = contents_and_copy(study)
    fresh, (part,) = Store(), contents.parts(RESULTS_GRAPH)
    fresh.load(part.turtle(), RdfFormat.TURTLE, to_graph=NamedNode(RESULTS_GRAPH))
    assert set(engine.quads_for_pattern(None, None, None, NamedNode(RESULTS_GRAPH))) == set(fresh)


def test_any_source_can_take_the_place_of_any_other(rich):
    contents, engine = contents_and_copy(rich)
    sources = contents.catalog.of("expert", "algorithm")
    for old, new in permutations(sources, 2):
        tables = {name: contents.table(new.key(name)) for name in new.tables}
        parts = source_graph(replace(new, role=old.role, name=old.name), tables)
        patched, fresh, graph = Store(), Store(), NamedNode(old.graph)
        patched.extend(engine.quads_for_pattern(None, None, None, graph))
        for store, own in ((patched, graph_writing._make_way(patched, old.graph, parts, contents)), (fresh, parts)):
            for part in own:
                store.load(part.turtle(), RdfFormat.TURTLE, to_graph=graph)
        assert set(patched) == set(fresh), (old.name, new.name)


@pytest.mark.parametrize(
    ("former", "due"),
    [(None, ["flush", "bulk load"]), (Contents(Catalog(), {}.get), ["load", "flush", "bulk load"])],
    ids=["new store", "changed store"],
)
def test_a_bulk_load_follows_the_flush_and_is_all_that_a_new_store_gets(former, due, rich):
    """In any other order RocksDB fails, but too seldom for a test to see."""
    steps, loading = [], threading.Event()

    class Engine:
        def remove_graph(self, _):
            pass

        def update(self, _):
            pass

        def load(self, *_, **__):
            steps.append("load")

        def flush(self):
            loading.wait(0.5)  # gives a bulk load the time to come in between
            steps.append("flush")

        def bulk_load(self, *_, **__):
            steps.append("bulk load")
            loading.set()

    graphs = contents_and_copy(rich)[0].as_change().graphs
    graph_writing.replace_graphs(Engine(), graphs, former, may_bulk_load=True, at_last=lambda: graphs)
    assert [step for step, _ in groupby(steps)] == due


def test_only_what_differs_is_written(tmp_path):
    def study(score, folder):
        rows = [("t", "a", 0.9), ("t", "b", score), ("u", "a", 0.2)]
        return study_of({"e": {"t": ["a"]}}, {"x": rows}, workspace=Workspace.open(tmp_path / folder))

    (former, engine), (later, _) = contents_and_copy(study(0.5, "old")), contents_and_copy(study(0.25, "new"))
    graph, before = former.catalog.source("x").graph, set(engine)
    (part,) = graph_writing._make_way(engine, graph, later.parts(graph), former)
    assert [quad.object.value for quad in before - set(engine)] == ["0.5"]
    assert [float(quad.object.value) for quad in parse(part.turtle(), RdfFormat.TURTLE)] == [0.25]


@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_triple_that_no_table_knows_goes_with_a_removed_source_or_one_of_format_1(is_replaced, rich):
    contents, engine = contents_and_copy(rich)
    source = contents.catalog.source("spans")
    graph, parts = NamedNode(source.graph), contents.parts(source.graph) if is_replaced else []
    engine.add(Quad(graph, graph, graph, graph))
    former = replace(contents, catalog=Catalog((replace(source, reading=None) if is_replaced else source,)))
    assert graph_writing._make_way(engine, graph.value, parts, former) == parts
    assert not engine.contains_named_graph(graph) and graph.value not in sizes(engine)


def test_a_source_whose_table_is_damaged_can_be_replaced_or_removed(tmp_path):
    study = study_of({"e": {"t": ["a"]}}, {"x": {"t": ["a"]}}, workspace=Workspace.open(tmp_path / "store"))
    source = contents_and_copy(study)[0].catalog.source("x")

    def damage():
        for path in tmp_path.glob(f"store/generations/*/tables/{source.key('annotations')}.parquet"):
            path.write_bytes(b"damaged")

    damage()
    study.add_algorithm({"t": ["b"]}, name="x")
    fresh = study_of({"e": {"t": ["a"]}}, {"x": {"t": ["b"]}}, workspace=Workspace.open(tmp_path / "fresh"))
    assert quads(study) == quads(fresh)
    damage()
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
