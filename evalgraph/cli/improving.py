"""Commands about what to do next: with the algorithms, and with the gold."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from evalgraph.cli import options as shared
from evalgraph.cli.group import cli
from evalgraph.protocol import PREDICTION_OPTIONS, TUNING_OPTIONS

if TYPE_CHECKING:
    from evalgraph.evaluation import Evaluation


@cli.command()
@click.argument("algorithm", required=False)
@click.option(
    "--show",
    type=shared.choice("changes", "worth", "texts-needed", "exclude"),
    default="changes",
    show_default=True,
    help="The changes, what each kind of error is worth, the texts needed, or the concepts to leave out.",
)
@click.option(
    "--difference", type=float, metavar="D", help="The difference that the texts are to show.  [default: 0.02]"
)
@click.option("-o", "--output", "list_file", metavar="FILE", help="Save the concepts of --show exclude, for --exclude.")
@shared.ranking_options
@shared.force_option
@shared.format_option
@shared.with_evaluation
def advise(evaluation: "Evaluation", list_file: str | None, **options: Any) -> None:
    """Say what to do next about ALGORITHM, by default the leader.

    \b
    Example:
      evalgraph advise --show texts-needed --difference 0.01
    """
    # A study file's `output` is its report, not this list.
    shared.print_command(evaluation, output=list_file, **options)


@cli.command()
@click.argument("names", nargs=-1, metavar="[ALGORITHM]...")
@click.option("--vote", type=shared.POSITIVE, metavar="K", help="Keep what at least K of the algorithms pick.")
@click.option(
    "--weight", multiple=True, metavar="NAME=W", help="Sum the scores, with this weight for each. Repeatable."
)
@click.option("--least-score", type=float, metavar="T", help="Keep only the sums of at least T.")
@click.option("--specific", is_flag=True, help="Drop each concept that is above another pick.")
@click.option("-o", "--output", required=True, metavar="FILE", help="Where to write it: .tsv or .csv.")
@shared.force_option
@partial(shared.with_evaluation, only=PREDICTION_OPTIONS + TUNING_OPTIONS)
def combine(evaluation: "Evaluation", names: tuple[str, ...], **options: Any) -> None:
    """Write a vote or a weighted sum of algorithms, by default of all, as one more algorithm's file.

    \b
    Example:
      evalgraph combine tf-idf bm25 dictionary --vote 2 -o vote.tsv
    """
    idle = [] if evaluation._scored.protocol.tuned_cut else list(filter(shared.is_given, TUNING_OPTIONS))
    if idle:
        raise click.UsageError(f"--{idle[0].replace('_', '-')} changes no prediction without --tune-on; leave it out.")
    evaluation.combine(*names, **options)


@cli.command()
@click.option("-o", "--output", metavar="SHEET", help="Where to write it: .xlsx, .csv or .tsv.")
@click.option(
    "--outcome",
    type=shared.choice("fp", "fn"),
    multiple=True,
    help="False alarms, as by default, or the gold that no algorithm finds. Give both to mix them.",
)
@click.option(
    "--sample", type=shared.POSITIVE, metavar="N", help="Only N rows, drawn at random. The store remembers the draw."
)
@click.option(
    "--seed", type=click.IntRange(min=0), default=0, help="The seed for the draw and the order.  [default: 0]"
)
@shared.force_option
@partial(shared.with_evaluation, keeps=lambda options: options["sample"])
def review(evaluation: "Evaluation", **options: Any) -> None:
    """Write false alarms, or gold that nobody finds, to a sheet for an expert to judge.

    \b
    Example:
      evalgraph review --top 5 --sample 300 -o sheet.xlsx
    """
    evaluation.review(**options)
