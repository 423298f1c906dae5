"""Doubts about a sign within a cell, which may part the concepts of a list or the steps of a path."""

import re
from collections.abc import Iterator
from itertools import islice

import polars as pl

from evalgraph.feedback import listing, shorten
from evalgraph.ids.commas import may_cut_a_synonym
from evalgraph.ids.paths import Paths, starts_after_commas
from evalgraph.ingest.doubts.comparison import AS_WRITTEN, Comparison
from evalgraph.ingest.doubts.doubt import Doubt
from evalgraph.questions import Answer
from evalgraph.rdf.iris import ICD_10
from evalgraph.store.catalog import Entry

_SIGNS = (*"#/,&+$^~", "::")
_WITH_A_SIGN = "^[^:]*([#/,&+$^~]|::)|^.*, "
_ARROW = r" ?(-*>+|→|») ?"
_DECIMAL_COMMA = r"(?:^|[;| ])([A-Z]\d\d\d?,\d{1,4}|\d{3},\d\d?)(?:$|[;| ])"
_MOST_STARTS = 30  # An answer with more would be too long to read.
_PART = r"(?!(?i:icd))[A-Za-z]+[:_]?\d\d[A-Z\d.]*|\d{3}[\d.]*"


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


def _has_parts_in_any_order(ids: Comparison) -> bool:
    """Return whether each text has one cell, and a word stands first in one and after a comma in another."""
    if any(map(_lists_apart, (ids.source, *ids.others))):
        return False
    cells = pl.concat([ids.own["written"], ids.theirs["written"]])
    parts = cells.filter(cells.str.contains(",", literal=True)).str.replace_all(", ", ",").str.split(",")
    return parts.list.last().is_in(parts.list.first().implode()).any()


def _concepts_with(ids: Comparison, sign: str) -> list[str]:
    """Return some of the other side's concepts that have this sign, and hardly are lists themselves."""
    listed = (ids.study.table(one, "ids")["written"] for one in ids.others if _lists_apart(one))
    found = islice((one for own in listed for one in own.filter(own.str.contains(sign, literal=True))), 200)
    return [one for one in found if not any(part.strip() in ids.theirs["written"] for part in one.split(sign)[1:])]


def _cuts_a_concept(ids: Comparison, sign: str) -> Iterator[Doubt]:
    """Stop if a sign between its concepts also stands within one of the other side's. No answer would be right."""
    if ids.has_thesaurus and sign == ",":  # Its terms are never cut at a comma.
        return
    cells = ids.own["cell"].filter(~ids.own["cell"].str.contains(r"[;|\n]"))
    # If no cell has such a concept beside another, each may be one concept, as `Paris, France` is.
    for whole in _concepts_with(ids, sign):
        if (cells.str.contains(whole, literal=True) & (cells != whole)).any():
            cure = "put a semicolon between them" + ", or add a thesaurus, which may be a plain list" * (sign == ",")
            fault = f"{sign.strip()!r} seems to stand between its concepts, and also within {shorten(whole, 60)}"
            alike = ids.in_cells_with(pl.escape_regex(sign))
            yield ids.stop(fault, f"{cure}. If no cell is a list, give --fold none", alike)
            return


def as_path(sign: str) -> list[Answer]:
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
            answers = *as_path(sign), Answer.of("yes", separator=sign), *[AS_WRITTEN] * (sign != " / ")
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


def decimal_commas(ids: Comparison) -> Iterator[Doubt]:
    """A spreadsheet in a language with decimal commas saves the code 401.9 as 401,9, which is no list."""
    if ids.source.rules.separator == "," or ids.is_as_written:
        return
    cells, thesaurus = ids.own["cell"].filter(ids.own["cell"].str.contains(_DECIMAL_COMMA)), ids.study.thesaurus
    known = {*ids.theirs["written"], *ids.own["written"]} if cells.len() else set()
    for written in cells.str.extract(_DECIMAL_COMMA).unique(maintain_order=True).head(200):
        if (meant := written.replace(",", ".")) in known or (thesaurus and thesaurus.lookup.ids.exact(meant)):
            fault = f"it has {shorten(written)} where the study has {shorten(meant)}"
            cure = "write such codes with a dot, or give --separator , if they are lists"
            yield ids.stop(fault, cure, ids.in_cells_with(_DECIMAL_COMMA))
            return


def _about_list(ids: Comparison, cell: str, sign: str) -> Doubt:
    if (stop := next(_cuts_a_concept(ids, sign), None)) and f" {sign} " in cell:  # as in `R&D & Health`
        return _about_list(ids, cell, f" {sign} ")
    answers = [Answer.of("yes", separator=sign), *as_path(sign), AS_WRITTEN]
    if sign == "," and (thesaurus := ids.study.thesaurus) and may_cut_a_synonym(cell.split(", "), thesaurus.lookup):
        answers.insert(1, Answer.of("yes, but two parts that are a synonym together are one", prose=True))
    return stop or ids.ask(f"is {shorten(cell)} several concepts?", *answers)


def joined(ids: Comparison) -> Iterator[Doubt]:
    """Ask about a cell such as `music, art` or `K10::K12`, whose parts are concepts by themselves."""
    cells = ids.outside.filter(ids.outside.str.contains(rf"{_WITH_A_SIGN}|\d\d[\W_]+[A-Za-z]*[:_]?\d\d"))
    # Plain codes such as E11.65 must not use up the sample.
    cells = cells.filter(cells.str.contains(r"[^A-Za-z0-9. ]"))
    if cells.is_empty() or ids.source.rules.separator or ids.is_as_written:
        return
    alone = {*ids.own["written"], *ids.ids_of("expert")["written"], *ids.theirs["written"]}
    thesaurus, likely = ids.study.thesaurus, {sign for sign in ",/" if _may_list_by(ids, sign)}
    likely |= {","} if _lists_by_commas(ids) or _has_parts_in_any_order(ids) else set()
    # Ranges and the UDC's `004:616` are single ids, if the other side has such ids too and writes them alike.
    theirs = ids.theirs["written"]
    shared = set(theirs.str.extract(r"\d( ?[-–:] ?)[A-Z]?\d").drop_nulls())
    cells = cells.filter(~cells.str.replace_all(" ", "").is_in(theirs.str.replace_all(" ", "").implode()))
    with_commas = [] if _lists_apart(ids.source) else _concepts_with(ids, ",")

    def is_concept(part: str) -> bool:
        is_in_thesaurus = thesaurus and (thesaurus.lookup.ids.exact(part) or thesaurus.lookup.by_label(part))
        return part in alone or bool(is_in_thesaurus or re.fullmatch(ICD_10, part))

    splits = ((cell, sign) for cell in cells.head(2_000) for sign in _separators_in(cell) if sign not in shared)
    for cell, sign in splits:
        parts = [part.strip() for part in cell.split(sign)]
        are_alike = all(re.fullmatch(r"[A-Z]+[:_]?\d+", part) for part in parts) or (sign == "#" and all(parts))
        is_any_enough = are_alike or sign in likely or (sign == "," and any(one in cell for one in with_commas))
        if (any if is_any_enough else all)(map(is_concept, parts)):
            yield _about_list(ids, cell, sign)
            return
