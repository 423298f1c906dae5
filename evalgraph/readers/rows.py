"""The table that every annotation reader yields."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from evalgraph.errors import InputError, located
from evalgraph.feedback import shorten
from evalgraph.options.reading import ReadingOptions
from evalgraph.reading import ROWS, TEXT_FIELDS, TOKENS, Reading, Use

UNLINKED = "unlinked mention"  # kept, but passed over unless spans alone are compared
Span = tuple[object, object]

_NO_SPAN: Sequence[Span] = [(None, None)]
_COLLECTED = (
    *("text", "concept", "score", "start", "end", "fragments", "words"),
    *("label", "type", "grade", "source", "reason", "is_part", "line"),
)


@dataclass(frozen=True)
class Annotations:
    rows: pl.DataFrame  # ROWS
    texts: pl.DataFrame = field(default_factory=TEXT_FIELDS.to_frame)
    passed_over: Counter[str] = field(default_factory=Counter)  # what the file holds that tags no concept
    more: pl.DataFrame = field(default_factory=pl.DataFrame)  # further fields of the same rows, for options to name
    reading: Reading = field(default_factory=lambda: Reading(""))
    options: ReadingOptions | None = None  # the options it was read with, including a known producer's
    tokens: pl.DataFrame = field(default_factory=TOKENS.to_frame)
    has_inner_lists: bool = False  # whether its concepts are in lists within a text's list

    def only(self, is_kept: pl.Series) -> "Annotations":
        """Return the rows that the mask selects, with their further fields."""
        more = self.more.filter(is_kept) if self.more.width else self.more
        return replace(self, rows=self.rows.filter(is_kept), more=more)


def storable(text: str) -> str:
    """Replace lone surrogates, which JSON can spell but UTF-8 cannot store."""
    return text if text.isascii() else text.encode(errors="replace").decode()


TEXT_OF_A_RUN = ("source", "repeat", "text")


def with_differing_concepts(rows: pl.DataFrame, part: str, *kept: str) -> pl.DataFrame:
    """Return a row for each `part` of the texts whose parts do not all have the same concepts."""
    given = rows.group_by(*TEXT_OF_A_RUN, part, maintain_order=True).agg(
        pl.col("concept").unique().sort().str.join("\n"), *(pl.col(name).first() for name in kept)
    )
    return given.filter(pl.col("concept").n_unique().over(TEXT_OF_A_RUN) > 1)


def complete(rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` in the ROWS schema, with nulls for the columns it lacks."""
    present = set(rows.columns)
    return rows.select(
        (pl.col(name) if name in present else pl.lit(None)).cast(dtype).alias(name) for name, dtype in ROWS.items()
    )


def combine(parts: Iterable[Annotations]) -> Annotations:
    """Concatenate the annotations of one source's files."""
    first, *others = parts = list(parts)
    if not others:
        return first
    rows, texts, tokens = (
        pl.concat([getattr(part, name) for part in parts], rechunk=True) for name in ("rows", "texts", "tokens")
    )
    more = pl.DataFrame()
    if any(part.more.width for part in parts):
        padded = (part.more if part.more.width else part.rows.select(pl.col("line").alias("\0")) for part in parts)
        more = pl.concat(padded, how="diagonal").drop("\0", strict=False)
    uses = [*first.reading.uses]
    for part in others:
        uses += [use for use in part.reading.uses if use.role not in {one.role for one in uses}]
    reading = replace(first.reading, uses=tuple(uses))
    passed_over = sum((part.passed_over for part in parts), Counter[str]())
    are_nested = any(part.has_inner_lists for part in parts)
    return Annotations(rows, texts, passed_over, more, reading, tokens=tokens, has_inner_lists=are_nested)


class Collector:
    """Gathers annotations one at a time, checking each value."""

    def __init__(self, label: str) -> None:
        self.label = label
        self._rows: list[tuple[object, ...]] = []
        self._more: dict[str, dict[int, str]] = {}
        self._fields: list[tuple[str, str, str]] = []
        self._passed_over = Counter[str]()
        self._uses: dict[str, dict[str, None]] = {}

    def error(self, message: str, line: int | None = None) -> InputError:
        return located(self.label, line, message)

    def _id(self, value: object, line: int | None) -> str | None:
        if isinstance(value, str) and value.isascii():  # the fast path, which nearly all ids take
            return value.strip() or None
        if isinstance(value, float):
            value = int(value) if value.is_integer() else None if math.isnan(value) else value
        if isinstance(value, bool | dict | list | tuple | set):
            raise self.error(f"{shorten(str(value))} stands where an id belongs; check the format.", line)
        text = "" if value is None else str(value).strip()
        if text != storable(text):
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

    def _offsets(self, span: Span, line: int | None) -> tuple[int, int] | None:
        start, end = self._number(span[0], "offset", line), self._number(span[1], "offset", line)
        if start is None or end is None:
            return None
        if not 0 <= start <= end < 2**53:
            raise self.error(f"the span {start:.0f} to {end:.0f} is impossible; correct it.", line)
        return int(start), int(end)

    def add(
        self,
        text: object,
        concept: object = None,
        score: object = None,
        *,
        spans: Sequence[Span] = (),
        words: object = None,
        label: object = None,
        entity_type: object = None,
        grade: object = None,
        source: object = None,
        reason: str | None = None,
        is_part: bool = False,
        more: Mapping[str, object] | None = None,
        line: int | None = None,
    ) -> None:
        """Add a concept of a text or, without one, mark the text as covered.

        Several `spans` are the fragments of one mention. `reason` says why the row does not count, if it does not.
        """
        text_id = self._id(text, line)
        if text_id is None:
            raise self.error("an annotation names no text; give each one a text id.", line)
        found = [offsets for span in spans if (offsets := self._offsets(span, line))]
        found.sort()
        head = text_id, self._id(concept, line), self._number(score, "score", line)
        tail = (
            ";".join(f"{start}-{end}" for start, end in found) if len(found) > 1 else None,
            storable(words) if isinstance(words, str) and words and found else None,
            self._id(label, line) if isinstance(label, str) else None,
            None if entity_type is None else self._id(entity_type, line),
            None if grade is None else self._number(grade, "grade", line),
            None if source is None else self._id(source, line),
            reason,
            is_part or None,
            line,
        )
        for start, end in found or _NO_SPAN:
            for name, value in more.items() if more else ():
                if value is not None:
                    self._more.setdefault(name, {})[len(self._rows)] = storable(str(value))
            self._rows.append((*head, start, end, *tail))

    def uses(self, role: str, field: str) -> None:
        """Record which of the file's fields a role is read from, where the format leaves that open."""
        self._uses.setdefault(role, {})[field] = None

    def span(self, offset: object, length: object) -> tuple[int, int] | None:
        start, size = (self._number(value, "offset", None) for value in (offset, length))
        return None if start is None or size is None else self._offsets((start, start + size), None)

    def fragments(self, written: object, own: Sequence[Span]) -> Sequence[Span]:
        """Return the fragments that evalgraph's export lists in `written`, or else `own`."""
        return re.findall(r"(\d{1,15})-(\d{1,15})", str(written or "")) or own

    def rank(self, value: object) -> float:
        """Return a stated rank as a sort key. A missing rank sorts last."""
        return self._number(value, "rank", None) or math.inf

    def pass_over(self, what: str, count: int = 1) -> None:
        self._passed_over[what] += count

    @property
    def has_concepts(self) -> bool:
        return any(row[1] for row in self._rows)

    def describe(self, text: object, field: str, value: object) -> None:
        text_id = self._id(text, None)
        if text_id and isinstance(value, str) and value.strip():
            self._fields.append((text_id, field, storable(value)))

    def result(self) -> Annotations:
        rows = pl.DataFrame(self._rows, schema={name: ROWS[name] for name in _COLLECTED}, orient="row")
        more = {storable(name): list(map(cells.get, range(rows.height))) for name, cells in self._more.items()}
        return Annotations(
            complete(rows.with_columns(file=pl.lit(self.label))),
            pl.DataFrame(self._fields, schema=TEXT_FIELDS, orient="row"),
            +self._passed_over,
            pl.DataFrame(more, dict.fromkeys(more, pl.String)),
            Reading("", tuple(Use(role, " and ".join(names), None, False) for role, names in self._uses.items())),
        )
