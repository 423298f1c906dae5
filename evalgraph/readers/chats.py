"""A chat with a model. Its prompts may name concepts too, but only the model's turns are answers."""

from dataclasses import replace

import polars as pl

from evalgraph.options.reading import ReadingOptions, Rule
from evalgraph.readers.answer_lists import is_chat
from evalgraph.readers.rows import TEXT_OF_A_RUN, Annotations
from evalgraph.reading import Use

_PROMPTS = ("system", "developer", "user", "human", "tool")


def without_prompts(found: Annotations, options: ReadingOptions) -> Annotations:
    """Drop the other turns, unless an option says what the speakers mean."""
    content = found.reading.field("concept") or ""
    said = {*options.unused, *(Rule.of(one).field for one in options.keep)}
    speakers = (f"{content.rpartition('.')[0]}.{last}" for last in ("role", "from"))
    name = next((one for one in speakers if one in found.more.columns and one not in said), None)
    if name is None or not is_chat(content):
        return found
    is_prompt = found.more[name].str.to_lowercase().is_in(_PROMPTS).fill_null(False)
    if is_prompt.all():
        return found
    reading = found.reading.using(Use("", name), "only the model's turns count")
    # A text without an answer keeps its rows, as one in which nothing was found.
    is_unanswered = found.rows.with_columns(is_prompt=is_prompt).select(pl.col("is_prompt").all().over(TEXT_OF_A_RUN))
    rows = found.rows.with_columns(concept=pl.when(~is_prompt).then("concept"))
    return replace(found, rows=rows, reading=reading).only(~is_prompt | is_unanswered.to_series())
