"""Answers for fields of concepts of which one may correct another."""

import json

import polars as pl

from evalgraph.feedback import listing
from evalgraph.questions import Answer
from evalgraph.readers.fields import values
from evalgraph.readers.fields.decision import Decision
from evalgraph.readers.fields.model import Field, FlatView

_MOST_FIELDS = 4


def _filled(field: Field) -> int:
    """Count the cells that have an id, which `ok` is not, or else all that are not empty."""
    return int(field.values.str.contains(r"\d").sum()) or field.values.count()


def _in_sql(text: Field, first: Field, later: Field) -> list[Answer]:
    own, earlier, corrected = ('"' + one.name.replace('"', '""') + '"' for one in (text, first, later))
    is_given = "~ '[0-9]'" if values.is_like_ids(first.sample) else "IS NOT NULL"
    ours, theirs = (f"CAST({name} AS TEXT)" for name in (earlier, corrected))  # Ids may be numbers.
    concept = f"CASE WHEN {theirs} {is_given} THEN {theirs} ELSE {ours} END"
    query = f"SELECT * EXCLUDE ({own}, {earlier}), {own} AS text, {concept} AS concept FROM input"
    is_sparse = _filled(later) < later.values.len()
    return [Answer.of(f"{later.shown} where it has one, and else {first.shown}", select=query)] * is_sparse


def _in_jq(decision: Decision, text: Field, first: Field, later: Field) -> list[Answer]:
    own, earlier, corrected = (f".[{json.dumps(one.name)}]" for one in (text, first, later))
    records = f".. | objects | select({own} != null) | del({own}, {earlier}, {corrected})"
    query = f"{records} + {{text: {own}, concept: ({corrected} // {earlier})}}"
    is_sparse = FlatView(decision.fields, later.level)[later].has_nulls()
    return [Answer.of(f"{later.shown} where it is given, and else {first.shown}", select=query)] * is_sparse


def _pairs(decision: Decision, text: Field, concept: Field) -> set[tuple[str, str]]:
    view = FlatView(decision.fields, concept.level).head()
    rows = pl.DataFrame({"text": view[text], "cell": view[concept].str.strip_chars()}).drop_nulls()
    return set(decision.evidence.each_id(rows).select("text", "concept").iter_rows())


def answers_for_removals(decision: Decision, text: Field, concepts: list[Field]) -> list[Answer]:
    """Return an answer for each field that only repeats some of the fullest one's concepts, and so may remove them."""
    if "negation" in decision.given or not 1 < len(concepts) <= _MOST_FIELDS:
        return []
    pairs = {one: _pairs(decision, text, one) for one in concepts}
    fullest, answers = max(pairs.values(), key=len), []
    for removed in (one for one, own in pairs.items() if own and own < fullest):
        kept = [one for one in concepts if one is not removed]
        meaning = f"{listing(one.shown for one in kept)} without {removed.shown}"
        answers.append(Answer.of(meaning, concept_column=[one.name for one in kept], field=f"negation={removed.name}"))
    return answers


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
