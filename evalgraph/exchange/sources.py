"""One source in the shapes that other annotation tools read. Each also says which texts it covers."""

import json
from collections.abc import Iterator
from typing import Any

import polars as pl

from evalgraph.errors import InputError
from evalgraph.ids.resolve import resolve_written
from evalgraph.rdf.namespaces import EG
from evalgraph.store.catalog import Entry
from evalgraph.store.study import Study
from evalgraph.store.tables import mentions
from evalgraph.store.turtle import Term, document, double, integer, iri, statements, string

WEB_ANNOTATION_CONTEXT = "http://www.w3.org/ns/anno.jsonld"


class SourceExport:
    def __init__(self, study: Study, source: Entry) -> None:
        self._study, self._source = study, source
        tables = {name: study.table(source, name) for name in ("rows", "texts", "ids", "annotations")}
        self._texts = tables["texts"].unique("text", keep="first", maintain_order=True)
        self._annotations = tables["annotations"].with_row_index("number", 1)
        spans = mentions(tables["rows"], tables["texts"], tables["ids"]).select("text", "concept", "start", "end")
        # A row for each span, or one for an annotation without any.
        self._mentions = self._annotations.join(
            spans.drop_nulls().unique(maintain_order=True),
            on=["text", "concept"],
            how="left",
            maintain_order="left_right",
        )
        self._empty_texts = self._texts.join(self._annotations, on="text", how="anti", maintain_order="left")

    def table(self) -> pl.DataFrame:
        rows = self._texts.join(self._mentions, on="text", how="left", maintain_order="left_right")
        concepts = self._study.describe(rows["concept"].drop_nulls().unique())
        # An id that would be read back as something else, such as several ids, is given as its IRI.
        read_back = resolve_written(self._study.thesaurus, concepts["concept"], self._source.name)
        read_back = read_back.filter(pl.col("cell").is_unique())
        safe = pl.col("iri").is_in(read_back.filter(pl.col("cell") == pl.col("written"))["concept"].implode())
        plain = pl.col("iri").str.contains("^(?i)(https?|urn):")
        written = concepts.select("iri", "label", written=pl.when(safe & plain).then("concept").otherwise(iri("iri")))
        table = rows.join(written, left_on="concept", right_on="iri", how="left", maintain_order="left").select(
            pl.col("id").alias("text"), pl.col("written").alias("concept"), "score", "label", "start", "end"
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
        for number, text, concept, score, rank, starts, ends in grouped.agg(
            pl.col("start", "end").drop_nulls()
        ).iter_rows():
            spans = [
                {
                    "type": "SpecificResource",
                    "source": text,
                    "selector": {"type": "TextPositionSelector", "start": start, "end": end},
                }
                for start, end in zip(starts, ends, strict=True)
            ]
            scored = {} if score is None else {"eg:score": score}
            target = spans[0] if len(spans) == 1 else spans or text
            yield {"id": f"{base}{number}", **shared, "body": concept, "target": target, **scored, "eg:rank": rank}
        for number, text in enumerate(self._empty_texts["text"], 1):
            yield {"id": f"{base}none-{number}", **shared, "target": text}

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
            'oa:start "{}"^^xsd:nonNegativeInteger ; oa:end "{}"^^xsd:nonNegativeInteger ] ]',
            *("text", "start", "end"),
        )
        evidence = {"oa:hasBody": iri("concept"), "eg:score": double("score"), "eg:rank": integer("rank")}
        empty = self._empty_texts.with_row_index("number", 1)
        return document(
            statements(self._annotations, node, {**shared, **evidence}),
            statements(self._mentions, node, {"oa:hasTarget": pl.coalesce(span, iri("text"))}),
            statements(empty, pl.format(base + "none-{}>", "number"), {**shared, "oa:hasTarget": iri("text")}),
        )

    def nif(self) -> bytes:
        """NIF 2.1. A concept without a span annotates its text's whole context."""
        if not self._mentions["start"].count():
            raise InputError(
                f"{self._source.name} has no character spans, which NIF is about; use --as web-annotation."
            )
        bodies = self._study.text_fields.filter(field="body").select("text", body="value")
        last_ends = self._mentions.group_by("text").agg(last_end=pl.col("end").max())
        stem = pl.col("text") + pl.when(pl.col("text").str.contains("#")).then(pl.lit("&")).otherwise(pl.lit("#"))
        contexts = (
            self._texts.join(bodies, on="text", how="left", maintain_order="left")
            .join(last_ends, on="text", how="left", maintain_order="left")
            .with_columns(length=pl.coalesce(pl.col("body").str.len_chars(), "last_end", 0))
            .with_columns(stem=stem + "offset_", context=pl.format("{}offset_0_{}", stem, "length"))
        )
        rows = self._mentions.join(contexts, on="text", maintain_order="left").with_columns(
            phrase=pl.format("{}{}_{}", "stem", "start", "end").fill_null(pl.col("context")),
            anchor=pl.col("body").str.slice(pl.col("start"), pl.col("end") - pl.col("start")),
        )

        def offset(column: str) -> pl.Expr:
            return pl.format('"{}"^^xsd:nonNegativeInteger', column)

        whole: dict[str, Term] = {
            "nif:beginIndex": '"0"^^xsd:nonNegativeInteger',
            "nif:endIndex": offset("length"),
            "nif:isString": string("body"),
        }
        part = {"nif:beginIndex": offset("start"), "nif:endIndex": offset("end"), "nif:anchorOf": string("anchor")}
        link = {"itsrdf:taIdentRef": iri("concept"), "itsrdf:taConfidence": double("score"), "eg:rank": integer("rank")}
        # Several concepts on one span need a node each, to keep their scores apart.
        shares_span = pl.col("phrase").is_duplicated() | pl.col("start").is_null()
        units = rows.filter(shares_span).with_columns(unit=pl.format("{}_unit_{}", "phrase", "number"))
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
