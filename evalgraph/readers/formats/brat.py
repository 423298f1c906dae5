"""brat standoff: `T` lines mark spans, and `N` lines link them to concepts."""

import re
from collections import defaultdict

from evalgraph.readers.formats.declaration import Format, Input
from evalgraph.readers.rows import Annotations, Span

_SPAN = re.compile(r"(T\w+)\t(\S+) (\d+ \d+(?:;\d+ \d+)*)(\t.*)?")
_LINK = re.compile(r"N\w+\t\S+ (\S+) ([^\t]+)(?:\t(.*))?")
_ATTRIBUTE = re.compile(r"[AM]\w*\t(\S+) (\S+)(?: (.+?))?\s*")


def recognises(given: Input) -> bool:
    return given.file.suffix == "ann"


def read(given: Input) -> Annotations:
    found, text = given.collector(), given.own_text
    found.add(text)
    marks: dict[str, tuple[str | None, list[Span], str | None]] = {}
    attributes = defaultdict[str, dict[str, str]](dict)
    links: list[tuple[int | None, str, str | None, str | None]] = []
    for line, content in given.file.lines():
        if mark := _SPAN.fullmatch(content):
            marks[mark[1]] = mark[2], re.findall(r"(\d+) (\d+)", mark[3]), mark[4] and mark[4][1:]
        elif link := _LINK.fullmatch(content):
            links.append((line, link[1], link[2], link[3]))
        elif attribute := _ATTRIBUTE.fullmatch(content):
            attributes[attribute[2]][attribute[1]] = attribute[3] or "true"
        elif not re.match(r"([AMRE#]\w*|\*)\t", content):
            raise found.error("this is no brat annotation; the file may be cut off, or its tabs lost.", line)
    linked = {target for _, target, *_ in links}
    unlinked = [(None, target, None, None) for target in marks if target not in linked]
    for number, target, concept, label in (*links, *unlinked):
        if target.startswith("T") and target not in marks:
            raise found.error(f"the link is to {target}, which the file does not have; correct it.", number)
        kind, spans, words = marks.get(target, (None, [], None))
        found.add(
            text, concept, spans=spans, words=words, label=label, entity_type=kind, more=attributes[target], line=number
        )
    found.pass_over("unlinked mention", len(unlinked))
    return found.result()


FORMAT = Format(
    ("brat",),
    "`N` lines, with their spans and the `.txt` beside them",
    read,
    recognises,
    suffixes=("ann",),
)
