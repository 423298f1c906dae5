"""What the user names as an input: paths, patterns and Python objects."""

import glob
import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from numbers import Number
from pathlib import Path

from evalgraph.errors import InputError
from evalgraph.readers.files import InputFile
from evalgraph.readers.layouts import PLACEHOLDER
from evalgraph.readers.names import stem

Checksums = tuple[tuple[str, str], ...]  # file name and SHA-256
MAX_SOURCES_AT_ONCE = 1_000
_LIKE_PATH = re.compile(r"[/\\*?]|\.[a-z]{2,7}$")


def _is_list_of_concepts(item: object) -> bool:
    """Return whether this lists ids or numbers, and nothing that looks like a path or exists as one."""
    return isinstance(item, list) and all(
        isinstance(one, Number) or (isinstance(one, str) and not (_LIKE_PATH.search(one) or os.path.lexists(one)))
        for one in item
    )


def expand(inputs: object) -> list[object]:
    """One input or a list of them, with each pattern replaced by the paths it matches."""
    if isinstance(inputs, list) and inputs:
        if all(isinstance(row, Mapping | tuple | set | frozenset) for row in inputs):
            return [inputs]  # the rows of one table
        if all(map(_is_list_of_concepts, inputs)) and any(inputs):
            return [inputs]  # one for each text
        if len(inputs) > 2 and _is_list_of_concepts(inputs):
            return [[[one] for one in inputs]]  # one concept for each text, as scikit-learn predicts it
        if all(getattr(row, "ndim", None) == 1 and not hasattr(row, "isna") for row in inputs):
            return [[row.tolist() for row in inputs]]  # NumPy's rows
    if isinstance(inputs, list | tuple):
        return [item for one in inputs for item in expand(one)]
    if not isinstance(inputs, str | os.PathLike):
        return [inputs]
    if isinstance(inputs, str) and inputs.lower().startswith(("http://", "https://")):
        return [inputs]  # the only input that stays a string
    path = Path(inputs).expanduser()
    if PLACEHOLDER.search(str(path)):
        return [path]
    if os.path.lexists(path) or not any(character in str(path) for character in "*?["):
        return [path]
    matches = sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207 (Path.glob takes no absolute pattern)
    if not matches:
        raise InputError(f"{path}: no file matches this pattern; check it.")
    return [Path(match) for match in matches]


def checksums(files: Sequence[InputFile], whole: str) -> Checksums:
    """Each file's checksum, or one over all of them where there are too many to list."""
    sums = tuple((file.name, file.sha256()) for file in files)
    if len(sums) <= 10:
        return sums
    lines = "".join(f"{digest}  {name}\n" for name, digest in sums)
    return ((whole, hashlib.sha256(lines.encode(errors="replace")).hexdigest()),)


def name_of(path: Path) -> str:
    return "stdin" if str(path) == "-" else path.resolve().name if path.is_dir() else stem(path.name)


def refuse_too_many_sources(count: int, label: str | None = None, cure: str = "") -> None:
    """Raise if there are too many sources. `label` names the input if a single one makes them all."""
    if count > MAX_SOURCES_AT_ONCE:
        raise InputError(
            f"{f'{label}: it makes' if label else 'These inputs make'} over {MAX_SOURCES_AT_ONCE:,} sources, "
            f"which is the limit; {cure or 'if each file is one text, give their folder'}."
        )


def one_name_each(name: str | None, items: Sequence[object]) -> None:
    refuse_too_many_sources(len(items))
    if name is not None and len(items) > 1:
        raise InputError(f"--name {name!r} cannot name {len(items)} inputs; add them one at a time.")
