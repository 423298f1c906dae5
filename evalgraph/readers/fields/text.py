"""Which field names the text."""

from typing import NamedTuple

from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.decision import Decision, choices
from evalgraph.readers.fields.model import Field, View
from evalgraph.readers.tables.numbers import as_numbers


class TextChoice(NamedTuple):
    field: Field | None  # None where each file is a text
    doubt: str | None = None


def _name(field: Field) -> str:
    return field.path[-1] if field.path else ""


def _is_mapping_key(field: Field) -> bool:
    return field.name == "key" and not field.path


def _holds_mentions(field: Field, view: View) -> bool:
    """Whether a field called `text` has the words of mentions, which the offsets beside it show."""
    beside = [one for one in view.fields.all if one.level is field.level]
    start, end = (next((one for one in beside if one.last.bare in names.ROLE_NAMES[r]), None) for r in ("start", "end"))
    if _name(field) != "text" or not (start and end):
        return (
            any(_name(one) in names.SPAN_NAMES for one in beside)
            and _name(field) == "text"
            and not values.is_like_ids(field.sample)
        )
    cells, ends = view[field], as_numbers(view[end])
    is_too_short = values.is_phrases(cells) and bool((cells.str.len_chars() < ends).any())
    return is_too_short or values.fills_its_span(cells, ends - as_numbers(view[start]))


def _proposed(decision: Decision, view: View, concept: Field) -> list[Field]:
    """The fields that are named like a text's id, the likeliest first."""
    usable = [one for one in decision.free if view.has(one) and one is not concept]
    named = [one for one in usable if _name(one) in names.TEXT_NAMES or _is_mapping_key(one)]
    if not named:
        return []
    key = next(filter(_is_mapping_key, named), None)
    if key:
        own = [one for one in named if one.level is key.level and _name(one) in names.TEXT_ID_NAMES]
        return [*own, key] if values.is_counter(key.sample) else [key, *own]
    outermost = min(len(one.level.chain) for one in named)
    is_record = len(concept.level.chain) > outermost and not decision.fields.is_table
    is_mapping_set = _name(concept) == "objectid"  # SSSOM

    def order(one: Field) -> tuple[object, ...]:
        name = _name(one)
        rank = names.TEXT_NAMES.index("query" if _is_patient(one, concept) else name)  # after files, before `id`
        # Beside another name for the text, a `text` of phrases holds the words.
        is_words = name == "text" and (is_record or values.is_phrases(one.sample) or _holds_mentions(one, view))
        is_first = (is_mapping_set and name == "subjectid") or (is_record and name == "id")
        is_id = name in names.TEXT_ID_NAMES and not _is_patient(one, concept)
        return not is_id, len(one.path), is_words, not is_first, rank

    return sorted((one for one in named if len(one.level.chain) == outermost), key=order)


def _in_file_of_one_text(decision: Decision, view: View, concept: Field, proposed: list[Field]) -> TextChoice:
    """A folder's file is usually one text, but may be a part of one long table."""
    evidence, files = decision.evidence, view.origin("text")
    if not proposed:
        return TextChoice(None)
    best = proposed[0]
    if _name(best) in names.TEXT_ID_NAMES[:-1] or (view[best] == files).all():
        return TextChoice(best)
    if decision.is_one_text or evidence.texts(files) or not values.varies_within(files, view[best]):
        is_column = decision.fields.is_table and not decision.is_one_text and _name(best) in names.FILE_NAMES
        return TextChoice(
            best if is_column or (evidence.texts(files) is False and evidence.texts(view[best])) else None
        )
    if evidence.texts(view[best]) or len(concept.level.chain) > len(best.level.chain):
        return TextChoice(best)
    if _name(best) == "text" and any(one.last.bare in names.ROLE_NAMES["start"] for one in decision.fields.all):
        return TextChoice(None)
    if not decision.fields.is_table or _name(best) == "id" or _holds_mentions(best, view):
        is_row_number = values.is_counter(best.sample) or _name(best) != "id" or not decision.fields.is_table
        if is_row_number or (names.concept_rank(_name(concept)) or (1,))[0]:
            return TextChoice(None)
    if _name(best) == "text" and not values.is_like_ids(best.sample):
        return TextChoice(
            best,
            f"{best.shown} is read as the text's id, but may hold the words of mentions; "
            "give --text-column text or, if each file is one text, --field words=text.",
        )
    return TextChoice(best)


def _unnamed(decision: Decision, view: View, concept: Field) -> list[Field]:
    """The fields that could be the text's id, though no name says so."""
    others = (one for one in decision.free if view.has(one) and one is not concept)
    return [one for one in others if not names.is_known(_name(one)) and not values.is_counter(one.sample)]


def _is_patient(field: Field, concept: Field) -> bool:
    """In hospital data `subject_id` is the patient, who may have several texts. In SSSOM it is the text."""
    return _name(field) == "subjectid" and _name(concept) != "objectid"


def _may_number_rows(field: Field, view: View) -> bool:
    if _name(field) != "id" or not values.is_counter(field.sample):
        return False
    cells = view[field].drop_nulls()
    return cells.rle().len() == cells.len()


def _rivals(view: View, concept: Field, best: Field, others: list[Field]) -> list[Field]:
    """What else may be the text, beside a name that need not mean it."""
    ids = [one for one in others if values.is_like_ids(one.sample) and not values.is_fractions(one.sample)]
    if _is_patient(best, concept):
        return [
            one
            for one in ids
            if values.varies_within(view[best], view[one]) and values.determines(view[one], view[best])
        ]
    if _may_number_rows(best, view):
        words = [one for one in others if _name(one) == "text" and not _holds_mentions(one, view)]
        repeated = [one for one in words if one.level is concept.level and view[one].is_duplicated().any()]
        return [one for one in ids if values.groups_rows(view[one])] or repeated
    return []


def _checked(decision: Decision, view: View, concept: Field, proposed: list[Field]) -> TextChoice | None:
    evidence, best, unnamed = decision.evidence, proposed[0], _unnamed(decision, view, concept)
    is_weak = _is_patient(best, concept) or _may_number_rows(best, view)
    is_known = evidence.texts(view[best])
    if is_known is False and evidence.is_firm:
        # Row numbers match some texts' ids by chance, so `id` never overrules a name that says what it is.
        others = [one for one in proposed[1:] if _name(best) not in names.TEXT_ID_NAMES or _name(one) != "id"]
        if known := next((one for one in others + unnamed * is_weak if evidence.texts(view[one])), None):
            return TextChoice(known)
    if _holds_mentions(best, view) and not is_known:
        return None
    rivals = _rivals(view, concept, best, [*proposed[1:], *unnamed]) if is_weak else []
    if rivals and not (is_known and _name(best) == "id"):
        return TextChoice(best, decision.either("text", [best, *rivals], "--text-column"))
    return TextChoice(best)


def text_for(decision: Decision, concept: Field) -> TextChoice | None:
    """The field that names the text, if this one holds the concepts; None where there would be no text."""
    view = View(decision.fields, concept.level).head()
    if "text" in decision.given:
        usable = [one for one in decision.named_for("text") if view.has(one) and one is not concept]
        return TextChoice(min(usable, key=lambda one: len(one.path))) if usable else None
    proposed = _proposed(decision, view, concept)
    if decision.fields.is_per_text:
        return _in_file_of_one_text(decision, view, concept, proposed)
    if proposed and (choice := _checked(decision, view, concept, proposed)):
        return choice
    known = [one for one in _unnamed(decision, view, concept) if decision.evidence.texts(one.sample)]
    return TextChoice(known[0]) if len(known) == 1 else None


def no_text(decision: Decision, concept: Field) -> str:
    view, fields = View(decision.fields, concept.level), decision.fields
    if "text" in decision.given:
        if concept in decision.named_for("text"):
            return f"text and concept are both {concept.shown}; name them with --text-column and --concept-column."
        return (
            f"--text-column {decision.given['text']!r} lies in another list than {concept.shown}; "
            "name a field above it."
        )
    others = sorted(_unnamed(decision, view, concept), key=lambda one: not values.groups_rows(view[one]))
    example = f", as in {choices('--text-column', others[:1])}" if others else ""
    return f"none of its {fields.describe()} is known as the text's id; name it with --text-column{example}."
