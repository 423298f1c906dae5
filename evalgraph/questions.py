"""Where an input can be read in several ways, evalgraph asks. Each answer is options that say which way is meant."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

from evalgraph.errors import InputError
from evalgraph.feedback import plural, printable

if TYPE_CHECKING:
    import polars as pl

Setting = tuple[str, str | bool]  # a reading option's keyword, and one of its values
# What only some figures need: the order of a text's concepts, the mentions' spans, each of a mention's ids, or a
# text's concepts without regard to its mentions.
Need = Literal["order", "spans", "each id", "whole texts"]
# These are asked about before it is known how the study will be scored.
USUAL_NEEDS: frozenset[Need] = frozenset({"each id"})


@dataclass(frozen=True)
class Answer:
    meaning: str
    settings: tuple[Setting, ...]
    texts: "pl.Series | None" = field(default=None, compare=False, repr=False)  # the text ids that it would give

    @classmethod
    def of(cls, meaning: str, **keywords: str | bool | Iterable[str]) -> "Answer":
        """An option that is repeated has a list of values."""
        lists = {name: [value] if isinstance(value, str | bool) else value for name, value in keywords.items()}
        return cls(meaning, tuple((name, one) for name, values in lists.items() for one in values))

    @property
    def flags(self) -> list[str]:
        words = []
        for name, value in self.settings:
            words += ["--" + name.rstrip("_").replace("_", "-"), *([value] if isinstance(value, str) else [])]
        return words

    @property
    def keywords(self) -> dict[str, Any]:
        values: dict[str, list[str | bool]] = {}
        for name, value in self.settings:
            values.setdefault(name, []).append(value)
        return {name: some[0] if len(some) == 1 else some for name, some in values.items()}

    def giving(self, texts: "pl.Series") -> "Answer":
        return replace(self, texts=texts)

    @property
    def names_its_inputs(self) -> bool:
        return "for_" in self.keywords

    def only_for(self, inputs: Iterable[str]) -> "Answer":
        """Return the same answer, as --for says it of these inputs, unless it already names its own."""
        if self.names_its_inputs:
            return self
        written = (f"{name}={'true' if value is True else value}" for name, value in self.settings)
        return Answer.of(self.meaning, for_=[f"{who}:{setting}" for setting in written for who in inputs])


@dataclass(frozen=True)
class Question:
    text: str
    answers: tuple[Answer, ...]
    subject: str = ""  # the inputs that it is about
    is_about_ids: bool = False  # Until it is answered, the texts or concepts that were read may be the wrong ones.
    only_for: Need | None = None  # Such a question stays open with the source, until a figure has that need.
    fields: tuple[str, ...] = ()  # It waits as long as one of these may be the text or the concept.

    @classmethod
    def of_json(cls, given: dict[str, Any]) -> "Question":
        answers = (Answer(one["meaning"], tuple(map(tuple, one["settings"]))) for one in given["answers"])
        return replace(cls(**given), answers=tuple(answers), fields=tuple(given.get("fields", ())))

    @property
    def is_only_about_texts(self) -> bool:
        """Whether every answer leaves the concepts as they were read."""
        return all(name == "text_column" for one in self.answers for name, _ in one.settings)

    def about(self, subject: str) -> "Question":
        return replace(self, subject=subject)

    @property
    def heading(self) -> str:
        return printable(f"{self.subject}: {self.text}")

    def lines(self, in_python: bool = False) -> list[str]:
        """One for each answer, with its meaning as a comment."""
        options = [
            ", ".join(f"{name}={value!r}" for name, value in one.keywords.items())
            if in_python
            else shlex.join(one.flags)
            for one in self.answers
        ]
        width = min(max(map(len, options)), 60)
        return [printable(f"{own:<{width}}    # {one.meaning}") for own, one in zip(options, self.answers, strict=True)]


class QuestionError(InputError):
    def __init__(self, questions: Sequence[Question]) -> None:
        self.questions = tuple(questions)
        super().__init__(self.in_words(in_python=True))

    def in_words(self, in_python: bool = False) -> str:
        count, place = len(self.questions), "call" if in_python else "command"
        lines = [
            f"There is no figure until {plural(count, 'question')} {'is' if count == 1 else 'are'} answered. "
            f"Add one line{' for each' * (count > 1)} to the {place}."
        ]
        keywords = [name for one in self.questions for name in {name for own in one.answers for name in own.keywords}]
        if in_python and len({*keywords}) < len(keywords):
            lines[0] += " Where two have the same keyword, give it one list."
        for question in self.questions:
            lines += [question.heading, *(f"  {line}" for line in question.lines(in_python))]
        return "\n".join(lines)


_ASKED = ContextVar[list[Question]]("asked")


@contextmanager
def collecting() -> Iterator[list[Question]]:
    """Give a list that fills with what is asked within this."""
    asked: list[Question] = []
    token = _ASKED.set(asked)
    try:
        yield asked
    finally:
        _ASKED.reset(token)


def ask(
    text: str,
    answers: Iterable[Answer],
    is_about_ids: bool = False,
    only_for: Need | None = None,
    fields: Iterable[str] = (),
) -> None:
    """Record a question. The reader goes on as if by the first answer, so that all questions come at once."""
    ask_again([Question(text, tuple(answers), "", is_about_ids, only_for, tuple(fields))])


def _offered_in(questions: Iterable[Question], option: str | None = None) -> set[str]:
    answers = (answer for one in questions if one.is_about_ids for answer in one.answers)
    found = {str(value) for answer in answers for name, value in answer.settings if option in (None, name)}
    return found | {field for joined in found for field in joined.split("+")}  # as in `split+doc_id`


def offered(option: str | None = None) -> set[str]:
    """Return the values in the answers so far on which fields are the text and the concept."""
    return _offered_in(_ASKED.get(), option)


def without_waiting(asked: Sequence[Question], left: Sequence[Question]) -> list[Question]:
    """Leave out the questions about a field that may yet be the text or the concept.

    `left` are an input's questions without the answers that the study rules out. If that took an answer by which the
    input was read, nothing is known of the fields that were offered beside it.
    """
    remaining = {answer.settings for one in left for answer in one.answers}
    is_as_read = all(one.answers[0].settings in remaining for one in asked if one.is_about_ids)
    undecided = _offered_in(left if is_as_read else asked)
    return [one for one in left if undecided.isdisjoint(one.fields)]


def offers_sources() -> bool:
    """Return whether an answer so far would split the input into several sources."""
    settings = (setting for one in _ASKED.get() for answer in one.answers for setting in answer.settings)
    return any(name == "field" and str(value).startswith("source=") for name, value in settings)


def ask_again(questions: Iterable[Question]) -> None:
    asked = _ASKED.get()
    asked += (one for one in questions if one not in asked)
