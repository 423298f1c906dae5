"""Doubts about an algorithm's text ids, where the gold has others."""

from collections.abc import Iterator

import polars as pl

from evalgraph.feedback import shorten
from evalgraph.ingest.audit import Audit
from evalgraph.ingest.doubts.doubt import Doubt
from evalgraph.ingest.gold_spelling import GoldSpelling
from evalgraph.reading import FILE_NAME
from evalgraph.store.catalog import Entry

_PIECE_OF_A_TEXT = (
    r"(?i)^(.+?)[-_.#:/ ]+(?:chunk|part|p|page|para|paragraph|s|sent|sentence|seg|segment|window)?[-_]?\d+$"
    r"|^(.+?)(?: \(\d+\)|[-_. ]+[a-z]+\d?)$"
)


def _pieces(source: Entry, strays: pl.DataFrame, skipped: pl.Series) -> list[Doubt]:
    wholes = strays.with_columns(whole=pl.coalesce(pl.col("id").str.extract(_PIECE_OF_A_TEXT, n) for n in (1, 2)))
    pieces = wholes.filter(pl.col("whole").is_in(skipped.implode())).select("id", "whole").head(1)
    cure = "If that is a piece or a copy, give its rows the whole text's id, as --select can; if not, give --fold none"
    return [
        Doubt(source, f"it has the text {shorten(piece)}, and not the gold's {shorten(whole)}. {cure}.")
        for piece, whole in pieces.rows()
    ]


def other_texts(audit: Audit, spelling: GoldSpelling, source: Entry) -> Iterator[Doubt]:
    gold, texts = audit.gold_texts, audit.study.table(source, "texts")
    strays = texts.join(gold, on="text", how="anti", maintain_order="left")
    predicted = audit.study.table(source, "annotations")["text"] if strays.height else strays["text"]
    is_by_file = any(one.reading.field("text") == FILE_NAME for one in (source, *audit.experts))
    is_open = "none" not in source.rules.folds
    pieces = _pieces(source, strays, gold.join(texts, on="text", how="anti")["id"]) if strays.height and is_open else []
    if predicted.len() and predicted.is_in(strays["text"].implode()).all() and (is_by_file or not pieces):
        text = f"it has {shorten(strays['id'][0])}, the experts have {shorten(gold['id'][0])}"
        cure = "give a pattern such as 'runs/{text}_out.csv'" if is_by_file else "check --text-column for both"
        yield Doubt(source, f"no prediction is on a text with gold ({text}); {cure}.")
    elif strays.height and not source.reading.taken and (near := spelling.texts(source)):
        own, theirs = next(iter(near.items()))
        yield Doubt(source, f"it has the text {shorten(own)} where the gold has {shorten(theirs)}; add it again.")
    elif is_open and (count := spelling.further_rows(source)):
        cure = "write NIL on the gold's last lines if they are blank, or give --fold none if those rows lack gold"
        yield Doubt(source, f"its rows are the texts, and it has {count:,} more than the gold; {cure}.")
    else:
        yield from pieces
