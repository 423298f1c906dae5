"""`combine`: a vote or a weighted sum of algorithms, as an ordinary algorithm's file."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from evalgraph.errors import InputError
from evalgraph.exchange.sources import as_written
from evalgraph.feedback import listing, note, plural
from evalgraph.ingest.token_alignment import bodies_in
from evalgraph.measures.combining import Picks, most_specific, votes, weighted_sum
from evalgraph.options.declaration import ByName, Option, require_count
from evalgraph.output.files import write_text
from evalgraph.output.kinds import Kind, is_remembered_table, remember_table
from evalgraph.output.tables import format_table
from evalgraph.scoring.cuts import cut
from evalgraph.scoring.scored_study import ScoredStudy
from evalgraph.store.calls import failed_texts
from evalgraph.store.catalog import SOURCE_ROLES, Entry
from evalgraph.store.protection import refuse_overwriting
from evalgraph.store.study import Study

_COMBINED = Kind("a combined algorithm", (".tsv", ".csv"), is_remembered_table)
_CONCEPT_LIST = Kind("a list of concepts", (".txt", ".tsv", ".csv"), is_remembered_table)


def weights_of(given: object) -> dict[str, float]:
    weights = Option("", name="weight", kind=float, by_name=True).checked([] if given is None else given)
    assert isinstance(weights, ByName)
    if weights.general is not None:
        raise InputError("--weight needs to know whose it is; write NAME=W.")
    return dict(weights.named)


def _members(scored: ScoredStudy, names: Sequence[str]) -> list[list[Entry]]:
    """Return each algorithm's repeats."""
    members = [[one for one in scored.algorithms if one.is_called(name)] for name in names]
    for name, own in zip(names, members, strict=True):
        if not own:
            raise InputError(f"{name!r} names no algorithm; the choices are {listing(scored.repeats, 30)}.")
    runs = [one.name for own in members for one in own]
    if twice := [name for name in runs if runs.count(name) > 1]:
        raise InputError(f"{twice[0]} is named twice, and can count only once; for more, give it a --weight.")
    return members


def _check(names: Sequence[str], vote: int | None, weights: Mapping[str, float], least_score: float | None) -> None:
    if (vote is None) == (not weights):
        raise InputError("Give either --vote K, or --weight NAME=W for each algorithm.")
    require_count("vote", vote)
    if vote and least_score is not None:
        raise InputError("--least-score is for a weighted sum; in a vote, --vote says how many are needed.")
    if vote and vote > len(names):
        raise InputError(f"--vote {vote} needs as many algorithms, and there are {len(names)}; give fewer votes.")
    if least_score is not None and not math.isfinite(least_score):
        raise InputError(f"--least-score cannot be {least_score}: give a finite number.")
    if weights and (strays := {*names} ^ {*weights}):
        raise InputError(f"{min(strays)} has a --weight or is named, but not both; weights alone are enough.")
    if light := [name for name, weight in weights.items() if weight <= 0]:
        raise InputError(f"The weight of {light[0]} must be above 0; to leave it out, give it none.")


def _places(scored: ScoredStudy, sources: list[Entry], rows: list[pl.DataFrame]) -> pl.DataFrame:
    """Number the texts or spans that the rows are on. A span has its offsets."""
    place = scored.level.place_columns
    places = pl.concat(one.select(place) for one in rows).unique().sort(place).with_row_index("place")
    return scored.places.with_offsets(places, sources)


def _words(study: Study, rows: pl.DataFrame) -> list[pl.Series]:
    """Return a column of each mention's words if the study has token files, since only those show that offsets fit."""
    with_tokens = [one for one in study.catalog.of(*SOURCE_ROLES) if one.has_tokens]
    if "start" not in rows.columns or not (bodies := bodies_in(study, with_tokens)):
        return []
    spans = rows.select("id", "start", "end").iter_rows()
    words = [None if start is None or text not in bodies else bodies[text][start:end] for text, start, end in spans]
    return [pl.Series("mention", words, pl.String)]


def _table(scored: ScoredStudy, sources: list[Entry], places: pl.DataFrame, picks: Picks) -> pl.DataFrame:
    """A text that keeps no concept has an empty row, so that it still counts as covered."""
    written = as_written(scored.stored, scored.concepts.described["iri"].gather(picks.concept))
    found = places[picks.place].with_columns(concept=written, score=pl.Series(picks.score, dtype=pl.Float64))
    texts = pl.concat(scored.study.table(one, "texts") for one in sources).unique(
        "text", keep="first", maintain_order=True
    )
    failed = failed_texts(scored.stored, sources if scored.protocol.failed == "ignore" else ())
    rows = texts.filter(~pl.col("text").is_in(failed.implode())).join(
        found, on="text", how="left", maintain_order="left_right"
    )
    offsets = (name for name in ("start", "end", "fragments") if name in rows.columns and rows[name].count())
    # Beside offsets, a column `text` that holds phrases could be the mentions' words.
    name = "text_id" if "start" in rows.columns and rows["id"].str.contains(r"\s").any() else "text"
    return rows.select(pl.col("id").alias(name), "concept", "score", *offsets, *_words(scored.stored, rows))


def combined(
    scored: ScoredStudy,
    names: Sequence[str],
    vote: int | None,
    weights: Mapping[str, float],
    least_score: float | None,
    specific: bool,
) -> pl.DataFrame:
    """Combine the predictions that count on every text that the algorithms cover, with gold or without."""
    names = names or list(weights or scored.repeats)
    _check(names, vote, weights, least_score)
    if why := scored.why_not_combined:
        raise InputError(why)
    members = _members(scored, names)
    sources = [one for own in members for one in own]
    rows = {one.name: cut(scored.study, one, scored.setup, scored.concepts) for one in sources}
    if weights and sources[1:] and (negative := [name for name, own in rows.items() if (own["score"] < 0).any()]):
        raise InputError(f"{negative[0]} has scores below 0, which would count less than no pick at all; use --vote.")
    places = _places(scored, sources, list(rows.values()))

    def picks_of(source: Entry) -> Picks:
        own = (
            rows[source.name]
            .join(places, on=scored.level.place_columns, maintain_order="left")
            .sort("place", maintain_order=True)
        )
        return Picks(own["place"].to_numpy(), scored.concepts.numbers(own["concept"]), own["score"].to_numpy())

    each = [list(map(picks_of, own)) for own in members]
    picks = weighted_sum(each, [weights[name] for name in names]) if weights else votes(each)
    if (least := vote or least_score) is not None:
        picks = picks.of_rows(picks.score >= least)
    if specific:
        scored.level.require("--specific", "concepts")
        if (hierarchy := scored.concepts.hierarchy) is None:
            raise InputError("--specific needs a hierarchy; add a thesaurus whose concepts have parents.")
        picks = most_specific(picks, hierarchy)
    if scored.places.ignores_spans_of(sources):
        note("This combines each text's concepts. To combine mentions and keep their spans, give --level mention.")
    return _table(scored, sources, places, picks)


def write_combined(scored: ScoredStudy, rows: pl.DataFrame, path: Path, force: bool) -> None:
    _COMBINED.require_suffix(path)
    refuse_overwriting(path, _COMBINED, force, scored.stored, scored.protocol.inputs)
    write_text(path, format_table(rows, path.suffix.lower().lstrip(".")))
    remember_table(path)
    picks, texts = plural(rows["score"].count(), "prediction"), plural(rows.to_series().n_unique(), "text")
    note(f"Wrote {path}, with {picks} on {texts}.")


def write_concept_list(scored: ScoredStudy, iris: pl.Series, path: Path, force: bool) -> None:
    """Write a concept on each line, as --exclude reads it."""
    _CONCEPT_LIST.require_suffix(path)
    if iris.is_empty():
        raise InputError("No concept is nearly always wrong, so there is no list to write.")
    refuse_overwriting(path, _CONCEPT_LIST, force, scored.stored)
    write_text(path, format_table(as_written(scored.stored, iris).to_frame("concept"), "tsv").partition("\n")[2])
    remember_table(path)
    note(f"Wrote {path}, with {plural(iris.len(), 'concept')}.")
