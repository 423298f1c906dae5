"""From an input to the experts or algorithms that it holds."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import listing, note, plural
from evalgraph.options.reading import JOINER, SOURCE_FIELDS, ReadingOptions
from evalgraph.questions import Answer, Question, QuestionError, ask, ask_again, collecting, offers_sources
from evalgraph.readers.candidates import CANDIDATE, wants_best, with_chosen_candidates
from evalgraph.readers.chats import without_prompts
from evalgraph.readers.classes import with_classes
from evalgraph.readers.entity_types import of_types
from evalgraph.readers.failed_texts import with_failed_texts
from evalgraph.readers.fields import values
from evalgraph.readers.fields.evidence import Evidence
from evalgraph.readers.fields.model import NUMBERINGS, UnfitOptionError
from evalgraph.readers.file_roles import FileRoles, without_field
from evalgraph.readers.files import InputFile, files_in, paths_of, without_oversized
from evalgraph.readers.folders import FolderReader, described
from evalgraph.readers.formats.selection import read_endpoint
from evalgraph.readers.headings import HEADING, with_headings
from evalgraph.readers.inputs import Checksums, checksums, name_of, refuse_too_many_sources
from evalgraph.readers.labelled_cells import ask_about_lone_labels, with_labels_apart
from evalgraph.readers.layouts import PLACEHOLDER, Member, members_by_source, members_of, read_members, with_sheets
from evalgraph.readers.marks import with_marks
from evalgraph.readers.objects import as_file, read_object
from evalgraph.readers.option_use import OptionUse, has_option, without_option
from evalgraph.readers.pieces import piece_of_offsets
from evalgraph.readers.producers import Producer, producer_of
from evalgraph.readers.reruns import Reruns
from evalgraph.readers.row_filters import without_rejections
from evalgraph.readers.rows import UNLINKED, Annotations
from evalgraph.readers.scores import with_higher_better
from evalgraph.readers.splits import ask_about_splits

_Read = tuple[Annotations, set[str]]  # the annotations, and the options that their format supports
_CHECK_THE_FIELDS = "add fewer at once or, if the field names none, give --field source= or --field repeat="


@dataclass(frozen=True)
class NamedAnnotations:
    name: str
    label: str
    annotations: Annotations
    files: Checksums
    paths: tuple[str, ...] = ()
    repeat: str | None = None

    def as_repeat(self, repeat: str) -> "NamedAnnotations":
        return replace(self, name=f"{self.name}#{repeat}", repeat=repeat)


@dataclass(frozen=True)
class SourceFiles:
    """Files that are read together, and what their path says about the sources in them."""

    label: str
    members: list[Member]
    files: list[InputFile]  # all that the path holds within the limits, read or not
    whole: str  # the name of the files as a whole, for their joint checksum
    name: str
    is_renamed: bool
    may_name_sources: bool = True  # False if a path pattern names the source
    repeat: str | None = None
    is_one_text: bool = False

    @property
    def paths(self) -> tuple[str, ...]:
        return paths_of(file for member in self.members for file in member.files)


def _split(whole: NamedAnnotations, renamed: bool) -> list[NamedAnnotations]:
    """Split the annotations into one source for each name in their `source` column."""
    rows = whole.annotations.rows
    names = rows["source"].drop_nulls().unique(maintain_order=True).to_list()
    if renamed and len(names) > 1:
        raise InputError(f"{whole.label}: it holds several sources ({listing(names)}); leave out --name.")
    if renamed or not names:
        return [whole]
    refuse_too_many_sources(len(names), whole.label, _CHECK_THE_FIELDS)
    parts = rows.with_columns(pl.col("source").fill_null(whole.name)).partition_by("source", maintain_order=True)
    return [replace(whole, name=part["source"][0], annotations=replace(whole.annotations, rows=part)) for part in parts]


def _named_by_its_path(whole: NamedAnnotations) -> NamedAnnotations:
    """The path goes before what the files call their source. A field that an option names divides it further."""
    found, reading = whole.annotations, whole.annotations.reading
    is_named = found.options and found.options.fields(SOURCE_FIELDS).get("source")
    if is_named and found.rows["source"].drop_nulls().n_unique() > 1:
        names = whole.name + JOINER + pl.col("source")
    else:  # A written study must not name the field, or it would divide the source after all.
        names = pl.lit(None, pl.String)
        reading = replace(reading, uses=tuple(use for use in reading.uses if use.role != "source" or is_named))
    return replace(whole, annotations=replace(found, rows=found.rows.with_columns(source=names), reading=reading))


def _by_repeat(whole: NamedAnnotations, role: str) -> list[NamedAnnotations]:
    """Split an algorithm's annotations into one source for each value of their `repeat` column."""
    rows, field = whole.annotations.rows, whole.annotations.reading.field("repeat")
    if role == "expert" or rows["repeat"].drop_nulls().n_unique() < 2:
        return [whole]
    if rows["repeat"].has_nulls():
        raise InputError(
            f"{whole.label}: some rows have no {field!r}; fill it in, or give --field repeat= to pool all."
        )
    if not rows.unique(["text", "repeat"])["text"].is_duplicated().any():
        note(f"{whole.label}: no text has two values of {field!r}, so these are parts of one run, and no repeats.")
        return [whole]
    refuse_too_many_sources(rows["repeat"].n_unique(), whole.label, _CHECK_THE_FIELDS)
    parts = rows.partition_by("repeat", maintain_order=True)
    return [
        replace(whole, annotations=replace(whole.annotations, rows=part)).as_repeat(part["repeat"][0]) for part in parts
    ]


def _with_repeats(sources: list[NamedAnnotations], role: str) -> list[NamedAnnotations]:
    """Split all sources by repeat at once, so that too many are refused before the slow resolving of ids starts."""
    found: list[NamedAnnotations] = []
    for one in sources:
        found += _by_repeat(one, role)
        refuse_too_many_sources(len(found), one.label, _CHECK_THE_FIELDS)
    return found


def _name_of_pattern(pattern: str) -> str:
    """Return `bert` for `runs/bert-seed{repeat}.tsv`, or else the name of the folder that the pattern starts in."""
    head, placeholder, *_ = PLACEHOLDER.split(pattern)
    start = Path(head + "_")
    own = (
        re.sub(r"(?i)((^|[-_. ])(seed|run|rep|repeat|s|r))?[-_.= ]*$", "", start.name)
        if placeholder == "repeat"
        else ""
    )
    return own or name_of(start.parent)


def _account_for(annotations: Annotations, label: str, spans_suffice: bool) -> None:
    """Report what the reader passed over, and raise if that leaves no concept."""
    passed_over = {
        what: count for what, count in annotations.passed_over.items() if what != UNLINKED or not spans_suffice
    }
    passed = listing(plural(count, what) for what, count in passed_over.items())
    rows = annotations.rows
    if rows.is_empty() or (passed and not rows["concept"].count() and not (spans_suffice and rows["start"].count())):
        cause = f"it has {passed}" if passed else "it is empty"
        cure = "check the export, or --concept-column"
        if rows["type"].count():
            cure = "check the export or, to score the spans and their types, give --concept-column type"
        if "AnnotatorNotes" in annotations.more.columns:
            cure = "if its notes hold the codes, give --concept-column AnnotatorNotes"
        raise InputError(f"{label}: it tags no concept ({cause}); {cure}.")
    if passed:
        note(f"{label}: passed over {passed}.")


def _ask_about_repeats(found: Annotations) -> None:
    field = found.reading.field("repeat")
    if field and found.rows["repeat"].drop_nulls().n_unique() > 1:
        answers = [Answer.of("yes", field=[f"source={field}", "repeat="]), Answer.of("no: pool them", field="repeat=")]
        ask(f"only an algorithm has repeats. Does `{field}` name several experts?", answers)


def _asking_before_failing(read: Callable[[ReadingOptions], _Read], options: ReadingOptions) -> _Read:
    """Read, and pass the questions on unless an option was unfit. They replace other errors, which they may cause."""
    try:
        with collecting() as asked:
            found = read(options)
    except InputError as error:
        if asked and not isinstance(error, UnfitOptionError):
            raise QuestionError([*asked, *error.questions]) from None
        raise
    ask_again(asked)
    return found


def _as_producer(
    producer: Producer, read: Callable[[ReadingOptions], _Read], given: ReadingOptions, role: str
) -> _Read:
    """Read with the producer's options, dropping each that names a field which this file lacks."""
    options = producer.under(given, role)
    while True:
        try:
            found, obeyed = _asking_before_failing(read, options)
        except UnfitOptionError as error:
            if error.option == "select" or has_option(given, error) or not has_option(options, error):
                raise
            options = without_option(options, error.option, error.value)
        else:
            # Its query leaves texts out on purpose, such as those that an annotator has skipped.
            reading = replace(found.reading, format=producer.name, unselected=())
            return replace(found, options=options, reading=reading), obeyed


def _ask_about_further_texts(found: Annotations, evidence: Evidence) -> None:
    """The study may name its texts by another of a tool's fields, such as a phenopacket's subject."""
    own = found.rows["text"]
    if evidence.texts(own) is False and not evidence.respells_to_texts(own):
        whole = (cells for cells in found.more if cells.dtype == pl.String and not cells.has_nulls())
        fitting = (cells for cells in whole if evidence.texts(cells) and not values.is_scores_or_counts(cells))
        if answers := [Answer.of(values.examples(cells), text_column=cells.name) for cells in fitting]:
            ask(f"its texts ({values.examples(own)}) are not the study's. What names them?", answers, is_about_ids=True)


def _raise(label: str, questions: Sequence[Question]) -> None:
    if questions:
        raise QuestionError([one.about(label) for one in questions])


@dataclass(frozen=True)
class SourceReader:
    role: str
    evidence: Evidence
    option_use: OptionUse
    spans_suffice: bool = False  # whether a source may have mentions and no concept at all
    on_read: Callable[[str, Sequence[Question]], None] = _raise  # gets each label, with the questions about it

    def _members(self, label: str, members: list[Member], options: ReadingOptions, is_one_text: bool = False) -> _Read:
        def read(options: ReadingOptions) -> _Read:
            reader = FolderReader(label, self.evidence, is_one_text)
            return read_members(reader, members, without_field(options, CANDIDATE), self.role)

        if producer := producer_of([member.file for member in members], options, self.role):
            try:
                found, obeyed = _as_producer(producer, read, options, self.role)
                if not (options.text_column or producer.options(self.role).select):
                    _ask_about_further_texts(found, self.evidence)
                return found, obeyed
            except InputError as error:
                if options.input_format or error.questions:
                    raise
                # If one of the user's options does not fit the producer, fall back to reading the file plainly.
                if not (isinstance(error, UnfitOptionError) and has_option(options, error)):
                    raise InputError(
                        f"{error} It is read as {producer.name}, unless --input-format overrules."
                    ) from error
        found, obeyed = read(options)
        # In jq, a mistyped name is null.
        may_be_mistyped = found.reading.format == "jq" and "select" not in (options.select or "")
        if may_be_mistyped and not any(found.rows[name].count() for name in ("concept", "start", "failure")):
            raise InputError(f"{label}: the query of --select gives no concept in any row; check its names.")
        return with_failed_texts(found, [member.file for member in members], self.role), obeyed

    def _object(self, item: object, label: str, options: ReadingOptions) -> _Read:
        if (file := as_file(item, label, options)) is None:
            return read_object(item, label, without_field(options, CANDIDATE), self.role, self.evidence)
        found, obeyed = self._members(label, [Member(replace(file, label=label))], options)
        return replace(found, reading=replace(found.reading, encoding=None)), obeyed | {"input_format"}

    def _endpoint(self, url: str, options: ReadingOptions) -> _Read:
        return described(read_endpoint(url, options.select), "select", options, url), {"select"}

    def _read_and_filtered(
        self, label: str, read: Callable[[ReadingOptions], _Read], may_name_sources: bool, options: ReadingOptions
    ) -> _Read:
        reruns = Reruns(label, options, self.role, may_name_sources)
        found, obeyed = read(for_contents := without_field(reruns.options_for_contents, HEADING))
        _account_for(found, label, self.spans_suffice)
        found = with_headings(
            reruns.chosen(reruns.split(without_prompts(found, options))), options, label, self.evidence
        )
        given = found.options or for_contents
        options = without_field(given, CANDIDATE)
        found = with_labels_apart(found, options, self.evidence)
        found = with_marks(with_classes(found, options.classes, label), options, self.role, label, self.evidence)
        ask_about_lone_labels(found, options, self.evidence)
        found = with_higher_better(without_rejections(found, options, label), options, self.role, wants_best(given))
        found = with_chosen_candidates(found, given, self.role, label)
        if self.role == "expert":
            _ask_about_repeats(found)
        # A field that names several sources, or splits with the same ids, would explain the further answers.
        if not (offers_sources() or ask_about_splits(found, options)):
            reruns.ask(found)
        found = replace(found, more=found.more.drop(NUMBERINGS, strict=False))
        offsets = options.offsets if found.rows["start"].count() else None
        reading = replace(found.reading, offsets=offsets, piece=piece_of_offsets(found), types=options.type)
        return replace(found, rows=of_types(found.rows, options.type, label), reading=reading, options=options), obeyed

    def _read_or_asked(
        self, label: str, read: Callable[[ReadingOptions], _Read], may_name_sources: bool = True
    ) -> Annotations | None:
        """Read one input and report its questions. Return None if they leave its concepts open or stop the read."""
        try:
            with collecting() as asked:
                found = self.option_use.read(
                    label,
                    self.role,
                    partial(_asking_before_failing, partial(self._read_and_filtered, label, read, may_name_sources)),
                )
        except QuestionError as error:
            self.on_read(label, error.questions)
            return None
        self.on_read(label, asked)
        if any(one.is_about_ids and not one.is_only_about_texts for one in asked):
            return None
        return replace(
            found, reading=replace(found.reading, open_questions=tuple(one for one in asked if one.only_for))
        )

    def _sources_of_pattern(self, label: str, name: str | None) -> Iterator[SourceFiles]:
        folder, sources = _name_of_pattern(label), members_by_source(label, self.role, self.option_use.options.encoding)
        if name is not None and len(sources) > 1:
            raise InputError(f"{label}: it holds several sources ({listing(map(str, sources))}); leave out --name.")
        refuse_too_many_sources(sum(map(len, sources.values())), label, "if each file is one text, write {text}")
        for source, repeats in sources.items():
            for repeat, matched in repeats.items():
                own = re.sub(r"\{(expert|algorithm)\}", lambda _: source or "", label).replace("{repeat}", repeat or "")  # noqa: B023
                yield SourceFiles(
                    own,
                    matched.members,
                    without_oversized(matched.files),
                    folder,
                    name or source or folder,
                    is_renamed=name is not None,
                    may_name_sources=not source,
                    repeat=repeat if len(repeats) > 1 else None,
                    is_one_text="{text}" in label,
                )

    def _sources_in(self, path: Path, name: str | None) -> Iterator[SourceFiles]:
        if PLACEHOLDER.search(str(path)) and not path.exists():
            yield from self._sources_of_pattern(str(path), name)
        else:
            files, own_name = files_in(path, self.option_use.options.encoding), name_of(path) if name is None else name
            members = members_of(path, files, self.role)
            yield SourceFiles(str(path), members, without_oversized(files), path.name, own_name, name is not None)

    def _read_files(self, source: SourceFiles) -> Iterator[NamedAnnotations]:
        def read(options: ReadingOptions) -> _Read:
            members = with_sheets(source.members, options, self.evidence, source.is_one_text)
            roles = FileRoles(source.label, members, options, source.may_name_sources)
            found, obeyed = self._members(source.label, roles.members, roles.options_for_contents, source.is_one_text)
            roles.ask_about_strays(found, self.evidence, self.role)
            return roles.applied(found), obeyed | {"input_format"}

        if (found := self._read_or_asked(source.label, read, source.may_name_sources)) is None:
            return
        sums = checksums(source.files, source.whole)
        whole = NamedAnnotations(source.name, source.label, found, sums, source.paths)
        sources = _split(whole if source.may_name_sources else _named_by_its_path(whole), source.is_renamed)
        if source.repeat:
            yield from (one.as_repeat(source.repeat) for one in sources)
        else:
            yield from _with_repeats(sources, self.role)

    def _without_files(self, item: object, name: str | None) -> NamedAnnotations | None:
        if isinstance(item, str):
            label, own_name = item, urlsplit(item).hostname or item
            found = self._read_or_asked(label, partial(self._endpoint, item))
        elif isinstance(item, InputFile):
            label, own_name = item.label, item.name
            found = self._read_or_asked(label, partial(self._members, label, [Member(item)]))
        else:
            label, own_name = f"the {type(item).__name__}" + (f" for {name!r}" if name else ""), ""
            found = self._read_or_asked(label, partial(self._object, item, label))
            if found and name is None and found.rows["source"].has_nulls():
                raise InputError(f"A {type(item).__name__} has no file to be named after; pass name=.")
        return NamedAnnotations(own_name if name is None else name, label, found, ()) if found else None

    def read(self, item: object, name: str | None) -> Iterator[NamedAnnotations]:
        """Yield the sources in one item from `inputs.expand`."""
        if isinstance(item, Path):
            for source in self._sources_in(item, name):
                yield from self._read_files(source)
        elif whole := self._without_files(item, name):
            yield from _with_repeats(_split(whole, renamed=name is not None), self.role)
