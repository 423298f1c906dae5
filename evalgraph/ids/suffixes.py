"""What may stand after an id without being a part of it."""

import re

# What some taggers add to an id, to say how they found it (CHEBI:15377_SYNONYM), a MeSH qualifier, or a label.
_SUFFIX = r"(\d)(?:[ _#@/:-][A-Za-z]{2,}|/Q\d{6,}| ?\([A-Za-z].*\)|(?: [-–]|:) [A-Za-z].*)$"
_QUALIFIER = r"(?:/\*?[a-z][a-z &,]+)"
MIXED_CODE = r"[A-Z]{1,3}\d[A-Z\d.]{3,}"  # such as A10BA02 or KS441TH
# All that --fold suffix takes off: also a label after a long id or before a short one, a label around a code of
# letters and digits, MEDLINE's star and qualifiers, an accession's version, and ICD's star or dagger.
# A form's one group is what stays.
ANY_SUFFIX = (
    rf"{_SUFFIX}|^(\d{{3}}[\d.]*|[A-Z]{{1,4}}\d{{4,}})[ :][A-Za-z]{{2}}[^0-9]+\d?$"
    rf"|^.+ \(([A-Z]\d\d|{MIXED_CODE})\)$"
    rf"|^({MIXED_CODE})(?::| [-–])? \(?[A-Za-z]{{2}}[^0-9]*\d?\)?$"
    rf"|^\*([A-Z][^/:]*){_QUALIFIER}*$|^([A-Z][^/:]*){_QUALIFIER}+$|^([A-Z_]*\d{{6,}})\.[1-9]\d?$"
    r"|^([A-Z]\d\d[\d.]*)[*†!]$"
)
_LONGEST_WITH_SUFFIX = 1_000  # Python's search for one takes the square of a cell's length.


def without_suffix(written: str) -> str:
    if len(written) > _LONGEST_WITH_SUFFIX:
        return written
    return re.sub(ANY_SUFFIX, lambda match: "".join(match.groups("")), written)
