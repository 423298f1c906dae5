"""The `counts` table."""

from dataclasses import replace

import polars as pl

from evalgraph.analysis.breakdowns import groups
from evalgraph.errors import InputError, StoreError
from evalgraph.options.declaration import require_choice
from evalgraph.scoring.scored_study import ScoredStudy
from evalgraph.store.results import COUNT_COLUMNS

COUNT_KEYS = ("algorithm", "text", "concept")


def _require_key(scored: ScoredStudy, by: str) -> None:
    require_choice("by", by, COUNT_KEYS)
    if by == "concept":
        scored.level.require("--by concept", "concepts")


def counts(scored: ScoredStudy, by: str, baselines: bool, breakdown: str | None) -> pl.DataFrame:
    _require_key(scored, by)
    if breakdown:
        if by != "algorithm":
            raise InputError(f"--breakdown gives counts by algorithm and group; leave out --by {by}.")
        parts = [
            scored.arrays.count_table(name, group.part_of(run), by).with_columns(group=pl.lit(group.name))
            for group in groups(scored, breakdown)
            for name, run in scored.runs(baselines).items()
        ]
        columns = {"algorithm": pl.String, **dict.fromkeys(COUNT_COLUMNS, pl.Int64), "group": pl.String}
        return pl.concat([pl.DataFrame(schema=columns), *parts])  # there may be no concept to group
    rows = scored.counts.by(by)
    tallied = (scored.arrays.count_table(name, replace(run, counted=None), by) for name, run in scored.runs().items())
    if not rows.equals(pl.concat(tallied)):
        raise StoreError(f"The store's counts by {by} disagree with the kept rows, so its engine miscounts.")
    if baselines:
        rows = pl.concat([rows, *(scored.arrays.count_table(name, run, by) for name, run in scored.baselines.items())])
    if by == "text":
        return rows.with_columns(text=scored.texts.ids.gather(scored.texts.numbers(rows["text"])))
    if by == "concept":
        described = scored.concepts.described[scored.concepts.numbers(rows["concept"])]
        return rows.with_columns(described["concept"], described["code"], described["label"])
    return rows


def counts_query(scored: ScoredStudy, by: str) -> str:
    _require_key(scored, by)
    if why := scored.why_no_query(by):
        raise InputError(f"There is no query to show: {why}")
    _ = scored.algorithms
    return scored.queries.printed(by)
