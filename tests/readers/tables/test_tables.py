"""Tables as people really save them give the clean file's result, or a message that names the cause."""

import gzip

import pandas as pd
import polars as pl
import pytest
from studies import annotations_of

from evalgraph import InputError, Workspace

CLEAN = "text,concept,score\n007,C1,0.9\n007,Cé,0.25\nNA,C3,1\nt3,,\n"
EXPECTED = [("007", "C1", 0.9), ("007", "Cé", 0.25), ("NA", "C3", 1.0)]
BODY = CLEAN.partition("\n")[2]

VARIANTS = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("0.9", '"0,9"').replace("0.25", '"0,25"'),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "percent": CLEAN.replace("0.9", "90%").replace("0.25", "25 %").replace(",1\n", ",100%\n"),
    "no header": BODY,
    "no header, but a title": "Results of March\n\n" + BODY,
    "title rows": "Results, of March\nRun 4,,\n,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "footer": CLEAN + "\nExported on Monday\n",
    "the truth beside it": "text,label,predicted_label,score\n007,T,C1,0.9\n007,T,Cé,0.25\nNA,T,C3,1\nt3,T,,\n",
    "missing as R writes it": CLEAN.replace("t3,,", "t3,NA,NA"),
    "totals": CLEAN + "Total,,2.15\n",
    "code fence": "```csv\n" + CLEAN + "```\n",
    "repeated header": CLEAN.replace("NA,", "text,concept,score\nNA,"),
    "header case": "Doc ID,LABEL_ID,Confidence\n" + BODY,
    "padding": CLEAN.replace(",", " ,\u00a0").replace("C1", '"C1" ').replace('\u00a0"', ' "'),
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "short rows": CLEAN.replace("t3,,", "t3"),
    "other order and more columns": "n,score,label,label_id,text,doc_id\n1,.9,x,C1,Some words,007\n2,.25,y,Cé,Some words,007\n3,1,z,C3,Others,NA\n4,,,,More,t3\n",
    "pandas index": ",text,concept,score\n" + "".join(f"{n},{row}\n" for n, row in enumerate(BODY.splitlines())),
    "wide": "id,top1_match,top1_score,top2_match,top2_score\n007,C1,0.9,Cé,0.25\nNA,C3,1,,\nt3,,,,\n",
    "ids kept as formulas": CLEAN.replace("007", '="007"'),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
}


def read(source, **options):
    study = Workspace.memory()
    study.add_algorithm(source, **options)
    return study


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_clean_result(variant, write):
    study = read(write("x.csv", VARIANTS[variant]))
    assert annotations_of(study) == EXPECTED
    assert study.list()["texts"].item() == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "x.csv: it is empty"),
        ("text,concept\n", "a header but no rows"),
        ("text,concept,score\nt1,C1,high\n", "line 2: the score 'high' is no finite number"),
        ("text,concept,score\nt1,C1,1\nt1,C2,NaN\n", "line 3: the score 'NaN' is no finite"),
        ("text,concept,score\nt1,C1,1e999\n", "no finite number"),
        ("text\tconcept\tscore\nt1\tC1\t1,234\n", "may mark decimals or thousands"),
        ("text,concept,score\nt1,C1,0,9\nt1,C2,1\n", "line 2: the row has more cells than the header's 3"),
        ('text,concept\nt1,C1\nt2,"C2\nt3,C3\n', "line 3: a quote is not closed"),
        ("text,concept\nt1,C1\n,C2\n", "line 3: 'text' is empty; fill it in"),
        ("text,concept\n1.12255E+09,C1\n", "line 2: a spreadsheet has turned an id into"),
        ("text,concept\nhttp://a b,C1\n", "line 2: 'http://a b' is no valid IRI"),
        ("paper,heading\n1,C1\n2,C2\n", "text_column='paper', concept_column='heading'"),
        ("text,concept,score,score\nt1,C1,0.5,0.7\n", "two columns are called 'score'"),
        ("t1,ann,C1\nt2,bob,C2\n", "which column is the concept"),
        ("just some words\n", "a single column"),
        (b"\x89PNG\r\n\x1a\n\0\0", "it is binary"),
    ],
)
def test_bad_input_names_file_line_and_cure(content, message, write):
    with pytest.raises(InputError, match=message):
        read(write("x.csv", content))


def test_options_name_or_number_the_columns(write):
    path = write("x.csv", "A title\nvalue,heading,paper\n0.5,C1,1\n")
    for columns in (("Paper", "heading", "value"), (3, 2, 1)):
        options = dict(zip(("text_column", "concept_column", "score_column"), columns, strict=True))
        path = write("x.csv", "value,heading,paper\n0.5,C1,1\n") if columns[0] == 3 else path
        assert annotations_of(read(path, **options)) == [("1", "C1", 0.5)]
    with pytest.raises(InputError, match="--text-column 'nope' is not among its columns"):
        read(path, text_column="nope")


def test_stray_quotes_in_tsv_swallow_no_row(write):
    study = read(write("x.tsv", 'text\tconcept\nt1\t"open\nt2\tplain\nt3\tclose"\n'))
    assert [concept for _, concept, _ in annotations_of(study)] == ['"open', "plain", 'close"']


def test_a_rank_column_orders_unscored_rows(write):
    assert annotations_of(read(write("x.csv", "text,concept,rank\nt,B,10\nt,A,2\n"))) == [
        ("t", "A", None),
        ("t", "B", None),
    ]


def test_ids_that_became_floats(write):
    assert annotations_of(read(write("x.csv", "text,concept\n17.0,42.0\n"))) == [("17", "42", None)]
    assert annotations_of(read(write("x.csv", "text,concept\n17,250.00\n17,250.01\n")))[0][1] == "250.00"


def test_a_column_names_the_sources(write):
    path = write("all.csv", "text,algorithm,concept\nt,a,C1\nt,b,C2\nu,a,C3\n")
    assert read(path).list().select("name", "annotations").rows() == [("a", 2), ("b", 1)]
    with pytest.raises(InputError, match="several sources"):
        read(path, name="one")


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
def test_data_frames(frame):
    columns = {"doc_id": [7, 7, 8], "uri": ["C1", "C2", None], "confidence": [0.1 + 0.2, 0.2, None]}
    assert annotations_of(read(frame(columns), name="x")) == [("7", "C1", 0.1 + 0.2), ("7", "C2", 0.2)]
    assert annotations_of(read(frame({"text": ["t"], "concepts": [["C1", "C2"]]}), name="x"))[1] == ("t", "C2", None)


def test_texts_come_from_tables_and_folders(write, tmp_path):
    write("words/t1.txt", "First words")
    write("words/t2.txt", "Zweite Wörter".encode("cp1252"))
    study = Workspace.memory()
    study.add_texts(tmp_path / "words", write("titles.csv", 'Doc ID,Title,Group\nt1,"One, ""1""",a\n'))
    rows = (
        study.query("SELECT ?t ?p ?o { GRAPH <urn:evalgraph:graph:texts> { ?t ?p ?o } }").select("t", "p", "o").rows()
    )
    assert {
        ("urn:evalgraph:text:t1", "urn:evalgraph:vocab#body", "First words"),
        ("urn:evalgraph:text:t2", "urn:evalgraph:vocab#body", "Zweite Wörter"),
        ("urn:evalgraph:text:t1", "http://purl.org/dc/terms/title", 'One, "1"'),
        ("urn:evalgraph:text:t1", "urn:evalgraph:field:Group", "a"),
    } <= set(rows)


@pytest.mark.parametrize("column", ["label", "accepted"])
def test_rows_that_look_like_rejections_raise_a_question(column, write):
    with pytest.raises(InputError, match="Do they count"):
        Workspace.memory().add_expert(write("e.csv", f"text,concept,{column}\nt,A,1\nt,B,0\n"))


@pytest.mark.parametrize(
    "content",
    [
        "apple\ncode\nsweet pear\n",
        "<urn:a>\tapple\n<urn:b>\tcode\n<urn:c>\tpear\n",
        "My fruit\nF1,apple\nF2,id\nF3,pear\n",
        "Fruit, 2024\nid,label\na,x\nb,y\nc,z\nTotal,3\n",
    ],
)
def test_no_concept_of_a_table_is_taken_for_a_header_or_remark(content, write):
    study = Workspace.memory()
    study.add_thesaurus(write("t.txt", content))
    assert study.list()["concepts"].item() == 3


def test_an_accent_is_one_id_however_it_is_encoded(write):
    assert annotations_of(read(write("x.csv", "text,concept\ne\u0301,C1\n\u00e9,C1\n"))) == [("\u00e9", "C1", None)]


@pytest.mark.parametrize("rows", [[{"text": "t", "concept": "C1", "score": 0.5}], [("t", "C1", 0.5)]])
def test_a_list_of_rows(rows):
    assert annotations_of(read(rows, name="x")) == [("t", "C1", 0.5)]


def test_nested_picks_keep_their_ranks():
    study = read({"t": [{"id": "B", "rank": 2, "cosine": 0.1}, {"id": "A", "rank": 1}]}, name="x")
    assert annotations_of(study) == [("t", "A", None), ("t", "B", None)]
