"""Strings get their positions in a list."""

import polars as pl
import pytest

from evalgraph.ids.numbering import Numbering


@pytest.mark.parametrize("size", [0, 1, 2, 3, 255, 256, 50_000])
def test_the_positions_are_those_of_a_dictionary(size):
    listed = [f"C{7 * n}" for n in reversed(range(size))]
    asked = [None, "", *(f"C{n}" for n in range(7 * size + 500)), *listed]
    positions = {value: position for position, value in enumerate(listed)}
    numbering = Numbering(pl.Series(listed, dtype=pl.String))
    assert numbering.of(pl.Series(asked)).tolist() == [positions.get(value, -1) for value in asked]
    assert numbering.of(pl.Series(dtype=pl.String)).tolist() == []
