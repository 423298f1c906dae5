"""A source that is spread over files: a folder or archive with a file for each text, or a path pattern."""

import glob
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import listing, note
from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.fields import values
from evalgraph.readers.fields.evidence import Evidence
from evalgraph.readers.files import COMPRESSION_SUFFIX, InputFile, files_in
from evalgraph.readers.folders import FolderReader
from evalgraph.readers.formats.declaration import FileToRead
from evalgraph.readers.names import stem
from evalgraph.readers.rows import Annotations
from evalgraph.readers.syntax.json_file import looks_like_json
from evalgraph.readers.tables.workbooks import ALL_SHEETS, all_sheets
from evalgraph.reading import TEXT_FIELDS

PLACEHOLDER = re.compile(r"\{(text|expert|algorithm|repeat)\}")
# What an annotation tool keeps beside the annotations.
_SETTINGS_SUFFIXES = ("conf",)
_ID_LINE = re.compile(r"\s*(\S*\d\S*|<\S+>)(\t.*|[ ,;]+[\d.]+)?\s*")
_NO_SOURCE = ("INITIAL_CAS",)  # INCEpTION's copy of each text before anyone annotated it


@dataclass(frozen=True)
class Member:
    """An annotation file, with the text id that its path gives and its companion files."""

    file: InputFile
    text: str | None = None
    words: InputFile | None = None  # the .txt file that its offsets count in
    spans: InputFile | None = None  # the .a1 file of an .a2 file

    @property
    def files(self) -> list[InputFile]:
        return list(filter(None, (self.file, self.words, self.spans)))


def _with_companions(file: InputFile, text: str | None, path: Path) -> Member:
    """Return the file with the .txt and .a1 files of the same name, over which brat spreads one text."""

    def beside(suffix: str, of: tuple[str, ...]) -> InputFile | None:
        other = path.with_suffix(suffix) if path.suffix in of else None
        return files_in(other, file.encoding)[0] if other and other.is_file() else None

    return Member(file, text, beside(".txt", (".ann", ".a1", ".a2")), beside(".a1", (".a2",)))


def _without_other_kinds(label: str, files: list[InputFile]) -> list[InputFile]:
    """Drop files of unknown suffixes, such as links and logs, unless they outnumber the known ones."""
    known = [file for file in files if stem(file.name) != COMPRESSION_SUFFIX.sub("", file.name)]
    others = sorted(set(files) - set(known), key=lambda file: file.label)
    if not others or len(known) < max(Counter(file.suffix for file in others).values()):
        return files
    texts = {stem(file.name) for file in known}
    if lone := [file.label for file in others if file.name.rpartition(".")[0] not in texts]:
        if bare := [file.label for file in others if not file.suffix and re.search(r"\d", file.name)]:
            raise InputError(f"{bare[0]} may be a text, but has no suffix; end it in .{known[0].suffix}, or move it.")
        note(f"{label}: {listing(lone, 5)} {'is' if len(lone) == 1 else 'are'} left for the .{known[0].suffix} files.")
    return known


def _annotation_files(label: str, files: list[InputFile], role: str) -> list[InputFile]:
    """Choose the files to read as annotations, in a folder that may hold several kinds of file."""
    suffixes = Counter(file.suffix for file in files if file.suffix not in _SETTINGS_SUFFIXES)
    # Beside other files, .txt files hold the texts' bodies, unless those others are only a few notes or logs.
    others = suffixes.total() - suffixes["txt"]
    are_words = others and (
        2 * others >= suffixes["txt"] or _has_twins(files) or suffixes.keys() - {"txt", "", "md", "log"}
    )
    unread = {"txt"} if are_words and not _are_lists_of_ids(files) else set()
    if "annif" in suffixes and len(suffixes.keys() - unread) > 1:  # Annif writes its suggestions beside the gold
        unread = suffixes.keys() - {"annif"} if role == "algorithm" else unread | {"annif"}
    chosen = _without_other_kinds(label, [file for file in files if file.suffix in suffixes.keys() - unread])
    if "json" in suffixes and "txt" in unread:  # A model's answer may have been saved as .txt, and is no text's words.
        texts = {stem(file.name) for file in chosen}
        chosen += (one for one in files if one.suffix == "txt" and stem(one.name) not in texts and looks_like_json(one))
    with_ids = {stem(file.name) for file in chosen if file.suffix == "tsv"}
    chosen = [file for file in chosen if not (file.suffix == "key" and stem(file.name) in with_ids)]  # as Annif prefers
    if left := {file.suffix for file in files} - {file.suffix for file in chosen} - {"txt", "", *_SETTINGS_SUFFIXES}:
        note(f"{label}: {listing(sorted(f'.{suffix}' for suffix in left))} files are left for the others beside them.")
    if not chosen:
        raise InputError(f"{label}: it holds no annotations; check the path.")
    name, count = Counter(stem(file.name) for file in chosen).most_common(1)[0]
    if count > 1:
        twins = listing((file.label for file in chosen if stem(file.name) == name), 3)
        pattern = f"{label}/{{{role}}}/" + (chosen[0].name if count == len(chosen) else f"{{text}}.{chosen[0].suffix}")
        by_text = f", or {pattern.replace(f'{{{role}}}', '{text}')!r} if each folder is a text" * (count == len(chosen))
        raise InputError(f"{twins} would be one text of one source; use a pattern such as {pattern!r}{by_text}.")
    return chosen


def _are_lists_of_ids(files: list[InputFile]) -> bool:
    """Return whether the first .txt files have an id on each line, as no text's words do."""
    heads = (file.head for file in islice((file for file in files if file.suffix == "txt"), 5) if not file.is_oversized)
    lines = [line for head in heads for line in head.split("\n", 10)[:10] if line.strip()]
    return len(lines) > 2 and all(map(_ID_LINE.fullmatch, lines))


def _has_twins(files: list[InputFile]) -> bool:
    plain = {stem(file.name) for file in files if file.suffix == "txt"}
    return any(
        file.name.partition(".")[0] in plain or stem(file.name) in plain for file in files if file.suffix != "txt"
    )


def members_of(path: Path, files: list[InputFile], role: str) -> list[Member]:
    if not path.is_dir():  # An archive may hold a licence beside its one table.
        files = [file for file in files if len(files) > 2 or not re.fullmatch(r"licen[cs]e\.txt", file.name)] or files
    if len(files) == 1 and not path.is_dir():
        return [_with_companions(files[0], None, path)]
    linked = {stem(file.name) for file in files if file.suffix == "a2"}
    spans = {stem(file.name): file for file in files if file.suffix == "a1" and stem(file.name) in linked}
    chosen = _annotation_files(str(path), [file for file in files if spans.get(stem(file.name)) is not file], role)
    has_words = all(file.suffix != "txt" for file in chosen)
    words = {stem(file.name): file for file in files if file.suffix == "txt" and has_words}
    return [Member(file, text := stem(file.name), words.get(text), spans.get(text)) for file in chosen]


def _are_texts(sheets: dict[Member, list[InputFile]], evidence: Evidence) -> bool:
    """Return whether the sheets are named after texts. Otherwise they are parts of their workbook's own text."""
    titles = pl.Series([stem(sheet.name) for own in sheets.values() for sheet in own], dtype=pl.String)
    if titles.is_unique().all() or (are_known := evidence.texts(titles)):
        return True
    workbooks = pl.Series([one.text for one in sheets], dtype=pl.String)
    return are_known is None and values.is_like_ids(titles) and not values.is_like_ids(workbooks)


def with_sheets(members: list[Member], options: ReadingOptions, evidence: Evidence, is_one_text: bool) -> list[Member]:
    """Return the workbooks' sheets as if they were the files of a folder, where --sheet asks for all."""
    workbooks = [one for one in members if options.sheet == ALL_SHEETS and one.file.suffix in ("xlsx", "xlsm")]
    sheets = {one: all_sheets(one.file) for one in workbooks}
    are_texts, found = not is_one_text and _are_texts(sheets, evidence), []
    for one in members:
        found += [Member(sheet, stem(sheet.name) if are_texts else one.text) for sheet in sheets.get(one, ())] or [one]
    return found


def matching_paths(pattern: str) -> list[tuple[Path, dict[str, str]]]:
    """Each path that fits, with what its placeholders stand for."""
    pieces, expression = PLACEHOLDER.split(Path(pattern).as_posix()), ""
    if re.search(r"\}\{repeat\}|\{repeat\}\{", pattern):
        raise InputError(f"{pattern}: nothing says where {{repeat}} starts and ends; put a separator beside it.")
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


@dataclass
class Matched:
    """The files that a path pattern matches for one source, or for one of its repeats."""

    members: list[Member] = field(default_factory=list)
    files: list[InputFile] = field(default_factory=list)


def members_by_source(pattern: str, role: str, encoding: str | None) -> dict[str | None, dict[str | None, Matched]]:
    """Group the files that match the pattern by source name and repeat. A key is None if the pattern lacks it."""
    if "{repeat}" in pattern and role == "expert":
        raise InputError(f"{pattern}: only an algorithm has repeats; write {{expert}} for several experts.")
    sources = defaultdict[str | None, dict[str | None, Matched]](lambda: defaultdict(Matched))
    for path, names in matching_paths(pattern):
        matched = sources[names.get("expert") or names.get("algorithm")][names.get("repeat")]
        matched.files += (files := files_in(path, encoding))
        if "text" in names:
            matched.members += [_with_companions(file, stem(names["text"]), path) for file in files]
        else:
            matched.members += members_of(path, files, role)
    return sources


def read_members(
    reader: FolderReader, members: list[Member], options: ReadingOptions, role: str
) -> tuple[Annotations, set[str]]:
    found, obeyed = reader.read(
        [FileToRead(one.file, options, role, one.text, stem(one.file.name), one.spans) for one in members]
    )
    words = [(one.text or stem(one.file.name), "body", one.words.text()) for one in members if one.words]
    return replace(found, texts=pl.concat([pl.DataFrame(words, TEXT_FIELDS, orient="row"), found.texts])), obeyed
