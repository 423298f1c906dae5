"""`review`: the sheet for a judge, as a workbook or as delimited text."""

from pathlib import Path

import polars as pl

from evalgraph.analysis.review import NOUNS, pool_of, sheet_of
from evalgraph.errors import InputError
from evalgraph.feedback import note, plural, quietly, shorten
from evalgraph.ingest.planner import apply
from evalgraph.ingest.request import Request
from evalgraph.options.declaration import require_choice
from evalgraph.options.reading import ReadingOptions
from evalgraph.output.files import write_text
from evalgraph.output.kinds import Kind
from evalgraph.output.tables import format_table
from evalgraph.output.workbooks import NOT_IN_XML, Workbook
from evalgraph.readers.files import files_in
from evalgraph.readers.judgements import WORDS, WORKSHEET
from evalgraph.readers.tables.files import read_grid, sheet_names
from evalgraph.scoring.scored_study import ScoredStudy
from evalgraph.store.interface import Backend
from evalgraph.store.protection import refuse_overwriting

MAX_ROWS = 1_048_575  # below the header of a worksheet
_WIDTHS = {"text": 14, "concept": 18, "judgement": 12, "label": 30, "parents": 28, "title": 36, "passage": 90}
_PROMPT = "Does the concept apply to the text? yes, no, partly, or a number from 0 to 1. Empty is not judged."


def _write_workbook(rows: pl.DataFrame, path: Path) -> None:
    from openpyxl.worksheet.datavalidation import DataValidation

    for ids in (rows["text"], rows["concept"]):
        if (odd := ids.str.contains(NOT_IN_XML)).any():
            raise InputError(f"A workbook cannot hold the id {shorten(ids.filter(odd)[0])}; write a .csv sheet.")
    # The validation rejects nothing, so that a judge can also type a number.
    choices = DataValidation("list", f'"{",".join(WORDS)}"', allow_blank=True, showInputMessage=True, prompt=_PROMPT)
    choices.add(f"C2:C{rows.height + 1}")
    workbook = Workbook()
    workbook.add(WORKSHEET, rows, _WIDTHS, choices)
    workbook.save(path)


def _has_only_its_own_columns(path: Path) -> bool:
    """Return whether the file has only the sheet's own columns and one worksheet. More would be a judge's notes."""
    (file,), options = files_in(path), ReadingOptions()
    with quietly():
        return len(sheet_names(file, options)) < 2 and read_grid(file, options).row(0) == list(_WIDTHS)


_SHEET = Kind("a sheet for a judge", (".xlsx", ".csv", ".tsv"), _has_only_its_own_columns)


def write_sheet(
    backend: Backend,
    scored: ScoredStudy,
    path: Path,
    outcomes: tuple[str, ...],
    sample: int | None,
    seed: int,
    force: bool,
) -> Path:
    for outcome in outcomes:
        require_choice("outcome", outcome, NOUNS)
    outcomes = tuple(one for one in NOUNS if one in (outcomes or ("fp",)))
    _SHEET.require_suffix(path)
    refuse_overwriting(path, _SHEET, force, scored.study, scored.protocol.inputs)
    style = path.suffix.lower().lstrip(".")
    pool = pool_of(scored, outcomes, sample, seed)
    if (size := int(pool["drawn"].sum())) > MAX_ROWS and style == "xlsx":
        raise InputError(f"{size:,} rows are more than a workbook holds; give --sample.")
    rows = sheet_of(scored, pool.filter("drawn"), seed)
    with backend.transaction():
        if sample:
            flags = [*scored.protocol.flags(), *(f"--outcome {one}" for one in outcomes if "fn" in outcomes)]
            draw = pl.DataFrame({"seed": [seed], "pool": pool.height, "protocol": " ".join(flags)})
            apply(backend, Request(sample={"pool": pool, "draw": draw}))
        if style == "xlsx":
            _write_workbook(rows, path)
        else:  # The byte-order mark is how Excel tells UTF-8.
            text = format_table(rows, style)
            write_text(path, "\ufeff" * (not text.isascii()) + text)
    noun = {"fp": "false alarm", "fn": "gold concept"}.get("".join(outcomes), "row")
    note(f"Wrote {path}, with {f'{size:,} of ' * (size < pool.height)}{plural(pool.height, f'unjudged {noun}')}.")
    return path
