"""Headings among a text's concepts, such as `Present:` and `Absent:`, within a cell or on lines of their own.

A heading is no concept, and it may say that those below it do not count.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import polars as pl

from evalgraph.feedback import listing, plural, shorten
from evalgraph.markers import AFFIRMATION, ANY_MARKER, DENIAL
from evalgraph.options.reading import ReadingOptions, Rule
from evalgraph.questions import Answer, ask
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.evidence import Evidence
from evalgraph.readers.fields.model import UnfitOptionError
from evalgraph.readers.rows import TEXT_OF_A_RUN, Annotations
from evalgraph.readers.tables.header import fold

HEADING = "#heading"
_MOST_OFFERED = 4
_MAY_HAVE_ONE = r"(?m):(\s|\*|$)|^#+ "
_WORDS = r"[^\W\d_](?:[^\W\d_]|[ '/-]|(?<=ICD-)\d{1,2}){0,60}?(?: \d{1,2})?"
_TITLE_START = rf"##+ +|# (?=(?i:{AFFIRMATION}|{DENIAL}))|(?=[^\d\n]{{0,120}}: *$)(?=.*,)"
_ITEM_START, _EMPHASIS = r"^ *(?:[-*•] +)?|(?<=[;|,(])\s? *|(?<=[.\]])\s *", "[*_]{0,3}"
# A title in Markdown, a line that ends in a colon, or some words and a colon where an item could start.
_HEADING = re.compile(
    rf"(?m)^(?:{_TITLE_START})(?P<title>[^\W\d][^:\n]{{0,120}}?):? *$"
    rf"|(?:{_ITEM_START}){_EMPHASIS}(?P<words>{_WORDS}){_EMPHASIS}:{_EMPHASIS}(?=\s|$)"
)
_ID = r"[\['\"]*([A-Za-z][\w:]*\d|\d{3})"
_DENIES = re.compile(rf"(?i)({DENIAL}|denies|exclude|rule out|do not code)( (findings|codes|concepts|terms))?")
_KINDS = "primary|principal|main|secondary|additional|other|diagnos[ei]s|procedures?|codes?"
_AFFIRMS = re.compile(rf"(?i)(({AFFIRMATION}|include|{_KINDS}) ?)+")

Stretch = tuple[str | None, str]  # a heading, and what stands under it in the same cell


def _stretches(cell: str, headings: set[str] | None = None) -> Iterator[Stretch]:
    """Cut a cell at these headings, or at all that it may have. One in brackets ends with them."""
    found = [one for one in _HEADING.finditer(cell) if headings is None or (one["words"] or one["title"]) in headings]
    ends, outer = [*(one.start() for one in found), len(cell)], None
    yield None, cell[: ends[0]]
    for match, end in zip(found, ends[1:], strict=True):
        heading, rest = match["words"] or match["title"], cell[match.end() : end]
        if cell.endswith("(", 0, match.start()):
            inside, _, after = rest.partition(")")
            yield from ((heading, inside), (outer, after))
        else:
            yield (outer := heading), rest


def _trimmed(rest: str) -> str:
    return rest.strip().strip(";|,").rstrip("(").strip().removesuffix(".")


def _are_ids(cells: Iterable[str]) -> bool:
    return all(re.match(_ID, cell) or re.match(ANY_MARKER, cell) for cell in cells)


def _true_headings(cells: pl.Series, options: ReadingOptions, evidence: Evidence) -> set[str]:
    """Tell headings from a label before its id, a prefix before its code, and a label that has a colon in it."""
    below, in_company = defaultdict[str, set[str]](set), set[str]()
    for cell in cells:
        own = [(words, re.split(r"[;|\n]", rest)[0].strip()) for words, rest in _stretches(cell) if words]
        own = [(words, rest) for words, rest in own if not evidence.is_label(f"{words}: {rest}")]
        affirming = {words for words, _ in own if _AFFIRMS.fullmatch(words)}
        in_company |= affirming if len(affirming) > 1 else set()
        for words, rest in own:
            below[words].add(rest)

    if "none" in options.fold:  # Words after a colon are then meant as written.
        below = defaultdict(set, {words: own for words, own in below.items() if "" in own or _are_ids(own)})

    def is_heading(words: str, rests: set[str]) -> bool:
        """Before a single id, unknown words may be its label, and before a number its vocabulary."""
        has_lists = any(re.match(r"\W*[A-Za-z]\S*, ?\W?[A-Za-z]\S*\d", one) for one in rests)
        is_prefix = words.isupper() or names.is_vocabulary(fold(words))
        is_general = _AFFIRMS.fullmatch(words) or (has_lists and len(rests) > 1 and not is_prefix)
        return "" in rests or words in in_company or bool(is_general and _are_ids(rests))

    denying = set(filter(_DENIES.fullmatch, below))
    statuses = denying and denying | set(filter(_AFFIRMS.fullmatch, below))
    return statuses | {words for words, rests in below.items() if not options.prose and is_heading(words, rests)}


def _apart(found: Annotations, cells: pl.Series, headings: set[str]) -> tuple[Annotations, pl.Series]:
    """Return a row for each stretch, and its heading. One that stands alone goes on over the text's next rows."""
    cut = enumerate(list(_stretches(cell, headings)) for cell in cells)
    parts = [(number, heading, _trimmed(rest) or None) for number, own in cut if own[1:] for heading, rest in own]
    parts = [one for one in parts if any(one[1:])]
    parted = pl.DataFrame(parts, {"cell": int, "heading": str, "rest": str}, orient="row")
    numbers = found.rows["concept"].replace_strict(
        cells, pl.int_range(cells.len(), eager=True), default=None, return_dtype=pl.Int64
    )
    rows = found.rows.with_row_index().with_columns(cell=numbers)
    rows = rows.join(parted.with_columns(is_cut=True), "cell", "left", maintain_order="left_right")
    heading, is_alone = pl.col("heading"), pl.col("rest").is_null()
    last = pl.when(heading.is_not_null()).then(pl.when(is_alone).then(heading).otherwise(pl.lit("")))
    rows = rows.with_columns(
        concept=pl.when("is_cut").then("rest").otherwise("concept"),
        heading=pl.coalesce(heading, last.forward_fill().over(*TEXT_OF_A_RUN, "file"), pl.lit("")),
    )
    more = found.more[rows["index"]] if found.more.width else found.more
    return replace(found, rows=rows.select(found.rows.columns), more=more), rows["heading"]


def _ask(rows: pl.DataFrame, cells: pl.Series) -> None:
    """Ask about a heading that denies, and about one of unknown meaning if a text also has concepts outside it."""
    rows = rows.filter(pl.col("reason").is_null(), ~pl.col("concept").str.contains(ANY_MARKER))
    denying = [one for one in rows["heading"].unique(maintain_order=True) if _DENIES.fullmatch(one)]
    rivals = rows.filter(pl.col("heading").n_unique().over(TEXT_OF_A_RUN) > 1)["heading"].unique(maintain_order=True)
    unknown = [one for one in rivals if one and one not in denying and not _AFFIRMS.fullmatch(one)]
    if not (doubtful := denying + unknown):
        return
    ways = {"no": doubtful} if len(doubtful) < rows["heading"].n_unique() or denying else {}
    ways |= {f"all but {listing(denying)}": denying} if denying and unknown else {}
    ways |= {f"all but {one}": [one] for one in doubtful[:_MOST_OFFERED] if doubtful[1:] and [one] not in ways.values()}
    answers = [Answer.of(said, keep=[f"{HEADING}!={one}" for one in own]) for said, own in ways.items()]
    answers += (Answer.of(f"only {one}", keep=f"{HEADING}={one}") for one in unknown[:_MOST_OFFERED] if unknown[2:])
    answers.append(Answer.of("yes", keep=f"{HEADING}=*"))
    under = rows.filter(pl.col("heading").is_in(doubtful))["concept"]
    # A heading with nothing after it on its line is part of no label.
    if not (under.str.contains(r"\d").any() or cells.str.contains(r"(?m):[*_ ]*$").any()):
        answers.append(Answer.of("yes, and those words are part of the labels", fold="none"))
    ask(f"it has {plural(under.len(), 'row')} under {listing(map(shorten, doubtful), 4)}. Do they count?", answers)


def _is_left_out(under: pl.Series, rules: dict[str, Rule], label: str) -> pl.Expr:
    wanted, unwanted = list[pl.Series](), list[pl.Series]()
    for written, rule in rules.items():
        if not (matches := values.holding(under, rule.value)).any():
            held = listing(filter(None, under.unique(maintain_order=True))) or "none"
            raise UnfitOptionError(f"{label}: --keep {written!r} is not among its headings ({held}).", "keep", written)
        (wanted if rule.wants_equal else unwanted).append(matches)
    return pl.any_horizontal(False, *unwanted) | ~pl.any_horizontal(not wanted, *wanted)


def with_headings(found: Annotations, options: ReadingOptions, label: str, evidence: Evidence) -> Annotations:
    """Take the headings out of the concepts, and obey the rules of --keep that name them."""
    rules = options.rules_on(HEADING)
    cells = found.rows["concept"].filter(found.rows["concept"].str.contains(_MAY_HAVE_ONE)).unique(maintain_order=True)
    cells = cells.filter(~cells.str.contains(r"^\s*(```|[\[{<])"))  # JSON and tags have colons of their own.
    if not (headings := _true_headings(cells, options, evidence)):
        _is_left_out(cells.clear(), rules, label)  # This refuses any rule.
        return found
    found, under = _apart(found, cells, headings)
    if not rules:
        _ask(found.rows.with_columns(heading=under), cells)
    reason = pl.when(_is_left_out(under, rules, label)).then(pl.lit("not kept"))
    remark = f"headings such as {shorten(under.filter(under != '')[0])} are no concepts"
    reading = replace(found.reading, keep=(*found.reading.keep, *rules), taken=(*found.reading.taken, remark))
    return replace(found, rows=found.rows.with_columns(reason=pl.coalesce("reason", reason)), reading=reading)
