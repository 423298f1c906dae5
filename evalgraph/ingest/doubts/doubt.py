"""A finding about a source: a question, a reason to give no figure, or a remark."""

import shlex
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from evalgraph.questions import Answer, Need
from evalgraph.store.catalog import Entry


@dataclass(frozen=True)
class Doubt:
    source: Entry
    text: str
    answers: Sequence[Answer] = ()
    stops: bool = True  # Otherwise it is a remark, and the figures stand.
    suits_either_side: bool = False  # An expert may take the answer in the source's place.
    is_for_thesaurus: bool = False  # The answers are options for reading the thesaurus.
    explains: Sequence[str] = ()  # the written ids that other checks would mistake until this is settled

    @property
    def _with_cures(self) -> str:
        cures = " or ".join(f"`{shlex.join(one.flags)}` ({one.meaning})" for one in self.answers)
        what = "the thesaurus" if self.is_for_thesaurus else "it"
        return self.text + f" Add {what} again with {cures}." * bool(cures)

    @property
    def message(self) -> str:
        """For a command that cannot take an answer."""
        return f"{self.source.role.capitalize()} {self.source.name}: {self._with_cures}"

    @property
    def offers_as_written(self) -> bool:
        return "--fold none" in self._with_cures

    def beside(self, others: Iterable["Doubt"]) -> "Doubt":
        """Return the doubt with a word on the others, which the same answer would settle unseen."""
        further = (f" Note that `--fold none` also settles this: {one._with_cures}" for one in others)
        return replace(self, text=self.text + "".join(further))


def left_open(source: Entry, needs: Collection[Need]) -> list[Doubt]:
    """Return the reader's questions that figures with these needs cannot do without."""
    return [Doubt(source, one.text, one.answers) for one in source.reading.questions_for(needs)]
