"""What Oxigraph alone needs for a study's graphs, given as ready-made TriG. A store on disk cannot be quicker.

Usage: floor.py STEP, in a folder that has an evalgraph store named `store`. The steps are in STEPS, in order.
"""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pyoxigraph import NamedNode, Store, serialize

FOLDER = Path("floor")
_GRAPHS_PER_LOAD = 3  # about as many quads as evalgraph gives the loader at once


def write_files() -> None:
    generation = json.loads(Path("store/current.json").read_text())["generation"]
    store = Store.read_only(f"store/generations/{generation}/graphs")
    names = sorted(graph.value for graph in store.named_graphs())
    last = [name for name in names if "algorithm" in name][-1]
    batches = {f"batch-{at}": names[at : at + _GRAPHS_PER_LOAD] for at in range(0, len(names), _GRAPHS_PER_LOAD)}
    FOLDER.mkdir()
    (FOLDER / "one.txt").write_text(last)
    for file, batch in (batches | {"one": [last]}).items():
        quads = (quad for name in batch for quad in store.quads_for_pattern(None, None, None, NamedNode(name)))
        serialize(quads, FOLDER / f"{file}.trig")


def load_all() -> None:
    store = Store(str(FOLDER / "graphs"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda path: store.bulk_load(path=path, lenient=True), sorted(FOLDER.glob("batch-*.trig"))))


def replace_one() -> None:
    store = Store(str(FOLDER / "graphs"))
    store.remove_graph(NamedNode((FOLDER / "one.txt").read_text()))
    store.flush()
    store.bulk_load(path=FOLDER / "one.trig", lenient=True)


STEPS = {"write": write_files, "load": load_all, "replace": replace_one}

if __name__ == "__main__":
    STEPS[sys.argv[1]]()
