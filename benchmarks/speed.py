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
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import compress, cycle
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
_STUDY = """store = "{name}"
thesaurus = "thesaurus.tsv"
expert = "expert.tsv"
algorithm = ["runs/*.tsv", "{name}.tsv"]
"""
_IMPORTS = "import polars, pyoxigraph, jinja2, click, scipy.sparse.csgraph, scipy.special, matplotlib.figure"
_ON_ONE_CORE = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); from evalgraph.cli import *; main()"
_LOOPBACK_CLIENT = "from benchmarks.local_cluster import *; stay_on_loopback(); from evalgraph.cli import main; main()"


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __add__(self, later: "Cost") -> "Cost":
        return Cost(self.seconds + later.seconds, max(self.megabytes, later.megabytes))


Job = Callable[[], Cost]


def _median(costs: Iterable[Cost]) -> Cost:
    ordered = sorted(costs, key=lambda cost: cost.seconds)
    return ordered[len(ordered) // 2]


def _mean(costs: list[Cost]) -> Cost:
    return Cost(sum(cost.seconds for cost in costs) / len(costs), max(cost.megabytes for cost in costs))


def measure(folder: Path, *command: object) -> Cost:
    environment = os.environ | {"PYTHONPATH": str(PEERS.parent.parent)}
    arguments = [sys.executable, "-c", _MEASURED, *map(str, command)]
    done = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    seconds, peak = map(float, done.stdout.split())
    return Cost(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))


def compare(jobs: dict[str, Job], rounds: int = 3) -> dict[str, list[Cost]]:
    """Shows each job's median against the first's. They take turns, since a shared machine's speed drifts."""
    costs: dict[str, list[Cost]] = {work: [] for work in jobs}
    for _ in range(rounds):
        for work, job in jobs.items():
            costs[work].append(job())
    first, *others = jobs
    peer = first, show(first, _median(costs[first]))
    for work in others:
        show(work, _median(costs[work]), peer)
    return costs


def show(work: str, cost: Cost, against: tuple[str, Cost] | None = None) -> Cost:
    ratio = f"{cost.seconds / against[1].seconds:.3f} × {against[0]}" if against else ""
    print(f"| {work} | {cost.seconds:.2f} s | {cost.megabytes:,.0f} MB | {ratio} |", flush=True)
    return cost


class Benchmark:
    def __init__(self, python: str, scratch: Path) -> None:
        self.python, self.scratch, self.folder = python, scratch, scratch / "study"
        write_study(self.folder, experts=2)
        compileall.compile_dir(Path(evalgraph.__file__).parent, quiet=1)  # as installing it would

    def _job(self, *command: object) -> Job:
        return partial(measure, self.folder, *command)

    def _peer(self, name: str) -> Job:
        return self._job(self.python, PEERS, name, ".")

    def _floor(self, step: str) -> Job:
        return self._job(sys.executable, "-m", "benchmarks.floor", step)

    def _bare_load(self) -> Cost:
        shutil.rmtree(self.folder / "floor/graphs", ignore_errors=True)
        return self._floor("load")()

    def _into_new_store(self) -> Cost:
        shutil.rmtree(self.folder / "store", ignore_errors=True)
        return measure(self.folder, *EVALGRAPH, *RUN, "--store", "store")

    def _copy_of_store(self, name: str = "store") -> tuple[str, str]:
        """As the options that name it. A store never changes a file that it has written, so links will do."""
        if not (self.folder / "store").exists():
            self._into_new_store()
        shutil.rmtree(self.folder / "copy", ignore_errors=True)
        shutil.copytree(self.folder / name, self.folder / "copy", copy_function=os.link)
        return "--store", "copy"

    def first_run(self) -> None:
        self._into_new_store()
        self._floor("write")()
        jobs = {"Annif": self._peer("annif"), "`run`": self._job(*EVALGRAPH, *RUN)}
        if hasattr(os, "sched_setaffinity"):
            jobs["`run` on one core"] = self._job(sys.executable, "-c", _ON_ONE_CORE, *RUN)
        jobs |= {
            "Importing the libraries": self._job(sys.executable, "-c", _IMPORTS),
            "Oxigraph alone: loading and counting in memory": self._floor("count"),
            "`run --store`": self._into_new_store,
            "Oxigraph alone: loading the graphs to disk": self._bare_load,
        }
        compare(jobs)
        print(f"| Size of that report | | {(self.folder / 'report.html').stat().st_size / 1e6:.1f} MB | |")
        click = self._job(sys.executable, "-c", "import click")
        compare({"Importing Click": click, "`--help`": self._job(*EVALGRAPH, "--help")}, rounds=9)

    def _one_more(self, name: str = "store") -> Cost:
        store = self._copy_of_store(name)
        adding = measure(self.folder, *EVALGRAPH, "add", "algorithm", "extra.tsv", *store)
        return adding + measure(self.folder, *EVALGRAPH, "report", *store)

    def _rerun(self, name: str, share: float) -> Job:
        """As when a model was trained anew: the whole file differs. It keeps a random `share` of its rows."""
        (self.folder / f"{name}.toml").write_text(_STUDY.format(name=name))
        outputs, random = cycle([self.folder / "extra.tsv", min(self.folder.glob("runs/*"))]), np.random.default_rng(0)

        def rerun() -> Cost:
            header, *rows = next(outputs).read_text().splitlines(keepends=True)
            (self.folder / f"{name}.tsv").write_text(header + "".join(compress(rows, random.random(len(rows)) < share)))
            return measure(self.folder, *EVALGRAPH, "run", "--study", f"{name}.toml")

        rerun()
        return rerun

    def next_run(self) -> None:
        self._copy_of_store()
        measure(self.folder, *EVALGRAPH, *RUN[:-1], min(self.folder.glob("runs/*")), "--store", "small")
        counting = (*EVALGRAPH, "counts", "--by", "text", "--store", "store")
        jobs: dict[str, Job] = {
            "scikit-learn sparse": self._peer("sklearn"),
            "pytrec_eval": self._peer("pytrec"),
            "`counts --by text`": self._job(*counting),
            # The same query under a protocol for which `run --store` has saved no counts.
            "The same, with no saved counts to reuse": self._job(*counting, "--unknown", "error"),
            "A 25th algorithm, then `report`": self._one_more,
            # What would be left if the other algorithms cost nothing at all.
            "A second algorithm, then `report`": partial(self._one_more, "small"),
        }
        compare(jobs, rounds=5)

    def changed_file(self) -> None:
        self._copy_of_store()
        self._floor("write")()
        self._bare_load()
        jobs: dict[str, Job] = {
            "scikit-learn sparse": self._peer("sklearn"),
            "`run` of a study file, after one file changed": self._rerun("changing", 1),
            # Annotations are numbered in order of text and rank, so then hardly a triple stays as it was.
            "The same, with other numbers of predictions on the texts": self._rerun("uneven", 0.9),
            "Oxigraph alone: replacing one graph": self._floor("replace"),
            "`report` alone": self._job(*EVALGRAPH, "report", "--store", "changing"),
        }
        # Every few writes have to wait for Oxigraph to compact its files, which a median hides.
        (peer, peer_costs), *others = compare(jobs, rounds=15).items()
        for work, costs in others[:3]:
            show(f"{work}: the mean", _mean(costs), (peer, _mean(peer_costs)))
            show(f"{work}: the slowest", max(costs, key=lambda cost: cost.seconds))

    def options(self) -> None:
        of_three = self._copy_of_store()
        measure(self.folder, *EVALGRAPH, "add", "expert", "experts/*.tsv", *of_three)

        def ranking(options: str, store: tuple[str, str] = ("--store", "store")) -> Job:
            return self._job(*EVALGRAPH, "ranking", *store, *options.split())

        options = ("--top 5", "--threshold 0.3", "--unknown ignore", "--convention trec", "--convention annif")
        compare({"`ranking`": ranking("")} | {f"`ranking {one}`": ranking(one) for one in options}, rounds=5)
        compare({"`ranking`": ranking(""), "`ranking --rank-by fmax`": ranking("--rank-by fmax")}, rounds=1)
        rules = (f"--top 5 --gold {rule}" for rule in ("union", "majority", "all"))
        with_three = {f"`ranking {one}`, three experts": ranking(one, of_three) for one in rules}
        compare({"`ranking --top 5`": ranking("--top 5")} | with_three)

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
        show("`run --store`, ten times the texts", cost, ("`run --store`", self._into_new_store()))
        print(f"| Size of that report | | {(folder / 'report.html').stat().st_size / 1e6:.1f} MB | |")
        shutil.rmtree(folder)

    def owl(self) -> None:
        Thesaurus.generate(200_000, np.random.default_rng(0)).write_owl(self.scratch / "ncit.owl")
        bare = show("Oxigraph's bare parse", measure(self.scratch, sys.executable, "-c", _BARE_PARSE, "ncit.owl"))
        cost = measure(self.scratch, *EVALGRAPH, "add", "thesaurus", "ncit.owl", "--store", "owl-store")
        show("`add thesaurus`, OWL like NCIt's", cost, ("the bare parse", bare))

    def mentions(self) -> None:
        write_mention_study(folder := self.scratch / "mentions")
        levels = ("--level text", "--level mention", "--level mention --match overlap")
        compare(
            {
                f"`run {one}`, 500,000 mentions": partial(measure, folder, *EVALGRAPH, *RUN, *one.split())
                for one in levels
            }
        )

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
        show("ranx", self._peer("ranx")())
        single = shutil.copytree(
            self.folder,
            self.scratch / "single",
            ignore=shutil.ignore_patterns("store", "small", "copy", "changing", "floor"),
        )
        for path in sorted(single.glob("runs/*"))[1:]:
            path.unlink()
        show("cafaeval, one algorithm", measure(single, self.python, PEERS, "cafaeval", "."))


PARTS: dict[str, Callable[[Benchmark], None]] = {
    "first-run": Benchmark.first_run,
    "next-run": Benchmark.next_run,
    "changed-file": Benchmark.changed_file,
    "options": Benchmark.options,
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
