"""A source that is spread over files: a folder or archive with a file for each text, or a path pattern."""

import glob
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import listing, note
from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.detection import read_annotations
from evalgraph.readers.files import InputFile, files_in
from evalgraph.readers.names import stem
from evalgraph.readers.rows import Annotations, complete
from evalgraph.readers.texts import read_text_files

PLACEHOLDER = re.compile(r"\{(text|expert|algorithm)\}")
# What an annotation tool keeps beside the annotations.
_SETTINGS_SUFFIXES = ("conf",)
_NO_SOURCE = ("INITIAL_CAS",)  # INCEpTION's copy of each text before anyone annotated it


def _with_words(annotations: Annotations, words: InputFile | None, text: str) -> Annotations:
    if words is None:
        return annotations
    return replace(
        annotations, texts=pl.concat([read_text_files([words]).with_columns(text=pl.lit(text)), annotations.texts])
    )


def _words_beside(path: Path) -> InputFile | None:
    """brat's offsets count in the .txt file of the same name."""
    words = path.with_suffix(".txt")
    return files_in(words)[0] if path.suffix == ".ann" and words.is_file() else None


def _annotation_files(label: str, files: list[InputFile], role: str) -> list[InputFile]:
    """Of a folder that holds several kinds of file, those to read."""
    suffixes = Counter(file.suffix for file in files if file.suffix not in _SETTINGS_SUFFIXES)
    unread = {"txt"} if len(suffixes) > 1 else set()
    if "annif" in suffixes and len(suffixes.keys() - unread) > 1:  # Annif writes its suggestions beside the gold
        unread = suffixes.keys() - {"annif"} if role == "algorithm" else unread | {"annif"}
    chosen = [file for file in files if file.suffix in suffixes.keys() - unread]
    with_ids = {stem(file.name) for file in chosen if file.suffix == "tsv"}
    chosen = [file for file in chosen if not (file.suffix == "key" and stem(file.name) in with_ids)]  # as Annif prefers
    if left := {file.suffix for file in files} - {file.suffix for file in chosen} - {"txt", *_SETTINGS_SUFFIXES}:
        note(f"{label}: {listing(sorted(f'.{suffix}' for suffix in left))} files are left for the others beside them.")
    if not chosen:
        raise InputError(f"{label}: it holds no annotations; check the path.")
    name, count = Counter(stem(file.name) for file in chosen).most_common(1)[0]
    if count > 1:
        twins = listing((file.label for file in chosen if stem(file.name) == name), 3)
        raise InputError(f"{twins} would be one text of one source; use a pattern such as '{{{role}}}/{{text}}.tsv'.")
    return chosen


def read_path(path: Path, files: list[InputFile], options: ReadingOptions, role: str) -> Iterator[Annotations]:
    if len(files) == 1 and not path.is_dir():
        yield _with_words(read_annotations(files[0], options, role), _words_beside(path), stem(files[0].name))
        return
    chosen = _annotation_files(str(path), files, role)
    words = {} if chosen[0].suffix == "txt" else {stem(file.name): file for file in files if file.suffix == "txt"}
    for file in chosen:
        yield _with_words(
            read_annotations(file, options, role, stem(file.name)), words.get(stem(file.name)), stem(file.name)
        )


def matching_paths(pattern: str) -> list[tuple[Path, dict[str, str]]]:
    """Each path that fits, with what its placeholders stand for."""
    pieces, expression = PLACEHOLDER.split(Path(pattern).as_posix()), ""
    for position, piece in enumerate(pieces):
        if position % 2 == 0:
            expression += re.escape(piece).replace(r"\*", "[^/]*")
        else:
            expression += f"(?P={piece})" if piece in pieces[1:position:2] else f"(?P<{piece}>[^/]+)"
    wildcard = "*".join(glob.escape(piece).replace("[*]", "*") for piece in pieces[::2])
    paths = (Path(name) for name in sorted(glob.glob(wildcard)))  # noqa: PTH207 (Path.glob takes no absolute pattern)
    found = [(path, match.groupdict()) for path in paths if (match := re.fullmatch(expression, path.as_posix()))]
    found = [(path, names) for path, names in found if not set(names.values()) & set(_NO_SOURCE)]
    if not found:
        raise InputError(f"{pattern}: no file matches this pattern; check it.")
    return found


def read_match(path: Path, names: dict[str, str], options: ReadingOptions, role: str) -> Iterator[Annotations]:
    """What the path says of text and source outranks what the file says."""
    text, source = stem(names["text"]) if "text" in names else None, names.get("expert") or names.get("algorithm")
    files = files_in(path)
    if text is None:
        parts = read_path(path, files, options, role)
    else:
        parts = (_with_words(read_annotations(file, options, role, text), _words_beside(path), text) for file in files)
    for part in parts:
        rows, fields = part.rows, part.texts
        if text is not None:
            if rows["text"].n_unique() > 1:
                raise InputError(f"{path}: it holds several texts, but the pattern makes it one; leave {{text}} out.")
            rows = (
                rows.with_columns(text=pl.lit(text))
                if rows.height
                else complete(pl.DataFrame({"text": [text], "file": str(path)}))
            )
            fields = fields.with_columns(text=pl.lit(text))
        yield replace(part, rows=rows.with_columns(source=pl.lit(source)) if source else rows, texts=fields)
