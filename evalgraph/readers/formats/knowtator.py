"""Knowtator's XML. In version 1 an `annotation` has the spans, and a `classMention` of its id the class and slots.

Checked against the CRAFT corpus (UCDenver-ccp/CRAFT), cTAKES's readers for the SHARP and MiPACQ corpora, and the test
projects of UCDenver-ccp/Knowtator-2.0.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from evalgraph.readers.fields.values import JOINT, LIKE_ID
from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.rows import UNLINKED, Annotations, Collector
from evalgraph.readers.slots import ANNOTATOR, CLASS
from evalgraph.readers.syntax.xml_file import read_xml, root_name
from evalgraph.readers.tables.header import fold

_PROJECT = "knowtator-project"


class _KnowtatorMention(NamedTuple):
    text: str
    annotator: str | None
    spans: list[Element]
    words: str | None
    kind: Element | None  # its class
    slots: dict[str, list[str]]


class _Slot(NamedTuple):
    name: str
    values: list[str]
    is_complex: bool  # Its values are the ids of other class mentions.


class _Schema:
    """The class mentions and slot mentions of a version 1 file, which refer to each other by id."""

    def __init__(self, root: Element) -> None:
        self._mentions = {mention.get("id"): mention for mention in root.iter("classMention")}
        self._slots = {
            slot.get("id"): _Slot(
                name.get("id", ""),
                [value for child in slot if (value := child.get("value", "").strip())],
                slot.tag == "complexSlotMention",
            )
            for slot in root.iterfind(".//*[mentionSlot]")
            for name in slot.findall("mentionSlot")
        }

    def class_of(self, mention: str | None) -> Element | None:
        return self._mentions[mention].find("mentionClass") if mention in self._mentions else None

    def _slots_of(self, mention: str | None) -> Iterator[_Slot]:
        for reference in self._mentions[mention].iter("hasSlotMention"):
            if slot := self._slots.get(reference.get("id")):
                yield slot

    def values_of(self, mention: str | None) -> dict[str, list[str]]:
        """Return each slot's values. A complex slot gives its fillers' classes, and their codes as `slot.slot`."""
        values = defaultdict[str, list[str]](list)
        for slot in self._slots_of(mention):
            if not slot.is_complex:
                values[slot.name] += slot.values
                continue
            for filler in slot.values:
                if (kind := self.class_of(filler)) is None:
                    continue
                values[slot.name].append(kind.get("id", ""))
                inner = [
                    (one.name, value) for one in self._slots_of(filler) if not one.is_complex for value in one.values
                ]
                for name, value in inner:
                    if re.search(LIKE_ID, value):
                        values[f"{slot.name}.{name}"].append(value)
                # SHARP negates a mention by a filler of this class, unless that says otherwise.
                if kind.get("id") == "negation_indicator_class":
                    values["negation"].append("false" if any(v == "negation_absent" for _, v in inner) else "true")
        return {name: some for name, some in values.items() if some}


def _version_1(given: FileToRead, root: Element, found: Collector) -> Iterator[_KnowtatorMention]:
    text, schema = root.get("textSource", "").removesuffix(".txt") or given.own_text, _Schema(root)
    found.add(text)
    for annotation in root.iter("annotation"):
        name = next((mention.get("id") for mention in annotation.iter("mention")), None)
        if (kind := schema.class_of(name)) is None:
            raise found.error(f"the annotation {name!r} has no classMention with a mentionClass; export it again.")
        spans, words = annotation.findall(".//span"), annotation.findtext("spannedText")
        yield _KnowtatorMention(text, annotation.findtext("annotator"), spans, words, kind, schema.values_of(name))


def _version_2(given: FileToRead, root: Element, found: Collector) -> Iterator[_KnowtatorMention]:
    for document in root.iter("document"):
        found.add(text := document.get("id", "").removesuffix(".txt") or given.own_text)
        for annotation in document.iter("annotation"):
            spans = annotation.findall("span")
            words = " ... ".join(span.text or "" for span in spans)
            yield _KnowtatorMention(text, annotation.get("annotator"), spans, words, annotation.find("class"), {})


def recognises(given: FileToRead) -> bool:
    name = root_name(given.file)
    return name == _PROJECT or (name == "annotations" and "textSource" in given.file.head)


def read(given: FileToRead) -> Annotations:
    found, root, choice = given.collector(), read_xml(given.file), given.options.one_concept_column
    if root.tag not in ("annotations", _PROJECT):
        raise found.error("it has no <annotations> element, as Knowtator writes; check the format.")
    for mention in (_version_2 if root.tag == _PROJECT else _version_1)(given, root, found):
        kind = {} if mention.kind is None else {"label": mention.kind.text or "", **mention.kind.attrib}
        if choice in (None, CLASS):
            fields, concepts = [CLASS] * bool(choice), [*filter(None, [kind.get("id")])]
            label, entity_type = kind.get("label"), None
        else:
            fields = [name for name in mention.slots if fold(name) == fold(choice)]
            concepts = [value for name in fields for value in mention.slots[name]]
            label, entity_type = None, kind.get("id")
        for name in fields:
            found.uses("concept", name)
        found.pass_over(UNLINKED, not concepts)
        more = {name: JOINT.join(values) for name, values in mention.slots.items()}
        for concept in concepts or [""]:
            found.add(
                mention.text,
                concept,
                spans=[(span.get("start"), span.get("end")) for span in mention.spans],
                words=mention.words,
                label=label,
                entity_type=entity_type,
                more={**more, ANNOTATOR: mention.annotator},
            )
    return found.result()


FORMAT = Format(
    ("knowtator",),
    "The XML of Knowtator 1, as CRAFT is published, and 2. The text is `textSource` or the document's id, less `.txt`. "
    "The concept is the `class`, or [the slot](linked-data.md#knowtator) that `--concept-column` names. "
    "`--field source=annotator` makes an expert of each annotator.",
    read,
    recognises,
    suffixes=("knowtator.xml", "txt.knowtator.xml"),
    options=("concept_column",),
)
