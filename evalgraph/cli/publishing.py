"""Commands that hand the study to other programs."""

import os
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from evalgraph.cli import options as shared
from evalgraph.cli.group import cli
from evalgraph.cli.idle_options import refuse_idle_options
from evalgraph.feedback import note
from evalgraph.options.serving import Settings

if TYPE_CHECKING:
    from evalgraph.evaluation import Evaluation
    from evalgraph.workspace import Workspace

_ABOVE_ZERO = click.FloatRange(min=0, min_open=True, max=10**6)


@cli.command()
@shared.measures_option
@shared.average_option
@partial(shared.with_evaluation, keeps=lambda options: True)
def evaluate(evaluation: "Evaluation", measures: tuple[str, ...], average: str | None) -> None:
    """Save counts and measures in the store's results graph.

    \b
    Example:
      evalgraph evaluate --top 5 -m f1 -m ndcg
    """
    evaluation.save(*measures, average=average)
    note("Saved the results in urn:evalgraph:graph:results.")


@cli.command()
@click.argument("name", required=False)
@click.option("--results", is_flag=True, help="The saved results, with the counts for each text.")
@click.option(
    "--as",
    "shape",
    type=shared.choice("web-annotation", "nif", "subjects", "table"),
    help="A source's shape.  [default: web-annotation]",
)
@click.option(
    "--format",
    type=shared.choice("jsonld", "turtle", "ntriples", "rdfxml", "trig", "nquads", "tsv", "csv", "json"),
    help="The syntax, if the file's suffix does not say.",
)
@click.option("-o", "--output", default="-", metavar="FILE", help="Where to write; .gz compresses.  [default: stdout]")
@shared.force_option
@shared.with_workspace
def export(workspace: "Workspace", **options: Any) -> None:
    """Write one source, the saved results, or with neither the whole study.

    \b
    Example:
      evalgraph export tf-idf --as web-annotation -o tf-idf.jsonld
    """
    workspace.export(**options)


@cli.command("import")
@click.argument("path")
@click.option("--replace", is_flag=True, help="Replace the study that the store holds.")
@shared.with_workspace
def import_(workspace: "Workspace", path: str, replace: bool) -> None:
    """Restore a whole study that `export` wrote.

    \b
    Example:
      evalgraph import study.trig.gz --store copy.store
    """
    workspace.restore(path, replace=replace)
    note(f"Restored the study from {path}.")


@cli.command(context_settings={"show_default": True})
@click.option("--host", default=Settings.host, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=Settings.port, help="0 takes any free port.")
@click.option("--token", envvar="EVALGRAPH_TOKEN", help="Require this token. $EVALGRAPH_TOKEN keeps it out of `ps`.")
@click.option("--no-token", is_flag=True, help="Let anyone in. Beyond loopback, a token is otherwise made and printed.")
@click.option("--cors", multiple=True, metavar="ORIGIN", help="Let pages from this origin ask. Repeatable.")
@click.option("--allow-host", multiple=True, metavar="NAME", help="Answer to this Host header too. Repeatable.")
@click.option(
    "--timeout", type=_ABOVE_ZERO, default=Settings.timeout, metavar="SECONDS", help="The limit on a query's time."
)
@click.option(
    "--max-memory",
    type=shared.POSITIVE,
    default=Settings.max_memory,
    metavar="MIB",
    help="The limit on a worker's memory.",
)
@click.option(
    "--max-query", type=shared.POSITIVE, default=Settings.max_query, metavar="KIB", help="The limit on a query's size."
)
@click.option(
    "--max-result",
    type=_ABOVE_ZERO,
    default=float(Settings.max_result),
    metavar="MIB",
    help="The limit on a result's size.",
)
@click.option("--workers", type=shared.POSITIVE, default=Settings.workers, help="How many queries run at once.")
@shared.ranking_options
@shared.protocol_options
@shared.study_options
@shared.store_options
def serve(study: str | None, dataset: str | None, token: str | None, no_token: bool, **options: Any) -> None:
    """Serve the live report and a read-only SPARQL endpoint.

    \b
    Example:
      evalgraph serve --port 8000 --cors https://yasgui.example.org
    """
    from evalgraph.study_file.plan import plan_of
    from evalgraph.workspace import Workspace

    if no_token and token is not None:
        raise click.UsageError("--no-token goes with neither --token nor EVALGRAPH_TOKEN; leave one out.")
    place = shared.named_place(options)
    job = plan_of(study, dataset, place).only_job() if study else None
    refuse_idle_options(options, [job] if job else [])
    if token is None:  # Click takes an empty variable for an unset one.
        token = os.environ.get("EVALGRAPH_TOKEN")
    with Workspace._at(job.place) if job else shared.workspace_at(place) as workspace:
        workspace.serve(token=False if no_token else token, study=study, dataset=dataset, **shared.typed(options))
