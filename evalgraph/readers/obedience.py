"""An option is obeyed or refused. One that fits only some of a command's inputs says to which it applied."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from evalgraph.errors import InputError
from evalgraph.feedback import listing, note, warn
from evalgraph.options.reading import COLUMN_OPTIONS, ReadingOptions
from evalgraph.readers.fields.model import UnfitOptionError
from evalgraph.readers.rows import Annotations
from evalgraph.reading import Reading

# The other options are about ids and types, which every input has.
_CHECKED = (
    *("input_format", "sheet", "encoding", *COLUMN_OPTIONS, "select"),
    *("field", "unused", "keep", "trust", "parent_relation"),
)
_Given = tuple[str, str]  # an option and its value


def _flag(option: str, value: str) -> str:
    return f"--{option.replace('_', '-')}" + ("" if option == "select" else f" {value!r}")


def refuse_unobeyed(options: ReadingOptions, obeyed: set[str], label: str, reading: Reading) -> None:
    """For a thesaurus or texts, where all files count as one input."""
    obeyed = obeyed - {"sheet"} | {option for option in ("sheet", "encoding") if getattr(reading, option)}
    for option, value in _given(options):
        if option not in obeyed:
            raise InputError(
                f"{label}: {_flag(option, value)} does not apply, since it is read as {reading.format}; leave it out."
            )


def _given(options: ReadingOptions) -> list[_Given]:
    values = ((option, getattr(options, option)) for option in _CHECKED)
    return [
        (option, one) for option, value in values if value for one in ([value] if isinstance(value, str) else value)
    ]


def _without(options: ReadingOptions, option: str, value: str) -> ReadingOptions:
    held = getattr(options, option)
    rest = tuple(one for one in held if one != value) if isinstance(held, tuple) else None
    return replace(options, **{option: rest})  # type: ignore[arg-type]


@dataclass
class Obedience:
    options: ReadingOptions
    is_shared: bool = False  # the options are for experts and algorithms at once, so a field may be only one side's
    own: frozenset[str] = frozenset()  # those of the options that were given for this input alone
    obeyed: dict[str, ReadingOptions] = field(default_factory=dict)  # for each input, the options that fitted it
    _applied: dict[_Given, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))  # each input's role
    _unfit: dict[_Given, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))  # each input's reason
    _lacking: dict[_Given, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))  # each input's role

    def with_own(self, options: Mapping[str, Any]) -> "Obedience":
        """For an input that has further options. It keeps the same books."""
        return replace(self, options=replace(self.options, **options), own=frozenset(options))

    def read(
        self, label: str, role: str, read: Callable[[ReadingOptions], tuple[Annotations, set[str]]]
    ) -> Annotations:
        """Read an input under as many of the options as fit it."""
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
                if not self.is_shared or error.option in self.own:
                    raise
                first = first or error
                self._unfit[error.option, error.value][label] = str(error)
                self._lacking[error.option, error.value][label] = role
                options = _without(options, error.option, error.value)
            except InputError as error:
                raise first or error from None
        reading, rows = found.reading, found.rows
        has_labels = rows["label"].count() or rows["concept"].head(1_000).str.contains(r"\s[(\[!|–-]").any()
        depends = {"sheet": reading.sheet, "encoding": reading.encoding, "trust": options.trust == "id" or has_labels}
        for option, value in _given(options):
            if depends.get(option, option in {*obeyed, "field", "unused", "keep"}):
                self._applied[option, value][label] = role
            else:
                why = "it gives no labels beside its ids" if option == "trust" else f"it is read as {reading.format}"
                reason = f"{label}: {_flag(option, value)} does not apply, since {why}; leave it out."
                if option in self.own:
                    raise InputError(reason)
                self._unfit[option, value][label] = reason
                options = _without(options, option, value)
        self.obeyed[label] = options
        return found

    def all_fitted(self, label: str, role: str) -> None:
        """Enter an input that was read before under these same options."""
        for given in _given(self.options):
            self._applied[given][label] = role
        self.obeyed[label] = self.options

    def settle(self) -> None:
        """Once every input is read."""
        for given, reasons in self._unfit.items():
            applied = self._applied[given]
            if not applied:
                raise InputError([*reasons.values()][-1])
            message = f"{_flag(*given)} applied to {listing(applied)}, and not to {listing(reasons)}"
            # Another field stands in, and that may be the truth.
            is_risky = given[0] == "concept_column" and set(self._lacking[given].values()) & set(applied.values())
            if is_risky:
                warn(f"{message}, whose concepts are read from another field; add those one at a time to name it.")
            else:
                note(f"{message}.")
