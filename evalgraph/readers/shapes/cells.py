"""Unpack cells that hold records or scored ids, and add the fields that the layout or the options make of others."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import polars as pl

from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.fields import names
from evalgraph.readers.fields.evidence import Evidence
from evalgraph.readers.fields.model import Field, Fields
from evalgraph.readers.gaps import filled_down
from evalgraph.readers.shapes.nested import Flattener
from evalgraph.readers.shapes.parallel_lists import NUMPY_VALUE, parallel_lists, with_lists_as_rows
from evalgraph.readers.shapes.scored_ids import scored_ids, with_scores_apart
from evalgraph.readers.shapes.text_ids import with_joined_ids, with_listed_texts
from evalgraph.readers.shapes.turned import ask_whether_turned
from evalgraph.readers.shapes.wide import with_headers_as_data
from evalgraph.readers.tables.header import fold

_VECTOR = r"\[\s*([01](\.\d*)?|(\d|-\d+)\.\d*)([eE][+-]\d+)?([,\s]+[\d.eE+-]+){2,}\s*\]$"
_MARK = r"(?:[01](?:\.0*)?|(?i:true|false))"
# A list of class indices has neither 0 nor 1 twice, so these are vectors even without brackets.
_MARKS = rf"^\[?\s*{_MARK}(?:[,;\s]+{_MARK}){{2,}}\s*\]?$"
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
            return ast.literal_eval(re.sub(NUMPY_VALUE, r"\1", code))
    return cell


def _nested(field: Field, options: ReadingOptions, evidence: Evidence) -> list[Any] | None:
    """Return what each cell holds, or None if the field is a plain one."""
    is_of_concepts = names.concept_rank(field.path[-1]) or fold(field.name) in map(fold, options.concept_column)
    if is_of_concepts and field.sample.len() and field.sample.str.contains(_MARKS).all():
        marks = field.values.str.replace_many(["true", "false"], ["1", "0"], ascii_case_insensitive=True)
        return marks.str.extract_all(r"[\d.]+").to_list()
    if field.sample.head(200).str.contains(_NESTED).any():
        return list(map(_parsed, field.values))
    # In other fields, `GPT4 0.7` may be a model and its setting.
    if (pairs := scored_ids(field, evidence, bool(is_of_concepts))) is None:
        return None
    lists = pairs.group_by("row", maintain_order=True).agg(
        pl.concat_list("id", "score").filter(pl.col("id").is_not_null())
    )
    return lists["id"].to_list()


def _with_nested_cells(fields: Fields, options: ReadingOptions, evidence: Evidence) -> Fields:
    flattener = Flattener(fields.label, options, lambda value: value)
    parallel = parallel_lists(fields) if fields.has_names else {}
    replaced: dict[Field, list[Field]] = {}
    # Scores go last, so that the parallel list of concepts already has its level.
    for one in sorted(fields.all, key=lambda one: one.last.bare in names.SCORE_NAMES):
        has_other_role = one.last.bare in (*names.TEXT_NAMES, "title", "body", *names.SPAN_NAMES)
        is_answer = one.path[-2:] in names.ANSWER_PATHS or one.name in (
            name.split(".")[0] for name in options.concept_column
        )
        if not one.path or (has_other_role and not is_answer):
            continue
        if (cells := parallel[one].to_list() if one in parallel else _nested(one, options, evidence)) is not None:
            before = len(flattener.fields)
            flattener.add(cells, tuple(one.name.split(".")), one.level)
            replaced[one] = flattener.fields[before : before + 1]  # The columns keep their numbers.
    if not flattener.fields:
        return fields
    kept = [new for one in fields.all for new in replaced.get(one, [one])]
    added = [one for one in flattener.fields if one not in kept] + flattener.steps(fields.top, fields.origin.height)
    class_count = flattener.class_count or fields.class_count
    return replace(fields, all=kept + added, taken=(*fields.taken, *flattener.taken), class_count=class_count)


def unpacked(fields: Fields, options: ReadingOptions, evidence: Evidence) -> Fields:
    fields = filled_down(fields, options)
    fields = fields if fields.has_names or options.prose else with_lists_as_rows(with_scores_apart(fields, evidence))
    ask_whether_turned(fields, options, evidence)
    fields = with_listed_texts(with_headers_as_data(fields, options), options)
    # Prose is unpacked answer by answer.
    fields = fields if options.prose else _with_nested_cells(fields, options, evidence)
    return with_joined_ids(fields, options)
