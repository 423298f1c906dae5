"""Cells that hold ids with their scores: `C01 (0.9); C02 (0.4)`, `C01|0.9`, or fastText's `__label__C01 0.9`."""

from dataclasses import replace

import polars as pl

from evalgraph.readers.fields import values
from evalgraph.readers.fields.model import Field, Fields, Nesting
from evalgraph.readers.tables.numbers import as_numbers

_NUMBER = r"-?\d+\.\d+(?:[eE]-\d+)?|\d[eE]-\d+"
_WHOLE_SCORE = r"([\s:|,=(\[][01])([;)\]]|$|,? [A-Za-z_]+:?\d\d)"  # The 1 in `Type 1 diabetes` is none.
_IN_BRACKETS = r"([^;|]+?)\s*[(\[]\s*(-?[01]?\.\d+|\d[.\d]*[eE]-\d+)\s*[)\]][;|,\s]*"
_BARE = rf"([^;|,\s][^;|,]*?)\s*[\s:|,=]\s*({_NUMBER})(?:[;|,\s]+|$)"
_MOST_PROBABILITY = 1.0001  # fastText adds a little to each.


def _pairs(cells: pl.Series, pattern: str) -> pl.DataFrame:
    """Return the `row`, `id` and `score` of each pair. Any other cell is one id without a score."""
    cell = pl.col("cell")
    rows = cells.to_frame("cell").with_row_index("row")
    plain = cell.str.replace_all(_WHOLE_SCORE, "${1}.0${2}")
    rows = rows.with_columns(pair=pl.when(plain.str.contains(f"^(?:{pattern})+$")).then(plain.str.extract_all(pattern)))
    pair = pl.col("pair").str.extract_groups(f"^{pattern}$").struct
    return rows.explode("pair", empty_as_null=True, keep_nulls=True).select(
        "row", id=pl.coalesce(pair.field("1"), cell), score=pair.field("2")
    )


def _has_bare_pairs(cells: pl.Series) -> bool:
    """Most cells must be such pairs, since lists of numeric codes, as in `401.9 428.0`, look much the same."""
    pairs = _pairs(cells, _BARE).drop_nulls()
    if 2 * pairs["row"].n_unique() <= cells.len():
        return False
    if as_numbers(pairs["score"]).is_between(0, _MOST_PROBABILITY).all():
        return not values.is_scores_or_counts(pairs["id"])
    return pairs["id"].n_unique() > 3 and pairs["id"].str.contains(r"^\S*[A-Za-z]\S*\d{3}$").all()


def scored_ids(field: Field, may_be_bare: bool = True) -> pl.DataFrame | None:
    """Return the pairs in the field's cells, or None if it holds other things."""
    first = field.sample.head(200)
    if not first.str.contains(r"[\s:|,=(\[]-?\d*\.\d").any():
        return None
    if first.str.contains(f"^(?:{_IN_BRACKETS})+$").any():
        return _pairs(field.values, _IN_BRACKETS)
    return _pairs(field.values, _BARE) if may_be_bare and _has_bare_pairs(first) else None


def with_scores_apart(fields: Fields) -> Fields:
    """In a table without a header, make a list of each row's pairs. Their ids and scores are its last two columns."""
    found = {one: pairs for one in fields.all if (pairs := scored_ids(one)) is not None}
    if not found:
        return fields
    pairs = pl.concat(found.values()).drop_nulls("id").sort("row", maintain_order=True)
    columns = [(one.level, one.values) for one in fields.all if one not in found and one.sample.len()]
    below = Nesting(fields.top, pairs["row"])
    columns += ((below, pairs[name]) for name in ("id", "score"))
    return replace(fields, all=[Field(str(number), *column) for number, column in enumerate(columns, 1)])
