"""Every option of every command changes what comes out, or is refused."""

import copy
import random
import shlex
import shutil
from functools import cache
from pathlib import Path
from unittest.mock import MagicMock

import click
import pytest
from click.testing import CliRunner
from repetitions import times
from studies import write_file

from evalgraph import Workspace
from evalgraph.cli import cli

# A value that matters to the study below, for each option that takes one.
VALUES = dict(
    line.split(" ", 1)
    for line in """--gold e0;--level mention;--match overlap;--slack 1;--unlinked count;--several any;--within A;--min-grade 2;--where split=test
--threshold 0.6;--top 1;--tune-on split=dev;--tune top;--unknown ignore;--skipped shared;--root A;--concept-count 500
--convention cafa;--algorithm x-a;--training e0.csv;--information weights.csv;--study study.toml;--dataset none
--store other;--endpoint file:none;--update-url file:none;--graph-store-url file:none;--endpoint-timeout 5
--cluster none://;--format json;--rank-by recall;--average text;--seed 7;--measure f2;--by text;--breakdown split
--bins 2;--ratio 9;--settings settings.csv;--pattern {name}-{kind};--fail-below 1;--outcome fn;--kind sibling
--text t1;--concept a1;--output other.csv;--sample 2;--title Mine;--figures figures;--figure-format png
--templates none;--name renamed;--input-format pubtator;--sheet 2;--encoding utf-16;--text-column type
--concept-column type;--score-column start;--field type=start;--unused concept;--keep type=P;--type P
--select SELECT;--nil a:1;--separator 1;--strip-prefix a;--fold case;--trust label;--text-base urn:x:;--language fi
--parent-relation part_of;--as texts;--thesaurus voc.csv;--expert e1.csv;--texts texts.csv;--judgements judge.csv
--write-study written.toml;--for algorithm:nil=a1;--classes weights.csv;--offsets from-1;--fill-down type
--host 127.0.0.2;--port 1;--token secret;--cors https://example.org;--allow-host example.org;--timeout 5
--max-memory 99;--max-query 9;--max-result 9;--workers 9;--roll-up 2;--exclude not.txt;--depth 3;--difference 0.1
--vote 2;--weight x-a=2;--least-score 0.5;--ranks a,b;--spanless count;--param case=upper""".replace("\n", ";").split(
        ";"
    )
)
LINES = {
    **{f"add {role}": f"add {role} new.csv" for role in ("expert", "algorithm")},
    "add thesaurus": "add thesaurus voc.csv",
    "add texts": "add texts texts.csv",
    "add judgements": "add judgements judge.csv",
    "inspect": "inspect cells.csv --store s",
    "remove": "remove x-a",
    "import": "import whole.nq --replace",
    "export": "export x-a --as table",
    "agreement": "agreement --show judgements",
    "query": "query ranking",
    "diff": "diff x-a x-b",
    "combine": "combine --weight x-a=1 --weight x-b=1 -o sum.csv",
    "review": "review -o sheet.csv",
    "annotate": "annotate python:option_tagger:tag --texts words.csv -o answers.jsonl",
    "run": "run -e e0.csv x-a.csv x-b.csv",
}
# These change nothing here, and rightly so. Other tests show each at work.
PERMITS = {"--force", "--strict", "--replace", "--failed", "--spanless"}
# Nothing here is random enough for a seed to move the table's marks. A sheet never holds what is judged, and the table of
# judgements has the figures both with and without them.
UNSEEN = {("table", "--seed"), ("review", "--judged"), ("agreement", "--judged")}
# These change how the answers are got, and not what they are. tests/annotators/ shows each at work.
UNSEEN |= {
    ("annotate", "--workers"),
    ("annotate", "--timeout"),
    ("annotate", "--again"),
    ("annotate", "--keep-version"),
}
# These must be refused, or else change the output, also where no measure that they belong to is asked for.
MEASURES = {"--root": "h_f1", "--training": "psp@2", "--information": "smin", "--concept-count": "accuracy"}


def commands(group=cli):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from ((f"{name} {inner}", member) for inner, member in commands(command))
        else:
            yield name, command


def is_anothers_turn(name, flag):
    """Commands get common options by one mechanism, so outside the long run only every fifth of them tries each."""
    takers = [taker for taker, command in commands() if any(flag in one.opts for one in command.params)]
    return len(takers) >= 5 and (takers.index(name) + len(flag)) % 5 != 0


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("option_use"), random.Random(1)
    parents = {"R": "", "A": "R", "B": "R", "a1": "A", "a2": "A", "a3": "A", "b1": "B", "b2": "B"}
    write_file(folder, "voc.csv", "id,parents,alt_ids\n" + "".join(f"{c},{p},old{c}\n" for c, p in parents.items()))
    write_file(folder, "texts.csv", "id,split\n" + "".join(f"t{n},{'dev' if n % 2 else 'test'}\n" for n in range(12)))
    write_file(folder, "cells.csv", "text,concept,start,end,type\nt1,a1,0,4,P\nt1,a:1,0,4,Q\nt1,olda1,0,4,Q\n")
    write_file(folder, "words.csv", "id,body\nw1,a1\n")
    write_file(folder, "option_tagger.py", "def tag(words, case='lower'):\n    return [getattr(words, case)()]\n")
    write_file(folder, "not.txt", "a1\nA\n")
    write_file(folder, "weights.csv", "concept,weight\na1,2\n")
    write_file(folder, "settings.csv", "algorithm,size\nx-a,big\nx-b,small\n")
    write_file(folder, "judge.csv", "text,concept,judgement\n" + "".join(f"t{n},a2,{n % 2}\n" for n in range(12)))
    write_file(folder, "study.toml", 'expert = "e1.csv"\nalgorithm = "x-*.csv"\nprotocol.top = 3')
    weighed = 'expert = "e1.csv"\nalgorithm = "x-*.csv"\nprotocol.training = "e0.csv"\nreport.rank_by = "psp@2"'
    write_file(folder, "weighed.toml", weighed)
    for name in ("e0", "e1", "x-a", "x-b", "new"):
        rows = (
            f"t{text},{concept},{start},{start + 5},{chance.choice('PQ')},"
            + str(chance.randint(1, 2) if name[0] == "e" else round(chance.random(), 2))
            for text in range(11 if name == "x-b" else 12)
            for concept in chance.sample([*parents, "u1", "olda1", "a:1"], 4)
            for start in [10 * chance.randrange(2) + chance.randrange(2)]
        )
        header = f"text,concept,start,end,type,{'grade' if name[0] == 'e' else 'score'}\n"
        write_file(folder, f"{name}.csv", header + "\n".join(rows))
    study = Workspace.memory()
    study.run(folder / "x-*.csv", experts=folder / "e?.csv", thesaurus=folder / "voc.csv", texts=folder / "texts.csv")
    study.add_judgements(folder / "judge.csv")
    study.export(output=folder / "whole.nq")
    return folder, study._backend


def started_with(state):
    with state.live.figures() as figures:
        return state.settings, figures.protocol, figures.options


@pytest.fixture
def outcome(original, tmp_path, monkeypatch):
    """What a command prints, writes and stores, or None if it refuses. To be quick, the store is in memory."""
    folder, stored = original
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "copy"))
    monkeypatch.delenv("EVALGRAPH_STORE", raising=False)
    # The page itself is tested in report/. Here it is enough that all reaches it.
    monkeypatch.setattr(
        "evalgraph.report.page.page_of",
        lambda report: str((report.options, report.scored.protocol, report.scored.study.catalog)),
    )
    monkeypatch.setattr("evalgraph.measures.resampling.RESAMPLES", 50)
    # A server does not end, so this one says what it was started with. Those options at work are tested in server/.
    monkeypatch.setattr("evalgraph.server.app.socket.create_server", lambda *_, **__: MagicMock())
    monkeypatch.setattr("evalgraph.server.app.LOGGER.log", lambda *_: None)
    monkeypatch.setattr("uvicorn.Server.run", lambda server, _: print(started_with(server.config.app.state)))
    monkeypatch.setattr("evalgraph.annotators.function.time", MagicMock(perf_counter=lambda: 0.0))
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    given = set(Path().iterdir())

    def outcome(line):
        backend, opened = copy.copy(stored), []
        monkeypatch.setattr("evalgraph.workspace.DiskBackend", lambda path: opened.append(path) or backend)
        done = CliRunner().invoke(cli, shlex.split(line), catch_exceptions=False)
        written = {}
        for path in set(Path().iterdir()) - given:
            written[path] = shutil.rmtree(path) if path.is_dir() else (path.read_bytes(), path.unlink())
        after = backend.study()
        results = after.catalog.has_results and after.contents.table("results").rows()
        return None if done.exit_code else (done.stdout, written, opened, after.catalog, results)

    return outcome


@pytest.mark.parametrize(("name", "declared"), list(commands()), ids=dict(commands()))
def test_each_option_is_obeyed_or_refused(name, declared, outcome):
    options = {max(one.opts, key=len): one for one in declared.params if isinstance(one, click.Option)}
    outcome, idle = cache(outcome), []
    line = LINES.get(name, name)
    assert outcome(line)
    for flag in (flag for flag in options if flag not in PERMITS and (name, flag) not in UNSEEN):
        if times(is_anothers_turn(name, flag), False):
            continue
        value = "" if options[flag].is_flag else options[flag].type.choices[1] if flag == "--show" else VALUES[flag]
        # A saved query takes only the cut of a measure.
        asks = flag in MEASURES and name != "query" and next(filter(options.get, ("--measure", "--rank-by")), None)
        if asks and outcome(with_measure := f"{line} {asks} {MEASURES[flag]}" + " -t voc.csv" * (name == "run")):
            assert outcome(f"{with_measure} {flag} {value}") not in (None, outcome(with_measure)), flag
        if flag == "--concept-count":
            # N is a fact about the thesaurus, so every command takes it and checks it, whatever its figures need.
            value = "1"
        if outcome(f"{line} {flag} {value}") == outcome(line):
            idle.append(flag)
    assert not idle, " ".join(idle)


@pytest.mark.parametrize(("name", "declared"), list(commands()), ids=dict(commands()))
def test_a_second_value_is_refused_where_one_is_taken(name, declared, command):
    for option in declared.params:
        if isinstance(option, click.Option) and not (option.multiple or option.is_flag):
            done = command(*name.split(), option.opts[0], "1", option.opts[-1], "2", status=2)
            assert "takes one value" in done.stderr


@pytest.mark.parametrize(
    "line",
    [
        "counts --level span --top 1",
        "counts --top 3 --top 5",
        "add algorithm weights.csv --text-column concept --concept-column weight --type P",
        "agreement --show omissions -m f1",
        "metrics -m ap --average text",
        "list --update-url file:none",
        "--store other list --store evalgraph.store",
        "counts --show-query --format csv",
        "query 'ASK {}' --format csv",
        "diff x-a x-b --show list -m f1",
        "diff x-a x-b --show list --seed 7",
        "metrics -m fmax --information weights.csv",
        "metrics -m lca_f1 --root A",
        "run -e e0.csv x-a.csv --training e0.csv",
        "serve --information weights.csv",
        "ranking --study study.toml --training e0.csv",
    ],
)
def test_options_that_do_not_go_together(line, outcome):
    assert outcome(line) is None


@pytest.mark.parametrize(
    "line",
    [
        "counts --breakdown branch --root A",
        "errors --show branches --root A",
        "metrics --intervals --seed 7",
        "metrics -m f1 -m psp@2 --training e0.csv",
        "run -e e0.csv x-a.csv --training e0.csv --write-study written.toml",
        "counts --study weighed.toml",
        "ranking --study weighed.toml --training e1.csv",
    ],
)
def test_options_that_something_uses(line, outcome):
    assert outcome(line)
