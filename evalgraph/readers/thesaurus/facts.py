"""The table that every thesaurus reader yields: one fact about one concept in each row."""

import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import polars as pl

from evalgraph.rdf.iris import CONCEPT_BASE, OBO_BASE, is_iri, to_iri
from evalgraph.readers.rows import storable
from evalgraph.reading import Reading

# `kind` is one of:
#   concept              the concept exists
#   label, synonym       `value` in `language`; of several labels in a language the first is preferred
#   code, alt_id         another way to write it; an id that it took over
#   parent, replaced_by  another concept, by its IRI or any id that the thesaurus knows
#   implied              this `parent` comes from a definition or --parent-relation, not from a plain is-a link
#   part_of, namespace   as an OBO ontology states them. With `implied`, they give the hierarchy that CAFA scores by.
#   unread               `value` might be a name or an id of it, and stands in the table's column `language`
#   retired              it is no longer to be used
#   prefix               `concept` is a namespace, and `value` the prefix that the file gives it
#   fold                 `concept` is a namespace, and `value` what makes no difference in its codes, as for --fold
FACTS = pl.Schema({"concept": pl.String, "kind": pl.String, "value": pl.String, "language": pl.String})

Fact = tuple[str, str, str | None, str | None]


@dataclass(frozen=True)
class Facts:
    table: pl.DataFrame  # FACTS
    reading: Reading = field(default_factory=lambda: Reading(""))  # the choices that the reader made, if any
    relations: dict[str, set[str]] = field(default_factory=dict)  # what --parent-relation can name, with the spellings
    # Further facts, compressed, of a thesaurus that is too large to hold at once. No fact is in two shares, and all
    # names of a concept are in the same one.
    shares: tuple[pl.LazyFrame, ...] = ()


def compressed(rows: pl.DataFrame) -> pl.LazyFrame:
    """Hold the rows as Parquet, which takes a tenth of the memory."""
    rows.write_parquet(buffer := io.BytesIO(), compression_level=1, statistics=False)
    return pl.scan_parquet(buffer.getvalue())


def combined(parts: list[Facts]) -> Facts:
    versions = dict.fromkeys(part.reading.version for part in parts if part.reading.version)
    return Facts(
        pl.concat(part.table for part in parts),
        replace(parts[0].reading, version=", ".join(versions)[:200] or None),
        {name: spelt for part in parts for name, spelt in part.relations.items()},
        tuple(share for part in parts for share in part.shares),
    )


def with_version(version: str | None) -> Reading:
    return Reading("", version=version and storable(version))


def facts_of(rows: Iterable[Fact]) -> pl.DataFrame:
    return pl.DataFrame(list(zip(*rows, strict=True)), schema=FACTS, orient="col")


def obo_iri(identifier: str, idspaces: dict[str, str]) -> str:
    """The IRI that the OBO format gives an id such as `HP:0000118`."""
    prefix, colon, local = identifier.partition(":")
    if is_iri(identifier) or not colon:
        return to_iri(identifier, CONCEPT_BASE)
    return to_iri(f"<{idspaces.get(prefix, f'{OBO_BASE}{prefix}_')}{local}>", CONCEPT_BASE)


def obo_codes(facts: pl.DataFrame) -> pl.DataFrame:
    """The code, such as `HP:0000118`, of each concept whose IRI is the OBO Foundry's."""
    pattern = "^" + re.escape(OBO_BASE) + r"([A-Za-z][A-Za-z0-9]*)_([^/#]+)$"
    return facts.filter(pl.col("concept").str.contains(pattern), kind="concept").with_columns(
        kind=pl.lit("code"), value=pl.col("concept").str.replace(pattern, "${1}:${2}")
    )
