"""Questions about labels beside ids. A cell such as `Bob Marley|Q409` looks like a list of two concepts."""

from dataclasses import replace

import polars as pl

from evalgraph.feedback import plural, shorten
from evalgraph.markers import ANY_MARKER, MISSING, STATUS
from evalgraph.options.reading import ReadingOptions
from evalgraph.questions import Answer, ask
from evalgraph.readers.fields import values
from evalgraph.readers.fields.evidence import Evidence
from evalgraph.readers.rows import Annotations

_ID = r"[A-Za-z][\w.:/#-]*\d[\w.]*|\d{5,}|\d{3}\.\d+"
_FORMS = (
    rf"^(?P<label>[^|;]+?)\s*\|\s*(?P<id>{_ID}|NIL|-1|None|CUI-less)$",
    rf"^(?P<id>{_ID})\s*\|\s*(?P<label>[^|;]+)$",
)
# These say something of the id, or are further ids.
_NO_LABEL = rf"{STATUS}|^(true|false|yes|no)$|{ANY_MARKER}|(^|, ?)([A-Z]?\d\d|\w+:\S*\d|\S*\d{{4}})\S*$"
_BETWEEN_ITEMS = r"""^\[['"]|['"], ?['"]|['"]\]$|\n"""  # of a Python list, or on lines of their own


def _parts(cells: pl.Series, form: str) -> pl.DataFrame:
    """Return each cell's `label` and `id`, or neither."""
    parts = cells.str.extract_groups(form).struct.unnest()
    return parts.select(pl.when(~pl.col("label").str.contains(_NO_LABEL)).then(pl.all()).name.keep())


def _listed(cells: pl.Series, form: str) -> pl.Series:
    """Split the cells that list several pairs. A comma may also stand within a label, so it needs an id beside it."""
    comma, joint = (rf"(\|\s*(?:{_ID})),", "${1};") if form == _FORMS[0] else (rf",\s*((?:{_ID})\s*\|)", ";${1}")
    joined = cells.str.replace_all(_BETWEEN_ITEMS, ";").str.replace_all(comma, joint)
    pieces = joined.str.extract_all(r"[^;\s]([^;]*[^;\s])?")
    are_pairs = pieces.list.eval(pl.element().str.contains(form) | pl.element().str.contains(f"^({_ID})$")).list.all()
    return pl.select(pl.when(are_pairs).then(pieces).otherwise(pl.concat_list(pl.lit(cells)))).to_series()


def ask_about_lone_labels(found: Annotations, options: ReadingOptions, evidence: Evidence) -> None:
    """A row with a known label and no id may have lost its id, or be a mention that was not linked."""
    rows = found.rows
    if options.trust or options.prose or not rows["label"].count() or rows["start"].count():
        return
    has_no_id = rows["concept"].is_in(MISSING).fill_null(True)
    lone = rows["label"].filter(has_no_id & rows["reason"].is_null()).drop_nulls()
    if lone.len() and (known := lone.filter(evidence.meanings(lone) != lone)).len():
        answers = Answer.of("yes: the labels say which concept", trust="label"), Answer.of("no", trust="id")
        ask(
            f"it has {plural(known.len(), 'row')} with a label but no id, such as {shorten(known[0])}. Do those count?",
            answers,
        )


def with_labels_apart(found: Annotations, options: ReadingOptions, evidence: Evidence) -> Annotations:
    first = found.rows["concept"].head(200).drop_nulls()
    if options.separator or options.prose or not first.str.contains("|", literal=True).any():
        return found
    first = first.filter(~first.str.contains(ANY_MARKER))
    cells = {form: _listed(first, form).explode(empty_as_null=False) for form in _FORMS}
    tried = {form: _parts(own, form).with_columns(cell=own).drop_nulls() for form, own in cells.items()}
    form, pairs = max(tried.items(), key=lambda item: item[1].height)
    are_words = ~pairs["label"].str.contains(r"^\S*\d\S*$")  # A few labels may look like ids, as U2 does.
    linked = pairs.filter(pl.col("id").str.contains(_ID))
    if 2 * are_words.sum() <= cells[form].len() or not values.determines(linked["label"], linked["id"]):
        return found
    knows_ids = (evidence.meanings(pairs["id"]) != pairs["id"]).any()
    if not (options.trust or "suffix" in options.fold):
        if (evidence.meanings(pairs["label"]) != pairs["label"]).all():  # The thesaurus says what each label means.
            return found
        answers = [Answer.of("yes", fold="suffix"), Answer.of("no: two concepts", separator="|")]
        answers += [Answer.of(f"only {shorten(pairs['label'][0])} counts", trust="label")] * (not knows_ids)
        ask(f"is {shorten(pairs['cell'][0])} one id and its label?", answers)
    # A thesaurus that has the ids needs them to choose between equal labels.
    counting = "label" if options.trust == "label" and not knows_ids else "id"
    rows = found.rows.with_row_index().with_columns(concept=_listed(found.rows["concept"], form))
    rows = rows.explode("concept", empty_as_null=True, keep_nulls=True)
    parts = _parts(rows["concept"], form)
    rows = rows.with_columns(
        concept=pl.coalesce(parts[counting], "concept"), label=pl.coalesce("label", parts["label"])
    )
    more = found.more[rows["index"]] if found.more.width else found.more
    return replace(found, rows=rows.drop("index"), more=more)
