"""A text that is answered more than once: in two files, in two records, under a second header, or in a rerun.

Pooling those answers would score what no run gave, so it is a question.
"""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import listing, plural, shorten
from evalgraph.options.reading import SOURCE_FIELDS, ReadingOptions, Rule
from evalgraph.questions import Answer, ask, offered
from evalgraph.readers.answer_lists import is_named_as_answers
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.model import ATTEMPT, BLOCK, FILE, NUMBERINGS, PART, UnfitOptionError
from evalgraph.readers.file_roles import names_of, roles_of, without_field
from evalgraph.readers.names import stem
from evalgraph.readers.paths import LAST_STEPS, are_paths
from evalgraph.readers.rounds import look_like_reruns, rounds_of, rounds_within_texts
from evalgraph.readers.rows import TEXT_OF_A_RUN, Annotations, with_differing_concepts
from evalgraph.readers.splits import answers_about_other_texts
from evalgraph.readers.tables.header import fold
from evalgraph.readers.tables.numbers import as_numbers
from evalgraph.reading import Use

ANSWER = "#answer"  # For --keep, its value is one of _CHOICES. For --field, it is the round.
_CHOICES = ("last", "first", "all")
# A program that writes one result in pieces may scatter a text's rows over all of them.
_PIECE = re.compile(r"(?i)(.*[^a-z])?(?:(part|page|shard)[-_ =]?\d+(-[-\da-f]+|-of-\d+)?|\d+-of-\d+)")


def _in_natural_order(labels: pl.Series) -> list[str]:
    """Sort the files so that `b2` comes before `b10`."""
    return sorted(labels.drop_nulls().unique(), key=lambda label: re.sub(r"\d+", lambda n: n[0].zfill(20), label))


def _attempts(found: Annotations) -> pl.Series | None:
    """Return the order of a field such as `attempt`, if a text has several."""
    fields = found.more.select(ATTEMPT) if ATTEMPT in found.more.columns else found.more
    for cells in (one for one in fields if names.is_attempt(one.name) and one.dtype == pl.String):
        if values.is_numbers(cells) and values.varies_within(found.rows["text"], cells):
            return as_numbers(cells).rank("dense").fill_null(0).cast(pl.Int64)
    return None


def _are_samples(found: Annotations) -> bool:
    return PART in found.more.columns and is_named_as_answers(found.reading.field("concept") or "")


def _are_mostly_single(rows: pl.DataFrame) -> bool:
    is_single = (pl.len().over(*TEXT_OF_A_RUN, "answer") == 1) & ~pl.col("concept").str.contains(values.SEVERAL_IDS)
    return values.share(rows.select(is_single).to_series()) > 0.5


def _neighbours_repeat_picks(rows: pl.DataFrame) -> bool:
    """Return whether later lists say again a tenth of what a text's first one said. The pieces of a list do not."""
    rows = values.one_id_a_row(rows, "concept")
    is_later = pl.col("answer") > pl.col("answer").min()
    is_said_again = pl.col("concept").is_in(pl.col("concept").filter(~is_later).implode()) & is_later
    texts = rows.group_by(TEXT_OF_A_RUN).agg(later=is_later.sum(), again=is_said_again.sum())
    return 0 < texts["later"].sum() <= 10 * texts["again"].sum()


def _answer_numbers(found: Annotations) -> pl.Series | None:
    """Number each row's answer, in the order of the files and of their parts. Return None if all rows are one."""
    files, parts = found.rows["file"], None
    if (attempts := _attempts(found)) is not None:
        parts = attempts
    elif PART in found.more.columns:
        parts = found.more[PART].fill_null(0)
    elif (rounds := rounds_of(found)) is not None:
        # The rows are in the order of their ranks, if they have any, so sorted rounds only go on ranking.
        are_ranks = found.reading.field("rank") and rounds.is_sorted()
        parts = (
            rounds if BLOCK in found.more.columns or (not are_ranks and look_like_reruns(found.rows, rounds)) else None
        )
    if parts is None and files.n_unique() < 2:
        return None
    places = files.cast(pl.Enum(_in_natural_order(files))).to_physical().cast(pl.Int64).fill_null(0)
    return (places * 2**32 + (0 if parts is None else parts)).alias("answer")


def _differing_answers(found: Annotations, answers: pl.Series) -> pl.DataFrame:
    """Return each answer for a text that is answered again, with other concepts. One that is cut in two is not."""
    rows = found.rows.select(*TEXT_OF_A_RUN, "concept", "file", "line", "reason", "failure", answers)
    are_numbered = _attempts(found) is not None
    # A row without a concept is an answer of its own only if it has an attempt's number.
    is_answer = pl.col("concept").is_not_null() | (pl.col("failure").is_null() & are_numbered)
    rows = rows.filter(pl.col("reason").is_null() & is_answer)
    if rows.n_unique([*TEXT_OF_A_RUN, "answer"]) == rows.n_unique(TEXT_OF_A_RUN):
        return rows.clear()
    if not (are_numbered or _are_samples(found)):
        rows = rows.sort("source", "repeat", "answer", "line", maintain_order=True)
        rows = rows.with_columns(stretch=pl.struct(TEXT_OF_A_RUN).rle_id())
        comes_back = pl.col("stretch").n_unique().over(TEXT_OF_A_RUN) > 1
        # Mentions repeat their concepts by nature, and most have one concept.
        are_mentions = found.rows["start"].count() or found.rows["words"].count() or _are_mostly_single(rows)
        rows = rows if not are_mentions and _neighbours_repeat_picks(rows) else rows.filter(comes_back)
    return with_differing_concepts(rows, "answer", "file")


def _may_be_paths(found: Annotations) -> bool:
    if PART not in found.more.columns or not found.has_inner_lists or _are_samples(found):
        return False
    lists = found.rows.group_by(found.more[PART]).agg("concept").sort(PART).head(500)
    return are_paths(lists["concept"].to_list(), parents=2)


def _are_pieces(rows: pl.DataFrame, file_names: list[str]) -> bool:
    """Return whether the files are pieces of one result: each has one text, or all are named so and repeat no pick."""
    if rows.n_unique(["file", "text"]) <= len(file_names):
        return True
    matches = list(map(_PIECE.fullmatch, file_names))
    if not all(matches) or len({match and (match[1], match[2]) for match in matches}) > 1:
        return False
    picks = rows.select(*TEXT_OF_A_RUN, "concept", "start", "file").drop_nulls("concept").unique()
    return not picks.drop("file").is_duplicated().any()


@dataclass(frozen=True)
class Reruns:
    label: str
    options: ReadingOptions
    role: str
    may_name_sources: bool  # False if a path pattern names the source

    @cached_property
    def _choice(self) -> str | None:
        given = {rule for rule in map(Rule.of, self.options.keep) if rule.field == ANSWER}
        if len(given) > 1 or any(not rule.wants_equal or rule.value not in _CHOICES for rule in given):
            raise InputError(f"{self.label}: --keep takes one of {listing(f'{ANSWER}={one}' for one in _CHOICES)}.")
        return given.pop().value if given else None

    @property
    def options_for_contents(self) -> ReadingOptions:
        return without_field(self.options, ANSWER)

    def _unfit(self, option: str, written: str) -> UnfitOptionError:
        why = "nothing in it shows where one answer ends; keep each run in a file of its own"
        return UnfitOptionError(f"{self.label}: --{option} {written!r} does not apply, since {why}.", option, written)

    def _names_of_rounds(self, found: Annotations, role: str) -> pl.Series | None:
        """Name each row's round by the title above it, or else by its number."""
        if (rounds := rounds_of(found)) is None and (rounds := rounds_within_texts(found)) is None:
            return None
        if BLOCK in found.more.columns and not values.is_numbers(found.more[BLOCK]):
            rows = found.rows.select("file", "line", round=rounds, title=found.more[BLOCK])
            return rows.select(pl.col("title").sort_by("line").first().over("file", "round")).to_series()
        return (stem(PurePath(self.label).name) + "-") * (role == "source") + (rounds + 1).cast(pl.String)

    def split(self, found: Annotations) -> Annotations:
        """Make each round a source or a repeat, if --field says so."""
        for role, written in roles_of(self.options, ANSWER).items():
            if (named := self._names_of_rounds(found, role)) is None or (
                role == "source" and not self.may_name_sources
            ):
                raise self._unfit("field", written)
            rows = found.rows.with_columns(named.alias(role))
            found = replace(found, rows=rows, reading=found.reading.using(Use(role, ANSWER, named[0])))
        return found

    def chosen(self, found: Annotations) -> Annotations:
        """Keep the answers that --keep asks for. A row that only tells of a failure or a time replaces none."""
        if self._choice is None:
            return found
        written = next(one for one in self.options.keep if Rule.of(one).field == ANSWER)
        reading = replace(found.reading, keep=(*found.reading.keep, written))
        if self._choice == "all":
            return replace(found, reading=reading)
        if (answers := _answer_numbers(found)) is None:
            raise self._unfit("keep", written)
        is_time = pl.col("seconds").is_not_null() & pl.col("concept").is_null() & pl.col("line").is_null()
        answer = pl.when(pl.col("failure").is_null() & ~is_time).then("answer")
        best = (answer.max() if self._choice == "last" else answer.min()).over(TEXT_OF_A_RUN)
        kept = found.rows.with_columns(answers).select((answer == best).fill_null(True)).to_series()
        return replace(found.only(kept), reading=reading)

    def _is_explained(self, found: Annotations, answers: pl.Series) -> bool:
        """Return whether a field tells a text's answers apart as its pieces, or was set aside or is in question."""
        texts, more = found.rows["text"], found.more.drop(NUMBERINGS, strict=False)
        if _are_samples(found):  # A sample has a `text` of its own, and a number.
            pieces = (one for one in more if names.is_piece(one.name) and names.words_of(one.name) != ["text"])
            return any(values.varies_within(texts, cells) for cells in pieces)
        pooled = {fold(name) for name in self.options.unused if not names.is_aside(name)}
        each = pl.select(pl.struct(pl.lit(texts), pl.lit(answers))).to_series()
        return any(
            values.varies_within(texts, cells) and (names.is_piece(cells.name) or not values.varies_within(each, cells))
            for cells in more
            if names.is_piece(cells.name) or fold(cells.name) in pooled or cells.name in offered()
        )

    def _answers_about_files(self, file_names: list[str]) -> list[Answer]:
        others = [name for name in file_names if names.side_of_file(name) not in (None, self.role)]
        answers = []
        for left_out in [others, []] if 0 < len(others) < len(file_names) else [[]]:
            keep, count = [f"{FILE}!={name}" for name in left_out], len(file_names) - len(left_out)
            meaning = plural(count, self.role) + f", without {listing(left_out)}" * bool(left_out)
            answers += [Answer.of(meaning, field=f"source={FILE}", keep=keep)] * self.may_name_sources
        return answers + [Answer.of("repeats of one algorithm", field=f"repeat={FILE}")] * (self.role == "algorithm")

    def _answers_about_rounds(self, found: Annotations) -> list[Answer]:
        if (named := self._names_of_rounds(found, "source")) is None:
            return []
        starts = found.rows.group_by(name=named, maintain_order=True).agg(pl.col("line").min())
        shown = listing((name + f" (from line {line})" * bool(line) for name, line in starts.rows()), 3)
        meanings = {
            "source": f"{plural(starts.height, self.role)}: {shown}",
            "repeat": f"{starts.height} repeats of one",
        }
        is_open = {"source": self.may_name_sources, "repeat": self.role == "algorithm"}
        roles = (role for role in meanings if is_open[role] and not found.rows[role].count())
        return [Answer.of(meanings[role], field=f"{role}={ANSWER}") for role in roles]

    def _ask_about_files(self, found: Annotations, sharing: list[str], file_names: list[str]) -> None:
        answers = self._answers_about_files(file_names)
        answers += [Answer.of(f"{sharing[-1]} replaces the earlier answers", keep=f"{ANSWER}=last")]
        answers += [Answer.of(f"{sharing[0]} replaces the others' answers", keep=f"{ANSWER}=first")]
        answers += [Answer.of(f"parts of one {self.role}'s work", keep=f"{ANSWER}=all")]
        others = answers_about_other_texts(found, FILE, file_names)
        are_splits = all(map(names.is_split, sharing))
        ask(
            f"{listing(sharing, 4)} answer the same texts. What are they?",
            others + answers if are_splits else answers + others,
        )

    def ask(self, found: Annotations) -> None:
        is_pooled = self.options.fields(SOURCE_FIELDS).get("source") == ""
        if self._choice or is_pooled or (answers := _answer_numbers(found)) is None:
            return
        types = found.rows["type"]
        is_split_by_type = types.n_unique() > 1 and not (types.has_nulls() or values.varies_within(types, answers))
        if is_split_by_type or (given := _differing_answers(found, answers)).is_empty():
            return
        name_of = names_of(_in_natural_order(found.rows["file"]))
        rows, file_names = (
            found.rows.with_columns(pl.col("file").replace(name_of)),
            list(dict.fromkeys(name_of.values())),
        )
        across = given.filter(pl.col("file").replace(name_of).n_unique().over(TEXT_OF_A_RUN) > 1)
        # The sheets of a workbook about one text are its parts.
        place = pl.col("file").replace(name_of if rows["text"].n_unique() > len(file_names) else {})
        if across.height and not _are_pieces(rows, file_names):
            sharing = dict.fromkeys(name_of[label] for label in _in_natural_order(across["file"]))
            self._ask_about_files(found, list(sharing), file_names)
        elif (within := given.filter(pl.len().over(*TEXT_OF_A_RUN, place) > 1)).height and not self._is_explained(
            found, answers
        ):
            meanings = ("the last one", "the first one", "all together")
            choices = [
                Answer.of(meaning, keep=f"{ANSWER}={one}") for meaning, one in zip(meanings, _CHOICES, strict=True)
            ]
            choices += [LAST_STEPS] * _may_be_paths(found)
            ask(
                f"there is more than one answer for {plural(within['text'].n_unique(), 'text')}, such as "
                f"{shorten(within['text'][0])}. Which counts?",
                choices + self._answers_about_rounds(found),
            )
