"""What each command that gives a table prints. The command line prints this text, and `run` writes it to a file."""

import inspect
from collections.abc import Callable
from typing import Any, Protocol

import polars as pl

from evalgraph.analysis import diff
from evalgraph.analysis.ranking import for_printing
from evalgraph.evaluation import Evaluation
from evalgraph.feedback import printable
from evalgraph.levels import Level
from evalgraph.options.declaration import as_tuple
from evalgraph.output.tables import format_table

_CHANGES_SHOWN = 8


class HasTable(Protocol):
    """An `Evaluation`, or an `Overview`, which has only the command `table`."""

    def table(self, *measures: str, format: str) -> str: ...


def _result(method: Callable[..., pl.DataFrame], measures: Any = None, **options: Any) -> pl.DataFrame:
    """Call the method once or, if it takes only one measure, once for each."""
    if "measure" not in inspect.signature(method).parameters:
        return method(*as_tuple(measures), **options)
    tables = [method(measure=measure, **options) for measure in as_tuple(measures)] or [method(**options)]
    return pl.concat(tables).unique(maintain_order=True)


def _ranking(evaluation: Evaluation, style: str, **options: Any) -> str:
    return format_table(for_printing(evaluation.ranking(**options), style), style)


def _tree(evaluation: Evaluation, style: str, **options: Any) -> str:
    return format_table(evaluation.tree(indented=style == "table", **options), style)


def _most_changed(evaluation: Evaluation, style: str, old: str, new: str, show: str) -> str:
    rows = evaluation.diff(old, new, show=show)
    better, worse = rows.filter(rows["net"] > 1e-9), rows.filter(rows["net"] < -1e-9)
    summary = f"\n{show.capitalize()}: {better.height:,} with fewer errors, {worse.height:,} with more.\n"
    if rows.height > 2 * _CHANGES_SHOWN:
        summary += f"These changed most; --show {show} lists all.\n"
        rows = rows.head(_CHANGES_SHOWN).vstack(rows.tail(_CHANGES_SHOWN))
    return summary + (format_table(rows, style) if rows.height else "")


def _diff(
    evaluation: Evaluation, style: str, old: str, new: str, measures: Any = None, show: Any = None, **options: Any
) -> str:
    text = format_table(evaluation.diff(old, new, *as_tuple(measures), show=show or "measures", **options), style)
    if show or style not in ("table", "markdown"):
        return text
    level = Level(evaluation.protocol.get("level", Level.TEXT))
    views = (view for view in ("texts", "concepts") if not level.why_not(*diff.VIEWS[view]))
    return text + "".join(_most_changed(evaluation, style, old, new, view) for view in views)


def _advise(evaluation: Evaluation, style: str, **options: Any) -> str:
    table = evaluation.advise(**options)
    if style in ("csv", "tsv") and "how" in table.columns:
        # A space keeps options from being taken for a formula. The usual apostrophe would open a quote in a shell.
        table = table.with_columns(table["how"].str.replace("^-", " -"))
    if style != "table" or "how" not in table.columns:
        return format_table(table, style)
    # A command is too long for a column, and must not be cut.
    helping = table.filter("helps").select("change", "how").rows()
    lines = "".join(f"{change}: {printable(how)}\n" for change, how in helping)
    ending = f"How to get those that help:\n{lines}" if lines else "No change helps.\n"
    return f"{format_table(table.drop('how'), style)}\n{ending}"


def _combine(evaluation: Evaluation, style: str, algorithms: Any = None, **options: Any) -> str:
    return format_table(evaluation.combine(*as_tuple(algorithms), **options), style)


def _table(evaluation: HasTable, style: str, measures: Any = None, **options: Any) -> str:
    return evaluation.table(*as_tuple(measures), format=style, **options)


def _methods(evaluation: Evaluation, style: str, **options: Any) -> str:
    return evaluation.methods(**options) + "\n"


_OWN_WAYS: dict[str, Callable[..., str]] = {
    "ranking": _ranking,
    "tree": _tree,
    "diff": _diff,
    "advise": _advise,
    "combine": _combine,
    "table": _table,
    "methods": _methods,
}


def printed(evaluation: HasTable, command: str, style: str, /, **options: Any) -> str:
    """Return the command's text. `options` are the keywords of the method of its name."""
    if command in _OWN_WAYS:
        return _OWN_WAYS[command](evaluation, style, **options)
    return format_table(_result(getattr(evaluation, command), **options), style)
