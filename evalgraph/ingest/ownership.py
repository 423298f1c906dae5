"""What a command may replace or remove without asking. Everything else that a user added stays."""

import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from evalgraph.errors import InputError
from evalgraph.feedback import listing as in_a_list
from evalgraph.options.inputs import Input, InputList, is_pipe
from evalgraph.readers.inputs import name_of
from evalgraph.store.catalog import SOURCE_ROLES, Entry
from evalgraph.store.contents import Contents
from evalgraph.store.origins import Origin, mark, marks_of


def _marks(given: object, store: Path | None) -> list[str]:
    if isinstance(given, list) and given and all(isinstance(one, Path) for one in given):
        return _marks(given[0], store)
    if not isinstance(given, Path):
        return [mark(given if isinstance(given, str) else "data from Python")]
    # What comes through a pipe is another input each time.
    return [] if is_pipe(given) else marks_of(given, store)


class Ownership:
    """The origins of a store's entries, while one change is planned."""

    def __init__(self, before: Contents, store: Path | None, listing: InputList | None) -> None:
        self._before, self._store, self._known = before.catalog, store, before.origins
        self._listed_roles = listing.roles if listing else frozenset()
        self._study_file = marks_of(listing.file, store, listing.dataset or "") if listing else []
        self.brought: dict[str, Origin] = {}  # by the path of each entry that this command names

    def _is_own(self, entry: Entry) -> bool:
        """Return whether this study file added the entry earlier, and no flag overrides the inputs of its role now."""
        return entry.role in self._listed_roles and self._known.get(entry.path, Origin()).is_from(self._study_file)

    def _predecessors(self, entry: Entry) -> list[Entry]:
        """Return the entries that this one replaces: any thesaurus, or those of its name with all their repeats."""
        held = self._before.of(entry.role)
        return [
            old
            for old in held
            if entry.role == "thesaurus" or old.is_called(entry.name) or old.is_called(entry.competitor)
        ]

    def _refusal(self, old: Entry, label: str) -> InputError:
        files = self._known[old.path].files or [name for name, _ in old.files]
        held = (
            f"{label}: the store already holds the {old.role} {old.competitor}, from {in_a_list(files, 2) or 'Python'}"
        )
        if old.role == "thesaurus":
            return InputError(f"{held}, which this study file did not add; `remove thesaurus`, or use another store.")
        name = shlex.quote(old.competitor)
        return InputError(
            f"{held}. To keep both, rename this one or `add` it with another --name; to replace it, `add` this one "
            f"with --name {name}, or `remove {name}` first."
        )

    def bring(self, entry: Entry, given: Input, files: Sequence[str], label: str) -> None:
        """Record where an entry comes from, and refuse it if it would displace another input's."""
        origin, earlier = Origin(files, _marks(given.given, self._store)), self._predecessors(entry)
        is_listed = entry.role in self._listed_roles
        # Naming a thesaurus in a command says to replace the store's, as --name does for the others.
        is_asked_for = given.name is not None or (entry.role == "thesaurus" and not is_listed)
        for old in () if is_asked_for or entry.role == "judgements" else earlier:
            known, is_unchanged = (
                self._known.get(old.path),
                bool(old.files) and sorted(old.files) == sorted(entry.files),
            )
            if not (known is None or is_unchanged or known.is_same_input(origin) or self._is_own(old)):
                raise self._refusal(old, label)
        is_own = is_listed and all(map(self._is_own, earlier))
        self.brought[entry.path] = origin._replace(study_file=self._study_file if is_own else ())

    def _is_read_again_as(self, old: Entry, new: Entry, given: Input) -> bool:
        """Return whether both come from the same part of one input, and that input gave the old one its name."""
        known, before, now = self._known.get(old.path), old.reading, new.reading
        if not (known and known.is_same_input(self.brought[new.path])):
            return False
        has_its_name = isinstance(given.given, Path) and old.name == name_of(given.given)
        is_same_part = before.sheet == now.sheet and before.field("concept") == now.field("concept")
        return is_same_part and (has_its_name or bool(before.field("source")))

    def refuse_left_over(self, brought: Sequence[tuple[Entry, Input, str]]) -> None:
        """Raise if an input no longer gives an expert that the store has from it, since that would stay in the gold."""
        names = {entry.name for entry, _, _ in brought}
        others = [old for old in self._before.of("expert") if old.name not in names]
        for new, given, label in brought:
            for old in others if given.name is None and new.role == "expert" else ():
                if self._is_read_again_as(old, new, given):
                    raise InputError(
                        f"{label}: it no longer gives the expert {old.name}, which the store has from it; "
                        f"`remove {shlex.quote(old.name)}` first or, to keep that one, add a copy of the file."
                    )

    def no_longer_listed(self, listed: Iterable[tuple[str, str]]) -> list[Entry]:
        """Return the file's entries whose role and name are not `listed`. Judgements are manual work, so they stay."""
        kept = set(listed)
        entries = self._before.of("thesaurus", "texts", *SOURCE_ROLES)
        return [entry for entry in entries if self._is_own(entry) and (entry.role, entry.name) not in kept]

    def origins(self, entries: Iterable[Entry]) -> dict[str, Origin]:
        known = {**self._known, **self.brought}
        return {entry.path: known[entry.path] for entry in entries if entry.path in known}
