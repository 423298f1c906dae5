"""Decide whether `428.0` is a code of its own, or the number 428 as a data frame writes it."""

from collections.abc import Sequence

import polars as pl

from evalgraph.ids.thesaurus import Thesaurus
from evalgraph.rdf.iris import ZEROS
from evalgraph.readers.tables.ids import float_like


def has_decimals(ids: pl.Series) -> bool:
    """Return whether some id is a number that is not whole, such as 401.9. One below 1 is rather a stray score."""
    return ids.str.contains(r"^0*[1-9][0-9]*\.[0-9]*[1-9][0-9]*$").any()


def drops_zeros(own: pl.Series, others: Sequence[pl.Series], thesaurus: Thesaurus | None, may_be_floats: bool) -> bool:
    """Return whether to strip `.0` from `own`, a source's float-like ids. `others` are the other sources' cells."""
    bare = own.str.replace(ZEROS, "${1}")
    if thesaurus:
        find = thesaurus.lookup.ids.find
        return not any(map(find, own)) and (may_be_floats or any(map(find, bare)))
    alike = [cells for cells in others if float_like(cells).len()]
    sharing = [cells for cells in others if own.is_in(cells.implode()).any()]
    if any(not float_like(cells).len() for cells in sharing):
        return False
    # Sources that write floats must all change, or none.
    all_bare = pl.concat([own, *alike]).str.replace(ZEROS, "${1}").filter(pl.concat([own, *alike]).str.contains(ZEROS))
    if any(all_bare.is_in(cells.implode()).any() for cells in others):
        return True
    undotted = own.str.replace(".", "", literal=True)  # ICD-9's 428.0 is also written 4280.
    return may_be_floats and not (sharing or any(undotted.is_in(cells.implode()).any() for cells in others))
