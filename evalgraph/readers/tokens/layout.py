"""Tell from a file's beginning whether it has a token on each line, and how its columns are laid out."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from evalgraph.readers.tables.header import fold
from evalgraph.readers.tokens.tags import EMPTY, TAG

TOKEN_NAMES = ("token", "tokens", "word", "words", "form", "text")
DOCUMENT_START = "-DOCSTART-"

_LINES_TRIED = 2_000
_DELIMITERS = ("\t", " ", ",", ";")
_OUTSIDE_TAG = re.compile(r"O\b(?<!\wO)")  # O as a word. A pattern that begins with a letter is found much sooner.
_TYPED_TAG = re.compile(r"[BISU][-_].")
_HIPE_HEADER = re.compile(r"(?im)^(?![#{\[])(?=.*\bTOKEN\b).*\bNE[-_ ]COARSE[-_ ]LIT\b.*")
_DECLARED_COLUMNS = re.compile(r"^# ?global\.columns ?= ?(.+)", re.MULTILINE)
_AIDA_START = re.compile(rf"\s*{DOCUMENT_START} \(")
_AIDA_NAMES = ("token", "tag", "mention", "yago", "wikipedia_url", "6", "7")  # The last two vary by edition.
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')


def _unquoted(cells: list[str]) -> list[str]:
    """Undo the quoting of a spreadsheet or data frame. Elsewhere a quotation mark is part of its token."""
    quoted = [_QUOTED.fullmatch(cell) for cell in cells]
    is_all = len(cells) > 1 and all(match or not cell for match, cell in zip(quoted, cells, strict=True))
    return [
        match[1].replace('""', '"') if match and (is_all or re.search('[",;]', match[1])) else cell
        for match, cell in zip(quoted, cells, strict=True)
    ]


def split(line: str, delimiter: str) -> list[str]:
    if delimiter in ",;" and '"' in line and len(line) < csv.field_size_limit():
        cells = next(csv.reader([line], delimiter=delimiter))
    else:
        cells = re.split("[ \t]+", line.strip(" \t")) if delimiter == " " else line.split(delimiter)
        cells = _unquoted(cells) if '"' in line else cells
    return [cell.strip() for cell in cells]


@dataclass(frozen=True)
class Layout:
    delimiter: str
    names: tuple[str, ...]  # A column that no header names is called by its number.
    tagged: tuple[int, ...] = ()  # the columns of tags, as far as the file's beginning shows them
    producer: str | None = None  # `hipe` or `aida`
    header: tuple[str, ...] = ()  # its cells as they are written
    is_unmistakable: bool = True  # False if another kind of file could begin like this


def _is_tags(cells: Sequence[str]) -> bool:
    """Allow a few other cells, so that a damaged line is reported instead of changing the format."""
    filled = [cell for cell in cells if cell not in EMPTY]
    others = sum(not TAG.fullmatch(cell) for cell in filled)
    return bool(filled) and others <= max(len(filled) // 10, len(filled) > 3)


def _is_unmistakable(tags: set[str], is_like_tokens: bool) -> bool:
    """Letters alone could also be an ordinary table's categories, so they need more evidence than `B-PER` does."""
    has_types = any(map(_TYPED_TAG.match, tags))
    return "O" in tags and (has_types or (is_like_tokens and tags <= {"B", "I", "O", "E", "S"}))


def _plain_layout(lines: list[str], delimiter: str, declared: list[str], has_sentences: bool) -> Layout | None:
    rows = [cells for line in lines if any(cells := split(line, delimiter))]
    if not rows or max(map(len, rows)) < 2:
        return None
    usual_width = Counter(map(len, rows)).most_common(1)[0][0]
    columns = {place: [row[place] if place < len(row) else "" for row in rows] for place in range(usual_width)}
    tagged = tuple(place for place, cells in columns.items() if _is_tags(cells[1:] or cells))
    if not tagged or usual_width < 2:
        return None
    has_header = all(columns[place][0] not in EMPTY and not TAG.fullmatch(columns[place][0]) for place in tagged)
    header = rows[0] if has_header else declared
    width = max(place + 1 for row in rows for place, cell in enumerate(row) if cell)
    names = tuple(header[place] if header[place:] and header[place] else str(place + 1) for place in range(width))
    is_like_tokens = (
        any(fold(name) in TOKEN_NAMES[:-1] for name in header)
        if header
        else delimiter in "\t " and len(rows) > 2 and (usual_width == 2 or has_sentences)
    )
    is_unmistakable = any(_is_unmistakable(set(columns[place][has_header:]), is_like_tokens) for place in tagged)
    return Layout(delimiter, names, tagged, header=tuple(rows[0]) * has_header, is_unmistakable=is_unmistakable)


def _is_aida(lines: list[str]) -> bool:
    """In AIDA, only the tokens of a mention have further columns."""
    rows = [split(line, "\t") for line in lines[:-1] or lines]
    return all(row[1] in ("B", "I") and len(row) > 3 for row in rows if any(row[1:])) and not any(
        " " in row[0] for row in rows
    )


def layout_of(head: str) -> Layout | None:
    if header := _HIPE_HEADER.search(head):
        delimiter = next((one for one in "\t,;" if one in header[0]), " ")
        cells = split(header[0], delimiter)
        names = [re.sub("[_ ]", "-", cell.upper()) for cell in cells]
        while not names[-1]:
            names.pop()
        if "TOKEN" in names:
            return Layout(delimiter, tuple(names), producer="hipe", header=tuple(cells))
    content = (line for line in head.split("\n") if line.strip() and not line.startswith(("#", DOCUMENT_START)))
    lines = list(islice(content, _LINES_TRIED))
    if _AIDA_START.match(head) and _is_aida(lines):
        return Layout("\t", _AIDA_NAMES, producer="aida")
    declared = found[1].split() if (found := _DECLARED_COLUMNS.search(head)) else []
    has_sentences = "\n\n" in head.strip()
    return next(filter(None, (_plain_layout(lines, one, declared, has_sentences) for one in _DELIMITERS)), None)


def looks_like_tokens(head: str) -> bool:
    if head.lstrip().startswith(DOCUMENT_START):
        return True
    # These searches are quick, and spare nearly all other files the look at their columns.
    has_hipe_header = "coarse" in head.lower() and _HIPE_HEADER.search(head)
    layout = layout_of(head) if has_hipe_header or _OUTSIDE_TAG.search(head) else None
    return bool(layout and layout.is_unmistakable)
