"""The annotation formats. Each is a module here that declares a `FORMAT`, and a line below."""

from importlib import import_module

from evalgraph.readers.formats.declaration import Format

# The first format that recognises a file reads it, so specific formats come before general ones.
_MODULES = (
    "queries",
    "answers",
    "matrix",
    "parquet",
    "gmt",
    "brat",
    "webanno_tsv",
    "conll",
    "selection",
    "alignment",
    "knowtator",
    "web_annotation",
    "bioc",
    "rdf",
    "nif",
    "subjects",
    "sssom",
    "records",
    "annif_suggest",
    "pubtator",
    "trec",
    "prose",
    "concept_list",
    "table",
)

FORMATS: list[Format] = [import_module(f"{__name__}.{module}").FORMAT for module in _MODULES]
