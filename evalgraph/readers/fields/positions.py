"""The roles of columns that have no header: text, concept and score, or in one text's file concept, label and score."""

from dataclasses import replace
from itertools import pairwise

import polars as pl

from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.asking import ask_for_roles
from evalgraph.readers.fields.decision import Choice, Decision
from evalgraph.readers.fields.evidence import Fit
from evalgraph.readers.fields.model import FILE, Field, FlatView, deepest_level
from evalgraph.readers.tables.numbers import as_numbers

LAST, NEXT = "last", "next"  # the names of scores that come from several columns, and that no option can name
_STATUS = r"(?i)^(affirmed|present|positive|accepted|possible|negated|absent|negative|rejected|not present)$"


def _filled(decision: Decision) -> list[Field]:
    return [one for one in decision.free if one.sample.len()]


def _is_mostly_numbers(cells: pl.Series) -> bool:
    return 0 < cells.count() <= 2 * as_numbers(cells).count()


def _stands_for_a_score(column: Field) -> bool:
    """Return whether it is the third column, or was in one cell with the concept."""
    return column.name == "3" or column.level.parent is not None


def _text_of_long_table(decision: Decision, first: Field) -> Field:
    """Return the first column, but ask if the study's texts are in another column or in the file's name instead."""
    known = decision.evidence.texts
    if known(first.values) is not False:
        return first
    others = [one for one in _filled(decision) if not values.is_scores_or_counts(one.sample)]
    matching = [one for one in (*others, decision.fields.file_names) if known(one.sample)]
    if matching:
        ask_for_roles(decision, {decision.fields.all[-1]: Choice([*matching, first], False)}, True)
    return next(iter(matching), first)


def _text(decision: Decision, view: FlatView) -> Field:
    fields, known = decision.fields, decision.evidence.texts
    if decision.given.get("text"):
        return decision.texts_named(fields.top)[0]
    first, files = next(iter(decision.free), fields.file_names), view[fields.file_names]
    if not fields.is_per_text:
        return _text_of_long_table(decision, first)
    is_long_table = not decision.is_one_text and known(files) is False and known(first.sample)
    names_texts = (view[first] == files).all() or (is_long_table and not values.is_numbers(first.sample))
    return first if names_texts and first is fields.all[0] and len(fields.all) > 1 else fields.file_names


def _offsets(decision: Decision, view: FlatView) -> dict[str, Field]:
    if {"start", "end", "length"} & decision.given.keys() or len(view) < 2 - (len(decision.fields.all) > 3):
        return {}
    pairs = (pair for pair in pairwise(_filled(decision)) if int(pair[1].name) == int(pair[0].name) + 1)
    pairs = (pair for pair in pairs if view[pair[0]].is_null().equals(view[pair[1]].is_null()))
    pair = next((pair for pair in pairs if values.are_offsets(view[pair[0]], view[pair[1]])), ())
    return dict(zip(("start", "end"), pair, strict=False))


def _is_usual(decision: Decision, usual: Field, others: list[Field]) -> bool:
    """Return whether the columns follow the usual layout, so that `usual` is the concept without asking."""
    evidence, worded = decision.evidence, [one for one in others if not _is_mostly_numbers(one.values)]
    if "start" in decision.roles or values.is_yes_or_no(usual.values):
        return False
    if evidence.concepts(usual.sample) == Fit.NONE and any(evidence.concepts(one.sample) for one in worded):
        return False
    if decision.roles["text"].name != FILE:
        has_score = not worded and len(others) == 1 and _stands_for_a_score(others[0])
        return (
            not others
            or "score" in decision.given
            or (has_score and not values.are_dotted_codes(usual.sample, others[0].sample))
        )
    is_annif = usual.sample.str.contains("^<?https?://").all()
    return is_annif or not any(values.is_like_ids(one.sample) for one in worded)


def _concepts(decision: Decision, columns: list[Field]) -> list[Field]:
    if not columns:
        raise decision.fields.error("it has no header, and no column is left for the concept; check the options.")
    usual, *others = (columns[0], *(one for one in columns[1:] if one.sample.len()))
    is_ragged = others and others[0].values.count() < usual.values.count()
    if is_ragged and all(values.may_be_one_list(usual.sample, one.sample) for one in others):
        return [usual, *others]
    if _is_usual(decision, usual, others):
        return [usual]
    usable = [one for one in (usual, *others) if not values.is_yes_or_no(one.values)]
    # Small numbers are class indices only if nothing else can be the concept.
    usable = [one for one in usable if not values.is_scores_or_counts(one.sample)] or [
        one for one in usable if values.is_whole_numbers(one.sample)
    ]
    fits = {one: decision.evidence.concepts(one.sample) or 0 for one in usable or [usual]}
    usable = sorted(
        fits, key=lambda one: (one in decision.roles.values(), -fits[one], not values.is_like_ids(one.sample))
    )
    # A folder's files may also be parts of one long table.
    text, first = decision.roles["text"], decision.fields.all[0]
    may_be_long = text.name == FILE and not (
        "text" in decision.given or decision.is_one_text or decision.evidence.texts(text.sample)
    )
    texts = {
        one: Choice([text, first], False) if may_be_long and one is not first else Choice([text]) for one in usable
    }
    if text is first and "text" not in decision.given and values.is_row_index(first.sample):
        second = decision.fields.all[1]
        texts = {one: Choice([text]) if one is second else Choice([second, text], False) for one in usable}
    ask_for_roles(decision, texts, False)
    return usable[:1]


def _score(decision: Decision) -> Field | None:
    others, is_table = _filled(decision), decision.roles["text"].name != FILE
    if is_table and len(others) == 1 and _stands_for_a_score(others[0]) and _is_mostly_numbers(others[0].values):
        return others[0]
    if decision.role == "expert":
        is_graded = len(others) == 1 and values.is_whole_numbers(others[0].sample)
        return others[0] if is_graded and not is_table and (as_numbers(others[0].sample) <= 5).all() else None
    # Annif's lines differ in length where only some concepts have a code, so take each line's last cell as the score.
    later = [one for one in others if int(one.name) > int(decision.concepts[-1].name)]
    cells = pl.select(pl.coalesce(pl.lit(one.values) for one in reversed(later))).to_series() if later else None
    if cells is None or 2 * as_numbers(cells).count() <= cells.len():
        return None
    if is_table and not ("start" in decision.roles and values.is_fractions(cells)):
        return None
    return later[-1] if cells.equals(later[-1].values) else replace(later[-1], name=LAST, values=cells)


def scores_in_turn(decision: Decision, text: Field) -> dict[Field, Field]:
    """Return the scores of each column, where concepts and scores alternate. Otherwise return none."""
    columns = [one for one in decision.fields.all if one is not text and one not in decision.set_aside]
    if not decision.fields.is_table or len(columns) < 4 or decision.role == "expert" or "score" in decision.given:
        return {}
    scores = [one for one in columns if values.is_fractions(one.sample) and (not one.path or names.is_score(one.name))]
    found = {one: after for one, after in pairwise(columns) if after in scores}
    have_one_direction = len({names.is_distance(one.name) for one in scores}) == 1
    is_turn = have_one_direction and len(found) == len(scores) > 1 and found.keys().isdisjoint(scores)
    # After a column of other things, such as the mention's words, a score may still be the concept's.
    others = found.keys() - set(decision.concepts)
    are_concepts = all(
        values.may_be_one_list(decision.concepts[0].sample, one.sample) or not one.path for one in others
    )
    return found if is_turn and are_concepts and found.keys() >= set(decision.concepts) else {}


def by_position(decision: Decision) -> list[tuple[Field, Field]]:
    """Return the (concept, text) column pairs, and assign the span, score, words and label roles."""
    fields, roles = decision.fields, decision.roles
    view = FlatView(fields, deepest_level(fields.all)).head()
    text = roles["text"] = _text(decision, view)
    decision.concepts += (fields.named(name, "concept_column")[0] for name in decision.options.concept_column)
    if text in decision.concepts:
        raise fields.error(f"text and concept are both {text.shown}; give different numbers.")
    columns = decision.free
    roles |= _offsets(decision, view)
    decision.concepts = decision.concepts or _concepts(decision, columns)
    if "score" not in decision.given and (score := _score(decision)):
        roles["score"] = score
    worded = [
        one for one in _filled(decision) if not (_is_mostly_numbers(one.sample) or values.is_yes_or_no(one.values))
    ]
    if "start" in roles and "words" not in decision.given:
        lengths = as_numbers(view[roles["end"]]) - as_numbers(view[roles["start"]])
        if words := next((one for one in worded if values.share(view[one].str.len_chars() == lengths) >= 0.8), None):
            roles["words"] = words
    elif decision.concepts[0].name == "1" and worded and worded[0].name == "2" and "label" not in decision.given:
        is_status = worded[0].sample.str.contains(_STATUS).all()
        if not is_status:
            roles["label"] = worded[0]
    return [(concept, text) for concept in decision.concepts]
