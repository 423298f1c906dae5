"""An answer would end in a stop if it gave only texts that the other side lacks, so it is not offered."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import polars as pl

from evalgraph.ids.spelling import text_respellings
from evalgraph.questions import Question
from evalgraph.readers.fields import values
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
    texts = {one: distinct(one.texts) for one in question.answers if one.texts is not None}
    lost = {one: ids for one, ids in texts.items() if one.settings not in meeting}
    # Numbers may meet by chance, while the ids that were meant are written in another way on each side.
    is_by_chance = all(values.is_numbers(ids) for one, ids in texts.items() if one not in lost)
    examples = [values.examples(ids) for ids in lost.values() if is_by_chance and ids.len() > 1]
    remark = f" The other side's texts are not these: {examples[0]}" if examples else ""
    answers = tuple(one for one in question.answers if one not in lost)
    return replace(question, text=question.text + remark, answers=answers)
