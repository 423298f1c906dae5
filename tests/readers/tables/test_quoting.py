"""Quoting lets a table hold any id."""

import io
import unicodedata

from hypothesis import given, settings
from hypothesis import strategies as st
from repetitions import times
from samples import lines
from studies import annotations_of

from evalgraph import Workspace
from evalgraph.readers.files import InputFile
from evalgraph.readers.tables.grid import read_delimited

IDS = st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), min_size=1, max_size=8).map("t{}x".format)


@settings(max_examples=times(15, 100))
@given(IDS, IDS, st.sampled_from(",;\t"))
def test_any_id_survives_a_quoted_table(write, text, concept, delimiter):
    quoted = ['"' + cell.replace('"', '""') + '"' for cell in (text, concept)]
    study = Workspace.memory()
    study.add_expert(write("x.csv", lines([("text", "concept"), quoted], delimiter)), separator="\n")
    assert annotations_of(study) == [(*(unicodedata.normalize("NFC", cell) for cell in (text, concept)), None)]


CELLS = st.text("aé1. \u00a0\u2028\x0c", max_size=3)


@settings(max_examples=times(40, 1000))
@given(
    st.lists(st.lists(CELLS, max_size=4), max_size=5), st.sampled_from(",;\t|"), st.sampled_from(["\n", "\r\n", "\r"])
)
def test_a_table_without_quotes_is_split_as_the_csv_module_splits_it(rows, delimiter, line_end):
    def cells(first):
        content = line_end.join(delimiter.join(row) for row in [[first, "concept"], *rows]).encode()
        file = InputFile("x.csv", "x.csv", len(content), lambda: io.BytesIO(content))
        return read_delimited(file, delimiter).cells

    # One quote anywhere sends the whole file through the csv module.
    assert cells("text").equals(cells('"text"'))
