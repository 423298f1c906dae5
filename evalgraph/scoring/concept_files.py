"""The concepts in the files of --roll-up and --exclude, as the study's own IRIs."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import note, plural, quietly, shorten
from evalgraph.ids.resolve import OUTSIDE, resolve_written
from evalgraph.protocol import Protocol
from evalgraph.store.catalog import SOURCE_ROLES
from evalgraph.store.study import Study


def _used(study: Study) -> pl.DataFrame:
    return pl.concat(study.table(one, "ids") for one in study.catalog.of(*SOURCE_ROLES)).drop_nulls("concept")


def _matched(study: Study, written: pl.Series, option: str) -> pl.DataFrame:
    """Return each `cell` with its `concept`, and whether the thesaurus or a source has that (`is_found`).

    A source may have been read under --fold or --strip-prefix, so an id also means what it means there.
    """
    used = _used(study)
    ids = resolve_written(study.thesaurus, written, option).drop_nulls("concept")
    is_known = ~pl.col("status").is_in(OUTSIDE) & (study.thesaurus is not None)
    ids = ids.with_columns(is_found=is_known | pl.col("concept").is_in(used["concept"].implode()))
    as_used = used.select("written", as_used="concept").unique("written", keep="first")
    return ids.join(as_used, on="written", how="left", maintain_order="left").select(
        "cell",
        concept=pl.when("is_found").then("concept").otherwise(pl.coalesce("as_used", "concept")),
        is_found=pl.col("is_found") | pl.col("as_used").is_not_null(),
    )


def _found(study: Study, written: pl.Series, option: str) -> pl.DataFrame:
    ids, where = _matched(study, written, option), "the thesaurus or " * bool(study.thesaurus) + "the sources"
    if not ids["is_found"].any():
        raise InputError(f"No concept of {option} is in {where} (it has {shorten(written[0])}); check the file.")
    if study.thesaurus and (strays := ids.filter(~pl.col("is_found"))["cell"]).len():
        note(f"{option} has {plural(strays.len(), 'id')} that the thesaurus lacks, such as {shorten(strays[0])}.")
    return ids.drop("is_found")


def _targets(study: Study, written: pl.Series) -> pl.DataFrame:
    """Targets from another scheme stand for themselves, even where one of them looks like a code of the thesaurus."""
    ids = _matched(study, written, "--roll-up")
    if study.thesaurus and 2 * ids["is_found"].sum() <= ids.height:
        ids = resolve_written(None, written, "--roll-up").drop_nulls("concept")
    return ids.select(written="cell", target="concept")


@dataclass(frozen=True)
class _Knowledge:
    study: Study

    def count_labels(self, pairs: pl.DataFrame) -> int:
        words, own = (resolve_written(self.study.thesaurus, pairs[name], "The list") for name in ("words", "id"))
        found = pairs.join(words.filter(status="label"), left_on="words", right_on="cell")
        return found.join(own, left_on=["id", "concept"], right_on=["cell", "concept"]).height

    def is_concept(self, cell: str, must_be_used: bool) -> bool:
        if must_be_used:
            return cell in _used(self.study)["written"]
        return _matched(self.study, pl.Series([cell]), "The list")["is_found"].any()


def _read(study: Study, given: object, option: str) -> pl.DataFrame:
    from evalgraph.readers.concept_tables import read_concept_table

    table = read_concept_table(given, option, _Knowledge(study))
    rows = table.rename({"concept": "cell"}).join(_found(study, table["concept"], option), on="cell").drop("cell")
    if "target" in rows.columns:
        targets = _targets(study, rows["target"].drop_nulls())
        rows = rows.rename({"target": "written"}).join(targets, on="written").select("concept", "target")
        sources, targets_left = (
            plural(rows["concept"].n_unique(), "concept"),
            plural(rows["target"].n_unique(), "target"),
        )
        note(f"Read {option} as a crosswalk of {sources} to {targets_left}.")
    return rows.unique().sort(pl.all())


@dataclass(frozen=True)
class ConceptFiles:
    """Each table has a `concept` column of IRIs."""

    roll_up: pl.DataFrame | None = None  # A crosswalk also has `target`.
    exclude: pl.DataFrame | None = None

    @property
    def moved(self) -> pl.DataFrame | None:
        """The rows of a crosswalk that map a concept to another."""
        rows = self.roll_up
        return rows.filter(pl.col("concept") != pl.col("target")) if rows is not None and rows.width > 1 else None

    @property
    def targets(self) -> list[str]:
        return [] if (moved := self.moved) is None else moved["target"].unique().to_list()

    @classmethod
    def of(cls, study: Study, protocol: Protocol) -> Self:
        has_file = protocol.roll_up is not None and not protocol.depth
        roll_up = _read(study, protocol.roll_up, "--roll-up") if has_file else None
        exclude = None if protocol.exclude is None else _read(study, protocol.exclude, "--exclude")
        if exclude is not None and exclude.width > 1:
            raise InputError("--exclude takes one column of concepts, and this has two; keep the one that is meant.")
        return cls(roll_up, exclude)


def targets_of(study: Study, protocol: Protocol) -> list[str]:
    """Return the crosswalk's targets before scoring, which says what there is to say about the file."""
    if protocol.roll_up is None or protocol.depth:
        return []
    try:
        with quietly():
            return ConceptFiles(_read(study, protocol.roll_up, "--roll-up")).targets
    except InputError:
        return []
