"""Find the items of an input that each list a text's concepts. A text with several may have been answered twice."""

import re

from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.decision import Decision
from evalgraph.readers.fields.model import FILE, Field, Nesting

_ANSWER_WORDS = {
    *("samples", "choices", "generations", "completions", "responses", "replies", "answers", "outputs"),
    *("runs", "attempts", "tries", "trials", "repeats", "beams", "nbest"),
}


def is_chat(dotted: str) -> bool:
    """Return whether a field holds what is said in each turn of a chat with a model."""
    return re.search(r"(messages|conversations?|chat|dialog(ue)?)\.(content|value)$", dotted) is not None


def is_named_as_answers(dotted: str) -> bool:
    """Return whether a field lies in a list such as `samples`, where a model answers one request several times."""
    return is_chat(dotted) or any(not _ANSWER_WORDS.isdisjoint(names.words_of(part)[-1:]) for part in dotted.split("."))


def _are_bare(decision: Decision, level: Nesting, concept: Field) -> bool:
    """Return whether nothing says what the level's items are: they have no field, nor a name such as `sentences`."""
    are_pieces = any(names.is_list_name(one) or names.is_piece(one.removesuffix("s")) for one in concept.path)
    return not (are_pieces or any(one.level is level and one is not concept for one in decision.fields.all))


def level_of_answers(decision: Decision) -> Nesting | None:
    """Return the level of those items: a list under the text, or the text's own. Return None if rows are picks."""
    roles, text, concept = decision.roles, decision.roles["text"], decision.roles["concept"]
    if decision.options.select:
        return None
    have_lists = (one.sample.str.contains(values.SEVERAL_IDS).any() for one in decision.concepts)
    in_cells = decision.options.prose or any(have_lists)
    below = concept.level.chain[len(text.level.chain) :]
    spans = [roles[role].level for role in ("start", "span") if role in roles]
    has_groups = below and (below[1:] or in_cells) and below[0] not in spans
    if has_groups and (is_named_as_answers(concept.name) or (not spans and _are_bare(decision, below[0], concept))):
        return below[0]
    if text.name == FILE:  # Each line of JSON may be a record of its own.
        return text.level if below and not (spans or decision.fields.is_table) else None
    is_one_mention = text.level in spans and not decision.options.prose
    has_lists = any(one.level is not text.level for one in decision.concepts)
    return text.level if (has_lists or in_cells) and not is_one_mention else None
