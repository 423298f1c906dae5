"""The gold as --judged corrects it. A judgement is about a text and a concept, at any level."""

from collections import defaultdict
from collections.abc import Callable

import polars as pl

from evalgraph.protocol import Protocol
from evalgraph.scoring.mentions import START_AND_END
from evalgraph.scoring.setup import Setup
from evalgraph.store.catalog import Entry
from evalgraph.store.study import Study

PAIR = ["text", "concept"]


def pooled_algorithms(study: Study, protocol: Protocol) -> list[Entry]:
    """Return the algorithms whose mentions may join the gold: all in the store, whichever are selected."""
    return [one for one in study.catalog.of("algorithm") if protocol.judges_spans and one.sizes.get("spans")]


def mentions_of(pairs: pl.DataFrame, is_allowed: pl.Expr, study: Study, protocol: Protocol) -> pl.DataFrame:
    """Return the allowed spans at which algorithms found these concepts. Of those that overlap, the commonest wins."""
    columns = [*PAIR, "span", "offsets"]
    found = (
        study.table(one, "links").join(pairs, on=PAIR).select(columns) for one in pooled_algorithms(study, protocol)
    )
    allowed = pl.concat([pl.DataFrame(schema=dict.fromkeys(columns, str)), *found]).filter(is_allowed)
    order = -pl.col("votes").cast(pl.Int64), pl.col("start") - pl.col("end"), "offsets"
    candidates = allowed.group_by(columns).len("votes").with_columns(START_AND_END).sort(order)
    taken, is_chosen = defaultdict[tuple[str, str], list[tuple[int, int]]](list), []
    for text, concept, first, after in candidates.select(*PAIR, "start", "end").iter_rows():
        is_chosen.append(all(after <= start or end <= first for start, end in taken[text, concept]))
        taken[text, concept] += [(first, after)] * is_chosen[-1]
    return candidates.filter(pl.Series(is_chosen, dtype=pl.Boolean)).select(*PAIR, "span")


def corrected(gold: pl.DataFrame, study: Study, setup: Setup, placed: Callable[..., pl.DataFrame]) -> pl.DataFrame:
    """Drop the pairs that all their judges call wrong, and add with grade 1 those that all call right."""
    protocol, judged = setup.protocol, study.judged
    right = judged.filter(value=1).join(gold, on=PAIR, how="anti")
    if setup.within:
        right = right.filter(pl.col("concept").is_in(setup.within.concepts.implode()))
    elif protocol.unknown == "ignore":
        right = right.filter("known")
    staying = gold.join(judged.filter(value=0), on=PAIR, how="anti")
    return pl.concat([staying, placed(right.select(PAIR), gold).with_columns(grade=1.0)], how="diagonal_relaxed")
