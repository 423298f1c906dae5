"""The `agreement` tables: how well experts agree, the human level, likely omissions, and the gold's effect."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import polars as pl

from evalgraph.analysis.comparison import best_first, places
from evalgraph.analysis.frames import chosen_measures, table
from evalgraph.analysis.judgements import judgements, judges
from evalgraph.conventions import Convention
from evalgraph.cores import side_by_side
from evalgraph.errors import InputError
from evalgraph.levels import Level
from evalgraph.measures.agreement import krippendorff_alpha
from evalgraph.measures.arrays import Flags, Integers, Run
from evalgraph.measures.declaration import Measure
from evalgraph.measures.registry import measure_named
from evalgraph.options.declaration import require_choice
from evalgraph.progress import progress
from evalgraph.protocol import GOLD_RULES, Protocol
from evalgraph.scoring.cuts import cut
from evalgraph.scoring.scored_study import ScoredStudy
from evalgraph.store.catalog import Entry

VIEWS = ("pairs", "human-level", "omissions", "robustness", "judgements", "judges")
_Row = tuple[object, ...]
_Gold = TypeVar("_Gold")


def _for_each(doing: str, golds: Sequence[_Gold], rows_of: Callable[[_Gold], list[_Row]]) -> list[_Row]:
    """Run `rows_of` on the golds in parallel, and return the rows in the golds' order."""
    rows: list[_Row] = []
    with progress(doing, len(golds)) as update:
        for done, own in enumerate(side_by_side(rows_of, golds), 1):
            rows += own
            update(done)
    return rows


def _experts(scored: ScoredStudy) -> list[Entry]:
    experts = scored.study.catalog.of("expert")
    if len(experts) < 2:
        raise InputError("Agreement needs at least two experts, and the store has one; add another.")
    scored.places.require(experts)
    return experts


class _BetweenEquals(Protocol):
    """A protocol for comparing two experts. It keeps texts without gold, since neither expert is the gold."""

    @property
    def rules(self) -> Convention:
        return replace(super().rules, only_judged_texts=False)


def _covers(scored: ScoredStudy, expert: Entry) -> Flags:
    return scored.texts.among(scored.study.table(expert, "texts")["text"])


def _on_texts(run: Run, chosen: Flags) -> Run:
    return run if chosen.all() else run.of_texts(chosen, run.gold.of_texts(chosen))


def _choices(scored: ScoredStudy, expert: Entry, numbers: dict[object, int]) -> dict[str, frozenset[int]]:
    """The expert's set of concepts, links or spans for each text that they cover. `numbers` gains the new ones."""
    rows = cut(scored.study, expert, scored.setup, scored.concepts)[scored.level.item_columns]
    texts = scored.study.table(expert, "texts")["text"]
    chosen = {text: set[int]() for text in scored.audit.selected(texts)}
    for text, *item in rows.filter(pl.col("text").is_in(list(chosen))).iter_rows():
        chosen[text].add(numbers.setdefault(tuple(item), len(numbers)))
    return {text: frozenset(items) for text, items in chosen.items()}


def _alpha(choices: list[dict[str, frozenset[int]]]) -> _Row:
    texts = sorted({text for chosen in choices for text in chosen})
    units = [unit for text in texts if len(unit := [chosen[text] for chosen in choices if text in chosen]) > 1]
    return "alpha_masi", "text", krippendorff_alpha(units), len(units)


def pairs(scored: ScoredStudy, measures: list[Measure]) -> pl.DataFrame:
    """Return each pair's agreement on the texts both cover, then `all`: the pairs' mean, and alpha over everyone."""
    experts = _experts(scored)
    numbers: dict[object, int] = {}
    choices = {expert.name: _choices(scored, expert, numbers) for expert in experts}
    protocol = _BetweenEquals.among(vars(replace(scored.protocol, gold="union", skipped="count", judged=False)))

    def with_later_experts(a: Entry) -> list[_Row]:
        texts = choices[a.name].keys()
        later = tuple(b for b in experts[experts.index(a) + 1 :] if not texts.isdisjoint(choices[b.name]))
        if not later:
            return []
        against, rows = scored.variant((a,), later, protocol), list[_Row]()
        for b in later:
            shared, run = _covers(against, b), against.run(b)
            if scored.protocol.rules.only_judged_texts:
                shared &= against.gold.sizes + against.gold.per_text(run.text) > 0
            if shared.any():
                compared = _on_texts(run.gold.matching.between_equals(run), shared)
                for measure in measures:
                    estimate = measure.of(compared)
                    rows.append((a.name, b.name, measure.name, measure.average, estimate.value, estimate.support))
                rows.append((a.name, b.name, *_alpha([choices[a.name], choices[b.name]])))
        return rows

    rows = _for_each("Comparing the experts", experts, with_later_experts)
    if not rows:
        raise InputError("No two experts cover the same text, so their agreement cannot be measured.")
    if len(experts) > 2:
        by_pair = np.array([value for *_, value, _ in rows], float).reshape(-1, len(measures) + 1)
        for measure, values in zip(measures, by_pair.T[:-1], strict=True):  # a pair's last value is its alpha
            defined = values[~np.isnan(values)]
            mean = defined.mean() if len(defined) else np.nan
            rows.append(("all", "all", measure.name, measure.average, mean, len(defined)))
        rows.append(("all", "all", *_alpha(list(choices.values()))))
    return table(rows, a=str, b=str, measure=str, average=str, value=float, support=int)


def share_texts(scored: ScoredStudy) -> bool:
    """Whether two experts cover the same text."""
    if scored.places.why_not(scored.study.catalog.of("expert")):
        return False
    covered = (scored.study.table(expert, "texts")["text"].unique() for expert in scored.study.catalog.of("expert"))
    return bool(scored.audit.selected(pl.concat(covered)).is_duplicated().any())


def human_level(scored: ScoredStudy, measure: Measure) -> pl.DataFrame:
    """Each expert in turn is held out, and scored beside the algorithms against the others' gold."""
    # An expert's own false alarms are never judged, so the corrected gold would be unfair to them.
    experts, scored = _experts(scored), scored.judged(False)
    rule = scored.protocol.gold if scored.protocol.gold in GOLD_RULES else "union"
    algorithms = scored.setup.algorithms

    def without(held_out: Entry) -> list[_Row]:
        others = tuple(expert for expert in experts if expert is not held_out)
        protocol = replace(scored.protocol, gold=rule, skipped="count")
        if scored.protocol.skipped == "count" or not algorithms:
            own = machines = scored.variant(others, (held_out, *algorithms), protocol)
        else:
            own = scored.variant(others, (held_out,), protocol)
            machines = scored.variant(others, algorithms, replace(scored.protocol, gold=rule))
        if machines.queries.texts().is_empty() or not (shared := _covers(machines, held_out)).any():
            return []
        same_texts = own.texts.among(machines.texts.iris.filter(shared))
        estimate = measure.of(_on_texts(own.run(held_out), same_texts))
        rows: list[_Row] = [
            (held_out.name, held_out.name, "expert", measure.name, measure.average, estimate.value, estimate.support)
        ]
        sources = {source.name: source for source in algorithms}
        for name in scored.repeats:
            figure = scored.repeats.figure(name, lambda run: measure.of(_on_texts(machines.run(sources[run]), shared)))
            rows.append((held_out.name, name, "algorithm", measure.name, measure.average, figure.value, figure.support))
        return rows

    rows = _for_each("Holding out each expert", experts, without)
    if not rows:
        raise InputError("No two experts cover the same text, so none can be scored against the others.")
    each = table(rows, held_out=str, source=str, role=str, measure=str, average=str, value=float, support=int)
    means = (
        each.with_columns(held_out=pl.lit("all"), source=pl.when(role="expert").then(pl.lit("all")).otherwise("source"))
        .group_by(each.columns[:5], maintain_order=True)
        .agg(pl.col("value").mean(), support=pl.col("value").count().cast(pl.Int64))
        .sort("value", descending=measure.sign > 0, nulls_last=True, maintain_order=True)
    )
    return pl.concat([each, means])


def _chosen_by_most(choices: list[Integers]) -> Integers:
    """Return two rows: the keys that over half of the voters chose, and their votes."""
    tally = np.stack(np.unique(np.concatenate(choices), return_counts=True))
    return tally[:, 2 * tally[1] > len(choices)]


def omissions(scored: ScoredStudy) -> pl.DataFrame:
    """Concepts that most algorithms chose for a text, and no expert did. Repeats give one vote together."""
    scored = scored.at_level(Level.TEXT)
    runs, voters = scored.runs(), scored.repeats
    if len(voters) < 2:
        raise InputError("Likely omissions are found by agreement of algorithms; add at least two.")
    gold = scored.gold
    passes = 1 if scored.keeps_predictions else min(len(runs), 4)
    majorities = []
    for share in range(passes):  # each pass takes a share of the texts, to save memory
        alarms = (
            [
                gold.keys(run.text, run.concept)[~run.hit & (run.text % passes == share)]
                for run in map(runs.__getitem__, own)
            ]
            for own in voters.values()
        )
        majorities.append(_chosen_by_most([each[0] if len(each) == 1 else _chosen_by_most(each)[0] for each in alarms]))
    keys, votes = (tally := np.hstack(majorities))[:, np.argsort(tally[0])]
    # Every expert's concepts go, also where the gold rule outvoted them, and so do those that the judges rejected.
    settled = [scored.study.table(expert, "annotations") for expert in scored.study.catalog.of("expert")]
    rows = pl.concat(one.select("text", "concept") for one in (*settled, scored.study.judged.filter(value=0)))
    kept = ~np.isin(keys, gold.keys(scored.texts.numbers(rows["text"]), scored.concepts.numbers(rows["concept"])))
    text, concept = np.divmod(keys[kept], max(len(gold.known), 1))
    return (
        scored.concepts.described.select(pl.all().gather(concept))
        .select(
            scored.texts.ids.gather(text).alias("text"),
            "concept",
            "code",
            "label",
            algorithms=pl.Series(votes[kept]),
        )
        .with_columns(share=pl.col("algorithms") / len(voters))
        .sort("algorithms", descending=True, maintain_order=True)
    )


def robustness(scored: ScoredStudy, measure: Measure) -> pl.DataFrame:
    """The ranking under each way of making the gold. With two experts, `majority` is `all`."""
    experts = _experts(scored)
    golds = {rule: tuple(experts) for rule in GOLD_RULES[: len(experts)]} | {e.name: (e,) for e in experts}
    names = list(scored.repeats)

    def ranking_under(gold: str) -> list[_Row]:
        under = scored
        if gold != scored.protocol.gold:
            under = scored.variant(golds[gold], scored.algorithms, replace(scored.protocol, gold=gold))
        if under.queries.texts().is_empty():
            return []
        values = [scored.repeats.figure(name, lambda run: measure.of(under.runs()[run])).value for name in names]
        place = places(values, measure)
        return [
            (gold, place[n], names[n], measure.name, measure.average, values[n]) for n in best_first(values, measure)
        ]

    rows = _for_each("Ranking under each gold", list(golds), ranking_under)
    return table(rows, gold=str, rank=int, algorithm=str, measure=str, average=str, value=float)


def agreement(scored: ScoredStudy, show: str, spelling: str | None, average: str | None) -> pl.DataFrame:
    require_choice("show", show, VIEWS)
    if show in ("omissions", "judges"):
        if spelling or average:
            raise InputError(f"--show {show} uses no measure; leave out --measure and --average.")
        return omissions(scored) if show == "omissions" else judges(scored)
    (measure,) = chosen_measures(scored, [spelling or "f1"], average)
    if show == "judgements":
        return judgements(scored, measure.name, measure.average)
    if show == "pairs":
        averages = [average] if average else ["micro", "text"]
        return pairs(
            scored, list(dict.fromkeys(measure_named(measure.name, one, scored.protocol.rules) for one in averages))
        )
    return (human_level if show == "human-level" else robustness)(scored, measure)
