"""Opening input: files, folders, gzip, zip and standard input, within the size limits."""

import gzip
import hashlib
import io
import logging
import re
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from bs4.dammit import UnicodeDammit

from evalgraph.errors import InputError, located
from evalgraph.options.inputs import kept_pipes
from evalgraph.progress import progress
from evalgraph.readers.beginnings import JSON_FENCE, is_streamed

MIB = 2**20
MAX_STREAMED_BYTES = 8192 * MIB
MAX_BYTES_IN_MEMORY = 1024 * MIB
MAX_LINE_BYTES = 16 * MIB
# Real files compress about twentyfold. The ratio is not checked for small files.
MAX_COMPRESSION_RATIO = 200
RATIO_APPLIES_ABOVE = 32 * MIB
_MIB_HELD_UNCHECKED = 32

LONG_LINE = f"a line is over {MAX_LINE_BYTES // MIB} MiB, which is the limit; check the format."

# Latin-1 takes any bytes, such as those of a file's head that is binary or ends within a character.
ASSUMED_ENCODINGS = ("windows-1252", "latin-1")  # for a file that is not UTF-8
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # It would then complain only of empty files.
_GZIP_START = b"\x1f\x8b"
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
COMPRESSION_SUFFIX = re.compile(r"\.(gz|zip)$", re.IGNORECASE)
# Skip what operating systems and publishers add. `license.tsv` and `license.txt` stay, since a text may be so named.
_CLUTTER = re.compile(r"(^|/)(\.|~\$|__MACOSX/|(?i:thumbs\.db|(readme|licen[cs]e|disclaimer)(\.(md|rst|html|pdf))?)$)")
# These are skipped too, unless each of their lines is an id.
_NOTICE = re.compile(r"((?i:readme)|L(?i:icen[cs]e)|D(?i:isclaimer))\.(?i:txt)")
_ID_LINE = re.compile(r"([A-Z]+[:_]?\d\d\S*|<\S+>)(\t.*)?")


def _decoded(data: bytes, encoding: str | None) -> UnicodeDammit:
    return UnicodeDammit(data, user_encodings=[*filter(None, [encoding]), "utf-8", *ASSUMED_ENCODINGS])


def _too_large(limit: int) -> str:
    return f"it holds over {limit // MIB:,} MiB, which is the limit; split it."


class LineLength:
    """Tracks the distance between delimiter bytes across chunks, to detect a run longer than MAX_LINE_BYTES."""

    def __init__(self, marks: bytes = b"\n\r") -> None:
        self._marks, self._length = marks, 0

    def is_too_long_with(self, piece: bytes) -> bool:
        """Take the next chunk, and return whether the run is too long. The chunk must be within the limit itself."""
        first = min((place for mark in self._marks if (place := piece.find(mark)) >= 0), default=len(piece))
        ended, last = self._length + first, max(map(piece.rfind, self._marks))
        self._length = ended if last < 0 else len(piece) - last - 1
        return ended > MAX_LINE_BYTES


class _Limited(io.RawIOBase):
    """A stream that raises InputError once more than `limit` bytes are read."""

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


class _View(io.RawIOBase):
    """A reader of a shared open file, with its own position."""

    def __init__(self, shared: IO[bytes]) -> None:
        self._shared, self._position = shared, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._shared.seek(self._position)
        self._position = self._shared.seek(offset, whence)
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._shared.seek(self._position)
        chunk = self._shared.read(len(buffer))
        buffer[: len(chunk)] = chunk
        self._position += len(chunk)
        return len(chunk)


@dataclass(eq=False)
class InputFile:
    """One file, on disk or in an archive. `label` names it in messages."""

    label: str
    name: str
    stored_size: int
    open_stored: Callable[[], IO[bytes]]
    encoding: str | None = None  # as given by --encoding
    read_as: str | None = None  # the encoding that it was read in, once it has been read as text
    path: Path | None = None  # of the file, or of the archive that holds it
    size_in_archive: int | None = None  # once unpacked, as the zip archive states it

    @property
    def suffix(self) -> str:
        """The format's suffix in lower case, such as `csv`."""
        return PurePosixPath(COMPRESSION_SUFFIX.sub("", self.name)).suffix.lower().lstrip(".")

    def error(self, message: str, line: int | None = None) -> InputError:
        return located(self.label, line, message)

    @property
    def size(self) -> int:
        """Return the size as far as it is known without reading. A gzipped file unpacks to more."""
        return self.size_in_archive or self.stored_size

    @property
    def size_limit(self) -> int:
        return MAX_STREAMED_BYTES if is_streamed(self.suffix, self.head) else MAX_BYTES_IN_MEMORY

    @property
    def is_oversized(self) -> bool:
        return self.size > MAX_BYTES_IN_MEMORY and self.size > self.size_limit

    def refuse_oversized(self) -> None:
        if self.is_oversized:
            raise self.error(_too_large(self.size_limit))

    @contextmanager
    def _unpacked(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Yield the stored stream and the decompressed one, which are the same unless the file is gzipped."""
        try:
            with self.open_stored() as stored:
                is_gzip = stored.read(2) == _GZIP_START
                stored.seek(0)
                with gzip.open(stored) if is_gzip else nullcontext(stored) as stream:
                    yield stored, cast("IO[bytes]", stream)
        except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
            raise self.error(f"it is cut off or damaged ({error}); copy or export it again.") from error
        except OSError as error:
            raise self.error(f"it cannot be read ({error.strerror or error}).") from error

    @contextmanager
    def open(self, limit: int | None = None, show_progress: bool = False) -> Iterator[IO[bytes]]:
        """The decompressed bytes, as a stream."""
        limit = limit or self.size_limit
        refusal = _too_large(limit)
        if self.size > limit:
            raise self.error(refusal)
        plausible = max(RATIO_APPLIES_ABOVE, self.stored_size * MAX_COMPRESSION_RATIO)
        if plausible < limit:
            limit = plausible
            refusal = f"it unpacks to over {MAX_COMPRESSION_RATIO} times its size, the limit; unpack it first."
        with self._unpacked() as (stored, stream), ExitStack() as stack:
            update = None
            if show_progress and self.stored_size > MIB:
                update = stack.enter_context(progress(f"Reading {self.name}", self.size))
            limited = _Limited(
                stream, limit, str(self.error(refusal)), lambda: update(stored.tell()) if update else None
            )
            yield io.BufferedReader(limited, 2**16)

    @cached_property
    def head(self) -> str:
        """Return the first 64 KiB for recognising the format, with line feeds as line ends and no fence before JSON."""
        with self._unpacked() as (_, stream):
            text = _decoded(stream.read(2**16), self.encoding).unicode_markup or ""
        return JSON_FENCE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")

    def refuse_blank(self) -> None:
        if not self.head.strip():
            raise self.error("it is empty; check that the export finished.")

    def decode(self, data: bytes) -> str:
        decoded = _decoded(data, self.encoding)
        self.read_as = decoded.original_encoding
        return decoded.unicode_markup or ""

    def pieces(self, limit: int | None = None, has_lines: bool = False, show_progress: bool = True) -> Generator[bytes]:
        """Yield the decompressed bytes in chunks. With `has_lines`, also enforce the limit on line length."""
        line = LineLength()
        with self.open(limit, show_progress) as stream:
            for number, piece in enumerate(iter(partial(stream.read, MIB), b"")):
                if has_lines and line.is_too_long_with(piece):
                    # Count the lines only on failure, so that valid files do not pay for it.
                    earlier = islice(self.pieces(limit, show_progress=False), number)
                    raise self.error(LONG_LINE, 1 + sum(one.count(b"\n") for one in earlier))
                yield piece

    def check_limits(self, has_lines: bool) -> None:
        """Read through the file without keeping it, and raise if it exceeds a limit."""
        for _ in self.pieces(MAX_BYTES_IN_MEMORY, has_lines, show_progress=False):
            pass

    def _is_gzip(self) -> bool:
        with self._unpacked() as (stored, stream):
            return stream is not stored

    def data(self, has_lines: bool = False) -> bytes:
        with closing(self.pieces(MAX_BYTES_IN_MEMORY, has_lines)) as pieces:
            start = list(islice(pieces, _MIB_HELD_UNCHECKED))
            # Only unpacking shows how much a gzipped file holds, so a large one is checked before all of it is kept.
            if len(start) == _MIB_HELD_UNCHECKED and self._is_gzip():
                self.check_limits(has_lines)
            return b"".join([*start, *pieces])

    def text(self) -> str:
        """Return the whole file decoded, enforcing the limit on line length."""
        return self.decode(self.data(has_lines=True))

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, with their numbers."""
        for number, line in enumerate(io.StringIO(self.text(), newline=None), 1):
            if line.strip():
                yield number, line.rstrip("\n")

    def sha256(self) -> str:
        self.refuse_oversized()  # some files are hashed before they are read
        with self.open_stored() as stored:
            return hashlib.file_digest(cast("io.BufferedReader", stored), "sha256").hexdigest()


def without_oversized(files: Iterable[InputFile]) -> list[InputFile]:
    """Drop the files over the size limit. A folder may hold such files unread, and they get no checksum."""
    return [file for file in files if not file.is_oversized]


def encoding_of(files: Iterable[InputFile]) -> str | None:
    """The encoding that files were read in, or of several the one that is not UTF-8."""
    return min((file.read_as for file in files if file.read_as), key=lambda name: name == "utf-8", default=None)


def paths_of(files: Iterable[InputFile | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str(file.path.resolve()) for file in files if file and file.path))


def in_memory(name: str, data: bytes) -> InputFile:
    return InputFile(name, name, len(data), partial(io.BytesIO, data))


def _from_pipe(name: str, pipe: IO[bytes], encoding: str | None) -> InputFile:
    """A pipe can be read only once and may never end, so it is copied to a temporary file as far as its limit."""
    copy = tempfile.SpooledTemporaryFile(16 * MIB)  # noqa: SIM115 (it lasts as long as what opens it)
    file = InputFile(name, name, 0, lambda: io.BufferedReader(_View(copy)), encoding)
    close = weakref.finalize(file.open_stored, copy.close)
    try:
        while piece := pipe.read(MIB):
            copy.seek(0, io.SEEK_END)
            file.stored_size += copy.write(piece)
            file.refuse_oversized()
    except BaseException:
        close()
        raise
    return file


def _piped(path: Path, encoding: str | None) -> InputFile:
    if path not in (kept := kept_pipes()):
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as pipe:
            kept[path] = _from_pipe("stdin" if str(path) == "-" else path.name, pipe, encoding)
    return replace(cast("InputFile", kept[path]))


def _on_disk(path: Path, encoding: str | None = None) -> InputFile:
    if not path.is_file():  # as from the shell's <(…)
        return _piped(path, encoding)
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
            size_in_archive=info.file_size,
        )
        for info in sorted(members, key=lambda info: info.filename)
    ]


def _is_notice(file: InputFile) -> bool:
    if not _NOTICE.fullmatch(file.name):
        return False
    return not all(_ID_LINE.fullmatch(line.strip()) for line in file.head.strip().split("\n"))


def files_in(path: Path, encoding: str | None = None) -> list[InputFile]:
    """The file itself, or the files of a folder or zip archive in the order of their names."""
    try:
        if str(path) == "-":
            files = [_piped(path, encoding)]
        elif path.is_dir():
            files = [
                _on_disk(child)
                for child in sorted(path.rglob("*"))
                if child.is_file() and not _CLUTTER.search(child.relative_to(path).as_posix())
            ]
        else:
            files = _archive_members(path) if path.suffix.lower() == ".zip" else [_on_disk(path, encoding)]
    except zipfile.BadZipFile as error:
        raise InputError(f"{path}: it is no whole zip archive ({error}); it may be cut off or damaged.") from error
    except OSError as error:
        raise InputError(f"{path}: it cannot be read ({error.strerror or error}).") from error
    for file in files:
        file.encoding = encoding
    if path.is_dir() or path.suffix.lower() == ".zip":
        files = [file for file in files if not _is_notice(file)]
    if not files:
        raise InputError(f"{path}: it holds no file; check the path.")
    return files
