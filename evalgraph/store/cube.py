"""Saved results as RDF Data Cube observations, with PROV-O links to their sources and protocol."""

import json
from collections.abc import Iterator
from urllib.parse import quote

import polars as pl
from pyoxigraph import Literal

from evalgraph.protocol import Protocol
from evalgraph.store.results import COUNT_COLUMNS
from evalgraph.store.turtle import document, double, integer, iri, statements, string


def _provenance(node: str, rows: pl.DataFrame) -> Iterator[str]:
    yield f"<{node}> a eg:Evaluation, prov:Activity ; eg:protocol <{node}:protocol> ."
    yield f"<{node}:protocol> a eg:Protocol, prov:Plan ."
    options = {option.spelling: option for option in Protocol.declared()}
    for spelling, value in json.loads(rows["protocol"][0]).items():
        option = options[spelling]
        has_names = option.by_name and "=" in value
        literal = Literal(option.kind(value) if option.kind in (int, float, bool) and not has_names else value)
        yield f"<{node}:protocol> eg:{option.rdf_property}{'ByName' * has_names} {literal} ."
    used = {entry for entries in rows.unique("algorithm")["used"].to_list() for entry in entries}
    yield from (f"<{node}> prov:used <{entry}> ." for entry in sorted(used))
    yield f"<{node}> prov:used <{node}:protocol> ."


def _dataset(
    node: str, name: str, rows: pl.DataFrame, components: dict[str, tuple[str, pl.Expr]]
) -> Iterator[pl.Series]:
    """`components` gives each property's role in the cube and its value. Dimensions identify an observation."""
    if rows.is_empty():
        return
    dataset = f"{node}:{name}"
    lines = [
        f"<{dataset}> a qb:DataSet, prov:Entity ; qb:structure <{dataset}:structure> ; prov:wasGeneratedBy <{node}> .",
        f"<{dataset}:structure> a qb:DataStructureDefinition .",
    ]
    for property_name, (role, _) in components.items():
        component = f"<{dataset}:structure:{property_name}>"
        lines.append(f"<{dataset}:structure> qb:component {component} . {component} qb:{role} eg:{property_name} .")
    yield pl.Series(lines)
    dimensions = [column for column, (role, _) in components.items() if role == "dimension"]
    keys = [
        ":".join(quote(part.removeprefix("urn:evalgraph:"), safe=":") for part in key)
        for key in rows[dimensions].rows()
    ]
    properties = {f"eg:{property_name}": value for property_name, (_, value) in components.items()}
    yield statements(
        rows.with_columns(observation=dataset + ":" + pl.Series(keys)),
        iri("observation"),
        {"a": "qb:Observation", "qb:dataSet": f"<{dataset}>", "prov:wasDerivedFrom": iri("algorithm"), **properties},
    )


def turtle(results: pl.DataFrame) -> bytes:
    blocks = []
    algorithm = {"algorithm": ("dimension", iri("algorithm"))}
    for (evaluation,), rows in results.group_by("evaluation", maintain_order=True):
        node = f"urn:evalgraph:evaluation:{evaluation}"
        blocks.append(pl.Series(_provenance(node, rows)))
        figures = {
            **{name: ("dimension", string(name)) for name in ("measure", "average")},
            "value": ("measure", double("value")),
            "support": ("attribute", integer("support")),
        }
        blocks += _dataset(node, "figures", rows.drop_nulls("value"), algorithm | figures)
        counted = rows.drop_nulls("tp")
        counts = {name: ("measure", integer(name)) for name in COUNT_COLUMNS if counted[name].count()}
        blocks += _dataset(node, "counts", counted.filter(pl.col("text").is_null()), algorithm | counts)
        by_text = algorithm | {"text": ("dimension", iri("text"))} | counts
        blocks += _dataset(node, "counts-by-text", counted.drop_nulls("text"), by_text)
    return document(*blocks)
