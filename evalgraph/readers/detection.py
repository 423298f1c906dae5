"""Telling which format an annotation file is in, and handing it to that format's reader."""

from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.files import InputFile
from evalgraph.readers.formats import FORMATS, concept_list, table
from evalgraph.readers.formats.declaration import Format, Input
from evalgraph.readers.names import stem
from evalgraph.readers.rows import Annotations
from evalgraph.readers.syntax.rdf import looks_like_xml
from evalgraph.readers.tables.files import table_format


def _recognised(given: Input) -> Format:
    file = given.file
    if table_format(file, given.options) == "xlsx" or (given.text and not file.head.strip()):
        return table.FORMAT
    found = next((known for known in FORMATS if known.recognises(given)), table.FORMAT)
    if found in (table.FORMAT, concept_list.FORMAT) and looks_like_xml(file):
        raise file.error("it is XML, but neither BioC nor RDF; export it in one of those, or as a table.")
    return found


def _named(given: Input, name: str) -> Format:
    by_name = {spelling: known for known in FORMATS for spelling in known.names}
    if name not in by_name:
        raise given.file.error(f"{name!r} is no format; choose one of {', '.join(sorted(by_name))}.")
    return by_name[name]


def read_annotations(file: InputFile, options: ReadingOptions, role: str, text: str | None = None) -> Annotations:
    given = Input(file, options, role, text, stem(file.name))
    found = _named(given, options.input_format.lower()) if options.input_format else _recognised(given)
    return (concept_list.FORMAT if text and found is table.FORMAT else found).read(given)
