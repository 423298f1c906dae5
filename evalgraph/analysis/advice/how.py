"""The options or the command that give a change."""

import re
import shlex
from collections.abc import Iterable, Sequence

from evalgraph.analysis.advice.recipes import Recipe
from evalgraph.protocol import PLACE, PREDICTION_OPTIONS, TUNING_OPTIONS, Argument, Protocol


def _number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _file(algorithm: str, ending: str) -> str:
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', algorithm).strip('-')[:60] or 'advised'}-{ending}"


def _command(name: str, algorithms: Sequence[str], flags: Sequence[str]) -> str:
    """A name that begins like an option has to follow `--`."""
    is_odd = any(one.startswith("-") for one in algorithms)
    return shlex.join(["evalgraph", name, *([*flags, "--", *algorithms] if is_odd else [*algorithms, *flags])])


def _combining(recipe: Recipe, output: str, flags: list[str]) -> str:
    weights = zip(recipe.members, recipe.weights, strict=False)
    own = [word for name, weight in weights for word in ("--weight", f"{name}={_number(weight)}")]
    if recipe.threshold is not None:
        own += ["--least-score" if recipe.weights else "--vote", _number(recipe.threshold)]
    own += ["--specific"] * recipe.is_specific
    return _command("combine", () if recipe.weights else recipe.members, [*own, *flags, "-o", output])


def _words(arguments: Iterable[Argument]) -> list[str]:
    return [word for one in arguments for word in one.words]


def how(algorithm: str, change: str, recipe: Recipe, context: Sequence[Argument], protocol: Protocol) -> str | None:
    """Return options for any command that evaluates, or commands that begin by writing what is needed.

    `context` is what gives another command the same study, protocol and measure.
    """
    if recipe == Recipe():
        return None
    steps, options, listed = [], [], _file(algorithm, "exclude.txt")
    if recipe.excluded:
        steps.append(_command("advise", [algorithm], ["--show", "exclude", *_words(context), "-o", listed]))
        # The saved list also has the concepts of the one in force, and takes its place.
        options, context = ["--exclude", listed], [one for one in context if one.option != "exclude"]
    if recipe.members:
        obeyed = (PLACE, *PREDICTION_OPTIONS, *TUNING_OPTIONS * bool(protocol.tuned_cut))
        flags = _words(one for one in context if one.option in obeyed)
        commands = " && ".join([*steps, _combining(recipe, _file(algorithm, f"{change}.tsv"), [*options, *flags])])
        would_lose_votes = not recipe.weights and (protocol.threshold.general or 0) > (recipe.threshold or 1)
        return commands + "  # Its scores are votes, so score it without --threshold." * would_lose_votes
    cuts = {kind: at for kind, at in (("threshold", recipe.threshold), ("top", recipe.top)) if at is not None}
    options += (word for kind, at in cuts.items() for word in (f"--{kind}", f"{algorithm}={_number(at)}"))
    # An algorithm takes one cut of a kind, so options alone will not do where the command already has one.
    kept = [one for one in context if one.option not in cuts or one.words[-1].rpartition("=")[0] != algorithm]
    if steps or len(kept) < len(context):
        return " && ".join([*steps, _command("ranking", (), [*options, *_words(kept)])])
    return shlex.join(options)
