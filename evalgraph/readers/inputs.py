"""From what the user names (paths, patterns, Python objects) to named tables."""

import glob
import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import listing
from evalgraph.readers.files import InputFile, files_in, stem
from evalgraph.readers.formats.table import read_table
from evalgraph.readers.objects import frame_grid, read_mapping
from evalgraph.readers.options import ReadOptions
from evalgraph.readers.rows import TEXT_FIELDS, Annotations, combine
from evalgraph.readers.tabular import read_grid
from evalgraph.readers.texts import read_text_files, read_text_table

Checksums = tuple[tuple[str, str], ...]  # file name and SHA-256


@dataclass(frozen=True)
class NamedAnnotations:
    name: str
    label: str
    annotations: Annotations
    files: Checksums


@dataclass(frozen=True)
class NamedTexts:
    name: str
    label: str
    fields: pl.DataFrame
    files: Checksums


def expand(inputs: object) -> list[object]:
    """One input or a list of them, with each pattern replaced by the paths it matches."""
    if isinstance(inputs, list | tuple):
        return [item for one in inputs for item in expand(one)]
    if not isinstance(inputs, str | os.PathLike):
        return [inputs]
    path = Path(inputs).expanduser()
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


def _name_of(path: Path) -> str:
    return "stdin" if str(path) == "-" else path.resolve().name if path.is_dir() else stem(path.name)


def _need_name(name: str | None, item: object) -> str:
    if name is None:
        raise InputError(f"A {type(item).__name__} has no file to be named after; pass name=.")
    return name


def _split(whole: NamedAnnotations, renamed: bool) -> list[NamedAnnotations]:
    """A source for each name that the input itself gives."""
    rows, texts = whole.annotations.rows, whole.annotations.texts
    if rows.is_empty():
        raise InputError(f"{whole.label}: it holds no annotation and names no text; check the format.")
    names = rows["source"].drop_nulls().unique(maintain_order=True).to_list()
    if renamed and len(names) > 1:
        raise InputError(f"{whole.label}: it holds several sources ({listing(names)}); leave out --name.")
    if renamed or not names:
        return [whole]
    parts = rows.with_columns(pl.col("source").fill_null(whole.name)).partition_by("source", maintain_order=True)
    return [NamedAnnotations(part["source"][0], whole.label, Annotations(part, texts), whole.files) for part in parts]


def _read_source(item: object, role: str, name: str | None, options: ReadOptions) -> NamedAnnotations:
    if isinstance(item, Path):
        files = files_in(item)
        annotations = combine(read_table(read_grid(file, options), options, role) for file in files)
        return NamedAnnotations(name or _name_of(item), str(item), annotations, checksums(files, item.name))
    label = f"the {type(item).__name__}" + (f" for {name!r}" if name else "")
    if isinstance(item, Mapping):
        annotations = read_mapping(label, item)
    elif grid := frame_grid(label, item):
        annotations = read_table(grid, options, role)
    else:
        raise InputError(f"Annotations cannot be read from {label}; pass a path, mapping or data frame.")
    if annotations.rows["source"].has_nulls():
        _need_name(name, item)
    return NamedAnnotations(name or "", label, annotations, ())


def _one_name_each(name: str | None, items: Sequence[object]) -> None:
    if name is not None and len(items) > 1:
        raise InputError(f"--name {name!r} cannot name {len(items)} inputs; add them one at a time.")


def read_sources(inputs: object, role: str, name: str | None, options: ReadOptions) -> Iterable[NamedAnnotations]:
    items = expand(inputs)
    _one_name_each(name, items)
    for item in items:
        yield from _split(_read_source(item, role, name, options), renamed=name is not None)


def _text_fields(path: Path, files: list[InputFile], options: ReadOptions) -> pl.DataFrame:
    plain = [file for file in files if file.suffix == "txt"]
    if plain and (path.is_dir() or len(files) > 1):
        return read_text_files(plain)
    return pl.concat(read_text_table(read_grid(file, options), options) for file in files)


def read_texts(inputs: object, name: str | None, options: ReadOptions) -> Iterable[NamedTexts]:
    items = expand(inputs)
    loose = [item for item in items if isinstance(item, Path) and item.suffix.lower() == ".txt"]
    if len(loose) == len(items) > 1:  # the shell has expanded folder/*.txt
        files = [file for path in loose for file in files_in(path)]
        folder = _name_of(loose[0].parent)
        yield NamedTexts(name or folder, folder, read_text_files(files), checksums(files, folder))
        return
    _one_name_each(name, items)
    for item in items:
        label = f"the {type(item).__name__} of texts"
        if isinstance(item, Path):
            files = files_in(item)
            fields = _text_fields(item, files, options)
            yield NamedTexts(name or _name_of(item), str(item), fields, checksums(files, item.name))
        elif isinstance(item, Mapping):
            rows = [(str(text).strip(), "body", str(body)) for text, body in item.items()]
            yield NamedTexts(name or "texts", label, pl.DataFrame(rows, TEXT_FIELDS, orient="row"), ())
        elif grid := frame_grid(label, item):
            yield NamedTexts(name or "texts", label, read_text_table(grid, options), ())
        else:
            raise InputError(f"Texts cannot be read from {label}; pass a path, mapping or data frame.")
