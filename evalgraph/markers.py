"""What corpora, programs and language models write for "no concept", or for one that does not apply."""

NIL_MARKERS = ("-1", "NIL", "<NIL>", "<NO_MAPPING>", "sssom:NoTermFound")
# What R, pandas and databases write in an empty cell.
MISSING = ("NA", "N/A", "<NA>", "NaN", "nan", "NaT", "None", "NULL", "null", "\\N")
_THINGS = (
    "match(es)?|(code|concept|label|link|term|tag|annotation|prediction|result)s?|dx|pcs|entit(y|ies)|diagnos[ei]s"
)
_SOUGHT = "(phenotype|disease|condition|subject|topic|heading|keyword|descriptor|mention)s?|categor(y|ies)"
_FOUND = "found|present|applicable|available|identified|detected|assigned|mentioned|collected|provided|reported"
# In a source of labels, these may be real labels.
LIKELY_MARKERS = (
    r"(?i)^[<(]?(NIL[-_:]\w+|null|nan|#?n/?a|unk|unknown|undefined|cui-?less|un(mapped|linked|linkable)"
    r"|underspecified|abstain(ed)?|missing|-100|-99+|-+|\?|\.|(?-i:([A-Z]+|mesh):(-1|None|nan|null))"
    rf"|([a-z0-9_]+[-_ ])?not[-_ ]?({_FOUND})|no[-_ ]?({_THINGS})"
    rf"|no ([a-z0-9_-]+ ){{0,2}}({_SOUGHT}) (were |was )?({_FOUND})"
    rf"|(none|nothing|no ([a-z0-9_-]+ ){{0,2}}({_THINGS}))( (were |was )?({_FOUND}|apply|applies))?)[>)]?\.?$"
)
SURE_MARKERS = (
    r"(?i)^<?(NIL[-_:]?\d+|--nme--|http://aksw\.org/(notInWiki|unknown_entity)/.*"
    r"|\\N|(set|list|c)?\(\)|\{\}|(character|integer|numeric|logical)\(0\))>?$"
)
ANY_MARKER = f"(?i){LIKELY_MARKERS.removeprefix('(?i)')}|{SURE_MARKERS.removeprefix('(?i)')}"
# Words with which a remark or a heading says that the ids beside it do not apply, and that they do.
DENIAL = "negated|absent|denied|rejected|excluded|ruled out|not present|negative"
AFFIRMATION = "affirmed|present|positive|accepted|confirmed|possible"
STATUS = f"(?i)^({AFFIRMATION}|{DENIAL})$"
# Before a code, these change its meaning, and name no vocabulary.
QUALIFYING_PREFIX = r"(?i)^(no|not|non|neg|hx|fhx)_"
