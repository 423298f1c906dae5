"""Read all files of one source with the same field roles, and report the files that do not fit."""

import re
from dataclasses import dataclass, field, replace
from pathlib import PurePath

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import listing, note, plural
from evalgraph.options.reading import ReadingOptions
from evalgraph.questions import ask_again, collecting
from evalgraph.readers.detection import files_by_format
from evalgraph.readers.fields import values
from evalgraph.readers.fields.evidence import Evidence
from evalgraph.readers.fields.extract import read_fields
from evalgraph.readers.fields.model import Fields, UnfitOptionError
from evalgraph.readers.files import encoding_of
from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.names import stem
from evalgraph.readers.row_filters import refuse_unfit_unused, with_given_fields
from evalgraph.readers.rows import Annotations, combine, complete
from evalgraph.readers.shapes.cells import unpacked
from evalgraph.readers.tables.header import fold
from evalgraph.reading import FILE_NAME, Use

_FIXED_ROLES = ("text", "concept", "score", "start", "end", "words", "label", "type", "grade", "source")
_NO_TEXT = re.compile(r"(?i)(read.?me|licen[cs]e|notes?|log|manifest|meta(data)?|config|settings|summary|index|todo)")
_BLANK = re.compile(r"\s*(\[\s*\]|\{\s*\}|null)?\s*")


def described(found: Annotations, format_name: str, options: ReadingOptions, label: str) -> Annotations:
    """Apply --field to a format with fixed roles, and record in the reading each filled role with an example."""
    found = with_given_fields(found, options, label)
    named = {use.role: use for use in found.reading.uses}
    uses = []
    for role in dict.fromkeys([*_FIXED_ROLES, *named]):
        cells = found.rows[role].drop_nulls() if role in found.rows.columns else pl.Series()
        if cells.len() or role in named:
            example = str(cells[0]).removesuffix(".0")[:200] if cells.len() and role != "words" else None
            uses.append(named.get(role, Use(role, None))._replace(example=example))
    used = {fold(name) for use in uses for name in (use.field or use.role).split(" and ")}
    unused = tuple(name for name in found.more.columns if fold(name) not in used)
    found = replace(
        found,
        reading=replace(found.reading, format=found.reading.format or format_name, uses=tuple(uses), unused=unused),
    )
    refuse_unfit_unused(found, options, label)
    return found


def _format_of_all(parts: list[Annotations]) -> str:
    """Name the formats of the parts, such as `csv` or `csv and json`."""
    formats = list(dict.fromkeys(part.reading.format for part in parts))
    if len(formats) == 1 and len(parts) > 1:
        return f"{formats[0]} in {len(parts)} layouts"
    return " and ".join(formats) or "concept-list"


def _covering(files: list[tuple[str, str]]) -> Annotations:
    """Return a row without a concept for each (file, text) pair, so that the text counts as covered."""
    return Annotations(complete(pl.DataFrame(files, {"file": str, "text": str}, orient="row")))


@dataclass(frozen=True)
class FolderReader:
    label: str
    evidence: Evidence
    is_one_text: bool = False  # a path pattern says which text each file is about
    left_out: set[str] = field(default_factory=set)

    def _leave_out(self, files: list[str], why: str, has_texts: bool = False) -> None:
        """Skip the files with a note. Raise instead if one of them may be a text of the study."""
        for file in files:
            name = stem(PurePath(file).name)
            if (is_text := has_texts or self.evidence.texts(pl.Series([name]))) or (
                is_text is None and not _NO_TEXT.fullmatch(name)
            ):
                raise InputError(f"{file} cannot be read with the others, for {why}; write it as they are, or move it.")
        self.left_out.update(files)
        note(f"{self.label}: {listing(files, 5)} {'is' if len(files) == 1 else 'are'} not read, for {why}.")

    def _as_the_paths_say(self, found: Annotations, files: list[FileToRead]) -> Annotations:
        """Replace each file's own text id by the one that the path pattern gives, if it gives one."""
        if not self.is_one_text:
            return found
        texts = {given.file.label: given.own_text for given in files}
        own = found.rows.select("file", "text").unique(maintain_order=True)
        if (several := own.filter(pl.col("file").is_duplicated())).height:
            raise InputError(
                f"{several['file'][0]}: it holds several texts, but the pattern makes it one; leave {{text}} out."
            )
        renamed = {text: texts[file] for file, text in own.iter_rows()}
        rows = found.rows.with_columns(text=pl.col("file").replace_strict(texts, return_dtype=pl.String))
        fields, tokens = (one.with_columns(pl.col("text").replace(renamed)) for one in (found.texts, found.tokens))
        return replace(found, rows=rows, texts=fields, tokens=tokens)

    def _fixed(self, known: Format, files: list[FileToRead]) -> Annotations:
        options = files[0].options
        if known.has_fixed_offsets and options.offsets not in (None, "as-written"):
            message = f"{self.label}: --offsets does not apply, since {known.names[0]} says how they count."
            raise UnfitOptionError(message, "offsets", options.offsets or "")
        if len(files[0].options.concept_column) > 1:
            message = f"{self.label}: {known.names[0]} has one field of concepts; give one --concept-column."
            raise UnfitOptionError(message, "concept_column", files[0].options.concept_column[-1])
        if known.read_together:
            parts = known.read_together(self.label, files)
        else:
            assert known.read
            parts = list(map(known.read, files))
        found = combine(self._as_the_paths_say(part, [one]) for part, one in zip(parts, files, strict=True))
        for role, name in (("concept", options.one_concept_column), ("score", options.score_column)):
            option = f"{role}_column"
            is_missing = option in known.options and found.reading.field(role) is None
            is_missing = is_missing and bool(found.more.width or found.rows["start"].count())
            if is_missing and name:
                held = listing(map(repr, found.more.columns), 30) or "none"
                raise UnfitOptionError(
                    f"{self.label}: --{role}-column {name!r} is not among its fields ({held}).", option, name
                )
        return described(found, known.names[0], options, self.label)

    def _decided(self, fields: Fields, files: list[FileToRead]) -> Annotations:
        given = files[0]
        if not fields.is_per_text and (fields.origin.is_empty() or not any(one.sample.len() for one in fields.all)):
            cause = "it has a header but no rows" if fields.is_table else "it tags no concept (it is empty)"
            raise fields.error(f"{cause}; check that the export finished.")
        fields = unpacked(fields, given.options, self.evidence)
        found = read_fields(fields, given.options, given.role, self.evidence, self.is_one_text)
        concept = found.reading.field("concept") or ""
        lacking = [file for file, names in fields.headers.items() if fold(concept) not in names]
        if 0 < len(lacking) < len(fields.headers):
            raise InputError(
                f"{listing(lacking, 5)}: there is no column {concept!r}, from which the other files' concepts "
                "are read; give all files the same header, or move those that are no annotations."
            )
        return self._as_the_paths_say(found, files)

    def _without_strays(self, found: Annotations) -> Annotations:
        """Leave out the few files of prose among files of ids, since they are notes or logs."""
        cells = found.rows.drop_nulls("concept").group_by("file", maintain_order=True).agg(pl.col("concept").head(20))
        has_ids = cells["concept"].list.eval(pl.element().str.contains(values.LIKE_ID)).list.any()
        is_prose = ~has_ids & cells["concept"].list.eval(pl.element().str.contains(" ")).list.any()
        if not 0 < 3 * (~has_ids).sum() <= cells.height:
            return found
        strays = [
            file for file, cell in cells.filter(is_prose).iter_rows() if not self.evidence.concepts(pl.Series(cell))
        ]
        if not strays:
            return found
        self._leave_out(strays, "holding no ids as the other files do")
        return found.only(~found.rows["file"].is_in(strays))

    def _if_alike(self, fields: Fields, files: list[FileToRead], main: Annotations) -> list[Annotations]:
        """Read files of another layout if they hold the same kind of concept as `main`, or else leave them out."""
        labels = fields.origin["file"].unique(maintain_order=True).to_list()
        try:
            with collecting() as asked:
                found = self._decided(fields, files)
            ours, theirs = (one.rows["concept"].drop_nulls().head(2_000) for one in (found, main))
            if (
                ours.is_empty()
                or values.are_one_vocabulary(ours, theirs)
                or ours.is_in(theirs.implode()).any()
                or self.evidence.concepts(ours)
            ):
                ask_again(asked)
                return [found]
        except InputError:
            pass  # the message of `_leave_out` is more useful than this error
        why = f"not fitting the other {plural(main.rows['file'].n_unique(), 'file')}"
        self._leave_out(labels, why, has_texts=fields.is_table and bool(self.evidence.texts(fields.all[0].sample)))
        return []

    def read(self, files: list[FileToRead]) -> tuple[Annotations, set[str]]:
        """Return the annotations, and the names of the options that the files' formats support."""
        by_format = files_by_format([one for one in files if not (one.text and _BLANK.fullmatch(one.file.head))])
        parts = [self._fixed(known, alike) for known, alike in by_format.items() if not known.fields]
        layouts = [
            (fields, alike)
            for known, alike in by_format.items()
            if known.fields
            for fields in known.fields(self.label if len(files) > 1 else files[0].file.label, alike)
            if not fields.is_per_text or fields.origin.height
        ]
        layouts.sort(key=lambda layout: -layout[0].origin["file"].n_unique())
        for fields, alike in layouts:
            is_main = not parts or (
                len(parts) == 1 and fields is layouts[0][0] and len(alike) > parts[0].rows["file"].n_unique()
            )
            if is_main:
                found = self._decided(fields, alike)
                parts.insert(0, self._without_strays(found) if len(alike) > 2 else found)
            else:
                parts += self._if_alike(fields, alike, parts[0])
        read = {file for part in parts for file in part.rows["file"].unique()} | self.left_out
        named_by_file = not parts or parts[0].reading.field("text") in (None, FILE_NAME) or self.is_one_text
        if not named_by_file and len(read) < len(files):  # A column may only repeat each file's name.
            texts = {one.file.label: one.text for one in files}
            named_by_file = all(
                texts.get(file) == text for file, text in parts[0].rows.select("file", "text").unique().rows()
            )
        empty = [
            (one.file.label, one.text) for one in files if one.text and one.file.label not in read and named_by_file
        ]
        whole = combine([*parts, _covering(empty)] if empty or not parts else parts)
        encoding = encoding_of(given.file for given in files)
        reading = replace(whole.reading, format=_format_of_all(parts), encoding=encoding)
        return replace(whole, reading=reading), {name for known in by_format for name in known.options}
