"""Noticing answers in words that are read without --prose, and would lose the concepts that they name."""

import polars as pl

from evalgraph.ids.resolve import Resolver

# One word, a code, a prefixed id or an IRI is no prose, whatever labels it holds. `Lung:0.9` is a label with a score.
_WORD_OR_CODE = r"^[A-Za-z0-9]([[:word:].|+-]*[A-Za-z0-9])?$"
_PREFIXED_ID = r"^<?[A-Za-z][\w.-]*:([^\s0.]|0[^\s.])(\S*[\w)>/=])?$"
_SUBDIVIDED_HEADING = r"^\w+( \w+){0,2}( -- \w+([ -]\w+){0,2})+$"
_MAY_HAVE_LABEL = r"[)\]|]$| [!–-] "


def _holding_terms(ids: pl.DataFrame, resolver: Resolver) -> list[str]:
    is_one_name = pl.col("written").str.contains(f"{_WORD_OR_CODE}|{_PREFIXED_ID}")
    unknown = ids.filter(status="unknown").filter(~is_one_name)["written"].unique(maintain_order=True)
    if unknown.is_empty():
        return []
    answers = resolver.in_prose(unknown)["cell"].unique(maintain_order=True)
    # A library's heading such as `mythology -- antiquity` is one concept. Many of them may be a model's way of listing.
    are_few = 10 * answers.len() < ids.height
    return answers.filter(~(answers.str.contains(_SUBDIVIDED_HEADING) & are_few)).to_list()


def _holding_further_ids(ids: pl.DataFrame, resolver: Resolver) -> list[str]:
    """Return cells such as `lung (K30) and liver (K31)`, which are read as one id with a long label."""
    labelled = ids.filter(pl.col("cell") != pl.col("written")).filter(pl.col("cell").str.contains(_MAY_HAVE_LABEL))
    found = []
    for cell, concepts in labelled.group_by("cell", maintain_order=True).agg("concept").iter_rows():
        if (both := resolver.label_in(cell)) is None or resolver.ids_in(cell).issubset(concepts):
            continue
        # A real label may hold what looks like an id, as `Fracture of T12 vertebra` does.
        if not resolver.named_by(both[0]):
            found.append(cell)
    return found


def wordy_answers(ids: pl.DataFrame, resolver: Resolver) -> list[str]:
    """Return the answers in an IDS table in which --prose would find more of the thesaurus's concepts."""
    if (ids["status"] == "known").all() and ids["cell"].equals(ids["written"]):
        return []
    return _holding_terms(ids, resolver) + _holding_further_ids(ids, resolver)
