"""Beside several fields of concepts, a further field may be about only one, as `negated_2` is about `code_2`."""

import re

from evalgraph.markers import STATUS
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.model import Field


def _words(field: Field) -> frozenset[str]:
    return frozenset(word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", field.name))


def _says_yes_or_no(field: Field) -> bool:
    return values.is_yes_or_no(field.values) or field.sample.str.contains(f"^[YNyn]$|{STATUS}").all()


def of_other_concepts(concept: Field, concepts: list[Field], fields: list[Field]) -> frozenset[Field]:
    """Return the fields that are named after another of the concepts, if they may deny or have a twin for this one.

    Any other, such as `discharge_status` beside `discharge_code`, may well be about the whole row.
    """
    if not concepts[1:]:
        return frozenset()
    shared, used = frozenset.intersection(*map(_words, concepts)), frozenset().union(*map(_words, concepts))
    own_words = {one: _words(one) - shared for one in concepts}
    named_after = {one: {other for other in concepts if own_words[other] & _words(one)} for one in fields}
    plainest = {one for one in concepts if not own_words[one]}  # `negated` is the twin of `negated_2`.
    ours = {_words(one) - used for one in fields if concept in (named_after[one] or plainest)}

    def is_of_another(field: Field) -> bool:
        owners = named_after[field] or plainest
        # `phase1` and `code_valid` have such a word only by chance.
        has_their_word = not all(word.isdecimal() or names.is_known(word) for word in _words(field) & (used - shared))
        may_deny = names.speaks_of_negation(field.name) or (has_their_word and _says_yes_or_no(field))
        return (
            bool(owners)
            and concept not in owners
            and ((may_deny and bool(named_after[field])) or _words(field) - used in ours)
        )

    return frozenset(filter(is_of_another, fields))
