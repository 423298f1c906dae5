"""The choices that an evaluation is made under."""

import math
from dataclasses import dataclass, replace

from evalgraph.errors import InputError
from evalgraph.options.declaration import Options, option

GOLD_RULES = ("union", "majority", "all")
CONCEPT_AVERAGES = ("concept", "weighted", "gold-concept")
AVERAGES = ("micro", "text", *CONCEPT_AVERAGES)


@dataclass(frozen=True)
class Convention:
    """Where another tool's figures depart from evalgraph's defaults."""

    changes: str = ""
    unknown: str = "count"
    undefined_is_zero: bool = False
    average_all_concepts: bool = False
    ndcg_without_gold: float = math.nan
    only_texts_with_gold: bool = False
    precision_divides_by_k: bool = False
    ties_by_id: bool = False
    roots_count: bool = False
    thresholds_in_hundredths: bool = False
    namespaces_apart: bool = False
    ndcg_weighs_grades: bool = False
    mentions_are_queries: bool = False  # no convention's choice, but the level's
    average: str = "micro"
    average_at_k: str = "micro"


CONVENTIONS = {
    "annif": Convention(
        "0 / 0 is 0, a text without gold has nDCG 1, the concept average runs over the whole thesaurus, "
        "measures with @k are averaged over texts, and unknown concepts are dropped",
        unknown="ignore",
        undefined_is_zero=True,
        average_all_concepts=True,
        ndcg_without_gold=1.0,
        average_at_k="text",
    ),
    "sklearn": Convention(
        "0 / 0 is 0, a text without gold has nDCG 0, and the concept average runs over the whole thesaurus",
        undefined_is_zero=True,
        average_all_concepts=True,
        ndcg_without_gold=0.0,
    ),
    "trec": Convention(
        "texts without gold are dropped, 0 / 0 is 0, precision@k divides by k, "
        "tied scores rank by falling id, nDCG weighs grades, and measures are averaged over texts",
        undefined_is_zero=True,
        only_texts_with_gold=True,
        precision_divides_by_k=True,
        ties_by_id=True,
        ndcg_weighs_grades=True,
        average="text",
        average_at_k="text",
    ),
    "cafa": Convention(
        "roots count as ancestors, the hierarchy is that of is_a and part_of within each namespace, Fmax and Smin "
        "use the thresholds 0.01 to 0.99 and are the mean over the namespaces, and unknown concepts are dropped",
        unknown="ignore",
        roots_count=True,
        thresholds_in_hundredths=True,
        namespaces_apart=True,
    ),
}


@dataclass(frozen=True, eq=False)
class Protocol(Options):
    """A field here is a flag, a keyword, an RDF property, and part of the key under which saved counts are reused."""

    gold: str = option(
        "union, majority, all, or an expert's name.", default="union", metavar="RULE", always_stated=True
    )
    level: str = option(
        "What is compared: a text's concepts, spans with concepts, spans alone, or concepts on the gold's spans.",
        default="text",
        choices=("text", "mention", "span", "link"),
    )
    match: str = option(
        "Whether spans must be equal, or share a character.", default="exact", choices=("exact", "overlap")
    )
    several: str = option(
        "Whether each id of a mention counts, or any shared id makes it right.", default="each", choices=("each", "any")
    )
    within: tuple[str, ...] = option("Keep only this concept and those below it.", metavar="CONCEPT")
    min_grade: float | None = option("Keep only the gold of at least this grade.", metavar="N")
    threshold: float | None = option("Keep predictions with at least this score.")
    top: int | None = option("Keep the first K predictions of each text, or span.", metavar="K")
    unknown: str | None = option(
        "Concepts outside the thesaurus. They count, unless the convention drops them.",
        choices=("count", "ignore", "error"),
    )
    skipped: str = option(
        "Texts that no algorithm covers.", default="count", choices=("count", "ignore"), always_stated=True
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

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "unknown", self.unknown or self.rules.unknown)
        if not self.is_by_mention and (self.match, self.several) != ("exact", "each"):
            raise InputError("--match and --several are about spans; give --level mention, span or link too.")
        if self.is_by_mention and self.concept_count:
            raise InputError(f"--level {self.level} has no true negatives; leave out --concept-count.")
        if self.min_grade is not None and self.min_grade <= 0:
            raise InputError("--min-grade must be above 0, since a grade of 0 says that a concept does not apply.")

    @property
    def is_by_mention(self) -> bool:
        return self.level != "text"

    @property
    def rules(self) -> Convention:
        rules = CONVENTIONS[self.convention] if self.convention else Convention()
        return replace(rules, mentions_are_queries=True) if self.is_by_mention else rules

    @property
    def inputs(self) -> list[object]:
        """The paths or data that options name."""
        return [getattr(self, one.name) for one in self.declared() if one.kind is object]

    @property
    def cuts(self) -> bool:
        return self.threshold is not None or self.top is not None

    def settings(self) -> dict[str, str]:
        """The choices in force, by the spelling of their option."""
        values = ((one, getattr(self, one.name)) for one in self.declared() if not one.keyed_otherwise)
        return {
            one.spelling: ", ".join(value) if one.repeatable else str(value)
            for one, value in values
            if one.always_stated or value != one.checked(None)
        }

    def __str__(self) -> str:
        return in_words(self.settings())


def in_words(settings: dict[str, str]) -> str:
    return ", ".join(f"{spelling} {value}" for spelling, value in settings.items())
