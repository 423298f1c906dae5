"""Choose the field that identifies the text."""

from collections.abc import Callable
from itertools import takewhile

import polars as pl

from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.decision import Choice, Decision
from evalgraph.readers.fields.model import CELL, Field, FlatView
from evalgraph.readers.tables.numbers import as_numbers

# The ranks of field names as the text's id, the clearest first.
_KEY, _ID, _FILE, _TEXT, _ANY_ID, _SUBJECT, _WORDS = range(7)
_PART = "(?i)part|shard|batch|chunk"  # in the name of a file


def _name(field: Field) -> str:
    return field.path[-1] if field.path else ""


def _is_of_a_concept(field: Field) -> bool:
    """Return whether the field describes a concept, as `entities.id` does and `results.documents.id` does not."""
    outer = takewhile(lambda name: name.removesuffix("s") not in names.TEXT_NAMES, reversed(field.path[:-1]))
    return any(map(names.concept_rank, outer))


def _holds_mentions(field: Field, view: FlatView) -> bool:
    """Whether a field called `text` has the words of mentions, which the offsets beside it show."""
    beside = [one for one in view.fields.all if one.level is field.level]
    start, end = (next((one for one in beside if one.last.bare in names.ROLE_NAMES[r]), None) for r in ("start", "end"))
    if not (start and end):
        return any(_name(one) in names.SPAN_NAMES for one in beside) and not values.is_like_ids(field.sample)
    cells, ends = view[field], as_numbers(view[end])
    is_too_short = values.is_phrases(cells) and bool((cells.str.len_chars() < ends).any())
    return is_too_short or values.fills_its_span(cells, ends - as_numbers(view[start]))


def _rank(field: Field, concept: Field, view: FlatView) -> int | None:
    name = _name(field)
    if field.name == "key" and not field.path:  # a mapping's key, which may only number the records
        return _ANY_ID if values.is_counter(field.sample) else _KEY
    if name == "subjectid":  # In SSSOM it is the text, and in hospital data the patient, who may have several.
        return _KEY if _name(concept) == "objectid" else _ANY_ID
    if name in names.TEXT_ID_NAMES or name in names.FILE_NAMES:
        return _ID if name in names.TEXT_ID_NAMES else _FILE
    if name not in names.TEXT_OR_SUBJECT_NAMES or _is_of_a_concept(field):
        return None
    if name not in ("text", "sentence"):
        return _SUBJECT if name in names.SUBJECT_NAMES else _ANY_ID
    if name == "text" and _holds_mentions(field, view):
        return None
    is_id = name == "text" and field.level is concept.level and not values.is_phrases(field.sample)
    return _TEXT if is_id and view.fields.is_table else _WORDS


def _could_be(field: Field, concept: Field) -> bool:
    cells = field.sample
    is_of_other_role = names.is_known(field.last.bare) and _name(field) not in (*names.TEXT_NAMES, "title", "body")
    return not (
        field.fault
        or (is_of_other_role and not names.concept_rank(_name(field)))
        or values.is_yes_or_no(field.values)
        or values.is_probabilities(cells)
        or field.is_key
        or (field.level is concept.level and _is_of_a_concept(field))
        or names.is_split(field.name)
        or field.name == CELL
    )


def _may_be_texts(keys: Field, concept: Field, known: Callable[[pl.Series], bool | None]) -> bool:
    """Return whether a mapping's keys are known texts or, where none is known, ids that each lead to a list."""
    are_known = known(keys.sample)
    are_ids = values.is_like_ids(keys.sample) and not values.is_counter(keys.sample)
    return are_ids and keys.level is concept.level.parent if are_known is None else are_known


def _are_alike(view: FlatView, first: Field, second: Field) -> bool:
    """Return whether both fields group the rows into the same texts."""
    pairs = view[first].to_frame("first").with_columns(second=view[second]).unique()
    return pairs["first"].n_unique() == pairs["second"].n_unique() == pairs.height


def _name_the_same_texts(view: FlatView, first: Field, second: Field) -> bool:
    """Return whether either field will do. If they have some id for different texts, the wrong one would match too."""
    own, other = view[first], view[second]
    return _are_alike(view, first, second) and not (own.is_in(other.implode()) & (own != other)).any()


def _may_be_words_of_texts(field: Field, concept: Field, view: FlatView) -> bool:
    """Return whether every row has a phrase that is not the label of its concept's id."""
    is_label = values.is_like_ids(concept.sample) and values.determines(view[concept], view[field])
    is_remark = field.values.has_nulls() or values.is_dates(field.sample)
    return values.is_phrases(field.sample) and not (is_remark or is_label)


def _rivals_of_vague(best: Field, others: list[Field], concept: Field, view: FlatView) -> list[Field]:
    """Return the fields that may name the text instead of one with a vague name: `id` may be a row number."""
    worded = [one for one in others if names.speaks_of_texts(one.name) or _may_be_words_of_texts(one, concept, view)]
    others = [
        one
        for one in others
        if (_name(one) in names.TEXT_NAMES or values.is_like_ids(one.sample))
        and not (values.is_dates(one.sample) or values.are_one_vocabulary(one.sample, concept.sample))
        and (not names.is_aside(one.name) or {"note", "id"} & {*names.words_of(one.name)})
    ]
    if _name(best) in ("subjectid", "sentence", *names.SUBJECT_NAMES):
        # A patient has several texts, and each text a first sentence. An index without a name numbers neither.
        others = [one for one in (*others, *worded) if one.path or not values.is_row_index(one.sample)]
        return [one for one in others if values.varies_within(view[best], view[one])]
    if best.level is not concept.level or values.repeats(view[best]):
        return []
    unnamed = [one for one in others if values.is_counter(best.sample) and not names.is_known(_name(one))]
    return [
        one for one in others if values.repeats(view[one]) or (one in unnamed and not values.is_numbers(one.sample))
    ]


def _are_other_numbers(field: Field, best: Field, view: FlatView) -> bool:
    """Return whether a field such as `sample_id` gives the same texts other numbers. Either may match by chance."""
    is_id = names.is_id(field.name) or _name(field) == "idx"
    are_numbers = is_id and values.is_numbers(field.sample) and values.is_numbers(best.sample)
    return are_numbers and _are_alike(view, best, field) and not view[field].equals(view[best])


def _in_files_of_one_text(decision: Decision, view: FlatView, concept: Field, ranks: dict[Field, int]) -> Choice:
    """Choose between the file name and a field as the text's id. A folder's file may be part of one long table."""
    files, known = decision.fields.file_names, decision.evidence.texts
    if not ranks:
        return Choice([files])
    best, names_a_text = next(iter(ranks)), min(ranks.values()) < _TEXT
    knows_files, knows_best = known(view[files]), known(view[best])
    if not values.varies_within(view[files], view[best]):
        has_own_ids = (
            ranks[best] != _SUBJECT and values.determines(view[best], view[files]) and not decision.is_one_text
        )
        if knows_files and knows_best and has_own_ids and (view[files] != view[best]).any():
            return Choice([files, best], False)
        is_best = knows_best and not knows_files if knows_files or knows_best else min(ranks.values()) <= _ID
        return Choice([best if is_best and not decision.is_one_text else files])
    if min(ranks.values()) <= _ID or (not decision.is_one_text and (names_a_text or (knows_best and not knows_files))):
        return Choice([best])
    has_spans = any(one.last.bare in names.ROLE_NAMES["start"] for one in decision.fields.all)
    is_counter = values.is_counter(best.sample)
    # Numbers that go on from one file to the next may be those of a long table's texts.
    are_parts = is_counter and not values.repeats(best.sample) and (knows_best or view[files].str.contains(_PART).all())
    is_of_mentions = best.level is concept.level and (
        has_spans or ranks[best] == _WORDS or (is_counter and not are_parts)
    )
    is_plain = decision.is_one_text or is_of_mentions or (knows_files and not are_parts)
    return Choice([files]) if is_plain else Choice([best, files], False)


def _are_unknown_words(texts: Field, view: FlatView, known: Callable[[pl.Series], bool | None]) -> bool:
    """Return whether a query names each file's one text by its words, and the study has only the files' names."""
    files = view.fields.file_names
    is_ruled_out = values.is_phrases(texts.sample) and known(view[files]) and not known(view[texts])
    return bool(is_ruled_out) and not values.varies_within(view[files], view[texts])


def _may_be_ids_of_texts(field: Field, stated: Field, view: FlatView) -> bool:
    """Return whether every row has the field, and it does not merely number the mentions in the `stated` texts."""
    has_other_role = names.has_other_role(field.last.bare) and _name(field) not in names.TEXT_NAMES
    is_other = has_other_role or values.is_yes_or_no(field.values)
    is_place = values.is_scores_or_counts(field.sample) and values.varies_within(view[stated], view[field])
    return not (is_other or view[field].has_nulls() or (is_place and view[stated].n_unique() > 1))


def _rivals_of_stated(decision: Decision, stated: Field, concept: Field, view: FlatView) -> list[Field]:
    """A query does not know what the user has called the texts' ids in a tool's records."""
    known, own = decision.evidence.texts, view[stated]
    further = [one for one in (*decision.fields.of_records, *decision.free) if view.has(one) and one is not concept]
    if further and known(own) is False:
        return [one for one in further if known(view[one]) and _may_be_ids_of_texts(one, stated, view)]
    # A record's number would match by chance if the texts have such numbers too.
    named = (one for one in further if one in decision.fields.of_records and _name(one) in names.TEXT_ID_NAMES)
    return [one for one in named if _are_alike(view, stated, one) and not _name_the_same_texts(view, stated, one)]


def texts_for(decision: Decision, concept: Field) -> Choice:
    """Return the fields that could name the texts of `concept`, or none if --text-column names an unusable one."""
    fields, known = decision.fields, decision.evidence.texts
    view = FlatView(fields, concept.level).head()
    if decision.given.get("text"):
        chosen = decision.texts_named(concept.level)
        usable = [one for one in chosen if view.has(one) and one is not concept]
        may_be_words = usable and decision.role == "algorithm" and not decision.options.text_column
        if may_be_words and _are_unknown_words(usable[0], view, known):
            usable = [fields.file_names]
        is_stated = usable and not decision.options.text_column
        if is_stated and (ids := _rivals_of_stated(decision, usable[0], concept, view)):
            return Choice([*ids, usable[0]], False)
        return Choice(sorted(usable, key=lambda one: len(one.path))[:1])
    free = (*decision.free, *fields.of_records)
    reached = [one for one in free if view.has(one) and one is not concept and one.sample.len()]
    ranks = {one: rank for one in reached if (rank := _rank(one, concept, view)) is not None}
    order = {name: place for place, name in enumerate(names.TEXT_OR_SUBJECT_NAMES)}
    ranks = dict(sorted(ranks.items(), key=lambda item: (item[1], len(item[0].path), order.get(_name(item[0]), 0))))
    # The texts may be the keys within a system's name, or within each file of a folder.
    inner_keys = [one for one in reached if fields.has_fields_below(one) and _may_be_texts(one, concept, known)]
    if fields.is_per_text and not (ranks or decision.is_one_text or known(view[fields.file_names])):
        known_ids = (one for one in reached if known(view[one]) and not values.is_scores_or_counts(one.sample))
        if inner := list(dict.fromkeys([*inner_keys, *known_ids])):
            return Choice([*inner, fields.file_names], False)
    if fields.is_per_text:
        return _in_files_of_one_text(decision, view, concept, ranks)
    for outer in (one for one in ranks if ranks[one] == _KEY and not known(view[one])):
        # A few keys above many ids may as well name annotators or systems.
        if inner := [one for one in inner_keys if one.sample.n_unique() > outer.sample.n_unique()]:
            return Choice([*inner, outer], False)
    is_clear = len(ranks) == 1 and min(ranks.values()) not in (_ANY_ID, _SUBJECT)
    if (
        is_clear
        and (is_known := known(view[next(iter(ranks))])) is not False
        and (is_known or _WORDS not in ranks.values())
    ):
        return Choice(list(ranks))
    others = [one for one in reached if one in decision.unread and (_could_be(one, concept) or one in inner_keys)]
    others.sort(key=lambda one: (values.is_numbers(one.sample), not values.is_like_ids(one.sample)))
    # Reading stops at a row without a text, so a field with gaps as the first answer would hide further questions.
    others.sort(key=lambda one: (not known(view[one]), one.values.has_nulls()))
    if not ranks:
        matching = [one for one in others if known(view[one]) and not values.is_numbers(one.sample)]
        is_file = fields.origin["file"].str.contains(r"\.\w+$").all()
        unnamed = [*others, fields.row_numbers(concept.level), *[fields.file_names] * is_file]
        return Choice(matching if matching and decision.evidence.is_firm else unnamed, False)
    # Row numbers match some texts' ids by chance, so they are no reason to rule another field out.
    matching = [one for one in ranks if known(view[one])]
    if decision.evidence.is_firm and any(not values.is_counter(one.sample) for one in matching):
        ranks = {one: ranks[one] for one in matching}
    best = next(iter(ranks))
    rivals = [one for one in ranks if ranks[one] == ranks[best] and not _name_the_same_texts(view, best, one)]
    others = [one for one in others if one is not best and one not in rivals]
    if best not in matching:
        rivals += (
            one
            for one in (*others, fields.file_names)
            if known(view[one]) and not values.is_scores_or_counts(one.sample)
        )
    if best not in matching and not rivals:
        respells = decision.evidence.respells_to_texts
        near = [one for one in others if not values.is_numbers(one.sample) and respells(view[one])]
        rivals = near if near and not respells(view[best]) else []
    if ranks[best] == _ANY_ID:
        rivals += (one for one in others if _are_other_numbers(one, best, view) and known(view[one]) is not False)
    is_vague = ranks[best] in (_ANY_ID, _SUBJECT) or (_name(best) == "sentence" and values.is_numbers(best.sample))
    if is_vague and (best not in matching or values.is_counter(best.sample)):
        rivals += _rivals_of_vague(best, others, concept, view)
    return Choice(sorted(dict.fromkeys([best, *rivals]), key=lambda one: not known(view[one])), not rivals)
