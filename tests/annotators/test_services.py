"""Each service against its stand-in, which also refuses, hangs, limits the rate and cuts answers off."""

import socket
import threading
import time
from itertools import count
from types import SimpleNamespace

import httpx
import pytest
import stand_ins
from stand_ins import KEY, SERVICES, TERMS, lines_of

from evalgraph import InputError, Workspace
from evalgraph.annotators.annotator import RateLimit
from evalgraph.annotators.pace import Pace
from evalgraph.annotators.refusals import rate_limit_in

TEXTS = {"t1": '🤒 "fever" &text=x\\ and\r\ncough', "t2": "All is well.", "t3": "fever, fever"}
# By counting the characters above.
MENTIONS = [("t1", "fever", 3, 8), ("t1", "cough", 24, 29), ("t3", "fever", 0, 5), ("t3", "fever", 7, 12)]
every_service = pytest.mark.parametrize("kind", SERVICES)


@pytest.fixture
def ask(mock_server, output, monkeypatch):
    """Annotates through a stand-in. `fault(request, number, answer)` may give another answer in place of its own."""
    monkeypatch.setenv("EVALGRAPH_BIOPORTAL_TOKEN", KEY)

    def ask(kind, fault=lambda *_: None, texts=TEXTS, **options):
        (service, path), numbers = SERVICES[kind], count()

        def reply(request):
            answer = service(request)
            return fault(request, next(numbers), answer) or answer

        ask.server = mock_server(reply)
        Workspace.memory().annotate(f"{kind}:{ask.server.url}{path}", texts=texts, output=output, **options)
        return lines_of(output)

    return ask


def concepts(lines):
    return {text: {one["concept"] for one in line["concepts"]} for text, line in lines.items()}


EXPECTED = {"t1": set(TERMS.values()), "t2": set(), "t3": {TERMS["fever"]}}


@every_service
def test_the_answers_are_read_with_no_option(kind, ask, output):
    assert concepts(ask(kind, workers=2)) == EXPECTED
    gold = [{"text": text, "concept": TERMS[term], "start": start, "end": end} for text, term, start, end in MENTIONS]
    study = Workspace.memory()
    study.add_texts(TEXTS)
    study.add_expert(gold, name="gold")
    study.add_algorithm(output)
    counts = study.evaluate(level="text" if kind == "annif" else "mention").counts()
    assert counts.select("tp", "fp", "fn").row(0) == (3 if kind == "annif" else 4, 0, 0)


FAULTS = {
    "busy": lambda status, headers, body: (503, {}, b"busy"),
    "limited": lambda *_: stand_ins.throttled(0.01),
    "limited without a word": lambda *_: (429, {}, b""),
    "broken off": lambda status, headers, body: (200, {"Content-Length": len(body)}, body[:-9]),
    "cut off": lambda status, headers, body: (200, headers, body[:-9]),
    "empty": lambda *_: (200, {}, b""),
}


@every_service
@pytest.mark.parametrize("fault", ["busy", "limited", "limited without a word", "broken off", "cut off"])
def test_what_may_pass_is_tried_again(kind, fault, ask):
    assert concepts(ask(kind, lambda _, number, answer: number in (0, 2) and FAULTS[fault](*answer))) == EXPECTED


LASTING = FAULTS | {
    "refused": lambda *_: (400, {}, b"no"),
    "a page": lambda *_: (200, {}, b"<html><b>Log in</b></html>"),
    "an error": lambda *_: stand_ins.as_json({"errors": ["down"]}),
    "partial": lambda status, headers, body: (206, headers, body),
    "used up": lambda *_: (429, {"Retry-After": 86_400}, b"quota"),
}


@every_service
@pytest.mark.parametrize("fault", [one for one in LASTING if one != "limited"])
def test_a_lasting_fault_is_never_an_answer(kind, fault, ask, output):
    with pytest.raises(InputError, match="no call succeeded"):
        ask(kind, lambda *given: LASTING[fault](*given[2]), {"t1": "fever"})
    assert "concepts" not in lines_of(output)["t1"]


@every_service
def test_a_text_that_hangs_fails_alone(kind, ask, output, monkeypatch):
    monkeypatch.setattr("evalgraph.annotators.loop.RETRY_DELAYS", ())
    monkeypatch.setattr("evalgraph.annotators.loop._RETRIES_AT_FIRST", 0)
    ended = threading.Event()
    try:
        with pytest.raises(InputError, match="no whole answer came in 0.2 seconds"):
            ask(kind, lambda request, *_: b"well" in request.body and not ended.wait(), timeout=0.2)
    finally:
        ended.set()
    assert "failure" in lines_of(output)["t2"]


def test_annif_gets_batches_and_one_bad_text_fails_alone(ask, output):
    texts = {f"t{n}": "bad" if n == 65 else "fever cough" for n in range(70)}
    with pytest.raises(InputError, match="1 of 70 texts failed. The first was 't65': status 413"):
        ask("annif", lambda request, *_: b"bad" in request.body and (413, {}, b""), texts, param="limit=1")
    assert [request.body.count(b"document_id") for request in ask.server.requests] == [32, 32, 6, *[1] * 6]
    assert lines_of(output)["t69"]["concepts"] == [{"concept": TERMS["fever"], "score": 0.5}]


def test_the_first_few_failures_stop_it(ask):
    with pytest.raises(InputError, match="no call succeeded. The first was 't0': status 400: first"):
        ask("spotlight", lambda _, n, __: (400, {}, b"later" if n else b"first"), {f"t{n}": "a" for n in range(99)})
    assert len(ask.server.requests) == 5


def test_a_closed_port_is_named(output):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="cannot be reached"):
            Workspace.memory().annotate(f"nif:http://127.0.0.1:{unheard.getsockname()[1]}", texts=TEXTS, output=output)


@every_service
def test_texts_go_only_to_the_address_given(kind, ask, mock_server, monkeypatch):
    elsewhere = mock_server(SERVICES[kind][0])
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, elsewhere.url)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(InputError, match="redirects to .* which is not followed"):
        ask(kind, lambda *_: (307, {"Location": elsewhere.url}, b""))
    assert ask.server.requests and not elsewhere.requests
    assert (KEY in str(ask.server.requests[0].headers)) == (kind == "bioportal")


def test_an_echoed_key_reaches_no_file_or_message(ask, output, monkeypatch):
    monkeypatch.setenv("EVALGRAPH_BIOPORTAL_TOKEN", "a-wrong-one")
    with pytest.raises(InputError, match="status 401 .*EVALGRAPH_BIOPORTAL_TOKEN") as caught:
        ask("bioportal")
    assert "a-wrong" not in str(caught.value) + output.read_text()


@pytest.mark.parametrize(
    ("annotator", "param", "message"),
    [
        ("bioportal:http://me:hush@127.0.0.1:1/", (), "must not hold credentials"),
        ("bioportal:http://127.0.0.1:1/?apikey=hush", (), "holds a key"),
        ("bioportal:http://127.0.0.1:1/", "apikey=hush", "holds a key"),
        ("spotlight:http://127.0.0.1:1/", "url=hush", "cannot be given"),
        ("annif:http://127.0.0.1:1/v1/projects/p", "limt=5", "it takes limit"),
        ("annif:http://127.0.0.1:1/v1", (), "a project's URL"),
        ("nif:file:///hush", (), "starting with http"),
        ("nif:", (), "starting with http"),
        ("http://127.0.0.1:1/hush", (), "must be python:MODULE:FUNCTION, or"),
        ("nif:http://127.0.0.1:1/", "hush", "KEY=VALUE"),
    ],
)
def test_what_is_refused_before_any_call(annotator, param, message, output):
    with pytest.raises(InputError, match=message) as caught:
        Workspace.memory().annotate(annotator, texts=TEXTS, output=output, param=param)
    assert "hush" not in str(caught.value) and not output.parent.exists()


def test_parameters_reach_the_service(ask):
    ask("bioportal", param={"ontologies": ["NCIT", "HP"], "longest_only": True}, texts={"t1": "fever", "t2": " "})
    (request,) = ask.server.requests
    assert stand_ins.form_of(request).items() >= {"ontologies": "NCIT,HP", "longest_only": "true"}.items()


def test_after_a_refusal_the_calls_keep_to_the_stated_rate(monkeypatch):
    clock = SimpleNamespace(now=0.0, is_set=lambda: False, monotonic=lambda: clock.now)
    clock.wait = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr("evalgraph.annotators.pace.time", clock)
    pace, turns = Pace(clock), []
    pace.refused(rate_limit_in({"ratelimit-limit": "4", "ratelimit-reset": "1"}))
    for number in range(5):
        pace.wait_for_turn()
        turns.append(clock.now)
        pace.answered(RateLimit(10) if number == 3 else None)
    assert turns == [1, 1.25, 1.5, 1.75, 11.75]


@pytest.mark.parametrize(
    ("written", "seconds"),
    [("7", 7), ("Thu, 01 Jan 2015 00:00:00 GMT", 0), ("1400000000", 0), ("soon", None), ("nan", None)],
)
def test_retry_after(written, seconds):
    assert rate_limit_in({"retry-after": written}).seconds == seconds


def test_making_the_client_is_not_timed(ask, monkeypatch):
    clock, client = SimpleNamespace(now=0.0, perf_counter=lambda: clock.now, monotonic=time.monotonic), httpx.Client

    def slow_client(**options):
        clock.now += 100
        return client(**options)

    monkeypatch.setattr("evalgraph.annotators.service.time", clock)
    monkeypatch.setattr("httpx.Client", slow_client)
    assert [line["seconds"] for line in ask("spotlight").values()] == [0, 0, 0]
