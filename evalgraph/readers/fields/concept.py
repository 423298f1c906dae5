"""Which field holds the concepts, where the fields have names."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from evalgraph.feedback import listing
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.decision import Decision, choices
from evalgraph.readers.fields.evidence import Fit
from evalgraph.readers.fields.model import Field, View
from evalgraph.readers.fields.names import Tier
from evalgraph.readers.fields.text import TextChoice, no_text, text_for
from evalgraph.readers.tables.numbers import as_numbers

_OPTION = "--concept-column"
_Rank = tuple[Tier, int]
_KEY, _ITEM_ID, _UNNAMED_LIST = (Tier.ID, 1_000), (Tier.ID, 1_001), (Tier.FAINT, 9)
_OTHER_ROLES = {
    *(name for role, known in names.ROLE_NAMES.items() if role != "label" for name in known),
    *(*names.TEXT_NAMES, *names.SPAN_NAMES, *names.MAY_NAME_SOURCES),
    *(name for known in names.SOURCE_NAMES.values() for name in known),
} - {"id"}


@dataclass(frozen=True, eq=False)
class _Candidate:
    decision: Decision
    field: Field
    rank: tuple[_Rank, _Rank]  # of the list that it lies in, and of its own name

    @cached_property
    def text(self) -> TextChoice | None:
        return text_for(self.decision, self.field)

    @cached_property
    def view(self) -> View:
        return View(self.decision.fields, self.field.level).head()

    @cached_property
    def pairs(self) -> pl.DataFrame:
        assert self.text
        texts = self.decision.texts(self.view, self.text.field)
        return pl.DataFrame({"text": texts, "cell": self.view[self.field]}).drop_nulls().unique()

    @cached_property
    def fit(self) -> Fit | None:
        return self.decision.evidence.concepts(self.field.sample)

    @cached_property
    def is_like_ids(self) -> bool:
        return values.is_like_ids(self.field.sample)

    @property
    def tier(self) -> Tier:
        return self.rank[1][0]

    @property
    def is_vague(self) -> bool:
        """`id` and a mapping's keys may as well number the items."""
        return self.rank[1] >= _KEY and self.tier != Tier.WORD

    @property
    def varies(self) -> bool:
        return bool(self.pairs["text"].is_duplicated().any())

    def shares_list_with(self, other: "_Candidate") -> bool:
        return self.view.has(other.field) or other.view.has(self.field)

    def determines(self, other: "_Candidate") -> bool:
        view = self.view if self.view.has(other.field) else other.view
        return self.shares_list_with(other) and values.determines(view[self.field], view[other.field])


def _rank(decision: Decision, field: Field, is_chosen: bool) -> tuple[_Rank, _Rank] | None:
    """How much its names say that it holds concepts. `is_chosen` if an option names a list that it lies in."""
    *outer, own = field.path or ("",)
    leaf, holder = names.concept_rank(own), min(filter(None, map(names.concept_rank, outer)), default=None)
    if field.is_key and not field.path:
        return _KEY, _KEY
    if field.is_key and any(one.path[:-1] == field.path for one in decision.fields.all):
        return (leaf, _KEY) if leaf else (_UNNAMED_LIST, _KEY) if is_chosen else None
    if leaf is None or (own in _OTHER_ROLES and own not in ("subjectid", "spans")):
        return None
    in_one_text = decision.fields.is_per_text or any(one.name == "key" and not one.path for one in decision.fields.all)
    if own == "id" and (holder or is_chosen or (in_one_text and not outer and _is_item(decision, field))):
        leaf = _ITEM_ID
    if not outer:
        return leaf, leaf
    return (holder or _UNNAMED_LIST, leaf) if holder or is_chosen or leaf[0] != Tier.FAINT else None


def _is_item(decision: Decision, field: Field) -> bool:
    """Whether an `id` belongs to one of a text's concepts, and not to a record that holds a list of them."""
    lower = (one for one in decision.fields.all if field.level in one.level.chain[:-1])
    return not any(names.concept_rank(one.path[0]) for one in lower if one.path)


def _objection(one: _Candidate, others: list[_Candidate]) -> str | None:
    """Why its values are no concepts, whatever it is called."""
    field, name = one.field, one.field.path[-1] if one.field.path else ""
    if values.is_verdict(field.values) and not (one.decision.evidence.is_firm and one.fit == Fit.IDS):
        return "says yes or no"
    if names.is_list_name(name) and (values.is_numbers(field.sample) or field.sample.str.contains(values.PAIRS).any()):
        return "holds numbers"
    if one.tier != Tier.ID and values.is_fractions(field.sample):
        # ICD-9's codes are fractions too.
        beside_ids = any(other.field.sample.len() and not values.is_fractions(other.field.sample) for other in others)
        if (beside_ids and not field.last.bare) or (as_numbers(field.sample).abs() <= 1).all():
            return "holds scores"
    if (one.is_vague or others) and values.is_counter(field.sample) and _numbers_items(one, others):
        return "numbers the items"
    return None


def _numbers_items(counter: _Candidate, others: list[_Candidate]) -> bool:
    """Concepts too may be called 1, 2, 3 and come in that order, so something else must be there to be numbered."""
    same_list = (one for one in counter.decision.free if one.level is counter.field.level and one.path)
    unnamed = (one for one in same_list if one is not counter.field and not names.is_known(one.last.bare))
    ids = [one for one in unnamed if values.is_like_ids(one.sample) and not values.is_numbers(one.sample)]
    ids = [one for one in ids if not (counter.text and one is counter.text.field)]
    beside = [one for one in others if one.shares_list_with(counter) and one.field.sample.len()]
    if counter.is_vague and (ids or any(one.is_like_ids and one.fit == Fit.IDS for one in beside)):
        return True
    is_key = counter.rank[1] == _KEY
    if counter.decision.evidence.is_firm and counter.fit == Fit.IDS and not is_key:
        return False
    return any(
        (is_key and one.tier == Tier.ID)
        or ((counter.is_vague or one.tier == Tier.ID) and not (counter.determines(one) and one.determines(counter)))
        for one in beside
    )


def _of_own_side(decision: Decision, pool: list[_Candidate]) -> list[_Candidate]:
    own = [one for one in pool if one.field.side.is_firm]
    # An expert's `gold_label` beside its `code` is that code's label or type.
    if decision.role == "expert" and all(
        one.tier == Tier.WORD and one.field.last.bare and not one.is_like_ids for one in own
    ):
        return own + [one for one in pool if one not in own and (not own or (one.tier == Tier.ID and one.is_like_ids))]
    return own or pool


def _by_values(decision: Decision) -> list[_Candidate]:
    """The fields of no known name that hold the study's concepts."""
    free = (one for one in decision.free if not decision.is_foreign(one) and one.last.bare not in _OTHER_ROLES)
    found = (_Candidate(decision, one, (_UNNAMED_LIST, _UNNAMED_LIST)) for one in free if _may_be_ids(one))
    return [one for one in found if one.fit and one.text]


def _may_be_ids(field: Field) -> bool:
    cells = field.sample
    return bool(cells.len()) and not (field.fault or values.is_verdict(field.values) or values.is_counter(cells))


def _only_one(decision: Decision, found: list[_Candidate]) -> _Candidate | None:
    """Labels give way to ids, but a field that only looks like the known ids may be the poorer of two guesses."""
    known = [one for one in found if one.fit == Fit.IDS] or [one for one in found if one.fit == Fit.LABELS]
    if not known:
        return None
    best = known[0]
    rivals = [one for one in found if (one in known or one.fit == Fit.ALIKE) and not _same_pairs(one, best)]
    if rivals:
        raise decision.refusal(decision.either("concept", [best.field, *(one.field for one in rivals)], _OPTION))
    return best


def _same_pairs(first: _Candidate, second: _Candidate) -> bool:
    return set(first.pairs.iter_rows()) == set(second.pairs.iter_rows())


def _without_constants(pool: list[_Candidate]) -> list[_Candidate]:
    """A patient's number or a text's class stays the same within a text, while its concepts vary."""

    def gives_way(one: _Candidate, other: _Candidate) -> bool:
        if other.tier != Tier.ID or other.is_vague or not other.is_like_ids or other.fit == Fit.NONE != one.fit:
            return False
        is_patient = one.field.path[-1:] == ("subjectid",) and not (one.fit == Fit.IDS != other.fit)
        is_constant = not one.varies and (other.varies or is_patient)
        return is_constant and not values.are_one_vocabulary(one.field.sample, other.field.sample)

    return [one for one in pool if not any(gives_way(one, other) for other in pool if other is not one)] or pool


def _check_rivals(decision: Decision, best: _Candidate, pool: list[_Candidate]) -> None:
    """Refuse two sets of ids from one vocabulary, which are the truth and the picks. Doubt what is less clear."""
    for other in pool:
        if other is best or not other.field.sample.len() or _same_pairs(best, other):
            continue
        both = [best.field, other.field]
        is_outranked = any(one.rank < other.rank and one.field.path[:1] == other.field.path[:1] for one in pool)
        if other.is_vague and (is_outranked or (len(other.field.path) < 2 and not other.field.side.side)):
            continue
        if values.are_one_vocabulary(best.field.sample, other.field.sample) or other.rank == best.rank:
            raise decision.refusal(decision.either("concept", both, _OPTION))
        if best.determines(other) or other.tier == Tier.FAINT or (other.fit == Fit.NONE and best.fit != Fit.NONE):
            continue
        if other.is_like_ids:
            is_rival = other.tier <= best.tier or not best.is_like_ids
        else:
            is_same_kind = other.tier == best.tier and not best.is_like_ids and best.field.last.bare != "label"
            is_rival = is_same_kind and other.field.sample.is_in(best.field.sample.implode()).any()
        if is_rival:
            decision.doubt(
                f"concepts are read from {best.field.shown}, but " + decision.either("concept", both, _OPTION)
            )
            return


def _best(decision: Decision, pool: list[_Candidate]) -> _Candidate | None:
    if len(pool) > 1:
        pool = _without_constants(pool)
    # A name that only hints, such as `output`, needs the evidence of its values.
    best = next(
        (one for one in pool if one.tier != Tier.FAINT or not one.field.side.side or one.field.side.is_firm), None
    )
    if best is None:
        return pool[0] if len(pool) == 1 and pool[0].is_like_ids and not pool[0].field.last.bare else None
    has_others = any(one is not best.field and one.last.bare not in _OTHER_ROLES for one in decision.free)
    may_be_overruled = has_others and "concept" not in decision.given and not best.field.side.is_firm
    if may_be_overruled and decision.evidence.is_firm and best.fit == Fit.NONE:
        found = [one for one in _by_values(decision) if one.fit != Fit.LABELS]
        if better := _only_one(decision, found):
            return better
    _check_rivals(decision, best, pool)
    return best


def _no_concept(decision: Decision, objections: dict[Field, str]) -> str:
    fields = decision.fields
    what = "a prediction" if decision.role == "expert" else "the truth"
    foreign = [one for one in decision.free if decision.is_foreign(one) and _rank(decision, one, False)]
    objections = objections | dict.fromkeys(foreign[:1], f"is named like {what}")
    why = listing((f"{field.shown} {objection}" for field, objection in objections.items()), 3)
    free = [one for one in decision.free if one.last.bare not in _OTHER_ROLES - {"spans"} and one.name != "key"]
    likely = [one for one in free if one not in objections and _may_be_ids(one) and one.last.bare != "id"]
    likely.sort(
        key=lambda one: (decision.is_foreign(one), not values.is_like_ids(one.sample), values.is_numbers(one.sample))
    )
    has_text = any(one.path[-1:] and one.path[-1] in names.TEXT_NAMES for one in fields.all) or fields.is_per_text
    if not (has_text or "text" in decision.given or any(one.name == "key" for one in fields.all)):
        return f"its {fields.describe()} lack a text or its concepts; name them with --text-column and {_OPTION}."
    example = f", as in {choices(_OPTION, likely[:2] or list(objections)[:1])}" if likely or objections else ""
    return (
        f"none of its {fields.describe()} is known as the concept{f' ({why})' * bool(why)}; "
        f"name it with {_OPTION}{example}."
    )


def _candidates(decision: Decision) -> list[_Candidate]:
    is_chosen = "concept" in decision.given
    fields = (
        decision.named_for("concept") if is_chosen else [one for one in decision.free if not decision.is_foreign(one)]
    )
    if is_chosen and len(fields) == 1:
        return [_Candidate(decision, fields[0], (_KEY, _KEY))]
    if is_chosen and len({one.path for one in fields}) < len(fields):
        raise decision.refusal(f"two columns are called {fields[0].shown}; rename one.")
    ranked = ((one, _rank(decision, one, is_chosen)) for one in fields)
    return sorted((_Candidate(decision, one, rank) for one, rank in ranked if rank), key=lambda one: one.rank)


def choose_concept(decision: Decision) -> None:
    """Fill in the roles `concept` and `text`."""
    is_chosen = "concept" in decision.given
    named_ones = _candidates(decision)
    pool = [one for one in named_ones if one.text]
    objections: dict[Field, str] = {}
    if not (is_chosen and len(named_ones) == 1):
        found = ((one.field, _objection(one, [other for other in pool if other is not one])) for one in pool)
        objections = {field: objection for field, objection in found if objection}
        pool = _of_own_side(decision, [one for one in pool if one.field not in objections])
    twins = [one.field for one in pool if one.field.path == pool[0].field.path]
    if len(twins) > 1 and decision.fields.is_table:
        raise decision.refusal(f"two columns are called {twins[0].shown}; rename one.")
    best = pool[0] if is_chosen and len(pool) == 1 else _best(decision, pool)
    if best is None and not is_chosen:
        best = _only_one(decision, _by_values(decision))
    if best is None:
        lone = next(
            (
                one.field
                for one in named_ones
                if not one.text and (is_chosen or one.field.last.bare not in names.TEXT_NAMES)
            ),
            None,
        )
        raise decision.refusal(no_text(decision, lone) if lone and not pool else _no_concept(decision, objections))
    assert best.text
    decision.roles |= {"text": best.text.field} if best.text.field else {}
    decision.roles["concept"] = best.field
    if best.text.doubt:
        decision.doubt(best.text.doubt)
