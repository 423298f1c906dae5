"""The cells of a thesaurus's table: the lists in them, and whether they could name the concepts."""

import polars as pl

from evalgraph.readers.fields import values
from evalgraph.readers.fields.names import TALLY_NAMES, words_of

_ROWS_TRIED = 2_000
_LONGEST_LIST = 300  # characters in a usual cell. Longer ones are definitions.


def items_of(cells: pl.Series, at_commas: bool = False) -> pl.Series:
    """Split at `|` and `;`, or take the items of a list as Python writes it."""
    items = cells.str.replace_all("[;,]" if at_commas else ";", "|").str.split("|")
    if not (is_list := cells.str.contains(r"""^\[(['"].*['"])?\]$""")).any():
        return items
    quoted = cells.str.extract_all(r"""'[^']*'|"[^"]*\"""").list.eval(pl.element().str.slice(1).str.head(-1))
    return pl.select(pl.when(is_list).then(quoted).otherwise(items)).to_series()


def may_list_by_commas(cells: pl.Series) -> bool:
    return cells.str.contains(",", literal=True).any() and not cells.str.contains(r"""[;|]|^\[['"]""").any()


def may_name_concepts(cells: pl.Series, name: str, ids: pl.Series) -> bool:
    """Return whether a column's values are mostly a row's own, and no dates, counts, definitions or links to `ids`."""
    some = cells.drop_nulls().head(_ROWS_TRIED)
    is_tally = values.is_numbers(some) and not {*TALLY_NAMES, "year"}.isdisjoint(words_of(name))
    is_other = is_tally or values.is_dates(some) or values.is_scores_or_counts(some) or values.is_counter(some)
    is_other = is_other or (some.is_in(ids.implode()).all() and cells.drop_nulls().is_in(ids.implode()).all())
    are_short = values.share(some.str.len_chars() <= _LONGEST_LIST) > 0.9
    return are_short and 2 * some.n_unique() > some.len() and not is_other
