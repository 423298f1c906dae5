"""Match the ids that two sources spell differently, where no thesaurus says what they mean.

An id is respelt only if nothing else can be meant. `ids.mismatch` finds the doubtful matches.
"""

import re
from collections.abc import Collection
from functools import cache, cached_property
from urllib.parse import unquote

import polars as pl

from evalgraph.ids.punctuation import without_punctuation
from evalgraph.ids.resolve import ID_AFTER_COLON, IdRules
from evalgraph.ids.suffixes import ANY_SUFFIX
from evalgraph.markers import QUALIFYING_PREFIX
from evalgraph.rdf.iris import CONCEPT_BASE, FOR_A_DOT, NAMESPACE, PREFIX, is_iri, shown_concepts, to_iri

FOLDS = {
    "suffix": lambda code: code.str.replace(ANY_SUFFIX, "${1}${2}${3}${4}${5}${6}${7}${8}"),
    "case": lambda code: code.str.to_lowercase(),
    "decimals": lambda code: code.str.replace(r"^(\d+)\.0+$|^(\d+\.\d*?[1-9])0+$", "${1}${2}"),
    "dots": lambda code: code.str.replace(FOR_A_DOT, "${1}${2}").str.replace_all(".", "", literal=True),
    "punctuation": lambda code: code.map_elements(without_punctuation, pl.String),
    "zeros": lambda code: code.str.replace(r"^0+(\d)", "${1}"),
}
_ENCODED_PREFIX = r"^[A-Za-z][\w.-]*%3[Aa]"
_BEFORE_A_CURIES_CODE = rf"^({NAMESPACE}[A-Z]+:)[0-9]{{4,}}$"  # as in `https://…/term/GO:0005515`


def folded(codes: pl.Expr, folds: Collection[str]) -> pl.Expr:
    """Return the key by which codes are compared under these folds."""
    key = codes.str.replace_all("_", " ", literal=True)
    for fold in filter(folds.__contains__, FOLDS):
        key = FOLDS[fold](key)
    return key


def decoded(ids: pl.Series) -> pl.Series:
    encoded = ids.str.contains("%[0-9A-Fa-f]{2}").arg_true()
    return ids.clone().scatter(encoded, [unquote(one) for one in ids.gather(encoded)]) if encoded.len() else ids


def common_prefix(ids: pl.Series) -> str | None:
    """Return what a program has put before all ids in making them column names, such as pandas' `topic_`."""
    starts = ids.str.extract(r"^([a-z]+_+|[A-Za-z]{2,}\.|[A-Za-z][A-Za-z0-9]+[_/-])[^_ ]").unique()
    return starts[0] if starts.len() == 1 and ids.len() > 2 else None


def _prefixes(ids: pl.Series) -> pl.Series:
    """Return each id's namespace, or the word before its code as in `MESH_D001`. Most have neither, and get ""."""
    if not ids.str.contains("[:/_.)]|^[A-Z]{2,}0[0-9]{6}$|^(?i:icd)").any():
        return ids.str.head(0)
    declared = ids.str.extract(PREFIX)
    if ids.str.contains(_BEFORE_A_CURIES_CODE).any():
        declared = ids.str.extract(_BEFORE_A_CURIES_CODE).fill_null(declared)
    if not declared.has_nulls():
        return declared
    written = pl.col("id")
    before_code = pl.coalesce(
        written.str.extract(r"^([A-Za-z]{2,}[_/]|(?i:icd)[A-Za-z0-9-]*[_/-])([A-Z]?\d+(\.\w+)?|[A-Z]\d\d_\d\w*)$"),
        written.str.extract(r"^([A-Z]{2,})0[0-9]{6}$"),
    )
    are_codes = ids.str.contains(r"^[a-z]+_+[A-Za-z]{0,3}\d[A-Za-z\d.]*$|^[A-Za-z]+\.\d{3,}$").all()
    before_all = pl.lit(common_prefix(ids) if are_codes else None, pl.String)
    before_code = pl.when(~written.str.contains(QUALIFYING_PREFIX)).then(pl.coalesce(before_all, before_code))
    return ids.to_frame("id").select(pl.coalesce(declared, before_code, pl.lit(""))).to_series()


class Spellings:
    """Concepts' IRIs, each taken apart into its `prefix` and its `code`."""

    def __init__(self, iris: pl.Series) -> None:
        self.iris = iris.drop_nulls().unique(maintain_order=True)
        self.keyed = cache(self._keyed)

    @cached_property
    def parts(self) -> pl.DataFrame:
        ids = plain = shown_concepts(self.iris)
        if (is_encoded := ids.str.contains(_ENCODED_PREFIX)).any():
            plain = decoded(ids).zip_with(is_encoded, ids)
        prefixes = _prefixes(plain)
        codes = decoded(plain.str.strip_prefix(prefixes))
        return pl.DataFrame({"iri": self.iris, "id": ids, "prefix": prefixes, "code": codes})

    @cached_property
    def prefixes(self) -> set[str]:
        return set(self.parts["prefix"].unique())

    def _keyed(self, folds: tuple[str, ...]) -> pl.DataFrame:
        return self.parts.with_columns(key=folded(pl.col("code"), folds))


class SpellingsCache:
    """One change first aligns its sources and then reviews them, and both take the same IRIs apart."""

    def __init__(self) -> None:
        self._by_hashes: dict[bytes, Spellings] = {}

    def of(self, iris: pl.Series) -> Spellings:
        return self._by_hashes.setdefault(iris.hash().to_numpy().tobytes(), Spellings(iris))


def stray_pairs(own: Spellings, theirs: Spellings, folds: tuple[str, ...]) -> pl.DataFrame:
    """Join each of our ids that `theirs` lacks with their ids of the same code."""
    strays = own.keyed(folds).filter(~pl.col("iri").is_in(theirs.iris.implode()))
    return strays.join(theirs.keyed(folds), on="key", suffix="_theirs", maintain_order="left_right")


def _are_one_name(first: str, second: str) -> bool:
    """Return whether two prefixes name one vocabulary, as `HP:`, `hp:` and `http://…/obo/HP_` do."""
    words = (re.findall(r"[a-z0-9]+", re.sub("^obo:(?=.)", "", one.lower())) for one in (first, second))
    short, long = sorted(words, key=len)
    if is_iri(first) and is_iri(second) and {first[-1], second[-1]} <= {":", "_"}:
        return short[-1:] == long[-1:]  # Each ends in the vocabulary's own name.
    if is_iri(first) and is_iri(second):
        return [word for word in short[1:] if word != "www"] == [word for word in long[1:] if word != "www"]
    return short == long or (len(short) == 1 and (is_iri(first) or is_iri(second)) and short[0] in long)


def families_of(pairs: pl.DataFrame) -> list[tuple[str, str, bool]]:
    """Return the pairs of prefixes that share codes, and whether all those codes mix letters and digits."""
    is_peculiar = pl.col("key").str.contains(r"\d") & pl.col("key").str.contains(r"[A-Za-z]")
    return pairs.group_by("prefix", "prefix_theirs", maintain_order=True).agg(is_peculiar.all()).rows()


def same_families(pairs: pl.DataFrame, own: Spellings, theirs: Spellings, rules: IdRules) -> list[tuple[str, str]]:
    def is_void(prefix: str) -> bool:
        return not prefix or any(_are_one_name(prefix, one) for one in rules.strip_prefixes)

    families, found = families_of(pairs), []
    for mine, other, is_peculiar in families:
        is_sole = sum(other == one for _, one, _ in families) == 1 and "exact" not in rules.folds
        is_apart = mine not in theirs.prefixes and other not in own.prefixes
        is_one_sided = (is_void(mine) or is_void(other)) and (is_peculiar or (is_apart and is_sole))
        if is_one_sided or (is_void(mine) and is_void(other)) or _are_one_name(mine, other):
            found.append((mine, other))
    return found


def _without_labels(own: Spellings, theirs: Spellings) -> dict[str, str]:
    """Map ids such as `salt:CHEBI_24866` to the IRI of their last part, if the others use such a part's vocabulary."""
    if not own.parts["id"].str.contains(ID_AFTER_COLON).any() or theirs.parts["id"].str.contains(ID_AFTER_COLON).any():
        return {}
    labelled = own.parts.with_columns(inner=pl.col("id").str.extract(ID_AFTER_COLON)).drop_nulls("inner")
    vocabularies = labelled["inner"].str.extract("^([A-Za-z]+)").unique()
    if not any(_are_one_name(mine, other) for mine in vocabularies for other in theirs.prefixes):
        return {}
    return {iri: to_iri(inner, CONCEPT_BASE) for iri, inner in labelled.select("iri", "inner").rows()}


def respellings(own: Spellings, theirs: Spellings, rules: IdRules) -> dict[str, str]:
    """For each of a source's IRIs that is spelt unlike the others', the IRI as they spell it."""
    if theirs.iris.is_empty() or own.iris.is_in(theirs.iris.implode()).all():
        return {}
    if "exact" not in rules.folds and (bare := _without_labels(own, theirs)):
        further = respellings(Spellings(own.iris.replace(bare)), theirs, rules)
        return further | {iri: further.get(inner, inner) for iri, inner in bare.items()}
    if (pairs := stray_pairs(own, theirs, rules.folds)).is_empty():
        return {}
    families = same_families(pairs, own, theirs, rules)
    same = pl.DataFrame(families, {"prefix": pl.String, "prefix_theirs": pl.String}, orient="row")
    pairs = pairs.join(same, on=same.columns, maintain_order="left").filter(pl.col("iri").is_unique())
    found = dict(pairs.select("iri", "iri_theirs").iter_rows())
    # Respell the other ids of that prefix too, so that a false alarm is one concept whichever algorithm raises it.
    for mine, other in same.filter(pl.col("prefix").is_unique()).iter_rows():
        if mine not in theirs.prefixes:
            rest = own.parts.filter(pl.col("code").str.contains(r"^[\w.-]+$"), prefix=mine)
            found = {iri: to_iri(other + code, CONCEPT_BASE) for iri, code in rest.select("iri", "code").rows()} | found
    return found


def prefix_respellings(own: Spellings) -> dict[str, str]:
    """Respell ids to the source's commonest prefix, where it writes the same code with and without one."""
    if len(own.prefixes) < 2:
        return {}
    is_usual = own.parts["prefix"] == own.parts["prefix"].mode().min()
    usual, rest = Spellings(own.iris.filter(is_usual)), Spellings(own.iris.filter(~is_usual))
    return respellings(rest, usual, IdRules(folds=("exact",)))


def code_respellings(own: Spellings, theirs: Spellings, rules: IdRules) -> dict[str, str]:
    """Respell a source's codes that its folds make equal to the longest of them, unless the others have them so."""
    if not (keyed := own.keyed(rules.folds))["key"].is_duplicated().any():
        return {}
    longest = pl.col("iri").sort_by(pl.col("id").str.len_chars(), "iri").last().over("prefix", "key")
    strays = keyed.select("iri", usual=longest).filter(~pl.col("iri").is_in(theirs.iris.implode()))
    return dict(strays.filter(pl.col("iri") != pl.col("usual")).rows())
