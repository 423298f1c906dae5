"""One source in the shapes that other annotation tools read. Each also says which texts it covers."""

import json
from collections.abc import Iterator
from typing import Any

import polars as pl

from evalgraph.errors import InputError
from evalgraph.ids.resolve import resolve_written
from evalgraph.ingest.mentions import mention_tables
from evalgraph.rdf.iris import shown_concepts
from evalgraph.rdf.namespaces import EG
from evalgraph.store.catalog import Entry
from evalgraph.store.study import Study
from evalgraph.store.tables import mentions
from evalgraph.store.turtle import Term, document, double, integer, iri, statements, string

WEB_ANNOTATION_CONTEXT = "http://www.w3.org/ns/anno.jsonld"
_NIL = "http://aksw.org/notInWiki/NIL"  # NIF corpora write "no concept" in this namespace.
_FRAGMENTS = pl.Schema(
    {"text": str, "concept": str, "start": int, "end": int, "fragments": str, "type": str, "own_score": float}
)


def _fragments_of(study: Study, source: Entry) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return two tables with a row per fragment: the links to concepts, and the answers that name none."""
    spans, links = study.table(source, "spans"), study.table(source, "links")
    rows, texts, ids = (study.table(source, name) for name in ("rows", "texts", "ids"))
    markers = mention_tables(rows, texts, ids.filter(status="nil").with_columns(concept=pl.lit(_NIL)))["links"]
    # Beside a span's concepts, NIL is one more answer, and a row without any may hold the span's highest score.
    answers = pl.concat([links, markers.join(links, on="span", how="semi")], how="diagonal")
    bare = spans.join(answers, on=["span", "score"], how="anti", nulls_equal=True).select("span", "score")
    linked = pl.concat([answers, bare], how="diagonal").select("span", "concept", own_score="score")
    offsets, ends = pl.col("offsets"), pl.col("fragment").str.split("-").cast(pl.List(pl.Int64))
    rows = (
        spans.join(linked, on="span", maintain_order="left_right")
        .with_columns(fragment=offsets.str.split(";"), fragments=pl.when(offsets.str.contains(";")).then(offsets))
        .explode("fragment", empty_as_null=False, keep_nulls=False)
        .with_columns(start=ends.list.first(), end=ends.list.last())
        .select(*_FRAGMENTS)
    )
    is_linked = (pl.col("concept") != _NIL).fill_null(False)
    return rows.filter(is_linked), rows.filter(~is_linked)


def _with_scores_off_spans(rows: pl.DataFrame) -> pl.DataFrame:
    """Add a row without a span for each annotation whose score is not the highest of its mentions' scores."""
    lost = rows.filter(pl.col("score").ne_missing(pl.col("own_score").max().over("number"))).unique("number")
    spanless = lost.drop("start", "end", "fragments", "type").with_columns(own_score="score")
    return pl.concat([rows, spanless], how="diagonal").sort("number", maintain_order=True)


def _target(text: str, fragment: dict[str, Any], score: float | None) -> dict[str, Any]:
    """Return a Web Annotation target for a fragment. It states its own score only if that differs from `score`."""
    selector = {"type": "TextPositionSelector", "start": fragment["start"], "end": fragment["end"]}
    further = {
        "eg:offsets": fragment["fragments"],
        "eg:spanScore": None if fragment["own_score"] == score else fragment["own_score"],
    }
    stated = {key: value for key, value in further.items() if value is not None}
    return {"type": "SpecificResource", "source": text, "selector": selector, **stated}


def as_written(study: Study, iris: pl.Series) -> pl.Series:
    """Return the concepts for a table. An id that would be read back as something else, such as several, is an IRI."""
    concepts = pl.DataFrame({"iri": iris, "concept": shown_concepts(iris)})
    read_back = resolve_written(study.thesaurus, concepts["concept"].unique(), "The table")
    read_back = read_back.filter(pl.col("cell").is_unique(), pl.col("cell") == pl.col("written"))
    is_safe = pl.col("iri").is_in(read_back["concept"].implode()) & pl.col("iri").str.contains("^(?i)(https?|urn):")
    return concepts.select(pl.when(is_safe).then("concept").otherwise(iri("iri"))).to_series()


class SourceExport:
    def __init__(self, study: Study, source: Entry) -> None:
        self._study, self._source = study, source
        tables = {name: study.table(source, name) for name in ("rows", "texts", "ids", "annotations")}
        self._texts = tables["texts"].unique("text", keep="first", maintain_order=True)
        self._annotations = tables["annotations"].with_row_index("number", 1)
        self._has_scores_by_span = bool(source.sizes.get("spans"))
        if self._has_scores_by_span:
            spans, self._unlinked = _fragments_of(study, source)
        else:
            spans = mentions(tables["rows"], tables["texts"], tables["ids"]).select("text", "concept", "start", "end")
            spans = pl.concat([_FRAGMENTS.to_frame(), spans.drop_nulls().unique(maintain_order=True)], how="diagonal")
            self._unlinked = _FRAGMENTS.to_frame()
        # A row for each fragment, or one for an annotation without any.
        self._mentions = self._annotations.join(spans, on=["text", "concept"], how="left", maintain_order="left_right")
        own_score = (
            pl.when(pl.col("start").is_not_null() & self._has_scores_by_span).then("own_score").otherwise("score")
        )
        self._mentions = self._mentions.with_columns(own_score=own_score)
        if self._has_scores_by_span:
            self._mentions = _with_scores_off_spans(self._mentions)
        self._empty_texts = self._texts.join(self._annotations, on="text", how="anti", maintain_order="left")

    def table(self) -> pl.DataFrame:
        every = pl.concat([self._mentions, self._unlinked], how="diagonal")
        rows = self._texts.join(every, on="text", how="left", maintain_order="left_right")
        concepts = rows["concept"].drop_nulls().unique()
        written = self._study.describe(concepts).select("iri", "label", written=as_written(self._study, concepts))
        table = rows.join(written, left_on="concept", right_on="iri", how="left", maintain_order="left").select(
            pl.col("id").alias("text"),
            pl.col("written").alias("concept"),
            pl.col("own_score").alias("score"),
            "label",
            "start",
            "end",
            "fragments",
            "type",
            *{"grade"} & {*every.columns},
        )
        return table.select(name for name in table.columns if name == "concept" or table[name].count())

    def subjects(self) -> bytes:
        return document(
            statements(self._texts, f"<{self._source.iri}>", {"eg:covers": iri("text")}),
            statements(self._annotations, iri("text"), {"dct:subject": iri("concept")}),
        )

    def _web_annotations(self) -> Iterator[dict[str, Any]]:
        source = self._source
        # An expert may be a person, a group or a model, so only an algorithm gets a type.
        agent = {"id": source.iri, "name": source.name} | ({"type": "Software"} if source.role == "algorithm" else {})
        base = f"urn:evalgraph:annotation:{source.path}:"
        shared = {"type": "Annotation", "motivation": "tagging", "creator": agent}
        grouped = self._mentions.group_by("number", "text", "concept", "score", "rank", maintain_order=True)
        details = pl.struct("start", "end", "fragments", "own_score").filter(pl.col("start").is_not_null())
        for number, text, concept, score, rank, fragments in grouped.agg(details).iter_rows():
            spans = [_target(text, fragment, score) for fragment in fragments]
            scored = {} if score is None else {"eg:score": score}
            target = spans[0] if len(spans) == 1 else spans or text
            yield {"id": f"{base}{number}", **shared, "body": concept, "target": target, **scored, "eg:rank": rank}
        for number, text in enumerate(self._empty_texts["text"], 1):
            yield {"id": f"{base}none-{number}", **shared, "target": text}
        for number, fragment in enumerate(self._unlinked.iter_rows(named=True), 1):
            body = {"body": fragment["concept"]} if fragment["concept"] else {}
            target = _target(fragment["text"], fragment, None)
            yield {"id": f"{base}unlinked-{number}", **shared, **body, "target": target}

    def web_annotation_json(self) -> bytes:
        """A collection with one page, in the compact form that tools without a JSON-LD processor expect."""
        items = list(self._web_annotations())
        collection = {
            "@context": [WEB_ANNOTATION_CONTEXT, {"eg": EG}],
            "id": f"urn:evalgraph:collection:{self._source.path}",
            "type": "AnnotationCollection",
            "label": self._source.name,
            "total": len(items),
            "first": {
                "id": f"urn:evalgraph:page:{self._source.path}",
                "type": "AnnotationPage",
                "startIndex": 0,
                "items": [],
            },
        }
        opening = json.dumps(collection, ensure_ascii=False).removesuffix("]}}")
        return (
            opening + "\n" + ",\n".join(json.dumps(item, ensure_ascii=False) for item in items) + "\n]}}\n"
        ).encode()

    def web_annotation_turtle(self) -> bytes:
        source = self._source
        base = f"<urn:evalgraph:annotation:{source.path}:"
        shared = {"a": "oa:Annotation", "oa:motivatedBy": "oa:tagging", "dct:creator": f"<{source.iri}>"}
        node = pl.format(base + "{}>", "number")
        span = pl.format(
            "[ a oa:SpecificResource ; oa:hasSource <{}> ; oa:hasSelector [ a oa:TextPositionSelector ; "
            'oa:start "{}"^^xsd:nonNegativeInteger ; oa:end "{}"^^xsd:nonNegativeInteger ]{}{} ]',
            *("text", "start", "end"),
            (" ; eg:offsets " + string("fragments")).fill_null(""),
            pl.when(pl.col("own_score").ne_missing(pl.col("score")))
            .then(" ; eg:spanScore " + double("own_score"))
            .fill_null(""),
        )
        evidence = {"oa:hasBody": iri("concept"), "eg:score": double("score"), "eg:rank": integer("rank")}
        targets = self._mentions.filter(pl.col("start").is_not_null() | (pl.len().over("number") == 1))
        unlinked = self._unlinked.with_row_index("number", 1).with_columns(score=None)
        empty = self._empty_texts.with_row_index("number", 1)
        return document(
            statements(self._annotations, node, {**shared, **evidence}),
            statements(targets, node, {"oa:hasTarget": pl.coalesce(span, iri("text"))}),
            statements(
                unlinked,
                pl.format(base + "unlinked-{}>", "number"),
                {**shared, "oa:hasBody": iri("concept"), "oa:hasTarget": span},
            ),
            statements(empty, pl.format(base + "none-{}>", "number"), {**shared, "oa:hasTarget": iri("text")}),
        )

    def nif(self) -> bytes:
        """NIF 2.1. A concept without a span annotates its text's whole context."""
        every = pl.concat([self._mentions, self._unlinked], how="diagonal")
        if not every["start"].count():
            raise InputError(
                f"{self._source.name} has no character spans, which NIF is about; use --as web-annotation."
            )
        bodies = self._study.text_fields.filter(field="body").select("text", body="value")
        last_ends = every.group_by("text").agg(last_end=pl.col("end").max())
        stem = pl.col("text") + pl.when(pl.col("text").str.contains("#")).then(pl.lit("&")).otherwise(pl.lit("#"))
        contexts = (
            self._texts.join(bodies, on="text", how="left", maintain_order="left")
            .join(last_ends, on="text", how="left", maintain_order="left")
            .with_columns(length=pl.coalesce(pl.col("body").str.len_chars(), "last_end", 0))
            .with_columns(stem=stem + "offset_", context=pl.format("{}offset_0_{}", stem, "length"))
        )
        rows = (
            every.with_row_index("row", 1)
            .join(contexts, on="text", maintain_order="left")
            .with_columns(
                phrase=pl.format("{}{}_{}", "stem", "start", "end").fill_null(pl.col("context")),
                anchor=pl.col("body").str.slice(pl.col("start"), pl.col("end") - pl.col("start")),
            )
        )

        def offset(column: str) -> pl.Expr:
            return pl.format('"{}"^^xsd:nonNegativeInteger', column)

        whole: dict[str, Term] = {
            "nif:beginIndex": '"0"^^xsd:nonNegativeInteger',
            "nif:endIndex": offset("length"),
            "nif:isString": string("body"),
        }
        part = {"nif:beginIndex": offset("start"), "nif:endIndex": offset("end"), "nif:anchorOf": string("anchor")}
        link = {
            "itsrdf:taIdentRef": iri("concept"),
            "itsrdf:taConfidence": double("own_score"),
            "eg:rank": integer("rank"),
            "eg:offsets": string("fragments"),
        }
        # Several concepts on one span need a node each, to keep their scores apart.
        shares_span = pl.col("phrase").is_duplicated() | pl.col("start").is_null()
        is_further = pl.col("number").is_null() | pl.col("fragments").is_not_null()
        units = rows.filter(shares_span).with_columns(
            unit=pl.format(
                "{}_unit_{}",
                "phrase",
                pl.when(is_further).then(pl.format("r{}", "row")).otherwise(pl.col("number").cast(pl.String)),
            )
        )
        return document(
            statements(contexts, iri("context"), {"a": "nif:Context, nif:OffsetBasedString", **whole}),
            statements(
                rows.drop_nulls("start"),
                iri("phrase"),
                {"a": "nif:Phrase, nif:OffsetBasedString", "nif:referenceContext": iri("context"), **part},
            ),
            statements(rows.filter(~shares_span), iri("phrase"), {**link}),
            statements(units, iri("phrase"), {"nif:annotationUnit": iri("unit")}),
            statements(units, iri("unit"), {"a": "nif:AnnotationUnit", **link}),
        )
