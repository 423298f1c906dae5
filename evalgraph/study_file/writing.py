"""--write-study: a job as a study file, with every reading spelt out."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomlkit

from evalgraph import __version__
from evalgraph.errors import NoFileError
from evalgraph.feedback import note
from evalgraph.options.declaration import ByName
from evalgraph.options.inputs import Input, is_pipe
from evalgraph.output.kinds import study_checksum
from evalgraph.protocol import Protocol
from evalgraph.readers.inputs import expand
from evalgraph.store.catalog import SOURCE_ROLES
from evalgraph.study_file.job import INPUT_KEYWORDS, Job, Keywords, picked
from evalgraph.study_file.reading import is_path_key, unlike_a_depth


def _shared(first: Keywords, second: Keywords) -> dict[str, Any]:
    shared = {}
    for key, value in first.items():
        if value == second.get(key):
            shared[key] = value
        elif key in ("field", "unused") and (both := [one for one in value if one in second.get(key, ())]):
            shared[key] = both
    return shared


class _Writer:
    def __init__(self, file: Path) -> None:
        self._folder = file.resolve().parent

    def _path(self, given: object) -> Any:
        if isinstance(given, list) and all(isinstance(one, Path | str) for one in given):
            return self._path(given[0]) if len(given) == 1 else list(map(self._path, given))
        if isinstance(given, str) and given.lower().startswith(("http://", "https://")):
            return given
        if not isinstance(given, str | os.PathLike) or is_pipe(given):
            raise NoFileError("--write-study needs every input in a file; save what comes from Python or a pipe first.")
        path = Path(given).expanduser()
        return unlike_a_depth(Path(os.path.relpath(path.parent.resolve() / path.name, self._folder)).as_posix())

    def values(self, keywords: Keywords) -> dict[str, Any]:
        def plain(key: str, value: Any) -> Any:
            if is_path_key(key, value) and not (key == "classes" and isinstance(value, list)):
                return dict(value) if isinstance(value, Mapping) else self._path(value)
            if isinstance(value, ByName):
                return (
                    value.general
                    if not value.named
                    else value.written
                    if value.general is not None
                    else dict(value.named)
                )
            return list(value) if isinstance(value, tuple) else value

        return {key: plain(key, value) for key, value in keywords.items() if value is not None}

    def inputs(self, inputs: Sequence[Input]) -> list[dict[str, Any]]:
        """Return one TOML table for paths that are read alike. A pattern gets the options that all its files share."""
        by_path: dict[str, tuple[Any, dict[str, Any]]] = {}
        for one in inputs:
            path, own = self._path(one.given), self.values({"name": one.name, **one.options})
            own.pop("text_base", None)
            if one.role in SOURCE_ROLES and own.keys().isdisjoint(("input_format", "select")):
                note(f"The files of {one.given} are not all laid out alike, so how they are read is left unsaid.")
            _, earlier = by_path.setdefault(str((path, one.name)), (path, own))
            if differing := [key for key in {*earlier, *own} if earlier.get(key) != own.get(key)]:
                note(f"The files of {one.given} differ in {', '.join(sorted(differing))}, so only the rest is said.")
                by_path[str((path, one.name))] = path, _shared(earlier, own)
        tables: list[dict[str, Any]] = []
        for path, own in by_path.values():
            last = (
                tables[-1]
                if tables and own.keys().isdisjoint(("name", "annotator")) and not isinstance(path, list)
                else None
            )
            if last and inputs[0].role != "texts" and last == {"path": last["path"], **own}:
                last["path"] = [*([last["path"]] if isinstance(last["path"], str) else last["path"]), path]
            else:
                tables.append({"path": path, **own})
        for table in (one for one in tables if isinstance(one["path"], list)):
            table["path"] = tomlkit.item(table["path"]).multiline(True)
        return tables


def study_text(file: Path, job: Job, inputs: Sequence[Input]) -> str:
    """Return the study file's text. `inputs` are the job's inputs, with the options by which they were read."""
    writer = _Writer(file)
    annotating = {path: one.annotating for one in job.inputs if one.annotating for path in expand(one.given)}
    inputs = [
        replace(one, options={**one.options, **annotating.get(one.given, {})}) if isinstance(one.given, Path) else one
        for one in inputs
    ]
    content = writer.values({**picked(job.report, ("title",)), **job.place, **picked(job.reading, ("text_base",))})
    if job.strict:
        content["strict"] = True
    for role in INPUT_KEYWORDS:
        if own := [one for one in inputs if one.role == role]:
            content[role] = writer.inputs(own)[0] if role == "thesaurus" else writer.inputs(own)
    content["protocol"] = writer.values(picked(Protocol(**job.protocol).given(), tuple(job.protocol)))
    content["report"] = writer.values(
        {key: value for key, value in job.report.items() if key not in ("title", "force")}
    )
    content |= {command: writer.values(own) for command, own in job.defaults.items()}
    content |= {command: list(map(writer.values, tables)) for command, tables in job.tables.items()}
    body = "\n" + tomlkit.dumps({key: value for key, value in content.items() if value not in ({}, [])})
    return f"# Written by evalgraph {__version__} ({study_checksum(body)}). Paths are relative to this file.\n{body}"
