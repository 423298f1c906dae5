"""Concepts without a span, in a source whose other concepts have one.

A model may name words that are not in the text. To leave those out flatters its precision, so the user must choose.
"""

import polars as pl

from evalgraph.feedback import listing, plural, shorten
from evalgraph.protocol import Protocol
from evalgraph.questions import Answer, Question
from evalgraph.store.catalog import Entry
from evalgraph.store.study import Study

_HAS_SPAN = pl.col("start").is_not_null() & pl.col("end").is_not_null()


def _are_spanless(rows: pl.DataFrame, ids: pl.DataFrame) -> pl.Series:
    """Return a mask. A row without words that repeats a mention's concept only sums up its text."""
    is_linked = pl.col("concept").is_in(ids.drop_nulls("concept")["cell"].implode()).fill_null(False)
    if not rows.select((is_linked & ~_HAS_SPAN).any()).item():
        return pl.repeat(False, rows.height, eager=True)
    sums_up = pl.col("words").is_null() & _HAS_SPAN.any().over("text", "concept")
    return rows.select(is_linked & ~_HAS_SPAN & ~sums_up).to_series()


def with_empty_spans(rows: pl.DataFrame, ids: pl.DataFrame) -> pl.DataFrame:
    """Give each such concept of a text its own span without characters, which matches no mention of the gold."""
    if not (are_spanless := _are_spanless(rows, ids)).any():
        return rows
    place = pl.struct("concept", "words").rank("dense").over("text", pl.lit(are_spanless).alias("is_spanless")) - 1
    return rows.with_columns(
        pl.when(are_spanless).then(place).otherwise(name).cast(rows.schema[name]).alias(name)
        for name in ("start", "end")
    )


class Spanless:
    """Those on the gold's texts. At `link`, an algorithm's would be dropped in any case."""

    def __init__(
        self, study: Study, protocol: Protocol, experts: tuple[Entry, ...], algorithms: tuple[Entry, ...]
    ) -> None:
        self._treatment = protocol.spanless
        self._found: dict[str, list[tuple[Entry, pl.DataFrame]]] = {"expert": [], "algorithm": []}
        if not protocol.level.has_spans:
            return
        texts = pl.concat(study.table(expert, "texts")["text"] for expert in experts).implode()
        for source in (one for one in experts + algorithms * protocol.has_spanless_picks if one.sizes.get("spans")):
            rows = study.table(source, "rows")
            own = study.table(source, "texts").filter(pl.col("text").is_in(texts))["id"]
            rows = rows.filter(_are_spanless(rows, study.table(source, "ids")), pl.col("text").is_in(own.implode()))
            if rows.height:
                self._found[source.role].append(
                    (source, rows.unique(["text", "concept", "words"], maintain_order=True))
                )

    def questions(self) -> list[Question]:
        if self._treatment or not (found := self._found["algorithm"]):
            return []
        count, (text, concept) = sum(rows.height for _, rows in found), found[0][1].select("text", "concept").row(0)
        question = (
            f"there is no span for {plural(count, 'concept')}, such as {shorten(concept, 60)} in {shorten(text, 60)}. "
            "Do such concepts count?"
        )
        answers = (Answer.of("yes, as false alarms", spanless="count"), Answer.of("no", spanless="ignore"))
        return [Question(question, answers, listing((source.name for source, _ in found), 5))]

    def in_words(self) -> str:
        outcomes = {"expert": "were left out of the gold"}
        outcomes["algorithm"] = "counted as false alarms" if self._treatment == "count" else "were left out"
        sizes = {role: [f"{rows.height:,} of {one.name}" for one, rows in own] for role, own in self._found.items()}
        return " ".join(
            f"Concepts without a span {outcomes[role]} ({listing(own)})." for role, own in sizes.items() if own
        )
