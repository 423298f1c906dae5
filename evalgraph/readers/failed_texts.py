"""Keep a file's failed texts in sight where the user's own options read it, and know nothing of them."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.files import InputFile
from evalgraph.readers.formats import answers, queries
from evalgraph.readers.formats.declaration import FileToRead
from evalgraph.readers.producers import Producer, known_producers
from evalgraph.readers.rows import Annotations, combine, complete, storable
from evalgraph.reading import ROWS


def _calls_in(file: InputFile, producers: list[Producer], role: str) -> Iterator[dict[str, Any]]:
    """Yield the `text` of each call that the file tells of, with any `seconds` and `failure`."""
    if answers.is_answers_file(file):
        yield from (line | {"text": text} for text, (_, line) in answers.lines_of(file).items())
    elif producer := next((one for one in producers if one.recognises(file)), None):
        # What the producer's query cannot read, the user's options may.
        program = f'if type == "array" then .[] end | try (\n{producer.options(role).select}\n) catch empty'
        yield from queries.by_jq(FileToRead(file, ReadingOptions(), role, None, ""), program)


def with_failed_texts(found: Annotations, files: Sequence[InputFile], role: str) -> Annotations:
    if found.reading.format == answers.FORMAT.names[0]:
        return found
    producers = [one for one in known_producers().values() if one.tells_failures]
    written = [
        (str(one["text"]), one.get("seconds"), storable(str(one.get("failure") or "")) or None, file.label)
        for file in files
        for one in _calls_in(file, producers, role)
    ]
    if not written:
        return found
    schema = {name: ROWS[name] for name in ("text", "seconds", "failure", "file")}
    calls = pl.DataFrame(written, schema, orient="row", strict=False)
    calls = calls.sort("failure", maintain_order=True).unique("text", keep="first", maintain_order=True)
    answered = found.only(~found.rows["text"].is_in(calls.drop_nulls("failure")["text"].implode()))
    noted = calls.filter(pl.col("seconds").is_not_null() | pl.col("failure").is_not_null())
    return combine([answered, Annotations(complete(noted))]) if noted.height else found
