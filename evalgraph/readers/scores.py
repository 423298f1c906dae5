"""Settle what orders a text's concepts, or a mention's. Distances are negated, so that a higher score is better."""

from dataclasses import replace
from functools import cache

import polars as pl

from evalgraph.options.reading import ReadingOptions
from evalgraph.questions import Answer, Need, ask, offers_sources
from evalgraph.readers.candidates import mentions_of
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.decision import ALL_OTHERS
from evalgraph.readers.fields.model import RANK
from evalgraph.readers.rows import TEXT_OF_A_RUN, Annotations
from evalgraph.readers.tables.header import fold
from evalgraph.readers.tables.numbers import as_numbers
from evalgraph.readers.tables.ranks import as_places

_RISES_BEYOND_CHANCE = 10
_LIST = (*TEXT_OF_A_RUN, "mention")  # The rows that have the same values here are ranked against each other.


def _in_lists(found: Annotations) -> pl.DataFrame:
    """Add the column `mention`. Mentions that have no spans and mostly one concept are ranked within their text."""
    mentions = mentions_of(found)
    are_lists = found.rows["start"].count() or values.share(mentions.drop_nulls().is_duplicated()) >= 0.5
    return found.rows.with_columns(mention=mentions if are_lists else None)


def _counts_up(rows: pl.DataFrame, column: str) -> bool:
    """Return whether the column numbers each list's rows, from 0 or 1 and in any order."""
    place = pl.col(column)
    in_turn = (place.sort() == place.min() + pl.int_range(pl.len())).all() & place.min().is_between(0, 1)
    return bool(rows.group_by(_LIST).agg(in_turn)[column].all())


def _steps(rows: pl.DataFrame, column: str) -> tuple[int, int]:
    """Count how often the column rises, and falls, from one of a list's rows to the next."""
    # A shift over groups is one pass, whereas diff() is run once for each list.
    steps = rows.select(pl.col(column) - pl.col(column).shift().over(_LIST)).to_series()
    return int((steps > 0).sum()), int((steps < 0).sum())


def _asks_for_direction(found: Annotations, field: str) -> bool:
    """Ask if the scores may be ranks or distances, and return whether that was so."""
    rows, is_ranked = _in_lists(found).drop_nulls(["concept", "score"]), found.reading.field("rank") is not None
    # A sample usually shows that the scores fall and are no ranks, which saves a pass over all rows.
    first = rows.head(200)
    are_scores = _steps(first, "score")[1] and (first["score"] % 1).sum() and not is_ranked
    if rows.is_empty() or are_scores:
        return False
    rises, falls = _steps(rows, "score")
    each = "mention" if rows["mention"].count() else "text"
    as_scores = Answer.of("a higher one is better", score_column=field)
    if rises and _counts_up(rows, "score"):
        as_ranks = Answer.of("they are ranks: the lowest is the best", field=f"rank={field}")
        ask(f"`{field}` counts up in every {each}. Is it a score?", [as_ranks, as_scores])
    elif rises > falls if is_ranked else rises >= _RISES_BEYOND_CHANCE and not falls:
        answers = [Answer.of("a lower one is better", lower_is_better=True), as_scores]
        answers += [Answer.of("neither: the ranks give the order", unused=field)] * bool(is_ranked and falls)
        ask(f"`{field}` rises from each {each}'s first concept to its last. Which is better?", answers)
    else:
        return False
    return True


def _contradicts_scores(rows: pl.DataFrame, ranks: pl.Series, must_count_up: bool) -> bool:
    rows = rows.with_columns(place=as_numbers(as_places(ranks))).drop_nulls(["concept", "score", "place"])
    rows = rows.sort("place", "score", descending=[False, True])
    return _steps(rows, "score")[0] > 0 and (not must_count_up or _counts_up(rows, "place"))


def _ask_which_orders(found: Annotations, options: ReadingOptions, score: str, only_for: Need | None) -> None:
    """A reranker's ranks may stand beside the scores of the first step. A mention's say nothing of other mentions."""
    own = found.reading.field("rank") if RANK in found.more.columns else None
    unread = set(found.more.columns) - set(options.unused) if ALL_OTHERS not in options.unused else set()
    others = [one for one in found.reading.unused if one in unread and names.speaks_of_ranks(one)]
    if not (own or others):
        return
    rows = found.rows.with_columns(mentions_of(found))
    if own and not _contradicts_scores(rows, found.more[RANK], must_count_up=False):
        return
    differing = (one for one in others if _contradicts_scores(rows, found.more[one], must_count_up=True))
    if ranks := [*filter(None, [own]), *differing]:
        answers = [Answer.of(f"`{one}`", field=[f"rank={one}"] * (one != own), unused=score) for one in ranks]
        text = f"`{ranks[0]}` and `{score}` put the concepts in different orders. Which counts?"
        ask(text, [*answers, Answer.of(f"`{score}`", score_column=score)], only_for=only_for)


def _is_like_ranks(name: str, cells: pl.Series, rows: pl.DataFrame) -> bool:
    """Return whether a field numbers each text's concepts, or has levels such as `high`. A mere count does neither."""
    is_of_the_finding = names.is_id(name) or names.is_aside(name) or fold(name) in ("severity", "risk", "stage")
    return not is_of_the_finding and (_counts_up(rows, "place") or not cells.str.contains(r"\d").any())


def _may_put_best_last(name: str, rows: pl.DataFrame, is_rising: bool) -> bool:
    """Return whether numbers that are sorted in each list may be rising scores or falling distances, and no places."""
    is_place = (
        names.is_aside(name)
        or names.is_place(name)
        or not {*names.SPAN_NAMES, "pos", "loc"}.isdisjoint(names.words_of(name))
    )
    if not is_rising:
        return not (is_place or names.is_tally(name))
    return not (is_place or names.speaks_of_ranks(name) or rows["place"].is_sorted() or _counts_up(rows, "place"))


def _ask_for_order(fields: list[pl.Series], further: list[pl.Series], only_for: Need | None = None) -> None:
    answers = [
        Answer.of(f"{one[as_numbers(as_places(one)).arg_min() or 0]} is the best", field=f"rank={one.name}")
        for one in fields
    ]
    answers += (Answer.of("a higher one is better", score_column=one.name) for one in fields if values.is_numbers(one))
    answers.append(Answer.of("the rows' order does", unused=[one.name for one in fields + further]))
    text = f"`{fields[0].name}` is {values.examples(fields[0])}, and may give another order than the rows"
    ask(f"{text}. What ranks the concepts?", answers, only_for=only_for, fields=[one.name for one in fields])


def _ask_whether_rows_rank(found: Annotations, options: ReadingOptions, only_for: Need | None) -> None:
    """Without scores the rows' order ranks the concepts, unless a field with numbers or levels says otherwise."""
    if found.reading.field("rank") or ALL_OTHERS in options.unused or offers_sources():
        return
    is_tagged = found.rows["concept"].is_not_null()
    lists = cache(lambda: _in_lists(found).select(_LIST).filter(is_tagged))  # Most inputs have no field that needs it.
    likely, possible = list[pl.Series](), list[pl.Series]()
    for name in (name for name in found.reading.unused if name in found.more.columns and name not in options.unused):
        cells = found.more[name].filter(is_tagged)
        if not values.is_whole_numbers(as_places(cells.head(200))) or values.is_yes_or_no(cells):
            continue
        places = as_numbers(as_places(cells))
        rows = lists().with_columns(place=places).drop_nulls("place")
        rises, falls = _steps(rows, "place")
        if falls and _is_like_ranks(name, cells, rows):
            likely.append(cells)
        elif (rises or falls) and not names.is_id(name):
            is_sorted = not (rises and falls)
            if not is_sorted or _may_put_best_last(name, rows, is_rising=not falls):
                possible.append(cells)
    if likely:
        _ask_for_order(likely, possible)
    elif possible:
        _ask_for_order(possible, [], only_for)


def with_higher_better(found: Annotations, options: ReadingOptions, role: str, needs_order: bool) -> Annotations:
    """Without `needs_order`, a question that is only about the order waits for a figure that has that need."""
    only_for: Need | None = None if needs_order else "order"
    field = next((use.field for use in found.reading.uses if use.role == "score" and use.is_option), None)
    if role != "algorithm":
        return found
    if not found.rows["score"].count():
        _ask_whether_rows_rank(found, options, only_for)
        return found
    is_open = not (options.score_column or options.select) and found.rows["score"].n_unique() > 1
    if options.lower_is_better or (field and names.is_distance(field)):
        taken = (*found.reading.taken, "a lower score is better, so the scores are negated")
        reading = replace(found.reading, taken=taken, lower_is_better=True)
        found = replace(found, rows=found.rows.with_columns(score=0 - pl.col("score")), reading=reading)
    elif field and is_open and found.reading.format != "a mapping":  # The order of a mapping's keys means nothing.
        is_open = not _asks_for_direction(found, field)
    if field and is_open:
        _ask_which_orders(found, options, field, only_for)
    return found
