"""From a source's rows as read to the tables that the store keeps of it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

import polars as pl

from evalgraph.feedback import listing, shorten
from evalgraph.ids.labels import contradictions
from evalgraph.ids.resolve import IdRules, Resolver
from evalgraph.ids.thesaurus import Thesaurus
from evalgraph.ids.wordy import wordy_answers
from evalgraph.ingest.annotations import digest, merge_and_rank
from evalgraph.ingest.mentions import mention_tables
from evalgraph.markers import LIKELY_MARKERS, NIL_MARKERS
from evalgraph.rdf.iris import ZEROS, shown_concept
from evalgraph.readers.tables.ids import float_like
from evalgraph.store.calls import CALL_SIZES, calls
from evalgraph.store.catalog import Entry
from evalgraph.store.tables import LoadTable, held, mentions, text_iris

Respelt = Mapping[str, str]
_NONE: Respelt = {}


def _remarks(ids: pl.DataFrame, respelt: Respelt) -> tuple[str, ...]:
    written = set(ids["written"].filter(ids["status"] == "nil")) - set(NIL_MARKERS)
    markers = sorted(one for one in written if re.match(LIKELY_MARKERS, one))
    remarks = [f"{listing(map(shorten, markers), 3)} as no concept"] * bool(markers)
    if (is_changed := ids["cell"] != ids["written"]).any():
        floats = ids.filter(is_changed, pl.col("cell").str.replace(ZEROS, "${1}") == pl.col("written"))
        remarks += (f"ids such as {shorten(cell)} as {shorten(whole)}" for cell, whole, *_ in floats.head(1).rows())
    for own, theirs in islice(respelt.items(), 1):
        remarks.append(f"ids such as {shorten(shown_concept(own))} as the gold's {shorten(shown_concept(theirs))}")
    return tuple(remarks)


class Resolved(NamedTuple):
    entry: Entry
    tables: dict[str, LoadTable] | None  # None where the store has them already


class Resolution:
    """Sources may be resolved on several threads at once."""

    def __init__(self, thesaurus: Thesaurus | None, text_base: str) -> None:
        self._thesaurus, self._text_base = thesaurus, text_base
        self._resolver: Callable[[IdRules], Resolver] = cache(partial(Resolver, thesaurus))

    def ids(self, source: Entry, rows: pl.DataFrame) -> pl.DataFrame:
        """Resolve the source's ids by its own rules, before any are respelt to match the gold."""
        return self._resolver(source.rules).resolve(rows)

    def wordy_answers(self, source: Entry, ids: pl.DataFrame) -> list[str]:
        """Return an algorithm's answers in which --prose would find more of the thesaurus's concepts."""
        if source.role != "algorithm" or source.rules.prose or not self._thesaurus:
            return []
        return wordy_answers(ids, self._resolver(source.rules.trying("punctuation")))

    def of(
        self, source: Entry, kept_rows: LoadTable, fields: pl.DataFrame, old: Entry | None, respelt: Respelt = _NONE
    ) -> Resolved:
        """`old` is what the store has under that name, and `respelt` the concepts that the gold spells otherwise."""
        ids = self.ids(source, rows := kept_rows())
        source = replace(source, reading=replace(source.reading, respelt=_remarks(ids, respelt)))
        ids = ids.with_columns(pl.col("concept").replace(dict(respelt))) if respelt else ids
        texts = text_iris(rows, self._text_base)
        labels = contradictions(
            rows, None if source.rules.prose else self._thesaurus, self._resolver(replace(source.rules, trust=None))
        )
        checksum = digest(rows.drop("file", "line"), fields, ids, texts, labels)
        if old and old.checksum == checksum and old.reading.lacks == source.reading.lacks:
            return Resolved(replace(source, checksum=checksum, sizes=old.sizes), None)
        mentioned = mentions(rows, texts, ids)
        annotations = merge_and_rank(mentioned)
        has_spans = mentioned["start"].count() or mentioned["end"].count()
        distinct = mentioned.n_unique(["text", "concept", "start", "end"]) if has_spans else annotations.height
        sizes = {
            "texts": texts["text"].n_unique(),
            "annotations": annotations.height,
            "unknownConcepts": annotations.filter(~pl.col("known"))["concept"].n_unique(),
            "remappedIds": ids.filter(status="remapped")["written"].n_unique(),
            "retiredConcepts": ids.filter(status="retired")["concept"].n_unique(),
            "labels": rows["label"].drop_nulls().n_unique(),
            "duplicates": mentioned.height - distinct,
        }
        seldom = {"decimalIds": float_like(ids["cell"]).len(), "contradictedLabels": labels.height}
        spanned = {} if "whole mentions" in source.reading.lacks else mention_tables(rows, texts, ids)
        seldom |= {"spans": spanned["spans"].height if spanned else 0, "graded": mentioned["grade"].count()}
        seldom |= {size: calls(rows, texts, column).height for column, size in CALL_SIZES.items()}
        seldom |= {"tokens": source.sizes.get("tokens", 0)}
        seldom |= {"wordyAnswers": len(self.wordy_answers(source, ids))}
        sizes |= {name: size for name, size in seldom.items() if size}
        tables = {"fields": fields, "texts": texts, "ids": ids, "annotations": annotations}
        tables |= spanned | ({"contradictions": labels} if labels.height else {})
        kept = {"rows": kept_rows} | {name: held(one) for name, one in tables.items()}
        return Resolved(replace(source, checksum=checksum, sizes=sizes), kept)
