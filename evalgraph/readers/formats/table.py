"""Annotations in a table: a row per text and concept, or numbered columns of concepts."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import polars as pl

from evalgraph.feedback import note, shorten
from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.formats.declaration import Format, Input
from evalgraph.readers.formats.table_doubts import doubt_columns, doubt_scores, is_fractions, is_verdict
from evalgraph.readers.rows import TEXT_FIELDS, Annotations, complete
from evalgraph.readers.tables.files import read_grid
from evalgraph.readers.tables.grid import Grid
from evalgraph.readers.tables.header import (
    CONCEPT_NAMES,
    PREDICTION_NAMES,
    TEXT_NAMES,
    Table,
    below_header,
    find_header,
    first_full_row,
    fold,
    looks_like_names,
    read_ids,
    without_remarks,
)
from evalgraph.readers.tables.numbers import as_numbers, read_numbers

SCORE_NAMES = [
    *("score", "confidence", "probability", "prob", "conf", "similarity", "weight", "relevance"),
    *("scores", "confidencescore", "similarityscore", "proba", "certainty", "likelihood"),
]
SOURCE_NAMES = {
    "expert": ["expert", "annotator", "indexer", "rater", "curator", "algorithm"],
    "algorithm": ["algorithm", "system", "expert"],
}
_LABEL_NAMES = ["labeltext", "preflabel", "conceptlabel", "conceptname", "label", "term"]
_NUMBERED = re.compile(r"(top|rank|pred|prediction|)([a-z]*?)(\d+)([a-z]*)")
_NAME_THEM = "name them with --text-column and --concept-column"


@dataclass(frozen=True)
class _Pick:
    """The columns of one concept in a row."""

    concept: str
    score: str | None


def _numbered_columns(names: list[str]) -> list[_Pick]:
    """`top1_match, top1_score, top2_match …` or `concept_1, concept_2 …`, in the order of their numbers."""
    groups: dict[int, dict[str, str]] = {}
    for position, name in enumerate(names):
        if match := _NUMBERED.fullmatch(name):
            prefix, before, number, after = match.groups()
            kind = before + after or ("match" if prefix else "")
            groups.setdefault(int(number), {})[kind] = str(position)
    picks = []
    for _, group in sorted(groups.items()):
        concept = next((group[name] for name in CONCEPT_NAMES if name in group), None)
        if concept is not None:
            picks.append(_Pick(concept, next((group[name] for name in SCORE_NAMES if name in group), None)))
    return picks


def is_header(options: ReadingOptions) -> Callable[[list[str]], bool]:
    def wanted(choice: str | None, usual: list[str]) -> set[str]:
        return {fold(choice)} if choice and not choice.isdecimal() else set(usual)

    texts, concepts = wanted(options.text_column, TEXT_NAMES), wanted(options.concept_column, CONCEPT_NAMES)

    def fits(names: list[str]) -> bool:
        if texts.isdisjoint(names):
            return False
        known = [name for name in names if name in texts | concepts]
        return (len(known) > 1 and not concepts.isdisjoint(names)) or len(_numbered_columns(names)) > 1

    return fits


def _without_known_header(grid: Grid, options: ReadingOptions) -> Table:
    """No row has the usual names. The first full row is data, or a header that options must explain."""
    first = first_full_row(grid)
    names = {fold(cell) for cell in grid.row(first)}
    chosen = [choice for choice in (options.text_column, options.concept_column) if choice]
    has_usual_name = not names.isdisjoint([*TEXT_NAMES, *SCORE_NAMES, "concept", "conceptid"])
    if has_usual_name or looks_like_names(grid.cells[first:]) or not all(map(str.isdecimal, chosen)):
        return below_header(grid, first)
    if grid.width < 2:
        raise grid.error(
            f"{shorten(grid.row(0)[0] or '')} is a single column, but a text and a concept are needed; "
            "separate them with tabs, commas or semicolons, or name the format with --input-format.",
            grid.cells["line"][0],
        )
    return Table(grid, [], grid.cells)


def _headless_columns(table: Table, options: ReadingOptions) -> tuple[str, _Pick]:
    text = table.chosen(options.text_column or "1", "--text-column")
    concept = table.chosen(options.concept_column or "2", "--concept-column")
    if options.score_column:
        return text, _Pick(concept, table.chosen(options.score_column, "--score-column"))
    others = [name for name in table.rows.columns[1:] if name not in (text, concept) and table.rows[name].count()]
    if not others:
        return text, _Pick(concept, None)
    if others == ["2"] and 2 * as_numbers(table.rows["2"]).count() >= table.rows["2"].count():
        return text, _Pick(concept, "2")
    if options.text_column and options.concept_column:
        return text, _Pick(concept, None)
    raise table.grid.error(
        "it has no header, and more columns than text, concept and score; add a header, "
        "or give the columns' numbers with --text-column, --concept-column and --score-column.",
        table.rows.filter(pl.col(others[-1]).is_not_null())["line"][0],
    )


def _predicted_column(table: Table, text: str | None) -> str | None:
    """An algorithm's table may hold the truth beside its own picks, which must not be taken for them."""
    column = table.find(PREDICTION_NAMES, [text])
    if column is None or is_verdict(table.rows[column]) or is_fractions(table.rows[column]):
        return None
    if other := table.find(CONCEPT_NAMES, [text, column]):
        note(f"{table.grid.label}: concepts are read from {table.name(column)!r}, not from {table.name(other)!r}.")
    return column


def _named_columns(table: Table, options: ReadingOptions, role: str) -> tuple[str, list[_Pick]]:
    text = table.chosen(options.text_column, "--text-column") if options.text_column else None
    concept = table.chosen(options.concept_column, "--concept-column") if options.concept_column else None
    text = text or table.find(TEXT_NAMES, [concept])
    if text and table.name(text).casefold() == "text" and table.rows[text].str.contains(" ").all():
        # Beside an `id`, a `text` column of phrases holds the words.
        other = table.find(["id"], [concept])
        if other and not options.text_column and (concept or table.find(CONCEPT_NAMES, [text, other])):
            text = other
    numbered = [] if concept else _numbered_columns([fold(name) for name in table.names])
    concept = concept or (_predicted_column(table, text) if role == "algorithm" else None)
    concept = concept or table.find(CONCEPT_NAMES, [text])
    if text and numbered and (len(numbered) > 1 or not concept):
        note(f"{table.grid.label}: concepts are read from {len(numbered)} numbered columns.")
        return text, numbered
    if text is None or concept is None:
        missing = "text" if text is None else "concept"
        raise table.grid.error(f"none of its columns ({table.describe()}) is known as the {missing}; {_NAME_THEM}.")
    if text == concept:
        raise table.grid.error(f"text and concept are both {table.name(text)!r}; {_NAME_THEM}.")
    if options.score_column:
        return text, [_Pick(concept, table.chosen(options.score_column, "--score-column"))]
    return text, [_Pick(concept, table.find(SCORE_NAMES, [text, concept]))]


def _without_missing_marks(cells: pl.DataFrame, pick: _Pick) -> pl.DataFrame:
    """R and pandas write NA or NaN for the concept and score of a text on which nothing was found."""
    if pick.score is None:
        return cells
    both = pl.col(pick.concept, pick.score)
    is_missing = pl.all_horizontal(both.is_in(["NA", "NaN", "nan"]).fill_null(True))
    return cells.with_columns(pl.when(~is_missing).then(both).name.keep())


def _words(table: Table, cells: pl.DataFrame, shared: dict[str, pl.Series], taken: list[str]) -> pl.DataFrame:
    """Titles and bodies beside the ids. A column that varies within a text holds mentions, not the text."""
    parts = [TEXT_FIELDS.to_frame()]
    for field, names in (("title", ["title"]), ("body", ["body", "abstract", "fulltext", "text"])):
        if "start" not in shared and (column := table.find(names, taken)):
            words = pl.DataFrame({"text": shared["text"], "field": field, "value": cells[column]})
            words = words.drop_nulls().unique(maintain_order=True)
            parts.append(words.clear() if words["text"].is_duplicated().any() else words)
    return pl.concat(parts)


def read_table(grid: Grid, options: ReadingOptions, role: str) -> Annotations:
    table = find_header(grid, is_header(options)) or _without_known_header(grid, options)
    if table.names:
        text, picks = _named_columns(table, options, role)
    else:
        text, pick = _headless_columns(table, options)
        picks = [pick]
    cells = without_remarks(grid, table.rows, text)
    if cells.is_empty():
        raise grid.error("it has a header but no rows; check that the export finished.")
    cells = reduce(_without_missing_marks, picks, cells)
    taken = [text, *(pick.concept for pick in picks)]
    source = table.find(SOURCE_NAMES[role], taken)
    for required in filter(None, (text, source)):
        if cells[required].has_nulls():
            raise grid.error(
                f"{table.name(required)!r} is empty; fill it in on every row, also below merged cells.",
                cells.filter(pl.col(required).is_null())["line"][0],
            )
    if rank := table.find(["rank", "ranking"], taken):
        cells = cells.sort(pl.lit(read_numbers(grid, cells, rank, "rank")), nulls_last=True, maintain_order=True)

    shared = {"text": read_ids(grid, cells, text), "line": cells["line"]}
    if source:
        shared["source"] = cells[source]
    if len(picks) == 1 and (label := table.find(_LABEL_NAMES, taken)):
        shared["label"] = cells[label]
    if entity_type := table.find(["type", "entitytype", "semantictype"], taken):
        shared["type"] = cells[entity_type]
    start, end = table.find(["start", "begin", "startoffset"], taken), table.find(["end", "endoffset"], taken)
    if start and end:
        offsets = {"start": as_numbers(cells[start]), "end": as_numbers(cells[end])}
        # Columns of these names may also be times or pages, so they are spans only if all can be.
        if ((offsets["start"] >= 0) & (offsets["start"] <= offsets["end"]) & (offsets["end"] < 2**53)).all():
            shared |= offsets
    parts = [
        pl.DataFrame(
            {
                **shared,
                "concept": read_ids(grid, cells, pick.concept),
                "score": read_numbers(grid, cells, pick.score) if pick.score else None,
            }
        ).pipe(complete)
        for pick in picks
    ]
    rows = parts[0] if len(parts) == 1 else pl.concat(parts).sort("line", maintain_order=True)
    # An expert's score can only be a verdict, so it is as doubtful as any column that is not read.
    scores = [pick.score for pick in picks if pick.score and role == "algorithm"]
    unread = [column for column in cells.columns[1:] if column not in (*taken, *scores, source, rank, start, end)]
    doubt_columns(table, cells, [c for c in unread if table.names and table.names[int(c)]], bool(scores), role)
    doubt_scores(grid.label, rows, in_order_of_rank=rank is not None)
    return Annotations(rows.with_columns(file=pl.lit(grid.label)), _words(table, cells, shared, taken))


def read(given: Input) -> Annotations:
    return read_table(read_grid(given.file, given.options), given.options, given.role)


FORMAT = Format(
    ("table", "csv", "tsv", "xlsx"),
    "[Tables](#tables)",
    read,
    suffixes=("csv", "tsv", "tab", "txt", "xls", "xlsx", "xlsm", "ods"),
    options=("sheet", "text_column", "concept_column", "score_column"),
)
