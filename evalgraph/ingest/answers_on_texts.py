"""An answer would end in a stop if it gave only texts that the other side lacks, so it is not offered."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import polars as pl

from evalgraph.feedback import listing
from evalgraph.ids.text_spelling import text_respellings
from evalgraph.questions import Question
from evalgraph.readers.fields import values
from evalgraph.readers.fields.model import FILE, HEADER, ROW
from evalgraph.readers.tables.ids import without_zeros


def distinct(ids: pl.Series) -> pl.Series:
    return without_zeros(ids.drop_nulls().unique(maintain_order=True))


def possible_texts(questions: Iterable[Question]) -> list[pl.Series]:
    """Return an input's text ids under each answer to its questions, or nothing if some answer's are not known."""
    answers = [one for question in questions for one in question.answers]
    if any(one.texts is None and "text_column" in one.keywords for one in answers):
        return []
    return [distinct(one.texts) for one in answers if one.texts is not None]


def meets(own: pl.Series, others: Sequence[pl.Series]) -> bool:
    """Return whether some id is one of the others', as it stands or as reading would respell it."""
    is_as_it_stands = any(own.is_in(theirs.implode()).any() for theirs in others)
    return is_as_it_stands or any(text_respellings(own, theirs) for theirs in others)


def _may_name_texts(ids: pl.Series) -> bool:
    some = ids.head(200)
    return some.len() > 1 and values.share(some.str.contains(r"\d| .* ")) > 0.5 and not values.is_dates(some)


def without_texts_as_concepts(questions: Sequence[Question]) -> list[Question]:
    """If only one field is left that can name an input's texts, no other question offers it as the concept."""
    texts = {one.keywords.get("text_column") for question in questions for one in question.answers} - {None}
    if len(texts) != 1:
        return list(questions)
    taken = ("concept_column", texts.pop())
    return [
        replace(
            question, answers=tuple(one for one in question.answers if taken not in one.settings) or question.answers
        )
        for question in questions
    ]


def with_answers_that_meet(alike: Sequence[tuple[Question, Sequence[pl.Series]]]) -> Question:
    """Return one question for inputs that are laid out alike. Each input's comes with the other side's text ids."""
    question = alike[0][0]
    meeting = set[object]()
    for own, others in alike:
        for one in own.answers:
            if one.texts is not None and one.settings not in meeting and meets(distinct(one.texts), others):
                meeting.add(one.settings)
    if not meeting:  # Nothing is known of the other side, or reading on will name the cause.
        return question
    answers = tuple(one for one in question.answers if one.texts is None or one.settings in meeting)
    # The column that was meant may be among the lost ones, if each side writes its ids in another way.
    offered = {value for one in answers for _, value in one.settings}
    lost = {one.keywords.get("text_column"): one.texts for one in question.answers if one not in answers}
    shown = [
        f"`{name}` ({values.examples(ids)})"
        for name, ids in lost.items()
        if ids is not None and name not in (None, ROW, FILE, HEADER, *offered) and _may_name_texts(distinct(ids))
    ]
    remark = f" The other side has none of the texts in {listing(shown, 3)}; to use those, make the ids alike."
    return replace(question, text=question.text + remark * bool(shown), answers=answers)
