"""How an annotation format is declared, and what its reader is given."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.fields.model import Fields
from evalgraph.readers.files import InputFile
from evalgraph.readers.rows import Annotations, Collector
from evalgraph.readers.syntax.json_file import read_json
from evalgraph.readers.syntax.rdf import Description, describe
from evalgraph.readers.tables.files import read_grid
from evalgraph.readers.tables.grid import Grid


@dataclass(frozen=True)
class FileToRead:
    file: InputFile
    options: ReadingOptions
    role: str
    text: str | None  # the text that the file is about, where a folder or path pattern says so
    stem: str  # the file's name, less its suffixes
    spans: InputFile | None = None  # the .a1 file that an .a2 file's links refer to

    @property
    def own_text(self) -> str:
        """Return the text id for a format that names none: the id from the path, or else the file's stem."""
        return self.text or self.stem

    def grid(self) -> Grid:
        return read_grid(self.file, self.options, offers_all_sheets=True)

    def collector(self) -> Collector:
        return Collector(self.file.label)

    @cached_property
    def json(self) -> list[tuple[int | None, Any]]:
        """Return (line number, value) for each JSON Lines record, or (None, value) for a single value."""
        return read_json(self.file)

    @cached_property
    def rdf(self) -> Description:
        return describe(self.file)


@dataclass(frozen=True)
class Format:
    """A format with fixed roles has `read`, for one file, or `read_together` if all of a source's files have a say.

    One whose fields are the user's own has `fields` instead, for all the files of a source, and the roles are then
    decided for them together. It gives several `Fields` where the files are of different layouts.
    """

    names: tuple[str, ...]  # for --input-format
    description: str  # its row in docs/input.md
    read: Callable[[FileToRead], Annotations] | None = None
    recognises: Callable[[FileToRead], bool] = lambda given: False
    suffixes: tuple[str, ...] = ()  # taken off a file's name to make that of its source or text
    options: tuple[str, ...] = ()  # which of --sheet, --select and the --…-column options it supports
    fields: Callable[[str, list[FileToRead]], list[Fields]] | None = None
    read_together: Callable[[str, list[FileToRead]], list[Annotations]] | None = None  # with a result for each file
    could_be: Callable[[FileToRead], bool] = lambda given: False  # enough beside other files of the format
    has_fixed_offsets: bool = False  # The reader works them out itself, so --offsets could only spoil them.
