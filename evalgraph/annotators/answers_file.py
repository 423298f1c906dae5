"""Writing the answers' file, so that it is right after a kill at any moment. `readers/formats/answers.py` reads it.

Before the first call, the file is replaced atomically by one in which each text to be asked counts as failed. Answers
are then appended. At the end it is replaced again, by one with a line for each text.
"""

import hashlib
import json
import os
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from evalgraph.annotators.annotator import Annotator
from evalgraph.annotators.keys import ApiKeys
from evalgraph.errors import InputError
from evalgraph.feedback import plural, printable, shorten
from evalgraph.output.files import replacing
from evalgraph.readers.files import MAX_LINE_BYTES, InputFile, files_in
from evalgraph.readers.formats.answers import is_answers_file, lines_of

Line = dict[str, Any]

NOT_ASKED = "`annotate` has not come to it yet"
_LONGEST_CAUSE = _LONGEST_PARAMETER = 300
_SECONDS_BETWEEN_SYNCS = 1.0


def _checksum(words: str) -> str:
    return hashlib.sha256(words.encode(errors="surrogatepass")).hexdigest()[:16]


def _as_recorded(value: Any) -> Any:
    """Every line repeats the parameters, so a long one, such as a prompt, stands there as a checksum."""
    written = json.dumps(value)
    return value if len(written) <= _LONGEST_PARAMETER else f"sha256:{_checksum(written)}"


def _encoded(line: Line) -> bytes:
    # It is all ASCII, since a kill within a character would make the whole file seem to be in another encoding.
    return json.dumps(line).encode() + b"\n"


def lines_in(path: Path) -> dict[str, Line]:
    """Return an earlier run's lines by text, and raise if the file is anything else."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return {}
    file: InputFile | None = files_in(path)[0] if path.is_file() else None
    if file is None or not is_answers_file(file):
        raise InputError(f"{path} is not a file that `annotate` wrote, and would be lost; write to another file.")
    return {text: line for text, (_, line) in lines_of(file, keeps_digits=False).items()}


def answered(lines: Mapping[str, Line]) -> set[str]:
    return {text for text, line in lines.items() if "concepts" in line}


def why_stale(lines: Mapping[str, Line], texts: Mapping[str, str], parameters: Mapping[str, Any]) -> str | None:
    """Return why these answers are not those that `annotate` would now give, as far as that shows without a call."""
    answers = [line for line in lines.values() if "concepts" in line]
    for key, value in parameters.items():
        if any(line.get("params", {}).get(key) != _as_recorded(value) for line in answers):
            return (
                f"its answers were given with another value of the parameter {key} than the study file has; "
                "run `annotate --again`, or put that value in the study file."
            )
    asked = [line for line in answers if line["text_id"] in texts]
    changed = [line["text_id"] for line in asked if line.get("words_checksum") != _checksum(texts[line["text_id"]])]
    # Where none fits, the texts are given in another form than the annotator had, such as their titles alone.
    if 0 < len(changed) < len(asked):
        return (
            f"it has {plural(len(changed), 'answer')} about other words than the text has now, such as for "
            f"{shorten(changed[0])}; run `annotate` on these texts, or give those that it had."
        )
    return None


class AnswersFile:
    def __init__(self, path: Path, annotator: Annotator, texts: Mapping[str, str]) -> None:
        self.path, self._keys = path, ApiKeys()
        self._checksums = {text: _checksum(words) for text, words in texts.items()}
        self._name, self._version = annotator.name, annotator.version
        self._parameters = {key: _as_recorded(value) for key, value in annotator.parameters.items()}
        self._lock, self._synced = threading.Lock(), time.monotonic()
        self._stream: IO[bytes] | None = None
        earlier = lines_in(path)
        # A run that got no answer, as from a wrong address, has begun nothing that could be mixed up or lost.
        self._paid = [line.get("earlier", line) for line in earlier.values() if {"concepts", "earlier"} & line.keys()]
        earlier = earlier if self._paid or all(map(self._is_own, earlier.values())) else {}
        self.lines = {text: self._continued(text, earlier.get(text)) for text in texts}
        self.lines |= {text: line for text, line in earlier.items() if text not in texts}

    def _is_own(self, line: Line) -> bool:
        return (line.get("annotator"), line.get("params", {})) == (self._name, self._parameters)

    @property
    def other_author(self) -> str | None:
        """Name the annotator and parameters that gave answers in this file, if they are not the present ones."""
        other = next((line for line in self._paid if not self._is_own(line)), None)
        if other is None:
            return None
        return f"{other.get('annotator')} with the parameters {json.dumps(other.get('params', {}), ensure_ascii=False)}"

    @property
    def other_versions(self) -> Counter[str]:
        """Count the answers that each other version of the function gave."""
        versions = (line.get("version") for line in self.lines.values() if "concepts" in line)
        return Counter(str(version) for version in versions if version != self._version)

    def _line(self, text: str, **outcome: Any) -> Line:
        about = {"version": self._version, "params": self._parameters}
        line = {"text_id": text, "annotator": self._name, "words_checksum": self._checksums[text]}
        return line | {key: value for key, value in about.items() if value} | outcome

    def _continued(self, text: str, line: Line | None) -> Line:
        """An answer about other words stays under `earlier` until the new one has come, in case those return."""
        if line is None:
            return self._line(text, failure=NOT_ASKED)
        answer = line if "concepts" in line else line.get("earlier")
        for own in (answer, line):
            if own and own.get("words_checksum") == self._checksums[text]:
                return own
        return self._line(text, failure=NOT_ASKED) | ({"earlier": answer} if answer else {})

    def unanswered(self) -> list[str]:
        """Those that have failed least come first, so that a few which always fail cannot hold the others up."""
        texts = [text for text in self._checksums if "concepts" not in self.lines[text]]
        return sorted(texts, key=lambda text: self.lines[text].get("runs", 0))

    def _rewrite(self) -> None:
        content = b"".join(map(_encoded, self.lines.values()))
        if not (self.path.exists() and self.path.read_bytes() == content):
            with replacing(self.path) as draft:
                draft.write_bytes(content)

    @contextmanager
    def writing(self) -> Iterator[None]:
        self._rewrite()
        try:
            with self.path.open("ab") as self._stream:
                try:
                    yield
                finally:
                    with self._lock:
                        self._stream = None
        except OSError as error:
            raise InputError(f"{self.path} cannot be written ({error.strerror or error}).") from error
        self._rewrite()

    def _add(self, lines: list[Line]) -> None:
        with self._lock:
            if self._stream is None:  # After Ctrl-C, another run may have the file by now.
                return
            stream, self._stream = self._stream, None  # Nothing may follow a line that a full disk has cut off.
            stream.write(b"".join(map(_encoded, lines)))
            stream.flush()
            self._stream = stream
            self.lines |= {line["text_id"]: line for line in lines}
            if is_due := time.monotonic() - self._synced > _SECONDS_BETWEEN_SYNCS:
                self._synced = time.monotonic()
        if is_due:  # This is for a power cut, and is slow, so the other workers do not wait for it.
            os.fsync(stream.fileno())

    def add_answers(self, answers: Mapping[str, Any], seconds: float | None) -> None:
        took = {} if seconds is None else {"seconds": float(f"{seconds:.4g}")}
        lines = [self._line(text, **took, concepts=self._keys.hidden_within(one)) for text, one in answers.items()]
        too_long = [line["text_id"] for line in lines if len(_encoded(line)) > MAX_LINE_BYTES // 2]
        self._add([line for line in lines if line["text_id"] not in too_long])
        if too_long:
            self.add_failures(too_long, f"the answer is over {MAX_LINE_BYTES // 2**21} MiB, which is the limit")

    def add_failures(self, texts: Iterable[str], cause: str) -> None:
        # Keys are hidden before the cause is cut, which could leave a part of one.
        cause = " ".join(printable(self._keys.hidden_in(cause)).split())[:_LONGEST_CAUSE]
        self._add([self.lines[one] | {"failure": cause, "runs": self.lines[one].get("runs", 0) + 1} for one in texts])
