"""The wide table, the methods paragraph and the signature."""

import pytest
from studies import study_of

from evalgraph import __version__

TEXTS = [f"t{number}" for number in range(12)]
GOLD = {text: ["a", "b"] for text in TEXTS}
ALGORITHMS = {
    "best_1": dict.fromkeys(TEXTS, ("a", "b")) | {"t0": ["a", "b", "x"]},
    "R&D 50%": dict.fromkeys(TEXTS, ("a", "b")) | {"t1": ["a"], "t2": ["a"]},
    "a|b": dict.fromkeys(TEXTS, ("a", "x")),
}


@pytest.fixture(scope="module")
def study():
    return study_of({"e": GOLD}, ALGORITHMS)


def cells_of(lines, separator):
    return [[cell.strip() for cell in line.strip("|\\").split(separator)] for line in lines]


def test_the_best_is_bold_and_those_tied_with_it_are_marked(study):
    lines = study.evaluate().table("f1", "precision", "ap").splitlines()
    assert [row[:3] for row in cells_of([lines[0], *lines[2:5]], " | ")] == [
        ["Algorithm", "Micro F1", "Micro precision"],
        ["best_1", f"**{48 / 49:.3f}**", f"{24 / 25:.3f}†"],
        [r"R\&D 50%", f"{44 / 46:.3f}†", "**1.000**"],
        [r"a\|b", "0.500", "0.500"],
    ]
    assert all(words in lines[6] for words in ("12 texts", "Bold: the best", "†: not significantly", "no test for AP"))
    assert lines[8].replace("\\", "") == f"Signature: {study.evaluate().signature}"


def test_names_stay_text_in_latex(study):
    lines = study.evaluate().table("f1", format="latex").splitlines()
    assert cells_of(lines[8:11], " & ") == [
        [r"best\_1", r"\textbf{0.980}"],
        [r"R\&D 50\%", r"0.957$^\dagger$"],
        [r"a\textbar{}b", "0.500"],
    ]
    assert r"5\% level" in lines[3]


def test_the_signature_tells_protocols_and_golds_apart_but_not_algorithms(study):
    plain = study.evaluate().signature
    assert plain.startswith(f"evalgraph:{__version__}|gold:union|unknown:count|skipped:count|data:")
    assert "|top:1|" in study.evaluate(top=1).signature
    assert study_of({"e": GOLD}, {"x": {"t1": ["a"]}}).evaluate().signature == plain
    assert study_of({"e": GOLD | {"t1": ["a"]}}, {"x": {"t1": ["a"]}}).evaluate().signature != plain


def test_the_methods_say_what_was_done_and_no_more(study):
    text = study.evaluate(top=[2, {"a|b": 1}]).methods("f1@2")
    for words in ("3 algorithms on 12 texts", "one expert chose: 24 annotations", "micro F1@2", "Holm"):
        assert words in text
    assert "Only the first 2 on each text were kept, except that the number kept on each text was 1 for a|b." in text
    assert "Differences were not tested." in study.evaluate().methods("ap")
    assert study.evaluate().methods(average="concept").endswith("no interval and no test.")
