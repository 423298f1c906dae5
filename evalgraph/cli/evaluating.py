"""Commands that evaluate. Each is a few lines over the method of the same name."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from evalgraph.cli import options as shared
from evalgraph.cli.group import cli
from evalgraph.feedback import note
from evalgraph.options.reading import SOURCE_OPTIONS, THESAURUS_OPTIONS_ON_RUN

if TYPE_CHECKING:
    from polars import DataFrame

    from evalgraph.evaluation import Evaluation

_prints_evaluation = shared.combined(shared.prints_table, shared.with_evaluation)


def _for_each_measure(
    method: Callable[..., "DataFrame"], measures: tuple[str, ...], options: dict[str, Any]
) -> "DataFrame":
    from polars import concat

    return concat(method(measure=measure, **options) for measure in measures or ["f1"]).unique(maintain_order=True)


def _print_ranking(ranking: "DataFrame", style: str) -> None:
    """For a reader, the measure heads its column. Programs get the same columns whatever the measure."""
    if style not in ("csv", "tsv", "json"):
        measure, average = ranking["measure"][0], ranking["average"][0]
        heading = measure if average == "micro" else f"{measure} ({average})"
        ranking = ranking.drop("measure", "average", heading, strict=False).rename({"value": heading})
    shared.print_table(ranking, style)


@cli.command()
@click.argument("paths", metavar="ALGORITHM...", nargs=-1, required=True)
@click.option("-t", "--thesaurus", multiple=True, metavar="PATH", help="The thesaurus. Repeat it for several files.")
@click.option(
    "-e",
    "--expert",
    "experts",
    multiple=True,
    required=True,
    metavar="PATH",
    help="An expert, or a quoted glob. Repeatable.",
)
@click.option("--texts", multiple=True, metavar="PATH", help="A table of texts, or a folder of .txt files. Repeatable.")
@shared.report_options
@shared.baselines_option
@shared.format_option
@shared.protocol_options
@shared.flags(*SOURCE_OPTIONS, *THESAURUS_OPTIONS_ON_RUN)
@shared.store_options
@click.option("--cluster", metavar="ADDRESS", help="Spread the study over the workers of this Dask scheduler.")
def run(paths: tuple[str, ...], style: str, baselines: bool, **options: Any) -> None:
    """The whole job: read the files, print the ranking, write the report.

    Nothing is kept unless --store is given.

    \b
    Example:
      evalgraph run -t Thesaurus.owl -e 'experts/*.tsv' -o report.html runs/*.tsv
    """
    from evalgraph.workspace import Workspace

    ranking = {name: options.pop(name) for name in ("rank_by", "average", "seed")}
    page = ("output", "settings", "pattern", "title", "words", "figures", "figure_format", "templates", "force")
    report = {name: options.pop(name) for name in page}
    with shared.named_store(options) or Workspace.memory() as workspace, workspace._backend.atomic():
        evaluation = workspace.run(paths, **options)
        shared.note_protocol(evaluation.protocol)
        ranked = evaluation.ranking(baselines=baselines, **ranking)
        written = evaluation.report(**report, **ranking)
        _print_ranking(ranked, style)
    note(f"Wrote {written}.")


@cli.command()
@shared.report_options
@shared.with_evaluation
def report(evaluation: "Evaluation", **options: Any) -> None:
    """Write the HTML report.

    \b
    Example:
      evalgraph report -o report.html --figures figures --figure-format pdf
    """
    note(f"Wrote {evaluation.report(**options)}.")


@cli.command()
@shared.ranking_options
@shared.baselines_option
@shared.format_option
@shared.with_evaluation
def ranking(evaluation: "Evaluation", style: str, **options: Any) -> None:
    """Rank the algorithms, with 95% intervals and tiers.

    \b
    Example:
      evalgraph ranking --rank-by cv_f1 --baselines
    """
    _print_ranking(evaluation.ranking(**options), style)


@cli.command()
@click.option(
    "--by",
    type=shared.choice("algorithm", "text", "concept"),
    default="algorithm",
    show_default=True,
    help="What a row stands for.",
)
@click.option("--show-query", is_flag=True, help="Print the SPARQL query, not its answer.")
@shared.baselines_option
@shared.breakdown_option
@_prints_evaluation
def counts(evaluation: "Evaluation", by: str, show_query: bool, **options: Any) -> "DataFrame | None":
    """Count TP, FP, FN and TN.

    \b
    Example:
      evalgraph counts --by text --top 5 --format csv
    """
    if not show_query:
        return evaluation.counts(by, **options)
    if any(options.values()):
        raise click.UsageError("--show-query goes with neither --baselines nor --breakdown.")
    click.echo(evaluation.counts_query(by), nl=False)
    return None


@cli.command()
@shared.measures_option
@shared.average_option
@click.option("--intervals", is_flag=True, help="Add 95% bootstrap intervals over texts.")
@shared.seed_option
@shared.baselines_option
@shared.breakdown_option
@_prints_evaluation
def metrics(evaluation: "Evaluation", measures: tuple[str, ...], **options: Any) -> "DataFrame":
    """Compute measures; by default the six rates, F1, AP and ROC area.

    \b
    Example:
      evalgraph metrics -m f1@5 -m ndcg@5 --average text --intervals
    """
    return evaluation.metrics(*measures, **options)


@cli.command()
@click.option(
    "--show",
    type=shared.choice("points", "hull", "dominance", "calibration"),
    default="points",
    show_default=True,
    help="Which table.",
)
@click.option("--bins", type=shared.POSITIVE, metavar="N", help="N equal steps of the score range, not every score.")
@shared.baselines_option
@_prints_evaluation
def curves(evaluation: "Evaluation", **options: Any) -> "DataFrame":
    """List the PR and ROC curves, their hulls, or calibration.

    \b
    Example:
      evalgraph curves --bins 10
    """
    return evaluation.curves(**options)


@cli.command()
@shared.measures_option
@shared.baselines_option
@_prints_evaluation
def cutoffs(evaluation: "Evaluation", measures: tuple[str, ...], **options: Any) -> "DataFrame":
    """Find each algorithm's best threshold and k, and cross-validate them.

    \b
    Example:
      evalgraph cutoffs -m f2
    """
    return _for_each_measure(evaluation.cutoffs, measures, options)


@cli.command()
@click.option("--ratio", type=float, help="What a miss costs, in false alarms. Without it, every range is listed.")
@shared.baselines_option
@_prints_evaluation
def costs(evaluation: "Evaluation", **options: Any) -> "DataFrame":
    """Say which algorithm and threshold are cheapest at which costs.

    \b
    Example:
      evalgraph costs --ratio 5
    """
    return evaluation.costs(**options)


@cli.command()
@shared.measures_option
@shared.average_option
@shared.settings_options
@shared.seed_option
@shared.baselines_option
@_prints_evaluation
def compare(evaluation: "Evaluation", measures: tuple[str, ...], **options: Any) -> "DataFrame":
    """Test the differences between algorithms, or between design choices.

    \b
    Example:
      evalgraph compare -m f1 --pattern '{weighting}-{stemming}-{vocabulary}'
    """
    return evaluation.compare(*measures, **options)


@cli.command()
@click.option(
    "--show",
    type=shared.choice("list", "kinds", "missed", "overpredicted", "confusions", "branches", "words"),
    default="list",
    show_default=True,
    help="Every error, or a summary.",
)
@click.option("--outcome", type=shared.choice("fp", "fn"), help="Only false alarms, or only misses.")
@click.option(
    "--kind",
    type=shared.choice(
        "unknown",
        "retired",
        "broader",
        "narrower",
        "sibling",
        "unrelated",
        "missed",
        "wrong-concept",
        "boundary",
        "both",
        "spurious",
    ),
    multiple=True,
    help="Only this kind. Repeatable.",
)
@click.option("--text", multiple=True, metavar="ID", help="Only on this text. Repeatable.")
@click.option("--concept", multiple=True, metavar="ID", help="Only of this concept. Repeatable.")
@shared.baselines_option
@_prints_evaluation
def errors(evaluation: "Evaluation", **options: Any) -> "DataFrame":
    """List the false alarms and misses with their kinds, or summarise them.

    \b
    Example:
      evalgraph errors --algorithm tf-idf --outcome fp --kind broader
    """
    return evaluation.errors(**options)


@cli.command()
@click.option(
    "--show",
    type=shared.choice("pairs", "human-level", "omissions", "robustness"),
    default="pairs",
    show_default=True,
    help="Which table.",
)
@shared.measures_option
@shared.average_option
@_prints_evaluation
def agreement(evaluation: "Evaluation", measures: tuple[str, ...], **options: Any) -> "DataFrame":
    """Judge the experts: agreement, the human level, likely omissions.

    \b
    Example:
      evalgraph agreement --show human-level
    """
    return _for_each_measure(evaluation.agreement, measures, options)
