"""The questions about which fields hold the text and the concept."""

from itertools import combinations, groupby

from evalgraph.feedback import listing
from evalgraph.options.reading import JOINER
from evalgraph.questions import Answer, ask
from evalgraph.readers.corrections import answers_for_corrections, answers_for_removals
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.decision import Choice, Decision
from evalgraph.readers.fields.evidence import Fit
from evalgraph.readers.fields.model import FILE, HEADER, ROW, Field, FlatView, deepest_level

_MOST_PAIRS = 8  # the most (text, concept) pairs that one question offers as answers
_MOST_FAMILIES = 12


def _share_concepts(first: Field, second: Field) -> bool:
    ours, theirs = (
        set(one.sample.str.extract_all(r"[^;|,\s][^;|,]*").explode(empty_as_null=False)) for one in (first, second)
    )
    are_words = not (values.is_numbers(first.sample) or values.is_numbers(second.sample))
    # Columns without names may be one list whatever their values, as long as both are ids or both are words.
    is_one_kind = values.is_like_ids(first.sample) == values.is_like_ids(second.sample)
    is_ragged = first.name.isdecimal() and is_one_kind and (first.values.has_nulls() or second.values.has_nulls())
    are_namesakes = first.path[1:] and first.path[-1:] == second.path[-1:]
    are_numbered = is_ragged or bool(are_namesakes) or names.are_numbered_alike(first.name, second.name)
    are_alike = values.may_be_one_list(first.sample, second.sample)
    return are_numbered or are_alike or (are_words and 5 * len(ours & theirs) > len(ours))


def _without_wholes(decision: Decision, concepts: list[Field]) -> list[Field]:
    """Leave out `#header` where sets such as `*_x` are made of its columns, since it cannot be read beside them."""
    parts = {one: set(decision.fields.parts.get(one, ())) for one in concepts}
    return [one for one in concepts if not any(own and own < parts[one] for own in parts.values())]


def _families(concepts: list[Field], in_order: list[Field]) -> list[list[Field]]:
    """Return the groups of fields that seem to hold one vocabulary, the largest first."""
    found: list[list[Field]] = []
    for own in concepts[:_MOST_FAMILIES]:
        if not any(own in family for family in found):
            found.append([one for one in in_order if one is own or _share_concepts(own, one)])
    return sorted(found, key=len, reverse=True)


def _answers_for_several(
    decision: Decision, text: Field, concepts: list[Field], families: list[list[Field]]
) -> list[Answer]:
    """Return the ways to read several fields together: all count, one corrects another, or each is a source."""
    alike, are_ids = families[0], values.is_like_ids(families[0][0].sample)
    others = (one for one in concepts if one is not text)

    def is_known(field: Field) -> bool:
        return (decision.evidence.concepts(field.sample) or 0) >= Fit.LABELS

    of_one_kind = [one for one in others if values.is_like_ids(one.sample) == are_ids or one.is_key or is_known(one)]
    by_first_word = [list(some) for _, some in groupby(alike, lambda one: names.words_of(one.name)[:1])]
    groups = [group for group in dict.fromkeys(map(tuple, [*families, *by_first_word, of_one_kind])) if len(group) > 1]
    named = [[one.name for one in group] for group in groups]
    answers = [Answer.of(f"all of {listing(group, 4)} count", concept_column=group) for group in named]
    answers += answers_for_removals(decision, text, list(groups[0])) if groups else []
    if alike[1:] and "source" not in decision.given:
        answers.append(Answer.of(f"each is an {decision.role}", concept_column=named[0], field=f"source={HEADER}"))
    return answers


def _with_joined(decision: Decision, texts: Choice) -> Choice:
    """Also offer two ids together if neither follows from the other, as with a patient's and a visit's."""
    in_order = (one for one in decision.fields.all if one in texts.fields)
    ids = [one for one in in_order if names.words_of(one.name)[-1:] == ["id"] or names.speaks_of_texts(one.name)]
    for first, second in combinations(ids, 2):
        view = FlatView(decision.fields, level := deepest_level([first, second])).head()
        if values.varies_within(view[first], view[second]) and values.varies_within(view[second], view[first]):
            joined = Field(first.name + JOINER + second.name, level, view[first] + JOINER + view[second])
            return Choice([*texts.fields, joined], False)
    return texts


def _on_texts(answer: Answer, text: Field, meanings: dict[str, str]) -> Answer:
    meaning = "; ".join(filter(None, (meanings.get(text.name), answer.meaning)))
    return Answer(meaning, (("text_column", text.name), *answer.settings), text.values)


def ask_for_roles(decision: Decision, texts_of: dict[Field, Choice], is_concept_plain: bool) -> None:
    """Ask what is open. `texts_of` has each field that could be the concept, with those that could name its texts."""
    noun, concepts = decision.fields.noun, list(texts_of)
    texts_of = {one: _with_joined(decision, texts) for one, texts in texts_of.items()}
    meanings = {ROW: f"each row of this {decision.role} is a text, numbered from 1", FILE: "the whole file is one text"}

    def answer(**fields: Field) -> Answer:
        shown = (
            meanings.get(one.name) or "a column for each concept: " * (one.name == HEADER) + values.examples(one.sample)
            for one in fields.values()
        )
        found = Answer.of("; ".join(shown), **{option: one.name for option, one in fields.items()})
        return found.giving(fields["text_column"].values) if "text_column" in fields else found

    likeliest = texts_of[concepts[0]].fields[0]
    pairs = [(text, one) for one in concepts for text in texts_of[one].fields]
    pairs = [(text, one) for text, one in pairs if one is not likeliest or text.name not in meanings]
    is_text_plain = all(texts.is_plain for texts in texts_of.values())
    apart = _without_wholes(decision, concepts)
    in_order = sorted(apart, key=decision.fields.all.index)  # Their order ranks a row's concepts.
    families = [concepts[:1]] if is_concept_plain else _families(apart, in_order)
    their_texts = [text for text in texts_of[families[0][0]].fields if text not in families[0]] or [likeliest]
    together = [] if is_concept_plain else _answers_for_several(decision, their_texts[0], in_order, families)
    if not (is_text_plain or is_concept_plain) and len(pairs) <= _MOST_PAIRS:
        answers = [answer(text_column=text, concept_column=one) for text, one in pairs]
        answers += (_on_texts(one, their_texts[0], meanings) for one in together)
        rows = (text for text in their_texts[1:] if text.name == ROW and together)
        answers += (_on_texts(together[0], text, meanings) for text in rows)
        return ask(f"which {noun}s are the text and the concept?", answers, is_about_ids=True)
    if not is_concept_plain:
        together += answers_for_corrections(decision, likeliest, concepts) if is_text_plain and together else []
        answers = [answer(concept_column=one) for one in concepts]
        if is_text_plain:
            answers = [
                one.giving(texts.fields[0].values) for one, texts in zip(answers, texts_of.values(), strict=True)
            ]
        ask(f"which {noun} is the concept?", answers + together, is_about_ids=True)
    if not is_text_plain:
        texts = {
            text.name: text
            for text, _ in sorted(pairs, key=lambda pair: pair[0].name in meanings and pair[0] is not likeliest)
        }
        ask(f"which {noun} names the text?", [answer(text_column=one) for one in texts.values()], is_about_ids=True)
