"""The jobs of one command: one, or one for each dataset of a study file."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evalgraph.errors import InputError
from evalgraph.feedback import listing, note
from evalgraph.ingest.own_options import is_for_any
from evalgraph.options.arguments import converted
from evalgraph.options.declaration import as_tuple
from evalgraph.options.report import USUAL_OUTPUT, ReportOptions
from evalgraph.output.kinds import is_workbook
from evalgraph.study_file.circles import refuse_circles
from evalgraph.study_file.job import STORE_KEYS, Job, Keywords, picked
from evalgraph.study_file.reading import is_path_key, read_study

USUAL_NAME = "evalgraph.toml"


@dataclass(frozen=True)
class Plan:
    whole: Job  # with several datasets, it has the overview's title, output and tables
    datasets: dict[str, Job]  # empty where there is only the one job

    @property
    def jobs(self) -> list[Job]:
        return [*self.datasets.values()] or [self.whole]

    def only_job(self) -> Job:
        if self.datasets:
            raise InputError(
                f"{self.whole.file} has datasets, and this is about one; give --dataset ({', '.join(self.datasets)})."
            )
        return self.whole


def nearest_study_file() -> Path | None:
    """Find evalgraph.toml in the current folder, or else in the nearest folder above it."""
    found = (folder / USUAL_NAME for folder in (Path.cwd(), *Path.cwd().parents))
    return next((Path(os.path.relpath(file)) for file in found if file.is_file()), None)


def _with_dataset_name(value: Any, name: str) -> Any:
    if isinstance(value, list):
        return [_with_dataset_name(one, name) for one in value]
    return value.replace("{dataset}", name) if isinstance(value, str) else value


def _with_own_output(keywords: Keywords, name: str) -> Keywords:
    output = keywords.get("output")
    if not output or "{dataset}" in output:
        return keywords
    return {**keywords, "output": _named_after(output, name)}


def _named_after(output: str, name: str) -> str:
    return str(Path(output).with_stem(f"{Path(output).stem}-{name}"))


def _tables_at_top(whole: Job, by_datasets: bool) -> dict[str, tuple[Keywords, ...]]:
    """Return the tables that show the datasets side by side, or else those that each dataset gets for itself."""

    def is_by_datasets(command: str, table: Keywords) -> bool:
        return command == "table" and "{dataset}" not in table["output"]

    return {
        command: tuple(one for one in tables if is_by_datasets(command, one) == by_datasets)
        for command, tables in whole.tables.items()
    }


def _own_places(whole: Job, name: str) -> Job:
    """Derive a dataset's own title, outputs and store from the top level's, which it cannot share."""
    report, place = dict(whole.report), dict(whole.place)
    report["title"] = f"{report['title']}: {name}" if report.get("title") else name
    if output := report.get("output"):
        report["output"] = _named_after(output, name)
    for keywords, key in ((report, "figures"), (place, "store")):
        if keywords.get(key) and "{dataset}" not in str(keywords[key]):
            keywords[key] = str(Path(keywords[key], name))
    tables = {
        command: tuple(_with_own_output(one, name) for one in own)
        for command, own in _tables_at_top(whole, by_datasets=False).items()
    }
    defaults = {command: _with_own_output(own, name) for command, own in whole.defaults.items()}
    return replace(whole, report=report, place=place, tables=tables, defaults=defaults)


def _dataset(whole: Job, name: str, own: Job, flags: Keywords, is_alone: bool) -> Job:
    shared = picked(flags, ("store",) if is_alone else ("store", "output", "figures", "title"))
    job = _own_places(whole.overruled(shared), name)
    derived = picked({**job.report, **job.place}, tuple(shared))
    job = replace(job.under(own), dataset=name).overruled({**flags, **derived})

    def with_name(keywords: Keywords) -> Keywords:
        return {key: _with_dataset_name(one, name) if is_path_key(key, one) else one for key, one in keywords.items()}

    inputs = tuple(replace(one, given=_with_dataset_name(one.given, name)) for one in job.inputs)
    return replace(
        job,
        inputs=inputs,
        protocol=with_name(job.protocol),
        report=with_name(job.report),
        place=with_name(job.place),
        tables={command: tuple(map(with_name, own)) for command, own in job.tables.items()},
        defaults={command: with_name(own) for command, own in job.defaults.items()},
    )


def _refuse_sharing(plan: Plan) -> None:
    taken: dict[str, str] = {}
    for name, job in (("the overview", replace(plan.whole, place={})), *plan.datasets.items()):
        places = [job.report.get("output"), *picked(job.place, STORE_KEYS[:2]).values()]
        places += (own.get("output") for own in (*job.defaults.values(), *(one for _, one in job.written_tables)))
        for place in map(str, filter(None, places)):
            if (other := taken.setdefault(os.path.realpath(place), name)) != name:
                raise InputError(f"{other} and {name} would share {place}; give each its own, or choose one --dataset.")


def _with_fitting_options(plan: Plan) -> Plan:
    """Give each --for only to the datasets that have its input. One that fits none stays, to be refused later."""
    written = {one for job in plan.datasets.values() for one in as_tuple(job.reading.get("for_"))}
    fitting = {name: {one for one in written if is_for_any(one, job.inputs)} for name, job in plan.datasets.items()}

    def of_dataset(name: str, job: Job) -> Job:
        elsewhere = set().union(*fitting.values()) - fitting[name]
        own = [one for one in as_tuple(job.reading.get("for_")) if one not in elsewhere]
        return replace(job, reading={**job.reading, "for_": own})

    return replace(plan, datasets={name: of_dataset(name, job) for name, job in plan.datasets.items()})


def _plan(whole: Job, datasets: dict[str, Job], dataset: str | None, flags: Keywords) -> Plan:
    if dataset is not None and dataset not in datasets:
        held = f"the choices are {listing(datasets, 30)}" if datasets else "that needs a study file with datasets"
        raise InputError(f"--dataset {dataset!r} names no dataset; {held}.")
    if dataset is not None:
        return Plan(_dataset(whole, dataset, datasets[dataset], flags, True), {})
    jobs = {name: _dataset(whole, name, own, flags, False) for name, own in datasets.items()}
    if datasets:
        whole = replace(whole, tables=_tables_at_top(whole, by_datasets=True), defaults={})
    return Plan(whole.overruled(flags), jobs)


def _with_overview(plan: Plan, whole: Plan) -> Plan:
    """Tell each dataset's job where it stands in the overview, which is that of the `whole` plan."""
    from evalgraph.report.overview import OverviewPlace

    if not (output := whole.whole.report.get("output")):
        return plan
    if is_workbook(output):
        if plan.datasets:
            raise InputError("The overview of several datasets is a page; end its name in .html, or give --dataset.")
        return plan
    title, templates = whole.whole.report.get("title"), ReportOptions(**whole.whole.report).template_folder

    def placed(job: Job) -> Job:
        name, names = str(job.dataset), tuple(whole.datasets)
        report = Path(whole.datasets[name].report["output"])
        return replace(job, overview=OverviewPlace(Path(output), title, templates, names, name, report, plan is whole))

    datasets = {name: placed(job) for name, job in plan.datasets.items()}
    return Plan(plan.whole, datasets) if datasets else Plan(placed(plan.whole), {})


def jobs_in(file: Path, dataset: str | None) -> list[Job]:
    """Return the file's jobs as it states them. They need not have an expert yet."""
    return _plan(*read_study(file), dataset, {}).jobs


def _store_at(place: Keywords) -> str | None:
    """Return the store's real path or URL, or None for a store in memory or on a cluster, which keeps nothing."""
    return os.path.realpath(Path(place["store"]).expanduser()) if place.get("store") else place.get("endpoint")


def _refuse_other_stores(file: Path, places: list[Keywords], own: Plan) -> None:
    """Refuse a store that the study file does not name, since a file found by search may be another project's."""
    for place, job in zip(places, own.jobs, strict=True):
        if (store := _store_at(place)) and store != _store_at(job.place):
            raise InputError(
                f"{file} would supply the inputs that are not given, and it does not name the store "
                f"{place.get('store') or store}; give both experts and algorithms, or --study {file} to apply it."
            )


def plan_of(
    study: str | os.PathLike[str] | Job | None,
    dataset: str | None,
    flags: Keywords,
    needs_output: bool = False,
    into: Keywords | None = None,
) -> Plan:
    """A study file is looked for only where the flags leave out the experts or the algorithms.

    `into` names the store of a workspace that is already open, which replaces the store that the file names.
    """
    if isinstance(study, Job):  # It comes from a plan that was made before its store was opened.
        return Plan(study.overruled(flags), {})
    by_flags, study = Job().overruled(flags), converted("study", study, [str, os.PathLike, type(None)])
    is_complete = {"expert", "algorithm"} <= {one.role for one in by_flags.inputs}
    file = Path(study).expanduser() if study else None if is_complete else nearest_study_file()
    whole, datasets = read_study(file) if file else (Job(), {})
    if needs_output:
        usual = str(whole.file.parent / USUAL_OUTPUT) if whole.file else USUAL_OUTPUT
        whole = replace(whole, report={"output": usual, **whole.report})
    plan = _plan(whole, datasets, dataset, flags)
    if file and not study:
        _refuse_other_stores(file, [into or job.place for job in plan.jobs], _plan(whole, datasets, dataset, {}))
        note(f"Using the study file {file}.")
    for job in plan.jobs:
        job.require_sources()
    _refuse_sharing(plan)
    stated = _plan(whole, datasets, None, {})  # What flags leave out now is still read by the next run.
    refuse_circles([stated.whole, *stated.datasets.values()])
    if datasets:
        plan = _with_overview(plan, plan if dataset is None else stated)
    return _with_fitting_options(plan)
