"""How an input was read. It is decided once, printed, kept with the source, and shown in the report."""

import json
import shlex
from collections.abc import Collection
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, NamedTuple, Self

import polars as pl

from evalgraph.feedback import shorten
from evalgraph.options.reading import REPEATABLE_FIELDS
from evalgraph.questions import Answer, Need, Question

# What is read. A row without a concept says that the source looked at the text, and with a span it is an unlinked
# mention.
ROWS = pl.Schema(
    {
        "text": pl.String,
        "concept": pl.String,  # the cell as written
        "score": pl.Float64,
        "start": pl.Int64,  # in characters, from 0
        "end": pl.Int64,
        "fragments": pl.String,  # of a discontinuous mention, as `0-4;9-12`. It has a row for each.
        "is_part": pl.Boolean,  # of a composite mention, which stands for it
        "words": pl.String,
        "label": pl.String,
        "type": pl.String,
        "grade": pl.Float64,
        "repeat": pl.String,
        "source": pl.String,  # only where the input names the expert or algorithm
        "reason": pl.String,  # why the row says no: `negated`, `rejected`, `grade 0`, `other relation` or `not kept`
        "rejected": pl.String,  # the concept of such a row
        "file": pl.String,
        "line": pl.Int64,
        "seconds": pl.Float64,  # that the annotator took for the row's text
        "failure": pl.String,  # why it gave no answer for the row's text
    }
)
# Few sources say how each call went, so a store keeps these columns only where they are filled.
CALL_COLUMNS = ("seconds", "failure")

# What is known of the texts themselves: `title`, `body` or any other field.
TEXT_FIELDS = pl.Schema({"text": pl.String, "field": pl.String, "value": pl.String})
# What is read of a file with a line for each token, in the file's order.
TOKENS = pl.Schema(
    {
        "text": pl.String,
        "is_named": pl.Boolean,  # False where the text's id is only its number
        "token": pl.String,
        "start": pl.Int64,
        "file": pl.String,
        "line": pl.Int64,
    }
)


def bodies_of(tokens: pl.DataFrame) -> pl.DataFrame:
    """Return the TEXT_FIELDS that put each of the TOKENS at its offset."""
    width = (pl.col("start").shift(-1) - pl.col("start")).fill_null(0).clip(0)
    padded = tokens.with_columns(pl.col("token").str.pad_end(width.over("text")))
    bodies = padded.group_by("text", maintain_order=True).agg(value=pl.col("token").str.join(""))
    return bodies.select("text", field=pl.lit("body"), value="value")


FILE_NAME, ROW_NUMBER = "the file's name", "#"
HEADERS = "#header"  # of a table with a column for each concept or text
EVERY_ROW, FILLED_ROW = "#every-row", "#filled-row"  # the row's number, with and without the empty rows
ROW_NUMBERS = (ROW_NUMBER, EVERY_ROW, FILLED_ROW)
_COLUMN_OPTIONS = {"text": "text_column", "concept": "concept_column", "score": "score_column"}
# A text's own words are no example to print: they are long, and a report may have to leave them out.
_WORDED = ("title", "body", "words")


class Use(NamedTuple):
    role: str
    field: str | None  # None where the format itself says where the role stands
    example: str | None = None
    is_option: bool = True  # whether an option can name the field, as none can a file's name


@dataclass(frozen=True)
class Reading:
    format: str
    uses: tuple[Use, ...] = ()
    unused: tuple[str, ...] = ()
    encoding: str | None = None  # None where the input is no text
    sheet: str | None = None
    keep: tuple[str, ...] = ()
    taken: tuple[str, ...] = ()  # what was taken for the only sensible reading, in words
    respelt: tuple[str, ...] = ()  # likewise for ids, which are resolved anew when the study changes
    misfit: str | None = None  # where its tokens differ from the gold's, so that it cannot be scored
    lower_is_better: bool = False  # The scores are the file's, negated.
    ranks: tuple[str, ...] = ()  # as --ranks says
    filled_down: tuple[str, ...] = ()  # as --fill-down says
    offsets: str | None = None  # as --offsets says
    piece: str | None = None  # a field such as `sentence`, in each of whose values its offsets seem to start again
    open_questions: tuple[Question, ...] = ()  # those that only some figures need an answer to
    unasked: tuple[str, ...] = ()  # a thesaurus's unused columns that become a question once a source has their values
    class_count: int | None = None  # the length of its vectors, if their positions are the concepts
    class_header: str | None = None  # the first line of --classes, if it was taken for a header
    unselected: tuple[str, ...] = ()  # some of the input's texts for which its query gives no row
    types: tuple[str, ...] = ()  # as --type says
    may_be_floats: bool = False  # its ids have passed through a program that may write 17 as 17.0
    is_complete: bool = False  # as gold, it says of a text that it leaves out that it has no concept
    version: str | None = None  # a thesaurus's own
    parent_relations: tuple[str, ...] = ()
    # These two are about an input that an earlier release read.
    doubts: tuple[str, ...] = ()  # what it noticed, and did not ask about
    lacks: tuple[str, ...] = ()  # what it did not keep: `grades`, `whole mentions` or `part_of links or namespaces`

    def field(self, role: str) -> str | None:
        return next((use.field for use in self.uses if use.role == role), None)

    def using(self, use: Use, *remarks: str) -> Self:
        """Return the reading with a further field read. One without a role is only no longer unused."""
        is_new = bool(use.role) and all(use.role != one.role for one in self.uses)
        unused = tuple(name for name in self.unused if name != use.field)
        return replace(self, uses=self.uses + (use,) * is_new, unused=unused, taken=self.taken + remarks)

    @property
    def remarks(self) -> tuple[str, ...]:
        return *self.taken, *self.respelt

    def questions_for(self, needs: Collection[Need]) -> list[Question]:
        return [one for one in self.open_questions if one.only_for in needs]

    @property
    def layout(self) -> object:
        """Equal for inputs that were read alike."""
        return self.format, self.encoding, self.sheet, tuple(use[:2] for use in self.uses), self.keep, self.remarks

    def in_words(self) -> str:
        """Such as `csv: text = doc_id ('n1'), concept = code ('A10')`."""
        details = [f"sheet {self.sheet!r}"] * bool(self.sheet) + [f"version {self.version}"] * bool(self.version)
        details += [f"in {self.encoding}, not UTF-8"] * (self.encoding not in (None, "utf-8"))
        parts = [
            " = ".join(filter(None, (role, field)))
            + (f" ({shorten(example, 60)})" if example and role not in _WORDED else "")
            for role, field, example, _ in self.uses
        ]
        parts += (f"filling down {name}" for name in self.filled_down if name)
        parts += (f"keeping {rule}" for rule in self.keep)
        parts += (f"following {relation}" for relation in self.parent_relations)
        head = self.format + f" ({'; '.join(details)})" * bool(details)
        return "; ".join([": ".join(filter(None, (head, ", ".join(parts)))), *self.remarks])

    def keywords(self, with_unused: bool = False) -> dict[str, Any]:
        """The options that spell this reading out. `with_unused` also leaves no field for a guess to take."""
        # One field that holds both offsets is named as the start.
        uses = [(use.role.replace("span", "start"), use.field) for use in self.uses if use.field and use.is_option]
        named = dict(uses)
        uses = [
            (role, field) for role, field in dict.fromkeys(uses) if role in REPEATABLE_FIELDS or named[role] == field
        ]
        # A score in each line's last cell is taken from columns that have no role by themselves.
        needs_unused = any(use.role == "score" and not use.is_option for use in self.uses)
        concepts = [use.field for use in self.uses if use.role == "concept" and use.field and use.is_option]
        # To call such a field unused would answer an open question.
        in_doubt = {value for one in self.open_questions for answer in one.answers for _, value in answer.settings}
        unused = [name for name in self.unused if name not in in_doubt and name not in self.unasked]
        keywords: dict[str, Any] = {
            "input_format": self.format,
            "encoding": None if self.encoding == "utf-8" else self.encoding,
            "sheet": self.sheet,
            **{option: named.get(role) for role, option in _COLUMN_OPTIONS.items()},
            "concept_column": concepts[0] if len(concepts) == 1 else concepts,
            "field": [f"{role}={field}" for role, field in uses if role not in _COLUMN_OPTIONS],
            "unused": unused if with_unused and not needs_unused else None,
            "lower_is_better": self.lower_is_better,
            "ranks": list(self.ranks),
            "fill_down": list(self.filled_down),
            "offsets": self.offsets,
            "keep": list(self.keep),
            "parent_relation": list(self.parent_relations),
        }
        return {name: value for name, value in keywords.items() if value}

    def flags(self) -> str:
        return shlex.join(Answer.of("", **self.keywords()).flags)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def of_json(cls, written: str) -> Self:
        given = json.loads(written)
        values: dict[str, Any] = {one.name: given[one.name] for one in fields(cls) if one.name in given}
        values["uses"] = [Use(*use) for use in values["uses"]]
        values["open_questions"] = list(map(Question.of_json, values.get("open_questions", ())))
        return cls(**{name: tuple(one) if isinstance(one, list) else one for name, one in values.items()})  # type: ignore[arg-type]


NOT_READ = Reading("")
