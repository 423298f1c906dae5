"""What options do to any format's rows: further roles, and the rows that say no."""

import shlex
from collections import defaultdict
from dataclasses import replace

import polars as pl

from evalgraph.errors import located
from evalgraph.feedback import listing, plural, shorten, warn
from evalgraph.options.reading import SOURCE_FIELDS, ReadingOptions, Rule
from evalgraph.readers.fields import values
from evalgraph.readers.fields.doubts import doubt_marks
from evalgraph.readers.fields.model import UnfitOptionError
from evalgraph.readers.rows import Annotations
from evalgraph.readers.tables.header import fold
from evalgraph.readers.tables.numbers import checked_numbers, spelt_as
from evalgraph.reading import Use

_OWN_FIELDS = ("text", "concept", "score", "words", "label", "type", "grade", "source")


def _cells(found: Annotations, label: str, name: str, option: str, written: str) -> pl.Series:
    own = [one for one in _OWN_FIELDS if found.rows[one].count()]
    for table, columns in ((found.more, found.more.columns), (found.rows, own)):
        if column := name if name in columns else next((one for one in columns if fold(one) == fold(name)), None):
            return table[column].cast(pl.String)
    fields = listing(map(shorten, dict.fromkeys([*own, *found.more.columns])), 30)
    raise UnfitOptionError(f"{label}: --{option} {written!r} is not among its fields ({fields}).", option, written)


def with_given_fields(found: Annotations, options: ReadingOptions, label: str) -> Annotations:
    """--field, for a format whose roles are otherwise fixed."""
    rows, uses = found.rows, {use.role: use for use in found.reading.uses}
    for written in options.field:
        ((role, name),) = replace(options, field=(written,)).fields(SOURCE_FIELDS).items()
        if role in ("start", "end", "length", "rank"):
            settled = "what the order is" if role == "rank" else "where the spans are"
            message = f"{label}: --field {written!r} does not apply, since its format says {settled}."
            raise UnfitOptionError(message, "field", written)
        cells = (
            _cells(found, label, name, "field", written) if name else pl.Series([None] * rows.height, dtype=pl.String)
        )
        if role == "negation":
            negates = cells.str.to_lowercase().is_in(values.NEGATIONS + values.YES)
            rows = rows.with_columns(reason=pl.when(negates).then(pl.lit("negated")))
            doubt_marks(label, name, cells.filter(~negates), options.keep)
        elif role == "grade":
            rows = rows.with_columns(
                grade=checked_numbers(cells, role, None, lambda message, _: located(label, None, message))
            )
        else:
            rows = rows.with_columns(cells.alias(role))
        uses.pop(role, None)
        uses |= {role: Use(role, name)} if name else {}
    return replace(found, rows=rows, reading=replace(found.reading, uses=tuple(uses.values())))


def refuse_unfit_unused(found: Annotations, options: ReadingOptions, label: str) -> None:
    """--unused, for a format whose roles are fixed: it can only name what the format leaves alone."""
    given = (options.concept_column, options.score_column, *options.fields(SOURCE_FIELDS).values())
    allowed = {fold(name) for name in (*found.reading.unused, *given) if name}
    for name in options.unused:
        if fold(name) not in allowed:
            held = listing(map(shorten, found.reading.unused), 30) or "none"
            message = f"{label}: --unused {name!r} is not among the fields that its format leaves alone ({held})."
            raise UnfitOptionError(message, "unused", name)


def _kept(found: Annotations, options: ReadingOptions, label: str) -> pl.Series:
    """Of several values for one field any will do; all other rules must hold together."""
    rows = found.rows
    kept, allowed = pl.repeat(True, rows.height, eager=True), defaultdict[str, list[pl.Series]](list)
    for written in options.keep:
        rule = Rule.of(written)
        cells = _cells(found, label, rule.field, "keep", written)
        same = spelt_as(cells, rule.value)
        if not rule.wants_equal:
            kept &= ~same
            continue
        allowed[rule.field].append(same)
        if not same.any():
            held = listing(map(shorten, cells.drop_nulls().unique(maintain_order=True)))
            warn(f"{label}: no row has {shlex.quote(written)}; the values of {rule.field!r} are {held}.")
        elif not values.is_verdict(cells) and not values.varies_within(rows["text"], cells):
            emptied = rows.filter(~same & pl.col("text").is_duplicated())["text"].n_unique()
            if emptied > 2 and len(options.keep) == 1:
                warn(
                    f"{label}: --keep {shlex.quote(written)} leaves "
                    f"{plural(rows.filter(~same)['text'].n_unique(), 'text')} "
                    "with no concept, and they still count; to leave texts out, take them out of the file."
                )
    for matches in allowed.values():
        kept &= pl.select(pl.any_horizontal(pl.lit(same) for same in matches)).to_series()
    return kept


def without_rejections(found: Annotations, options: ReadingOptions, label: str) -> Annotations:
    """A row that says no keeps its text covered, and its concept only for the audit."""
    rows = found.rows
    if not (options.keep or rows["grade"].count() or rows["reason"].count()):
        return found
    reason = pl.coalesce(
        pl.when(~_kept(found, options, label)).then(pl.lit("not kept")),
        "reason",
        pl.when(pl.col("grade") <= 0).then(pl.lit("grade 0")),
    )
    is_no = pl.col("reason").is_not_null()
    rows = rows.with_columns(reason=reason).with_columns(
        pl.when(~is_no)
        .then(pl.col("concept", "score", "start", "end", "fragments", "words", "label", "is_part"))
        .name.keep(),
        rejected=pl.when(is_no).then("concept"),
    )
    return replace(found, rows=rows, reading=replace(found.reading, keep=options.keep))
