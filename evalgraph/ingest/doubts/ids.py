"""Doubts about ids that the other side lacks."""

import shlex
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import polars as pl

from evalgraph.feedback import listing, plural, shorten
from evalgraph.ids.mismatch import Mismatch
from evalgraph.ids.resolve import OUTSIDE
from evalgraph.ids.spelling import common_prefix
from evalgraph.ids.vocabularies import alien_starts
from evalgraph.ingest.doubts.comparison import DIFFERENT, Comparison, are_numbered, count_words
from evalgraph.ingest.doubts.doubt import Doubt
from evalgraph.questions import Answer
from evalgraph.rdf.iris import PREFIX
from evalgraph.readers.fields import names
from evalgraph.readers.tables.header import fold
from evalgraph.reading import HEADERS

_NUMBER = r"^-?(\d{1,3}|\d*\.\d+)(e-\d+)?[%.)]?$"  # A longer whole number is neither a score nor a rank.
_CODE = r"^([^a-z\s]*|\S+:\S*)\d\d[^a-z\s]*$"  # Unlike `covid19`, it can be no word.


def _numbers_beside_ids(ids: Comparison) -> Iterator[Doubt]:
    """Stop where scores or ranks in a form that is not known would count as concepts."""
    cells = ids.own["cell"]
    if cells.equals(ids.own["written"]) or ids.is_as_meant or ids.theirs["written"].str.contains(_NUMBER).any():
        return
    is_number = ids.own["written"].str.contains(_NUMBER)
    mixed = cells.filter(is_number & ~ids.is_shared & cells.is_in(cells.filter(~is_number).implode()))
    if 2 * mixed.n_unique() > cells.n_unique():
        cure = "write scores as in `C01 (0.9)`, take the ids out with --select, or give --fold none if all are ids"
        yield ids.stop(f"it has numbers beside its ids, as in {shorten(mixed[0], 60)}", cure)


def _ids_among_words(ids: Comparison) -> Iterator[Doubt]:
    """Stop where a cell hides a known id. For an algorithm beside a thesaurus, the question about prose does."""
    folds = {fold for one in ids.study.catalog.of("algorithm") for fold in one.rules.folds}
    if ids.is_plain or ids.are_strays_settled or (ids.is_expert and folds & {"suffix", "none"}):
        return
    phrases, theirs = ids.strays.filter(ids.strays.str.contains(r"\d.*(\s|</)|\s.*\d")), ids.theirs["written"]
    if phrases.is_empty() or not are_numbered(ids.theirs):
        return
    # Labels hold short ids too, as `CD4 T cell` does, so those count only where nothing else matches.
    known = theirs.filter(theirs.str.contains(r"\d\d" if ids.is_shared.any() else r"\d\d|[A-Za-z]\d")).implode()
    hides_one = phrases.str.extract_all(r"\w([\w.:-]*\w)?").list.eval(pl.element().is_in(known)).list.any()
    for phrase in phrases.filter(hides_one)[:1]:
        cure = f"correct it, {'add a thesaurus, ' * (not ids.has_thesaurus)}or give --fold none if it is one concept"
        yield ids.stop(f"{shorten(phrase, 60)} has an id among other words", cure)


def _prefixed_words(ids: Comparison) -> Iterator[Doubt]:
    """Ask about `topic_law` beside `law`, where all of a source's ids begin so and none matches as it is."""
    if not (ids.has_thesaurus or ids.is_exact or ids.is_shared.any()) and (prefix := common_prefix(ids.own["written"])):
        bare = ids.own["written"].str.strip_prefix(prefix)
        for one in bare.filter(bare.is_in(ids.theirs["written"].implode()))[:1]:
            text = f"it has {shorten(prefix + one)}, and the other side {shorten(one)}. Are they one concept?"
            yield ids.ask(text, Answer.of("yes", strip_prefix=prefix), DIFFERENT)


def _shapes(ids: pl.Series) -> set[str]:
    ids = ids.str.replace(r"^\d{6,}$", "9+")  # Class indices are much shorter than numbers such as SNOMED's.
    return set(ids.str.replace_all(r"\d+", "9").str.replace_all(r"[^\W\d_]+", "a").str.replace(r"^[a _-]+$", "a"))


def _other_vocabularies(ids: Comparison) -> Iterator[Doubt]:
    if ids.outside.is_empty():
        return
    own, theirs = ids.own, ids.theirs["written"]
    is_known = ids.is_shared | (~own["status"].is_in(OUTSIDE) & ids.has_thesaurus)
    if ids.protocol and ids.protocol.merges_ids and ids.source.sizes.get("spans"):
        # A mention's further ids are then no errors.
        is_usual = pl.col("concept").is_in(own["concept"].filter(is_known).implode())
        beside = ids.study.table(ids.source, "links").filter(is_usual.any().over("span"))["concept"]
        is_known |= own["concept"].is_in(beside.implode())
    if not (is_known.any() or ids.is_expert or ids.has_thesaurus):
        ours = own["written"]
        unused = (name for one in (ids.source, *ids.experts) for name in one.reading.unused)
        others = [f"`{name}`" for name in unused if names.is_vocabulary(fold(name))]
        stops = min(ours.len(), theirs.len()) > 2 and (bool(others) or _shapes(ours).isdisjoint(_shapes(theirs)))
        stops &= not (ids.is_as_meant or ids.is_exact)
        text = f"it shares no concept with the experts (it has {shorten(ours[0])}, they have {shorten(theirs[0])})"
        cure = f"give --concept-column if they are in {listing(others, 3)}, " * bool(others)
        cure = f"; {cure}add a thesaurus that has both, name class indices with --classes, or give --fold none" * stops
        yield Doubt(ids.source, f"{text}{cure}.", stops=stops)
    elif is_known.any() and not ids.is_as_meant and (alien := alien_starts(own, is_known, theirs)):
        text = f"it also has ids that start with {listing(alien, 4)}, unlike any {ids.other_role}'s. Do those count?"
        yield ids.ask(text, ids.as_errors, Answer.of("no", nil=[f"{one}*" for one in alien]))


def _without_words(ids: Comparison, is_words: pl.Series) -> Answer:
    """Return a short answer that leaves out the words. A --keep rule meets whole cells, so it must spare mixed ones."""
    written, reading = ids.own["written"], ids.source.reading
    words = written.filter(is_words).unique(maintain_order=True)
    prefixes = written.str.extract(PREFIX).set(is_words, None)
    if words.len() > 5 and (field := reading.field("concept")) and prefixes.count() and not reading.keep:
        starts = prefixes.drop_nulls().unique(maintain_order=True).to_list()
        is_kept = ids.own["cell"].str.extract(PREFIX).is_in(starts).fill_null(False)
        if (is_kept == (prefixes.is_not_null() | ids.is_shared)).all():
            return Answer.of(f"no: only {listing(starts)}", keep=[f"{field}={one}*" for one in starts])
    is_phrase = words.str.contains(" ")
    if is_phrase.any() and not written.filter(~is_words).str.contains(" ").any():
        return Answer.of("no", nil=["* *", *words.filter(~is_phrase)])
    return Answer.of("no", nil=words.to_list())


def _words_among_ids(ids: Comparison) -> Iterator[Doubt]:
    """Ask about the words that stand where no id was found."""
    if ids.are_strays_settled or (ids.has_thesaurus and ids.protocol and ids.protocol.is_unknown_given):
        return
    written = ids.own["written"]
    is_words = written.str.contains(r"^\D+$|\s") & ids.is_stray
    words = written.filter(is_words).unique(maintain_order=True)
    if words.is_empty() or is_words.all():
        return
    # An algorithm may err in words, but among an expert's codes even one word is a remark or a label.
    # Until the study is scored, a thesaurus may still come that has it.
    remark = "^[a-z ?]+$" if count_words(ids.theirs) else r"^\D*[a-z]\D*$"  # `Myc` may be a gene.
    is_remark = ids.is_expert and ids.protocol and words.str.contains(remark).any()
    numbered = written.filter(~is_words & written.str.contains(r"\d"))
    is_remark = is_remark and 2 * numbered.len() > (~is_words).sum() and numbered.str.contains(_CODE).all()
    is_by_chance = ids.is_expert and ids.theirs.height < 10  # A baseline may only ever say `covid19`.
    are_many = max(2, written.len() / 5) <= words.len() and are_numbered(ids.theirs) and not is_by_chance
    if is_remark or are_many:
        text = f"it also has words, such as {shorten(words[0])}, that no {ids.other_role} gives. Do those count?"
        yield ids.ask(text, ids.as_errors, _without_words(ids, is_words))


def _stray_columns(ids: Comparison) -> Iterator[Doubt]:
    """A table with a column for each concept may also have flags, such as `reviewed`, which only it ever gives."""
    if ids.source.reading.field("concept") != HEADERS or ids.is_as_meant or ids.is_stray.all():
        return
    strays = ids.own.filter(ids.is_stray & ids.own["written"].str.contains(r"^\D+$"))
    given, columns = ids.study.table(ids.source, "annotations")["concept"], strays["written"].to_list()
    if 5 * given.is_in(strays["concept"].implode()).sum() >= given.len() > 20:
        each = (Answer.of(f"all but {one}", unused=one, fold="none") for one in columns[:5] if columns[1:])
        text = f"no {ids.other_role} gives {listing(columns, 4)}. Are those columns concepts?"
        yield ids.ask(text, Answer.of("no", unused=columns), ids.as_errors, *each)


def _about_spelling(ids: Comparison, found: Mismatch) -> Doubt:
    text = f"it has {shorten(found.own)} where the gold has {listing(map(shorten, found.theirs), 3)}."
    rules = ids.spelling.rules(ids.source)
    yes = Answer.of(f"yes: {plural(found.pairs['iri'].n_unique(), 'id')}", **found.keywords)
    if not yes.settings:  # No option is needed, since adding it brings its ids into line.
        return Doubt(ids.source, f"{text} Add it again, with --fold exact if they differ.")
    is_given = all(value in (*rules.folds, *rules.strip_prefixes) for _, value in yes.settings)
    if found.is_ambiguous or (is_given and not found.are_both_theirs):
        cure = "write it as the gold does, or give --fold exact to count it as none of them"
        further = f" With `{shlex.join(yes.flags)}` as well, the ids that fit only one are matched." * (not is_given)
        return Doubt(ids.source, f"{text} Several of the gold's ids fit it; {cure}.{further}")
    if found.are_both_theirs:
        yes = replace(yes, meaning="yes: the gold has both, so this is for the experts").only_for(["expert"])
    return Doubt(ids.source, f"{text} Are they one concept?", [yes, DIFFERENT], suits_either_side=True)


def spelling(ids: Comparison) -> Iterator[Doubt]:
    found = (one for one in ids.spelling.mismatches(ids.source) if one.keywords or not ids.source.reading.respelt)
    doubts = [_about_spelling(ids, one) for one in found]
    # No answer would lead to a figure while an id fits several.
    yield from [one for one in doubts if not one.answers][:1] or doubts


def against_other_side(ids: Comparison) -> Iterator[Doubt]:
    if len(ids.outside if ids.is_expert else ids.own) and ids.theirs.height:
        # Each of these may explain what the later ones find: scores would pass for a vocabulary of numbers.
        clearest = (one for check in (_numbers_beside_ids, _ids_among_words, _prefixed_words) for one in check(ids))
        others = (one for check in (_other_vocabularies, _words_among_ids, _stray_columns) for one in check(ids))
        yield from list(islice(clearest, 1)) or others
