"""Give columns without a header the names of the usual layouts, so that they are read like any others.

A long table has text, concept and score. One text's file has concept, label, notation and score, as Annif writes it.
A column that fits neither gets no name, and so a question settles it.
"""

from dataclasses import replace
from itertools import pairwise

import polars as pl

from evalgraph.readers.fields import values
from evalgraph.readers.fields.decision import Decision
from evalgraph.readers.fields.model import FILE, ROW, SEVERAL, Field, Fields, FlatView, deepest_level
from evalgraph.readers.tables.numbers import as_numbers


def _is_mostly_numbers(cells: pl.Series) -> bool:
    return 0 < cells.count() <= 2 * as_numbers(cells).count()


def _names_texts(decision: Decision, view: FlatView) -> bool:
    """Return whether the first column names the texts. A folder's files may be parts of one long table."""
    first, files, known = decision.fields.all[0], view[decision.fields.file_names], decision.evidence.texts
    is_long = not decision.is_one_text and known(files) is False and known(first.sample)
    is_usual = not decision.fields.is_per_text or (view[first] == files).all()
    return is_usual or bool(is_long and not values.is_numbers(first.sample))


def _may_be_codes(column: Field) -> bool:
    """Return whether it holds ids, or numbers of three digits or more, which few scores and ranks have."""
    return (
        values.is_like_ids(column.sample) and values.share(column.sample.str.contains(r"^-?\d{0,2}([.,]\S+)?$")) < 0.5
    )


def _mention(columns: list[Field], view: FlatView) -> dict[Field, str]:
    """Name the two neighbours that are most like offsets, and the column whose words are as long as those spans."""
    numbers = {one: as_numbers(view[one]) for one in columns if values.is_whole_numbers(one.sample)}
    lengths = {(a, b): numbers[b] - numbers[a] for a, b in pairwise(columns) if a in numbers and b in numbers}
    pairs = [pair for pair, own in lengths.items() if own.is_between(1, 2_000).sum() == numbers[pair[0]].count()]
    if not pairs:
        return {}
    start, end = min(pairs, key=lambda pair: lengths[pair].sum())
    words = [one for one in columns if values.fills_its_span(view[one], lengths[start, end])]
    return dict.fromkeys(words[:1], "mention") | {start: "start", end: "end"}


def _concepts(first: Field, others: list[Field], is_long: bool) -> list[Field]:
    """Return the first column if the others are as usual, or all of them if they are a list of varying length."""
    are_alike = [values.may_be_one_list(first.sample, one.sample) for one in others]
    if others and all(are_alike) and others[0].values.count() < first.values.count():
        return [first, *others]
    is_scored = len(others) == 1 and _is_mostly_numbers(others[0].values) and not are_alike[0]
    has_rival = any(map(_may_be_codes, others)) and not _may_be_codes(first)
    return [] if has_rival or (is_long and others and not is_scored) else [first]


def _details(others: list[Field], role: str, is_long: bool) -> dict[Field, str]:
    """Name the columns after the concept."""
    named = {one: "label" for one in others[:1] if one.name == "2" and not values.is_like_ids(one.sample)}
    if len(others) == 1 and _is_mostly_numbers(others[0].sample):
        # In an expert's file for one text, only a small number is a grade. Any other is a notation.
        is_grade = values.is_whole_numbers(others[0].sample) and (as_numbers(others[0].sample) <= 5).all()
        return {others[0]: "score"} if is_long or is_grade or role != "expert" else {}
    # Annif's lines differ in length where only some concepts have a notation, so take each line's last cell.
    last = pl.select(pl.coalesce(None, *(pl.lit(one.values) for one in reversed(others)))).to_series()
    if role == "expert" or not others:
        return named
    if others[-1].values.equals(last):
        is_scored = _is_mostly_numbers(last) if len(others) == 2 and named else values.is_scores_or_counts(last)
        return named | {others[-1]: "score"} if is_scored and not (is_long and values.is_whole_numbers(last)) else named
    return named | {replace(others[-1], name=SEVERAL, values=last): "score"} if values.is_numbers(last) else named


def with_usual_names(decision: Decision) -> Fields:
    fields, given = decision.fields, decision.given
    view, named = FlatView(fields, deepest_level(fields.all)).head(), dict[Field, str]()
    concepts = [fields.named(name, "concept_column")[0] for name in decision.options.concept_column]
    columns = [one for one in decision.free if one not in concepts and (one.sample.len() or one.name in ("1", "2"))]
    if "text" not in given and columns[:1] == fields.all[:1] != fields.all and _names_texts(decision, view):
        text = columns.pop(0)
        are_alike = (
            values.may_be_one_list(columns[0].sample, one.sample) for one in filter(_may_be_codes, columns[1:])
        )
        if values.is_row_index(text.sample) and not all(are_alike):  # The next two may be the text and the concept.
            return fields
        named[text] = "textid"
    is_long = bool(named) or given.get("text", FILE if fields.is_per_text else ROW) != FILE
    if given.keys().isdisjoint(("start", "end", "length")) and (len(view) > 1 or fields.all[3:]):
        named |= _mention(columns, view)
    if columns and not concepts and "start" not in named.values():
        concepts = _concepts(columns[0], columns[1:], is_long and "score" not in given)
        named |= dict.fromkeys(concepts, "concept")
    others = [one for one in columns if one not in named and concepts and int(one.name) > int(concepts[-1].name)]
    named |= _details(others, decision.role, is_long)
    # After an IRI and its label, a further code is the same concept's notation, and no rival.
    is_annif = "label" in named.values() and concepts[0].sample.str.contains("^<?https?://").all()
    notations = {concepts[0]: [one for one in others[1:2] if one not in named]} if is_annif else {}
    every = [replace(one, path=(named[one],)) if one in named else one for one in dict.fromkeys([*fields.all, *named])]
    return replace(fields, all=every, parts=notations)
