"""No protocol option can be left out of the key under which saved counts are reused."""

import pytest
from studies import study_of, write_file, write_thesaurus

from evalgraph.protocol import Protocol

# Two values for each option whose declaration does not suggest any.
VALUES = {
    "gold": ["majority", "e"],
    "where": ["split=dev", "split=test"],
    "tune_on": ["split=dev", "split=test"],
    "threshold": [0.0, 0.5, {"x": 0.5}, {"y": 0.5}, [0.5, {"x": 0.5}]],
    "top": [5, 6, {"x": 5}],
    "tune": ["top"],
    "within": ["a", "b"],
    "several": ["any"],  # Its other choice, like that of the next option, only repeats the default.
    "unlinked": ["count"],
    "spanless": ["count", "ignore"],
    "roll_up": [1, 2, ["a"], ["b"], {"a": "X1", "b": "X1"}],
    "exclude": [["a"], ["b"]],
    "min_grade": [1, 2],
    "root": ["a", ["a", "b"]],
    "algorithms": ["x", "y"],
    "training": [{"u": ["a"]}, {"u": ["b"]}],
    "information": [{"a": 1}, {"a": 2}],
}
# Otherwise an algorithm's counts do not depend on which others are selected, and are rightly reused.
MATTERS_UNDER = {
    "tune": {"tune_on": "split=dev"},
    "algorithms": {"skipped": "ignore"},
    "match": {"level": "mention"},
    "several": {"level": "mention"},
    "slack": {"level": "mention"},
    "unlinked": {"level": "mention"},
    "spanless": {"level": "mention"},
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("key")

    def sources(number, **concepts):
        rows = f"text,concept,start,end,{number}\nt,{{}},0,4,2\nu,a,0,4,1\n"
        return {name: write_file(folder, f"{name}.csv", rows.format(concept)) for name, concept in concepts.items()}

    thesaurus = write_thesaurus(folder, {"a": [], "b": ["a"]})
    study = study_of(sources("grade", e="a", f="b"), sources("score", x="a", y="b"), thesaurus)
    study.add_texts(write_file(folder, "texts.csv", "id,split\nt,dev\nu,test\n"))
    study.add_judgements([("t", "b", 1)], name="judge")
    return study


@pytest.mark.parametrize("option", Protocol.declared(), ids=lambda option: option.name)
def test_each_value_of_each_option_has_its_own_key(option, study):
    by_kind = {int: [5, 6], float: [0.0, 0.5], bool: [not option.default]}
    values = VALUES.get(option.name) or option.choices or by_kind[option.kind]
    others = [value for value in values if value != getattr(Protocol(), option.name)]
    protocols = [MATTERS_UNDER.get(option.name, {}) | given for given in ({}, *({option.name: v} for v in others))]
    assert others
    assert len({study.evaluate(**protocol)._scored.key for protocol in protocols}) == len(protocols)


def test_the_key_is_spelt_as_released_stores_have_it(study):
    key = study.evaluate(top=5, root=["a", "b"], concept_count=9, convention="annif")._scored.key
    assert key.settings == (
        '{"gold": "union", "top": "5", "unknown": "ignore", "skipped": "count", "root": "a, b", '
        '"concept-count": "9", "convention": "annif"}'
    )


def test_two_values_are_not_one_with_a_comma(write):
    study = study_of({"e": {"t": ["a", "b", "c"]}}, {"x": {"t": ["a", "b"]}})
    study.add_thesaurus(write("voc.tsv", "id\tlabel\na\tNeoplasms\nb\tBenign\nc\tNeoplasms, Benign\n"))
    (two := study.evaluate(within=["Neoplasms", "Benign"])).save()
    one = study.evaluate(within="Neoplasms, Benign")
    assert [each.counts().select("tp", "fn").row(0) for each in (two, one)] == [(2, 0), (0, 1)]
    assert one.signature != two.signature
