"""Parsing RDF files with Oxigraph, as a stream of statements."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from pyoxigraph import QuadParser, RdfFormat, parse

from evalgraph.readers.files import MIB, InputFile, decode
from evalgraph.readers.xml_guard import check_complete, check_entities

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
DCT = "http://purl.org/dc/terms/"

# Relative IRIs resolve against this, not the file's path, so results are the same on every machine.
BASE_IRI = "urn:evalgraph:file:/"
_BY_SUFFIX = {
    "ttl": RdfFormat.TURTLE,
    "nt": RdfFormat.TURTLE,
    "n3": RdfFormat.N3,
    "nq": RdfFormat.N_QUADS,
    "trig": RdfFormat.TRIG,
    "jsonld": RdfFormat.JSON_LD,
}
# Up to this size a file is decoded as a whole, so any encoding will do. Larger ones stream as UTF-8.
_DECODED_WHOLE = 16 * MIB
_TAIL = 2**16
_XML_START = re.compile(r"\s*<(\?xml|!DOCTYPE|!--|(\w+:)?RDF[\s>])")
_XML_DECLARATION = re.compile(r"^\s*<\?xml[^>]*\?>")
_TURTLE_START = re.compile(r"^\s*(@?(prefix\s+\S*:|base)\s*<|(<\S*>|_:\S+) +(<\S*>|a) +\S)", re.I | re.M)


def rdf_format(file: InputFile) -> RdfFormat | None:
    """The file's RDF syntax, or None if it does not look like RDF."""
    if _XML_START.match(file.head):
        return RdfFormat.RDF_XML if RDF.rstrip("#") in file.head else None
    if file.suffix in _BY_SUFFIX:
        return _BY_SUFFIX[file.suffix]
    if re.match(r"\s*[{\[]", file.head) and re.search(r'"@(context|id|graph)"', file.head):
        return RdfFormat.JSON_LD
    if file.suffix not in ("csv", "tsv") and _TURTLE_START.search(file.head[:4096]):
        return RdfFormat.TRIG
    return None


class _Rest(io.RawIOBase):
    """A large file: its checked beginning, then the remainder, where no entity may be declared."""

    def __init__(self, file: InputFile, start: bytes, stream: IO[bytes], is_xml: bool) -> None:
        self._file, self._start, self._stream, self._is_xml = file, io.BytesIO(start), stream, is_xml
        self.tail = start[-_TAIL:]

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._start.readinto(buffer):
            return size
        chunk = self._stream.read(len(buffer))
        if self._is_xml and b"<!ENTITY" in self.tail[-8:] + chunk:
            raise self._file.error("an XML entity is declared far into the file; move it to the DOCTYPE.")
        self.tail = (self.tail + chunk[-_TAIL:])[-_TAIL:]
        buffer[: len(chunk)] = chunk
        return len(chunk)


@contextmanager
def statements(file: InputFile, syntax: RdfFormat) -> Iterator[QuadParser]:
    """The parser over a file. A fault met while iterating becomes an error that names the file."""
    is_xml = syntax == RdfFormat.RDF_XML
    with file.open(show_progress=True) as stream:
        start = stream.read(_DECODED_WHOLE)
        source: str | IO[bytes]
        rest = None
        if len(start) < _DECODED_WHOLE:
            source = text = _XML_DECLARATION.sub("", decode(start))
        else:
            text = start.decode(errors="replace")
            rest = _Rest(file, start.removeprefix(b"\xef\xbb\xbf"), stream, is_xml)
            source = io.BufferedReader(rest, MIB)
        if is_xml:
            check_entities(file, text)
        try:
            yield parse(source, syntax, base_iri=BASE_IRI, rename_blank_nodes=True)
        except SyntaxError as error:
            cause = re.sub(r"^Parser error (at|between) [^:]*: ", "", error.msg)[:300]
            raise file.error(f"it is not valid {syntax.name} ({cause}); correct it.", error.lineno) from error
        if is_xml:
            check_complete(file, text, rest.tail.decode(errors="replace") if rest else text[-_TAIL:])
