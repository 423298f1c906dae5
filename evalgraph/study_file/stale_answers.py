"""Refusing answers that `annotate` got for other words or parameters than the job has. Nothing is called for this."""

from contextlib import suppress
from pathlib import Path

import polars as pl

from evalgraph.annotators.answers_file import lines_in, why_stale
from evalgraph.annotators.words import words_of
from evalgraph.errors import InputError
from evalgraph.feedback import quietly
from evalgraph.ingest.request import Request
from evalgraph.options.annotating import AnnotatingOptions
from evalgraph.readers.inputs import expand
from evalgraph.study_file.job import Job


def refuse_stale_answers(job: Job, request: Request) -> None:
    answers = (one for one in request.sources if one.entry.reading.format == "answers")
    paths = dict.fromkeys(Path(path) for one in answers for path in one.paths if path.endswith(".jsonl"))
    words: dict[str, str] = {}
    with quietly(), suppress(InputError):  # Texts may have no words.
        words = words_of(pl.concat(one.content.fields for one in request.texts)) if paths and request.texts else {}
    stated = {
        Path(str(path)).resolve(): AnnotatingOptions.among(one.annotating).parameters
        for one in job.inputs
        if one.annotating
        for path in expand(one.given)
    }
    for path in paths:
        if (words or stated) and (why := why_stale(lines_in(path), words, stated.get(path.resolve(), {}))):
            raise InputError(f"{path.name}: {why}")
