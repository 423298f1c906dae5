"""Annotations in RDF, in whichever of the known vocabularies the file uses."""

from dataclasses import replace

from evalgraph.rdf.namespaces import EG
from evalgraph.readers.fields.model import UnfitOptionError
from evalgraph.readers.formats import nif, subjects, web_annotation
from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.rows import Annotations
from evalgraph.readers.syntax.json_file import looks_like_json
from evalgraph.readers.syntax.rdf import rdf_format


def read(given: FileToRead) -> Annotations:
    if any(given.rdf.having(EG + "storeFormat")):
        raise given.file.error("it is a whole study, not one source; restore it with `evalgraph import`.")
    if web_annotation.recognises_rdf(given):
        name, found = "web-annotation", web_annotation.read_as_rdf(given)
    else:
        name, found = ("nif", nif.read(given)) if nif.recognises(given) else ("subjects", subjects.read(given))
    if (choice := given.options.one_concept_column) and name == "web-annotation":
        raise UnfitOptionError(
            f"{given.file.label}: --concept-column does not apply to {name}.", "concept_column", choice
        )
    return replace(found, reading=replace(found.reading, format=name))


def recognises(given: FileToRead) -> bool:
    is_bioportal = looks_like_json(given.file) and "annotatedClass" in given.file.head  # which has an @context too
    return rdf_format(given.file) is not None and not is_bioportal


FORMAT = Format(
    ("rdf",),
    "Whichever of `web-annotation`, `nif` and `subjects` the file holds",
    read,
    recognises,
    options=("concept_column",),
    suffixes=("ttl", "nt", "nq", "n3", "trig", "rdf", "jsonld"),
)
