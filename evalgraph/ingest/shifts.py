"""Offsets that are shifted as a whole. They would otherwise show only as a poor score."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from statistics import median
from typing import NamedTuple

import polars as pl

from evalgraph.errors import InputError
from evalgraph.ingest.spans import misplaced
from evalgraph.store.catalog import Entry
from evalgraph.store.study import Study

_SAMPLE_SIZE = 1_000


class _Mention(NamedTuple):
    text: str
    start: int
    end: int
    words: str | None
    title: str | None
    body: str | None


Offsets = tuple[int, int]
_Undoing = tuple[str, Callable[[_Mention], Offsets]]  # what a source has done to its offsets, and how to undo it


def _moved(start: int, end: int) -> Callable[[_Mention], Offsets]:
    return lambda one: (one.start + start, one.end + end)


def _by_title(sign: int) -> Callable[[_Mention], Offsets]:
    return lambda one: (one.start + (step := sign * (len(one.title) + 1) if one.title else 0), one.end + step)


def _from_units(encoding: str, width: int) -> Callable[[_Mention], Offsets]:
    def convert(one: _Mention) -> Offsets:
        if not one.body or one.body.isascii():
            return one.start, one.end
        units = one.body[: one.end].encode(encoding)
        start, end = (len(units[: width * offset].decode(encoding, "ignore")) for offset in (one.start, one.end))
        return start, end

    return convert


def _from_line_ends(counted: str) -> Callable[[_Mention], Offsets]:
    """Python's `open` turns CRLF into LF unless it is told not to, so two programs may count a text differently."""

    def convert(one: _Mention) -> Offsets:
        (start, end), gained = (one.start, one.end), 0
        for found in re.finditer(r"\r?\n", (one.body or "")[: 2 * one.end]):
            after, step = found.start() - gained + len(counted), len(found[0]) - len(counted)
            start, end, gained = start + step * (after <= one.start), end + step * (after <= one.end), gained + step
        return start, end

    return convert


# For each value of --offsets.
_SHIFTS: dict[str, _Undoing] = {
    "inclusive": ("include the last character in the end", _moved(0, 1)),
    "from-1": ("count from 1", _moved(-1, -1)),
    "from-1-inclusive": ("count from 1, and include the last character in the end", _moved(-1, 0)),
    "bytes": ("count bytes, not characters", _from_units("utf-8", 1)),
    "utf-16": ("count UTF-16 units, not characters", _from_units("utf-16-le", 2)),
    "lf": ("count a CRLF as one character", _from_line_ends("\n")),
    "crlf": ("count each line's end as two characters", _from_line_ends("\r\n")),
    "without-title": ("leave the title out", _by_title(1)),
    "with-title": ("count the title too", _by_title(-1)),
}
_NEEDED_FIELD = dict.fromkeys(("bytes", "utf-16", "lf", "crlf"), "body")
_NEEDED_FIELD |= dict.fromkeys(("without-title", "with-title"), "title")


class Shift(NamedTuple):
    source: Entry
    name: str | None  # None where no option undoes it
    evidence: str

    @property
    def in_words(self) -> str:
        return _SHIFTS[self.name][0] if self.name else "be shifted within each text"


def _row_mentions(study: Study, source: Entry, rows: pl.DataFrame) -> list[_Mention | None]:
    """Return each row's mention, or None where the row has no span."""
    iris = dict(study.table(source, "texts").select("id", "text").iter_rows())
    titles, bodies = (
        dict(study.text_fields.filter(field=name).select("text", "value").rows()) for name in ("title", "body")
    )
    return [
        None
        if None in (start, end)
        else _Mention(text, start, end, words, titles.get(iris[text]), bodies.get(iris[text]))
        for text, start, end, words in rows.select("text", "start", "end", "words").iter_rows()
    ]


def _is_on_its_words(one: _Mention, offsets: Offsets) -> bool:
    marked = (one.body or "")[slice(*offsets)] if offsets[0] >= 0 else ""
    return re.sub(r"\s", " ", marked).lower() == re.sub(r"\s", " ", one.words or "").lower()


def _fitting_all(mentions: list[_Mention]) -> _Undoing | None:
    """Return the shift that puts every span on its words: a usual one or, given three spans, the only such step."""
    worded = [one for one in mentions if one.words and one.body]

    def fitting(shifts: Iterable[_Undoing]) -> list[_Undoing]:
        return [(done, undo) for done, undo in shifts if all(_is_on_its_words(one, undo(one)) for one in worded)]

    if not worded or (usual := fitting(_SHIFTS.values())):
        return usual[0] if worded else None
    first = worded[0]
    steps = (match.start() - first.start for match in re.finditer(re.escape(first.words or ""), first.body or "", re.I))
    found = fitting(
        (f"are {abs(step):,} too {'low' if step > 0 else 'high'}", _moved(step, step)) for step in steps if step
    )
    return found[0] if len(found) == 1 and len(set(worded)) > 2 else None


def with_usual_offsets(study: Study, source: Entry) -> tuple[pl.DataFrame, pl.DataFrame, str] | None:
    """Undo the shift that --offsets names, or else one that explains every span. Return rows, fields and a remark."""
    reading, name = source.reading, source.reading.offsets
    if not source.sizes.get("spans") or name == "as-written":
        return None
    if any(remark.startswith("its offsets") for remark in reading.taken) or not (
        name or misplaced(study, source).height
    ):
        return None
    rows = study.table(source, "rows")
    mentions = _row_mentions(study, source, rows)
    whole = [one for one, fragments in zip(mentions, rows["fragments"], strict=True) if one and not fragments]
    if not (shift := _SHIFTS[name] if name else _fitting_all(whole)):
        return None
    if name and name in _NEEDED_FIELD and not any(getattr(one, _NEEDED_FIELD[name]) for one in mentions if one):
        raise InputError(
            f"--offsets {name} needs each text's {_NEEDED_FIELD[name]}; add the texts before {source.name}."
        )
    done, undo = shift

    def moved(one: _Mention | None, fragments: str | None) -> tuple[int | None, int | None, str | None]:
        if one is None:
            return None, None, None
        pieces = (undo(one._replace(start=int(a), end=int(b))) for a, b in re.findall(r"(\d+)-(\d+)", fragments or ""))
        if (span := undo(one))[0] < 0:
            raise InputError(f"{source.name} has a span that starts at {one.start}, so its offsets do not {done}.")
        return *span, ";".join(f"{start}-{end}" for start, end in pieces) or None

    schema = rows.select("start", "end", "fragments").schema
    spans = pl.DataFrame(list(map(moved, mentions, rows["fragments"])), schema, orient="row")
    return rows.with_columns(spans), study.table(source, "fields"), f"its offsets {done}, which is undone"


def _mentions(study: Study, source: Entry, texts: pl.Series | None = None) -> list[_Mention]:
    """Return a sample of the contiguous mentions, from the given texts or else from the first few."""
    if not source.sizes.get("spans"):
        return []
    spans = study.table(source, "spans").filter(~pl.col("offsets").str.contains(";"))
    texts = spans["text"].head(_SAMPLE_SIZE) if texts is None else texts
    spans = spans.filter(pl.col("text").is_in(texts.implode())).head(20 * _SAMPLE_SIZE)
    for field in ("title", "body"):
        values = study.text_fields.filter(field=field).select("text", pl.col("value").alias(field))
        spans = spans.join(values, on="text", how="left", maintain_order="left")
    # One copy of each text, not one for each of its mentions.
    about = {text: rest for text, *rest in spans.select("text", "title", "body").unique("text").iter_rows()}
    rows = spans.select("text", "offsets", "words").iter_rows()
    return [_Mention(text, *map(int, offsets.split("-")), words, *about[text]) for text, offsets, words in rows]  # type: ignore[call-arg,arg-type]


def _gain(
    mentions: list[_Mention], fits: Callable[[_Mention, Offsets], bool], undo: Callable[[_Mention], Offsets]
) -> int:
    """Count the mentions that fit only after `undo`. Return 0 if chance could explain them, or many stop fitting."""
    changes = Counter((fits(one, (one.start, one.end)), fits(one, undo(one))) for one in mentions)
    gained, lost = changes[False, True], changes[True, False]
    return gained if gained >= max(min(2, len(mentions)), 3 * lost, changes[False, False] / 4) else 0


def _likeliest(mentions: list[_Mention], fits: Callable[[_Mention, Offsets], bool]) -> tuple[int, str]:
    return max(((_gain(mentions, fits, undo), name) for name, (_, undo) in _SHIFTS.items()), key=lambda found: found[0])


def shift_from_words(study: Study, source: Entry) -> Shift | None:
    mentions = [one for one in _mentions(study, source)[:_SAMPLE_SIZE] if one.words and one.body]
    gained, name = _likeliest(mentions, _is_on_its_words)
    return (
        Shift(source, name, f"{gained:,} more of {len(mentions):,} spans would lie on their words") if gained else None
    )


def _is_on_whole_words(one: _Mention, offsets: Offsets) -> bool:
    body = one.body or ""
    cuts_a_word = any(0 < place < len(body) and body[place - 1 : place + 1].isalnum() for place in offsets)
    marked = body[slice(*offsets)]
    return 0 <= offsets[0] < offsets[1] <= len(body) and marked == marked.strip() and not cuts_a_word


def shift_by_title(study: Study, source: Entry) -> str | None:
    """Detect spans without words whose offsets include the title. If both sides' do, only the shown words are wrong."""
    if "title" not in study.text_fields["field"]:
        return None
    mentions = [one for one in _mentions(study, source)[:_SAMPLE_SIZE] if one.title and one.body and not one.words]
    if 2 * _gain(mentions, _is_on_whole_words, _by_title(-1)) <= len(mentions):
        return None
    return (
        f"The offsets of {source.name} seem to count the title too, but spans count in a text's body, so the wrong "
        "words are shown. Begin each body with its title."
    )


def _by_text(own: list[_Mention], others: list[_Mention]) -> Callable[[_Mention], Offsets]:
    """Return a function that shifts each text by the step that aligns most spans with `others`, if two or more."""
    starts, steps = defaultdict(list), defaultdict[str, Counter[int]](Counter)
    for one in others:
        starts[one.text, one.end - one.start].append(one.start)
    for one in own:
        steps[one.text].update(start - one.start for start in starts[one.text, one.end - one.start][:50])
    best = {text: step for text, counts in steps.items() for step, count in counts.most_common(1) if count > 1}
    return lambda one: (one.start + best.get(one.text, 0), one.end + best.get(one.text, 0))


def _matches_one_of(others: list[_Mention]) -> Callable[[_Mention, Offsets], bool]:
    places = {(one.text, one.start, one.end) for one in others}
    return lambda one, offsets: (one.text, *offsets) in places


def _drifted(own: list[_Mention], others: list[_Mention]) -> int:
    """Count the mentions that miss one of `others` with their words narrowly, all in one direction.

    A drift goes on to the text's end, so only those after its last equal span count.
    """
    is_theirs, starts, steps = _matches_one_of(others), defaultdict(list), Counter[bool]()
    equal = sorted((one.text, one.start) for one in own if is_theirs(one, (one.start, one.end)))
    last_equal = dict(equal)
    for one in (one for one in others if one.words and one.start > last_equal.get(one.text, -1)):
        starts[one.text, one.words].append(one.start)
    for one in (one for one in own if one.start > last_equal.get(one.text, -1)):
        near = (at for at in starts[one.text, one.words] if abs(at - one.start) < max(one.end - one.start, at / 10))
        steps.update({at > one.start for at in near if at != one.start})
    return max(steps.values(), default=0)


def shift_between(study: Study, expert: Entry, algorithm: Entry) -> Shift | None:
    own = _mentions(study, algorithm)
    gold = _mentions(study, expert, pl.Series([one.text for one in own], dtype=pl.String))
    shared = {one.text for one in gold}
    own = [one for one in own if one.text in shared][:_SAMPLE_SIZE]
    ours, theirs = _likeliest(own, _matches_one_of(gold)), _likeliest(gold[:_SAMPLE_SIZE], _matches_one_of(own))
    if ours[0] or theirs[0]:
        whose, other, (gained, name) = (
            (algorithm, expert, ours) if ours[0] >= theirs[0] else (expert, algorithm, theirs)
        )
        return Shift(whose, name, f"{gained:,} more of {len(own):,} spans would equal those of {other.name}")
    gained = _gain(own, _matches_one_of(gold), _by_text(own, gold))
    evidence = f"{gained:,} more of {len(own):,} spans would equal those of {expert.name}"
    if 2 * gained > len(own):
        return Shift(algorithm, None, evidence)
    drifted = _drifted(own, gold)
    evidence = f"{drifted:,} more of {len(own):,} spans would equal those of {expert.name}"
    return Shift(algorithm, None, evidence) if drifted >= max(2, len(own) / 4) else None


def counting_tokens(study: Study, expert: Entry, algorithm: Entry) -> Entry | None:
    """Return the source whose spans are as short as counts of tokens, while the other's are as long as words."""
    spans = {one.role: _mentions(study, one)[:_SAMPLE_SIZE] for one in (expert, algorithm)}
    if min(map(len, spans.values())) < 3:
        return None
    lengths = {role: median(one.end - one.start for one in own) for role, own in spans.items()}
    short, long = sorted((expert, algorithm), key=lambda one: lengths[one.role])
    is_shared = _matches_one_of(spans[long.role])
    shared = sum(is_shared(one, (one.start, one.end)) for one in spans[short.role])
    is_short = lengths[short.role] <= min(3, lengths[long.role] / 3)
    return short if is_short and 10 * shared < len(spans[short.role]) else None
