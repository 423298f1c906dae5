"""What kind of error each false positive and false negative is."""

import threading
from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evalgraph.levels import FN_KINDS, FP_KINDS, MENTION_KINDS
from evalgraph.measures.arrays import Flags, Gold, Integers, Run
from evalgraph.measures.matching import Links
from evalgraph.measures.relatives import NONE, Kinship, nearest_by_any_ancestor
from evalgraph.measures.searching import equal_pairs
from evalgraph.measures.span_matching import SpanMatching

RELATIVES = ["broader", "narrower", "sibling"]
_KINDS = list(dict.fromkeys(FP_KINDS + FN_KINDS + MENTION_KINDS))
KIND = pl.Enum(_KINDS)
OUTCOME = pl.Enum(["fp", "fn"])
_NAMED = {"kind": KIND, "relation": KIND, "outcome": OUTCOME}
_KINSHIPS, _KINSHIPS_LOCK = WeakKeyDictionary[Gold, Kinship](), threading.Lock()  # a cache that is freed with the gold
_Columns = dict[str, NDArray[Any]]  # kinds and outcomes are coded as numbers, and -1 stands for null


def _numbers(*kinds: str) -> Integers:
    return np.array([_KINDS.index(kind) for kind in kinds])


def _nearest(gold: Gold, own: Links, other: Links, relatives: list[Integers], relatives_only: bool) -> _Columns:
    """Find for each row of `own` the `nearest` concept in `other`, its `distance`, and its `kind` if a relative."""
    kind, packed = np.full(len(own.concept), -1), np.full(len(own.concept), NONE)
    for number, found in reversed(list(zip(_numbers(*RELATIVES), relatives, strict=False))):
        at = np.flatnonzero(found != NONE)
        kind[at], packed[at] = number, found[at]
    if not relatives_only and (hierarchy := gold.hierarchy()):
        rest = np.flatnonzero(packed == NONE)
        packed[rest] = nearest_by_any_ancestor(hierarchy, Links(own.place[rest], own.concept[rest]), other)
    distance, nearest, at = np.full(len(kind), -1), np.full(len(kind), -1), np.flatnonzero(packed != NONE)
    distance[at], nearest[at] = np.divmod(packed[at], len(gold.known))
    return {"kind": kind, "nearest": nearest, "distance": distance}


def _as_mention_errors(rows: _Columns, gold: Gold, own: Links, other: Links, outcome: str) -> _Columns:
    """Reclassify the errors by the other side's spans. The kind from the thesaurus moves to `relation`."""
    assert isinstance(gold.matching, SpanMatching)
    pairs = equal_pairs(own.place, other.place), gold.matching.spans.overlapping(own.place, other.place)
    row, counterpart = (np.concatenate(places) for places in zip(*pairs, strict=True))
    same_span, same_concept = own.place[row] == other.place[counterpart], own.concept[row] == other.concept[counterpart]
    kind = np.where(same_concept, 1, np.where(same_span, 0, 2))
    order = np.lexsort((counterpart, kind, row))
    best = order[np.unique(row[order], return_index=True)[1]]
    kinds, nearest = np.full(len(own.place), 3 if outcome == "fp" else 4), np.full(len(own.place), -1)
    kinds[row[best]], nearest[row[best]] = kind[best], other.concept[counterpart[best]]
    is_told = (rows["kind"] != _KINDS.index("unrelated")) | (gold.hierarchy() is not None)
    return rows | {
        "span": own.place,
        "relation": np.where((kinds == 0) & is_told, rows["kind"], -1),
        "kind": _numbers(*MENTION_KINDS)[kinds],
        "nearest": np.where(rows["nearest"] < 0, nearest, rows["nearest"]),
    }


def _table(sides: list[_Columns]) -> pl.DataFrame:
    def column(name: str) -> pl.Series:
        values = np.concatenate([side[name] for side in sides])
        if name in _NAMED:
            return pl.Series(name, [*_NAMED[name].categories, None], _NAMED[name]).gather(values)
        return pl.Series(name, values if name == "score" else values.astype(np.int32), nan_to_null=True)

    may_lack = pl.col("rank", "nearest", "distance")
    return pl.DataFrame(list(map(column, sides[0]))).with_columns(pl.when(may_lack >= 0).then(may_lack))


def errors_of_run(run: Run, retired: Flags, relatives_only: bool) -> pl.DataFrame:
    """Return the run's errors: text, concept, outcome, kind, nearest, distance, and a false alarm's score and rank.

    Span levels add span and relation. `relatives_only` skips the search for the nearest concept to an unrelated error,
    which is most of the work.
    """
    if relatives_only not in run.errors:
        run.errors[relatives_only] = _errors(run, retired, relatives_only)
    return run.errors[relatives_only]


def _relatives(run: Run, offered: Links) -> tuple[Sequence[Integers], Sequence[Integers]]:
    if (hierarchy := run.gold.hierarchy()) is None:
        return (), ()
    with _KINSHIPS_LOCK:
        if run.gold not in _KINSHIPS:
            _KINSHIPS[run.gold] = Kinship(hierarchy, run.gold.links)
    return _KINSHIPS[run.gold].relatives(offered)


def _errors(run: Run, retired: Flags, relatives_only: bool) -> pl.DataFrame:
    gold, sides, has_spans = run.gold, [], run.span is not None
    # Only a false alarm can have been offered in place of a miss. That includes a false mention's further ids.
    is_offered = ~run.hit & np.isin(run.links.place, run.links.place[run.alarm]) if has_spans else run.alarm
    offered = Links(run.links.place[is_offered], run.concept[is_offered])
    of_offered, of_gold = _relatives(run, offered)
    for outcome, side, marks, others, related in (
        ("fp", run, run.alarm, gold.links, [one[run.alarm[is_offered]] for one in of_offered]),
        ("fn", gold, run.missed, offered, [one[run.missed] for one in of_gold]),
    ):
        assert isinstance(side, Gold | Run)
        at, is_alarm = np.flatnonzero(marks), outcome == "fp"
        own = Links(side.links.place[at], side.concept[at])
        rows: _Columns = {
            "text": side.text[at],
            "concept": own.concept,
            "score": run.score[at] if is_alarm else np.full(len(at), np.nan),
            "rank": run.rank[at] if is_alarm else np.full(len(at), -1),
            **_nearest(gold, own, others, related, relatives_only),
            "outcome": np.full(len(at), 0 if is_alarm else 1),
        }
        kind = rows["kind"]
        kind[kind < 0] = _KINDS.index("unrelated" if is_alarm or has_spans else "missed")
        kind[retired[own.concept] & is_alarm] = _KINDS.index("retired")
        kind[~gold.known[own.concept]] = _KINDS.index("unknown")
        sides.append(_as_mention_errors(rows, gold, own, others, outcome) if has_spans else rows)
    return _table(sides)
