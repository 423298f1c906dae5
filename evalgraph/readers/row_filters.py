"""What options do to any format's rows: further roles, and the rows that are not kept."""

import re
import shlex
from collections import defaultdict
from dataclasses import replace

import polars as pl

from evalgraph.errors import InputError, located
from evalgraph.feedback import listing, note, shorten
from evalgraph.markers import DENIAL
from evalgraph.options.reading import JOINED_FIELDS, JOINER, SOURCE_FIELDS, ReadingOptions, Rule
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.decision import ALL_OTHERS
from evalgraph.readers.fields.model import NUMBERINGS, UnfitOptionError
from evalgraph.readers.fields.values import holding
from evalgraph.readers.rows import Annotations
from evalgraph.readers.splits import holds_splits
from evalgraph.readers.tables.header import fold
from evalgraph.readers.tables.numbers import checked_numbers
from evalgraph.reading import Use

_CODES = r"^([A-Z]+[:_]?\d[\d.]*([ ,]+|$))+$"
_OWN_FIELDS = ("text", "concept", "score", "words", "label", "type", "grade", "source")


def cells_of(found: Annotations, label: str, name: str, option: str, written: str) -> pl.Series:
    own = [one for one in _OWN_FIELDS if found.rows[one].count()]
    for table, columns in ((found.more, found.more.columns), (found.rows, own)):
        if column := name if name in columns else next((one for one in columns if fold(one) == fold(name)), None):
            return table[column].cast(pl.String)
    fields = listing(map(shorten, dict.fromkeys([*own, *found.more.drop(NUMBERINGS, strict=False).columns])), 30)
    raise UnfitOptionError(f"{label}: --{option} {written!r} is not among its fields ({fields}).", option, written)


def with_given_fields(found: Annotations, options: ReadingOptions, label: str) -> Annotations:
    """Apply --field to a format whose roles are otherwise fixed."""
    rows, uses = found.rows, {use.role: use for use in found.reading.uses}
    for written in options.field:
        ((role, name),) = replace(options, field=(written,)).fields(SOURCE_FIELDS).items()
        if role in ("start", "end", "length", "rank", "attempt"):
            settled = "what the order is" if role in ("rank", "attempt") else "where the spans are"
            message = f"{label}: --field {written!r} does not apply, since its format says {settled}."
            raise UnfitOptionError(message, "field", written)
        parts = name.split(JOINER) if role in JOINED_FIELDS and name not in found.more.columns else [name]
        columns = [pl.lit(cells_of(found, label, one, "field", written)) for one in parts if name]
        joined = pl.concat_str(pl.lit(None, pl.String), *columns, separator=JOINER, ignore_nulls=True)
        cells = rows.with_columns(cell=joined.replace("", None))["cell"]
        if role == "negation":  # Clear the format's own negations. `marks.with_marks` reads the field.
            rows = rows.with_columns(reason=pl.when(pl.col("reason") != "negated").then("reason"))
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
    """Raise if --unused names a field that is missing, or that a format with fixed roles needs."""
    given = (*options.concept_column, options.score_column, *options.fields(SOURCE_FIELDS).values())
    allowed = {fold(name) for name in (*found.reading.unused, *given) if name}
    for name in options.unused:
        if fold(name) not in allowed and name != ALL_OTHERS:
            held = listing(map(shorten, found.reading.unused), 30) or "none"
            message = f"{label}: --unused {name!r} is not among the fields that its format leaves alone ({held})."
            raise UnfitOptionError(message, "unused", name)


def _items(cells: pl.Series) -> pl.Series:
    """Mark the items of each cell. Names have commas and spaces too, so those part only quoted items or codes."""
    cell = pl.col("cell")
    items = (
        pl.when(cell.str.contains(r"^\[.*\]$"))
        .then(cell.str.strip_chars("[]'\"").str.replace_all(r"""['"], ?['"]""", values.JOINT))
        .otherwise(cell)
    )
    items = pl.when(items.str.contains(_CODES)).then(items.str.replace_all("[ ,]+", values.JOINT)).otherwise(items)
    return cells.to_frame("cell").select(items.str.replace_all("[;|]", values.JOINT)).to_series()


def _matching(found: Annotations, written: str, label: str) -> pl.Series:
    """Return which rows have the rule's value, also as an item of a cell such as `T047;T184`."""
    rule = Rule.of(written)
    cells = cells_of(found, label, rule.field, "keep", written)
    whole, in_part = holding(cells, rule.value), holding(_items(cells), rule.value) & ("*" not in rule.value)
    may_lose_zeros = "*" not in rule.value and re.match(r"0\d|\d+\.\d*[1-9]", rule.value)
    if may_lose_zeros and any(cells.equals(found.rows[role]) for role in ("text", "concept")):
        is_spelt_so = cells.str.contains(rf"(^|[^\d.]){re.escape(rule.value)}($|\D)").fill_null(False)
        whole, in_part = whole & is_spelt_so, in_part & is_spelt_so  # As an id, 250.1 is not 250.10.
    in_part &= ~cells.str.contains(rf"(?i)\b(not?|{DENIAL})\b").fill_null(False)  # `NOT|enables` is not `enables`.
    if (unclear := in_part & ~whole & found.rows["concept"].str.contains(values.SEVERAL_IDS)).any():
        raise InputError(
            f"{label}: --keep {shlex.quote(written)} fits only a part of {shorten(cells.filter(unclear)[0])}, in a row "
            "of several concepts; give each its own row or, to leave an id out, give --nil."
        )
    return whole | in_part


def _kept(found: Annotations, options: ReadingOptions, label: str) -> pl.Series:
    """Return a mask of the rows that pass --keep. `=` rules on one field are ORed, and all else is ANDed."""
    kept, allowed = pl.repeat(True, found.rows.height, eager=True), defaultdict[str, list[str]](list)
    for written in options.keep:
        rule = Rule.of(written)
        if rule.wants_equal:
            allowed[rule.field].append(written)
        else:
            kept &= ~_matching(found, written, label)
    for field, rules in allowed.items():
        cells = cells_of(found, label, field, "keep", rules[0])
        matches = pl.select(pl.any_horizontal(pl.lit(_matching(found, one, label)) for one in rules)).to_series()
        if not matches.any():
            held = listing(map(shorten, cells.drop_nulls().unique(maintain_order=True)))
            message = f"{label}: no row has {shlex.quote(rules[0])}; the values of {field!r} are {held or 'empty'}."
            if not (
                values.is_yes_or_no(cells) and values.is_yes_or_no(pl.Series([Rule.of(rules[0]).value, *cells[:1]]))
            ):
                raise InputError(message)
            note(message)
        kept &= matches
    return kept


def _without_other_splits(found: Annotations, options: ReadingOptions, label: str) -> Annotations:
    """Drop the rows of the splits that --keep leaves out, since their ids may be those of other texts."""
    texts, restarting = found.rows["text"], list[str]()
    for written in options.keep:
        name = Rule.of(written).field
        cells = cells_of(found, label, name, "keep", written).alias(name)
        if values.varies_within(texts, cells):
            restarting += [written] * holds_splits(cells)
        elif names.is_split(name) and texts.is_duplicated().any() and cells.n_unique() > 1:
            raise InputError(
                f"{label}: --keep {shlex.quote(written)} would leave the other texts in, with no concept; "
                f"to choose texts, give this file by --texts too, and --where {shlex.quote(written)}."
            )
    return found.only(_kept(found, replace(options, keep=tuple(restarting)), label)) if restarting else found


def _without_other_runs(found: Annotations, options: ReadingOptions, label: str) -> Annotations:
    """Drop the sources and repeats that --keep leaves out. Blanked, each would count as one that found nothing."""
    for role in ("source", "repeat"):
        name = fold(found.reading.field(role) or "")
        if rules := tuple(rule for rule in options.keep if name and fold(Rule.of(rule).field) == name):
            found = found.only(_kept(found, replace(options, keep=rules), label) | found.rows[role].is_null())
            if found.rows.is_empty():
                raise InputError(f"{label}: --keep {shlex.quote(rules[0])} leaves out every {role}.")
    return found


def without_rejections(found: Annotations, options: ReadingOptions, label: str) -> Annotations:
    """Blank the rows that do not count, so their texts stay covered. The audit finds the concept in `rejected`."""
    found = _without_other_splits(_without_other_runs(found, options, label), options, label)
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
    return replace(found, rows=rows, reading=replace(found.reading, keep=(*found.reading.keep, *options.keep)))
