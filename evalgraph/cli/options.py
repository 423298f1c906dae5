"""Options that several commands share, and the decorators that turn them into library objects."""

import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from evalgraph.feedback import note
from evalgraph.protocol import AVERAGES, CONVENTIONS, SKIPPED_RULES, UNKNOWN_RULES

if TYPE_CHECKING:
    import polars as pl

    from evalgraph.workspace import Workspace

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

DEFAULT_STORE = "evalgraph.store"
POSITIVE = click.IntRange(min=1)


def choice(*values: str) -> click.Choice[str]:
    return click.Choice(values, case_sensitive=False)


def combined(*decorators: Decorator) -> Decorator:
    return lambda command: functools.reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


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
format_option = click.option(
    "--format",
    "style",
    type=choice("table", "csv", "tsv", "json", "markdown", "latex"),
    default="table",
    help="How to print the table.",
)
file_options = combined(
    click.option("--input-format", metavar="FORMAT", help="The files' format, if it is not recognised."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, by name or number."),
)
text_column = click.option("--text-column", metavar="NAME", help="The column of text ids, by name or number.")
concept_column = click.option("--concept-column", metavar="NAME", help="The column of concepts, by name or number.")
text_base = click.option("--text-base", metavar="IRI", help="Make the store's text IRIs start with this.")
source_options = combined(
    file_options,
    text_column,
    concept_column,
    click.option("--score-column", metavar="NAME", help="The column of scores, by name or number."),
    click.option("--type", multiple=True, metavar="TYPE", help="Keep only this entity type. Repeatable."),
    click.option("--select", metavar="QUERY", help="Read RDF or an endpoint with this SELECT ?text ?concept ?score."),
    click.option(
        "--nil",
        multiple=True,
        metavar="ID",
        help="A further id that means no concept; '' drops the usual ones.",
    ),
    click.option(
        "--no-remap",
        "remap",
        flag_value=False,
        default=True,
        help="Leave alternative and replaced ids as they are.",
    ),
    click.option("--separator", metavar="TEXT", help="What separates several concepts in a cell."),
    click.option("--strip-prefix", multiple=True, metavar="PREFIX", help="Read MESH:D003866 as D003866, given MESH."),
    text_base,
)
thesaurus_options = combined(
    click.option("--language", default="en", show_default=True, help="The language of the labels shown."),
    click.option("--keep-triples", is_flag=True, help="Also keep the thesaurus's own triples, for querying."),
)
protocol_options = combined(
    click.option(
        "--gold",
        default="union",
        metavar="RULE",
        show_default=True,
        help="union, majority, all, or an expert's name.",
    ),
    click.option("--threshold", type=float, help="Keep predictions with at least this score."),
    click.option("--top", type=POSITIVE, metavar="K", help="Keep each text's first K predictions."),
    click.option("--unknown", type=choice(*UNKNOWN_RULES), help="Concepts outside the thesaurus.  [default: count]"),
    click.option(
        "--skipped",
        type=choice(*SKIPPED_RULES),
        default="count",
        show_default=True,
        help="Texts that no algorithm covers.",
    ),
    click.option("--root", multiple=True, metavar="CONCEPT", help="Treat this concept and all above it as roots."),
    click.option("--concept-count", type=POSITIVE, metavar="N", help="The size of the thesaurus, for TN."),
    click.option("--convention", type=choice(*CONVENTIONS), help="Give the figures that this tool gives."),
    click.option(
        "--algorithm", "algorithms", multiple=True, metavar="NAME", help="Evaluate only this one. Repeatable."
    ),
    click.option("--training", metavar="PATH", help="Training annotations, for the weights of psp@k."),
    click.option("--information", metavar="PATH", help="A table of concepts and weights, for smin."),
)
_PROTOCOL_NAMES = (
    *("gold", "threshold", "top", "unknown", "skipped", "root", "concept_count", "convention", "algorithms"),
    *("training", "information"),
)
average_option = click.option("--average", type=choice(*AVERAGES), help="How to average.  [default: micro]")
measures_option = click.option(
    "-m", "--measure", "measures", multiple=True, help="Such as f1, recall@5, ndcg@10 or h_f1. Repeatable."
)
baselines_option = click.option(
    "--baselines", is_flag=True, help="Add predicting nothing and the most frequent concepts."
)
breakdown_option = click.option("--breakdown", metavar="BY", help="branch, frequency, or a column of the texts.")
seed_option = click.option(
    "--seed", type=click.IntRange(min=0), default=0, help="The seed for resampling.  [default: 0]"
)
ranking_options = combined(
    click.option("--rank-by", default="f1", metavar="MEASURE", show_default=True, help="The measure to rank by."),
    average_option,
    seed_option,
)
settings_options = combined(
    click.option("--settings", metavar="PATH", help="A table of each algorithm's design choices."),
    click.option("--pattern", help="Design choices in the names, as in '{weighting}-{stemming}'."),
)
report_options = combined(
    click.option(
        "-o",
        "--output",
        default="report.html",
        metavar="FILE",
        show_default=True,
        help="Where to write the report.",
    ),
    ranking_options,
    settings_options,
    click.option("--title", help="The report's title."),
    click.option("--no-words", "words", flag_value=False, default=True, help="Leave the texts' titles and words out."),
    click.option("--figures", metavar="DIR", help="Also write the charts to this folder."),
    click.option(
        "--figure-format",
        type=choice("svg", "pdf", "png"),
        multiple=True,
        default=["svg"],
        help="Repeatable.  [default: svg]",
    ),
    click.option("--templates", metavar="DIR", help="Templates that take the place of the built-in ones."),
)


def named_store(options: dict[str, Any]) -> "Workspace | None":
    """The store that the options name, if any. `--store` may also stand before the command."""
    from evalgraph.workspace import Workspace

    store = options.pop("store") or click.get_current_context().obj
    endpoint, cluster = options.pop("endpoint"), options.pop("cluster", None)
    urls = {name: options.pop(name) for name in ("update_url", "graph_store_url")}
    timeout = options.pop("endpoint_timeout")
    if sum(map(bool, (store, endpoint, cluster))) > 1:
        raise click.UsageError("Give only one of --store, --endpoint and --cluster.")
    if endpoint:
        return Workspace.remote(endpoint, timeout=timeout, **urls)
    return Workspace.cluster(cluster) if cluster else Workspace.open(store) if store else None


def with_workspace(command: Command) -> Command:
    """Pass the command the workspace in place of the store options."""

    @store_options
    @functools.wraps(command)
    def wrapper(**options: Any) -> Any:
        from evalgraph.workspace import Workspace

        with named_store(options) or Workspace.open(os.environ.get("EVALGRAPH_STORE") or DEFAULT_STORE) as workspace:
            return command(workspace, **options)

    return wrapper


def take_protocol(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options.pop(name) for name in _PROTOCOL_NAMES}


def note_protocol(protocol: dict[str, str]) -> None:
    note(f"Protocol: {', '.join(f'{option} {value}' for option, value in protocol.items())}.")


def with_evaluation(command: Command) -> Command:
    """Pass the command the evaluation in place of the store and protocol options."""

    @protocol_options
    @with_workspace
    @functools.wraps(command)
    def wrapper(workspace: "Workspace", **options: Any) -> Any:
        evaluation = workspace.evaluate(**take_protocol(options))
        note_protocol(evaluation.protocol)
        return command(evaluation, **options)

    return wrapper


def print_table(table: "pl.DataFrame", style: str) -> None:
    from evalgraph.output import format_table

    click.echo(format_table(table, style), nl=False, color=True)


def prints_table(command: Command) -> Command:
    """Print the table that the command returns, if it returns one."""

    @format_option
    @functools.wraps(command)
    def wrapper(style: str, **options: Any) -> None:
        if (table := command(**options)) is not None:
            print_table(table, style)

    return wrapper
