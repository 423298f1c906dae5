"""Run a job: change the store, and write the output files."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from evalgraph.analysis.ranking import for_printing
from evalgraph.analysis.saved import results_of
from evalgraph.errors import InputError
from evalgraph.evaluation import Evaluation
from evalgraph.feedback import note, strictly
from evalgraph.ingest.planner import apply
from evalgraph.ingest.request import Request
from evalgraph.ingest.whole_study import beside_store, inputs_spelt_out, into_store, read_study
from evalgraph.measures.registry import asked_measure
from evalgraph.options.declaration import as_tuple
from evalgraph.options.reading import ReadingOptions
from evalgraph.options.report import ReportOptions
from evalgraph.output.files import write_text
from evalgraph.output.kinds import PAPER_TABLE, REPORT, STUDY_FILE, Kind
from evalgraph.output.tables import print_table
from evalgraph.protocol import PLACE, Argument, Protocol
from evalgraph.readers.inputs import expand
from evalgraph.scoring.checks import questions_of_scoring, refuse_unscorable
from evalgraph.scoring.scored_study import score
from evalgraph.store.interface import Backend
from evalgraph.store.protection import refuse_overwriting
from evalgraph.store.results import still_holding
from evalgraph.study_file.job import PAGE_KEYS, RANKING_KEYS, Job, picked
from evalgraph.study_file.stale_answers import refuse_stale_answers
from evalgraph.study_file.writing import study_text

Files = dict[Path, str]  # each output's text, held back until every other step has succeeded


def outputs_of(job: Job, write_study: Path | None = None) -> list[tuple[Path, Kind]]:
    outputs = [(job.report.get("output"), REPORT), *((one["output"], PAPER_TABLE) for one in job.tables)]
    return [(Path(path), kind) for path, kind in (*outputs, (write_study, STUDY_FILE)) if path is not None]


def protect(job: Job, write_study: Path | None = None) -> None:
    """Raise if an output would overwrite data or another output. Call this before any input is read."""
    outputs = outputs_of(job, write_study)
    for path, kind in outputs:
        refuse_overwriting(path, kind, bool(job.report.get("force")), inputs=[job.file])
    paths = [path.resolve() for path, _ in outputs]
    if twice := [path for path in paths if paths.count(path) > 1]:
        raise InputError(f"Two outputs would be written to {twice[0].name}; give each its own file.")


def read_inputs(backend: Backend, job: Job) -> Request:
    protocol = Protocol(**job.protocol)
    for path in (path for one in job.inputs if one.annotating for path in expand(one.given)):
        if not Path(str(path)).exists():
            raise InputError(f"{path} is not written yet, and only `annotate` calls an annotator; run that first.")
    request = read_study(backend, job.inputs, ReadingOptions(**job.reading), protocol, job.listing)
    refuse_stale_answers(job, request)
    check, questions = partial(refuse_unscorable, protocol=protocol), partial(questions_of_scoring, protocol=protocol)
    return replace(request, check=check, later_questions=questions)


def evaluated(backend: Backend, job: Job, request: Request, keeps: bool) -> Evaluation:
    """With `keeps`, the inputs go into the store. Otherwise the store is only read."""
    study = (into_store if keeps else beside_store)(backend, request)
    # A later report takes what describes the study. If the job writes none, it takes the page's other options too.
    later = ("words", "title", "settings", "pattern") if job.report.get("output") else PAGE_KEYS
    options = ReportOptions(**picked(job.report, (*RANKING_KEYS, "baselines", *later)))
    evaluation = Evaluation(score(study, Protocol(**job.protocol)), backend, options, job.overview)
    if job.file:
        places = {"--study": job.file, "--dataset": job.dataset}.items()
        evaluation._arguments = [one for one in evaluation._arguments if not one.stands_for_data]
        evaluation._arguments += (Argument(PLACE, (flag, str(value))) for flag, value in places if value)
    evaluation._note_protocol()
    return evaluation


def _save(backend: Backend, results: pl.DataFrame) -> None:
    """Save the results, unless the store holds more than the job names and would therefore give other figures."""
    if still_holding(results, backend.study().catalog).height == results.height:
        apply(backend, Request(results=results))
    else:
        note("The results are not saved, since the store as a whole gives other figures.")


def run(backend: Backend, job: Job, write_study: Path | None, printed_as: str | None) -> Evaluation:
    """Do the whole job. Checks that need no input come first, and files are written last."""
    protect(job, write_study)
    options = ReportOptions(**job.report)
    asked_measure(options.rank_by, options.average, Protocol(**job.protocol))
    with strictly(job.strict):
        request = read_inputs(backend, job)
        with backend.transaction():
            evaluation = evaluated(backend, job, request, keeps=True)
            scored = evaluation._scored
            files = (
                {write_study: study_text(write_study, job, inputs_spelt_out(request, scored.study))}
                if write_study
                else {}
            )
            del request  # It holds every source's rows.
            _save(backend, results_of(scored, (), None))
            ranking = evaluation.ranking() if printed_as else None
            write_outputs(evaluation, job, files)
            if ranking is not None:
                print_table(for_printing(ranking, printed_as), printed_as)
    return evaluation


def tables_of(job: Job, table: Callable[..., str]) -> Files:
    """Render the job's tables for a paper. `table` is `Evaluation.table` or `Overview.table`."""
    files = {}
    for own in job.tables:
        output, options = Path(own["output"]), picked(job.report, ("seed",)) | picked(own, ("average", "baselines"))
        style = "latex" if output.suffix.lower() == ".tex" else "markdown"
        files[output] = table(*as_tuple(own.get("measures")), format=style, **options)
    return files


def write(files: Files) -> None:
    for path, text in files.items():
        write_text(path, text)
        note(f"Wrote {path}.")


def write_outputs(evaluation: Evaluation, job: Job, further: Files) -> None:
    tables = tables_of(job, evaluation.table)
    if job.report.get("output") is not None:
        note(f"Wrote {evaluation.report(**picked(job.report, PAGE_KEYS))}.")
    write(tables | further)
