"""--convention cafa, on what sets cafaeval apart. Each value is the mean of cafaeval 1.3.0's two."""

import pytest
from studies import study_of, value

from evalgraph import EvalgraphWarning

ONTOLOGY = "format-version: 1.2\n" + "".join(
    f"\n[Term]\nid: XO:{number}\nnamespace: {namespace}\n{more}\n"
    for number, namespace, more in [
        (1, "parts", ""),
        (2, "parts", "is_a: XO:1"),
        (3, "parts", "is_a: XO:1\nrelationship: part_of XO:2\nrelationship: part_of XO:7"),
        (4, "parts", "is_a: XO:1\nintersection_of: XO:2\nintersection_of: part_of XO:3"),
        (5, "parts", "is_obsolete: true"),
        (6, "uses", ""),
        (7, "uses", "is_a: XO:6"),
        (8, "uses", "is_a: XO:6"),
        (9, "uses", "is_obsolete: true\nreplaced_by: XO:8"),
    ]
)
GOLD = {"t1": ["XO:3", "XO:7"], "t2": ["XO:4", "XO:5"]}
PICKS = {"t1": {"XO:2": 0.06, "XO:4": 0.05, "XO:8": 0.5}, "t2": {"XO:4": 0.9, "XO:5": 0.9, "XO:7": 0.9}}


def test_namespaces_part_of_and_thresholds(write):
    evaluation = study_of({"e": GOLD}, {"a": PICKS}, write("v.obo", ONTOLOGY)).evaluate(convention="cafa")
    assert value(evaluation, "fmax") == pytest.approx(0.6666667)
    assert value(evaluation, "smin") == pytest.approx(1.0606602)


def test_a_replaced_term_is_warned_of(write):
    study = study_of({"e": GOLD}, {"a": PICKS | {"t1": {"XO:9": 0.5}}}, write("v.obo", ONTOLOGY))
    with pytest.warns(EvalgraphWarning, match="obsolete terms, such as 'XO:9'"):
        study.evaluate(convention="cafa")
