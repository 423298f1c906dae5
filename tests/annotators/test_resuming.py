"""No answer is lost, asked for twice, or mixed with another annotator's."""

import json
import random
import signal
import subprocess
import sys
import threading
from collections import Counter
from functools import partial

import pytest
import stand_ins
from repetitions import times
from stand_ins import lines_of

from evalgraph import InputError, Workspace

TEXTS = {f"t{n}": f"C{n}" for n in range(8)}


class Tagger:
    """Takes a text's words for its concept."""

    def __init__(self, output):
        self.output, self.asked, self.errors = output, [], {}

    def __call__(self, words, **parameters):
        self.asked.append(words)
        if words in self.errors:
            raise self.errors[words]
        return [words]

    def annotate(self, texts=TEXTS, **options):
        self.asked.clear()
        Workspace.memory().annotate(self, texts=texts, output=self.output, **options)
        return self.asked


@pytest.fixture
def tagger(output):
    return Tagger(output)


def test_only_what_is_missing_failed_or_reworded_is_asked(tagger, output):
    tagger.errors = {"C1": ValueError(), "C6": KeyboardInterrupt()}
    with pytest.raises(KeyboardInterrupt):
        tagger.annotate()
    with pytest.raises(InputError, match="3 of 8 texts failed"):
        Workspace.memory().run(output, experts=gold_beside(output))
    tagger.errors, first = {}, lines_of(output)["t0"]
    assert tagger.annotate(TEXTS | {"t3": "C33", "t8": "C8"}) == ["C33", "C6", "C7", "C8", "C1"]
    assert lines_of(output)["t0"] == first and output.read_text().count("\n") == 9
    assert tagger.annotate({"t0": "C0"}) == [] and len(lines_of(output)) == 9


def gold_beside(output):
    gold = output.parent.parent / "gold.csv"
    gold.write_text("text,concept\n" + "".join(f"{text},{concept}\n" for text, concept in TEXTS.items()))
    return gold


def test_an_answer_outlasts_a_failed_run_on_other_words(tagger):
    tagger.annotate()
    tagger.errors = {"wrong": ValueError()}
    with pytest.raises(InputError):
        tagger.annotate(dict.fromkeys(TEXTS, "wrong"))
    assert tagger.annotate() == []


def test_texts_that_always_fail_do_not_hold_up_the_others(tagger, output):
    tagger.errors = {f"C{n}": ValueError() for n in range(5)}
    for message in ("stopped since no call succeeded", "5 of 8 texts failed"):
        with pytest.raises(InputError, match=message):
            tagger.annotate()
    assert lines_of(output)["t7"]["concepts"] == ["C7"]


def test_it_stops_when_calls_keep_failing(tagger):
    tagger.errors = {"down": ValueError("gone")}
    with pytest.raises(InputError, match="stopped after 8 answers.*gone"):
        tagger.annotate(TEXTS | {f"u{n}": "down" for n in range(99)})
    assert len(tagger.asked) == 8 + 25


def test_a_file_cut_at_any_byte_of_the_last_answer_is_continued(tagger, output):
    texts, tagger.errors = {"t0": "C0", "t1": "é1", "t2": "é2", "t3": "C3"}, {"C3": KeyboardInterrupt()}
    with pytest.raises(KeyboardInterrupt):
        tagger.annotate(texts)
    whole, tagger.errors = output.read_bytes(), {}
    for cut in range(1, times(12, len(whole.splitlines()[-1]))):
        output.write_bytes(whole[:-cut])
        assert tagger.annotate(texts) == ["é2", "C3"][cut == 1 :]
        assert [line["concepts"] for line in lines_of(output).values()] == [[words] for words in texts.values()]


def test_another_annotator_or_other_parameters_are_refused(tagger, output):
    tagger.annotate(param={"prompt": "a" * 999})
    before = output.read_bytes()
    for call in (
        lambda: tagger.annotate(param={"prompt": "a" * 999 + "b"}),
        tagger.annotate,
        lambda: Workspace.memory().annotate(lambda words: [], texts=TEXTS, output=output),
    ):
        with pytest.raises(InputError, match="was begun by python:.*Tagger with the parameters"):
            call()
    assert output.read_bytes() == before


def test_a_run_without_any_answer_begins_nothing(tagger, output):
    with pytest.raises(InputError, match="no call succeeded"):
        Workspace.memory().annotate(lambda words: 1 / 0, texts=TEXTS, output=output)
    assert len(tagger.annotate()) == 8


def edited(answer, failing=None):
    return lambda words: 1 / 0 if words == failing else [answer]


def concepts_in(output):
    return "".join(line["concepts"][0] for line in lines_of(output).values())


@pytest.mark.parametrize(("choice", "expected"), [(0, "aaaaabaa"), (1, "bbbbbbbb")])
def test_an_edited_function_is_a_question(choice, expected, output):
    annotate = partial(Workspace.memory().annotate, texts=TEXTS, output=output)
    with pytest.raises(InputError, match="1 of 8 texts failed"):
        annotate(edited("a", failing="C5"))
    before = output.read_bytes()
    with pytest.raises(InputError, match="changed since it gave 7 answers") as asked:
        annotate(edited("b"))
    assert output.read_bytes() == before
    keywords = asked.value.questions[0].answers[choice].keywords
    annotate(edited("b"), **keywords)
    assert concepts_in(output) == expected
    with pytest.raises(InputError, match="changed since"):  # An answer holds for one edit, and not for the next.
        annotate(edited("c"), **keywords if choice == 0 else {})


def test_an_edit_during_again_is_a_question_too(output):
    annotate = partial(Workspace.memory().annotate, texts=TEXTS, output=output, again=True)
    annotate(edited("a"))
    with pytest.raises(InputError, match="is unchanged"):
        annotate(edited("b", failing="C5"))
    with pytest.raises(InputError, match="7 answers.*If not, delete") as asked:
        annotate(edited("c"))
    annotate(edited("c"), **asked.value.questions[0].answers[0].keywords)
    assert concepts_in(output) == "bbbbbcbb"


@pytest.mark.parametrize(
    "code",
    [
        "from helping import find\ndef tag(words): return find(words)",
        "import helping\ndef tag(words): return helping.find(words)",
        "from helping import Model\nmodel = Model()\ndef tag(words): return model.run(words)",
        "from helping import Model\ndef tag(words): return Model().run(words)",
    ],
)
def test_an_edit_of_the_users_other_code_counts_but_a_comment_does_not(code, module, write, output, monkeypatch):
    def annotate(helping):
        monkeypatch.delitem(sys.modules, "helping", raising=False)
        write("helping.py", helping)
        module(code)
        Workspace.memory().annotate("python:tagger:tag", texts=TEXTS, output=output)

    monkeypatch.chdir(output.parent.parent)
    helping = "def find(words): return ['C1']\nclass Model:\n    def run(self, words): return ['C1']\n"
    annotate(helping)
    annotate("# A remark.\n" + helping)
    with pytest.raises(InputError, match="changed since"):
        annotate(helping.replace("C1", "C2"))


def test_again_keeps_the_file_whole_until_the_new_one_is(tagger, output):
    tagger.annotate()
    output.chmod(0o600)
    before = output.read_bytes()
    for error, raised in ((KeyboardInterrupt(), KeyboardInterrupt), (ValueError(), InputError)):
        tagger.errors = {"C5": error}
        with pytest.raises(raised):
            tagger.annotate(again=True, param="a=1")
        assert output.read_bytes() == before and list(output.parent.glob("[!.]*")) == [output]
    tagger.errors = {}
    with pytest.raises(InputError, match="was begun by"):
        tagger.annotate(again=True)
    assert tagger.annotate(again=True, param="a=1") == ["C5"]
    assert lines_of(output)["t0"]["params"] == {"a": 1} and output.stat().st_mode & 0o777 == 0o600
    assert len(tagger.annotate(again=True)) == 8
    with pytest.raises(InputError, match="7 other texts.*would lose"):
        tagger.annotate({"t0": "C0"}, again=True)


@pytest.mark.parametrize("again", [False, True])
def test_no_other_file_is_written_over(again, tagger, write):
    tagger.output = write("mine.jsonl", content := '{"text_id": "t0", "concepts": ["C1"]}\n')
    with pytest.raises(InputError, match="not a file that `annotate` wrote"):
        tagger.annotate(again=again)
    assert tagger.output.read_text() == content


def test_two_runs_do_not_share_a_file(tagger, output):
    with pytest.raises(InputError, match="Another `annotate` is writing"):
        Workspace.memory().annotate(lambda words: tagger.annotate(), texts=TEXTS, output=output)


def test_random_kills(mock_server, write, output):
    """Each kill comes at a random time after a random call, or during the start."""
    kills, workers, chance = times(2, 50), 4, random.Random(0)
    texts = {f"t{n}": f"{n} " + " ".join(chance.choices(["fever", "cough", "no"], k=3)) for n in range(40 * kills)}
    asked, progress, settled = Counter(), threading.Semaphore(0), {}

    def reply(request):
        if words := stand_ins.form_of(request).get("text"):
            asked[words] += 1
        progress.release()
        return stand_ins.spotlight(request)

    annotator = f"spotlight:{mock_server(reply).url}"
    line = ["annotate", annotator, "--texts", write("texts.json", json.dumps(texts)), "-o", output, "--workers", "4"]
    for number in range(kills):
        while progress.acquire(blocking=False):
            pass
        process = subprocess.Popen([sys.executable, "-m", "evalgraph", *line], stderr=subprocess.DEVNULL)
        if number % 5 == 4:
            progress.acquire(timeout=chance.uniform(0.3, 1.5))
        else:
            for _ in range(chance.randint(1, 10)):
                assert progress.acquire(timeout=60) or process.poll() == 0
            threading.Event().wait(chance.uniform(0, 0.003))
        process.send_signal(signal.SIGINT if number % 2 else signal.SIGKILL)
        process.wait()
        if output.exists():
            lines = [json.loads(one) for one in output.read_text().split("\n")[:-1]]
            saved = {texts[one["text_id"]] for one in lines if "concepts" in one}
            # Whatever was saved by an earlier kill has not been asked since.
            assert all(asked[words] == count for words, count in settled.items()) and saved >= settled.keys()
            settled = {words: asked[words] for words in saved}
    Workspace.memory().annotate(annotator, texts=texts, output=output, workers=workers)
    assert asked.total() - len(texts) <= kills * workers
    assert output.read_text().count("\n") == len(texts)
    assert {text: [one["words"] for one in line["concepts"]] for text, line in lines_of(output).items()} == {
        text: [word for word in words.split()[1:] if word != "no"] for text, words in texts.items()
    }
