"""Damaged input meets only evalgraph's own errors, and what is let in can be exported and restored."""

import json

import pytest
from field_samples import ANNOTATION_FILES, RF2, THESAURUS_FILES
from hypothesis import given, settings
from hypothesis import strategies as st
from repetitions import times
from samples import SAME_THESAURUS, SAMPLES, path_of

from evalgraph import InputError, Workspace

SPLICES = st.sampled_from(
    [
        b"",
        b"\n",
        b"\t",
        b",",
        b'"',
        b"<",
        b">",
        b"[",
        b"{",
        b"|",
        b" ",
        b"\\",
        b"-1",
        b"null",
        b"\xff",
        b"\0",
        b"9" * 30,
        b":",
    ]
)


FIELD_FILES = THESAURUS_FILES | ANNOTATION_FILES
EDITS = st.lists(st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 3, 12, 10**6]), SPLICES), min_size=1, max_size=3)


def damaged(content, edits):
    data = content if isinstance(content, bytes) else content.encode()
    for place, removed, inserted in edits:
        start = int(place * len(data))
        data = data[:start] + inserted + data[start + removed :]
    return data


def load_or_refuse(role, path):
    study = Workspace.memory()
    try:
        getattr(study, f"add_{role}")(path)
    except InputError:
        assert study.list().is_empty()
        return
    # Whatever was let in must also come out again as valid RDF.
    study.export(output=path.parent / "out.nq")
    copy = Workspace.memory()
    copy.restore(path.parent / "out.nq")
    assert copy.list().rows() == study.list().rows() != []


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=times(2, 60))
@given(EDITS)
def test_damaged_annotations(name, write, tmp_path, edits):
    files = SAMPLES[name][0]
    for number, (path, content) in enumerate(files.items()):
        write(path, content if number else damaged(content, edits))
    load_or_refuse("algorithm", tmp_path / path_of(files))


@pytest.mark.parametrize("name", SAME_THESAURUS)
@settings(max_examples=times(10, 200))
@given(EDITS)
def test_damaged_thesauri(name, write, edits):
    load_or_refuse("thesaurus", write(name, damaged(SAME_THESAURUS[name], edits)))


@pytest.mark.parametrize("name", FIELD_FILES)
@settings(max_examples=times(8, 300))
@given(EDITS)
def test_damaged_files_of_the_field(name, write, edits):
    role = "algorithm" if name in ANNOTATION_FILES else "thesaurus"
    load_or_refuse(role, write(name, damaged(FIELD_FILES[name], edits)))


@settings(max_examples=times(8, 300))
@given(st.sampled_from(list(RF2)[:6]), EDITS)
def test_damaged_rf2(write, tmp_path, name, edits):
    for path, content in RF2.items():
        write(f"release/{path}", damaged(content, edits) if path == name else content)
    load_or_refuse("thesaurus", tmp_path / "release")


KEYS = st.sampled_from(
    ["id", "text", "concepts", "uri", "score", "scores", "start", "end", "documents", "passages", "annotations", "infons", "locations", "offset",
     "annotatedClass", "@id", "Resources", "@URI", "type", "body", "target", "items", "source", "selector", "motivation", "@context"]
)  # fmt: skip


LEAVES = st.sampled_from([None, True, 3, -1, 0.5, "", "a", "Annotation", "tagging", "http://a b", "\ud800"])


@settings(max_examples=times(40, 1000))
@given(
    st.recursive(
        LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4), max_leaves=12
    )
)
def test_json_of_any_shape(write, value):
    load_or_refuse("algorithm", write("x.json", json.dumps(value)))


def test_a_blank_file_is_read_without_a_complaint(write, caplog):
    write("out/n2.txt", "")
    (found,) = Workspace.memory().inspect(write("out/n1.txt", "C1\n").parent, role="algorithm")
    assert found.rows["text"].sort().to_list() == ["n1", "n2"] and "decoded" not in caplog.text
