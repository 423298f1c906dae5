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
from pathlib import Path

import numpy as np
import psutil

import evalgraph
from benchmarks.agreement import PEERS
from benchmarks.large_thesauri import write_mesh, write_rf2, write_umls
from benchmarks.local_cluster import local_cluster
from benchmarks.study import PREDICTIONS_PER_TEXT, Thesaurus, code, write_mention_study, write_rolled_up, write_study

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
    "RRF": "import csv, sys; sum(1 for f in sys.argv[1:] for _ in csv.reader(open(f), delimiter='|'))",
}
_WITHOUT_PAINTER = (
    "import contextlib, os; os.environ['OPENBLAS_NUM_THREADS'] = '1'; import evalgraph.charts.painter as painter;"
    "painter.in_own_process = contextlib.nullcontext; from evalgraph.cli import main; main()"
)
_WITHOUT_SECTION = (
    "import os; os.environ['OPENBLAS_NUM_THREADS'] = '1'; from evalgraph.report import sections, data;"
    "sections.SECTIONS[:] = [one for one in sections.SECTIONS if one.id != {!r}]; {}; "
    "from evalgraph.cli import main; main()"
)
# The verdict and the explorer draw on these sections too.
_WITHOUT_MAP = _WITHOUT_SECTION.format(
    "tree",
    "data.ReportData.branch_findings = data.BranchFindings(); explorer = sections.explorer;"
    "explorer.with_ancestors, explorer.tree_columns = lambda _, used: used, lambda *_: {}",
)
_WITHOUT_ADVICE = _WITHOUT_SECTION.format("advice", "data.Advice.obstacle = 'left out'")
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


def _size_of(*paths: Path) -> float:
    """In megabytes."""
    files = (file for path in paths for file in (path, *path.rglob("*")) if file.is_file())
    return sum(file.stat().st_size for file in files) / 1e6


def measure(folder: Path, *command: object) -> Cost:
    environment = os.environ | {"PYTHONPATH": str(PEERS.parent.parent)}
    arguments = [sys.executable, "-c", _MEASURED, *map(str, command)]
    done = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    seconds, peak = map(float, done.stdout.split())
    return Cost(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))


def compare(jobs: dict[str, Job], rounds: int = 3) -> dict[str, Cost]:
    """Shows each job's median against the first's. They take turns, since a shared machine's speed drifts."""
    costs: dict[str, list[Cost]] = {work: [] for work in jobs}
    for _ in range(rounds):
        for work, job in jobs.items():
            costs[work].append(job())
    medians = {work: _median(own) for work, own in costs.items()}
    first = next(iter(medians.items()))
    for work, cost in medians.items():
        show(work, cost, None if work == first[0] else first)
    return medians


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

    def _on_store(self, *command: str) -> Job:
        if not (self.folder / "store").exists():
            self._into_new_store()
        return self._job(*EVALGRAPH, *command, "--store", "store")

    def _first_query(self) -> Cost:
        shutil.rmtree(self.folder / "store/index", ignore_errors=True)
        return self._on_store("query", "sources")()

    def first_run(self) -> None:
        annif = show("Annif", self._peer("annif")())  # One round takes minutes.
        show("`run`", _median(measure(self.folder, *EVALGRAPH, *RUN) for _ in range(5)), ("Annif", annif))
        print(f"| Size of that report | | {_size_of(self.folder / 'report.html'):.1f} MB | |")
        click = self._job(sys.executable, "-c", "import click")
        compare({"Importing Click": click, "`--help`": self._job(*EVALGRAPH, "--help")}, rounds=9)

    def store(self) -> None:
        commands = ("ranking", "report", "ranking --top 5")
        jobs = {"`run`": self._job(*EVALGRAPH, *RUN), "`run --store`": self._into_new_store}
        compare(jobs | {f"`{one}`": self._on_store(*one.split()) for one in commands}, rounds=5)
        stored, inputs = _size_of(self.folder / "store"), ("thesaurus.tsv", "expert.tsv", "runs")
        ratio = stored / _size_of(*map(self.folder.joinpath, inputs))
        print(f"| Size of the store | | {stored:.1f} MB | {ratio:.2f} × its input files |")

    def index(self) -> None:
        self._first_query()
        self._floor("write")()
        again = self._on_store("query", "sources")
        compare(
            {"Oxigraph's bare bulk load": self._bare_load, "The first `query`": self._first_query, "The next": again}
        )
        print(f"| Size of the index | | {_size_of(self.folder / 'store/index'):.0f} MB | |")

    def counts(self) -> None:
        counting = ("counts", "--by", "text")
        jobs: dict[str, Job] = {
            "scikit-learn sparse": self._peer("sklearn"),
            "pytrec_eval": self._peer("pytrec"),
            "`counts --by text`": self._on_store(*counting),
            # This is the same query, under a protocol for which `run --store` has saved no counts.
            "The same, with no saved counts": self._on_store(*counting, "--unknown", "error"),
        }
        compare(jobs)

    def shortcuts(self) -> None:
        example = PEERS.parent.parent / "examples"
        inputs = "-t", example / "thesaurus.ttl", "-e", example / "references/*.tsv", example / "algorithms/*.tsv"
        measure(self.folder, *EVALGRAPH, "run", *inputs, "--store", "example")
        self._into_new_store()
        for name in ("store", "example"):
            report = "report", "--store", name
            without = self._job(sys.executable, "-c", _WITHOUT_PAINTER, *report)
            own = self._job(*EVALGRAPH, *report)
            compare({f"`report` on {name}": own, "The same without the charts' process": without}, rounds=5)
        unsaved = self._on_store("ranking", "--unknown", "error")
        compare({"`ranking`": self._on_store("ranking"), "`ranking` without saved counts": unsaved}, rounds=5)

    def options(self) -> None:
        self._into_new_store()
        of_three = "--store", str(shutil.copytree(self.folder / "store", self.scratch / "of-three"))
        measure(self.folder, *EVALGRAPH, "add", "expert", "experts/*.tsv", *of_three)

        def ranking(options: str, store: tuple[str, str] = ("--store", "store")) -> Job:
            return self._job(*EVALGRAPH, "ranking", *store, *options.split())

        options = ("--top 5", "--threshold 0.3", "--unknown ignore", "--convention trec", "--convention annif")
        compare({"`ranking`": ranking("")} | {f"`ranking {one}`": ranking(one) for one in options}, rounds=5)
        compare({"`ranking`": ranking(""), "`ranking --rank-by fmax`": ranking("--rank-by fmax")}, rounds=1)
        rules = (f"--top 5 --gold {rule}" for rule in ("union", "majority", "all"))
        with_three = {f"`ranking {one}`, three experts": ranking(one, of_three) for one in rules}
        compare({"`ranking --top 5`": ranking("--top 5")} | with_three)

    def sections(self) -> None:
        """All three import the report at once, so that they differ only in the section."""
        starts = {"`run`": _WITHOUT_SECTION.format("", "pass")}
        starts |= {"Without the map": _WITHOUT_MAP, "Without the advice": _WITHOUT_ADVICE}
        jobs = {
            work: self._job(sys.executable, "-c", start, *RUN, "-o", f"{number}.html")
            for number, (work, start) in enumerate(starts.items())
        }
        compare(jobs | {"`advise` on the store": self._on_store("advise")}, rounds=5)
        for number, work in enumerate(starts):
            print(f"| {work}: size of the report | | {_size_of(self.folder / f'{number}.html'):.2f} MB | |")

    def roll_up(self) -> None:
        """Files that are rolled up beforehand show what counting alone costs. `--unknown error` has no saved counts."""
        jobs = {"`ranking`": self._on_store("ranking")}
        jobs["`ranking` without saved counts"] = self._on_store("ranking", "--unknown", "error")
        copy = shutil.copytree(self.folder / "store", self.scratch / "saved", ignore=shutil.ignore_patterns("index"))
        for depth in (2, 4, 8):
            with_saved = "--roll-up", depth, "--store", copy
            measure(self.folder, *EVALGRAPH, "evaluate", *with_saved)
            write_rolled_up(self.folder, rolled := self.scratch / f"depth-{depth}", depth)
            measure(rolled, *EVALGRAPH, *RUN, "--store", "store")
            counting = partial(measure, rolled, *EVALGRAPH, "ranking", "--unknown", "error", "--store", "store")
            jobs[f"`ranking --roll-up {depth}`"] = self._on_store("ranking", "--roll-up", str(depth))
            jobs[f"Depth {depth} with saved counts"] = self._job(*EVALGRAPH, "ranking", *with_saved)
            jobs[f"Counting the rows of depth {depth} alone"] = counting
        compare(jobs, rounds=5)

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
        within = ("counts", "--within", code(1), "--top", "5")
        grown("`counts --within … --top 5`, 3,000 predictions a text", "per_text", 300, within, texts=20)

    def large(self) -> None:
        write_study(folder := self.scratch / "large", texts=10_000)
        jobs: dict[str, Job] = {
            "`run`": self._job(*EVALGRAPH, *RUN),
            "`run`, ten times the texts": partial(measure, folder, *EVALGRAPH, *RUN),
        }
        compare(jobs, rounds=1)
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

    def _add_thesaurus(self, name: str, write: Callable[[Path], None], suffix: str) -> None:
        """Leave it in the store `large-store`."""
        write(folder := self.scratch / "thesaurus")
        files = sorted(folder.glob(f"*.{suffix}"))
        bare = measure(folder, sys.executable, "-c", _BARE[suffix], *files)
        show(f"A bare parse of {_size_of(folder):,.0f} MB", bare)
        shutil.rmtree(self.scratch / "large-store", ignore_errors=True)
        cost = measure(self.scratch, *EVALGRAPH, "add", "thesaurus", folder, "--store", "large-store")
        show(f"`add thesaurus`, {name}", cost, ("the bare parse", bare))
        shutil.rmtree(folder)

    def thesauri(self) -> None:
        self._add_thesaurus("MeSH XML", write_mesh, "xml")
        self._add_thesaurus("RF2", write_rf2, "txt")

    def umls(self) -> None:
        self._add_thesaurus("UMLS", write_umls, "RRF")
        # An id that the thesaurus lacks is the dearest, since it is also sought among all names.
        for role, numbers in (("expert", range(1_000)), ("algorithm", [*range(500, 1_500), 9_999_999])):
            rows = "".join(
                f"t{number % 100}\tC{number * 3_001 if number < 1_500 else number:07}\n" for number in numbers
            )
            (self.scratch / f"{role}.tsv").write_text("text\tconcept\n" + rows)
        for command in ("add expert expert.tsv", "add algorithm algorithm.tsv", "metrics -m f1 -m h_f1"):
            show(
                f"`{command}` on that store",
                measure(self.scratch, *EVALGRAPH, *command.split(), "--store", "large-store"),
            )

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
            ignore=shutil.ignore_patterns("store", "floor"),
        )
        for path in sorted(single.glob("runs/*"))[1:]:
            path.unlink()
        show("cafaeval, one algorithm", measure(single, self.python, PEERS, "cafaeval", "."))


PARTS: dict[str, Callable[[Benchmark], None]] = {
    "first-run": Benchmark.first_run,
    "store": Benchmark.store,
    "index": Benchmark.index,
    "counts": Benchmark.counts,
    "shortcuts": Benchmark.shortcuts,
    "options": Benchmark.options,
    "sections": Benchmark.sections,
    "roll-up": Benchmark.roll_up,
    "growth": Benchmark.growth,
    "owl": Benchmark.owl,
    "mentions": Benchmark.mentions,
    "thesauri": Benchmark.thesauri,
    "umls": Benchmark.umls,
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
