"""Under --prose, a plain file that is one text's answer."""

from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.rows import Annotations


def recognises(given: FileToRead) -> bool:
    return given.options.prose and given.text is not None and given.file.suffix in ("", "txt", "md")


def read(given: FileToRead) -> Annotations:
    found = given.collector()
    found.add(given.own_text, given.file.text().strip() or None)
    return found.result()


FORMAT = Format(("prose",), "Under `--prose`, a `.txt` or `.md` file with the answer for one text", read, recognises)
