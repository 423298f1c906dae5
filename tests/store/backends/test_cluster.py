"""A study spread over two Dask workers on loopback gives the single machine's figures."""

import signal
import threading
import weakref

import pytest
from mention_studies import MentionStudy, table_of
from repetitions import times
from split_studies import check_judged, check_selections
from studies import EXAMPLES, RandomStudy, counts_by_key

from benchmarks.local_cluster import local_cluster
from evalgraph import Workspace
from evalgraph.measures.arrays import Run

ALGORITHMS = EXAMPLES / "algorithms"
INPUTS = {
    "thesaurus": EXAMPLES / "thesaurus.ttl",
    "experts": EXAMPLES / "references/*.tsv",
    "texts": EXAMPLES / "texts.tsv",
}


@pytest.fixture(scope="module")
def address():
    with local_cluster() as (address, _):
        yield address


@pytest.mark.parametrize("seed", [5, 0][: times(1, 2)])
def test_counts_under_every_protocol_also_with_empty_shares(address, seed, tmp_path, many_shares):
    case = RandomStudy.of(seed)
    study = case.load(tmp_path, Workspace.cluster(address))
    for protocol in case.protocols(seed, times(2, 4)):
        evaluation = study.evaluate(**protocol)
        for by in ("algorithm", "text", "concept"):
            assert counts_by_key(evaluation.counts(by), by) == case.counts(by, **protocol), (by, protocol)


@pytest.mark.parametrize("check", [check_selections, check_judged])
def test_chosen_texts_and_a_corrected_gold(address, check, tmp_path):
    check(1, tmp_path, Workspace.cluster(address))


def test_every_level_and_a_branch(address, tmp_path, many_shares):
    naive = MentionStudy.of(0)
    study = naive.load(tmp_path, Workspace.cluster(address))
    for protocol in naive.protocols(0, times(3, 16)):
        protocol |= {"match": "exact", "within": "A", "unlinked": None}
        assert table_of(study.evaluate(**protocol)) == naive.table(**protocol), protocol


@pytest.mark.long
def test_the_command_writes_the_same_ranking_and_report(address, command, tmp_path):
    inputs = [
        "-t",
        INPUTS["thesaurus"],
        "-e",
        INPUTS["experts"],
        "--texts",
        INPUTS["texts"],
        EXAMPLES / times("algorithms/t*-stem-*.tsv", "algorithms/*.tsv"),
    ]
    assert command("run", *inputs, "-o", "spread.html", "--cluster", address).stdout == command("run", *inputs).stdout
    assert (tmp_path / "spread.html").read_bytes() == (tmp_path / "report.html").read_bytes()


@pytest.mark.long
def test_of_a_very_large_study_few_algorithms_are_held_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr("evalgraph.scoring.scored_study.MOST_KEPT_PREDICTIONS", 0)
    alive, most = weakref.WeakSet(), []
    original = Run.__init__

    def counted(self, *arguments, **options):
        original(self, *arguments, **options)
        if self.counted:
            alive.add(self)
            most.append(len(alive))

    monkeypatch.setattr(Run, "__init__", counted)
    Workspace.memory().run(EXAMPLES / "algorithms/*.tsv", **INPUTS, output=tmp_path / "r.html")
    assert 0 < max(most) <= 5  # of ten: two threads, each with the last and the next


@pytest.mark.long
def test_a_killed_worker_changes_no_figure(example_store):
    names = times(["tfidf-stem-labels", "tfidf-stem-synonyms", "trigram"], [path.stem for path in ALGORITHMS.iterdir()])
    example = Workspace.open(example_store).evaluate(algorithms=names)
    with local_cluster(3) as (address, workers):
        evaluation = Workspace.cluster(address).run([ALGORITHMS / f"{name}.tsv" for name in names], **INPUTS)
        assert evaluation.counts().equals(example.counts())
        workers[0].kill()  # between queries
        assert evaluation.counts("text").equals(example.counts("text"))
        workers[1].send_signal(signal.SIGSTOP)  # and in the middle of one, which it can then not finish
        threading.Timer(1, workers[1].kill).start()
        assert evaluation.counts("concept").equals(example.counts("concept"))
        assert evaluation.ranking().equals(example.ranking())
