"""Input past a limit is refused, and damaged input meets only evalgraph's own errors."""

import gzip
import json
import tracemalloc
import unicodedata
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import SAME_THESAURUS, SAMPLES, lines, path_of
from studies import annotations_of

from evalgraph import InputError, Workspace

RDF = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:owl="http://www.w3.org/2002/07/owl#">'
LAUGHS = '<!ENTITY a0 "ha">' + "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    ("role", "name", "content", "message"),
    [
        ("algorithm", "x.tsv.gz", lambda: gzip.compress(b"t\tc\n" * 2**18) * 2000, "unpacks to over 200 times"),
        ("algorithm", "x.tsv.gz", lambda: gzip.compress(b"a" * 2**20) * 20, "line 1: a line is over 16 MiB"),
        ("algorithm", "x.csv", lambda: "text,concept" + ",x" * 3000, "over 2,000 columns"),
        ("algorithm", "x.json", lambda: "[" * 100_000, "nested over 200"),
        ("algorithm", "x.xml", lambda: "<collection>" + "<a>" * 100_000, "nested over 200"),
        ("algorithm", "x.xml", lambda: f"<!DOCTYPE c [{LAUGHS}]><collection>&a9;</collection>", "expands to over 512"),
        (
            "thesaurus",
            "x.owl",
            lambda: f'<!DOCTYPE r [{LAUGHS}]>{RDF}<owl:Class rdf:about="urn:&a9;"/></rdf:RDF>',
            "expands to over 512",
        ),
        ("thesaurus", "x.jsonld", lambda: '{"@graph":' * 5000, "nested over 200"),
        (
            "thesaurus",
            "x.ttl",
            lambda: "<urn:a> <urn:b> " + "<<( <urn:a> <urn:b> " * 200_000 + "1" + " )>>" * 200_000 + " .",
            "nested over 200",
        ),
        ("thesaurus", "x.ttl.gz", lambda: gzip.compress(b"# comment\n" * 100_000) * 200, "unpacks to over 200 times"),
    ],
)
def test_past_a_limit_input_is_refused_in_little_memory(role, name, content, message, write):
    path, study = write(name, content()), Workspace.memory()
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            getattr(study, f"add_{role}")(path)
        assert tracemalloc.get_traced_memory()[1] < 150 * 2**20
    finally:
        tracemalloc.stop()


def test_a_zip_that_unpacks_to_too_much(tmp_path):
    with zipfile.ZipFile(tmp_path / "x.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(40):
            archive.writestr(f"{number}.tsv", b"\n" * 2**20)
    with pytest.raises(InputError, match="unpacks to over 32 MiB"):
        Workspace.memory().add_algorithm(tmp_path / "x.zip")


def test_the_entities_that_ontologies_use_are_expanded(write):
    entities = '<!ENTITY base "http://example.org/" >\n<!ENTITY t "&base;t#" >'
    study = Workspace.memory()
    study.add_thesaurus(
        write(
            "x.owl",
            f'<?xml version="1.0" encoding="ISO-8859-1"?>\n<!DOCTYPE rdf:RDF [\n{entities}\n]>{RDF}<owl:Class rdf:about="&t;é"/></rdf:RDF>'.encode(
                "latin-1"
            ),
        )
    )
    assert study.query("ASK { <http://example.org/t#é> ?p ?o }")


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
@settings(max_examples=12)
@given(EDITS)
def test_damaged_annotations(name, write, tmp_path, edits):
    files = SAMPLES[name][0]
    for number, (path, content) in enumerate(files.items()):
        write(path, content if number else damaged(content, edits))
    load_or_refuse("algorithm", tmp_path / path_of(files))


@pytest.mark.parametrize("name", SAME_THESAURUS)
@settings(max_examples=40)
@given(EDITS)
def test_damaged_thesauri(name, write, edits):
    load_or_refuse("thesaurus", write(name, damaged(SAME_THESAURUS[name], edits)))


KEYS = st.sampled_from(
    ["id", "text", "concepts", "uri", "score", "scores", "start", "end", "documents", "passages", "annotations", "infons", "locations", "offset",
     "annotatedClass", "@id", "Resources", "@URI", "type", "body", "target", "items", "source", "selector", "motivation", "@context"]
)  # fmt: skip
LEAVES = st.sampled_from([None, True, 3, -1, 0.5, "", "a", "Annotation", "tagging", "http://a b", "\ud800"])


@settings(max_examples=250)
@given(
    st.recursive(
        LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4), max_leaves=12
    )
)
def test_json_of_any_shape(write, value):
    load_or_refuse("algorithm", write("x.json", json.dumps(value)))


IDS = st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), min_size=1, max_size=8).map("t{}x".format)


@settings(max_examples=40)
@given(IDS, IDS, st.sampled_from(",;\t"))
def test_any_id_survives_a_quoted_table(write, text, concept, delimiter):
    quoted = ['"' + cell.replace('"', '""') + '"' for cell in (text, concept)]
    study = Workspace.memory()
    study.add_expert(write("x.csv", lines([("text", "concept"), quoted], delimiter)), separator="\n")
    assert annotations_of(study) == [(*(unicodedata.normalize("NFC", cell) for cell in (text, concept)), None)]
