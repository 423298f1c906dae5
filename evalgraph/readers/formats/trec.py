"""TREC judgements (qrels) and runs. A topic is the text, and a document the concept.

It follows trec_eval's `get_trec_results.c`: lines that start with `#` and fields after a run's name are passed over.
"""

import re
from itertools import islice

from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.rows import Annotations

_ITERATION = r"(Q?0|\d(\.\d)?)"
_WHOLE_NUMBER = re.compile(r"-?\d{1,9}")
_JUDGEMENT = re.compile(rf"\s*[^\s,;]+\s+{_ITERATION}\s+\S+\s+-?\d+\s*")
_RESULT = re.compile(r"\s*[^\s,;]+\s+Q?0\s+\S+\s+\d+\s+[-+.\deE]+\s+\S+(\s.*)?")


def _is_content(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "#")


def _fits(given: FileToRead, pattern: re.Pattern[str]) -> bool:
    lines = list(islice(filter(_is_content, given.file.head.splitlines()), 3))
    return bool(lines) and all(map(pattern.fullmatch, lines))


def recognises(given: FileToRead) -> bool:
    return _fits(given, _JUDGEMENT) or _fits(given, _RESULT)


def _cells(line: str) -> list[str]:
    """Split at tabs where they alone part the fields, since a concept may then be a label with spaces."""
    cells = [cell.strip() for cell in line.strip().split("\t")]
    is_tabbed = len(cells) in (4, 6) and all(cells) and " " not in cells[-1] and re.fullmatch(_ITERATION, cells[1])
    return cells if is_tabbed else line.split()


def read(given: FileToRead) -> Annotations:
    found = given.collector()
    rows = [(line, _cells(content)) for line, content in given.file.lines() if _is_content(content)]
    width = 6 if rows and len(rows[0][1]) >= 6 else 4
    has_several_runs = len({cells[5] for _, cells in rows if len(cells) >= 6}) > 1
    for line, cells in rows:
        if width == 6 and len(cells) > 6 and not _WHOLE_NUMBER.fullmatch(cells[3]):
            raise found.error(
                f"the rank {cells[3]!r} is no number; if an id has spaces, part the fields by tabs.", line
            )
        if len(cells[:6]) != width or (width == 4 and not _WHOLE_NUMBER.fullmatch(cells[3])):
            layout = "topic, Q0, document, rank, score and run" if width == 6 else "topic, 0, document and relevance"
            raise found.error(f"this is not {layout}; the file may be cut off.", line)
        if width == 6:
            found.add(cells[0], cells[2], cells[4], source=cells[5] if has_several_runs else None, line=line)
        else:
            found.add(cells[0], cells[2], grade=cells[3], line=line)
    return found.result()


FORMAT = Format(
    ("trec",),
    "qrels, with their grades, and runs",
    read,
    recognises,
    suffixes=("qrels", "run", "trec"),
)
