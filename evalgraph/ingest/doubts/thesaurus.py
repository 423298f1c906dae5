"""Doubts about ids that the thesaurus lacks as they are written."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import polars as pl

from evalgraph.feedback import listing, shorten
from evalgraph.ids.decimals import has_decimals
from evalgraph.ids.index import Matches
from evalgraph.ids.lookup import IdIndex, fold_labels
from evalgraph.ids.namespaces import namespace_and_code
from evalgraph.ids.prose import terms_in
from evalgraph.ids.resolve import Resolver
from evalgraph.ids.spelling import common_prefix
from evalgraph.ids.suffixes import without_suffix
from evalgraph.ids.thesaurus import Thesaurus
from evalgraph.ingest.doubts.comparison import DIFFERENT, Comparison, count_words
from evalgraph.ingest.doubts.doubt import Doubt
from evalgraph.options.reading import REPEATABLE_FIELDS
from evalgraph.questions import Answer, Setting
from evalgraph.rdf.iris import PREFIX, shown_concept, without_brackets
from evalgraph.readers.fields.model import EACH
from evalgraph.reading import Reading
from evalgraph.store.catalog import Entry
from evalgraph.store.study import Study

_IDS_TRIED, _ANSWERS_TRIED = 200, 2_000
_MOST_WORDS_APART = 50
_UNDOTTED = r"([^./]*:)?[^./:]{2}\d[^./:]+"  # as `E119` and `4280`


def _found_without(prefix: str, index: IdIndex, written: str) -> Matches:
    bare = without_brackets(written)
    return index.find(bare.removeprefix(prefix)) if bare.startswith(prefix) else ()


def _other_names(outside: pl.Series, index: IdIndex, is_all: bool) -> Iterator[str]:
    """Yield the prefixes that may be further names of the thesaurus, since it has nearly all of their codes.

    Vocabularies share numbers and a few codes by chance, so there the name must resemble the right one, as `HPO` does,
    unless the ids `outside` are all that the source has.
    """
    for (prefix,), ids in outside.to_frame("id").group_by(prefix=outside.str.extract(PREFIX), maintain_order=True):
        found = [concept for one in ids["id"] for concept in _found_without(prefix, index, one)[:1]] if prefix else []
        if len(found) >= 0.8 * ids.height:
            name = namespace_and_code(shown_concept(found[0]))[0]
            is_telling = len(found) > 2 and (is_all or ids["id"].str.contains(r"[A-Za-z]\d+>?$").all())
            if is_telling or (name and prefix.casefold().startswith(name)):
                yield prefix


def _about_column(ids: Comparison, reading: Reading, name: str, found: pl.DataFrame) -> Doubt:
    """`found` has each `written` id with its `column`, which ends in [] where the cells were split at commas."""
    read_as = next((use.role for use in reading.uses if use.field == name and use.role in REPEATABLE_FIELDS), None)
    role = read_as or ("synonyms" if count_words(found) else "alt_ids")
    # To name a role's columns is to name all of them.
    others = [f"{role}={use.field}" for use in reading.uses if use.role == role and use.field != name]
    whole = found.filter(column=name)["written"]
    has_parts = not found["written"].is_in(whole.implode()).all()
    answers = [Answer.of("yes, and commas part its names", field=[*others, f"{role}={name}{EACH}"])] * has_parts
    if whole.len():
        answers.append(Answer.of("yes", field=[*others, f"{role}={name}"], unused=[name + EACH] * has_parts))
    answers.append(Answer.of("no", unused=name + EACH if read_as else name))
    text = f"the thesaurus has {shorten(found['written'][0])} only within `{name}`. Does that name the row's concept?"
    return Doubt(ids.source, text, answers, is_for_thesaurus=True, explains=found["written"].to_list())


def _named_in_prose(ids: Comparison, thesaurus: Thesaurus) -> pl.Series:
    """Return the unread values that would be found in the source's answers, if they were synonyms."""
    answers = ids.study.table(ids.source, "ids")["cell"].unique(maintain_order=True)
    found = terms_in(answers, thesaurus.terms_with_unread, lambda _: False)["written"].unique(maintain_order=True)
    return pl.Series([one for one in found if not thesaurus.lookup.by_label(one)], dtype=pl.String)


def in_unread_columns(ids: Comparison) -> Iterator[Doubt]:
    """Ask about each column of the thesaurus's table that has unknown ids of this source, and was not read."""
    entry, thesaurus = ids.study.catalog.thesaurus, ids.study.thesaurus
    if not (entry and thesaurus and entry.reading.uses and (ids.outside.len() or ids.source.rules.prose)):
        return
    targets = ids.own["written"].filter(ids.own["concept"].is_in(list(ids.targets)))  # These stand for themselves.
    written = ids.outside.filter(~ids.outside.is_in(targets.implode()))
    if ids.source.rules.prose and thesaurus.unread.height:
        written = pl.concat([written, _named_in_prose(ids, thesaurus)])
    own = pl.DataFrame({"written": written, "key": fold_labels(written)})
    found = own.join(thesaurus.unread, on="key", maintain_order="left_right")
    for (name,), some in found.group_by(name=pl.col("column").str.strip_suffix(EACH), maintain_order=True):
        yield _about_column(ids, entry.reading, name, some)


def _missed_in_prose(ids: Comparison, index: IdIndex) -> pl.Series:
    """Return the words that look like codes without their dots, and the answers in which nothing was found."""
    answers = ids.study.table(ids.source, "ids").head(_ANSWERS_TRIED)
    codes = answers["cell"].str.extract_all(r"\b[A-Z]\d\d_?\d\w*").explode(empty_as_null=False)
    missed = [code for code in codes.unique(maintain_order=True) if not index.find(code)]
    return pl.concat([pl.Series(missed, dtype=pl.String), answers.filter(status="nothing found")["cell"]])


def _spelt_otherwise_in_prose(ids: Comparison, thesaurus: Thesaurus) -> dict[str, Matches]:
    """Return the words of the source's answers that would be a term, but for accents and punctuation."""
    rules = ids.source.rules
    if not rules.prose or "punctuation" in rules.folds or ids.is_exact:
        return {}
    answers = ids.study.table(ids.source, "ids")["cell"].unique(maintain_order=True)
    found = Resolver(thesaurus, rules.trying("punctuation")).terms_among_words(answers)
    pairs = found.drop_nulls().select("otherwise", "written").unique(maintain_order=True)
    return {words: thesaurus.lookup.by_label(term) for words, term in pairs.iter_rows()}


def _resolves_nothing(study: Study, source: Entry) -> bool:
    return 0 < source.sizes["unknownConcepts"] == study.table(source, "ids")["concept"].drop_nulls().n_unique()


def _finders(
    ids: Comparison, thesaurus: Thesaurus, outside: pl.Series, in_sentences: dict[str, Matches]
) -> dict[Setting, Callable[[str], Any]]:
    """Return the settings that may help, each with a function that finds what an id would be under it."""
    source, codes, index = ids.source, thesaurus.of_kind("code")["value"], thesaurus.lookup.ids
    have_dots = [one.str.contains(r"^[^/]*\.").any() for one in (ids.own["written"], codes)]
    is_all_outside = _resolves_nothing(ids.study, source)

    def but_for_dots(written: str) -> Any:
        """Where both have dots, 25.01 is not 250.1, nor 250 25.0. A longer code may still have lost its dot."""
        return (not all(have_dots) or re.fullmatch(_UNDOTTED, written)) and index.without_dots(written)

    def instead(written: str, bare: str) -> Any:
        return bare != written and (index.find(bare) or thesaurus.lookup.by_label(bare))

    finders: dict[Setting, Callable[[str], Any]] = {("fold", "suffix"): lambda one: instead(one, without_suffix(one))}
    finders |= {("fold", "dots"): but_for_dots} if any(have_dots) else {}
    finders["fold", "punctuation"] = lambda one: in_sentences.get(one) or thesaurus.lookup.by_bare_words(one)
    if source.reading.format == "xlsx" or (outside.str.ends_with(".0").any() and not has_decimals(codes)):
        finders["fold", "decimals"] = index.with_other_zeros
    if is_all_outside and (prefix := common_prefix(outside)):
        finders["strip_prefix", prefix] = lambda one: instead(one, one.removeprefix(prefix))
    for name in _other_names(outside.head(_IDS_TRIED), index, is_all_outside):
        finders["strip_prefix", name.removesuffix(":")] = partial(_found_without, name, index)
    return {way: finder for way, finder in finders.items() if way[1] not in source.rules.folds and not ids.is_exact}


def _as_thesaurus_has(thesaurus: Thesaurus, concept: str, way: Setting) -> str:
    names = thesaurus.of_kind("label" if way[1] == "punctuation" else "code").filter(concept=concept)["value"]
    telling = names if way[1] == "punctuation" else names.filter(names.str.contains(".", literal=True))
    return next(iter(telling), shown_concept(concept))


def _for_words(way: Setting, words: list[str]) -> list[Answer]:
    """Within a sentence, a word in lower case may well be another word than the label, as `traite` is not `Traité`."""
    doubtful = [one for one in words if one.isalpha() and one.islower()]
    names = [one for one in words if one not in doubtful]
    answers = [Answer(f"yes, for {listing((shorten(one, 30) for one in words), 6)}", (way,))]
    if names and 0 < len(doubtful) <= _MOST_WORDS_APART:
        meaning = f"only for {listing((shorten(one, 30) for one in names), 6)}"
        answers.append(Answer(meaning, (way, *(("nil", one) for one in doubtful))))
    return answers


def against_thesaurus(ids: Comparison) -> Iterator[Doubt]:
    source, outside = ids.source, ids.outside
    if not (thesaurus := ids.study.thesaurus if source.sizes["unknownConcepts"] or source.rules.prose else None):
        return
    if source.rules.prose:
        outside = pl.concat([outside, _missed_in_prose(ids, thesaurus.lookup.ids)])
    in_sentences = _spelt_otherwise_in_prose(ids, thesaurus)
    left = sample = [*outside.head(_IDS_TRIED), *in_sentences]
    for way, finder in _finders(ids, thesaurus, outside, in_sentences).items():
        near = {one: found[0] for one in left if (found := finder(one))}
        left = [one for one in left if one not in near]
        for written, concept in islice(near.items(), 1):
            theirs = _as_thesaurus_has(thesaurus, concept, way)
            text = f"it has {shorten(written)}, and the thesaurus {shorten(theirs)}. Are they one?"
            answers = _for_words(way, list(near)) if near.keys() & in_sentences.keys() else [Answer("yes", (way,))]
            yield ids.ask(text, *answers, DIFFERENT, explains=list(filter(finder, outside)))
    if left == sample and _resolves_nothing(ids.study, source) and not ids.explained:
        is_alone = not ids.is_expert or all(_resolves_nothing(ids.study, one) for one in ids.experts)
        stops = is_alone and not (ids.is_as_written or ids.is_exact) and ids.targets.isdisjoint(ids.own["concept"])
        text = f"it has {shorten(outside[0])}, the thesaurus has {shorten(shown_concept(thesaurus.concepts[0]))}"
        cure = "; check --concept-column and the thesaurus, or give --roll-up if they are a crosswalk's targets"
        yield Doubt(source, f"none of its concepts is in the thesaurus ({text}){cure * stops}.", stops=stops)
