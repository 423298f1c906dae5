"""The roles besides text and concept: score, span, label and the rest."""

from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np
import polars as pl

from evalgraph.feedback import shorten
from evalgraph.markers import STATUS
from evalgraph.questions import Answer, ask
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.decision import Decision
from evalgraph.readers.fields.evidence import Fit
from evalgraph.readers.fields.model import Field, FlatView, Nesting
from evalgraph.readers.tables.header import fold
from evalgraph.readers.tables.numbers import as_numbers, as_shares
from evalgraph.readers.tables.ranks import as_places, ask_whether_words_rank

_FRAGMENTS = r"^\d{1,15}-\d{1,15}(;\d{1,15}-\d{1,15})+$"
_OF_THE_TEXT = ("source", "repeat", "title", "body")
_JOINED = ("start", "end", "span", "words")  # a list of these below a concept holds one mention's fragments


def lowest_level(decision: Decision) -> Nesting:
    """Return the level whose items become rows: the concept's, or that of a list of its mentions."""
    concept, start = decision.roles["concept"], decision.roles.get("start")
    return start.level if start and not start.is_key and concept.level in start.level.chain else concept.level


class _Details:
    def __init__(self, decision: Decision) -> None:
        self.decision, self.roles = decision, decision.roles
        self.concept, self.text = self.roles["concept"], self.roles["text"]
        self.text_depth = len(self.text.level.chain)

    @property
    def view(self) -> FlatView:
        return FlatView(self.decision.fields, lowest_level(self.decision)).head()

    def _reaches(self, one: Field, role: str) -> bool:
        """Return whether the field gives each row one value for this role."""
        chain = lowest_level(self.decision).chain
        if one.level in chain:
            return True
        if role in _JOINED and one.is_key and one.level.parent in chain:
            return one.level.parent is self.concept.level or len(one.level.chain) > self.text_depth + 1
        return role in ("start", "end") and one.level.parent is self.concept.level and not one.is_key

    def _belongs(self, one: Field, role: str) -> bool:
        """Return whether the field's level suits the role: a record's `type` is not that of the concepts in it."""
        is_of_text = len(one.level.chain) <= self.text_depth
        if role in ("title", "body"):
            return is_of_text and len(one.path) == 1
        is_apart = is_of_text and one.level is not self.concept.level and not self.decision.fields.is_table
        return role in _OF_THE_TEXT or not is_apart

    def usable(self, role: str) -> list[Field]:
        """Return the free fields that could play the role, the nearest to the concept first."""
        free = (one for one in self.decision.free if role == "source" or not self.decision.is_foreign(one))
        usable = [one for one in free if not one.fault and self._reaches(one, role) and self._belongs(one, role)]
        return sorted(usable, key=lambda one: (-len(one.level.chain), len(one.path), not one.side.side))

    def named(self, role: str, known: Iterable[str] | None = None) -> list[Field]:
        if role in self.decision.given or role in self.roles:
            return []
        usable, known = self.usable(role), known or names.ROLE_NAMES[role]
        found = [one for name in known for one in usable if name in (one.last.bare, *one.path[-1:])]
        self.decision.fields.refuse_namesakes(found)
        return sorted(found, key=lambda one: not one.side.is_firm)

    def take(self, role: str, fits: Callable[[Field], object] = bool, known: Iterable[str] | None = None) -> None:
        """Give the role to the first field with a usual name that its values do not rule out."""
        if found := next(filter(fits, self.named(role, known)), None):
            self.roles[role] = found

    def obey(self) -> None:
        for role, name in self.decision.given.items():
            if name and role not in ("text", "negation", *self.roles):
                usable = [one for one in self.decision.named_for(role) if self._reaches(one, role)]
                if not usable:
                    raise self.decision.fields.error(
                        f"{name!r} and the concepts in {self.concept.shown} differ in number, "
                        f"so it cannot be their {role}; name a field beside them."
                    )
                # A mapping's name stands for its keys where they name sources, and else for what is below them.
                keys = [one for one in usable if one.name == name and role in ("source", "repeat")]
                self.roles[role] = max(keys or usable, key=lambda one: len(one.level.chain))

    def _is_concepts_own(self, one: Field) -> bool:
        """Return whether the field is beside the concept or in its spans. Its dates or attributes have offsets too."""
        if one.level.parent is not self.concept.level or len(one.path) < 2:
            return one.level is self.concept.level
        name = one.path[-2]
        return names.is_list_name(name) or name in (*names.SPAN_NAMES, "locations", "fragments")

    def span(self) -> None:
        roles, given, error = self.roles, self.decision.given, self.decision.fields.error
        has_pairs = "start" in roles and roles["start"].sample.str.contains(values.PAIRS).any()
        has_none = "" in (given.get("start"), given.get("end"))
        if "length" in roles and (has_pairs or has_none or "end" in roles):
            raise error("a length goes with a start alone; leave out --field length.")
        if has_pairs:
            roles["span"] = roles.pop("start")
            roles.pop("end", None)
        if has_pairs or has_none:
            return
        start_names = [*names.ROLE_NAMES["start"], "offset", "position"]
        self.take("start", lambda one: self._is_concepts_own(one) and _holds_offsets(one), start_names)
        self.take("start", _holds_offsets, start_names)
        if "start" in roles and "length" not in roles:
            self.take("end", lambda one: one.level is roles["start"].level and _holds_offsets(one))
        if "start" in roles and "end" not in roles:
            self.take("length", _holds_offsets, ["length", "len", "ln"])
        if "start" in roles and {"end", "length"} & roles.keys():
            self.take("fragments", lambda one: one.values.str.contains(_FRAGMENTS).all())
            return
        if any(map(given.get, ("start", "end", "length"))):
            raise error("a span needs a start and an end; name both with --field.")
        roles.pop("start", None)
        self.take("span", _holds_pairs, names.SPAN_NAMES)

    def are_words(self, one: Field) -> bool:
        """Return whether the field holds a mention's words. One called `text` may hold the whole text instead."""
        if one.last.bare not in ("text", "span"):
            return True
        is_of_text = len(one.level.chain) <= self.text_depth and (one.sample.str.len_chars() > 60).any()
        is_of_text = is_of_text and not values.varies_within(self.view[self.text], self.view[one])
        return bool({"start", "span"} & self.roles.keys()) and not is_of_text

    def ranks(self, one: Field) -> bool:
        """Return False for words on no known scale. They may be a taxon's `species`, or a scale of the user's own."""
        are_places = one.sample.is_empty() or as_numbers(as_places(one.sample, self.decision.options.ranks)).count()
        if not are_places and self.decision.role == "algorithm" and one.sample.n_unique() > 1:
            ask_whether_words_rank(one.name, one.values, values.examples(one.sample))
        return bool(are_places)

    def is_class(self, one: Field) -> bool:
        """Whether a field called `label` sorts the concepts into a few kinds."""
        are_few = 2 * one.sample.n_unique() <= self.concept.sample.n_unique()
        return are_few and not values.determines(self.view[one], self.view[self.concept])

    def is_label(self, one: Field) -> bool:
        # Beside `predicted_code`, a plain `label` may be the gold concept or its label, so the sides must agree.
        is_beside = one.level is self.concept.level and one.last.side == self.concept.last.side
        are_ids = values.are_one_vocabulary(one.sample, self.concept.sample)
        are_marks = values.is_yes_or_no(one.values) or one.sample.str.contains(STATUS).all()
        return is_beside and not (are_ids or are_marks or self.is_class(one))

    def has_known_labels(self, one: Field) -> bool:
        """A field called `name` may hold a person's, or a mention's words, so the thesaurus must confirm it."""
        texts = self.view[self.text]
        is_of_the_text = values.repeats(texts) and not values.varies_within(texts, self.view[one])
        has_spans = "start" in self.roles or "span" in self.roles
        is_open = values.is_like_ids(self.concept.sample) and not (is_of_the_text or has_spans)
        return is_open and self.is_label(one) and self.decision.evidence.concepts(one.sample) == Fit.LABELS

    def _could_be_scores(self, one: Field) -> bool:
        """Return whether the field holds numbers that vary within a text. A per-text value ranks nothing."""
        texts = self.view[self.text]
        ranks_something = values.varies_within(texts, self.view[one]) or not values.repeats(texts)
        return values.is_numbers(one.sample) and one.sample.n_unique() > 1 and ranks_something

    def _fractions(self, numbers: list[Field]) -> list[Field]:
        """Return the fields without a usual name that may be scores. 428.1 may be a code, and 0.7 a temperature."""
        found = [one for one in numbers if one in self.decision.unread and values.is_fractions(one.sample)]
        found = [one for one in found if not (names.is_aside(one.name) or names.is_id(one.name))]
        return [
            one
            for one in filter(self._could_be_scores, found)
            if not values.sorts_into_runs(self.view[one], self.view[self.text], self.view[self.concept])
        ]

    def _are_votes(self, one: Field) -> bool:
        is_open = self.decision.fields.has_names and one in self.decision.unread and not names.is_aside(one.name)
        are_shares = is_open and as_shares(one.sample) is not None
        return are_shares and values.varies_within(self.view[self.text], self.view[one])

    def _ask_for_score(self, found: list[Field], named: list[Field], unnamed: list[Field]) -> None:
        """A field without a usual name may also be a distance."""
        answers = [Answer.of(values.examples(one.sample), score_column=one.name) for one in found]
        lower = (one.name for one in unnamed if one in found)
        answers += (Answer.of("a lower one is better", score_column=name, lower_is_better=True) for name in lower)
        answers.append(Answer.of("none", unused=[one.name for one in named + unnamed]))
        ask(f"which {self.decision.fields.noun} is the score?", answers)

    def algorithms_score(self) -> None:
        named = list(filter(_is_meant_as_score, self.named("score")))
        numbers = [one for one in self.usable("score") if one not in named and values.is_numbers(one.sample)]
        numbers = [one for one in numbers if not names.speaks_of_negation(one.name)]
        named += (one for one in numbers if names.is_score(one.name))
        unnamed = self._fractions([one for one in numbers if one not in named])
        unnamed += (one for one in self.usable("score") if one not in named and self._are_votes(one))
        if not named:
            return self._ask_for_score(unnamed, named, unnamed) if unnamed else None
        own = [one for one in named if one.side.is_firm] or named
        best, *others = (own[1:] and list(filter(self._could_be_scores, own))) or own[:1]
        if not others and self.concept.is_key and _is_zeros_and_ones(best):
            self.roles["grade"] = best  # {"C1": 1, "C2": 0} says yes and no.
        elif best.sample.len() and not best.sample.str.contains(r"\d|(?i)^(na|nan|n/a|inf)$").any():
            line = self.view.origin("line").filter(self.view[best].is_not_null()).head(1).drop_nulls()
            fault = (
                "".join(f"line {one}: " for one in line) + f"the score {shorten(best.sample[0])} is no finite number"
            )
            ask(f"{fault}, nor is any other. Are there no scores?", [Answer.of("there are none", unused=best.name)])
        else:
            self.roles["score"] = best
            others += (one for one in unnamed if not (best.side.is_firm or _is_of_another_kind(one)))
            if rivals := [one for one in others if one in self.decision.unread and not one.values.equals(best.values)]:
                self._ask_for_score([best, *rivals], named, unnamed)

    def is_grade(self, one: Field) -> bool:
        """Return whether it grades concepts. If each text has just one, a 0 may be its tumour's grade."""
        texts, cells = self.view[self.text], self.view[one]
        is_of_the_text = (cells == "0").any() and not values.varies_within(texts, cells)
        return (values.is_numbers(one.sample) or values.is_yes_or_no(one.values)) and not is_of_the_text

    def experts_grade(self) -> None:
        decision, roles = self.decision, self.roles
        self.take("grade", self.is_grade)
        # If the file also holds predictions, its scores belong to them and not to the expert.
        beside = (one for one in decision.free if one.level is self.concept.level)
        if not any(one.side.is_firm and decision.is_foreign(one) for one in beside):
            self.take("score", lambda one: one.last.bare != "acc" and _is_meant_as_score(one))
        if "score" in roles and "grade" not in decision.given and values.is_whole_numbers(roles["score"].values):
            roles.setdefault("grade", roles["score"])

    def refuse_uneven_scores(self) -> None:
        """Raise if a list of scores beside the list of concepts differs from it in length."""
        lists = (one for one in self.decision.free if one.is_key and one.level.parent is self.concept.level.parent)
        for one in lists:
            if one.last.bare in names.SCORE_NAMES and one.level.parent and self.concept.is_key:
                view = FlatView(self.decision.fields, one.level.parent)
                ours, theirs = (np.bincount(own.level.owners, minlength=len(view)) for own in (self.concept, one))  # type: ignore[arg-type]
                if (uneven := pl.Series(ours != theirs)).any():
                    raise view.error("its concepts and scores differ in number; correct it.", uneven)


def _holds_offsets(field: Field) -> bool:
    return values.is_whole_numbers(field.sample.filter(as_numbers(field.sample).is_not_null()))


def _holds_pairs(field: Field) -> bool:
    cells = field.sample.filter(~field.sample.is_in(values.NO_SPAN))
    return bool(cells.len() and cells.str.contains(values.PAIRS).all())


def _is_meant_as_score(field: Field) -> bool:
    """Return False for levels in words, and for words under a name with a second meaning, such as an accession."""
    are_levels = field.sample.len() and field.sample.str.contains(r"(?i)^(very )?(high|medium|moderate|low)$").all()
    if are_levels and field.last.bare != "score":
        return False
    return field.last.bare not in ("acc", "certainty") or values.is_numbers(field.sample)


def _is_of_another_kind(field: Field) -> bool:
    """A time, a cost, a place or a class mark such as Dewey's 610.1 is no rival to a named score."""
    return names.is_measurement(field.name) or field.sample.str.contains(r"^\d{3}\b").all()


def _names_vocabularies(field: Field) -> bool:
    marks = field.sample.unique().to_list() if field.path[-1:] == ("system",) else []
    return bool(marks) and all(names.is_vocabulary(fold(mark)) or ":/" in mark or "urn:" in mark for mark in marks)


def _is_zeros_and_ones(field: Field) -> bool:
    return field.sample.n_unique() <= 4 and set(as_numbers(field.values.drop_nulls().unique())) == {0, 1}


def _scores_like_the_given(decision: Decision, columns: list[Field]) -> dict[Field, Field]:
    """To name `best_p` after `best` is to say that `next` has its scores in `next_p`."""
    after = {one: then for one, then in pairwise(columns) if one in decision.concepts and then not in decision.concepts}
    are_alike = len({tuple(names.words_of(one.name)[-1:]) for one in after.values()}) == 1
    is_each = decision.given["score"] and are_alike and len(after) == len(decision.concepts) > 1
    return after if is_each and decision.named_for("score")[0] in after.values() else {}


def scores_in_turn(decision: Decision, text: Field) -> dict[Field, Field]:
    """Return the scores of each column, where concepts and scores alternate. Otherwise return none."""
    columns = [one for one in decision.fields.all if one is not text and one not in decision.set_aside]
    if not decision.fields.is_table or len(columns) < 4 or decision.role == "expert":
        return {}
    if "score" in decision.given:
        return _scores_like_the_given(decision, columns)
    has_names = decision.fields.has_names
    scores = [one for one in columns if values.is_fractions(one.sample) and (names.is_score(one.name) or not has_names)]
    found = {one: after for one, after in pairwise(columns) if after in scores}
    have_one_direction = len({names.is_distance(one.name) for one in scores}) == 1
    is_turn = have_one_direction and len(found) == len(scores) > 1 and found.keys().isdisjoint(scores)
    # After a column of other things, such as the mention's words, a score may still be the concept's.
    others = found.keys() - set(decision.concepts)
    are_concepts = all(values.may_be_one_list(decision.concepts[0].sample, one.sample) for one in others)
    return found if is_turn and (are_concepts or not has_names) and found.keys() >= set(decision.concepts) else {}


def choose_details(decision: Decision) -> None:
    details = _Details(decision)
    details.obey()
    details.span()
    # FHIR and its like call a vocabulary a `system`.
    details.take("source", lambda one: not _names_vocabularies(one), names.SOURCE_NAMES[decision.role])
    details.take("repeat")
    details.take("rank", details.ranks)
    details.take("type")
    details.take("words", details.are_words)
    details.take("label", details.is_label)
    details.take("label", details.has_known_labels, ["name"])
    if decision.options.type:
        details.take("type", details.is_class, names.ROLE_NAMES["label"])
    if decision.role == "expert":
        details.experts_grade()
    elif "score" not in decision.given and "score" not in decision.roles:
        details.algorithms_score()
        if "score" not in decision.roles:
            details.refuse_uneven_scores()
    details.take("grade", details.is_grade, ["grade"])
    for role in ("title", "body"):
        details.take(role)
