"""Doubts about cells that hold more or less than one concept: lists, markers, denials and prose."""

import re
from collections.abc import Iterator
from itertools import islice

import polars as pl

from evalgraph.feedback import listing, plural, shorten
from evalgraph.ids.paths import Paths, starts_after_commas
from evalgraph.ids.prose import SENTENCE
from evalgraph.ids.resolve import ONLY_IDS
from evalgraph.ingest.doubts.comparison import AS_WRITTEN, Comparison, are_numbered
from evalgraph.ingest.doubts.doubt import Doubt
from evalgraph.ingest.resolution import Resolution
from evalgraph.markers import AFFIRMATION, DENIAL, LIKELY_MARKERS
from evalgraph.questions import Answer
from evalgraph.rdf.iris import ICD_10, shown_concept
from evalgraph.store.catalog import Entry

_FAILURE = r"(?i)^\W*((\w+[-_ ])?error|fail(ed|ure)|time(d[-_ ]?)?out|skipped|refused)\W*$|^\w*(error|exception): "
# A program puts its namespace before a missing id too, but DBpedia has such concepts.
_NAMESPACE_AND_NOTHING = "^https?://.*[/#](None|nan|NIL|null)$"
# A sentence, such as a model puts around its answer.
_CHATTER = r"^\p{Lu}\S*( \S+){3,}[.!?]$"
_DOUBT = f"{DENIAL}|no|false|hypothetical|family history"
# Each match has one character before the remark itself.
_DENYING_REMARK = rf"(?im)\d( [(\[]| - |: )({_DOUBT})([)\]]|$|\b[;|,])|\w[,;] ({DENIAL}|no)[)\]]"
_DENYING_WORD = rf"(?im)\d ({DENIAL})($|[;|,])"
_DENYING_START = rf"(?i)^((?:{DENIAL}|not?|without) )([a-z]{{1,8}}[:_]?[a-z]?\d\d|\d{{5}}|\d{{3}}\.)[\w.]*( \(.*\))?$"
_STATUS_AFTER_BAR = rf"\b[A-Z:_]*\d\d[\d.]* ?\| ?(?i:{AFFIRMATION}|{_DOUBT}|yes|true|y|n)($|[;,|])"
_VECTOR = r"^[01]([,; ]+[01]){2,}$|^[01]{5,}$"
_SIGNS = (*"#/,&+$^~", "::")
_WITH_A_SIGN = "^[^:]*([#/,&+$^~]|::)|^.*, "
_ARROW = r" ?(-*>+|→|») ?"
_MOST_STARTS = 30  # An answer with more would be too long to read.
_PART = r"(?!(?i:icd))[A-Za-z]+[:_]?\d\d[A-Z\d.]*|\d{3}[\d.]*"


def unread_lists(ids: Comparison) -> Iterator[Doubt]:
    for cell in ids.outside.filter(ids.outside.str.contains(r"""^([\[{(]+\s*['"]|```)"""))[:1]:
        yield ids.stop(f"{shorten(cell, 60)} is cut off, or no plain list of ids", "correct it, or give it to --nil")
    cells = ids.own["cell"].head(200)
    if cells.len() and cells.str.contains(_VECTOR).all() and not ids.is_as_written:
        cure = "write it as [0, 1, 0] under a header such as `labels`, or give --fold none if it is none"
        yield ids.stop(f"{shorten(cells[0], 60)} seems to be a vector", cure)


def _is_zero_out_of_place(ids: Comparison) -> bool:
    """Return whether the other ids are codes. Beside small numbers or words, 0 is a class like any other."""
    written = pl.concat([ids.own["written"], ids.theirs["written"]])
    are_codes = written.str.contains("[0-9]") & ~written.str.contains(r"^[0-9]{1,4}(\.0)?$")
    return are_codes.any() and not written.str.contains(r"^[1-9][0-9]?(\.0)?$").any()


def _is_q0_out_of_place(ids: Comparison) -> bool:
    """Wikidata has no Q0, and linkers write it for no entity. Questions that are numbered from Q0 have few gaps."""
    numbers = pl.concat([ids.own["written"], ids.theirs["written"]]).str.extract(r"(?:^|[:/])Q([0-9]{1,15})>?$")
    return (numbers.cast(pl.Int64) > 10 * numbers.n_unique()).any()


def markers(ids: Comparison) -> Iterator[Doubt]:
    outside = ids.outside
    is_marker = outside.str.contains(LIKELY_MARKERS) | outside.str.contains(_NAMESPACE_AND_NOTHING)
    is_failure = outside.str.contains(_FAILURE) | (outside.str.contains(_CHATTER) & (not ids.is_as_written))
    if not ids.is_expert and is_failure.any() and are_numbered(ids.theirs):  # Among words, "failure" may be a concept.
        is_marker |= is_failure & outside.is_in(ids.strays.implode())
    if (is_zero := outside.is_in(["0", "0.0"])).any() and _is_zero_out_of_place(ids):
        is_marker |= is_zero  # as OMOP writes `No matching concept`, and as gaps are often filled
    if (is_q0 := outside.str.contains("(^|[:/])Q0>?$")).any() and _is_q0_out_of_place(ids):
        is_marker |= is_q0
    if (found := outside.filter(is_marker).unique().sort().to_list()) and "" not in ids.source.rules.nil:
        text = f"it has {listing(map(shorten, found), 3)}. Does that mean no concept?"
        yield ids.ask(text, Answer.of("yes", nil=found), Answer.of("no: it counts like any other", nil=""))


def _separators_in(cell: str) -> list[str]:
    """Return the signs that may join words, and any other that stands only between codes. `A00-B99` is a range."""
    runs = (run for run in re.findall(r"[\W_]+", cell) if run.strip(" .") and (run not in "-–" or cell.count(run) > 1))
    between_codes = (run for run in runs if all(re.fullmatch(_PART, part.strip()) for part in cell.split(run)))
    usual = (sign for sign in _SIGNS if sign in cell and re.match(_WITH_A_SIGN, cell))
    return list(dict.fromkeys([*usual, *between_codes]))


def _lists_apart(source: Entry) -> bool:
    """Return whether a source gives some text several concepts, as it is read now."""
    return source.sizes["annotations"] > source.sizes["texts"]


def _may_list_by(ids: Comparison, sign: str) -> bool:
    """Return whether it often has a sign where the other side, which has none, gives a text several concepts."""
    own, *theirs = map(_lists_apart, (ids.source, *ids.others))
    are_many = 4 * ids.outside.str.contains(rf"^[^(\[:]*{sign}[^_]").sum() >= ids.own.height
    return any(theirs) and not own and are_many and not ids.theirs["written"].str.contains(sign).any()


def _lists_by_commas(ids: Comparison) -> bool:
    """Return whether some of its cells were split at their commas, since the thesaurus has each part."""
    cells = ids.own.filter(pl.col("cell").is_duplicated(), status="label")["cell"]
    return cells.str.contains(r"^[^;|\n\[]*,[^;|\n\[]*$").any()


def _cuts_a_concept(ids: Comparison, sign: str) -> Iterator[Doubt]:
    """Stop if a sign between its concepts also stands within one of the other side's. No answer would be right.

    A thesaurus's terms are never cut at a comma. The cell of a source that does not list otherwise may be a list too.
    """
    if ids.has_thesaurus and sign == ",":
        return
    listed = (ids.study.table(one, "ids")["written"] for one in ids.others if _lists_apart(one))
    for whole in islice((one for own in listed for one in own.filter(own.str.contains(sign, literal=True))), 200):
        is_one_concept = not any(part.strip() in ids.theirs["written"] for part in whole.split(sign)[1:])
        if is_one_concept and ids.own["cell"].str.contains(whole, literal=True).any():
            cure = "put a semicolon between them" + ", or add a thesaurus, which may be a plain list" * (sign == ",")
            fault = f"{sign.strip()!r} seems to stand between its concepts, and also within {shorten(whole, 60)}"
            alike = ids.in_cells_with(pl.escape_regex(sign))
            yield ids.stop(fault, f"{cure}. If no cell is a list, give --fold none", alike)
            return


def _as_path(sign: str) -> list[Answer]:
    answer = Answer.of("it is a path, and its last step is the concept", strip_prefix=f"*{sign}")
    return [answer] * (sign.strip() not in ",&+#$^~")


def _sign_of_paths(ids: Comparison) -> Iterator[tuple[str, str]]:
    """Yield each cell that may be a path, with the sign between its steps."""
    # Ids with ` / ` between them are read as a list, which seldom begins with one of a few that never end it.
    cells = ids.own["cell"].filter(ids.own["cell"].str.contains(r"^[^\s;|,]+( / [^\s;|,]+)+$"))
    steps = cells.filter(cells.is_duplicated()).unique()
    first, last = (steps.str.split(" / ").list.get(at) for at in (0, -1))
    if 0 < 5 * first.n_unique() <= steps.len() and not first.is_in(last.implode()).any():
        yield steps.sort()[0], " / "
    for cell in ids.outside.filter(ids.outside.str.contains(rf"^[^<]*[\w)]{_ARROW}\w")).head(200):
        sign, thesaurus = [*re.finditer(_ARROW, cell)][-1][0], ids.study.thesaurus
        last_step, theirs = cell.rpartition(sign)[2], ids.theirs["written"]
        is_known = thesaurus and (thesaurus.lookup.ids.exact(last_step) or thesaurus.lookup.by_label(last_step))
        # If the other side has mostly paths too, or this one has that step alone, the match is by chance.
        is_theirs = last_step in theirs and last_step not in ids.own["written"]
        is_theirs = is_theirs and 2 * theirs.str.contains(_ARROW).sum() < theirs.len()
        if (is_known or is_theirs) and cell not in theirs:
            yield cell, sign


def paths(ids: Comparison) -> Iterator[Doubt]:
    """Ask about `Animals > Dogs`, where the other side or the thesaurus has only the last step."""
    if not (ids.source.rules.separator or ids.source.rules.prose or ids.is_as_written):
        for cell, sign in islice(_sign_of_paths(ids), 1):
            answers = *_as_path(sign), Answer.of("yes", separator=sign), *[AS_WRITTEN] * (sign != " / ")
            alike = ids.in_cells_with(pl.escape_regex(sign))
            yield ids.ask(f"is {shorten(cell)} several concepts?", *answers, explains=alike)


def _at_some_commas(cells: pl.Series, sign: str) -> Iterator[Answer]:
    """Yield the answers for lists of paths that have commas within their steps too."""
    known, others = starts_after_commas(cells, sign)
    for starts in filter(None, [known, known + others if 0 < len(others) <= _MOST_STARTS else []]):
        paths = Paths([f"*{sign}", *starts])
        if any("," in path for cell in cells for path in paths.listed_in(cell)):
            rest = ["none"] if others and starts == known else []
            yield Answer.of(f"only before {listing(map(shorten, starts), 4)}", strip_prefix=starts, fold=rest)


def commas_in_paths(ids: Comparison) -> Iterator[Doubt]:
    """In `A > B, C > D`, only D counts unless the comma parts two paths."""
    paths, cells = Paths(ids.source.rules.strip_prefixes), ids.own["cell"]
    for sign in () if ids.source.rules.separator or ids.is_as_written else paths.signs:
        listed = paths.with_semicolons(cells)
        is_before_sign = listed.str.contains(rf",[^;|\n]*{pl.escape_regex(sign)}")
        id_counts = cells.to_frame().select(pl.len().over("cell")).to_series()
        for cell in cells.filter(is_before_sign & (id_counts <= listed.str.count_matches(r"[;|\n]") + 1))[:1]:
            answers = Answer.of("yes", separator=","), Answer.of("no: it is within a step", fold="none")
            cure = " If no answer fits, put a semicolon between the paths." * (cell.count(",") > 1)
            text = f"does the comma in {shorten(cell)} part two paths?{cure}"
            asked = ids.ask(text, *answers, *_at_some_commas(cells, sign), explains=ids.in_cells_with(","))
            # No answer can say where a concept without a path begins.
            bare = listed.str.extract(r",\s*([^,;|\n]+)$").drop_nulls()
            has_bare = bare.is_in(ids.theirs["written"].implode()).any()
            yield next(_cuts_a_concept(ids, ","), asked) if has_bare else asked


def joined(ids: Comparison) -> Iterator[Doubt]:
    """Ask about a cell such as `music, art` or `K10::K12`, whose parts are concepts by themselves."""
    cells = ids.outside.filter(ids.outside.str.contains(rf"{_WITH_A_SIGN}|\d\d[\W_]+[A-Za-z]*[:_]?\d\d"))
    cells = cells.filter(
        cells.str.contains(r"[^A-Za-z0-9. ]")
    )  # Plain codes such as E11.65 must not use up the sample.
    if cells.is_empty() or ids.source.rules.separator or ids.is_as_written:
        return
    alone = {*ids.own["written"], *ids.ids_of("expert")["written"], *ids.theirs["written"]}
    thesaurus, likely = ids.study.thesaurus, {sign for sign in ",/" if _may_list_by(ids, sign)}
    likely |= {","} if _lists_by_commas(ids) else set()
    # Ranges and the UDC's `004:616` are single ids, if the other side has such ids too and writes them alike.
    theirs = ids.theirs["written"]
    shared = set(theirs.str.extract(r"\d( ?[-–:] ?)[A-Z]?\d").drop_nulls())
    cells = cells.filter(~cells.str.replace_all(" ", "").is_in(theirs.str.replace_all(" ", "").implode()))

    def is_concept(part: str) -> bool:
        is_in_thesaurus = thesaurus and (thesaurus.lookup.ids.exact(part) or thesaurus.lookup.by_label(part))
        return part in alone or bool(is_in_thesaurus or re.fullmatch(ICD_10, part))

    splits = ((cell, sign) for cell in cells.head(2_000) for sign in _separators_in(cell) if sign not in shared)
    for cell, sign in splits:
        parts = [part.strip() for part in cell.split(sign)]
        are_alike = all(re.fullmatch(r"[A-Z]+[:_]?\d+", part) for part in parts) or (sign == "#" and all(parts))
        if (any if are_alike or sign in likely else all)(map(is_concept, parts)):
            answers = Answer.of("yes", separator=sign), *_as_path(sign), AS_WRITTEN
            yield next(_cuts_a_concept(ids, sign), ids.ask(f"is {shorten(cell)} several concepts?", *answers))
            return


def denied(ids: Comparison) -> Iterator[Doubt]:
    """Ask about `R50.9 (negated)`, where the remark would pass for the id's label."""
    is_label = (pl.col("status") == "label") & (pl.col("cell") == pl.col("written"))
    own, rules = ids.own.filter(~is_label), ids.source.rules
    shortened = own["cell"].filter(own["cell"] != own["written"])  # `HER2 negative` is kept whole, as a label.
    remarks = pl.concat([own["cell"].str.extract_all(_DENYING_REMARK), shortened.str.extract_all(_DENYING_WORD)])
    remarks = remarks.explode(empty_as_null=False).str.slice(1).str.strip_chars_end(";|,").unique().sort()
    patterns = [f"*{one}" for one in remarks if f"*{one}".casefold() not in map(str.casefold, rules.nil)]
    if patterns and not (ids.is_as_written or rules.prose):
        text = f"it has ids with {listing(remarks.str.strip_chars(' :;,'), 3)} after them. Do those count?"
        yield ids.ask(text, Answer.of("no", nil=patterns), Answer.of("yes", fold="none"))


def words_of_status(ids: Comparison) -> Iterator[Doubt]:
    """In `NOT HP:0001629` and `I10|absent`, the word would pass for an unknown concept or for a part of one."""
    if ids.is_as_written or ids.source.rules.prose or ids.outside.is_empty():
        return
    if (starts := ids.outside.str.extract(_DENYING_START).drop_nulls().unique().sort()).len():
        answers = Answer.of("no", nil=[f"{one}*" for one in starts]), Answer.of("yes, as written", fold="none")
        text = f"it has ids after {listing(starts.str.strip_chars(), 3)}. Do those count?"
        yield ids.ask(text, *answers, explains=ids.outside.filter(ids.outside.str.contains(_DENYING_START)).to_list())
    for cell in ids.own.filter(pl.col("cell").str.contains(_STATUS_AFTER_BAR))["cell"][:1]:
        cure = "give that word a column of its own, as --select can, or give --fold none if it is a concept"
        yield ids.stop(f"{shorten(cell, 60)} says whether an id applies", cure, ids.in_cells_with(_STATUS_AFTER_BAR))


def prose(ids: Comparison) -> Iterator[Doubt]:
    source, cure = ids.source, "add a thesaurus, which may be a plain list of the labels"
    if source.rules.prose and not ids.has_thesaurus:
        yield ids.stop("--prose finds a thesaurus's terms, and there is none", cure)
    elif source.sizes.get("wordyAnswers") and not ids.is_as_written:
        if not (found := Resolution(ids.study.thesaurus, "").wordy_answers(source, ids.unexplained)):
            return
        count, example = len(found), found[0]
        text = f"it has {plural(count, 'answer')} with labels among other words, such as {shorten(example, 60)}."
        answers = Answer.of("yes", prose=True), Answer.of("no: each is an unknown concept", fold="none")
        as_path = (answer for sign in re.findall(" ?/ ?", example)[-1:] for answer in _as_path(sign))
        in_words = ids.own["written"].filter(~ids.own["cell"].str.contains(ONLY_IDS)).to_list()
        yield ids.ask(f"{text} Do those labels count?", *answers, *as_path, explains=in_words)
    elif not (ids.has_thesaurus or ids.is_expert or ids.is_as_written or ids.is_plain):
        own, gold = ids.unexplained["written"], ids.theirs["written"]
        if (sentences := own.filter(own.str.contains(SENTENCE) & ~own.is_in(gold.implode()))).is_empty():
            return
        labels = pl.lit(gold.filter(gold.str.contains(r"^\D{3,}$"))).implode()
        has_labels = pl.col("answer").str.contains_any(labels, ascii_case_insensitive=True)
        if 10 * (wordy := pl.select(answer=sentences).filter(has_labels)).height >= own.len():
            text = f"its answers hold the gold's labels among other words, as {shorten(wordy[0, 0], 60)} does"
            yield ids.stop(text, f"{cure}, and give --prose. If each is one concept, give --fold none")


def contradicted(ids: Comparison) -> Iterator[Doubt]:
    if (count := ids.source.sizes.get("contradictedLabels")) and not ids.source.rules.trust:
        label, written, named, _ = ids.study.table(ids.source, "contradictions").row(0)
        text = (
            f"it has {plural(count, 'label')} of another concept than the id beside it: {shorten(label)} is "
            f"{shown_concept(named)}, not {shorten(written)}. Which counts?"
        )
        yield ids.ask(text, Answer.of("the ids", trust="id"), Answer.of("the labels", trust="label"))
