"""Doubts about a source's concepts, which the thesaurus or the other side raises."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import Any

import polars as pl

from evalgraph.feedback import listing, plural, shorten
from evalgraph.ids.prose import SENTENCE
from evalgraph.ids.resolve import OUTSIDE, without_suffix
from evalgraph.ids.spelling import common_prefix
from evalgraph.ids.vocabularies import alien_starts
from evalgraph.ingest.audit import Audit
from evalgraph.ingest.doubts.doubt import Doubt
from evalgraph.ingest.gold_spelling import GoldSpelling
from evalgraph.ingest.resolution import Resolution
from evalgraph.markers import AFFIRMATION, DENIAL, LIKELY_MARKERS
from evalgraph.protocol import Protocol
from evalgraph.questions import Answer, Setting
from evalgraph.rdf.iris import ICD_10, PREFIX, shown_concept
from evalgraph.reading import HEADERS
from evalgraph.store.catalog import Entry

_AS_WRITTEN = Answer.of("no: they are meant as written", fold="none")
_FAILURE = r"(?i)^\W*((\w+[-_ ])?error|fail(ed|ure)|time(d[-_ ]?)?out|skipped|refused)\W*$|^\w*(error|exception): "
# A sentence, such as a model puts around its answer.
_CHATTER = r"^\p{Lu}\S*( \S+){3,}[.!?]$"
_NUMBER = r"^-?(\d{1,3}|\d*\.\d+)(e-\d+)?[%.)]?$"  # A longer whole number is neither a score nor a rank.
_DOUBT = f"{DENIAL}|no|false|hypothetical|family history"
# Each match has one character before the remark itself.
_DENYING_REMARK = rf"(?im)\d( [(\[]| - |: )({_DOUBT})([)\]]|$|\b[;|,])|\w[,;] ({DENIAL}|no)[)\]]"
_DENYING_WORD = rf"(?im)\d ({DENIAL})($|[;|,])"
_DENYING_START = rf"(?i)^((?:{DENIAL}|not?|without) )([a-z]{{1,8}}[:_]?[a-z]?\d\d|\d{{5}}|\d{{3}}\.)[\w.]*( \(.*\))?$"
_STATUS_AFTER_BAR = rf"\b[A-Z:_]*\d\d[\d.]* ?\| ?(?i:{AFFIRMATION}|{_DOUBT}|yes|true|y|n)($|[;,|])"
_VECTOR = r"^[01]([,; ]+[01]){2,}$|^[01]{5,}$"
_OTHER_SIDE = {"algorithm": ("expert", "false alarms"), "expert": ("algorithm", "misses")}  # and what strays become
_CODE = r"^([^a-z\s]*|\S+:\S*)\d\d[^a-z\s]*$"  # Unlike `covid19`, it can be no word.
_SIGNS = "#/,&+$^~"
_PART = r"[A-Za-z]+[:_]?\d\d[A-Z\d.]*|\d{3}[\d.]*"
_NUMBERED_ID = r"^\S*\d\S*$"


def _shapes(ids: pl.Series) -> set[str]:
    ids = ids.str.replace(r"^\d{6,}$", "9+")  # Class indices are much shorter than numbers such as SNOMED's.
    return set(ids.str.replace_all(r"\d+", "9").str.replace_all(r"[^\W\d_]+", "a").str.replace(r"^[a _-]+$", "a"))


def _separators_in(cell: str) -> list[str]:
    """Return the signs that may join words, and any other that stands only between codes. `A00-B99` is a range."""
    runs = (run for run in re.findall(r"[\W_]+", cell) if run.strip(" .") and (run, cell.count(run)) != ("-", 1))
    between_codes = (run for run in runs if all(re.fullmatch(_PART, part.strip()) for part in cell.split(run)))
    usual = (sign for sign in _SIGNS if re.match(f"[^:]*[{_SIGNS}]", cell) and sign in cell)
    return list(dict.fromkeys([*usual, *between_codes]))


def _without_words(source: Entry, ids: pl.DataFrame, is_words: pl.Series, is_in_gold: pl.Series) -> Answer:
    """Return a short answer that leaves out the words. A --keep rule meets whole cells, so it must spare mixed ones."""
    words = ids["written"].filter(is_words).unique(maintain_order=True)
    prefixes, field = ids["written"].str.extract(PREFIX).set(is_words, None), source.reading.field("concept")
    if words.len() > 5 and field and prefixes.count() and not source.reading.keep:
        starts = prefixes.drop_nulls().unique(maintain_order=True).to_list()
        is_kept = ids["cell"].str.extract(PREFIX).is_in(starts).fill_null(False)
        if (is_kept == (prefixes.is_not_null() | is_in_gold)).all():
            return Answer.of(f"no: only {listing(starts)}", keep=[f"{field}={one}*" for one in starts])
    is_phrase = words.str.contains(" ")
    if is_phrase.any() and not ids["written"].filter(~is_words).str.contains(" ").any():
        return Answer.of("no", nil=["* *", *words.filter(~is_phrase)])
    return Answer.of("no", nil=words.to_list())


class IdDoubts:
    def __init__(
        self, audit: Audit, protocol: Protocol | None, spelling: GoldSpelling, targets: Collection[str]
    ) -> None:
        self._audit, self._study, self._experts = audit, audit.study, audit.experts
        self._protocol, self._spelling, self._targets = protocol, spelling, set(targets)

    @cached_property
    def _gold_ids(self) -> pl.DataFrame:
        if not self._experts:
            return pl.DataFrame(schema={"written": pl.String, "concept": pl.String})
        return self._audit.of_experts("ids", "written", "concept").drop_nulls()

    def _ids(self, source: Entry) -> pl.DataFrame:
        return self._study.table(source, "ids").drop_nulls("concept")

    def _is_as_meant(self, source: Entry) -> bool:
        """Return whether either side has given --fold none, or the source has only a crosswalk's targets."""
        is_mapped = bool(self._targets) and self._targets.issuperset(self._ids(source)["concept"])
        return is_mapped or "none" in self._spelling.rules(source).folds

    def _outside(self, source: Entry) -> pl.Series:
        """The ids, as written, that no thesaurus vouches for."""
        if self._study.catalog.thesaurus and not source.sizes["unknownConcepts"]:
            return pl.Series(dtype=pl.String)
        return self._spelling.outside(self._ids(source))["written"]

    def _resolves_nothing(self, source: Entry) -> bool:
        return 0 < source.sizes["unknownConcepts"] == self._ids(source)["concept"].n_unique()

    def _against_thesaurus(self, source: Entry) -> Iterator[Doubt]:
        if not (thesaurus := self._study.thesaurus if source.sizes["unknownConcepts"] else None):
            return
        outside, codes = self._outside(source), thesaurus.of_kind("code")["value"]
        has_dots = {one.str.contains(r"^[^/]*\.").any() for one in (self._ids(source)["written"], codes)}
        ids, folds = thesaurus.lookup.ids, {*source.rules.folds}

        def instead(written: str, bare: str) -> Any:
            return bare != written and (ids.find(bare) or thesaurus.lookup.by_label(bare))

        # Each finds what an id would be under one setting.
        finders: dict[Setting, Callable[[str], Any]] = {
            ("fold", "suffix"): lambda one: instead(one, without_suffix(one))
        }
        finders |= {("fold", "dots"): ids.without_dots} if len(has_dots) > 1 else {}
        finders |= {("fold", "decimals"): ids.with_other_zeros} if source.reading.format == "xlsx" else {}
        resolves_nothing = self._resolves_nothing(source)
        if resolves_nothing and (prefix := common_prefix(outside)):
            finders["strip_prefix", prefix] = lambda one: instead(one, one.removeprefix(prefix))
        tried = ((way, one) for way in finders if folds.isdisjoint((way[1], "none")) for one in outside.head(200))
        if near := next(((way, one, found[0]) for way, one in tried if (found := finders[way](one))), None):
            text = f"it has {shorten(near[1])}, and the thesaurus {shorten(shown_concept(near[2]))}. Are they one?"
            yield Doubt(source, text, [Answer("yes", (near[0],)), _AS_WRITTEN])
        elif resolves_nothing:
            is_alone = source.role == "algorithm" or all(map(self._resolves_nothing, self._experts))
            stops = is_alone and "none" not in folds and self._targets.isdisjoint(self._ids(source)["concept"])
            text = (
                f"none of its concepts is in the thesaurus (it has {shorten(outside[0])}, the thesaurus has "
                f"{shorten(shown_concept(thesaurus.concepts[0]))})"
            )
            cure = "; check --concept-column and the thesaurus, or give --roll-up if they are a crosswalk's targets"
            yield Doubt(source, f"{text}{cure * stops}.", stops=stops)

    def _against_gold(self, source: Entry) -> Iterator[Doubt]:
        if (found := self._spelling.mismatch(source)) and (found.keywords or not source.reading.respelt):
            text = f"it has {shorten(found.own)} where the gold has {shorten(found.theirs)}."
            if not found.keywords:  # No option is needed, since adding it brings its ids into line.
                yield Doubt(source, f"{text} Add it again, with --fold none if they differ.")
                return
            answers = [Answer.of(f"yes: {plural(found.pairs, 'id')}", **found.keywords), _AS_WRITTEN]
            yield Doubt(source, f"{text} Are they one concept?", answers, suits_either_side=True)
        elif (own := self._ids(source)).height and (theirs := self._other_side(source)).height:
            # Each of these may explain what the later ones find: scores would pass for a vocabulary of numbers.
            checks = (self._numbers_beside_ids, self._ids_among_words, self._prefixed_words)
            if clearest := next((doubt for check in checks for doubt in check(source, own, theirs)), None):
                yield clearest
            else:
                yield from self._other_vocabularies(source, own, theirs)
                yield from self._words_among_ids(source, own, theirs)
                yield from self._stray_columns(source, own, theirs)

    @cached_property
    def _algorithms_ids(self) -> pl.DataFrame:
        tables = (self._ids(one).select("written", "concept") for one in self._study.catalog.of("algorithm"))
        return pl.concat([self._gold_ids.clear(), *tables]).unique(maintain_order=True)

    def _other_side(self, source: Entry) -> pl.DataFrame:
        if source.role == "algorithm":
            return self._gold_ids
        return self._algorithms_ids if self._outside(source).len() else self._gold_ids.clear()

    def _other_vocabularies(self, source: Entry, own: pl.DataFrame, theirs: pl.DataFrame) -> Iterator[Doubt]:
        is_meant, thesaurus = self._is_as_meant(source), self._study.catalog.thesaurus
        if thesaurus and not source.sizes["unknownConcepts"]:
            return
        is_known = own["concept"].is_in(theirs["concept"].implode()) | (~own["status"].is_in(OUTSIDE) & bool(thesaurus))
        if self._protocol and self._protocol.merges_ids and source.sizes.get("spans"):
            # A mention's further ids are then no errors.
            is_usual = pl.col("concept").is_in(own["concept"].filter(is_known).implode())
            beside = self._study.table(source, "links").filter(is_usual.any().over("span"))["concept"]
            is_known |= own["concept"].is_in(beside.implode())
        if not is_known.any():
            ours, gold = own["written"], theirs["written"]
            stops = min(own.height, theirs.height) > 2 and _shapes(ours).isdisjoint(_shapes(gold)) and not is_meant
            text = f"it shares no concept with the experts (it has {shorten(ours[0])}, they have {shorten(gold[0])})"
            cure = "; add a thesaurus that has both, name class indices with --classes, or give --fold none" * stops
            yield from [Doubt(source, f"{text}{cure}.", stops=stops)] * (source.role == "algorithm" and not thesaurus)
        elif not is_meant and (alien := alien_starts(own, is_known, theirs["written"])):
            other, errors = _OTHER_SIDE[source.role]
            answers = [Answer.of(f"yes, as {errors}", fold="none"), Answer.of("no", nil=[f"{one}*" for one in alien])]
            text = f"it also has ids that start with {listing(alien, 4)}, unlike any {other}'s. Do those count?"
            yield Doubt(source, text, answers)

    def _words_among_ids(self, source: Entry, own: pl.DataFrame, theirs: pl.DataFrame) -> Iterator[Doubt]:
        """Ask about the words that stand where no id was found. A thesaurus shows an algorithm's to be errors."""
        is_left_out = self._protocol and self._protocol.drops_unknown
        is_decided = self._study.catalog.thesaurus and (source.role == "algorithm" or is_left_out)
        if is_decided or self._is_as_meant(source):
            return
        is_words, is_shared = (
            own["written"].str.contains(r"^\D+$|\s"),
            own["concept"].is_in(theirs["concept"].implode()),
        )
        is_words &= own["written"].is_in(self._outside(source).implode()) & ~is_shared
        words = own["written"].filter(is_words).unique(maintain_order=True)
        # An algorithm may err in words, but among an expert's codes even one word is a remark or a label.
        # Until the study is scored, a thesaurus may still come that has it.
        is_remark = source.role == "expert" and self._protocol and words.str.contains(r"^\D*[a-z]\D*$").any()
        is_remark = is_remark and own["written"].filter(~is_words).str.contains(_CODE).all()
        is_by_chance = source.role == "expert" and theirs.height < 10  # A baseline may only ever say `covid19`.
        are_many = max(2, own.height / 5) <= words.len() and theirs["written"].str.contains(_NUMBERED_ID).all()
        if (is_remark or (are_many and not is_by_chance)) and not is_words.all():
            other, errors = _OTHER_SIDE[source.role]
            answers = [Answer.of(f"yes, as {errors}", fold="none"), _without_words(source, own, is_words, is_shared)]
            text = f"it also has words, such as {shorten(words[0])}, that no {other} gives. Do those count?"
            yield Doubt(source, text, answers)

    def _stray_columns(self, source: Entry, own: pl.DataFrame, theirs: pl.DataFrame) -> Iterator[Doubt]:
        """A table with a column for each concept may also have flags, such as `reviewed`, which only it ever gives."""
        if source.reading.field("concept") != HEADERS or self._is_as_meant(source):
            return
        is_stray = own["written"].is_in(self._outside(source).implode())
        is_stray &= ~own["concept"].is_in(theirs["concept"].implode())
        strays = own.filter(is_stray & own["written"].str.contains(r"^\D+$"))
        given, columns = self._study.table(source, "annotations")["concept"], strays["written"].to_list()
        if 5 * given.is_in(strays["concept"].implode()).sum() >= given.len() > 20 and not is_stray.all():
            other, errors = _OTHER_SIDE[source.role]
            answers = [Answer.of("no", unused=columns), Answer.of(f"yes, as {errors}", fold="none")]
            answers += (Answer.of(f"all but {one}", unused=one, fold="none") for one in columns[:5] if columns[1:])
            yield Doubt(source, f"no {other} gives {listing(columns, 4)}. Are those columns concepts?", answers)

    def _ids_among_words(self, source: Entry, own: pl.DataFrame, theirs: pl.DataFrame) -> Iterator[Doubt]:
        """Stop where a cell hides a known id. For an algorithm beside a thesaurus, the question about prose does."""
        folds = {fold for one in self._study.catalog.of("algorithm") for fold in one.rules.folds}
        is_expert, is_left_out = source.role == "expert", self._protocol and self._protocol.unknown == "ignore"
        is_settled = self._study.catalog.thesaurus and (is_left_out or not is_expert)
        is_answered = is_settled or (is_expert and folds & {"suffix", "none"})
        outside = self._outside(source)
        phrases = outside.filter(outside.str.contains(r"\d.*(\s|</)|\s.*\d"))
        if phrases.is_empty() or is_answered or self._is_as_meant(source):
            return
        if not theirs["written"].str.contains(_NUMBERED_ID).all():
            return
        # Labels hold short ids too, as `CD4 T cell` does, so those count only where nothing else matches.
        digits = r"\d\d" if own["concept"].is_in(theirs["concept"].implode()).any() else r"\d\d|[A-Za-z]\d"
        ids = theirs["written"].filter(theirs["written"].str.contains(digits)).implode()
        hidden = phrases.str.extract_all(r"\w([\w.:-]*\w)?").list.eval(pl.element().is_in(ids)).list.any()
        if hidden.any():
            cure = (
                "correct it, "
                + "add a thesaurus, " * (not self._study.catalog.thesaurus)
                + "or give --fold none if it is one concept"
            )
            yield Doubt(source, f"{shorten(phrases.filter(hidden)[0], 60)} has an id among other words; {cure}.")

    def _prefixed_words(self, source: Entry, own: pl.DataFrame, theirs: pl.DataFrame) -> Iterator[Doubt]:
        """Ask about `topic_law` beside `law`, where all of a source's ids begin so and none matches as it is."""
        prefix = None if self._study.catalog.thesaurus or self._is_as_meant(source) else common_prefix(own["written"])
        if prefix and not own["concept"].is_in(theirs["concept"].implode()).any():
            bare = own["written"].str.strip_prefix(prefix)
            for one in bare.filter(bare.is_in(theirs["written"].implode()))[:1]:
                text = f"it has {shorten(prefix + one)}, and the other side {shorten(one)}. Are they one concept?"
                yield Doubt(source, text, [Answer.of("yes", strip_prefix=prefix), _AS_WRITTEN])

    def _numbers_beside_ids(self, source: Entry, own: pl.DataFrame, theirs: pl.DataFrame) -> Iterator[Doubt]:
        """Stop where scores or ranks in a form that is not known would count as concepts."""
        if own["cell"].equals(own["written"]):
            return
        is_number = own["written"].str.contains(_NUMBER) & ~own["concept"].is_in(theirs["concept"].implode())
        cells = own["cell"].filter(is_number).unique(maintain_order=True)
        cells = cells.filter(cells.is_in(own["cell"].filter(~own["written"].str.contains(_NUMBER)).implode()))
        is_meant = self._is_as_meant(source) or theirs["written"].str.contains(_NUMBER).any()
        if 2 * cells.len() > own["cell"].n_unique() and not is_meant:
            cure = "write scores as in `C01 (0.9)`, take the ids out with --select, or give --fold none if all are ids"
            yield Doubt(source, f"it has numbers beside its ids, as in {shorten(cells[0], 60)}; {cure}.")

    def _odd_cells(self, source: Entry) -> Iterator[Doubt]:
        outside, rules = self._outside(source), source.rules
        if (lists := outside.filter(outside.str.contains(r"""^([\[{(]+\s*['"]|```)"""))).len():
            yield Doubt(
                source, f"{shorten(lists[0], 60)} is cut off, or no plain list of ids; correct it, or give it to --nil."
            )
        cells = self._ids(source)["cell"].head(200)
        if cells.len() and cells.str.contains(_VECTOR).all() and "none" not in rules.folds:
            cure = "write it as [0, 1, 0] under a header such as `labels`, or give --fold none if it is none"
            yield Doubt(source, f"{shorten(cells[0], 60)} seems to be a vector; {cure}.")
        is_marker = outside.str.contains(LIKELY_MARKERS)
        is_failure = outside.str.contains(_FAILURE) | (outside.str.contains(_CHATTER) & ("none" not in rules.folds))
        if source.role == "algorithm" and is_failure.any():
            # Where the gold has words too, "failure" may be a concept.
            is_marker |= is_failure & self._gold_ids["written"].str.contains(_NUMBERED_ID).all()
        if "0" in outside and outside.str.contains(r"^\d{5,}$").any():  # OMOP's `No matching concept`
            columns = (one.reading.field("concept") or "" for one in (source, *self._experts))
            is_marker |= (outside == "0") & any(re.search("(?i)concept_?id$", name) for name in columns)
        markers = outside.filter(is_marker).unique().sort()
        if markers.len() and "" not in rules.nil:
            answers = [Answer.of("yes", nil=markers.to_list()), Answer.of("no: it counts like any other", nil="")]
            yield Doubt(source, f"it has {listing(map(shorten, markers), 3)}. Does that mean no concept?", answers)

    def _has_lists_as_cells(self, source: Entry) -> bool:
        """Return whether it gives each text one concept, while the other side gives several."""
        others = self._experts if source.role == "algorithm" else self._study.catalog.of("algorithm")
        has_several = [one.sizes["annotations"] > one.sizes["texts"] for one in (source, *others)]
        return not has_several[0] and any(has_several)

    def _joined_cells(self, source: Entry) -> Iterator[Doubt]:
        """Ask about a cell such as `music, art` or `K10::K12`, whose parts are concepts by themselves."""
        outside, thesaurus = self._outside(source), self._study.thesaurus
        joined = outside.filter(outside.str.contains(rf"^[^:]*[{_SIGNS}]|\d\d[\W_]+[A-Za-z]*[:_]?\d\d"))
        if joined.is_empty() or source.rules.separator or "none" in source.rules.folds:
            return
        theirs = (self._gold_ids if source.role == "algorithm" else self._algorithms_ids)["written"]
        alone = {*self._ids(source)["written"], *self._gold_ids["written"], *theirs}
        unshared = {sign for sign in _SIGNS if not theirs.str.contains(sign, literal=True).any()}
        likely = unshared if self._has_lists_as_cells(source) else set()

        def is_concept(part: str) -> bool:
            is_in_thesaurus = thesaurus and (thesaurus.lookup.ids.exact(part) or thesaurus.lookup.by_label(part))
            return part in alone or bool(is_in_thesaurus or re.fullmatch(ICD_10, part))

        splits = ((cell, sign) for cell in joined.head(2_000) for sign in _separators_in(cell))
        for cell, sign in splits:
            parts = [part.strip() for part in cell.split(sign)]
            are_alike = all(re.fullmatch(r"[A-Z]+[:_]?\d+", part) for part in parts) or (sign == "#" and all(parts))
            if (any if are_alike or sign in likely else all)(map(is_concept, parts)):
                answers = [Answer.of("yes", separator=sign), _AS_WRITTEN]
                yield Doubt(source, f"is {shorten(cell)} several concepts?", answers)
                return

    def _denied_ids(self, source: Entry) -> Iterator[Doubt]:
        """Ask about `R50.9 (negated)`, where the remark would pass for the id's label."""
        is_label = (pl.col("status") == "label") & (pl.col("cell") == pl.col("written"))
        ids, rules = self._ids(source).filter(~is_label), source.rules
        shortened = ids["cell"].filter(ids["cell"] != ids["written"])  # `HER2 negative` is kept whole, as a label.
        remarks = pl.concat([ids["cell"].str.extract_all(_DENYING_REMARK), shortened.str.extract_all(_DENYING_WORD)])
        remarks = remarks.explode(empty_as_null=False).str.slice(1)
        remarks = remarks.str.strip_chars_end(";|,").unique().sort()
        patterns = [f"*{one}" for one in remarks if f"*{one}".casefold() not in map(str.casefold, rules.nil)]
        if patterns and not ("none" in rules.folds or rules.prose):
            answers = [Answer.of("no", nil=patterns), Answer.of("yes", fold="none")]
            shown = listing(remarks.str.strip_chars(" :;,"), 3)
            yield Doubt(source, f"it has ids with {shown} after them. Do those count?", answers)

    def _words_of_status(self, source: Entry) -> Iterator[Doubt]:
        """In `NOT HP:0001629` and `I10|absent`, the word would pass for an unknown concept or for a part of one."""
        if "none" in source.rules.folds or source.rules.prose or (outside := self._outside(source)).is_empty():
            return
        if (starts := outside.str.extract(_DENYING_START).drop_nulls().unique().sort()).len():
            answers = [Answer.of("no", nil=[f"{one}*" for one in starts]), Answer.of("yes, as written", fold="none")]
            yield Doubt(source, f"it has ids after {listing(starts.str.strip_chars(), 3)}. Do those count?", answers)
        for cell in self._ids(source).filter(pl.col("cell").str.contains(_STATUS_AFTER_BAR))["cell"][:1]:
            cure = "give that word a column of its own, as --select can, or give --fold none if it is a concept"
            yield Doubt(source, f"{shorten(cell, 60)} says whether an id applies; {cure}.")

    def prose(self, source: Entry) -> Iterator[Doubt]:
        cure = "add a thesaurus, which may be a plain list of the labels"
        if source.rules.prose and not self._study.catalog.thesaurus:
            yield Doubt(source, f"--prose finds a thesaurus's terms, and there is none; {cure}.")
        elif (count := source.sizes.get("wordyAnswers")) and "none" not in source.rules.folds:
            example = Resolution(self._study.thesaurus, "").wordy_answers(source, self._ids(source))[0]
            text = f"it has {plural(count, 'answer')} with labels among other words, such as {shorten(example, 60)}."
            answers = [Answer.of("yes", prose=True), Answer.of("no: each is an unknown concept", fold="none")]
            yield Doubt(source, f"{text} Do those labels count?", answers)
        elif not self._study.catalog.thesaurus and source.role == "algorithm" and "none" not in source.rules.folds:
            own, gold = self._ids(source)["written"], self._gold_ids["written"]
            sentences = own.filter(own.str.contains(SENTENCE) & ~own.is_in(gold.implode()))
            if sentences.is_empty():
                return
            labels = pl.lit(gold.filter(gold.str.contains(r"^\D{3,}$"))).implode()
            wordy = pl.select(answer=sentences).filter(
                pl.col("answer").str.contains_any(labels, ascii_case_insensitive=True)
            )
            if 10 * wordy.height >= own.len():
                text = f"its answers hold the gold's labels among other words, as {shorten(wordy[0, 0], 60)} does"
                yield Doubt(source, f"{text}; {cure}, and give --prose. If each is one concept, give --fold none.")

    def _contradicted(self, source: Entry) -> Iterator[Doubt]:
        if (count := source.sizes.get("contradictedLabels")) and not source.rules.trust:
            label, written, named, _ = self._study.table(source, "contradictions").row(0)
            text = (
                f"{plural(count, 'label')} of another concept than the id beside it: {shorten(label)} is "
                f"{shown_concept(named)}, not {shorten(written)}. Which counts?"
            )
            yield Doubt(
                source, f"it has {text}", [Answer.of("the ids", trust="id"), Answer.of("the labels", trust="label")]
            )

    def about(self, source: Entry) -> Iterator[Doubt]:
        if denied := list(self._words_of_status(source)):  # The other checks would take those for words.
            yield from denied
            return
        checks = self._against_thesaurus, self._odd_cells, self._joined_cells, self._against_gold
        for check in (*checks, self._denied_ids, self._contradicted):
            yield from check(source)
