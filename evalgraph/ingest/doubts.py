"""Mismatches between a source and the gold or the thesaurus: the last defence against a misread input."""

import re
import shlex
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from evalgraph.feedback import listing, plural, shorten, warn
from evalgraph.ingest.audit import Audit
from evalgraph.ingest.shifts import shift_from_words
from evalgraph.rdf.iris import shown_concept, shown_concepts
from evalgraph.store.catalog import SOURCE_ROLES, Entry
from evalgraph.store.study import Study

# What corpora and tools write for "no concept", and the --nil that would cover each.
_MARKERS = {
    r"^NIL[-_:]?\w+$": "NIL*",
    r"^<?http://aksw\.org/(notInWiki|unknown_entity)/": "http://aksw.org/*",
    r"^(?i)(none|null|nan|n/?a|unk|unknown|cui-?less|--nme--|no[-_ ]?(match|code|concept)|not[-_ ]?found|-+|\?)$": None,
}


@dataclass(frozen=True)
class Doubt:
    """A fatal one would only give a score of zero."""

    message: str
    fatal: bool = False
    is_about_concepts: bool = False


def loose(identifier: str) -> str:
    """An id without what two tools commonly disagree on: case, prefix, leading zeros, a file suffix."""
    if re.search(r"[|;]", identifier):  # a variant, whose last part is only its gene
        return identifier
    bare = re.split(r"[:/#]|(?<=[A-Za-z]{2})_(?=[A-Z]?\d)", identifier.strip("<>"))[-1].casefold()
    return re.sub(r"\.(txt|pdf|xml|0)$", "", bare).lstrip("0")


def _near_misses(own: pl.Series, others: pl.Series) -> list[tuple[str, str]]:
    """Pairs of ids, each missing from the other side, that differ only in spelling."""
    missing = {loose(other): other for other in others.filter(~others.is_in(own.implode())).to_list()}
    strays = own.filter(~own.is_in(others.implode())).to_list() if missing else []
    return [(stray, missing[key]) for stray in strays if (key := loose(stray)) and key in missing]


def _dotted_misses(own: pl.Series, others: pl.Series) -> list[tuple[str, str]]:
    """Pairs of ids that differ in their dots, where one side writes none."""
    sides = [side.filter(~side.str.contains("/", literal=True)) for side in (own, others)]
    has_dots = [side.str.contains(".", literal=True).any() for side in sides]
    if has_dots[0] == has_dots[1]:
        return []
    ours, theirs = (
        side.to_frame("id").with_columns(key=pl.col("id").str.replace_all(".", "", literal=True)) for side in sides
    )
    return (
        ours.join(theirs, on="key", maintain_order="left").filter(pl.col("id") != pl.col("id_right")).drop("key").rows()
    )


def _cure(mine: str, theirs: str) -> str | None:
    """The option that makes two spellings one."""
    shorter, longer = sorted((mine, theirs), key=len)
    prefix = longer.removesuffix(shorter)
    if prefix and prefix != longer and not prefix[-1].isalnum():
        return f"--strip-prefix {shlex.quote(prefix.removesuffix(':'))}"
    if mine.casefold() == theirs.casefold():
        return "--fold case"
    return "--fold dots" if mine.replace(".", "") == theirs.replace(".", "") else None


def _read_from(source: Entry, role: str = "concept") -> str:
    """Where its concepts or texts came from, and what else they might have come from."""
    reading = source.reading
    if not (reading and reading.unused and (field := reading.field(role))):
        return ""
    others = reading.other_ids if role == "concept" and reading.other_ids else reading.unused
    return f" The {role}s of {source.name} are read from {field!r}, and not from {listing(map(repr, others))}."


class Doubts:
    def __init__(self, audit: Audit) -> None:
        self._audit, self._study, self._experts = audit, audit.study, audit.experts

    @cached_property
    def _gold(self) -> pl.DataFrame:
        return self._audit.of_experts("annotations", "text", "concept")

    @cached_property
    def _gold_iris(self) -> pl.Series:
        return self._audit.of_experts("ids", "concept")["concept"].drop_nulls()

    @cached_property
    def _gold_ids(self) -> pl.Series:
        return shown_concepts(self._gold_iris)

    @cached_property
    def _typed_gold(self) -> pl.DataFrame:
        """The gold's concepts with their entity types, where the experts give any."""
        parts = []
        for expert in self._experts:
            typed = self._study.table(expert, "rows").select(pl.col("type").str.to_lowercase(), cell="concept")
            parts.append(typed.drop_nulls().join(self._study.table(expert, "ids"), on="cell").select("type", "concept"))
        return pl.concat(parts).drop_nulls().unique()

    def _resolves_nothing(self, source: Entry) -> bool:
        return (
            0 < source.sizes["unknownConcepts"] == self._study.table(source, "ids")["concept"].drop_nulls().n_unique()
        )

    def _unresolved(self, source: Entry) -> Doubt | None:
        if not (source.sizes["unknownConcepts"] and self._resolves_nothing(source) and self._study.thesaurus):
            return None
        own = self._study.table(source, "ids").drop_nulls("concept")["written"][0]
        example = shown_concept(self._study.thesaurus.concepts[0])
        return Doubt(
            f"None of the concepts of {source.role} {source.name} is in the thesaurus (it has {shorten(own)}, "
            f"the thesaurus has {shorten(example)}); check --concept-column and the thesaurus, "
            f"or remove it.{_read_from(source)}",
            fatal=source.role == "algorithm" or all(map(self._resolves_nothing, self._experts)),
        )

    def _other_texts(self, source: Entry) -> Doubt | None:
        texts = self._study.table(source, "texts")
        strays = texts.join(self._audit.gold_texts, on="text", how="anti", maintain_order="left")
        if strays.is_empty():
            return None
        predicted = self._study.table(source, "annotations")["text"]
        if source.role == "algorithm" and predicted.len() and predicted.is_in(strays["text"].implode()).all():
            return Doubt(
                f"No prediction of algorithm {source.name} is on a text with gold (it has {shorten(strays['id'][0])}, "
                f"the experts have {shorten(self._audit.gold_texts['id'][0])}); write the text ids alike, "
                "or remove it." + "".join(_read_from(one, "text") for one in (source, *self._experts[:2])),
                fatal=True,
            )
        if near := _near_misses(texts["id"], self._audit.gold_texts["id"]):
            return Doubt(
                f"Algorithm {source.name} spells {plural(len(near), 'text id')} unlike the experts "
                f"({shorten(near[0][0])} and {shorten(near[0][1])}), so they do not match; write them alike.",
            )
        return None

    def _other_spelling(self, source: Entry) -> Doubt | None:
        """Without a thesaurus ids are compared as written, so a prefix on one side turns hits into errors."""
        if not (source.sizes["annotations"] and self._gold_iris.len()):
            return None
        iris, has_thesaurus = self._study.table(source, "ids")["concept"].drop_nulls(), self._study.catalog.thesaurus
        # The first few usually settle it.
        if has_thesaurus and any(self._gold_iris.is_in(some.implode()).any() for some in (iris.head(100), iris)):
            return None
        own = shown_concepts(iris.unique(maintain_order=True))
        shared = int(own.is_in(self._gold_ids.implode()).sum())
        near = [] if has_thesaurus else _near_misses(own, self._gold_ids) or _dotted_misses(own, self._gold_ids)
        if not near and (shared or (has_thesaurus and (own.len() < 2 or self._resolves_nothing(source)))):
            return None
        mine, theirs = near[0] if near else (own[0], self._gold_ids[0])
        cure = "check how both were read" if has_thesaurus else "write them alike, or add a thesaurus"
        if option := _cure(mine, theirs):
            cure = f"add both sides with {option}"
        finding = f"spells {plural(len(near), 'concept id')} unlike" if near else "shares no concept with"
        return Doubt(
            f"Algorithm {source.name} {finding} the experts "
            f"(it has {shorten(mine)}, they have {shorten(theirs)}); {cure}."
            + "".join(map(_read_from, () if option or shared else (source, *self._experts[:2]))),
            fatal=bool(near) and not shared,
        )

    def _has_own_spans(self, source: Entry) -> bool:
        """The right concepts on other spans are no copy of the gold."""
        spanned = [expert for expert in self._experts if expert.sizes.get("spans")]
        own = self._study.table(source, "spans")["span"].sort()
        return bool(spanned) and not any(own.equals(self._study.table(one, "spans")["span"].sort()) for one in spanned)

    def _equals_gold(self, source: Entry) -> Doubt | None:
        """Far more often than a perfect algorithm, this is the truth read in place of the picks."""
        size, other_ids = source.sizes["annotations"], source.reading.other_ids if source.reading else ()
        if not 2 <= size <= self._gold.height:
            return None
        own = self._study.table(source, "annotations").select("text", "concept")
        if own.head(50).join(self._gold, on=["text", "concept"], how="anti").height:
            return None
        golds = [
            self._gold,
            *(self._study.table(expert, "annotations") for expert in self._experts[1:] and self._experts),
        ]
        if other_ids or size >= 50:  # a table of picks lacks the texts without any
            golds = [gold.join(self._study.table(source, "texts"), on="text", how="semi") for gold in golds]
        if not any(gold.height == size == own.join(gold, on=["text", "concept"]).height for gold in golds):
            return None
        if source.sizes.get("spans") and self._has_own_spans(source):
            return None
        cure = "check that the file holds its own picks, and not the truth"
        if other_ids:
            cure = f"if those are the truth, give --concept-column {shlex.quote(other_ids[0])}"
        field = source.reading and source.reading.field("concept")
        return Doubt(
            f"Algorithm {source.name} equals the gold in every concept{f' of {field!r}' * bool(field)}; {cure}."
        )

    def _found_nothing(self, source: Entry) -> Doubt | None:
        reading = source.reading
        if (
            source.sizes["annotations"]
            or source.sizes.get("spans")
            or not (source.files or (reading and reading.unused))
        ):
            return None
        return Doubt(
            f"{source.role.capitalize()} {source.name} is not empty, but gives no annotation; "
            f"see how it is read with `evalgraph inspect`.{_read_from(source)}"
        )

    def _contradicted(self, source: Entry) -> Doubt | None:
        count = source.sizes.get("contradictedLabels")
        if not count or source.rules.trust:
            return None
        label, written, named, _ = self._study.table(source, "contradictions").row(0)
        return Doubt(
            f"{source.role.capitalize()} {source.name} has {plural(count, 'label')} of another concept than the id "
            f"beside it ({shorten(label)} is {shown_concept(named)}, not {shorten(written)}), and the ids count; "
            "give --trust label to go by the labels, or --trust id."
        )

    def misplaced(self, source: Entry) -> Doubt | None:
        found = self._audit.misplaced(source)
        if not found["is_off"].any():
            return None
        text, start, end, words, marked, _ = found.filter("is_off").row(0)
        shift = shift_from_words(self._study, source)
        cure = f"its offsets seem to {shift}" if shift else "check how the offsets count, and in which text"
        return Doubt(
            f"{source.role.capitalize()} {source.name} has {plural(found.height, 'mention')} whose span does not lie "
            f"on its words (in text {shorten(text)}, {start} to {end} is {shorten(marked, 40)}, not "
            f"{shorten(words, 40)}); {cure}. `check --details` lists them."
        )

    def _outside(self, source: Entry) -> pl.Series:
        """The ids, as written, that no thesaurus vouches for."""
        if self._study.catalog.thesaurus and not source.sizes["unknownConcepts"]:
            return pl.Series(dtype=pl.String)
        status = "unknown" if self._study.catalog.thesaurus else "known"
        return self._study.table(source, "ids").filter(status=status)["written"]

    def markers(self, source: Entry) -> Doubt | None:
        if not (self._experts and self._study.catalog.of("algorithm")):  # until then, no figure rests on it
            return None
        written = self._outside(source)
        if "" in source.rules.nil or not written.str.contains("|".join(f"({pattern})" for pattern in _MARKERS)).any():
            return None
        # Among labels, "None" may well be one.
        among_ids = self._study.table(source, "ids")["written"].str.contains(r"\d|://").any()
        found = {
            cure or marker: marker
            for pattern, cure in _MARKERS.items()
            for marker in written.filter(written.str.contains(pattern)).head(20)
            if among_ids
        }
        options = " ".join(f"--nil {shlex.quote(cure)}" for cure in found)
        return (
            Doubt(
                f"{source.role.capitalize()} {source.name} has {listing(map(shorten, found.values()))} counted as a "
                f"concept; if that means no concept, give {options}, and if not, --nil ''."
            )
            if found
            else None
        )

    def _broken_list(self, source: Entry) -> Doubt | None:
        written = self._outside(source)
        if (lists := written.filter(written.str.contains(r"""^([\[{(]+\s*['"]|```)"""))).is_empty():
            return None
        return Doubt(
            f"{source.role.capitalize()} {source.name} has {shorten(lists[0], 60)} counted as one concept, since it is "
            "cut off or no plain list of ids; write a row for each concept."
        )

    def _other_dots(self, source: Entry) -> Doubt | None:
        if not source.sizes["unknownConcepts"] or "dots" in source.rules.folds or not self._study.thesaurus:
            return None
        near = _dotted_misses(
            self._outside(source), self._study.thesaurus.of_kind("code")["value"].str.replace(r"^[A-Za-z]\w*:", "")
        )
        return (
            Doubt(
                f"{source.role.capitalize()} {source.name} writes the dots of {plural(len(near), 'id')} unlike "
                "the thesaurus "
                f"({shorten(near[0][0])} and {shorten(near[0][1])}); add it with --fold dots."
            )
            if near
            else None
        )

    def _other_types(self, source: Entry) -> Doubt | None:
        gold_types = set(self._typed_gold["type"])
        if not (gold_types and source.sizes["annotations"]):
            return None
        types = set(self._study.table(source, "rows").drop_nulls("concept")["type"].drop_nulls().str.to_lowercase())
        finding = "has the entity types"
        if not types:  # then those of its hits are all there is to go by
            chosen = self._study.table(source, "ids")["concept"].implode()
            types, finding = set(self._typed_gold.filter(pl.col("concept").is_in(chosen))["type"]), "finds only"
        if not types or types == gold_types:
            return None
        return Doubt(
            f"Algorithm {source.name} {finding} {listing(sorted(types))}, but the experts have "
            f"{listing(sorted(gold_types))}; to compare like with like, add both sides with --type.",
        )

    def about(self, sources: list[Entry]) -> list[Doubt]:
        found: list[Doubt | None] = []
        for source in sources:
            found += map(Doubt, source.reading.doubts if source.reading else ())
            checks = [self._other_dots, self._unresolved, self._found_nothing, self._contradicted, self.markers]
            checks += (self._broken_list, self.misplaced)
            if self._experts and source.role == "algorithm":
                checks += (self._other_texts, self._other_spelling, self._other_types, self._equals_gold)
            about_spans = (self._other_texts, self._other_types, self.misplaced)
            found += (
                replace(doubt, is_about_concepts=check not in about_spans)
                for check in checks
                if (doubt := check(source))
            )
        return [doubt for doubt in found if doubt]


def check(study: Study, details: bool) -> pl.DataFrame:
    audit = Audit(study)
    for doubt in Doubts(audit).about(study.catalog.of(*SOURCE_ROLES)):
        warn(doubt.message)
    return audit.details() if details else audit.summary()
