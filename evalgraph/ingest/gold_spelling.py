"""How the experts spell their texts and concepts. Each source is brought into line with the experts before it.

So no algorithm's figures depend on another algorithm, nor on the order in which sources were added.
"""

from dataclasses import replace
from functools import cache, partial

import polars as pl

from evalgraph.feedback import shorten
from evalgraph.ids.mismatch import Mismatch, mismatches
from evalgraph.ids.resolve import OUTSIDE, IdRules
from evalgraph.ids.spelling import Spellings, SpellingsCache, code_respellings, prefix_respellings, respellings
from evalgraph.ids.text_spelling import text_respellings
from evalgraph.reading import ROW_NUMBERS
from evalgraph.store.catalog import Entry
from evalgraph.store.study import Study


def _is_by_row(source: Entry) -> bool:
    return source.reading.field("text") in ROW_NUMBERS


class GoldSpelling:
    def __init__(self, study: Study, experts: list[Entry], spellings: SpellingsCache | None = None) -> None:
        self._study, self._experts, self._spellings = study, experts, spellings or SpellingsCache()
        self._concepts, self._texts = cache(self._concepts_of_first), cache(self._texts_of_first)
        self._mismatches: dict[str, list[Mismatch]] = {}

    def _before(self, source: Entry) -> int:
        return sum(source.role != "expert" or expert.name < source.name for expert in self._experts)

    def outside(self, ids: pl.DataFrame) -> pl.DataFrame:
        """The rows of an IDS table that no thesaurus vouches for."""
        is_outside = ids["status"].is_in(OUTSIDE) if self._study.catalog.thesaurus else ids["status"] == "known"
        return ids if is_outside.all() else ids.filter(is_outside)

    def _concepts_of_first(self, count: int) -> Spellings:
        own = (self.outside(self._study.table(expert, "ids"))["concept"] for expert in self._experts[:count])
        return self._spellings.of(pl.concat([pl.Series(dtype=pl.String), *own]))

    def _texts_of_first(self, count: int) -> pl.Series:
        own = (self._study.table(expert, "texts")["id"] for expert in self._experts[:count])
        return pl.concat([pl.Series(dtype=pl.String), *own]).unique(maintain_order=True)

    def rules(self, source: Entry) -> IdRules:
        """It is enough that one side says how ids are to be compared."""
        all_rules = [source.rules, *(expert.rules for expert in self._experts)]
        folds = sorted({fold for rules in all_rules for fold in rules.folds})
        prefixes = sorted({prefix for rules in all_rules for prefix in rules.strip_prefixes})
        return replace(source.rules, folds=tuple(folds), strip_prefixes=tuple(prefixes))

    def concepts(self, source: Entry, ids: pl.DataFrame) -> dict[str, str]:
        """`ids` are the source's as it means them by itself."""
        own = self._spellings.of(self.outside(ids)["concept"])
        if own.iris.is_empty():
            return {}
        rules, count = self.rules(source), self._before(source)
        within = code_respellings(own, self._concepts(count), rules) if rules.folds else {}
        own = Spellings(own.iris.replace(within)) if within else own
        if count:
            found = respellings(own, self._concepts(count), rules)
        else:
            found = prefix_respellings(own) if source.role == "expert" else {}
        through = {iri: found.get(usual, usual) for iri, usual in within.items()}
        return found | {iri: other for iri, other in through.items() if iri != other}

    def _in_one_text(self, source: Entry, pairs: pl.DataFrame) -> pl.DataFrame:
        """Keep the pairs whose `iri` is a false alarm in a text where `iri_theirs` is a miss."""
        sources = source, *self._experts[: self._before(source)]
        own, *theirs = (self._study.table(one, "annotations").select("text", iri="concept") for one in sources)
        gold = pl.concat(theirs)
        false_alarms, misses = own.join(gold, on=own.columns, how="anti"), gold.join(own, on=own.columns, how="anti")
        found = false_alarms.join(pairs.select("iri", "iri_theirs"), on="iri")
        found = found.join(misses.rename({"iri": "iri_theirs"}), on=["text", "iri_theirs"])
        return pairs.join(found, on=["iri", "iri_theirs"], how="semi", maintain_order="left")

    def mismatches(self, source: Entry) -> list[Mismatch]:
        if source.name not in self._mismatches:
            self._mismatches[source.name] = self._mismatches_of(source)
        return self._mismatches[source.name]

    def _mismatches_of(self, source: Entry) -> list[Mismatch]:
        own = self._spellings.of(self.outside(self._study.table(source, "ids"))["concept"])
        if own.iris.is_empty():
            return []
        is_from_workbook = any(one.reading.format == "xlsx" for one in (source, *self._experts))
        theirs, in_one_text = self._concepts(self._before(source)), partial(self._in_one_text, source)
        return mismatches(own, theirs, self.rules(source), is_from_workbook, in_one_text)

    def texts(self, source: Entry) -> dict[str, str]:
        if not (count := self._before(source)):
            return {}
        own, theirs = self._study.table(source, "texts")["id"], self._texts(count)
        # Rows are numbered from 1, and a program may have numbered the same rows from 0.
        step = ("0" in own) - ("0" in theirs)
        is_by_row = _is_by_row(source) if step < 0 else any(map(_is_by_row, self._experts[:count]))
        if step and is_by_row and own.str.contains(r"^\d{1,15}$").all():
            return {one: str(int(one) + step) for one in own}
        return text_respellings(own, theirs) or self._by_their_words(own, theirs)

    def _by_their_words(self, own: pl.Series, theirs: pl.Series) -> dict[str, str]:
        """Map texts that a source names by their words to the experts' ids, if that leaves none over on one side."""
        if not own.head(200).str.contains(" ", literal=True).any() or own.is_in(theirs.implode()).any():
            return {}
        givers = *self._study.catalog.of("texts"), *self._experts  # Another algorithm's words must not matter.
        fields = pl.concat(self._study.table(one, "fields") for one in givers)
        words = fields.filter(pl.col("field").is_in(["title", "body"]), pl.col("text").is_in(theirs.implode()))
        words = words.select(id="text", words=pl.col("value").str.strip_chars()).unique()
        pairs = own.to_frame("words").join(words, on="words", maintain_order="left")
        is_one_to_one = pairs["words"].n_unique() == pairs["id"].n_unique() == pairs.height
        return dict(pairs.rows()) if is_one_to_one and pairs.height in (own.len(), theirs.len()) else {}

    def further_rows(self, source: Entry) -> int:
        """Return by how few rows a source outnumbers the gold, where both number their texts. Many more are meant."""
        if not (_is_by_row(source) and all(map(_is_by_row, self._experts))):
            return 0
        count = self._texts(len(self._experts)).len()
        further = source.sizes["texts"] - count
        return further if 0 < further <= max(1, count / 20) else 0

    def with_their_texts(self, source: Entry) -> tuple[pl.DataFrame, pl.DataFrame, str] | None:
        """The source's rows and its texts' fields with the experts' text ids, and what was done."""
        if not (respelt := self.texts(source)):
            return None
        rows, fields = (self._study.table(source, name) for name in ("rows", "fields"))
        own, theirs = next(iter(respelt.items()))
        renamed = pl.col("text").replace(respelt)
        return (
            rows.with_columns(renamed),
            fields.with_columns(renamed),
            f"texts such as {shorten(own)} as {shorten(theirs)}",
        )
