"""Doubts about whether an algorithm's texts, or its rows and columns, are the gold's."""

from collections.abc import Iterator

import polars as pl

from evalgraph.feedback import shorten
from evalgraph.ingest.audit import Audit
from evalgraph.ingest.doubts.doubt import Doubt
from evalgraph.ingest.gold_spelling import GoldSpelling
from evalgraph.questions import Answer
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.model import ROW
from evalgraph.readers.tables.header import fold
from evalgraph.reading import FILE_NAME, ROW_NUMBERS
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


def _has_concept(audit: Audit, source: Entry, label: str) -> bool:
    ids, thesaurus = audit.study.table(source, "ids"), audit.study.thesaurus
    named = thesaurus.lookup.by_label(label) if thesaurus else ()
    return label.lower() in ids["written"].str.to_lowercase() or any(one in ids["concept"] for one in named)


def other_shape(audit: Audit, source: Entry) -> Iterator[Doubt]:
    """Rows and vectors are matched by position, so one too many or too few would shift all that follow."""
    cure = "line them up, or give --fold none if only the last ones are missing"
    for expert in (one for one in audit.experts if "none" not in (*one.rules.folds, *source.rules.folds)):
        own, theirs = source.sizes["texts"], expert.sizes["texts"]
        if source.reading.format == "matrix" and expert.reading.field("text") in ROW_NUMBERS and own < theirs:
            yield Doubt(source, f"it has {own:,} rows, and {expert.name} has {theirs:,}; {cure}.")
        for first, second in ((source, expert), (expert, source)):
            if (header := first.reading.class_header) and _has_concept(audit, second, header):
                text = f"--classes begins with {shorten(header)}, which may be its header or a class of {second.name}"
                yield Doubt(source, f"{text}; take that line out, or begin each line with its index.")
            if count := first.reading.class_count:
                highest = audit.study.table(second, "ids")["written"].cast(pl.Int64, strict=False).max()
                if (other := second.reading.class_count or max(count, int(highest or 0) + 1)) != count:  # type: ignore[arg-type]
                    yield Doubt(
                        source, f"{first.name} has {count:,} classes, from 0, and {second.name} has {other:,}; {cure}."
                    )


def unselected_texts(audit: Audit, source: Entry) -> Iterator[Doubt]:
    """If a query loses the gold's texts that have no concept, their false alarms would go with them."""
    for expert in (one for one in audit.experts if one.reading.unselected and "none" not in one.rules.folds):
        strays = audit.study.table(source, "texts").join(audit.gold_texts, on="text", how="anti")["id"]
        for text in strays.filter(strays.is_in(expert.reading.unselected)).sort()[:1]:
            cure = "If it has no concept, give it a row whose concept is null; to leave it out, give --fold none"
            yield Doubt(
                expert, f"its query gives no row for the text {shorten(text)}, which {source.name} has. {cure}."
            )


def _is_numbered(audit: Audit, source: Entry) -> bool:
    """Return whether its texts only count up, from 0 or 1."""
    return values.is_row_index(audit.study.table(source, "texts")["id"])


def _has_a_row_for_each(audit: Audit, source: Entry, count: int) -> bool:
    """Return whether it is one plain table of that many texts, each on a row. Only a text's words may come twice."""
    rows, reading = audit.study.table(source, "rows"), source.reading
    is_one_table = rows["file"].n_unique() == 1 and not (reading.field("source") or reading.field("repeat"))
    are_texts = source.sizes["texts"] == count or values.is_phrases(rows["text"].head(200))
    is_plain = fold(reading.field("text")) in names.TEXT_NAMES  # Otherwise an option has named that column.
    return is_one_table and are_texts and is_plain and rows["line"].n_unique() == count


def _in_row_order(audit: Audit, source: Entry) -> Iterator[Doubt]:
    """Predictions are often saved without their texts, in the order of the gold's rows."""
    for expert in audit.experts:
        for numbered, named in ((source, expert), (expert, source)):
            # An algorithm that has the gold's ids would lose them.
            others = audit.study.catalog.of("algorithm") if named is expert else [numbered]
            is_only_way = all(_is_numbered(audit, one) for one in others) and not _is_numbered(audit, named)
            if is_only_way and _has_a_row_for_each(audit, named, numbered.sizes["texts"]):
                first = audit.study.table(named, "texts")["id"][0]
                text = f"it has texts such as {shorten(first)}, and {numbered.name} only numbers them."
                yes = Answer.of("yes; if not, give both sides the same text ids", text_column=ROW)
                yield Doubt(named, f"{text} Are their rows in the same order?", [yes])


def _differing_starts(own: pl.Series, gold: pl.Series) -> tuple[int, int] | None:
    """Return where each side starts, if one numbers its texts from 0 and the other just as many from 1."""
    count = own.len()
    for starts in ((0, 1), (1, 0)) if count == gold.len() > 3 else ():
        ranges = ({*map(str, range(start, start + count))} for start in starts)
        if [*ranges] == [set(own), set(gold)]:
            return starts
    return None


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
        stop = Doubt(source, f"no prediction is on a text with gold ({text}); {cure}.")
        yield from list(_in_row_order(audit, source)) or [stop]
    elif strays.height and not source.reading.taken and (near := spelling.texts(source)):
        own, theirs = next(iter(near.items()))
        yield Doubt(source, f"it has the text {shorten(own)} where the gold has {shorten(theirs)}; add it again.")
    elif is_open and strays.height == 1 and (starts := _differing_starts(texts["id"], gold["id"])):
        cure = "number both alike, or give --fold none if the numbers are meant"
        yield Doubt(
            source, f"its texts are numbered from {starts[0]}, and as many of the gold from {starts[1]}; {cure}."
        )
    elif is_open and (count := spelling.further_rows(source)):
        cure = "write NIL on the gold's last lines if they are blank, or give --fold none if those rows lack gold"
        yield Doubt(source, f"its rows are the texts, and it has {count:,} more than the gold; {cure}.")
    else:
        yield from pieces
