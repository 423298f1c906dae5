"""The options, commands or Python calls that give a change."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from evalgraph.analysis.advice.recipes import Recipe
from evalgraph.protocol import PLACE, PREDICTION_OPTIONS, TUNING_OPTIONS, Argument, Protocol

_Keywords = Mapping[str, Any]  # Options are written as Python takes them, and spelt as flags where needed.


def _number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


@dataclass(frozen=True)
class Advised:
    """A change to an algorithm, as the keywords of the steps that make it."""

    algorithm: str
    change: str
    recipe: Recipe
    protocol: Protocol
    ranked_by: _Keywords

    def _file(self, ending: str) -> str:
        return f"{re.sub(r'[^A-Za-z0-9]+', '-', self.algorithm).strip('-')[:60] or 'advised'}-{ending}"

    @property
    def exclusion(self) -> dict[str, str]:
        """The saved list also has the concepts of the one in force, and takes its place."""
        return {"exclude": self._file("exclude.txt")} if self.recipe.excluded else {}

    @property
    def cuts(self) -> dict[str, str]:
        cuts = {"threshold": self.recipe.threshold, "top": self.recipe.top}
        return {kind: f"{self.algorithm}={_number(at)}" for kind, at in cuts.items() if at is not None}

    def is_own(self, cut: str) -> bool:
        return cut.rpartition("=")[0] == self.algorithm

    @property
    def voters(self) -> tuple[str, ...]:
        return () if self.recipe.weights else self.recipe.members

    @property
    def combination(self) -> _Keywords:
        recipe = self.recipe
        weights = [f"{name}={_number(weight)}" for name, weight in zip(recipe.members, recipe.weights, strict=False)]
        keywords: dict[str, Any] = {"weight": weights} if weights else {}
        if recipe.threshold is not None:
            keywords |= {"least_score": float(recipe.threshold)} if weights else {"vote": int(recipe.threshold)}
        return keywords | ({"specific": True} if recipe.is_specific else {})

    @property
    def combined_file(self) -> str:
        return self._file(f"{self.change}.tsv")

    @property
    def remark(self) -> str:
        would_lose_votes = self.voters and (self.protocol.threshold.general or 0) > (self.recipe.threshold or 1)
        return "  # Its scores are votes, so score it without --threshold." if would_lose_votes else ""


def _flags(keywords: _Keywords) -> list[str]:
    words = []
    for name, given in keywords.items():
        for value in given if isinstance(given, list) else [given]:
            words.append(f"--{name.replace('_', '-')}")
            words += [] if value is True else [value if isinstance(value, str) else _number(value)]
    return words


def _words(arguments: Iterable[Argument]) -> list[str]:
    return [word for one in arguments for word in one.words]


def _command(name: str, algorithms: Sequence[str], flags: Sequence[str]) -> str:
    """A name that begins like an option has to follow `--`."""
    is_odd = any(one.startswith("-") for one in algorithms)
    return shlex.join(["evalgraph", name, *([*flags, "--", *algorithms] if is_odd else [*algorithms, *flags])])


def commands(context: Sequence[Argument], advised: Advised) -> str:
    """Return options for any command that evaluates, or commands that begin by writing what is needed.

    `context` is what gives another command the same study and protocol.
    """
    steps, options, ranked_by = [], _flags(advised.exclusion), _flags(advised.ranked_by)
    if listed := advised.exclusion.get("exclude"):
        flags = ["--show", "exclude", *_words(context), *ranked_by, "-o", listed]
        steps.append(_command("advise", [advised.algorithm], flags))
        context = [one for one in context if one.option != "exclude"]
    if advised.recipe.members:
        obeyed = (PLACE, *PREDICTION_OPTIONS, *TUNING_OPTIONS * bool(advised.protocol.tuned_cut))
        flags = [*_flags(advised.combination), *options, *_words(one for one in context if one.option in obeyed)]
        steps.append(_command("combine", advised.voters, [*flags, "-o", advised.combined_file]))
        return " && ".join(steps) + advised.remark
    options += _flags(advised.cuts)
    # An algorithm takes one cut of a kind, so options alone will not do where the command already has one.
    kept = [one for one in context if not (one.option in advised.cuts and advised.is_own(one.words[-1]))]
    if steps or len(kept) < len(context):
        return " && ".join([*steps, _command("ranking", (), [*options, *_words(kept), *ranked_by])])
    return shlex.join(options)


def _call(method: str, *arguments: str, **keywords: Any) -> str:
    written = [*map(repr, arguments), *(f"{name}={value!r}" for name, value in keywords.items())]
    return f".{method}({', '.join(written)})"


def python_calls(advised: Advised) -> str:
    """Return calls on the `evaluation` that gave the advice, for a study that no command can reach."""
    steps, options = [], dict[str, Any](advised.exclusion)
    if listed := advised.exclusion.get("exclude"):
        steps.append(_call("advise", advised.algorithm, show="exclude", output=listed, **advised.ranked_by))
    if advised.recipe.members:
        last = _call("combine", *advised.voters, **advised.combination, output=advised.combined_file)
    else:
        for kind, cut in advised.cuts.items():
            options[kind] = [*(one for one in getattr(advised.protocol, kind).written if not advised.is_own(one)), cut]
        last = _call("ranking", **advised.ranked_by)
    steps.append(_call("changed", **options) + last if options else last)
    return "; ".join(f"evaluation{step}" for step in steps) + advised.remark
