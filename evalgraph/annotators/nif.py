"""A NIF web service, called as GERBIL's `NIFBasedAnnotatorWebservice` calls it."""

from collections.abc import Sequence
from typing import Any

from pyoxigraph import Literal, NamedNode, RdfFormat, Triple, serialize

from evalgraph.annotators.annotator import CallError
from evalgraph.annotators.service import Service, record
from evalgraph.errors import InputError
from evalgraph.options.reading import ReadingOptions
from evalgraph.rdf.namespaces import NIF, RDF, XSD
from evalgraph.readers.files import in_memory
from evalgraph.readers.formats import nif
from evalgraph.readers.formats.declaration import FileToRead

# Services are written for GERBIL, and some build on its form of IRI. It is only a name, and is never opened.
_DOCUMENT = "http://example.org/evalgraph/request"
_KEPT = ("concept", "score", "start", "end", "words")


class Nif(Service):
    kind = "nif"

    def request(self, texts: Sequence[str]) -> dict[str, Any]:
        (words,), index = texts, NamedNode(XSD + "nonNegativeInteger")
        context = NamedNode(f"{_DOCUMENT}#char=0,{len(words)}")
        facts = [
            *((RDF + "type", NamedNode(NIF + kind)) for kind in ("RFC5147String", "String", "Context")),
            (NIF + "beginIndex", Literal("0", datatype=index)),
            (NIF + "endIndex", Literal(str(len(words)), datatype=index)),
            (NIF + "isString", Literal(words)),
        ]
        triples = [Triple(context, NamedNode(predicate), value) for predicate, value in facts]  # type: ignore[arg-type]
        return {
            "params": self.fields,
            "content": serialize(triples, format=RdfFormat.TURTLE, prefixes={"nif": NIF, "xsd": XSD}),
            "headers": {
                "Content-Type": "application/x-turtle;charset=UTF-8",
                "Accept": "application/x-turtle, text/turtle",
            },
        }

    def answers(self, body: bytes, texts: Sequence[str]) -> list[list[dict[str, Any]]]:
        # GERBIL counts a document's topics and its mentions together.
        given = FileToRead(
            in_memory("answer.ttl", body), ReadingOptions(concept_column=("all",)), "algorithm", None, ""
        )
        try:
            found = nif.read(given)
        except InputError as error:
            raise CallError(f"the answer is cut off, or no NIF ({error})", may_pass=True) from None
        if found.rows["text"].n_unique() != 1:
            raise ValueError("not one document")
        if found.rows["start"].count() and any(words != texts[0] for words in found.texts["value"]):
            raise CallError("the answer's nif:isString is not the text that was sent, so its offsets do not fit")
        rows = found.rows.select(_KEPT).iter_rows(named=True)
        return [[record(**row) for row in rows if row["concept"] or row["start"] is not None]]
