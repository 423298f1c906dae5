"""Labels as they compare whatever their accents and punctuation, for `--fold punctuation`."""

import re
import unicodedata

import polars as pl

# A label has a word and is no id. In a code, each mark counts: 004:616 is not 004.616.
_WORD = re.compile(r"[^\W\d_]{3}")
_ID = re.compile(r"<?https?://|[\w:.-]*\d{3}[\w.]*$")
_LONGEST_LABEL = 1_000  # The search for an id takes the square of the length.
# Only such a label has anything to fold.
PUNCTUATED = r"[^\x00-\x7f]|[A-Za-z]{2}([^A-Za-z0-9]+([A-Za-z]{2}|$)|[A-Za-z][ -][0-9])"
_ACCENT = r"[\u0300-\u036f\u064b-\u065f]"  # The second range is Arabic.
_LEFT_OUT = re.compile(f"{_ACCENT}|['’`]")
# Unicode does not take these letters apart.
_PLAIN_LETTERS = dict(zip("łŁøØđĐ\u0131", "lLoOdDi", strict=True)) | {
    "œ": "oe",
    "Œ": "Oe",
    "æ": "ae",
    "Æ": "Ae",
    "ß": "ss",
}
_IN_PLAIN_LETTERS = str.maketrans(_PLAIN_LETTERS)
# These are joined in `U.S.`, `Ph.D.` and `C S Lewis`.
_INITIALS = re.compile(r"\b(?:([^\W\d_]{2})\.|([^\W\d_])(?:\.[ -]?|[ -]))(?=[^\W\d_]\b)")
# A plus, a hash and a dash at either end mean something, as in C++, C# and A-.
_BETWEEN_WORDS = re.compile(r"""(?:[ ,.:()/&"“”_]|(?<=.)[‐-―-](?=.)|\band\b)+""")


def may_be_label(written: str) -> bool:
    return len(written) <= _LONGEST_LABEL and bool(_WORD.search(written)) and not _ID.match(written)


def without_accents(words: pl.Expr) -> pl.Expr:
    return words.str.normalize("NFKD").str.replace_all(_ACCENT, "").str.replace_many(_PLAIN_LETTERS)


def without_punctuation(label: str) -> str:
    if not may_be_label(label):
        return label
    letters = _LEFT_OUT.sub("", unicodedata.normalize("NFKD", label)).translate(_IN_PLAIN_LETTERS)
    return _BETWEEN_WORDS.sub(" ", _INITIALS.sub(r"\1\2", letters)).strip()
