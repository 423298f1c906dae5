"""The command line. Commands import the library only when they run, so that `--help` is instant."""

import signal

from evalgraph.cli import evaluating, storing
from evalgraph.cli.group import cli

__all__ = ["cli", "evaluating", "main", "storing"]


def main() -> None:
    # A query cannot be interrupted from Python, and the store is safe against sudden death.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    cli(prog_name="evalgraph")
