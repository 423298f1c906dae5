"""One printed page in plain words, for someone who knows neither the measures nor evalgraph's options."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from evalgraph.analysis.methods import regrouping_in_words
from evalgraph.feedback import listing, plural
from evalgraph.measures.error_kinds import RELATIVES
from evalgraph.measures.resampling import ALPHA
from evalgraph.output.tables import usual_decimals
from evalgraph.report.data import STEPS, ReportData
from evalgraph.report.plain_changes import in_words
from evalgraph.report.plain_measures import meaning_of

_MOST_ALGORITHMS = 8
_MOST_CONCEPTS = 4
_LONGEST_NAME = 40


@dataclass(frozen=True)
class Row:
    """An algorithm in the picture. `width`, `low` and `high` are in percent of the bar's room."""

    name: str
    score: str
    width: float
    low: float | None
    high: float | None
    is_in_front: bool


def _short(name: str) -> str:
    """Cut a long name in the middle, since variants of one algorithm often differ only at the end."""
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME // 2]}…{name[1 - _LONGEST_NAME // 2 :]}"


def _in_100(share: float) -> str:
    """Round a share to a count in 100, but never to none or all unless it is."""
    return "fewer than 1" if 0 < share < 0.005 else "more than 99" if 0.995 <= share < 1 else f"{100 * share:,.0f}"


class Brief:
    def __init__(self, report: ReportData) -> None:
        self._report, self._scored, self._measure = report, report.scored, report.comparison.measure
        ranked = report.ranking.filter(pl.col("algorithm").is_in(list(report.series)))
        self._rows: list[dict[str, Any]] = ranked.drop_nulls("value").to_dicts()
        self._leader = ranked.row(0, named=True)
        self._name, self._items = _short(self._leader["algorithm"]), self._scored.level.words.items
        self._first = [row["algorithm"] for row in self._rows if row["rank"] == 1]
        self._decimals = usual_decimals(ranked["value"])

    @property
    def setting(self) -> str:
        scored = self._scored
        return (
            f"The task is to {scored.level.words.task}. "
            f"We compared {plural(len(scored.repeats), 'algorithm')} with what "
            f"{plural(len(scored.setup.experts), 'expert')} chose for {plural(scored.gold.text_count, 'text')}."
        )

    @property
    def headline(self) -> str:
        if not self._first:
            return "These data are not enough to say which algorithm is best."
        if len(self._first) > 1:
            return f"{listing(map(_short, self._first), 3)} come equally close to the experts."
        if len(self._report.series) == 1:
            return f"{self._name} scores {self._leader['value']:.{self._decimals}f} against the experts."
        return f"{self._name} comes closest to the experts."

    @property
    def certainty(self) -> str:
        others = [row for row in self._rows if row["algorithm"] not in self._first]
        if not others:
            return ""
        if not self._report.is_tested:
            return "We could not test whether the order of the algorithms is more than chance."
        close = [_short(row["algorithm"]) for row in others if row["tier"] == 1]
        behind = [_short(row["algorithm"]) for row in others if (row["tier"] or 0) > 1]
        rest = f"the other {len(behind)}" if len(behind) > 2 else listing(behind)
        lead = "Their lead" if len(self._first) > 1 else "Its lead"
        sentences = [f"{lead} over {listing(close, 4)} could be chance, so more texts might change the order."]
        sentences = sentences * bool(close) + [f"{lead} over {rest} is too large to be chance."] * bool(behind)
        return " ".join(sentences)

    @property
    def picture(self) -> list[Row]:
        shown = self._rows[:_MOST_ALGORITHMS]
        room = max([1.0, *(row["high"] or row["value"] for row in shown)])

        def percent(value: float | None) -> float | None:
            return None if value is None else round(100 * max(value, 0) / room, 1)

        return [
            Row(
                _short(row["algorithm"]),
                f"{row['value']:.{self._decimals}f}",
                percent(row["value"]) or 0,
                percent(row["low"]),
                percent(row["high"]),
                1 in (row["rank"], row["tier"]),
            )
            for row in shown
        ]

    @property
    def caption(self) -> str:
        sentences = [f"The score {meaning_of(self._measure)}"]
        if self._leader["low"] is not None:
            sentences.append("The black line shows how far it might move on other texts like these.")
        if any(row.is_in_front for row in self.picture[len(self._first) :]):
            sentences.append("The blue ones cannot be told from the best.")
        if len(self._rows) > _MOST_ALGORITHMS:
            sentences.append(f"These are the best {_MOST_ALGORITHMS} of {len(self._rows):,}.")
        return " ".join(sentences)

    @property
    def findings(self) -> str:
        leader = self._leader
        if leader["recall"] is None:
            return ""
        found = f"Of 100 {self._items} that the experts chose, {self._name} finds {_in_100(leader['recall'])}."
        if leader["precision"] is None:
            return f"{found} It picks nothing at all."
        return f"{found} Of 100 that it picks, the experts also chose {_in_100(leader['precision'])}."

    @property
    def kinds_of_error(self) -> str:
        errors = self._report.leaders_errors
        if errors.is_empty():
            return f"{self._name} makes no error on these texts."
        if self._scored.level.has_spans:
            finding = int(errors["kind"].is_in(STEPS["finding"]).sum()) / errors.height
            linking = ", and in the rest it names a wrong concept" * (finding < 1)
            return f"In {_in_100(finding)} of 100 errors it misses a passage or marks a wrong one{linking}."
        alarms = errors.filter(outcome="fp")["kind"]
        if self._scored.concepts.hierarchy is None or alarms.is_empty():
            return ""
        near = _in_100(int(alarms.is_in(RELATIVES).sum()) / alarms.len())
        return f"Of 100 wrong picks, {near} are near a right concept: more general, more specific, or a neighbour."

    @property
    def commonest_errors(self) -> dict[str, list[tuple[str, str]]]:
        """Return a list of concepts for each heading. If no error recurs, they are only examples."""
        lists = {}
        for outcome, verb in (("fn", "missed"), ("fp", "picked wrongly")):
            if concepts := self._commonest(outcome):
                is_rare = concepts[0][1] == "once"
                lists[f"Some that it {verb}; none recurs" if is_rare else f"Most often {verb}"] = concepts
        return lists

    def _commonest(self, outcome: str) -> list[tuple[str, str]]:
        """Return the named concepts that the leader most often misses or wrongly picks, each with how often."""
        counts = self._report.leaders_errors.filter(outcome=outcome).group_by("concept").len()
        worst = counts.sort("len", "concept", descending=[True, False]).head(_MOST_CONCEPTS)
        names = self._scored.concepts.described[worst["concept"]].select(pl.coalesce("label", "code")).to_series()
        means = (round(total / len(self._report.repeats[self._leader["algorithm"]]), 1) for total in worst["len"])
        times = ("once" if mean == 1 else f"{mean:,.1f}".removesuffix(".0") + " times" for mean in means)
        return [(_short(name), often) for name, often in zip(names, times, strict=True) if name is not None]

    @property
    def human_level(self) -> str:
        level = self._report.human_level
        if level is None:
            return "No text was tagged by two experts, so we do not know how well experts agree with each other."
        means = level.filter(held_out="all")
        human, own = (means.filter(source=name)["value"].item() for name in ("all", self._leader["algorithm"]))
        if human is None or own is None:
            return "The experts share too few texts to say how well they agree with each other."
        used, decimals = self._report.measure(means["measure"][0], means["average"][0]), usual_decimals([human, own])
        other = f" This is another score than above: it {meaning_of(used)}" * (
            meaning_of(used) != meaning_of(self._measure)
        )
        return (
            f"Experts also differ from each other, so each was scored against the others. They reach "
            f"{human:.{decimals}f} on average. In that same test, {self._name} reaches {own:.{decimals}f}.{other}"
        )

    @property
    def design(self) -> str:
        effects = self._report.effects
        if effects is None or not effects["p_adjusted"].count():
            return ""
        clear = effects.filter(pl.col("p_adjusted") <= ALPHA).sort(pl.col("difference").abs(), descending=True)
        found = (f"{a} works better than {b} ({setting})" for a, b, setting in clear["a", "b", "setting"].iter_rows())
        if clear.is_empty():
            return "No single choice in the algorithms' design makes a clear difference."
        return f"Other things being equal, {listing(found, 3)}."

    @property
    def next_step(self) -> str:
        if (advice := self._report.advice).obstacle or not advice.changes:
            return ""
        if not (best := advice.best):
            return f"We tried simple changes that need no retraining, and none clearly improves {self._name}."
        recipe = replace(best.recipe, members=tuple(map(_short, best.recipe.members)))
        words, digits = in_words(recipe, self._name, self._scored.level.place, with_scores=False), self._decimals
        rise = f"from {best.before:.{digits}f} to {best.after:.{digits}f}"
        return f"Without retraining, the score of {self._name} goes {rise} by {words}."

    @property
    def limits(self) -> list[str]:
        """Return a sentence for each thing that narrows what the figures are about."""
        scored, protocol = self._report.uncut, self._scored.protocol
        unlinked, mentions = scored.unlinked
        top, coverage = self._measure.k or protocol.top.general, scored.coverage
        has_other_cuts = protocol.threshold or protocol.top.named or scored.setup.tuned or self._measure.declared.cut
        sentences = {
            "Only a part of the texts counts.": scored.gold.text_count < scored.audit.gold_texts.height,
            f"Only {listing(map(_short, protocol.within), 3)} and the concepts below count.": protocol.within,
            **dict.fromkeys(regrouping_in_words(scored), True),
            "Only the concepts that the experts rated highly enough count.": protocol.min_grade,
            "The experts' choice was corrected by later judgements.": protocol.judged,
            f"On each {scored.level.place}, only an algorithm's top {top} count{'s' * (top == 1)}.": top,
            "Picks that an algorithm is less sure of are dropped.": has_other_cuts,
            "That cut was chosen on these same texts, which flatters.": scored.setup.tuned and not protocol.tune_on,
            "A passage counts as found even if its ends differ from the experts'.": protocol.pairs_spans,
            scored.level.words.limit: scored.level.words.limit,
            f"{unlinked:,} of the experts' {mentions:,} passages have no concept, and are left out.": unlinked,
            f"{listing(map(_short, coverage.thin), 3)} answered for fewer texts than others did.": coverage.thin,
            scored.gaps_in_words: scored.gaps_in_words,
            "An algorithm that was run several times has the mean of its runs.": scored.repeats.exist,
            "The full report has cautions about these data.": scored.caveats.warnings,
        }
        return [sentence for sentence, applies in sentences.items() if applies]
