"""What a format's reader is given."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from evalgraph.readers.files import InputFile
from evalgraph.readers.json_file import read_json
from evalgraph.readers.options import ReadOptions
from evalgraph.readers.rdf import Description, describe
from evalgraph.readers.rows import Annotations, Collector


@dataclass(frozen=True)
class Reading:
    file: InputFile
    options: ReadOptions
    role: str
    text: str | None = None  # the text that the file is about, where a folder or path pattern says so

    @property
    def own_text(self) -> str:
        """The text of a format that names none."""
        return self.text or self.file.stem

    def collector(self) -> Collector:
        return Collector(self.file.label)

    @cached_property
    def json(self) -> list[tuple[int | None, Any]]:
        """The file's one value, or each line's with its number."""
        return read_json(self.file)

    @cached_property
    def rdf(self) -> Description:
        return describe(self.file)


Reader = Callable[[Reading], Annotations]
