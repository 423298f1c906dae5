"""Refusing a table whose file is an input, or would be one once it is written, so that a second run gives the same."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from evalgraph.errors import InputError
from evalgraph.readers.layouts import PLACEHOLDER
from evalgraph.study_file.job import Job
from evalgraph.study_file.reading import is_path_key


def _paths_in(given: object) -> Iterator[Path]:
    for one in given if isinstance(given, list | tuple) else [given]:
        if isinstance(one, str | os.PathLike):
            yield Path(one).expanduser()


def _read_by(job: Job) -> Iterator[tuple[str, Path]]:
    """Yield each path or pattern that the job reads, with its key."""
    for one in job.inputs:
        yield from ((one.role, path) for path in _paths_in(one.given))
    tables = (table for _, table in job.written_tables)
    for keywords in (job.reading, job.protocol, job.report, *tables, *(one.options for one in job.inputs)):
        for key, value in keywords.items():
            if key not in ("output", "figures", "templates") and is_path_key(key, value):
                yield from ((key, path) for path in _paths_in(value))


def _fits(names: Sequence[str], pattern: Sequence[str], in_folders: bool) -> bool:
    """Return whether a path fits the pattern or, with `in_folders`, lies in a folder that does."""
    if not (names and pattern):
        return not pattern and (in_folders or not names)
    if pattern[0] == "**":
        return any(_fits(names[skipped:], pattern[1:], in_folders) for skipped in range(len(names) + 1))
    return fnmatchcase(names[0], pattern[0]) and _fits(names[1:], pattern[1:], in_folders)


def _patterns(given: Path) -> Iterator[str]:
    """Yield the globs that an input may stand for. In a path that does not exist, brackets may be meant as such."""
    literal = glob.escape(str(given))
    if PLACEHOLDER.search(literal):
        yield PLACEHOLDER.sub("*", literal.replace("[*]", "*"))
    else:
        yield from [literal] if os.path.lexists(given) else [literal, str(given)]


def _resolved(pattern: str) -> tuple[str, ...]:
    """Split the pattern, and resolve its start up to the first wildcard, so that `..` and links hide no match."""
    parts = Path(pattern).parts
    plain = [re.sub(r"\[([*?[])\]", r"\1", part) for part in parts]
    fixed = next((n for n, part in enumerate(parts) if glob.escape(plain[n]) != part), len(parts))
    return (*map(glob.escape, Path(*plain[:fixed]).resolve().parts), *parts[fixed:])


def _would_read(given: Path, output: Path) -> bool:
    """Match by name, since the output need not exist yet."""
    in_folders = output.suffix.lower() not in (".tex", ".md")  # These are not read as a folder's annotations.
    places = (output.resolve(), output.parent.resolve() / output.name)
    return any(_fits(place.parts, _resolved(one), in_folders) for one in _patterns(given) for place in places)


def refuse_circles(jobs: Sequence[Job]) -> None:
    outputs = {Path(table["output"]): command for job in jobs for command, table in job.written_tables}
    for key, given in dict.fromkeys(one for job in jobs for one in _read_by(job)) if outputs else ():
        for output, command in outputs.items():
            if _would_read(given, output):
                raise InputError(
                    f"[[{command}]] writes {output}, which {key} = {str(given)!r} would then read, so that the next "
                    "run would give other figures; write it elsewhere."
                )
