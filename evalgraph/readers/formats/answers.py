"""The file that `annotate` writes: a JSON line for each text, with the annotator's answer as it was given.

While `annotate` is at work, each text that it has yet to ask has a line with a `failure`, and its answer is added at
the end. So a file that was left unfinished says which texts it lacks.
"""

import json
import re
from dataclasses import replace
from typing import Any

from evalgraph.errors import InputError
from evalgraph.feedback import shorten
from evalgraph.readers.fields.model import Fields
from evalgraph.readers.files import InputFile, in_memory
from evalgraph.readers.formats.calls import with_calls
from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.formats.records import Record, fields_of_records
from evalgraph.readers.syntax.json_file import read_json

_SIGNS = (r"\A\s*(\[\s*)?\{", r'"text_id"\s*:', r'"annotator"\s*:\s*"[a-z]+:', r'"words_checksum"\s*:')
Line = tuple[int | None, dict[str, Any]]


def is_answers_file(file: InputFile) -> bool:
    return all(re.search(sign, file.head) for sign in _SIGNS)


def _last_lines(file: InputFile, keeps_digits: bool) -> dict[str, Line]:
    found: dict[str, Line] = {}
    for number, value in read_json(file, keeps_digits):
        for line in value if isinstance(value, list) else [value]:
            text = line.get("text_id") if isinstance(line, dict) else None
            if not isinstance(text, str) or ("concepts" in line) == bool(line.get("failure")):
                raise file.error("a line must have a text_id, and either concepts or a failure; correct it.", number)
            if text not in found or "concepts" not in found[text][1]:
                found[text] = number, line
            elif "concepts" in line:
                raise file.error(f"the text {shorten(text)} has a second answer; keep one.", number)
    return found


def lines_of(file: InputFile, keeps_digits: bool = True) -> dict[str, Line]:
    """Return the line that counts for each text: its answer, or else its last failure."""
    try:
        return _last_lines(file, keeps_digits)
    except InputError:
        # A kill may cut off the last line. Its text then still counts as failed, which tells this from other damage.
        whole, _, rest = file.data(has_lines=True).rpartition(b"\n")
        if whole and rest:
            found = _last_lines(replace(in_memory(file.name, whole), label=file.label), keeps_digits)
            starts = (json.dumps({"text_id": text})[:-1] for text, (_, line) in found.items() if "failure" in line)
            if any(start.encode().startswith(rest[: len(start)]) for start in starts):
                return found
        raise


def fields(label: str, files: list[FileToRead]) -> list[Fields]:
    lines = [(given.file.label, *line) for given in files for line in lines_of(given.file).values()]
    # An answer is read just as the value of a mapping from Python is.
    records: list[Record] = [(file, at, None, {line["text_id"]: line.get("concepts")}) for file, at, line in lines]
    found = fields_of_records(label, "answers", records, files[0].options, by_text=True)
    return [with_calls(found, [line for *_, line in lines])]


FORMAT = Format(
    ("answers",),
    "What [`annotate`](annotate.md) writes, with each text's time or failure",
    recognises=lambda given: is_answers_file(given.file),
    options=("text_column", "concept_column", "score_column"),
    fields=fields,
)
