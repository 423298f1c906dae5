"""The command line. Commands import the library only when they run, so that `--help` is instant."""

import gc
import io
import os
import signal
import sys

from evalgraph.cli import annotating, evaluating, improving, publishing, running, storing
from evalgraph.cli.group import cli

__all__ = ["annotating", "cli", "evaluating", "improving", "main", "publishing", "running", "storing"]


def main() -> None:
    # Let Ctrl-C kill the process: Python cannot interrupt a query, and the store survives a kill.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Readers make millions of small objects without cycles, which the collector would scan again and again.
    gc.set_threshold(500_000)
    # A thread that comes back from polars or Oxigraph would otherwise wait 5 ms for the GIL after every call.
    sys.setswitchinterval(0.0002)
    # The matrix products are small, and further threads would spend more time on waiting than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A process that this one starts would otherwise take a user's signal.py or pickle.py for Python's own.
    os.environ["PYTHONSAFEPATH"] = "1"
    if isinstance(sys.stdout, io.TextIOWrapper):  # results are UTF-8, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        try:
            # On Windows, Click would expand even a quoted glob, and -e would get only its first file.
            cli(prog_name="evalgraph", windows_expand_args=False)
        finally:
            gc.freeze()  # Otherwise Python spends most of a second at exit collecting a large study.
            sys.stdout.flush()
    except OSError as error:
        # Python would try again to write what is left, and end with a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        place = error.filename or "The output"
        sys.exit(1 if isinstance(error, BrokenPipeError) else f"Error: {place}: {error.strerror or error}.")
