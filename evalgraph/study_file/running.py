"""Doing a job: its change of the store, and the files that it writes."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from evalgraph.errors import InputError
from evalgraph.evaluation import Evaluation
from evalgraph.feedback import note
from evalgraph.ingest.adding import add_study
from evalgraph.options.declaration import as_tuple
from evalgraph.options.reading import ReadingOptions
from evalgraph.output.files import write_text
from evalgraph.protocol import Protocol
from evalgraph.report import working_ahead
from evalgraph.scoring.checks import refuse_unscorable, warn_of_earlier_sources
from evalgraph.scoring.scored_study import score
from evalgraph.store.interface import Backend
from evalgraph.store.protection import refuse_overwriting
from evalgraph.store.study import Study
from evalgraph.study_file.job import PAGE_KEYS, RANKING_KEYS, Job, picked
from evalgraph.study_file.writing import refuse_replacing, study_text

Files = dict[Path, str]  # what is to be written, once nothing can fail any more


def protect(outputs: Iterable[Any], job: Job, evaluations: Iterable[Evaluation]) -> None:
    for evaluation in () if job.report.get("force") else evaluations:
        scored = evaluation._scored
        for output in filter(None, outputs := list(outputs)):
            refuse_overwriting(
                Path(output), scored.study, [job.file, job.report.get("settings"), *scored.protocol.inputs]
            )


def outputs_of(job: Job) -> list[Any]:
    return [job.report.get("output"), *(table["output"] for table in job.tables)]


def evaluated(backend: Backend, job: Job, write_study: Path | None = None) -> tuple[Evaluation, Files]:
    """Call this within the backend's `atomic`."""
    protocol = Protocol(**job.protocol)
    if write_study and not job.report.get("force"):
        refuse_replacing(write_study)
    added = add_study(
        backend,
        job.inputs,
        ReadingOptions(**job.reading),
        partial(refuse_unscorable, protocol=protocol),
        spans_suffice=protocol.level == "span",
        is_whole=job.file is not None,
    )
    study = Study(backend.snapshot())
    warn_of_earlier_sources(study, protocol, added.names)
    evaluation = Evaluation(score(study, protocol), backend)
    if not backend.is_throwaway:
        # Saving leaves a core idle. A server, though, is not read from while it is being changed.
        works_ahead = job.report.get("output") is not None and backend.holds_back
        with working_ahead(evaluation._scored, job.report.get("average")) if works_ahead else nullcontext():
            evaluation.save()
    if not write_study:
        return evaluation, {}
    protect([write_study], job, [evaluation])
    return evaluation, {write_study: study_text(write_study, job, added.inputs)}


def tables_of(job: Job, table: Callable[..., str]) -> Files:
    """`table` is the method of that name."""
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
    protect(outputs_of(job), job, [evaluation])
    paths = [Path(one).resolve() for one in (*filter(None, outputs_of(job)), *further)]
    if twice := [path for path in paths if paths.count(path) > 1]:
        raise InputError(f"Two outputs would be written to {twice[0].name}; give each its own file.")
    tables = tables_of(job, evaluation.table)
    if job.report.get("output") is not None:
        note(f"Wrote {evaluation.report(**picked(job.report, (*PAGE_KEYS, *RANKING_KEYS)))}.")
    evaluation._scored.study.snapshot.wait_until_written()
    write(tables | further)
