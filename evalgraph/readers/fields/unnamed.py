"""The roles of columns that have no header. Position proposes, and values check."""

from dataclasses import replace
from itertools import pairwise

import polars as pl

from evalgraph.readers.fields import values
from evalgraph.readers.fields.decision import Decision, choices
from evalgraph.readers.fields.evidence import Fit
from evalgraph.readers.fields.model import Field, View
from evalgraph.readers.tables.numbers import as_numbers


def _filled(decision: Decision) -> list[Field]:
    return [one for one in decision.free if one.sample.len()]


def _is_mostly_numbers(cells: pl.Series) -> bool:
    return 0 < cells.count() <= 2 * as_numbers(cells).count()


def _text(decision: Decision, view: View) -> Field | None:
    fields, evidence = decision.fields, decision.evidence
    if "text" in decision.given:
        return decision.named_for("text")[0]
    first = next(iter(decision.free), None)
    if not fields.is_per_text:
        return first
    if first is not fields.all[0] or len(fields.all) < 2 or first is None:
        return None
    files = view.origin("text")
    is_long_table = not decision.is_one_text and evidence.texts(files) is False and evidence.texts(first.sample)
    return first if (view[first] == files).all() or (is_long_table and not values.is_numbers(first.sample)) else None


def _offsets(decision: Decision, view: View) -> dict[str, Field]:
    if {"start", "end", "length"} & decision.given.keys() or len(view) < 2 - (len(decision.fields.all) > 3):
        return {}
    pairs = (pair for pair in pairwise(_filled(decision)) if int(pair[1].name) == int(pair[0].name) + 1)
    pair = next((pair for pair in pairs if values.are_offsets(view[pair[0]], view[pair[1]])), ())
    return dict(zip(("start", "end"), pair, strict=False))


def _objection(decision: Decision, usual: Field, others: list[Field]) -> str | None:
    """Why the column in the concept's usual place does not settle the matter."""
    has_other_ids = any(values.is_like_ids(one.sample) and not values.is_numbers(one.sample) for one in others)
    has_spans = "start" in decision.roles
    if usual in decision.roles.values():
        return f"{usual.shown} holds offsets"
    if values.is_verdict(usual.values):
        return f"{usual.shown} says yes or no"
    is_number = values.is_counter(usual.sample) or (as_numbers(usual.sample).abs() <= 1).all(ignore_nulls=False)
    if has_other_ids and (is_number or (has_spans and not values.is_like_ids(usual.sample))):
        return f"{usual.shown} holds no ids"
    is_scored = len(others) == 1 and others[0].name == "3" and _is_mostly_numbers(others[0].values)
    if "text" in decision.roles and others and not is_scored and "score" not in decision.given:
        return "more columns than text, concept and score"
    return None


def _concept(decision: Decision, usual: Field | None) -> Field:
    if usual is None:
        raise decision.refusal("it has no header, and no column is left for the concept; check the options.")
    others = [one for one in _filled(decision) if one is not usual]
    objection, evidence = _objection(decision, usual, others), decision.evidence
    worded = [one for one in others if not values.is_fractions(one.sample)]
    if not objection and not (worded and evidence.is_firm and evidence.concepts(usual.sample) == Fit.NONE):
        return usual
    usable = [one for one in _filled(decision) if not (values.is_verdict(one.values) or values.is_counter(one.sample))]
    fits = {one: evidence.concepts(one.sample) for one in usable}
    fitting = [one for one, fit in fits.items() if fit in (Fit.IDS, Fit.ALIKE)]
    if len(fitting) == 1 and fits[fitting[0]] == Fit.IDS:
        return fitting[0]
    if not objection:
        return usual
    likely = fitting or [
        one for one in usable if values.is_like_ids(one.sample) and not values.is_fractions(one.sample)
    ]
    raise decision.refusal(
        f"it has no header, and {objection}; add a header, or choose among its {decision.fields.describe()} "
        f"with {choices('--concept-column', likely or usable or [usual])}."
    )


def _last_cells(decision: Decision) -> Field | None:
    """Annif's lines differ in length where only some concepts have a code, so a score is the last cell of its own."""
    later = [one for one in _filled(decision) if int(one.name) > int(decision.roles["concept"].name)]
    if not later:
        return None
    cells = pl.select(pl.coalesce(pl.lit(one.values) for one in reversed(later))).to_series()
    if 2 * as_numbers(cells).count() <= cells.len():
        return None
    return later[-1] if cells.equals(later[-1].values) else replace(later[-1], name="last", values=cells)


def _score(decision: Decision) -> Field | None:
    others, is_table = _filled(decision), "text" in decision.roles
    if is_table and len(others) == 1 and others[0].name == "3" and _is_mostly_numbers(others[0].values):
        return others[0]
    if decision.role == "expert":
        is_graded = len(others) == 1 and values.is_whole_numbers(others[0].sample)
        return others[0] if is_graded and not is_table and (as_numbers(others[0].sample) <= 5).all() else None
    last = _last_cells(decision)
    return last if last and (not is_table or ("start" in decision.roles and values.is_fractions(last.sample))) else None


def choose_by_position(decision: Decision) -> None:
    """Fill in `text`, `concept`, and whichever of `start`, `end`, `score`, `words` and `label` the columns show."""
    roles, view = decision.roles, View(decision.fields, decision.fields.top).head()
    if text := _text(decision, view):
        roles["text"] = text
    usual = next(iter(decision.free), None)
    roles |= _offsets(decision, view)
    roles["concept"] = decision.named_for("concept")[0] if "concept" in decision.given else _concept(decision, usual)
    if roles["concept"] is text:
        raise decision.refusal(f"text and concept are both {roles['concept'].shown}; give different numbers.")
    if "score" not in decision.given and (score := _score(decision)):
        roles["score"] = score
    worded = [one for one in _filled(decision) if not (_is_mostly_numbers(one.sample) or values.is_verdict(one.values))]
    if "start" in roles and "words" not in decision.given:
        lengths = as_numbers(view[roles["end"]]) - as_numbers(view[roles["start"]])
        if words := next((one for one in worded if values.share(view[one].str.len_chars() == lengths) >= 0.8), None):
            roles["words"] = words
    elif roles["concept"].name == "1" and worded and worded[0].name == "2" and "label" not in decision.given:
        roles["label"] = worded[0]
