"""The table that every thesaurus reader yields: one fact about one concept in each row."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl

from evalgraph.rdf.iris import CONCEPT_BASE, OBO_BASE, is_iri, to_iri
from evalgraph.reading import Reading

# `kind` is one of:
#   concept              the concept exists
#   label, synonym       `value` in `language`; of several labels in a language the first is preferred
#   code, alt_id         another way to write it; an id that it took over
#   parent, replaced_by  another concept, by its IRI or any id that the thesaurus knows
#   retired              it is no longer to be used
#   prefix               `concept` is a namespace, and `value` the prefix that the file gives it
FACTS = pl.Schema({"concept": pl.String, "kind": pl.String, "value": pl.String, "language": pl.String})

Fact = tuple[str, str, str | None, str | None]


@dataclass(frozen=True)
class Facts:
    table: pl.DataFrame  # FACTS
    reading: Reading = field(default_factory=lambda: Reading(""))  # where the format leaves something to decide


def facts_of(rows: Iterable[Fact]) -> pl.DataFrame:
    return pl.DataFrame(list(zip(*rows, strict=True)), schema=FACTS, orient="col")


def obo_iri(identifier: str, idspaces: dict[str, str]) -> str:
    """The IRI that the OBO format gives an id such as `HP:0000118`."""
    prefix, colon, local = identifier.partition(":")
    if is_iri(identifier) or not colon:
        return to_iri(identifier, CONCEPT_BASE)
    return to_iri(f"<{idspaces.get(prefix, f'{OBO_BASE}{prefix}_')}{local}>", CONCEPT_BASE)
