"""Give a token file the gold's texts and offsets. Its own are made up, since it has no spaces and perhaps no ids.

The source keeps its tokens and its rows as they were read, and is aligned from those whenever the gold changes.
"""

import re
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import listing
from evalgraph.ids.text_spelling import text_respellings
from evalgraph.ingest.token_places import Bodies, TokenPlaces
from evalgraph.reading import TEXT_FIELDS, bodies_of
from evalgraph.store.catalog import Entry
from evalgraph.store.study import Study

REMARK = "its tokens are aligned with"


class Aligned(NamedTuple):
    rows: pl.DataFrame
    fields: pl.DataFrame
    remark: str | None = None  # None where nothing has moved
    misfit: str | None = None  # where the tokens differ from the gold's


def bodies_in(study: Study, entries: list[Entry]) -> dict[str, str]:
    """Return each text's body, as the first of the entries to have one gives it."""
    found: dict[str, str] = {}
    for entry in entries:
        for text, body in study.table(entry, "fields").filter(field="body").select("text", "value").iter_rows():
            found.setdefault(text, body)
    return found


def _aligned_with(owner: str, as_read: Aligned, rows: list[dict[str, Any]], bodies: Bodies) -> Aligned:
    fields = pl.DataFrame([(text, "body", body) for text, body in bodies.items()], TEXT_FIELDS, orient="row")
    if fields.equals(as_read.fields):
        return as_read
    return Aligned(pl.from_dicts(rows, as_read.rows.schema), fields, f"{REMARK} {owner}")


def _by_order(as_read: Aligned, tokens: pl.DataFrame, bodies: Bodies, owner: str) -> Aligned:
    return _aligned_with(owner, as_read, TokenPlaces(tokens, bodies, owner).moved(as_read.rows), bodies)


def _by_id(as_read: Aligned, tokens: pl.DataFrame, bodies: Bodies, owner: str, theirs: dict[str, str]) -> Aligned:
    """Align the texts that `theirs` gives an id in `bodies`, and leave the others as they are."""
    rows_by_text = as_read.rows.partition_by("text", as_dict=True)
    own_bodies = dict(as_read.fields.select("text", "value").rows())
    rows, kept = list[dict[str, Any]](), dict[str, str]()
    for (text,), some in tokens.partition_by("text", as_dict=True).items():
        own_rows, own_body = rows_by_text.pop((text,), as_read.rows.clear()), {text: own_bodies[text]}
        body = {theirs[text]: bodies[theirs[text]]} if text in theirs else own_body
        rows += own_rows.to_dicts() if body == own_body else TokenPlaces(some, body, owner).moved(own_rows)
        kept |= body
    rows += (row for without_tokens in rows_by_text.values() for row in without_tokens.to_dicts())
    return _aligned_with(owner, as_read, rows, kept)


def _shared_ids(tokens: pl.DataFrame, bodies: Bodies) -> dict[str, str]:
    """Map the ids that the file states to those of `bodies`. A text's mere number says nothing."""
    own = tokens["text"].unique(maintain_order=True) if tokens["is_named"].all() else tokens["text"].clear()
    return {text: text for text in own if text in bodies} | text_respellings(own, pl.Series(list(bodies)))


def _moved(as_read: Aligned, tokens: pl.DataFrame, bodies: Bodies, owner: str) -> Aligned:
    if not (theirs := _shared_ids(tokens, bodies)):
        return _by_order(as_read, tokens, bodies, owner)
    try:
        return _by_id(as_read, tokens, bodies, owner, theirs)
    except InputError:
        with suppress(InputError):  # The two may number the same texts differently.
            return _by_order(as_read, tokens, bodies, owner)
        raise


def precedence(study: Study, source: Entry) -> tuple[bool, bool, str]:
    """Each token source follows the experts before it, of whom those that state their texts' ids go first."""
    return source.role != "expert", not study.table(source, "tokens")["is_named"].all(), source.name


def aligned(study: Study, source: Entry) -> Aligned:
    tokens = study.table(source, "tokens")
    as_read = Aligned(study.table(source, "unaligned"), bodies_of(tokens))
    experts, texts = [one for one in study.catalog.of("expert") if one.name != source.name], study.catalog.of("texts")
    with_offsets = [one for one in experts if one.has_offsets and not one.has_tokens]
    rank = partial(precedence, study)
    with_tokens = sorted((one for one in experts if one.has_tokens and rank(one) < rank(source)), key=rank)
    leaders = [one for one in (*with_offsets, *with_tokens) if not one.reading.misfit]
    if not leaders and source.role == "algorithm":
        leaders = [one for one in experts if bodies_in(study, [one])]
    ids = dict.fromkeys(text for one in leaders for text in study.table(one, "texts")["id"])
    bodies = bodies_in(study, [*leaders, *texts])
    if gold := {text: bodies[text] for text in ids if text in bodies}:
        try:
            return _moved(as_read, tokens, gold, listing((one.name for one in leaders), 3))
        except InputError as error:
            is_apart = source.role == "expert" and tokens["is_named"].all() and not _shared_ids(tokens, gold)
            if not is_apart:  # Experts may share out the texts.
                return as_read._replace(misfit=str(error))
    # A tokeniser may have changed characters. That matters only beside real offsets, and is then a doubt.
    with suppress(InputError):
        return _moved(as_read, tokens, bodies, "the texts") if bodies else as_read
    return as_read


def _with_plain_spaces(words: str) -> str:
    return re.sub(r"\s", " ", words).rstrip().lower()


def differing_text(study: Study, with_offsets: Entry, with_tokens: Entry) -> tuple[str, bool] | None:
    """Return a text in which the two sources' offsets may count differently, and whether they are known to."""
    made_up = bodies_in(study, [with_tokens])
    real = bodies_in(study, [with_offsets, *study.catalog.of("texts")])
    spans = study.table(with_offsets, "rows").drop_nulls("start").filter(pl.col("text").is_in(list(made_up)))
    for text in spans["text"].unique(maintain_order=True):
        if text in real and _with_plain_spaces(real[text]) != _with_plain_spaces(made_up[text]):
            return text, True
    for text, start, end, words in spans.select("text", "start", "end", "words").iter_rows():
        is_on_its_words = words and _with_plain_spaces(words) == _with_plain_spaces(made_up[text][start:end])
        if text not in real and not is_on_its_words:
            return text, False
    return None
