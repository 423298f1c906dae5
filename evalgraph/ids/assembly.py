"""Putting a thesaurus together from the facts of its files."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import plural, shorten, warn
from evalgraph.ids.lookup import Lookup
from evalgraph.ids.namespaces import ncit_code
from evalgraph.ids.numbering import Numbering, without_repeats
from evalgraph.ids.thesaurus import Thesaurus
from evalgraph.rdf.iris import CONCEPT_BASE, NCIT_BASE, OBO_BASE, to_iri
from evalgraph.rdf.namespaces import OWL
from evalgraph.readers.thesaurus.facts import FACTS, Facts, compressed, facts_of, obo_iri

_KIND = pl.col("kind")
_LINKS = ("parent", "replaced_by")
_OF_NO_CONCEPT = ("replaced_by", "prefix", "fold")  # the kinds of fact whose subject may be something else
_THING = [
    *(OWL + "Thing", f"<{OWL}Thing>", "owl:Thing", "owl#Thing"),
    *(obo_iri("owl:Thing", {}), to_iri("owl:Thing", CONCEPT_BASE)),
]


def _outside_iri(written: str, beside: str) -> str | None:
    """Return the IRI for an undeclared link target, in the style of the IRI `beside` that links to it."""
    try:
        if beside.startswith(NCIT_BASE) and (code := ncit_code(written)):
            return to_iri(NCIT_BASE + code, "")
        return obo_iri(written, {}) if beside.startswith(OBO_BASE) else to_iri(written, CONCEPT_BASE)
    except ValueError:
        return None


def _is_stray(facts: pl.DataFrame, column: str, concepts: Numbering, kinds: Sequence[str]) -> pl.Series:
    """Return a mask of the facts of these kinds whose `column` is no declared concept."""
    asked = (facts["kind"].is_in(kinds) & facts[column].is_not_null()).arg_true().to_numpy()
    is_stray = np.zeros(facts.height, bool)
    is_stray[asked] = concepts.of(facts[column][asked]) < 0
    return pl.Series(is_stray)


def _with_linked_iris(facts: pl.DataFrame, concepts: Numbering, lookup: Lookup) -> pl.DataFrame:
    """Turn the ids in `parent` and `replaced_by` facts into the IRIs of the concepts they mean."""
    has_no_subject = _is_stray(facts, "concept", concepts, ["replaced_by"])  # `_assembled` has dropped such parents
    is_loose = _is_stray(facts, "value", concepts, _LINKS) | has_no_subject
    loose = facts.filter(is_loose)
    if loose.is_empty():
        return facts
    # Most are a code exactly as the thesaurus has it, and are done in bulk.
    loose = loose.join(
        lookup.ids.unambiguous.rename({"concept": "target"}), on="value", how="left", maintain_order="left"
    )
    is_plain = loose["target"].is_not_null() & ~has_no_subject.filter(is_loose)
    plain = loose.filter(is_plain).with_columns(value="target").drop("target")

    def targets(written: str, beside: str) -> list[str | None]:
        found = lookup.ids.find(written) or lookup.by_exact_label(written)
        if len(found) == 1:
            return [found[0]]
        parts = written.replace(",", " ").split()
        if len(parts) > 1 and any(map(lookup.ids.find, parts)):
            return [iri for part in parts for iri in targets(part, beside)]
        return [_outside_iri(written, beside)]

    linked = (
        (next(iter(lookup.ids.find(concept)), concept), kind, target, None)
        for concept, kind, written, *_ in loose.filter(~is_plain).iter_rows()
        for target in targets(written, concept)
        if target
    )
    return pl.concat([facts.filter(~is_loose), plain, facts_of(linked)])


def _cleaned(facts: pl.LazyFrame) -> pl.LazyFrame:
    facts = facts.with_columns(pl.col("value").str.strip_chars()).filter(pl.col("value").ne_missing(""))
    # owl:Thing lies above everything, and would make any two concepts relatives.
    is_thing = pl.col("concept").is_in(_THING) | (_KIND.is_in(["parent", "implied"]) & pl.col("value").is_in(_THING))
    return facts.filter(~is_thing.fill_null(False))


def _without_strays(facts: pl.LazyFrame, declared: pl.Series) -> pl.LazyFrame:
    """Drop the facts about undeclared things. As a join, this runs only on the kind of fact that is asked for."""
    is_of_concept = ~_KIND.is_in(_OF_NO_CONCEPT)
    known = facts.filter(is_of_concept).join(declared.to_frame().lazy(), "concept", "semi", maintain_order="left")
    return pl.concat([known, facts.filter(~is_of_concept)])


def _assembled(facts: pl.DataFrame, concepts: Numbering, lookup: Lookup) -> pl.DataFrame:
    is_concept = pl.Series(concepts.of(facts["concept"]) >= 0)
    facts = _with_linked_iris(facts.filter(_KIND.is_in(_OF_NO_CONCEPT) | is_concept), concepts, lookup)
    # A replaced id that is no longer a concept, as STW has them, lives on as its successor's alternative id.
    former = facts.filter(_is_stray(facts, "concept", concepts, ["replaced_by"])).select(
        concept="value", kind=pl.lit("alt_id"), value="concept", language="language"
    )
    facts = pl.concat([facts, former])
    facts = facts.filter(~_is_stray(facts, "concept", concepts, ["replaced_by", "alt_id"]))
    facts = facts.filter(~(_KIND.is_in(_LINKS) & (pl.col("value") == pl.col("concept"))))
    # SKOS allows one preferred label in a language; the others stay findable as synonyms.
    is_first = pl.struct("concept", "language").is_first_distinct()
    further = facts.with_row_index().filter(kind="label").filter(~is_first)["index"]
    facts = facts.with_columns(facts["kind"].clone().scatter(further, "synonym"))
    if (facts["kind"] == "synonym").any():
        labels = facts.filter(kind="label").with_columns(kind=pl.lit("synonym"))
        facts = facts.join(labels, on=list(FACTS), how="anti", nulls_equal=True, maintain_order="left")
    return without_repeats(facts, *FACTS)


def assemble(read: Facts, label: str) -> Thesaurus:
    """Merge and link the facts of one or more files, and drop those about things that are no concept."""
    shares = [_cleaned(share) for share in (read.table.lazy(), *read.shares)]
    declared = pl.concat(share.filter(kind="concept").select("concept").collect() for share in shares).to_series()
    if declared.is_empty():
        raise InputError(f"{label}: it declares no concept (skos:Concept, owl:Class, term or row); check the file.")
    concepts = Numbering(without_repeats(declared.to_frame(), "concept").to_series())
    lookup = Lookup(_without_strays(pl.concat(shares), declared))
    assembled, strays = [], []
    for share in shares:
        facts = _assembled(share.collect(), concepts, lookup)
        strays.append(facts["value"].filter(_is_stray(facts, "value", concepts, ["parent"])))
        assembled.append(compressed(facts) if read.shares else facts.lazy())
    if (outside := pl.concat(strays)).len():
        warn(
            f"{label}: {plural(outside.n_unique(), 'parent')} such as {shorten(outside[0])} "
            "not declared as a concept; such a parent links its children but is not counted."
        )
    return Thesaurus(pl.concat(assembled))
