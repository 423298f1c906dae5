"""Check that each reading option takes effect. If one fits only some inputs, tell the user which."""

import codecs
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from evalgraph.errors import InputError
from evalgraph.feedback import listing, note
from evalgraph.options.reading import COLUMN_OPTIONS, JOINER, ReadingOptions
from evalgraph.readers.fields.model import UnfitOptionError
from evalgraph.readers.rows import Annotations
from evalgraph.readers.tables.header import fold
from evalgraph.reading import Reading

# Only these options are checked. The others are about ids and types, which every input has.
_CHECKED = (
    *("input_format", "sheet", "encoding", *COLUMN_OPTIONS, "select"),
    *("field", "unused", "keep", "trust", "parent_relation", "lower_is_better", "ranks", "classes", "offsets"),
)
_LACKS = {
    "trust": "it gives no labels beside its ids",
    "lower_is_better": "it has no algorithm's scores",
    "ranks": "it has no ranks in those words",
    "offsets": "it has no spans",
}
_Given = tuple[str, str]  # an option and its value


def _flag(option: str, value: str) -> str:
    return f"--{option.replace('_', '-')}" + ("" if option == "select" or not value else f" {value!r}")


def _is_in(reading: Reading, encoding: str | None) -> bool:
    """Return whether the input was read in this encoding, whatever its byte order and mark."""
    names = (codecs.lookup(one).name.removesuffix("-sig") for one in (reading.encoding, encoding) if one)
    families = [name.removesuffix("-le").removesuffix("-be") for name in names]
    return len(families) == 2 and families[0] == families[1]


def _refusal(label: str, option: str, value: str, reading: Reading) -> str:
    why = _LACKS.get(option, f"it is read as {reading.format}")
    if option == "encoding" and reading.encoding:
        why = f"its bytes are not in that encoding, but fit {reading.encoding}"
    return f"{label}: {_flag(option, value)} does not apply, since {why}; leave it out."


def refuse_unobeyed(options: ReadingOptions, obeyed: set[str], label: str, reading: Reading) -> None:
    """Raise if a given option does not apply. This is for inputs whose files count as one, such as a thesaurus."""
    depends = {"sheet": reading.sheet, "encoding": _is_in(reading, options.encoding)}
    for option, value in _given(options):
        if not depends.get(option, option in obeyed):
            raise InputError(_refusal(label, option, value, reading))


def _given(options: ReadingOptions) -> list[_Given]:
    values = ((option, getattr(options, option)) for option in _CHECKED)
    return [
        (option, one if isinstance(one, str) else "")
        for option, value in values
        if value
        for one in (value if isinstance(value, tuple) else [value])
    ]


def _joins(written: str, first: str) -> bool:
    return JOINER in written and fold(written).startswith(fold(first))


def has_option(options: ReadingOptions, error: UnfitOptionError) -> bool:
    return (error.option, error.value) in _given(options)


def without_option(options: ReadingOptions, option: str, value: str) -> ReadingOptions:
    held = getattr(options, option)
    rest = tuple(one for one in held if one != value) if isinstance(held, tuple) else None
    return replace(options, **{option: rest})  # type: ignore[arg-type]


@dataclass
class OptionUse:
    options: ReadingOptions
    is_shared: bool = False  # the options are for experts and algorithms at once, so a field may be only one side's
    own: frozenset[str] = frozenset()  # the options that were given for this input alone
    obeyed: dict[str, ReadingOptions] = field(default_factory=dict)  # for each input, the options that fitted it
    _applied: dict[_Given, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))  # input → role
    _unfit: dict[_Given, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))  # input → reason

    def with_own(self, own: Mapping[str, Any], added: Mapping[str, Any]) -> "OptionUse":
        """Return a copy with more options, which records their use in the same place.

        An input's `own` must all fit it. What --for has `added` may be for several, and must fit one of them.
        """
        options = replace(self.options, **own).extended(added)
        return replace(self, options=options, own=frozenset(own), is_shared=self.is_shared or bool(added))

    def read(
        self, label: str, role: str, read: Callable[[ReadingOptions], tuple[Annotations, set[str]]]
    ) -> Annotations:
        """Read an input, dropping the options that do not fit it, and record which ones applied."""
        options, first = self.options, None
        if self.is_shared and role == "expert" and options.score_column and "score_column" not in self.own:
            self._unfit["score_column", options.score_column][label] = (
                f"{label}: it is an expert's, so it has no scores."
            )
            options = replace(options, score_column=None)
        while True:
            try:
                found, obeyed = read(options)
                break
            except UnfitOptionError as error:
                if not self.is_shared or error.option in self.own or not has_option(options, error):
                    raise
                first = first or error
                self._unfit[error.option, error.value][label] = str(error)
                options = without_option(options, error.option, error.value)
            except InputError as error:
                if not error.questions:
                    raise first or error from None
                self._fitted(options, label, role)
                raise
        reading, rows = found.reading, found.rows
        has_labels = rows["label"].count() or rows["concept"].head(1_000).str.contains(r"\s[(\[!|–-]").any()
        depends: dict[str, object] = {"sheet": reading.sheet, "encoding": _is_in(reading, options.encoding)}
        depends |= {"trust": options.trust == "id" or has_labels, "ranks": reading.ranks}
        depends |= {"lower_is_better": reading.lower_is_better, "offsets": rows["start"].count()}
        for option, value in _given(options):
            if depends.get(option, option in {*obeyed, "field", "unused", "keep", "classes"}):
                self._applied[option, value][label] = role
            else:
                reason = _refusal(label, option, value, reading)
                if option in self.own:
                    raise InputError(reason)
                self._unfit[option, value][label] = reason
                options = without_option(options, option, value)
        self.obeyed[label] = options
        return found

    def _fitted(self, options: ReadingOptions, label: str, role: str) -> None:
        for given in _given(options):
            self._applied[given][label] = role
        self.obeyed[label] = options

    def settle(self) -> None:
        """Raise for an option that fitted no input, and note one that fitted only some. Call this after all reads."""
        for given, reasons in self._unfit.items():
            # An answer may have joined a further field to the one that the option names.
            joined = (one for one in self._applied if one[0] == given[0] and _joins(one[1], given[1]))
            applied = [label for one in (given, *joined) for label in self._applied[one]]
            if not applied:
                raise InputError([*reasons.values()][-1])
            note(f"{_flag(*given)} applied to {listing(applied)}, and not to {listing(reasons)}.")
