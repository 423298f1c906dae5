"""Columns whose cells are lists of equal length, such as `C01;C02` beside `0.9;0.4` or `present;absent`."""

from dataclasses import replace

import polars as pl

from evalgraph.markers import STATUS
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.model import Field, Fields, Nesting, owners_of

NUMPY_VALUE = r"""\bnp\.\w+\(('[^']*'|[^()']*)\)"""  # NumPy 2 writes 0.9 as np.float32(0.9).
_JOINTS = "[;|, "


def _items(cells: pl.Series, separator: str) -> pl.Series:
    """Split at the separator or, for `[`, take the items of a list as Python and NumPy write it."""
    if separator != "[":
        return cells.str.split(separator).list.eval(pl.element().str.strip_chars())
    items = cells.str.replace_all(NUMPY_VALUE, "${1}").str.extract_all(r"""'[^']*'|"[^"]*"|[^\s,\[\]]+""")
    return items.list.eval(pl.element().str.replace(r"""^['"](.*)['"]$""", "${1}"))


def _first_items(field: Field, separator: str) -> pl.Series:
    items = _items(field.sample.head(200), separator).explode(empty_as_null=False)
    return items.filter(items != "")


def _lists_details(field: Field, separator: str) -> bool:
    items = _first_items(field, separator)
    if field.last.bare in names.SCORE_NAMES or names.is_score(field.name):
        return values.is_fractions(items) if separator == "," else values.is_numbers(items)  # 0,9 is one score.
    # A space or a comma may part coordinates, beside labels of two words.
    if (
        separator in "[;|"
        and values.is_fractions(items)
        and (values.is_probabilities(items) or values.has_negative_fractions(items))
    ):
        return True
    if not field.path:  # Without a name, 1;0 may list class indices.
        items = values.filled(items)
        if values.is_numbers(items):
            return values.is_probabilities(items)
    return values.is_yes_or_no(items) or values.share(items.str.contains(STATUS)) > 0.5


def _lists_concepts(field: Field, separator: str) -> bool:
    if field.path:
        return names.concept_rank(field.path[-1]) is not None
    is_one_label = separator == " " and not values.is_like_ids(_first_items(field, separator))
    return not (is_one_label or _lists_details(field, separator))


def parallel_lists(fields: Fields) -> dict[Field, pl.Series]:
    """Return the columns' lists, if one column lists concepts and another a score or a flag for each."""
    columns = [one for one in fields.all if fields.is_table and (one.path or not fields.has_names)]
    listing = [one for one in columns if one.sample.str.contains(f"[\\{_JOINTS}]").any()]
    for separator in _JOINTS:
        found = [one for one in listing if one.sample.str.contains(separator, literal=True).any()]
        for own in found if found[1:] else ():
            if not _lists_details(own, separator):
                continue
            lists = {one: _items(one.values, separator) for one in found if one.level is own.level}
            alike = {one: some for one, some in lists.items() if some.list.len().equals(lists[own].list.len())}
            if any(_lists_concepts(one, separator) for one in alike):
                return alike
    return {}


def with_lists_as_rows(fields: Fields) -> Fields:
    """Give the lists' items a level of their own, in a table without a header. The columns keep their numbers."""
    if not (lists := parallel_lists(fields)):
        return fields
    first = next(iter(lists))
    below = Nesting(first.level, owners_of(lists[first].list.len().fill_null(0).to_list()))
    items = {one: some.explode(empty_as_null=False, keep_nulls=False).replace("", None) for one, some in lists.items()}
    return replace(fields, all=[Field(one.name, below, items[one]) if one in items else one for one in fields.all])
