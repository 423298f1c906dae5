"""How the ids that users write become IRIs, and how IRIs are shown again."""

import re
import unicodedata
from collections.abc import Callable
from urllib.parse import quote, unquote

import polars as pl
from pyoxigraph import NamedNode

from evalgraph.errors import InputError, located
from evalgraph.feedback import shorten

TEXT_BASE = "urn:evalgraph:text:"
CONCEPT_BASE = "urn:evalgraph:concept:"
NCIT_BASE = "http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl#"
OBO_BASE = "http://purl.obolibrary.org/obo/"

# Ids that look like numbers, and those among them that may be whole numbers written as floats.
NUMBER, ZEROS = r"^-?\d+([.,]\d+)?$", r"^(-?\d+)[.,]0+$"
ICD_10 = r"[A-Z]\d\d(\.\w{1,4})?"
# Where a code has been a column's or a file's name, another sign may stand for its dot, as in `J45_909`.
FOR_A_DOT = r"^((?:[A-Za-z]+_)?[A-Za-z][0-9]{2}|[0-9]{3})[_ -]([0-9][0-9A-Za-z]{0,3})$"
_OF_OBO = r"(?:https?://(?:purl\.obolibrary\.org/obo|www\.ebi\.ac\.uk/efo|www\.orpha\.net/ORDO)/|obo:)[A-Za-z]+_"
NAMESPACE = r"https?://.*(?:[/#]|[?&][a-z]+=)"  # A browser's page may end in `?ui=D003920`.
# An id's prefix: an IRI's namespace, what stands before the colon of a CURIE, or an agency as MARC names it.
# A title such as `NCIS:_Los_Angeles` has none.
PREFIX = rf"^<?({_OF_OBO}|{NAMESPACE}|[A-Za-z][\w.-]*:|\([A-Z]{{2}}-[0-9]+\))[^\s_]"
IRI_START = r"(?is)^(<.*>$|https?://|urn:)"
_IRI = re.compile(IRI_START)
SIMPLE_IRI = r"https?://[A-Za-z0-9.-]+(/[A-Za-z0-9_.~-]*)*(#[A-Za-z0-9_.~-]+)?"  # Such a one is always valid.


def is_iri(written: str) -> bool:
    """Whether the id is meant as an IRI, valid or not."""
    return _IRI.match(written) is not None


def without_brackets(written: str) -> str:
    return written[1:-1] if written.startswith("<") and written.endswith(">") else written


class BrokenIriError(ValueError):
    def __init__(self, written: str, cause: str) -> None:
        super().__init__(cause)
        self.written = written

    def at(self, label: str, line: int | None) -> InputError:
        return located(label, line, f"{shorten(self.written)} is no valid IRI ({self}); correct or percent-encode it.")


def to_iri(written: str, base: str) -> str:
    """The IRI that stands for an id."""
    if is_iri(written):
        try:
            return NamedNode(without_brackets(written)).value
        except ValueError as error:
            raise BrokenIriError(written, str(error)) from error
    # macOS spells accents in file names as two characters, and most other programs as one.
    return base + quote(written if written.isascii() else unicodedata.normalize("NFC", written), safe="")


def shown_concept(iri: str) -> str:
    """The id as written if evalgraph made the IRI from it, else the IRI."""
    return unquote(iri.removeprefix(CONCEPT_BASE)) if iri.startswith(CONCEPT_BASE) else iri


def column_wise(values: pl.Series, quick: pl.Expr, slow: Callable[[str], str]) -> pl.Series:
    """Map a column with the vectorised `quick`, and call `slow` for the values that it leaves null."""
    results = values.to_frame("value").select(quick.alias(values.name)).to_series()
    if results.count() == values.count():
        return results
    rest = (results.is_null() & values.is_not_null()).arg_true()
    return results.scatter(rest, [slow(value) for value in values.gather(rest).to_list()])


def simple_iris(ids: pl.Expr, base: str) -> pl.Expr:
    """`to_iri` for the ids that need neither a check nor more than their colons encoded. The others give null."""
    is_name = ids.str.contains(r"^[A-Za-z0-9_.~:-]+$") & ~ids.str.contains("^(?i)urn:")
    is_simple = ids.str.contains(f"^{SIMPLE_IRI}$")
    return pl.when(is_name).then(base + ids.str.replace_all(":", "%3A", literal=True)).when(is_simple).then(ids)


def to_iris(ids: pl.Series, base: str) -> pl.Series:
    """`to_iri` for a column."""
    return column_wise(ids, simple_iris(pl.col("value"), base), lambda written: to_iri(written, base))


def shown_concepts(iris: pl.Series) -> pl.Series:
    """`shown_concept` for a column."""
    if not iris.str.contains("%", literal=True).any():
        return iris.str.strip_prefix(CONCEPT_BASE)
    value = pl.col("value")
    own = value.str.strip_prefix(CONCEPT_BASE).str.replace_all("%3A", ":", literal=True)
    quick = pl.when(~value.str.starts_with(CONCEPT_BASE)).then(value).when(~own.str.contains("%")).then(own)
    return column_wise(iris, quick, shown_concept)


def local_name(iri: str) -> str:
    """What follows the last `#` or `/`."""
    return iri[max(iri.rfind("#"), iri.rfind("/")) + 1 :]
