"""The datasets of a study file, side by side. Each method only delegates."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Self, Unpack

import polars as pl

from evalgraph.analysis.overview import overview
from evalgraph.errors import InputError
from evalgraph.evaluation import Evaluation
from evalgraph.feedback import about, note, strictly
from evalgraph.options.arguments import checks_arguments
from evalgraph.options.declaration import require_choice, takes
from evalgraph.options.keywords import ProtocolKeywords
from evalgraph.protocol import Protocol
from evalgraph.report.paper import PAPER_STYLES, by_datasets
from evalgraph.study_file.plan import Plan, plan_of
from evalgraph.study_file.running import check, evaluated, read_inputs, tables_of, write, write_report
from evalgraph.workspace import Workspace


@checks_arguments
class Overview:
    """Made by `run`. `evaluations` has each dataset's `Evaluation` by its name."""

    def __init__(self, plan: Plan, evaluations: Mapping[str, Evaluation]) -> None:
        self._plan, self.evaluations = plan, dict(evaluations)

    @classmethod
    @takes(*Protocol.declared())
    def run(
        cls,
        study: str | os.PathLike[str] | None = None,
        *,
        strict: bool = False,
        for_: str | Iterable[str] | None = None,
        **options: Unpack[ProtocolKeywords],
    ) -> Self:
        """Evaluate every dataset, each in the store that the file names, and write the outputs that it names."""
        with strictly(strict), cls._evaluating(plan_of(study, None, {**options, "for_": for_}), is_run=True) as made:
            made._write()
        return made

    @classmethod
    @contextmanager
    def _evaluating(cls, plan: Plan, is_run: bool) -> Iterator[Self]:
        """Evaluate every dataset. Only with `is_run` are their stores changed, and an error rolls all of them back."""
        if not plan.datasets:
            raise InputError(f"{plan.whole.file} has no datasets; use Workspace.run(study=…).")
        for job in (plan.whole, *plan.jobs) if is_run else ():
            check(job)
        evaluations = {}
        with ExitStack() as stack:
            stack.enter_context(strictly(plan.whole.strict))
            for name, job in plan.datasets.items():
                note(f"Dataset {name}:")
                workspace = stack.enter_context(Workspace._at(job.place))
                stack.enter_context((backend := workspace._backend).transaction())
                with strictly(job.strict), about(f"Dataset {name}"):
                    if is_run:  # The outputs wait until every dataset has its figures.
                        evaluations[name] = workspace.run(study=job.without_outputs())
                    else:
                        evaluations[name] = evaluated(backend, job, read_inputs(backend, job), keeps=False)
            yield cls(plan, evaluations)

    def _write(self) -> None:
        whole, jobs = self._plan.whole, self._plan.datasets
        files = tables_of(whole, self)
        for name, job in jobs.items():
            with strictly(job.strict), about(f"Dataset {name}"):
                files |= tables_of(job, self.evaluations[name])
        for name, job in jobs.items():
            with about(f"Dataset {name}"):
                write_report(self.evaluations[name], job)
        if output := whole.report.get("output"):  # Each dataset's report has written its part.
            note(f"Wrote {output}.")
        write(files)

    def ranking(self) -> pl.DataFrame:
        """A row for each algorithm and dataset, by the measure that the file ranks that dataset by."""
        rankings = {}
        for name, evaluation in self.evaluations.items():
            with about(f"Dataset {name}"):
                rankings[name] = evaluation.ranking(baselines=False)
        return overview(rankings)

    def table(
        self,
        *measures: str,
        format: str = "markdown",
        average: str | None = None,
        baselines: bool = False,
        seed: int | None = None,
    ) -> str:
        """Algorithms by datasets in `markdown` or `latex`, by default with the measure that each is ranked by."""
        require_choice("format", format, PAPER_STYLES)
        datasets = {}
        for name, evaluation in self.evaluations.items():
            own = evaluation._ranked_as(seed=seed)
            chosen = measures or [own.rank_by], average or (None if measures else own.average)
            datasets[name] = evaluation._rankings, *chosen, own.seed
        return by_datasets(datasets, baselines, format)
