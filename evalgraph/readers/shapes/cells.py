"""Unpack cells that hold records or scored ids, and add the fields that the layout or the options make of others."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import polars as pl

from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.evidence import Evidence
from evalgraph.readers.fields.model import Field, Fields
from evalgraph.readers.shapes.nested import Flattener
from evalgraph.readers.shapes.scored_ids import scored_ids, with_scores_apart
from evalgraph.readers.shapes.text_ids import with_joined_id, with_listed_texts
from evalgraph.readers.shapes.turned import ask_whether_turned
from evalgraph.readers.shapes.wide import with_headers_as_data
from evalgraph.readers.tables.header import fold

_VECTOR = r"\[\s*[01](\.\d*)?([eE]-\d+)?([,\s]+[\d.eE-]+){2,}\s*\]$"
_NUMPY_VALUE = r"""\bnp\.\w+\(('[^']*'|[^()']*)\)"""  # NumPy 2 writes 0.9 as np.float32(0.9).
# A plain list of ids is left to `ids.resolve`, which is quicker.
_NESTED = rf"""^\s*(```\w*\s*)?(\[\s*[\[({{]|\{{\s*["'][^"']*["']\s*:|{_VECTOR})"""


def _parsed(cell: str | None) -> Any:
    """Parse a cell of JSON or Python, perhaps in a code fence. Return any other unchanged."""
    if cell is None:
        return None
    code = re.sub(r"^```\w*|```$", "", cell.strip()).strip()
    if re.match(_VECTOR, code):
        return re.findall(r"[^\s,\[\]]+", code)
    if code.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(code, parse_int=str, parse_float=str)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(re.sub(_NUMPY_VALUE, r"\1", code))
    return cell


def _nested(field: Field, options: ReadingOptions) -> list[Any] | None:
    """Return what each cell holds, or None if the field is a plain one."""
    if field.sample.head(200).str.contains(_NESTED).any():
        return list(map(_parsed, field.values))
    # In other fields, `GPT4 0.7` may be a model and its setting.
    is_of_concepts = names.concept_rank(field.path[-1]) or fold(field.name) in map(fold, options.concept_column)
    if (pairs := scored_ids(field, bool(is_of_concepts))) is None:
        return None
    lists = pairs.group_by("row", maintain_order=True).agg(
        pl.concat_list("id", "score").filter(pl.col("id").is_not_null())
    )
    return lists["id"].to_list()


def _parallel_lists(fields: Fields) -> dict[Field, pl.Series]:
    """Split cells such as `C01;C02` where another column has a score or a flag for each, such as `False;True`."""
    listing = [one for one in fields.all if fields.is_table and one.path and one.sample.str.contains("[;|]").any()]
    for separator in ";|":
        found = [one for one in listing if one.sample.str.contains(separator, literal=True).any()]
        if len(found) < 2:
            continue
        lists = {one: one.values.str.split(separator).list.eval(pl.element().str.strip_chars()) for one in found}
        for own, items in ((one, some.explode(empty_as_null=True)) for one, some in lists.items()):
            is_score = own.last.bare in names.SCORE_NAMES or names.is_score(own.name)
            is_detail = values.is_numbers(items) if is_score else values.is_yes_or_no(items)
            alike = {one: some for one, some in lists.items() if some.list.len().equals(lists[own].list.len())}
            if is_detail and any(names.concept_rank(one.last.bare) for one in alike):
                return alike
    return {}


def _with_nested_cells(fields: Fields, options: ReadingOptions) -> Fields:
    flattener, kept, parallel = Flattener(fields.label, options, lambda value: value), [], _parallel_lists(fields)
    for one in fields.all:
        is_of_text = one.last.bare in (*names.TEXT_NAMES, "title", "body") or one.last.bare in names.SPAN_NAMES
        cells = None
        if one.path and not is_of_text:
            cells = parallel[one].to_list() if one in parallel else _nested(one, options)
        if cells is None:
            kept.append(one)
            continue
        before = len(flattener.fields)
        flattener.add(cells, tuple(one.name.split(".")), one.level)
        kept += flattener.fields[before : before + 1]  # The columns keep their numbers.
    added = [one for one in flattener.fields if one not in kept]
    return replace(fields, all=kept + added, taken=(*fields.taken, *flattener.taken)) if flattener.fields else fields


def unpacked(fields: Fields, options: ReadingOptions, evidence: Evidence) -> Fields:
    fields = fields if fields.has_names or options.prose else with_scores_apart(fields)
    ask_whether_turned(fields, options, evidence)
    fields = with_listed_texts(with_headers_as_data(fields, options), options)
    fields = fields if options.prose else _with_nested_cells(fields, options)  # Prose is unpacked answer by answer.
    return with_joined_id(fields, options)
