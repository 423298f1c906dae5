"""The question about a table that is laid out by concept: its texts are its columns, or are listed in its cells."""

import polars as pl

from evalgraph.options.reading import ReadingOptions
from evalgraph.questions import Answer, Question, QuestionError
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.evidence import Evidence
from evalgraph.readers.fields.model import CELL, HEADER, ROW, Fields
from evalgraph.readers.shapes.wide import are_marks


def _have_a_form_of_their_own(headers: pl.Series, cells: pl.Series) -> bool:
    own = values.shapes(values.ids_in(headers))
    return len(own) == 1 and values.is_like_ids(cells) and own.isdisjoint(values.shapes(values.ids_in(cells)))


def _by_column(fields: Fields, evidence: Evidence) -> Answer | None:
    """Return the answer for a column for each text, with marks or with concepts below it, if the table may be such."""
    headers = pl.Series([one.name if fields.has_names else one.values[0] for one in fields.all], dtype=pl.String)
    first, *others = (one.values.head(200)[int(not fields.has_names) :] for one in fields.all)
    are_texts = evidence.texts(headers[1:].drop_nulls())
    if (
        are_texts is False
        or evidence.texts(first.drop_nulls())
        or any(one.last.bare in names.TEXT_NAMES for one in fields.all)
    ):
        return None
    marked = headers[1:].filter(list(map(are_marks, others)))
    if 2 * marked.len() > max(2, len(others)) and not are_marks(first):
        if not are_texts and evidence.concepts(marked.drop_nulls()):
            return None
        meaning = f"yes: {values.examples(marked)} are texts"
        return Answer.of(meaning, text_column=HEADER, concept_column=fields.all[0].name)
    are_texts = are_texts or _have_a_form_of_their_own(headers, pl.concat([first, *others]))
    if are_texts and not headers.has_nulls() and headers.is_unique().all():
        return Answer.of(f"yes: {values.examples(headers)} are texts", text_column=HEADER, concept_column=CELL)
    return None


def _by_list(fields: Fields, evidence: Evidence) -> Answer | None:
    """Return the answer for a table of concepts, each with a list of texts, if the table may be such."""
    concept, texts = fields.all[:2]
    lists = texts.sample.filter(texts.sample.str.contains(r"^[^\s;|,]+([;|,] ?[^\s;|,]+)+$"))
    if len(fields.all) > 2 or not fields.has_names or lists.is_empty() or '"' in concept.name + texts.name:
        return None
    ids = pl.Series(sorted(values.ids_in(lists)))
    is_named_so = names.concept_rank(concept.last.bare) and not names.concept_rank(texts.last.bare)
    are_texts = evidence.texts(ids)
    if not (is_named_so and values.is_like_ids(ids) if are_texts is None else are_texts):
        return None
    if evidence.texts(concept.sample) or evidence.texts(lists):
        return None
    items = f"""STRING_TO_ARRAY("{texts.name}", '{lists.str.extract("([;|,])")[0]}')"""
    query = f'SELECT UNNEST({items}) AS text, "{concept.name}" AS concept FROM input WHERE "{texts.name}" IS NOT NULL'
    return Answer.of(f"yes: {texts.shown} lists each concept's texts", select=query)


def ask_whether_turned(fields: Fields, options: ReadingOptions, evidence: Evidence) -> None:
    """Raise the question at once, since every other one depends on its answer."""
    is_open = not (options.text_column or options.concept_column or fields.is_per_text or fields.parts)
    if not (is_open and fields.is_table and fields.all[1:]) or fields.all[0].last.bare in names.TEXT_NAMES:
        return
    if turned := _by_list(fields, evidence) or _by_column(fields, evidence):
        columns = fields.all if len(fields.all) == 2 else fields.all[:1]
        others = [Answer.of(f"no: {values.examples(one.sample)} are texts", text_column=one.name) for one in columns]
        answers = turned, *others, Answer.of("no: each row is a text, numbered from 1", text_column=ROW)
        raise QuestionError([Question("is it laid out by concept, and not by text?", answers, is_about_ids=True)])
