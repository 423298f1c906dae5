"""Finding a thesaurus's concept from any of the ways people write it."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, cached_property, partial
from urllib.parse import unquote

import numpy as np
import polars as pl

from evalgraph.ids.index import HashIndex, Matches
from evalgraph.ids.namespaces import OBO_NAME, namespace_and_code, ncit_code, vocabulary
from evalgraph.ids.punctuation import may_be_label, without_punctuation
from evalgraph.markers import QUALIFYING_PREFIX
from evalgraph.measures.arrays import Integers
from evalgraph.rdf.iris import (
    CONCEPT_BASE,
    FOR_A_DOT,
    IRI_START,
    NCIT_BASE,
    OBO_BASE,
    column_wise,
    is_iri,
    local_name,
    shown_concept,
    shown_concepts,
    without_brackets,
)

_NCIT_CODE = re.compile(r"C[1-9]\d*")
_NCIT_BASES = (NCIT_BASE, OBO_BASE + "NCIT_")
_IS_OF_NCIT = pl.any_horizontal(pl.col("concept").str.starts_with(base) for base in _NCIT_BASES)
# Such an id of an NCIt concept is a code, an IRI or a name with underscores, and cannot be mistaken for a term.
_UNLIKE_A_TERM = r"^[Cc]\d+$|[:_]"
_AS_TYPED = str.maketrans(
    {**dict.fromkeys("‘’", "'"), **dict.fromkeys("“”", '"'), **dict.fromkeys("‐–", "-"), "—": "--"}
)
_LAST_DIGITS = r"([0-9]{1,15})$"


def _fold_label(label: str) -> str:
    """Fold what only depends on who typed it: case, spaces, and the shapes of quotes and dashes."""
    plain = label if label.isascii() else unicodedata.normalize("NFKC", label).translate(_AS_TYPED)
    return " ".join(plain.casefold().replace("_", " ").replace("--", " -- ").split())


def _bare_words(label: str) -> str:
    return without_punctuation(label.casefold())


def fold_labels(labels: pl.Series) -> pl.Series:
    """`_fold_label` for a column."""
    is_plain = pl.col("value").str.contains(r"^[!-^`-~]+( [!-^`-~]+)*$") & ~pl.col("value").str.contains("--")
    return column_wise(labels, pl.when(is_plain).then(pl.col("value").str.to_lowercase()), _fold_label)


def _fold_bare(code: str) -> str:
    """Fold a code's case or, if it is a number, strip the leading zeros, which spreadsheets lose."""
    return code.lstrip("0") if code.isdecimal() else code.casefold()


def _without_dots(identifier: str) -> str:
    code = local_name(identifier)
    return identifier.removesuffix(code) + re.sub(FOR_A_DOT, r"\1\2", code).replace(".", "")


class IdIndex:
    """Concepts by their ids. The looser spellings are indexed only once an id needs them."""

    def __init__(self, ids: pl.DataFrame, prefixes: pl.DataFrame) -> None:
        self._ids = ids  # `value` is an IRI or code of `concept`
        self._prefixes = prefixes
        self._by_bare_code: dict[int, dict[str, list[tuple[str, str]]]] = {}  # cached by trailing number
        self._exact = HashIndex(lambda: ids)
        self._by_decoded = HashIndex(lambda: ids.filter(pl.col("value").str.contains("^https?:.*%")), unquote)
        self._declared = {
            (vocabulary(prefix), namespace_and_code(namespace + "x")[0]) for prefix, namespace in prefixes.iter_rows()
        }

    @cached_property
    def unambiguous(self) -> pl.DataFrame:
        """The ids that belong to one concept alone, for looking up whole columns."""
        if self._ids["value"].n_unique() == self._ids.height:
            return self._ids
        return self._ids.unique().filter(pl.col("value").is_unique())

    @cached_property
    def _by_last_digits(self) -> tuple[Integers, Integers]:
        """Return the ids' trailing numbers in order, with their rows. All spellings of an id share that number."""
        shown = (shown_concepts(rows["value"]) for rows in self._ids.iter_slices(500_000))
        digits = (some.str.extract(_LAST_DIGITS).cast(pl.Int64).fill_null(-1).to_numpy() for some in shown)
        numbers = np.concatenate([np.zeros(0, np.int64), *digits])
        rows = np.argsort(numbers, kind="stable")
        return numbers[rows], rows

    def _with_bare_code(self, code: str) -> Sequence[tuple[str, str]]:
        """Return the (namespace, concept) pairs that have this bare code."""
        digits = int(found[1]) if (found := re.search(_LAST_DIGITS, code)) else -1
        if digits not in self._by_bare_code:
            numbers, rows = self._by_last_digits
            identifiers, concepts = self._ids.get_columns()
            entries: dict[str, list[tuple[str, str]]] = {}
            for row in rows[numbers.searchsorted(digits) : numbers.searchsorted(digits, "right")].tolist():
                (namespace, own), concept = namespace_and_code(shown_concept(identifiers.item(row))), concepts.item(row)
                if not namespace and not concept.startswith(CONCEPT_BASE):
                    namespace = namespace_and_code(concept)[0]  # a notation belongs to its concept's namespace
                entries.setdefault(_fold_bare(own), []).append((namespace, concept))
            self._by_bare_code[digits] = entries  # stored only when complete, since other threads read the cache
        return self._by_bare_code[digits].get(_fold_bare(code), ())

    def _same_namespace(self, written: str, own: str, code: str) -> bool:
        if written == own or not written or (written, own) in self._declared:
            return True
        if not own:  # the thesaurus has bare codes, so it cannot contradict a prefix
            return written != "ncit" or _NCIT_CODE.fullmatch(code.upper()) is not None
        prefix, namespace = sorted((written, own), key=is_iri)
        # `MESH:` goes with http://id.nlm.nih.gov/mesh/, and `yso:` with http://www.yso.fi/onto/yso/.
        return is_iri(namespace) and prefix in map(vocabulary, re.split(r"[\W_]+", namespace))

    def exact(self, written: str) -> Matches:
        return self._exact.get(without_brackets(written))

    def respelt(self, written: str) -> Matches:
        """Return the concepts that have this id under another prefix, letter case or scheme, or without a prefix."""
        written = without_brackets(written)
        spellings = [namespace_and_code(written)]
        obo = None if is_iri(written) else OBO_NAME.fullmatch(written.removeprefix("obo:"))
        # Neither `heart_failure` nor `no_J18` has a vocabulary's prefix.
        if obo and (obo[1].isupper() or re.search(r"\d", obo[2])) and not re.match(QUALIFYING_PREFIX, written):
            spellings.append((vocabulary(obo[1]), obo[2]))
        if is_iri(written) and OBO_NAME.fullmatch(name := local_name(written)):  # A thesaurus may have `EFO_0000270`.
            spellings.append((spellings[0][0], name))
        for namespace, code in spellings:
            entries = self._with_bare_code(code)
            if found := dict.fromkeys(c for own, c in entries if self._same_namespace(namespace, own, code)):
                return tuple(found)
        return ()

    @cached_property
    def _dotless(self) -> "IdIndex":
        return IdIndex(self._ids.with_columns(pl.col("value").map_elements(_without_dots, pl.String)), self._prefixes)

    def without_dots(self, written: str) -> Matches:
        """Return the concepts that have this id when dots are ignored on both sides."""
        return self._dotless.find(_without_dots(without_brackets(written)))

    def with_other_zeros(self, written: str) -> Matches:
        """Return the concepts whose code is the same number, with more or fewer zeros around it."""
        if not (number := re.fullmatch(r"(\d+)(?:\.(\d*?)0*)?", written)):
            return ()
        ends = (f".{number[2] or ''}{zeros}".removesuffix(".") for zeros in ("", "0", "00"))
        codes = (number[1].zfill(width) + end for end in ends for width in (1, 2, 3))
        return tuple(dict.fromkeys(concept for code in codes for concept in self.exact(code)))

    def decoded(self, written: str) -> Matches:
        """The concepts whose IRI this is, but for percent-encoding on either side."""
        written_iri = without_brackets(written)
        return self.exact(unquote(written_iri)) or self._by_decoded.get(written_iri) if is_iri(written) else ()

    def find(self, written: str) -> Matches:
        return self.exact(written) or self.respelt(written)


class _Terms:
    """Some concepts by their labels and synonyms."""

    def __init__(self, facts: pl.LazyFrame) -> None:
        labels, synonyms = (cache(partial(_pairs, facts, kind)) for kind in ("label", "synonym"))
        self.labels = HashIndex(labels)
        self._folded = HashIndex(labels, _fold_label), HashIndex(synonyms, _fold_label)
        self._synonyms = HashIndex(synonyms)
        self.bare = HashIndex(labels, _bare_words), HashIndex(synonyms, _bare_words)

    def all_with(self, written: str) -> Matches:
        return tuple(concept for index in self._folded for concept in index.get(written))

    def has_label(self, written: str) -> bool:
        return bool(self._folded[0].get(written))

    def best_with(self, written: str) -> Matches:
        """Preferred labels beat synonyms, and exact case beats folded case."""
        labels, synonyms = self._folded
        return self.labels.get(written) or labels.get(written) or self._synonyms.get(written) or synonyms.get(written)


def _pairs(facts: pl.LazyFrame, kind: str) -> pl.DataFrame:
    return facts.filter(kind=kind).select("value", "concept").collect()


class Lookup:
    def __init__(self, facts: pl.LazyFrame) -> None:
        self._facts = facts

    @cached_property
    def ids(self) -> IdIndex:
        concepts = (
            self._facts.filter(kind="concept").select("concept").collect().select(value="concept", concept="concept")
        )
        return IdIndex(pl.concat([concepts, _pairs(self._facts, "code")]), _pairs(self._facts, "prefix"))

    @cached_property
    def alternative_ids(self) -> IdIndex:
        return IdIndex(_pairs(self._facts, "alt_id"), _pairs(self._facts, "prefix"))

    @cached_property
    def _is_retired(self) -> pl.Expr:
        retired = self._facts.filter(pl.col("kind").is_in(["retired", "replaced_by"])).select("concept").collect()
        return pl.col("concept").is_in(retired.to_series().implode())

    @cached_property
    def _terms(self) -> tuple[_Terms, _Terms]:
        """Return those of the current concepts and those of the retired ones, which often keep the same terms."""
        return _Terms(self._facts.filter(~self._is_retired)), _Terms(self._facts.filter(self._is_retired))

    def _values(self, *kinds: str) -> pl.Series:
        return self._facts.filter(pl.col("kind").is_in(kinds)).select("value").collect().to_series()

    def sure_labels(self, written: pl.Series) -> pl.DataFrame:
        """Return the `value` and `concept` of those that are the exact label of one current concept, and no id."""
        is_sought = pl.col("value").is_in(written.implode()) & ~pl.col("value").str.contains(IRI_START)
        ids = self._facts.filter(pl.col("kind").is_in(["code", "alt_id"])).select("value")
        labels = self._facts.filter(is_sought, ~self._is_retired, kind="label").select("value", "concept").unique()
        return labels.filter(pl.col("value").is_unique()).join(ids, on="value", how="anti").collect()

    def may_be_one(self, written: pl.Series) -> pl.Series:
        """Tell for a column which strings may be an id or a term. The others have several words, and are neither."""
        concepts = self._facts.filter(kind="concept").select("concept").collect().to_series()
        if pl.concat([concepts, self._values("code", "alt_id")]).str.contains(r"\s|%20").any():
            return written.is_not_null()  # Even an id may have several words here.
        is_term = fold_labels(written).is_in(fold_labels(self._values("label", "synonym")).implode())
        return is_term | ~written.str.contains(r"\s") | written.str.contains(IRI_START)

    def by_exact_label(self, written: str) -> Matches:
        current, retired = self._terms
        if found := current.labels.get(written):
            return found
        found = retired.labels.get(written)
        return () if found and current.best_with(written) else found

    def is_preferred_label(self, written: str) -> bool:
        """Return whether a current concept has this label, in any case."""
        return self._terms[0].has_label(written)

    def any_by_label(self, written: str) -> Matches:
        return tuple(concept for terms in self._terms for concept in terms.all_with(written))

    def by_label(self, written: str) -> Matches:
        """Return the concepts with this label or synonym. A retired one counts only if no current one has it."""
        if (name := ncit_code(written)) and not _NCIT_CODE.fullmatch(name):
            written = name  # early NCIt releases name concepts in their IRIs
        elif written.startswith(("http", "<http")):
            return ()
        current, retired = self._terms
        return current.best_with(written) or retired.best_with(written)

    def by_bare_words(self, written: str) -> Matches:
        """Return the current concepts that have this term only if accents and punctuation are left out."""
        labels, synonyms = self._terms[0].bare
        is_unknown = may_be_label(written) and not self.by_label(written)
        return (labels.get(written) or synonyms.get(written)) if is_unknown else ()

    @cached_property
    def _has_ncit(self) -> bool:
        return bool(self._facts.filter(kind="concept").select(_IS_OF_NCIT.any()).collect().item())

    def is_legacy_name(self, written: str) -> bool:
        """Return whether this is a name that NCIt once had for an id. It may since have become another's term."""
        if not self._has_ncit or re.search(_UNLIKE_A_TERM, written):
            return False
        return any(one.startswith(_NCIT_BASES) for one in self.ids.find(written) or self.alternative_ids.find(written))

    def sure_ids(self) -> pl.DataFrame:
        """Return the ids that mean one concept, whatever terms there are."""
        if not self._has_ncit:
            return self.ids.unambiguous
        return self.ids.unambiguous.filter(~_IS_OF_NCIT | pl.col("value").str.contains(_UNLIKE_A_TERM))
