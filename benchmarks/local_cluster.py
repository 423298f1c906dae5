"""A Dask scheduler and workers as processes on loopback, for the tests and the benchmark."""

import asyncio
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any


def stay_on_loopback() -> None:
    """Dask would find its own address by opening a socket toward a public one."""
    import distributed.utils

    distributed.utils._get_ip = lambda *arguments, **options: "127.0.0.1"


@contextmanager
def _node(*arguments: str) -> Iterator[tuple[subprocess.Popen[str], str]]:
    command = [sys.executable, str(Path(__file__).resolve()), *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            assert process.stdout
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


@contextmanager
def local_cluster(workers: int = 2) -> Iterator[tuple[str, list[subprocess.Popen[str]]]]:
    """Yields the scheduler's address and the workers' processes."""
    stay_on_loopback()
    with ExitStack() as stack:
        _, address = stack.enter_context(_node())
        yield address, [stack.enter_context(_node(address))[0] for _ in range(workers)]


async def _serve(scheduler: str | None) -> None:
    from distributed import Scheduler, Worker

    options: dict[str, Any] = {"host": "127.0.0.1", "port": 0, "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    node: Any = Worker(scheduler, nthreads=1, memory_limit=0, **options) if scheduler else Scheduler(**options)
    async with node:
        print(node.address, flush=True)
        await node.finished()


if __name__ == "__main__":
    stay_on_loopback()
    asyncio.run(_serve(sys.argv[1] if sys.argv[1:] else None))
