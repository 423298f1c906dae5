"""From a study file to jobs. Every key is checked here, before any input is read."""

import difflib
import glob
import os
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from evalgraph.errors import InputError
from evalgraph.feedback import about
from evalgraph.options.annotating import AnnotatingOptions
from evalgraph.options.arguments import converted
from evalgraph.options.inputs import Input
from evalgraph.options.reading import (
    JUDGEMENTS_OPTIONS,
    SOURCE_OPTIONS,
    TEXTS_OPTIONS,
    THESAURUS_OPTIONS,
    ReadingOptions,
)
from evalgraph.options.report import ReportOptions
from evalgraph.protocol import Protocol, is_number
from evalgraph.readers.files import files_in
from evalgraph.readers.layouts import PLACEHOLDER
from evalgraph.study_file.command_keys import ONLY_DEFAULTS, WRITTEN, check_table, keys_of
from evalgraph.study_file.job import INPUT_KEYWORDS, PARTS, Job, Keywords, picked

_PATH_KEYS = ("classes", "training", "information", "settings", "output", "figures", "templates", "store")
_OWN_OPTIONS = {
    "thesaurus": THESAURUS_OPTIONS,
    "texts": TEXTS_OPTIONS,
    "expert": SOURCE_OPTIONS,
    "algorithm": SOURCE_OPTIONS,
    "judgements": JUDGEMENTS_OPTIONS,
}
_ANNOTATING_KEYS = ("annotator", *(one.name for one in AnnotatingOptions.declared()))
_OWN_KEYS = ("title", "strict", *INPUT_KEYWORDS, "protocol", "report", *PARTS["reading"], *PARTS["place"])
_TOP_KEYS = (*_OWN_KEYS, *WRITTEN, *ONLY_DEFAULTS)
_HOMES = {
    "at the top": (*_OWN_KEYS, "dataset"),
    "under [protocol]": PARTS["protocol"],
    "under [report]": PARTS["report"],
}
_DECLARED = {one.name: one for one in (*Protocol.declared(), *ReportOptions.declared())}
# The keys that have no declaration, and are no strings.
_KINDS: dict[str, list[Any]] = {"strict": [bool], "endpoint_timeout": [float]}
_DATASET_NAME = re.compile(r"\w[\w.+ -]*")


def is_path_key(key: str, value: object) -> bool:
    """A query, and a producer's declaration, may be given as their files."""
    if key in ("roll_up", "exclude"):  # These may also be a list of concepts, or a depth.
        return isinstance(value, str | os.PathLike) and not (key == "roll_up" and is_number(value))
    suffixes = {"select": (".rq", ".sparql", ".sql", ".jq"), "input_format": (".toml",)}
    return key in _PATH_KEYS or str(value).endswith(suffixes.get(key, ()))


def unlike_a_depth(path: str) -> str:
    return f"./{path}" if is_number(path) else path


def _keys(table: object, known: Collection[str]) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError("this must be one table of keys and values.")
    table = {"for_" if key == "for" and "for_" in known else key: value for key, value in table.items()}
    for key in (key for key in table if key not in known):
        home = next((where for where, keys in _HOMES.items() if key in keys), None)
        nearest = difflib.get_close_matches(key.lower().replace("-", "_"), known, 1, cutoff=0)[0]
        hint = f"it belongs {home}, above any other table." if home else f"the nearest known one is {nearest!r}."
        raise InputError(f"{key!r} is no key here; {hint}")
    return table


def _typed(table: Keywords) -> dict[str, Any]:
    """A declared option is only checked, since a flag may still overrule a part of it."""
    for key in table.keys() & _DECLARED.keys():
        _DECLARED[key].checked(table[key])
    return {key: one if key in _DECLARED else converted(key, one, _KINDS.get(key, [str])) for key, one in table.items()}


def _command_keys(command: str, given: object) -> dict[str, Any]:
    kinds = keys_of(command)
    for key in given.keys() - kinds.keys() if isinstance(given, dict) else ():
        if key == "format" and command in WRITTEN:
            raise InputError("'format' is no key here, since the output's suffix says that.")
        if key == "algorithm" or key in PARTS["protocol"]:
            own = "algorithms" if key == "algorithm" else key
            where = "" if own in kinds else " under [protocol], which holds for every table"
            raise InputError(f"{key!r} is no key here; give {own!r}{where}.")
    table = {key: converted(key, value, kinds[key]) for key, value in _keys(given, kinds).items()}
    _typed(picked(table, tuple(_DECLARED)))
    check_table(command, table)
    return table


def _annotating(table: Keywords, paths: list[str]) -> dict[str, Any]:
    """Check the keys for `annotate`. The annotator is only a string here, so nothing is imported or called."""
    if not (keys := picked(table, _ANNOTATING_KEYS)):
        return {}
    if "annotator" not in keys:
        raise InputError(f"{min(keys)!r} is about an annotator; name one with the key annotator.")
    converted("annotator", keys["annotator"], [str])
    AnnotatingOptions.among(keys)
    if len(paths) > 1 or re.search(r"[*?[]", paths[0]) or PLACEHOLDER.search(paths[0]):
        raise InputError("an annotator writes one file; give a path that is no list or pattern.")
    return keys


class _Reader:
    def __init__(self, file: Path) -> None:
        self._file = file

    def _path(self, written: str) -> str:
        if written.lower().startswith(("http://", "https://")):
            return written
        folder, own = str(self._file.parent), os.path.expanduser(written)  # noqa: PTH111 (a Path would tidy a pattern)
        is_glob = re.search(r"[*?[]", own) and not PLACEHOLDER.search(own) and not Path(folder, own).exists()
        return unlike_a_depth(str(Path(glob.escape(folder) if is_glob else folder, own)))

    def _with_paths(self, table: Keywords) -> dict[str, Any]:
        def is_path(key: str, value: object) -> bool:
            return isinstance(value, str) and is_path_key(key, value)

        return {key: self._path(value) if is_path(key, value) else value for key, value in table.items()}

    def _input(self, role: str, given: object) -> Input:
        own = [one.name for one in _OWN_OPTIONS[role] if one.name not in ("text_base", "for_")]  # which are for all
        annotating = _ANNOTATING_KEYS if role == "algorithm" else ()
        table = _keys(given if isinstance(given, dict) else {"path": given}, ("path", "name", *own, *annotating))
        paths = converted("path", table.get("path", []), [str, Iterable])
        if not paths:
            raise InputError("it has no path; give one.")
        options = self._with_paths(picked(table, tuple(own)))
        ReadingOptions(**options)
        name = converted("name", table.get("name"), [str, type(None)])
        paths = [paths] if isinstance(paths, str) else paths
        return Input(role, list(map(self._path, paths)), name, options, annotating=_annotating(table, paths))

    def _inputs(self, role: str, given: object) -> Iterator[Input]:
        are_tables = isinstance(given, list) and any(isinstance(one, dict) for one in given)
        tables = given if isinstance(given, list) and are_tables else [given]
        if role == "thesaurus" and len(tables) > 1:
            raise InputError('a study has one thesaurus; for several files, write path = ["a", "b"].')
        for number, table in enumerate(tables, 1):
            with about(f"{role} {number}" if len(tables) > 1 else role):
                found = self._input(role, table)
            yield found

    def _tables(self, command: str, given: object) -> Iterator[Keywords]:
        tables = given if isinstance(given, list) else [given]
        for number, table in enumerate(tables, 1):
            with about(f"[[{command}]] {number}" if len(tables) > 1 else f"[[{command}]]"):
                keys = _command_keys(command, table)
            yield self._with_paths(keys)

    def _defaults(self, command: str, given: object) -> Keywords:
        with about(f"[{command}]"):
            return self._with_paths(_command_keys(command, given))

    def job(self, table: Keywords) -> Job:
        inputs = tuple(one for role in INPUT_KEYWORDS if role in table for one in self._inputs(role, table[role]))
        reading = self._with_paths(picked(table, PARTS["reading"]))
        ReadingOptions(**reading)
        with about("[protocol]"):
            protocol = self._with_paths(_typed(_keys(table.get("protocol", {}), PARTS["protocol"])))
        with about("[report]"):
            report = _typed(_keys(table.get("report", {}), PARTS["report"]))
        top = _typed(picked(table, ("title", "strict", *PARTS["place"])))
        return Job(
            inputs,
            reading,
            protocol,
            self._with_paths(picked(top, ("title",)) | report),
            self._with_paths(picked(top, PARTS["place"])),
            {command: tuple(self._tables(command, own)) for command, own in table.items() if command in WRITTEN},
            {command: self._defaults(command, own) for command, own in picked(table, ONLY_DEFAULTS).items()},
            top.get("strict", False),
            self._file,
        )


def read_study(file: Path) -> tuple[Job, dict[str, Job]]:
    """What the top level says, and what each dataset says itself."""
    (source,) = files_in(file) if not file.is_dir() else files_in(file / "evalgraph.toml")
    with about(source.label):
        try:
            content = tomllib.loads(source.text())
        except tomllib.TOMLDecodeError as error:
            hint = " In double quotes, write a path with / between its folders." * (
                "Unescaped" in str(error) or "hex" in str(error)
            )
            raise InputError(f"it is not TOML ({error}).{hint}") from error
        reader, datasets = _Reader(source.path or file), {}
        whole = reader.job(_keys(content, (*_TOP_KEYS, "dataset")))
        if not isinstance(tables := content.get("dataset", {}), dict):
            raise InputError("a dataset is a table with a name, such as [dataset.test].")
        for name, table in tables.items():
            with about(f"[dataset.{name}]"):
                if not _DATASET_NAME.fullmatch(name) or list(map(str.casefold, tables)).count(name.casefold()) > 1:
                    raise InputError("this cannot name a file of its own; use letters, digits, - and _.")
                datasets[name] = reader.job(_keys(table, _TOP_KEYS))
    return whole, datasets
