"""How a thesaurus format is declared."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.files import InputFile


@dataclass(frozen=True)
class ThesaurusFormat:
    names: tuple[str, ...]  # for --input-format
    description: str  # its row in docs/input.md
    read: Callable[[InputFile, ReadingOptions], pl.DataFrame]  # gives the FACTS table
    recognises: Callable[[InputFile], bool]
    suffixes: tuple[str, ...] = ()  # taken off a file's name to make that of the thesaurus
    options: tuple[str, ...] = ()  # the reading options that it obeys, beyond --language
