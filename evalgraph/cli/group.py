"""The `evalgraph` command itself: where messages go, and how it ends."""

import logging
import shlex
import signal
import sys
import warnings
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from typing import Any

import click

from evalgraph import __version__
from evalgraph.cli.asking import may_ask, with_answers
from evalgraph.errors import EvalgraphError, EvalgraphWarning, RegressionError
from evalgraph.feedback import LOGGER, listing, printable, shorten, strictly
from evalgraph.options.inputs import keeping_pipes
from evalgraph.progress import progress
from evalgraph.questions import QuestionError

AS_TYPED = "evalgraph.arguments"  # the key in `Context.meta` of a command's arguments, in their order


class _ToStderr(logging.Handler):
    """Pass `sys.stderr` explicitly, or Click would bypass the proxy that keeps messages clear of the progress line."""

    def emit(self, record: logging.LogRecord) -> None:
        click.echo(printable(record.getMessage()), sys.stderr, err=True)


def _be_strict(context: click.Context, _: click.Parameter, strict: bool) -> None:
    if strict:
        context.with_resource(strictly(True))


_strict_option = partial(
    click.Option,
    ["--strict"],
    is_flag=True,
    expose_value=False,
    callback=_be_strict,
    help="End with status 1 at a warning, and change nothing.",
)


class _Regression(click.ClickException):
    exit_code = 3


def _take_ctrl_c_back() -> None:
    """Import polars and restore the default Ctrl-C that `main` set, which polars' own handler would swallow."""
    if signal.getsignal(signal.SIGINT) is signal.SIG_DFL:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # polars does forward to a Python handler
        import_module("polars")
        signal.signal(signal.SIGINT, signal.SIG_DFL)


class _OneValueEach(click.Command):
    """Click keeps only the last of an option's values, which would drop the others without a word."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[AS_TYPED] = list(args)
        single = [one for one in self.params if isinstance(one, click.Option) and not (one.multiple or one.is_flag)]
        repeatable = [click.Option(one.opts, multiple=True) if one in single else one for one in self.params]
        counting = click.Command(self.name, params=repeatable)
        values, _, _ = counting.make_parser(ctx).parse_args(list(args))
        for option, twin in zip(self.params, repeatable, strict=True):
            if option in single and isinstance(given := values.get(twin.name), list) and len(set(given)) > 1:
                raise click.UsageError(
                    f"{option.opts[-1]} takes one value, and is given {listing(map(shorten, given))}.", ctx
                )
        return super().parse_args(ctx, args)


class _Command(_OneValueEach):
    def __init__(self, *arguments: Any, draws_charts: bool = False, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._draws_charts = draws_charts
        self.params.append(_strict_option())

    def invoke(self, ctx: click.Context) -> Any:
        with ExitStack() as stack:
            if self._draws_charts:  # first, since the second core is idle during the imports
                from evalgraph.charts.painter import in_own_process

                stack.enter_context(in_own_process())
            _take_ctrl_c_back()
            return self._answered(ctx)

    def _answered(self, ctx: click.Context) -> Any:
        try:
            with progress("Working"):  # shown during steps that have no progress line of their own
                return super().invoke(ctx)
        except QuestionError as error:
            if not may_ask(ctx.meta[AS_TYPED]):
                raise click.ClickException(error.in_words()) from error
            root = ctx.find_root()
            before = f" --store {shlex.quote(root.obj)}" if root.obj else ""
            command = ctx.command_path.replace(str(root.info_name), f"{root.info_name}{before}", 1)
            arguments = with_answers(ctx.meta[AS_TYPED], error.questions, command)
        with self.make_context(ctx.info_name, arguments, ctx.parent) as again:
            return self._answered(again)


class _Commands(_OneValueEach, click.Group):
    command_class = _Command


class _Group(_Commands):
    group_class = _Commands

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self.commands, key=lambda name: (name != "run", name))

    def invoke(self, ctx: click.Context) -> Any:
        said: set[str] = set()

        def show(message: object, *where: object, **more: object) -> None:
            if str(message) not in said:
                said.add(str(message))
                click.echo(click.style("Warning: ", fg="yellow") + printable(str(message)), sys.stderr, err=True)

        handler, level = _ToStderr(), LOGGER.level
        LOGGER.addHandler(handler)
        LOGGER.setLevel(logging.INFO)
        try:
            with warnings.catch_warnings(action="always", category=EvalgraphWarning), keeping_pipes():
                warnings.showwarning = show
                return super().invoke(ctx)
        except EvalgraphError as error:
            failure = _Regression if isinstance(error, RegressionError) else click.ClickException
            raise failure(printable(str(error))) from error
        finally:
            LOGGER.removeHandler(handler)
            LOGGER.setLevel(level)


@click.group(
    cls=_Group,
    params=[_strict_option()],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, prog_name="evalgraph")
@click.option("--store", metavar="DIR", help="The store, for any command.")
@click.pass_context
def cli(context: click.Context, store: str | None) -> None:
    """Find out which concept annotator comes closest to the experts, and why.

    \b
    Example:
      evalgraph run -t Thesaurus.owl -e curator.tsv runs/*.tsv
    """
    context.obj = store
