"""Some protocols change what the sources' rows say. Such a study is counted on graphs that are made from new tables."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

import polars as pl

from evalgraph.cores import side_by_side
from evalgraph.errors import InputError
from evalgraph.ids.numbering import without_repeats
from evalgraph.ids.resolve import IDS, OUTSIDE
from evalgraph.ids.thesaurus import Thesaurus
from evalgraph.ingest.annotations import merge_and_rank
from evalgraph.ingest.mentions import mention_tables
from evalgraph.protocol import Protocol
from evalgraph.rdf.iris import CONCEPT_BASE
from evalgraph.scoring.concept_files import ConceptFiles
from evalgraph.scoring.roll_up import RollUp, roll_up_of
from evalgraph.scoring.spanless import empty_spans, with_empty_spans
from evalgraph.scoring.weights import Weights
from evalgraph.store.catalog import SOURCE_ROLES, Entry
from evalgraph.store.study import Study
from evalgraph.store.tables import LoadTable, held, mentions

NO_CONCEPT = CONCEPT_BASE + "NIL"
_NO_CELL = "\0"  # stands for the empty cell of an unlinked mention
_WIKIPEDIA = re.compile(r"^(https?://en\.wikipedia\.org/wiki|http://en\.dbpedia\.org/resource)/")


class _Source(NamedTuple):
    rows: pl.DataFrame
    ids: pl.DataFrame


_Rewrite = Callable[[Entry, _Source], _Source]
_Tables = dict[str, pl.DataFrame]  # those of a source that change, by name


def _entity(iri: str) -> str:
    """Return one spelling for all that GERBIL takes for the same IRI without asking a server."""
    return unquote(_WIKIPEDIA.sub("http://dbpedia.org/resource/", iri)) if iri.startswith("http") else iri


def _as_entities(study: Study, protocol: Protocol, experts: tuple[Entry, ...]) -> _Rewrite:
    def concepts_of(sources: list[Entry] | tuple[Entry, ...]) -> pl.Series:
        ids = pl.concat(study.table(one, "ids") for one in sources).drop_nulls("concept")
        return ids.sort(pl.col("status").is_in(OUTSIDE), "concept")["concept"].unique(maintain_order=True)

    bases, spelling = protocol.rules.knowledge_bases, dict[str, str]()
    if not any(_entity(iri).startswith(bases) for iri in concepts_of(experts)):
        bases = ("",)  # The study has a knowledge base of its own.
    meant = {
        iri: spelling.setdefault(entity, iri) if (entity := _entity(iri)).startswith(bases) else None
        for iri in concepts_of(study.catalog.of(*SOURCE_ROLES))
    }
    changes = {iri: other for iri, other in meant.items() if other != iri}

    def rewrite(_: Entry, source: _Source) -> _Source:
        ids = source.ids.with_columns(pl.col("concept").replace(changes))
        status = pl.when(pl.col("concept").is_null()).then(pl.lit("nil")).otherwise("status")
        return source._replace(ids=ids.with_columns(status=status))

    return rewrite


def _by_alternative_ids(thesaurus: Thesaurus, entry: Entry, source: _Source) -> _Source:
    """Read an id that is not current as all the current terms that have it as an `alt_id`, as cafaeval does."""
    is_old = pl.col("status").is_in(["remapped", "retired", "ambiguous"] if entry.rules.remap else ["retired"])
    if (old := source.ids.filter(is_old)).is_empty():
        return source
    retired, find = set(thesaurus.of_kind("retired")["concept"]), thesaurus.lookup.alternative_ids.find
    current = [
        (cell, written, concept, "remapped")
        for cell, written, *_ in old.iter_rows()
        for concept in (find(written) if entry.rules.remap else ())
        if concept not in retired
    ]
    return source._replace(ids=pl.concat([source.ids.filter(~is_old), pl.DataFrame(current, IDS, orient="row")]))


def _first_terms(namespaces: pl.DataFrame, most: int, entry: Entry, source: _Source) -> _Source:
    """Keep an algorithm's rows until it has scored `most` terms of a text and namespace, as cafaeval reads them."""
    if entry.role != "algorithm":
        return source
    terms = source.ids.join(namespaces, on="concept").select("namespace", concept="cell", term="concept")
    rows = source.rows.select("text", "concept", "score").with_row_index()
    rows = rows.join(terms, on="concept", maintain_order="left")
    is_scored = (pl.col("score") > 0).fill_null(True)
    rows = rows.with_columns(new=is_scored & pl.struct("text", "term", is_scored).is_first_distinct())
    late = rows.filter(pl.col("new").cum_sum().over("text", "namespace") - pl.col("new") >= most)
    return source._replace(rows=source.rows.filter(~pl.int_range(pl.len()).is_in(late["index"].implode())))


def _links_with_nil(source: _Source, texts: pl.DataFrame, merges_ids: bool) -> pl.DataFrame:
    """A written marker ranks among its span's ids. A mention with no id at all gets the same answer."""
    markers = source.ids.filter(status="nil")["cell"].append(pl.Series([_NO_CELL])).unique()
    nil = markers.to_frame().with_columns(written="cell", concept=pl.lit(NO_CONCEPT), status=pl.lit("known"))
    # A mention that is one entity cannot be both linked and unlinked.
    written = mention_tables(source.rows, texts, source.ids if merges_ids else pl.concat([source.ids, nil]))["links"]
    every_span = mention_tables(source.rows.with_columns(concept=pl.lit(_NO_CELL)), texts, nil)["links"]
    links = pl.concat([written, every_span.join(written, on="span", how="anti")], how="diagonal")
    return links.with_columns(pl.col("^grade$").fill_null(1))


def _with_ids(source: _Source, ids: pl.DataFrame) -> _Source:
    """A row that loses all its concepts goes too, or it would count as a mention without a concept."""
    lost = source.ids.join(ids, on="cell", how="anti")["cell"]
    is_lost = pl.col("concept").is_in(lost.implode()).fill_null(False)
    return _Source(source.rows.filter(~is_lost) if lost.len() else source.rows, ids)


def _without(excluded: pl.Series, entry: Entry, source: _Source) -> _Source:
    is_excluded = pl.col("concept").is_in(excluded.implode()).fill_null(False)
    return _with_ids(source, source.ids.filter(~is_excluded)) if entry.role == "algorithm" else source


def _with_spanless_picks(places: pl.DataFrame, entry: Entry, source: _Source) -> _Source:
    return source._replace(rows=with_empty_spans(*source, places)) if entry.role == "algorithm" else source


def _rolled(roll_up: RollUp, _: Entry, source: _Source) -> _Source:
    was_outside = pl.col("status").is_in(OUTSIDE) & pl.col("target").is_in(roll_up.kept.implode())
    status = pl.when(was_outside).then(pl.lit("known")).otherwise("status")
    ids = roll_up.of_rows(source.ids).select("cell", "written", concept="target", status=status)
    return _with_ids(source, without_repeats(ids, "cell", "concept"))


def _rewritten_tables(rewrites: list[_Rewrite], study: Study, entry: Entry) -> _Tables:
    source = stored = _Source(study.table(entry, "rows"), study.table(entry, "ids"))
    for rewrite in rewrites:
        source = rewrite(entry, source)
    tables = {"rows": source.rows} if source.rows is not stored.rows and not source.rows.equals(stored.rows) else {}
    if tables or not source.ids.equals(stored.ids):
        texts = study.table(entry, "texts")
        tables |= {"ids": source.ids, "annotations": merge_and_rank(mentions(source.rows, texts, source.ids))}
        if entry.sizes.get("spans"):
            none = {name: study.table(entry, name).clear() for name in ("spans", "links")}
            tables |= mention_tables(source.rows, texts, source.ids) or none
    return tables


def _tables_with_nil(merges_ids: bool, study: Study, entry: Entry) -> _Tables:
    source = _Source(study.table(entry, "rows"), study.table(entry, "ids"))
    if not (entry.sizes.get("spans") and study.table(entry, "spans").height):
        return {}
    links = _links_with_nil(source, study.table(entry, "texts"), merges_ids)
    nil = pl.DataFrame([(_NO_CELL, "NIL", NO_CONCEPT, "known")], IDS, orient="row")
    return {"links": links, "ids": pl.concat([source.ids, nil])} if NO_CONCEPT in links["concept"] else {}


def _with_sources(study: Study, tables_of: Callable[[Study, Entry], _Tables], only: Entry | None = None) -> Study:
    def kept(entry: Entry) -> dict[str, LoadTable]:
        return {entry.key(name): held(table) for name, table in tables_of(study, entry).items()}

    sources = [only] if only else study.catalog.of(*SOURCE_ROLES)
    tables = {key: one for own in side_by_side(kept, sources) for key, one in own.items()}
    return study.rewritten(study.contents.with_tables(tables)) if tables else study


def _rewritten(study: Study, rewrites: list[_Rewrite], only: Entry | None = None) -> Study:
    return _with_sources(study, partial(_rewritten_tables, rewrites), only) if rewrites else study


def _with_unlinked(study: Study, protocol: Protocol, only: Entry | None = None) -> Study:
    tables_of = partial(_tables_with_nil, protocol.merges_ids)
    return _with_sources(study, tables_of, only) if protocol.counts_unlinked else study


@dataclass(frozen=True, eq=False)
class Unrolled:
    """A study whose thesaurus is rolled up, and whose sources still have their own concepts."""

    study: Study
    roll_up: RollUp
    protocol: Protocol

    def rolled_without(self, algorithm: Entry, excluded: pl.Series) -> Study:
        """Return a study in which this one source is as the protocol would have it, if it also excluded these."""
        rewrites: list[_Rewrite] = [partial(_without, excluded), partial(_rolled, self.roll_up)]
        return _with_unlinked(_rewritten(self.study, rewrites, algorithm), self.protocol, algorithm)


def _on_rolled_thesaurus(study: Study, roll_up: RollUp) -> Study:
    judged = roll_up.judged(study) if study.catalog.of("judgements") else {}
    contents = study.contents.with_tables({key: held(rows) for key, rows in judged.items()})
    if (old := study.catalog.thesaurus) and study.thesaurus:
        new, facts = replace(old, sizes={"concepts": roll_up.kept.len()}), roll_up.facts(study.thesaurus.facts)
        catalog = replace(study.catalog, entries=tuple(new if one is old else one for one in study.catalog.entries))
        contents = replace(contents.with_tables({old.key("facts"): lambda: facts}), catalog=catalog)
    return study.rewritten(contents)


def _by_convention(study: Study, protocol: Protocol, experts: tuple[Entry, ...]) -> list[_Rewrite]:
    rules, rewrites = protocol.rules, list[_Rewrite]()
    if rules.decodes_iris:
        rewrites.append(_as_entities(study, protocol, experts))
    if rules.follows_only_alternative_ids and study.thesaurus:
        rewrites.append(partial(_by_alternative_ids, study.thesaurus))
    if rules.most_terms and study.thesaurus:
        rewrites.append(partial(_first_terms, study.thesaurus.namespaces(), rules.most_terms))
    return rewrites


def as_scored(
    study: Study, protocol: Protocol, experts: tuple[Entry, ...], files: ConceptFiles, weights: Weights
) -> tuple[Study, Weights, Unrolled | None]:
    """Return the study with the tables that this protocol compares. That is the same object if they are unchanged."""
    excluding: list[_Rewrite] = [] if files.exclude is None else [partial(_without, files.exclude["concept"])]
    respelling = _by_convention(study, protocol, experts)
    counts_spanless = protocol.spanless == "count" and study.catalog.of("algorithm")
    placing: list[_Rewrite] = [partial(_with_spanless_picks, empty_spans(study))] if counts_spanless else []
    # A list may name a concept as the algorithm spells it, or as the convention does.
    study = _rewritten(study, [*placing, *excluding, *respelling, *excluding * bool(respelling)])
    unrolled = None
    if protocol.roll_up is not None:
        training = pl.DataFrame(schema={"concept": str, "text": str}) if weights.training is None else weights.training
        roll_up = roll_up_of(study, protocol, files.roll_up, training["concept"])
        unrolled = Unrolled(_on_rolled_thesaurus(study, roll_up), roll_up, protocol)
        study = _rewritten(unrolled.study, [partial(_rolled, roll_up)])
        if not any(study.table(one, "annotations").height for one in experts):
            raise InputError("--roll-up has no place for any of the experts' concepts; check its file.")
        if weights.training is not None:  # A text that loses all its concepts still counts.
            rolled = roll_up.of_rows(training).select(concept="target", text="text")
            weights = replace(weights, training=training.select("text").unique().join(rolled, on="text", how="left"))
    return _with_unlinked(study, protocol), weights, unrolled
