"""Runs commands as a user would who tries the answers that a question offers."""

import json
import re
import shlex
from itertools import product

from click.testing import CliRunner

from evalgraph.cli import cli


def offered(message):
    """For each question in an error, its answers as arguments."""
    questions = re.findall(r"^\S.*\n((?:  --.*\n)+)", re.split("(?m)^Error:", message)[-1], re.MULTILINE)
    return [[shlex.split(line, comments=True) for line in answers.splitlines()] for answers in questions]


def endings(line, rounds=2, first=""):
    """Each way in which a command can end: its result, and the answers that were added. A question is no end.

    Answers that contain `first` are tried before the others.
    """
    done = CliRunner().invoke(cli, list(map(str, line)), catch_exceptions=False)
    if not (questions := offered(done.stderr) if done.exit_code and rounds else []):
        yield done, []
    choices = [[word for answer in chosen for word in answer] for chosen in product(*questions) if chosen]
    for added in sorted(choices, key=lambda words: first not in " ".join(words)):
        yield from ((result, added + more) for result, more in endings([*line, *added], rounds - 1, first))


def counts_in(done):
    """TP, FP and FN of each algorithm, from `--format json`."""
    return None if done.exit_code else sorted((row["tp"], row["fp"], row["fn"]) for row in json.loads(done.stdout))
