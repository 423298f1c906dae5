"""The choices that an evaluation is made under."""

import json
import os
import re
import shlex
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from numbers import Number
from pathlib import Path
from typing import NamedTuple

from evalgraph.conventions import CONVENTIONS, Convention
from evalgraph.errors import InputError
from evalgraph.levels import Level
from evalgraph.options.declaration import ByName, Options, option
from evalgraph.options.reading import Rule
from evalgraph.questions import Need

GOLD_RULES = ("union", "majority", "all")
# The options that can change an algorithm's predictions. The others only say how those are scored.
PREDICTION_OPTIONS = (
    *("level", "unlinked", "spanless", "within", "roll_up", "exclude", "threshold", "top"),
    *("tune_on", "tune", "unknown", "failed", "root", "convention"),
)
# Where cuts are tuned, these can too.
TUNING_OPTIONS = ("gold", "match", "slack", "several", "min_grade", "judged", "skipped")


class Cut(NamedTuple):
    """Which of an algorithm's predictions count."""

    threshold: float | None = None
    top: int | None = None


PLACE = "place"  # stands for any option that names the store or the study file


class Argument(NamedTuple):
    option: str  # as a keyword
    words: tuple[str, ...]  # the flag, and its value if it takes one
    stands_for_data: bool = False  # The value was given in no file, and so has only a placeholder.
    text_in: Callable[[Path], str] | None = None  # for a study file that is still to be written: its text at a path


def is_number(value: object) -> bool:
    """Return whether a value of --roll-up is meant as a depth. A file called `3` can be given as `./3`."""
    return isinstance(value, Number) or (
        isinstance(value, str) and bool(re.fullmatch(r"\s*[-+]?\d+(\.\d*)?\s*", value))
    )


def _quoted_if_needed(value: str) -> str:
    """Commas part an option's values, and bars the options of a signature."""
    return json.dumps(value, ensure_ascii=False) if re.search(r'[,|"]|^\s|\s$', value) else value


@dataclass(frozen=True, eq=False)
class Protocol(Options):
    """A field here is a flag, a keyword, an RDF property, and part of the key under which saved counts are reused."""

    gold: str = option(
        "union, majority, all, or an expert's name.", default="union", metavar="RULE", always_stated=True
    )
    level: Level = option(
        "What is compared: a text's concepts, spans with concepts, spans alone, or concepts on the gold's spans.",
        default="text",
        choices=tuple(level.value for level in Level),
    )
    match: str = option(
        "Whether spans must be equal, or share a character.", default="exact", choices=("exact", "overlap")
    )
    slack: int | None = option(
        "Let a span's start and end be off by this many characters, in sum.", metavar="N", least=0
    )
    several: str | None = option(
        "Whether each id of a mention counts, as by default, or any shared id makes it right.", choices=("each", "any")
    )
    unlinked: str | None = option(
        "Ignore mentions without a concept, as by default, or count NIL as their concept.", choices=("ignore", "count")
    )
    spanless: str | None = option(
        "Count an algorithm's concepts that have no span as false alarms, or ignore them.", choices=("count", "ignore")
    )
    within: tuple[str, ...] = option("Keep only this concept and those below it.", metavar="CONCEPT")
    roll_up: object = option(
        "Score each concept as its ancestors at this depth or in this list, or by this crosswalk.", metavar="DEPTH|FILE"
    )
    exclude: object = option("Drop the concepts in this list from the predictions.", metavar="FILE")
    min_grade: float | None = option("Keep only the gold of at least this grade.", metavar="N")
    judged: bool = option("Correct the gold by the judgements: add what is right, drop what is wrong.", default=False)
    where: tuple[str, ...] = option(
        "Score only the texts with this value, or with != those without it.", metavar="FIELD=VALUE"
    )
    threshold: ByName[float] = option("Keep predictions with at least this score.", metavar="T")
    top: ByName[int] = option("Keep the first K predictions of each text, or span.", metavar="K")
    tune_on: tuple[str, ...] = option(
        "Give each algorithm its best cut on these texts, and score it on the rest.", metavar="FIELD=VALUE"
    )
    tune: str | None = option("Which cut --tune-on chooses; by default the threshold.", choices=("threshold", "top"))
    unknown: str | None = option(
        "Concepts outside the thesaurus. They count, unless the convention drops them.",
        choices=("count", "ignore", "error"),
    )
    skipped: str = option(
        "Count every text, ignore those that no algorithm covers, or keep those shared by all.",
        default="count",
        choices=("count", "ignore", "shared"),
        always_stated=True,
    )
    failed: str | None = option(
        "Count a text on which an annotator failed as missed, or ignore it for all algorithms.",
        choices=("count", "ignore"),
    )
    root: tuple[str, ...] = option("Treat this concept and all above it as roots.", metavar="CONCEPT")
    concept_count: int | None = option("The size of the thesaurus, for TN.", metavar="N")
    convention: str | None = option("Give the figures that this tool gives.", choices=tuple(CONVENTIONS))
    algorithms: tuple[str, ...] = option(
        "Evaluate only this one.", metavar="NAME", flag="--algorithm", keyed_otherwise=True
    )
    training: object = option("Training annotations, for the weights of psp@k.", metavar="PATH", keyed_otherwise=True)
    information: object = option(
        "A table of concepts and weights, for smin and weighted_fmax.", metavar="PATH", keyed_otherwise=True
    )
    # This is no option. Whoever gives --unknown has thought of unknown ids, and so is not asked about them.
    is_unknown_given: bool | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.is_unknown_given is None:
            object.__setattr__(self, "is_unknown_given", self.unknown is not None)
        object.__setattr__(self, "level", Level(self.level))
        object.__setattr__(self, "unknown", self.unknown or self.rules.unknown)
        self._refuse_choices_about_mentions()
        if self.concept_count:
            self.level.require("--concept-count", "true negatives")
        if not self.level.has_concepts:
            self._refuse_choices_about_concepts()
        if self.min_grade is not None and self.min_grade <= 0:
            raise InputError("--min-grade must be above 0, since a grade of 0 says that a concept does not apply.")
        for flag, rules in (("--where", self.where), ("--tune-on", self.tune_on)):
            for rule in rules:
                Rule.of(rule, flag)
        self._settle_tuning()
        self._settle_roll_up()
        # A choice that only repeats the default is no choice, so it changes no signature.
        for name, default in (("several", self.rules.several), ("unlinked", "ignore"), ("slack", 0)):
            if getattr(self, name) == default:
                object.__setattr__(self, name, None)

    def _refuse_choices_about_mentions(self) -> None:
        given = {"--match": self.match != "exact", "--slack": bool(self.slack), "--several": self.several == "any"}
        given["--unlinked count"] = self.counts_unlinked
        for flag in filter(given.get, () if self.level.has_spans else given):
            raise InputError(f"{flag} is about spans; give --level mention, span or link too.")
        if self.spanless and not self.has_spanless_picks:
            raise InputError("--spanless applies only at --level mention or span; leave it out.")
        if self.slack and self.match != "exact":
            raise InputError("--slack and --match overlap are two ways to match spans; give one of them.")
        if self.counts_unlinked and self.within:
            raise InputError("A mention without a concept lies in no branch; leave out --within or --unlinked count.")

    def _refuse_choices_about_concepts(self) -> None:
        if self.top or self.tune == "top":
            raise InputError("--level span has one prediction on a span, so there are no first K; cut by a threshold.")
        drops_unknown = self.unknown == "ignore" and self.rules.unknown != "ignore"
        given = {"--several": self.several == "any", "--unknown ignore": drops_unknown, "--root": bool(self.root)}
        given |= {"--judged": self.judged, "--unlinked": bool(self.unlinked)}
        for flag in filter(given.get, given):
            raise InputError(f"--level span compares no concepts, so {flag} has nothing to apply to; leave it out.")

    def _settle_roll_up(self) -> None:
        if self.roll_up is None:
            return
        self.level.require("--roll-up", "concepts")
        if is_number(self.roll_up):
            if not re.fullmatch(r"0*[1-9]\d{0,8}", str(self.roll_up).strip()):
                raise InputError(f"--roll-up cannot be {self.roll_up}: give a depth of 1 or more, or a file.")
            object.__setattr__(self, "roll_up", int(str(self.roll_up)))

    @property
    def depth(self) -> int | None:
        """Return the depth that concepts are rolled up to, if they are."""
        return self.roll_up if isinstance(self.roll_up, int) else None

    def _settle_tuning(self) -> None:
        if not self.tune_on:
            if self.tune:
                raise InputError("--tune needs texts to tune on; give --tune-on FIELD=VALUE.")
            return
        object.__setattr__(self, "tune", tuned := self.tune or "threshold")
        if getattr(self, tuned).general is not None:
            raise InputError(
                f"--tune-on chooses each algorithm's {tuned}, and --{tuned} sets it for all; "
                f"leave one out, or write --{tuned} NAME=VALUE for those that are not to be tuned."
            )

    @property
    def rules(self) -> Convention:
        rules = CONVENTIONS[self.convention] if self.convention else Convention()
        if not self.level.has_spans:
            return rules
        return replace(rules, mentions_are_queries=True, precision_divides_by_k=False, ndcg_weighs_grades=False)

    @property
    def algorithms_choose_texts(self) -> bool:
        """Whether the texts that count depend on which algorithms are evaluated."""
        return self.skipped != "count" or self.failed == "ignore"

    @property
    def counts_unlinked(self) -> bool:
        return self.unlinked == "count"

    @property
    def has_spanless_picks(self) -> bool:
        """Whether a prediction without a span could be a false alarm."""
        return self.level.has_spans and not self.level.is_on_gold_spans

    @property
    def drops_unknown(self) -> bool:
        return self.unknown == "ignore" and self.level.has_concepts

    @property
    def rows(self) -> str:
        """Return `concept`, `link` or `span`. Only links have concepts and grades, so filtering by those needs them."""
        return "link" if self.level.has_spans and (self.within or self.min_grade) else self.level.rows

    @property
    def judges_spans(self) -> bool:
        """Whether --judged has to find spans for the concepts that it adds to the gold."""
        return self.judged and self.level.has_spans

    def concepts_possible(self, in_thesaurus: int | None) -> int | None:
        """Return N, from which the true negatives follow."""
        return None if self.level.why_not("true negatives") else self.concept_count or in_thesaurus

    def is_at_level_of(self, rules: Convention) -> bool:
        """Whether the tool of that convention compares what this protocol compares."""
        return rules.is_about_mentions == self.level.has_spans

    @property
    def merges_ids(self) -> bool:
        """Whether a mention is one item, which is right if the two sides share any id."""
        return self.level.has_links and (self.several or self.rules.several) == "any"

    @property
    def needs(self) -> set[Need]:
        """Return what its figures rest on, of the things that an input may leave open."""
        needed: dict[Need, object] = {
            "order": self.top or self.tune == "top",
            "spans": self.level.has_spans,
            "each id": self.level.has_concepts and not self.merges_ids,
            "whole texts": not self.level.has_spans,
        }
        return {need for need, is_needed in needed.items() if is_needed}

    @property
    def pairs_spans(self) -> bool:
        """Whether spans that differ may match, so that they have to be paired one to one."""
        return self.match != "exact" or bool(self.slack)

    @property
    def tuned_cut(self) -> str | None:
        """Return `threshold` or `top` if the protocol chooses that for each algorithm, and else None."""
        takes_best = self.rules.takes_best_threshold and self.threshold.general is None
        return self.tune or ("threshold" if takes_best else None)

    @property
    def inputs(self) -> list[object]:
        """The paths or data that options name."""
        return [getattr(self, one.name) for one in self.declared() if one.kind is object]

    @property
    def cuts_differ(self) -> bool:
        """Whether algorithms may have cuts of their own."""
        return bool(self.tuned_cut or self.threshold.named or self.top.named)

    def settings(self, separator: str = ", ") -> dict[str, str]:
        """The choices in force, by the spelling of their option. No two protocols have the same."""
        values = ((one, getattr(self, one.name)) for one in self.declared() if not one.keyed_otherwise)
        return {
            one.spelling: separator.join(map(_quoted_if_needed, one.items(value)))
            for one, value in values
            if one.always_stated or one.is_given(value)
        }

    def arguments(self, but: "Protocol | None" = None, whole_paths: bool = False) -> list[Argument]:
        """The choices in force as a command takes them, less those that are as in `but`."""
        found: list[Argument] = []
        for one in self.declared():
            value = getattr(self, one.name)
            is_data = one.kind is object and not isinstance(value, str | os.PathLike | int)
            if one.kind is object:
                is_path = whole_paths and isinstance(value, str | os.PathLike)
                values = [os.fspath(value)] if is_path else one.items(value) * one.is_given(value)
            elif one.name == "unknown" and self.is_unknown_given:
                values = [value]
            elif value == (getattr(but, one.name) if but else None if one.always_stated else one.checked(None)):
                values = []
            else:
                values = one.items(value)
            words = ((one.on_command_line, *[item] * (one.kind is not bool)) for item in values)
            found += (Argument(one.name, own, is_data) for own in words)
        return found

    def arguments_of(self, names: Collection[str]) -> list[Argument]:
        """The arguments of these options, even at their defaults, since a study file may say otherwise."""
        unsaid = {"slack": "0", "unlinked": "ignore", "several": self.rules.several}
        found = [one for one in self.arguments(whole_paths=True) if one.option in names]
        for one in self.declared():
            value = getattr(self, one.name) or unsaid.get(one.name)
            if one.name in names and isinstance(value, str) and all(own.option != one.name for own in found):
                found.append(Argument(one.name, (one.on_command_line, str(value))))
        return found

    def flags(self, but: "Protocol | None" = None) -> list[str]:
        """The same for a reader, with only the names of files."""
        return [shlex.join(one.words) for one in self.arguments(but)]

    def __str__(self) -> str:
        return in_words(self.settings())


def in_words(settings: dict[str, str]) -> str:
    return ", ".join(
        spelling if (spelling, value) == ("judged", "True") else f"{spelling} {value}"
        for spelling, value in settings.items()
    )
