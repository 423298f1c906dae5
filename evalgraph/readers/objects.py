"""Annotations that come from Python: a mapping, records, a data frame or a matrix."""

import io
import json
from collections.abc import Mapping
from itertools import chain, count, islice
from typing import Any

import polars as pl

from evalgraph.errors import InputError
from evalgraph.options.reading import COLUMN_OPTIONS, ReadingOptions
from evalgraph.questions import Answer, Question, QuestionError
from evalgraph.readers.fields.evidence import Evidence
from evalgraph.readers.fields.extract import read_fields
from evalgraph.readers.fields.model import SAMPLE_SIZE, Fields
from evalgraph.readers.fields.names import TEXT_OR_SUBJECT_NAMES
from evalgraph.readers.fields.values import begin_with_a_concept
from evalgraph.readers.files import InputFile, in_memory
from evalgraph.readers.folders import described
from evalgraph.readers.formats import matrix
from evalgraph.readers.formats.records import fields_of_records
from evalgraph.readers.rows import Annotations
from evalgraph.readers.shapes.cells import unpacked
from evalgraph.readers.shapes.items import as_json
from evalgraph.readers.shapes.tabular import fields_of, table_of_frame
from evalgraph.readers.shapes.trimmings import only_data
from evalgraph.readers.tables.frames import as_frame
from evalgraph.readers.tables.grid import MAX_COLUMNS
from evalgraph.readers.tables.header import fold
from evalgraph.reading import ROW_NUMBER, ROW_NUMBERS


def _record(row: Any) -> dict[Any, Any]:
    """A tuple is a text, a concept and a score. Whatever follows is called by its number."""
    keys = chain(("text", "concept", "score"), map(str, count(4)))
    return dict(row if isinstance(row, Mapping) else zip(keys, row, strict=False))


def _are_lists(rows: list[Any], options: ReadingOptions) -> bool:
    """Return whether each item lists a text's concepts. Tuples may, as MultiLabelBinarizer returns them."""
    if all(isinstance(row, list) for row in rows):
        return True
    if not all(isinstance(row, tuple | set | frozenset) for row in rows):
        return False
    if options.text_column or not all(isinstance(row, tuple) and row for row in rows):
        return not options.text_column or options.text_column in ROW_NUMBERS
    some = rows[:SAMPLE_SIZE]
    first, further = (
        pl.Series([str(one) for row in some for one in row[part]], dtype=pl.String) for part in (slice(1), slice(1, 2))
    )
    is_ragged = len(set(map(len, some))) > 1
    are_indices = is_ragged and all(str(one).isdecimal() for row in some for one in row)
    if are_indices or begin_with_a_concept(first, further, is_ragged):
        answers = Answer.of("only concepts", text_column=ROW_NUMBER), Answer.of("a text first", text_column="text")
        raise QuestionError([Question("what does each tuple hold?", answers, is_about_ids=True)])
    return False


def _fields(item: object, label: str, options: ReadingOptions) -> Fields:
    if isinstance(item, Mapping):
        may_be_columns = any(fold(str(key)) in TEXT_OR_SUBJECT_NAMES for key in islice(item, MAX_COLUMNS))
        by_text = None if may_be_columns else True
        return fields_of_records(label, "a mapping", [(label, None, None, dict(item))], options, by_text)
    if isinstance(item, list) and _are_lists(item, options):
        lists = list(map(as_json, item))
        return fields_of_records(label, "lists", [(label, None, None, lists)], options, by_text=False)
    if isinstance(item, list):
        records = [(label, number, None, _record(row)) for number, row in enumerate(item, 1)]
        return fields_of_records(label, "records", records, options, by_text=False)
    if (frame := as_frame(label, item, TEXT_OR_SUBJECT_NAMES)) is None:
        raise InputError(f"Annotations cannot be read from {label}; pass a path, mapping, data frame, matrix or graph.")
    if any(dtype.is_nested() or dtype == pl.Object for dtype in frame.dtypes):
        records = [(label, number, None, row) for number, row in enumerate(frame.to_dicts(), 1)]
        return fields_of_records(label, "a data frame", records, options, by_text=False)
    return fields_of(label, "a data frame", [(only_data(table_of_frame(label, frame, options)), None)])


def as_file(item: Any, label: str, options: ReadingOptions) -> InputFile | None:
    """Return an rdflib graph, or data that a query is to read, as a file. Return None for anything else."""
    if hasattr(item, "triples") and hasattr(item, "serialize"):
        # A graph has no order, so tied scores get that of their sorted statements.
        lines = item.serialize(format="nquads" if getattr(item, "context_aware", False) else "nt").split("\n")
        return in_memory("graph.nq", "\n".join(sorted(lines)).encode())
    if not options.select or matrix.is_matrix(item):
        return None
    try:
        if (frame := as_frame(label, item, TEXT_OR_SUBJECT_NAMES)) is None:
            return in_memory("data.json", json.dumps(item, default=as_json).encode())
        frame.write_parquet(written := io.BytesIO())
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{label}: a query cannot read it ({error}); choose its rows in Python.") from error
    return in_memory("data.parquet", written.getvalue())


def read_object(
    item: object, label: str, options: ReadingOptions, role: str, evidence: Evidence
) -> tuple[Annotations, set[str]]:
    """Return the annotations, and the names of the options that such an object supports."""
    if matrix.is_matrix(item):
        return described(matrix.annotations_of(label, item), "matrix", options, label), set()
    fields = _fields(item, label, options)
    if not any(one.sample.len() for one in fields.all):
        raise InputError(f"{label}: it tags no concept (it is empty); check the export.")
    return read_fields(unpacked(fields, options, evidence), options, role, evidence), set(COLUMN_OPTIONS)
