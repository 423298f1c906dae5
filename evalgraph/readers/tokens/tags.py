"""Tags such as `B-PER`, and the runs of tokens that they mark."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

TAG = re.compile(r"O|[BIESLUM]([-_]\S.*)?")
EMPTY = frozenset(("", "_", "-"))
OUTSIDE = EMPTY | {"O"}
# BILOU's L and U are BIOES's E and S. The M of BMES continues a mention, as I does.
_FIRST, _LAST = "BSU", "ESLU"


class Chunk(NamedTuple):
    """The tokens from `first` to `last`, both included, and what they are marked as."""

    first: int
    last: int
    type: str | None
    concept: str | None = None


def type_of(tag: str) -> str | None:
    return tag[2:] or None


def runs_of(tags: Sequence[str]) -> Iterator[Chunk]:
    """Yield the mentions as conlleval and seqeval find them, which reads IOB1, IOB2, BIOES and BILOU alike.

    A tag that has no mention to continue begins one.
    """
    first = None
    for place, tag in enumerate([*tags, "O"]):
        if first is not None:
            before = tags[place - 1]
            if tag in OUTSIDE or tag[0] in _FIRST or before[0] in _LAST or type_of(tag) != type_of(before):
                yield Chunk(first, place - 1, type_of(before))
                first = None
        if first is None and tag not in OUTSIDE:
            first = place
