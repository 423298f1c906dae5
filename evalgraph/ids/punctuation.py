"""Labels as they compare whatever their accents and punctuation, for `--fold punctuation`."""

import re
import unicodedata

# Signs of a label, as opposed to a code or an IRI. In those, each mark counts: 004:616 is not 004.616.
_WORD = re.compile(r"[^\W\d_]{3}")
_ID = re.compile(r"<?https?://|[\w:.-]*\d{3}[\w.]*$")
PUNCTUATED = r"[^\x00-\x7f]|[A-Za-z]{2}[^A-Za-z0-9]+([A-Za-z]{2}|$)"
_LEFT_OUT = re.compile(r"[\u0300-\u036f'’`]")
# A plus or a hash is part of a name, as in C++ and C#.
_BETWEEN_WORDS = re.compile(r"""(?:[ ,.:()/&"“”_‐-―-]|\band\b)+""")


def may_be_label(written: str) -> bool:
    return bool(_WORD.search(written)) and not _ID.match(written)


def without_punctuation(label: str) -> str:
    if not may_be_label(label):
        return label
    return _BETWEEN_WORDS.sub(" ", _LEFT_OUT.sub("", unicodedata.normalize("NFKD", label))).strip()
