"""Find the fields that hold the concepts, in an input whose fields have names.

The input is plain if one field has a usual name and rules out every other. If not, a question offers those that remain.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.asking import ask_for_roles
from evalgraph.readers.fields.decision import Choice, Decision
from evalgraph.readers.fields.evidence import Fit
from evalgraph.readers.fields.model import CELL, Field, FlatView
from evalgraph.readers.fields.names import Tier
from evalgraph.readers.fields.text import texts_for


def _is_called(field: Field, text_names: list[str]) -> bool:
    """Return whether the field has one of these names, or is the keys of a mapping of texts."""
    return field.last.bare in text_names or (field.name == "key" and not field.path)


@dataclass(frozen=True, eq=False)
class _Candidate:
    decision: Decision
    field: Field

    @cached_property
    def texts(self) -> Choice:
        return texts_for(self.decision, self.field)

    @cached_property
    def view(self) -> FlatView:
        return FlatView(self.decision.fields, self.field.level).head()

    @cached_property
    def fit(self) -> Fit | None:
        return self.decision.evidence.concepts(self.field.sample)

    @cached_property
    def is_like_ids(self) -> bool:
        return values.is_like_ids(self.field.sample)

    @cached_property
    def is_counter(self) -> bool:
        """Return whether the values count up. Under a concept's name it takes over three: A1, A2, A3 may be codes."""
        return values.is_counter(self.field.sample) and (self.tier in (None, Tier.FAINT) or self.field.sample.len() > 3)

    @property
    def is_doubtful(self) -> bool:
        """Return whether the field may be a serial number, or the id of what is tagged."""
        name = self.field.last.bare
        # SSSOM has the concept under `object_id`, and a museum the text.
        is_object = name == "objectid" and not self.texts.is_plain
        return self.is_counter or name == "subjectid" or is_object or (name == "qid" and not self.varies)

    @cached_property
    def varies(self) -> bool:
        return values.varies_within(self.view[self.texts.fields[0]], self.view[self.field].fill_null(""))

    @property
    def _is_wikidata(self) -> bool:
        """Return whether `qid` holds Wikidata's ids, after or below a text. Otherwise it names queries."""
        fields, cells = self.decision.fields, self.field.sample
        before = [one for one in fields.all if one.level in self.field.level.chain[:-1]]
        before += fields.all[: fields.all.index(self.field)]
        has_texts = fields.is_per_text or any(_is_called(one, names.TEXT_NAMES) for one in before)
        # Queries are numbered closely, and have another field for their concepts.
        numbers = cells.str.extract(r"^Q(\d{1,12})$").drop_nulls().unique().cast(int).to_list()
        are_scattered = bool(numbers) and max(numbers) - min(numbers) > 20 * len(numbers)
        has_concepts = any(one.last.bare in names.CONCEPT_ID_NAMES for one in fields.all)
        has_texts = has_texts or self.fit == Fit.IDS or (bool(before) and are_scattered and not has_concepts)
        are_items = values.share(cells.str.contains(r"\bQ[1-9]")) > 0.5
        return has_texts and are_items and not self.decision.evidence.texts(cells)

    @cached_property
    def tier(self) -> Tier | None:
        """Return how strongly the name suggests concepts. `id` and mapping keys are weak: they may number items."""
        field, fields = self.field, self.decision.fields
        *outer, own = field.path or ("",)
        if own == "qid" and self._is_wikidata:
            return Tier.ID
        if self.decision.is_foreign(field) or names.has_other_role(own):
            return None
        if fields.has_fields_below(field):
            return Tier.FAINT if not own or names.concept_rank(own) else None
        if own == "id":  # It may be a concept's only within a list of concepts, or within one text's value.
            is_in_text = fields.is_per_text or any(one.name == "key" and not one.path for one in fields.all)
            has_lists = any(field.level in one.level.chain[:-1] and one.is_key for one in fields.all)
            is_in_concepts = any(map(names.concept_rank, outer)) and outer[-1] != "message"
            is_of_concept = is_in_concepts if outer else is_in_text and not has_lists
            return Tier.FAINT if is_of_concept else None
        if not field.path:
            return Tier.ID if field.is_key else None
        return Tier.FAINT if own == "subjectid" else (names.concept_rank(own) or (None,))[0]

    @property
    def is_named(self) -> bool:
        return self.tier is not None

    @property
    def could_be(self) -> bool:
        """Return whether the values could be concepts, as opposed to yes/no flags, offsets or scores."""
        field, cells = self.field, self.field.sample
        if values.is_yes_or_no(field.values):
            are_two_classes = self.is_named and self.decision.options.classes is not None and values.is_numbers(cells)
            return are_two_classes or (self.decision.evidence.is_firm and self.fit == Fit.IDS)
        if self.tier == Tier.ID or cells.is_empty():
            return self.is_named
        is_place = names.is_place(field.name) or (names.is_list_name(field.last.bare) and not field.is_key)
        holds_offsets = is_place and cells.str.contains(rf"^\d{{1,6}}$|{values.PAIRS}").all() and self.fit != Fit.IDS
        return not (holds_offsets or values.is_probabilities(cells) or values.has_negative_fractions(cells))

    @cached_property
    def is_possible(self) -> bool:
        return self.could_be and bool(self.texts.fields)

    @property
    def is_aside(self) -> bool:
        """Return whether the field has another role, or is a remark, a date or a row number that no concept fits."""
        field, cells = self.field, self.field.sample
        is_of_words = field.last.bare in (*names.ROLE_NAMES["title"], *names.ROLE_NAMES["body"])
        if field.last.bare == "topicid":  # It is TREC's query, and a news agency's concept.
            return False
        may_name_pages = field.last.bare == "title" and self.texts.fields and self.varies  # as Wikipedia's linkers do
        if (may_name_pages and (self.fit or 0) >= Fit.LABELS) or field.path[-2:] in names.ANSWER_PATHS:
            return False
        if is_of_words and (len(field.path) > 1 or field.is_key) and self.is_like_ids:  # the ids that were found there
            return False
        if self.is_named or names.has_other_role(field.last.bare):
            return not self.is_named
        if field.last.bare in names.SUBJECT_NAMES and self.decision.evidence.texts(cells):
            return True
        is_remark = (names.is_aside(field.name) or values.is_dates(cells)) and self.fit != Fit.IDS
        is_remark = is_remark or values.is_yes_or_no(values.filled(cells))
        return is_remark or bool(field.fault) or (self.is_counter and not values.repeats(cells))

    @property
    def is_last_resort(self) -> bool:
        """Return whether to offer it if no field is plain: it has two classes, or `coder`'s ids, or scored keys."""
        field, name = self.field, self.field.last.bare
        is_of_a_source = name in (*names.SOURCE_NAMES["expert"], "system", *names.MAY_NAME_SOURCES)
        is_of_a_source = is_of_a_source and self.is_like_ids and field.sample.n_unique() > 2
        has_scores = name in names.SCORE_NAMES and self.decision.fields.has_fields_below(field)
        are_two_classes = self.is_named and values.is_yes_or_no(field.values)
        return (are_two_classes or ((has_scores or is_of_a_source) and self.could_be)) and bool(self.texts.fields)

    @property
    def may_be_classes(self) -> bool:
        """Return whether only its name sets it aside, such as `section` or `language`."""
        cells = self.field.sample
        return names.is_aside(self.field.name) and self.is_possible and not (values.is_dates(cells) or self.is_counter)

    @cached_property
    def pairs(self) -> set[tuple[str, str]]:
        cells = self.decision.evidence.meanings(self.view[self.field])
        return set(self.view[self.texts.fields[0]].to_frame("text").with_columns(cell=cells).drop_nulls().iter_rows())

    def shares_vocabulary_with(self, other: "_Candidate") -> bool:
        ours, theirs = self.field.sample, other.field.sample
        if self.is_counter != other.is_counter and values.is_numbers(ours):
            return False
        return values.are_one_vocabulary(ours, theirs) or values.share(theirs.is_in(ours.implode())) >= 0.2

    def says_the_same_as(self, other: "_Candidate") -> bool:
        """Return whether both fields give the same concepts, or map one to one as ids and their labels do."""
        if self.pairs == other.pairs:
            return True
        is_only_label = other.is_like_ids and not (self.is_like_ids or other.is_counter)  # A label may be out of date.
        if is_only_label or self.field.level is not other.field.level or self.shares_vocabulary_with(other):
            return False
        return values.are_synonyms(self.view[self.field], self.view[other.field])

    def is_mixed_with(self, other: "_Candidate") -> bool:
        """Return whether one list has bare ids in one of these fields, and records with an id in the other."""
        bare, nested = sorted((self.field, other.field), key=lambda one: len(one.path))
        if not (bare.is_key and nested.path[: len(bare.path)] == bare.path != nested.path):
            return False
        view = FlatView(self.decision.fields, bare.level)
        return 0 < view[bare].count() == view[bare].filter(view[nested].is_null()).count() and nested.sample.len() > 0

    def is_beside(self, other: "_Candidate") -> bool:
        """Return whether `other` is in the same texts' records, and not in a second list with texts of its own."""
        return other.texts.fields[0].level in self.field.level.chain

    def rules_out(self, other: "_Candidate") -> bool:
        """Return whether `other` can be left unread beside this field, which has a usual name."""
        own, theirs, is_foreign = self.field, other.field, self.decision.is_foreign(other.field)
        if self.is_doubtful and not self.texts.is_plain and theirs.sample.len():  # It may itself name the texts.
            return False
        if theirs.sample.is_empty() or theirs is self.texts.fields[0]:
            return True
        # Beside `predicted_codes`, a plain `codes` is the gold standard.
        is_plain_name = other.is_named and own.side.is_firm and not (theirs.side.is_firm or self.is_doubtful)
        if (is_plain_name and self.is_beside(other)) or (is_foreign and theirs.side.is_firm):
            return True
        if own.sample.is_empty() or (self.fit == Fit.NONE and other.fit) or self.is_mixed_with(other):
            return False
        is_unfit = other.fit == Fit.NONE and self.fit and self.decision.evidence.is_firm
        may_be_serial = self.is_doubtful or own.last.bare == "id"
        if (is_unfit and (self.tier, other.tier) != (Tier.FAINT, Tier.ID)) or (is_foreign and not may_be_serial):
            return True
        if 2 * theirs.values.count() <= own.values.count() and other.fit == Fit.LABELS:
            return other.pairs <= self.pairs  # A reviewer may add concepts by their labels.
        return self.says_the_same_as(other) or not (self.shares_vocabulary_with(other) or self._rivals(other))

    def _has_more_labels_in(self, other: "_Candidate") -> bool:
        """Return whether `other` is called like `further subjects`, or holds labels that are known as concepts."""
        name = other.field.name
        is_named = not (names.is_kind(name) or {*names.words_of(name)}.isdisjoint(names.WORD_NAMES))
        # MARC's fields for subjects begin with a 6.
        is_named = is_named or bool(re.match(r"6\d\d\b", name)) or other.field.last.bare in names.FURTHER_NAMES
        return is_named or other.fit == Fit.LABELS or other.field.sample.is_in(self.field.sample.implode()).any()

    def _rivals(self, other: "_Candidate") -> bool:
        """Return whether `other`, whose values are of another kind, may still be the concept."""
        if not (self.is_like_ids or other.is_like_ids or other.is_named) and self._has_more_labels_in(other):
            return True
        if other.tier == Tier.WORD and not other.is_like_ids:
            return self.tier == Tier.WORD or self.is_doubtful
        if (other.fit == Fit.IDS or other.field.last.bare == f"{self.field.last.bare}id") and not other.is_counter:
            return True
        if values.have_icd_codes(self.field.sample, other.field.sample):
            return True
        is_of_the_text = self.varies and not other.varies and self.is_beside(other)
        if is_of_the_text and other.texts.fields[0] is not self.field and (self.is_like_ids or not other.is_named):
            return False
        if other.tier in (Tier.ID, Tier.WORD):
            return True
        cells = other.field.sample
        may_be_concepts = values.repeats(cells) or cells.str.contains(r"^[A-Z]+(:\d{4,}|\d{6,})$").all()
        is_item_id = other.field.last.bare in names.ITEM_ID_NAMES and (self.tier == Tier.ID or not may_be_concepts)
        has_mentions = any(one.last.bare in names.ROLE_NAMES["start"] for one in self.view.fields.all)
        is_unsure = self.is_doubtful or (has_mentions and not self.is_like_ids)
        numbers_rows = other.is_doubtful or is_item_id or values.is_scores_or_counts(cells)
        return (other.is_like_ids or is_unsure) and not numbers_rows


def _by_name(one: _Candidate) -> tuple[object, ...]:
    """Order the fields that have usual names. An expert's `gold_label` beside its `code` is that code's label."""
    is_own = one.field.side.is_firm and (one.decision.role == "algorithm" or one.is_like_ids)
    is_unfit = one.fit == Fit.NONE and one.decision.evidence.is_firm
    by_values = one.tier != Tier.ID, one.is_doubtful, not one.is_like_ids, not one.varies
    rank = names.concept_rank(one.field.last.bare) or (one.tier, 0)
    return not is_own, one.field.sample.is_empty(), is_unfit, *by_values, rank


def _by_likelihood(one: _Candidate) -> tuple[object, ...]:
    by_values = not one.is_like_ids, -len(one.field.level.chain), -one.field.sample.rle().len()
    is_texts_name = not one.is_named and _is_called(one.field, names.TEXT_OR_SUBJECT_NAMES)
    by_names = one.decision.is_foreign(one.field), not one.is_named, one.tier == Tier.FAINT, is_texts_name
    return one.is_doubtful, -(one.fit or 0), *by_names, *by_values


def _choice(decision: Decision, fields: list[Field]) -> tuple[list[_Candidate], bool]:
    """Return the fields that could hold the concepts, the likeliest first, and whether the input is plain."""
    found = [_Candidate(decision, one) for one in fields if one.name != CELL]
    found = [one for one in found if one.is_named or one.field in decision.unread]
    named = [one for one in found if one.is_named and one.is_possible]
    best = min(named, key=_by_name) if len(named) > 1 else next(iter(named), None)
    likely = [one for one in found if one is not best and not one.is_aside and one.is_possible]
    left = [one for one in likely if best and not best.rules_out(one)]
    if not decision.fields.has_names and len(listed := [one for one in named if one.tier == Tier.ID]) > 1:
        return listed, True
    if best and all(best.is_mixed_with(one) and best.shares_vocabulary_with(one) for one in left):
        return [best, *left], True
    likely += (one for one in found if not best and one not in likely and one.is_last_resort)
    likely += [one for one in found if not best and one not in likely and any(map(one.is_mixed_with, likely))]
    # A sole candidate may be needed for the texts, as `article` is beside `section`.
    if not best and len(likely) == 1 and not likely[0].texts.is_plain:
        likely += (one for one in found if one not in likely and one.may_be_classes)
    left = [best, *left] if best else likely or [one for one in found if one.is_possible]
    # The name of a list of bare ids and records stands for both, so its records alone are no answer.
    bare = {one.field.path: one for one in left if one.field.path}
    left = [one for one in left if not ((above := bare.get(one.field.path[:-1])) and one.is_mixed_with(above))]
    return sorted(left, key=_by_likelihood), False


def _named(decision: Decision, name: str, written: Sequence[str]) -> tuple[list[_Candidate], bool]:
    """Return the fields that --concept-column names, and whether that settles it. A list may have several."""
    first, *below = decision.fields.named(name, "concept_column")
    decision.fields.refuse_namesakes([first, *below])
    own, is_named_itself = _Candidate(decision, first), first.name == name
    if is_named_itself and not below:
        return [own], True
    if refined := [other for other in written if other.startswith(f"{name}.")]:  # An answer has chosen among them.
        chosen = (_Candidate(decision, one) for one in below if one.name in refined)
        return [own] * any(map(own.is_mixed_with, chosen)), True
    if not below:
        return [own], True
    found, is_plain = _choice(decision, below if is_named_itself else [first, *below])
    if is_named_itself and any(map(own.is_mixed_with, found)):
        return ([own, *found], True) if len(found) == 1 else (found, False)
    only_numbers_records = found and values.is_counter(first.sample) and not decision.fields.class_count
    if is_named_itself and not only_numbers_records:
        return [own], True
    return found, is_plain or len(found) == 1


def concepts_and_texts(decision: Decision) -> list[tuple[Field, Field]]:
    """Return a (concept field, text field) pair for each field that holds concepts."""
    fields, written = decision.fields, [*decision.options.concept_column]
    # An option may choose among the records in a query's `concept`, whose bare ids still count.
    if "concept" in fields.stated and all(name.startswith("concept.") for name in written):
        written.insert(0, "concept")
    pairs = []
    for found, is_plain in [_named(decision, name, written) for name in written] or [_choice(decision, decision.free)]:
        if not found and is_plain:
            continue
        if not found:
            raise fields.error(f"none of its {fields.describe()} can be the concept; name it with --concept-column.")
        if not found[0].texts.fields:
            raise fields.error(
                f"--text-column {decision.given['text']!r} cannot name the texts of {found[0].field.shown}; "
                "name another field, beside it or above it."
            )
        ask_for_roles(decision, {one.field: one.texts for one in found}, is_plain)
        pairs += [(one.field, one.texts.fields[0]) for one in (found if is_plain else found[:1])]
    return pairs
