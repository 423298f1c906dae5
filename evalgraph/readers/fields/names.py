"""What fields are usually called, without case, spaces and punctuation. In each list, earlier names go first."""

import re
from collections.abc import Callable
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from evalgraph.readers.tables.header import fold

TEXT_ID_NAMES = [
    *(kind + "id" for kind in ("text", "doc", "document", "record", "article", "paper", "note", "report", "entry")),
    *("pmid", "pubmedid", "pmcid", "doi", "docno", "queryid", "qid", "topicid"),
    *("hadmid", "admissionid", "encounterid", "subjectid"),
]
FILE_NAMES = ["doc", "document", "file", "filename", "fileid", "docname", "documentname"]
TEXT_NAMES = [*TEXT_ID_NAMES, "text", *FILE_NAMES, "record", "query", "id", "sentence"]
# What is tagged where there is no text as such. Beside a text's id, these may be anything.
_SUBJECTS = (
    *("patient", "proband", "individual", "participant", "case", "sample", "protein", "trial", "nct", "patent"),
    *("job", "tweet", "post", "image", "abstract", "publication", "product", "book"),
)
SUBJECT_NAMES = [*(kind + "id" for kind in _SUBJECTS), "patient", "protein"]
TEXT_OR_SUBJECT_NAMES = [*TEXT_NAMES, *SUBJECT_NAMES]

_ID_ENDINGS = ("id", "uri", "iri", "code", "ids", "uris", "codes")
CONCEPT_ID_NAMES = [
    *(
        kind + ending
        for kind in ("concept", "label", "term", "subject", "entity", "class", "descriptor", "ncit", "hpo")
        for ending in _ID_ENDINGS
    ),
    *("objectid", "uri", "iri", "curie", "code", "cui", "meshid", "concept", "concepts", "uris", "codes"),
]
WORD_NAMES = [
    *("subject", "term", "label", "tag", "entity", "descriptor", "keyword", "annotation"),
    *("subjects", "terms", "labels", "tags", "keywords", "annotations", "match", "candidate"),
    *("dcsubject", "dctsubject", "dctermssubject"),
]
_LIST_NAMES = [
    *("entities", "entitymentions", "mentions", "matches", "ents", "resources", "candidates", "spans", "phenotypes"),
]
CONCEPT_NAMES = [*CONCEPT_ID_NAMES, *WORD_NAMES, "id"]
_VOCABULARY_ID = re.compile(
    r"(icd\d*(cm|pcs|o)?|snomed(ct)?|sct|mesh|umls|hp|go|gnd|mondo|chebi|omim|do|wikidata|loinc|rxnorm|cpt|atc|meddra"
    r"|radlex|aat|cpc|efo|esco|skill|ontologyterm"
    rf"|eurovoc|agrovoc|db|kb|ontology|diagnosis|disease|normalized|linked|corpus)({'|'.join(_ID_ENDINGS)}|cui)|cuis"
    r"|(descriptor|mesh|rxc)uis?|ptcode|wikidata(entityid|url)"
)
_VOCABULARY_WORDS = re.compile(r"(hpo|mesh|umls|snomed(ct)?|wikidata|atc|aat)(terms?|headings?)?|goterms?")

SCORE_NAMES = [
    *("score", "confidence", "probability", "prob", "conf", "similarity", "weight", "relevance"),
    *("scores", "confidencescore", "similarityscore", "proba", "certainty", "likelihood"),
    *("confidences", "probabilities", "probs", "contextsimilarity", "acc"),
]
SPAN_NAMES = ["span", "spans", "offsets", "offset", "charspan", "position", "positions", "range", "location"]
PATH_NAMES = ("taxonomy", "path", "paths")  # A nested list here is a path that ends in the concept.
ANSWER_PATHS = (("content", "text"), ("choices", "text"), ("parts", "text"))  # as models' services answer
NEGATION_FLAGS = ("negated", "isnegated", "negation", "negex")
_MENTION = ("mention", "entity", "ent", "pos")
ROLE_NAMES = {
    "score": SCORE_NAMES,
    "start": [  # Beside `start_char`, spaCy's `start` counts tokens.
        *("startchar", "charstart", "start", "begin", "startoffset", "startspan", "spanstart", "startpos"),
        *("beginoffset", "offsetstart", "startindex", "beginindex", "startidx", "off0", "posini", "starts"),
        *(kind + word for kind in _MENTION for word in ("start", "begin")),
    ],
    "end": [
        *("endchar", "charend", "end", "endoffset", "endspan", "spanend", "endpos", "offsetend", "endindex"),
        *("endidx", "off1", "stop", "ends", *(kind + "end" for kind in _MENTION)),
    ],
    "fragments": ["fragments"],
    "words": [
        *("mention", "mentiontext", "words", "surfaceform", "surface", "spantext", "coveredtext", "sourcevalue"),
        *("matchedtext", "lexicalvariant", "ngram", "text", "span"),
    ],
    "label": [
        *("labeltext", "preflabel", "conceptlabel", "conceptname", "objectlabel", "label", "term"),
        *("preferredname", "prettyname", "canonicalname", "labelname", "termname", "hponame", "hpolabel"),
    ],
    "type": ["type", "entitytype", "semantictype", "entitygroup"],
    "grade": ["grade", "relevance", "rel", "relevancegrade", "grades"],
    "negation": ["predicatemodifier", *NEGATION_FLAGS, "polarity", "assertion"],
    "repeat": ["repeat", "seed", "randomseed"],
    "rank": ["rank", "ranking"],
    "title": ["title"],
    "body": ["body", "abstract", "fulltext", "text"],
}
SOURCE_NAMES = {
    "expert": ["expert", "annotator", "indexer", "rater", "curator", "algorithm"],
    "algorithm": ["algorithm", "system", "expert"],
}
MAY_NAME_SOURCES = {"model", "modelname", "method", "run", "runid", "tool", "source", "coder", "reviewer", "user"}
VOCABULARY_NAMES = {"dbname", "vocabulary", "vocabularyid", "ontology", "codingscheme", "codesystem", "sab", "kb"}
FURTHER_NAMES = ("second", "secondary", "secondchoice", "secondguess", "additional", "added", "alternative")
ITEM_ID_NAMES = ("id", "annotationid", "mentionid", "spanid")
TALLY_NAMES = ("count", "counts", "n", "freq", "frequency", "occurrences", "votes")
WRAPPER_NAMES = ("annotations", "predictions", "results", "records", "documents", "items", "rows", "data")

# The words that mark a field as one side's: firmly (True), or only as a hint (False) since they have other uses.
_SIDE_WORDS = {
    ("algorithm", True): "predictions?|predicted|predict|preds?|suggestions?|suggested|ypred|yhat|^results$",
    ("expert", True): "groundtruth|goldstandard|golden|gold|truth|ytrue|true|gt",
    ("algorithm", False): "outputs?|results?|system|sys|model|auto|machine|hypothesis|hyp|extracted|detected|llm",
    ("expert", False): "references?|ref|actual|expected|targets?|correct|manual|human|curated",
}
_KNOWN = {*CONCEPT_NAMES, *_LIST_NAMES, *SPAN_NAMES, *(name for names in ROLE_NAMES.values() for name in names), "ids"}
_OF_OTHER_ROLES = {
    *(name for role, known in (ROLE_NAMES | SOURCE_NAMES).items() if role != "label" for name in known),
    *(*TEXT_NAMES, *SPAN_NAMES, *MAY_NAME_SOURCES),
} - {"id", "subjectid", "spans"}


class Name(NamedTuple):
    bare: str  # the name without its side word, such as `predicted`
    side: str | None = None
    is_firm: bool = False


def _can_have_a_side(bare: str) -> bool:
    return not bare or bare in _KNOWN or is_vocabulary_id(bare) or _VOCABULARY_WORDS.fullmatch(bare) is not None


@cache
def parsed(folded: str) -> Name:
    """Split a name into its bare part and its side: `predicted_codes` is `codes` on the algorithm's side."""
    for (side, is_firm), words in _SIDE_WORDS.items():
        for pattern in (f"(?:{words})(.*)", f"(.+?)(?:{words})"):
            match = re.fullmatch(pattern, folded)
            if match and _can_have_a_side(match[1]):
                return Name(match[1], side, is_firm)
    return Name(folded)


class Tier(IntEnum):
    """How much a name says that its field holds concepts."""

    ID = 0  # code, label_id
    WORD = 1  # label, keywords: concepts, or words about them
    FAINT = 2  # id, output


@cache
def concept_rank(folded: str) -> tuple[Tier, int] | None:
    bare, side, is_firm = parsed(folded)
    if side and not is_firm and bare in ("", "id", "ids"):
        return Tier.FAINT, 1
    if bare in CONCEPT_ID_NAMES:
        return Tier.ID, CONCEPT_ID_NAMES.index(bare)
    if _VOCABULARY_ID.fullmatch(bare) or (side and bare in ("id", "ids")):
        return Tier.ID, len(CONCEPT_ID_NAMES)
    words = [*WORD_NAMES, *_LIST_NAMES, *[""] * is_firm]
    if bare in words:
        return Tier.WORD, words.index(bare)
    if _VOCABULARY_WORDS.fullmatch(bare):
        return Tier.WORD, len(words)
    return (Tier.FAINT, 0) if bare == "id" else None


def has_other_role(folded: str) -> bool:
    """Return whether the name is usual for something other than a concept or its label."""
    return folded in _OF_OTHER_ROLES


def is_list_name(folded: str) -> bool:
    """Return whether the name is usual for a list of mentions. A table column so named may hold words or counts."""
    return folded in _LIST_NAMES


def is_vocabulary_id(folded: str) -> bool:
    return _VOCABULARY_ID.fullmatch(folded) is not None


def is_vocabulary(folded: str) -> bool:
    return is_vocabulary_id(folded + "id") or folded in ("ncit", "hpo")


def is_known(folded: str) -> bool:
    return folded in _KNOWN or folded in TEXT_NAMES or concept_rank(folded) is not None


def words_of(name: str) -> list[str]:
    """The words of a name's last part, as it is written."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name.rpartition(".")[2])]


def side_of_file(name: str) -> str | None:
    """Return `expert` for a file's name such as `gold_test`, and `algorithm` for one such as `predictions`."""
    words = ("gold" if word in ("reference", "expert") else word for word in words_of(name))
    return next((one.side for one in map(parsed, words) if one.is_firm), None)


def are_numbered_alike(first: str, second: str) -> bool:
    """Return whether the names differ only in a last number, as `dx1` and `dx2` do."""
    stems = {name.rstrip("0123456789") for name in (first, second)}
    return len(stems) == 1 and stems.isdisjoint(("", first, second)) and not is_vocabulary(first.lower())


def is_piece(name: str) -> bool:
    """Return whether it is named like a piece of a text, its start, or the kind of concept that a record is about."""
    return is_kind(name) or "".join(words_of(name)) in ROLE_NAMES["start"] or _has_piece(name)


def is_about_negation(name: str) -> bool:
    """Return whether the field says if a concept is negated, and not how sure that is or where its cue stands."""
    parts = [fold(part) for part in name.split(".")]
    details = ("confidence", "name", "acc", "validated", "cue", "trigger", "scope")
    is_detail = parts[-1] in details or is_place(parts[-1])
    return not (is_detail or set(parts).isdisjoint(ROLE_NAMES["negation"]))


def speaks_of_negation(name: str) -> bool:
    return _has_negation(name.replace(".", " "))


def _by_word(*lines: str, only_last: bool = False) -> Callable[[str], bool]:
    """Return a test for one of these words in a name such as `match_score` or `createdOn`."""
    wanted = set(" ".join(lines).split())
    return lambda name: not wanted.isdisjoint(words_of(name)[-1 if only_last else 0 :])


_SPLITS = "split subset partition fold train test dev"
_PIECES = "sentence sent section paragraph passage chunk segment page"
_has_piece = _by_word(_PIECES, "part text")
_has_negation = _by_word("neg negated negation negations negex")
_ends_in_score = _by_word("score confidence probability prob conf similarity logit logits logprob", only_last=True)
is_list_of_pieces = _by_word(*(f"{one} {one}s" for one in _PIECES.split()))
is_distance = _by_word("distance distances dist")
speaks_of_texts = _by_word("text sentence note doc document report letter visit encounter")
speaks_of_ranks = _by_word("rank rerank reranked ranking")
is_split = _by_word(_SPLITS)
is_measurement = _by_word("sec secs ms runtime cost price threshold lat lon latitude longitude left top width height")
is_tally = _by_word(*TALLY_NAMES, "num hits matches mentions support points tf stars importance")
is_verdict = _by_word("confirmed correct verified valid approved accepted present", only_last=True)
is_attempt = _by_word("attempt try retry")
is_id = _by_word(*_ID_ENDINGS, only_last=True)
is_kind = _by_word("category class group kind type", only_last=True)
is_place = _by_word("span spans offset offsets start begin end")
is_position = _by_word("line token tokens index idx count mention window frame")
# A remark, a date, a split or a place in the text.
is_aside = _by_word(
    "comment comments note notes remark remarks ticket jira description definition explanation",
    "date time timestamp created updated modified year seconds elapsed duration latency",
    "line token tokens index idx count row rowid length shard gpu attempt attempts retry retries",
    "version hash uuid language lang tui semtype semtypes notation",
    _PIECES,
    _SPLITS,
)


def is_score(name: str) -> bool:
    return is_distance(name) or _ends_in_score(name)
