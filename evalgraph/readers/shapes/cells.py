"""Unpack cells that hold records or scored ids, and tables that have a column for each concept."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import polars as pl

from evalgraph.feedback import shorten
from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.model import CELL, HEADER, Field, Fields, FlatView, Nesting
from evalgraph.readers.shapes.nested import Flattener
from evalgraph.readers.tables.header import fold
from evalgraph.readers.tables.numbers import as_numbers

_VECTOR = r"\[\s*[01](\.\d*)?([eE]-\d+)?([,\s]+[\d.eE-]+){2,}\s*\]$"
_SCORED = r"([^;|]+?)\s*[(\[]\s*(-?[01]?\.\d+)\s*[)\]][;|,\s]*"  # C01 (0.9); C02 (0.4)
# A plain list of ids is left to `ids.resolve`, which is quicker.
_NESTED = rf"""^\s*(```\w*\s*)?(\[\s*[\[({{]|\{{\s*["'][^"']*["']\s*:|{_VECTOR}|({_SCORED})+$)"""


def _parsed(cell: str | None) -> Any:
    """Parse a cell of JSON or Python, perhaps in a code fence, or of scored ids. Return any other unchanged."""
    if cell is None:
        return None
    code = re.sub(r"^```\w*|```$", "", cell.strip()).strip()
    if re.match(_VECTOR, code):
        return re.findall(r"[^\s,\[\]]+", code)
    if code.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(code, parse_int=str, parse_float=str)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(code)
        return cell
    pairs = re.findall(_SCORED, code) if len(code) < 10_000 else []
    return pairs if pairs and not re.sub(_SCORED, "", code) else cell


def _parallel_lists(fields: Fields) -> dict[Field, pl.Series]:
    """Split cells such as `C01;C02` where another column has a score or a flag for each, such as `False;True`."""
    for separator in ";|" if fields.is_table else "":
        found = [one for one in fields.all if one.path and one.sample.str.contains(separator, literal=True).any()]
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
        if is_of_text or not one.path or not (one in parallel or one.sample.head(200).str.contains(_NESTED).any()):
            kept.append(one)
            continue
        before, cells = len(flattener.fields), parallel[one].to_list() if one in parallel else map(_parsed, one.values)
        flattener.add(list(cells), tuple(one.name.split(".")), one.level)
        kept += flattener.fields[before : before + 1]  # The columns keep their numbers.
    added = [one for one in flattener.fields if one not in kept]
    return replace(fields, all=kept + added, taken=(*fields.taken, *flattener.taken)) if flattener.fields else fields


def _marks(column: Field) -> pl.Series:
    words = dict.fromkeys((*values.YES, "x", "checked", "present"), "1")
    words |= dict.fromkeys((*values.NO, "unchecked", "absent", "not mentioned"), "0")
    return as_numbers(column.values.str.to_lowercase().replace(words))


def _with_headers_as_concepts(fields: Fields, options: ReadingOptions) -> Fields:
    """Add a HEADER field for a table with a column per concept. It is chosen unasked if the headers look like ids."""
    said = {fold(name) for name in (options.text_column, *options.unused)}
    usual = (one for one in fields.all if one.path and names.concept_rank(one.path[0]) and one.last.bare != "id")
    is_asked_for = HEADER in options.concept_column
    if not is_asked_for and (options.concept_column or any(not values.is_yes_or_no(one.values) for one in usual)):
        return fields
    columns = [one for one in fields.all if one.path and one.level is fields.top and one.path[0] not in said]
    columns = [one for one in columns if one.path[0] not in (*names.TEXT_NAMES, *names.SCORE_NAMES)]
    marks = {one: _marks(one) for one in columns}
    odd = {one: one.values.is_not_null() & ~(own.abs() <= 1).fill_null(False) for one, own in marks.items()}
    marks = {one: own for one, own in marks.items() if not odd[one].any()}
    ids = {one: own for one, own in marks.items() if re.search(values.LIKE_ID, one.name)}
    are_ids = 2 * len(ids) > len(marks)
    marks = ids if are_ids else {one: own for one, own in marks.items() if not names.is_split(one.name)}
    if len(marks) < 2 - is_asked_for:
        return fields
    for one in columns if are_ids or is_asked_for else ():
        marked = one.values.count() - int(odd[one].sum())
        if odd[one].any() and marked and (re.search(values.LIKE_ID, one.name) or marked > 4 * odd[one].sum()):
            cell = shorten(one.values.filter(odd[one])[0])
            message = (
                f"{one.shown} holds {cell}, where a concept's column has 1, 0 or a score; correct it, or give --unused."
            )
            raise FlatView(fields, fields.top).error(message, odd[one])
    cells = pl.concat(
        own.to_frame("mark").with_row_index("row").filter(pl.col("mark") != 0).with_columns(header=pl.lit(one.name))
        for one, own in marks.items()
    ).sort("row", maintain_order=True)
    level, is_scored = Nesting(fields.top, cells["row"]), not cells["mark"].is_in([-1.0, 1.0]).all()
    headers = Field(HEADER, level, cells["header"], ("concept",) * are_ids)
    written = cells["mark"].cast(pl.String).str.strip_suffix(".0")
    further = [Field(CELL, level, written, ("score",) * is_scored)] * bool((cells["mark"] != 1).any())
    return replace(fields, all=[*fields.all, headers, *further], parts={**fields.parts, headers: list(marks)})


def unpacked(fields: Fields, options: ReadingOptions) -> Fields:
    if fields.is_table and fields.has_names and not fields.parts:
        fields = _with_headers_as_concepts(fields, options)
    return fields if options.prose else _with_nested_cells(fields, options)  # Prose is unpacked answer by answer.
