"""The grid of a file that holds a table."""

from evalgraph.readers.files import InputFile
from evalgraph.readers.grid import Grid, read_delimited
from evalgraph.readers.options import ReadOptions


def read_grid(file: InputFile, options: ReadOptions) -> Grid:
    return read_delimited(file)
