"""Resolving a draft's sources, and bringing them into line with each other. The order of adding must not matter."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from evalgraph.cores import side_by_side
from evalgraph.feedback import listing, plural
from evalgraph.ids.decimals import drops_zeros
from evalgraph.ingest.draft import Draft
from evalgraph.ingest.gold_spelling import GoldSpelling
from evalgraph.ingest.request import NewSource
from evalgraph.ingest.resolution import Resolution, Resolved
from evalgraph.ingest.shifts import with_usual_offsets
from evalgraph.ingest.token_alignment import REMARK, aligned, precedence
from evalgraph.readers.tables.ids import float_like
from evalgraph.store.catalog import SOURCE_ROLES, TOKEN_TABLES, Entry
from evalgraph.store.study import Study
from evalgraph.store.tables import held

_Correction = Callable[[Entry], tuple[pl.DataFrame, pl.DataFrame, str] | None]  # rows, texts' fields, what was done


class _Aligner:
    def __init__(self, draft: Draft) -> None:
        self._draft, self._outcome = draft, draft.outcome
        self._resolution = Resolution(draft.thesaurus, draft.text_base)

    def _keep(self, resolved: Resolved) -> None:
        if resolved.tables is None:
            self._draft.describe(resolved.entry)
        else:
            self._draft.put(resolved.entry, resolved.tables, TOKEN_TABLES if resolved.entry.has_tokens else ())

    def _keep_tokens(self, new: NewSource) -> None:
        """Keep what a token file is aligned from. Those tables may be new even where its rows are not."""
        entry, tokens = self._draft.entry(new.entry.role, new.entry.name), new.tokens()
        assert entry
        if tokens.height or entry.has_tokens:
            sizes = {name: size for name, size in entry.sizes.items() if name != "tokens"}
            sizes |= {"tokens": tokens.height} if tokens.height else {}
            tables = dict(zip(TOKEN_TABLES, (tokens, new.kept_rows()()), strict=True))
            self._draft.amend(replace(entry, sizes=sizes), tables if tokens.height else {})

    def _resolved(self, source: Entry, rows: pl.DataFrame, fields: pl.DataFrame) -> Resolved:
        return self._resolution.of(source, held(rows), fields, self._draft.entry(source.role, source.name))

    def add(self, sources: list[NewSource]) -> None:
        def resolved(new: NewSource) -> Resolved:
            old = self._draft.entry(new.entry.role, new.entry.name)
            return self._resolution.of(new.entry, new.kept_rows(), new.fields(), old)

        for one in list(side_by_side(resolved, sources)):
            self._keep(one)
        for new in sources:
            self._keep_tokens(new)

    def resolve_again(self, source: Entry) -> None:
        self._keep(self._resolved(source, *(self._draft.table(source, name) for name in ("rows", "fields"))))
        if source.name not in self._outcome.to_audit:
            self._outcome.to_audit.append(source.name)

    def settle_decimals(self) -> None:
        """Whether 428.0 is 428 depends on the thesaurus and on the other sources."""
        draft, sources = self._draft, self._draft.catalog.of(*SOURCE_ROLES)
        if doubtful := [source for source in sources if source.sizes.get("decimalIds") and source.reading.format]:
            cells = {source.name: draft.table(source, "ids")["cell"] for source in sources}
            for source in doubtful:
                others = [theirs for name, theirs in cells.items() if name != source.name]
                own = float_like(cells[source.name])
                drops = drops_zeros(own, others, draft.thesaurus, source.reading.may_be_floats)
                if drops != source.rules.drops_zeros:
                    self.resolve_again(replace(source, rules=replace(source.rules, drops_zeros=drops)))
                    self._say_read_anew(source, f"its numbers {'without' if drops else 'with'} their `.0`")

    def complete_references(self) -> None:
        """A reference alignment lists matches only, and means that the study's other texts have none."""
        draft, catalog = self._draft, self._draft.catalog
        for expert in (one for one in catalog.of("expert") if one.reading.is_complete):
            rows = draft.table(expert, "rows")
            own = rows.drop_nulls("file")  # What is added here comes from no file.
            others = [draft.table(one, "fields")["text"] for one in catalog.of("texts")]
            others += (draft.table(one, "texts")["id"] for one in catalog.of("algorithm"))
            # An input with no text in common was misread or has the sides swapped, which must still show.
            related = [ids.alias("text") for ids in others if ids.is_in(own["text"].implode()).any()]
            further = pl.concat([own["text"].clear(), *related]).unique().sort().to_frame()
            whole = pl.concat([own, further.join(own, on="text", how="anti", maintain_order="left")], how="diagonal")
            if not whole.equals(rows):
                self._keep(self._resolved(expert, whole, draft.table(expert, "fields")))
                self._outcome.messages.append(
                    f"As in OAEI, {expert.name} is taken to give no concept for the "
                    f"{plural(whole.height - own.height, 'text')} that it leaves out."
                )

    def _affected(self) -> Iterator[tuple[Study, list[Entry]]]:
        """Yield the sources that are new or, if what they are compared with has changed, all.

        Each expert comes by itself, since the later sources are brought into line with it.
        """
        is_all = not self._draft.changed_roles.isdisjoint(("thesaurus", "texts", "expert"))
        experts, algorithms = (
            [one for one in self._draft.catalog.of(role) if is_all or one.name in self._outcome.to_audit]
            for role in SOURCE_ROLES
        )
        for sources in filter(None, (*([expert] for expert in experts), algorithms)):
            yield self._draft.study(), sources

    def _say_read_anew(self, source: Entry, remark: str) -> None:
        if source.name not in self._outcome.added:
            self._outcome.messages.append(f"Reading {source.name} anew: {remark}.")

    def align_tokens(self) -> None:
        sources = [one for _, some in self._affected() for one in some if one.has_tokens]
        for source in sorted(sources, key=partial(precedence, self._draft.study())):
            rows, fields, remark, misfit = aligned(study := self._draft.study(), source)
            taken = [one for one in source.reading.taken if not one.startswith(REMARK)]
            reading = replace(source.reading, taken=(*taken, *filter(None, [remark])), misfit=misfit)
            if rows.equals(study.table(source, "rows")) and fields.equals(study.table(source, "fields")):
                self._draft.describe(replace(source, reading=reading))
            else:
                self._keep(self._resolved(replace(source, reading=reading), rows, fields))
                self._say_read_anew(source, remark or "its tokens as they stand")

    def correct_rows(self, correction_in: Callable[[Study], _Correction]) -> None:
        """Each correction is kept in the source's rows, and named in its reading."""
        for study, sources in self._affected():
            for source, corrected in zip(sources, map(correction_in(study), sources), strict=True):
                if corrected:
                    rows, fields, remark = corrected
                    reading = replace(source.reading, taken=tuple(dict.fromkeys((*source.reading.taken, remark))))
                    self._keep(self._resolved(replace(source, reading=reading), rows, fields))
                    self._say_read_anew(source, remark)

    def _respell(self, study: Study, spelling: GoldSpelling, source: Entry) -> None:
        stored = study.table(source, "ids")
        ids = self._resolution.ids(source, study.table(source, "rows")) if source.reading.respelt else stored
        if (respelt := spelling.concepts(source, ids)) or not ids.equals(stored):
            rows, fields = (study.table(source, name) for name in ("rows", "fields"))
            self._keep(resolved := self._resolution.of(source, held(rows), fields, source, respelt))
            if resolved.tables:
                self._say_read_anew(source, listing(resolved.entry.reading.respelt) or "its ids as written")

    def respell_concepts(self) -> None:
        for study, sources in self._affected():
            spelling = GoldSpelling(study, study.catalog.of("expert"), self._draft.spellings)
            for source in sources:
                if source.reading.respelt or source.sizes["unknownConcepts"] or not study.catalog.thesaurus:
                    self._respell(study, spelling, source)


def add_and_align(draft: Draft, sources: list[NewSource]) -> None:
    """The thesaurus and the texts' base must be settled by now."""
    if not (sources or draft.changed_roles or draft.is_rebased):
        return
    aligner = _Aligner(draft)
    aligner.add(sources)
    if "thesaurus" in draft.changed_roles or draft.is_rebased:
        for source in draft.catalog.of(*SOURCE_ROLES):
            if source.name not in draft.outcome.to_audit:
                aligner.resolve_again(source)
    aligner.align_tokens()
    aligner.correct_rows(lambda study: GoldSpelling(study, study.catalog.of("expert")).with_their_texts)
    aligner.settle_decimals()
    aligner.complete_references()
    aligner.correct_rows(lambda study: partial(with_usual_offsets, study))
    aligner.respell_concepts()
