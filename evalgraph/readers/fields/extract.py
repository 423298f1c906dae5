"""Turn an input's fields into annotation rows: assign the roles, then read each role's values."""

import re
import shlex
from dataclasses import replace

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import note, plural, shorten
from evalgraph.markers import ANY_MARKER, DENIAL, MISSING
from evalgraph.options.reading import ReadingOptions, Rule
from evalgraph.readers.answer_lists import level_of_answers
from evalgraph.readers.candidates import level_of_mentions
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.concept import concepts_and_texts
from evalgraph.readers.fields.decision import Decision
from evalgraph.readers.fields.details import choose_details, lowest_level, scores_in_turn
from evalgraph.readers.fields.evidence import Evidence
from evalgraph.readers.fields.model import (
    ATTEMPT,
    BLOCK,
    FILE,
    HEADER,
    MENTION,
    PART,
    RANK,
    SEVERAL,
    Field,
    Fields,
    FlatView,
    UnfitOptionError,
)
from evalgraph.readers.fields.ownership import of_other_concepts
from evalgraph.readers.fields.positions import with_usual_names
from evalgraph.readers.gaps import (
    ask_about_lone_concepts,
    assuming_filled,
    is_only_filled,
    only_filled,
    with_empty_gaps,
)
from evalgraph.readers.rows import Annotations, combine, complete
from evalgraph.readers.tables.header import fold, remarks
from evalgraph.readers.tables.ids import refuse_grouped_digits, refuse_lost_ids, without_zeros
from evalgraph.readers.tables.numbers import as_numbers, checked_numbers
from evalgraph.readers.tables.ranks import as_places, ask_for_places, is_on_scale
from evalgraph.reading import CALL_COLUMNS, FILE_NAME, ROW_NUMBERS, TEXT_FIELDS, Reading, Use

_ORDER = (
    *("text", "concept", "score", "start", "end", "length", "span", "fragments", "words", "label", "type"),
    *("grade", "rank", "attempt", "repeat", "source", "title", "body"),
)
_SURE_DENIAL = "negated|absent|denied|excluded|ruled out|not present"  # `negative` may be a sentiment.
_WITHOUT_OPTION = ("fragments", "title", "body")


class _Extractor:
    def __init__(self, decision: Decision) -> None:
        self.decision, self.fields, self.roles = decision, decision.fields, decision.roles
        self.view = FlatView(self.fields, lowest_level(decision))
        self.taken: list[str] = []  # what was read otherwise than it is written, for the reading's line
        if self.fields.margins.height and self.roles["text"].name != FILE:
            first, is_lone, is_last = self.view.of_top(self.fields.margins)
            # A row needs no second cell if its number is the text.
            is_lone &= self.roles["text"].name not in ROW_NUMBERS
            found = remarks(first, is_lone, is_last, self.view[self.roles["text"]], self.view.error)
            self.view = self.view.only(~found) if found.any() else self.view
        is_item = self.view.places(self.roles["text"].level).is_not_null()  # An empty list of records has no text.
        self.view = self.view if is_item.all() else self.view.only(is_item)
        for role in ("source", "attempt"):
            if role in self.roles and is_only_filled(self.roles[role], decision.options):
                # Nobody has looked at such a row's text, so it must not stay in as one without a concept.
                self.view = self.view.only(with_empty_gaps(self.cells(role), decision.options).is_not_null())
        if "rank" in self.roles:
            written = as_places(self.cells("rank"), decision.options.ranks)
            if not (decision.options.ranks or as_numbers(written).count()):
                ask_for_places(self.roles["rank"].name, self.cells("rank"))
            places = self.numbers("rank", written).to_frame("rank")
            order = places.with_row_index().sort("rank", nulls_last=True, maintain_order=True)
            self.view = self.view.only(order["index"])

    def cells(self, role: str) -> pl.Series:
        cells = self.view[self.roles[role]]
        return cells if self.fields.is_table else cells.str.strip_chars().replace("", None)

    def numbers(self, role: str, cells: pl.Series | None = None) -> pl.Series:
        cells = self.cells(role) if cells is None else cells
        return checked_numbers(cells, role, self.fields.delimiter, self.view.error)

    def ids(self, role: str) -> pl.Series:
        field, cells = self.roles[role], self.cells(role)
        if field.fault:
            raise self.fields.error(field.fault)
        if self.fields.is_table:
            refuse_lost_ids(cells, self.view.error, self.decision.options.nil if role == "concept" else None)
        if self.fields.is_table and role == "concept" and not self.decision.options.separator:
            refuse_grouped_digits(cells, self.view.error)
        return cells.replace("nan", None) if field.holds_floats else cells

    def required(self, role: str) -> pl.Series:
        cells = with_empty_gaps(self.ids(role), self.decision.options) if self.fields.is_table else self.ids(role)
        if cells.has_nulls() and (role == "text" or self.fields.is_table):
            file, column = self.view.origin("file").filter(cells.is_null())[0], self.roles[role]
            is_own = column not in self.fields.parts
            if (
                is_own
                and column.path
                and file in self.fields.headers
                and column.path[0] not in self.fields.headers[file]
            ):
                raise InputError(
                    f"{file}: there is no column {column.shown}, as the others have; give all the same header, "
                    "or leave it out with --keep '#file!=NAME'."
                )
            # A last row without a text is more likely a total or a note.
            has_gaps = cells[:-1].has_nulls() or self.view[column][-1] is not None
            can_be_filled = self.fields.is_table and is_own and column.values[0] is not None
            if has_gaps and can_be_filled and column.name not in self.decision.options.fill_down:
                is_open = role == "text" and role not in self.decision.given
                return assuming_filled(self.view, column, cells, self.decision.unread * is_open, role == "source")
            cure = "fill it in on every row" if self.fields.is_table else "give each record one"
            cure += f", or leave such rows out with --keep {shlex.quote(only_filled(column))}" * (role == "source")
            raise self.view.error(f"{column.shown} is empty; {cure}.", cells.is_null())
        return cells

    def _starts_with_names(self, texts: pl.Series) -> bool:
        """Return whether the first row is a header in another language: it has no digit where all other rows have."""
        first = pl.DataFrame({"text": texts.head(200), "concept": self.view[self.roles["concept"]].head(200)})
        has_digits = first.select(pl.all().str.contains(rf"\d|{ANY_MARKER}").fill_null(True))
        stands_out = not any(has_digits.row(0)) and all(column[1:].all() for column in has_digits)
        return first.height > 3 and stands_out and not self.decision.evidence.is_label(first["concept"][0])

    def _refuse_further_header(self, texts: pl.Series, distinct: pl.Series) -> None:
        """Files with different headers may have been joined, and their columns may differ too."""
        words = distinct.filter(~distinct.str.contains("[0-9]"))
        found = [one for one in words if fold(one) in names.TEXT_NAMES]
        if texts[0] in words and self._starts_with_names(texts):
            found.append(texts[0])
        if found:
            raise self.view.error("this is a header with other names; give all parts the same.", texts.is_in(found))

    def texts(self) -> pl.Series:
        if self.roles["text"].name == FILE:
            return self.view[self.roles["text"]]
        written = self.required("text")
        if not (self.fields.is_table or self.roles["text"].holds_floats):
            return written
        distinct = written.unique()
        if self.fields.is_table and values.is_like_ids(written.head(200)):
            self._refuse_further_header(written, distinct)
        if without_zeros(distinct) is distinct or self.decision.evidence.texts(written):
            return written
        texts = without_zeros(written)
        first = (texts != written).arg_true()[0]
        self.taken.append(f"texts such as {shorten(written[first])} as {shorten(texts[first])}")
        return texts

    def concepts_and_scores(self) -> dict[str, pl.Series]:
        concepts = self.ids("concept")
        if self.roles["concept"].name == "1" and self.roles["text"].name == FILE and concepts.has_nulls():
            raise self.view.error("the line starts with no concept; put the id first.", concepts.is_null())
        if "score" not in self.roles:
            return {"concept": concepts}
        # R, pandas and databases write NA or NULL for the concept and score of a text on which nothing was found.
        both = pl.DataFrame({"concept": concepts, "score": self.cells("score")})
        if both["score"].cast(pl.Float64, strict=False).is_finite().sum() < both.height:
            is_missing = pl.all_horizontal(pl.all().is_in(MISSING).fill_null(True))
            both = both.select(pl.when(~is_missing).then(pl.all()).name.keep())
        return {"concept": both["concept"], "score": self.numbers("score", both["score"])}

    def grades(self) -> pl.Series:
        words = {word: str(grade) for grade, said in enumerate((values.NO, values.YES)) for word in said}
        return self.numbers("grade", self.cells("grade").str.to_lowercase().replace(words))

    def offsets(self) -> dict[str, pl.Series]:
        """Return `start` and `end`, as lists if a cell may hold several fragments."""
        if "span" in self.roles:
            cells = self.cells("span")
            if (odd := ~cells.str.contains(values.PAIRS) & ~cells.is_in(values.NO_SPAN)).any():
                raise self.view.error(f"{self.roles['span'].shown} is no pair of offsets here; correct it.", odd)
            numbers = cells.str.extract_all(r"\d+").list.eval(pl.element().cast(pl.Float64))
            return {"start": numbers.list.gather_every(2), "end": numbers.list.gather_every(2, 1)}
        if "start" not in self.roles:
            return {}
        starts = as_numbers(self.cells("start"))
        if "end" in self.roles:
            return {"start": starts, "end": as_numbers(self.cells("end"))}
        lengths = self.view[self.roles["length"]]
        are_words = not as_numbers(self.roles["length"].sample).count() and self.roles["length"].last.bare != "length"
        return {"start": starts, "end": starts + (lengths.str.len_chars() if are_words else as_numbers(lengths))}

    def descriptions(self, texts: pl.Series) -> pl.DataFrame:
        """Return the titles and bodies of the texts. Skip a field that varies within a text."""
        parts = [TEXT_FIELDS.to_frame()]
        for role in ("title", "body"):
            if role in self.roles:
                words = pl.DataFrame({"text": texts, "field": role, "value": self.view[self.roles[role]]})
                words = words.drop_nulls().unique(maintain_order=True)
                if words["text"].is_duplicated().any():
                    del self.roles[role]
                else:
                    parts.append(words)
        return pl.concat(parts)

    def parts(self) -> dict[str, pl.Series]:
        """Return each row's PART, BLOCK, MENTION, RANK and ATTEMPT, as far as the input has them."""
        has_blocks = BLOCK in self.fields.origin and self.roles["text"].name != FILE
        found = {BLOCK: self.view.origin(BLOCK)} if has_blocks else {}
        if level := level_of_answers(self.decision):
            found[PART] = self.view.places(level).cast(pl.Int64)
        if level := level_of_mentions(self.decision):
            found[MENTION] = self.view.places(level).cast(pl.Int64)
        if {"rank", "score"} <= self.roles.keys():
            found[RANK] = as_places(self.cells("rank"), self.decision.options.ranks)
        if "attempt" in self.roles:
            found[ATTEMPT] = self.numbers("attempt", self.cells("attempt")).cast(pl.String)
        elif "attempt" in self.decision.given:  # --field says that there is none, so all rows are one.
            found[ATTEMPT] = pl.repeat("1", self.cells("text").len(), eager=True)
        return found

    def further(self) -> dict[str, pl.Series]:
        """Return the fields that may filter rows: those without a role, and those named for --keep or negation."""
        decision, view, found = self.decision, self.view, {}
        named = {Rule.of(rule).field: ("keep", rule) for rule in decision.options.keep}
        named |= {name: ("field", f"negation={name}") for name in filter(None, [decision.given.get("negation")])}
        # Another list under the text, such as its tokens, says nothing about the concepts in this list.
        apart = self.roles["text"].level.chain if self.roles["concept"].level is not self.roles["text"].level else []

        def is_of_a_finding(one: Field) -> bool:
            """FHIR has a record for each of a text's findings, and wraps its status in a list of one item."""
            lists = (level.owners for level in one.level.chain[len(apart) :])
            is_single = all(owners is None or owners.is_unique().all() for owners in lists)
            return is_single and view.joint_level(one) is apart[-1] and values.repeats(self.roles["text"].sample)

        def reaches(one: Field) -> bool:
            return view.has(one) or view.joint_level(one) not in apart or is_of_a_finding(one)

        for name, (option, written) in named.items():
            usable = [one for one in self.fields.named(name, option, written) if reaches(one) or one.name == name]
            if not usable:
                message = (
                    f"{self.fields.label}: --{option} {written!r} names a field in another list than the concepts."
                )
                raise UnfitOptionError(message, option, written)
            found[max(usable, key=lambda one: (one.name == name, len(view.joint_level(one).chain)))] = name
        # A field that --unused names in full may still tell a text's pieces apart.
        for one in (
            one for one in decision.without_role if one not in decision.set_aside or one.name in decision.options.unused
        ):
            # A mapping's keys may only number its records, or else sort them, as `present` and `absent` do.
            is_numbering = self.fields.has_fields_below(one) and values.is_numbers(one.sample)
            if one.sample.len() and not is_numbering and reaches(one):
                found.setdefault(one, one.name)
        found = {one: one.name for one in self.fields.of_records if one is not self.roles["text"]} | found
        if apart_from_rows := [one for one in decision.unread if not reaches(one) and _negates_by_reference(one)]:
            first = apart_from_rows[0]
            raise self.fields.error(
                f"{first.shown} seems to say which concepts are negated, apart from them; leave those out with "
                f"--select, or give --unused {shlex.quote(first.name.rpartition('.')[0] or first.name)} if all count."
            )
        self._refuse_denials_of_any_span()
        return {name: self._marks(one, name) for one, name in found.items()}

    def _marks(self, field: Field, name: str) -> pl.Series:
        """A field that is about another column's concepts gets a value here that no rule of --keep rejects."""
        parts = self.fields.parts.get(field, []) if self.decision.of_other_concepts else []  # as of `negated_*`
        own = [one for one in parts or [field] if one not in self.decision.of_other_concepts]
        if own:
            return self.view.joined(field if own[1:] else own[0], values.JOINT)
        rules = (rule for rule in map(Rule.of, self.decision.options.keep) if rule.wants_equal and rule.field == name)
        return pl.repeat(next((rule.value for rule in rules), None), len(self.view), dtype=pl.String, eager=True)

    def _refuse_denials_of_any_span(self) -> None:
        """A table's row may list several spans in one cell, and say in another that some span is negated."""
        start, view = self.roles.get("start"), self.view
        if not (start and self.fields.is_table and start.level is not self.fields.top):
            return
        is_among_several = view.places(self.fields.top).is_duplicated()
        for one in (one for one in self.decision.unread if start.level not in one.level.chain):
            may_negate = names.is_about_negation(one.name) or names.speaks_of_negation(one.name)
            words = f"{DENIAL}|no" if may_negate else _SURE_DENIAL
            if (is_open := view.joined(one, '"').str.contains(f'(?i)(^|")({words})("|$)') & is_among_several).any():
                name = shlex.quote(one.name)
                raise view.error(
                    f"{one.shown} does not say which of the row's spans is negated; give each span a row, or export "
                    f"JSON. If all are, give --field negation={name}; if none is, give --unused {name}.",
                    is_open,
                )


def _negates_by_reference(field: Field) -> bool:
    """Return whether a list holds the places of negated mentions, or records of the kind `Negation`."""
    if names.speaks_of_negation(field.name) and not values.is_yes_or_no(field.values):
        return field.sample.str.contains(r"^T?\d{1,6}(-\d+)?$").all()
    is_kind = names.is_kind(field.name) or field.path[-1:] in (("pred",), ("name",))
    return is_kind and field.sample.str.contains("(?i)^negat(ion|ed)$").any()


def _with_valid_spans(rows: pl.DataFrame, label: str) -> pl.DataFrame:
    start, end = pl.col("start"), pl.col("end")
    if rows["start"].dtype == pl.List:
        rows = rows.with_row_index("mention").explode("start", "end", empty_as_null=True, keep_nulls=True)
        pair = pl.format("{}-{}", start.cast(pl.Int64, strict=False), end.cast(pl.Int64, strict=False))
        rows = rows.with_columns(
            fragments=pl.when(pl.len() > 1).then(pair.sort_by(start).str.join(";")).over("mention")
        )
    if (backward := rows.filter((start > end) & (end >= 0))).height:
        file, line = backward.select("file", "line").row(0)
        note(
            f"{file or label}{f', line {line}' if line else ''}: in {plural(backward.height, 'row')} the end lies "
            "before the start, so the span is left out; correct it."
        )
    # Some tools write -1 for a concept that belongs to the whole text.
    return rows.with_columns(
        pl.when((start >= 0) & (start <= end) & (end < 2**53)).then(pl.col("start", "end")).name.keep()
    )


def _reading(decision: Decision, taken: list[str]) -> Reading:
    fields, roles, uses = decision.fields, decision.roles, []
    for role in filter(roles.__contains__, _ORDER):
        for field in decision.concepts if role == "concept" else [roles[role]]:
            example = None if role in ("title", "body", "words") or not field.sample.len() else field.sample[0][:200]
            if field.name == role and role in fields.stated:
                uses.append(Use(role, None, example))
            elif field.name == FILE and fields.is_per_text:
                uses.append(Use(role, FILE_NAME, example, False))
            else:
                uses.append(Use(role, field.name, example, role not in _WITHOUT_OPTION and field.name != SEVERAL))
    unused = tuple(one.name for one in decision.without_role if one.sample.len())
    may_be_floats = fields.is_table or roles["concept"].holds_floats
    reading = Reading(fields.format, tuple(uses), unused, sheet=fields.sheet, taken=(*fields.taken, *taken))
    reading = replace(reading, class_count=fields.class_count, unselected=fields.unselected)
    ranks = decision.options.ranks
    ranks = ranks if "rank" in roles and is_on_scale(roles["rank"].values, ranks) else ()
    return replace(reading, may_be_floats=may_be_floats, filled_down=decision.options.fill_down, ranks=ranks)


def _annotations(decision: Decision) -> tuple[Annotations, pl.Series]:
    """Read the annotations of the one concept field that `decision.roles` names. Also return each one's record."""
    choose_details(decision)
    extractor, roles = _Extractor(decision), decision.roles
    view, texts = extractor.view, extractor.texts()
    if roles.keys().isdisjoint(("words", "start", "span")):  # A mention may be unlinked.
        ask_about_lone_concepts(view, roles, decision.options)
    columns = {"text": texts, **extractor.concepts_and_scores(), **extractor.offsets()}
    columns |= {name: extractor.cells(name) for name in ("label", "type", "fragments") if name in roles}
    columns |= {name: extractor.required(name) for name in ("source", "repeat") if name in roles}
    columns |= {name: view.origin(name) for name in ("file", "line", *CALL_COLUMNS) if name in view.fields.origin}
    if "words" in roles:
        columns["words"] = view[roles["words"]]
    if "grade" in roles:
        columns["grade"] = extractor.grades()
    descriptions, further = extractor.descriptions(texts), extractor.further() | extractor.parts()
    rows = pl.DataFrame(columns | {f"\0{name}": cells for name, cells in further.items()})
    if "start" in columns:
        rows = _with_valid_spans(rows, decision.fields.label)
    more = rows.select(pl.nth(rows.get_column_index(f"\0{name}")).alias(name) for name in further)
    are_nested = len(roles["concept"].level.chain) > len(roles["text"].level.chain) + 1
    reading = _reading(decision, extractor.taken)
    found = Annotations(complete(rows), descriptions, more=more, reading=reading, has_inner_lists=are_nested)
    return found, view.places(decision.fields.top)


def _refuse_tokens(fields: list[Field], decision: Decision) -> None:
    """Raise if a field holds IOB tags. A mention then spans several rows, which no choice of fields can read."""
    for one in (one for one in fields if (one.sample == "O").any()):
        tags = one.sample.str.contains(r"^(O|[BIES]-\S+)$")
        is_tags = values.share(tags[1:]) > 0.9  # The first may be a header.
        if is_tags and one.sample.str.starts_with("B-").any():
            raise decision.fields.error(
                f"{one.shown} holds IOB tags, which are read only as `conll`; "
                "save it as text with a line for each token, and leave out --input-format."
            )


def _for_one(decision: Decision, concept: Field, text: Field) -> Decision:
    """Return the decision for one field of concepts. If each is a source, `gpt_score` is not read with `bert_code`."""
    roles, fields = decision.roles | {"concept": concept, "text": text}, decision.fields
    decision = replace(decision, of_other_concepts=of_other_concepts(concept, decision.concepts, fields.all))
    if decision.given.get("source") != HEADER:
        if scores := scores_in_turn(decision, text):
            roles["score"] = replace(scores[concept], name=SEVERAL) if decision.concepts[1:] else scores[concept]
        return replace(decision, roles=roles, others=frozenset(scores.values()))
    if len(decision.concepts) < 2:
        message = f"{fields.label}: --field 'source={HEADER}' needs a --concept-column for each source."
        raise UnfitOptionError(message, "field", f"source={HEADER}")
    words = {one: re.findall(r"[^\W_]+", one.name) for one in fields.all}
    shared = set.intersection(*(set(words[one]) for one in decision.concepts))
    theirs = {word for one in decision.concepts for word in words[one]} - set(words[concept])
    name = "-".join(word for word in words[concept] if word not in shared) or concept.name
    roles["source"] = Field(HEADER, fields.top, pl.repeat(name, fields.origin.height, eager=True))
    own = [one for one in fields.all if one is text or theirs.isdisjoint(words[one])]
    return replace(decision, roles=roles, others=frozenset(fields.all) - set(own))


def read_fields(
    fields: Fields, options: ReadingOptions, role: str, evidence: Evidence, is_one_text: bool = False
) -> Annotations:
    decision = Decision(fields, options, role, evidence, is_one_text)
    _refuse_tokens(fields.all if fields.is_table else [], decision)
    decision = decision if fields.has_names else replace(decision, fields=with_usual_names(decision))
    pairs = concepts_and_texts(decision)
    decision.concepts = [concept for concept, _ in pairs]
    _refuse_tokens(decision.concepts, decision)
    read = [_annotations(_for_one(decision, concept, text)) for concept, text in pairs]
    parts, places = [part for part, _ in read], [records for _, records in read]
    if len(parts) == 1:
        return parts[0]
    whole = combine(parts)
    if len({concept.level for concept, _ in pairs}) == 1:
        places = [pl.int_range(part.rows.height, eager=True) for part in parts]
    # The rows stay in the file's order, and not column after column: it ranks them, and shows where a text comes back.
    if all(one.is_sorted() for one in places):
        order = pl.concat(places).rank("ordinal").arg_sort()
        whole = replace(whole, rows=whole.rows[order], more=whole.more[order] if whole.more.width else whole.more)
    unused = dict.fromkeys(name for part in parts for name in part.reading.unused)
    return replace(whole, reading=replace(parts[0].reading, unused=tuple(unused)))
