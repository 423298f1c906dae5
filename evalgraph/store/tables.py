"""Joining the tables that the store keeps for each source."""

from collections.abc import Callable

import polars as pl

from evalgraph.rdf.iris import BrokenIriError, to_iris
from evalgraph.reading import ROWS
from evalgraph.store.catalog import SOURCE_ROLES, Catalog

# The rank that a cut goes by, and the ranks it falls back on where the store has none of that name.
RANK_FALLBACKS = {
    "rank": ("rank",),
    "knownRank": ("knownRank", "rank"),
    "trecRank": ("trecRank", "rank"),
    "knownTrecRank": ("knownTrecRank", "knownRank", "rank"),
}
_TEXT_FIELDS = pl.Schema(dict.fromkeys(("text", "id", "field", "value"), pl.String))


def with_all_columns(rows: pl.DataFrame) -> pl.DataFrame:
    """A source's rows, of which store format 1 kept fewer columns."""
    lacking = [name for name in ROWS if name not in rows.columns and name != "source"]
    return rows.with_columns(pl.lit(None, ROWS[name]).alias(name) for name in lacking) if lacking else rows


def text_iris(rows: pl.DataFrame, base: str) -> pl.DataFrame:
    """Each distinct text `id` in a table with its IRI, `text`."""
    ids = rows["text"].unique(maintain_order=True)
    try:
        return pl.DataFrame({"id": ids, "text": to_iris(ids, base)})
    except BrokenIriError as error:
        raise error.at(*rows.filter(text=error.written).select("file", "line").row(0)) from error


def mentions(rows: pl.DataFrame, texts: pl.DataFrame, ids: pl.DataFrame) -> pl.DataFrame:
    """The rows that name a concept, in file order, with IRIs for `text` and `concept`."""
    return (
        rows.select("score", "grade", "start", "end", id="text", cell="concept")
        .join(texts, on="id", maintain_order="left")
        .join(ids.drop_nulls("concept"), on="cell", maintain_order="left_right")
    )


def merged_text_fields(
    catalog: Catalog, table: Callable[[str], pl.DataFrame], spans_first: bool = True
) -> pl.DataFrame:
    """Columns text (an IRI), id, field and value. A text has one title and body: the first given.

    The words that a source's spans count in go before any others, on which those spans would be shifted.
    """
    tables = [(entry, table(entry.key("fields"))) for entry in catalog.of("texts", *SOURCE_ROLES)]
    spanned = [
        fields.filter(field="body").join(
            table(entry.key("rows")).drop_nulls("start"), on="text", how="semi", maintain_order="left"
        )
        for entry, fields in tables
        if spans_first and fields.height and entry.role in SOURCE_ROLES
    ]
    fields = pl.concat([_TEXT_FIELDS.to_frame().drop("id"), *spanned, *(fields for _, fields in tables)])
    iris = text_iris(fields.with_columns(file=pl.lit("The texts"), line=None), catalog.text_base)
    fields = fields.rename({"text": "id"}).join(iris, on="id", maintain_order="left").select(*_TEXT_FIELDS)
    is_single = pl.col("field").is_in(["title", "body"])
    return fields.filter(~is_single | pl.struct("text", "field").is_first_distinct()).unique(
        ["text", "field", "value"], keep="first", maintain_order=True
    )
