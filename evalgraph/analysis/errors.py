"""The `errors` tables: each error, and summaries of them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from evalgraph.analysis.breakdowns import branches
from evalgraph.analysis.confusions import real_confusions
from evalgraph.errors import InputError
from evalgraph.feedback import shorten, warn
from evalgraph.ids.resolve import resolve_written
from evalgraph.lazy_mapping import LazyMapping
from evalgraph.levels import Feature, Level
from evalgraph.measures.arrays import Integers
from evalgraph.measures.error_kinds import OUTCOME, RELATIVES
from evalgraph.measures.mix_ups import MixUps, joined, parted
from evalgraph.options.declaration import require_choice
from evalgraph.scoring.rewriting import NO_CONCEPT
from evalgraph.scoring.scored_study import ScoredStudy


class _ErrorView(NamedTuple):
    needs: tuple[Feature, ...] = ()
    outcomes: tuple[str, ...] = ("fp", "fn")  # those that --outcome may narrow it to


VIEWS = {
    "list": _ErrorView(),
    "kinds": _ErrorView(),
    "missed": _ErrorView(("concepts",), ("fn",)),
    "overpredicted": _ErrorView(("concepts",), ("fp",)),
    "confusions": _ErrorView(("concepts",), ()),
    "branches": _ErrorView(("concepts",), ()),
    "words": _ErrorView(("spans",)),
    "answers": _ErrorView(),
}
NOTHING_NEAR = "(nothing)"
_COUNT = pl.len().cast(pl.Int64)
_PAIR = ["gold", "predicted"]
_ROWS_HELD = 1_000_000


def _distinct(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Concatenate and deduplicate the tables, compacting whenever the rows double, to bound memory and work."""
    held, height, limit = [], 0, _ROWS_HELD
    for table in tables:
        held.append(table)
        if (height := height + table.height) > limit:
            held = [pl.concat(held).unique()]
            height, limit = held[0].height, max(_ROWS_HELD, 2 * held[0].height)
    return pl.concat(held).unique()


def _numbers(column: pl.Series) -> Integers:
    """Return the column as an array, with -1 for null."""
    return column.fill_null(-1).to_numpy()


def _as_columns(pairs: Integers) -> list[pl.Series]:
    return [pl.Series(name, side.astype(np.int32)) for name, side in zip(_PAIR, parted(pairs), strict=True)]


def _mix_ups(rows: pl.DataFrame, level: Level) -> MixUps:
    is_related = rows[level.errors.relation].is_in(RELATIVES).fill_null(False).to_numpy()
    return MixUps(
        rows[level.place].to_numpy(),
        rows["concept"].to_numpy(),
        (rows["outcome"] == "fn").to_numpy(),
        np.where(is_related, _numbers(rows["nearest"]), -1),
        _numbers(rows["distance"]),
        _numbers(rows["rank"]),
    )


def _confusable(relations: pl.Series, found: MixUps) -> pl.DataFrame:
    """Return one run's (gold, predicted) pairs that are relatives, a place's only errors, or recurring."""
    missed, related = found.related
    pairs = np.concatenate([joined(found.concept[missed], found.concept[related]), found.swapped(), found.recurring()])
    kind = relations[related].extend_constant(None, len(pairs) - len(related))
    return pl.DataFrame([*_as_columns(pairs), kind.alias("kind")])


@dataclass(frozen=True)
class Filter:
    outcome: str | None = None
    kinds: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    concepts: tuple[str, ...] = ()

    def conditions(self, scored: ScoredStudy) -> list[pl.Expr]:
        for kind in self.kinds:
            require_choice("kind", kind, scored.level.errors.all_kinds)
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
            numbers = scored.concepts.numbers(ids["concept"].fill_null(NO_CONCEPT))
            if (numbers < 0).any():
                stray = shorten(ids["cell"][int(numbers.argmin())])
                raise InputError(f"--concept {stray} was chosen by no source; check its id.")
            allowed["concept"] = numbers.tolist()
        return [pl.col(column).is_in(values) for column, values in allowed.items() if values]


class Errors:
    """All algorithms' errors, and summaries of them, which are computed in batches to bound memory."""

    def __init__(
        self, scored: ScoredStudy, only: Filter | None = None, baselines: bool = False, relatives_only: bool = True
    ) -> None:
        self._scored = scored
        runs, conditions = scored.runs(baselines), only.conditions(scored) if only else []

        def errors_of(name: str) -> pl.DataFrame:
            rows = scored.errors(runs[name], relatives_only)
            return rows.filter(conditions) if conditions else rows

        # Texts and concepts are still numbers here.
        self.by_algorithm = LazyMapping(runs, errors_of, scored.keeps_predictions)
        self.mix_ups = LazyMapping(
            runs, lambda name: _mix_ups(self.by_algorithm[name], scored.level), scored.keeps_predictions
        )
        self.partners = LazyMapping(runs, self._partners, scored.keeps_predictions)
        owners = {run: number for number, own in enumerate(scored.repeats_with(baselines).values()) for run in own}
        self._owners = np.array([owners[run] for run in runs], np.int32)

    @property
    def has_kinds(self) -> bool:
        """Whether errors can be told apart, which takes spans or a hierarchy."""
        return self._scored.level.has_spans or self._scored.concepts.hierarchy is not None

    def _batches(self, *columns: str) -> Iterator[pl.DataFrame]:
        """Yield the errors of several runs at a time, with the numbers of their `run` and its algorithm (`owner`)."""
        held: list[pl.DataFrame] = []
        for after, rows in enumerate(self.by_algorithm.values(), 1):
            held.append(rows)
            heights = [one.height for one in held]
            if sum(heights) > _ROWS_HELD or after == len(self.by_algorithm):
                run = np.repeat(np.arange(after - len(held), after, dtype=np.int32), heights)
                yield pl.concat(held).select(*columns, run=run, owner=self._owners[run])
                held = []

    def _tallied(self, occurrences: Iterable[pl.DataFrame], keys: list[str]) -> pl.DataFrame:
        """Count the occurrences, algorithms and texts for each key across the batches, commonest first."""
        counts = []

        def places() -> Iterable[pl.DataFrame]:
            for rows in occurrences:
                counts.append(rows.group_by(*keys, "owner").agg(count=_COUNT))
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
        scored = self._scored
        rows = pl.concat(
            rows.sort(scored.level.place, "outcome", maintain_order=True).with_columns(algorithm=pl.lit(name))
            for name, rows in self.by_algorithm.items()
        )
        rows = scored.places.with_words(rows, scored.arrays.mentions).cast({pl.Enum: pl.String})
        return self._named(self._named(rows, "concept"), "nearest", "nearest_").select(
            "algorithm",
            scored.texts.ids.gather(rows["text"]).alias("text"),
            *("concept", "outcome", "kind", "nearest", "label", "nearest_label", "distance", "score", "rank"),
            *scored.level.errors.further_columns,
        )

    def answers(self) -> pl.DataFrame:
        """Return the list of errors, each with all that the algorithm wrote for its text, and the text's words."""
        scored, study = self._scored, self._scored.stored
        written = pl.concat(
            study.table(source, "rows")
            .select(id="text", answer="concept")
            .join(study.table(source, "texts"), on="id", maintain_order="left")
            .group_by("text")
            .agg(pl.col("answer").drop_nulls().unique(maintain_order=True).str.join("\n"))
            .with_columns(algorithm=pl.lit(source.name))
            for source in scored.algorithms
        )
        words = study.text_fields.filter(pl.col("field").is_in(["title", "body"])).sort("field", descending=True)
        passages = words.group_by("text").agg(passage=pl.col("value").str.join("\n"))
        rows = self.listed().rename({"text": "id"}).join(scored.texts.table, on="id", maintain_order="left")
        rows = rows.join(written, on=["algorithm", "text"], how="left", maintain_order="left")
        return rows.join(passages, on="text", how="left", maintain_order="left").select(
            "algorithm", pl.col("id").alias("text"), "concept", "label", "outcome", "kind", "answer", "passage"
        )

    def words(self) -> pl.DataFrame:
        """The words most often got wrong, in lower case. A span counts once for each algorithm."""
        mentions = self._scored.arrays.mentions

        def occurrences() -> Iterable[pl.DataFrame]:
            for rows in self._batches("text", "span", "kind"):
                rows = rows.unique(["run", "span"], keep="first", maintain_order=True)
                words = mentions.words(rows["span"]).str.to_lowercase()
                yield rows.select("text", "owner", pl.col("kind").cast(pl.String), words).drop_nulls()

        return self._tallied(occurrences(), ["words", "kind"]).select("words", "kind", "count", "algorithms", "texts")

    def kinds(self) -> pl.DataFrame:
        keys = ("run", "outcome", "kind")
        counted = pl.concat(rows.group_by(keys).agg(count=_COUNT) for rows in self._batches(*keys[1:])).sort(keys)
        return counted.select(
            pl.Series("algorithm", list(self.by_algorithm)).gather(counted["run"]),
            pl.col(keys[1:]).cast(pl.String),
            "count",
            share=pl.col("count") / pl.col("count").sum().over("run", "outcome"),
        )

    def worst_concepts(self, outcome: str, most: int | None = None) -> pl.DataFrame:
        gold = self._scored.gold

        def occurrences() -> Iterable[pl.DataFrame]:
            return (rows.filter(outcome=outcome) for rows in self._batches("text", "concept", "outcome"))

        totals = sum(np.bincount(rows["concept"], minlength=len(gold.known)) for rows in occurrences())
        worst = pl.Series(np.argsort(-np.asarray(totals), kind="stable")[:most], dtype=pl.Int32).implode()
        counted = self._tallied((rows.filter(pl.col("concept").is_in(worst)) for rows in occurrences()), ["concept"])
        counted = counted.with_columns(in_gold=gold.frequencies[counted["concept"].to_numpy()])
        return self._named(counted, "concept").select(
            "concept", "code", "label", "count", "algorithms", "texts", "in_gold"
        )

    def concepts_wrong(self, outcome: str) -> tuple[int, int]:
        """Return how many concepts have this kind of error, and how many such errors there are."""
        concepts = [rows.filter(outcome=outcome)["concept"] for rows in self._batches("concept", "outcome")]
        return pl.concat(some.unique() for some in concepts).n_unique(), sum(map(len, concepts))

    def missed(self) -> pl.DataFrame:
        return self.worst_concepts("fn")

    def overpredicted(self) -> pl.DataFrame:
        return self.worst_concepts("fp")

    @cached_property
    def _meetings(self) -> pl.DataFrame:
        """Count each time that one concept is missed where another is chosen, for the pairs that may be confusions."""
        relations = (rows[self._scored.level.errors.relation] for rows in self.by_algorithm.values())
        pairs = pl.concat(map(_confusable, relations, self.mix_ups.values())).group_by(_PAIR).agg(pl.col("kind").min())
        place = self._scored.level.place_columns

        def meetings(rows: pl.DataFrame) -> pl.DataFrame:
            misses = rows.filter(outcome="fn").select("run", place[-1], gold="concept")
            alarms = rows.filter(outcome="fp").rename({"concept": "predicted"})
            return alarms.join(pairs, on="predicted").join(misses, on=misses.columns)

        batches = self._batches(*place, "concept", "outcome")
        counted = self._tallied(map(meetings, batches), _PAIR).join(pairs, on=_PAIR, maintain_order="left")
        return counted.with_columns(pl.col("kind").cast(pl.String).fill_null("unrelated"))

    @cached_property
    def _real_confusions(self) -> pl.DataFrame:
        """On one span, a miss and a false alarm never meet by chance."""
        if self._scored.level.has_spans:
            return self._meetings
        return real_confusions(self._meetings, self._wrong_on, self._scored.gold.text_count)

    def confusions(self, only_real: bool = False) -> pl.DataFrame:
        """Return which concept is taken for which. `only_real` drops the pairs that may be a coincidence."""
        counted = self._real_confusions if only_real else self._meetings
        named = self._named(self._named(counted, "gold", "gold_"), "predicted", "predicted_")
        return named.select(pl.col("^gold.*$"), pl.col("^predicted.*$"), "kind", "count", "algorithms", "texts")

    def _partners(self, name: str) -> Integers:
        unrelated = self._real_confusions.filter(~pl.col("kind").is_in(RELATIVES))
        return self.mix_ups[name].partners(joined(*(unrelated[side].to_numpy() for side in _PAIR)))

    def _wrong_on(self, outcome: str) -> pl.DataFrame:
        """For each `concept`, the number of `texts` on which any algorithm has it as this kind of error."""
        seen = np.zeros(0, np.int64)
        for rows in self._batches("text", "concept", "outcome"):
            seen = np.sort(np.append(seen, joined(*rows.filter(outcome=outcome)["concept", "text"].to_numpy().T)))
            seen = seen[np.diff(seen, prepend=-1) > 0]
        concepts, texts = np.unique(parted(seen)[0], return_counts=True)
        return pl.DataFrame({"concept": concepts.astype(np.int32), "texts": texts})

    @cached_property
    def top_branches(self) -> tuple[pl.Series, Integers]:
        """Return the top branches' names, and each concept's branch number.

        Of several, that with least gold wins, or else a branch that lies within another would never show.
        Both end in an entry for "no concept", which the index -1 selects.
        """
        sets = branches(self._scored)
        home = np.zeros(len(self._scored.gold.known), np.int32)
        for number, concepts in enumerate(sets):
            home[concepts.chosen] = number
        return pl.Series([*(concepts.name for concepts in sets), NOTHING_NEAR]), np.append(home, np.int32(len(sets)))

    def branches(self) -> pl.DataFrame:
        """Misses against false alarms by top branch."""
        names, home = self.top_branches

        def counts(name: str) -> pl.DataFrame:
            missed, chosen = self.mix_ups[name].substitutions(self.partners[name])
            pairs, count = np.unique(joined(home[missed], home[chosen]), return_counts=True)
            return pl.DataFrame([*_as_columns(pairs), pl.Series("count", count)])

        counted = pl.concat(map(counts, self.mix_ups)).group_by(_PAIR).agg(pl.col("count").sum()).sort(_PAIR)
        return counted.with_columns(names.gather(counted[side]).alias(side) for side in _PAIR)


def errors(scored: ScoredStudy, show: str, only: Filter, baselines: bool) -> pl.DataFrame:
    require_choice("show", show, VIEWS)
    require_choice("outcome", only.outcome, (None, *OUTCOME.categories))
    if only.outcome and only.outcome not in VIEWS[show].outcomes:
        raise InputError(f"--show {show} needs the errors that --outcome {only.outcome} drops; leave that out.")
    scored.level.require(f"--show {show}", *VIEWS[show].needs)
    found = Errors(scored, only, baselines, relatives_only=show != "list")
    if not found.has_kinds:
        warn("Without a hierarchy no error can be called broader, narrower or sibling; add a thesaurus with parents.")
    view: pl.DataFrame = getattr(found, "listed" if show == "list" else show)()
    return view
