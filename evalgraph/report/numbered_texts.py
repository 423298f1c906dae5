"""Replace text ids by numbers under --no-words, where the ids are the texts' own words."""

from dataclasses import replace
from functools import cached_property

import polars as pl

from evalgraph.analysis.ranking import Rankings
from evalgraph.ids.tokens import UNSPACED
from evalgraph.store.catalog import SOURCE_ROLES, Entry
from evalgraph.store.study import Study

# An id counts as words if it has a space, or is in a script that uses none.
_WORDED = rf"\s|[{UNSPACED}]"


def _without_example_text(entry: Entry) -> Entry:
    uses = tuple(use._replace(example=None) if use.role == "text" else use for use in entry.reading.uses)
    return replace(entry, reading=replace(entry.reading, uses=uses, taken=(), doubts=()))


class _NumberedStudy(Study):
    """A view of a study in which every table has numbers in place of the text ids."""

    def __init__(self, study: Study, numbers: dict[str, str]) -> None:
        entries = tuple(map(_without_example_text, study.catalog.entries))
        super().__init__(replace(study.contents, catalog=replace(study.catalog, entries=entries)), study.engine)
        self._worded, self._numbers, self.thesaurus = study, numbers, study.thesaurus

    def table(self, entry: Entry, name: str) -> pl.DataFrame:
        table, column = super().table(entry, name), {"texts": "id", "rows": "text", "fields": "text"}.get(name)
        return table.with_columns(pl.col(column).replace(self._numbers)) if column else table

    @cached_property
    def text_fields(self) -> pl.DataFrame:
        return self._worded.text_fields.with_columns(pl.col("id").replace(self._numbers))


def without_worded_ids(rankings: Rankings) -> Rankings:
    """Replace the text ids by numbers if any is words. The order is kept, so resampling gives the same figures."""
    scored, study = rankings.scored, rankings.scored.study
    written = pl.concat(study.table(source, "texts") for source in study.catalog.of(*SOURCE_ROLES))
    words = study.text_fields.filter(pl.col("field").is_in(["title", "body"]))["value"]
    if not (written["id"].str.contains(_WORDED) | written["id"].is_in(words.implode())).any():
        return rankings
    texts = pl.concat([scored.texts.iris, written["text"]]).unique(maintain_order=True)
    numbers = texts.to_frame().with_row_index("number", 1).join(written, on="text")
    ids = dict(numbers.select("id", pl.format("text-{}", "number")).iter_rows())
    numbered = _NumberedStudy(study, ids)
    stored = numbered if scored.stored is study else _NumberedStudy(scored.stored, ids)
    held = {entry.path: entry for entry in numbered.catalog.entries}
    experts, algorithms, judges = (
        tuple(held[entry.path] for entry in entries)
        for entries in (scored.setup.experts, scored.setup.algorithms, scored.setup.judges)
    )
    setup = replace(scored.setup, experts=experts, algorithms=algorithms, judges=judges)
    return Rankings(replace(scored, stored=stored, study=numbered, setup=setup))
