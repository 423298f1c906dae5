"""Find the ids that would match the other side's after a change that only the user can allow."""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from evalgraph.ids.plain import are_plain
from evalgraph.ids.resolve import IdRules
from evalgraph.ids.spelling import FOLDS, Spellings, families_of, folded, same_families, stray_pairs
from evalgraph.ids.suffixes import ANY_SUFFIX


class Mismatch(NamedTuple):
    own: str
    theirs: str
    pairs: int
    keywords: dict[str, list[str]]  # the options that would make them one
    are_both_theirs: bool  # They spell that id in both ways, which only their own options can mend.


def _folds_between(pair: pl.DataFrame, folds: tuple[str, ...]) -> list[str]:
    """Return as few folds as make the two codes of this pair equal. Where either will do, the later one stays."""
    needed = list(folds)
    for fold in folds:
        fewer = [one for one in needed if one != fold]
        if pair.select(folded(pl.col("code"), fewer) == folded(pl.col("code_theirs"), fewer)).item():
            needed = fewer
    return needed


def _are_floats(codes: pl.Series) -> bool:
    """Return whether the numbers among the codes are all as a data frame writes floats: `486.0`, and never `250.00`."""
    numbers = codes.filter(codes.str.contains(r"^[0-9.]+$"))
    return numbers.str.ends_with(".0").any() and numbers.str.contains(r"^[1-9][0-9]*\.(0|[0-9]*[1-9])$").all()


def _have_dots(*codes: pl.Series) -> bool:
    return all(one.str.contains(".", literal=True).any() for one in codes)


def _possible_folds(own: pl.Series, theirs: pl.Series, is_from_workbook: bool) -> tuple[str, ...]:
    """Leave out the folds that would take off what both sides mean."""
    have_suffixes = all(not are_plain(one) and one.str.contains(ANY_SUFFIX).any() for one in (own, theirs))
    # 250.1 and 250.10 are two codes, but a workbook or a data frame holds them as one number.
    are_numbers = _have_dots(own, theirs) and (is_from_workbook or _are_floats(own) != _are_floats(theirs))
    meant = {"suffix": have_suffixes, "decimals": not are_numbers}
    return tuple(fold for fold in FOLDS if not meant.get(fold))


def _of_whole_sources(own: Spellings, theirs: Spellings, rules: IdRules, folds: tuple[str, ...]) -> list[pl.DataFrame]:
    """Return the pairs that only the folds keep apart, or a prefix that one side never writes."""
    if _have_dots(own.parts["code"], theirs.parts["code"]):  # Then 25.01 is not 250.1.
        folds = tuple(fold for fold in folds if fold != "dots")
    pairs = stray_pairs(own, theirs, folds).filter(pl.struct("iri", "prefix_theirs").is_unique())
    same, doubtful = same_families(pairs, own, theirs, rules), []
    for mine, other, _ in families_of(pairs):
        of_family = pairs.filter(prefix=mine, prefix_theirs=other)
        is_one_sided = (not mine or mine not in theirs.prefixes) and (not other or other not in own.prefixes)
        if (mine, other) in same or (is_one_sided and (of_family["key"].str.contains(r"\d").any() or (mine and other))):
            doubtful.append(of_family)
    return doubtful


def _may_be_slips(own: Spellings, theirs: Spellings) -> pl.Expr:
    """Tell a slip of spelling from ids that are alike by nature, and that an algorithm may well confuse."""
    ours, other = (pl.col(name).str.to_lowercase() for name in ("code", "code_theirs"))
    is_long = pl.any_horizontal(one.str.contains(r"....|[a-z]\d") for one in (ours, other))
    # In class marks, the dots and zeros count: 96.71 is not 967.1, nor 38.9 038.9. A mark may only lose its dots.
    are_marks = pl.any_horizontal(one.str.contains(r"^[a-z]?[0-9]*\.[0-9.]+$") for one in (ours, other))
    ours_bare, other_bare = (one.str.replace_all(".", "", literal=True) for one in (ours, other))
    is_same_mark = (ours == other) | (ours_bare == other) | (ours == other_bare)
    # Prefixes that both sides write tell their ids apart, and so do those before words, as in `PER:Washington`.
    are_shared = pl.col("prefix").is_in(list(theirs.prefixes)) & pl.col("prefix_theirs").is_in(list(own.prefixes))
    is_same_kind = (pl.col("prefix") == pl.col("prefix_theirs")) | (~are_shared & ours.str.contains("[0-9]"))
    return is_long & (is_same_mark | ~are_marks) & is_same_kind


def mismatch(
    own: Spellings,
    theirs: Spellings,
    rules: IdRules,
    is_from_workbook: bool,
    in_one_text: Callable[[pl.DataFrame], pl.DataFrame],
) -> Mismatch | None:
    """Describe the ids that would match theirs after folding case, dots, zeros, prefix or suffix, if any would.

    `in_one_text` keeps the pairs that are a false alarm and a miss of the same text. Those hardly ever look alike by
    chance, so they show even a few ids that are spelt unlike the others of their own side.
    """
    if "exact" in rules.folds or theirs.iris.is_empty():
        return None
    folds = _possible_folds(own.parts["code"], theirs.parts["code"], is_from_workbook)
    alike = own.keyed(folds).join(theirs.keyed(folds), on="key", suffix="_theirs", maintain_order="left_right")
    if (alike := alike.filter(pl.col("iri") != pl.col("iri_theirs"))).is_empty():
        return None
    few = in_one_text(alike.filter(_may_be_slips(own, theirs)))
    whole = _of_whole_sources(own, theirs, rules, folds)
    if (pairs := pl.concat([*whole, few]).unique(["iri", "iri_theirs"], maintain_order=True)).is_empty():
        return None
    sample = range(0, pairs.height, pairs.height // 50 + 1)
    needed = dict.fromkeys(fold for at in sample for fold in _folds_between(pairs[at], folds))
    same = same_families(pairs, own, theirs, rules)
    family = next((family for family in pairs.select("prefix", "prefix_theirs").rows() if family not in same), ())
    keywords = {"fold": list(needed), "strip_prefix": [prefix.removesuffix(":") for prefix in family if prefix]}
    twice = few.filter(pl.col("iri").is_in(theirs.iris.implode()))
    first = (twice if twice.height else pairs).row(0, named=True)
    keywords = {name: values for name, values in keywords.items() if values}
    return Mismatch(first["id"], first["id_theirs"], pairs.height, keywords, twice.height > 0)
