"""Commands that evaluate. Each is a few lines over the method of the same name."""

from typing import TYPE_CHECKING, Any

import click

from evalgraph.cli import options as shared
from evalgraph.cli.group import cli
from evalgraph.feedback import note

if TYPE_CHECKING:
    from evalgraph.evaluation import Evaluation

_prints_evaluation = shared.combined(shared.format_option, shared.with_evaluation)


@cli.command(draws_charts=True)
@shared.page_options
@shared.with_evaluation
def report(evaluation: "Evaluation", **options: Any) -> None:
    """Write the HTML report, a brief page, or the tables as a workbook.

    \b
    Example:
      evalgraph report -o report.html --figures figures --figure-format pdf
    """
    note(f"Wrote {evaluation.report(**options)}.")


@cli.command()
@shared.ranking_options
@shared.baselines_option
@shared.breakdown_option
@_prints_evaluation
def ranking(evaluation: "Evaluation", **options: Any) -> None:
    """Rank the algorithms, with 95% intervals and tiers.

    \b
    Example:
      evalgraph ranking --rank-by cv_f1 --baselines
    """
    shared.print_command(evaluation, **options)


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
def counts(evaluation: "Evaluation", by: str, show_query: bool, format: str, **options: Any) -> None:
    """Count TP, FP, FN and TN.

    \b
    Example:
      evalgraph counts --by text --top 5 --format csv
    """
    if not show_query:
        return shared.print_command(evaluation, format, by=by, **options)
    if any(options.values()) or shared.is_given("format"):
        raise click.UsageError("--show-query prints no table; leave out --baselines, --breakdown and --format.")
    return shared.print_result(evaluation.counts_query(by), nl=False)


@cli.command()
@shared.measures_option
@shared.average_option
@click.option("--intervals", is_flag=True, help="Add 95% bootstrap intervals over texts.")
@shared.seed_option
@shared.baselines_option
@shared.breakdown_option
@_prints_evaluation
def metrics(evaluation: "Evaluation", **options: Any) -> None:
    """Compute measures; by default the six rates, F1, AP and ROC area.

    \b
    Example:
      evalgraph metrics -m f1@5 -m ndcg@5 --average text --intervals
    """
    shared.print_command(evaluation, **options)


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
def curves(evaluation: "Evaluation", **options: Any) -> None:
    """List the PR and ROC curves, their hulls, or calibration.

    \b
    Example:
      evalgraph curves --bins 10
    """
    shared.print_command(evaluation, **options)


@cli.command()
@shared.measures_option
@shared.baselines_option
@_prints_evaluation
def cutoffs(evaluation: "Evaluation", **options: Any) -> None:
    """Find each algorithm's best threshold and k, and cross-validate them.

    \b
    Example:
      evalgraph cutoffs -m f2
    """
    shared.print_command(evaluation, **options)


@cli.command()
@click.option("--ratio", type=float, help="What a miss costs, in false alarms. Without it, every range is listed.")
@shared.baselines_option
@_prints_evaluation
def costs(evaluation: "Evaluation", **options: Any) -> None:
    """Say which algorithm and threshold are cheapest at which costs.

    \b
    Example:
      evalgraph costs --ratio 5
    """
    shared.print_command(evaluation, **options)


@cli.command()
@shared.measures_option
@shared.average_option
@shared.settings_options
@shared.seed_option
@shared.baselines_option
@_prints_evaluation
def compare(evaluation: "Evaluation", **options: Any) -> None:
    """Test the differences between algorithms, or between design choices.

    \b
    Example:
      evalgraph compare -m f1 --pattern '{weighting}-{stemming}-{vocabulary}'
    """
    shared.print_command(evaluation, **options)


@cli.command()
@click.argument("old")
@click.argument("new")
@click.option(
    "--show",
    type=shared.choice("measures", "texts", "concepts", "list"),
    help="Only the measures, or the errors mended and broken: by text, by concept, or each.",
)
@click.option(
    "--fail-below", type=float, metavar="D", help="End with status 3 if F1, or a --measure, gains less than D."
)
@shared.measures_option
@shared.average_option
@shared.seed_option
@_prints_evaluation
def diff(
    evaluation: "Evaluation",
    old: str,
    new: str,
    measures: tuple[str, ...],
    show: str | None,
    fail_below: float | None,
    format: str,
    **options: Any,
) -> None:
    """Say whether algorithm NEW is better than OLD, and what it mended and broke.

    \b
    Example:
      evalgraph diff baseline candidate --fail-below -0.01
    """
    # When --show lists errors, the measures apply only to --fail-below.
    if show not in (None, "measures") and fail_below is not None:
        shared.print_command(evaluation, format, old=old, new=new, show=show)
    else:
        shared.print_command(evaluation, format, old=old, new=new, measures=measures, show=show, **options)
    if fail_below is not None:
        evaluation.diff(old, new, *measures, fail_below=fail_below, **options)


@cli.command()
@click.option(
    "--show",
    type=shared.choice("list", "kinds", "missed", "overpredicted", "confusions", "branches", "words", "answers"),
    default="list",
    show_default=True,
    help="Every error, also beside the algorithm's answers and the text, or a summary.",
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
def errors(evaluation: "Evaluation", **options: Any) -> None:
    """List the false alarms and misses with their kinds, or summarise them.

    \b
    Example:
      evalgraph errors --algorithm tf-idf --outcome fp --kind broader
    """
    shared.print_command(evaluation, **options)


@cli.command()
@click.argument("concept", required=False)
@click.option(
    "--depth",
    type=click.IntRange(min=0),
    default=2,
    show_default=True,
    metavar="N",
    help="How many levels to show below CONCEPT, or from the top.",
)
@_prints_evaluation
def tree(evaluation: "Evaluation", **options: Any) -> None:
    """Count hits and errors at and below each concept of the thesaurus.

    \b
    Example:
      evalgraph tree --depth 3 --algorithm tf-idf
    """
    shared.print_command(evaluation, **options)


@cli.command()
@click.option(
    "--show",
    type=shared.choice("pairs", "human-level", "omissions", "robustness", "judgements", "judges"),
    default="pairs",
    show_default=True,
    help="Which table.",
)
@shared.measures_option
@shared.average_option
@_prints_evaluation
def agreement(evaluation: "Evaluation", **options: Any) -> None:
    """Judge the experts: agreement, the human level, likely omissions, and what judges said.

    \b
    Example:
      evalgraph agreement --show human-level
    """
    shared.print_command(evaluation, **options)
