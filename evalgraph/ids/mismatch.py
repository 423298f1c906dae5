"""Find the ids that would match the other side's after a change that only the user can allow."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

import polars as pl

from evalgraph.ids.decimals import has_decimals
from evalgraph.ids.plain import are_plain
from evalgraph.ids.punctuation import PUNCTUATED
from evalgraph.ids.resolve import IdRules
from evalgraph.ids.spelling import FOLDS, Spellings, families_of, folded, same_families, stray_pairs
from evalgraph.ids.suffixes import ANY_SUFFIX
from evalgraph.rdf.iris import ZEROS

_CLASS_MARK = r"^[a-z]?[0-9]*\.[0-9.]+$"


class Mismatch(NamedTuple):
    """Ids that one answer would match."""

    own: str  # an example
    theirs: list[str]  # what that example would be
    pairs: pl.DataFrame  # each `iri` with its `iri_theirs`
    keywords: dict[str, list[str]]  # the options that would make them one
    are_both_theirs: bool  # They spell an id in both ways, which only their own options can mend.
    is_ambiguous: bool  # An id fits several of theirs that really differ, so no option can match it.


def _fewest_folds(folds: tuple[str, ...]) -> pl.Expr:
    """Return as few folds as make the two codes of each pair equal. Where either will do, the later one is taken."""
    some = (one[::-1] for count in range(len(folds) + 1) for one in combinations(folds[::-1], count))
    own, theirs = pl.col("code"), pl.col("code_theirs")
    return pl.coalesce(pl.when(folded(own, one) == folded(theirs, one)).then(pl.lit(" ".join(one))) for one in some)


def _are_floats(codes: pl.Series) -> bool:
    """Return whether the numbers among the codes are all as a data frame writes floats: `486.0`, and never `250.00`."""
    numbers = codes.filter(codes.str.contains(r"^[0-9.]+$"))
    return numbers.str.ends_with(".0").any() and numbers.str.contains(r"^[1-9][0-9]*\.(0|[0-9]*[1-9])$").all()


def _have_dots(*codes: pl.Series) -> bool:
    return all(one.str.contains(".", literal=True).any() for one in codes)


def _may_be_whole(own: pl.Series, theirs: pl.Series) -> bool:
    """Return whether some number ends in `.0`, and none has other decimals to show that those count."""
    codes = pl.concat([own, theirs])
    return codes.str.ends_with(".0").any() and not has_decimals(codes)


def _possible_folds(own: pl.Series, theirs: pl.Series, is_from_workbook: bool) -> tuple[str, ...]:
    """Leave out the folds that would take off what both sides mean."""
    have_suffixes = all(not are_plain(one) and one.str.contains(ANY_SUFFIX).any() for one in (own, theirs))
    # 250.1 and 250.10 are two codes, but a workbook or a data frame holds them as one number.
    are_numbers = _have_dots(own, theirs) and (is_from_workbook or _are_floats(own) != _are_floats(theirs))
    meant = {"suffix": have_suffixes, "decimals": not (are_numbers or _may_be_whole(own, theirs))}
    meant["punctuation"] = not any(one.str.contains(PUNCTUATED).any() for one in (own, theirs))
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
    are_marks = pl.any_horizontal(one.str.contains(_CLASS_MARK) for one in (ours, other))
    ours_bare, other_bare = (one.str.replace_all(".", "", literal=True) for one in (ours, other))
    is_same_mark = (ours == other) | (ours_bare == other) | (ours == other_bare)
    # Prefixes that both sides write tell their ids apart, and so do those before words, as in `PER:Washington`.
    are_shared = pl.col("prefix").is_in(list(theirs.prefixes)) & pl.col("prefix_theirs").is_in(list(own.prefixes))
    is_same_kind = (pl.col("prefix") == pl.col("prefix_theirs")) | (~are_shared & ours.str.contains("[0-9]"))
    is_slip = is_long & (is_same_mark | ~are_marks)
    if _may_be_whole(own.parts["code"], theirs.parts["code"]):
        is_slip |= (ours != other) & (ours.str.replace(ZEROS, "${1}") == other.str.replace(ZEROS, "${1}"))
    return is_slip & is_same_kind


def _described(pairs: pl.DataFrame, folds: str, family: tuple[str, ...]) -> Mismatch:
    keywords = {"fold": folds.split(), "strip_prefix": [prefix.removesuffix(":") for prefix in family if prefix]}
    keywords = {name: values for name, values in keywords.items() if values}
    mark = pl.col("code_theirs").str.to_lowercase()
    marks = pairs.filter(mark.filter(mark.str.contains(_CLASS_MARK)).n_unique().over("iri") > 1)
    twice = pairs.filter("is_twice")
    example = next(some for some in (marks, twice, pairs.filter(folds=folds)) if some.height)["id"][0]
    fitting = pairs.filter(id=example)["id_theirs"].to_list()
    return Mismatch(example, fitting, pairs.select("iri", "iri_theirs"), keywords, twice.height > 0, marks.height > 0)


def _by_folds(pairs: pl.DataFrame, family: tuple[str, ...]) -> Iterator[Mismatch]:
    """One answer does for `e119` and `i10` beside `E11.9` and `I10`. Folds that no id needs together are apart."""
    left = sorted(pairs["folds"].unique(maintain_order=True), key=lambda one: -len(one.split()))
    while left:
        within = [one for one in left if set(one.split()) <= set(left[0].split())]
        yield _described(pairs.filter(pl.col("folds").is_in(within)), left[0], family)
        left = [one for one in left if one not in within]


def mismatches(
    own: Spellings,
    theirs: Spellings,
    rules: IdRules,
    is_from_workbook: bool,
    in_one_text: Callable[[pl.DataFrame], pl.DataFrame],
) -> list[Mismatch]:
    """Describe the ids that would match theirs after folding case, dots, zeros, prefix or suffix.

    `in_one_text` keeps the pairs that are a false alarm and a miss of the same text. Those hardly ever look alike by
    chance, so they show even a few ids that are spelt unlike the others of their own side.
    """
    if "exact" in rules.folds or theirs.iris.is_empty():
        return []
    folds = _possible_folds(own.parts["code"], theirs.parts["code"], is_from_workbook)
    if all(prefix.startswith("http") for prefix in own.prefixes | theirs.prefixes):  # Léon and León are two pages.
        folds = tuple(fold for fold in folds if fold != "punctuation")
    # Without its decimals, 428.0 would no longer meet 4280.
    ways = list(dict.fromkeys([folds, tuple(fold for fold in folds if fold != "decimals")]))
    alike = pl.concat(
        own.keyed(way).join(theirs.keyed(way), on="key", suffix="_theirs", maintain_order="left_right") for way in ways
    )
    if (alike := alike.filter(pl.col("iri") != pl.col("iri_theirs"))).is_empty():
        return []
    slips = alike.filter(_may_be_slips(own, theirs))
    few = slips.join(in_one_text(slips), on=["iri", "prefix_theirs"], how="semi", maintain_order="left")
    whole = [pairs for way in ways for pairs in _of_whole_sources(own, theirs, rules, way)]
    if (pairs := pl.concat([*whole, few]).unique(["iri", "iri_theirs"], maintain_order=True)).is_empty():
        return []
    pair = pl.struct("iri", "iri_theirs")
    is_twice = pair.is_in(few.select(pair).to_series().implode())
    is_twice &= pl.col("iri").is_in(theirs.iris.implode()) | pl.struct("iri", "prefix_theirs").is_duplicated()
    same = same_families(pairs, own, theirs, rules)
    # Each doubtful pair of prefixes may have an answer of its own.
    families = defaultdict[tuple[str, ...], list[pl.DataFrame]](list)
    described = pairs.with_columns(is_twice=is_twice, folds=_fewest_folds(folds))
    for family, some in described.group_by("prefix", "prefix_theirs", maintain_order=True):
        families[() if family in same else family].append(some)
    return [found for family, some in families.items() for found in _by_folds(pl.concat(some), family)]
