"""Answers for two fields of concepts of which one may correct the other. Only a query can read them together."""

import json

from evalgraph.questions import Answer
from evalgraph.readers.fields import values
from evalgraph.readers.fields.decision import Decision
from evalgraph.readers.fields.model import Field, FlatView


def _filled(field: Field) -> int:
    """Count the cells that have an id, which `ok` is not, or else all that are not empty."""
    return int(field.values.str.contains(r"\d").sum()) or field.values.count()


def _in_sql(text: Field, first: Field, later: Field) -> list[Answer]:
    own, earlier, corrected = ('"' + one.name.replace('"', '""') + '"' for one in (text, first, later))
    is_given = "~ '[0-9]'" if values.is_like_ids(first.sample) else "IS NOT NULL"
    concept = f"CASE WHEN {corrected} {is_given} THEN {corrected} ELSE {earlier} END"
    query = f"SELECT * EXCLUDE ({own}, {earlier}), {own} AS text, {concept} AS concept FROM input"
    is_sparse = _filled(later) < later.values.len()
    return [Answer.of(f"{later.shown} where it has one, and else {first.shown}", select=query)] * is_sparse


def _in_jq(decision: Decision, text: Field, first: Field, later: Field) -> list[Answer]:
    own, earlier, corrected = (f".[{json.dumps(one.name)}]" for one in (text, first, later))
    ours, theirs = (set(FlatView(decision.fields, one.level)[one].drop_nulls()) for one in (first, later))
    ways = {}
    if first.is_key and later.is_key and theirs <= ours:
        ways[f"{first.shown} without {later.shown}"] = f"({earlier} // []) - ({corrected} // [])"
    if FlatView(decision.fields, later.level)[later].has_nulls():
        ways[f"{later.shown} where it is given, and else {first.shown}"] = f"{corrected} // {earlier}"
    records = f".. | objects | select({own} != null) | del({own}, {earlier}, {corrected})"
    return [Answer.of(said, select=f"{records} + {{text: {own}, concept: ({way})}}") for said, way in ways.items()]


def answers_for_corrections(decision: Decision, text: Field, concepts: list[Field]) -> list[Answer]:
    """Return none unless there are two fields of concepts, which stand beside the text in a table or a JSON record."""
    fields, options = decision.fields, decision.options
    has_options = options.select or options.text_column or options.concept_column or options.score_column
    are_plain = all(len(one.path) < 2 and one in fields.all and one not in fields.parts for one in (text, *concepts))
    if has_options or len(concepts) != 2 or not are_plain:
        return []
    later, first = sorted(concepts, key=_filled)
    if fields.format in ("csv", "tsv", "xlsx") and first.level is later.level is fields.top:
        return _in_sql(text, first, later)
    are_beside = all(text.level in (one.level, one.level.parent) for one in concepts)
    return _in_jq(decision, text, first, later) if fields.format == "json" and are_beside else []
