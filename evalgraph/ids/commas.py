"""Lists that have commas between their labels and within them too, such as `Humans, Infant, Newborn, Male`."""

from itertools import pairwise

from evalgraph.ids.lookup import Lookup

_MOST_PIECES = 8  # of one label


def _is_one_term(written: str, pieces: list[str], lookup: Lookup) -> bool:
    """A synonym such as `Headache, Cough` may be two concepts by chance, so it needs a piece that is none."""
    if not lookup.by_label(written):
        return False
    return lookup.is_preferred_label(written) or not all(lookup.by_label(one.strip()) for one in pieces)


def may_cut_a_synonym(parts: list[str], lookup: Lookup) -> bool:
    return any(lookup.by_label(f"{first}, {second}") for first, second in pairwise(parts))


def with_terms_whole(pieces: list[str], joints: list[str], lookup: Lookup) -> list[str]:
    """Put the pieces together again that are one of the thesaurus's terms. `joints` stood between them."""
    found, start = [], 0
    while start < len(pieces):
        written = pieces[start]
        longest, end = written, start + 1
        for last in range(start + 1, min(start + _MOST_PIECES, len(pieces))):
            written += joints[last - 1] + pieces[last]
            if _is_one_term(written.strip(), pieces[start : last + 1], lookup):
                longest, end = written, last + 1
        found.append(longest)
        start = end
    return found
