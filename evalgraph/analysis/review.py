"""Build the sheet that `review` gives a judge. It lists each row once, and does not say whose choice it was."""

from collections.abc import Collection

import numpy as np
import polars as pl

from evalgraph.errors import InputError
from evalgraph.rdf.iris import shown_concepts
from evalgraph.scoring.concepts import Concepts
from evalgraph.scoring.judged_gold import PAIR
from evalgraph.scoring.judging import false_alarms
from evalgraph.scoring.roll_up import roll_up_of
from evalgraph.scoring.scored_study import ScoredStudy
from evalgraph.store.catalog import SOURCE_ROLES
from evalgraph.store.tables import mentions

NOUNS = {"fp": "false alarm", "fn": "gold concept that no algorithm finds"}
_PASSAGE = 1_500  # characters
_LEAD_IN = 400


def _missed_by_all(scored: ScoredStudy) -> pl.DataFrame:
    gold, is_missed = scored.gold, np.logical_and.reduce([run.missed for run in scored.runs().values()])
    pairs = pl.DataFrame(
        [scored.texts.iris.gather(gold.text[is_missed]), scored.concepts.iris.gather(gold.concept[is_missed])]
    )
    return pairs.join(scored.study.judged, on=PAIR, how="anti")


def _as_chosen(scored: ScoredStudy, rolled: pl.DataFrame) -> pl.DataFrame:
    """Return the unjudged choices that these rolled-up rows stand for. Judgements of those hold under any protocol."""
    study, listed = scored.stored, scored.setup.files.roll_up
    chosen = pl.concat(study.table(one, "annotations").select(PAIR) for one in study.catalog.of(*SOURCE_ROLES))
    rows = roll_up_of(study, scored.protocol, listed, chosen["concept"]).of_rows(chosen.unique())
    rows = rows.join(rolled, left_on=["text", "target"], right_on=PAIR, how="semi")
    return rows.join(study.judged, on=PAIR, how="anti").select(PAIR)


def pool_of(scored: ScoredStudy, outcomes: Collection[str], sample: int | None, seed: int) -> pl.DataFrame:
    """Return the unjudged rows. `drawn` marks the sample, and `id` and `cell` are the ids for the sheet.

    Every row has the same chance, so the false alarms that are drawn are a random sample of all false alarms.
    """
    scored.level.require("A review", "sets")
    if (is_rolled_up := scored.protocol.roll_up is not None) and sample:
        raise InputError("A --sample is of the concepts as they were chosen, which --roll-up replaces; leave one out.")
    alarms = (false_alarms(scored.arrays, run) for run in scored.runs().values() if "fp" in outcomes)
    parts = [rows.filter(pl.col("value").is_null()).select(PAIR) for rows in alarms]
    pool = pl.concat([*parts, *([_missed_by_all(scored)] if "fn" in outcomes else [])])
    pool = (_as_chosen(scored, pool) if is_rolled_up else pool).unique().sort(PAIR)
    if pool.is_empty():
        raise InputError(f"No {' or '.join(NOUNS[outcome] for outcome in outcomes)} is left to judge.")
    return pool.with_columns(
        drawn=np.random.default_rng(seed).permutation(pool.height) < (sample or pool.height),
        id=scored.texts.ids.gather(scored.texts.numbers(pool["text"])),
        cell=shown_concepts(pool["concept"]),
    )


def _starts(scored: ScoredStudy) -> pl.DataFrame:
    """Return the earliest offset at which any source found each concept in each text."""
    study, parts = scored.stored, [pl.DataFrame(schema={"text": str, "concept": str, "start": pl.Int64})]
    for source in scored.setup.sources:
        spanned = study.table(source, "rows").drop_nulls("start")
        parts.append(
            mentions(spanned, study.table(source, "texts"), study.table(source, "ids")).select(parts[0].columns)
        )
    return pl.concat(parts).group_by(PAIR).min()


def _passage(body: str | None, start: int | None, label: str | None) -> str | None:
    """Return a short text whole, and of a long one the part around the mention, the label, or else the start."""
    if body is None or len(body) <= _PASSAGE:
        return body
    place = start if start is not None else body.lower().find(label.lower()) if label else 0
    first = max(0, min(place - _LEAD_IN, len(body) - _PASSAGE))
    return "…" * (first > 0) + body[first : first + _PASSAGE] + "…" * (first + _PASSAGE < len(body))


def _parents(scored: ScoredStudy, concepts: pl.Series) -> pl.DataFrame:
    links = Concepts(scored.stored, scored.protocol).links.filter(pl.col("concept").is_in(concepts.implode()))
    names = scored.stored.describe(links["value"]).select(pl.coalesce("label", "code")).to_series()
    return links.with_columns(parents=names).group_by("concept").agg(pl.col("parents").sort().str.join("; "))


def sheet_of(scored: ScoredStudy, pairs: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Return the sheet's rows, grouped by text. Texts are shuffled, so that half a sheet is a fair sample."""
    study, number = scored.stored, scored.texts.numbers(pairs["text"])
    place = np.random.default_rng([seed, 1]).permutation(len(scored.texts))[number]
    rows = pairs.with_columns(place=place, label=study.describe(pairs["concept"])["label"])
    rows = rows.join(_starts(scored), on=PAIR, how="left").join(
        _parents(scored, pairs["concept"]), on="concept", how="left"
    )
    rows = rows.sort("place", "concept")
    titles, bodies = (
        dict(study.text_fields.filter(field=field).select("text", "value").iter_rows()) for field in ("title", "body")
    )
    passages = [
        _passage(bodies.get(text), start, label)
        for text, start, label in rows.select("text", "start", "label").iter_rows()
    ]
    return rows.select(
        text="id",
        concept="cell",
        judgement=pl.lit(None, pl.String),
        label="label",
        parents="parents",
        title=pl.Series([titles.get(text) for text in rows["text"]], dtype=pl.String).str.head(_PASSAGE),
        passage=pl.Series(passages, dtype=pl.String),
    )
