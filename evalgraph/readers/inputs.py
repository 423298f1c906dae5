"""From what the user names (paths, patterns, Python objects) to named tables."""

import glob
import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import listing, note, plural
from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.detection import read_annotations
from evalgraph.readers.entity_types import of_types
from evalgraph.readers.files import InputFile, files_in, in_memory
from evalgraph.readers.formats.records import flat_grid, read_mapping, read_records
from evalgraph.readers.formats.selection import read_endpoint
from evalgraph.readers.formats.table import read_table
from evalgraph.readers.layouts import PLACEHOLDER, matching_paths, read_match, read_path
from evalgraph.readers.names import stem
from evalgraph.readers.rows import TEXT_FIELDS, Annotations, combine
from evalgraph.readers.syntax.json_file import as_list, looks_like_json, read_json
from evalgraph.readers.tables.files import read_grid
from evalgraph.readers.tables.frames import frame_grid
from evalgraph.readers.tables.grid import Grid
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
    if isinstance(inputs, list) and inputs and all(isinstance(row, Mapping | tuple) for row in inputs):
        return [inputs]  # the rows of one table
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


def _name_of(path: Path) -> str:
    return "stdin" if str(path) == "-" else path.resolve().name if path.is_dir() else stem(path.name)


def _split(whole: NamedAnnotations, renamed: bool) -> list[NamedAnnotations]:
    """A source for each name that the input itself gives."""
    rows, texts = whole.annotations.rows, whole.annotations.texts
    names = rows["source"].drop_nulls().unique(maintain_order=True).to_list()
    if renamed and len(names) > 1:
        raise InputError(f"{whole.label}: it holds several sources ({listing(names)}); leave out --name.")
    if renamed or not names:
        return [whole]
    parts = rows.with_columns(pl.col("source").fill_null(whole.name)).partition_by("source", maintain_order=True)
    return [NamedAnnotations(part["source"][0], whole.label, Annotations(part, texts), whole.files) for part in parts]


def _read_files(path: Path, role: str, options: ReadingOptions) -> tuple[str, Annotations, Checksums]:
    if PLACEHOLDER.search(str(path)) and not path.exists():
        matches = matching_paths(str(path))
        folder = _name_of(Path(PLACEHOLDER.split(str(path))[0] + "_").parent)
        parts = (part for match, names in matches for part in read_match(match, names, options, role))
        return folder, combine(parts), checksums([file for match, _ in matches for file in files_in(match)], folder)
    files = files_in(path)
    return _name_of(path), combine(read_path(path, files, options, role)), checksums(files, path.name)


def _read_object(item: object, label: str, role: str, options: ReadingOptions) -> Annotations:
    if isinstance(item, Mapping):
        return read_mapping(label, item, options, role)
    if isinstance(item, list):
        rows = (
            row if isinstance(row, Mapping) else zip(("text", "concept", "score"), row, strict=False) for row in item
        )
        return read_records(label, [(number, dict(row)) for number, row in enumerate(rows, 1)], options, role)
    if hasattr(item, "triples") and hasattr(item, "serialize"):
        # An rdflib graph has no order, so tied scores get that of their sorted statements.
        lines = item.serialize(format="nquads" if getattr(item, "context_aware", False) else "nt").split("\n")
        file = replace(in_memory("graph.nq", "\n".join(sorted(lines)).encode()), label=label)
        return read_annotations(file, options, role)
    if grid := frame_grid(label, item):
        return read_table(grid, options, role)
    raise InputError(f"Annotations cannot be read from {label}; pass a path, mapping, data frame or rdflib graph.")


def _account_for(annotations: Annotations, label: str) -> None:
    """Nothing is dropped silently."""
    passed = listing(plural(count, what) for what, count in annotations.passed_over.items())
    if annotations.rows.is_empty() or (passed and not annotations.rows["concept"].count()):
        cause = f"it has {passed}" if passed else "it is empty"
        raise InputError(f"{label}: it tags no concept ({cause}); check the export, or --concept-column.")
    if passed:
        note(f"{label}: passed over {passed}.")


def _read_source(item: object, role: str, name: str | None, options: ReadingOptions) -> NamedAnnotations:
    files: Checksums = ()
    if isinstance(item, Path):
        label, (own_name, annotations, files) = str(item), _read_files(item, role, options)
    elif isinstance(item, str):
        annotations = read_endpoint(item, options.select)
        label, own_name = item, urlsplit(item).hostname or item
    else:
        label, own_name = f"the {type(item).__name__}" + (f" for {name!r}" if name else ""), ""
        annotations = _read_object(item, label, role, options)
        if name is None and annotations.rows["source"].has_nulls():
            raise InputError(f"A {type(item).__name__} has no file to be named after; pass name=.")
    _account_for(annotations, label)
    rows = of_types(annotations.rows, options.type, label, role)
    return NamedAnnotations(own_name if name is None else name, label, replace(annotations, rows=rows), files)


def _one_name_each(name: str | None, items: Sequence[object]) -> None:
    if name is not None and len(items) > 1:
        raise InputError(f"--name {name!r} cannot name {len(items)} inputs; add them one at a time.")


def read_sources(inputs: object, role: str, name: str | None, options: ReadingOptions) -> Iterable[NamedAnnotations]:
    items = expand(inputs)
    _one_name_each(name, items)
    for item in items:
        yield from _split(_read_source(item, role, name, options), renamed=name is not None)


def _text_grid(file: InputFile, options: ReadingOptions) -> Grid:
    """A table, or JSON: records, or each id with its words."""
    if options.input_format not in ("json", "jsonl") and (options.input_format or not looks_like_json(file)):
        return read_grid(file, options)
    (line, value), *_ = values = read_json(file)
    if line is None:
        items = [{"id": text, "body": body} for text, body in value.items()] if isinstance(value, dict) else value
        values = [(None, record) for record in as_list(items)]
    plain = [
        (n, {k: v for k, v in r.items() if not isinstance(v, list | dict)}) for n, r in values if isinstance(r, dict)
    ]
    if len(plain) < len(values) or not (grid := flat_grid(file.label, [*plain])):
        raise file.error("it must hold records, or map each id to its words; check the format.")
    return grid


def _text_fields(path: Path, files: list[InputFile], options: ReadingOptions) -> pl.DataFrame:
    plain = [file for file in files if file.suffix == "txt"]
    if plain and (path.is_dir() or len(files) > 1):
        return read_text_files(plain)
    return pl.concat(read_text_table(_text_grid(file, options), options) for file in files)


def read_texts(inputs: object, name: str | None, options: ReadingOptions) -> Iterable[NamedTexts]:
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
