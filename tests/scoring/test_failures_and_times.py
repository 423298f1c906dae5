"""What an annotator's failures and times become when a study is scored. The figures are counted by hand."""

import json
import shlex

import pytest
from answering import counts_in, endings, offered

from evalgraph import EvalgraphWarning, InputError, Workspace

GOLD = "text,concept,split\nt1,C1,dev\nt2,C2,test\nt3,C3,test\nt4,C4,test\n"


def answers(*outcomes):
    """For each text, a concept and the seconds, or None for a failure."""
    about = {"annotator": "python:m:f", "words_checksum": "0"}
    return "".join(
        json.dumps(
            {"text_id": f"t{n}", **about}
            | ({"concepts": {one[0]: 0.5}, "seconds": one[1]} if one else {"failure": "busy"})
        )
        + "\n"
        for n, one in enumerate(outcomes, 1)
    )


@pytest.fixture
def files(write, quick_reports, quick_stores):
    write("gold.csv", GOLD)
    write("a.jsonl", answers(None, ("C2", 1), ("C3", 2), ("C9", 6)))
    write("b.jsonl", answers(("C1", 10), ("C2", 20), None, ("C4", 60)))
    write("c.csv", "text,concept\nt1,C1\nt2,C9\nt3,C3\nt4,C4\n")


@pytest.fixture
def study(files, tmp_path):
    study = Workspace.memory()
    study.add_expert(tmp_path / "gold.csv")
    study.add_texts(tmp_path / "gold.csv", name="texts")
    study.add_algorithm(tmp_path / "?.jsonl", tmp_path / "c.csv")
    return study


@pytest.fixture
def stored(files, command):
    command("add", "expert", "gold.csv")
    command("add", "algorithm", "a.jsonl", "b.jsonl", "c.csv")


AS_MISSED, LEFT_OUT = [(2, 1, 2), (3, 0, 1), (3, 1, 1)], [(1, 1, 1), (1, 1, 1), (2, 0, 0)]


@pytest.mark.parametrize(
    "line", ["run -e gold.csv a.jsonl b.jsonl c.csv", "counts", "counts --study s.toml", "query ranking"]
)
def test_each_answer_works_as_it_stands(line, stored, write):
    write("s.toml", 'expert = "gold.csv"\nalgorithm = ["a.jsonl", "b.jsonl", "c.csv"]')
    found = [(added, counts_in(done)) for done, added in endings([*line.split(), "--format", "json"])]
    assert found == [(["--failed", "count"], AS_MISSED), (["--failed", "ignore"], LEFT_OUT)]


def test_no_command_gives_a_figure_unasked(stored, command):
    lines = "counts|metrics|ranking|compare|curves|cutoffs|costs|errors|diff a b|table|methods|report|evaluate|review -o s.csv"
    for line in lines.split("|"):
        assert len(offered(command(*shlex.split(line), status=1).stderr)) == 1, line


def test_it_comes_with_the_readers_questions(files, command, write):
    write("d.csv", "text,concept,rx\nt1,C1,true\nt2,C2,false\nt3,C3,false\n")
    assert len(offered(command("run", "-e", "gold.csv", "a.jsonl", "d.csv", status=1).stderr)) == 2


def counts(evaluation):
    return evaluation.counts().sort("algorithm").select("tp", "fp", "fn").rows()


def test_only_failures_that_could_change_a_figure_are_asked_about(study):
    assert counts(study.evaluate(algorithms="c")) == [(3, 1, 1)]
    assert counts(study.evaluate(algorithms="a", where="split=test")) == [(2, 1, 1)]
    with pytest.raises(InputError, match="1 of 4 texts failed"):
        study.evaluate(algorithms="a", tune_on="split=dev")


def test_texts_that_are_left_out_are_stated_and_not_reused(study):
    alone, together = (study.evaluate(failed="ignore", algorithms=names) for names in ("a", None))
    assert alone.signature != together.signature
    assert "failed on 2 of 4 texts (a on 1 and b on 1). Those texts were left out for every" in together.methods()
    alone.save()
    assert counts(study.evaluate(failed="ignore"))[0] == (1, 1, 1)
    assert counts(study.evaluate(failed="ignore", algorithms="a")) == [(2, 1, 1)]


def test_an_experts_failure_is_no_empty_gold(files, command):
    line = ["run", "-e", "a.jsonl", "c.csv", "--format", "json"]
    assert [counts_in(done) for done, _ in endings(line)] == [[(1, 3, 2)], [(1, 2, 2)]]


@pytest.mark.parametrize(
    "options",
    [
        {"select": "{text: .text_id, concept: (.concepts // {} | keys[])}"},
        {"input_format": "json", "concept_column": "concepts", "unused": "*"},
        {"keep": "value=C*"},
    ],
)
def test_the_users_own_reading_hides_no_failure(options, study, tmp_path):
    study.add_algorithm(tmp_path / "a.jsonl", **options)
    with pytest.raises(InputError, match="1 of 4 texts failed"):
        study.evaluate(algorithms="a")
    assert study.evaluate(algorithms="a", failed="count").ranking().select("tp", "fn", "seconds").row(0) == (2, 2, 3)


def test_a_batchs_failed_rows_under_the_users_query(files, command, write):
    def row(text, content, reason="stop"):
        body = {"choices": [{"finish_reason": reason, "message": {"content": content}}]}
        return json.dumps({"custom_id": text, "response": {"status_code": 200, "body": body}})

    write("out.jsonl", "\n".join([row("t1", '{"yes": ["C1"], "no": []}'), row("t2", '{"yes": ["C2"]}', "length")]))
    query = "{text: .custom_id, concept: (.response.body.choices[0].message.content | fromjson.yes[])}"
    line = ["run", "-e", "gold.csv", "out.jsonl", "--select", query, "--format", "json"]
    assert [counts_in(done) for done, _ in endings(line)] == [[(1, 0, 3)], [(1, 0, 2)]]


def seconds(ranking):
    return dict(ranking.select("algorithm", "seconds").rows())


def test_the_ranking_has_the_mean_time_of_the_scored_texts(study):
    assert seconds(study.evaluate(failed="count").ranking()) == {"a": 3, "b": 30, "c": None}
    assert seconds(study.evaluate(failed="ignore").ranking()) == {"a": 3.5, "b": 40, "c": None}
    by_split = study.evaluate(failed="count").ranking(breakdown="split")
    assert seconds(by_split.filter(group="dev")) == {"a": None, "b": 10, "c": None}
    assert "seconds" not in study.evaluate(algorithms="c").ranking().columns


def test_repeats_have_the_mean_of_their_times(study, write, tmp_path):
    for seed, time in ((1, 2), (2, 4)):
        write(f"r-seed{seed}.jsonl", answers(*[("C1", time)] * 4))
    study.add_algorithm(tmp_path / "r-seed{repeat}.jsonl")
    assert seconds(study.evaluate(algorithms="r").ranking()) == {"r": 3}


def test_times_and_failures_outlast_a_new_thesaurus_export_and_import(study, write, tmp_path):
    study.add_thesaurus(write("voc.csv", "id,label\n" + "".join(f"C{n},c{n}\n" for n in range(10))))
    study.export(output=tmp_path / "whole.nq")
    copy = Workspace.memory()
    copy.restore(tmp_path / "whole.nq")
    assert seconds(copy.evaluate(failed="ignore").ranking()) == {"a": 3.5, "b": 40, "c": None}


def test_what_shows_the_bare_graphs_says_so(study):
    for call in (lambda: study.query("ASK {}"), lambda: study.export("a")):
        with pytest.warns(EvalgraphWarning, match="a failed on 1 text"):
            call()


def test_the_report_shows_the_times_and_the_failures(command, write, tmp_path):
    write("gold.csv", GOLD)
    write("a.jsonl", answers(None, ("C2", 1), ("C3", 2), ("C9", 6)))
    write("b.jsonl", answers(("C1", 10), ("C2", 20), ("C3", 30), ("C4", 60)))
    Workspace.memory().run("?.jsonl", experts="gold.csv", failed="count", output="report.html")
    page = (tmp_path / "report.html").read_text()
    for words in ("Seconds a text", 'data-chart="quality-time"', "a is the fastest: 3.000 seconds", "failed on 1 of 4"):
        assert words in page
    Workspace.memory().run("?.jsonl", experts="gold.csv", failed="count", output="brief.html", brief=True)
    assert "failed on 1 of 4" in (tmp_path / "brief.html").read_text()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (answers(("C1", 1)) * 2, "line 2: the text 't1' has a second answer"),
        (answers(("C1", -1)), "line 1: '-1' is no number of seconds"),
        (answers(None), "answered no text"),
        (answers(("C1", 1)) + '{"text_id": "t2"}\n', "line 2: a line must have"),
        (answers(("C1", 1), None, ("C2", 1))[:-9], "may be cut off"),
    ],
)
def test_a_damaged_file_is_refused(content, message, write):
    with pytest.raises(InputError, match=message):
        Workspace.memory().add_algorithm(write("a.jsonl", content))
