"""brat standoff: `T` lines mark spans, and `N` lines link them to concepts.

It follows brat's own parser, `server/src/annotation.py`, which also takes the BioNLP Shared Task's form of `N` lines.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from evalgraph.readers.files import InputFile
from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.rows import UNLINKED, Annotations, Collector, Span
from evalgraph.readers.tables.header import fold

_SPAN = re.compile(r"(T\w+)\t(\S+) (\d+ \d+(?:;\d+ \d+)*)(?:\t(.*))?")
_LINKS = [
    re.compile(rf"N\w+\t\S+ {arguments} *(?:\t(?P<label>.*))?")
    for arguments in (
        r"Annotation:(?P<target>\S+) Referent:(?P<concept>[^\t]+)",
        r"Referent:(?P<concept>[^\t]+) Annotation:(?P<target>\S+)",
        r"(?P<target>\S+) (?P<concept>[^\t]+)",
    )
]
_ATTRIBUTE = re.compile(r"[AM]\w*\t(\S+) (\S+)(?: (.+?))?\s*")
_NOTE = re.compile(r"#\w*\t(\S+) (\S+)\t(.*)")


class _Mark(NamedTuple):
    kind: str | None = None
    spans: tuple[Span, ...] = ()
    words: str | None = None


class _Remark(NamedTuple):
    target: str
    concept: str | None
    label: str | None = None
    line: int | None = None


@dataclass
class _Standoff:
    marks: dict[str, _Mark] = field(default_factory=dict)
    links: list[_Remark] = field(default_factory=list)
    # Attributes and notes, by name.
    details: dict[str, list[_Remark]] = field(default_factory=lambda: defaultdict(list))

    def read(self, file: InputFile) -> None:
        for line, content in file.lines():
            if mark := _SPAN.fullmatch(content):
                self.marks[mark[1]] = _Mark(mark[2], tuple(re.findall(r"(\d+) (\d+)", mark[3])), mark[4])
            elif link := next(filter(None, (pattern.fullmatch(content) for pattern in _LINKS)), None):
                self.links.append(_Remark(line=line, **link.groupdict()))
            elif detail := _ATTRIBUTE.fullmatch(content) or _NOTE.fullmatch(content):
                value = "true" if detail[3] is None else detail[3]
                self.details[detail[1]].append(_Remark(detail[2], value, line=line))
            elif not re.match(r"([AMRE#]\w*|\*)\t", content):
                raise file.error("this is no brat annotation; the file may be cut off, or its tabs lost.", line)

    def links_in(self, chosen: str, found: Collector) -> list[_Remark]:
        """Return the links in the chosen note or attribute, where corpora without `N` lines keep their codes."""
        if fold(chosen) == "type":
            found.uses("concept", "type")
            return [_Remark(target, mark.kind) for target, mark in self.marks.items()]
        names = [name for name in self.details if fold(name) == fold(chosen)]
        for name in names:
            found.uses("concept", name)
        return [link for name in names for link in self.details[name] if link.target in self.marks]


def recognises(given: FileToRead) -> bool:
    return given.file.suffix in ("ann", "a1", "a2")


def read(given: FileToRead) -> Annotations:
    found, text, standoff = given.collector(), given.own_text, _Standoff()
    found.add(text)
    for file in filter(None, (given.spans, given.file)):
        standoff.read(file)
    chosen, marks = given.options.one_concept_column, standoff.marks
    links = standoff.links_in(chosen, found) if chosen else standoff.links
    more = defaultdict[str, dict[str, object]](dict)
    for name, details in standoff.details.items():
        for detail in details:
            more[detail.target][name] = detail.concept
    linked = {link.target for link in links}
    unlinked = [_Remark(target, None) for target in marks if target not in linked]
    # A shared task's answers are .a2 files alone, whose spans are in the .a1 files that it handed out.
    has_all_marks = given.file.suffix != "a2" or given.spans
    for target, concept, label, line in (*links, *unlinked):
        if target.startswith("T") and target not in marks and has_all_marks:
            raise found.error(f"the link is to {target}, which the file does not have; correct it.", line)
        kind, spans, words = marks.get(target, _Mark())
        found.add(text, concept, spans=spans, words=words, label=label, entity_type=kind, more=more[target], line=line)
    found.pass_over(UNLINKED, len(unlinked))
    return found.result()


FORMAT = Format(
    ("brat",),
    "`N` lines in `.ann`, or in `.a2` beside `.a1`, with their spans and the `.txt` beside them. "
    "`--concept-column AnnotatorNotes` reads codes from the notes, or from an attribute of that name.",
    read,
    recognises,
    suffixes=("ann", "a1", "a2"),
    options=("concept_column",),
)
