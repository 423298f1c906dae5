"""Settle what orders a text's concepts. Distances are negated, so that a higher score is always better."""

from dataclasses import replace

import polars as pl

from evalgraph.options.reading import ReadingOptions
from evalgraph.questions import Answer, Need, ask, offers_sources
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.decision import ALL_OTHERS
from evalgraph.readers.fields.model import RANK
from evalgraph.readers.rows import TEXT_OF_A_RUN, Annotations
from evalgraph.readers.tables.header import fold
from evalgraph.readers.tables.numbers import as_numbers
from evalgraph.readers.tables.ranks import as_places

_RISES_BEYOND_CHANCE = 10


def _counts_up(rows: pl.DataFrame, column: str) -> bool:
    """Return whether the column numbers each text's rows, from 0 or 1 and in any order."""
    place = pl.col(column)
    in_turn = (place.sort() == place.min() + pl.int_range(pl.len())).all() & place.min().is_between(0, 1)
    return bool(rows.group_by(TEXT_OF_A_RUN).agg(in_turn)[column].all())


def _steps(rows: pl.DataFrame, column: str) -> tuple[int, int]:
    """Count how often the column rises, and falls, from one of a text's rows to the next."""
    # A shift over groups is one pass, whereas diff() is run once for each text.
    steps = rows.select(pl.col(column) - pl.col(column).shift().over(TEXT_OF_A_RUN)).to_series()
    return int((steps > 0).sum()), int((steps < 0).sum())


def _asks_for_direction(found: Annotations, field: str) -> bool:
    """Ask if the scores may be ranks or distances, and return whether that was so."""
    rows, is_ranked = found.rows.drop_nulls(["concept", "score"]), found.reading.field("rank") is not None
    # A sample usually shows that the scores fall and are no ranks, which saves a pass over all rows.
    first = rows.head(200)
    are_scores = _steps(first, "score")[1] and (first["score"] % 1).sum() and not is_ranked
    if rows.is_empty() or rows["start"].count() or are_scores:
        return False
    rises, falls = _steps(rows, "score")
    as_scores = Answer.of("a higher one is better", score_column=field)
    if rises and _counts_up(rows, "score"):
        as_ranks = Answer.of("they are ranks: the lowest is the best", field=f"rank={field}")
        ask(f"`{field}` counts up in every text. Is it a score?", [as_ranks, as_scores])
    elif rises > falls if is_ranked else rises >= _RISES_BEYOND_CHANCE and not falls:
        answers = [Answer.of("a lower one is better", lower_is_better=True), as_scores]
        answers += [Answer.of("neither: the ranks give the order", unused=field)] * bool(is_ranked and falls)
        ask(f"`{field}` rises from each text's first concept to its last. Which is better?", answers)
    else:
        return False
    return True


def _contradicts_scores(rows: pl.DataFrame, ranks: pl.Series, must_count_up: bool) -> bool:
    rows = rows.with_columns(place=as_numbers(as_places(ranks))).drop_nulls(["concept", "score", "place"])
    rows = rows.sort("place", "score", descending=[False, True])
    return _steps(rows, "score")[0] > 0 and (not must_count_up or _counts_up(rows, "place"))


def _ask_which_orders(found: Annotations, options: ReadingOptions, score: str) -> None:
    """A reranker's ranks may stand beside the scores of the first step. A mention's say nothing of other mentions."""
    rows, own = found.rows, found.reading.field("rank") if RANK in found.more.columns else None
    are_mentions = rows["start"].count() or rows["words"].count()
    if are_mentions or (own and not _contradicts_scores(rows, found.more[RANK], must_count_up=False)):
        return
    unread = set(found.more.columns) - set(options.unused) if ALL_OTHERS not in options.unused else set()
    others = (one for one in found.reading.unused if one in unread and names.speaks_of_ranks(one))
    differing = (one for one in others if _contradicts_scores(rows, found.more[one], must_count_up=True))
    if ranks := [*filter(None, [own]), *differing]:
        answers = [Answer.of(f"`{one}`", field=[f"rank={one}"] * (one != own), unused=score) for one in ranks]
        text = f"`{ranks[0]}` and `{score}` put the concepts in different orders. Which counts?"
        ask(text, [*answers, Answer.of(f"`{score}`", score_column=score)], only_for="order")


def _is_like_ranks(name: str, cells: pl.Series, rows: pl.DataFrame) -> bool:
    """Return whether a field numbers each text's concepts, or has levels such as `high`. A mere count does neither."""
    is_of_the_finding = names.is_id(name) or names.is_aside(name) or fold(name) in ("severity", "risk", "stage")
    return not is_of_the_finding and (_counts_up(rows, "place") or not cells.str.contains(r"\d").any())


def _may_be_rising_scores(name: str, rows: pl.DataFrame) -> bool:
    """Return whether numbers that rise in each text may put its best concept last, and do not just give its place."""
    is_place = (
        names.is_aside(name)
        or names.is_place(name)
        or not {*names.SPAN_NAMES, "pos", "loc"}.isdisjoint(names.words_of(name))
    )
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


def _ask_whether_rows_rank(found: Annotations, options: ReadingOptions) -> None:
    """Without scores the rows' order ranks the concepts, unless a field with numbers or levels says otherwise."""
    has_order = found.reading.field("rank") or found.rows["start"].count()
    if has_order or ALL_OTHERS in options.unused or offers_sources():
        return
    is_tagged = found.rows["concept"].is_not_null()
    likely, possible = list[pl.Series](), list[pl.Series]()
    for name in (name for name in found.reading.unused if name in found.more.columns and name not in options.unused):
        cells = found.more[name].filter(is_tagged)
        if not values.is_whole_numbers(as_places(cells.head(200))) or values.is_yes_or_no(cells):
            continue
        places = as_numbers(as_places(cells))
        rows = found.rows.select(TEXT_OF_A_RUN).filter(is_tagged).with_columns(place=places).drop_nulls("place")
        rises, falls = _steps(rows, "place")
        if falls and _is_like_ranks(name, cells, rows):
            likely.append(cells)
        elif rises and not names.is_id(name) and (falls or _may_be_rising_scores(name, rows)):
            possible.append(cells)
    if likely:
        _ask_for_order(likely, possible)
    elif possible:
        _ask_for_order(possible, [], only_for="order")


def with_higher_better(found: Annotations, options: ReadingOptions, role: str) -> Annotations:
    field = next((use.field for use in found.reading.uses if use.role == "score" and use.is_option), None)
    if role != "algorithm":
        return found
    if not found.rows["score"].count():
        _ask_whether_rows_rank(found, options)
        return found
    is_open = not (options.score_column or options.select) and found.rows["score"].n_unique() > 1
    if options.lower_is_better or (field and names.is_distance(field)):
        taken = (*found.reading.taken, "a lower score is better, so the scores are negated")
        reading = replace(found.reading, taken=taken, lower_is_better=True)
        found = replace(found, rows=found.rows.with_columns(score=0 - pl.col("score")), reading=reading)
    elif field and is_open and found.reading.format != "a mapping":  # The order of a mapping's keys means nothing.
        is_open = not _asks_for_direction(found, field)
    if field and is_open:
        _ask_which_orders(found, options, field)
    return found
