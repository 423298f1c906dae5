"""The served pages in a browser, and what `serve` refuses before it listens."""

import csv
import io
import json
import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect
from serving import serving
from studies import ROOT, study_of, write_file

from evalgraph import InputError, Workspace

BASE = "http://example.org/"
THESAURUS = f"""@prefix : <{BASE}> . @prefix s: <http://www.w3.org/2004/02/skos/core#> .
:top a s:Concept ; s:prefLabel "Animal"@en, "Tier"@de .
:cat a s:Concept ; s:prefLabel "Cat"@en, "Katze"@de ; s:broader :top .
:dog a s:Concept ; s:prefLabel "Dog"@en, "Hund"@de ; s:broader :top .
"""
GOLD = {f"t{number}": [f"{BASE}cat"] for number in range(450)}
PICKS = {text: {f"{BASE}dog": 0.9, f"{BASE}cat": 0.8 if number < 20 else 0.1} for number, text in enumerate(GOLD)}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    study = Workspace.open(folder / "s")
    with study._backend.transaction():
        study.add_thesaurus(write_file(folder, "t.ttl", THESAURUS), language="de")
        study_of({"e": GOLD}, {"x": PICKS}, workspace=study).add_texts({"t30": "<b>A cat</b> sat."})
    return folder / "s"


@pytest.fixture(scope="module")
def server(store):
    with serving(store, "--threshold", "0.5", "--rank-by", "recall@2") as running:
        yield running


@pytest.fixture
def visit(server, window):
    page = window.new_page()
    yield lambda path: (page.goto(f"{server.base_url}{path}"), page)[1]
    page.close()


def test_a_texts_page_agrees_with_errors_under_the_protocol(visit):
    page = visit("/resource?iri=urn:evalgraph:text:t30")
    expect(page.locator(".passage")).to_have_text("<b>A cat</b> sat.")
    expect(page.locator("#gold tbody tr")).to_have_text([re.compile("Katze")])
    expect(page.locator("#outcomes tbody tr")).to_have_text(
        [re.compile("false alarmHund.*siblingKatze"), re.compile("missKatze")]
    )
    expect(visit("/resource?iri=urn:evalgraph:text:t3").locator("#outcomes tbody tr").first).to_contain_text("hitKatze")


@pytest.mark.long
def test_a_concepts_page_has_its_relatives_and_pages_through_all_its_texts(visit):
    page = visit(f"/resource?iri={BASE}top")
    expect(page.locator("#children tbody a")).to_have_text(["Katze", "Hund"])
    page.click("#children >> text=Katze")
    expect(page.locator("h1")).to_have_text("Katze")
    expect(page.locator("#parents tbody a")).to_have_text(["Tier"])
    expect(page.locator("#found tbody tr")).to_have_count(20)
    expect(page.locator("#wrong")).to_contain_text("None.")
    for part, due in (("missed", list(GOLD)[20:]), ("concept", [*GOLD, *GOLD])):
        seen = page.locator(f"#{part} tbody td:first-child").all_text_contents()
        while (turn := page.locator(f"#{part} a[rel=next]")).count():
            visit("/" + turn.get_attribute("href"))
            seen += page.locator(f"#{part} tbody td:first-child").all_text_contents()
        assert sorted(seen) == sorted(due)


def test_the_query_page_offers_downloads_and_points_at_a_mistake(visit):
    page, files = visit("/query?saved=frequent-gold-concepts"), {}
    expect(page.locator("#answer tbody td")).to_have_text(["Katze cat", "Katze", "450"])
    for kind in ("CSV", "TSV", "JSON"):
        with page.expect_download() as download:
            page.get_by_role("link", name=kind, exact=True).click()
        files[kind] = download.value.path().read_text()
    assert list(csv.reader(io.StringIO(files["CSV"]))) == [
        ["concept", "label", "texts"],
        [f"{BASE}cat", "Katze", "450"],
    ]
    assert files["TSV"].startswith("?concept\t")
    assert json.loads(files["JSON"])["results"]["bindings"][0]["texts"]["value"] == "450"

    page.fill("textarea", "SELECT * {\n  ?s ?p ?o .\n  FILTR(?s)\n}")
    page.click("text=Run")
    expect(page.get_by_role("alert")).to_have_text(
        "The query cannot be run: line 3, column 3: 'FILTR' is not expected here."
    )
    assert page.text_content("#answer pre") == "  FILTR(?s)\n  ^"


def test_a_saved_query_answers_under_the_protocol_and_says_on_which_graphs(visit, server):
    page = visit("/query?saved=ranking")
    scored = ["1", "x", "micro recall@2", "0.0444", "0.0435", "20", "450", "430"]
    expect(page.locator("#answer tbody td")).to_have_text(scored)
    page.fill("textarea", page.input_value("textarea") + "LIMIT 1")
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#answer h2")).to_have_text("Answer")
    expect(page.locator("#graphs")).to_contain_text(re.compile("scored graphs.*threshold 0.5.*recall@2"))
    download = server.get("/" + page.get_by_role("link", name="CSV").get_attribute("href"))
    assert download.text.splitlines()[1] == f"1,x,micro recall@2,{20 / 450},{40 / 920},20,450,430"
    page.fill("textarea", (ROOT / "queries/ranking.rq").read_text())
    page.get_by_label("the store's own graphs").check()
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#graphs")).to_contain_text("store's own graphs, without the report's protocol")
    expect(page.locator("#answer tbody td")).to_have_text(["x", "0.6667", "450", "450", "0"])
    assert server.ask(page.input_value("textarea"), "text/csv").text.split()[1].endswith(",450,450,0")


@pytest.fixture(scope="module")
def with_failure(tmp_path_factory):
    folder = tmp_path_factory.mktemp("failed")
    parents = write_file(folder, "t.csv", "id,parents\nR,\nA,R\nB,R\na,A\nb,B\n")
    picks = {"x": {"t": {"b": 0.9, "a": 0.1}}}
    study = study_of({"e": {"t": ["a"], "u": ["b"]}}, picks, parents, Workspace.open(folder / "s"))
    about = {"annotator": "python:m:f", "words_checksum": "0"}
    answers = [{"text_id": "t", "concepts": {"b": 0.5}}, {"text_id": "u", "failure": "busy"}]
    study.add_algorithm(write_file(folder, "a.jsonl", "\n".join(json.dumps(one | about) for one in answers)), name="猫")
    with serving(folder / "s", "--rank-by", "f1@1", "--failed", "ignore") as server:
        yield server


def test_a_concepts_page_holds_the_rankings_cut_and_names_what_is_nearest(with_failure):
    page = with_failure.get("/resource?iri=urn:evalgraph:concept:a", headers={"Accept": "text/html"}).text
    found, missed = (re.search(f'(?s)id="{part}".*?</section>', page)[0] for part in ("found", "missed"))
    assert "None." in found
    assert "concept%3Ab" in missed


def test_an_answer_tells_of_failed_texts(with_failure, server):
    assert '"\\u732b failed on 1 text.' in with_failure.ask("ASK {}").headers["Warning"]
    assert "猫 failed on 1 text." in with_failure.get("/query?query=ASK{}").text
    assert "Those texts were left out" in with_failure.get("/query?saved=ranking").text
    assert "Warning" not in server.ask("ASK {}").headers


def test_an_error_page_leads_back_and_the_box_finds_texts_and_concepts(visit, server):
    page = visit("/no/such/page")
    expect(page.get_by_role("alert")).to_have_text("There is no page at this address.")
    assert server.get("/no/such/page").text == "Not Found\n"
    for words, heading in (("<b>(", "Find “<b>(”"), ("CAT ", "Katze")):
        page.get_by_role("searchbox").fill(words)
        page.get_by_role("searchbox").press("Enter")
        expect(page.locator("h1")).to_have_text(heading)
    expect(visit("/find?q=t30").locator("#texts tbody a").first).to_have_text("t30")
    with visit("/query").expect_download() as download:
        page.get_by_role("link", name="expert e").click()
    assert download.value.suggested_filename == "expert-e.ttl"
    assert download.value.path().read_text().startswith(("<urn:", "@prefix"))


def test_format_goes_before_the_accept_header(server):
    def ask(query, words):
        return server.get(f"/sparql?query={quote(query)}&{words}", headers={"Accept": "text/html,*/*;q=0.8"})

    table, graph = 'SELECT ("=1+1" AS ?x) (-2 AS ?y) {}', "CONSTRUCT { <a:s> <a:p> 1 } {}"
    assert ask(table, "format=CSV").text.split() == ["x,y", "=1+1,-2"]
    assert ask(table, "format=csv&spreadsheet").text.split() == ["x,y", "'=1+1,-2"]
    assert ask(graph, "format=nt").headers["content-type"] == "application/n-triples"
    assert ask(graph, "format=application/ld+json").headers["content-type"] == "application/ld+json"
    assert [ask(graph, "format=csv").status_code, ask(table, "format=xls").status_code] == [406, 400]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELCT * { ?s ?p ?o }", "line 1, column 1: 'SELCT' is not"),
        ("SELECT * { # }\n ?s ?p 'ä }'\r\n ?a ?b ?c }", "line 3, column 2: '\\?a' is not"),
        ("SELECT * {\n ?s foo:bar ?o }", "line 2, column 5: the prefix foo: is not declared"),
        ("SELECT * { ?s ?p ?o\n", "line 1, column 20: the query ends too early"),
        ("SELECT ?x { ?s ?p ?o } GROUP BY ?s", "line 1, column 8: \\?x is selected but not grouped"),
        (
            "SELECT ?s (COUNT(*) AS ?n) { ?s ?p ?o } LIMIT 3",
            "column 8: \\?s is selected but not grouped; add it to a GROUP",
        ),
        ("ASK { { SELECT ?s ?p (MAX(?o) AS ?n) { ?s ?p ?o } GROUP BY ?s } ?a ?b ?c }", "\\?p is selected but not"),
        ("SELECT ?s (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?s ORDER BY", "the query ends too early"),
        ("SELECT ?s (COUNT(*) AS ?n) { ?s ?p ?o } GRUP BY ?s", "'GRUP' is not expected"),
    ],
)
def test_a_syntax_error_is_placed_at_its_token(query, message):
    with pytest.raises(InputError, match=message):
        Workspace.memory().query(query)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--token", ""], "token is empty"),
        ([], "token is empty"),
        (["--token", "t", "--rank-by", "typo"], "no measure 'typo'"),
        (["--token", "t", "--gold", "typo"], "names no expert"),
        (["--token", "t", "--level", "mention"], "no spans"),
        (["--token", "t", "--cors", "example.org"], "no origin"),
    ],
)
def test_options_are_checked_before_it_listens(store, command, monkeypatch, options, message):
    monkeypatch.setenv("EVALGRAPH_TOKEN", "")
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("It listens."))
    assert message in command("serve", "--store", store, *options, status=1).stderr
