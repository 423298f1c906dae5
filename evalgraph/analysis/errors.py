"""The `errors` tables: each error, and summaries of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import polars as pl

from evalgraph.analysis.breakdowns import branches
from evalgraph.errors import InputError
from evalgraph.feedback import shorten, warn
from evalgraph.ids.resolve import resolve_written
from evalgraph.lazy_mapping import LazyMapping
from evalgraph.measures.error_kinds import FN_KINDS, FP_KINDS, KIND, MENTION_KINDS, OUTCOME, RELATIVES
from evalgraph.options.declaration import require_choice
from evalgraph.scoring.scored_study import ScoredStudy

VIEWS = ("list", "kinds", "missed", "overpredicted", "confusions", "branches", "words")
NOTHING_NEAR = "(nothing)"
_COUNT = pl.len().cast(pl.Int64)
_PAIR = ["gold", "predicted"]
_ALARMS_PER_TEXT = 5
_ROWS_HELD = 1_000_000
_Rows = TypeVar("_Rows", pl.DataFrame, pl.LazyFrame)


def _distinct(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Repeated rows are dropped whenever the rows have doubled, which bounds both the memory and the work."""
    held, height, limit = [], 0, _ROWS_HELD
    for table in tables:
        held.append(table)
        if (height := height + table.height) > limit:
            held = [pl.concat(held).unique()]
            height, limit = held[0].height, max(_ROWS_HELD, 2 * held[0].height)
    return pl.concat(held).unique()


def _sides(rows: _Rows) -> tuple[_Rows, _Rows]:
    """The misses, with their concept as `gold`, and the false alarms, with theirs as `predicted`."""
    alarms = rows.filter(outcome="fp").select("text", "kind", "nearest", "distance", "rank", predicted="concept")
    return rows.filter(outcome="fn").select("text", gold="concept"), alarms


def _in_place(rows: pl.DataFrame) -> pl.DataFrame:
    """Below the level of texts, only a concept on the same span is taken for another."""
    if "span" not in rows.columns:
        return rows
    return rows.with_columns(text="span", kind=pl.col("relation").fill_null(pl.lit("unrelated", KIND)))


def _substitutions(rows: pl.DataFrame) -> pl.DataFrame:
    """Misses and false alarms paired within a `text`, in `gold` and `predicted`; null where none is left.

    Relatives pair first, then the best-ranked false alarms go to the remaining misses. No error is
    used twice, so every total over these pairs is still a count of errors.
    """
    misses, alarms = _sides(rows.lazy())
    related = (
        alarms.filter(pl.col("kind").is_in(RELATIVES))
        .rename({"nearest": "gold"})
        .join(misses, on=["text", "gold"])
        .sort("distance", "rank")
        .unique(["text", "gold"], keep="first")
    )
    turn = pl.int_range(pl.len()).over("text").alias("turn")
    misses = misses.join(related, on=["text", "gold"], how="anti", maintain_order="left").with_columns(turn)
    alarms = alarms.join(related, on=["text", "predicted"], how="anti", maintain_order="left").with_columns(turn)
    rest = misses.join(alarms, on=["text", "turn"], how="full", coalesce=True)
    return pl.concat([related.select("text", *_PAIR), rest.select("text", *_PAIR)]).collect(engine="in-memory")


def _confusable(rows: pl.DataFrame) -> pl.DataFrame:
    """One algorithm's pairs of `gold` and `predicted` that meet for a reason, not just by sharing a long text."""
    misses, alarms = _sides(rows.lazy())
    related = alarms.filter(pl.col("kind").is_in(RELATIVES)).select("text", "predicted", "kind", gold="nearest")
    is_alone = pl.col("text").is_unique()
    swapped = misses.filter(is_alone).join(alarms.filter(is_alone), on="text").select(_PAIR)

    def recurring(errors: pl.LazyFrame, side: str) -> pl.LazyFrame:
        return errors.select("text", side, pl.len().over(side).alias(f"{side}_texts")).filter(
            pl.col(f"{side}_texts") > 1
        )

    # Of the texts on which either concept is wrong, at least a third must have the other too.
    together = (
        recurring(misses, "gold")
        .join(recurring(alarms, "predicted").filter(pl.int_range(pl.len()).over("text") < _ALARMS_PER_TEXT), on="text")
        .filter(pl.max_horizontal("^.*_texts$") <= 3 * pl.min_horizontal("^.*_texts$"))
        .group_by(*_PAIR, "gold_texts", "predicted_texts")
        .len()
        .filter(pl.col("len") > 1, 4 * pl.col("len") >= pl.col("gold_texts") + pl.col("predicted_texts"))
    )
    found = [related.join(misses, on=["text", "gold"]).select(*_PAIR, "kind"), swapped, together.select(_PAIR)]
    return pl.concat(found, how="diagonal").collect(engine="in-memory")


@dataclass(frozen=True)
class Filter:
    outcome: str | None = None
    kinds: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    concepts: tuple[str, ...] = ()

    def conditions(self, scored: ScoredStudy) -> list[pl.Expr]:
        require_choice("outcome", self.outcome, (None, *OUTCOME.categories))
        for kind in self.kinds:
            require_choice(
                "kind", kind, dict.fromkeys(MENTION_KINDS if scored.protocol.is_by_mention else FP_KINDS + FN_KINDS)
            )
        allowed: dict[str, list[object]] = {"outcome": [self.outcome] if self.outcome else [], "kind": list(self.kinds)}
        if self.texts:
            ids = (
                scored.texts.table.with_row_index("number")
                .unpivot(index="number")
                .filter(pl.col("value").is_in(self.texts))
            )
            if strays := set(self.texts) - set(ids["value"]):
                raise InputError(f"--text {shorten(min(strays))} is not among the texts that count; check its id.")
            allowed["text"] = ids["number"].to_list()
        if self.concepts:
            ids = resolve_written(scored.study.thesaurus, self.concepts, "--concept")
            numbers = scored.concepts.numbers(ids["concept"])
            if (numbers < 0).any():
                stray = shorten(ids["cell"][int(numbers.argmin())])
                raise InputError(f"--concept {stray} was chosen by no source; check its id.")
            allowed["concept"] = numbers.tolist()
        return [pl.col(column).is_in(values) for column, values in allowed.items() if values]


class Errors:
    """Each summary goes through the algorithms one at a time."""

    def __init__(
        self, scored: ScoredStudy, only: Filter | None = None, baselines: bool = False, relatives_only: bool = True
    ) -> None:
        self._scored = scored
        runs, conditions = scored.runs(baselines), only.conditions(scored) if only else []

        def errors_of(name: str) -> pl.DataFrame:
            return scored.errors(runs[name], relatives_only).filter(True, *conditions)

        # Texts and concepts are still numbers here.
        self.by_algorithm = LazyMapping(runs, errors_of, scored.keeps_predictions)
        self.substitutions = LazyMapping(
            runs, lambda name: _substitutions(_in_place(self.by_algorithm[name])), scored.keeps_predictions
        )
        owners = {run: number for number, own in enumerate(scored.repeats(baselines).values()) for run in own}
        self._owners = [owners[run] for run in runs]

    def _tallied(self, occurrences: Iterable[pl.DataFrame], keys: list[str]) -> pl.DataFrame:
        """From each run's rows of keys and `text`: `count`, `algorithms` and `texts`, commonest first."""
        counts = []

        def places() -> Iterable[pl.DataFrame]:
            for owner, rows in zip(self._owners, occurrences, strict=True):
                counts.append(rows.group_by(keys).agg(count=_COUNT).with_columns(owner=owner))
                yield rows.select(*keys, "text")

        texts = _distinct(places()).group_by(keys).agg(texts=_COUNT)
        tally = (
            pl.concat(counts)
            .group_by(keys)
            .agg(pl.col("count").sum(), algorithms=pl.col("owner").n_unique().cast(pl.Int64))
        )
        return tally.join(texts, on=keys).sort(-pl.col("count"), *keys)

    def _named(self, rows: pl.DataFrame, column: str, prefix: str = "") -> pl.DataFrame:
        """Show a column of concept numbers as ids, and add their codes and labels."""
        described = self._scored.concepts.described
        names = {column: "concept", prefix + "code": "code", prefix + "label": "label"}
        return rows.with_columns(described[source].gather(rows[column]).alias(name) for name, source in names.items())

    def listed(self) -> pl.DataFrame:
        rows = pl.concat(
            rows.sort("span" if "span" in rows.columns else "text", "outcome", maintain_order=True).with_columns(
                algorithm=pl.lit(name)
            )
            for name, rows in self.by_algorithm.items()
        )
        about_spans = []
        if "span" in rows.columns:
            mentions = self._scored.arrays.mentions
            offsets = mentions.table.select(pl.col("start", "end", "offsets").gather(rows["span"]))
            about_spans = [mentions.words(rows["span"]), *offsets, rows["relation"].cast(pl.String)]
        return self._named(self._named(rows, "concept"), "nearest", "nearest_").select(
            "algorithm",
            self._scored.texts.ids.gather(rows["text"]).alias("text"),
            "concept",
            pl.col("outcome", "kind").cast(pl.String),
            *("nearest", "label", "nearest_label", "distance", "score", "rank"),
            *about_spans,
        )

    def words(self) -> pl.DataFrame:
        """The words most often got wrong, in lower case. A span counts once for each algorithm."""
        mentions = self._scored.arrays.mentions

        def occurrences() -> Iterable[pl.DataFrame]:
            for rows in self.by_algorithm.values():
                rows = rows.unique("span", keep="first", maintain_order=True)
                words = mentions.words(rows["span"]).str.to_lowercase()
                yield rows.select("text", pl.col("kind").cast(pl.String), words).drop_nulls()

        return self._tallied(occurrences(), ["words", "kind"]).select("words", "kind", "count", "algorithms", "texts")

    def kinds(self) -> pl.DataFrame:
        keys = ("outcome", "kind")
        share = pl.col("count") / pl.col("count").sum().over("outcome")
        return pl.concat(
            rows.group_by(keys)
            .agg(count=_COUNT)
            .sort(keys)
            .with_columns(pl.col(keys).cast(pl.String), share=share, algorithm=pl.lit(name))
            .select("algorithm", *keys, "count", "share")
            for name, rows in self.by_algorithm.items()
        )

    def worst_concepts(self, outcome: str, most: int | None = None) -> pl.DataFrame:
        gold = self._scored.gold

        def occurrences() -> Iterable[pl.DataFrame]:
            return (rows.filter(outcome=outcome) for rows in self.by_algorithm.values())

        totals = sum(np.bincount(rows["concept"], minlength=len(gold.known)) for rows in occurrences())
        worst = pl.Series(np.argsort(-np.asarray(totals), kind="stable")[:most], dtype=pl.Int32).implode()
        counted = self._tallied((rows.filter(pl.col("concept").is_in(worst)) for rows in occurrences()), ["concept"])
        counted = counted.with_columns(in_gold=gold.frequencies[counted["concept"].to_numpy()])
        return self._named(counted, "concept").select(
            "concept", "code", "label", "count", "algorithms", "texts", "in_gold"
        )

    def missed(self) -> pl.DataFrame:
        return self.worst_concepts("fn")

    def overpredicted(self) -> pl.DataFrame:
        return self.worst_concepts("fp")

    def confusions(self) -> pl.DataFrame:
        """Which concept is taken for which, counting each time that one is missed where the other is chosen."""
        pairs = (
            pl.concat(map(_confusable, map(_in_place, self.by_algorithm.values())))
            .group_by(_PAIR)
            .agg(pl.col("kind").min())
        )
        meetings = (
            alarms.select("text", "predicted").join(pairs, on="predicted").join(misses, on=["text", "gold"])
            for misses, alarms in map(_sides, map(_in_place, self.by_algorithm.values()))
        )
        if self._scored.protocol.is_by_mention:
            text_of = self._scored.arrays.mentions.table["text"]
            meetings = (rows.with_columns(text=text_of.gather(rows["text"])) for rows in meetings)
        counted = self._tallied(meetings, _PAIR).join(pairs, on=_PAIR, maintain_order="left")
        named = self._named(self._named(counted, "gold", "gold_"), "predicted", "predicted_")
        kind = pl.col("kind").cast(pl.String).fill_null("unrelated")
        return named.select(pl.col("^gold.*$"), pl.col("^predicted.*$"), kind, "count", "algorithms", "texts")

    def wrong_on(self, outcome: str) -> pl.DataFrame:
        """For each `concept`, the number of `texts` on which any algorithm has it as this kind of error."""
        text_count = self._scored.gold.text_count
        pair = (pl.col("concept").cast(pl.Int64) * text_count + pl.col("text")).alias("pair")
        seen = _distinct(rows.filter(outcome=outcome).select(pair) for rows in self.by_algorithm.values())
        counted = seen.group_by(concept=pl.col("pair") // text_count).agg(texts=_COUNT)
        return self._named(counted, "concept").select("concept", "texts")

    @cached_property
    def homes(self) -> tuple[pl.Series, pl.Series]:
        """The top branches' names, and each concept's number among them. One in several goes to that with most gold."""
        sets = branches(self._scored)
        home = np.zeros(len(self._scored.gold.known), np.int64)
        for number, concepts in reversed(list(enumerate(sets))):
            home[concepts.chosen] = number
        return pl.Series([*(concepts.name for concepts in sets), NOTHING_NEAR]), pl.Series(home)

    def branches(self) -> pl.DataFrame:
        """Misses against false alarms by top branch."""
        names, home = self.homes
        counts = (
            pl.DataFrame({side: home.gather(pairs[side]).fill_null(names.len() - 1) for side in _PAIR})
            .group_by(_PAIR)
            .agg(count=_COUNT)
            for pairs in self.substitutions.values()
        )
        counted = pl.concat(counts).group_by(_PAIR).agg(pl.col("count").sum()).sort(_PAIR)
        return counted.with_columns(names.gather(counted[side]).alias(side) for side in _PAIR)


def errors(scored: ScoredStudy, show: str, only: Filter, baselines: bool) -> pl.DataFrame:
    require_choice("show", show, VIEWS)
    outcome = only.outcome
    if outcome and outcome != {
        "list": outcome,
        "kinds": outcome,
        "words": outcome,
        "missed": "fn",
        "overpredicted": "fp",
    }.get(show):
        raise InputError(f"--show {show} needs the errors that --outcome {outcome} drops; leave that out.")
    level = scored.protocol.level
    if show == "words" and level == "text":
        raise InputError("--show words is about mentions; give --level mention, span or link.")
    if level == "span" and show not in ("list", "kinds", "words"):
        raise InputError(f"--show {show} is about concepts, and --level span compares none; use --level mention.")
    found = Errors(scored, only, baselines, relatives_only=show != "list")
    if scored.concepts.hierarchy is None and level == "text":
        warn("Without a hierarchy no error can be called broader, narrower or sibling; add a thesaurus with parents.")
    view: pl.DataFrame = getattr(found, "listed" if show == "list" else show)()
    return view
