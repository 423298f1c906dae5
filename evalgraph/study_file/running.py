"""Run a job: change the store, and write the output files."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from evalgraph.analysis.ranking import for_printing
from evalgraph.analysis.saved import results_of
from evalgraph.errors import InputError
from evalgraph.evaluation import Evaluation
from evalgraph.feedback import about, note, strictly
from evalgraph.ingest.planner import apply
from evalgraph.ingest.request import Request
from evalgraph.ingest.whole_study import beside_store, inputs_spelt_out, into_store, read_study
from evalgraph.measures.registry import asked_measure
from evalgraph.options.reading import ReadingOptions
from evalgraph.options.report import ReportOptions
from evalgraph.output.files import write_text
from evalgraph.output.kinds import PAPER_TABLE, REPORT, STUDY_FILE, Kind, is_remembered_table, remember_table
from evalgraph.output.tables import print_table
from evalgraph.protocol import PLACE, Argument, Protocol
from evalgraph.questions import Need
from evalgraph.readers.inputs import expand
from evalgraph.scoring.checks import questions_of_scoring, refuse_unscorable
from evalgraph.scoring.concept_files import targets_of
from evalgraph.scoring.scored_study import score
from evalgraph.store.interface import Backend
from evalgraph.store.protection import refuse_overwriting
from evalgraph.store.results import still_holding
from evalgraph.store.study import Study
from evalgraph.study_file.circles import refuse_circles
from evalgraph.study_file.command_keys import check_measures, options_of, style_of
from evalgraph.study_file.commands import HasTable, printed
from evalgraph.study_file.job import PAGE_KEYS, RANKING_KEYS, Job, Keywords, picked
from evalgraph.study_file.stale_answers import refuse_stale_answers
from evalgraph.study_file.writing import study_text

Files = dict[Path, str]  # each output's text, held back until every other step has succeeded


def _kind_of(command: str, table: Keywords, text: str | None = None) -> Kind:
    """Return what the table may replace. Until its `text` is known, that may be any file that holds just the same."""
    if command == "table" and style_of(table) in ("latex", "markdown"):
        return PAPER_TABLE

    def may_go(path: Path) -> bool:
        # In a fresh clone of a repository, no table is remembered.
        return text is None or path.read_text(encoding="utf-8", errors="replace") == text or is_remembered_table(path)

    return Kind("a table", (), may_go)


def check(job: Job, write_study: Path | None = None) -> None:
    """Raise for an unknown measure, or an output that would overwrite data or another. Call this before reading."""
    refuse_circles([job])
    outputs = [(Path(table["output"]), _kind_of(command, table)) for command, table in job.written_tables]
    others = ((job.report.get("output"), REPORT), (write_study, STUDY_FILE))
    outputs += ((Path(path), kind) for path, kind in others if path is not None)
    for path, kind in outputs:
        refuse_overwriting(path, kind, bool(job.report.get("force")), inputs=[job.file])
    if folders := [path for path, _ in outputs if path.suffix and path.is_dir()]:
        raise InputError(f"{folders[0]} is a folder; give the output the name of a file.")
    sheet = job.defaults.get("review", {}).get("output")
    paths = [Path(path).resolve() for path in (sheet, *(path for path, _ in outputs)) if path]
    if twice := [path for path in paths if paths.count(path) > 1]:
        raise InputError(f"Two outputs would be written to {twice[0].name}; give each its own file.")
    if job.dataset and job.file and write_study and write_study.resolve() == job.file.resolve():
        raise InputError(f"{job.file} would lose its other datasets; give --write-study another file.")
    for command, table in job.written_tables:
        with about(_called(command, table)):
            check_measures(table, Protocol(**job.protocol))


def _called(command: str, table: Keywords) -> str:
    return f"[[{command}]] for {Path(table['output']).name}"


def read_inputs(backend: Backend, job: Job, needs_ranks: bool = False) -> Request:
    protocol = Protocol(**job.protocol)
    for path in (path for one in job.inputs if one.annotating for path in expand(one.given)):
        if not Path(str(path)).exists():
            raise InputError(f"{path} is not written yet, and only `annotate` calls an annotator; run that first.")
    needs: set[Need] = {*protocol.needs, "order"} if needs_ranks else protocol.needs
    request = read_study(backend, job.inputs, ReadingOptions(**job.reading), protocol, job.listing, needs)
    refuse_stale_answers(job, request)
    refuse, questions = partial(refuse_unscorable, protocol=protocol), partial(questions_of_scoring, protocol=protocol)
    return replace(request, check=refuse, later_questions=questions, targets=partial(targets_of, protocol=protocol))


def _arguments(job: Job, protocol: Protocol, backend: Backend, request: Request, study: Study) -> list[Argument]:
    """Return what gives a command this study: the file, and the flags beside it."""
    stores = {"store": backend.path, "endpoint": backend.url}
    moved = {name: at for name, at in stores.items() if name in job.flagged_options or str(at) != job.place.get(name)}
    found = protocol.arguments_of(job.flagged_options)
    # Only `run` takes inputs and most reading options, and no flag switches an option such as --judged off.
    without_flag = job.flagged_options - {*job.place, *(one.option for one in found)}
    if job.flagged_roles or without_flag:
        bare = replace(job.without_outputs(), inputs=(), place={}, defaults={})  # An annotator's options may be secret.
        text_in = partial(study_text, job=bare, inputs=inputs_spelt_out(request, study))
        return [*found, Argument(PLACE, ("--study", ""), text_in=text_in)]
    places = {**moved, "study": job.file, "dataset": job.dataset}
    return [*found, *(Argument(PLACE, (f"--{name}", str(at))) for name, at in places.items() if at)]


def evaluated(backend: Backend, job: Job, request: Request, keeps: bool) -> Evaluation:
    """With `keeps`, the inputs go into the store. Otherwise the store is only read."""
    study = (into_store if keeps else beside_store)(backend, request)
    # A later report takes what describes the study. If the job writes none, it takes the page's other options too.
    later = ("words", "title", "settings", "pattern") if job.report.get("output") else PAGE_KEYS
    options = ReportOptions(**picked(job.report, (*RANKING_KEYS, "baselines", *later)))
    evaluation = Evaluation(score(study, Protocol(**job.protocol)), backend, options, job.overview)
    evaluation._review = job.defaults.get("review", {})
    if job.file:
        evaluation._arguments = _arguments(job, evaluation._scored.protocol, backend, request, study)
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
    check(job, write_study)
    options = ReportOptions(**job.report)
    measure = asked_measure(options.rank_by, options.average, Protocol(**job.protocol))
    with strictly(job.strict):
        request = read_inputs(backend, job, measure.needs_ranks)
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
            tables = tables_of(job, evaluation)
            write_report(evaluation, job)
            write(tables | files)
            if ranking is not None:
                print_table(for_printing(ranking, printed_as), printed_as)
    return evaluation


def tables_of(job: Job, evaluation: HasTable) -> Files:
    """Make the text of each of the job's tables, and raise if one may not be written."""
    files, study = {}, evaluation._scored.stored if isinstance(evaluation, Evaluation) else None
    for command, table in job.written_tables:
        output, options = Path(table["output"]), options_of(command, table, job.report)
        with about(_called(command, table)):
            files[output] = printed(evaluation, command, style_of(table), **options)
        refuse_overwriting(output, _kind_of(command, table, files[output]), bool(job.report.get("force")), study)
    return files


def write(files: Files) -> None:
    for path, text in files.items():
        write_text(path, text)
        remember_table(path)
        note(f"Wrote {path}.")


def write_report(evaluation: Evaluation, job: Job) -> None:
    if job.report.get("output") is not None:
        note(f"Wrote {evaluation.report(**picked(job.report, PAGE_KEYS))}.")
