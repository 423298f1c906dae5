"""The declared options as keywords, for editors and type checkers. `make docs` writes this file."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TypedDict


class ThesaurusKeywords(TypedDict, total=False):
    input_format: str | None
    sheet: str | int | None
    encoding: str | None
    concept_column: str | Iterable[str] | int | None
    field: str | Iterable[str] | None
    unused: str | Iterable[str] | None
    keep: str | Iterable[str] | None
    select: str | PathLike[str] | None
    language: str
    parent_relation: str | Iterable[str] | None
    keep_triples: bool


class TextsKeywords(TypedDict, total=False):
    input_format: str | None
    sheet: str | int | None
    encoding: str | None
    text_column: str | int | None
    text_base: str | None


class SourceKeywords(TypedDict, total=False):
    input_format: str | None
    sheet: str | int | None
    encoding: str | None
    text_column: str | int | None
    concept_column: str | Iterable[str] | int | None
    score_column: str | int | None
    lower_is_better: bool
    ranks: str | Iterable[str] | None
    fill_down: str | Iterable[str] | int | None
    field: str | Iterable[str] | None
    unused: str | Iterable[str] | None
    keep: str | Iterable[str] | None
    type: str | Iterable[str] | None
    select: str | PathLike[str] | None
    classes: object
    offsets: str | None
    nil: str | Iterable[str] | None
    remap: bool
    separator: str | None
    strip_prefix: str | Iterable[str] | None
    fold: str | Iterable[str] | None
    prose: bool
    trust: str | None
    for_: str | Iterable[str] | None
    text_base: str | None


class AlgorithmKeywords(SourceKeywords, total=False):
    param: str | Iterable[str] | Mapping[str, object] | None
    workers: int
    timeout: float | None
    again: bool
    keep_version: str | Iterable[str] | None


class AnnotateKeywords(TypedDict, total=False):
    param: str | Iterable[str] | Mapping[str, object] | None
    workers: int
    timeout: float | None
    again: bool
    keep_version: str | Iterable[str] | None
    input_format: str | None
    sheet: str | int | None
    encoding: str | None
    text_column: str | int | None


class JudgementsKeywords(TypedDict, total=False):
    input_format: str | None
    sheet: str | int | None
    encoding: str | None
    text_column: str | int | None
    concept_column: str | Iterable[str] | int | None


class ReadingKeywords(TypedDict, total=False):
    input_format: str | None
    sheet: str | int | None
    encoding: str | None
    text_column: str | int | None
    concept_column: str | Iterable[str] | int | None
    score_column: str | int | None
    lower_is_better: bool
    ranks: str | Iterable[str] | None
    fill_down: str | Iterable[str] | int | None
    field: str | Iterable[str] | None
    unused: str | Iterable[str] | None
    keep: str | Iterable[str] | None
    type: str | Iterable[str] | None
    select: str | PathLike[str] | None
    classes: object
    offsets: str | None
    nil: str | Iterable[str] | None
    remap: bool
    separator: str | None
    strip_prefix: str | Iterable[str] | None
    fold: str | Iterable[str] | None
    prose: bool
    trust: str | None
    for_: str | Iterable[str] | None
    text_base: str | None
    language: str
    parent_relation: str | Iterable[str] | None
    keep_triples: bool


class ProtocolKeywords(TypedDict, total=False):
    gold: str
    level: str
    match: str
    slack: int | None
    several: str | None
    unlinked: str | None
    spanless: str | None
    within: str | Iterable[str] | None
    roll_up: object
    exclude: object
    min_grade: float | None
    judged: bool
    where: str | Iterable[str] | None
    threshold: float | str | Mapping[str, float] | Iterable[object] | None
    top: int | str | Mapping[str, int] | Iterable[object] | None
    tune_on: str | Iterable[str] | None
    tune: str | None
    unknown: str | None
    skipped: str
    failed: str | None
    root: str | Iterable[str] | None
    concept_count: int | None
    convention: str | None
    algorithms: str | Iterable[str] | None
    training: object
    information: object


class ReportKeywords(TypedDict, total=False):
    force: bool
    brief: bool
    rank_by: str
    average: str | None
    seed: int
    settings: object
    pattern: str | None
    title: str | None
    words: bool
    figures: str | PathLike[str] | None
    figure_format: str | Iterable[str] | None
    templates: str | PathLike[str] | None


class QueryKeywords(ProtocolKeywords, total=False):
    rank_by: str
    average: str | None


class ServeKeywords(ProtocolKeywords, total=False):
    rank_by: str
    average: str | None
    seed: int


class RunKeywords(SourceKeywords, ProtocolKeywords, ReportKeywords, total=False):
    language: str
    parent_relation: str | Iterable[str] | None
    keep_triples: bool
    output: str | PathLike[str] | None
    baselines: bool
    format: str | None
