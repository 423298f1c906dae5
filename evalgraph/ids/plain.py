"""Ids that are nothing but a code, as nearly all are: `C01`, `E11.9`, `HP:0001903`, or a simple IRI.

They hold no list, path, remark, suffix or marker, so a source of such ids is spared the patterns that look for those.
That is worth more than it seems, since polars keeps only a few compiled patterns, and compiles the others for each use.
"""

import polars as pl

from evalgraph.rdf.iris import SIMPLE_IRI

_CODE = r"([A-Za-z]*_?[A-Za-z]?[0-9]+X?|[A-Z]?[0-9]{1,5}\.[0-9]+)"
_PLAIN = rf"^([A-Za-z]+:)?{_CODE}$|^{SIMPLE_IRI}$"
# These have the form of a code, and may be a vector or mean that there is no concept.
_SPECIAL = r"(?i-u)^[01.]+$|(^|[:/])Q0$|nil|aksw|[/#](none|nan|null)$"


def are_plain(ids: pl.Series) -> bool:
    return bool(ids.str.contains(_PLAIN).all()) and not ids.str.contains(_SPECIAL).any()
