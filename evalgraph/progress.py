"""A line on the terminal that says which step is under way, once work has gone on for a second."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from evalgraph.feedback import printable

if TYPE_CHECKING:
    from rich.live import Live
    from rich.table import Table

_SECONDS_UNSHOWN = 1.0


@dataclass(eq=False)
class _Step:
    description: str
    total: int | None
    done: int = 0
    began: float = field(default_factory=time.monotonic)


class _Display:
    """Steps nest and run on several threads. The line shows the one that began last."""

    def __init__(self) -> None:
        self._steps: tuple[_Step, ...] = ()
        self._lock = threading.RLock()
        self._timer: threading.Timer | None = None
        self._live: Live | None = None

    def add(self, step: _Step) -> None:
        with self._lock:
            self._steps += (step,)
            if not self._timer:
                self._timer = threading.Timer(_SECONDS_UNSHOWN, self._show)
                self._timer.daemon = True
                self._timer.start()

    def remove(self, step: _Step) -> None:
        with self._lock:
            self._steps = tuple(other for other in self._steps if other is not step)
            if not self._steps:
                self.clear()

    def clear(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            if self._live:
                self._live.stop()
            self._steps, self._timer, self._live = (), None, None

    def _show(self) -> None:
        from rich.console import Console
        from rich.live import Live

        with self._lock:
            if self._timer is threading.current_thread():
                console = Console(stderr=True, soft_wrap=True)
                self._live = Live(console=console, get_renderable=self._line, transient=True, redirect_stdout=False)
                self._live.start(refresh=True)
                console.show_cursor()  # Ctrl-C ends the process at once, and would leave it hidden

    def _line(self) -> "Table":
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        line = Table.grid(padding=(0, 1))
        for step in self._steps[-1:]:
            bar, seconds = ProgressBar(step.total, step.done, width=30), time.monotonic() - step.began
            line.add_row(Text(printable(step.description), no_wrap=True), bar, f"{seconds:.0f} s")
        return line


_DISPLAY = _Display()


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Shown if a person is watching stderr. Yields a function that takes the amount done of the `total`."""
    step = _Step(description, total)
    if sys.stderr and sys.stderr.isatty():
        _DISPLAY.add(step)
    try:
        yield lambda done: setattr(step, "done", done)
    finally:
        _DISPLAY.remove(step)


def end_progress() -> None:
    """Makes way for results, which may go to the same terminal."""
    _DISPLAY.clear()
