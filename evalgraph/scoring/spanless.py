"""Annotations without a span, in a source whose others have one.

A model may name words that are not in the text. To leave those out flatters its precision, so the user must choose.
"""

import polars as pl

from evalgraph.feedback import listing, plural, shorten
from evalgraph.markers import MISSING
from evalgraph.protocol import Protocol
from evalgraph.questions import Answer, Question
from evalgraph.store.catalog import Entry
from evalgraph.store.study import Study

_HAS_SPAN = pl.col("start").is_not_null() & pl.col("end").is_not_null()
_MENTION = ("text", "named_by", "occurrence")


def _spanless(rows: pl.DataFrame, ids: pl.DataFrame, with_unlinked: bool = True) -> pl.DataFrame:
    """Return those rows, each with its `index` and its mention, which is known by its words or else its concept."""
    is_linked = pl.col("concept").is_in(ids.drop_nulls("concept")["cell"].implode()).fill_null(False)
    has_words = ~pl.col("words").is_in(MISSING).fill_null(True)
    rows = rows.with_row_index().filter(~_HAS_SPAN, is_linked | (has_words & with_unlinked))
    return rows.with_columns(
        named_by=pl.when(has_words).then("words").otherwise("concept"),
        occurrence=pl.int_range(pl.len()).over("text", "words", "concept"),
    )


def empty_spans(study: Study) -> pl.DataFrame:
    """Return a `place` in its text for each such mention. It is the same for all algorithms that name it alike."""
    found = (_spanless(study.table(one, "rows"), study.table(one, "ids")) for one in study.catalog.of("algorithm"))
    mentions = pl.concat(rows.select(_MENTION) for rows in found).unique().sort(_MENTION)
    return mentions.with_columns(place=pl.int_range(pl.len()).over("text"))


def with_empty_spans(rows: pl.DataFrame, ids: pl.DataFrame, places: pl.DataFrame) -> pl.DataFrame:
    """A span without characters matches no mention of the gold."""
    own = _spanless(rows, ids).join(places, on=_MENTION)
    return rows.with_columns(rows[name].clone().scatter(own["index"], own["place"]) for name in ("start", "end"))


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
        counts_unlinked = protocol.counts_unlinked or not protocol.level.has_concepts
        for source in (one for one in experts + algorithms * protocol.has_spanless_picks if one.sizes.get("spans")):
            own = study.table(source, "texts").filter(pl.col("text").is_in(texts))["id"]
            rows = _spanless(study.table(source, "rows"), study.table(source, "ids"), counts_unlinked)
            if (rows := rows.filter(pl.col("text").is_in(own.implode()))).height:
                self._found[source.role].append((source, rows.unique(_MENTION, maintain_order=True)))

    def questions(self) -> list[Question]:
        if self._treatment or not (found := self._found["algorithm"]):
            return []
        count, (text, name) = sum(rows.height for _, rows in found), found[0][1].select("text", "named_by").row(0)
        question = (
            f"there is no span for {plural(count, 'annotation')}, such as {shorten(name, 60)} in {shorten(text, 60)}. "
            "Do they count?"
        )
        answers = (Answer.of("yes, as false alarms", spanless="count"), Answer.of("no", spanless="ignore"))
        return [Question(question, answers, listing((source.name for source, _ in found), 5))]

    def in_words(self) -> str:
        outcomes = {"expert": "were left out of the gold"}
        outcomes["algorithm"] = "counted as false alarms" if self._treatment == "count" else "were left out"
        sizes = {role: [f"{rows.height:,} of {one.name}" for one, rows in own] for role, own in self._found.items()}
        return " ".join(
            f"Annotations without a span {outcomes[role]} ({listing(own)})." for role, own in sizes.items() if own
        )
