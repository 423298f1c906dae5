"""Which of SSSOM's mappings say that the subject is the object, in whatever kind of file or frame they come.

Checked against the SSSOM data model (mapping-commons/sssom, `spec-model.md`).
"""

from dataclasses import replace

import polars as pl

from evalgraph.feedback import listing, plural
from evalgraph.options.reading import ReadingOptions, Rule
from evalgraph.questions import Answer, ask
from evalgraph.rdf.iris import without_brackets
from evalgraph.rdf.namespaces import PREFIXES
from evalgraph.readers.fields.evidence import Evidence, Fit
from evalgraph.readers.rows import Annotations
from evalgraph.readers.tables.header import fold
from evalgraph.readers.tables.numbers import as_numbers
from evalgraph.reading import Use

BUILT_IN_PREFIXES = {
    **{prefix: PREFIXES[prefix] for prefix in ("owl", "rdf", "rdfs", "skos")},
    "semapv": "https://w3id.org/semapv/vocab/",
    "sssom": "https://w3id.org/sssom/",
}
_PREFIXES = BUILT_IN_PREFIXES | {"oboInOwl": "http://www.geneontology.org/formats/oboInOwl#"}
NO_TERM = "sssom:NoTermFound"
_EQUIVALENCES = {"skos:exactmatch", "owl:equivalentclass", "owl:equivalentproperty", "owl:sameas"}
_DENIALS = {"owl:differentfrom", "owl:disjointwith"}
_WEAKER = {
    *("skos:closematch", "skos:broadmatch", "skos:narrowmatch", "skos:relatedmatch", "oboinowl:hasdbxref"),
    *("rdfs:subclassof", "rdfs:subpropertyof", "rdfs:seealso"),
}


def as_curie(written: str) -> str:
    """Return the usual CURIE for an IRI of one of SSSOM's own vocabularies, and anything else as it is."""
    iri = without_brackets(written)
    for prefix, namespace in _PREFIXES.items():
        rest = namespace.partition("://")[2]
        if iri.startswith((f"http://{rest}", f"https://{rest}")):
            return f"{prefix}:{iri.partition(rest)[2]}"
    return iri


def _key(written: str) -> str:
    return as_curie(written).lower()


def _field(found: Annotations, slot: str) -> str | None:
    return next((name for name in found.more.columns if fold(name.rpartition(".")[2]) == fold(slot)), None)


def _rules_on(field: str, options: ReadingOptions) -> list[Rule]:
    return [rule for rule in map(Rule.of, options.keep) if fold(rule.field) == fold(field)]


def _is_unused(field: str, options: ReadingOptions) -> bool:
    return fold(field) in map(fold, options.unused)


def _without_missing_terms(found: Annotations) -> Annotations:
    """Drop the rows that have no subject, and spell a missing object as the marker for no concept."""
    pattern = r"(?i)^<?(sssom:|https?://w3id\.org/sssom/)NoTermFound>?$"
    has_subject, concept = ~found.rows["text"].str.contains(pattern), pl.col("concept")
    rows = found.rows.with_columns(concept=concept.str.replace(pattern, NO_TERM))
    return replace(found, rows=rows).only(has_subject)


def _ask_which_count(field: str, cells: pl.Series) -> None:
    """Ask if a predicate is none of SSSOM's common ones, or if no row would count."""
    sizes = dict(cells.drop_nulls().value_counts().sort(cells.name).iter_rows())
    equal = [one for one in sizes if _key(one) in _EQUIVALENCES]
    settled = _EQUIVALENCES | _DENIALS | (_WEAKER if equal else set())
    if not (doubtful := [one for one in sizes if _key(one) not in settled]):
        return

    def counting(meaning: str, some: list[str]) -> Answer:
        rules = [f"{field}={one}" for one in some] or [f"{field}!={one}" for one in doubtful]
        return Answer.of(f"{meaning}: {plural(sum(sizes[one] for one in some), 'row')}", keep=rules)

    answers = [counting("no", equal), counting("yes", equal + doubtful)]
    answers += (counting(f"of these, only {one}", [*equal, one]) for one in doubtful[:10] if len(doubtful) > 1)
    count, shown = sum(sizes[one] for one in doubtful), listing(doubtful, 4).replace(" and ", " or ")
    ask(f"{count:,} of {plural(cells.len(), 'row')} have `{field}` {shown}. Do they count?", answers)


def _with_predicates(found: Annotations, field: str, options: ReadingOptions) -> Annotations:
    """Let only equivalences count, unless --keep chooses. A denial counts only if --keep names it."""
    rules = _rules_on(field, options)
    # Each predicate gets one spelling, which is that of --keep where that names it.
    written = found.more[field].drop_nulls().unique(maintain_order=True)
    spellings = {_key(one): as_curie(one) for one in written} | {_key(rule.value): rule.value for rule in rules}
    cells = found.more[field].replace({one: spellings[_key(one)] for one in written})
    named = {_key(rule.value) for rule in rules if rule.wants_equal}
    left_out = (_DENIALS if rules else spellings.keys() - _EQUIVALENCES) - named
    others = [spelling for key, spelling in spellings.items() if key in left_out and spelling in cells]
    if not rules:
        _ask_which_count(
            field, cells.filter(found.rows["concept"].ne_missing(NO_TERM) & found.rows["concept"].is_not_null())
        )
    is_other = cells.is_in(others) & found.rows["concept"].ne_missing(NO_TERM)
    rows = found.rows.with_columns(reason=pl.coalesce("reason", pl.when(is_other).then(pl.lit("other relation"))))
    remarks = [f"rows whose {field} is {listing(others, 4).replace(' and ', ' or ')} do not count"] * bool(others)
    reading = found.reading.using(Use("", field), *remarks)
    return replace(found, rows=rows, more=found.more.with_columns(cells), reading=reading)


def _with_reviews(found: Annotations, options: ReadingOptions) -> Annotations:
    field = _field(found, "reviewer_agreement")
    if field is None or _is_unused(field, options) or _rules_on(field, options):
        return found
    if count := int((as_numbers(found.more[field]) < 0).sum()):
        answers = [Answer.of("no", keep=f"{field}!=-*"), Answer.of("yes", unused=field)]
        ask(f"a reviewer disagrees with {count:,} of {plural(found.rows.height, 'row')}. Do they count?", answers)
    return replace(found, reading=found.reading.using(Use("", field)))


def _as_the_study_spells(found: Annotations, evidence: Evidence) -> Annotations:
    """A CURIE and its IRI are one id. Go back to the CURIEs where the study's texts or thesaurus know only those."""
    rows, objects = found.rows, found.more["object_id"]
    subjects = found.more["subject_id"].fill_null(rows["text"])
    if evidence.texts(subjects) and not evidence.texts(rows["text"]):
        rows = rows.with_columns(text=subjects, concept=objects)
    fits = {
        name: evidence.concepts(cells.drop_nulls()) == Fit.IDS
        for name, cells in (("iris", found.rows["concept"]), ("curies", objects))
    }
    if fits["iris"] != fits["curies"]:
        rows = rows.with_columns(concept=objects if fits["curies"] else found.rows["concept"])
    is_expanded = not rows["text"].equals(subjects)
    remarks = ["CURIEs are expanded by its curie_map"] * is_expanded
    return replace(found, rows=rows, reading=found.reading.using(Use("", None), *remarks))


def as_mappings(found: Annotations, options: ReadingOptions, evidence: Evidence) -> Annotations:
    """Apply SSSOM's rules to rows that have a `predicate_id`, and return any others unchanged."""
    if (field := _field(found, "predicate_id")) is None:
        return found
    if found.reading.format == "sssom":
        found = _as_the_study_spells(found, evidence)
    found = _with_reviews(_without_missing_terms(found), options)
    is_read = field in found.reading.unused and not _is_unused(field, options)
    return _with_predicates(found, field, options) if is_read else found
