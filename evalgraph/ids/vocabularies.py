"""Find the vocabularies that only one side links to, by how their ids start."""

from collections import Counter

import polars as pl

from evalgraph.rdf.iris import PREFIX

_SYSTEM = r"^(https?://[^\s|]*[A-Za-z]\|)[^\s|]+$"  # FHIR writes `system|code`.
_BARE = r"^[A-Za-z]*\d[\d.]*$"
_FEWEST_BARE = 5  # Fewer ids without a prefix may be slips.
_FEWEST_USUAL = 10  # Fewer do not show which forms a vocabulary has.


def alien_starts(own: pl.DataFrame, is_known: pl.Series, theirs: pl.Series) -> list[str]:
    """Return how the ids start of each vocabulary that has a fifth of `own`, and no known id nor one of `theirs`."""
    written, least = own["written"], own.height / 5
    if (~is_known).sum() < least:
        return []
    prefixes = written.str.extract(PREFIX).fill_null(own["cell"].str.extract(_SYSTEM))
    usual = pl.concat([prefixes.filter(is_known), theirs.str.extract(PREFIX)])
    sizes = Counter(prefixes.filter(~prefixes.is_in(usual.implode())))
    starts = [prefix for prefix, size in sizes.items() if size >= max(2, least)]
    # Within one vocabulary, either the letters vary (ICD-10) or the number of digits (NCIt). Here both must differ.
    bare = written.filter(prefixes.is_null() & ~is_known & written.str.contains(_BARE))
    usual = pl.concat([written.filter(is_known), theirs]).str.replace(r"^.*[:/#]", "")
    letters = _letters(usual := usual.unique()).drop_nulls()
    bare = bare.filter(~_letters(bare).is_in(letters.implode()))
    is_one_form = usual.str.contains(r"\d{6}").all() and _pattern(usual).n_unique() == 1  # as MeSH's or UMLS's
    fewest_usual, fewest_bare = (3, 3) if is_one_form else (_FEWEST_USUAL, _FEWEST_BARE)
    if letters.len() < fewest_usual or bare.is_empty():
        return starts
    bare = bare.filter(~_pattern(bare).is_in(_pattern(usual).drop_nulls().implode()))
    sizes = Counter(_letters(bare))
    bare = bare.filter(_letters(bare).is_in([one for one, size in sizes.items() if size >= max(fewest_bare, least)]))
    return starts + bare.str.extract(r"^(\D*\d)").unique().sort().to_list()


def _letters(ids: pl.Series) -> pl.Series:
    return ids.str.extract(r"^([A-Za-z]*)\d").str.to_uppercase()


def _pattern(ids: pl.Series) -> pl.Series:
    return ids.str.replace_all(r"\d", "9").str.replace_all("[A-Za-z]", "a")
