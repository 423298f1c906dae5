"""Cells that hold ids with their scores: `C01 (0.9); C02 (0.4)`, `C01|90%`, or fastText's `__label__C01 0.9`."""

from dataclasses import replace
from itertools import pairwise

import polars as pl

from evalgraph.markers import SURE_MARKERS
from evalgraph.readers.fields import values
from evalgraph.readers.fields.evidence import Evidence, Fit
from evalgraph.readers.fields.model import Field, Fields, Nesting
from evalgraph.readers.tables.numbers import as_numbers

_FRACTION = r"-?\d*\.\d+(?:[eE]-\d+)?%?|\d[eE]-\d+|\d+%"
_WHOLE_SCORE = r"([\s:|,=(\[][01])([;)\]]|$|,? [A-Za-z_]+:?\d\d)"  # The 1 in `Type 1 diabetes` is none.
_CODE = r"\S*[A-Za-z]\S*\d[^\s;|,]*"
_WITHOUT_ITS_DOT = r"^[A-Z]\d\d[ ,]\d{1,3}$"  # `J45 9` and `J45,9` may be J45.9.
_END = r"(?:[;|,\s]+|$)"
# Each has the id and then the score. A column is read by the first that fits it.
_IN_BRACKETS = rf"([^;|]+?)\s*[(\[]\s*(?:[A-Za-z]+ ?[:=] ?)?({_FRACTION}|[01],\d+|\d{{1,3}})\s*[)\]][;|,\s]*"
_AFTER_SLASH = rf"([^;|,\s/]+)/(\d+\.\d+){_END}"
_BARE = (
    *(rf"([^;|,\s][^;|,]*?)\s*{mark}\s*({_FRACTION}){_END}" for mark in (r"\|", ",", "=", r"\s[-–]\s", r":?\s", ":")),
    _AFTER_SLASH,
    rf"([A-Za-z_][^\s;|,]*\d)[|, ](\d{{1,3}}){_END}",
)
_MOST_PROBABILITY = 1.0001  # fastText adds a little to each.


def _pairs(cells: pl.Series, pattern: str) -> pl.DataFrame:
    """Return the `row`, `id` and `score` of each pair. Any other cell is one id without a score."""
    cell, pair = pl.col("cell"), pl.col("pair").str.extract_groups(f"^{pattern}$").struct
    spellings = (cell.str.replace_all(_WHOLE_SCORE, "${1}.0${2}"), cell)
    is_marker = cell.str.contains(SURE_MARKERS)  # R's character(0) has no score.
    found = (
        pl.when(one.str.contains(f"^(?:{pattern})+$") & ~is_marker).then(one.str.extract_all(pattern))
        for one in spellings
    )
    rows = cells.to_frame("cell").with_row_index("row").with_columns(pair=pl.coalesce(*found))
    rows = rows.explode("pair", empty_as_null=True, keep_nulls=True)
    return rows.select("row", id=pl.coalesce(pair.field("1"), cell), score=pair.field("2"))


def _are_scored(cells: pl.Series, pattern: str, evidence: Evidence) -> bool:
    """Tell such pairs from `V45.81 401.9`, `ICD9:401.9`, `Hypertension (401.9)` and `Digoxin 0.125`."""
    pairs = _pairs(cells, pattern).drop_nulls()
    ids, scores, share = pairs["id"], pairs["score"], pairs["row"].n_unique() / cells.len()
    if share <= 0.1 or values.is_probabilities(ids):
        return False
    if pattern == _AFTER_SLASH:  # Class marks have slashes too, so only the study can tell.
        return evidence.concepts(ids) == Fit.IDS and evidence.concepts(cells) != Fit.IDS
    is_percent = scores.str.ends_with("%")
    are_small = (is_percent | as_numbers(scores).abs().le(_MOST_PROBABILITY)).all()
    dotted = cells.filter(cells.str.contains(_WITHOUT_ITS_DOT)).str.replace("[ ,]", ".")
    if dotted.len() and evidence.concepts(dotted) == Fit.IDS and not (are_small and evidence.concepts(ids) == Fit.IDS):
        return False
    if not (are_small and cells.str.contains(r"[.,]\d|\de-|%").any()):
        are_codes = ids.str.contains(f"^{_CODE}$").all() and not ids.str.contains(r"^[VE]\d\d\d?(\.\d+)?$").all()
        return share > 0.5 and are_codes and ids.n_unique() > 2
    if values.is_like_ids(ids) or cells.str.contains(r"^__label__|\|").any():
        return True
    if pattern == _IN_BRACKETS and not is_percent.any():
        return True
    return (evidence.concepts(cells) or 0) < Fit.LABELS <= (evidence.concepts(ids) or 0)


def _pattern(field: Field, evidence: Evidence, may_be_bare: bool = True) -> str | None:
    first = field.sample.head(200)
    if not first.str.contains(r"[\s|,=(\[]-?\.?\d|[:/]-?\d*\.\d").any():
        return None
    return next((one for one in (_IN_BRACKETS, *_BARE * may_be_bare) if _are_scored(first, one, evidence)), None)


def _scored(field: Field, pattern: str) -> pl.DataFrame:
    pairs = _pairs(field.values, pattern)
    return pairs.with_columns(as_numbers(pairs["score"]).cast(pl.String).alias("score"))


def scored_ids(field: Field, evidence: Evidence, may_be_bare: bool = True) -> pl.DataFrame | None:
    """Return the pairs in the field's cells, or None if it holds other things."""
    return _scored(field, pattern) if (pattern := _pattern(field, evidence, may_be_bare)) else None


def with_scores_apart(fields: Fields, evidence: Evidence) -> Fields:
    """In a table without a header, make a list of each row's pairs. Their ids and scores are its last two columns."""
    has_texts = not fields.is_per_text and len(fields.all) > 1
    found, usual = {}, ""
    for before, one in pairwise([fields.all[0], *fields.all[has_texts:]]):
        # The last columns of a list have too few cells to tell by themselves.
        goes_on = bool(usual) and 0 < one.values.count() < before.values.count()
        goes_on = goes_on and one.sample.str.contains(f"^(?:{usual})+$").all()
        if pattern := usual if goes_on else _pattern(one, evidence):
            found[one], usual = _scored(one, pattern), pattern
    if not found:
        return fields
    pairs = pl.concat(found.values()).drop_nulls("id").sort("row", maintain_order=True)
    columns = [(one.level, one.values) for one in fields.all if one not in found and one.sample.len()]
    below = Nesting(fields.top, pairs["row"])
    columns += ((below, pairs[name]) for name in ("id", "score"))
    return replace(fields, all=[Field(str(number), *column) for number, column in enumerate(columns, 1)])
