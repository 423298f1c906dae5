"""The shape of each graph. docs/graphs.md describes the same for users."""

from collections.abc import Callable, Iterator
from functools import partial
from urllib.parse import quote

import polars as pl

from evalgraph.store.catalog import Entry
from evalgraph.store.interface import Detail, Part
from evalgraph.store.spans import link_iris
from evalgraph.store.tables import RANK_FALLBACKS, mentions, with_all_columns
from evalgraph.store.turtle import Term, document, double, integer, iri, statements, string

FIELD_BASE = "urn:evalgraph:field:"
# Loading holds a part's quads in memory several times over, so large graphs go in pieces.
_ROWS_PER_PART = 100_000


def _parts(
    detail: Detail, rows: pl.DataFrame, turtle: Callable[[pl.DataFrame], bytes], weight: int = 1
) -> Iterator[Part]:
    for piece in rows.iter_slices(_ROWS_PER_PART // weight):
        yield Part(detail, partial(turtle, piece))


def _concepts(facts: pl.DataFrame) -> bytes:
    return document(statements(facts, iri("concept"), {"a": "skos:Concept"}))


def _descriptions(facts: pl.DataFrame) -> bytes:
    wording = string("value") + ("@" + pl.col("language")).fill_null("")
    values = {
        "label": ("skos:prefLabel", wording),
        "synonym": ("skos:altLabel", wording),
        "code": ("skos:notation", string("value")),
        "alt_id": ("eg:alternativeId", string("value")),
        "parent": ("skos:broader", iri("value")),
        "replaced_by": ("dct:isReplacedBy", iri("value")),
        "retired": ("owl:deprecated", pl.lit("true")),
    }
    properties = {name: pl.when(kind=kind).then(value) for kind, (name, value) in values.items()}
    return document(statements(facts, iri("concept"), {**properties}))


def thesaurus_graph(facts: pl.DataFrame) -> list[Part]:
    return [
        *_parts(Detail.REST, facts.filter(kind="concept"), _concepts),
        *_parts(Detail.HIERARCHY, facts.filter(kind="parent"), _descriptions),
        *_parts(Detail.REST, facts.filter(~pl.col("kind").is_in(["concept", "parent"])), _descriptions),
    ]


def field_iri(name: str) -> str:
    return FIELD_BASE + quote(name, safe="")


def texts_graph(fields: pl.DataFrame) -> list[Part]:
    """`fields` has the columns text (an IRI), id, field and value."""
    properties = {"title": "dct:title", "body": "eg:body"}

    def turtle(piece: pl.DataFrame) -> bytes:
        return document(
            statements(piece.unique("text"), iri("text"), {"a": "eg:Text", "dct:identifier": string("id")}),
            *(
                statements(
                    rows,
                    iri("text"),
                    {properties.get(name, f"<{field_iri(name)}>"): string("value")},
                )
                for (name,), rows in piece.group_by("field")
            ),
        )

    are_words = pl.col("field").is_in(list(properties))
    return [
        *_parts(Detail.REST, fields.filter(are_words), turtle),
        *_parts(Detail.GROUPS, fields.filter(~are_words), turtle),
    ]


def source_graph(source: Entry, tables: dict[str, pl.DataFrame]) -> list[Part]:
    annotations = tables["annotations"].with_row_index("number", 1)
    node = pl.format(f"<urn:evalgraph:annotation:{source.path}:{{}}>", "number")

    def coverage() -> bytes:
        unknown = annotations.filter(~pl.col("known")).unique("concept")
        return document(
            statements(tables["texts"], f"<{source.iri}>", {"eg:covers": iri("text")}),
            statements(unknown, iri("concept"), {"a": "eg:UnknownConcept"}),
        )

    def decisions(piece: pl.DataFrame) -> bytes:
        # With one statement for each text, the store loads a quarter faster.
        listed = piece.group_by("text", maintain_order=True).agg("concept")
        return document(
            statements(listed, iri("text"), {"dct:subject": "<" + pl.col("concept").list.join(">,<") + ">"})
        )

    def evidence(piece: pl.DataFrame) -> bytes:
        # The other protocols' ranks are written only where they differ, which is seldom.
        ranks = {
            f"eg:{name}": pl.when(pl.col(name) != pl.col(fallbacks[1])).then(integer(name))
            for name, fallbacks in RANK_FALLBACKS.items()
            if name != "rank"
        }
        properties = {"oa:hasTarget": iri("text"), "oa:hasBody": iri("concept"), "eg:score": double("score")}
        properties |= {"eg:grade": double("grade")} if "grade" in piece.columns else {}
        return document(statements(piece, node, {**properties, "eg:rank": integer("rank"), **ranks}))

    def wording() -> bytes:
        rows = mentions(with_all_columns(tables["rows"]), tables["texts"], tables["ids"]).join(
            annotations, on=["text", "concept"]
        )
        spans = rows.drop_nulls(["start", "end"]).unique(["number", "start", "end"])
        span = pl.format(f"<urn:evalgraph:mention:{source.path}:{{}}:{{}}-{{}}>", "number", "start", "end")
        return document(
            statements(rows.filter(status="remapped"), node, {"eg:writtenAs": string("written")}),
            statements(spans, node, {"eg:mention": span}),
            statements(spans, span, {"oa:start": integer("start"), "oa:end": integer("end")}),
        )

    parts = [
        Part(Detail.COVERAGE, coverage),
        *_parts(Detail.DECISIONS if source.role == "expert" else Detail.PREDICTIONS, annotations, decisions),
        *_parts(Detail.EVIDENCE, annotations, evidence, weight=10),  # small enough to share out among the cores
    ]
    if source.sizes["remappedIds"] or tables["rows"]["start"].count():
        parts.append(Part(Detail.REST, wording))
    return parts + (_mention_parts(tables["spans"], tables["links"]) if "spans" in tables else [])


def _mention_parts(spans: pl.DataFrame, links: pl.DataFrame) -> list[Part]:
    link = "<" + link_iris() + ">"
    evidence = {
        "eg:linkScore": double("score"),
        "eg:linkRank": pl.when(pl.col("rank") > 1).then(integer("rank")),
        "eg:linkTrecRank": pl.when(pl.col("trecRank") != pl.col("rank")).then(integer("trecRank")),
        **({"eg:linkGrade": double("grade")} if "grade" in links.columns else {}),
    }
    kinds: list[tuple[Detail, pl.DataFrame, pl.Expr, dict[str, Term]]] = [
        (Detail.SPANS, spans, iri("text"), {"eg:span": iri("span")}),
        (Detail.LINKS, links, iri("text"), {"eg:link": link}),
        (Detail.LINK_ENDS, links, link, {"eg:onSpan": iri("span"), "eg:concept": iri("concept")}),
        (Detail.MENTION_EVIDENCE, links, link, {**evidence}),
        (Detail.MENTION_EVIDENCE, spans, iri("span"), {"eg:spanScore": double("score")}),
        (Detail.REST, spans, iri("span"), {"eg:offsets": string("offsets")}),
    ]

    def turtle(subject: pl.Expr, properties: dict[str, Term], piece: pl.DataFrame) -> bytes:
        return document(statements(piece, subject, properties))

    return [part for detail, rows, *terms in kinds for part in _parts(detail, rows, partial(turtle, *terms), weight=2)]  # type: ignore[arg-type]


def judgements_graph(entry: Entry, judged: pl.DataFrame) -> list[Part]:
    node = pl.format(f"<urn:evalgraph:judgement:{entry.path}:{{}}>", "number")
    properties = {"eg:judgedText": iri("text"), "eg:judgedConcept": iri("concept"), "eg:judgement": double("value")}

    def turtle(piece: pl.DataFrame) -> bytes:
        unknown = piece.filter(~pl.col("known")).unique("concept")
        return document(
            statements(piece, node, {**properties}), statements(unknown, iri("concept"), {"a": "eg:UnknownConcept"})
        )

    return list(_parts(Detail.COVERAGE, judged.with_row_index("number", 1), turtle, weight=3))


def sample_graph(entry: Entry, pool: pl.DataFrame, draw: pl.DataFrame) -> list[Part]:
    how = {"eg:seed": integer("seed"), "eg:drawnUnder": string("protocol"), "eg:poolSize": integer("pool")}

    def turtle() -> bytes:
        drawn = statements(pool.filter("drawn"), iri("text"), {"eg:drawnForReview": iri("concept")})
        return document(statements(draw, f"<{entry.iri}>", {**how}), drawn)

    return [Part(Detail.REST, turtle)]
