"""The saved queries under a protocol: which graphs each is asked on, and which options can change its answer."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import polars as pl
from pyoxigraph import Literal

from evalgraph.analysis.frames import chosen_measures
from evalgraph.analysis.scored_graphs import View, scored_graphs
from evalgraph.errors import InputError
from evalgraph.feedback import note, warn
from evalgraph.measures.declaration import Measure
from evalgraph.measures.registry import asked_measure
from evalgraph.options.report import ReportOptions, report_options
from evalgraph.protocol import GOLD_RULES, Protocol
from evalgraph.scoring.scored_study import ScoredStudy, score
from evalgraph.store.answers import run_query, variables_of
from evalgraph.store.calls import warning_for_own_query
from evalgraph.store.queries import query_text, render_query, saved_name
from evalgraph.store.study import Study

if TYPE_CHECKING:
    import rdflib

# The other saved queries describe the store, which no protocol changes.
VIEWS = {
    "confident-false-positives": View.OUTCOMES,
    "counts-by-text": View.OUTCOMES,
    "expert-disagreements": View.EXPERTS,
    "found-by-one": View.OUTCOMES,
    "frequent-gold-concepts": View.GOLD,
    "hardest-texts": View.OUTCOMES,
    "likely-omissions": View.OMISSIONS,
    "missed-by-all": View.OUTCOMES,
    "ranking": View.OUTCOMES,
    "too-broad": View.OUTCOMES,
}
_ABOUT_TEXTS = {"where", "tune_on", "skipped", "failed"}
_ABOUT_ANNOTATIONS = {"level", "unlinked", "within", "roll_up", "min_grade", "unknown", "convention"}
_ABOUT_PREDICTIONS = {"match", "slack", "several", "spanless", "exclude", "threshold", "top", "tune", "algorithms"}


def _parts(query: str) -> dict[str, str]:
    return dict(zip(("head", "select", "order"), re.split(r"\n(?=SELECT |ORDER BY )", query.rstrip()), strict=True))


def _about_mentions(query: str) -> str:
    """Rewrite a saved query for graphs in which mentions stand in the place of concepts."""
    columns = [f"?{name}" for name in variables_of(query)]
    return render_query("mentions", **_parts(re.sub(r"\?concept\b", "?mention", query)), columns=columns)


def _ranked_by(measure: Measure, scored: ScoredStudy, query: str) -> str:
    """Rewrite the query `ranking` so that it has the report's order, and so cannot name another winner."""
    from evalgraph.analysis.comparison import Comparison  # SciPy is slow to import

    standings = [
        (rank or "UNDEF", Literal(name), "UNDEF" if math.isnan(value) else Literal(float(value)))
        for rank, name, value in Comparison(scored, measure, seed=0).standings
    ]
    return render_query("ranked", **_parts(query), measure=Literal(str(measure)), standings=standings)


@dataclass(frozen=True)
class SavedQuery:
    name: str
    protocol: Protocol
    measure: Measure  # what the ranking goes by
    study: Study

    @property
    def _as_saved(self) -> str:
        return query_text(f"{self.name}.rq")

    @property
    def _is_cut(self) -> bool:
        return self.measure.cuts and self.name in VIEWS and VIEWS[self.name].has_algorithms

    @property
    def _is_reordered(self) -> bool:
        measure = self.measure
        is_f_beta = measure.declared.name in ("fβ", "cv_fβ", "cv_top_fβ")
        return self.name == "ranking" and not (is_f_beta and (measure.beta, measure.average) == (1, "micro"))

    @property
    def view(self) -> View | None:
        """Return the scored graphs that it is asked on, or None for the store's own."""
        # The store's graphs show a failed text as empty, whereas scoring asks what is to become of it.
        has_failures = any(entry.sizes.get("failedTexts") for entry in self.study.catalog.entries)
        is_scored = self._is_cut or self._is_reordered or has_failures or self.protocol.flags(but=Protocol())
        return VIEWS.get(self.name) if is_scored else None

    def text(self, scored: Callable[[], ScoredStudy]) -> str:
        """Return the SPARQL for those graphs, or raise if the question has no meaning at this level."""
        level, query = self.protocol.level, self._as_saved
        if self._is_reordered:
            return _ranked_by(self.measure, scored(), query)
        if self.view is View.GOLD:
            level.require(f"The query {self.name}", "concepts")
        elif self.view and level.has_spans and "concept" in variables_of(query):
            if "skos:broader" in query:
                level.require(f"The query {self.name}", "sets")
            return _about_mentions(query)
        return query

    @property
    def options(self) -> set[str]:
        """Return the names of the options that can change the answer."""
        if not (view := VIEWS.get(self.name)):
            return set()
        protocol, has_gold = self.protocol, view is not View.EXPERTS
        depending = {
            "gold": has_gold or protocol.gold not in GOLD_RULES,  # One expert's gold has only that expert's texts.
            "judged": has_gold,
            "algorithms": protocol.algorithms_choose_texts,
            "root": protocol.roll_up is not None,  # It decides the depths.
            "concept_count": "tn" in variables_of(self._as_saved),
            "rank_by": self._is_cut or self.name == "ranking",
            "average": self.name == "ranking",
        }
        about_predictions = _ABOUT_PREDICTIONS if view.has_algorithms else set()
        return _ABOUT_TEXTS | _ABOUT_ANNOTATIONS | about_predictions | set(filter(depending.get, depending))


def conditions_in_words(protocol: Protocol, cut_by: Measure | None) -> str:
    cut = f" Only the predictions that {cut_by.name} counts are kept." if cut_by and cut_by.cuts else ""
    return f"Protocol: {protocol}.{cut}"


def _refuse_idle_options(saved: SavedQuery | None, options: Mapping[str, Any]) -> None:
    obeyed = saved.options if saved else set()
    for option in (*Protocol.declared(), *report_options("rank_by", "average")):
        value, flag = options.get(option.name), option.on_command_line
        if value is None or option.name in obeyed:
            continue
        if not saved:
            raise InputError(
                f"{flag} is for saved queries, and a query of your own runs on the store's own graphs; leave it out. "
                "`counts --show-query` prints the SPARQL for a protocol."
            )
        if option.name == "rank_by" and "top" in obeyed:
            raise InputError(
                f"The query {saved.name} takes only the cut of --rank-by, and {saved.measure.name} makes none; "
                "leave it out."
            )
        raise InputError(f"{flag} cannot change the answer of the query {saved.name}; leave it out.")


def answer_query(study: Study, query: str, options: Mapping[str, Any]) -> "pl.DataFrame | bool | rdflib.Graph":
    """Answer a user's query on the store's own graphs, or a saved one under the protocol in `options`."""
    if not (name := saved_name(query)):
        _refuse_idle_options(None, options)
        if warning := warning_for_own_query(study):
            warn(warning)
        return run_query(study.engine, query)
    protocol, ranking = Protocol.among(options), ReportOptions.among(options)
    saved = SavedQuery(name, protocol, asked_measure(ranking.rank_by, ranking.average, protocol), study)
    _refuse_idle_options(saved, options)
    if not saved.view:
        return run_query(study.engine, query)
    scored = cache(lambda: score(study, protocol))
    query = saved.text(scored)
    (measure,) = chosen_measures(scored(), [ranking.rank_by], ranking.average)
    answer = run_query(scored_graphs(scored().cut_by(measure), saved.view), query)
    note(conditions_in_words(protocol, measure))
    return answer
