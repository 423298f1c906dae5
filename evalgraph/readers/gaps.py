"""Columns that name a text, a source or a concept only on the first row of its group, as pivot tables do."""

from dataclasses import replace

import polars as pl

from evalgraph.markers import MISSING
from evalgraph.options.reading import ReadingOptions, Rule
from evalgraph.questions import Answer, ask, offered
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.model import Field, Fields, FlatView, UnfitOptionError
from evalgraph.readers.tables.header import fold

_NONE = ""  # as a value of --fill-down
_DITTO_MARKS = ('"', "''", "〃", "”", "″", '-"-', "ditto", "Ditto")


def with_empty_gaps(cells: pl.Series, options: ReadingOptions) -> pl.Series:
    """Empty the ditto marks, and a word such as `NA` that comes back or stands among many ids. Else it is a name."""
    if not (is_gap := cells.is_in([*MISSING, *_DITTO_MARKS])).any():
        return cells
    others = cells.filter(~is_gap).head(200).unique()
    stands_out = is_gap.rle().struct.field("value").sum() > 1 or (others.len() > 3 and values.is_like_ids(others))
    is_name = is_gap[0] or not stands_out or options.fill_down == (_NONE,)
    return cells.replace([*_DITTO_MARKS, *MISSING * (not is_name)], None)


def filled_down(fields: Fields, options: ReadingOptions) -> Fields:
    """Give each empty cell of the columns that --fill-down names the value above it, within its file."""
    for name in filter(None, options.fill_down):
        if (column := fields.named(name, "fill_down")[0]).level is not fields.top:
            raise UnfitOptionError(f"{fields.label}: --fill-down {name!r} names a field in a list.", "fill_down", name)
        cells = fields.origin.select("file", cell=with_empty_gaps(column.values, options))
        filled = replace(column, values=cells.select(pl.col("cell").forward_fill().over("file")).to_series())
        fields = replace(fields, all=[filled if one is column else one for one in fields.all])
    return fields


def _ask(view: FlatView, column: Field, is_empty: pl.Series, rest: str, *others: Answer) -> None:
    file, line = (view.origin(name).filter(is_empty)[0] for name in ("file", "line"))
    place = f"{file}, " * (file != view.fields.label) + f"line {line}: " if line else ""
    answers = [Answer.of("yes, in every such row", fill_down=column.name), *others]
    ask(f"{place}{column.shown} is empty. Is it the one above?{rest}", answers, is_about_ids=True)


def only_filled(column: Field) -> str:
    """Return the rule for --keep that leaves out the rows in which this column is empty."""
    return f"{column.name}!="


def is_only_filled(column: Field, options: ReadingOptions) -> bool:
    rules = (rule for rule in map(Rule.of, options.keep) if fold(rule.field) == fold(column.name))
    return any(rule.wants_equal == bool(rule.value) for rule in rules)


def assuming_filled(
    view: FlatView, column: Field, cells: pl.Series, other_texts: list[Field], is_source: bool
) -> pl.Series:
    """Ask about the empty cells of a column that may have none. Return it filled, so that reading can go on."""
    if column.name in offered("concept_column"):  # If it turns out to hold the concepts, filling it would add some.
        return cells.forward_fill().backward_fill()
    words = view[column].filter(cells.is_null() & view[column].is_in(MISSING))
    as_written = [Answer.of(f"no: {word} is a name", fill_down=_NONE) for word in words[:1]]
    whole = (one for one in other_texts if values.is_like_ids(one.sample) and not one.values.has_nulls())
    others = [
        Answer.of(f"no: {values.examples(one.sample)} are the texts", text_column=one.name)
        for one in whole
        if names.is_id(one.name)
    ]
    others += [Answer.of("no: such a row is nobody's, and is left out", keep=only_filled(column))] * is_source
    _ask(view, column, cells.is_null(), " If not, fill it in." * (not (as_written or is_source)), *as_written, *others)
    return cells.forward_fill().backward_fill()


def ask_about_lone_concepts(view: FlatView, roles: dict[str, Field], options: ReadingOptions) -> None:
    """Ask if a table lists the texts under each concept: that comes first, and is never written twice."""
    concept, text, score = roles["concept"], roles["text"], roles.get("score")
    columns, is_answered = view.fields.all, not {_NONE, concept.name}.isdisjoint(options.fill_down)
    if is_answered or not (view.fields.is_table and concept in columns and text in columns[columns.index(concept) :]):
        return
    cells = with_empty_gaps(view[concept], options)
    has_further_rows = cells.has_nulls() and (cells.is_null() & view[text].is_duplicated()).any()
    if has_further_rows and score:  # `NA` for the score too says that the row is about no concept.
        has_further_rows = not view[score].filter(cells.is_null()).is_in(MISSING).fill_null(False).all()
    if has_further_rows and cells[0] and not values.repeats(cells):
        _ask(view, concept, cells.is_null(), "", Answer.of("no: such a row has no concept", fill_down=_NONE))
