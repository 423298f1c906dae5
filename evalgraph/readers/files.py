"""Opening input: files, folders, gzip, zip and standard input, within the size limits."""

import codecs
import gzip
import hashlib
import io
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from evalgraph.errors import InputError, located
from evalgraph.feedback import note, warn
from evalgraph.progress import progress

MIB = 2**20
MAX_STREAMED_BYTES = 8192 * MIB
MAX_BYTES_IN_MEMORY = 1024 * MIB
MAX_LINE_BYTES = 16 * MIB
# Real files shrink some twenty times. Small ones are let through whatever their ratio.
MAX_COMPRESSION_RATIO = 200
RATIO_APPLIES_ABOVE = 32 * MIB

_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
COMPRESSION_SUFFIX = re.compile(r"\.(gz|zip)$", re.IGNORECASE)
# What operating systems and publishers put beside the data.
_CLUTTER = re.compile(r"(^|/)(\.|~\$|__MACOSX/|(readme|licen[cs]e|disclaimer)(\.\w+)?$|thumbs\.db$)", re.I)


def _decoded(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the encoding that it was in."""
    from bs4.dammit import UnicodeDammit

    if encoding or not data:
        name = codecs.lookup(encoding or "utf-8").name
        return data.decode(name, "replace").removeprefix("\ufeff"), "utf-8" if name == "utf-8-sig" else name
    found = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    return found.unicode_markup or "", found.original_encoding or "utf-8"


class _Limited(io.RawIOBase):
    """Passes bytes on until there are too many."""

    def __init__(self, stream: IO[bytes], limit: int, refusal: str, on_read: Callable[[], None]) -> None:
        self._stream, self._left, self._refusal, self._on_read = stream, limit, refusal, on_read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._stream.read(len(buffer))
        self._left -= len(chunk)
        if self._left < 0:
            raise InputError(self._refusal)
        buffer[: len(chunk)] = chunk
        self._on_read()
        return len(chunk)


@dataclass(eq=False)
class InputFile:
    """One file, on disk or in an archive. `label` names it in messages."""

    label: str
    name: str
    stored_size: int
    open_stored: Callable[[], IO[bytes]]
    encoding: str | None = None  # as the user says
    read_as: str | None = None  # the encoding that it was read in, once it has been read as text
    path: Path | None = None  # of the file, or of the archive that holds it

    @property
    def suffix(self) -> str:
        """The format's suffix in lower case, such as `csv`."""
        return PurePosixPath(COMPRESSION_SUFFIX.sub("", self.name)).suffix.lower().lstrip(".")

    def error(self, message: str, line: int | None = None) -> InputError:
        return located(self.label, line, message)

    @contextmanager
    def open(self, limit: int = MAX_STREAMED_BYTES, show_progress: bool = False) -> Iterator[IO[bytes]]:
        """The decompressed bytes, as a stream."""
        refusal = f"it holds over {limit // MIB:,} MiB, which is the limit; split it."
        if self.stored_size > limit:
            raise self.error(refusal)
        plausible = max(RATIO_APPLIES_ABOVE, self.stored_size * MAX_COMPRESSION_RATIO)
        if plausible < limit:
            limit = plausible
            refusal = f"it unpacks to over {MAX_COMPRESSION_RATIO} times its size, the limit; unpack it first."
        try:
            with ExitStack() as stack:
                stream = stored = stack.enter_context(self.open_stored())
                is_gzip = stored.read(2) == b"\x1f\x8b"
                stored.seek(0)
                if is_gzip:
                    stream = stack.enter_context(gzip.open(stored))  # type: ignore[arg-type]
                update = None
                if show_progress and self.stored_size > MIB:
                    size = self.stored_size
                    if isinstance(stored, zipfile.ZipExtFile):
                        size = stored._orig_file_size  # type: ignore[attr-defined]
                    update = stack.enter_context(progress(f"Reading {self.name}", size))
                limited = _Limited(
                    stream, limit, str(self.error(refusal)), lambda: update(stored.tell()) if update else None
                )
                yield io.BufferedReader(limited, 2**16)
        except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
            raise self.error(f"it is cut off or damaged ({error}); copy or export it again.") from error
        except OSError as error:
            raise self.error(f"it cannot be read ({error.strerror or error}).") from error

    @cached_property
    def head(self) -> str:
        """The beginning, to recognise the format by."""
        with self.open() as stream:
            data = stream.read(2**16)
        # An even number of bytes that ends on an ASCII one splits no character.
        while len(data) > 2**16 - 256 and data[-1] > 127:
            data = data[:-2]
        return _decoded(data, self.encoding)[0]

    def decode(self, data: bytes) -> str:
        text, self.read_as = _decoded(data, self.encoding)
        if self.encoding and "\ufffd" in text:
            line = text.count("\n", 0, text.index("\ufffd")) + 1
            note(f"{self.label}, line {line}: bytes that are not {self.read_as} are read as \ufffd.")
        elif not self.encoding and self.read_as == "windows-1252":
            self._doubt_encoding(data.decode(errors="replace"))
        return text

    def _doubt_encoding(self, as_utf8: str) -> None:
        """One stray byte makes a UTF-8 file pass for Windows-1252, which garbles all its other accents."""
        strays = as_utf8.count("\ufffd")
        if len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) >= 2 * strays:
            line = as_utf8.count("\n", 0, as_utf8.find("\ufffd")) + 1
            warn(
                f"{self.label}, line {line}: a byte is not UTF-8, so the file is read as windows-1252, though "
                "most of it looks like UTF-8; correct the line, or give --encoding utf-8."
            )

    def _check_size(self) -> None:
        """Before holding a compressed file in memory, a dry run shows whether it keeps to the limits."""
        if self.stored_size * MAX_COMPRESSION_RATIO > RATIO_APPLIES_ABOVE and self.name.lower().endswith(".gz"):
            with self.open(MAX_BYTES_IN_MEMORY) as stream:
                while stream.read(MIB):
                    pass

    def data(self) -> bytes:
        self._check_size()
        with self.open(MAX_BYTES_IN_MEMORY, show_progress=True) as stream:
            return b"".join(iter(partial(stream.read, MIB), b""))

    def text(self) -> str:
        """The whole of a file that is made of lines."""
        self._check_size()
        chunks: list[bytes] = []
        line_length = 0
        with self.open(MAX_BYTES_IN_MEMORY, show_progress=True) as stream:
            while chunk := stream.read(MIB):
                line_end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
                line_length = line_length + len(chunk) if line_end < 0 else len(chunk) - line_end
                if line_length > MAX_LINE_BYTES:
                    raise self.error(
                        f"a line is over {MAX_LINE_BYTES // MIB} MiB, which is the limit; check the format.",
                        1 + sum(earlier.count(b"\n") for earlier in chunks),
                    )
                chunks.append(chunk)
        text = self.decode(b"".join(chunks))
        if "\0" in text:
            raise self.error("it is binary, or UTF-16 without a byte-order mark; save it as UTF-8, or give --encoding.")
        return text

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, with their numbers."""
        for number, line in enumerate(io.StringIO(self.text(), newline=None), 1):
            if line.strip():
                yield number, line.rstrip("\n")

    def sha256(self) -> str:
        with self.open_stored() as stored:
            return hashlib.file_digest(cast("io.BufferedReader", stored), "sha256").hexdigest()


def encoding_of(files: Iterable[InputFile]) -> str | None:
    """The encoding that files were read in, or of several the one that is not UTF-8."""
    return min((file.read_as for file in files if file.read_as), key=lambda name: name == "utf-8", default=None)


def paths_of(files: Iterable[InputFile | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str(file.path.resolve()) for file in files if file and file.path))


def in_memory(name: str, data: bytes) -> InputFile:
    return InputFile(name, name, len(data), partial(io.BytesIO, data))


def _on_disk(path: Path) -> InputFile:
    if not path.is_file():  # a pipe, as from the shell's <(…), can be read only once
        return in_memory(path.name, path.read_bytes())
    return InputFile(str(path), path.name, path.stat().st_size, lambda: path.open("rb"), path=path)


def check_archive(label: str, archive: zipfile.ZipFile, size: int, limit: int = MAX_STREAMED_BYTES) -> None:
    if any(info.flag_bits & 1 or info.compress_type not in _ZIP_METHODS for info in archive.infolist()):
        raise InputError(f"{label}: the archive has a password or an unusual compression; unpack it first.")
    limit = min(limit, max(RATIO_APPLIES_ABOVE, size * MAX_COMPRESSION_RATIO))
    if sum(info.file_size for info in archive.infolist()) > limit:
        raise InputError(f"{label}: it unpacks to over {limit // MIB:,} MiB, the limit at its size; unpack it first.")


def _archive_members(path: Path) -> list[InputFile]:
    archive = zipfile.ZipFile(path)
    members = [info for info in archive.infolist() if not (info.is_dir() or _CLUTTER.search(info.filename))]
    check_archive(str(path), archive, path.stat().st_size)
    return [
        InputFile(
            f"{path}/{info.filename}",
            PurePosixPath(info.filename).name,
            info.compress_size,
            partial(archive.open, info),
            path=path,
        )
        for info in sorted(members, key=lambda info: info.filename)
    ]


def files_in(path: Path, encoding: str | None = None) -> list[InputFile]:
    """The file itself, or the files of a folder or zip archive in the order of their names."""
    try:
        if str(path) == "-":
            files = [in_memory("stdin", sys.stdin.buffer.read(MAX_BYTES_IN_MEMORY + 1))]
        elif path.is_dir():
            files = [
                _on_disk(child)
                for child in sorted(path.rglob("*"))
                if child.is_file() and not _CLUTTER.search(child.relative_to(path).as_posix())
            ]
        else:
            files = _archive_members(path) if path.suffix.lower() == ".zip" else [_on_disk(path)]
    except zipfile.BadZipFile as error:
        raise InputError(f"{path}: it is no whole zip archive ({error}); it may be cut off or damaged.") from error
    except OSError as error:
        raise InputError(f"{path}: it cannot be read ({error.strerror or error}).") from error
    if not files:
        raise InputError(f"{path}: it holds no file; check the path.")
    for file in files:
        file.encoding = encoding
    return files
