"""Resolving ids, and the audit of what happened to them."""

from itertools import permutations

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from studies import annotations_of, study_of

from evalgraph import EvalgraphWarning, InputError, Workspace
from evalgraph.ids.resolve import IdRules, Resolver
from evalgraph.rdf.iris import CONCEPT_BASE, is_iri, shown_concepts, to_iri, to_iris

NCIT = "http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl#"
THESAURUS = f"""uri\tcode\tlabel\tsynonyms\talt_ids\tretired\treplaced_by
{NCIT}C3262\tC3262\tNeoplasm\tTumor|Mass\tC999\t\t
{NCIT}C2991\tC2991\tDisease, or Disorder\tMass|Neoplasm\tC11|C13\t\t
{NCIT}C11\tC11\tOld\t\t\tyes\tC12
{NCIT}C12\tC12\tOlder\t\t\tyes\tC3262
{NCIT}C13\tC13\tMerged\t\t\tyes\t
{NCIT}C14\tC14\tSplit\t\t\tyes\tC3262|C2991
{NCIT}C15\tC15\tLoop\t\t\tyes\tC16
{NCIT}C16\tC16\tPool\t\t\tyes\tC15
"""


@pytest.fixture
def thesaurus(write):
    return write("ncit.tsv", THESAURUS)


def concepts(cell, thesaurus=None, **options):
    study = study_of({}, {}, thesaurus)
    study.add_expert({"t": [cell]}, name="e", **options)
    return [concept.removeprefix(NCIT) for _, concept, _ in annotations_of(study)]


@pytest.mark.parametrize(
    "written",
    [
        *(NCIT + "C3262", f"<{NCIT}C3262>", NCIT.replace("http", "https") + "C3262", NCIT + "Neoplasm"),
        *("http://purl.obolibrary.org/obo/NCIT_C3262", "http://purl.bioontology.org/ontology/NCIT/C3262"),
        *("NCIT:C3262", "ncit:C3262", "NCIT_C3262", "NCIT: C3262", "C3262", "c3262"),
        *(
            "Neoplasm",
            "NEOPLASM",
            "tumor",
            "C3262 (Neoplasm)",
            "Neoplasm (C3262)",
            "C999",
            "NCIT:C999",
            "C11",
        ),
    ],
)
def test_every_spelling_is_the_same_concept(written, thesaurus):
    assert concepts(written, thesaurus) == ["C3262"]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("C13", ["C2991"]),  # retired, and another's alternative id
        ("C14", ["C14"]),  # two replacements
        ("C15", ["C15"]),  # replacements in a circle
        ("Mass", ["Mass"]),  # a synonym of two concepts
        ("MESH:C3262", ["MESH:C3262"]),
        ("http://example.org/C3262", ["http://example.org/C3262"]),
        ("Disease, or Disorder", ["C2991"]),
        ("Disease, or Disorder; Tumor", ["C2991", "C3262"]),
        ("C3262, C77", ["C3262", "C77"]),
        ("['C3262', 'C2991']", ["C3262", "C2991"]),
        (f"<{NCIT}C3262> <{NCIT}C2991>", ["C3262", "C2991"]),
        ("Tumor, benign", ["Tumor, benign"]),
        *((marker, []) for marker in ("-1", "NIL", "<NIL>", "<NO_MAPPING>", "[]")),
    ],
)
def test_what_a_cell_means(written, expected, thesaurus):
    assert concepts(written, thesaurus) == expected


@pytest.mark.parametrize(
    ("written", "options", "expected"),
    [
        ("D007674|D008107", {}, ["D007674", "D008107"]),
        ("007,04045956X", {}, ["007", "04045956X"]),
        ("2,4-D", {}, ["2,4-D"]),
        ("vitamin B12", {}, ["vitamin B12"]),
        ("http://example.org/Paris,_Texas", {}, ["http://example.org/Paris,_Texas"]),
        ("http://example.org/a;b", {}, ["http://example.org/a;b"]),
        ("HP:0001903 (Anemia, mild), HP:0000002 (Height)", {}, ["HP:0001903", "HP:0000002"]),
        ("cats // dogs; mice", {"separator": "//"}, ["cats", "dogs; mice"]),
        ("MESH:D1|OMIM:2", {"strip_prefix": "mesh"}, ["D1", "OMIM:2"]),
        ("none", {"nil": "NONE"}, []),
        ("-1", {"nil": ""}, ["-1"]),
    ],
)
def test_without_a_thesaurus_ids_are_as_written(written, options, expected):
    assert concepts(written, **options) == expected


def test_no_remap(thesaurus):
    assert concepts("C11|C999|NCIT:C3262", thesaurus, remap=False) == ["C11", "C999", "C3262"]


def test_the_thesaurus_may_own_a_no_concept_marker_and_restores_leading_zeros(write):
    assert concepts("NIL|-1|42", write("t.csv", "id,label\nNIL,Nile\n0042,Answer\n")) == ["NIL", "0042"]


def test_the_order_of_adding_does_not_matter(thesaurus):
    steps = [
        lambda study: study.add_thesaurus(thesaurus),
        lambda study: study.add_expert({"t": ["Tumor", "C2991"]}, name="e"),
        lambda study: study.add_algorithm({"t": {"C11": 0.2, "C14": 0.5, "NCIT:C3262": 0.9}}, name="x"),
    ]
    for order in permutations(steps):
        study = Workspace.memory()
        for step in order:
            step(study)
        assert study.evaluate().counts().rows() == [("x", 1, 1, 1, 5)]


def test_replacing_the_thesaurus_undoes_a_merge(thesaurus, write, tmp_path):
    algorithm = {"t": {"C11": 0.9, "C3262": 0.2}}
    study = study_of({"e": {"t": ["C3262"]}}, {"x": algorithm}, thesaurus, Workspace.open(tmp_path / "s"))
    assert study.evaluate(threshold=0.5).counts().rows() == [("x", 1, 0, 0, 7)]
    assert study.query("SELECT ?id { ?a <urn:evalgraph:vocab#writtenAs> ?id }").item() == "C11"
    study.add_thesaurus(write("older.csv", "id\nC11\nC3262\n"))
    assert study.evaluate(threshold=0.5).counts().rows() == [("x", 0, 1, 1, 0)]
    study.remove("thesaurus")
    assert study.evaluate().counts().rows() == [("x", 1, 1, 0, None)]


def test_the_audit(thesaurus):
    experts = {"e": {"t1": ["C3262"], "t2": ["Tumor"], "t3": []}, "f": {"t1": []}}
    algorithm = {
        "t1": [("C11", 0.1), ("C3262", 0.2), ("C14", 0.3), ("zz", 0.4), ("Mass", None)],
        "t3": ["-1"],
        "t9": ["zz"],
    }
    summary = study_of(experts, {"x": algorithm}, thesaurus).check()
    assert set(summary.select("source", "finding", "count", "occurrences", "example").rows()) == {
        ("e", "label", 1, 1, "Tumor"),
        ("f", "left empty", 1, 1, "t1"),
        ("x", "remapped", 1, 1, "C11"),
        ("x", "retired", 1, 1, "C14"),
        ("x", "unknown", 1, 2, "zz"),
        ("x", "ambiguous", 1, 1, "Mass"),
        ("x", "nil", 1, 1, "-1"),
        ("x", "duplicate", 1, 1, "t1"),
        ("x", "unscored", 3, 3, "t1"),
        ("x", "skipped", 1, 1, "t2"),
        ("x", "no gold", 1, 1, "t9"),
    }


@pytest.mark.parametrize(
    ("with_thesaurus", "predictions", "message"),
    [
        (True, {"t1": ["D009369"]}, "it has 'D009369', the thesaurus has '.*C3262'"),
        (True, {"t1.txt": ["C3262"], "t1": []}, "it has 't1.txt', the experts have 't1'"),
        (False, {"t1": ["NCIT:C3262"]}, "it has 'NCIT:C3262', they have 'C3262'.*--strip-prefix NCIT"),
    ],
)
def test_a_mismatch_is_a_warning_then_an_error_never_a_zero(with_thesaurus, predictions, message, thesaurus):
    study = study_of({"e": {"t1": ["C3262"]}}, {"good": {"t1": ["C3262"]}}, thesaurus if with_thesaurus else None)
    with pytest.warns(EvalgraphWarning, match=message):
        study.add_algorithm(predictions, name="x")
    with pytest.raises(InputError, match=message):
        study.evaluate()
    assert study.evaluate(algorithms="good").counts()["tp"].item() == 1


def test_ids_that_lost_their_leading_zeros_on_one_side_are_pointed_out():
    study = study_of({"e": {"007": ["0412"], "10": ["55"]}}, {})
    with pytest.warns(EvalgraphWarning) as caught:
        study.add_algorithm({"7": ["412"], "10": ["55"]}, name="x")
    assert [
        "('7' and '007')" in str(caught[0].message),
        "'412', they have '0412'" in str(caught[1].message),
    ] == [True, True]


ODD = ['say "hi"', "a>b <c", "it's {x} \\u0041 \\", "日本語 ñ", "50% #1?", "NA", "=1+1", "../up"]


@pytest.mark.parametrize("odd", ODD)
def test_odd_ids_and_names_survive(odd, tmp_path):
    study = study_of({odd + "e": {odd: [odd]}}, {odd: {odd: {odd: 0.5}}}, workspace=Workspace.open(tmp_path / "s"))
    evaluation = study.evaluate(gold=odd + "e", algorithms=odd, top=1)
    assert evaluation.counts("text").rows() == [(odd, odd, 1, 0, 0, None)]
    assert evaluation.counts("concept")["concept"].item() == odd
    assert study.query(evaluation.counts_query("text"))["algorithm"].item() == odd


def test_a_text_base_of_ones_own():
    study = study_of({"e": {"17": ["a"]}}, {})
    study.add_algorithm({"<https://example.org/doc/17>": ["a"]}, name="x", text_base="https://example.org/doc/")
    assert study.evaluate().counts("text").rows() == [("x", "17", 1, 0, 0, None)]
    assert {text for text, _, _ in annotations_of(study)} == {"https://example.org/doc/17"}


@given(
    st.lists(st.text("aUrn:%3A_.~-1 /é<>|", min_size=1, max_size=7) | st.sampled_from(["C11", "C3262", "NIL", "Mass"]))
)
def test_resolving_in_bulk_equals_resolving_one_by_one(thesaurus, cells):
    cells = [cell for cell in dict.fromkeys(cells) if not is_iri(cell) and "<" not in cell]
    column = pl.Series(cells, dtype=pl.String)
    iris = to_iris(column, CONCEPT_BASE)
    assert iris.to_list() == [to_iri(cell, CONCEPT_BASE) for cell in cells]
    assert shown_concepts(iris).to_list() == cells
    for known in (None, study_of({}, {}, thesaurus)._study().thesaurus):
        resolver = Resolver(known, IdRules())
        assert resolver.resolve(column.to_frame("concept")).rows() == [
            (c, *found) for c in cells for found in resolver._cell(c)
        ]
