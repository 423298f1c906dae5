"""Quoting lets a table hold any id."""

import unicodedata

from hypothesis import given, settings
from hypothesis import strategies as st
from repetitions import times
from samples import lines
from studies import annotations_of

from evalgraph import Workspace

IDS = st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), min_size=1, max_size=8).map("t{}x".format)


@settings(max_examples=times(15, 100))
@given(IDS, IDS, st.sampled_from(",;\t"))
def test_any_id_survives_a_quoted_table(write, text, concept, delimiter):
    quoted = ['"' + cell.replace('"', '""') + '"' for cell in (text, concept)]
    study = Workspace.memory()
    study.add_expert(write("x.csv", lines([("text", "concept"), quoted], delimiter)), separator="\n")
    assert annotations_of(study) == [(*(unicodedata.normalize("NFC", cell) for cell in (text, concept)), None)]
