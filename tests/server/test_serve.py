"""A running `evalgraph serve`, asked by real clients. Everything stays on loopback."""

import csv
import io
import re
import shutil
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
import rdflib
from rdflib.plugins.stores.sparqlstore import SPARQLStore
from serving import serving
from SPARQLWrapper import JSON, SPARQLWrapper
from starlette.testclient import TestClient
from studies import EXAMPLES, plain, study_of

from evalgraph import Workspace

RUNAWAY = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }"
SUBJECT = "<http://purl.org/dc/terms/subject>"


@pytest.fixture(scope="module")
def server(example_store):
    with serving(example_store) as running:
        yield running


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not (result := condition()):
        assert time.monotonic() < deadline
    return result


def test_three_clients_get_the_command_lines_counts(server, example_store, command, program):
    printed = command("counts", "--by", "text", "--format", "csv", "--top", 5, "--store", example_store).stdout
    expected = sorted(map(tuple, list(csv.reader(io.StringIO(printed)))[1:]))
    assert len(expected) == 10 * 32
    query = command("counts", "--by", "text", "--show-query", "--top", 5, "--store", example_store).stdout

    wrapper = SPARQLWrapper(server.endpoint, returnFormat=JSON)
    wrapper.setQuery(query)
    answer = wrapper.queryAndConvert()
    curl = [
        program("curl"),
        "-sf",
        "--noproxy",
        "*",
        "-H",
        "Accept: text/csv",
        "--data-urlencode",
        f"query={query}",
        server.endpoint,
    ]
    answers = [
        [[row[name]["value"] for name in answer["head"]["vars"]] for row in answer["results"]["bindings"]],
        SPARQLStore(server.endpoint).query(query),
        list(csv.reader(io.StringIO(subprocess.check_output(curl, text=True))))[1:],
    ]
    for rows in answers:
        assert sorted(tuple(plain(str(value)) for value in row) for row in rows) == expected


@pytest.mark.parametrize(
    ("accept", "media_type", "parser"),
    [
        ("*/*", "application/sparql-results+json", "json"),
        ("text/csv;q=0.5, application/sparql-results+xml", "application/sparql-results+xml", "xml"),
        ("text/csv", "text/csv", "csv"),
        ("text/tab-separated-values", "text/tab-separated-values", "tsv"),
    ],
)
def test_tables_in_each_format(server, accept, media_type, parser):
    response = server.ask("SELECT ?c { ?c a <http://www.w3.org/2004/02/skos/core#Concept> }", accept)
    assert response.headers["content-type"].startswith(media_type)
    assert len(rdflib.query.Result.parse(io.BytesIO(response.content), parser)) == 118


def test_an_iri_with_a_comma_is_one_cell_of_csv(server):
    answer = server.ask("SELECT ?c ?n { VALUES (?c ?n) { (<http://example.org/Paris,_Texas> 1) } }", "text/csv")
    assert list(csv.reader(io.StringIO(answer.text))) == [["c", "n"], ["http://example.org/Paris,_Texas", "1"]]


@pytest.mark.parametrize(
    "media_type", ["text/turtle", "application/n-triples", "application/rdf+xml", "application/ld+json"]
)
def test_a_graph_downloads_in_each_syntax(server, media_type):
    response = server.get("/graphs", params={"graph": "urn:evalgraph:graph:thesaurus"}, headers={"Accept": media_type})
    links = set(rdflib.Graph().parse(data=response.content, format=media_type).subject_objects(rdflib.SKOS.broader))
    assert links
    assert links == set(rdflib.Graph().parse(EXAMPLES / "thesaurus.ttl").subject_objects(rdflib.SKOS.broader))


def test_the_service_description(server):
    description, sd = (
        rdflib.Graph().parse(data=server.get("/sparql").text),
        rdflib.Namespace("http://www.w3.org/ns/sparql-service-description#"),
    )
    assert (None, sd.endpoint, rdflib.URIRef(server.endpoint)) in description
    assert (None, sd.name, rdflib.URIRef("urn:evalgraph:graph:algorithm:trigram")) in description


@pytest.mark.parametrize(
    ("request_", "status", "message"),
    [
        (lambda s: s.ask("SELECT * { oops"), 400, "line 1, column"),
        (lambda s: s.ask("SELECT * " + "{" * 5000 + "}" * 5000), 400, "nested over 200"),
        (
            lambda s: s.ask("ASK { FILTER(" + "!" * 100_000 + "true) }"),
            (400, 500),
            "too complex to parse|cannot be run|nested over",
        ),
        (lambda s: s.ask("ASK {}" + " " * 300_000), 413, "256 KiB"),
        (lambda s: s.ask("ASK {}", "image/png"), 406, "Accept"),
        (lambda s: s.ask("DROP ALL"), 400, "cannot be run"),
        (lambda s: s.post("/sparql", data={"update": "DROP ALL"}), 403, "read-only"),
        (lambda s: s.put("/graphs?graph=urn:evalgraph:graph:texts"), 405, "Method Not Allowed"),
        (lambda s: s.get("/graphs?graph=urn:other"), 404, "no graph"),
        (lambda s: s.get("/resource", params={"iri": "urn:a> ?p ?o } #"}), 400, "no valid IRI"),
        (lambda s: s.get("/sparql?query=ASK{}", headers={"Host": "elsewhere.example"}), 403, "--allow-host"),
    ],
)
def test_refusals_leave_the_server_alive(server, request_, status, message):
    response = request_(server)
    assert response.status_code in (status if isinstance(status, tuple) else [status])
    assert re.search(message, response.text)
    assert server.is_alive()


def test_service_is_refused_and_the_word_is_not(server, mock_server):
    mock = mock_server(lambda request: (500, {}, b""))
    forms = [
        "SERVICE <{}>",
        "?a ?b 1SERVICE<{}>",
        "SERVICESILENT<{}>",
        "sErViCe#\n<{}>",
        "\\u0053ERVICE <{}>",
        "VALUES ?u {{ <{}> }} SERVICE ?u",
    ]
    for form in forms:
        assert server.ask(f"ASK {{ {form.format(mock.url)} {{ ?s ?p ?o }} }}").status_code == 400, form
    assert server.ask(f"SELECT * FROM <{mock.url}> {{ ?s ?p ?o }}").json()["results"]["bindings"] == []
    assert mock.requests == []
    harmless = server.ask('PREFIX service: <urn:service:> SELECT ?service { BIND("Health Service" AS ?service) }')
    assert harmless.json()["results"]["bindings"][0]["service"]["value"] == "Health Service"


def test_limits_give_errors_never_part_of_a_result(example_store):
    with serving(example_store, "--timeout", 2, "--max-result", 0.1) as server:
        assert [server.ask(query).status_code for query in (RUNAWAY, "SELECT * { ?s ?p ?o }")] == [504, 422]
        assert server.is_alive()
    with serving(example_store, "--max-memory", 120) as server:
        assert server.ask("SELECT * { ?a ?b ?c . ?d ?e ?f } ORDER BY ?c").status_code == 507
        assert server.is_alive()


def test_a_dropped_connection_stops_its_query(server):
    with socket.create_connection((server.base_url.host, server.base_url.port)) as connection:
        connection.sendall(f"GET /sparql?query={quote(RUNAWAY)} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        worker = wait_until(server.busy_workers)[0]
    wait_until(lambda: not worker.is_running())
    assert server.is_alive()


def test_a_killed_worker_fails_only_its_own_query(server):
    assert server.is_alive()
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(server.ask, RUNAWAY)
        wait_until(server.busy_workers)
        for worker in server.process.children():
            worker.kill()
        assert pending.result().status_code == 500
    assert server.is_alive()


def test_a_store_that_is_deleted_and_built_again_is_served_anew(tmp_path):
    def build(name):
        shutil.rmtree(tmp_path / "s", ignore_errors=True)
        study_of({name: {"t": ["c"]}}, {}, workspace=Workspace.open(tmp_path / "s"))

    build("first")
    with serving(tmp_path / "s") as server:
        for name in ("first", "second"):
            assert (
                server.ask("SELECT ?name { ?s <urn:evalgraph:vocab#name> ?name }", "text/csv").text.split()[1] == name
            )
            assert f"expert:{name}" in server.get("/query").text
            build("second")


@pytest.mark.long
def test_twenty_clients_see_whole_states_while_a_source_is_replaced(tmp_path):
    def version(number):
        return {f"t{n}": [f"v{number}-{c}" for c in range(number)] for n in range(100)}

    study = study_of({"e": version(1)}, {"x": version(1)}, workspace=Workspace.open(tmp_path / "s"))
    query = f"""SELECT ?stated (COUNT(*) AS ?n) {{ <urn:evalgraph:algorithm:x> <urn:evalgraph:vocab#annotations> ?stated .
        GRAPH <urn:evalgraph:graph:algorithm:x> {{ ?t {SUBJECT} ?c }} }} GROUP BY ?stated"""
    done = threading.Event()
    with serving(tmp_path / "s") as server, ThreadPoolExecutor(20) as pool:

        def client():
            seen = set()
            while not (done.is_set() and seen):
                seen.add(server.ask(query, "text/csv").text.split()[1])
            return seen

        clients = [pool.submit(client) for _ in range(20)]
        try:
            for number in (2, 3, 4):
                study.add_algorithm(version(number), name="x")
                assert server.ask(query, "text/csv").text.split()[1] == f"{number}00,{number}00"
        finally:
            done.set()
        assert set().union(*(client.result() for client in clients)) <= {f"{n}00,{n}00" for n in (1, 2, 3, 4)}


def test_tokens_and_origins(example_store, server):
    origin = {"Origin": "https://yasgui.example.org"}
    assert "access-control-allow-origin" not in server.get("/sparql?query=ASK{}", headers=origin).headers
    with serving(example_store, "--token", "sésame", "--cors", origin["Origin"]) as guarded:
        assert [guarded.get(path).status_code for path in ("/", "/sparql?query=ASK{}", "/graphs?default")] == [401] * 3
        assert guarded.ask("ASK {}", auth=("anyone", "wrong")).status_code == 401
        assert guarded.ask("ASK {}", auth=("anyone", "sésame")).status_code == 200
        allowed = guarded.get("/sparql?query=ASK{}", headers=origin | {"Authorization": "Bearer sésame".encode()})
        assert (allowed.status_code, allowed.headers["access-control-allow-origin"]) == (200, origin["Origin"])
        preflight = {
            "Access-Control-Request-Method": "POST",
            "Access-Control-Request-Headers": "authorization, content-type",
        }
        assert guarded.options("/sparql", headers=origin | preflight).status_code == 200
        assert (
            guarded.options("/sparql", headers={"Origin": "https://other.example.org"} | preflight).status_code == 400
        )


def test_the_report_is_live(small_store, tmp_path):
    store = tmp_path / "evalgraph.store"
    with serving(store) as server:
        assert "bm25_k1.2" in re.search('class="headline">.*', server.get("/").text)[0]
        Workspace.open(store).add_algorithm(tmp_path / "gold.tsv", name="oracle")
        assert "oracle leads" in server.get("/").text
        Workspace.open(store).remove("gold")
        assert "holds no expert" in server.get("/").text


def test_the_query_page_leads_to_what_each_source_said(server):
    page = server.get("/query?saved=missed-by-all").text
    assert "Where do the experts disagree?" in page
    assert not re.search(r'(src|href|action)="(https?:)?//', page)
    text, concept = re.findall(r'href="(resource\?[^"]*)"', page)[:2]
    about_text = server.get("/" + text, headers={"Accept": "text/html"}).text
    assert all(name in about_text for name in ("What each source said", "reference-b", "trigram"))
    assert "Where each source chose" in server.get("/" + concept, headers={"Accept": "text/html"}).text
    graph = rdflib.Graph().parse(data=server.get("/" + concept, headers={"Accept": "text/turtle"}).text)
    assert {str(creator).split(":")[2] for creator in graph.objects(None, rdflib.DCTERMS.creator)} >= {"expert"}
    hostile = server.post(
        "/query", data={"query": 'SELECT * { BIND("</textarea><b>" AS ?x) BIND(<javascript:alert(1)> AS ?y) }'}
    ).text
    assert ("<b>" in hostile, 'href="javascript' in hostile, hostile.count("&lt;b&gt;")) == (False, False, 2)


def test_the_w3c_protocol_tests(corpora, tmp_path):
    """All twenty query tests. Those of the update operation do not apply to a read-only endpoint."""
    folder = corpora / "sparql-protocol"
    manifest = rdflib.Graph().parse(folder / "manifest.ttl", publicID="http://example.org/")
    mf, ht = (
        rdflib.Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#"),
        rdflib.Namespace("http://www.w3.org/2011/http#"),
    )
    cnt = rdflib.Namespace("http://www.w3.org/2011/content#")
    files = {f"http://kasei.us/2009/09/sparql/data/{path.stem}.rdf": str(path) for path in folder.glob("*.nt")}
    with_their_graphs = f"""
from pathlib import Path
from evalgraph.store.contents import Catalog, Contents
Catalog.graphs = list(files := {files!r})
Contents.documents = lambda _, graph: [Path(files[graph]).read_bytes]"""
    Workspace.open(tmp_path / "s").add_expert({"t": ["c"]}, name="e")
    tests = [
        test for test in manifest.subjects(rdflib.RDF.type, mf.ProtocolTest) if "update" not in test.partition("#")[2]
    ]
    assert len(tests) == 20
    with serving(tmp_path / "s", before=with_their_graphs) as server:
        for test in tests:
            steps = list(manifest.items(manifest.value(test, mf.action / ht.requests)))
            assert steps, test
            for step in steps:
                listed = manifest.value(step, ht.headers)
                headers = {
                    str(manifest.value(h, ht.fieldName)): str(manifest.value(h, ht.fieldValue))
                    for h in (manifest.items(listed) if listed else [])
                }
                body = manifest.value(step, ht.body)
                content = body and str(manifest.value(body, cnt.chars)).encode(
                    manifest.value(body, cnt.characterEncoding)
                )
                path = manifest.value(step, ht.absolutePath).replace("/sparql/", "/sparql", 1)
                response = server.request(
                    str(manifest.value(step, ht.methodName)), path, headers=headers, content=content
                )
                expected = manifest.value(step, ht.resp)
                assert any(
                    status.endswith(f"{response.status_code // 100}xx")
                    for status in manifest.objects(expected, mf.expectedStatus)
                ), test
                kind, media_type = (
                    str(manifest.value(expected, mf.expectedFormat)),
                    response.headers["content-type"].partition(";")[0],
                )
                if kind == "RDF":
                    rdflib.Graph().parse(data=response.content, format=media_type)
                elif kind in ("boolean", "tabular"):
                    assert ("boolean" if kind == "boolean" else "results") in response.json(), test
                if (truth := manifest.value(expected, mf.expectedBoolean)) is not None:
                    assert response.json()["boolean"] is truth.toPython(), test


@pytest.mark.parametrize("token", [None, False])
def test_beyond_loopback_a_token_is_made_unless_declined(token, example_store, monkeypatch, caplog):
    """The socket is bound to loopback whatever the host says, and the application is asked directly."""
    listening, applications = socket.create_server, []
    monkeypatch.setattr(socket, "create_server", lambda _, **options: listening(("127.0.0.1", 0)))
    monkeypatch.setattr("uvicorn.Server.run", lambda server, sockets: applications.append(server.config.app))
    Workspace.open(example_store).serve("0.0.0.0", token=token)
    with TestClient(applications[0]) as client:
        assert client.get("/shapes.ttl").status_code == (200 if token is False else 401)
        if token is None:
            assert client.get("/shapes.ttl?token=wrong").status_code == 401
            assert client.get("/shapes.ttl" + re.search(r"\?token=\S+", caplog.text)[0]).status_code == 200
            assert client.get("/vocabulary.ttl").status_code == 200
