"""The tables that a store keeps: holding them, and joining them."""

import io
from collections.abc import Callable

import polars as pl

from evalgraph.rdf.iris import BrokenIriError, to_iris
from evalgraph.store.catalog import SOURCE_ROLES, Catalog

# For each kind of rank, the properties to try in order. A graph omits a rank that equals its fallback.
RANK_FALLBACKS = {
    "rank": ("rank",),
    "knownRank": ("knownRank", "rank"),
    "trecRank": ("trecRank", "rank"),
    "knownTrecRank": ("knownTrecRank", "knownRank", "rank"),
}
_TEXT_FIELDS = pl.Schema(dict.fromkeys(("text", "id", "field", "value"), pl.String))


LoadTable = Callable[[], pl.DataFrame]  # loads a table from memory, a file or a server
_MOST_ROWS_UNPACKED = 100_000
_MOST_BYTES_READ_WHOLE = 2**24


def as_parquet(table: pl.DataFrame | pl.LazyFrame) -> bytes:
    buffer = io.BytesIO()
    table.lazy().sink_parquet(buffer)
    return buffer.getvalue()


class PackedTable:
    """A table held as Parquet. Only a small one is cached unpacked, so that a study may be much larger than memory."""

    def __init__(self, parquet: Callable[[], bytes]) -> None:
        self.parquet = parquet
        self._unpacked: pl.DataFrame | None = None

    def __call__(self) -> pl.DataFrame:
        if self._unpacked is not None:
            return self._unpacked
        table = pl.read_parquet(io.BytesIO(self.parquet()))
        self._unpacked = table if table.height <= _MOST_ROWS_UNPACKED else None
        return table


class LazyTable:
    """A table that can be written and filtered without ever being in memory whole."""

    def __init__(self, rows: pl.LazyFrame) -> None:
        self.rows = rows

    def __call__(self) -> pl.DataFrame:
        return self.rows.collect()


def scanned(table: LoadTable) -> pl.LazyFrame:
    """Return a table for several queries. A large one stays compressed, and each query unpacks what it needs."""
    if isinstance(table, LazyTable):
        return table.rows
    if not isinstance(table, PackedTable):
        return table().lazy()
    rows = pl.scan_parquet(parquet := table.parquet())
    return rows if len(parquet) > _MOST_BYTES_READ_WHOLE else rows.collect().lazy()


def held_as_is(table: pl.DataFrame) -> LoadTable:
    return lambda: table


def held(table: pl.DataFrame) -> LoadTable:
    """Keep a table in memory, compressed as Parquet if it is large."""
    if table.height <= _MOST_ROWS_UNPACKED:
        return held_as_is(table)
    parquet = as_parquet(table)
    return PackedTable(lambda: parquet)


def parquet_of(table: LoadTable) -> bytes:
    return table.parquet() if isinstance(table, PackedTable) else as_parquet(scanned(table))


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


def given_labels(catalog: Catalog, table: Callable[[str], pl.DataFrame]) -> pl.DataFrame:
    """Return each `concept` with the `given_label` that annotation files have beside its id. An expert's goes first."""
    parts = [pl.DataFrame(schema={"concept": str, "given_label": str})]
    for source in catalog.of(*SOURCE_ROLES):
        if source.sizes["labels"]:
            ids = table(source.key("ids")).filter(pl.col("cell").is_unique()).drop_nulls("concept")
            labels = table(source.key("rows")).select(cell="concept", given_label="label").drop_nulls()
            if source.sizes.get("contradictedLabels"):  # These are the labels of other concepts.
                wrong = table(source.key("contradictions")).select(given_label="label", cell="written")
                labels = labels.join(wrong, on=wrong.columns, how="anti", maintain_order="left")
            parts.append(labels.join(ids, on="cell", maintain_order="left").select("concept", "given_label"))
    return pl.concat(parts).unique("concept", keep="first", maintain_order=True)


def merged_text_fields(catalog: Catalog, table: Callable[[str], pl.DataFrame]) -> pl.DataFrame:
    """Columns text (an IRI), id, field and value. A text has one title and body: the first given.

    A body that comes with a source's spans takes precedence, since their offsets may not fit another copy of the text.
    """
    tables = [(entry, table(entry.key("fields"))) for entry in catalog.of("texts", *SOURCE_ROLES)]
    spanned = [
        fields.filter(field="body").join(
            table(entry.key("rows")).drop_nulls("start"), on="text", how="semi", maintain_order="left"
        )
        for entry, fields in tables
        if fields.height and entry.role in SOURCE_ROLES
    ]
    fields = pl.concat([_TEXT_FIELDS.to_frame().drop("id"), *spanned, *(fields for _, fields in tables)])
    iris = text_iris(fields.with_columns(file=pl.lit("The texts"), line=None), catalog.text_base)
    fields = fields.rename({"text": "id"}).join(iris, on="id", maintain_order="left").select(*_TEXT_FIELDS)
    is_single = pl.col("field").is_in(["title", "body"])
    return fields.filter(~is_single | pl.struct("text", "field").is_first_distinct()).unique(
        ["text", "field", "value"], keep="first", maintain_order=True
    )
