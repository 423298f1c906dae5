"""What is compared with the gold. A measure, table or option declares what it needs, and a level what it lacks."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal, Self

from evalgraph.errors import InputError

FP_KINDS = ("unknown", "retired", "broader", "narrower", "sibling", "unrelated")
FN_KINDS = ("unknown", "broader", "narrower", "sibling", "missed")
NEAR_A_MENTION = ("wrong-concept", "boundary", "both")
MENTION_KINDS = (*NEAR_A_MENTION, "spurious", "missed")

Feature = Literal["spans", "concepts", "sets", "true negatives"]
_TEXTS_LACK: Mapping[Feature, str] = {"spans": "no spans are compared"}
_MENTIONS_LACK: Mapping[Feature, str] = {
    "sets": "it is about each text's set of concepts",
    "true negatives": "spans have no true negatives",
}
_SPANS_LACK: Mapping[Feature, str] = {**_MENTIONS_LACK, "concepts": "no concepts are compared"}


@dataclass(frozen=True)
class ErrorTable:
    kinds: Mapping[str, tuple[str, ...]]  # by outcome
    relation: str  # the column that says how the nearest concept is related
    further_columns: tuple[str, ...] = ()

    @property
    def all_kinds(self) -> list[str]:
        return list(dict.fromkeys(kind for kinds in self.kinds.values() for kind in kinds))


_ERRORS_ON_TEXTS = ErrorTable({"fp": FP_KINDS, "fn": FN_KINDS}, "kind")
_ERRORS_ON_SPANS = ErrorTable(
    {"fp": MENTION_KINDS, "fn": MENTION_KINDS}, "relation", ("words", "start", "end", "offsets", "relation")
)


@dataclass(frozen=True)
class Words:
    """How reports speak of a level. What is empty is left unsaid, and callers fill in the braces."""

    items: str  # what an algorithm finds
    noun: str  # what the gold is counted in
    method: str
    task: str
    frequency: str
    kinds_of_error: str
    confusion: str
    in_brief: str
    counting_unlinked: str  # the options that score mentions without a concept
    exact_match: tuple[str, ...] = ()
    unknown_ids: str = ", and ids outside it {}"
    steps: str = ""
    in_caption: str = ""
    limit: str = ""


_OF_TEXTS = Words(
    items="concepts",
    noun="annotation",
    method="Each text's set of concepts was compared with the gold.",
    task="tag texts with concepts",
    frequency="how many texts have the concept in their gold",
    kinds_of_error="A false alarm is broader than a gold concept of its text, narrower, a sibling, or unrelated. "
    "A miss says what the algorithm offered in its place. Unknown concepts are not in the thesaurus.",
    confusion="A miss and a false alarm on the same text, where the two are relatives, or turn up together more often "
    "than by chance. `errors --show confusions` also lists the pairs that may be a coincidence.",
    in_brief="{thesaurus}",
    counting_unlinked="--level mention --unlinked count",
)
_OF_MENTIONS = Words(
    items="mentions",
    noun="mention",
    method="Mentions were compared by span and concept.",
    task="mark passages in texts and name their concepts",
    frequency="how many mentions have the concept in the gold",
    kinds_of_error="Wrong concept: the other side has the same span. Boundary: it has an overlapping span with the "
    "same concept. Both: it has one with another concept. Otherwise a mention is spurious, or missed.",
    confusion="A miss and a false alarm on the same span.",
    in_brief="level {level}, {match}",
    counting_unlinked="--unlinked count",
    exact_match=("Spans had to be equal.",),
    steps="Of the errors of {who}, {finding} lie in finding mentions, {linking} in linking them, and {both} in both.",
    in_caption=", at the level of mentions",
)
_OF_SPANS = replace(
    _OF_MENTIONS,
    items="spans",
    method="Mentions were compared by their spans alone.",
    task="mark passages in texts",
    unknown_ids="",
    steps="",
    in_caption=", at the level of spans",
)
_OF_LINKS = replace(
    _OF_MENTIONS,
    method="Concepts were compared on the spans that the gold links.",
    in_caption=", at the level of links",
    limit="Only the passages that the experts marked count.",
)


class Level(StrEnum):
    rows: str  # what a source's rows are: each is a `concept` of a text, a `span`, or a `link` between the two
    lacks: Mapping[Feature, str]  # with the reason
    words: Words

    TEXT = "text", "concept", _TEXTS_LACK, _OF_TEXTS
    MENTION = "mention", "link", _MENTIONS_LACK, _OF_MENTIONS
    SPAN = "span", "span", _SPANS_LACK, _OF_SPANS
    LINK = "link", "link", _MENTIONS_LACK, _OF_LINKS

    def __new__(cls, name: str, rows: str = "", lacks: Mapping[Feature, str] = {}, words: Words = _OF_TEXTS) -> Self:
        level = str.__new__(cls, name)
        level._value_, level.rows, level.lacks, level.words = name, rows, lacks, words
        return level

    def why_not(self, *needs: Feature) -> str | None:
        """Return why something with these needs has no meaning at this level, or None if it has."""
        return next((self.lacks[need] for need in needs if need in self.lacks), None)

    def require(self, what: str, *needs: Feature) -> None:
        if why := self.why_not(*needs):
            fitting = " or ".join(level for level in Level if not level.why_not(*needs))
            raise InputError(f"{what} has no meaning at --level {self}: {why}; use --level {fitting}.")

    @property
    def has_spans(self) -> bool:
        return "spans" not in self.lacks

    @property
    def has_concepts(self) -> bool:
        return "concepts" not in self.lacks

    @property
    def has_links(self) -> bool:
        return self.rows == "link"

    @property
    def is_on_gold_spans(self) -> bool:
        """Whether a prediction counts only on a span that the gold has."""
        return self is Level.LINK

    @property
    def place(self) -> str:
        """What concepts are given to, and ranked on."""
        return "span" if self.has_spans else "text"

    @property
    def place_columns(self) -> list[str]:
        return list(dict.fromkeys(("text", self.place)))

    @property
    def item_columns(self) -> list[str]:
        """What tells one row of the gold or of a run from another."""
        return list(dict.fromkeys(("text", "concept", self.place)))

    @property
    def errors(self) -> ErrorTable:
        return _ERRORS_ON_SPANS if self.has_spans else _ERRORS_ON_TEXTS
