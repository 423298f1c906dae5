"""Options that several commands share, and the decorators that turn them into library objects."""

import functools
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import click
from click.core import ParameterSource

from evalgraph.cli.idle_options import refuse_idle_options
from evalgraph.feedback import strictly
from evalgraph.options.declaration import Option, as_tuple
from evalgraph.options.reading import SOURCE_OPTIONS
from evalgraph.options.report import report_options
from evalgraph.progress import end_progress
from evalgraph.protocol import PLACE, Argument, Protocol

if TYPE_CHECKING:
    import polars as pl

    from evalgraph.evaluation import Evaluation
    from evalgraph.overview import Overview
    from evalgraph.study_file.plan import Plan
    from evalgraph.workspace import Workspace

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

DEFAULT_STORE = "evalgraph.store"
POSITIVE = click.IntRange(min=1)


def choice(*values: str) -> click.Choice[str]:
    return click.Choice(values, case_sensitive=False)


def combined(*decorators: Decorator) -> Decorator:
    return lambda command: functools.reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


class _NumberByName(click.ParamType[str]):
    """A number, or NAME=NUMBER."""

    def __init__(self, number: click.ParamType[Any]) -> None:
        self.number, self.name = number, number.name

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        self.number.convert(str(value).rpartition("=")[2], param, ctx)
        return str(value)


def _flag(option: Option) -> Decorator:
    details: dict[str, Any] = {"help": option.full_help, "multiple": option.repeatable or option.by_name}
    if option.by_name:
        details |= {"type": _NumberByName(POSITIVE if option.kind is int else click.FLOAT), "metavar": option.metavar}
    elif option.kind is bool:
        details |= {"flag_value": not option.default, "default": option.default}
    else:
        kinds: dict[type, object] = {int: click.IntRange(min=option.least), float: float}
        details |= {"type": choice(*option.choices) if option.choices else kinds.get(option.kind, str)}
        details |= {"metavar": option.metavar}
        if (default := option.flag_default or option.default) is not None:
            details |= {"default": default, "show_default": True}
    return click.option(*filter(None, [option.short_flag]), option.on_command_line, option.name, **details)


def flags(*options: Option) -> Decorator:
    """The flags of declared options."""
    return combined(*map(_flag, options))


protocol_options = flags(*Protocol.declared())
store_options = combined(
    click.option("--store", metavar="DIR", help=f"The store's folder.  [default: $EVALGRAPH_STORE or {DEFAULT_STORE}]"),
    click.option("--endpoint", metavar="URL", help="Use this SPARQL server in place of a folder."),
    click.option("--update-url", metavar="URL", help="Where that server takes updates, if not the usual place."),
    click.option("--graph-store-url", metavar="URL", help="Where it takes uploads, if not the usual place."),
    click.option(
        "--endpoint-timeout",
        type=click.FloatRange(min=0, min_open=True),
        default=600,
        metavar="SECONDS",
        help="The limit on each request to it.  [default: 600]",
    ),
)
study_options = combined(
    click.option("--study", metavar="FILE", help="Take the inputs and options from this study file."),
    click.option("--dataset", metavar="NAME", help="Only this one of the study file's datasets."),
)
format_option = flags(*report_options("format"))
average_option = flags(*report_options("average"))
baselines_option = flags(*report_options("baselines"))
seed_option = flags(*report_options("seed"))
force_option = flags(*report_options("force"))
ranking_options = flags(*report_options("ranking"))
settings_options = flags(*report_options("settings", "pattern"))
page_options = flags(*report_options("output", "page"))
measures_option = click.option(
    "-m", "--measure", "measures", multiple=True, help="Such as f1, recall@5, ndcg@10 or h_f1. Repeatable."
)
breakdown_option = click.option(
    "--breakdown", metavar="BY", help="branch, depth, frequency, the mentions' type, or a column of the texts."
)


def _command_name() -> str:
    return str(click.get_current_context().command.name)


def is_given(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) != ParameterSource.DEFAULT


def typed(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if is_given(name)}


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Return only the options typed on the command line, since a default must not override a study file."""
    context = click.get_current_context()
    found = typed(options)
    if context.obj and found.get("store", context.obj) != context.obj:
        raise click.UsageError(f"--store takes one value, and is given {context.obj!r} and {found['store']!r}.")
    return {"store": context.obj} | found if context.obj else found


def named_place(options: dict[str, Any]) -> dict[str, Any]:
    """Pop the store options from `options`, and return those given. `--store` may also precede the command."""
    from evalgraph.study_file.job import PARTS, STORE_KEYS

    place = given({name: options.pop(name) for name in PARTS["place"] if name in options})
    if sum(bool(place.get(name)) for name in STORE_KEYS) > 1:
        raise click.UsageError("Give only one of --store, --endpoint and --cluster.")
    return place


def workspace_at(place: dict[str, Any]) -> "Workspace":
    from evalgraph.workspace import Workspace

    is_named = place.get("store") or place.get("endpoint")
    return Workspace._at(place if is_named else place | {"store": os.environ.get("EVALGRAPH_STORE") or DEFAULT_STORE})


def with_workspace(command: Command) -> Command:
    """Pass the command the workspace in place of the store options."""

    @store_options
    @functools.wraps(command)
    def wrapper(**options: Any) -> Any:
        with workspace_at(named_place(options)) as workspace:
            return command(workspace, **options)

    return wrapper


@contextmanager
def _from_study_file(
    plan: "Plan", options: dict[str, Any], takes_datasets: bool, keeps: Callable[[dict[str, Any]], object]
) -> Iterator["Evaluation | Overview"]:
    """Evaluate a study file, and fill in the command's `options` from its [report] or [review]."""
    from evalgraph.overview import Overview
    from evalgraph.study_file.command_keys import inherited
    from evalgraph.study_file.job import picked
    from evalgraph.study_file.running import evaluated, read_inputs
    from evalgraph.workspace import Workspace

    if plan.datasets and takes_datasets:
        refuse_idle_options(options, () if options["measures"] else plan.jobs)
        options["seed"] = given(options).get("seed")  # None lets each dataset use its own seed
        with Overview._evaluating(plan, is_run=False) as overview:
            yield overview
        return
    job = plan.only_job()
    own = job.defaults.get(_command_name(), {})
    options |= {**inherited(job.report, options), **own, **typed(options)}
    refuse_idle_options(options)
    if keeps(options) and not (job.place.get("store") or job.place.get("endpoint")):
        raise click.UsageError("This needs a store to keep what it makes; name one in the study file, or by --store.")
    with strictly(job.strict), Workspace._at(job.place) as workspace:
        request = read_inputs(backend := workspace._backend, job)
        with backend.transaction():
            yield evaluated(
                backend, replace(job, report=picked(job.report, ("rank_by", "average"))), request, bool(keeps(options))
            )


def _as_typed(evaluation: "Evaluation", protocol: dict[str, Any], places: dict[str, Any]) -> list[Argument]:
    """Return what gives another command the same study and protocol, without repeating what a study file says."""
    values = ((name, one) for name, own in places.items() for one in as_tuple(own))
    return [
        *evaluation._scored.protocol.arguments_of(typed(protocol)),
        *(Argument(PLACE, (f"--{name}", one)) for name, one in values),
    ]


def with_evaluation(
    command: Command,
    takes_datasets: bool = False,
    keeps: Callable[[dict[str, Any]], object] = lambda options: False,
    only: Collection[str] | None = None,
) -> Command:
    """Pass the command the evaluation in place of the store and protocol options, or `only` those that it can obey.

    A study file's inputs are stored only if `keeps` says that the command saves something which depends on them.
    """
    declared = [one for one in Protocol.declared() if only is None or one.name in only]

    @flags(*declared)
    @study_options
    @flags(*(one for one in SOURCE_OPTIONS if one.name == "for_"))
    @store_options
    @functools.wraps(command)
    def wrapper(study: str | None, dataset: str | None, for_: tuple[str, ...], **options: Any) -> Any:
        place, protocol = named_place(options), {one.name: options.pop(one.name) for one in declared}
        places = {"study": study, "dataset": dataset, "for": for_} | {
            key: place.get(key) for key in ("store", "endpoint")
        }

        def run(evaluation: "Evaluation | Overview") -> Any:
            if not takes_datasets:
                evaluation = cast("Evaluation", evaluation)
                evaluation._arguments = _as_typed(evaluation, protocol, places)
            return command(evaluation, **options)

        if study or dataset:
            from evalgraph.study_file.plan import plan_of

            plan = plan_of(study, dataset, given(protocol) | place | {"for_": for_}, needs_output=True)
            with _from_study_file(plan, options, takes_datasets, keeps) as evaluation:
                return run(evaluation)
        if for_:
            raise click.UsageError(
                "--for is about the inputs of a study file; give --study, or `add` the source again."
            )
        refuse_idle_options(options)
        with workspace_at(place) as workspace:
            evaluation = workspace.evaluate(**protocol)
            evaluation._note_protocol()
            return run(evaluation)

    return wrapper


def print_result(text: str, **keywords: Any) -> None:
    end_progress()
    click.echo(text, **keywords)


def print_table(table: "pl.DataFrame", style: str | None) -> None:
    from evalgraph.output import tables

    tables.print_table(table, style)


def print_command(evaluation: "Evaluation | Overview", /, format: str, **options: Any) -> None:
    """Print the current command's table, by the code that writes it for a study file."""
    from evalgraph.output.tables import print_text
    from evalgraph.study_file.commands import printed

    print_text(printed(evaluation, _command_name(), format, **options))


def prints_table(command: Command) -> Command:
    """Print the table that the command returns, if it returns one."""

    @format_option
    @functools.wraps(command)
    def wrapper(format: str | None, **options: Any) -> None:
        if (table := command(**options)) is not None:
            print_table(table, format)

    return wrapper
