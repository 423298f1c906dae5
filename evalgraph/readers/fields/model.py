"""An input as named fields. A table has one level of them, and each list in a record adds a level below."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from evalgraph.errors import InputError, located
from evalgraph.feedback import listing, shorten
from evalgraph.readers.fields.names import Name, parsed
from evalgraph.readers.tables.header import fold

SAMPLE_SIZE = 5_000


class UnfitOptionError(InputError):
    """An option names a field that this input lacks. Another input of the same command may have it."""

    def __init__(self, message: str, option: str, value: str) -> None:
        super().__init__(message)
        self.option, self.value = option, value


def owners_of(lengths: list[int]) -> pl.Series:
    """For each item of lists of these lengths, the place of its list."""
    return pl.Series(np.repeat(np.arange(len(lengths), dtype=np.uint32), lengths))


@dataclass(frozen=True, eq=False)
class Level:
    parent: "Level | None" = None
    owners: pl.Series | None = None  # for each item, its place in the parent level

    @property
    def chain(self) -> list["Level"]:
        """From the top down to this level."""
        return [*(self.parent.chain if self.parent else []), self]


@dataclass(frozen=True, eq=False)
class Field:
    name: str  # dotted, or the number of a column without a name
    level: Level
    values: pl.Series  # strings, one for each item of the level
    path: tuple[str, ...] = ()  # the folded names that lead to it; none where it has no name
    is_key: bool = False  # the keys of a mapping, or the plain items of a list
    holds_floats: bool = False
    fault: str | None = None  # why its values cannot be ids

    @property
    def last(self) -> Name:
        return parsed(self.path[-1] if self.path else "")

    @property
    def side(self) -> Name:
        """The name on its path that says the most about whose field it is."""
        return max((*map(parsed, self.path), Name("")), key=lambda name: (name.is_firm, bool(name.side)))

    @property
    def shown(self) -> str:
        return f"column {self.name}" if self.name.isdecimal() and not self.path else shorten(self.name, 60)

    @cached_property
    def sample(self) -> pl.Series:
        return self.values.drop_nulls().head(SAMPLE_SIZE)


@dataclass(frozen=True)
class Fields:
    label: str
    format: str
    top: Level
    origin: pl.DataFrame  # for each item of the top level: `file`, `line`, and `text` if the file is about one text
    all: list[Field]
    is_table: bool = False
    has_names: bool = True
    delimiter: str | None = None
    sheet: str | None = None
    headers: dict[str, set[str]] = field(default_factory=dict)  # each file's folded column names
    parts: frozenset[Field] = frozenset()  # numbered columns, which are read together as a further field
    wrappers: tuple[str, ...] = ()  # the keys that the records stood under
    # For a table: `first` (each row's first cell), `is_lone` and `is_last`, by which remarks are told.
    margins: pl.DataFrame = field(default_factory=pl.DataFrame)

    @property
    def is_per_text(self) -> bool:
        return "text" in self.origin.columns

    def error(self, message: str) -> InputError:
        return located(self.label, None, message)

    def describe(self) -> str:
        noun = "columns" if self.is_table else "fields"
        shown = (
            one.shown if self.has_names else f"{one.name}: {shorten(one.sample[0], 30)}"
            for one in self.all
            if self.has_names or one.sample.len()
        )
        return f"{noun} ({listing(shown, 30) or 'none'})"

    def named(self, choice: str, option: str, written: str | None = None) -> list[Field]:
        """The field that a name, dotted path or number stands for, or all those below a list of that name."""
        parts = tuple(map(fold, choice.split(".")))

        def tries() -> Iterator[list[Field]]:
            exact = [one for one in self.all if one.name == choice]
            # The keys of a mapping have its name, which may be meant for the fields below them.
            lower = [one for one in self.all if one.path[:-1] == parts and exact and exact[0].is_key]
            yield exact + lower
            yield [one for one in self.all if one.path and fold(one.name) == fold(choice) != ""]
            if choice.isdecimal() and 1 <= int(choice) <= len(self.all):
                yield [self.all[int(choice) - 1]]
            yield [one for one in self.all if one.path[: len(parts)] == parts]
            # A path may leave out the keys that it lies under, or name the wrapper that was taken off.
            for wanted in (parts, parts[1:]) if not self.is_table else ():
                yield [
                    one
                    for one in self.all
                    if wanted and any(one.path[at : at + len(wanted)] == wanted for at in range(len(one.path)))
                    if wanted is parts or parts[0] in self.wrappers
                ]

        found = next(filter(None, tries()), None)
        if found is None:
            flag, value = f"--{option.replace('_', '-')}", written or choice
            message = str(self.error(f"{flag} {value!r} is not among its {self.describe()}."))
            raise UnfitOptionError(message, option, value)
        return found


class View:
    """A row for each item of a level, and one for each item above that has none below it."""

    def __init__(self, fields: Fields, level: Level) -> None:
        self.fields, self.levels = fields, level.chain
        places = pl.DataFrame({"0": pl.int_range(fields.origin.height, dtype=pl.UInt32, eager=True)})
        for depth, lower in enumerate(self.levels[1:], 1):
            items = pl.DataFrame({str(depth - 1): lower.owners}).with_row_index(str(depth))
            places = places.join(items, on=str(depth - 1), how="left", maintain_order="left_right")
        self._places = places
        self._is_whole = len(self.levels) == 1

    def __len__(self) -> int:
        return self._places.height

    def places(self, level: Level) -> pl.Series:
        return self._places[str(self.levels.index(level))]

    def has(self, field: Field) -> bool:
        return field.level in self.levels

    def __getitem__(self, field: Field) -> pl.Series:
        """A field of a list one level further down has its items joined."""
        level, values = field.level, field.values
        if not self.has(field):
            assert level.parent
            items = pl.DataFrame({"owner": level.owners, "value": values}).drop_nulls()
            joined = items.group_by("owner").agg(pl.col("value").str.join(" "))
            places = self.places(level.parent).to_frame("owner")
            return places.join(joined, on="owner", how="left", maintain_order="left")["value"]
        return values if self._is_whole else values.gather(self.places(level))

    def origin(self, column: str) -> pl.Series:
        values = self.fields.origin[column]
        return values if self._is_whole else values.gather(self._places["0"])

    def only(self, rows: pl.Series) -> "View":
        """The rows that a mask marks, or that a list of positions names."""
        view = object.__new__(View)
        view.fields, view.levels, view._is_whole = self.fields, self.levels, False
        view._places = self._places.filter(rows) if rows.dtype == pl.Boolean else self._places[rows]
        return view

    def head(self) -> "View":
        """Enough rows to judge by."""
        return self if len(self) <= SAMPLE_SIZE else self.only(pl.int_range(SAMPLE_SIZE, eager=True))

    def error(self, message: str, marked: pl.Series) -> InputError:
        return located(self.origin("file").filter(marked)[0], self.origin("line").filter(marked)[0], message)
