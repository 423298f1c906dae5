"""The keys of a study file's tables that are named after a command. They come from the method of that name."""

import inspect
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from evalgraph.errors import InputError
from evalgraph.evaluation import Evaluation
from evalgraph.feedback import listing
from evalgraph.measures.registry import asked_measure
from evalgraph.options.arguments import kinds_of
from evalgraph.options.declaration import as_tuple
from evalgraph.options.serving import Settings
from evalgraph.protocol import Protocol
from evalgraph.study_file.job import Keywords, picked

_STYLES = {".csv": "csv", ".tsv": "tsv", ".json": "json", ".md": "markdown", ".tex": "latex", ".txt": "table"}
_OF_FIGURES = ("ranking", "counts", "metrics", "curves", "cutoffs", "costs", "compare", "diff", "errors", "tree")
# The commands whose tables `run` writes, each with the suffixes of its formats.
WRITTEN = dict.fromkeys((*_OF_FIGURES, "agreement", "advise"), tuple(_STYLES)) | {
    "table": (".tex", ".md", ".csv", ".tsv", ".json"),
    "methods": (".txt", ".md"),
    "combine": (".tsv", ".csv"),
}
# `run` leaves these to their commands: a sheet may hold judgements, and a server does not end.
ONLY_DEFAULTS = ("review", "serve")
# The suffix settles the first two, and the others are about one call and not about its table.
_NO_KEYS = ("format", "indented", "force", "fail_below", "self")


@cache
def keys_of(command: str) -> dict[str, list[Any]]:
    """Return each key with the types that it takes."""
    keys: dict[str, list[Any]] = {}
    for name, parameter in inspect.signature(
        Settings if command == "serve" else getattr(Evaluation, command)
    ).parameters.items():
        if name == "measure" or parameter.kind is parameter.VAR_POSITIONAL or name in ("cors", "allow_host"):
            keys["measures" if name == "measure" else name] = [str, Iterable]
        elif name not in _NO_KEYS:
            keys[name] = [str] if parameter.annotation is object else kinds_of(parameter)
    return keys if command == "serve" else keys | {"output": [str]}


def style_of(table: Keywords) -> str:
    return _STYLES[Path(table["output"]).suffix.lower()]


def inherited(report: Keywords, names: Collection[str]) -> dict[str, Any]:
    """Return what a command with these options takes from [report]. One that does not rank takes only the seed."""
    return {name: value for name, value in report.items() if name in names and ("rank_by" in names or name == "seed")}


def options_of(command: str, table: Keywords, report: Keywords) -> dict[str, Any]:
    """Return the keywords for the command's method, which is to write nothing itself."""
    options = {**inherited(report, keys_of(command)), **table}
    del options["output"]
    return options


def resamples(options: Keywords) -> bool:
    """Return whether a command with these options has any use for a seed."""
    only_lists = options.get("show") not in (None, "measures", "changes", "texts-needed")
    return bool(options.get("intervals", True)) and (not only_lists or options.get("fail_below") is not None)


def check_measures(table: Keywords, protocol: Protocol) -> None:
    for spelling in (*as_tuple(table.get("measures")), *as_tuple(table.get("rank_by"))):
        asked_measure(spelling, None, protocol)


def check_table(command: str, table: Keywords) -> None:
    """Refuse what the keys' types alone do not rule out."""
    if command == "serve":
        if table.get("token", False) is not False:
            raise InputError("token can only be false here, since this file is shared; set EVALGRAPH_TOKEN instead.")
        Settings.among(table)
    if command not in WRITTEN:
        return
    if Path(table.get("output", "")).suffix.lower() not in WRITTEN[command]:
        raise InputError(f"it needs an output that ends in {listing(WRITTEN[command]).replace(' and ', ' or ')}.")
    if command == "diff" and len(picked(table, ("old", "new"))) < 2:
        raise InputError("it needs the keys old and new, which name two algorithms.")
    if "weight" in table:
        from evalgraph.exchange.combined import weights_of

        weights_of(table["weight"])
    if "seed" in table and not resamples({"intervals": command != "metrics", **table}):
        raise InputError("seed is for intervals and tests, and this table has none; leave it out.")
