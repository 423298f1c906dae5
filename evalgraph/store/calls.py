"""The times and failures of an annotator's calls, which a source's rows carry where its input gave them."""

from collections.abc import Iterable

import polars as pl

from evalgraph.feedback import listing, plural, warn
from evalgraph.reading import ROWS
from evalgraph.store.catalog import Entry
from evalgraph.store.study import Study

# For each of these columns, the size in the catalog that counts the texts which have it.
CALL_SIZES = {"seconds": "timedTexts", "failure": "failedTexts"}


def _none(column: str) -> pl.DataFrame:
    return pl.DataFrame(schema={"id": pl.String, column: ROWS[column], "text": pl.String})


def calls(rows: pl.DataFrame, texts: pl.DataFrame, column: str) -> pl.DataFrame:
    """Return a row for each text that has this column, with its `id` and its IRI, `text`."""
    if column not in rows.columns:
        return _none(column)
    found = rows.select(pl.col("text").alias("id"), column).drop_nulls().join(texts, on="id", maintain_order="left")
    return found.unique("text", keep="first", maintain_order=True)


def calls_of(study: Study, source: Entry, column: str) -> pl.DataFrame:
    if not source.sizes.get(CALL_SIZES[column]):
        return _none(column)
    return calls(study.table(source, "rows"), study.table(source, "texts"), column)


def failed_texts(study: Study, sources: Iterable[Entry]) -> pl.Series:
    return pl.concat([_none("failure"), *(calls_of(study, one, "failure") for one in sources)])["text"].unique()


def _of_failed_texts(entries: Iterable[Entry], consequence: str) -> str:
    counts = ((one.name, one.sizes.get("failedTexts")) for one in entries)
    failed = listing(f"{name} failed on {plural(count, 'text')}" for name, count in counts if count)
    return failed and f"{failed}. {consequence}"


def warn_of_failed_texts(entries: Iterable[Entry], consequence: str) -> None:
    """This is for what shows the graphs as they are, and so has no protocol that could say what becomes of them."""
    if warning := _of_failed_texts(entries, consequence):
        warn(warning)


def warning_for_own_query(study: Study) -> str:
    """Return what to tell someone who asks the store's own graphs, or "" if no text failed."""
    return _of_failed_texts(study.catalog.entries, "A query of your own sees those as texts without a concept.")
