"""The report's opening sentences, each computed from the data."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from evalgraph.feedback import listing, plural
from evalgraph.ingest.audit import describe_finding
from evalgraph.measures.baselines import FREQUENT, NOTHING
from evalgraph.measures.error_kinds import RELATIVES
from evalgraph.measures.resampling import ALPHA
from evalgraph.report.data import ReportData
from evalgraph.report.section import Section, Variables
from evalgraph.report.tables import enough_decimals, interval_text, measure_words, usual_decimals
from evalgraph.scoring.scored_study import ScoredStudy

# A finding that touches fewer of a source's annotations or texts than this is left to the audit.
_NOTABLE_SHARE = 0.01


@dataclass(frozen=True)
class Sentence:
    topic: str
    text: str
    section: str  # the anchor of its evidence


def _more_or_fewer(difference: int, noun: str) -> str:
    if not difference:
        return f"as many {noun}s"
    return f"{abs(difference):,} {'more' if difference > 0 else 'fewer'} {noun}{'s' * (abs(difference) > 1)}"


class Verdict:
    def __init__(self, report: ReportData) -> None:
        self._report = report
        self._measure = measure_words(report.comparison.measure)
        rows = {row["algorithm"]: row for row in report.ranking.iter_rows(named=True)}
        self._algorithms: list[dict[str, Any]] = [rows[name] for name in report.series]
        self._frequent, self._leader = rows.get(FREQUENT, {"value": None}), self._algorithms[0]
        self._items = {"text": "concepts", "span": "spans"}.get(report.scored.protocol.level, "mentions")
        self._name: str = self._leader["algorithm"]
        self._decimals = usual_decimals(row["value"] for row in self._algorithms)

    def _figure(self, value: float) -> str:
        return f"{value:.{self._decimals}f}"

    @property
    def headline(self) -> str:
        leader = self._leader
        if leader["value"] is None:
            return f"No ranking is possible: {self._measure} is undefined on these data."
        figure = f"{self._measure} {self._figure(leader['value'])}"
        if leader["low"] is not None:
            figure += f" (95% interval {interval_text(leader['low'], leader['high'], self._decimals)})"
        first = [row["algorithm"] for row in self._algorithms if row["rank"] == 1]
        if len(first) > 1:
            return f"{listing(first, 4)} share the lead, with {figure}."
        return f"{self._name} {'leads, with' if len(self._algorithms) > 1 else 'reaches'} {figure}."

    def _certainty(self) -> str | None:
        if len(self._algorithms) < 2:
            return None
        if self._leader["tier"] is None:
            return f"The differences in {self._measure} could not be tested on these data."
        close = [row["algorithm"] for row in self._algorithms[1:] if row["tier"] == 1]
        behind = len(self._algorithms) - 1 - len(close)
        texts = plural(self._report.scored.gold.text_count, "text")
        if not close:
            others = "every other algorithm" if behind > 1 else self._algorithms[1]["algorithm"]
            return f"On these {texts} it is significantly ahead of {others}."
        rest = f" It is significantly ahead of the other {behind if behind > 1 else 'one'}." if behind else ""
        return f"These {texts} cannot tell it from {listing(close, 5)}.{rest}"

    def _reason(self) -> str | None:
        leader = self._leader
        if leader["precision"] is None or leader["recall"] is None:
            return None
        text = (
            f"It finds {leader['recall']:.0%} of the gold's {self._items}, "
            f"and {leader['precision']:.0%} of its picks are right."
        )
        if len(self._algorithms) > 1:
            second = self._algorithms[1]
            hits, alarms = (
                _more_or_fewer(leader["tp"] - second["tp"], "hit"),
                _more_or_fewer(leader["fp"] - second["fp"], "false alarm"),
            )
            text += f" Beside {second['algorithm']} it has {hits} and {alarms}."
        kinds = self._report.kinds.filter(algorithm=self._name, outcome="fp")
        near = kinds.filter(pl.col("kind").is_in(RELATIVES))["share"].sum()
        return text + (f" Of its false alarms, {near:.0%} are relatives of a gold concept." if near >= 0.01 else "")

    def _mentions(self) -> str | None:
        report, scored = self._report, self._report.scored
        if not scored.protocol.is_by_mention:
            has_spans = all(source.sizes.get("spans") for source in (*scored.counter.experts, *scored.algorithms))
            hint = "These figures are by text. Every source has spans, so --level mention can score those too."
            return hint if has_spans and not scored.study.snapshot.is_sharded else None
        if scored.protocol.level == "span" or not (loss := report.loss.filter(algorithm=self._name))["total"].item():
            return None
        finding, linking, both = (loss[name].item() / loss["total"].item() for name in ("finding", "linking", "both"))
        return (
            f"Of the errors of {self._name}, {finding:.0%} lie in finding mentions, {linking:.0%} in linking them, "
            f"and {both:.0%} in both."
        )

    def _cut(self) -> str | None:
        return self._report.comparison.leader_after_cutting()

    def _design(self) -> str | None:
        effects = self._report.effects
        if effects is None or effects["p_adjusted"].count() == 0:
            return None
        clear = effects.filter(pl.col("p_adjusted") <= ALPHA).sort(pl.col("difference").abs(), descending=True)
        if clear.is_empty():
            return "No single design choice has a significant effect."
        found = (
            f"{row['a']} beats {row['b']} by {self._figure(abs(row['difference']))} ({row['setting']})"
            for row in clear.iter_rows(named=True)
        )
        return f"Other choices being equal, {listing(found, 4)}."

    def _baselines(self) -> str | None:
        report, frequent = self._report, self._frequent["value"]
        sentences = []
        if frequent is not None and self._leader["value"] is not None:
            sign = report.comparison.measure.sign
            beaten = [
                row["algorithm"]
                for row in self._algorithms
                if row["value"] is not None and sign * row["value"] <= sign * frequent
            ]
            outcome = f"; {listing(beaten, 3)} {'does' if len(beaten) == 1 else 'do'} no better" if beaten else ""
            sentences.append(f"Guessing the most frequent concepts gives {self._figure(frequent)}{outcome}.")
        if report.scored.gold.concept_count is not None:
            accuracy = report.measure("accuracy")
            silent, own = (100 * accuracy.of(report.scored.runs(True)[name]).value for name in (NOTHING, self._name))
            decimals = enough_decimals([silent / 100, own / 100]) - 2
            sentences.append(
                f"Predicting nothing is {silent:.{decimals}f}% accurate, and {self._name} {own:.{decimals}f}%."
            )
        return " ".join(sentences) or None

    def _experts(self) -> str | None:
        level = self._report.human_level
        if level is None:
            return "No text has two experts, so how near this is to the human level is unknown."
        means = level.filter(held_out="all")
        human, own = (means.filter(source=name)["value"].item() for name in ("all", self._name))
        if human is None or own is None:
            return None
        measure = measure_words(self._report.measure(means["measure"][0], means["average"][0]))
        return (
            f"Against the other experts' gold, an expert reaches {measure} {self._figure(human)} on average, "
            f"and {self._name} {self._figure(own)}."
        )

    @property
    def sentences(self) -> list[Sentence]:
        parts = (
            ("How sure", self._certainty(), "comparison"),
            ("Why", self._reason(), "errors"),
            ("Mentions", self._mentions(), "errors"),
            ("Cut-off", self._cut(), "curves"),
            ("Design", self._design(), "comparison"),
            ("Baselines", self._baselines(), "accuracy"),
            ("Experts", self._experts(), "experts"),
        )
        return [Sentence(topic, text, section) for topic, text, section in parts if text]

    @property
    def doubts(self) -> list[str]:
        scored = self._report.scored
        doubts = list(scored.doubts)
        sizes = {entry.name: entry.sizes for entry in (*scored.counter.experts, *scored.algorithms)}
        treatment = "are left out" if scored.protocol.unknown == "ignore" else "count like any other concept"
        consequences = {
            "unknown": f"Ids outside the thesaurus {treatment}",
            "ambiguous": f"Ids that fit several concepts {treatment}",
            "skipped": "A text that an algorithm says nothing of counts as missed",
            "no gold": "Predictions on texts that no expert covers are left out",
            "unscored": "Predictions without a score pass every threshold",
        }
        for finding, consequence in consequences.items():
            rows = self._report.audit.filter(finding=finding).sort("occurrences", descending=True, maintain_order=True)
            whole = "annotations" if finding in ("unknown", "ambiguous") else "texts"
            notable = [
                (name, count)
                for name, count, occurrences in rows.select("source", "count", "occurrences").iter_rows()
                if (occurrences if whole == "annotations" else count) >= _NOTABLE_SHARE * sizes[name][whole]
            ]
            if notable and not (
                finding == "skipped" and scored.protocol.skipped == "ignore" and len(self._algorithms) == 1
            ):
                others = f" (the most of {len(notable)} sources)" if len(notable) > 1 else ""
                doubts.append(f"{consequence}: {notable[0][0]} has {describe_finding(finding, notable[0][1])}{others}.")
        return doubts


def _facts(scored: ScoredStudy) -> list[str]:
    gold = scored.gold
    facts = [plural(len(scored.algorithms), "algorithm"), plural(gold.text_count, "text")]
    noun = "gold mention" if scored.protocol.is_by_mention else "gold annotation"
    facts.append(f"{plural(gold.size, noun)} from {plural(len(scored.counter.experts), 'expert')}")
    if scored.protocol.is_by_mention:
        return [*facts, f"level {scored.protocol.level}, {scored.protocol.match} match"]
    return [*facts, plural(gold.concept_count, "concept") if gold.concept_count else "no thesaurus"]


def _build(report: ReportData) -> Variables:
    verdict = Verdict(report)
    return {
        "facts": _facts(report.scored),
        "verdict": {"headline": verdict.headline, "sentences": verdict.sentences, "doubts": verdict.doubts},
    }


SECTION = Section("verdict", "Verdict", _build)
