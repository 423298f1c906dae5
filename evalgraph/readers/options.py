"""What the user can say about how files are read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    input_format: str | None = None
    sheet: str | None = None
    text_column: str | None = None
    concept_column: str | None = None
    score_column: str | None = None
    types: tuple[str, ...] = ()
    select: str | None = None
    language: str = "en"
