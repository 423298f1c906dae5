"""Splits whose text ids start again, so that `doc1` of one is another text than `doc1` of the next."""

import polars as pl

from evalgraph.feedback import listing, shorten
from evalgraph.options.reading import JOINER, ReadingOptions
from evalgraph.questions import Answer, ask
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.decision import ALL_OTHERS
from evalgraph.readers.rows import TEXT_OF_A_RUN, Annotations, with_differing_concepts
from evalgraph.readers.tables.header import fold
from evalgraph.reading import FILE_NAME, ROW_NUMBERS

_MOST_SPLITS = 5  # that are offered one by one
_SPLIT = r"(?i)^(train(ing)?|dev(el(opment)?)?|val(id(ation)?)?|test(ing)?|eval)[-_ ]?(set|[\dab])?$"


def holds_splits(cells: pl.Series) -> bool:
    """Return whether the field's name or values are those of splits. One called `lab_test` has neither."""
    is_named = names.words_of(cells.name)[-1:] in (["split"], ["fold"], ["partition"], ["dataset"], ["corpus"])
    return is_named or (cells.head(1).str.contains(_SPLIT).any() and cells.unique().str.contains(_SPLIT).all())


def answers_about_other_texts(found: Annotations, field: str, splits: list[str]) -> list[Answer]:
    """Return the answers that keep apart the texts of one id in several splits, or files."""
    text, answers = found.reading.field("text"), []
    if text not in (None, FILE_NAME, *ROW_NUMBERS) and found.reading.keywords().get("text_column"):
        answers.append(Answer.of("other texts, whose ids start again", text_column=f"{field}{JOINER}{text}"))
    if len(splits) <= _MOST_SPLITS:
        answers += (Answer.of(f"only {one} counts", keep=f"{field}={one}") for one in splits)
    return answers


def _shared_texts(found: Annotations, splits: pl.Series) -> pl.DataFrame:
    """Return the `text` and `split` of the texts that have other concepts in another split."""
    rows = found.rows.select(*TEXT_OF_A_RUN, "concept", split=splits).drop_nulls(["concept", "split"])
    return with_differing_concepts(rows, "split")


def ask_about_splits(found: Annotations, options: ReadingOptions) -> bool:
    """Ask about a text that is in several splits with different concepts, and return whether there is one."""
    said = set(map(fold, options.unused))
    unread = (found.more[name] for name in found.reading.unused if name in found.more and fold(name) not in said)
    for cells in filter(holds_splits, () if ALL_OTHERS in options.unused else unread):
        if values.varies_within(found.rows["text"], cells) and (shared := _shared_texts(found, cells)).height:
            text = shared["text"][0]
            own = listing(shared.filter(pl.col("text") == text)["split"].unique(maintain_order=True), 3)
            answers = answers_about_other_texts(
                found, cells.name, cells.drop_nulls().unique(maintain_order=True).to_list()
            )
            answers.append(Answer.of("one text, with all those concepts", unused=cells.name))
            ask(
                f"the text {shorten(text)} has `{cells.name}` {own}, with other concepts in each. What are they?",
                answers,
            )
            return True
    return False
