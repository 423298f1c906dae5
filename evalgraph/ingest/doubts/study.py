"""What only the whole study shows about a source."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import cache, partial
from itertools import chain, islice

import polars as pl

from evalgraph.feedback import listing, note, warn
from evalgraph.ids.resolve import IDS
from evalgraph.ids.spelling import SpellingsCache
from evalgraph.ingest.audit import Audit
from evalgraph.ingest.doubts import cells, lists
from evalgraph.ingest.doubts.comparison import Comparison
from evalgraph.ingest.doubts.doubt import Doubt, left_open
from evalgraph.ingest.doubts.encodings import misread_letters
from evalgraph.ingest.doubts.ids import against_other_side, spelling
from evalgraph.ingest.doubts.offsets import about_offsets
from evalgraph.ingest.doubts.texts import other_shape, other_texts, unselected_texts
from evalgraph.ingest.doubts.thesaurus import against_thesaurus, in_unread_columns
from evalgraph.ingest.gold_spelling import GoldSpelling
from evalgraph.protocol import Protocol
from evalgraph.questions import USUAL_NEEDS, Answer
from evalgraph.store.catalog import SOURCE_ROLES, Entry
from evalgraph.store.study import Study

_Checks = tuple[Callable[[Comparison], Iterator[Doubt]], ...]
_OF_IDS: _Checks = (
    *(cells.unread_lists, cells.markers, lists.joined),
    *(spelling, against_other_side, cells.denied, cells.contradicted),
)
_OF_PLAIN_IDS: _Checks = (spelling, against_other_side, cells.contradicted)
_BESIDE_PROSE: _Checks = (*_OF_PLAIN_IDS, cells.markers)


def _about_ids(ids: Comparison) -> list[Doubt]:
    # The other checks would take a path or a word of status for a concept.
    found = [] if ids.is_plain else [*lists.paths(ids), *lists.commas_in_paths(ids), *cells.words_of_status(ids)]
    found += () if ids.is_plain else lists.decimal_commas(ids)
    for check in (in_unread_columns, against_thesaurus):
        found += check(ids := ids.without(found))
    checks = _OF_PLAIN_IDS if ids.is_plain else _OF_IDS
    if prose := next(cells.prose(ids := ids.without(found)), None):
        # Its answer changes how all cells are read, except those that have nothing but ids.
        found, checks = [*found, prose], _BESIDE_PROSE if prose.answers else ()
    ids = ids.without(found)
    return [*found, *(one for check in checks for one in check(ids))]


class Doubts:
    def __init__(
        self,
        audit: Audit,
        protocol: Protocol | None = None,
        targets: Collection[str] = (),
        spellings: SpellingsCache | None = None,
    ) -> None:
        """Without a protocol, it is not yet known whether spans will matter. `targets` are its crosswalk's."""
        self._protocol = protocol or Protocol()
        self._needs = protocol.needs if protocol else USUAL_NEEDS
        self._audit, self._study, self._experts = audit, audit.study, audit.experts
        self._types: dict[str, Counter[str]] = {}
        self._spelling = GoldSpelling(audit.study, audit.study.catalog.of("expert"), spellings)
        self._compared = partial(
            Comparison, audit.study, audit.experts, protocol, self._spelling, set(targets), cache(self._ids_of)
        )

    def _ids_of(self, role: str) -> pl.DataFrame:
        sources = self._experts if role == "expert" else self._study.catalog.of(role)
        if not sources:
            return IDS.to_frame()
        return self._audit.of_sources(sources, "ids", "written", "concept").drop_nulls()

    def _types_of(self, source: Entry) -> Counter[str]:
        if source.name not in self._types:
            typed = self._study.table(source, "rows").drop_nulls("concept")["type"].drop_nulls()
            self._types[source.name] = Counter(dict(typed.str.to_lowercase().value_counts().iter_rows()))
        return self._types[source.name]

    def _other_types(self, source: Entry, others: list[Entry]) -> Iterator[Doubt]:
        """A corpus often has more entity types than a tagger is made for, or fewer."""
        if not (others and any(map(self._types_of, self._experts))):
            return
        if all(one.has_tokens for one in (source, *others)):  # The scorers of token files count every type.
            return
        own, theirs = self._types_of(source), [self._types_of(other).keys() for other in others]
        shared = sorted(kind for kind in own if any(kind in one for one in theirs))
        alone = [kind for kind, count in own.items() if kind not in shared and count >= max(10, own.total() / 5)]
        if alone and shared and all(theirs) and not source.reading.types:
            answers = [Answer.of(f"no: only {listing(shared)}", type=shared), Answer.of("yes", type=sorted(own))]
            yield Doubt(source, f"no {others[0].role} gives the type {listing(sorted(alone))}. Does it count?", answers)

    def _remarks(self, source: Entry) -> Iterator[str]:
        size = source.sizes["annotations"]
        if not (size or source.sizes.get("spans")) and source.files:
            yield "it gives no annotation."
        if source.role != "algorithm":
            return
        for expert in (one for one in self._experts if one.sizes["annotations"] == size > 1):
            ours, gold = (self._study.table(one, "annotations").select("text", "concept") for one in (source, expert))
            if ours.join(gold, on=ours.columns, how="anti").is_empty():
                yield f"it has just the same concepts as expert {expert.name}."

    def _about_texts(self, source: Entry) -> list[Doubt]:
        """Return the doubt beside which nothing else is worth asking, such as that it is about other texts."""
        if source.reading.misfit:
            return [Doubt(source, source.reading.misfit)]
        is_scored = self._experts and source.role == "algorithm"
        checks = (
            other_texts(self._audit, self._spelling, source),
            other_shape(self._audit, source),
            unselected_texts(self._audit, source),
        )
        return list(islice(chain(*checks), 1)) if is_scored else []

    def _in_detail(self, source: Entry, ids: Comparison) -> Iterator[Doubt]:
        """Spans matter only above the text's level, and spans alone can be scored whatever their concepts."""
        if self._protocol.level.has_concepts:
            yield from _about_ids(ids)
        yield from self._other_types(source, ids.others)
        yield from left_open(source, self._needs)
        if self._protocol.level.has_spans:
            yield from about_offsets(self._audit, self._protocol, source)

    def _of_source(self, source: Entry, reviewed: list[Entry]) -> list[Doubt]:
        ids = self._compared(reviewed, source)
        if misread := list(misread_letters(ids)):  # How its ids are spelt depends on the answer.
            return misread
        of_texts = self._about_texts(source)
        found = of_texts or list(self._in_detail(source, ids))
        if not (offering := [one for one in found if one.offers_as_written]):
            return found
        # --fold none settles many kinds of doubt. Whoever is offered it must see those that are not asked with it.
        behind = [*self._in_detail(source, ids)] if of_texts else []
        behind += (*cells.words_of_status(ids), *cells.denied(ids))
        first, asked = min(offering, key=lambda one: not one.answers), {one.text for one in found if one.answers}
        unseen = {one.text: one for one in (*offering, *behind) if one.offers_as_written}
        others = [one for text, one in unseen.items() if text not in (first.text, *asked)]
        return [one.beside(others) if one is first else one for one in found if one not in others]

    def about(self, sources: list[Entry]) -> list[Doubt]:
        found = list[Doubt]()
        for source in sources:
            found += self._of_source(source, sources)
            found += (Doubt(source, text, stops=False) for text in self._remarks(source))
        return found


def check(study: Study, details: bool) -> pl.DataFrame:
    audit = Audit(study)
    for doubt in Doubts(audit).about(study.catalog.of(*SOURCE_ROLES)):
        (warn if doubt.stops else note)(doubt.message)
    return audit.details() if details else audit.summary()
