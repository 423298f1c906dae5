"""Settle what orders a text's concepts. Distances are negated, so that a higher score is always better."""

from dataclasses import replace

import polars as pl

from evalgraph.options.reading import ReadingOptions
from evalgraph.questions import Answer, ask, offered
from evalgraph.readers.fields import names
from evalgraph.readers.fields.decision import ALL_OTHERS
from evalgraph.readers.fields.values import is_whole_numbers
from evalgraph.readers.rows import TEXT_OF_A_RUN, Annotations
from evalgraph.readers.tables.numbers import as_numbers

_RISES_BEYOND_CHANCE = 10


def _ask_for_direction(found: Annotations, field: str) -> None:
    rows = found.rows.drop_nulls(["concept", "score"])
    # A shift over groups is one pass, whereas diff() is run once for each text.
    step = pl.col("score") - pl.col("score").shift().over("text", "source", "repeat")
    # A sample usually shows that the scores fall, which saves a pass over all rows.
    first = rows.head(200).select(step).to_series()
    is_ranked = found.reading.field("rank") is not None
    if rows.is_empty() or rows["start"].count() or ((first < 0).any() and not is_ranked):
        return
    place = pl.int_range(pl.len()).over("text", "source", "repeat")
    steps = rows.select(step).to_series()
    rises, falls = (steps > 0).sum(), (steps < 0).sum()
    as_scores = Answer.of("a higher one is better", score_column=field)
    if rises and rows["score"][0] in (0, 1) and rows.select((pl.col("score") - place).n_unique()).item() == 1:
        as_ranks = Answer.of("they are ranks: the first is the best", field=f"rank={field}")
        ask(f"`{field}` counts up in every text. Is it a score?", [as_ranks, as_scores])
    elif rises > falls if is_ranked else rises >= _RISES_BEYOND_CHANCE and not falls:
        as_distances = Answer.of("a lower one is better", lower_is_better=True)
        ask(f"`{field}` rises from each text's first concept to its last. Which is better?", [as_distances, as_scores])


def _ask_for_rank(found: Annotations, options: ReadingOptions) -> None:
    """Without scores the rows' order ranks the concepts. Ask if a field numbers each text's rows in another order."""
    unread = [name for name in found.more.columns if name in found.reading.unused and name not in options.unused]
    if found.reading.field("rank") or found.rows["start"].count() or ALL_OTHERS in options.unused:
        return
    place = pl.col("place")
    counts_up = (place.sort() == place.min() + pl.int_range(pl.len())).all() & place.min().is_between(0, 1)
    for name in (name for name in unread if is_whole_numbers(found.more[name].head(200)) and name not in offered()):
        rows = found.rows.select(*TEXT_OF_A_RUN, place=as_numbers(found.more[name])).drop_nulls("place")
        texts = rows.group_by(TEXT_OF_A_RUN).agg(counts_up=counts_up, falls=(place.diff() < 0).any())
        if texts["counts_up"].all() and texts["falls"].any():
            answers = [Answer.of("yes: the lowest is the best", field=f"rank={name}"), Answer.of("no", unused=name)]
            ask(f"`{name}` numbers each text's concepts, in another order than the rows'. Is it their rank?", answers)


def with_higher_better(found: Annotations, options: ReadingOptions, role: str) -> Annotations:
    field = next((use.field for use in found.reading.uses if use.role == "score" and use.is_option), None)
    if role != "algorithm":
        return found
    if not found.rows["score"].count():
        _ask_for_rank(found, options)
        return found
    if options.lower_is_better or (field and names.is_distance(field)):
        taken = (*found.reading.taken, "a lower score is better, so the scores are negated")
        reading = replace(found.reading, taken=taken, lower_is_better=True)
        return replace(found, rows=found.rows.with_columns(score=0 - pl.col("score")), reading=reading)
    is_in_order = found.reading.format != "a mapping"  # The order of a mapping's keys means nothing.
    if field and is_in_order and not (options.score_column or options.select):
        _ask_for_direction(found, field)
    return found
