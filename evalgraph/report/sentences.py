"""The report's opening sentences, each computed from the data and at the cut of the ranking.

People quote them one by one, so each names the algorithm and the measure that it speaks of.
"""

from dataclasses import dataclass
from typing import Any

import polars as pl

from evalgraph.analysis.methods import measure_words
from evalgraph.feedback import listing, plural
from evalgraph.measures.baselines import FREQUENT, NOTHING
from evalgraph.measures.error_kinds import RELATIVES
from evalgraph.measures.resampling import ALPHA
from evalgraph.output.tables import usual_decimals
from evalgraph.protocol import Protocol
from evalgraph.report.data import STEPS, ReportData
from evalgraph.report.plain_changes import in_words
from evalgraph.report.plain_measures import meaning_of
from evalgraph.report.tables import enough_decimals, interval_text


@dataclass(frozen=True)
class Sentence:
    topic: str
    text: str
    section: str  # the anchor of its evidence


def _more_or_fewer(difference: float, noun: str) -> str:
    amount = f"{abs(difference):,.1f}".removesuffix(".0")
    return (
        f"as many {noun}s"
        if amount == "0"
        else f"{amount} {'more' if difference > 0 else 'fewer'} {noun}{'s' * (amount != '1')}"
    )


def _percent(share: float) -> str:
    """Format a share, without rounding it to 0% or 100%."""
    return "under 1%" if 0 < share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def _opening(words: str, rest: str) -> str:
    return f"{words[0].upper()}{words[1:]}, {rest}" if words else rest


class Verdict:
    def __init__(self, report: ReportData) -> None:
        self._report, self._scored, self._ranked_by = report, report.scored, report.comparison.measure
        self._measure = measure_words(self._ranked_by)
        rows = {row["algorithm"]: row for row in report.ranking.iter_rows(named=True)}
        self._algorithms: list[dict[str, Any]] = [rows[name] for name in report.series]
        self._frequent, self._leader = rows.get(FREQUENT, {"value": None}), self._algorithms[0]
        self._name: str = self._leader["algorithm"]
        self._first = [row["algorithm"] for row in self._algorithms if row["rank"] == 1]
        self._decimals = usual_decimals(row["value"] for row in self._algorithms)

    def _figure(self, value: float) -> str:
        return f"{value:.{self._decimals}f}"

    @property
    def headline(self) -> str:
        leader = self._leader
        if leader["value"] is None:
            return f"No ranking is possible: {self._measure} is undefined on these data."
        figure = f"{self._measure} {self._figure(leader['value'])}"
        if len(self._first) > 1:  # their intervals need not be equal
            return f"{listing(self._first, 4)} share the lead, with {figure}."
        details = []
        if leader.get("sd") is not None:
            details.append(f"mean of {leader['repeats']} repeats, SD {self._figure(leader['sd'])}")
        if leader["low"] is not None:
            details.append(f"95% interval {interval_text(leader['low'], leader['high'], self._decimals)}")
        figure += f" ({'; '.join(details)})" * bool(details)
        if (coverage := self._scored.coverage).thin:
            figure += f", and covers {coverage.of_one(self._name)}"
        return f"{self._name} {'leads, with' if len(self._algorithms) > 1 else 'reaches'} {figure}."

    @property
    def meaning(self) -> str:
        return f"That score {meaning_of(self._ranked_by)}" if self._first else ""

    def _choices(self) -> str | None:
        protocol = self._scored.protocol
        flags = protocol.flags(but=Protocol()) + [f"--seed {self._report.comparison.seed}"] * bool(
            self._report.comparison.seed
        )
        if not flags:
            return None
        text = f"These figures are under {' '.join(flags)}."
        tuned = (
            self._leader.get(protocol.tune or "")
            if self._report.repeats[self._name][0] in self._scored.setup.tuned
            else None
        )
        if protocol.tune_on:
            text += f" Cuts were tuned on {plural(self._scored.tuning_texts, 'other text')}"
            text += "." if tuned is None else f", which gave {self._name} {protocol.tune} {tuned}."
        elif protocol.tuned_cut and self._scored.setup.tuned:
            text += " Each threshold was chosen on these same texts, which flatters a scored algorithm."
        return text

    def _cut(self) -> str | None:
        words = self._report.cut_words
        return (
            f"Every count here is of the predictions {words}. Only curves, cuts and costs use all." if words else None
        )

    def _certainty(self) -> str | None:
        if len(self._algorithms) < 2 or not self._first:
            return None
        if not self._report.is_tested:
            why = (
                "One text allows no test"
                if self._scored.gold.text_count < 2
                else f"There is no test for {self._measure}"
            )
            return f"{why}, so it is not known whether the order of the algorithms is more than chance."
        others = [row for row in self._algorithms if row["algorithm"] not in self._first and row["tier"]]
        close = [row["algorithm"] for row in others if row["tier"] == 1]
        behind = [row["algorithm"] for row in others if row["tier"] > 1]
        evidence = plural(self._scored.gold.text_count, "text") + self._scored.repeats.words(" and the repeats")
        sentences = [f"These {evidence} cannot tell {self._name} from {listing(close, 5)}."] * bool(close)
        if behind:
            rest = "every other algorithm" if len(behind) == len(self._algorithms) - 1 else f"the other {len(behind)}"
            ahead = f"{self._name} is significantly ahead of {rest if len(behind) > 1 else behind[0]}."
            sentences.append(ahead if close else f"On these {evidence}, {ahead}")
        return " ".join(filter(None, [*sentences, self._report.comparison.limit_in_words])) or None

    def _counted(self) -> str:
        """Return a phrase that says which predictions the counts cover, if the measure does not make that plain."""
        measure, protocol = self._ranked_by, self._scored.protocol
        is_cut = protocol.threshold or protocol.top or protocol.tuned_cut
        whole = "" if measure.declared.takes_sets else "with all its predictions" + " that pass the cut" * bool(is_cut)
        parts = ["pooled over texts" * (measure.average != "micro"), self._report.cut_words or whole]
        return " and ".join(filter(None, parts))

    def _reason(self) -> str | None:
        leader = self._leader
        if not self._first or leader["recall"] is None:
            return None
        items = self._scored.level.words.items
        if leader["precision"] is None:
            return _opening(self._counted(), f"{self._name} picks nothing, so it finds none of the gold's {items}.")
        text = _opening(
            self._counted(),
            f"{self._name} finds {_percent(leader['recall'])} of the gold's {items}, "
            f"and {_percent(leader['precision'])} of its picks are right.",
        )
        if len(self._algorithms) > 1:
            second = self._algorithms[1]
            hits = _more_or_fewer(leader["tp"] - second["tp"], "hit")
            alarms = _more_or_fewer(leader["fp"] - second["fp"], "false alarm")
            means = self._scored.repeats.words(", on average over repeats")
            text += f" Beside {second['algorithm']} it has {hits} and {alarms}{means}."
        kinds = self._report.leaders_errors.filter(outcome="fp")["kind"]
        near = int(kinds.is_in(RELATIVES).sum()) / max(kinds.len(), 1)
        return text + (
            f" Of its false alarms, {_percent(near)} are relatives of a gold concept." if near >= 0.01 else ""
        )

    def _mentions(self) -> str | None:
        scored = self._scored
        if scored.places.ignores_spans_of(scored.setup.sources):
            return "These figures are by text. Every source has spans, so --level mention can score those too."
        if not self._first or self._report.leaders_errors.is_empty():
            return None
        kinds = self._report.leaders_errors["kind"]
        shares = {step: _percent(int(kinds.is_in(own).sum()) / kinds.len()) for step, own in STEPS.items()}
        cut = f" {self._report.cut_words}" * self._ranked_by.cuts
        return scored.level.words.steps.format(who=self._name + cut, **shares)

    def _branches(self) -> str | None:
        found, sentences = self._report.branch_findings, []
        if weakest := found.weakest:
            sentences.append(
                f"{self._name} is weakest in {weakest.branch.name}, with micro F1 {weakest.f1:.3f} against "
                f"{weakest.against:.3f} overall."
            )
        if found.better:
            leads = (
                f"{one.algorithm} in {one.branch.name} ({one.f1:.3f} against {one.against:.3f})" for one in found.better
            )
            verb = "are" if len(found.better) > 1 else "is"
            sentences.append(f"Better than {self._name} by micro F1 {verb} {listing(leads, 4)}.")
        correction = f"That holds after correcting for {found.tested:,} branches."
        return " ".join([*sentences, correction]) if sentences and self._first else None

    def _next(self) -> str | None:
        if (advice := self._report.advice).obstacle or not advice.changes:
            return None
        if not (best := advice.best):
            return f"No change that needs no retraining is shown to help {self._name}, of {len(advice.changes)} tried."
        words, digits = in_words(best.recipe, self._name, self._scored.level.place), self._decimals
        return (
            f"Without retraining, {self._name} gains most by {words}: on held-out texts, "
            f"{self._measure} goes from {self._figure(best.before)} to {self._figure(best.after)} "
            f"(95% interval of the gain {interval_text(best.low, best.high, digits)})."
        )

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

    def _guessing(self) -> str | None:
        frequent, sign = self._frequent["value"], self._ranked_by.sign
        if frequent is None or not self._first:
            return None
        beaten = [
            row["algorithm"]
            for row in self._algorithms
            if row["value"] is not None and sign * round(row["value"] - frequent, 12) <= 0
        ]
        text = f"Guessing the most frequent concepts gives {self._measure} {self._figure(frequent)}"
        text += f"; {listing(beaten, 3)} {'does' if len(beaten) == 1 else 'do'} no better." if beaten else "."
        p = self._report.comparison.baseline_pairs.filter(a=self._name, b=FREQUENT)["p_adjusted"].item()
        if p is None or self._name in beaten:
            return text
        return f"{text} {self._name} is {'significantly' if p <= ALPHA else 'not significantly'} ahead of that."

    def _accuracy(self) -> str | None:
        report = self._report
        if self._scored.gold.concept_count is None or not self._first:
            return None
        accuracy = report.measure("accuracy")
        silent = accuracy.of(self._scored.baselines[NOTHING]).value
        own = report.repeats.figure(self._name, lambda run: accuracy.of(report.runs[run])).value
        decimals, cut = enough_decimals([silent, own]) - 2, f" {report.cut_words}" * self._ranked_by.cuts
        return f"Predicting nothing is {silent:.{decimals}%} accurate, and {self._name} {own:.{decimals}%}{cut}."

    def _experts(self) -> str | None:
        level = self._report.human_level
        if level is None:
            return "No text has two experts, so how near this is to the human level is unknown."
        means = level.filter(held_out="all")
        human, own = (means.filter(source=name)["value"].item() for name in ("all", self._name))
        if human is None or own is None or not self._first:
            return None
        measure = self._report.measure(means["measure"][0], means["average"][0])
        decimals, cut = usual_decimals([human, own]), f" {self._report.cut_words}" * self._ranked_by.cuts
        text = (
            f"Against the other experts' gold, an expert reaches {measure_words(measure)} {human:.{decimals}f} "
            f"on average, and {self._name} {own:.{decimals}f}{cut}."
        )
        text += " Both are without the judgements." * self._scored.protocol.judged
        if measure.declared is not self._ranked_by.declared:
            text += f" This is not {self._measure}, which is not computed for experts."
        return text

    @property
    def sentences(self) -> list[Sentence]:
        parts = (
            ("Protocol", self._choices(), "method"),
            ("Counted", self._cut(), "curves"),
            ("Left out", (unlinked := self._scored.unlinked_in_words) and f"{unlinked}.", "method"),
            ("How sure", " ".join(filter(None, (self._certainty(), self._scored.coverage.in_words))), "comparison"),
            ("Why", self._reason(), "errors"),
            ("Mentions", self._mentions(), "errors"),
            ("Where", self._branches(), "tree"),
            ("Cut-off", self._report.comparison.leader_after_cutting(), "curves"),
            ("Next", self._next(), "advice"),
            ("Design", self._design(), "comparison"),
            ("Baselines", " ".join(filter(None, (self._guessing(), self._accuracy()))), "accuracy"),
            ("Experts", self._experts(), "experts"),
        )
        return [Sentence(topic, text, section) for topic, text, section in parts if text]
