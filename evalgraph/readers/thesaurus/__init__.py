"""The thesaurus formats. Each is a module here that declares a `FORMAT`, and a name below."""

from importlib import import_module

import polars as pl

from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.files import InputFile
from evalgraph.readers.thesaurus.declaration import ThesaurusFormat

# A file is read by the first that recognises it.
_MODULES = ("skos_owl", "obo", "ncit", "ncit_history", "table")

THESAURUS_FORMATS: list[ThesaurusFormat] = [import_module(f"{__name__}.{module}").FORMAT for module in _MODULES]


def read_thesaurus_file(file: InputFile, options: ReadingOptions) -> pl.DataFrame:
    name = options.input_format
    for known in THESAURUS_FORMATS:
        if name in known.names if name else known.recognises(file):
            return known.read(file, options)
    if name:
        names = ", ".join(known.names[0] for known in THESAURUS_FORMATS)
        raise file.error(f"{name!r} is no thesaurus format; choose one of {names}.")
    raise file.error("it is JSON but not JSON-LD; use the thesaurus's OWL, SKOS or OBO release, or a table.")
