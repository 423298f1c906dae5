"""Doubts about cells that hold more or less than one concept: broken lists, markers, denials and prose."""

import re
from collections.abc import Iterator

import polars as pl

from evalgraph.feedback import listing, plural, shorten
from evalgraph.ids.prose import SENTENCE
from evalgraph.ids.resolve import BULLET, ONLY_IDS
from evalgraph.ingest.doubts.comparison import Comparison, are_numbered
from evalgraph.ingest.doubts.doubt import Doubt
from evalgraph.ingest.doubts.lists import as_path
from evalgraph.ingest.resolution import Resolution
from evalgraph.markers import AFFIRMATION, DENIAL, LIKELY_MARKERS
from evalgraph.questions import Answer
from evalgraph.rdf.iris import shown_concept

_ERROR_MESSAGE = r"(?i)^\w*(error|exception): "
_FAILURE = rf"{_ERROR_MESSAGE}|^\W*((\w+[-_ ])?error|fail(ed|ure)|time(d[-_ ]?)?out|skipped|refused)\W*$"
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
_MARKED_LINE = rf"(?m)^({BULLET}|\*\*)"
_VECTOR = r"^[01]([,; ]+[01]){2,}$|^[01]{5,}$"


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
    if not ids.is_expert and is_failure.any():
        if not are_numbered(ids.theirs):  # Among words, "failure" may be a concept.
            is_failure = outside.str.contains(_ERROR_MESSAGE) & (
                not ids.theirs["written"].str.contains(_ERROR_MESSAGE).any()
            )
        is_marker |= is_failure & outside.is_in(ids.strays.implode())
    if (is_zero := outside.is_in(["0", "0.0"])).any() and _is_zero_out_of_place(ids):
        is_marker |= is_zero  # as OMOP writes `No matching concept`, and as gaps are often filled
    if (is_q0 := outside.str.contains("(^|[:/])Q0>?$")).any() and _is_q0_out_of_place(ids):
        is_marker |= is_q0
    if (found := outside.filter(is_marker).unique().sort().to_list()) and "" not in ids.source.rules.nil:
        text = f"it has {listing(map(shorten, found), 3)}. Does that mean no concept?"
        yield ids.ask(text, Answer.of("yes", nil=found), Answer.of("no: it counts like any other", nil=""))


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


def _beside_listed_labels(ids: Comparison) -> Iterator[Doubt]:
    """Among a model's labels with bullets or in bold, an unknown line may be a heading or a remark."""
    if ids.is_plain or ids.is_expert or ids.is_as_written or ids.source.rules.prose or ids.source.rules.separator:
        return
    unknown = ids.outside.filter(ids.outside.str.contains(r"^\D*$|\s"))
    if unknown.len() and ids.own.filter(status="label")["cell"].str.contains(_MARKED_LINE).any():
        answers = Answer.of("no: only the thesaurus's terms count", prose=True), ids.as_errors
        text = f"beside its listed labels it has {shorten(unknown[0], 60)}, which the thesaurus lacks. Does that count?"
        yield ids.ask(text, *answers, explains=unknown.to_list())


def prose(ids: Comparison) -> Iterator[Doubt]:
    source, cure = ids.source, "add a thesaurus, which may be a plain list of the labels"
    if source.rules.prose and not ids.has_thesaurus:
        yield ids.stop("--prose finds a thesaurus's terms, and there is none", cure)
    elif source.sizes.get("wordyAnswers") and not ids.is_as_written:
        if not (found := Resolution(ids.study.thesaurus, "").wordy_answers(source, ids.unexplained)):
            return
        count, example = len(found), found[0]
        text = f"it has {plural(count, 'answer')} with labels among other words, such as {shorten(example, 60)}."
        answers = [Answer.of("yes", prose=True), Answer.of("no: each is an unknown concept", fold="none")]
        if any("," in one for one in found):  # Prose would drop a list's unknown labels.
            answers.append(Answer.of("it is a list: all between its commas counts", separator=",", fold="none"))
        answers += (answer for sign in re.findall(" ?/ ?", example)[-1:] for answer in as_path(sign))
        in_words = ids.own["written"].filter(~ids.own["cell"].str.contains(ONLY_IDS)).to_list()
        if source.rules.separator:  # It rules --prose out, so no answer could be added as it stands.
            cure = "give --prose in place of --separator, or --fold none if each is an unknown concept"
            yield ids.stop(text.removesuffix("."), cure)
        else:
            yield ids.ask(f"{text} Do those labels count?", *answers, explains=in_words)
    elif ids.has_thesaurus:
        yield from _beside_listed_labels(ids)
    elif not (ids.is_expert or ids.is_as_written or ids.is_plain):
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
