"""The names that entries of a store may have."""

from collections.abc import Iterable

from evalgraph.errors import InputError
from evalgraph.feedback import shorten
from evalgraph.measures.baselines import FREQUENT, NOTHING
from evalgraph.protocol import GOLD_RULES
from evalgraph.readers.inputs import refuse_too_many_sources
from evalgraph.store.catalog import SOURCE_ROLES, Entry

MAX_NAME_LENGTH = 200


def check_name(entry: Entry, label: str, earlier: dict[str, tuple[str, Entry]]) -> None:
    """Raise if the name is invalid, or clashes with the command's `earlier` entries. Then add it to those."""
    name, whole = entry.name, entry.competitor
    if whole.casefold() in (*GOLD_RULES, NOTHING, FREQUENT):
        raise InputError(f"{label}: the name {whole!r} is reserved; rename it, or `add` it with --name.")
    if not name.strip() or len(name) > MAX_NAME_LENGTH or any(c < " " or "\ud800" <= c <= "\udfff" for c in name):
        raise InputError(
            f"{label}: {shorten(name)} cannot be a name; "
            f"use 1 to {MAX_NAME_LENGTH} characters on one line, or give --name."
        )
    for its_label, other in earlier.values():
        if entry.is_called(other.name) or other.is_called(name):
            cure = "rename one, `add` one with --name or, for repeats, write one pattern with {repeat}"
            if (field := entry.reading.field("source")) and its_label != label:
                cure = f"give their folder if they are parts of it, or else --field 'source=#file+{field}'"
            raise InputError(f"{its_label} and {label} would both be called {whole!r}; {cure}.")
    earlier[name] = label, entry
    refuse_too_many_sources(len(earlier))


def refuse_taken_name(held: Iterable[Entry], entry: Entry, label: str) -> None:
    for other in (one for one in held if one.role in (*SOURCE_ROLES, "judgements") and one.role != entry.role):
        if other.is_called(entry.name) or other.is_called(entry.competitor):
            what = "a sheet of judgements" if other.role == "judgements" else f"an {other.role}"
            raise InputError(f"{label}: {other.competitor!r} is already {what}; choose another --name, or remove it.")
