"""Why the algorithms are wrong: each error, and summaries of them."""

from functools import cached_property

import numpy as np
import polars as pl

from evalgraph.analysis.groups import branches
from evalgraph.errors import InputError
from evalgraph.feedback import shorten, warn
from evalgraph.measures.mistakes import KIND, OUTCOME, RELATIVES, mistakes
from evalgraph.protocol import require_choice
from evalgraph.resolve import IdRules, Resolver
from evalgraph.trial import Trial

VIEWS = ("list", "kinds", "missed", "overpredicted", "confusions", "branches")
NOTHING_NEAR = "(nothing)"
_COUNT = pl.len().cast(pl.Int64)
_PLACE, _PAIR = ["algorithm", "text"], ["gold", "predicted"]
_ALARMS_PER_TEXT = 5


def _sides(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The misses, with their concept as `gold`, and the false alarms, with theirs as `predicted`."""
    alarms = rows.filter(outcome="fp").select(*_PLACE, "kind", "nearest", "distance", "rank", predicted="concept")
    return rows.filter(outcome="fn").select(*_PLACE, gold="concept"), alarms


def _substitutions(rows: pl.DataFrame) -> pl.DataFrame:
    """Misses and false alarms paired within a text, in `gold` and `predicted`; null where none is left.

    Relatives pair first, then the best-ranked false alarms go to the remaining misses. No error is
    used twice, so every total over these pairs is still a count of errors.
    """
    misses, alarms = _sides(rows)
    related = (
        alarms.filter(pl.col("kind").is_in(RELATIVES))
        .rename({"nearest": "gold"})
        .join(misses, on=[*_PLACE, "gold"])
        .sort("distance", "rank")
        .unique([*_PLACE, "gold"], keep="first")
    )
    turn = pl.int_range(pl.len()).over(_PLACE).alias("turn")
    misses = misses.join(related, on=[*_PLACE, "gold"], how="anti", maintain_order="left").with_columns(turn)
    alarms = alarms.join(related, on=[*_PLACE, "predicted"], how="anti", maintain_order="left").with_columns(turn)
    return pl.concat([related.select(_PAIR), misses.join(alarms, on=[*_PLACE, "turn"], how="full").select(_PAIR)])


class Mistakes:
    """Methods take rows of `numbered`, perhaps filtered, and give a table to show."""

    def __init__(self, trial: Trial, baselines: bool = False, relatives_only: bool = True) -> None:
        self._trial, self._relatives_only = trial, relatives_only
        self._runs = trial.runs(baselines)

    @cached_property
    def numbered(self) -> pl.DataFrame:
        """Every error, with texts and concepts by number."""
        retired = self._trial.concepts.described["retired"].to_numpy()
        names = pl.Enum(list(self._runs))
        return pl.concat(
            mistakes(run, retired, self._relatives_only)
            .with_columns(algorithm=pl.lit(name, names))
            .sort("text", "outcome", maintain_order=True)
            for name, run in self._runs.items()
        )

    def filtered(
        self, outcome: str | None, kinds: tuple[str, ...], texts: tuple[str, ...], concepts: tuple[str, ...]
    ) -> pl.DataFrame:
        trial, rows = self._trial, self.numbered
        if trial.concepts.hierarchy is None:
            warn(
                "Without a hierarchy no error can be called broader, narrower or sibling; add a thesaurus with parents."
            )
        require_choice("outcome", outcome, (None, *OUTCOME.categories))
        if outcome:
            rows = rows.filter(outcome=outcome)
        for kind in kinds:
            require_choice("kind", kind, KIND.categories.to_list())
        if kinds:
            rows = rows.filter(pl.col("kind").cast(pl.String).is_in(kinds))
        if texts:
            ids = trial.texts.with_row_index("number").unpivot(index="number").filter(pl.col("value").is_in(texts))
            if strays := set(texts) - set(ids["value"]):
                raise InputError(f"--text {shorten(min(strays))} is not among the texts that count; check its id.")
            rows = rows.filter(pl.col("text").is_in(ids["number"].to_list()))
        if concepts:
            cells = pl.DataFrame({"concept": concepts, "file": "--concept", "line": None})
            ids = Resolver(trial.study.thesaurus, IdRules()).resolve(cells)
            numbers = trial.concepts.numbers(ids["concept"])
            if (numbers < 0).any():
                raise InputError(
                    f"--concept {shorten(ids['cell'][int(numbers.argmin())])} was chosen by no source; check it."
                )
            rows = rows.filter(pl.col("concept").is_in(numbers.tolist()))
        return rows

    def _named(self, rows: pl.DataFrame, column: str, prefix: str = "") -> pl.DataFrame:
        """Show a column of concept numbers as ids, and add their codes and labels."""
        described = self._trial.concepts.described
        names = {column: "concept", prefix + "code": "code", prefix + "label": "label"}
        return rows.with_columns(described[source].gather(rows[column]).alias(name) for name, source in names.items())

    def listed(self, rows: pl.DataFrame) -> pl.DataFrame:
        named = self._named(self._named(rows, "concept"), "nearest", "nearest_")
        return named.select(
            pl.col("algorithm").cast(pl.String),
            self._trial.texts["id"].gather(rows["text"]).alias("text"),
            "concept",
            pl.col("outcome", "kind").cast(pl.String),
            *("nearest", "label", "nearest_label", "distance", "score", "rank"),
        )

    def kinds(self, rows: pl.DataFrame) -> pl.DataFrame:
        keys = ("algorithm", "outcome", "kind")
        counted = rows.group_by(keys).agg(count=_COUNT).sort(keys)
        share = pl.col("count") / pl.col("count").sum().over("algorithm", "outcome")
        return counted.with_columns(pl.col(keys).cast(pl.String), share=share)

    def _by_concept(self, rows: pl.DataFrame, outcome: str) -> pl.DataFrame:
        counted = (
            rows.filter(outcome=outcome)
            .group_by("concept")
            .agg(count=_COUNT, algorithms=pl.col("algorithm").n_unique(), texts=pl.col("text").n_unique())
            .sort("count", "concept", descending=[True, False])
        )
        counted = counted.with_columns(in_gold=self._trial.gold.frequencies[counted["concept"].to_numpy()])
        return self._named(counted, "concept").select(
            "concept", "code", "label", "count", "algorithms", "texts", "in_gold"
        )

    def missed(self, rows: pl.DataFrame) -> pl.DataFrame:
        return self._by_concept(rows, "fn")

    def overpredicted(self, rows: pl.DataFrame) -> pl.DataFrame:
        return self._by_concept(rows, "fp")

    def _confusable(self, misses: pl.DataFrame, alarms: pl.DataFrame) -> pl.DataFrame:
        """The pairs of `gold` and `predicted` that meet for a reason, not just by sharing a long text."""
        related = alarms.filter(pl.col("kind").is_in(RELATIVES)).select(*_PLACE, "predicted", "kind", gold="nearest")
        is_alone = pl.len().over(_PLACE) == 1
        swapped = misses.filter(is_alone).join(alarms.filter(is_alone), on=_PLACE).select(_PAIR)

        def recurring(errors: pl.DataFrame, side: str) -> pl.DataFrame:
            texts = errors.select("text", side).unique().with_columns(pl.len().over(side).alias(f"{side}_texts"))
            return texts.filter(pl.col(f"{side}_texts") > 1)

        # Of the texts on which either concept is wrong, at least a third must have the other too.
        leading = alarms.filter(pl.int_range(pl.len()).over(_PLACE) < _ALARMS_PER_TEXT).select("text", "predicted")
        together = (
            recurring(misses, "gold")
            .join(recurring(alarms, "predicted").join(leading, on=["text", "predicted"], how="semi"), on="text")
            .filter(pl.max_horizontal("^.*_texts$") <= 3 * pl.min_horizontal("^.*_texts$"))
            .group_by(*_PAIR, "gold_texts", "predicted_texts")
            .len()
            .filter(pl.col("len") > 1, 4 * pl.col("len") >= pl.col("gold_texts") + pl.col("predicted_texts"))
        )
        found = [related.join(misses, on=[*_PLACE, "gold"]).select(*_PAIR, "kind"), swapped, together.select(_PAIR)]
        return pl.concat(found, how="diagonal").group_by(_PAIR).agg(pl.col("kind").min())

    def confusions(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Which concept is taken for which, counting each time that one is missed where the other is chosen."""
        misses, alarms = _sides(rows)
        counted = (
            alarms.select(*_PLACE, "predicted")
            .join(self._confusable(misses, alarms), on="predicted")
            .join(misses, on=[*_PLACE, "gold"])
            .group_by(*_PAIR, pl.col("kind").cast(pl.String).fill_null("unrelated"))
            .agg(count=_COUNT, algorithms=pl.col("algorithm").n_unique(), texts=pl.col("text").n_unique())
            .sort("count", "gold", "predicted", descending=[True, False, False])
        )
        named = self._named(self._named(counted, "gold", "gold_"), "predicted", "predicted_")
        return named.select(pl.col("^gold.*$"), pl.col("^predicted.*$"), "kind", "count", "algorithms", "texts")

    def branches(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Misses against false alarms by top branch. A concept in several goes to the one with most gold."""
        sets = branches(self._trial)
        names = pl.Series([*(concepts.name for concepts in sets), NOTHING_NEAR])
        home = np.zeros(len(self._trial.gold.known), np.int64)
        for number, concepts in reversed(list(enumerate(sets))):
            home[concepts.chosen] = number
        pairs, sides = _substitutions(rows), _PAIR
        homes = pl.DataFrame({side: pl.Series(home).gather(pairs[side]).fill_null(len(sets)) for side in sides})
        counted = homes.group_by(sides).agg(count=_COUNT).sort(sides)
        return counted.with_columns(names.gather(counted[side]).alias(side) for side in sides)
