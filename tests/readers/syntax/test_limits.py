"""Input past a limit is refused."""

import gzip
import tracemalloc
import zipfile

import pytest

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
