"""A table with a column for each concept may have several sets of those, as in `I10_true`, `I10_pred`, `R05_true` …"""

import re
from collections import defaultdict

from evalgraph.readers.fields import names
from evalgraph.readers.fields.model import Field
from evalgraph.readers.tables.header import fold

ANY_CONCEPT = "*"  # A set is named like its headers, with this in the concept's place.
CODE = r"[A-Z]+[:_]?\d\d|\d{3}"  # how a header begins that is a concept's id
_WORD = r"(?:y_)?[A-Za-z]+\d?"
_PATTERNS = (
    rf"(?P<before>)(?P<concept>.+?)(?P<after>[_ .-]{_WORD}| ?\({_WORD}\))",
    rf"(?P<before>{_WORD}[_ .:-] ?)(?P<concept>.+)(?P<after>)",
)

_Sets = dict[str, dict[Field, str]]  # by its name, each set's columns with their concepts


def _by_pattern(columns: list[Field], pattern: str) -> _Sets:
    found, headers = defaultdict[str, dict[Field, str]](dict), {one.name for one in columns}
    for one in columns:
        if match := re.fullmatch(pattern, one.name):
            found[match["before"] + ANY_CONCEPT + match["after"]][one] = match["concept"]
    concepts = {name: set(own.values()) for name, own in found.items() if len(own) > 1}

    def has_twins(name: str) -> bool:
        others = (own for other, own in concepts.items() if other != name)
        return any(2 * len(concepts[name] & own) > len(concepts[name]) for own in (headers, *others))

    sets = {name: found[name] for name in filter(has_twins, concepts)}
    bare = {one: one.name for one in columns if not any(one in own for own in sets.values())}
    has_bare = any(not concepts[name].isdisjoint(bare.values()) for name in sets)
    return sets | ({ANY_CONCEPT: bare} if has_bare else {})


def _are_sides(sets: _Sets) -> bool:
    """Tell such sets from concepts like `food_positive` and `food_negative`. pandas' merge writes `_x` and `_y`."""
    words = set(map(fold, sets))
    are_codes = all(re.match(CODE, concept) for own in sets.values() for concept in own.values())
    names_a_side = any(name.side and not name.bare for name in map(names.parsed, words))
    return len(sets) > 1 and (are_codes or names_a_side or words == {"x", "y"})


def header_sets(columns: list[Field]) -> _Sets:
    return next(filter(_are_sides, (_by_pattern(columns, pattern) for pattern in _PATTERNS)), {})
