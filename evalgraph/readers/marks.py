"""Interpret the fields without a role. Their values ("marks") may exclude a row, or name its source.

Known marks, such as `negated`, are applied. Any other that could change a figure prompts a question.
"""

import re
from collections import Counter
from dataclasses import replace
from itertools import combinations

import polars as pl

from evalgraph.feedback import listing, plural, shorten
from evalgraph.markers import MISSING
from evalgraph.options.reading import JOINER, SOURCE_FIELDS, ReadingOptions, Rule, can_be_joined
from evalgraph.questions import Answer, ask
from evalgraph.rdf.iris import IRI_START, PREFIX
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.decision import ALL_OTHERS
from evalgraph.readers.fields.evidence import Evidence, Fit
from evalgraph.readers.fields.model import SAMPLE_SIZE
from evalgraph.readers.fields.values import holding
from evalgraph.readers.mappings import as_mappings
from evalgraph.readers.removals import with_removals
from evalgraph.readers.row_filters import cells_of
from evalgraph.readers.rows import TEXT_OF_A_RUN, Annotations
from evalgraph.readers.slots import ask_for_slot
from evalgraph.readers.splits import holds_splits
from evalgraph.readers.tables.header import fold
from evalgraph.readers.tables.numbers import as_numbers
from evalgraph.reading import Reading, Use

_MOST_VALUES = 120  # A field with more holds no marks. UMLS has some hundred vocabularies in English.
_EARLIEST_UNIX_TIME = 10**9  # in 2001
_NEGATIONS = ("negated", "negation", "absent", "not", "neg", "not present")
# These values of a negation field leave the concept counted.
_AFFIRMATIONS = (
    *("affirmed", "affirmative", "positive", "pos", "present", "n", "f", "none", "null", "na", "nan", "-"),
    *("possible", "conditional", *values.NO, *values.YES),
)
# These mean the same in a field of any name.
_REASONS = {"negated": "negated", "negation": "negated", "rejected": "rejected", "reject": "rejected"}
_DENIAL = (
    r"^(no|not|false|neg|negative|absent|absence|denie[ds]|denial|declined?|ruled.?out|refuted|exclude[d]?|deleted?"
    r"|removed?|discard(ed)?|dropp?(ed)?|ignored?|dismissed|deprecated|withdrawn|retracted|cancell?ed|incorrect|wrong"
    r"|invalid|irrelevant|spurious|erroneous|error|false.?positive|fp|nein|non|(very.)?unlikely|entered.in.error"
    r"|un(supported|confirmed|substantiated)|hallucinat(ed|ion)|disagreed?|disputed|false.?negative|fn|missed"
    r"|(left|right)_only|r/o|neg[_-]\w+|\w+_neg|(wrong|incorrect)[ ,:-]+(code|concept|label|term|link|delete|remove)"
    r"|negativ[oa]?|falsch|fals[oa]|errat[oa]|sbagliat[oa]|incorrect[oa]|fout|obs-da|ontkend|阴性|陰性"
    r"|negad[oa]|negat[oa]|verneint|negiert|ausgeschlossen|niée?|ausente)([.!]| \(.*\))?$"
)
_DENIAL_PHRASE = r"^(no|not|non)([ _|-]\w+){1,3}\.?$|^no[,.:;] |(\b|_)(negated|rejected|absent|denied|ruled.out)(\b|_)"
# These may also be the name of a section.
_NOT_THE_PATIENTS = (
    r"^(hypothetical|family.?(medical.)?(history|hx|member)|familienanamnese|(associated.with.)?someone.else"
    r"|(pertinent.)?negatives|negative.findings):?$"
)
_THE_PATIENT, _RELATIVES = {"patient", "proband", "self"}, {"family", "mother", "father", "sibling", "relative"}
_DELETING_NAMES = ("denied", "deleted", "rejected", "removed", "excluded", "filtered", "expired", "superseded")
_SIGN = "[x×✓✔✅☑☒☐✗✘✖❌❎⭕👍👎🟢🔴][\\ufe0f\\U0001f3fb-\\U0001f3ff]?"  # perhaps as an emoji, in any colour
_FLAGS = [
    {*values.NO, *values.YES, "-1", "-1.0", "ja", "nein", "oui", "non", *map(str.lower, MISSING)},
    *({"y", "n"}, {"t", "f"}, {"+", "-"}, {"x", "-"}, {"pass", "fail"}, {"passed", "failed"}, {"good", "bad"}),
    *({"checked", "unchecked"}, {"thumbs_up", "thumbs_down"}, {"on", "off"}, {"like", "dislike"}),
    *({"ja", "nee"}, {"ja", "nej"}, {"ja", "nei"}, {"sim", "não", "nao"}, {"tak", "nie"}, {"ano", "ne"}, {"да", "нет"}),
    *({"kyllä", "ei"}, {"evet", "hayır"}, {"是", "否"}, {"はい", "いいえ"}),
]


def _as_written(cells: pl.Series) -> dict[str, str]:
    """Map each distinct mark in lower case, for comparing, to its spelling in the file, for messages."""
    items = cells.drop_nulls().unique(maintain_order=True).str.split(values.JOINT).explode(empty_as_null=True)
    return {item.lower(): item for item in items.drop_nulls().str.strip_chars() if item}


def _is_flag(marks: list[str]) -> bool:
    are_signs = len(marks) <= 3 and all(re.fullmatch(_SIGN, mark) for mark in marks)
    return are_signs or any(spellings.issuperset(marks) for spellings in _FLAGS)


def _having(cells: pl.Series, marks: list[str]) -> pl.Series:
    none = pl.repeat(False, cells.len(), eager=True)
    return pl.select(pl.any_horizontal(none, *(pl.lit(holding(cells, mark)) for mark in marks))).to_series()


def _negating(name: str, marks: list[str]) -> tuple[list[str], list[str]]:
    """Return two lists of a negation field's marks: those that negate, and those that are not understood."""
    parts = {fold(part) for part in name.split(".")}
    further = ("-1",) if "polarity" in parts else () if parts & {"predicatemodifier", "assertion"} else values.YES
    negating = [mark for mark in marks if mark in (*_NEGATIONS, *further)]
    unclear = marks if "assertion" in parts and _is_flag(marks) else []
    if "polarity" in parts and not negating:  # Beside -1, a 0 is neutral. Beside 1 alone, it may be the denial.
        unclear = [mark for mark in marks if mark in values.NO]
    return negating, [mark for mark in marks if mark not in negating and (mark in unclear or mark not in _AFFIRMATIONS)]


def negates(name: str, mark: str) -> bool:
    return bool(_negating(name, [mark.strip().lower()])[0])


def _doubtful(name: str, cells: pl.Series, marks: list[str], role: str) -> list[str]:
    """Return the marks that may mean that a row does not count, in a field that is not about negation."""
    is_id = names.words_of(name)[-1:] == ["id"]
    is_of_people = not _RELATIVES.isdisjoint(marks) or names.words_of(name)[-1:] in (["experiencer"], ["subject"])
    if fold(name) in ("language", "lang"):  # `no` is Norwegian.
        return []
    if "=" in marks:  # Beside its equivalences, an alignment has weaker relations.
        return [mark for mark in marks if mark != "="]
    if is_of_people and not _THE_PATIENT.isdisjoint(marks):
        return [mark for mark in marks if mark not in _THE_PATIENT]
    above, _, last = name.rpartition(".")
    last = fold(last)
    if last in ("n", "i", "no", "nr", "num", "number") and names.is_list_of_pieces(above):  # as `sentences.n`
        return []
    if last in names.TALLY_NAMES and (zeros := [mark for mark in marks if mark in values.NO and mark[0] == "0"]):
        return zeros
    if _is_flag(marks) and not names.is_split(name):
        # A sentence's number may be 0 or 1, and a note may be an x.
        is_aside = (names.is_aside(name) or is_id) and max(map(len, marks)) == 1
        # An algorithm's score may be saturated, and the question about the score has offered that field.
        certainties = {*values.YES, *["0.0"] * (role == "algorithm")}
        is_certainty = (names.is_score(name) or last == "acc") and set(marks) <= certainties
        return [] if is_aside or is_certainty else sorted(marks, key=lambda mark: mark not in values.YES)[:1]
    if names.is_verdict(name) and 1 < len(marks) <= 3 and set(marks) <= set("123"):  # Forms code yes and no as 1 and 2.
        return sorted(marks)[1:]
    is_scale = len(marks) <= 6 and set(marks) <= set("012345") and not (names.is_aside(name) or is_id)
    is_grade = role == "expert" and (is_scale or fold(name) in names.ROLE_NAMES["grade"])
    # Letters that do not just count up may be short for absent, negated or excluded.
    are_initials = 1 < len(marks) <= 5 and all(len(mark) == 1 and mark.isalpha() for mark in marks)
    is_explained = names.is_aside(name) or names.is_kind(name) or names.is_known(last)
    applies = {
        _DENIAL: True,
        _NOT_THE_PATIENTS: True,
        _DENIAL_PHRASE: not names.is_aside(name),
        r"^0(\.0+)?$": is_grade,
        "^family$": not {"present", "affirmed"}.isdisjoint(marks),
        "^[an]$": are_initials and "b" not in marks and not is_explained,
    }
    pattern = "|".join(filter(applies.get, applies))
    found = pl.Series(marks, dtype=pl.String)
    return found.filter(found.str.contains(pattern)).to_list()


def _rejects_whole_texts(cells: pl.Series, marks: list[str], rows: pl.DataFrame) -> bool:
    """Return whether `rejected` is said only of whole texts with several concepts. It may then be a patent's fate."""
    if {_REASONS[mark] for mark in marks} != {"rejected"} or values.varies_within(rows["text"], cells.fill_null("")):
        return False
    marked = rows.filter(_having(cells, marks))
    return cells.n_unique() > 1 and values.repeats(values.one_id_a_row(marked, "concept")["text"])


def _denies_by_its_name(name: str, others: list[str]) -> bool:
    """A field such as `negation_cue` or `deleted_at` denies where it is filled in, unless a flag beside it decides."""
    is_deleting = not set(names.words_of(name.replace(".", " "))).isdisjoint(_DELETING_NAMES)
    return is_deleting or fold(name) in ("validto", "validuntil") or _alone_speaks_of_negation(name, others)


def _blanks_beside_details(cells: pl.Series) -> list[str]:
    """Return how the empty cells are written, if the others have a date, a name or the like, and no marks."""
    is_blank = cells.is_null() | cells.is_in(MISSING) | cells.str.contains("^(9999|0000)-")
    filled = cells.filter(~is_blank)
    marks = list(_as_written(filled.head(SAMPLE_SIZE)))
    are_marks = _is_flag(marks) or any(mark in (*_REASONS, *_AFFIRMATIONS) or re.match(_DENIAL, mark) for mark in marks)
    if are_marks or (values.is_numbers(filled) and not (as_numbers(filled) > _EARLIEST_UNIX_TIME).all()):
        return []
    return cells.filter(is_blank).fill_null("").unique(maintain_order=True).to_list()


def _ask_whether_filled_rows_count(name: str, cells: pl.Series, blanks: list[str]) -> None:
    filled = cells.filter(~cells.fill_null("").is_in(blanks))
    answers = [Answer.of(f"yes: {plural(cells.len(), 'row')}", unused=name)]
    answers += [Answer.of(f"no: {plural(cells.len() - filled.len(), 'row')}", keep=[f"{name}={one}" for one in blanks])]
    ask(
        f"{filled.len():,} of {plural(cells.len(), 'row')} have `{name}` {values.examples(filled)}. Do they count?",
        answers,
    )


def _ask_about_zero_shares(name: str, is_zero: pl.Series) -> None:
    """HPO writes 0/19 for a feature that was excluded in all of 19 patients."""
    answers = [Answer.of("yes", unused=name), Answer.of("no", keep=f"{name}!=0/*")]
    rows = f"{int(is_zero.sum()):,} of {plural(is_zero.len(), 'row')}"
    ask(f"{rows} have a `{name}` such as 0/9. Do they count?", answers)


def _alone_speaks_of_negation(name: str, others: list[str]) -> bool:
    return names.speaks_of_negation(name) and not any(names.is_about_negation(one) for one in others if one != name)


def _likely_negated(cells: pl.Series) -> pl.Series | None:
    """Return which cells are a half or more, if they are probabilities and not only 0 and 1."""
    cells = cells.replace(MISSING, None)
    numbers = as_numbers(cells)
    are_probabilities = (
        0 < numbers.count() == cells.count() and numbers.is_between(0, 1).all() and (numbers % 1 > 0).any()
    )
    return numbers >= 0.5 if are_probabilities else None


def _ask_whether_negated(name: str, is_likely: pl.Series) -> None:
    if count := int(is_likely.sum()):
        answers = [Answer.of("yes", unused=name), Answer.of("no: they are negated", field=f"negation={name}")]
        ask(f"{count:,} of {plural(is_likely.len(), 'row')} have `{name}` of 0.5 or more. Do they count?", answers)


def _ask_whether_they_count(
    name: str, cells: pl.Series, marks: list[str], doubtful: list[str], known: list[str], rows: pl.DataFrame
) -> None:
    """Ask about the `doubtful` marks. The `known` ones negate, whatever the answer."""

    def meaning(is_kept: pl.Series) -> str:
        examples = values.examples(rows["concept"].filter(is_kept))
        return plural(int(is_kept.sum()), "row") + f" ({examples})" * bool(examples)

    is_marked, others = _having(cells, doubtful), [mark for mark in marks if mark not in doubtful]
    written = _as_written(cells)
    is_two_valued = len(others) == len(doubtful) == 1 and not (
        cells.has_nulls() or cells.str.contains(values.JOINT).any()
    )
    without = [f"{name}={written[others[0]]}"] if is_two_valued else [f"{name}!={written[one]}" for one in doubtful]
    # Offer --keep for a negation field, since --unused would also ignore its known marks.
    counting = {"keep": [f"{name}!={written[mark]}" for mark in known]} if known else {"unused": [name]}
    answers = [Answer.of(f"yes: {meaning(~_having(cells, known))}", **counting)]
    answers += [Answer.of(f"no: {meaning(~is_marked & ~_having(cells, known))}", keep=without)]
    for mark in doubtful if 1 < len(doubtful) <= 5 else ():  # One may deny, while another only sounds like it.
        left_out = list(dict.fromkeys([*known, mark]))
        rules = [f"{name}!={written[one]}" for one in left_out]
        answers.append(Answer.of(f"all but {written[mark]}: {meaning(~_having(cells, left_out))}", keep=rules))
    alone = [mark for mark in marks if len(marks) <= 5 and not (is_two_valued and mark in others)]
    alone = [written[mark] for mark in alone if mark not in known and (mark in others or _is_flag(marks))]
    answers += (Answer.of(f"only {mark}: {meaning(holding(cells, mark))}", keep=f"{name}={mark}") for mark in alone)
    shown = listing(map(written.__getitem__, doubtful), 4).replace(" and ", " or ")
    ask(f"{int(is_marked.sum()):,} of {plural(cells.len(), 'row')} have `{name}` {shown}. Do they count?", answers)


def _tells_rows_apart(marks: list[str], cells: pl.Series, whole: pl.Series) -> bool:
    """Return whether the field distinguishes rows. `cells` covers the rows with a concept, and `whole` all rows."""
    return len(marks) > 1 or cells.has_nulls() or (not _is_flag(marks) and whole.n_unique() > 1)


def _may_name_sources(name: str, cells: pl.Series, rows: pl.DataFrame, role: str, reading: Reading) -> bool:
    """Return whether the field may name several sources, going by its name and by how its values share texts."""
    texts, last = rows["text"], fold(name.rpartition(".")[2])
    is_named = last in (*names.MAY_NAME_SOURCES, *names.SOURCE_NAMES[role], "annotator", "creator", "modelversion")
    is_named = is_named or (last == "version" and cells.str.contains(r"^[vV]\d\d?$").all())  # unlike a vocabulary's
    if holds_splits(cells.alias(name)):
        return False
    if not values.varies_within(texts, cells):
        return role == "algorithm" and last in ("model", "modelname")
    is_known = names.is_known(last) and bool(names.parsed(last).bare)  # A name such as `llm` says only whose it is.
    is_setting = not (
        is_known or names.is_piece(name) or names.is_position(name) or names.is_attempt(name) or rows["start"].count()
    )
    if is_setting and values.sorts_into_runs(cells, texts, rows["concept"]):
        return True
    picks = rows.select("text", "concept", "start", mark=cells).unique()
    has_twins = picks.select("text", "concept", "start").is_duplicated().any()
    if is_named:  # Curators who never mark the same mention have split the work on one gold standard.
        return role == "algorithm" or has_twins or not rows["start"].count()
    are_keys = (reading.field("concept") or "").startswith(f"{name}.")  # They carry the name of their mapping.
    if cells.has_nulls() or names.is_aside(name) or (is_known and not are_keys) or not values.repeats(cells):
        return False
    follows_concept = values.repeats(rows["concept"]) and values.determines(rows["concept"], cells)
    follows_concept = follows_concept or fold(reading.field("concept")) == f"{fold(name)}id"
    if follows_concept or cells.str.contains(f"{values.JOINT}|{values.PAIRS}").any():
        return False
    is_in_blocks = cells.rle().len() == cells.n_unique() and texts.rle().len() > texts.n_unique()
    is_everywhere = picks.n_unique(["text", "mark"]) == texts.n_unique() * cells.n_unique() and texts.n_unique() > 1
    is_everywhere = is_everywhere and not names.is_kind(name)
    return is_in_blocks or (not values.is_numbers(cells) and (has_twins or is_everywhere))


def _may_divide_sources(name: str, cells: pl.Series, rows: pl.DataFrame, role: str, reading: Reading) -> bool:
    """Return whether a field such as `prompt` may tell several apart within each source that `model` names."""
    if not can_be_joined(reading.field("source")):
        return False
    rows = rows.with_columns(text=pl.concat_str(TEXT_OF_A_RUN, separator="\0", ignore_nulls=True))
    return values.repeats_picks(cells, rows["text"], rows["concept"]) and _may_name_sources(
        name, cells, rows, role, reading
    )


def _ask_for_sources(name: str, cells: pl.Series, rows: pl.DataFrame, role: str, reading: Reading) -> None:
    def joined(own: str) -> str:
        return f"{own}=" + JOINER.join(filter(None, [reading.field(own), name]))

    count = rows.select("source", cell=cells).filter(pl.any_horizontal(pl.all().is_not_null())).n_unique()
    may_be_repeats = role == "algorithm" and not (cells.has_nulls() and rows["source"].count())
    answers = [Answer.of(f"yes: {plural(count, role)}", field=joined("source"))]
    answers += [Answer.of("they are repeats of one", field=joined("repeat"))] * may_be_repeats
    answers += [Answer.of("no: pool them" if rows["source"].count() else f"no: all rows are one {role}'s", unused=name)]
    if len(marks := _as_written(cells).values()) <= 8:  # It may as well be a status in words that are not known here.
        answers += (Answer.of(f"no, and only {mark} counts", keep=f"{name}={mark}") for mark in marks)
    ask(f"`{name}` is {values.examples(cells)}. Does it name several {role}s?", answers, fields=[name])


def _names_vocabularies(name: str, cells: pl.Series, rows: pl.DataFrame, evidence: Evidence) -> bool:
    """Return whether the field names vocabularies: by its name, or because it groups the ids by their form."""
    last = fold(name.rpartition(".")[2])
    if last in names.VOCABULARY_NAMES or (last == "system" and cells.str.contains(IRI_START).all()):  # as in FHIR
        return True
    concepts = rows["concept"]
    if not (values.is_like_ids(concepts.head(200)) and cells.drop_nulls().str.contains(r"^[A-Za-z][\w.-]*$").all()):
        return False
    links = pl.DataFrame({"mark": cells, "concept": concepts}).drop_nulls().unique()
    is_label = links["mark"].is_unique().all() and not links["mark"].str.contains("^[A-Z][^a-z]+$").all()
    # Many marks with about one id each are codes or symbols themselves.
    are_codes = 5 < links["mark"].n_unique() > links.height / 2
    if is_label or are_codes:
        return False
    # After a single letter, only the number of digits tells a CUI from a code of MeSH or of the ICD.
    digits = pl.col("concept").str.extract(r"^[A-Za-z](\d+)").str.len_chars().cast(pl.String)
    form = pl.coalesce(digits, pl.col("concept").str.replace_all(r"[\d.]+", "#"))
    forms = [set(some) for some in links.group_by("mark").agg(form.unique())["concept"]]
    if not any(first.isdisjoint(second) for first, second in combinations(forms, 2)):
        return False
    # Mixed vocabularies (genes, diseases) matter only if the study lacks one, or if mentions would count twice.
    marks_by_mention = (
        rows.with_columns(mark=cells).drop_nulls("start").group_by("text", "start").agg(pl.col("mark").n_unique())
    )
    if values.share(marks_by_mention["mark"] > 1) >= 0.5:
        return True
    # Related vocabularies share some codes, as NCI and NCI_CTRP do, so only most ids need to have one mark.
    if values.share(links.group_by("concept").len()["len"] == 1) < 0.75:
        return False
    fits = {evidence.concepts(some["concept"]) for some in links.partition_by("mark")}
    return Fit.NONE in fits and len(fits) > 1


def _ask_for_vocabulary(name: str, cells: pl.Series) -> None:
    sizes = {mark: int(holding(cells, mark).sum()) for mark in _as_written(cells).values()}
    answers = [Answer.of(plural(size, "row"), keep=f"{name}={mark}") for mark, size in Counter(sizes).most_common()]
    answers.append(Answer.of("all", unused=name))
    ask(f"`{name}` names several vocabularies. Which one counts?", answers, fields=[name])


def _ask_about_double_links(rows: pl.DataFrame) -> None:
    """Ask which vocabulary counts if most mentions link into several, since each would count twice."""
    if not rows["start"].count():
        return
    links = (
        rows.drop_nulls("start")
        .head(SAMPLE_SIZE)
        .select("text", "start", "end", prefix=pl.col("concept").str.extract(PREFIX))
    )
    sizes = links.drop_nulls().unique().group_by("text", "start", "end").len()["len"]
    prefixes = links["prefix"].drop_nulls().unique(maintain_order=True).to_list()
    if values.share(sizes > 1) >= 0.5 and len(prefixes) <= 10:
        answers = [Answer.of(f"only {own}", nil=[f"{one}*" for one in prefixes if one != own]) for own in prefixes]
        ask(
            "its mentions are linked into several vocabularies. Which one counts?",
            [*answers, Answer.of("all", fold="none")],
            only_for="each id",
        )


def with_marks(found: Annotations, options: ReadingOptions, role: str, label: str, evidence: Evidence) -> Annotations:
    found = as_mappings(found, options, evidence)
    ask_for_slot(found, options)
    given = options.fields(SOURCE_FIELDS)
    negation, has_no_negation = given.get("negation"), given.get("negation") == ""
    if negation and (without_listed := with_removals(found, negation, label, evidence)):
        found, negation = without_listed, None  # The field is obeyed, and holds no marks.
    reading = found.reading
    said, unused = {fold(Rule.of(rule).field) for rule in options.keep}, set(map(fold, options.unused))
    unread = [name for name in found.more.columns if name in reading.unused and fold(name) not in unused]
    unread = [name for name in unread if ALL_OTHERS not in options.unused and name != given.get("negation")]
    unread = [name for name in unread if fold(name) not in said or names.is_about_negation(name)]
    reading = replace(reading, unused=tuple(name for name in reading.unused if fold(name) not in said))
    concepts, reasons = found.rows["concept"], []
    is_tagged = (concepts != "[]").fill_null(False) if concepts.count() else found.rows["start"].is_not_null()
    is_tagged &= found.rows["reason"].is_null()  # The format has already ruled the others out.
    rows = found.rows.filter(is_tagged) if unread or options.field else found.rows
    has_sources = found.rows["source"].count()
    may_name_sources = _may_divide_sources if has_sources else _may_name_sources
    for name in [*filter(None, [negation]), *unread]:
        whole = cells_of(found, label, name, "field", f"negation={name}")
        cells, is_negation = whole.filter(is_tagged), name == negation or names.is_about_negation(name)
        if has_no_negation and (is_negation or names.speaks_of_negation(name)):
            continue
        may_negate = name == negation or _alone_speaks_of_negation(name, found.more.columns)
        if may_negate and (is_likely := _likely_negated(whole)) is not None:
            if name == negation:
                reasons.append(pl.when(is_likely).then(pl.lit("negated")))
                reading = reading.using(Use("negation", name), f"rows whose {name} is 0.5 or more are negated")
            elif "negation" not in given:
                _ask_whether_negated(name, is_likely.filter(is_tagged))
            continue
        may_deny = not is_negation and _denies_by_its_name(name, found.more.columns)
        if may_deny and (blanks := _blanks_beside_details(cells)):
            _ask_whether_filled_rows_count(name, cells, blanks)
            continue
        if fold(name) in names.TALLY_NAMES and (never := holding(cells, "0/*")).any():
            _ask_about_zero_shares(name, never)
            continue
        if not is_negation and cells.n_unique() > 4 * _MOST_VALUES:
            continue
        marks = list(_as_written(cells))
        if is_negation:
            meant, doubtful = _negating(name, marks)
            reasons.append(pl.when(_having(whole, meant)).then(pl.lit("negated")))
            reading = reading.using(Use("negation", name)) if meant else reading
        elif len(marks) > _MOST_VALUES or not marks:
            continue
        else:
            is_tasks_name = marks == ["negation"] and (not cells.has_nulls() or fold(name).endswith("negationname"))
            is_open = not (negation or has_no_negation or is_tasks_name) and len(marks) <= 8
            meant = [mark for mark in marks if mark in _REASONS and is_open]
            meant = [] if _rejects_whole_texts(cells, meant, rows) else meant
            reasons += (pl.when(holding(whole, mark)).then(pl.lit(_REASONS[mark])) for mark in meant)
            remarks = (f"rows whose {name} is {shorten(mark)} do not count" for mark in meant)
            reading = reading.using(Use("", name), *remarks) if meant else reading
            is_denial = may_deny and cells.has_nulls() and not (_is_flag(marks) or values.is_numbers(cells))
            doubtful = marks if is_denial else _doubtful(name, cells, marks, role)
            doubtful = [one for one in doubtful if one not in meant]
        if doubtful and fold(name) not in said | unused and _tells_rows_apart(marks, cells, whole):
            asked, known = ([], meant) if is_negation else (meant, [])
            _ask_whether_they_count(name, cells, marks, asked + doubtful[:_MOST_VALUES], known, rows)
        elif is_negation or meant or len(marks) < 2:
            continue
        elif _names_vocabularies(name, cells, rows, evidence):
            _ask_for_vocabulary(name, cells)
        elif (has_sources or "source" not in given) and may_name_sources(name, cells, rows, role, reading):
            _ask_for_sources(name, cells, rows, role, reading)
    if not (options.nil or options.select or "none" in options.fold or ALL_OTHERS in options.unused):
        _ask_about_double_links(rows)
    return replace(found, rows=found.rows.with_columns(reason=pl.coalesce("reason", *reasons)), reading=reading)
