"""brat standoff: `T` lines mark spans, and `N` lines link them to concepts."""

import re

from evalgraph.readers.formats.declaration import Format, Input
from evalgraph.readers.rows import Annotations

_SPAN = re.compile(r"(T\w+)\t(\S+) (\d+ \d+(?:;\d+ \d+)*)(\t.*)?")
_LINK = re.compile(r"N\w+\t\S+ (\S+) ([^\t]+)(?:\t(.*))?")


def recognises(given: Input) -> bool:
    return given.file.suffix == "ann"


def read(given: Input) -> Annotations:
    found, text = given.collector(), given.own_text
    found.add(text)
    marks: dict[str, tuple[str | None, list[tuple[object, object]]]] = {}
    links = []
    for line, content in given.file.lines():
        if mark := _SPAN.fullmatch(content):
            marks[mark[1]] = mark[2], re.findall(r"(\d+) (\d+)", mark[3])
        elif link := _LINK.fullmatch(content):
            links.append((line, link[1], link[2], link[3]))
        elif not re.match(r"([AMRE#]\w*|\*)\t", content):
            raise found.error("this is no brat annotation; the file may be cut off, or its tabs lost.", line)
    for line, target, concept, label in links:
        if target.startswith("T") and target not in marks:
            raise found.error(f"the link is to {target}, which the file does not have; correct it.", line)
        kind, spans = marks.get(target, (None, [(None, None)]))
        for span in spans:
            found.add(text, concept, span=span, label=label, entity_type=kind, line=line)
    found.pass_over("unlinked mention", len(marks.keys() - {target for _, target, *_ in links}))
    return found.result()


FORMAT = Format(
    ("brat",),
    "`N` lines, with their spans and the `.txt` beside them",
    read,
    recognises,
    suffixes=("ann",),
)
