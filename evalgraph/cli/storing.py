"""Commands that change the store or look into it."""

from typing import TYPE_CHECKING, Any

import click

from evalgraph.cli import options as shared
from evalgraph.cli.group import cli
from evalgraph.options.reading import (
    JUDGEMENTS_OPTIONS,
    SOURCE_OPTIONS,
    TEXTS_OPTIONS,
    THESAURUS_OPTIONS,
    ReadingOptions,
)
from evalgraph.options.report import report_options

if TYPE_CHECKING:
    import polars as pl

    from evalgraph.workspace import Workspace

_named_paths = shared.combined(
    click.argument("paths", nargs=-1, required=True),
    click.option("--name", help="The name to give it, in place of the file's."),
)


@cli.group()
def add() -> None:
    """Add a thesaurus, texts, experts, algorithms or judgements to the store.

    \b
    Example:
      evalgraph add algorithm runs/*.tsv
    """


@add.command()
@_named_paths
@shared.flags(*THESAURUS_OPTIONS)
@shared.with_workspace
def thesaurus(workspace: "Workspace", paths: tuple[str, ...], **options: Any) -> None:
    """Make these files the thesaurus: SKOS, OWL, OBO, Thesaurus.txt or a table.

    \b
    Example:
      evalgraph add thesaurus Thesaurus.OWL.zip
    """
    workspace.add_thesaurus(*paths, **options)


@add.command()
@_named_paths
@shared.flags(*TEXTS_OPTIONS)
@shared.with_workspace
def texts(workspace: "Workspace", paths: tuple[str, ...], **options: Any) -> None:
    """Add the texts' titles, words and groups, from tables or a folder of .txt files.

    \b
    Example:
      evalgraph add texts abstracts/
    """
    workspace.add_texts(*paths, **options)


@add.command()
@_named_paths
@shared.flags(*SOURCE_OPTIONS)
@shared.with_workspace
def expert(workspace: "Workspace", paths: tuple[str, ...], **options: Any) -> None:
    """Add experts' annotations. One is replaced from the same path, or by --name.

    \b
    Example:
      evalgraph add expert curator.tsv
    """
    workspace.add_expert(*paths, **options)


@add.command()
@_named_paths
@shared.flags(*SOURCE_OPTIONS)
@shared.with_workspace
def algorithm(workspace: "Workspace", paths: tuple[str, ...], **options: Any) -> None:
    """Add algorithms' annotations. One is replaced from the same path, or by --name.

    \b
    Example:
      evalgraph add algorithm output.csv --name tf-idf
    """
    workspace.add_algorithm(*paths, **options)


@add.command()
@_named_paths
@shared.flags(*JUDGEMENTS_OPTIONS)
@shared.with_workspace
def judgements(workspace: "Workspace", paths: tuple[str, ...], **options: Any) -> None:
    """Add sheets that `review` wrote and a judge filled in. Those of one name are one judge's.

    \b
    Example:
      evalgraph add judgements sheet.xlsx
    """
    workspace.add_judgements(*paths, **options)


@cli.command()
@click.argument("paths", nargs=-1, required=True)
@click.option(
    "--as",
    "role",
    type=shared.choice("expert", "algorithm", "texts", "thesaurus"),
    help="The role to read it in.  [default: expert or algorithm]",
)
@shared.flags(*ReadingOptions.declared())
@shared.store_options
def inspect(paths: tuple[str, ...], **options: Any) -> None:
    """Show how files would be read: which field plays which role, and the first rows.

    Nothing is stored. With --store, its thesaurus and sources help to tell the fields apart, as they would in `add`.

    \b
    Example:
      evalgraph inspect output.jsonl --as algorithm
    """
    from evalgraph.workspace import Workspace

    with Workspace._at(shared.named_place(options)) as workspace:
        shared.print_result("\n".join(map(str, workspace.inspect(*paths, **options))), nl=False)


@cli.command("list")
@shared.prints_table
@shared.with_workspace
def list_(workspace: "Workspace") -> "pl.DataFrame":
    """Show what the store holds.

    \b
    Example:
      evalgraph list
    """
    return workspace.list()


@cli.command()
@click.argument("names", nargs=-1, required=True)
@shared.with_workspace
def remove(workspace: "Workspace", names: tuple[str, ...]) -> None:
    """Drop a source by its name, or `thesaurus` or `texts`.

    \b
    Example:
      evalgraph remove tf-idf
    """
    workspace.remove(*names)


@cli.command()
@click.option("--details", is_flag=True, help="List every id and text, not only their number.")
@shared.prints_table
@shared.with_workspace
def check(workspace: "Workspace", details: bool) -> "pl.DataFrame":
    """Audit the input: unknown and remapped ids, duplicates, skipped texts.

    \b
    Example:
      evalgraph check --details --format csv
    """
    return workspace.check(details=details)


@cli.command()
@click.argument("query", required=False)
@shared.flags(*report_options("rank_by", "average"))
@shared.protocol_options
@shared.prints_table
@shared.with_workspace
def query(workspace: "Workspace", query: str | None, **options: Any) -> "pl.DataFrame | None":
    """Run SPARQL, given as text, a .rq file or a saved query's name.

    Without a query, list the saved ones. ASK prints true or false, and CONSTRUCT prints Turtle.
    A saved query takes the protocol options, and --rank-by for the cut that a measure such as f1@5 makes.
    The query `ranking` is also in the order of --rank-by and --average.

    \b
    Example:
      evalgraph query 'SELECT ?name WHERE { ?source <urn:evalgraph:vocab#name> ?name }'
    """
    import polars as pl

    from evalgraph.store.queries import list_saved

    given = shared.typed(options)
    if query is None:
        if given:
            raise click.UsageError("The protocol options, --rank-by and --average are for a saved query; name one.")
        return list_saved()
    answer = workspace.query(query, **given)
    if isinstance(answer, pl.DataFrame):
        return answer
    if shared.is_given("format"):
        raise click.UsageError("--format is for tables, and only a SELECT gives one; leave it out.")
    shared.print_result(str(answer).lower() if isinstance(answer, bool) else answer.serialize(format="turtle"))
    return None
