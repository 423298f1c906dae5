"""What a protocol may say."""

import pytest
from studies import study_of

from evalgraph import InputError


@pytest.mark.parametrize(
    ("protocol", "message"),
    [
        ({"gold": "nobody"}, "names no expert; the choices are e, union"),
        ({"algorithms": ["y"]}, "names no algorithm; the choices are x"),
        ({"top": 0}, "whole number"),
        ({"threshold": float("nan")}, "finite"),
        ({"skipped": "drop"}, "choose one of count, ignore"),
        ({"root": "a"}, "not one concept of the thesaurus"),
    ],
)
def test_a_protocol_that_makes_no_sense_is_refused(protocol, message):
    with pytest.raises(InputError, match=message):
        study_of({"e": {"t": ["a"]}}, {"x": {"t": ["a"]}}).evaluate(**protocol)
