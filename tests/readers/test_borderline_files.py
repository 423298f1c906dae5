"""Files that are one small step from another reading. The counts that are due come from sets."""

import json
import random

import pytest
from answering import counts_in, endings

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
NOTHING = ("set()", "character(0)", r"\N", "{NULL}", "[nan]", "<NA>", "(null)", ".", "No codes found.", "None.")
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
    "a denial after the id": (
        {"x": table(HEADER, *sorted([*PICKS, *((text, f"{code} (Negated)") for text, code in MISSED)]))},
        due(PICKS),
        "nil=",
    ),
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
    "the same with names": (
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
    done = Workspace.memory().run(file, experts=file, text_column="#")
    assert done.counts().select("tp", "fp", "fn").rows() == [(1, 1, 1)]


def test_blank_last_lines_of_numbered_gold_are_not_passed_over_in_silence(write):
    def counts(gold, **options):
        done = Workspace.memory().run(
            write("x.txt", "C1\nC2\nC3\n"), experts=write("g.txt", gold), text_column="#", **options
        )
        return done.counts().select("tp", "fp", "fn").rows()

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
        counts("Ruled out: E11.9")
