"""Refuse an option on the command line that cannot change what the command gives.

A study file or an `Evaluation` serves many commands, so its options need not matter to each.
"""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from evalgraph.conventions import Convention
from evalgraph.options.declaration import as_tuple
from evalgraph.protocol import is_number

if TYPE_CHECKING:
    from evalgraph.study_file.job import Job

_WHAT_THEY_ARE_FOR = {
    "root": "h_f1, fmax and their like, the branches and the depths; to score one branch alone, use --within",
    "training": "psp@k",
    "information": "weighted_fmax and smin",
    "seed": "intervals and tests",
}
_WRITE_THE_REPORT = ("report", "run", "serve")


def _measures(command: str, options: Mapping[str, Any], jobs: Iterable["Job"]) -> list[str]:
    spellings = [*options.get("measures", ()), options.get("rank_by")]
    for job in jobs:
        spellings.append(job.report.get("rank_by"))
        for _, table in job.written_tables if command == "run" else ():
            spellings += (*as_tuple(table.get("measures")), table.get("rank_by"))
    return [spelling for spelling in spellings if spelling]


def _options_used(command: str, options: Mapping[str, Any], jobs: Iterable["Job"]) -> set[str]:
    from evalgraph.measures.registry import measure_named
    from evalgraph.study_file.command_keys import resamples

    if command == "methods" or options.get("write_study"):  # These write down every option.
        return set(_WHAT_THEY_ARE_FOR)
    measures = (measure_named(spelling, None, Convention()) for spelling in _measures(command, options, jobs))
    obeyed = {name for measure in measures for name in measure.declared.obeys}
    roll_up = click.get_current_context().params.get("roll_up")
    is_about_tree = command == "tree" or options.get("breakdown") in ("branch", "depth") or is_number(roll_up)
    if command in _WRITE_THE_REPORT or is_about_tree or options.get("show") == "branches":
        obeyed.add("root")
    if resamples(options):
        obeyed.add("seed")
    return obeyed


def refuse_idle_options(options: Mapping[str, Any], jobs: Iterable["Job"] = ()) -> None:
    """`options` are the command's own. `jobs` come from a study file, whose measures may also use an option."""
    context = click.get_current_context()
    typed = [name for name in _WHAT_THEY_ARE_FOR if context.get_parameter_source(name) == ParameterSource.COMMANDLINE]
    for name in typed:
        if name not in _options_used(str(context.command.name), options, jobs):
            raise click.UsageError(
                f"Nothing that this command is asked for uses --{name}, which is for {_WHAT_THEY_ARE_FOR[name]}."
            )
