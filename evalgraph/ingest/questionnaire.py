"""All the questions of one command, with answers that can be added to it as they stand."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import NamedTuple

import polars as pl

from evalgraph.feedback import listing
from evalgraph.ingest.answers_on_texts import (
    distinct,
    possible_texts,
    with_answers_that_meet,
    without_texts_as_concepts,
)
from evalgraph.ingest.doubts.doubt import Doubt
from evalgraph.questions import USUAL_NEEDS, Need, Question, QuestionError, without_waiting
from evalgraph.reading import EVERY_ROW


class Read(NamedTuple):
    """A file, folder or object, or the part of a pattern that is one source."""

    role: str
    who: str  # its input, as --for names it
    label: str


class Questionnaire:
    def __init__(self, takes_flags: bool = True, needs: Collection[Need] | None = None) -> None:
        """Without `takes_flags`, every answer uses --for, since a study file's inputs have options of their own."""
        self._takes_flags, self._needs = takes_flags, USUAL_NEEDS if needs is None else needs
        self._asked = defaultdict[Read, list[Question]](list)
        self._by_name: dict[str, Read] = {}
        # These are read with their likeliest texts, only so that the questions about their ids come too.
        self.with_open_texts: set[Read] = set()
        self._texts = defaultdict[str, list[pl.Series]](list)  # by role, the text ids of the sources that are read

    @property
    def has_questions(self) -> bool:
        return any(self._asked.values())

    @property
    def asks_about_texts(self) -> bool:
        return any(one.texts is not None for own in self._asked.values() for asked in own for one in asked.answers)

    def compare_with(self, role: str, texts: Iterable[pl.Series]) -> None:
        """Give text ids of this role, so that the other role gets no answers that would miss them all."""
        self._texts[role] += map(distinct, texts)

    def _texts_beside(self, role: str) -> list[pl.Series]:
        """Return the text ids that the other side has or may have, or nothing if those of some input are unknown."""
        settled = set(self._by_name.values()) - self.with_open_texts
        open_ones = [
            possible_texts(own) for read, own in self._asked.items() if read.role != role and read not in settled
        ]
        known = (texts for other, texts in self._texts.items() if other != role)
        return list(chain(*known, *open_ones)) if all(open_ones) else []

    def enter(self, read: Read, questions: Sequence[Question] = (), name: str | None = None) -> None:
        self._asked[read] += (one for one in questions if not one.only_for or one.only_for in self._needs)
        self._by_name |= {name: read} if name else {}
        if name and any(one.is_about_ids for one in self._asked[read]):
            self.with_open_texts.add(read)

    def takes(self, doubt: Doubt, has_thesaurus: bool) -> bool:
        """Add a question about a source, if an input of this command can take the answer."""
        experts = [read for read in self._asked if read.role == "expert" and doubt.suits_either_side]
        read = self._by_name.get(doubt.source.name) or next(iter(experts), None)
        # An answer that names its own inputs is for the experts, which a later `add` does not have.
        needs_experts = any(one.names_its_inputs for one in doubt.answers)
        if (
            not (read and doubt.answers)
            or (needs_experts and not experts)
            or (doubt.is_for_thesaurus and not has_thesaurus)
        ):
            return False
        text = doubt.text if doubt.source.name in self._by_name else f"beside {doubt.source.name}: {doubt.text}"
        answers = (one.only_for(["thesaurus"]) if doubt.is_for_thesaurus else one for one in doubt.answers)
        self._asked[read].append(Question(text, tuple(answers)))
        return True

    def _addressees(self, reads: list[Read]) -> list[str]:
        """Return the fewest WHO values for --for that select exactly these inputs."""
        whos = []
        for role in dict.fromkeys(read.role for read in reads):
            own = dict.fromkeys(read.who for read in reads if read.role == role)
            twice = {read.who for read in self._asked if read.role != role}
            is_whole_role = self._takes_flags and own.keys() == {read.who for read in self._asked if read.role == role}
            if is_whole_role and (len(own) > 1 or twice & own.keys()):
                whos.append(role)
            else:
                whos += (f"{role}:{who}" if who in twice else who for who in own)
        return whos

    def _alike(self) -> list[dict[Read, Question]]:
        """Group the questions that have the same answers.

        Experts and algorithms share only those on texts, markers and the thesaurus: their concept columns may differ.
        """
        alike = defaultdict[object, dict[Read, Question]](dict)
        for read, questions in self._asked.items():
            for question in questions:
                settings = tuple(sorted((one.settings for one in question.answers), key=str))
                suits_both = all(name in ("text_column", "nil", "for_") for one in settings for name, _ in one)
                alike[settings, None if suits_both else read.role].setdefault(read, question)
        return list(alike.values())

    def _drop_answers_that_miss(self) -> None:
        beside = cache(self._texts_beside)
        groups = self._alike()
        kept = [with_answers_that_meet([(one, beside(read.role)) for read, one in group.items()]) for group in groups]
        left: dict[Read, list[Question]] = {read: [] for read in self._asked}
        for group, question in zip(groups, kept, strict=True):
            for read in group:
                left[read].append(question)
        for read, own in left.items():
            self._asked[read] = without_waiting(self._asked[read], without_texts_as_concepts(own))

    def close(self, later: Callable[[], list[Question]] = list) -> None:
        """Raise the questions, one for all inputs that are laid out alike. Those of a `later` step come with them."""
        self._drop_answers_that_miss()
        found = []
        for group in self._alike():
            question = next(iter(group.values())).about(listing(dict.fromkeys(read.label for read in group), 3))
            # The command has --text-column '#' already, which only --for can refine.
            refines = ("text_column", EVERY_ROW) in question.answers[0].settings
            if refines or not (self._takes_flags and len(group) == len(self._asked)):
                whos = self._addressees(list(group))
                question = replace(question, answers=tuple(one.only_for(whos) for one in question.answers))
            found.append(question)
        if found:
            raise QuestionError([*found, *later()])
