"""What kind of error each false positive and false negative is."""

import threading
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from evalgraph.measures.arrays import Flags, Gold, Integers, Run
from evalgraph.measures.matching import Links
from evalgraph.measures.relatives import NONE, Kinship, nearest_by_any_ancestor
from evalgraph.measures.spans import equal_pairs

FP_KINDS = ("unknown", "retired", "broader", "narrower", "sibling", "unrelated")
FN_KINDS = ("unknown", "broader", "narrower", "sibling", "missed")
MENTION_KINDS = ("wrong-concept", "boundary", "both", "spurious", "missed")
RELATIVES = ["broader", "narrower", "sibling"]
KIND = pl.Enum(list(dict.fromkeys(FP_KINDS + FN_KINDS + MENTION_KINDS)))
OUTCOME = pl.Enum(["fp", "fn"])
_KINSHIPS, _KINSHIPS_LOCK = WeakKeyDictionary[Gold, Kinship](), threading.Lock()  # each lasts as long as its gold


def _nearest(gold: Gold, own: Links, other: Links, relatives: list[Integers], relatives_only: bool) -> pl.DataFrame:
    """For each of `own`, the `nearest` concept on the other side, its `distance`, and a relative's `kind`."""
    kind, packed = np.full(len(own.concept), -1), np.full(len(own.concept), NONE)
    for number, found in reversed(list(enumerate(relatives))):
        kind[found != NONE], packed = number, np.where(found != NONE, found, packed)
    if not relatives_only and (hierarchy := gold.hierarchy()):
        rest = np.flatnonzero(packed == NONE)
        packed[rest] = nearest_by_any_ancestor(hierarchy, Links(own.span[rest], own.concept[rest]), other)
    distance, nearest = np.divmod(np.where(packed == NONE, -1, packed), len(gold.known))
    numbers = {"nearest": np.where(distance < 0, -1, nearest), "distance": distance}
    return pl.DataFrame(
        {"kind": pl.Series([*RELATIVES, None], dtype=KIND).gather(kind)}
        | {name: pl.Series(values, dtype=pl.Int32).replace(-1, None) for name, values in numbers.items()}
    )


def _as_mention_errors(rows: pl.DataFrame, gold: Gold, own: Links, other: Links, outcome: str) -> pl.DataFrame:
    """The `kind` comes from the other side's spans, and what the thesaurus says becomes the `relation`."""
    assert gold.matching
    pairs = equal_pairs(own.span, other.span), gold.matching.spans.overlapping(own.span, other.span)
    row, counterpart = (np.concatenate(places) for places in zip(*pairs, strict=True))
    same_span, same_concept = own.span[row] == other.span[counterpart], own.concept[row] == other.concept[counterpart]
    kind = np.where(same_concept, 1, np.where(same_span, 0, 2))
    order = np.lexsort((counterpart, kind, row))
    best = order[np.unique(row[order], return_index=True)[1]]
    kinds, nearest = np.full(rows.height, 3 if outcome == "fp" else 4), np.full(rows.height, -1)
    kinds[row[best]], nearest[row[best]] = kind[best], other.concept[counterpart[best]]
    is_wrong_concept, has_hierarchy = pl.Series(kinds == 0), gold.hierarchy() is not None
    return rows.with_columns(
        span=pl.Series(own.span, dtype=pl.Int32),
        relation=pl.when(is_wrong_concept & ((pl.col("kind") != "unrelated") | has_hierarchy)).then("kind"),
        kind=pl.Series(MENTION_KINDS, dtype=KIND).gather(kinds),
        nearest=pl.coalesce("nearest", pl.Series(nearest, dtype=pl.Int32).replace(-1, None)),
    )


def errors_of_run(run: Run, retired: Flags, relatives_only: bool) -> pl.DataFrame:
    """Columns: text, concept, outcome, kind, nearest, distance, and for a false positive score and rank.

    Below the level of texts, also span and relation.
    `relatives_only` saves the search for the nearest concept to an unrelated error, which is most of the work.
    """
    if relatives_only not in run.errors:
        run.errors[relatives_only] = _errors(run, retired, relatives_only)
    return run.errors[relatives_only]


def _placed(side: Gold | Run) -> Links:
    """Relatives are looked for in the same text, or on the same span."""
    return Links(side.text if side.span is None else side.span, side.concept)


def _relatives(run: Run) -> tuple[Sequence[Integers], Sequence[Integers]]:
    if (hierarchy := run.gold.hierarchy()) is None:
        return (), ()
    with _KINSHIPS_LOCK:
        if run.gold not in _KINSHIPS:
            _KINSHIPS[run.gold] = Kinship(hierarchy, _placed(run.gold))
    return _KINSHIPS[run.gold].relatives(_placed(run))


def _errors(run: Run, retired: Flags, relatives_only: bool) -> pl.DataFrame:
    gold, wrong = run.gold, run.alarm
    (of_run, of_gold), parts = _relatives(run), []
    for outcome, side, marks, other, related in (
        ("fp", run, wrong, gold, of_run),
        ("fn", gold, run.missed, run, of_gold),
    ):
        assert isinstance(side, Gold | Run) and isinstance(other, Gold | Run)
        at = np.flatnonzero(marks)
        text, concept, place, others = side.text[at], side.concept[at], _placed(side).span[at], _placed(other)
        default = "missed" if outcome == "fn" and not gold.matching else "unrelated"
        rows = pl.DataFrame({"text": text, "concept": concept}).cast(pl.Int32)
        if outcome == "fp":
            rows = rows.with_columns(
                score=pl.Series(run.score[wrong], nan_to_null=True), rank=run.rank[wrong].astype(np.int32)
            )
        kind = (
            pl.when(pl.Series(~gold.known[concept]))
            .then(pl.lit("unknown", KIND))
            .when(pl.Series(retired[concept] & (outcome == "fp")))
            .then(pl.lit("retired", KIND))
            .otherwise(pl.col("kind").fill_null(pl.lit(default, KIND)))
        )
        parts.append(
            rows.hstack(
                _nearest(gold, Links(place, concept), others, [one[at] for one in related], relatives_only)
            ).with_columns(kind=kind, outcome=pl.lit(outcome, OUTCOME))
        )
        if gold.matching:
            parts[-1] = _as_mention_errors(parts[-1], gold, Links(place, concept), others, outcome)
    return pl.concat(parts, how="diagonal")
