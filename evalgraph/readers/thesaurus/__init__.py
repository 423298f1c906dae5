"""Reading a thesaurus file of any format into facts."""

import re

import polars as pl

from evalgraph.readers.files import InputFile
from evalgraph.readers.json_file import looks_like_json
from evalgraph.readers.options import ReadOptions
from evalgraph.readers.rdf import rdf_format, syntax_of
from evalgraph.readers.tabular import read_grid
from evalgraph.readers.thesaurus import ncit, obo
from evalgraph.readers.thesaurus.skos_owl import read_skos_or_owl
from evalgraph.readers.thesaurus.table import read_concept_table

THESAURUS_FORMATS = ("rdf", "obo", "ncit", "ncit-history", "table")


def _format_of(file: InputFile) -> str:
    if rdf_format(file) or file.suffix in ("owl", "rdf", "xml") or re.match(r"\s*<[?!]", file.head):
        return "rdf"
    if looks_like_json(file):
        raise file.error("it is JSON but not JSON-LD; use the thesaurus's OWL, SKOS or OBO release, or a table.")
    if obo.looks_like_obo(file):
        return "obo"
    if ncit.looks_like_flat_file(file):
        return "ncit"
    return "ncit-history" if ncit.looks_like_history(file) else "table"


def read_thesaurus_file(file: InputFile, options: ReadOptions) -> pl.DataFrame:
    match options.input_format or _format_of(file):
        case "rdf":
            return read_skos_or_owl(file, syntax_of(file))
        case "obo":
            return obo.read_obo(file)
        case "ncit":
            return ncit.read_flat_file(file)
        case "ncit-history":
            return ncit.read_history(file)
        case "table" | "csv" | "tsv" | "xlsx" | "parquet":
            return read_concept_table(read_grid(file, options), options)
        case other:
            raise file.error(f"{other!r} is no thesaurus format; choose one of {', '.join(THESAURUS_FORMATS)}.")
