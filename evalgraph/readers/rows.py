"""The table that every annotation reader yields."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl

from evalgraph.errors import InputError, located
from evalgraph.feedback import shorten

# A row without a concept says that the source looked at the text. `start` and `end` are character
# offsets. `label` is shown for a concept that no thesaurus labels.
# `source` is set only where the input names the expert or algorithm.
ROWS = pl.Schema(
    {
        "text": pl.String,
        "concept": pl.String,
        "score": pl.Float64,
        "start": pl.Int64,
        "end": pl.Int64,
        "label": pl.String,
        "type": pl.String,
        "source": pl.String,
        "file": pl.String,
        "line": pl.Int64,
    }
)
# What is known of the texts themselves: `title`, `body` or any other field.
TEXT_FIELDS = pl.Schema({"text": pl.String, "field": pl.String, "value": pl.String})


@dataclass(frozen=True)
class Annotations:
    rows: pl.DataFrame
    texts: pl.DataFrame = field(default_factory=TEXT_FIELDS.to_frame)
    passed_over: Counter[str] = field(default_factory=Counter)  # what the file holds that tags no concept


def complete(rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` in the ROWS schema, with nulls for the columns it lacks."""
    return rows.select(
        (pl.col(name) if name in rows.columns else pl.lit(None)).cast(dtype).alias(name) for name, dtype in ROWS.items()
    )


def combine(parts: Iterable[Annotations]) -> Annotations:
    parts = list(parts)
    rows, texts = (pl.concat([getattr(part, name) for part in parts], rechunk=True) for name in ("rows", "texts"))
    return Annotations(rows, texts, sum((part.passed_over for part in parts), Counter()))


class Collector:
    """Gathers annotations one at a time, checking each value."""

    def __init__(self, label: str) -> None:
        self.label = label
        self._rows: list[tuple[object, ...]] = []
        self._fields: list[tuple[str, str, str]] = []
        self._passed_over = Counter[str]()

    def error(self, message: str, line: int | None = None) -> InputError:
        return located(self.label, line, message)

    def _id(self, value: object, line: int | None) -> str | None:
        if isinstance(value, float):
            value = int(value) if value.is_integer() else None if math.isnan(value) else value
        if isinstance(value, bool | dict | list | tuple | set):
            raise self.error(f"{shorten(str(value))} stands where an id belongs; check the format.", line)
        text = "" if value is None else str(value).strip()
        # JSON can spell half a surrogate pair, which no encoding can store.
        if not text.isascii() and text != text.encode(errors="replace").decode():
            raise self.error(f"the id {text!a} is not valid Unicode; export the file again.", line)
        return text or None

    def _number(self, value: object, what: str, line: int | None) -> float | None:
        if value is None or value == "":
            return None
        try:
            number = math.nan if isinstance(value, bool) else float(value)  # type: ignore[arg-type]
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not math.isfinite(number):
            raise self.error(f"the {what} {shorten(str(value))} is no finite number; correct it.", line)
        return number

    def add(
        self,
        text: object,
        concept: object = None,
        score: object = None,
        *,
        span: tuple[object, object] = (None, None),
        label: object = None,
        entity_type: object = None,
        source: object = None,
        line: int | None = None,
    ) -> None:
        text_id = self._id(text, line)
        if text_id is None:
            raise self.error("an annotation names no text; give each one a text id.", line)
        start, end = (self._number(offset, "offset", line) for offset in span)
        offsets: tuple[int | None, int | None] = (None, None)
        if start is not None and end is not None:
            if not 0 <= start <= end < 2**53:
                raise self.error(f"the span {start:.0f} to {end:.0f} is impossible; correct it.", line)
            offsets = int(start), int(end)
        self._rows.append(
            (
                text_id,
                self._id(concept, line),
                self._number(score, "score", line),
                *offsets,
                self._id(label, line) if isinstance(label, str) else None,
                self._id(entity_type, line),
                self._id(source, line),
                self.label,
                line,
            )
        )

    def span(self, offset: object, length: object) -> tuple[float | None, float | None]:
        start, size = (self._number(value, "offset", None) for value in (offset, length))
        return start, None if start is None or size is None else start + size

    def rank(self, value: object) -> float:
        """What to sort by where a format may state ranks."""
        return self._number(value, "rank", None) or math.inf

    def pass_over(self, what: str, count: int = 1) -> None:
        self._passed_over[what] += count

    @property
    def has_concepts(self) -> bool:
        return any(row[1] for row in self._rows)

    def describe(self, text: object, field: str, value: object) -> None:
        text_id = self._id(text, None)
        if text_id and isinstance(value, str) and value.strip():
            self._fields.append((text_id, field, value.encode(errors="replace").decode()))

    def result(self) -> Annotations:
        return Annotations(
            pl.DataFrame(self._rows, schema=ROWS, orient="row"),
            pl.DataFrame(self._fields, schema=TEXT_FIELDS, orient="row"),
            +self._passed_over,
        )
