"""Files that are one small step from another reading. The counts that are due come from sets."""

import io
import json
import random
from zipfile import ZipFile

import pytest
from answering import counts_in, endings
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from samples import workbook

from evalgraph import InputError, Workspace

pytestmark = pytest.mark.usefixtures("quick_reports")

CHANCE = random.Random(1)
CODES = [f"D{number:06d}" for number in CHANCE.sample(range(10**6), 40)]
TEXTS = [f"doc{number}" for number in range(12)]
GOLD, PICKS = ([(text, code) for text in TEXTS for code in CHANCE.sample(CODES, 8)] for _ in range(2))
OTHERS = [(text, code) for text in TEXTS for code in CHANCE.sample(CODES, 8) if (text, code) not in PICKS]
MISSED = [pair for pair in GOLD if pair not in PICKS][:6]
HEADER = ("doc_id", "code")


def due(picks, gold=GOLD):
    return [(len({*gold} & {*picks}), len({*picks} - {*gold}), len({*gold} - {*picks}))]


def table(*lines):
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


def counts_of(gold, picks, **options):
    return Workspace.memory().run(picks, experts=gold, **options).counts().select("tp", "fp", "fn").rows()


def by_text(pairs):
    return {text: [code for own, code in pairs if own == text] for text in TEXTS}


def in_cells(write_one):
    return table(HEADER, *((text, f'"{write_one(codes)}"') for text, codes in by_text(PICKS).items()))


def beside_others(own, other):
    return in_cells(lambda codes: ";".join(f"{other}{code[1:]}7;{own}{code}" for code in codes))


def as_indices(pairs):
    return [(TEXTS.index(text), CODES.index(code) + 2) for text, code in pairs]


def marked(field, usual, other):
    return table((*HEADER, field), *sorted([*((*one, usual) for one in PICKS), *((*one, other) for one in MISSED)]))


def by_write_table(mark):
    rows = (f'"{number}"{mark}"{text}"{mark}"{code}"\n' for number, (text, code) in enumerate(PICKS, 1))
    return f'"doc_id"{mark}"code"\n' + "".join(rows)


def in_turn(codes):
    """The best score comes last, so only a concept's own score finds it."""
    return [cell for place, code in enumerate(codes, 1) for cell in (code, place / 10)]


def in_stages(*stages):
    return table(HEADER, *((text, code) for cut in stages for text, own in by_text(PICKS).items() for code in own[cut]))


def in_lines(pairs):
    return "".join(";".join(codes) + "\n" for codes in by_text(pairs).values())


def with_empty_text(cell):
    return table(HEADER, *PICKS[8:], ("doc0", f'"{cell}"'))


def in_two_runs(field, first, second):
    return table((*HEADER, field), *sorted([*((*one, first) for one in PICKS), *((*one, second) for one in RERUN)]))


def drawn(rule, bar):
    header, *rows = (f"{bar} {text} | {code} {bar}\n" for text, code in [HEADER, *GOLD])
    return rule * rule.startswith("+") + header + rule + "".join(rows) + rule * rule.startswith("+")


def padded(filler):
    """The first column has the fewest runs of equal codes, and the last is mostly padding."""
    rows = (
        (text, CODES[0], codes[0], codes[1] if text == "doc3" else filler) for text, codes in by_text(PICKS).items()
    )
    return table(("doc_id", "first", "second", "third"), *rows)


RERUN = sorted(PICKS[::2] + OTHERS[::2])
ATTEMPTS = [(text, n, f'"{";".join(by_text(run)[text])}"') for text in TEXTS for n, run in enumerate((RERUN, PICKS), 1)]
PADDED = [(text, code) for text, own in by_text(PICKS).items() for code in (CODES[0], *own[: 1 + (text == "doc3")])]
NOTHING = ("set()", "character(0)", r"\N", "{NULL}", "[nan]", "<NA>", "(null)", ".", "No codes found.", "None.", "-100")
LAST_PICKS = [(text, codes[-1]) for text, codes in by_text(PICKS).items()]
TURNS = [(text, *in_turn(codes[-2:])) for text, codes in by_text(PICKS).items()]
FHIR = [(text, one) for text, code in PICKS for one in (f"http://e.org/sct|{code[1:]}", f"http://e.org/mesh|{code}")]

# The files, the counts, a word of the answer that gives them if it takes one, and further options.
CASES = {
    **{
        f"the header {header}, twice": ({"g": table([header], *GOLD[:48], [header], *GOLD[48:])}, due(PICKS), None)
        for header in ("0,1", "1,2", "C1,C2", "F1,F2", "Var1,Var2", "f0_,f1_")
    },
    "0,1 as the header of class indices": (
        {"g": table(HEADER, *as_indices(GOLD)), "x": table((0, 1), *as_indices(PICKS))},
        due(PICKS),
        "text_column=0",
    ),
    "0,1 as a row of class indices": (
        {"g": table(HEADER, *as_indices(GOLD)), "x": table((0, 1), *as_indices(PICKS))},
        due([("doc0", "class 1"), *PICKS]),
        "text_column=1",
    ),
    **{f"R's row names before {mark!r}": ({"x": by_write_table(mark)}, due(PICKS), None) for mark in "\t ,"},
    "stacked runs without a common pick": ({"x": table(HEADER, *OTHERS, *PICKS)}, due(PICKS), "#answer=last"),
    "a table sorted by rank": ({"x": in_stages(*(slice(n, n + 1) for n in range(8)))}, due(PICKS), None),
    "the candidates of four mentions, sorted by rank": (
        {"x": table((*HEADER, "rank"), *((*one, 1) for one in PICKS[::2]), *((*one, 2) for one in RERUN))},
        due(PICKS[::2] + RERUN),
        None,
    ),
    "two ranked runs": (
        {"x": table((*HEADER, "rank"), *((*one, n % 2 + 1) for n, one in enumerate(RERUN + PICKS)))},
        due(PICKS),
        "#answer=last",
    ),
    "first codes, and then the others": ({"x": in_stages(slice(1), slice(1, 8))}, due(PICKS), None),
    "diagnoses, and then procedures": (
        {"x": table(HEADER, *sorted(PICKS, key=lambda pair: pair[1] in CODES[:20]))},
        due(PICKS),
        None,
    ),
    "two vocabularies with prefixes in a cell": ({"x": beside_others("MESH:", "UMLS:C")}, due(PICKS), "nil=UMLS:*"),
    "two vocabularies of bare codes": ({"x": beside_others("", "C")}, due(PICKS), "nil=C"),
    "bare numbers beside codes": ({"x": beside_others("", "8")}, due(PICKS), "nil=8"),
    "two of FHIR's systems": ({"x": table(HEADER, *FHIR)}, due(PICKS), "nil=http://e.org/sct|*"),
    "codes of another chapter": (
        {"x": table(HEADER, *(others := sorted(PICKS + [(text, "Z" + code[1:]) for text, code in PICKS])))},
        due(others),
        None,
    ),
    "a relative's finding": ({"x": marked("experiencer", "Patient", "Other")}, due(PICKS), "keep="),
    "a hypothetical finding": ({"x": marked("assertion", "present", "hypothetical")}, due(PICKS), "keep="),
    "a family's history": ({"x": marked("context", "current", "family history")}, due(PICKS), "keep="),
    "a possible finding": ({"x": marked("assertion", "present", "possible")}, due(PICKS + MISSED), None),
    "a taxon's rank": ({"x": marked("level", "genus", "family")}, due(PICKS + MISSED), None),
    "a verdict as a sentence": ({"x": marked("verdict", "Yes.", "No.")}, due(PICKS), "keep="),
    "an unsupported finding": ({"x": marked("verdict", "supported", "unsupported")}, due(PICKS), "keep="),
    "an alignment's relations": ({"x": marked("relation", "=", "<")}, due(PICKS), "keep="),
    **{
        f"{remark} after the id": (
            {"x": table(HEADER, *sorted([*PICKS, *((text, f'"{code} {remark}"') for text, code in MISSED)]))},
            due(PICKS),
            "nil=",
        )
        for remark in ("(Negated)", "- absent", "(fever, ruled out)")
    },
    **{f"{cell} for no concept": ({"x": with_empty_text(cell)}, due(PICKS[8:]), None) for cell in NOTHING},
    **{
        f"runs that differ in {field}": ({"x": in_two_runs(field, *own)}, sorted(due(PICKS) + due(RERUN)), "source=")
        for field, *own in (("model_version", "v1", "v2"), ("n_shots", 0, 5), ("temperature", 0.0, 0.7))
    },
    "picks that come again on a second page": ({"x": in_two_runs("page", 1, 2)}, due(PICKS + RERUN), None),
    "a second attempt": ({"x": table(("doc_id", "attempt", "codes"), *ATTEMPTS)}, due(PICKS), "#answer=last"),
    **{
        f"a table drawn with {rule}": ({"g": drawn(rule + "\n", bar)}, due(PICKS), None)
        for rule, bar in (("+---+---+", "|"), ("|:--|--:|", "|"), ("-----+-----", ""))
    },
    "columns padded with NA": ({"x": padded("NA")}, due(PADDED), "=second --for x.csv:concept_column=third"),
    "the first of those columns ranks first": (
        {"x": padded("NULL")},
        due([(text, CODES[0]) for text in TEXTS]),
        "=second --for x.csv:concept_column=third",
        "--top=1",
    ),
    "a prefix with a slash": ({"x": table(HEADER, *((t, f"MSH/{code}") for t, code in PICKS))}, due(PICKS), None),
    "a lead-in and a full stop": ({"x": in_cells(lambda codes: f"Codes: {', '.join(codes)}.")}, due(PICKS), None),
    "line breaks of HTML in a cell": ({"x": in_cells("<br>".join)}, due(PICKS), None),
    "labels after short ids": (
        {
            "g": table(HEADER, *((text, f"Q{CODES.index(code)}") for text, code in GOLD)),
            "x": in_cells(lambda codes: ", ".join(f"Q{CODES.index(code)} (a place)" for code in codes)),
        },
        due(PICKS),
        "fold=suffix",
    ),
    **{
        f"{right} and {wrong}": (
            {"g": table(HEADER, ("d1", right), ("d2", right)), "x": table(HEADER, ("d1", right), ("d2", wrong))},
            [(1, 1, 1)],
            None,
        )
        for right, wrong in (("B12 (high)", "B12 (low)"), ("1984 (novel)", "1984 (film)"), ("Dune (1984)", "It (1984)"))
    },
    "one named column of lists, with rows for texts": (
        {side: "codes\n" + in_lines(pairs) for side, pairs in (("g", GOLD), ("x", PICKS))},
        due(PICKS),
        None,
        "--text-column=#",
    ),
    "pandas' header above one column of numbers": (
        {"g": "0\n428\n401\n", "x": "0\n428\n250\n"},
        [(1, 1, 1)],
        "g.csv:concept_column=0 --for x.csv:concept_column=0",
        "--text-column=#",
    ),
    "lines of class indices": (
        {"g": "0,1\n2,5,7,9\n3\n2,3,9\n", "x": "0,1\n2,5,7\n4,5,6,8\n2\n"},
        [(6, 4, 4)],
        "=3 --for g.csv:concept_column=4 --for x.csv:concept_column=1 --for x.csv:concept_column=2",
        "--text-column=#",
    ),
    "numbered ids in a cell": (
        {"x": in_cells(lambda codes: " ".join(f"{place}. {code}" for place, code in enumerate(codes, 1)))},
        due(PICKS),
        None,
    ),
    "bullets in a cell": ({"x": in_cells(lambda codes: "\n".join(f"- {code}" for code in codes))}, due(PICKS), None),
    "scores after a dash": (
        {
            "x": in_cells(
                lambda codes: "; ".join(f"{code} - 0.{place % 2 or place}" for place, code in enumerate(codes, 1))
            )
        },
        due(LAST_PICKS),
        None,
        "--top=1",
    ),
    "ids and scores in turn": ({"x": table(*TURNS)}, due(LAST_PICKS), "=2 --for x.csv:concept_column=4", "--top=1"),
    "a second score after another kind of column": (
        {
            "x": table(
                (*HEADER, "ner_score", "mention", "link_score"),
                *(
                    (text, code, 1 - n / 10, "some words", n / 10)
                    for text, own in by_text(PICKS).items()
                    for n, code in enumerate(own)
                ),
            )
        },
        due(LAST_PICKS),
        "link_score",
        "--top=1",
    ),
    "named ids and scores in turn": (
        {"x": table(("doc_id", "main_code", "main_score", "extra_code", "extra_score"), *TURNS)},
        due(LAST_PICKS),
        "main_code --for x.csv:concept_column=extra_code",
        "--top=1",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_it_gives_the_counts_and_a_study_file_keeps_them(name, write, command):
    files, counts, word, *options = CASES[name]
    for path, content in ({"g": table(HEADER, *GOLD), "x": table(HEADER, *PICKS)} | files).items():
        write(f"{path}.csv", content)
    line = ["run", "--format", "json", "--write-study", "s.toml", "-e", "g.csv", "x.csv", *options]
    done, added = next(endings(line, first=word or ""))
    assert (counts_in(done), bool(added)) == (counts, bool(word)), done.stderr
    assert counts_in(command("run", "--study", "s.toml", "--format", "json")) == counts


def test_an_index_has_another_name_than_the_column_called_1(write):
    file = write("x.csv", table(("", 0, 1), *((f"r{number}", *pair) for number, pair in enumerate(PICKS))))
    for column, first in (("column 1", "r0"), ("0", "doc0")):
        (found,) = Workspace.memory().inspect(file, role="algorithm", text_column=column, concept_column="1")
        assert found.rows.row(0) == (first, PICKS[0][1])


def test_records_beside_their_figures_are_no_text(write):
    queries = [{"mentions": [{"golden_cui": right, "candidates": [{"cui": pick}]}]} for right, pick in ("AB", "CC")]
    file = write("x.json", json.dumps({"queries": queries, "acc1": 0.5}))
    assert counts_of(file, file, text_column="#") == [(1, 1, 1)]


def test_blank_last_lines_of_numbered_gold_are_not_passed_over_in_silence(write):
    def counts(gold, **options):
        return counts_of(write("g.txt", gold), write("x.txt", "C1\nC2\nC3\n"), text_column="#", **options)

    with pytest.raises(InputError, match="1 more than the gold"):
        counts("C1\nC5\n\n")
    assert counts("C1\nC5\nNIL\n") == [(1, 2, 1)]
    assert counts("C1\nC5\n", fold="none") == [(1, 1, 1)]


def test_a_short_code_is_read_beside_its_label_but_not_among_other_words():
    def counts(cell):
        study = Workspace.memory()
        study.add_expert({"d1": ["I10", "E11.9"]}, name="gold")
        study.add_algorithm({"d1": ["I10", cell]}, name="x")
        return study.evaluate().counts().select("tp", "fp", "fn").rows()

    assert counts("E11.9 (Type 2 diabetes)") == counts("E11.9 - Diabetes") == [(2, 0, 0)]
    with pytest.raises(InputError, match="an id among other words"), pytest.warns(match="among other words"):
        counts("Rather unlike E11.9")


def test_scores_in_a_mapping_rank_the_list_beside_it(write):
    record = {"doc_id": "d1", "codes": ["C01", "C02"], "scores": {"C03": 0.1, "C02": 0.9, "C01": 0.2}}
    gold = write("g.csv", table(HEADER, ("d1", "C02")))
    assert counts_of(gold, write("x.jsonl", json.dumps(record)), top=1) == [(1, 0, 0)]


def test_a_second_list_of_records_is_not_dropped(write):
    lists = {"results": [{"doc_id": "d1", "codes": ["I10", "E11"]}], "retries": [{"doc_id": "d2", "codes": ["N18"]}]}
    gold, picks = write("g.csv", table(HEADER, ("d1", "I10"), ("d2", "N18"))), write("x.json", json.dumps(lists))
    line = ["run", "--format", "json", "-e", gold, picks]
    assert {tuple(counts_in(done)): bool(added) for done, added in endings(line)}[((2, 1, 0),)]


def test_a_folder_with_marks_for_labels_and_with_an_answer_saved_as_text(write):
    gold = write("g.csv", table(HEADER, ("d1", "C01"), ("d2", "C03")))
    write("x/d1.tsv", "C01\taffirmed\nC02\tnegated\n"), write("y/d1.json", '["C01"]')
    for last in (write("x/d2.tsv", "C03\taffirmed\n"), write("y/d2.txt", '["C03"]')):
        assert counts_of(gold, last.parent) == [(2, 0, 0)]


@pytest.mark.parametrize(
    "apart", [{"negated_indices": [1]}, {"negations": [{"start": 7, "end": 9}]}, {"marks": [{"type": "Negation"}]}]
)
def test_negation_that_stands_apart_from_its_concept_is_refused(apart, write):
    record = {"doc_id": "d1", "entities": [{"code": "C01"}, {"code": "C02"}]} | apart
    gold, picks = write("g.csv", table(HEADER, ("d1", "C01"))), write("x.jsonl", json.dumps(record))
    with pytest.raises(InputError, match=f"negated, apart from them.*--unused {next(iter(apart))} "):
        counts_of(gold, picks)
    assert counts_of(gold, picks, unused=list(apart)) == [(1, 1, 0)]


def test_offsets_within_sentences_stop_only_the_figures_for_mentions(write):
    header = ("doc_id", "sentence_id", "start", "end", "code")
    gold = write("g.csv", table(header, ("d1", 0, 0, 6, "C01"), ("d1", 1, 4, 9, "C02")))
    picks = write("x.csv", table(header, ("d1", 1, 0, 6, "C01"), ("d1", 1, 4, 9, "C02")))
    assert counts_of(gold, picks) == [(2, 0, 0)]
    with pytest.raises(InputError, match="start again in each `sentence_id`"):
        counts_of(gold, picks, level="mention")
    assert counts_of(gold, picks, level="mention", text_column="doc_id+sentence_id") == [(1, 1, 1)]
    sound = write("y.csv", table(header, ("d1", 1, 14, 19, "C02"), ("d1", 0, 0, 6, "C01")))
    assert counts_of(sound, write("z.csv", sound.read_text()), level="mention") == [(2, 0, 0)]


def test_characters_go_before_tokens(write):
    gold = write("g.csv", table((*HEADER, "start", "end"), ("d1", "C01", 10, 16)))
    picks = write("x.csv", table((*HEADER, "start", "end", "start_char", "end_char"), ("d1", "C01", 2, 3, 10, 16)))
    assert counts_of(gold, picks, level="mention") == [(1, 0, 0)]


def test_spans_that_are_mostly_off_their_words_give_no_figure(write):
    words, header = ["fever", "cough", "rash", "pain", "gout", "acne"], (*HEADER, "start", "end", "mention")
    texts = write("t.csv", table(("doc_id", "body"), ("d1", body := "has " + " and ".join(words))))
    gold = table(header, *(("d1", "C01", body.index(one), body.index(one) + len(one), one) for one in words))
    by_token = table(header, *(("d1", "C01", 2 * n + 1, 2 * n + 2, one) for n, one in enumerate(words)))
    with pytest.raises(InputError, match="6 spans, most of them, are not on their words"):
        counts_of(write("g.csv", gold), write("x.csv", by_token), level="mention", texts=texts)


def test_a_code_that_is_struck_through_within_its_cell_is_refused(write):
    """Excel keeps such a cell among its shared strings, which openpyxl does not write."""
    parts = "<r><t>C01;</t></r><r><rPr><strike/></rPr><t>C02</t></r>"
    strings = f'<sst xmlns="{SHEET_MAIN_NS}"><si>{parts}</si></sst>'
    declared = f'<Override PartName="/xl/strings.xml" ContentType="{SHARED_STRINGS}"/></Types>'

    def saved(strings):
        with ZipFile(io.BytesIO(workbook(Run=[HEADER, ("d1", 0)]))) as old, ZipFile(data := io.BytesIO(), "w") as new:
            for name in old.namelist():
                content = old.read(name).decode().replace('r="B2" t="n"', 'r="B2" t="s"')
                new.writestr(name, content.replace("</Types>", declared))
            new.writestr("xl/strings.xml", strings)
        return write("x.xlsx", data.getvalue())

    gold = write("g.csv", table(HEADER, ("d1", "C01")))
    assert counts_of(gold, saved(strings.replace("<strike/>", "<b/>"))) == [(1, 1, 0)]
    with pytest.raises(InputError, match="struck through"):
        counts_of(gold, saved(strings))


def test_a_further_column_of_codes_names_no_vocabularies(write):
    rows = [(text, "NA" if n % 2 else CODES[n], f"E{n}0.4") for n, text in enumerate(TEXTS)]
    picks = [row[:2] for row in rows[::2]]
    found = counts_of(
        write("g.csv", table(HEADER, *GOLD)),
        write("x.csv", table(("doc_id", "dx2", "dx1"), *rows)),
        for_="algorithm:concept_column=dx2",
    )
    assert found == due(picks)


@pytest.mark.parametrize(
    ("line", "column"),
    [("fever\t4280{n}", "2"), ("{n}\tC0{n}", "2"), ("0.{n}\t401.{n}", "2"), ("fever\tC0{n}\t0.5", "2")],
)
def test_a_first_column_is_not_the_concept_beside_one_that_is_more_like_codes(line, column, write):
    for text in ("d1", "d2"):
        file = write(f"x/{text}.tsv", "\n".join(line.format(n=n) for n in range(1, 5)))
    with pytest.raises(InputError, match=f"concept_column='{column}'"):
        Workspace.memory().inspect(file.parent, role="algorithm")


def test_a_header_that_all_files_share_is_no_label(write):
    for text in TEXTS:
        file = write(f"x/{text}.txt", "predicted\nhigh fever\n")
    assert counts_of(write("g.csv", table(HEADER, *((text, "high fever") for text in TEXTS))), file.parent) == [
        (12, 0, 0)
    ]


def test_five_columns_with_offsets_are_no_pubtator(write):
    picks = write("x.tsv", "d1\t3\t8\tC01\tDrug\nd1\t33\t38\tC02\tDisease\n")
    assert counts_of(write("g.csv", table(HEADER, ("d1", "C01"))), picks, for_="algorithm:concept_column=4") == [
        (1, 1, 0)
    ]


def test_a_neighbouring_record_that_mostly_repeats_the_other_is_a_question(write):
    lists = (["C01", "C02", "C03"], ["C01", "C02", "C04"])
    retried = write("x.jsonl", "\n".join(json.dumps({"doc_id": "d1", "codes": own}) for own in lists))
    gold = write("g.csv", table(HEADER, ("d1", "C01"), ("d1", "C02")))
    with pytest.raises(InputError, match="more than one answer"):
        counts_of(gold, retried)
    assert counts_of(gold, retried, for_="algorithm:keep=#answer=last") == [(2, 1, 0)]
