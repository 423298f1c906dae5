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
from evalgraph.reading import HEADERS, ROW_NUMBER

SAMPLE_SIZE = 5_000
# Options use these names for virtual fields: the row number, the file name and, in a table with a column per
# concept, the headers and the cells.
ROW, FILE, HEADER, CELL = ROW_NUMBER, "#file", HEADERS, "#cell"
ANY_CONCEPT = "*"  # A set of such columns is named like their headers, with this in the concept's place.
HIDDEN = "#hidden"  # whether a workbook hides the row
EACH = "[]"  # after the name of a field that lists several texts
SEVERAL = "several columns"  # names the scores that come from more than one, which no option can name
# These are no fields of the input. They number the records that each list a text's concepts, and name the tables
# under a header that comes again, by their titles or numbers.
PART, BLOCK = "#part", "#block"
ATTEMPT, RANK = "#attempt", "#rank"  # the fields that have these roles, whatever they are called
MENTION = "#mention"  # numbers the mentions that each list their concepts
NUMBERINGS = (PART, BLOCK, ATTEMPT, RANK, MENTION)


class UnfitOptionError(InputError):
    """An option names a field that this input lacks. Another input of the same command may have it."""

    def __init__(self, message: str, option: str, value: str) -> None:
        super().__init__(message)
        self.option, self.value = option, value


def owners_of(lengths: list[int]) -> pl.Series:
    """Return the index of each item's list, given the lengths of the lists: [2, 1] gives [0, 0, 1]."""
    return pl.Series(np.repeat(np.arange(len(lengths), dtype=np.uint32), lengths))


@dataclass(frozen=True, eq=False)
class Nesting:
    parent: "Nesting | None" = None
    owners: pl.Series | None = None  # for each item, the index of its parent in the level above

    @property
    def chain(self) -> list["Nesting"]:
        """Return the levels from the top down to this one."""
        return [*(self.parent.chain if self.parent else []), self]


@dataclass(frozen=True, eq=False)
class Field:
    name: str  # dotted, or the number of a column without a name
    level: Nesting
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
        """Return the name on the path that most firmly marks the field as the expert's or the algorithm's."""
        return max((*map(parsed, self.path), Name("")), key=lambda name: (name.is_firm, bool(name.side)))

    @property
    def shown(self) -> str:
        return f"column {self.name}" if self.name.isdecimal() and self.path != (self.name,) else shorten(self.name, 60)

    @cached_property
    def sample(self) -> pl.Series:
        return (self.values.drop_nulls() if self.values.has_nulls() else self.values).head(SAMPLE_SIZE)


@dataclass(frozen=True)
class Fields:
    label: str
    format: str
    top: Nesting
    # For each top-level item: `file`, `line`, `text` if the file is about one text, BLOCK, HIDDEN and CALL_COLUMNS.
    origin: pl.DataFrame
    all: list[Field]
    is_table: bool = False
    has_names: bool = True
    delimiter: str | None = None
    sheet: str | None = None
    headers: dict[str, set[str]] = field(default_factory=dict)  # each file's folded column names
    parts: dict[Field, list[Field]] = field(default_factory=dict)  # the columns behind each derived field
    stated: tuple[str, ...] = ()  # the roles for which a query has returned a field of the same name
    of_records: tuple[Field, ...] = ()  # what a query passes on of each record. Only an option gives these a role.
    taken: tuple[str, ...] = ()  # as in `Reading`, like the next two
    class_count: int | None = None
    unselected: tuple[str, ...] = ()
    wrappers: tuple[str, ...] = ()  # the keys that the records stood under
    # Tables only: `first` (the row's first cell), `is_lone` and `is_last`, which serve to detect remark rows.
    margins: pl.DataFrame = field(default_factory=pl.DataFrame)

    @property
    def is_per_text(self) -> bool:
        return "text" in self.origin.columns

    @cached_property
    def file_names(self) -> Field:
        if self.is_per_text:
            return Field(FILE, self.top, self.origin["text"])
        paths = self.origin["file"].unique()
        names = paths.str.extract(r"([^/\\]*?)(?:\.[A-Za-z]\w{0,6})*$")
        return Field(FILE, self.top, self.origin["file"].replace_strict(paths, names, return_dtype=pl.String))

    @cached_property
    def flags(self) -> list[Field]:
        """Return the virtual fields that play no role, but may say which rows count."""
        return [Field(HIDDEN, self.top, self.origin[HIDDEN], ("hidden",))] if HIDDEN in self.origin else []

    def row_numbers(self, below: Nesting, name: str = ROW) -> Field:
        """Return the virtual field of row numbers. In a single JSON value, it numbers the outermost list's items."""
        is_one_value = self.origin.height == 1 and self.origin["line"].has_nulls()
        level = below.chain[:2][-1] if is_one_value else self.top
        count = self.origin.height if level.owners is None else level.owners.len()
        return Field(name, level, pl.int_range(1, count + 1, eager=True).cast(pl.String))

    def error(self, message: str) -> InputError:
        return located(self.label, None, message)

    def refuse_namesakes(self, some: list[Field]) -> None:
        if self.is_table and self.has_names and len({one.path or one.name for one in some}) < len(set(some)):
            name = some[0].path[-1] if some[0].name.isdecimal() else some[0].name
            raise self.error(f"two columns are called {shorten(name)}; rename one, or give its number.")

    def has_fields_below(self, one: Field) -> bool:
        """Return whether the field is the keys of a mapping whose values are records or scores."""
        return one.is_key and any(other.path[:-1] == one.path != other.path for other in self.all)

    @property
    def noun(self) -> str:
        return "column" if self.is_table else "field"

    def describe(self) -> str:
        shown = (
            one.shown if self.has_names else f"{one.name}: {shorten(one.sample[0], 30)}"
            for one in self.all
            if self.has_names or one.sample.len()
        )
        return f"{self.noun}s ({listing(shown, 30) or 'none'})"

    def named(self, choice: str, option: str, written: str | None = None) -> list[Field]:
        """The field that a name, dotted path or number stands for, or all those below a list of that name."""
        parts = tuple(map(fold, choice.split(".")))

        def tries() -> Iterator[list[Field]]:
            exact = [one for one in (*self.all, *self.flags) if one.name == choice]
            # A mapping's keys carry the mapping's name, but the user may mean the fields below them.
            lower = [one for one in self.all if one.path[:-1][: len(parts)] == parts and exact and exact[0].is_key]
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


def deepest_level(fields: list[Field]) -> Nesting:
    return max((one.level for one in fields), key=lambda level: len(level.chain))


class FlatView:
    """A level as flat rows: one for each of its items, and one for each ancestor item that has no children."""

    def __init__(self, fields: Fields, level: Nesting) -> None:
        self.fields, self.levels = fields, level.chain
        places = pl.DataFrame({"0": pl.int_range(fields.origin.height, dtype=pl.UInt32, eager=True)})
        for depth, lower in enumerate(self.levels[1:], 1):
            items = pl.DataFrame({str(depth - 1): lower.owners}).with_row_index(str(depth))
            places = places.join(items, on=str(depth - 1), how="left", maintain_order="left_right")
        self._places = places
        self._is_whole = len(self.levels) == 1

    def __len__(self) -> int:
        return self._places.height

    def places(self, level: Nesting) -> pl.Series:
        return self._places[str(self.levels.index(level))]

    def has(self, field: Field) -> bool:
        return field.level in self.levels

    def joint_level(self, field: Field) -> Nesting:
        """The lowest level that holds both these rows and the field."""
        return next(level for level in reversed(field.level.chain) if level in self.levels)

    def __getitem__(self, field: Field) -> pl.Series:
        return self.joined(field, " ")

    def joined(self, field: Field, joint: str) -> pl.Series:
        """Return the field's value for each row. If the field is in another list, join its items with `joint`."""
        level, values = field.level, field.values
        if self.has(field):
            return values if self._is_whole else values.gather(self.places(level))
        owners, shared = pl.int_range(values.len(), dtype=pl.UInt32, eager=True), self.joint_level(field)
        for lower in reversed(level.chain[len(shared.chain) :]):
            assert lower.owners is not None
            owners = lower.owners.gather(owners)
        items = pl.DataFrame({"owner": owners, "value": values}).drop_nulls()
        joined = items.group_by("owner").agg(pl.col("value").str.join(joint))
        return (
            self.places(shared).to_frame("owner").join(joined, on="owner", how="left", maintain_order="left")["value"]
        )

    def of_top(self, table: pl.DataFrame) -> pl.DataFrame:
        """Return for each row that of a table about the top level's items."""
        return table if self._is_whole else table[self._places["0"]]

    def origin(self, column: str) -> pl.Series:
        return self.of_top(self.fields.origin[column].to_frame()).to_series()

    def only(self, rows: pl.Series) -> "FlatView":
        """Return a view of the rows that a boolean mask or a series of indices selects."""
        view = object.__new__(FlatView)
        view.fields, view.levels, view._is_whole = self.fields, self.levels, False
        view._places = self._places.filter(rows) if rows.dtype == pl.Boolean else self._places[rows]
        return view

    def head(self) -> "FlatView":
        """Return the first SAMPLE_SIZE rows, which are enough to guess roles from."""
        return self if len(self) <= SAMPLE_SIZE else self.only(pl.int_range(SAMPLE_SIZE, eager=True))

    def error(self, message: str, marked: pl.Series) -> InputError:
        return located(self.origin("file").filter(marked)[0], self.origin("line").filter(marked)[0], message)
