"""Tables whose headers are data: there is a column for each concept, or for each text."""

import re
from dataclasses import replace

import polars as pl

from evalgraph.feedback import listing, shorten
from evalgraph.markers import ANY_MARKER
from evalgraph.options.reading import JOINER, ReadingOptions
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.model import ANY_CONCEPT, CELL, HEADER, Field, Fields, FlatView, Nesting, UnfitOptionError
from evalgraph.readers.shapes.header_sets import CODE, are_surely_sets, header_sets
from evalgraph.readers.tables.header import TOTAL, fold
from evalgraph.readers.tables.numbers import as_numbers

_AS_NUMBERS = dict.fromkeys((*values.YES, "y", "x", "+", "checked", "present", "observed"), "1") | dict.fromkeys(
    (*values.NO, "n", "-", "unchecked", "absent", "excluded", "not mentioned", "na", "n/a"), "0"
)
_CLEAR_TEXT_NAMES = {*names.TEXT_NAMES} - {"id", "subjectid"}
_REDCAP_CHOICE = r"^.* \(choice=(.+)\)$"


def _marks(cells: pl.Series) -> pl.Series:
    return as_numbers(cells.str.to_lowercase().replace(_AS_NUMBERS))


def _odd(cells: pl.Series) -> pl.Series:
    """Return a mask of the cells that are neither empty, a yes or no, nor a score."""
    return cells.is_not_null() & ~(_marks(cells).abs() <= 1).fill_null(False)


def are_marks(cells: pl.Series) -> bool:
    return not _odd(cells).any()


def _refuse_odd(fields: Fields, column: Field, role: str) -> None:
    if (odd := _odd(column.values)).any():
        cell = shorten(column.values.filter(odd)[0])
        message = (
            f"{column.shown} holds {cell}, where a {role}'s column has 1, 0 or a score; correct it, or give --unused."
        )
        raise FlatView(fields, fields.top).error(message, odd)


def _refuse_lone_denials(fields: Fields, columns: list[Field]) -> None:
    """Raise if a matrix without any yes has a word beside empty cells, since that word may be its yes."""
    cells = pl.concat(one.values for one in columns)
    words = cells.filter(cells.str.contains("(?i)^(excluded|absent)$"))
    if words.len() and cells.has_nulls():
        raise fields.error(f"its only mark is {shorten(words[0])}, which says no; write 1 for a concept that counts.")


def _melted(columns: dict[Field, pl.Series]) -> pl.DataFrame:
    """Return the `row`, `header` and `cell` of each filled cell, column by column."""
    return pl.concat(
        cells.to_frame("cell").with_row_index("row").drop_nulls().with_columns(header=pl.lit(one.name))
        for one, cells in columns.items()
    )


def _melted_marks(columns: list[Field]) -> pl.DataFrame:
    return _melted({one: _marks(one.values).replace(0, None) for one in columns})


def _cell_fields(level: Nesting, marks: pl.Series) -> list[Field]:
    """Return the field CELL, unless all its marks are a plain yes."""
    written, is_scored = marks.cast(pl.String).str.strip_suffix(".0"), not marks.is_in([-1.0, 1.0]).all()
    return [Field(CELL, level, written, ("score",) * is_scored)] * bool((marks != 1).any())


def _with_marked(fields: Fields, name: str, concepts: dict[Field, str], path: tuple[str, ...]) -> Fields:
    """Add a field that lists for each row the concepts of the columns that it marks."""
    cells = _melted_marks(list(concepts)).sort("row", maintain_order=True)
    level = Nesting(fields.top, cells["row"])
    listed = Field(name, level, cells["header"].replace({one.name: own for one, own in concepts.items()}), path)
    added = [listed, *_cell_fields(level, cells["cell"])]
    return replace(fields, all=[*fields.all, *added], parts={**fields.parts, listed: list(concepts)})


def _with_headers_as_concepts(fields: Fields, options: ReadingOptions) -> Fields:
    """Add a HEADER field for a table with a column per concept. It is chosen unasked if the headers look like ids."""
    said = {fold(name) for name in (options.text_column, *(options.text_column or "").split(JOINER), *options.unused)}
    has_texts = any(one.last.bare in _CLEAR_TEXT_NAMES for one in fields.all)
    vague = ("id",) if has_texts else ("id", "subjectid")  # These may name the texts.
    usual = [one for one in fields.all if one.path and names.concept_rank(one.path[0]) and one.last.bare not in vague]
    usual = [one for one in usual if not values.is_yes_or_no(one.values)]
    # Beside a column for each code, `subject_id` may be the patient, so that a question offers both.
    has_codes = sum(bool(re.match(CODE, one.name)) for one in fields.all) > 1
    is_open = has_codes and [one.last.bare for one in usual] == ["subjectid"]
    is_asked_for = HEADER in options.concept_column
    names_a_set = any(ANY_CONCEPT in name for name in options.concept_column)
    if not (is_asked_for or names_a_set) and (options.concept_column or (usual and not is_open)):
        return fields
    columns = [one for one in fields.all if one.path and one.level is fields.top and one.path[0] not in said]
    columns = [one for one in columns if one.path[0] not in (*names.TEXT_NAMES, *names.SCORE_NAMES)]
    odd = {one: int(_odd(one.values).sum()) for one in columns}
    marked = [one for one in columns if not odd[one]]
    lettered = [one for one in marked if one.sample.str.contains("^[YNyn]$").any()]
    marked = marked if 2 * len(lettered) > len(marked) else [one for one in marked if one not in lettered]  # a flag
    ids = [one for one in marked if re.search(values.LIKE_ID, one.name)]
    are_ids = 2 * len(ids) > len(marked)
    marked = ids if are_ids else [one for one in marked if not names.is_split(one.name)]
    is_padding = all(one.sample.str.contains(ANY_MARKER).all() for one in marked)
    if len(marked) < 2 - is_asked_for or (is_padding and not is_asked_for):
        return fields
    for one in columns if are_ids or is_asked_for else ():
        count = one.values.count() - odd[one]
        if count and (re.search(values.LIKE_ID, one.name) or count > 4 * odd[one]):
            _refuse_odd(fields, one, "concept")
    if (are_ids or is_asked_for) and not any(_marks(one.values).abs().sum() for one in marked):
        _refuse_lone_denials(fields, marked)
    sets = header_sets(marked)
    is_sure = are_surely_sets(sets)
    if is_asked_for and is_sure and HEADER not in sets:
        message = f"it has several sets of columns; give --concept-column one of {listing(map(repr, sets))}."
        raise UnfitOptionError(f"{fields.label}: {message}", "concept_column", HEADER)
    sets = {} if is_asked_for and not (names_a_set or is_sure or HEADER in sets) else sets
    if not (is_sure or names_a_set or HEADER in sets):
        concepts = {one: re.sub(_REDCAP_CHOICE, r"\1", one.name) for one in marked}
        is_named = are_ids and not sets and (is_asked_for or not usual)
        fields = _with_marked(fields, HEADER, concepts, ("concept",) * is_named)
    for name, concepts in sets.items():  # The name of `*_pred` says whose it is, as `pred_concept` would.
        path = (fold(name) * (name != HEADER) + "concept",)
        fields = _with_marked(fields, name, concepts, path * is_sure)
    return fields


def _is_remark(header: str) -> bool:
    """A header of more than one word, such as `note_1` or `testB`, is a text's id."""
    return names.is_aside(header) and names.words_of(header) == [header.lower()]


def _text_columns(fields: Fields, options: ReadingOptions) -> list[Field]:
    """Return the columns that are texts. The others, such as a label, describe the row's concept."""
    chosen = [name for name in options.concept_column if name != CELL]
    others = {fields.named(name, "concept_column")[0] for name in chosen}
    others |= {one for one in fields.all if one.name in options.unused or not one.path or names.is_known(one.path[0])}
    others |= {one for one in fields.all if re.search(TOTAL, one.name) or _is_remark(one.name)}
    if CELL in options.concept_column:
        return [one for one in fields.all if one not in others]
    if not (chosen or any(one.path and names.concept_rank(one.path[0]) for one in fields.all)):
        others.add(fields.all[0])
    columns = [
        one for one in fields.all if one not in others and not (one.sample.len() and _marks(one.sample).count() == 0)
    ]
    for one in columns:
        _refuse_odd(fields, one, "text")
    return columns


def _with_headers_as_texts(fields: Fields, options: ReadingOptions) -> Fields:
    """Return a row for each cell that marks a concept or names one, and for each text that has no such cell."""
    if not (columns := _text_columns(fields, options)):
        raise UnfitOptionError(f"{fields.label}: no column can be a text's, as {HEADER} says.", "text_column", HEADER)
    are_named = CELL in options.concept_column
    cells = _melted({one: one.values for one in columns}) if are_named else _melted_marks(columns)
    headers = pl.DataFrame({"header": [one.name for one in columns]})
    fields.refuse_namesakes([one for one, is_twice in zip(columns, headers.is_duplicated(), strict=True) if is_twice])
    cells, top = headers.join(cells, on="header", how="left", maintain_order="left_right"), Nesting()
    others = [
        replace(one, level=top, values=one.values.gather(cells["row"])) for one in fields.all if one not in columns
    ]
    own = [Field(CELL, top, cells["cell"], ("concept",))] if are_named else _cell_fields(top, cells["cell"])
    return replace(
        fields,
        top=top,
        origin=fields.origin[cells["row"].fill_null(0)],
        all=[*others, Field(HEADER, top, cells["header"], ("textid",)), *own],
        parts={},
        headers={},
        margins=pl.DataFrame(),
    )


def with_headers_as_data(fields: Fields, options: ReadingOptions) -> Fields:
    are_flat_records = not fields.stated and all(one.level is fields.top and len(one.path) == 1 for one in fields.all)
    if not ((fields.is_table or (are_flat_records and not fields.is_per_text)) and fields.has_names):
        return fields
    if options.text_column == HEADER:
        return _with_headers_as_texts(fields, options)
    return fields if fields.parts else _with_headers_as_concepts(fields, options)
