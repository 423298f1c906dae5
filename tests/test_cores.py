"""Threads share the libraries that the main thread has loaded."""

import subprocess
import sys


def test_polars_has_loaded_numpy_before_any_thread_starts():
    """Its stand-in for NumPy breaks if two threads are the first to use it, which no test can bring about at will."""
    program = "import polars, evalgraph.cores; assert 'ndarray' in vars(polars.series.series.np)"
    subprocess.run([sys.executable, "-c", program], check=True)
