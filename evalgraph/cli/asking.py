"""On a terminal, questions are asked, and the command goes on with the answers."""

import shlex
import sys
from collections.abc import Sequence

import click

from evalgraph.options.inputs import is_pipe
from evalgraph.progress import end_progress
from evalgraph.questions import Question


def may_ask(arguments: Sequence[str]) -> bool:
    """Ask only on a terminal and without piped input, since the command restarts and cannot read a pipe twice."""
    return sys.stdin.isatty() and sys.stderr.isatty() and not any(map(is_pipe, arguments))


def with_answers(arguments: Sequence[str], questions: Sequence[Question], command: str) -> list[str]:
    end_progress()
    answers = []
    for question in questions:
        click.echo(question.heading, err=True)
        for number, line in enumerate(question.lines(), 1):
            click.echo(f"  {number}) {line}", err=True)
        chosen = click.prompt("Which", type=click.IntRange(1, len(question.answers)), err=True)
        answers += question.answers[chosen - 1].flags
    end = arguments.index("--") if "--" in arguments else len(arguments)
    answered = [*arguments[:end], *answers, *arguments[end:]]
    click.echo(f"This command needs no asking:\n  {command} {shlex.join(answered)}", err=True)
    return answered
