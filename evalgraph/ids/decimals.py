"""Decide whether `428.0` is a code of its own, or the number 428 as a data frame writes it."""

from collections.abc import Sequence

import polars as pl

from evalgraph.ids.thesaurus import Thesaurus
from evalgraph.rdf.iris import NUMBER, ZEROS


def has_decimals(cells: pl.Series) -> bool:
    """Return whether some id is a number that is not whole, such as 401.9."""
    return cells.str.contains(r"^-?[0-9]+\.[0-9]*[1-9][0-9]*$").any()


def _are_all_floats(cells: pl.Series) -> bool:
    return cells.filter(cells.str.contains(NUMBER)).str.contains(ZEROS).all()


def float_like(cells: pl.Series) -> pl.Series:
    """Return a source's ids that end in .0, if a data frame may have made them so, and otherwise an empty series.

    A data frame writes only the columns with gaps as floats, so whole numbers may stand beside them. That shows
    nothing where all have three digits, since ICD-9 has both 428 and 428.0.
    """
    if (floats := cells.filter(cells.str.contains(ZEROS))).is_empty() or _are_all_floats(cells):
        return floats
    may_be_class_marks = has_decimals(cells) or not cells.str.contains(r"^([0-9]{1,2}|[0-9]{4,})(\.0)?$").any()
    return floats.clear() if may_be_class_marks else floats


def drops_zeros(
    cells: pl.Series, others: Sequence[pl.Series], thesaurus: Thesaurus | None, may_be_floats: bool
) -> bool:
    """Return whether to strip `.0` from a source's cells. `others` are the other sources' cells."""
    own = float_like(cells)
    if thesaurus:
        find = thesaurus.lookup.ids.find
        return not any(map(find, own)) and (may_be_floats or any(map(find, own.str.replace(ZEROS, "${1}"))))
    sharing = [theirs for theirs in others if own.is_in(theirs.implode()).any()]
    if any(float_like(theirs).is_empty() for theirs in sharing):
        return False
    if not _are_all_floats(cells) and any(map(has_decimals, others)):
        return False
    # Sources that write floats must all change, or none.
    all_bare = pl.concat([own, *map(float_like, others)]).str.replace(ZEROS, "${1}")
    if any(all_bare.is_in(theirs.implode()).any() for theirs in (cells, *others)):
        return True
    return may_be_floats and not sharing
