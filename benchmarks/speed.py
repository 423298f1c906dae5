"""Times evalgraph and its peers side by side, from files to figures. Run with `make benchmark`.

Each measurement is a whole process: its wall time and its peak resident memory.
"""

import argparse
import compileall
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import psutil

import evalgraph
from benchmarks.agreement import PEERS
from benchmarks.large_thesauri import write_mesh, write_rf2
from benchmarks.local_cluster import local_cluster
from benchmarks.study import PREDICTIONS_PER_TEXT, Thesaurus, write_mention_study, write_study

EVALGRAPH = (sys.executable, "-m", "evalgraph")
RUN = ("run", "-t", "thesaurus.tsv", "-e", "expert.tsv", "runs/*.tsv")
# Reports the peak of its one child, which a direct child of this larger process would inherit in part.
_MEASURED = (
    "import resource, subprocess, sys, time; began = time.perf_counter();"
    "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
    "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)
_BARE_PARSE = "import sys, pyoxigraph as o; sum(1 for _ in o.parse(path=sys.argv[1], format=o.RdfFormat.RDF_XML))"
_BARE = {
    "xml": "import sys, xml.etree.ElementTree as t; [0 for f in sys.argv[1:] for _, e in t.iterparse(f) if e.clear()]",
    "txt": "import csv, sys; sum(1 for f in sys.argv[1:] for _ in csv.reader(open(f), 'excel-tab'))",
}
_IMPORTS = "import polars, pyoxigraph, jinja2, click, scipy.sparse.csgraph, scipy.special, matplotlib.figure"
_ON_ONE_CORE = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); from evalgraph.cli import *; main()"
_LOOPBACK_CLIENT = "from benchmarks.local_cluster import *; stay_on_loopback(); from evalgraph.cli import main; main()"


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __add__(self, later: "Cost") -> "Cost":
        return Cost(self.seconds + later.seconds, max(self.megabytes, later.megabytes))


def measure(folder: Path, *command: object, times: int = 1) -> Cost:
    """The median of `times` runs."""
    environment = os.environ | {"PYTHONPATH": str(PEERS.parent.parent)}
    costs = []
    for _ in range(times):
        arguments = [sys.executable, "-c", _MEASURED, *map(str, command)]
        done = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        seconds, peak = map(float, done.stdout.split())
        costs.append(Cost(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)))
    return sorted(costs, key=lambda cost: cost.seconds)[times // 2]


def show(work: str, cost: Cost, against: tuple[str, Cost] | None = None) -> Cost:
    ratio = f"{cost.seconds / against[1].seconds:.3f} × {against[0]}" if against else ""
    print(f"| {work} | {cost.seconds:.2f} s | {cost.megabytes:,.0f} MB | {ratio} |", flush=True)
    return cost


class Benchmark:
    def __init__(self, python: str, scratch: Path) -> None:
        self.python, self.scratch, self.folder = python, scratch, scratch / "study"
        write_study(self.folder, experts=2)
        compileall.compile_dir(Path(evalgraph.__file__).parent, quiet=1)  # as installing it would

    def peer(self, name: str, work: str, times: int = 1) -> tuple[str, Cost]:
        return work, show(work, measure(self.folder, self.python, PEERS, name, ".", times=times))

    @cached_property
    def annif(self) -> tuple[str, Cost]:
        return self.peer("annif", "Annif")

    @cached_property
    def sklearn(self) -> tuple[str, Cost]:
        return self.peer("sklearn", "scikit-learn sparse", times=3)

    @cached_property
    def stored(self) -> Cost:
        return measure(self.folder, *EVALGRAPH, *RUN, "--store", "store")

    def main(self) -> None:
        self.peer("pytrec", "pytrec_eval")
        sklearn, annif = self.sklearn, self.annif
        show("`run`", measure(self.folder, *EVALGRAPH, *RUN, times=3), annif)
        if hasattr(os, "sched_setaffinity"):
            show("`run` on one core", measure(self.folder, sys.executable, "-c", _ON_ONE_CORE, *RUN, times=3), annif)
        show("`run --store`", self.stored, annif)
        self._floor()
        store = ("--store", "store")
        show("`counts --by text`", measure(self.folder, *EVALGRAPH, "counts", "--by", "text", *store, times=5), sklearn)
        # The same query under a protocol for which `run --store` has saved no counts.
        asking = ("counts", "--by", "text", "--unknown", "error", *store)
        show("The same, with no saved counts to reuse", measure(self.folder, *EVALGRAPH, *asking, times=5), sklearn)
        self._options()
        adding = show("A 25th algorithm", measure(self.folder, *EVALGRAPH, "add", "algorithm", "extra.tsv", *store))
        reporting = measure(self.folder, *EVALGRAPH, "report", *store, times=3)
        show("A 25th algorithm, then `report`", adding + reporting, sklearn)
        click = "importing Click", measure(self.folder, sys.executable, "-c", "import click", times=9)
        show("`--help`", measure(self.folder, *EVALGRAPH, "--help", times=9), click)
        print(f"| Size of that report | | {(self.folder / 'report.html').stat().st_size / 1e6:.1f} MB | |")
        self._changed_study(sklearn)

    def _floor(self) -> None:
        step = (sys.executable, "-m", "benchmarks.floor")
        measure(self.folder, *step, "write")
        show("Importing the libraries", measure(self.folder, sys.executable, "-c", _IMPORTS, times=5), self.annif)
        show(
            "Oxigraph alone: loading and counting in memory", measure(self.folder, *step, "count", times=3), self.annif
        )
        show("Oxigraph alone: loading those graphs", measure(self.folder, *step, "load"), self.annif)
        show("Oxigraph alone: replacing one graph", measure(self.folder, *step, "replace"), self.sklearn)

    def _options(self) -> None:
        def ranking(store: str, *options: str) -> Cost:
            return measure(self.folder, *EVALGRAPH, "ranking", "--store", store, *options, times=3)

        plain = "the plain one", show("`ranking`", ranking("store"))
        for option in ("--top 5", "--threshold 0.3", "--unknown ignore", "--convention trec", "--convention annif"):
            show(f"`ranking {option}`", ranking("store", *option.split()), plain)
        show(
            "`ranking --rank-by fmax`",
            measure(self.folder, *EVALGRAPH, "ranking", "--store", "store", "--rank-by", "fmax"),
            plain,
        )
        one = "that with one expert", ranking("store", "--top", "5")
        shutil.copytree(self.folder / "store", self.folder / "three")
        measure(self.folder, *EVALGRAPH, "add", "expert", "experts/*.tsv", "--store", "three")
        for rule in ("union", "majority", "all"):
            show(f"`ranking --top 5 --gold {rule}`, three experts", ranking("three", "--top", "5", "--gold", rule), one)
        shutil.rmtree(self.folder / "three")

    def _changed_study(self, peer: tuple[str, Cost]) -> None:
        content = 'store = "store"\nthesaurus = "thesaurus.tsv"\nexpert = "expert.tsv"\n'
        content += 'algorithm = ["runs/*.tsv", "extra.tsv"]'
        (self.folder / "study.toml").write_text(content)
        measure(self.folder, *EVALGRAPH, "run", "--study", "study.toml")
        changed, costs = self.folder / "extra.tsv", []
        for _ in range(5):  # some writes have to wait for Oxigraph to compact its files
            changed.write_text("".join(changed.read_text().splitlines(keepends=True)[:-1]))
            costs.append(measure(self.folder, *EVALGRAPH, "run", "--study", "study.toml"))
        costs.sort(key=lambda cost: cost.seconds)
        show("`run` of a study file, after one file changed", costs[2], peer)
        show("The slowest of five such runs", costs[-1], peer)

    def growth(self) -> None:
        """Ten times the size in one direction, from a smaller study."""

        def grown(work: str, name: str, size: int, command: tuple[str, ...], **sizes: int) -> None:
            costs = []
            for times in (1, 10):
                write_study(
                    folder := self.scratch / "growing",
                    **{"concepts": 20_000, "algorithms": 4, name: times * size} | sizes,
                )
                experts = "experts/*.tsv" if name == "experts" else "expert.tsv"
                inputs = ("run", "-t", "thesaurus.tsv", "-e", experts, "runs/*.tsv")
                if command:
                    measure(folder, *EVALGRAPH, *inputs, "--store", "store")
                costs.append(measure(folder, *EVALGRAPH, *((*command, "--store", "store") if command else inputs)))
                report = (folder / "report.html").stat().st_size / 1e6
                shutil.rmtree(folder)
            show(work + f", with a report of {report:.0f} MB" * (not command), costs[1], ("a tenth of that", costs[0]))

        grown("`run`, 50 experts", "experts", 5, (), texts=200)
        grown("`run`, 500 algorithms", "algorithms", 50, (), texts=100)
        grown("`metrics -m lca_f1`, 200 predictions a text", "per_text", 20, ("metrics", "-m", "lca_f1"))
        grown("`ranking --rank-by fmax`, 200 distinct scores a text", "per_text", 20, ("ranking", "--rank-by", "fmax"))
        grown("`query counts-by-text`, 10,000 texts", "texts", 1_000, ("query", "counts-by-text"))

    def large(self) -> None:
        folder = self.scratch / "large"
        write_study(folder, texts=10_000)
        cost = measure(folder, *EVALGRAPH, *RUN, "--store", "store")
        show("`run --store`, ten times the texts", cost, ("`run --store`", self.stored))
        print(f"| Size of that report | | {(folder / 'report.html').stat().st_size / 1e6:.1f} MB | |")
        shutil.rmtree(folder)

    def owl(self) -> None:
        Thesaurus.generate(200_000, np.random.default_rng(0)).write_owl(self.scratch / "ncit.owl")
        bare = show("Oxigraph's bare parse", measure(self.scratch, sys.executable, "-c", _BARE_PARSE, "ncit.owl"))
        cost = measure(self.scratch, *EVALGRAPH, "add", "thesaurus", "ncit.owl", "--store", "owl-store")
        show("`add thesaurus`, OWL like NCIt's", cost, ("the bare parse", bare))

    def mentions(self) -> None:
        write_mention_study(folder := self.scratch / "mentions")
        by_text = "the level of texts", show("`run`, 500,000 mentions", measure(folder, *EVALGRAPH, *RUN, times=3))
        for options in (["--level", "mention"], ["--level", "mention", "--match", "overlap"]):
            show(f"`run {' '.join(options)}`", measure(folder, *EVALGRAPH, *RUN, *options, times=3), by_text)

    def thesauri(self) -> None:
        for name, write, suffix in (("MeSH XML", write_mesh, "xml"), ("RF2", write_rf2, "txt")):
            write(folder := self.scratch / "thesaurus")
            files = sorted(folder.glob(f"*.{suffix}"))
            size = sum(file.stat().st_size for file in files) / 1e6
            bare = show(f"A bare parse of {size:,.0f} MB", measure(folder, sys.executable, "-c", _BARE[suffix], *files))
            cost = measure(
                self.scratch, *EVALGRAPH, "add", "thesaurus", folder, "--store", folder.with_name("large-store")
            )
            show(f"`add thesaurus`, {name}", cost, ("the bare parse", bare))
            for made in (folder, folder.with_name("large-store")):
                shutil.rmtree(made)

    def cluster(self) -> None:
        with local_cluster() as (address, workers):
            cost = measure(self.folder, sys.executable, "-c", _LOOPBACK_CLIENT, *RUN, "--cluster", address)
            held = sum(psutil.Process(worker.pid).memory_info().rss for worker in workers) / 2**20
        millions = 24 * 1_000 * PREDICTIONS_PER_TEXT / 1e6
        show("`run --cluster`, two workers: the client", cost)
        show("Per million predictions; the workers' memory", Cost(cost.seconds / millions, held / millions))

    def slow_peers(self) -> None:
        self.peer("ranx", "ranx")
        single = shutil.copytree(self.folder, self.scratch / "single", ignore=shutil.ignore_patterns("store"))
        for path in sorted(single.glob("runs/*"))[1:]:
            path.unlink()
        show("cafaeval, one algorithm", measure(single, self.python, PEERS, "cafaeval", "."))


PARTS: dict[str, Callable[[Benchmark], None]] = {
    "main": Benchmark.main,
    "growth": Benchmark.growth,
    "owl": Benchmark.owl,
    "mentions": Benchmark.mentions,
    "thesauri": Benchmark.thesauri,
    "cluster": Benchmark.cluster,
    "large": Benchmark.large,
    "slow-peers": Benchmark.slow_peers,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="the Python of the peers' environment")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS)[:-1])
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(str(Path(chosen.python).absolute()), Path(scratch))
        print("| Work | Time | Peak memory | Time as a ratio |\n|---|--:|--:|---|")
        for part in chosen.only:
            PARTS[part](benchmark)
