"""The `diff` tables: what changed between two algorithms, in the measures and error by error."""

from collections.abc import Sequence

import polars as pl

from evalgraph.analysis.frames import chosen_measures, table
from evalgraph.analysis.metrics import warn_if_no_interval
from evalgraph.errors import InputError, RegressionError
from evalgraph.feedback import listing, note
from evalgraph.levels import Feature
from evalgraph.measures.arrays import Run
from evalgraph.measures.repeats import Repeated, resampled, tested
from evalgraph.options.declaration import require_choice
from evalgraph.output.tables import readable
from evalgraph.scoring.scored_study import ScoredStudy

# Each view, with what it needs of the level.
VIEWS: dict[str, tuple[Feature, ...]] = {"measures": (), "texts": (), "concepts": ("concepts",), "list": ()}
_USUAL_MEASURES = ("f1", "precision", "recall")


def _runs_of(scored: ScoredStudy, name: str) -> list[Run]:
    """Return the runs of all of an algorithm's repeats, or the one repeat that the name picks."""
    if found := [source.name for source in scored.algorithms if source.is_called(name)]:
        return [scored.runs()[own] for own in found]
    raise InputError(
        f"{name!r} names no algorithm of this evaluation; the choices are {listing(scored.repeats, 30)}. "
        "A file gets a name with `evalgraph add algorithm FILE --name NAME`."
    )


def _measures(
    scored: ScoredStudy, old: list[Run], new: list[Run], spellings: Sequence[str], average: str | None, seed: int
) -> pl.DataFrame:
    rows, texts = [], scored.gold.text_count
    for measure in chosen_measures(scored, spellings or _USUAL_MEASURES, average):
        warn_if_no_interval(measure, texts)
        figures = [Repeated.of(map(measure.of, runs)) for runs in (old, new)]
        *found, _ = tested(figures, resampled(figures, texts, seed), [[(1, 0)]], texts, seed)[0]
        rows.append((measure.name, *(figure.value for figure in figures), *found, measure.average))
    figures_of = dict.fromkeys(("old", "new", "difference", "low", "high", "p"), float)
    return table(rows, measure=str, **figures_of, average=str)


def _error_shares(runs: list[Run], name: str) -> pl.DataFrame:
    """Each error, with the share of the repeats that make it."""
    parts = []
    for run in runs:
        for outcome, side, wrong in (("fp", run, run.alarm), ("fn", run.gold, run.missed)):
            rows = pl.DataFrame({key: getattr(side, key)[wrong] for key in run.gold.matching.level.item_columns})
            parts.append(rows.cast(pl.Int64).with_columns(outcome=pl.lit(outcome)))
    return pl.concat(parts).group_by(pl.all()).agg((pl.len() / len(runs)).alias(name))


def _changes(scored: ScoredStudy, old: list[Run], new: list[Run]) -> pl.DataFrame:
    before, after = _error_shares(old, "old"), _error_shares(new, "new")
    keys = before.columns[:-1]
    gain = pl.col("old") - pl.col("new")
    rows = before.join(after, on=keys, how="full", coalesce=True).fill_null(0).filter(gain != 0).sort(keys)
    rows = rows.select(*keys, mended=gain.clip(lower_bound=0), broken=(-gain).clip(lower_bound=0))
    return rows if max(len(old), len(new)) > 1 else rows.cast({"mended": pl.Int64, "broken": pl.Int64})


def _listed(scored: ScoredStudy, rows: pl.DataFrame, show: str) -> pl.DataFrame:
    scored.level.require(f"--show {show}", *VIEWS[show])
    if show == "list":
        rows = scored.places.with_words(rows, scored.arrays.mentions)
    else:
        key, net = show.removesuffix("s"), pl.col("mended") - pl.col("broken")
        rows = rows.group_by(key).agg(pl.col("mended", "broken").sum()).with_columns(net=net).sort(-net.round(9), key)
    about: list[pl.Series] = []
    if "text" in rows.columns:
        about.append(scored.texts.ids.gather(rows["text"]).alias("text"))
    if "concept" in rows.columns:
        about += scored.concepts.described.select(pl.col("concept", "label").gather(rows["concept"])).get_columns()
    return rows.select(*about, "^(words|offsets)$", "^(outcome|mended|broken|net)$")


def _refuse_regression(scored: ScoredStudy, rows: pl.DataFrame, least: float) -> None:
    for name, difference, average in rows.select("measure", "difference", "average").iter_rows():
        (measure,) = chosen_measures(scored, [name], average)
        if difference is None:
            raise InputError(f"--fail-below cannot be checked, since {name} is undefined; choose another --measure.")
        # Rounding keeps a difference of exactly D from failing in its last bit.
        if round(measure.sign * difference - least, 12) < 0:
            sense = ", in which lower is better, improves" if measure.sign < 0 else " changes"
            raise RegressionError(f"{name}{sense} by {readable(measure.sign * difference)}, which is below {least:g}.")


def diff(
    scored: ScoredStudy,
    names: tuple[str, str],
    spellings: Sequence[str],
    show: str,
    average: str | None,
    seed: int,
    fail_below: float | None,
) -> pl.DataFrame:
    require_choice("show", show, VIEWS)
    old, new = (_runs_of(scored, name) for name in names)
    if show != "measures" and fail_below is None and (spellings or average):
        raise InputError(f"--show {show} lists errors, whatever the measure; leave out --measure and --average.")
    if not set(names).isdisjoint(scored.coverage.thin) and show == "measures":
        note(scored.coverage.in_words)
    if fail_below is not None:
        _refuse_regression(scored, _measures(scored, old, new, spellings or ["f1"], average, seed), fail_below)
    if show == "measures":
        return _measures(scored, old, new, spellings, average, seed)
    return _listed(scored, _changes(scored, old, new), show)
