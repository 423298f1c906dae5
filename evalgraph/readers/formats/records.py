"""Annotations in nested values, from JSON or Python: records, text → concepts, or text → concept → score."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import polars as pl

from evalgraph.options.reading import COLUMN_OPTIONS, ReadingOptions
from evalgraph.readers.fields.model import Fields
from evalgraph.readers.formats import services
from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.shapes.empty_rows import with_blank_lines
from evalgraph.readers.shapes.wrapped import flatten
from evalgraph.readers.syntax.json_file import looks_like_json

Record = tuple[str, int | None, str | None, Any]  # the file, the line, the text that the file is about, and the value


def fields_of_records(
    label: str, format_name: str, records: Sequence[Record], options: ReadingOptions, by_text: bool | None
) -> Fields:
    files, lines, texts, values = zip(*records, strict=True) if records else ((), (), (), ())
    origin = pl.DataFrame({"file": files, "line": lines, "text": texts}, {"file": str, "line": int, "text": str})
    origin = origin if any(texts) else origin.drop("text")
    return flatten(
        label, format_name, origin, list(values), options, convert=partial(services.plain, label), by_text=by_text
    )


def fields(label: str, files: list[FileToRead]) -> list[Fields]:
    options, (line, first) = files[0].options, files[0].json[0]
    service = services.service_of(first, options.input_format, label) if len(files[0].json) == 1 else None
    records = [
        (given.file.label, number, given.own_text if service else given.text, value)
        for given in files
        for number, value in with_blank_lines(given.json, given.file, options)
    ]
    is_one_value = line is None and not service and files[0].text is None
    return [fields_of_records(label, service or "json", records, options, None if is_one_value else False)]


FORMAT = Format(
    ("json", "jsonl", "bioportal", "spotlight"),
    "[Records](#tables-and-records), text → list, or text → concept → score; Annif's JSON Lines corpora and "
    "suggestions; BioPortal's or Spotlight's answer for one text, or an object of them by text id. BioPortal's "
    "`hierarchy` and `mappings` are not counted.",
    recognises=lambda given: looks_like_json(given.file),
    suffixes=("json", "jsonl", "ndjson"),
    options=COLUMN_OPTIONS,
    fields=fields,
)
