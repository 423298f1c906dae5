"""What in the input may make the figures mislead."""

import re
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from evalgraph.feedback import listing, note, plural, shorten, warn
from evalgraph.rdf.iris import shown_concept, shown_concepts
from evalgraph.store.catalog import SOURCE_ROLES, Entry
from evalgraph.store.study import Study
from evalgraph.store.tables import mentions

# Each finding: what one item of it is called, and what became of it.
FINDINGS = {
    "unknown": ("unknown id", "not in the thesaurus; see --unknown"),
    "ambiguous": ("ambiguous id", "fits several concepts, so it is treated as unknown"),
    "remapped": ("remapped id", "counted as the concept that took its place; see --no-remap"),
    "retired": ("retired id", "counted as it is, since no single concept took its place"),
    "label": ("label", "read as the one concept that it names"),
    "respelt": ("respelt id", "the thesaurus's id with another prefix, or none"),
    "nil": ("no-concept marker", "read as no concept; see --nil"),
    "split": ("split cell", "read as several concepts; see --separator"),
    "duplicate": ("duplicate", "counted once, with its highest score"),
    "unscored": ("partly unscored text", "rows without a score rank last and pass every threshold"),
    "skipped": ("skipped text", "has gold, but the algorithm says nothing of it; see --skipped"),
    "no gold": ("text", "no expert covers it, so its predictions are left out"),
    "left empty": ("text", "this expert gave no concept where another did"),
}
_SUFFIXES = {"no gold": " without gold", "left empty": " left empty"}
_ROUTINE = ("respelt", "nil")
DETAILS = pl.Schema({"source": str, "role": str, "finding": str, "item": str, "concept": str, "occurrences": pl.Int64})


@dataclass(frozen=True)
class Doubt:
    """A mismatch between a source and the gold or thesaurus. A fatal one would only give a score of zero."""

    source: Entry
    message: str
    fatal: bool = False


def _loose(identifier: str) -> str:
    """An id without what two tools commonly disagree on: case, prefix, leading zeros, a file suffix."""
    bare = re.split(r"[:/#]|(?<=[A-Za-z]{2})_(?=[A-Z]?\d)", identifier.strip("<>"))[-1].casefold()
    return re.sub(r"\.(txt|pdf|xml|0)$", "", bare).lstrip("0")


def _near_misses(own: pl.Series, others: pl.Series) -> list[tuple[str, str]]:
    """Pairs of ids, each missing from the other side, that differ only in spelling."""
    missing = {_loose(other): other for other in others.filter(~others.is_in(own.implode())).to_list()}
    strays = own.filter(~own.is_in(others.implode())).to_list() if missing else []
    return [(stray, missing[key]) for stray in strays if (key := _loose(stray)) and key in missing]


class Audit:
    """The audit of a study's sources against the gold of the given experts."""

    def __init__(self, study: Study, experts: list[Entry] | None = None) -> None:
        self._study = study
        self._experts = study.catalog.of("expert") if experts is None else experts

    def _of_experts(self, table: str, *columns: str) -> pl.DataFrame:
        parts = [self._study.table(expert, table).select(columns) for expert in self._experts]
        return pl.concat(parts).unique(maintain_order=True)

    @cached_property
    def gold_texts(self) -> pl.DataFrame:
        """Columns `id`, as an expert wrote it, and `text`."""
        return self._of_experts("texts", "id", "text").unique("text", keep="first", maintain_order=True)

    @cached_property
    def _filled_texts(self) -> pl.DataFrame:
        return self._of_experts("annotations", "text")

    @cached_property
    def _gold_ids(self) -> pl.Series:
        return shown_concepts(self._of_experts("ids", "concept")["concept"].drop_nulls())

    @cached_property
    def _typed_gold(self) -> pl.DataFrame:
        """The gold's concepts with their entity types, where the experts give any."""
        parts = []
        for expert in self._experts:
            typed = self._study.table(expert, "rows").select(pl.col("type").str.to_lowercase(), cell="concept")
            parts.append(typed.drop_nulls().join(self._study.table(expert, "ids"), on="cell").select("type", "concept"))
        return pl.concat(parts).drop_nulls().unique()

    def _findings(self, source: Entry) -> list[pl.DataFrame]:
        rows, texts, ids = (self._study.table(source, name) for name in ("rows", "texts", "ids"))
        noted = ids.filter((pl.col("status") != "known") | pl.col("cell").is_duplicated())
        uses = rows.filter(pl.col("concept").is_in(noted["cell"].implode())).group_by(cell="concept").len("occurrences")
        used = noted.join(uses, on="cell", maintain_order="left")
        found = [
            used.filter(pl.col("status") != "known")
            .group_by(finding="status", item="written", maintain_order=True)
            .agg(pl.col("concept").first(), pl.col("occurrences").sum())
            .with_columns(concept=pl.when(~pl.col("finding").is_in(["unknown", "ambiguous"])).then("concept")),
            used.filter(pl.col("cell").is_duplicated())
            .unique("cell", maintain_order=True)
            .select("occurrences", finding=pl.lit("split"), item="cell"),
        ]
        if source.sizes["duplicates"]:
            repeated = mentions(rows, texts, ids).filter(
                ~pl.struct("text", "concept", "start", "end").is_first_distinct()
            )
            found.append(
                repeated.group_by("concept", item="id", maintain_order=True)
                .len("occurrences")
                .with_columns(finding=pl.lit("duplicate"))
            )
        by_text = {}
        if rows["score"].count():
            by_text["unscored"] = rows.filter(pl.col("score").is_null() & pl.col("concept").is_not_null())["text"]
        if self._experts and source.role == "algorithm":
            by_text["skipped"] = self.gold_texts.join(texts, on="text", how="anti", maintain_order="left")["id"]
            by_text["no gold"] = texts.join(self.gold_texts, on="text", how="anti", maintain_order="left")["id"]
        elif len(self._experts) > 1:
            empty = texts.join(self._study.table(source, "annotations"), on="text", how="anti", maintain_order="left")
            by_text["left empty"] = empty.join(self._filled_texts, on="text", how="semi", maintain_order="left")["id"]
        for finding, items in by_text.items():
            counted = pl.DataFrame({"item": items}).group_by("item", maintain_order=True).len("occurrences")
            found.append(counted.with_columns(finding=pl.lit(finding)))
        return found

    def details(self, sources: list[Entry] | None = None) -> pl.DataFrame:
        """A row for each id, cell or text that something was found about."""
        parts = [
            part.with_columns(source=pl.lit(source.name), role=pl.lit(source.role))
            for source in (self._study.catalog.of(*SOURCE_ROLES) if sources is None else sources)
            for part in self._findings(source)
        ]
        return pl.concat([DETAILS.to_frame(), *parts], how="diagonal_relaxed")

    def summary(self, sources: list[Entry] | None = None) -> pl.DataFrame:
        return (
            self.details(sources)
            .group_by("source", "role", "finding", maintain_order=True)
            .agg(
                count=pl.len().cast(pl.Int64),
                occurrences=pl.col("occurrences").sum(),
                example=pl.col("item").first(),
            )
            .with_columns(meaning=pl.col("finding").replace({name: text for name, (_, text) in FINDINGS.items()}))
        )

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
            source,
            f"None of the concepts of {source.role} {source.name} is in the thesaurus (it has {shorten(own)}, "
            f"the thesaurus has {shorten(example)}); check --concept-column and the thesaurus, or remove it.",
            fatal=source.role == "algorithm" or all(map(self._resolves_nothing, self._experts)),
        )

    def _other_texts(self, source: Entry) -> Doubt | None:
        texts = self._study.table(source, "texts")
        strays = texts.join(self.gold_texts, on="text", how="anti", maintain_order="left")
        if strays.is_empty():
            return None
        predicted = self._study.table(source, "annotations")["text"]
        if source.role == "algorithm" and predicted.len() and predicted.is_in(strays["text"].implode()).all():
            return Doubt(
                source,
                f"No prediction of algorithm {source.name} is on a text with gold (it has {shorten(strays['id'][0])}, "
                f"the experts have {shorten(self.gold_texts['id'][0])}); write the text ids alike, or remove it.",
                fatal=True,
            )
        if near := _near_misses(texts["id"], self.gold_texts["id"]):
            return Doubt(
                source,
                f"Algorithm {source.name} spells {plural(len(near), 'text id')} unlike the experts "
                f"({shorten(near[0][0])} and {shorten(near[0][1])}), so they do not match; write them alike.",
            )
        return None

    def _other_spelling(self, source: Entry) -> Doubt | None:
        """Without a thesaurus ids are compared as written, so a prefix on one side turns hits into errors."""
        if self._study.catalog.thesaurus or not (source.sizes["annotations"] and self._gold_ids.len()):
            return None
        own = shown_concepts(self._study.table(source, "ids")["concept"].drop_nulls().unique(maintain_order=True))
        shared = int(own.is_in(self._gold_ids.implode()).sum())
        near = _near_misses(own, self._gold_ids)
        if shared and not near:
            return None
        mine, theirs = near[0] if near else (own[0], self._gold_ids[0])
        shorter, longer = sorted((mine, theirs), key=len)
        prefix = longer.removesuffix(shorter)
        cure = "write them alike, or add a thesaurus"
        if prefix != longer and not prefix[-1].isalnum():
            cure = f"add both sides with --strip-prefix {prefix.removesuffix(':')}"
        finding = f"spells {plural(len(near), 'concept id')} unlike" if near else "shares no concept with"
        return Doubt(
            source,
            f"Algorithm {source.name} {finding} the experts "
            f"(it has {shorten(mine)}, they have {shorten(theirs)}); {cure}.",
            fatal=bool(near) and not shared,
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
            source,
            f"Algorithm {source.name} {finding} {listing(sorted(types))}, but the experts have "
            f"{listing(sorted(gold_types))}; to compare like with like, add both sides with --type.",
        )

    def doubts(self, sources: list[Entry]) -> list[Doubt]:
        found = []
        for source in sources:
            found.append(self._unresolved(source))
            if self._experts and source.role == "algorithm":
                found += (self._other_texts(source), self._other_spelling(source), self._other_types(source))
        return [doubt for doubt in found if doubt]


def describe_finding(finding: str, count: int) -> str:
    return plural(count, FINDINGS[finding][0]) + _SUFFIXES.get(finding, "")


def announce(study: Study, names: list[str]) -> None:
    """Say in a line for each of these sources what `check` would show, and warn of every doubt."""
    audit = Audit(study)
    sources = study.catalog.of(*SOURCE_ROLES)
    added = [source for source in sources if source.name in names]
    summary = audit.summary(added).filter(~pl.col("finding").is_in(_ROUTINE))
    for (name,), findings in summary.group_by("source", maintain_order=True):
        parts = (
            f"{describe_finding(finding, count)} ({shorten(example, 60)}{', …' if count > 1 else ''})"
            for finding, count, example in findings.select("finding", "count", "example").iter_rows()
        )
        note(f"Audit of {name}: {'; '.join(parts)}.")
    # A new expert changes the gold, and with it every algorithm's standing.
    for doubt in audit.doubts(sources if any(source.role == "expert" for source in added) else added):
        warn(doubt.message)


def check(study: Study, details: bool) -> pl.DataFrame:
    audit = Audit(study)
    for doubt in audit.doubts(study.catalog.of(*SOURCE_ROLES)):
        warn(doubt.message)
    return audit.details() if details else audit.summary()
