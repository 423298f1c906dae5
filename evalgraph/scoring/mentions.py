"""The spans of the sources that take part, numbered for the measures."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import polars as pl

from evalgraph.feedback import listing
from evalgraph.measures.arrays import Integers
from evalgraph.measures.spans import Spans
from evalgraph.scoring.texts import Texts
from evalgraph.store.catalog import Entry, why_lacking
from evalgraph.store.study import Study

_SPANS = pl.Schema(dict.fromkeys(("span", "text", "offsets", "type", "words"), pl.String))
_MOST_WORDS = 200
START_AND_END = (
    pl.col("offsets").str.extract(r"^(\d+)").cast(pl.Int64).alias("start"),
    pl.col("offsets").str.extract(r"(\d+)$").cast(pl.Int64).alias("end"),
)


def why_no_spans(study: Study, sources: Iterable[Entry]) -> str | None:
    """Return why these sources cannot be scored by spans, or None. One that found nothing needs no spans."""
    lacking = [source for source in sources if source.sizes["annotations"] and not source.sizes.get("spans")]
    if why := why_lacking("whole mentions", lacking):
        return why
    if lacking:
        names = listing(f"{source.role} {source.name}" for source in lacking)
        cure = "name them with --field start=NAME --field end=NAME, or use --level text"
        return f"{names} {'has' if len(lacking) == 1 else 'have'} no spans; {cure}."
    return None


class Mentions:
    def __init__(self, study: Study, sources: tuple[Entry, ...], texts: Texts) -> None:
        self._study, self._sources, self._texts = study, sources, texts

    def _of(self, sources: tuple[Entry, ...]) -> pl.DataFrame:
        tables = (self._study.table(source, "spans").select(*_SPANS) for source in sources if source.sizes.get("spans"))
        return pl.concat([_SPANS.to_frame(), *tables])

    @cached_property
    def table(self) -> pl.DataFrame:
        """Return a row for each span number: `span`, the `text`'s number, `offsets`, `start`, `end` and `words`."""
        spans = self._of(self._sources).unique("span", keep="first")
        spans = spans.with_columns(*START_AND_END, text=self._texts.numbers(spans["text"]))
        return spans.filter(pl.col("text") >= 0).drop("type").sort("text", "start", "end", "offsets")

    @cached_property
    def spans(self) -> Spans:
        fragments = self.table["offsets"].str.split(";")
        offsets = fragments.explode(empty_as_null=False, keep_nulls=False).str.split_exact("-", 1).struct.unnest()
        start, end = (column.cast(pl.Int64).to_numpy() for column in offsets)
        first = np.append(0, np.cumsum(fragments.list.len().to_numpy(), dtype=np.int64))
        return Spans(self.table["text"].to_numpy(), first, start, end)

    def numbers(self, iris: pl.Series) -> Integers:
        """Return each span's number, or -1 if its text does not count."""
        numbered = self.table.select("span").with_row_index()
        found = iris.to_frame("span").join(numbered, on="span", how="left", maintain_order="left")
        return found["index"].cast(pl.Int32).fill_null(-1).to_numpy()

    def of_sources(self, sources: tuple[Entry, ...]) -> Integers:
        """Return the numbers of all spans that these sources mark, with or without a concept."""
        return np.flatnonzero(self.table["span"].is_in(self._of(sources)["span"].implode()).to_numpy())

    def types(self, sources: tuple[Entry, ...]) -> pl.Series:
        """Return each span's type, from the first of these sources that gives it one."""
        typed = self._of(sources).drop_nulls("type").unique("span", keep="first").select("span", "type")
        return self.table.select("span").join(typed, on="span", how="left", maintain_order="left")["type"]

    def words(self, numbers: pl.Series) -> pl.Series:
        """Return the characters under these spans or, where the text is not known, the words that a source gives."""
        bodies = self._texts.table.join(
            self._study.text_fields.filter(field="body"), on="text", how="left", maintain_order="left"
        )["value"]
        distinct = np.unique(numbers.to_numpy())
        owner, start, end = self.spans.fragments(distinct)
        pieces = pl.DataFrame({"number": distinct[owner], "start": start, "size": np.minimum(end - start, _MOST_WORDS)})
        piece = pl.lit(bodies.gather(self.spans.text[distinct[owner]])).str.slice(pl.col("start"), pl.col("size"))
        marked = pieces.with_columns(piece=piece).drop_nulls().group_by("number").agg(pl.col("piece").str.join(" … "))
        found = numbers.to_frame("number").join(marked, on="number", how="left", maintain_order="left")["piece"]
        return found.replace("", None).fill_null(self.table["words"].gather(numbers)).alias("words")


def unlinked_gold(study: Study, experts: tuple[Entry, ...], texts: Texts) -> tuple[int, int]:
    """Return how many of the experts' mentions on these texts have no concept, and how many mentions there are."""
    with_spans = [one for one in experts if one.sizes.get("spans")]
    if not with_spans:
        return 0, 0
    spans, links = (
        pl.concat(study.table(one, name).select("span", "text") for one in with_spans) for name in ("spans", "links")
    )
    spans = spans.filter(pl.col("text").is_in(texts.iris.implode())).unique()
    return spans.join(links, on="span", how="anti").height, spans.height
