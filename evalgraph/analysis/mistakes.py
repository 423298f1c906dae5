"""Why the algorithms are wrong: each error, and summaries of them."""

from functools import cached_property

import numpy as np
import polars as pl

from evalgraph.analysis.groups import branches
from evalgraph.errors import InputError
from evalgraph.feedback import shorten, warn
from evalgraph.measures.mistakes import KIND, OUTCOME, mistakes
from evalgraph.protocol import require_choice
from evalgraph.resolve import IdRules, Resolver
from evalgraph.trial import Trial

VIEWS = ("list", "kinds", "missed", "overpredicted", "confusions", "branches")
NOTHING_NEAR = "(nothing)"
_COUNT = pl.len().cast(pl.Int64)


class Mistakes:
    """Methods take rows of `numbered`, perhaps filtered, and give a table to show."""

    def __init__(self, trial: Trial, baselines: bool = False) -> None:
        self._trial = trial
        self._runs = trial.runs(baselines)

    @cached_property
    def numbered(self) -> pl.DataFrame:
        """Every error, with texts and concepts by number."""
        retired = self._trial.concepts.described["retired"].to_numpy()
        names = pl.Enum(list(self._runs))
        return pl.concat(
            mistakes(run, retired)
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
            ids = (
                trial.texts.with_row_index("number")
                .unpivot(index="number")
                .filter(pl.col("value").is_in(texts))
            )
            if strays := set(texts) - set(ids["value"]):
                raise InputError(
                    f"--text {shorten(min(strays))} is not among the texts that count; check its id."
                )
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
        return rows.with_columns(
            described[source].gather(rows[column]).alias(name) for name, source in names.items()
        )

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

    def substitutions(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Misses and false alarms paired within a text, in `gold` and `predicted`; null where none is left.

        Near relatives pair first, then the best-ranked false alarms go to the remaining misses. No error is
        used twice, so every total over these pairs is still a count of errors.
        """
        place = ["algorithm", "text"]
        misses = rows.filter(outcome="fn").select(*place, gold="concept")
        alarms = rows.filter(outcome="fp").select(
            *place, "kind", "nearest", "distance", "rank", predicted="concept"
        )
        related = (
            alarms.filter(pl.col("kind").cast(pl.String).is_in(["broader", "narrower", "sibling"]))
            .join(misses, left_on=[*place, "nearest"], right_on=[*place, "gold"])
            .sort("distance", "rank")
            .unique([*place, "nearest"], keep="first")
            .select(*place, "predicted", "kind", gold="nearest")
        )
        turn = pl.int_range(pl.len()).over(place).alias("turn")
        misses = misses.join(related, on=[*place, "gold"], how="anti", maintain_order="left").with_columns(
            turn
        )
        alarms = alarms.join(
            related, on=[*place, "predicted"], how="anti", maintain_order="left"
        ).with_columns(turn)
        rest = misses.join(alarms, on=[*place, "turn"], how="full", coalesce=True).select(
            *place, "gold", "predicted"
        )
        return pl.concat([related, rest], how="diagonal")

    def confusions(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Which concept is taken for which: a miss and a false alarm on the same text."""
        pairs = self.substitutions(rows).drop_nulls(["gold", "predicted"])
        counted = (
            pairs.group_by("gold", "predicted")
            .agg(
                kind=pl.col("kind").min().cast(pl.String).fill_null("unrelated"),
                count=_COUNT,
                algorithms=pl.col("algorithm").n_unique(),
                texts=pl.col("text").n_unique(),
            )
            # Unrelated errors meet in a text by chance; a pair that recurs in other texts is a pattern.
            .filter((pl.col("kind") != "unrelated") | (pl.col("texts") > 1))
            .sort("count", "gold", "predicted", descending=[True, False, False])
        )
        named = self._named(self._named(counted, "gold", "gold_"), "predicted", "predicted_")
        return named.select(
            pl.col("^gold.*$"), pl.col("^predicted.*$"), "kind", "count", "algorithms", "texts"
        )

    def branches(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The same pairs by top branch. A concept in several branches is put in the one the gold uses most."""
        sets = branches(self._trial)
        names = pl.Series([*(concepts.name for concepts in sets), NOTHING_NEAR])
        home = np.zeros(len(self._trial.gold.known), np.int64)
        for number, concepts in reversed(list(enumerate(sets))):
            home[concepts.chosen] = number
        pairs, sides = self.substitutions(rows), ("gold", "predicted")
        homes = pl.DataFrame(
            {side: pl.Series(home).gather(pairs[side]).fill_null(len(sets)) for side in sides}
        )
        counted = homes.group_by(sides).agg(count=_COUNT).sort(sides)
        return counted.with_columns(names.gather(counted[side]).alias(side) for side in sides)
