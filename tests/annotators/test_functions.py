"""Python functions as annotators, by `annotate` and by `add_algorithm`."""

import asyncio
import threading
from dataclasses import dataclass
from types import SimpleNamespace

import httpx
import numpy as np
import pytest
from stand_ins import lines_of

from evalgraph import EvalgraphWarning, InputError, Workspace

TEXTS = {"t1": "one", "t2": "two", "t3": "three"}


def annotate(function, output, texts=TEXTS, **options):
    Workspace.memory().annotate(function, texts=texts, output=output, **options)
    return lines_of(output)


@pytest.mark.parametrize(
    "value",
    [
        ["C1", "C2"],
        ("007", "250.10"),
        [17, 250.1],
        "C1|C2",
        {"C2", "C1"},
        {"C1": 0.9, "C2": 1e-7},
        {17: np.float32(0.5)},
        [("C1", 0.9), ("C2", 0.25)],
        np.array([0, 0.5, 1]),
        np.array(["C1", "C2"]),
        [{"concept": "C1", "score": 0.5, "start": 0, "end": 2}],
        [{"id": "C1", "span": [0, 2], "negated": True}, {"id": "C2", "span": [1, 2], "negated": False}],
        [(0, 2, "C1")],
    ],
)
def test_an_answer_is_read_as_a_mappings_value_is(value, output):
    answers = {"one": value, "two": [], "three": None}
    annotate(lambda words: answers[words], output)
    study = Workspace.memory()
    study.add_algorithm(output)
    study.add_algorithm({text: answers[words] for text, words in TEXTS.items()}, name="mapping")
    assert study.export("sys", shape="table").rows() == study.export("mapping", shape="table").rows() != []


@dataclass
class Mention:
    concept: str
    start: int


def generator(words):
    yield Mention(words, 0)


async def coroutine(words):
    await asyncio.sleep(0)
    return [Mention(words, 0)]


async def async_generator(words):
    yield Mention(words, 0)


@pytest.mark.parametrize("function", [generator, coroutine, async_generator, lambda words: coroutine(words)])
def test_kinds_of_function_also_within_a_running_loop(function, output):
    async def as_in_a_notebook():
        return annotate(function, output, workers=2, timeout=60)

    assert asyncio.run(as_in_a_notebook())["t2"]["concepts"] == [{"concept": "two", "start": 0}]


def test_an_answer_in_words_is_kept_whole(output):
    prose = 'Well:\n```json\n{"a": 1}\n```\u2028 – “Arbitration; and jurisdiction.” '
    assert annotate(lambda words: prose, output)["t1"]["concepts"] == prose


def test_as_many_calls_run_at_once_as_there_are_workers(output):
    together, threads = threading.Barrier(3, timeout=30), set()
    annotate(lambda words: [threads.add(threading.current_thread()), together.wait()][2:], output, workers=3)
    assert len(threads) == 3 and threading.current_thread() in threads


def test_a_call_that_hangs_fails(output):
    ended = threading.Event()
    with pytest.raises(InputError, match="no answer came in 0.1 seconds"):
        annotate(lambda words: [ended.wait()] if words == "two" else [], output, timeout=0.1)
    ended.set()


@pytest.mark.parametrize("error", [OSError("no quota"), {"error": "no quota"}, {"error": {"message": "no quota"}}])
def test_an_error_that_is_returned_is_a_failure(error, output):
    answers = {"one": {"error": 0.9}, "two": error, "three": {"concepts": ["C1"], "error": None}}
    with pytest.raises(InputError, match="1 of 3 texts failed. The first was 't2'.*no quota"):
        annotate(answers.get, output)


class ApiError(Exception):
    def __init__(self, status):
        self.response = SimpleNamespace(status_code=status, headers={"retry-after": "0"})


@pytest.mark.parametrize(
    ("error", "passes"),
    [
        (ConnectionError(), 1),
        (httpx.ReadError("cut off"), 1),
        (httpx.TooManyRedirects("a loop"), 0),
        (ApiError(429), 1),
        (ApiError(503), 1),
        (ApiError(400), 0),
        (KeyError(), 0),
        (SystemExit(), 0),
    ],
)
def test_only_what_may_pass_is_retried_and_only_the_last_try_is_timed(error, passes, output, monkeypatch):
    clock, calls = SimpleNamespace(now=0.0, perf_counter=lambda: clock.now), []
    monkeypatch.setattr("evalgraph.annotators.function.time", clock)

    def tag(words):
        calls.append(words)
        clock.now += 100 if len(calls) == 1 else 2
        if len(calls) == 1:
            raise error
        return []

    if not passes:
        with pytest.raises(InputError, match=f"1 of 3 texts failed.*{type(error).__name__} in test_functions.py, line"):
            annotate(tag, output)
    assert [line["seconds"] for line in annotate(tag, output).values()] == [2, 2, 2]
    assert len(calls) == 4


@pytest.mark.parametrize("value", [object(), {"C1": float("nan")}])
def test_what_no_file_can_hold_is_a_failure(value, output):
    with pytest.raises(InputError, match="it returned"):
        annotate(lambda words: value, output)


def test_a_key_that_a_function_quotes_is_hidden(output, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-0123456789/abcdef")

    def tag(words):
        if words == "one":
            raise ValueError("x" * 250 + key)
        return f"Your key is {key}."

    with pytest.raises(InputError) as caught:
        annotate(tag, output)
    assert "sk-" not in str(caught.value) + output.read_text()
    with pytest.raises(InputError, match="holds a key"):
        annotate(lambda words, login: [], output, param={"login": key})


def test_parameters_are_keywords(command, module, write, tmp_path):
    module("def tag(words, **given):\n    return repr(given)")
    line = ["annotate", "python:tagger:tag", "--texts", write("t.csv", "id,title,body\nt1,A,b\n"), "-o", "a.jsonl"]
    command(*line, *(f"--param={one}" for one in ("a=0.5", "b=1.10", "c=007", "d=true", "max_tokens=x=y")))
    assert eval(lines_of(tmp_path / "a.jsonl")["t1"]["concepts"]) == {
        "a": 0.5,
        "b": "1.10",
        "c": "007",
        "d": True,
        "max_tokens": "x=y",
    }


@pytest.mark.parametrize(
    ("code", "name", "message"),
    [
        ("", "tagger", "python:MODULE:FUNCTION"),
        ("", "tagger.py:tag", "name it without .py"),
        ("", "tagger:tag", "has no function tag"),
        ("\n1 / 0", "tagger:tag", "ZeroDivisionError in tagger.py, line 2"),
        ("def tag(): pass", "tagger:tag", "must take the words"),
    ],
)
def test_a_function_that_cannot_be_called(code, name, message, command, module, write):
    module(code)
    texts = write("t.csv", "id,body\nt1,b\n")
    assert message in command("annotate", f"python:{name}", "--texts", texts, "-o", "a.jsonl", status=1).stderr


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    study = Workspace.open(tmp_path / "store")
    study.add_texts(TEXTS)
    study.add_expert(((text, f"C{len(words)}") for text, words in TEXTS.items()), name="gold")
    return study


def counts(study, **protocol):
    return study.evaluate(**protocol).counts().select("tp", "fp", "fn").row(0)


def test_add_algorithm_scores_a_function_and_then_its_next_version(study, tmp_path):
    study.add_algorithm(lambda words: ["C3"], name="mine")
    assert counts(study) == (2, 1, 1)
    study.add_algorithm(lambda words, letter: [f"{letter}{len(words)}"], name="mine", param={"letter": "C"}, workers=2)
    assert counts(study) == (3, 0, 0)
    assert not list((tmp_path / "cache").rglob("*.jsonl"))


def test_add_algorithm_loses_no_answer_to_a_failure_or_ctrl_c(study):
    errors, asked = [None, ValueError(), KeyboardInterrupt(), None, ValueError(), None], []

    def tag(words):
        asked.append(words)
        if error := errors.pop(0):
            raise error
        return [f"C{len(words)}"]

    with pytest.raises(KeyboardInterrupt):
        study.add_algorithm(tag, name="mine")
    with pytest.warns(EvalgraphWarning, match="1 of 3 texts failed|keeps 1 answer"):
        study.add_algorithm(tag, name="mine")
    with pytest.raises(InputError, match="repeat the call of `add_algorithm`"):
        study.evaluate()
    study.add_algorithm(tag, name="mine")
    assert asked == ["one", "two", "three", "three", "two", "two"]
    assert counts(study) == (3, 0, 0)


@pytest.mark.parametrize(("choice", "expected"), [(0, (2, 0, 1)), (1, (0, 2, 3))])
def test_an_edited_function_inherits_answers_only_if_told_to(choice, expected, study):
    known = {"one": ["C3"], "two": ["C3"]}

    def tag(words):
        return known[words]

    study.add_algorithm(tag, name="mine")
    known["one"][0] = known["two"][0] = "C9"
    with pytest.raises(InputError, match="mine: the function or its data have changed") as asked:
        study.add_algorithm(tag, name="mine")
    study.add_algorithm(tag, name="mine", **asked.value.questions[0].answers[choice].keywords)
    assert counts(study, failed="count") == expected


def test_generators_are_inputs(study, write):
    study.add_algorithm(((text, ["C3"]) for text in TEXTS), name="pairs")
    assert counts(study) == (2, 1, 1)
    folder = write("runs/a.csv", "text,concept\nt1,C3\n").parent
    evaluation = Workspace.memory().run(folder.glob("*.csv"), experts=write("gold.csv", "text,concept\nt1,C3\n"))
    assert evaluation.counts()["tp"].to_list() == [1]


def test_what_add_algorithm_refuses(study):
    for call, message in [
        (lambda: study.add_algorithm(len), "pass name="),
        (lambda: study.add_algorithm({"t1": ["C3"]}, name="a", workers=2), "workers is about calling a function"),
        (lambda: Workspace.memory().add_algorithm(len, name="a"), "no texts"),
        (lambda: study.run(lambda words: 1 / 0, experts={"t1": ["C3"]}), "pass name=|cannot be read"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
