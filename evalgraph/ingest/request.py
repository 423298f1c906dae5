"""What one command asks of the store. All of it has been read before the store's transaction begins."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from evalgraph.ids.labels import led_by_labels
from evalgraph.ingest.new_thesaurus import NewThesaurus
from evalgraph.ingest.questionnaire import Questionnaire
from evalgraph.options.inputs import Input, InputList
from evalgraph.protocol import Protocol
from evalgraph.questions import Question
from evalgraph.readers.judgements import NamedJudgements
from evalgraph.readers.texts import NamedTexts
from evalgraph.store.catalog import Entry
from evalgraph.store.interface import Check
from evalgraph.store.study import Study
from evalgraph.store.tables import LoadTable, held


class NewSource(NamedTuple):
    entry: Entry  # as yet without its checksum and sizes
    label: str
    paths: Sequence[str]
    given: Input  # its path or pattern, with the options by which it was read
    rows: LoadTable
    fields: LoadTable  # of its texts
    tokens: LoadTable

    def kept_rows(self) -> LoadTable:
        return held(led_by_labels(self.rows())) if self.entry.rules.trust == "label" else self.rows


class NewTexts(NamedTuple):
    content: NamedTexts
    given: Input


class NewSheet(NamedTuple):
    content: NamedJudgements
    given: Input


@dataclass(frozen=True)
class Request:
    """A request is applied atomically."""

    thesaurus: NewThesaurus | None = None
    texts: Sequence[NewTexts] = ()
    sources: Sequence[NewSource] = ()
    judgements: Sequence[NewSheet] = ()
    sample: Mapping[str, pl.DataFrame] | None = None  # the tables of a new draw for review
    removals: Sequence[str] = ()
    is_whole_study: bool = False  # as for `run`, whose figures rest on these inputs alone
    listing: InputList | None = None
    questionnaire: Questionnaire = field(default_factory=Questionnaire)  # with what the readers have asked
    protocol: Protocol | None = None  # how the study will be scored, which decides what is worth asking
    text_base: str | None = None
    results: pl.DataFrame | None = None
    check: Check | None = None
    targets: Callable[[Study], list[str]] = lambda study: []  # those of the protocol's crosswalk
    later_questions: Callable[[Study], list[Question]] = lambda study: []  # those that scoring will ask
