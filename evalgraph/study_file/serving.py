"""What `serve` is asked to do, by flags or by a study file."""

import os

from evalgraph.errors import InputError
from evalgraph.feedback import note, strictly
from evalgraph.ingest.whole_study import beside_store
from evalgraph.options.report import ReportOptions
from evalgraph.options.serving import Settings, is_given
from evalgraph.protocol import Protocol
from evalgraph.store.backends.memory import MemoryBackend
from evalgraph.store.interface import Backend
from evalgraph.study_file.job import RANKING_KEYS, Keywords, picked
from evalgraph.study_file.plan import plan_of
from evalgraph.study_file.running import read_inputs


def as_served(
    backend: Backend,
    study: str | os.PathLike[str] | None,
    dataset: str | None,
    settings: Keywords,
    flags: Keywords,
) -> tuple[Backend, Settings, Protocol, ReportOptions]:
    """No study file is ever looked for, since another project's could open the server to anyone."""
    given = {name: value for name, value in settings.items() if is_given(value)}
    if not study:
        if dataset is not None:
            raise InputError("`serve` does not look for a study file; give --study FILE with --dataset.")
        return backend, Settings.among(given), Protocol.among(flags), ReportOptions.among(flags)
    job = plan_of(study, dataset, flags).only_job()
    if job.report.get("words") is False:
        raise InputError(
            f"{job.file} says words = false, but the server's pages and endpoint show the texts' words; "
            "share the report, or take that key out."
        )
    chosen = Settings.among({**job.defaults.get("serve", {}), **given})
    with strictly(job.strict):
        contents = beside_store(backend, read_inputs(backend, job)).contents
    if chosen.token is False and "token" not in given:
        note(f"{job.file} says token = false, so anyone who reaches the server is let in.")
    memory = MemoryBackend()
    memory.commit(lambda _: contents)
    page = picked(job.report, (*RANKING_KEYS, "title", "settings", "pattern"))
    return memory, chosen, Protocol(**job.protocol), ReportOptions(**page)
