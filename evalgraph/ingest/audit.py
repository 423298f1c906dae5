"""Find what in the input could make the figures misleading."""

from functools import cached_property

import polars as pl

from evalgraph.feedback import plural, shorten
from evalgraph.ingest.spans import misplaced
from evalgraph.store.calls import calls_of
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
    "nothing found": ("answer", "it holds no id, label or synonym of the thesaurus, so it names no concept"),
    "split": ("split cell", "read as several concepts; see --separator"),
    "contradicted": ("label", "names another concept than its id does; see --trust"),
    "negated": ("id", "marked as negated, so it does not count; see --field negation="),
    "grade 0": ("id", "judged not to apply, so it does not count; see --field grade="),
    "other relation": ("id", "aligned by another relation than =, so it does not count"),
    "misplaced": ("mention", "its span in the text does not hold the words that the file gives"),
    "rejected": ("id", "marked as rejected, so it does not count; see --unused"),
    "not kept": ("id", "left out by --keep"),
    "duplicate": ("duplicate", "counted once, with its highest score"),
    "unscored": ("partly unscored text", "rows without a score rank last and pass every threshold"),
    "skipped": ("skipped text", "the experts cover it, and the algorithm does not; see --skipped"),
    "failed": ("failed text", "the annotator gave no answer for it; see --failed"),
    "no gold": ("text", "no expert covers it, so its predictions are left out"),
    "left empty": ("text", "this expert gave no concept where another did"),
}
_SUFFIXES = {
    "no gold": " without gold",
    "nothing found": " in which nothing was found",
    "left empty": " left empty",
    "contradicted": " against the id",
    "negated": " negated",
    "rejected": " rejected",
    "grade 0": " of grade 0",
    "not kept": " not kept",
    "other relation": " of another relation",
    "misplaced": " off the words",
}
_ROUTINE = ("respelt", "nil")
DETAILS = pl.Schema({"source": str, "role": str, "finding": str, "item": str, "concept": str, "occurrences": pl.Int64})


def _about_ids(rows: pl.DataFrame, ids: pl.DataFrame) -> list[pl.DataFrame]:
    noted = ids.filter((pl.col("status") != "known") | pl.col("cell").is_duplicated())
    if noted.is_empty():
        return []
    uses = rows.filter(pl.col("concept").is_in(noted["cell"].implode())).group_by(cell="concept").len("occurrences")
    used = noted.join(uses, on="cell", maintain_order="left")
    return [
        used.filter(pl.col("status") != "known")
        .group_by(finding="status", item="written", maintain_order=True)
        .agg(pl.col("concept").first(), pl.col("occurrences").sum())
        .with_columns(concept=pl.when(~pl.col("finding").is_in(["unknown", "ambiguous"])).then("concept")),
        used.filter(pl.col("cell").is_duplicated())
        .unique("cell", maintain_order=True)
        .select("occurrences", finding=pl.lit("split"), item="cell"),
    ]


class Audit:
    """The audit of a study's sources against the gold of the given experts."""

    def __init__(self, study: Study, experts: list[Entry] | None = None, left_out: pl.Series | None = None) -> None:
        """`left_out` are texts that are not scored, so that no algorithm has to cover them."""
        self.study, self._left_out = study, left_out
        self.experts = study.catalog.of("expert") if experts is None else experts
        self._misplaced: dict[str, pl.DataFrame] = {}

    def of_sources(self, sources: list[Entry], table: str, *columns: str) -> pl.DataFrame:
        return pl.concat(self.study.table(one, table).select(columns) for one in sources).unique(maintain_order=True)

    @cached_property
    def gold_texts(self) -> pl.DataFrame:
        """Columns `id`, as an expert wrote it, and `text`."""
        return self.of_sources(self.experts, "texts", "id", "text").unique("text", keep="first", maintain_order=True)

    def selected(self, texts: pl.Series) -> pl.Series:
        return texts if self._left_out is None else texts.filter(~texts.is_in(self._left_out.implode()))

    @cached_property
    def scored_texts(self) -> pl.DataFrame:
        gold, texts = self.gold_texts, self.selected(self.gold_texts["text"])
        return gold if texts.len() == gold.height else gold.filter(pl.col("text").is_in(texts.implode()))

    @cached_property
    def _filled_texts(self) -> pl.DataFrame:
        return self.of_sources(self.experts, "annotations", "text")

    def misplaced(self, source: Entry) -> pl.DataFrame:
        if source.name not in self._misplaced:
            self._misplaced[source.name] = misplaced(self.study, source)
        return self._misplaced[source.name]

    def _findings(self, source: Entry) -> list[pl.DataFrame]:
        rows, texts, ids = (self.study.table(source, name) for name in ("rows", "texts", "ids"))
        found = _about_ids(rows, ids)
        if source.rules.prose:  # Finding labels, and several in a cell, is then what was asked for.
            found = [part.filter(~pl.col("finding").is_in(["label", "split"])) for part in found]
        if rows["rejected"].count():
            rejected = rows.drop_nulls("rejected").group_by(finding="reason", item="rejected", maintain_order=True)
            found.append(rejected.len("occurrences"))
        if source.sizes.get("contradictedLabels"):
            item = pl.format("{} ({})", "label", "written")
            table = self.study.table(source, "contradictions")
            found.append(table.select("occurrences", finding=pl.lit("contradicted"), item=item, concept="named"))
        if (off := self.misplaced(source)).height:
            item = pl.format("{} {}-{}: {}", "id", "start", "end", "words")
            found.append(
                off.group_by(item=item, maintain_order=True).agg(occurrences=pl.len(), finding=pl.lit("misplaced"))
            )
        if source.sizes["duplicates"]:
            repeated = mentions(rows, texts, ids).filter(
                ~pl.struct("text", "concept", "start", "end").is_first_distinct()
            )
            found.append(
                repeated.group_by("concept", item="id", maintain_order=True)
                .len("occurrences")
                .with_columns(finding=pl.lit("duplicate"))
            )
        by_text = {"failed": calls_of(self.study, source, "failure")["id"]}
        if rows["score"].count():
            by_text["unscored"] = rows.filter(pl.col("score").is_null() & pl.col("concept").is_not_null())["text"]
        if self.experts and source.role == "algorithm":
            by_text["skipped"] = self.scored_texts.join(texts, on="text", how="anti", maintain_order="left")["id"]
            by_text["no gold"] = texts.join(self.gold_texts, on="text", how="anti", maintain_order="left")["id"]
        elif len(self.experts) > 1:
            empty = texts.join(self.study.table(source, "annotations"), on="text", how="anti", maintain_order="left")
            by_text["left empty"] = empty.join(self._filled_texts, on="text", how="semi", maintain_order="left")["id"]
        for finding, items in (pair for pair in by_text.items() if pair[1].len()):
            counted = pl.DataFrame({"item": items}).group_by("item", maintain_order=True).len("occurrences")
            found.append(counted.with_columns(finding=pl.lit(finding)))
        return found

    def details(self, sources: list[Entry] | None = None) -> pl.DataFrame:
        """A row for each id, cell or text that something was found about."""
        parts = [
            part.with_columns(source=pl.lit(source.name), role=pl.lit(source.role))
            for source in (self.study.catalog.of(*SOURCE_ROLES) if sources is None else sources)
            for part in self._findings(source)
        ]
        return pl.concat([DETAILS.to_frame(), *parts], how="diagonal_relaxed")

    def summary(self, sources: list[Entry] | None = None) -> pl.DataFrame:
        return summarised(self.details(sources))


def summarised(details: pl.DataFrame) -> pl.DataFrame:
    return (
        details.group_by("source", "role", "finding", maintain_order=True)
        .agg(count=pl.len().cast(pl.Int64), occurrences=pl.col("occurrences").sum(), example=pl.col("item").first())
        .with_columns(meaning=pl.col("finding").replace({name: text for name, (_, text) in FINDINGS.items()}))
    )


def describe_finding(finding: str, count: int) -> str:
    return plural(count, FINDINGS[finding][0]) + _SUFFIXES.get(finding, "")


def summary_lines(audit: Audit, sources: list[Entry]) -> list[str]:
    """For each source, what `check` would show, in a line."""
    summary, lines = audit.summary(sources).filter(~pl.col("finding").is_in(_ROUTINE)), []
    for (name,), findings in summary.group_by("source", maintain_order=True):
        parts = (
            f"{describe_finding(finding, count)} ({shorten(example, 60)}{', …' if count > 1 else ''})"
            for finding, count, example in findings.select("finding", "count", "example").iter_rows()
        )
        lines.append(f"Audit of {name}: {'; '.join(parts)}.")
    return lines
