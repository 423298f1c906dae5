"""Files for the values that a protocol was given in Python, so that a command can name them."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress

import polars as pl

from evalgraph.output.files import write_text
from evalgraph.output.kinds import cache_folder
from evalgraph.output.tables import format_table
from evalgraph.protocol import Argument
from evalgraph.scoring.scored_study import ScoredStudy
from evalgraph.store.turtle import iri


def _table(scored: ScoredStudy, option: str) -> pl.DataFrame:
    """Return the option's values as they were understood, in a form that is read back to the same."""
    files, weights = scored.setup.files, scored.weights
    rows: pl.DataFrame = getattr(files if hasattr(files, option) else weights, option)
    if option == "training":  # Only the number of texts matters, so their ids need not be written down.
        rows = rows.select(text_id=pl.format("t{}", pl.col("text").rank("dense")), concept="concept")
    elif option == "information":  # Of two ids for one concept, the later gives the weight.
        rows = rows.drop_nulls().unique("concept", keep="last", maintain_order=True)
    return rows.with_columns(iri(name).alias(name) for name in ("concept", "target") if name in rows.columns)


def _saved(scored: ScoredStudy, argument: Argument) -> Argument:
    content, folder = format_table(_table(scored, argument.option), "tsv"), cache_folder() / "given"
    path = folder / f"{argument.option}-{hashlib.sha256(content.encode()).hexdigest()[:12]}.tsv"
    with suppress(OSError):  # Writing the file then fails too, and names the cause.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_text(path, content)
    return argument._replace(words=(argument.words[0], str(path)))


def with_files(scored: ScoredStudy, arguments: Sequence[Argument]) -> list[Argument]:
    """Return the arguments with a file for each that has none."""
    return [_saved(scored, one) if one.stands_for_data else one for one in arguments]
