"""The shape of each graph. docs/graphs.md describes the same for users."""

from collections.abc import Mapping
from functools import cache
from urllib.parse import quote

import polars as pl

from evalgraph.store.catalog import Entry
from evalgraph.store.spans import link_iris
from evalgraph.store.tables import RANK_FALLBACKS, LoadTable, mentions, scanned
from evalgraph.store.turtle import Block, Term, double, integer, iri, string

FIELD_BASE = "urn:evalgraph:field:"
_Tables = Mapping[str, LoadTable]  # one entry's tables, by name


def _thesaurus_graph(_: Entry, tables: _Tables) -> list[Block]:
    wording = string("value") + ("@" + pl.col("language")).fill_null("")
    properties: dict[str, dict[str, Term]] = {
        "concept": {"a": "skos:Concept"},
        "label": {"skos:prefLabel": wording},
        "synonym": {"skos:altLabel": wording},
        "code": {"skos:notation": string("value")},
        "alt_id": {"eg:alternativeId": string("value")},
        "parent": {"skos:broader": iri("value")},
        "replaced_by": {"dct:isReplacedBy": iri("value")},
        "retired": {"owl:deprecated": "true"},
    }
    facts = scanned(tables["facts"])
    return [Block(facts.filter(kind=kind).collect, iri("concept"), own) for kind, own in properties.items()]


def field_iri(name: str) -> str:
    return FIELD_BASE + quote(name, safe="")


def texts_graph(fields: pl.DataFrame) -> list[Block]:
    """`fields` has the columns text (an IRI), id, field and value."""
    words = {"title": "dct:title", "body": "eg:body"}
    blocks = [Block(fields.unique(["text", "id"]), iri("text"), {"a": "eg:Text", "dct:identifier": string("id")})]
    for (name,), rows in fields.group_by("field", maintain_order=True):
        blocks.append(Block(rows, iri("text"), {words.get(name, f"<{field_iri(name)}>"): string("value")}))
    return blocks


def labels_graph(labels: pl.DataFrame) -> list[Block]:
    return [Block(labels, iri("concept"), {"rdfs:label": string("given_label")})]


def _unknown_concepts(rows: LoadTable) -> Block:
    def unknown() -> pl.DataFrame:
        return rows().filter(~pl.col("known")).select("concept").unique()

    return Block(unknown, iri("concept"), {"a": "eg:UnknownConcept"})


def _source_graph(source: Entry, tables: _Tables) -> list[Block]:
    annotations = cache(lambda: tables["annotations"]().with_row_index("number", 1))
    node = pl.format(f"<urn:evalgraph:annotation:{source.path}:{{}}>", "number")
    mention = pl.format(f"<urn:evalgraph:mention:{source.path}:{{}}:{{}}-{{}}>", "number", "start", "end")
    evidence = {"oa:hasTarget": iri("text"), "oa:hasBody": iri("concept"), "eg:score": double("score")}
    evidence |= {"eg:grade": double("grade")} if source.sizes.get("graded") else {}
    evidence |= {"eg:rank": integer("rank")}
    # The other protocols' ranks are written only where they differ, which is seldom.
    for name, fallbacks in RANK_FALLBACKS.items():
        if name != "rank":
            evidence[f"eg:{name}"] = pl.when(pl.col(name) != pl.col(fallbacks[1])).then(integer(name))

    @cache
    def as_written() -> pl.DataFrame:
        rows = mentions(*(tables[name]() for name in ("rows", "texts", "ids")))
        return rows.join(annotations(), on=["text", "concept"])

    def spans() -> pl.DataFrame:
        return as_written().drop_nulls(["start", "end"]).unique(["number", "start", "end"])

    blocks = [
        Block(tables["texts"], f"<{source.iri}>", {"eg:covers": iri("text")}),
        _unknown_concepts(annotations),
        Block(annotations, iri("text"), {"dct:subject": iri("concept")}),
        Block(annotations, node, evidence),
    ]
    if source.sizes["remappedIds"]:
        blocks.append(Block(lambda: as_written().filter(status="remapped"), node, {"eg:writtenAs": string("written")}))
    if source.has_offsets:
        blocks.append(Block(spans, node, {"eg:mention": mention}))
        blocks.append(Block(spans, mention, {"oa:start": integer("start"), "oa:end": integer("end")}))
    return blocks + (_mention_blocks(cache(tables["spans"]), cache(tables["links"])) if "spans" in tables else [])


def _mention_blocks(spans: LoadTable, links: LoadTable) -> list[Block]:
    link = "<" + link_iris() + ">"
    about_link = {
        "eg:onSpan": iri("span"),
        "eg:concept": iri("concept"),
        "eg:linkScore": double("score"),
        "eg:linkRank": pl.when(pl.col("rank") > 1).then(integer("rank")),
        "eg:linkTrecRank": pl.when(pl.col("trecRank") != pl.col("rank")).then(integer("trecRank")),
    }

    def graded() -> pl.DataFrame:
        return links() if "grade" in links().columns else links().clear().with_columns(grade=0.0)

    return [
        Block(spans, iri("text"), {"eg:span": iri("span")}),
        Block(spans, iri("span"), {"eg:spanScore": double("score"), "eg:offsets": string("offsets")}),
        Block(links, iri("text"), {"eg:link": link}),
        Block(links, link, about_link),
        Block(graded, link, {"eg:linkGrade": double("grade")}),
    ]


def _judgements_graph(entry: Entry, tables: _Tables) -> list[Block]:
    node = pl.format(f"<urn:evalgraph:judgement:{entry.path}:{{}}>", "number")
    properties = {"eg:judgedText": iri("text"), "eg:judgedConcept": iri("concept"), "eg:judgement": double("value")}
    judged = tables["judged"]
    return [Block(lambda: judged().with_row_index("number", 1), node, properties), _unknown_concepts(judged)]


def _sample_graph(entry: Entry, tables: _Tables) -> list[Block]:
    how = {"eg:seed": integer("seed"), "eg:drawnUnder": string("protocol"), "eg:poolSize": integer("pool")}
    return [
        Block(tables["draw"], f"<{entry.iri}>", how),
        Block(lambda: tables["pool"]().filter("drawn"), iri("text"), {"eg:drawnForReview": iri("concept")}),
    ]


def of_entry(entry: Entry, tables: _Tables) -> list[Block]:
    makers = {"thesaurus": _thesaurus_graph, "judgements": _judgements_graph, "sample": _sample_graph}
    return makers.get(entry.role, _source_graph)(entry, tables)
