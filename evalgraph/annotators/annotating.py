"""`annotate`: bring one answers' file up to date with the texts."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from evalgraph.annotators.annotator import Annotator
from evalgraph.annotators.answers_file import AnswersFile, answered, lines_in
from evalgraph.annotators.loop import Loop
from evalgraph.errors import InputError
from evalgraph.feedback import note, plural, shorten
from evalgraph.options.annotating import AnnotatingOptions
from evalgraph.progress import progress
from evalgraph.questions import Answer, Question, QuestionError
from evalgraph.store.backends.disk import store_that_owns


class UnansweredError(InputError):
    """Some texts have no answer. The file keeps those of the others."""

    def __init__(self, what_happened: str, cure: str, is_stopped: bool) -> None:
        super().__init__(f"{what_happened} {cure}")
        self.what_happened, self.is_stopped = what_happened, is_stopped


def check_output(output: Path) -> None:
    if output.suffix.lower() != ".jsonl":
        raise InputError(f"{output} cannot hold an annotator's answers; end its name in .jsonl.")
    if store := store_that_owns(output.resolve()):
        raise InputError(f"{output} belongs to the store {store}; write to another file.")


def _beside(output: Path, suffix: str) -> Path:
    """The name is hidden, so that neither a glob nor the reading of the folder finds the file."""
    return output.resolve().with_name(f".{output.resolve().name}.{suffix}")


@contextmanager
def _alone_at(output: Path) -> Iterator[None]:
    lock = FileLock(_beside(output, "lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another `annotate` is writing {output}; wait for it to end.") from None
    except OSError as error:
        raise InputError(f"{output} cannot be written ({error.strerror or error}).") from error
    try:
        yield
    finally:
        lock.release()


def _refuse_mixing(file: AnswersFile, output: Path, again: bool) -> None:
    if author := file.other_author:
        label, cure = (file.path, "delete that file") if again else (output, "give --again to replace it")
        raise InputError(f"{label} was begun by {author}; go on with those, write to another file, or {cure}.")


def _ask_about_edits(file: AnswersFile, options: AnnotatingOptions, label: str) -> None:
    """Only the user knows whether an edit mends a failure or makes another algorithm."""
    others = {version: count for version, count in file.other_versions.items() if version not in options.keep_version}
    if not others:
        return
    text = f"the function or its data have changed since it gave {plural(sum(others.values()), 'answer')}."
    text += " Would it still give those?"
    answers = [
        Answer.of(f"yes: keep them, and ask about {plural(len(file.unanswered()), 'text')}", keep_version=others)
    ]
    if options.again:
        text += f" If not, delete {file.path}, which holds this unfinished run."
    else:
        answers.append(Answer.of("no: ask about every text anew, and replace them", again=True))
    raise QuestionError([Question(text, tuple(answers), label)])


def _ask(annotator: Annotator, texts: Mapping[str, str], file: AnswersFile, workers: int) -> Loop:
    wanted = {text: texts[text] for text in file.unanswered()}
    # Services refuse a blank text, and it can have no concept.
    if blank := {text: list[str]() for text, words in wanted.items() if not words.strip()}:
        note(f"Taking {plural(len(blank), 'text')} without words, such as {shorten(min(blank))}, to have no concept.")
    wanted = {text: words for text, words in wanted.items() if text not in blank}
    with file.writing(), progress(f"Annotating {plural(len(wanted), 'text')}", len(wanted)) as update:
        file.add_answers(blank, None)
        loop = Loop(annotator, wanted, file, update)
        loop.run(workers)
    return loop


def _put_in_place(draft: Path, output: Path) -> None:
    """One rename does it, so that no kill leaves a finished draft for a later --again to take as its own."""
    try:
        if output.exists():
            shutil.copymode(output, draft)
        draft.replace(output)
    except OSError as error:
        raise InputError(f"{output} cannot be written ({error.strerror}); the new answers are in {draft}.") from error


def _what_failed(file: AnswersFile, loop: Loop, total: int, is_stopped: bool) -> str:
    first = next(iter(loop.failed or file.unanswered()))
    cause = f"The first was {shorten(first, 60)}: {file.lines[first]['failure'].rstrip('.')}."
    if not is_stopped:
        return f"{len(file.unanswered()):,} of {plural(total, 'text')} failed. {cause}"
    when = (
        f"after {plural(loop.answered, 'answer')}, since calls kept failing"
        if loop.answered
        else "since no call succeeded"
    )
    return f"Annotating stopped {when}. {cause}"


def annotate(
    annotator: Annotator, texts: Mapping[str, str], output: Path, options: AnnotatingOptions, label: str = ""
) -> str:
    """Return what was done, in words, or raise UnansweredError if any text is left without an answer.

    A question names the file by `label`, if the user does not know it by its path.
    """
    check_output(output)
    with _alone_at(output):
        draft = _beside(output, "again")
        must_answer = answered(lines_in(output)) if options.again else set()
        if unnamed := must_answer - texts.keys():
            raise InputError(
                f"{output} also answers {plural(len(unnamed), 'other text')}, such as {shorten(min(unnamed), 60)}, "
                "which --again would lose; give those texts too, or write to another file."
            )
        if draft.exists() and not options.again:
            note(f"{draft} holds an unfinished run; --again goes on with it.")
        file = AnswersFile(draft if options.again else output, annotator, texts)
        _refuse_mixing(file, output, options.again)
        _ask_about_edits(file, options, label or str(output))
        kept = len(texts) - len(file.unanswered())
        loop = _ask(annotator, texts, file, options.workers)
        lacking = file.unanswered()
        is_stopped = len(lacking) > len(loop.failed) or len(lacking) == len(texts)
        if is_replaced := options.again and not is_stopped and must_answer.isdisjoint(lacking):
            _put_in_place(draft, output.resolve())
    if lacking:
        cure = f"The same command{', without --again,' * is_replaced} asks only for what {output} lacks."
        if options.again and not is_replaced:
            cure = f"{output} is unchanged. The same command goes on with {draft}, and then replaces it."
        raise UnansweredError(_what_failed(file, loop, len(texts), is_stopped), cure, is_stopped)
    others = len(file.lines) - len(texts)
    also = f" It also keeps {plural(others, 'text')} that this run did not name." * bool(others)
    if kept == len(texts) and not options.again:
        return f"{output} already answers {plural(kept, 'text')}; --again asks anew.{also}"
    return f"Wrote {output}: {plural(len(texts) - kept, 'new answer')}{f', and {kept:,} kept' * bool(kept)}.{also}"
