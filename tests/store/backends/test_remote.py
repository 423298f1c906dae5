"""The Oxigraph server and Virtuoso, started on loopback, give the embedded store's figures."""

import base64
import json
import re
import socket
import subprocess
import sysconfig
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote_plus

import httpx
import polars as pl
import pytest
from mention_studies import MentionStudy, table_of
from polars.testing import assert_frame_equal
from repetitions import times
from split_studies import check_judged, check_selections
from studies import EXAMPLES, ROOT, RandomStudy, counts_by_key, study_of

from evalgraph import InputError, StoreError, Workspace
from evalgraph.sparql import client as sparql_client


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(command, url, folder):
    with (
        subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process,
        httpx.Client(trust_env=False) as client,
    ):
        try:
            for _ in range(600):
                with suppress(httpx.TransportError):
                    if client.get(url, params={"query": "ASK {}"}).is_success:
                        break
                assert process.poll() is None
                time.sleep(0.1)
            else:
                pytest.fail(f"{command[0]} does not answer")
            yield url
        finally:
            process.kill()


@pytest.fixture(scope="module")
def oxigraph(program, tmp_path_factory):
    port, executable = free_port(), program("oxigraph", Path(sysconfig.get_path("scripts"), "oxigraph"))
    command = [executable, "serve", "--location", "data", "--bind", f"127.0.0.1:{port}"]
    with running(command, f"http://127.0.0.1:{port}/query", tmp_path_factory.mktemp("oxigraph")) as url:
        yield url


@pytest.fixture(scope="module")
def virtuoso(program, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("virtuoso"), free_port()
    settings = Path(__file__).with_name("virtuoso.ini").read_text().format(sql_port=free_port(), http_port=port)
    (folder / "virtuoso.ini").write_text(settings)
    command = [program("virtuoso-t"), "+foreground", "+configfile", "virtuoso.ini"]
    with running(command, f"http://127.0.0.1:{port}/sparql", folder) as url:
        yield url


def emptied(url):
    study = Workspace.remote(url)
    try:
        names = study.list()["name"]
    except StoreError as error:
        assert "holds no study" in str(error)
    else:
        study.remove(*names)
    return study


@pytest.fixture(params=["oxigraph", "virtuoso"])
def url(request, monkeypatch):
    # The account that a new Virtuoso database comes with.
    monkeypatch.setenv("EVALGRAPH_ENDPOINT_USER", "dba")
    monkeypatch.setenv("EVALGRAPH_ENDPOINT_PASSWORD", "dba")
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("url", ["virtuoso", "oxigraph"][: times(1, 2)], indirect=True)
@pytest.mark.parametrize("seed", [0, 5][: times(1, 2)])
def test_counts_under_every_protocol(url, seed, tmp_path):
    case = RandomStudy.of(seed)
    study = case.load(tmp_path, emptied(url))
    for protocol in [
        {"threshold": 0.3},
        {},
        {"gold": "majority"},
        {"skipped": "shared"},
        {"gold": "all"},
        *case.protocols(seed, 5),
    ][:: times(3, 1)]:
        evaluation = study.evaluate(**protocol)
        for by in ("algorithm", "text", "concept"):
            assert counts_by_key(evaluation.counts(by), by) == case.counts(by, **protocol), (by, protocol)


@pytest.mark.parametrize("url", ["oxigraph", "virtuoso"][: times(1, 2)], indirect=True)
@pytest.mark.parametrize("seed", range(times(1, 6)))
def test_counts_at_every_level(url, seed, tmp_path):
    naive = MentionStudy.of(seed)
    study = naive.load(tmp_path, emptied(url))
    for protocol in naive.protocols(seed, times(2, 16)):
        protocol |= {"match": "exact"}
        assert table_of(study.evaluate(**protocol)) == naive.table(**protocol), protocol


@pytest.mark.long
@pytest.mark.parametrize("check", [check_selections, check_judged])
def test_counts_on_chosen_texts_and_under_a_corrected_gold(url, check, tmp_path):
    check(1, tmp_path, emptied(url))


@pytest.mark.long
def test_the_commands_give_the_same_report(url, command, tmp_path):
    emptied(url)
    inputs = ["-t", EXAMPLES / "thesaurus.ttl", "-e", EXAMPLES / "references/*.tsv", EXAMPLES / "algorithms/tfidf*.tsv"]
    assert (
        command("run", *inputs, "-o", "remote.html", "--endpoint", url).stdout
        == command("run", *inputs, "--store", "s").stdout
    )
    assert (tmp_path / "remote.html").read_bytes() == (tmp_path / "report.html").read_bytes()
    for arguments in (["check"], ["export", "--results"], ["query", "sources"], ["query", "ASK { ?s ?p ?o }"]):
        assert command(*arguments, "--endpoint", url).stdout == command(*arguments, "--store", "s").stdout


@pytest.mark.long
@pytest.mark.parametrize("url", ["virtuoso"], indirect=True)
def test_the_saved_queries_answer_alike_on_another_server(url, tmp_path):
    case = RandomStudy.of(0)
    remote, local = case.load(tmp_path, emptied(url)), case.load(tmp_path, Workspace.memory())
    for study in (remote, local):
        study.add_algorithm([{"text": "t1", "concept": f"c{seed}", "seed": seed} for seed in (1, 2)], name="repeated")
    # Virtuoso gives an empty string for a missing label, and GROUP_CONCAT has no fixed order.
    alike = pl.col(pl.String).replace("", None).str.split(", ").list.sort().list.join(", ")
    for name in sorted(path.stem for path in (ROOT / "queries").glob("*.rq")):
        answers = (study.query(name).with_columns(alike) for study in (remote, local))
        assert_frame_equal(*answers, check_row_order=False, check_dtypes=False)


@pytest.mark.parametrize("url", ["oxigraph"], indirect=True)
def test_a_run_that_fails_late_is_taken_back(url, command, write):
    study_of({"e": {"t": ["a"]}}, {"x": {"t": ["a"]}}, workspace=emptied(url)).evaluate().save()
    before = sorted(command("export", "--format", "nquads", "--endpoint", url).stdout.splitlines())
    write("e.tsv", "t\tb\n"), write("y.tsv", "t\tb\n")
    command("run", "-e", "e.tsv", "y.tsv", "--rank-by", "typo", "--endpoint", url, status=1)
    assert sorted(command("export", "--format", "nquads", "--endpoint", url).stdout.splitlines()) == before
    assert Workspace.remote(url).evaluate().counts()["tp"].to_list() == [1]


@pytest.mark.long
@pytest.mark.parametrize("url", ["virtuoso"], indirect=True)
def test_answers_past_the_row_cap_are_paged(url):
    cap = int(re.search(r"ResultSetMaxRows\s*=\s*(\d+)", Path(__file__).with_name("virtuoso.ini").read_text())[1])
    gold = {f"t{n}": [f"c{n}", "common"] for n in range(cap + 100)}
    sources = {"e": gold}, {"x": {text: concepts[:1] for text, concepts in gold.items()}}
    evaluation, embedded = study_of(*sources, workspace=emptied(url)).evaluate(), study_of(*sources).evaluate()
    assert evaluation.counts("text").equals(embedded.counts("text"))
    assert evaluation.counts("text").select("tp", "fp", "fn").rows() == [(1, 0, 1)] * len(gold)


@pytest.mark.parametrize("url", ["oxigraph", "virtuoso"][: times(1, 2)], indirect=True)
def test_odd_names_and_exact_scores(url):
    odd, scores = 'Zoë "日本" \\ >', {"a": 0.1 + 0.2, "b": 0.3, "http://example.org/é": 1e-300}
    study = study_of({"e": {odd: list(scores)}}, {odd: {odd: scores}}, workspace=emptied(url))
    assert study.evaluate(threshold=0.1 + 0.2).counts("text").rows() == [(odd, odd, 1, 0, 2, None)]
    assert study.evaluate().counts("concept")["concept"].to_list() == ["http://example.org/é", "a", "b"]


def update(oxigraph, text):
    httpx.post(oxigraph.replace("/query", "/update"), data={"update": text}, trust_env=False).raise_for_status()


def graphs_on(oxigraph):
    rows = httpx.post(
        oxigraph,
        data={"query": "SELECT DISTINCT ?g { GRAPH ?g { ?s ?p ?o } }"},
        headers={"Accept": "text/csv"},
        trust_env=False,
    )
    return set(rows.text.split()[1:])


@pytest.fixture
def small(oxigraph):
    return study_of({"e": {"t": ["a", "b"]}}, {"x": {"t": ["a"]}}, workspace=emptied(oxigraph))


@pytest.fixture
def proxy(oxigraph, mock_server, monkeypatch):
    """Stands before the Oxigraph server. `interfere(request, forward)` gives the reply."""
    monkeypatch.setattr(sparql_client, "_RETRY_DELAYS", (0, 0))
    with httpx.Client(base_url=oxigraph.removesuffix("/query"), trust_env=False) as client:

        def start(interfere, **options):
            def reply(request):
                def forward(body=None):
                    headers = {
                        name: request.headers[name] for name in ("content-type", "accept") if name in request.headers
                    }
                    response = client.post(
                        request.path, content=request.body if body is None else body, headers=headers
                    )
                    return response.status_code, {}, response.content

                request.text = unquote_plus(request.body.decode())
                return interfere(request, forward)

            return Workspace.remote(mock_server(reply).url + "/query", **options)

        yield start


def test_only_its_own_graphs_are_touched_and_none_is_left_over(oxigraph):
    update(oxigraph, "DROP ALL")  # a change that another test broke off has left its uploads
    small = study_of({"e": {"t": ["a", "b"]}}, {"x": {"t": ["a"]}}, workspace=Workspace.remote(oxigraph))
    update(
        oxigraph,
        "INSERT DATA { <urn:a> <urn:b> 1 . GRAPH <urn:theirs> { <urn:evalgraph:text:t> <http://purl.org/dc/terms/subject> <urn:c> } }",
    )
    assert small.query("SELECT * { ?t <http://purl.org/dc/terms/subject> ?c }").height == 3
    with pytest.raises(InputError, match="takes no updates"):
        small.query("DROP ALL # {")
    small.remove("e", "x")
    left = graphs_on(oxigraph)
    assert {"urn:theirs", "urn:evalgraph:graph:catalog", "urn:evalgraph:graph:state"} < left
    assert len(left) == 4  # and the manifest


@pytest.mark.parametrize(
    ("where", "fault", "message"),
    [
        ("/store", lambda forward, body: (500, {}, b"full"), "answered 500: full"),
        (
            "/store",
            lambda forward, body: forward(body[: body.rindex(b"\n", 0, -1) + 1] if body.count(b"\n") > 1 else body),
            r"kept \d+ of \d+ uploaded triples, so nothing was changed",
        ),
        ("MOVE", lambda forward, body: (500, {}, b"no"), "answered 500: no"),
    ],
)
def test_a_failed_upload_leaves_the_earlier_source_in_force(small, proxy, where, fault, message):
    struck = []

    def flaky(request, forward):
        if where not in request.path + request.text:
            return forward()
        struck.append(request)
        return fault(forward, request.body)

    with pytest.raises(StoreError, match=message):
        proxy(flaky).add_algorithm({"t": ["a", "b"]}, name="x")
    assert struck
    assert small.evaluate().counts().rows() == [("x", 1, 0, 1, None)]


def test_a_change_that_breaks_off_is_an_error_until_it_is_repaired(small, proxy):
    def half_done(request, forward):
        if "MOVE" not in request.text:
            return forward()
        forward(b"%3B".join(request.body.split(b"%3B")[:3]))
        return 500, {}, b""

    with pytest.raises(StoreError, match="answered 500"):
        proxy(half_done).add_algorithm({"t": ["b"]}, name="x")
    with pytest.raises(StoreError, match="a change broke off"):
        small.evaluate().counts()
    small.add_algorithm({"t": []}, name="y")
    assert small.evaluate().counts("concept").filter(algorithm="x").select("concept", "tp").rows() == [
        ("a", 1),
        ("b", 0),
    ]


def test_changes_by_others_are_noticed(small, oxigraph):
    evaluation = small.evaluate()
    Workspace.remote(oxigraph).add_expert({"t": ["a"]}, name="e")
    with pytest.raises(StoreError, match="is being changed"):
        evaluation.counts()
    update(oxigraph, "DROP GRAPH <urn:evalgraph:graph:expert:e>")
    with pytest.raises(StoreError, match="expert:e was changed on the server"):
        small.evaluate().counts()


def test_a_cap_without_a_header_is_paged_too(oxigraph, proxy, tmp_path):
    def capped(request, forward):
        answer = json.loads(forward()[2])
        answer["results"]["bindings"] = answer["results"]["bindings"][:7]
        return 200, {}, json.dumps(answer).encode()

    case = RandomStudy.of(1)
    case.load(tmp_path, emptied(oxigraph))
    assert counts_by_key(proxy(capped).evaluate().counts("concept"), "concept") == case.counts("concept")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda body: (200, {}, body[:-9]), "cut off"),
        (lambda body: (200, {"X-SQL-State": "S1TAT"}, body), "partial answer"),
        (lambda body: (200, {}, body.replace(b'"value":"0"', b'"value":"1"')), "disagree with"),
        (lambda body: (503, {}, b"busy"), "answered 503: busy"),
        (lambda body: (302, {"Location": "/elsewhere"}, b""), "answered 302"),
        (lambda body: time.sleep(2) or (200, {}, body), "no whole answer in 1 seconds"),
    ],
)
def test_a_faulty_answer_is_an_error_never_a_count(small, proxy, fault, message):
    study = proxy(
        lambda request, forward: (
            fault(forward()[2]) if "?tp" in request.text and "?rows" not in request.text else forward()
        ),
        timeout=1,
    )
    with pytest.raises(StoreError, match=message):
        study.evaluate().counts()


def test_a_passing_fault_is_retried(small, proxy):
    turns = iter(range(10**6))
    assert proxy(lambda request, forward: forward() if next(turns) % 2 else (503, {}, b"")).list().height == 2


@pytest.mark.parametrize(
    ("variables", "header"),
    [
        ({"TOKEN": "sesame"}, "Bearer sesame"),
        ({"USER": "me", "PASSWORD": "pw"}, "Basic " + base64.b64encode(b"me:pw").decode()),
    ],
)
def test_credentials_come_from_the_environment(small, proxy, monkeypatch, variables, header):
    def guarded(request, forward):
        return forward() if request.headers["authorization"] == header else (401, {"WWW-Authenticate": "Basic"}, b"")

    with pytest.raises(StoreError, match="refused access .401.; set EVALGRAPH_ENDPOINT_USER"):
        proxy(guarded).list()
    for name, value in variables.items():
        monkeypatch.setenv(f"EVALGRAPH_ENDPOINT_{name}", value)
    proxy(guarded).add_algorithm({"t": ["b"]}, name="y")
    assert small.list().height == 3
