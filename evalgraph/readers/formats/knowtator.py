"""Knowtator's XML, in which an `annotation` has the spans and a `classMention` of the same id the concept.

Checked against the CRAFT corpus (UCDenver-ccp/CRAFT).
"""

from evalgraph.readers.formats.declaration import Format, Input
from evalgraph.readers.rows import Annotations
from evalgraph.readers.syntax.xml_file import read_xml, root_name


def recognises(given: Input) -> bool:
    return root_name(given.file) == "annotations" and "textSource" in given.file.head


def read(given: Input) -> Annotations:
    found, root = given.collector(), read_xml(given.file)
    if root.tag != "annotations":
        raise found.error("it has no <annotations> element, as Knowtator writes; check the format.")
    text = root.get("textSource", "").removesuffix(".txt") or given.own_text
    found.add(text)
    classes = {mention.get("id"): mention.find("mentionClass") for mention in root.iter("classMention")}
    for annotation in root.iter("annotation"):
        name = next((mention.get("id") for mention in annotation.iter("mention")), None)
        if (concept := classes.get(name)) is None:
            raise found.error(f"the annotation {name!r} has no classMention with a mentionClass; export it again.")
        found.add(
            text,
            concept.get("id"),
            spans=[(span.get("start"), span.get("end")) for span in annotation.iter("span")],
            words=annotation.findtext("spannedText"),
            label=concept.text,
            more={"annotator": annotation.findtext("annotator")},
        )
    return found.result()


FORMAT = Format(
    ("knowtator",),
    "Knowtator XML, as CRAFT is published. The text is `textSource`, less `.txt`. "
    "`--field source=annotator` makes an expert of each annotator.",
    read,
    recognises,
    suffixes=("knowtator.xml", "txt.knowtator.xml"),
)
