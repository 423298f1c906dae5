"""Telling which format an annotation file is in."""

from collections import defaultdict

from evalgraph.readers.formats import FORMATS, concept_list, matrix, queries, table
from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.syntax.rdf import looks_like_xml
from evalgraph.readers.tables.files import table_format


def _recognised(given: FileToRead) -> Format:
    file = given.file
    if table_format(file, given.options) == "xlsx" and not matrix.FORMAT.recognises(given):
        return table.FORMAT
    found = next((known for known in FORMATS if known.recognises(given)), table.FORMAT)
    if found in (table.FORMAT, concept_list.FORMAT) and looks_like_xml(file):
        file.refuse_blank()
        raise file.error(
            "it is XML, but not BioC, Knowtator, an alignment or RDF; export it as one of those, or as a table."
        )
    return found


def _named(given: FileToRead, name: str) -> Format:
    by_name = {spelling: known for known in FORMATS for spelling in known.names}
    if name not in by_name:
        raise given.file.error(f"{name!r} is no format; choose one of {', '.join(sorted(by_name))}.")
    return by_name[name]


def format_of(given: FileToRead) -> Format:
    name = given.options.input_format
    if queries.recognises(given):
        return queries.FORMAT
    found = _named(given, name.lower()) if name else _recognised(given)
    return concept_list.FORMAT if given.text and found is table.FORMAT else found


def files_by_format(files: list[FileToRead]) -> dict[Format, list[FileToRead]]:
    """Group a source's files. One that shows no format by itself may be too short to, and then follows the others."""
    formats = list(map(format_of, files))
    present, found = dict.fromkeys(formats), defaultdict[Format, list[FileToRead]](list)
    for given, known in zip(files, formats, strict=True):
        if known is concept_list.FORMAT:
            known = next((other for other in present if other.could_be(given)), known)
        found[known].append(given)
    return found
