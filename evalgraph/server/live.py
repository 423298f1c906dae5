"""Cache the figures of the store's current study, under the protocol that is served."""

import gc
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from evalgraph.analysis.errors import Errors
from evalgraph.analysis.ranking import Rankings
from evalgraph.analysis.saved_queries import SavedQuery, conditions_in_words
from evalgraph.analysis.scored_graphs import View, scored_graphs
from evalgraph.errors import InputError
from evalgraph.feedback import quietly
from evalgraph.measures.declaration import Measure
from evalgraph.measures.registry import asked_measure
from evalgraph.options.report import ReportOptions
from evalgraph.protocol import Protocol
from evalgraph.report import render_report
from evalgraph.scoring.scored_study import ScoredStudy, score
from evalgraph.store.engine import Engine
from evalgraph.store.study import Study


@dataclass
class Figures:
    """The figures for one state of the store, each computed when a page first needs it."""

    study: Study
    protocol: Protocol
    options: ReportOptions
    measure: Measure  # what the report ranks by
    _graphs: dict[View, Engine] = field(default_factory=dict)

    @cached_property
    def scored(self) -> ScoredStudy:
        return score(self.study, self.protocol)

    @cached_property
    def cut(self) -> ScoredStudy:
        """The study as the report counts it."""
        return self.scored.cut_by(self.measure)

    @cached_property
    def errors(self) -> Errors:
        return Errors(self.cut, relatives_only=False)

    def graphs(self, view: View) -> Engine:
        if view not in self._graphs:
            self._graphs[view] = scored_graphs(self.cut, view)
        return self._graphs[view]

    @cached_property
    def report(self) -> str:
        return render_report(Rankings(self.scored), self.options, is_served=True)


def _refusal(study: Study, protocol: Protocol) -> str | None:
    try:
        with quietly():
            score(study, protocol)
    except InputError as error:
        return str(error)
    return None


class Live:
    def __init__(self, current_study: Callable[[], Study], protocol: Protocol, options: ReportOptions) -> None:
        self._current_study, self._protocol, self._options = current_study, protocol, options
        self._measure = asked_measure(options.rank_by, options.average, protocol)
        self._lock = threading.Lock()
        self._latest: Figures | None = None

    def check_options(self) -> None:
        """Raise if the options are at fault. A store that cannot be scored yet is still served, since it may grow."""
        study, protocol = self._current_study(), self._protocol
        has_options = protocol.flags(but=Protocol())
        if has_options and (why := _refusal(study, protocol)) and why != _refusal(study, Protocol()):
            raise InputError(why)

    def saved_query(self, name: str) -> SavedQuery:
        return SavedQuery(name, self._protocol, self._measure, self._current_study())

    def scored(self) -> ScoredStudy:
        with self.figures() as figures:
            return figures.scored

    def conditions(self, view: View) -> str:
        return conditions_in_words(self._protocol, self._measure if view.has_algorithms else None)

    @contextmanager
    def figures(self) -> Iterator[Figures]:
        with self._lock:
            study = self._current_study()
            self.let_go_of_earlier(study)
            self._latest = latest = self._latest or Figures(study, self._protocol, self._options, self._measure)
            yield latest

    def let_go_of_earlier(self, study: Study) -> None:
        """Free an older study's figures. They hold reference cycles, so only `gc` releases their memory and index."""
        if (latest := self._latest) is not None and latest.study is not study:
            del latest
            self._latest = None
            gc.collect()
