"""The files that no command writes over unless it is forced to."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from evalgraph.errors import InputError
from evalgraph.store.backends.disk import OWN_ENTRIES
from evalgraph.store.study import Study

_OWN_REPORT = b'<meta name="generator" content="evalgraph '


def _store_of(target: Path) -> Path | None:
    for inner in (target, *target.parents):
        store = inner.parent
        is_store = (store / "current.json").exists() or (store / "unfinished").exists()
        if inner.name in OWN_ENTRIES and is_store and (store / "generations").is_dir():
            return store
    return None


def _is_among(target: Path, paths: Iterable[str | os.PathLike[str]]) -> bool:
    """Also by a link, or in another letter case where the file system ignores that."""
    for path in paths:
        with suppress(OSError, ValueError):
            if target.samefile(Path(path).expanduser()):
                return True
    return False


def _read_by(study: Study, target: Path) -> str | None:
    """The entry that was read from this file. Where a path is unknown or gone, the checksum tells."""
    moved: dict[str, str] = {}
    for entry in study.catalog.entries:
        paths = study.snapshot.read_from.get(entry.path, ())
        if _is_among(target, paths):
            return f"{entry.role} {entry.name}"
        if not (paths and all(Path(path).exists() for path in paths)):
            moved |= {digest: f"{entry.role} {entry.name}" for _, digest in entry.files}
    if not (moved and target.stat().st_size):
        return None
    with target.open("rb") as file:
        return moved.get(hashlib.file_digest(file, "sha256").hexdigest())


def _objection(target: Path, study: Study, inputs: Iterable[object]) -> str | None:
    if store := _store_of(target):
        return f"belongs to the store {store}"
    if not target.is_file():
        return None
    if _is_among(target, (one for one in inputs if isinstance(one, str | os.PathLike))):
        return "is an input of this command"
    with target.open("rb") as file:
        if _OWN_REPORT in file.read(1_000):
            return None
    entry = _read_by(study, target)
    return entry and f"is what {entry} was read from"


def refuse_overwriting(output: Path, study: Study, inputs: Iterable[object] = ()) -> None:
    """`inputs` are what else the command was given. Those that are no paths are passed over."""
    with suppress(OSError, ValueError):  # what cannot be looked at cannot be written either, which says why
        if objection := _objection(output.resolve(), study, inputs):
            raise InputError(f"{output} {objection}; write to another file, or give --force.")
