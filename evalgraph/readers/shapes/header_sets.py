"""A table with a column for each concept may have several sets of those, as in `I10_true`, `I10_pred`, `R05_true` …"""

import re
from collections import defaultdict

from evalgraph.readers.fields import names
from evalgraph.readers.fields.model import ANY_CONCEPT, HEADER, Field
from evalgraph.readers.tables.header import fold

CODE = r"[A-Z]+[:_]?\d\d|\d{3}"  # how a header begins that is a concept's id
_WORD = r"(?:y_)?[A-Za-z]+\d?"
_PATTERNS = (
    rf"(?P<before>)(?P<concept>.+?)(?P<after>[_ .-]{_WORD}| ?\({_WORD}\))",
    rf"(?P<before>{_WORD}[_ .:-] ?)(?P<concept>.+)(?P<after>)",
    rf"(?P<before>)(?P<concept>(?:{CODE})[^_ ]*)(?P<after>[_ ].+)",
    rf"(?P<before>.+[_ ])(?P<concept>(?:{CODE})[^_ ]*)(?P<after>)",
)

_Sets = dict[str, dict[Field, str]]  # by its name, each set's columns with their concepts


def _by_pattern(columns: list[Field], pattern: str) -> _Sets:
    found, headers = defaultdict[str, dict[Field, str]](dict), {one.name for one in columns}
    for one in columns:
        if match := re.fullmatch(pattern, one.name):
            found[ANY_CONCEPT.join(match.group("before", "after")).lower()][one] = match["concept"]
    concepts = {name: set(own.values()) for name, own in found.items() if len(own) > 1}

    def has_twins(name: str) -> bool:
        others = (own for other, own in concepts.items() if other != name)
        return any(2 * len(concepts[name] & own) > len(concepts[name]) for own in (headers, *others))

    sets = {name: found[name] for name in filter(has_twins, concepts)}
    bare = {one: one.name for one in columns if not any(one in own for own in sets.values())}
    has_bare = any(not concepts[name].isdisjoint(bare.values()) for name in sets)
    return sets | ({HEADER: bare} if has_bare else {})


def _words(sets: _Sets) -> list[str]:
    return [fold(name) for name in sets if name != HEADER]


def _have_codes(sets: _Sets) -> bool:
    return all(re.match(CODE, concept) for own in sets.values() for concept in own.values())


def _may_be_sets(sets: _Sets, count: int) -> bool:
    """Tell them from concepts such as `food_positive` and `food_negative`. pandas' merge writes `_x` and `_y`."""
    sizes, words = [len(own) for own in sets.values()], _words(sets)
    is_grid = len(sets) > 1 and sum(sizes) >= 0.8 * count and min(sizes) >= 0.7 * max(sizes)
    names_a_side = any(name.side and not name.bare for name in map(names.parsed, words))
    return is_grid and (names_a_side or {*words} == {"x", "y"} or (_have_codes(sets) and min(map(len, words)) > 2))


def are_surely_sets(sets: _Sets) -> bool:
    """`human_rights` and `gold_price` are concepts, so a word that only hints at a side is not enough."""
    firm = sum(name.is_firm and not name.bare for name in map(names.parsed, _words(sets)))
    return firm > 1 or (firm == 1 and (HEADER in sets or _have_codes(sets)))


def header_sets(columns: list[Field]) -> _Sets:
    found = (_by_pattern(columns, pattern) for pattern in _PATTERNS)
    return next((sets for sets in found if _may_be_sets(sets, len(columns))), {})
