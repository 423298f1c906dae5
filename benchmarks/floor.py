"""What Oxigraph alone needs for a study's graphs, given as ready-made TriG. evalgraph cannot be quicker.

Usage: floor.py STEP, in a folder that has an evalgraph store named `store`. The steps are in STEPS, in order.
"""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pyoxigraph import NamedNode, QueryResultsFormat, Store, serialize

FOLDER = Path("floor")
_GRAPHS_PER_LOAD = 3  # about as many quads as evalgraph gives the loader at once
_TRIPLES_PER_DELETE = 5_000


def write_files() -> None:
    generation = json.loads(Path("store/current.json").read_text())["generation"]
    store = Store.read_only(f"store/generations/{generation}/graphs")
    names = sorted(graph.value for graph in store.named_graphs())
    last = [name for name in names if "algorithm" in name][-1]
    batches = {f"batch-{at}": names[at : at + _GRAPHS_PER_LOAD] for at in range(0, len(names), _GRAPHS_PER_LOAD)}
    FOLDER.mkdir(exist_ok=True)
    subject = NamedNode("http://purl.org/dc/terms/subject")
    for number, name in enumerate(names):
        serialize(store.quads_for_pattern(None, subject, None, NamedNode(name)), FOLDER / f"decisions-{number}.trig")
    one = sorted(store.quads_for_pattern(None, None, None, NamedNode(last)), key=str)
    for number, half in enumerate((one[: len(one) // 2], one[len(one) // 2 :])):
        serialize(half, FOLDER / f"half-{number}.trig")
    for at in range(0, len(one), _TRIPLES_PER_DELETE):
        triples = "".join(f"{quad.triple} .\n" for quad in one[at : at + _TRIPLES_PER_DELETE])
        (FOLDER / f"delete-{at}.ru").write_text(f"DELETE DATA {{ GRAPH <{last}> {{ {triples} }} }}")
    for file, batch in batches.items():
        quads = (quad for name in batch for quad in store.quads_for_pattern(None, None, None, NamedNode(name)))
        serialize(quads, FOLDER / f"{file}.trig")


def load_all() -> None:
    store = Store(str(FOLDER / "graphs"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda path: store.bulk_load(path=path, lenient=True), sorted(FOLDER.glob("batch-*.trig"))))


def replace_one() -> None:
    """In the quickest way known: `remove_graph`, `DROP GRAPH` and `DELETE WHERE` all take longer."""
    store = Store(str(FOLDER / "graphs"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda path: store.update(path.read_text()), FOLDER.glob("delete-*.ru")))
        store.flush()
        list(pool.map(lambda path: store.bulk_load(path=path, lenient=True), FOLDER.glob("half-*.trig")))


def count_in_memory() -> None:
    """The hits and the predictions on each text, from only the triples that say who chose what."""
    store = Store()
    for path in FOLDER.glob("decisions-*.trig"):
        store.load(path=path, lenient=True)
    chosen = "?text <http://purl.org/dc/terms/subject> ?concept"
    gold = f"{{ SELECT * {{ GRAPH <urn:evalgraph:graph:expert:expert> {{ {chosen} }} }} }}"

    def count(among: str) -> None:
        rows = f"{among} {{ SELECT * {{ GRAPH ?graph {{ {chosen} }} }} }}"
        solutions = store.query(f"SELECT ?graph ?text (COUNT(*) AS ?n) {{ {rows} }} GROUP BY ?graph ?text")
        solutions.serialize(format=QueryResultsFormat.TSV)  # type: ignore[arg-type]

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(count, (gold, "")))
    os._exit(0)  # without taking the store apart


STEPS = {"write": write_files, "load": load_all, "replace": replace_one, "count": count_in_memory}

if __name__ == "__main__":
    STEPS[sys.argv[1]]()
