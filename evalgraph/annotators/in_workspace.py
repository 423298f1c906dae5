"""`add_algorithm(function)`: annotate a workspace's texts, and add the answers as any file of them would be."""

import hashlib
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from evalgraph.annotators.annotating import UnansweredError, annotate
from evalgraph.annotators.answers_file import answered, lines_in
from evalgraph.annotators.kinds import opened
from evalgraph.annotators.words import words_in
from evalgraph.errors import InputError
from evalgraph.feedback import plural, warn
from evalgraph.ingest.adding import add_sources
from evalgraph.options.annotating import AnnotatingOptions
from evalgraph.options.reading import ReadingOptions
from evalgraph.output.kinds import cache_folder
from evalgraph.readers.files import in_memory
from evalgraph.store.interface import Backend


def _own_folder(*identity: object) -> Path:
    """The answers wait in the user's cache folder until all of them are in the workspace, so they outlast a kill."""
    folder = cache_folder() / "answers" / hashlib.sha256(repr(identity).encode()).hexdigest()[:24]
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder} cannot be written ({error.strerror}); set XDG_CACHE_HOME.") from error
    return folder


def add_function(
    backend: Backend, function: Callable[..., Any], name: str | None, asking: AnnotatingOptions, reading: ReadingOptions
) -> None:
    if not name:
        raise InputError("A function has no file to be named after; pass name=.")
    texts = words_in(backend.held())
    with opened(function, asking, Path()) as annotator:
        place = backend.url or (backend.path or Path()).resolve()
        folder = _own_folder(place, name, annotator.name, annotator.parameters)
        file, is_complete = folder / "answers.jsonl", True
        if asking.again:
            file.unlink(missing_ok=True)
        kept = len(answered(lines_in(file)))
        try:
            annotate(annotator, texts, file, replace(asking, again=False), name)
        except UnansweredError as error:
            message = f"{name}: {error.what_happened} The same call asks only for what is lacking."
            if error.is_stopped:
                raise InputError(message) from None
            warn(message)
            is_complete = False
    if kept:
        warn(f"{name} keeps {plural(kept, 'answer')} from a call that did not finish; again=True asks anew.")
    # The source has no file of the user's, so the store must not name this one as its origin.
    answers = replace(in_memory("answers.jsonl", file.read_bytes()), label=f"the answers of {name}")
    add_sources(backend, "algorithm", answers, name, reading)
    if is_complete:
        shutil.rmtree(folder, ignore_errors=True)
