"""The same annotations, turned, stacked or spread over files. The counts that are due come from sets."""

import json
from itertools import zip_longest

import polars as pl
import pytest
from answering import counts_in, endings
from samples import workbook

from evalgraph import InputError, Workspace

pytestmark = pytest.mark.usefixtures("quick_reports")


def picks(written):
    return {f"doc{n}": [f"C0{digit}" for digit in own] for n, own in enumerate(written.split("/"), 1)}


GOLD, BERT, GPT = picks("12/3/45/16/7/"), picks("12/4/4/167//2"), picks("1/3/456/2/78/28")
CODES, HEADER = [f"C0{n}" for n in range(1, 9)], ("doc_id", "code")


def due(*algorithms, gold=GOLD):
    def pairs(source):
        return {(text, code) for text in gold for code in source.get(text, ())}

    right = pairs(gold)
    return sorted((len(own & right), len(own - right), len(right - own)) for own in map(pairs, algorithms))


def rows(source, *more):
    return [(text, code, *more) for text, codes in source.items() for code in codes or [""]]


def table(*lines):
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


def long(source):
    return table(HEADER, *rows(source))


def half(source, number):
    return dict(list(source.items())[3 * number :][:3])


def restarted(source):
    return {f"doc{n}": codes for n, codes in enumerate(half(source, 1).values(), 1)}


def turned(source, first="code", yes=1, no=0):
    return table(
        (first, *source), *((code, *(yes if code in own else no for own in source.values())) for code in CODES)
    )


def listed(source):
    return table(source, *zip_longest(*source.values(), fillvalue=""))


def by_concept(source):
    return {code: [text for text in source if code in source[text]] for code in CODES}


def inverted(source):
    return table(("code", "docs"), *((code, ";".join(texts)) for code, texts in by_concept(source).items()))


def with_splits(source):
    return table((*HEADER, "split"), *rows(half(source, 0), "dev"), *rows(restarted(source), "test"))


def in_splits(write_one, suffix):
    sides = {"g": GOLD, "x": BERT}.items()
    return {f"{side}/dev.{suffix}": write_one(half(own, 0)) for side, own in sides} | {
        f"{side}/test.{suffix}": write_one(restarted(own)) for side, own in sides
    }


def sheets(**sources):
    return workbook(**{name: [HEADER, *rows(own)] for name, own in sources.items()})


def sheet_for_each(source):
    return workbook(**{name: [("code",), *zip(codes)] for name, codes in source.items()})


# The files, the counts, and a word of the answer that gives them, if it takes one.
CASES = {
    "a column for each text": ({"x.csv": turned(BERT)}, due(BERT), "#header"),
    "the same with scores": ({"x.csv": turned(BERT, "", 0.8)}, due(BERT), "#header"),
    "the same in the gold": ({"g.csv": turned(GOLD, "thing", "x", "")}, due(BERT), "#header"),
    "concepts below each text": ({"x.csv": listed(GPT)}, due(GPT), "#cell"),
    "concepts below each gold text": ({"g.csv": listed(GOLD)}, due(BERT), "#cell"),
    "texts beside each concept": ({"x.csv": inverted(BERT)}, due(BERT), "docs[]"),
    "a mapping from concepts to texts": ({"x.json": json.dumps(by_concept(BERT))}, due(BERT), "value[]"),
    "gold records of concepts": (
        {"g.json": json.dumps([{"code": code, "docs": texts} for code, texts in by_concept(GPT).items()])},
        due(BERT, gold=GPT),
        "docs[]",
    ),
    "a mapping for each algorithm": ({"x.json": json.dumps({"bert": BERT, "gpt": GPT})}, due(BERT, GPT), "source="),
    "a part without the header": (
        {"x/xaa.csv": long(half(GPT, 0)), "x/xab.csv": table(*rows(half(GPT, 1)))},
        due(GPT),
        None,
    ),
    "titles and then abstracts": (
        {"x.csv": table((*HEADER, "section"), *rows(BERT, "title"), *rows(GPT, "abstract"))},
        due({text: BERT[text] + GPT[text] for text in GOLD}),
        None,
    ),
    "a column for each algorithm": (
        {"x.csv": table(("doc_id", "bert", "gpt"), *((t, ";".join(BERT[t]), ";".join(GPT[t])) for t in GOLD))},
        due(BERT, GPT),
        "source=#header",
    ),
    "stacked": ({"x.csv": long(BERT) + table(*rows(GPT))}, due(BERT, GPT), "source=#answer"),
    "stacked under a header of another spelling": (
        {"x.csv": table(("Doc ID", "Code", "Remark"), *rows(BERT, "ok")) + long(GPT)},
        due(BERT, GPT),
        "source=#answer",
    ),
    "gold parts joined with headers of two spellings": (
        {"g.csv": long(half(GOLD, 0)) + table(("Doc ID", "Code"), *rows(half(GOLD, 1)))},
        due(BERT),
        None,
    ),
    "scores and an empty column without a header": (
        {"x.csv": table(*((text, code, 0.5, "") for text, code in rows(GPT)))},
        due(GPT),
        None,
    ),
    "pandas' numbers for a header": ({"g.csv": table((0, 1), *rows(GOLD))}, due(BERT), None),
    "DuckDB's names for a header": ({"g.csv": table(("column0", "column1"), *rows(GOLD))}, due(BERT), None),
    "an index without a header": (
        {"x.csv": table(*((n, *row) for n, row in enumerate(rows(GPT))))},
        due(GPT),
        "text_column=2",
    ),
    "R's names for a header": ({"g.csv": table(("V1", "V2"), *rows(GOLD))}, due(BERT), None),
    "a Series for each text": ({f"x/{t}.csv": table([0], *zip(own)) for t, own in BERT.items()}, due(BERT), None),
    "a numbered list for each text": (
        {f"x/{t}.txt": "".join(f"{n} {code}\n" for n, code in enumerate(own, 1)) for t, own in GPT.items()},
        due(GPT),
        None,
    ),
    "spaces below a header": ({"x.txt": long(GPT).replace(",", " ")}, due(GPT), None),
    "a main code and a list of further ones": (
        {"x.csv": table((*HEADER, "other_codes"), *((t, own[0], ";".join(own[1:])) for t, own in GPT.items()))},
        due(GPT),
        "column=code --",
    ),
    "a file for each entity type": (
        {f"x/{kind}.csv": table((*HEADER, "type"), *rows(own, kind)) for kind, own in (("a", BERT), ("b", GPT))},
        due({text: BERT[text] + GPT[text] for text in GOLD}),
        None,
    ),
    "numbered shards": (
        {f"x/out-0000{n}-of-00002.csv": table(HEADER, *rows(GPT)[n::2]) for n in range(2)},
        due(GPT),
        None,
    ),
    "a line for each mention": (
        {
            "x.jsonl": "\n".join(
                json.dumps({"doc_id": text, "start": 9 * n, "end": 9 * n + 5, "codes": [code]})
                for n, (text, code) in enumerate(sorted(rows(GPT), key=lambda row: row[1]))
            )
        },
        due(GPT),
        None,
    ),
    "chunks and languages": (
        {"x.csv": table((*HEADER, "chunk", "lang"), *rows(BERT, 0, "no"), *rows({"doc5": ["C07"]}, 1, "sv"))},
        due(BERT | {"doc5": ["C07"]}),
        None,
    ),
    "a rerun": ({"x.csv": long(BERT) + table(*rows(GPT))}, due(GPT), "=last"),
    "three runs on two texts": (
        {"x.csv": table(HEADER, *(row for own in ("12/3", "1/34", "15/4") for row in rows(picks(own))))},
        due(picks("15/4")),
        "=last",
    ),
    "a rerun after a crash": ({"x.csv": long(half(BERT, 0)) + table(*rows(GPT))}, due(GPT), "=last"),
    "a rerun of some texts": ({"x.csv": long(BERT) + table(*rows(half(GPT, 0)))}, due(BERT | half(GPT, 0)), "=last"),
    "a rerun in a TREC file": (
        {"x.run": "".join(f"{text} Q0 {code} 1 0.5 x\n" for text, code in rows(BERT) + rows(GPT) if code)},
        due(GPT),
        "=last",
    ),
    "sorted by rank": (
        {"x.csv": table(HEADER, *((text, own[n]) for n in range(3) for text, own in GPT.items() if own[n:]))},
        due(GPT),
        None,
    ),
    "a few rows twice": ({"x.csv": long(GPT) + table(*rows(GPT)[2:4])}, due(GPT), None),
    "the same run after a crash": ({"x.csv": table(HEADER, *rows(GPT)[:3], *rows(GPT))}, due(GPT), None),
    "ids that restart in files": (in_splits(long, "csv"), due(BERT), "#file+"),
    "ids that restart in mappings": (in_splits(json.dumps, "json"), due(BERT), "text_column"),
    "ids that restart in a column": ({"g.csv": with_splits(GOLD), "x.csv": with_splits(BERT)}, due(BERT), "split+"),
    "one split of such a gold": (
        {"g.csv": with_splits(GOLD), "x.csv": long(restarted(BERT) | {"doc4": ["C01"]})},
        due(BERT, gold=half(GOLD, 1)),
        "split=test",
    ),
    "a column that only sounds like a split": (
        {"x.csv": table((*HEADER, "lab_test"), *((*row, f"kit {n}") for n, row in enumerate(rows(BERT))))},
        due(BERT),
        None,
    ),
    "workbooks of texts": (
        {"x/a.xlsx": sheet_for_each(half(BERT, 0)), "x/b.xlsx": sheet_for_each(half(BERT, 1))},
        due(BERT),
        "*",
    ),
    "a workbook for each text": (
        {f"x/{text}.xlsx": sheet_for_each({"dx": own[:1], "px": own[1:]}) for text, own in half(GPT, 0).items()},
        due(half(GPT, 0)),
        "*",
    ),
    "a workbook for each algorithm": (
        {"x/bert.xlsx": sheet_for_each(BERT), "x/gpt.xlsx": sheet_for_each(GPT)},
        due(BERT, GPT),
        "*",
    ),
    "a mapping on each line": (
        {"x.jsonl": "\n".join(json.dumps({t: own}) for t, own in BERT.items())},
        due(BERT),
        None,
    ),
    "a list of mappings": ({"x.json": json.dumps([half(BERT, 0), half(BERT, 1)])}, due(BERT), None),
    "parts with other headers": (
        {"x/a.csv": long(half(BERT, 0)), "x/b.csv": table(("document", "concept"), *rows(half(BERT, 1)))},
        due(BERT),
        None,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_it_gives_the_counts_and_a_study_file_keeps_them(name, write, command):
    files, counts, word = CASES[name]
    given = {path[0]: path.partition("/")[0] for path in files}
    for path, content in ({"g.csv": long(GOLD), "x.csv": long(BERT)} | files).items():
        write(path, content)
    line = [
        "run",
        "--format",
        "json",
        "--write-study",
        "s.toml",
        "-e",
        given.get("g", "g.csv"),
        given.get("x", "x.csv"),
    ]
    done, added = next(endings(line, first=word or ""))
    assert (counts_in(done), bool(added)) == (counts, bool(word)), done.stderr
    assert counts_in(command("run", "--study", "s.toml", "--format", "json")) == counts


def names_and_hits(source, **options):
    study = Workspace.memory()
    study.add_expert(GOLD, name="gold")
    study.add_algorithm(source, **options)
    return dict(study.evaluate(top=1).counts().select("algorithm", "tp").rows())


def test_stacked_tables_are_named_by_their_titles(write):
    stacked = write("x.csv", "BERT\n" + long(BERT) + "\nGPT\n" + long(GPT))
    assert names_and_hits(stacked, field="source=#answer") == {"BERT": 3, "GPT": 4}


def test_each_algorithms_column_takes_its_own_scores(write):
    header = ("doc_id", "bert_code", "bert_score", "gpt_code", "gpt_score")
    both = write("x.csv", table(header, ("doc2", "C03", 0.9, "C03", 0.2), ("doc2", "C04", 0.1, "C04", 0.7)))
    options = {"concept_column": ["bert_code", "gpt_code"], "field": "source=#header"}
    assert names_and_hits(both, **options) == {"bert": 1, "gpt": 0}


def test_a_turned_matrix_keeps_its_scores(write):
    matrix = write("x.csv", "code,label,doc1,doc2\nC05,Fever,0.2,0.9\nC01,Cholera,0.7,0\nC03,Mumps,0,0.4\n")
    assert names_and_hits(matrix, text_column="#header") == {"x": 1}


def test_a_turned_matrix_may_have_its_concepts_and_remarks_anywhere(write):
    matrix = write("x.csv", "note_1,code,note_2,Remarks\n1,C05,0,checked\n0,C01,1,checked\n")
    (found,) = Workspace.memory().inspect(matrix, role="expert", text_column="#header")
    assert found.rows.select("text", "concept").rows() == [("note_1", "C05"), ("note_2", "C01")]


@pytest.mark.parametrize("option", ["--field=source=#answer", "--field=source=#header", "--text-column=#header"])
def test_the_option_is_refused_for_a_plain_table(option, write, command):
    write("g.csv", long(GOLD)), write("x.csv", long(BERT))
    assert (
        "x.csv"
        in command("run", "-e", "g.csv", "x.csv", "--for", "x.csv:" + option[2:].replace("-", "_"), status=1).stderr
    )


def test_joined_ids_can_be_chosen_by_their_split(write, command):
    write("g.csv", with_splits(GOLD)), write("x.csv", with_splits(BERT))
    joined = ["--text-column", "split+doc_id", "--for", "texts:text_column=split+doc_id"]
    line = ["run", "--format", "json", "-e", "g.csv", "x.csv", "--texts", "g.csv", "--where", "split=test", *joined]
    assert counts_in(command(*line)) == due(BERT, gold=half(GOLD, 1))


def test_an_answer_may_join_the_file_to_an_earlier_answers_column(write, command):
    for path, content in in_splits(lambda own: table(*rows(own)), "csv").items():
        write(path, content)
    answers = [f"--for={who}:text_column={one}" for one in ("1", "#file+1") for who in "gx"]
    assert counts_in(command("run", "--format", "json", "-e", "g", "x", "--concept-column", "2", *answers)) == due(BERT)


SCORED = {"d1": [("C01", 1), ("GO:0005634", 0.9)], "d2": [("Type 1 diabetes", 1e-05), ("C03", 0.7)], "d3": []}


def rows_read(source, role="algorithm", **options):
    (found,) = Workspace.memory().inspect(source, role=role, **options)
    return found.rows.drop("means", strict=False).rows()


@pytest.mark.parametrize(
    ("pair", "joint"),
    [("{} {}", " "), ("{}|{}", ";"), ("{}:{}", " "), ("{},{}", ";"), ("{}: {}", ", "), ("{} ({})", "; ")],
)
@pytest.mark.parametrize("header", ["id\tpredictions\n", ""])
def test_a_score_beside_its_id_in_a_cell_is_no_concept(pair, joint, header, write):
    lines = (f"{text}\t{joint.join(pair.format(*one) for one in own)}\n" for text, own in SCORED.items())
    expected = [(text, *one) for text, own in SCORED.items() for one in own or [(None, None)]]
    assert rows_read(write("x.tsv", header + "".join(lines))) == expected


def test_scored_ids_in_columns_in_files_and_from_numpy(write):
    expected = [("d1", "C01", 0.25), ("d1", "C02", 0.9), ("d2", "C03", 0.7)]
    assert rows_read(write("a.tsv", "d1\tC01|0.25\tC02|0.9\nd2\tC03|0.7\n")) == expected
    write("b/d1.txt", "C01 0.25\nC02 0.9\n")
    assert rows_read(write("b/d2.txt", "C03 0.7\n").parent) == expected
    cells = "[('C01', np.float32(0.25)), ('C02', np.float32(0.9))]", "[(np.str_('C03'), np.float64(0.7))]"
    assert rows_read(write("c.tsv", "id\tcodes\nd1\t{}\nd2\t{}\n".format(*cells))) == expected


def test_dotted_codes_and_a_models_setting_are_no_scores(write):
    assert rows_read(write("a.tsv", "id\tcodes\nd1\tV45.81 401.9\n")) == [("d1", "V45.81 401.9")]
    assert rows_read(write("b.psv", "1|401.9|428.0\n2|486\n"))[:3] == [("1", "401.9"), ("1", "428.0"), ("2", "486")]
    both = write("c.csv", "doc_id,code,setup\ndoc2,C03,GPT4 0.2\ndoc2,C04,GPT4 0.7\n")
    assert names_and_hits(both, field="source=setup") == {"GPT4 0.2": 1, "GPT4 0.7": 0}


@pytest.mark.parametrize(
    "content", ["code\nC01\n\nC03\n", 'code\nC01\n""\nC03\n', "C01\n\nC03\n", "code,x\nC01,\n,\nC03,\n"]
)
def test_an_empty_row_among_numbered_ones_is_a_question(content, write):
    path = write("x.csv", content)
    with pytest.raises(InputError, match="1 empty row"):
        rows_read(path, text_column="#")
    assert rows_read(path, text_column="#every-row") == [("1", "C01"), ("2", None), ("3", "C03")]
    assert rows_read(path, text_column="#filled-row") == [("1", "C01"), ("2", "C03")]


@pytest.mark.parametrize(
    "content",
    ["code\r\r\nC01\r\r\nC02\r\r\nC03\r\r\n", 'code,note\nC01,"A\n\nB"\nC02,\nC03,\n\n', "code\nC01\nC02\nC03"],
)
def test_line_breaks_that_are_no_rows_raise_no_question(content, write):
    assert rows_read(write("x.csv", content), text_column="#") == [("1", "C01"), ("2", "C02"), ("3", "C03")]


def test_numbered_rows_keep_a_frames_empty_ones_and_a_lone_label(write, tmp_path):
    frame, expected = (
        pl.DataFrame({"code": ["C01", None, "C03", None]}),
        [("1", "C01"), ("2", None), ("3", "C03"), ("4", None)],
    )
    frame.write_parquet(tmp_path / "x.parquet")
    assert rows_read(frame, text_column="#") == rows_read(tmp_path / "x.parquet", text_column="#") == expected
    assert rows_read(write("y.csv", 'code\nC01\n""\nC03\n""\n'), text_column="#every-row") == expected
    both = write("x.csv", "gold,prediction\nHeart failure,\nFever,Fever\n")
    assert rows_read(both, "expert", text_column="#") == [("1", "Heart failure"), ("2", "Fever")]


@pytest.mark.parametrize("other", ["D005334", "R50.9"])
def test_links_into_two_vocabularies_of_like_codes_are_a_question(other, write):
    links = [{"dataSource": "UMLS", "id": "C0015967"}, {"dataSource": "OTHER", "id": other}]
    records = [{"id": f"d{n}", "entities": [{"offset": 0, "length": 5, "links": links}]} for n in range(3)]
    with pytest.raises(InputError, match="names several vocabularies"):
        rows_read(write("x.json", json.dumps(records)))


@pytest.mark.parametrize(
    ("cells", "scores"),
    [
        ("C01|25%;C02|90%;C03|5%", [0.25, 0.9, 0.05]),
        ("C01 5.75 C02 20.5 C03 -1.25", [5.75, 20.5, -1.25]),
        ("C01|25;C02|90;C03|5", [25, 90, 5]),
        ("C01 (confidence: 0.25); C02 (0,9); C03 (-0.02)", [0.25, 0.9, -0.02]),
        ("['C01', 'C02', 'C03']\t[0.25, 0.9, 0.55]", [0.25, 0.9, 0.55]),
        ("['C01' 'C02' 'C03']\t[0.25 0.9  0.55]", [0.25, 0.9, 0.55]),
        ("C01,C02,C03\t0.25,0.9,0.55", [0.25, 0.9, 0.55]),
    ],
)
def test_scores_on_any_scale_and_in_a_list_of_their_own(cells, scores, write):
    expected = [("d1", code, score) for code, score in zip(CODES, scores, strict=False)]
    assert rows_read(write("x.tsv", "doc_id\tcodes" + "\tscores" * ("\t" in cells) + f"\nd1\t{cells}\n")) == expected
    if "\t" in cells:
        assert rows_read(write("y.tsv", "doc_id\tscores\tcodes\nd1\t{1}\t{0}\n".format(*cells.split("\t")))) == expected


@pytest.mark.parametrize(
    "labels", [("Digoxin 0.125", "Digoxin 0.25"), ("Saline (0.9%)", "Saline (3%)"), ("ICD9:401.9", "ICD9:428.0")]
)
def test_a_concept_may_end_in_a_number(labels, write, command):
    write("g.csv", table(HEADER, ("d1", labels[0]), ("d2", labels[1])))
    write("x.csv", table(HEADER, ("d1", labels[0]), ("d2", labels[0])))
    assert counts_in(command("run", "--format", "json", "-e", "g.csv", "x.csv")) == [(1, 1, 1)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (table(HEADER, *((text, f"0.5 {code}") for text, code in rows(GPT))), "numbers beside its ids"),
        (
            long(half(GPT, 0)) + table(("pmid", "mesh"), *rows(half(GPT, 1))),
            "line 7: this is a header with other names",
        ),
        ("doc_id code score\ndoc1 C01 0.5\ndoc2     0.4\n", "line 3: a cell is missing"),
    ],
    ids=["scores first", "two headers", "spaces"],
)
def test_what_would_be_misread_is_refused(content, cause, write, command):
    write("g.csv", long(GOLD)), write("x.csv", content)
    assert cause in command("run", "-e", "g.csv", "x.csv", status=1).stderr


@pytest.mark.parametrize("first", ["V01", "X00", "X1"])
def test_a_first_code_is_not_taken_for_a_default_header(first, write):
    assert rows_read(write("x/d1.txt", f"{first}\nC02\n").parent) == [("d1", first), ("d1", "C02")]


def test_a_default_header_may_still_name_a_column(write):
    assert rows_read(write("x.csv", "V1,V2\nd1,C01\n"), text_column="V1", concept_column="V2") == [("d1", "C01")]
    with pytest.raises(InputError, match="text_column='V1'"):
        rows_read(write("x.csv", "V1,V2\nd1,C01\n"), concept_column="V2")
