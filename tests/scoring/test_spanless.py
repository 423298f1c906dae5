"""Concepts without a span, where mentions are scored. The counts are worked out by hand."""

import pytest
from answering import counts_in, endings

from evalgraph import InputError, Workspace

pytestmark = pytest.mark.usefixtures("quick_reports")

HEADER = "doc_id,code,start,end,mention\n"
GOLD = HEADER + "n1,C01,0,1,a\nn1,C02,10,15,cough\nn2,C03,4,9,fever\n"
# Two mentions are found, and three concepts have no span. One of them is the gold's first again.
PICKS = HEADER + "n1,C01,0,1,a\nn1,C02,,,coughs\nn1,C01,-1,-1,an\nn2,C03,4,9,fever\nn2,C04,,,rash\n"


def counts(write, gold=GOLD, picks=PICKS, **protocol):
    done = Workspace.memory().run(write("x.csv", picks), experts=write("gold.csv", gold), **protocol)
    return done.counts().select("tp", "fp", "fn").row(0)


def test_an_algorithms_are_a_question(write):
    line = ["run", "--format", "json", "--level", "mention", "-e", write("gold.csv", GOLD), write("x.csv", PICKS)]
    (counted, _), (ignored, _) = endings(line)
    assert (counts_in(counted), counts_in(ignored)) == ([(2, 3, 1)], [(2, 0, 1)])
    assert "without a span counted as false alarms (3 of x)" in counted.stderr


@pytest.mark.parametrize(
    "protocol", [{"level": "span"}, {"match": "overlap"}, {"several": "any"}, {"top": 1}, {"unlinked": "count"}]
)
def test_each_is_a_false_alarm_of_its_own(protocol, write):
    assert counts(write, **{"level": "mention"} | protocol, spanless="count") == (2, 3, 1)


@pytest.mark.parametrize(
    ("rows", "protocol", "false_alarms"),
    [
        ("n1,C07,,,itch\nn1,C08,,,itch\n", {"level": "mention", "top": 1}, 1),
        ("n1,C01,-1,-1,\nn1,C01,-1,-1,\n", {"level": "mention"}, 2),
        ("n1,,,,rash\nn1,NIL,,,itch\nn2,,,,\n", {"level": "span"}, 2),
        ("n1,NIL,,,itch\n", {"level": "mention"}, 0),
    ],
)
def test_what_makes_one_mention(rows, protocol, false_alarms, write):
    assert counts(write, picks=GOLD + rows, spanless="count", **protocol) == (3, false_alarms, 0)


def test_each_algorithms_errors_have_its_own_words(write):
    runs = [write("x.csv", GOLD + "n1,C07,,,rash\n"), write("y.csv", GOLD + "n1,C08,,,itch\nn1,C07,,,rash\n")]
    done = Workspace.memory().run(runs, experts=write("gold.csv", GOLD), level="mention", spanless="count")
    assert sorted(done.errors().select("algorithm", "words").rows()) == [("x", "rash"), ("y", "itch"), ("y", "rash")]


def test_slack_does_not_make_one_a_hit(write):
    picks = HEADER + "n1,C01,,,an\nn2,C03,4,9,fever\n"
    assert counts(write, picks=picks, level="mention", slack=3, spanless="count") == (1, 1, 2)


def test_there_is_no_question_where_nothing_depends_on_it(write):
    assert counts(write, level="link") == (2, 0, 1)
    assert counts(write, picks=GOLD + "n9,C05,,,rash\n", level="mention") == (3, 0, 0)
    assert counts(write, gold=GOLD + "n2,C07,,,\n", picks=GOLD, level="mention", strict=True) == (3, 0, 0)
    with pytest.raises(InputError, match="--spanless applies only"):
        counts(write, level="link", spanless="count")
