"""The thesaurus formats. Each is a module here that declares a `FORMAT`, and a name below."""

from dataclasses import replace
from importlib import import_module

import polars as pl

from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.files import InputFile, encoding_of
from evalgraph.readers.obedience import refuse_unobeyed
from evalgraph.readers.thesaurus.declaration import ThesaurusFormat
from evalgraph.readers.thesaurus.facts import Facts

# A file is read by the first that recognises it.
_MODULES = ("skos_owl", "obo", "ncit", "ncit_history", "table")

THESAURUS_FORMATS: list[ThesaurusFormat] = [import_module(f"{__name__}.{module}").FORMAT for module in _MODULES]


def _format_of(file: InputFile, name: str | None) -> ThesaurusFormat:
    for known in THESAURUS_FORMATS:
        if name in known.names if name else known.recognises(file):
            return known
    if name:
        names = ", ".join(known.names[0] for known in THESAURUS_FORMATS)
        raise file.error(f"{name!r} is no thesaurus format; choose one of {names}.")
    raise file.error("it is JSON but not JSON-LD; use the thesaurus's OWL, SKOS or OBO release, or a table.")


def read_thesaurus(files: list[InputFile], options: ReadingOptions, label: str) -> Facts:
    formats = [_format_of(file, options.input_format) for file in files]
    parts = [known.read(file, options) for known, file in zip(formats, files, strict=True)]
    reading = parts[0].reading
    reading = replace(reading, format=reading.format or formats[0].names[0], encoding=encoding_of(files))
    refuse_unobeyed(options, {"input_format", *(name for known in formats for name in known.options)}, label, reading)
    return Facts(pl.concat(part.table for part in parts), reading)
