"""The question about an input that is laid out by concept: its texts are its columns, or are listed in its cells."""

import polars as pl

from evalgraph.options.reading import ReadingOptions
from evalgraph.questions import Answer, Question, QuestionError
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.evidence import Evidence
from evalgraph.readers.fields.model import CELL, EACH, HEADER, Field, Fields
from evalgraph.readers.shapes.text_ids import listed_ids
from evalgraph.readers.shapes.wide import are_marks

_MOST_OFFERED = 5


def _have_a_form_of_their_own(headers: pl.Series, cells: pl.Series) -> bool:
    own = values.shapes(values.ids_in(headers))
    are_numbered = headers.str.contains(r"\d").all()
    return (
        len(own) == 1
        and are_numbered
        and values.is_like_ids(cells)
        and own.isdisjoint(values.shapes(values.ids_in(cells)))
    )


def _by_column(fields: Fields, evidence: Evidence) -> Answer | None:
    """Return the answer for a column for each text, with marks or with concepts below it, if the table may be such."""
    if not fields.has_names and values.is_row_index(fields.all[0].sample):
        return None
    headers = pl.Series([one.name if fields.has_names else one.values[0] for one in fields.all], dtype=pl.String)
    first, *others = (one.values.head(200)[int(not fields.has_names) :] for one in fields.all)
    are_texts = evidence.texts(headers[1:].drop_nulls())
    is_named = any(one.last.bare in names.TEXT_OR_SUBJECT_NAMES for one in fields.all)
    if are_texts is False or (is_named and (not are_texts or evidence.texts(first.drop_nulls()))):
        return None
    marked = headers[1:].filter(list(map(are_marks, others))).drop_nulls()
    if 2 * marked.len() > max(2, len(others)) and not (are_marks(first) or are_marks(marked)):
        if not are_texts and evidence.concepts(marked):
            return None
        meaning = f"yes: {values.examples(marked)} are texts"
        return Answer.of(meaning, text_column=HEADER, concept_column=fields.all[0].name).giving(marked)
    are_texts = are_texts or _have_a_form_of_their_own(headers, pl.concat([first, *others]))
    if are_texts and headers.is_unique().all() and not (headers.has_nulls() or evidence.texts(first.drop_nulls())):
        meaning = f"yes: {values.examples(headers)} are texts"
        return Answer.of(meaning, text_column=HEADER, concept_column=CELL).giving(headers)
    return None


def _lists(field: Field) -> pl.Series:
    """Return the field's items if it is a list, or else its cells that are lists."""
    return field.sample if field.is_key else field.sample.filter(field.sample.str.contains(r"^\[|\d['\"]?[;|,] ?\S*\d"))


def _by_list(fields: Fields, evidence: Evidence) -> Answer | None:
    """Return the answer for concepts that each have a list of texts, if the input may be such."""
    concept, *others = fields.all
    named = [one for one in fields.all if one.last.bare in names.TEXT_OR_SUBJECT_NAMES]
    if concept.is_key or any(_lists(one).is_empty() for one in named) or evidence.texts(concept.sample):
        return None
    # Keys with fields below them are texts with their concepts, and above them is a source's name.
    for texts in (one for one in others if not (names.concept_rank(one.last.bare) or fields.has_fields_below(one))):
        ids = listed_ids(lists := _lists(texts)).explode(empty_as_null=False)
        is_named_so = (
            names.concept_rank(concept.last.bare) and texts.last.bare.removesuffix("s") in names.TEXT_OR_SUBJECT_NAMES
        )
        are_texts = evidence.texts(ids) and (texts.is_key or not evidence.texts(lists))
        if values.is_like_ids(ids) and (is_named_so if are_texts is None else are_texts):
            meaning = f"yes: {values.examples(ids)} are texts"
            return Answer.of(meaning, text_column=texts.name + EACH, concept_column=concept.name).giving(ids)
    return None


def ask_whether_turned(fields: Fields, options: ReadingOptions, evidence: Evidence) -> None:
    """Raise the question at once, since every other one depends on its answer."""
    is_open = not (options.text_column or options.concept_column or fields.is_per_text or fields.parts or fields.stated)
    if not (is_open and fields.all[1:]) or fields.all[0].last.bare in names.TEXT_ID_NAMES:
        return
    if turned := _by_list(fields, evidence) or (fields.is_table and _by_column(fields, evidence)):
        further = [one for one in fields.all[1:_MOST_OFFERED] if fields.is_table and not are_marks(one.sample[1:])]
        columns = [fields.all[0], *further]
        meanings = {one: f"no: {values.examples(one.sample)} are texts" for one in columns}
        meanings[fields.row_numbers(fields.all[-1].level)] = "no: each row is a text, numbered from 1"
        answers = turned, *(Answer.of(said, text_column=one.name).giving(one.values) for one, said in meanings.items())
        raise QuestionError([Question("is it laid out by concept, and not by text?", answers, is_about_ids=True)])
