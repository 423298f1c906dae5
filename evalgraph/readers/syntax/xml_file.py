"""What the XML parsers do not check: entities that expand without bound, and a file that stops early."""

import re
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from evalgraph.readers.files import InputFile
from evalgraph.readers.syntax.json_file import MAX_NESTING

MAX_ENTITY_LENGTH = 512

_DECLARATION = re.compile(r"""<!ENTITY\s+([^\s%]+)\s+(?:"([^"]*)"|'([^']*)')\s*>""")
_REFERENCE = re.compile(r"&([^#;\s]+);")


def check_entities(file: InputFile, xml: str) -> None:
    """Let through the short abbreviations that ontologies declare, and nothing else."""
    lengths: dict[str, int] = {}
    for start in (match.start() for match in re.finditer("<!ENTITY", xml)):
        declaration = _DECLARATION.match(xml, start)
        length = MAX_ENTITY_LENGTH + 1
        if declaration:
            value = declaration[2] or declaration[3] or ""
            # A reference to an entity declared later could stand for anything.
            built_in = dict.fromkeys(("amp", "lt", "gt", "quot", "apos"), 1)
            length = len(value) + sum(
                lengths.get(name) or built_in.get(name, length) for name in _REFERENCE.findall(value)
            )
            if re.search(r"&#(0*38|x0*26);", value):  # an escaped `&` starts a reference once expanded
                length = MAX_ENTITY_LENGTH + 1
            lengths[declaration[1]] = max(length, lengths.get(declaration[1], 1))
        if length > MAX_ENTITY_LENGTH:
            raise file.error(
                f"an XML entity is external or expands to over {MAX_ENTITY_LENGTH} characters, "
                "which is the limit; write its text out.",
                xml.count("\n", 0, start) + 1,
            )


def check_complete(file: InputFile, start: str, tail: str) -> None:
    """Oxigraph takes RDF/XML that is cut off between two elements for the whole file."""
    root = re.search(r"<([A-Za-z_][\w:.-]*)[^<]*?(/?)>", re.sub(r"(?s)<!--.*?-->|<!ENTITY[^\n]*", "", start[: 2**20]))
    if not root or not (root[2] or re.search(rf"</{re.escape(root[1])}\s*>(\s|<!--.*?-->)*$", tail, re.DOTALL)):
        raise file.error("it is cut off before its closing tag; copy or export it again.")


def without_declaration(xml: str) -> str:
    """Once decoded, the encoding that it names no longer applies."""
    return re.sub(r"^\s*<\?xml[^>]*\?>", "", xml)


def read_xml(file: InputFile) -> Element:
    xml = without_declaration(file.decode(file.data()))
    check_entities(file, xml)
    parser: XMLPullParser[Element] = XMLPullParser(["start", "end"])
    depth, element = 0, None
    try:
        for start in range(0, len(xml), 2**16):
            parser.feed(xml[start : start + 2**16])
            for event, *details in parser.read_events():
                depth, element = depth + (1 if event == "start" else -1), details[0]
                if depth > MAX_NESTING:
                    raise file.error(f"it is nested over {MAX_NESTING} deep, which is the limit; check the format.")
        parser.close()
    except ParseError as error:
        cause = str(error).partition(":")[0]
        raise file.error(f"it is not valid XML ({cause}); it may be cut off.", error.position[0]) from error
    assert isinstance(element, Element)  # the root, which is the last to end
    return element
