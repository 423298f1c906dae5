"""Build the sheet that `review` gives a judge. It lists each false alarm once, without naming its algorithm."""

import numpy as np
import polars as pl

from evalgraph.errors import InputError
from evalgraph.rdf.iris import shown_concepts
from evalgraph.scoring.judged_gold import PAIR
from evalgraph.scoring.judging import false_alarms
from evalgraph.scoring.scored_study import ScoredStudy
from evalgraph.store.tables import mentions

_PASSAGE = 1_500  # characters
_LEAD_IN = 400


def pool_of(scored: ScoredStudy, sample: int | None, seed: int) -> pl.DataFrame:
    """Return the unjudged false alarms. `drawn` marks the sample, and `id` and `cell` are the ids for the sheet."""
    scored.level.require("A review", "sets")
    alarms = (false_alarms(scored.arrays, run) for run in scored.runs().values())
    pool = pl.concat(rows.filter(pl.col("value").is_null()).select(PAIR) for rows in alarms).unique().sort(PAIR)
    if pool.is_empty():
        raise InputError("No false alarm is left to judge.")
    return pool.with_columns(
        drawn=np.random.default_rng(seed).permutation(pool.height) < (sample or pool.height),
        id=scored.texts.ids.gather(scored.texts.numbers(pool["text"])),
        cell=shown_concepts(pool["concept"]),
    )


def _starts(scored: ScoredStudy) -> pl.DataFrame:
    """Return the earliest offset at which any algorithm found each concept in each text."""
    study, parts = scored.study, [pl.DataFrame(schema={"text": str, "concept": str, "start": pl.Int64})]
    for source in scored.algorithms:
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
    links = scored.concepts.links.filter(pl.col("concept").is_in(concepts.implode()))
    names = scored.study.describe(links["value"]).select(pl.coalesce("label", "code")).to_series()
    return links.with_columns(parents=names).group_by("concept").agg(pl.col("parents").sort().str.join("; "))


def sheet_of(scored: ScoredStudy, pairs: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Return the sheet's rows, grouped by text. Texts are shuffled, so that half a sheet is a fair sample."""
    study, number = scored.study, scored.texts.numbers(pairs["text"])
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
