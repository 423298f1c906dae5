"""The figures of a study under one protocol."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from evalgraph.analysis import figures, thresholds
from evalgraph.analysis.frames import chosen_measures
from evalgraph.errors import InputError
from evalgraph.feedback import warn
from evalgraph.ingest import Request, apply
from evalgraph.protocol import require_choice, require_count
from evalgraph.results import results_of
from evalgraph.store.backend import Backend
from evalgraph.trial import Trial

if TYPE_CHECKING:
    from evalgraph.analysis.comparison import Comparison


def as_tuple(values: str | Iterable[str] | None) -> tuple[str, ...]:
    return () if values is None else (values,) if isinstance(values, str) else tuple(values)


class Evaluation:
    """Made by `Workspace.evaluate`. It keeps the state of the study at that moment.

    Tables are polars data frames with the columns of the command of the same name; null is undefined.
    """

    def __init__(self, trial: Trial, backend: Backend) -> None:
        self._trial, self._backend = trial, backend
        self._comparisons: dict[tuple[str, str, int], Comparison] = {}

    @property
    def protocol(self) -> dict[str, str]:
        """The choices in force, by the name of their option."""
        return self._trial.protocol.settings()

    def counts(self, by: str = "algorithm", *, baselines: bool = False, breakdown: str | None = None) -> pl.DataFrame:
        """TP, FP, FN and TN by `algorithm`, `text` or `concept`."""
        return figures.counts(self._trial, by, baselines, breakdown)

    def counts_query(self, by: str = "algorithm") -> str:
        """One SPARQL query that gives the same counts."""
        require_choice("by", by, figures.COUNT_KEYS)
        return self._trial.counter.query(by, self._trial.algorithms)

    def metrics(
        self,
        *measures: str,
        average: str | None = None,
        intervals: bool = False,
        baselines: bool = False,
        breakdown: str | None = None,
        seed: int = 0,
    ) -> pl.DataFrame:
        """Measures such as `f1` or `ndcg@5`; by default the six rates, F1 and the areas under the curves."""
        return figures.metrics(self._trial, measures, average, intervals, baselines, breakdown, seed)

    def curves(self, bins: int | None = None, *, show: str = "points", baselines: bool = False) -> pl.DataFrame:
        """The PR and ROC `points`, their convex `hull`, `dominance` between them, or `calibration`."""
        require_choice("show", show, ("points", "hull", "dominance", "calibration"))
        require_count("bins", bins)
        if bins and (bins > thresholds.MAX_BINS or show in ("hull", "dominance")):
            raise InputError(f"--bins takes up to {thresholds.MAX_BINS:,} steps, for points or calibration only.")
        runs = self._trial.runs(baselines)
        if show == "calibration":
            return thresholds.calibration(runs, bins or 10)
        if show == "points":
            return thresholds.curves(runs, bins)
        return thresholds.hull(runs) if show == "hull" else thresholds.dominance(runs)

    def cutoffs(self, measure: str = "f1", *, baselines: bool = False) -> pl.DataFrame:
        """The best threshold and k, tuned on the test texts, beside the cross-validated figure."""
        return thresholds.cutoffs(self._trial, self._trial.runs(baselines), measure)

    def costs(self, ratio: float | None = None, *, baselines: bool = False) -> pl.DataFrame:
        """Who wins for each range of cost ratios, or every algorithm's least cost if a miss costs `ratio`."""
        runs = self._trial.runs(baselines)
        return thresholds.cost_ranges(runs) if ratio is None else thresholds.costs_at(runs, ratio)

    def _comparison(self, spelling: str, average: str | None, seed: int) -> "Comparison":
        from evalgraph.analysis.comparison import Comparison  # SciPy is slow to import

        (measure,) = chosen_measures(self._trial, [spelling], average)
        if average not in (None, measure.average):
            warn(f"{measure.name} has no {average} average, so its {measure.average} average is used.")
        key = measure.name, measure.average, seed
        if key not in self._comparisons:
            self._comparisons[key] = Comparison(self._trial, measure, seed)
            self._comparisons[key].explain_gaps()
        return self._comparisons[key]

    def ranking(
        self, rank_by: str = "f1", *, average: str | None = None, baselines: bool = False, seed: int = 0
    ) -> pl.DataFrame:
        """The algorithms, best first, with 95% intervals and the tiers that the data cannot split."""
        comparison = self._comparison(rank_by, average, seed)
        if sentence := comparison.leader_after_cutting():
            warn(sentence)
        measure = comparison.measure
        return comparison.ranking(baselines).with_columns(measure=pl.lit(measure.name), average=pl.lit(measure.average))

    def _settings(self, settings: object, pattern: str | None) -> pl.DataFrame | None:
        from evalgraph.readers.side_tables import read_settings, settings_from_names

        if settings is not None and pattern is not None:
            raise InputError("The settings come from --settings or from --pattern; give one of them.")
        names = [algorithm.name for algorithm in self._trial.algorithms]
        if pattern is not None:
            return settings_from_names(pattern, names)
        return None if settings is None else read_settings(settings, names)

    def compare(
        self,
        *measures: str,
        average: str | None = None,
        settings: object = None,
        pattern: str | None = None,
        baselines: bool = False,
        seed: int = 0,
    ) -> pl.DataFrame:
        """Paired differences between algorithms or, given their settings, between design choices."""
        if len(self._trial.algorithms) < 2 and not baselines:
            raise InputError("A comparison needs two algorithms; add or select another, or use --baselines.")
        choices = self._settings(settings, pattern)
        comparisons = (self._comparison(spelling, average, seed) for spelling in measures or ["f1"])
        return pl.concat(c.pairs(baselines) if choices is None else c.effects(choices) for c in comparisons)

    def errors(
        self,
        show: str = "list",
        *,
        outcome: str | None = None,
        kind: str | Iterable[str] | None = None,
        text: str | Iterable[str] | None = None,
        concept: str | Iterable[str] | None = None,
        baselines: bool = False,
    ) -> pl.DataFrame:
        """Each error (`list`), or a summary: `kinds`, `missed`, `overpredicted`, `confusions`, `branches`."""
        from evalgraph.analysis.mistakes import VIEWS, Filter, Mistakes

        require_choice("show", show, VIEWS)
        if outcome and outcome != {"list": outcome, "kinds": outcome, "missed": "fn", "overpredicted": "fp"}.get(show):
            raise InputError(f"--show {show} needs the errors that --outcome {outcome} drops; leave that out.")
        only = Filter(outcome, as_tuple(kind), as_tuple(text), as_tuple(concept))
        mistakes = Mistakes(self._trial, only, baselines, relatives_only=show != "list")
        if self._trial.concepts.hierarchy is None:
            warn(
                "Without a hierarchy no error can be called broader, narrower or sibling; add a thesaurus with parents."
            )
        view: pl.DataFrame = getattr(mistakes, "listed" if show == "list" else show)()
        return view

    def agreement(self, show: str = "pairs", *, measure: str = "f1", average: str | None = None) -> pl.DataFrame:
        """The experts in `pairs`, the `human-level`, likely `omissions`, or the ranking's `robustness`."""
        from evalgraph.analysis import experts

        require_choice("show", show, experts.VIEWS)
        if show == "omissions":
            return experts.omissions(self._trial)
        averages = [average] if average or show != "pairs" else ["micro", "text"]
        measures = [chosen for kind in averages for chosen in chosen_measures(self._trial, [measure], kind)]
        if show == "pairs":
            return experts.pairs(self._trial, list(dict.fromkeys(measures)))
        return (experts.human_level if show == "human-level" else experts.robustness)(self._trial, measures[0])

    def save(self, *measures: str, average: str | None = None) -> None:
        """Save the counts and these measures, or the usual ones, in the store's results graph."""
        apply(self._backend, Request(results=results_of(self._trial, measures, average)))

    def _live_report(self, rank_by: str = "f1", average: str | None = None, seed: int = 0) -> str:
        from evalgraph.report import ReportOptions, render_report

        return render_report(self._trial, self._comparison(rank_by, average, seed), ReportOptions(served=True))

    def report(
        self,
        output: str | os.PathLike[str] = "report.html",
        *,
        rank_by: str = "f1",
        average: str | None = None,
        settings: object = None,
        pattern: str | None = None,
        figures: str | os.PathLike[str] | None = None,
        figure_format: str | Iterable[str] = "svg",
        templates: str | os.PathLike[str] | None = None,
        words: bool = True,
        title: str | None = None,
        seed: int = 0,
    ) -> Path:
        """Write the HTML report, and with `figures` its charts as files. Returns the report's path."""
        with ThreadPoolExecutor(1) as pool:
            # The store loads and counts outside Python, which leaves this thread free for the slow preparations.
            counting = pool.submit(self._trial.counts, "text")
            from evalgraph.report import ReportOptions, write_report

            self._trial.concepts.prepare()
            counting.result()

        options = ReportOptions(
            title=title,
            settings=self._settings(settings, pattern),
            words=words,
            templates=Path(templates) if templates else None,
            figures=Path(figures) if figures else None,
            figure_formats=as_tuple(figure_format),
        )
        write_report(Path(output), self._trial, self._comparison(rank_by, average, seed), options)
        return Path(output)
