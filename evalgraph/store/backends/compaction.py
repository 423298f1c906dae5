"""Keeping RocksDB's compaction out of the way of one small write.

It starts whenever a store is opened for writing, and closing the store throws away what it has not finished. On a large
store that is all of it, at the price of a core. Oxigraph has no option for this, so the system is asked.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

from pyoxigraph import Store

_NICER_BY = 10


def put_off_compaction(engine: Store) -> None:
    """Only for a process's last write, since this cannot be undone and holds for every store."""
    if sys.platform != "linux":  # elsewhere a priority is the whole process's
        return
    # This waits for a compaction that is overdue, so that the write's own flush will not wait for a slowed one.
    engine.flush()
    for thread in Path("/proc/self/task").glob("*"):
        with suppress(OSError):
            if (thread / "comm").read_bytes() == b"rocksdb:low\n":
                number = int(thread.name)
                os.setpriority(os.PRIO_PROCESS, number, os.getpriority(os.PRIO_PROCESS, number) + _NICER_BY)
