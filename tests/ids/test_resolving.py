"""Resolving ids to concepts and texts."""

from contextlib import suppress

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from repetitions import times
from samples import NCIT
from studies import annotations_of, study_of

from evalgraph import Workspace
from evalgraph.ids.resolve import IdRules, Resolver
from evalgraph.rdf.iris import CONCEPT_BASE, BrokenIriError, is_iri, shown_concepts, to_iri, to_iris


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
def test_every_spelling_is_the_same_concept(written, ncit):
    assert concepts(written, ncit) == ["C3262"]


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
def test_what_a_cell_means(written, expected, ncit):
    assert concepts(written, ncit) == expected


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


LEGACY_NAMES = {
    "Thesaurus.ttl": f"""@prefix : <{NCIT}> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
        :C1 a owl:Class ; :P108 "Clinical Method" ; :P366 "Method" .
        :C2 a owl:Class ; :P108 "Method" ; :P90 "Way" ; :P366 "Clinical_Method" .
        :C3 a owl:Class ; :P108 "Road" ; :P366 "Way" .
        :C4 a owl:Class ; :P108 "Fever" ; :P366 "Pyrexia" .""",
    "Thesaurus.txt": "C1\tMethod\t\tClinical Method\t\nC2\tClinical_Method\t\tMethod|Way\t\n"
    "C3\tWay\t\tRoad\t\nC4\tPyrexia\t\tFever\t\n",
}


@pytest.mark.parametrize("name", LEGACY_NAMES)
def test_a_legacy_name_of_ncit_yields_to_any_term_unless_it_is_written_as_an_id(name, write):
    thesaurus = write(name, LEGACY_NAMES[name])
    meant = {
        "Method": "C2",
        "method": "C2",
        "Way": "C2",
        "Pyrexia": "C4",
        "Clinical_Method": "C2",
        NCIT + "Method": "C1",
    }
    assert {written: concepts(written, thesaurus)[0] for written in meant} == meant


def test_a_retired_concepts_terms_count_only_where_no_current_concept_has_them(write):
    rows = [
        *("A1,Fever,Pyrexia|Heat,,", "A2,Cough,,,", "A3,Fever,,yes,A1", "A4,Pyrexia,,yes,", "A5,HEAT,,yes,A2"),
        *("A6,Ague,Chill,yes,A1", "A7,Ague,,yes,A1", "A8,Cold,Chill,yes,A2", *(f"B{n},Cough,,yes," for n in range(12))),
    ]
    thesaurus = write("terms.csv", "\n".join(["id,label,synonyms,retired,replaced_by", *reversed(rows)]))
    meant = {"Fever": "A1", "Pyrexia": "A1", "HEAT": "A1", "Cough": "A2", "Ague": "A1", "Cold": "A2", "Chill": "Chill"}
    assert {written: concepts(written, thesaurus)[0] for written in meant} == meant


def test_no_remap(ncit):
    assert concepts("C11|C999|NCIT:C3262", ncit, remap=False) == ["C11", "C999", "C3262"]


def test_the_thesaurus_may_own_a_no_concept_marker_and_restores_leading_zeros(write):
    assert concepts("NIL|-1|42", write("t.csv", "id,label\nNIL,Nile\n0042,Answer\n")) == ["NIL", "0042"]


ODD = ['say "hi"', "a>b <c", "it's {x} \\u0041 \\", "日本語 ñ", "50% #1?", "NA", "=1+1", "../up"]


@pytest.mark.parametrize("odd", ODD)
def test_odd_ids_and_names_survive(odd, tmp_path):
    study = Workspace.open(tmp_path / "s")
    study.add_expert({odd: [odd]}, name=odd + "e", nil="")
    study.add_algorithm({odd: {odd: 0.5}}, name=odd, nil="")
    evaluation = study.evaluate(gold=odd + "e", algorithms=odd, top=1)
    assert evaluation.counts("text").rows() == [(odd, odd, 1, 0, 0, None)]
    assert evaluation.counts("concept")["concept"].item() == odd
    assert study.query(evaluation.counts_query("text"))["algorithm"].item() == odd


def test_a_text_base_of_ones_own():
    study = study_of({"e": {"17": ["a"]}}, {})
    study.add_algorithm({"<https://example.org/doc/17>": ["a"]}, name="x", text_base="https://example.org/doc/")
    assert study.evaluate().counts("text").rows() == [("x", "17", 1, 0, 0, None)]
    assert {text for text, _, _ in annotations_of(study)} == {"https://example.org/doc/17"}


@settings(max_examples=times(30, 300))
@given(
    st.lists(st.lists(st.sampled_from([*"a1/#.:~% ;", "urn:x", "http://b/c"]), max_size=5).map("".join), unique=True)
)
def test_iris_resolve_in_bulk_as_they_do_one_by_one(endings):
    cells, resolver = [], Resolver(None, IdRules(nil=("http://x.org/a*",)))
    for cell in (f"http://x.org{ending}" for ending in endings):
        with suppress(BrokenIriError):
            resolver._cell(cell)
            cells.append(cell)
    found = resolver.resolve(pl.DataFrame({"concept": cells}, {"concept": pl.String}))
    assert found.rows() == [(cell, *one) for cell in cells for one in resolver._cell(cell)]


@pytest.mark.parametrize("iri", ["http://x.org/a#b#c", "http://x.org/%zz", "http://x.org:a/b", "http://x.org/a^b"])
def test_a_broken_iri_is_refused_in_bulk_too(iri):
    with pytest.raises(BrokenIriError):
        to_iris(pl.Series(["http://x.org/a#b", iri]), CONCEPT_BASE)


@settings(max_examples=times(30, 300))
@given(
    st.lists(st.text("aUrn:%3A_.~-1 /é<>|", min_size=1, max_size=7) | st.sampled_from(["C11", "C3262", "NIL", "Mass"]))
)
def test_resolving_in_bulk_equals_resolving_one_by_one(ncit, cells):
    cells = [cell for cell in dict.fromkeys(cells) if not is_iri(cell) and "<" not in cell]
    column = pl.Series(cells, dtype=pl.String)
    iris = to_iris(column, CONCEPT_BASE)
    assert iris.to_list() == [to_iri(cell, CONCEPT_BASE) for cell in cells]
    assert shown_concepts(iris).to_list() == cells
    for known in (None, study_of({}, {}, ncit)._study().thesaurus):
        resolver = Resolver(known, IdRules(nil=("", "NIL")))
        assert resolver.resolve(column.to_frame("concept")).rows() == [
            (c, *found) for c in cells for found in resolver._cell(c)
        ]
