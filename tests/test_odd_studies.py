"""Small odd studies under random commands: a result or evalgraph's own error, and a failure changes nothing.

Commands and their options are taken from their declarations, so a new one joins in by itself.
"""

import csv
import io
import json
import random
from itertools import product

import click
import pytest
from click.testing import CliRunner
from repetitions import times
from studies import write_file

from evalgraph.cli import cli
from evalgraph.measures.registry import DECLARATIONS

MEASURES = [declared.name.replace("β", "1") for declared in DECLARATIONS] + ["f1@2", "ndcg@1", "hit@1", "psp@2", "f0.5"]
CONCEPTS = ["R", "A", "B", "a1", "a2", "b1", "old", "outside"]
THESAURI = [
    None,
    "id,parents,retired\nR,,\nA,R,\nB,R,\na1,A,\na2,A|B,\nb1,B,\nold,,true\n",
    "id\n" + "\n".join(CONCEPTS),
    "id,parents\nR,a1\nA,R\na1,A\nB,\na2,a2\nb1,B\n",
]
FIELDS = ["genre", "empty", "branch", "frequency", "type", "typo"]
# For the options that take free words. Any other gets one of WORDS.
VALUES = {
    "gold": ["union", "majority", "all", "e0", "typo"],
    "algorithms": ["x0", "x1"],
    "measures": MEASURES,
    "rank_by": MEASURES,
    "breakdown": FIELDS,
    "pattern": ["x{size}", "{a}-{b}"],
    "training": ["e0.csv"],
    "information": ["information.csv"],
    "settings": ["settings.csv"],
    "output": ["out.html", "out.nq", "out.csv", "out.xlsx"],
    "name": ["e0", "x0", "thesaurus"],
    "names": ["x1", "e1", "thesaurus", "texts"],
    "paths": ["x0.csv", "e0.csv", "texts.csv"],
    "experts": ["e0.csv"],
    "thesaurus": ["voc.csv"],
    "texts": ["texts.csv"],
    "text": ["t0", "t1"],
    "query": ["ranking", "missed-by-all", "counts-by-text"],
    "threshold": ["0.5", "0", "2", "x0=0.5"],
    "top": ["1", "2", "x0=1"],
    "where": ["genre=a", "genre!=a", "empty=a"],
    "tune_on": ["genre=a", "genre=b", "genre!=a"],
    "judgements": ["judge.csv"],
    "old": ["x0", "x1", "x0#1"],
    "new": ["x0", "x1", "x2"],
    "study": ["study.toml"],
    "write_study": ["written.toml"],
}
WORDS = [*CONCEPTS[:4], "genre=a", "genre!=a", "x0", "x1"]
# These reach outside the test's folder, or never end.
LEFT_OUT = {"serve", "store", "endpoint", "update_url", "graph_store_url", "cluster", "templates", "help"}
SLOW = ("run", "report")


def commands(group=cli, words=()):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, (*words, name))
        elif name not in LEFT_OUT:
            yield [*words, name], command


def source(chance, texts, scored):
    has_spans, density = chance.random() < 0.85, chance.choice([0, 0.3, 1, 1, 3, 3])
    lines, seeds = ["seed,text,concept,score,start,end,type"], chance.choice([1, 1, 2]) if scored != [""] else 1
    for seed, text in product(range(seeds), chance.sample(texts, chance.randint(1, len(texts)))):
        lines.append(f"{seed},{text},,,,,")
        for _ in range(round(density * chance.random() * 2)):
            start = chance.randrange(0, 12, 3)
            span = (
                f"{start},{start + chance.choice([0, 3, 3, 5])},{chance.choice(['Drug', 'Sign'])}"
                if has_spans
                else ",,"
            )
            lines.append(f"{seed},{text},{chance.choice([*CONCEPTS, ''])},{chance.choice(scored)},{span}")
    return "\n".join(lines)


def write_study(chance, folder):
    """The commands that add it."""
    texts = [f"t{number}" for number in range(chance.choice([1, 2, 3, 7]))]
    files = {
        "texts.csv": "id,genre,empty,body\n"
        + "".join(f"{text},{chance.choice('ab ')},,a few words on it\n" for text in texts)
    }
    files |= {"information.csv": "a1,2\nA,0\n", "settings.csv": "algorithm,size\nx0,0\nx1,1\nx2,1\n"}
    files["study.toml"] = 'expert = "e*.csv"\nalgorithm = "x*.csv"\ntexts = "texts.csv"'
    steps = [["add", "texts", "texts.csv"]] * (chance.random() < 0.7)
    if thesaurus := chance.choice(THESAURI):
        files["voc.csv"] = thesaurus
        steps.append(["add", "thesaurus", "voc.csv"])
    for role, letter, counts in (("expert", "e", [1, 1, 2, 3, 6]), ("algorithm", "x", [0, 1, 2, 2, 3, 3])):
        for number in range(chance.choice(counts)):
            scores = chance.choice([[""], [1], [0.2, 0.5, 0.9], [-1, 0, 7, ""]]) if role == "algorithm" else [""]
            files[f"{letter}{number}.csv"] = source(chance, texts, scores)
            steps.append(["add", role, f"{letter}{number}.csv"])
    judged = (
        f"{text},{concept},{chance.choice(['yes', 'no', 'partly', ''])}\n" for text in texts for concept in CONCEPTS
    )
    files["judge.csv"] = "text,concept,judgement\n" + "".join(judged)
    steps += [["add", "judgements", "judge.csv"]] * (chance.random() < 0.5)
    for name, content in files.items():
        write_file(folder, name, content)
    return steps


def value_of(chance, parameter):
    if isinstance(parameter.type, click.Choice):
        return chance.choice(parameter.type.choices)
    if parameter.name in VALUES:
        return chance.choice(VALUES[parameter.name])
    is_number = isinstance(parameter.type, click.types.IntParamType | click.types.FloatParamType)
    return chance.choice(["1", "2", "3", "50"] if is_number else WORDS)


def arguments_of(chance, command):
    usable = [one for one in command.params if one.name not in LEFT_OUT]
    options = [one for one in usable if isinstance(one, click.Option) and not one.required]
    # A command's own options go first in its list, and are few beside the shared ones.
    chosen = [one for one in usable if one.required or (isinstance(one, click.Argument) and chance.random() < 0.7)]
    chosen += [one for one in usable if one.name == "experts"]
    chosen += {
        one.name: one for one in chance.choices(options, k=chance.randint(0, 4)) + chance.choices(options[:4])
    }.values()
    words = []
    for one in chosen:
        if isinstance(one, click.Option):
            words.append(one.opts[-1])
        if not getattr(one, "is_flag", False):
            words.append(value_of(chance, one))
    return words


def invoke(arguments):
    done = CliRunner().invoke(cli, arguments)
    if not isinstance(done.exception, SystemExit | None):
        raise AssertionError(" ".join(arguments)) from done.exception
    return done


@pytest.mark.parametrize("seed", range(times(1, 300)))
def test_odd_studies(seed, command, tmp_path):
    chance, pointer = random.Random(seed), tmp_path / "evalgraph.store/current.json"
    for step in write_study(chance, tmp_path):
        invoke(step)
    known = list(commands())
    weights = [
        0.4
        if words[0] in (*SLOW, "add", "remove", "import", "inspect")
        else 1 + 3 * ("gold" in {one.name for one in declared.params})
        for words, declared in known
    ]
    for words, declared in chance.choices(known, weights, k=25):
        arguments = [*words, *arguments_of(chance, declared), "--store", "evalgraph.store"]
        if words == ["counts"]:
            arguments += ["--format", "csv"]
        before = pointer.exists() and json.loads(pointer.read_text())
        done = invoke(arguments)
        if done.exit_code in (1, 2):
            assert "Error: " in done.stderr, arguments
            assert (pointer.exists() and json.loads(pointer.read_text())) == before, arguments
        elif words == ["counts"] and "--show-query" not in arguments:
            rows = csv.DictReader(io.StringIO(done.stdout))
            assert not [
                row for row in rows if any(row[name].startswith(("-", "'-")) for name in ("tp", "fp", "fn", "tn"))
            ], arguments
