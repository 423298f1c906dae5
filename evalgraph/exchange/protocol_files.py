"""Files for what a command could not otherwise name: values from Python, and a study file with `run`'s flags in it."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from evalgraph.errors import NoFileError
from evalgraph.output.files import write_text
from evalgraph.output.kinds import cache_folder
from evalgraph.output.tables import format_table
from evalgraph.protocol import Argument
from evalgraph.scoring.scored_study import ScoredStudy
from evalgraph.store.turtle import iri


def _folder() -> Path:
    return cache_folder() / "given"


def _table(scored: ScoredStudy, option: str) -> pl.DataFrame:
    """Return the option's values as they were understood, in a form that is read back to the same."""
    files, weights = scored.setup.files, scored.weights
    rows: pl.DataFrame = getattr(files if hasattr(files, option) else weights, option)
    if option == "training":  # Only the number of texts matters, so their ids need not be written down.
        rows = rows.select(text_id=pl.format("t{}", pl.col("text").rank("dense")), concept="concept")
    elif option == "information":  # Of two ids for one concept, the later gives the weight.
        rows = rows.drop_nulls().unique("concept", keep="last", maintain_order=True)
    return rows.with_columns(iri(name).alias(name) for name in ("concept", "target") if name in rows.columns)


def _saved(argument: Argument, name: str, content: str) -> Argument:
    path = _folder() / name.format(hashlib.sha256(content.encode()).hexdigest()[:12])
    with suppress(OSError):  # Writing the file then fails too, and names the cause.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_text(path, content)
    return argument._replace(words=(argument.words[0], str(path)))


def with_files(scored: ScoredStudy, arguments: Sequence[Argument]) -> list[Argument] | None:
    """Return the arguments with a file for each that has none, or None if some input of the study is in no file."""
    try:
        studies = {one: one.text_in(_folder() / "study.toml") for one in arguments if one.text_in}
    except NoFileError:
        return None

    def with_file(one: Argument) -> Argument:
        if one.stands_for_data:
            return _saved(one, one.option + "-{}.tsv", format_table(_table(scored, one.option), "tsv"))
        return _saved(one, "study-{}.toml", studies[one]) if one in studies else one

    return list(map(with_file, arguments))
