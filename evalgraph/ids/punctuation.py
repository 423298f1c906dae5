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
_ACCENT = r"[\u0300-\u036f]"
_LEFT_OUT = re.compile(f"{_ACCENT}|['’`]")
_STROKES = dict(zip("łŁøØđĐ", "lLoOdD", strict=True))  # Unicode does not take these apart.
_WITHOUT_STROKES = str.maketrans(_STROKES)
# A plus, a hash and a dash at either end mean something, as in C++, C# and A-.
_BETWEEN_WORDS = re.compile(r"""(?:[ ,.:()/&"“”_]|(?<=.)[‐-―-](?=.)|\band\b)+""")


def may_be_label(written: str) -> bool:
    return len(written) <= _LONGEST_LABEL and bool(_WORD.search(written)) and not _ID.match(written)


def without_accents(words: pl.Expr) -> pl.Expr:
    return words.str.normalize("NFKD").str.replace_all(_ACCENT, "").str.replace_many(_STROKES)


def without_punctuation(label: str) -> str:
    if not may_be_label(label):
        return label
    letters = _LEFT_OUT.sub("", unicodedata.normalize("NFKD", label)).translate(_WITHOUT_STROKES)
    return _BETWEEN_WORDS.sub(" ", letters).strip()
