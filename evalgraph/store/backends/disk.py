"""A store in a folder, changed by writing a new generation beside the old and switching a pointer.

    current.json                 the format version and the generation in force
    generations/N/graphs/        an Oxigraph store, never written again once N is in force
    generations/N/tables/        Parquet files
    readers/N-….lock             held by each reader of N, which keeps N from being removed
    write.lock

A new generation starts as hard links to the old one's files, so it costs only what changes.
"""

import io
import json
import os
import shutil
import threading
import uuid
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import polars as pl
from filelock import BaseFileLock, FileLock, Timeout
from pyoxigraph import NamedNode, RdfFormat, Store

from evalgraph.errors import StoreError
from evalgraph.feedback import note, progress
from evalgraph.store.backends.memory import MemorySnapshot
from evalgraph.store.catalog import STORE_FORMAT, require_known_format
from evalgraph.store.interface import THREADS, Backend, Change, Detail, OxigraphSnapshot, Part, Snapshot
from evalgraph.store.turtle import HEADER

_BYTES_PER_LOAD = 12 * 2**20
_NOT_WRITTEN = "The store could not be written ({cause}) and is as it was; check the space and permissions."
_OWN_ENTRIES = {"current.json", "current.tmp", "generations", "readers", "write.lock", "writer.pid"}


@contextmanager
def _failing_as(message: str) -> Iterator[None]:
    """Oxigraph reports damaged files as RuntimeError, and polars a full disk as one of its own errors."""
    try:
        yield
    except (OSError, RuntimeError, pl.exceptions.ComputeError) as error:
        raise StoreError(message.format(cause=" ".join(str(error).split())[:300])) from error


def _sync(path: Path) -> None:
    if path.is_dir() and os.name == "nt":
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _release(lock: BaseFileLock) -> None:
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()


class DiskSnapshot(OxigraphSnapshot):
    def __init__(self, folder: Path, lock: BaseFileLock | None) -> None:
        self.folder = folder
        if lock:
            weakref.finalize(self, _release, lock)
        self._damaged = "The store is damaged ({cause}); add its files again to a new one."
        with _failing_as(self._damaged):
            self._engine = Store.read_only(str(folder / "graphs"))

    def engine(self, detail: Detail) -> Store:
        return self._engine

    def select(self, query: str, detail: Detail) -> pl.DataFrame:
        with _failing_as(self._damaged):
            return super().select(query, detail)

    def table(self, key: str) -> pl.DataFrame:
        with _failing_as(self._damaged):
            return pl.read_parquet(self.folder / "tables" / f"{key}.parquet", glob=False)


class DiskBackend(Backend):
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._own = threading.local()  # within `atomic`: the generation that this thread wrote and has yet to switch to
        if path.is_file() or (
            path.is_dir()
            and not (path / "current.json").exists()
            and any(entry.name not in _OWN_ENTRIES and entry.name[0] != "." for entry in path.iterdir())
        ):
            raise StoreError(f"{path} is not an evalgraph store; name a new or empty folder with --store.")
        self.generation()

    def generation(self) -> int | None:
        """The generation in force, or None before the first change."""
        pointer = self.path / "current.json"
        try:
            current = json.loads(pointer.read_bytes())
            require_known_format(int(current["format"]), str(self.path))
            return int(current["generation"])
        except FileNotFoundError:
            return None
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise StoreError(f"{pointer} cannot be read ({error}); add the files to a new store.") from error

    def _visible_generation(self) -> int | None:
        return getattr(self._own, "pending", None) or self.generation()

    def has_study(self) -> bool:
        return self._visible_generation() is not None

    def _folder(self, generation: int) -> Path:
        return self.path / "generations" / str(generation)

    def snapshot(self) -> DiskSnapshot:
        while (generation := self._visible_generation()) is not None:
            lock: BaseFileLock | None = None
            with suppress(OSError):  # a store on read-only media has no writer to keep off
                attempt = FileLock(self.path / "readers" / f"{generation}-{uuid.uuid4().hex}.lock", thread_local=False)
                attempt.acquire()
                lock = attempt
            # If a writer switched in between, it may not have seen the lock.
            if self._visible_generation() == generation:
                return DiskSnapshot(self._folder(generation), lock)
            if lock:
                _release(lock)
        raise StoreError(f"There is no store at {self.path}; create it with `evalgraph add`, or check --store.")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        lock, holder = FileLock(self.path / "write.lock"), self.path / "writer.pid"
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            process = holder.read_text() if holder.exists() else "unknown"
            note(f"Waiting for process {process}, which is changing {self.path}.")
            lock.acquire()
        try:
            holder.write_text(str(os.getpid()))
            self._sweep()
            yield
        finally:
            self._sweep()
            lock.release()

    def _sweep(self) -> None:
        """Remove the generations that are neither in force nor being read, and any left unfinished."""
        current = str(self.generation())
        for folder in self.path.glob("generations/*"):
            if folder.name != current:
                with suppress(Timeout):
                    for path in self.path.glob(f"readers/{folder.name}-*.lock"):
                        lock = FileLock(path)
                        lock.acquire(blocking=False)
                        _release(lock)
                    shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def atomic(self) -> Iterator[None]:
        """Each commit writes a generation, and only the last is switched to."""
        if hasattr(self._own, "pending"):
            yield
            return
        with ExitStack() as stack:
            self._own.pending, self._own.stack = None, stack
            try:
                yield
                if self._own.pending is not None:
                    with _failing_as(_NOT_WRITTEN):
                        self._switch_to(self._own.pending)
            finally:
                del self._own.pending, self._own.stack

    def commit(self, plan: Callable[[Snapshot], Change]) -> None:
        with self.atomic(), _failing_as(_NOT_WRITTEN):
            if self._own.stack:  # the lock is taken at the first commit, and held to the end
                self._own.stack.enter_context(self._writing())
                self._own.stack = None
            self._advance(plan)

    def _advance(self, plan: Callable[[Snapshot], Change]) -> None:
        """A function of its own, so that the old generation is let go of before the sweep that follows."""
        generation = self._visible_generation()
        old = None if generation is None else self.snapshot()
        following = (generation or 0) + 1
        _write_generation(self._folder(following), old, plan(old or MemorySnapshot()))
        self._own.pending = following

    def _switch_to(self, generation: int) -> None:
        draft = self.path / "current.tmp"
        draft.write_text(json.dumps({"format": STORE_FORMAT, "generation": generation}))
        _sync(draft)
        draft.replace(self.path / "current.json")
        _sync(self.path)


def _load(engine: Store, parts: list[tuple[str, Part]]) -> None:
    """Parts go in as a few large batches: each load adds files to RocksDB, which stalls when they pile up."""
    pending, lock = enumerate(parts, 1), threading.Lock()

    def next_part() -> tuple[int, tuple[str, Part]] | None:
        with lock:
            return next(pending, None)

    def work() -> None:
        batch = bytearray()
        for done, (graph, part) in iter(next_part, None):
            turtle = part.turtle()
            if not isinstance(turtle, bytes):
                engine.bulk_load(turtle, RdfFormat.TURTLE, to_graph=NamedNode(graph), lenient=True)
                continue
            header = HEADER.encode()
            batch += b"%s<%s> {\n%s}\n" % (header, graph.encode(), turtle.removeprefix(header))
            if len(batch) > _BYTES_PER_LOAD:
                engine.bulk_load(io.BytesIO(batch), RdfFormat.TRIG, lenient=True)
                batch.clear()
            update(done)
        engine.bulk_load(io.BytesIO(batch), RdfFormat.TRIG, lenient=True)

    with progress("Loading graphs", len(parts)) as update, ThreadPoolExecutor(THREADS) as pool:
        for worker in [pool.submit(work) for _ in range(THREADS)]:
            worker.result()


def _write_generation(folder: Path, old: DiskSnapshot | None, change: Change) -> None:
    tables = folder / "tables"
    tables.mkdir(parents=True)
    if old:
        old.engine(Detail.EVERYTHING).backup(str(folder / "graphs"))
        for path in (old.folder / "tables").iterdir():
            if path.stem not in change.tables:
                try:
                    (tables / path.name).hardlink_to(path)
                except OSError:  # a file system without hard links
                    shutil.copy(path, tables)
    for key, table in change.tables.items():
        if table is not None:
            with (tables / f"{key}.parquet").open("wb") as file:
                table().write_parquet(file)
            _sync(tables / f"{key}.parquet")

    engine = Store(str(folder / "graphs"))
    for graph in change.graphs if old else ():
        engine.remove_graph(NamedNode(graph))
    engine.flush()  # the removals; a bulk load is on disk when it returns
    _load(engine, [(graph, part) for graph, parts in change.graphs.items() for part in parts or ()])
    del engine  # closes it, which has to happen before anyone reads
    for path in (tables, folder / "graphs", folder, folder.parent):
        _sync(path)
