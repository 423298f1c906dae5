"""Match the ids of texts that two sources spell differently, as `docs/n1.txt` and `n1`."""

import re
from itertools import product

import polars as pl

from evalgraph.ids.spelling import FOLDS, decoded

_FILE_SUFFIXES = (
    r"(?i)(\.(te?xt|pdf|xml|xmi|html?|jsonl?|[ct]sv|docx?|rtf|md|ann|mmi|key|out|log|gz|jpe?g|png|tiff?))+$"
)
_BEFORE_A_DOI, _ISBN = r"^(https?://(dx\.)?doi\.org/|doi:)", r"^(97[89]-?)?([0-9]-?){9}[0-9x]$"
_FASTA_HEADER = r"^>?(?:sp|tr)\|([^|]+)\|.*"  # UniProt's, with the accession in the middle
# What programs put around a text's id. The name of a split is no such prefix, since each split has other texts.
_TEXT_PREFIX = r"^([A-Za-z]{2,}[-_ ]?)(\d+)$"
_WORD_BEFORE_AN_ID = r"^([A-Za-z]{2,}[-_])(.*\d.*)$"  # as in `request-n17`
_SPLIT = re.compile(r"(?i)train|dev|val|test")
_TEXT_SUFFIX = r"(?i)([-_.](?:pred(?:ictions?|icted|s)?|out(?:put)?|results?|gold|ann(?:otations?)?|labels|codes))()$"


def _without_affixes(ours: pl.Series, others: pl.Series, is_all: bool) -> pl.DataFrame:
    """Pair ids such as `PMC17` and `17` or, if no id matches as it is, `note1_pred` and `note1`.

    Short numbers match by chance, as `doc_0` to `doc_9` do the rows 1 to 9, so there both sides must match in full.
    """

    def keyed(ids: pl.Series, affix: str) -> pl.DataFrame:
        found = ids.str.extract(affix).unique()
        is_shared = found.len() == found.count() == 1 and not _SPLIT.match(found[0])
        return pl.DataFrame({"id": ids, "key": ids.str.replace(affix, "${2}") if is_shared else ids})

    prefixes = (_TEXT_PREFIX, *[_WORD_BEFORE_AN_ID] * is_all)
    ways = [
        *((one, "^$") for one in prefixes),
        *(("^$", one) for one in prefixes),
        *[(_TEXT_SUFFIX, _TEXT_SUFFIX)] * is_all,
    ]
    pairs = max((keyed(ours, first).join(keyed(others, second), on="key") for first, second in ways), key=len)
    needed = max if pairs["key"].str.contains(r"^\d{1,4}$").any() else min
    return pairs if pairs.height == needed(ours.len(), others.len()) else pairs.clear()


def text_respellings(own: pl.Series, theirs: pl.Series) -> dict[str, str]:
    """Map our unmatched text ids to theirs, where they differ only in a file suffix, folder, prefix, case or joint."""
    ours = own.filter(~own.is_in(theirs.implode()))
    others = theirs.filter(~theirs.is_in(own.implode())) if ours.len() else ours
    if others.is_empty():
        return {}

    def keyed(ids: pl.Series, is_bare: bool, has_any_joint: bool) -> pl.DataFrame:
        key = (
            decoded(ids).str.strip_chars("<>").str.strip_suffix("/").str.replace(_FILE_SUFFIXES, "").str.to_lowercase()
        )
        key = key.str.replace(_BEFORE_A_DOI, "").str.replace(_FASTA_HEADER, "${1}")
        key = pl.select(pl.when(key.str.contains(_ISBN)).then(key.str.replace_all("-", "")).otherwise(key)).to_series()
        key = key.str.normalize("NFC")  # macOS keeps a file name's accents apart from their letters.
        key = key.str.replace_all(r"[ _-]0+(\d)|[ _]", "-${1}") if has_any_joint else key
        key = key.str.replace(r"^.*[/\\#:]|^[a-z]*id[-_ ]?", "") if is_bare else key
        return pl.DataFrame({"id": ids, "key": FOLDS["zeros"](key)}).filter(pl.col("key").is_unique())

    ways = product((False, True), ((False, False), (True, False), (False, True)))
    found = (keyed(ours, own, joint).join(keyed(others, other, joint), on="key") for joint, (own, other) in ways)
    pairs = max(found, key=len)
    if 2 * pairs.height < min(ours.len(), others.len()):  # A few ids may match by chance.
        pairs = _without_affixes(ours, others, is_all=ours.len() == own.len())
    return dict(pairs.select("id", "id_right").sort("id").rows())
