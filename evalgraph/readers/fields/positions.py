"""Give columns without a header the names of the usual layouts, so that they are read like any others.

A long table has text, concept and score. One text's file has concept, label, notation and score, as Annif writes it.
A column that fits neither gets no name, and so a question settles it.
"""

import re
from dataclasses import replace
from itertools import pairwise

import polars as pl

from evalgraph.feedback import listing, shorten
from evalgraph.questions import Answer, Question, QuestionError, ask
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.decision import Decision
from evalgraph.readers.fields.evidence import Fit
from evalgraph.readers.fields.model import FILE, ROW, SEVERAL, Field, Fields, FlatView, deepest_level
from evalgraph.readers.tables.header import fold
from evalgraph.readers.tables.numbers import as_numbers

_NAME = r"[^\W\d]{3,}([ -][^\W\d]+)?"  # what a column may be called


def _is_mostly_numbers(cells: pl.Series) -> bool:
    """Return whether they are, apart from slips. A list such as `401.9;428.0` is no slip."""
    return 0 < cells.count() <= 2 * as_numbers(cells).count() and not cells.str.contains(r"\d[;|] ?\d").any()


def _names_texts(decision: Decision, first: Field, view: FlatView) -> bool:
    """Return whether the first free column names the texts. A folder's files may be parts of one long table."""
    files, known = view[decision.fields.file_names], decision.evidence.texts
    is_long = not decision.is_one_text and known(files) is False and known(first.sample)
    is_usual = not decision.fields.is_per_text or (view[first] == files).all()
    return is_usual or bool(is_long and not values.is_numbers(first.sample))


def _may_be_codes(column: Field) -> bool:
    """Return whether it holds ids, or numbers of three digits or more, which few scores and ranks have."""
    are_small = column.sample.str.contains(r"^-?\d{0,2}([.,eE]\S+)?%?$")
    return values.is_like_ids(column.sample) and values.share(are_small) < 0.5


def _may_be_in_front(first: Field, others: list[Field]) -> bool:
    """Return whether the first column is a row's number, a date or a flag, which the text and the concept follow."""
    further_codes = filter(_may_be_codes, others[1:])
    if values.is_row_index(first.sample):
        return not all(values.may_be_one_list(others[0].sample, one.sample) for one in further_codes)
    is_no_id = values.is_dates(first.sample) or values.is_yes_or_no(first.sample)
    return bool(others[1:]) and is_no_id and not values.is_numbers(first.sample)


def _mention(columns: list[Field], view: FlatView) -> dict[Field, str]:
    """Name the offsets if a column's words are as long as their spans. Other such neighbours are a question."""
    numbers = {one: as_numbers(view[one]) for one in columns if values.is_whole_numbers(one.sample)}
    lengths = {(a, b): numbers[b] - numbers[a] for a, b in pairwise(columns) if a in numbers and b in numbers}
    fitting = {(a, b): (own.is_between(1, 2_000) & (numbers[a] >= 0)).sum() for (a, b), own in lengths.items()}
    pairs = [(a, b) for (a, b), count in fitting.items() if count == numbers[a].count() == numbers[b].count()]
    for start, end in pairs:
        if words := [one for one in columns if values.fills_its_span(view[one], lengths[start, end])]:
            return {words[0]: "mention", start: "start", end: "end"}
    pairs.sort(key=lambda pair: lengths[pair].sum())
    answers = [
        Answer.of(f"such as {a.sample[0]} to {b.sample[0]}", field=[f"start={a.name}", f"end={b.name}"])
        for a, b in pairs
    ]
    if pairs:
        answers.append(Answer.of("none", unused=list(dict.fromkeys(one.name for pair in pairs for one in pair))))
        ask("which columns count the mentions' characters?", answers, only_for="spans")
    return {one: "location" for pair in pairs[:1] for one in pair}


def _concepts(first: Field, others: list[Field], is_long: bool, view: FlatView, texts: pl.Series) -> list[Field]:
    """Return the first column if the others are as usual, or all of them if they are a list of varying length."""
    are_alike = [values.may_be_one_list(first.sample, one.sample) for one in others]
    if others and all(are_alike) and others[0].values.count() < first.values.count():
        # Where a text has a row for each concept, a further one in that row may correct the first.
        return [] if values.repeats(texts) else [first, *others]
    worded = [one for one in others if not (_is_mostly_numbers(one.sample) or values.is_dates(one.sample))]
    if _may_be_codes(first):  # A further code is then a rival, and words must be its label.
        is_usual = not is_long or all(values.determines(view[first], view[one]) for one in worded)
        numbered = (one for one in others[1:] if values.is_whole_numbers(one.sample) and one.sample.n_unique() > 1)
        is_usual = is_usual and not (
            is_long and any(_may_be_codes(one) and not values.is_dates(one.sample) for one in numbered)
        )
    else:
        is_usual = not (any(map(_may_be_codes, others)) or (is_long and (worded or others[1:])))
    return [first] * (is_usual and not (is_long and any(are_alike)))


def _score(others: list[Field], role: str, is_long: bool) -> Field | None:
    """Return the last column if it holds scores. In Annif's lines of varying length, that is each one's last cell."""
    last = pl.select(pl.coalesce(*(pl.lit(one.values) for one in reversed(others)))).to_series()
    is_ragged = not last.equals(others[-1].values) and values.is_numbers(last)
    score = replace(others[-1], name=SEVERAL, values=last) if is_ragged else others[-1]
    last = score.values
    if role == "expert":  # In one text's file, only a small number is a grade. Any other is a notation.
        is_grade = values.is_whole_numbers(last) and (as_numbers(last) <= 5).all()
        return score if not others[1:] and _is_mostly_numbers(last) and (is_long or is_grade) else None
    if values.is_yes_or_no(last) or not _is_mostly_numbers(last):
        return None
    follows_scores = any(values.is_probabilities(one.sample) for one in others[:-1])
    is_unclear = _may_be_codes(score) or ((is_long or follows_scores) and values.is_whole_numbers(last))
    return None if others[1:] and is_unclear else score


def _ask_if_of_the_text(score: Field, cells: pl.Series, texts: pl.Series) -> None:
    """A whole number that changes only from text to text may be a patient's or a year."""
    is_of_the_text = values.repeats(texts) and cells.n_unique() > 1 and not values.varies_within(texts, cells)
    if is_of_the_text and values.is_whole_numbers(cells) and score.name != SEVERAL:
        answers = [Answer.of("yes", score_column=score.name), Answer.of("no", unused=score.name)]
        ask(f"{score.shown} is {values.examples(cells)}, and the same within each text. Is it the score?", answers)


def _notation(others: list[Field], named: dict[Field, str], role: str) -> dict[Field, list[Field]]:
    """After an IRI and its label, a further code belongs to that concept, unless it may be the score."""
    iris = [one for one in named if one.name == "1" and one.sample.str.contains("^<?https?://").all()]
    is_annif = iris and "label" in named.values() and (role == "expert" or "score" in named.values())
    return {iris[0]: [one for one in others[1:2] if one not in named]} if is_annif else {}


def _ask_about_lines_of_concepts(decision: Decision) -> None:
    """Lines may list concepts or class indices, with a text before them or not."""
    first, *others = decision.fields.all
    if decision.fields.is_per_text or not others or any(one.level is not first.level for one in others):
        return
    is_ragged = len({one.values.count() for one in (first, *others)}) > 1
    are_indices = len({one.values.count() for one in others}) > 1 and all(
        values.is_whole_numbers(one.sample) for one in others
    )
    further = pl.concat(
        one.sample for one in others[:10] if not values.is_probabilities(one.sample) or one is others[0]
    )
    are_known = (
        is_ragged and not values.is_numbers(first.sample) and decision.evidence.concepts(first.sample) == Fit.IDS
    )
    are_concepts = are_known or values.begin_with_a_concept(first.sample, further, is_ragged)
    if not (are_indices or are_concepts) or first.sample.str.contains(r"\d ").any():
        return
    listed = [one.name for one in others]
    answers = [Answer.of("a text, and then its concepts", text_column="1", concept_column=listed).giving(first.values)]
    if are_concepts or values.is_whole_numbers(first.sample):
        rows = decision.fields.row_numbers(first.level).values
        has_one_name = names.concept_rank(fold(first.values[0])) and others[0].values[0] is None
        columns = [] if has_one_name else ["1", *listed]  # Under such a header, the whole line is one cell.
        answers.append(Answer.of("only concepts", text_column=ROW, concept_column=columns).giving(rows))
    if others[1:]:
        detailed = Answer.of("a text, one concept and its details", text_column="1", concept_column="2")
        answers.append(detailed.giving(first.values))
    raise QuestionError([Question("what does each line hold?", tuple(answers), is_about_ids=True)])


def _as_header(texts: pl.Series, columns: list[pl.Series]) -> Answer:
    concepts = [cells[0] for cells in columns if cells is not texts and len(columns) == 2]
    answer = Answer.of(f"yes, and {texts[0]} names the text", text_column=texts[0], concept_column=concepts)
    return answer.giving(texts[1:])


def _ask_whether_header(decision: Decision) -> None:
    """Above rows of words, a header such as `book,genre` shows only in that its words do not come again."""
    fields, evidence = decision.fields, decision.evidence
    if fields.is_per_text or not fields.is_table or len(fields.all) < 2 or fields.origin.height < 3:
        return
    columns = [one.values for one in fields.all]
    if not all(re.fullmatch(_NAME, cells[0] or "") and cells[0] not in cells[1:] for cells in columns):
        return
    texts, concepts = columns[:2]
    is_known = evidence.texts(texts[:1]) or evidence.concepts(concepts[:1]) in (Fit.IDS, Fit.LABELS)
    has_other_case = any((cells[1:].str.contains(r"^\p{Lu}") != cells[0][0].isupper()).all() for cells in columns)
    if not is_known and (has_other_case or values.repeats(concepts) or evidence.texts(texts)):
        as_data = Answer.of("no: it is a text with its concept", text_column="1").giving(texts)
        answers = *(_as_header(cells, columns) for cells in columns), as_data
        text = f"its first row has {listing(shorten(cells[0]) for cells in columns)}. Is that a header?"
        raise QuestionError([Question(text, answers, is_about_ids=True)])


def with_usual_names(decision: Decision) -> Fields:
    fields, given = decision.fields, decision.given
    if not (decision.options.concept_column or given):
        _ask_about_lines_of_concepts(decision)
        _ask_whether_header(decision)
    view, named = FlatView(fields, deepest_level(fields.all)).head(), dict[Field, str]()
    concepts = [fields.named(name, "concept_column")[0] for name in decision.options.concept_column]
    columns = [one for one in decision.free if one not in concepts and (one.sample.len() or one.name in ("1", "2"))]
    has_distances = decision.options.lower_is_better and "score" not in given
    if has_distances and len(columns) == 3 and values.is_numbers(columns[-1].sample):
        named[columns.pop()] = "score"
    if "text" not in given and columns and fields.all[1:] and _names_texts(decision, columns[0], view):
        named[text := columns.pop(0)] = "textid"
        if _may_be_in_front(text, columns):
            return fields
    is_long = "textid" in named.values() or given.get("text", FILE if fields.is_per_text else ROW) != FILE
    if given.keys().isdisjoint(("start", "end", "length")) and (len(view) > 1 or fields.all[3:]):
        named |= _mention(columns, view)
    texts = next((view[one] for one in named if named[one] == "textid"), pl.Series())
    texts = texts if is_long else view[fields.file_names]
    if columns and not concepts and {"start", "location"}.isdisjoint(named.values()):
        concepts = _concepts(columns[0], columns[1:], is_long and "score" not in given, view, texts)
    named |= dict.fromkeys(concepts, "concept")
    others = [one for one in columns if one not in named and concepts and int(one.name) > int(concepts[-1].name)]
    named |= {one: "label" for one in others[:1] if one.name == "2" and not values.is_like_ids(one.sample)}
    others = [one for one in others if one.level is concepts[-1].level]
    if others and (score := _score(others, decision.role, is_long)):
        named[score] = "score"
        if decision.role == "algorithm" and "score" not in given:
            _ask_if_of_the_text(score, view[score], texts)
    every = [replace(one, path=(named[one],)) if one in named else one for one in dict.fromkeys([*fields.all, *named])]
    return replace(fields, all=every, parts=_notation(others, named, decision.role))
