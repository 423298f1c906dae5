"""The choices that an evaluation is made under."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from evalgraph.errors import InputError

GOLD_RULES = ("union", "majority", "all")
UNKNOWN_RULES = ("count", "ignore", "error")
SKIPPED_RULES = ("count", "ignore")
AVERAGES = ("micro", "text", "concept")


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
        "tied scores rank by falling id, and measures are averaged over texts",
        undefined_is_zero=True,
        only_texts_with_gold=True,
        precision_divides_by_k=True,
        ties_by_id=True,
        average="text",
        average_at_k="text",
    ),
    "cafa": Convention(
        "roots count as ancestors, Fmax and Smin use the thresholds 0.01 to 0.99, and unknown concepts are dropped",
        unknown="ignore",
        roots_count=True,
        thresholds_in_hundredths=True,
    ),
}


def require_choice(option: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        allowed = ", ".join(str(choice) for choice in choices if choice is not None)
        raise InputError(f"{option} cannot be {value!r}: choose one of {allowed}.")


def require_count(option: str, value: int | None) -> None:
    if value is not None and not (hasattr(value, "__index__") and 1 <= value < 2**53):
        raise InputError(f"{option} cannot be {value!r}: give a whole number of 1 or more.")


@dataclass(frozen=True)
class Protocol:
    gold: str = "union"
    threshold: float | None = None
    top: int | None = None
    unknown: str = "count"
    skipped: str = "count"
    roots: tuple[str, ...] = ()
    concept_count: int | None = None
    convention: str | None = None
    algorithms: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require_choice("unknown", self.unknown, UNKNOWN_RULES)
        require_choice("skipped", self.skipped, SKIPPED_RULES)
        require_choice("convention", self.convention, (None, *CONVENTIONS))
        require_count("top", self.top)
        require_count("concept count", self.concept_count)
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise InputError(f"threshold cannot be {self.threshold!r}: give a finite number.")

    @property
    def rules(self) -> Convention:
        return CONVENTIONS[self.convention] if self.convention else Convention()

    @property
    def cuts(self) -> bool:
        return self.threshold is not None or self.top is not None

    def settings(self) -> dict[str, str]:
        """The choices in force, by the name of their option."""
        values = {
            "gold": self.gold,
            "threshold": self.threshold,
            "top": self.top,
            "unknown": self.unknown,
            "skipped": self.skipped,
            "root": ", ".join(self.roots) or None,
            "concept-count": self.concept_count,
            "convention": self.convention,
        }
        return {option: str(value) for option, value in values.items() if value is not None}

    def __str__(self) -> str:
        return ", ".join(f"{option} {value}" for option, value in self.settings().items())
