"""Running queries in worker processes, under limits that are enforced by killing them."""

import asyncio
import json
import sys
import time
import uuid
from asyncio.subprocess import PIPE, Process
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from anyio import to_thread
from starlette.exceptions import HTTPException
from starlette.requests import Request

from evalgraph.options.serving import Settings
from evalgraph.store.backends.scratch import Scratch
from evalgraph.store.engine import Engine

_WATCH_INTERVAL = 0.05


@dataclass(frozen=True)
class Result:
    """A complete answer in a file, which the caller removes."""

    path: Path
    media_type: str


async def _stop(worker: Process) -> None:
    with suppress(ProcessLookupError):
        worker.kill()
    await worker.wait()


def _memory_of(worker: Process) -> float:
    """Return the worker's resident memory in MiB, or 0 if it cannot be read."""
    try:
        return psutil.Process(worker.pid).memory_info().rss / 2**20
    except psutil.Error:
        return 0


class Pool:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._slots = asyncio.Semaphore(settings.workers)
        self._idle: list[Process] = []
        self._spool = Scratch()

    async def close(self) -> None:
        for worker in self._idle:
            await _stop(worker)
        self._spool.remove()

    async def _worker(self) -> Process:
        while self._idle:
            worker = self._idle.pop()
            # Memory that an earlier query left behind would count against the next.
            if worker.returncode is None and 0 < _memory_of(worker) < self._settings.max_memory / 2:
                return worker
            await _stop(worker)
        # -P keeps the current folder, which may hold anything, out of the worker's imports.
        command = (sys.executable, "-P", "-m", "evalgraph.server.worker")
        return await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE)

    async def _reply(self, worker: Process, job: Mapping[str, object], request: Request) -> bytes:
        assert worker.stdin
        assert worker.stdout
        limits = self._settings
        deadline = time.monotonic() + limits.timeout
        worker.stdin.write(json.dumps(job).encode() + b"\n")
        reading = asyncio.ensure_future(worker.stdout.readline())
        try:
            while not (await asyncio.wait([reading], timeout=_WATCH_INTERVAL))[0]:
                if time.monotonic() > deadline:
                    raise HTTPException(504, f"The query ran past the limit of {limits.timeout:g} seconds.")
                if _memory_of(worker) > limits.max_memory:
                    raise HTTPException(507, f"The query needs more memory than the limit of {limits.max_memory} MiB.")
                if await request.is_disconnected():
                    raise HTTPException(499, "The client has gone.")
        finally:
            reading.cancel()
        if not reading.result():
            raise HTTPException(500, "The worker died on this query, which may be too complex to parse.")
        return reading.result()

    async def run(
        self,
        request: Request,
        engine: Engine,
        query: str,
        media_types: Mapping[str, str | None],
        dataset: Mapping[str, Sequence[str]] | None = None,
        for_spreadsheet: bool = False,
    ) -> Result:
        """Run a query in a worker. `media_types` gives the format for a `table`, a `boolean` and a `graph` result."""
        if len(query.encode()) > self._settings.max_query * 2**10:
            raise HTTPException(413, f"The query is over the limit of {self._settings.max_query} KiB.")
        try:
            await asyncio.wait_for(self._slots.acquire(), 2 * self._settings.timeout)
        except TimeoutError:
            raise HTTPException(503, "Every worker is busy; try again later.", {"Retry-After": "5"}) from None
        output = self._spool.path / uuid.uuid4().hex
        job = {
            "query": query,
            "dataset": dataset or {},
            "base_iri": "urn:evalgraph:query:/",
            "media_types": media_types,
            "for_spreadsheet": for_spreadsheet,
            "output": str(output),
            "max_bytes": self._settings.max_result * 2**20,
            "seconds": self._settings.timeout,
        }
        try:
            # Building the index does not count against the query's time, and holds up no page that needs none.
            # Nor does a server that is stopped wait for it.
            index = await to_thread.run_sync(engine.index, self._spool.path, abandon_on_cancel=True)
            job |= {"store": str(index), "stamp": index.stat().st_mtime_ns}
            worker = await self._worker()
            try:
                reply = json.loads(await self._reply(worker, job, request))
            except BaseException:
                await _stop(worker)
                raise
            self._idle.append(worker)
            if reply["status"] != 200:
                raise HTTPException(reply["status"], reply["message"])
        except BaseException:
            output.unlink(missing_ok=True)
            raise
        finally:
            self._slots.release()
        return Result(output, reply["message"])
