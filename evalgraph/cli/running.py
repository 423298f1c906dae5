"""`run`, and the commands that write for a paper."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from evalgraph.cli import options as shared
from evalgraph.cli.globs import refuse_unquoted_globs
from evalgraph.cli.group import AS_TYPED, cli
from evalgraph.cli.idle_options import refuse_idle_options
from evalgraph.options.reading import SOURCE_OPTIONS, THESAURUS_OPTIONS_ON_RUN
from evalgraph.options.report import ReportOptions

if TYPE_CHECKING:
    from evalgraph.evaluation import Evaluation
    from evalgraph.overview import Overview
    from evalgraph.study_file.plan import Plan


def _run_datasets(plan: "Plan", write_study: str | None, style: str) -> None:
    from evalgraph.analysis.overview import pivoted
    from evalgraph.output.tables import FOR_PROGRAMS
    from evalgraph.overview import Overview

    if write_study or plan.whole.report.get("baselines"):
        raise click.UsageError("--write-study and --baselines are about one dataset; choose it with --dataset.")
    with Overview._evaluating(plan, is_run=True) as overview:
        rows = overview.ranking()
        overview._write()
        shared.print_table(rows if style in FOR_PROGRAMS else pivoted(rows), style)


@cli.command(draws_charts=True)
@click.argument("paths", metavar="[ALGORITHM]...", nargs=-1)
@click.option("-t", "--thesaurus", multiple=True, metavar="PATH", help="The thesaurus. Repeat it for several files.")
@click.option(
    "-e",
    "--expert",
    "experts",
    multiple=True,
    metavar="PATH",
    help="An expert, or a quoted glob. Repeatable.",
)
@click.option("--texts", multiple=True, metavar="PATH", help="A table of texts, or a folder of .txt files. Repeatable.")
@click.option("--judgements", multiple=True, metavar="SHEET", help="A judge's sheet. Repeatable.")
@shared.study_options
@click.option("--write-study", metavar="FILE", help="Write all this to a study file, with every reading spelt out.")
@shared.flags(*ReportOptions.declared())
@shared.protocol_options
@shared.flags(*SOURCE_OPTIONS, *THESAURUS_OPTIONS_ON_RUN)
@shared.store_options
@click.option("--cluster", metavar="ADDRESS", help="Spread the study over the workers of this Dask scheduler.")
def run(
    paths: tuple[str, ...], study: str | None, dataset: str | None, write_study: str | None, **options: Any
) -> None:
    """The whole job: read the files, print the ranking, write the report.

    Without experts or algorithms, it reads the study file evalgraph.toml. Nothing is kept unless --store is given.

    \b
    Example:
      evalgraph run -t Thesaurus.owl -e 'experts/*.tsv' -o report.html runs/*.tsv
    """
    from evalgraph.study_file.plan import nearest_study_file, plan_of
    from evalgraph.workspace import Workspace

    if not (study or (paths and options["experts"]) or nearest_study_file()):
        missing = "argument 'ALGORITHM...'" if options["experts"] or not paths else "option '-e' / '--expert'"
        raise click.UsageError(f"Missing {missing}, and there is no evalgraph.toml here.")
    refuse_unquoted_globs(click.get_current_context().meta[AS_TYPED], paths)
    flags = shared.named_place(options) | shared.given(options) | {"runs": paths}
    plan = plan_of(study, dataset, flags, needs_output=True)
    refuse_idle_options({"write_study": write_study}, (plan.whole, *plan.jobs))
    style = plan.whole.report.get("format", "table")
    if plan.datasets:
        _run_datasets(plan, write_study, style)
    else:
        Workspace._at(plan.whole.place).run(study=plan.whole, write_study=write_study, format=style)


@cli.command()
@shared.measures_option
@click.option(
    "--format",
    type=shared.choice("markdown", "latex", "csv", "tsv", "json"),
    default="markdown",
    show_default=True,
    help="The syntax.",
)
@shared.average_option
@shared.seed_option
@shared.baselines_option
@partial(shared.with_evaluation, takes_datasets=True)
def table(evaluation: "Evaluation | Overview", **options: Any) -> None:
    """Print a table for a paper: algorithms by measures, or by a study file's datasets.

    \b
    Example:
      evalgraph table -m f1 -m ndcg@5 --format latex
    """
    shared.print_command(evaluation, **options)


@cli.command()
@shared.ranking_options
@shared.with_evaluation
def methods(evaluation: "Evaluation", **options: Any) -> None:
    """Print a paragraph for a paper that says how the figures were made.

    \b
    Example:
      evalgraph methods --top 5 --rank-by ndcg
    """
    shared.print_command(evaluation, format="table", **options)
