"""The limits on size hold in every role and by every route, and are found before the work is done."""

import gzip
import io
import json
import os
import sys
import threading
import tracemalloc
import zipfile
from contextlib import suppress

import pandas as pd
import polars as pl
import pytest
from samples import parquet, workbook

from evalgraph import InputError, Workspace
from evalgraph.readers import files
from evalgraph.readers.files import MIB, files_in

GIB = 1024 * MIB
ROLES = ("thesaurus", "texts", "expert", "algorithm", "judgements")
TABLE = "text\tconcept\nt1\tC1\n"
SKOS = "http://www.w3.org/2004/02/skos/core#"
TURTLE = f"<urn:a> a <{SKOS}Concept> .\n"
RDF_XML = f'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:s="{SKOS}">'
RF2 = "id\teffectiveTime\tactive\tmoduleId\tdefinitionStatusId\n"
MESH_RECORD = "<DescriptorRecord><DescriptorUI>D1</DescriptorUI><Note>{}</Note></DescriptorRecord>"


def add(role, given, study=None, **options):
    getattr(study or Workspace.memory(), f"add_{role}")(given, **options)


@pytest.fixture
def sparse(write):
    def sparse(name, start, size):
        os.truncate(path := write(name, start), size)
        return path

    return sparse


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES_IN_MEMORY", 2 * MIB)
    monkeypatch.setattr(files, "MAX_STREAMED_BYTES", 4 * MIB)


@pytest.fixture
def only_small_files_are_hashed(monkeypatch):
    digest = files.hashlib.file_digest

    def file_digest(stream, name):
        start = stream.read(MIB)
        assert len(start) < MIB
        return digest(io.BytesIO(start), name)

    monkeypatch.setattr(files.hashlib, "file_digest", file_digest)


@pytest.fixture
def nothing_is_resolved(monkeypatch):
    monkeypatch.setattr("evalgraph.ingest.resolution.Resolution.of", lambda *_: pytest.fail("a source was resolved"))


@pytest.mark.parametrize(
    "arguments",
    [
        *(f"add {role} huge.tsv" for role in ROLES),
        *(f"inspect huge.tsv --as {role}" for role in ROLES[:4]),
        "run -e gold.tsv huge.tsv --store evalgraph.store",
        "run -e gold.tsv bm25_k1.2.tsv -t huge.tsv --store evalgraph.store",
    ],
)
def test_a_huge_file_is_refused_unhashed(arguments, small_store, command, sparse, write, only_small_files_are_hashed):
    if "thesaurus huge" in arguments or "-t" in arguments:  # a new one is compared with the store's by its checksum
        command("add", "thesaurus", write("old.tsv", "id\na\nb\nc\n"))
    sparse("huge.tsv", TABLE, 8 * GIB)
    assert "huge.tsv: it holds over 1,024 MiB" in command(*arguments.split(), status=1).output


@pytest.mark.parametrize(
    ("name", "start", "limit"),
    [
        ("x.ttl", TURTLE, 8 * GIB),
        ("x.owl", RDF_XML, 8 * GIB),
        ("x.xml", '<?xml version="1.0"?>\n<DescriptorRecordSet>', 8 * GIB),
        ("x.txt", RF2, 8 * GIB),
        ("x.jsonld", '{"@graph": [', GIB),
        ("x.xml", '<?xml version="1.0"?>\n<collection>', GIB),
        ("x.tsv", "<urn:a>\tlabel\n", GIB),
    ],
)
def test_each_kind_of_file_may_be_as_large_as_its_limit(name, start, limit, sparse):
    assert not files_in(sparse(name, start, limit))[0].is_oversized
    with pytest.raises(InputError, match=f"over {limit // MIB:,} MiB"):
        add("thesaurus" if limit > GIB else "expert", sparse(name, start, limit + 1))


@pytest.mark.parametrize(("role", "name"), [("algorithm", "t1.key"), ("texts", "t1.txt")])
def test_a_huge_file_that_is_not_read_may_lie_in_a_folder(role, name, write, sparse, only_small_files_are_hashed):
    folder, study = write(f"run/{name}", "C1\n").parent, Workspace.memory()
    sparse("run/t1.bin", "", 9 * GIB)
    add(role, folder, study)
    assert study.list()["texts"].to_list() == [1]


def test_a_zip_archive_says_how_large_a_member_is(tmp_path, small_limits, only_small_files_are_hashed):
    with zipfile.ZipFile(tmp_path / "x.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.tsv", "t\tc\n" * MIB)
    with pytest.raises(InputError, match="over 2 MiB"):
        add("algorithm", tmp_path / "x.zip", Workspace.open(tmp_path / "store"))


def test_gzip_is_tried_out_whatever_the_file_is_called(write):
    path = write("x.tsv", gzip.compress(b"t\tc\n" * 2**18) * 400)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="unpacks to over 200 times"):
            add("algorithm", path)
        assert tracemalloc.get_traced_memory()[1] < 40 * MIB
    finally:
        tracemalloc.stop()


class Endless:
    """Standard input that repeats a line, and counts what is taken."""

    def __init__(self, line):
        self.buffer, self.line, self.taken = self, line.encode(), 0

    def read(self, size):
        self.taken += len(piece := self.line * (size // len(self.line)))
        return piece


@pytest.mark.parametrize(
    ("role", "line", "limit"), [*((role, "t\tc\n", 2) for role in ROLES), ("thesaurus", TURTLE, 4)]
)
def test_endless_standard_input_is_read_only_as_far_as_the_limit(role, line, limit, small_limits, monkeypatch):
    monkeypatch.setattr(sys, "stdin", pipe := Endless(line))
    with pytest.raises(InputError, match=f"stdin: it holds over {limit} MiB"):
        add(role, "-")
    assert limit * MIB < pipe.taken <= (limit + 1) * MIB


@pytest.mark.skipif(os.name == "nt", reason="makes a named pipe")
def test_a_named_pipe_is_read_only_as_far_as_the_limit(tmp_path, small_limits):
    os.mkfifo(path := tmp_path / "pipe")
    written = []

    def feed():
        with suppress(BrokenPipeError), path.open("wb", buffering=0) as pipe:
            written.extend(pipe.write(b"t\tc\n" * 2**16) for _ in range(100))

    (feeder := threading.Thread(target=feed, daemon=True)).start()
    with pytest.raises(InputError, match="pipe: it holds over 2 MiB"):
        add("algorithm", path)
    feeder.join()
    assert 2 * MIB < sum(written) < 5 * MIB


def test_piped_rdf_is_read_to_its_end_past_the_limit_of_other_files(small_limits, monkeypatch):
    piped = TURTLE + f"#{'c' * 1023}\n" * 3000 + TURTLE.replace("urn:a", "urn:b")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
    add("thesaurus", "-", study := Workspace.memory())
    assert study.list()["concepts"].to_list() == [2]


def json_lines(note):
    return '{"text": "t0", "concept": "C1"}\n' + json.dumps({"text": "t1", "concept": "C1", "note": note}) + "\n"


@pytest.mark.parametrize(
    ("role", "name", "content", "message"),
    [
        ("algorithm", "x.jsonl", json_lines, "line 2: a line is"),
        ("expert", "x.json", json_lines, "line 2: a line is"),
        ("texts", "x.ndjson", json_lines, "line 2: a line is"),
        ("judgements", "x.tsv", (TABLE + "{}\n").format, "line 3: a line is"),
        ("thesaurus", "sct2_Concept.txt", (RF2 + "{}\n").format, "line 2: a line is"),
        ("thesaurus", "x.ttl", '<urn:a> <urn:b> "{}" .'.format, "a single value is"),
        ("thesaurus", "x.rdf", (RDF_XML + "<s:C><s:note>{}</s:note></s:C></rdf:RDF>").format, "a single value is"),
        (
            "thesaurus",
            "x.xml",
            lambda note: (
                f"<DescriptorRecordSet>{''.join(map(MESH_RECORD.format, ('', note, '')))}</DescriptorRecordSet>"
            ),
            "a record is",
        ),
    ],
)
def test_a_little_over_16_mib_is_too_long(role, name, content, message, write):
    with pytest.raises(InputError, match=f"{message} over 16 MiB"):
        add(role, write(name, content("x" * (16 * MIB + MIB // 4))))


def test_a_line_may_be_just_as_long_as_the_limit(write):
    assert len(files_in(write("x.txt", b"a\n" + b"x" * 16 * MIB + b"\r\nb"))[0].text()) == 16 * MIB + 5
    with pytest.raises(InputError, match="line 2: a line is over 16 MiB"):
        files_in(write("x.txt", b"a\n" + b"x" * 16 * MIB + b"x\r\nb"))[0].text()


def test_one_json_value_may_be_one_longer_line(write):
    records = [{"text": f"t{n}", "concept": "C1", "note": "}\n{" + "x" * MIB} for n in range(20)]
    add("algorithm", write("x.json", json.dumps(records) + "\n"), study := Workspace.memory())
    assert study.list()["texts"].to_list() == [20]


def test_rdf_xml_may_be_one_longer_line(write):
    concepts = (f'<s:Concept rdf:about="urn:c{n}"><s:note>{"x" * MIB}</s:note></s:Concept>' for n in range(18))
    add("thesaurus", write("x.rdf", f"{RDF_XML}{''.join(concepts)}</rdf:RDF>"), study := Workspace.memory())
    assert study.list()["concepts"].to_list() == [18]


def test_rf2_rows_are_whole_across_pieces(write):
    rows = (f"{n}\t20260101\t1\t1\t1\t{'x' * 1_000_000}\n" for n in range(100, 120))
    content = RF2.replace("\n", "\tnote\n") + "".join(rows).rstrip()
    add("thesaurus", write("sct2_Concept_Snapshot.txt", content), study := Workspace.memory())
    assert study.list()["concepts"].to_list() == [20]


def test_triples_are_not_nested_deeply_far_into_a_file(write):
    nested = "<urn:a> <urn:b> " + "<<( <urn:a#x> <urn:b>\n" * 201 + "1" + " )>>" * 201 + " ."
    with pytest.raises(InputError, match="nested over 200"):
        add("thesaurus", write("x.ttl", TURTLE + f"#{'c' * MIB}\n" * 17 + nested))


def test_marks_in_strings_are_no_nesting(write):
    notes = f'<urn:a> <urn:b> "{"<< " * 300}" .\n' + '<urn:a> <urn:b> """p\n<< 0.05\n""" .\n' * 300
    add("thesaurus", write("x.ttl", TURTLE + notes), study := Workspace.memory())
    assert study.list()["concepts"].to_list() == [1]


WIDE = {"text": "t1", "concept": "C1", **{f"x{n}": "y" for n in range(1_999)}}


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.parquet", lambda: parquet(pl.DataFrame([WIDE]))),
        ("x.parquet", lambda: parquet(pl.DataFrame([{"record": WIDE}]))),
        ("x.xlsx", lambda: workbook(Data=[list(WIDE)])),
        ("x.csv", lambda: "text,concept\n" * 9 + ",".join(WIDE)),
    ],
)
def test_a_file_of_2001_columns(role, name, content, write):
    with pytest.raises(InputError, match="over 2,000 columns"):
        add(role, write(name, content()))


@pytest.mark.parametrize("role", ROLES[1:])
@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
def test_a_data_frame_of_2001_columns(role, frame):
    with pytest.raises(InputError, match="over 2,000 columns"):
        add(role, frame([WIDE]), name="wide")


@pytest.mark.parametrize(
    ("role", "name", "content", "later_step"),
    [
        ("algorithm", "x.csv", ",".join(WIDE), "tables.grid._grid_of_unquoted"),
        ("texts", "x.json", json.dumps([{name: "y"} for name in WIDE]), "texts.grid_of_rows"),
    ],
    ids=["csv", "json"],
)
def test_width_is_refused_before_the_cells_are_made(role, name, content, later_step, write, monkeypatch):
    monkeypatch.delattr(f"evalgraph.readers.{later_step}")
    with pytest.raises(InputError, match="over 2,000 columns"):
        add(role, write(name, content))


@pytest.mark.parametrize(
    "columns", [{"text": ["t"] * 6, "concept": ["C1"] * 6}, {"text": ["t"], "concept": [["C1"] * 10]}]
)
def test_parquet_cells_count_in_lists_too(columns, write, monkeypatch):
    monkeypatch.setattr("evalgraph.readers.tables.files.MAX_PARQUET_CELLS", 10)
    with pytest.raises(InputError, match="over 10 cells"):
        add("algorithm", write("x.parquet", parquet(pl.DataFrame(columns))))


def named(algorithms, repeats):
    rows = [(f"a{a}", str(r), "t1", "C1") for a in range(algorithms) for r in range(repeats)]
    return pl.DataFrame(rows, ["algorithm", "repeat", "text", "concept"], orient="row")


@pytest.mark.parametrize(("algorithms", "repeats"), [(50_000, 1), (1, 1_001), (7, 143)])
def test_too_many_sources_in_columns(algorithms, repeats, write, nothing_is_resolved):
    frame = named(algorithms, repeats)
    path = write("x.csv", frame.write_csv())
    for refused in (
        lambda: add("algorithm", path),
        lambda: add("algorithm", frame),
        lambda: Workspace.memory().inspect(path, role="algorithm"),
    ):
        with pytest.raises(InputError, match="it makes over 1,000 sources"):
            refused()


def test_as_many_sources_as_the_limit_are_read(monkeypatch):
    monkeypatch.setattr("evalgraph.readers.inputs.MAX_SOURCES_AT_ONCE", 4)
    add("algorithm", named(2, 2), study := Workspace.memory())
    assert study.list().height == 4


@pytest.mark.parametrize(
    ("role", "pattern"),
    [*((role, "*.tsv") for role in ROLES[1:]), ("expert", "{expert}.tsv"), ("algorithm", "a{repeat}.tsv")],
)
def test_too_many_files_are_refused_unread(role, pattern, write, tmp_path, monkeypatch):
    monkeypatch.setattr("evalgraph.readers.inputs.MAX_SOURCES_AT_ONCE", 4)
    monkeypatch.delattr(files.InputFile, "open")
    for number in range(5):
        write(f"a{number}.tsv", TABLE)
    with pytest.raises(InputError, match="over 4 sources"):
        add(role, tmp_path / pattern)
