"""From an input's fields to its rows: deciding the roles, and reading each."""

import polars as pl

from evalgraph.feedback import plural, warn
from evalgraph.options.reading import ReadingOptions, Rule
from evalgraph.readers.fields import values
from evalgraph.readers.fields.concept import choose_concept
from evalgraph.readers.fields.decision import Decision
from evalgraph.readers.fields.details import choose_details, lowest_level, says_no
from evalgraph.readers.fields.doubts import doubt_marks, doubt_scores, doubt_unread
from evalgraph.readers.fields.evidence import Evidence
from evalgraph.readers.fields.model import Field, Fields, View
from evalgraph.readers.fields.names import NEGATION_FLAGS
from evalgraph.readers.fields.unnamed import choose_by_position
from evalgraph.readers.rows import TEXT_FIELDS, Annotations, complete
from evalgraph.readers.tables.header import remarks
from evalgraph.readers.tables.ids import refuse_lost_ids, without_zeros
from evalgraph.readers.tables.numbers import as_numbers, checked_numbers
from evalgraph.reading import FILE_NAME, Reading, Use

_ALSO = "also concept"
_ORDER = (
    *("text", "concept", _ALSO, "score", "start", "end", "length", "span", "fragments", "words", "label", "type"),
    *("grade", "negation", "rank", "repeat", "source", "title", "body"),
)
_WITHOUT_OPTION = (_ALSO, "fragments", "title", "body")


def _are_bare_and_nested(first: Field, second: Field) -> bool:
    bare, nested = sorted((first, second), key=lambda one: len(one.path))
    return first.level is second.level and bare.is_key and nested.path[:-1] == bare.path != nested.path


class _Extractor:
    def __init__(self, decision: Decision) -> None:
        self.decision, self.fields, self.roles = decision, decision.fields, decision.roles
        self.view = View(self.fields, lowest_level(decision))
        if self.fields.margins.height and "text" in self.roles:
            margins = (column.gather(self.view.places(self.fields.top)) for column in self.fields.margins)
            found = remarks(*margins, self.view[self.roles["text"]], self.view.error)  # type: ignore[call-arg,arg-type]
            self.view = self.view.only(~found) if found.any() else self.view
        if "text" in self.roles:  # an empty list of records has no text
            is_item = self.view.places(self.roles["text"].level).is_not_null()
            self.view = self.view if is_item.all() else self.view.only(is_item)
        if "rank" in self.roles:
            order = (
                self.numbers("rank")
                .to_frame("rank")
                .with_row_index()
                .sort("rank", nulls_last=True, maintain_order=True)
            )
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
            refuse_lost_ids(cells, self.view.error)
        return cells.replace("nan", None) if field.holds_floats else cells

    def required(self, role: str) -> pl.Series:
        cells = self.ids(role)
        if cells.has_nulls() and (role == "text" or self.fields.is_table):
            cure = (
                "fill it in on every row, also below merged cells" if self.fields.is_table else "give each record one"
            )
            raise self.view.error(f"{self.roles[role].shown} is empty; {cure}.", cells.is_null())
        return cells

    def texts(self) -> pl.Series:
        if "text" not in self.roles:
            return self.view.origin("text")
        written = self.required("text")
        whole = without_zeros(written) if self.fields.is_table or self.roles["text"].holds_floats else written
        return written if whole is written or self.decision.evidence.texts(written) else whole

    def concepts(self) -> pl.Series:
        """In one list, some items may be bare ids and others records that hold theirs."""
        own, cells = self.roles["concept"], self.ids("concept")
        others = [one for one in self.decision.fields.all if _are_bare_and_nested(own, one)]
        for other in others:
            is_needed = (cells.is_null() & self.view[other].is_not_null()).any()
            is_free = _ALSO not in self.roles and other in self.decision.free
            if is_needed and is_free and values.are_one_vocabulary(own.sample, other.sample):
                self.roles[_ALSO] = other
                cells = cells.fill_null(self.ids(_ALSO))
        for other in others:
            if (cells.is_null() & self.view[other].is_not_null()).any():
                self.decision.doubt(
                    f"the concepts are read from {own.shown}, but some items have {other.shown} in its place, and "
                    "count as none; write all items alike."
                )
                break
        return cells

    def concepts_and_scores(self) -> dict[str, pl.Series]:
        concepts = self.concepts()
        if self.roles["concept"].name == "1" and "text" not in self.roles and concepts.has_nulls():
            raise self.view.error("the line starts with no concept; put the id first.", concepts.is_null())
        if "score" not in self.roles:
            return {"concept": concepts}
        # R and pandas write NA or NaN for the concept and score of a text on which nothing was found.
        both = pl.DataFrame({"concept": concepts, "score": self.cells("score")})
        is_missing = pl.all_horizontal(pl.all().is_in(["NA", "NaN", "nan"]).fill_null(True))
        both = both.select(pl.when(~is_missing).then(pl.all()).name.keep())
        return {"concept": both["concept"], "score": self.numbers("score", both["score"])}

    def grades(self) -> pl.Series:
        words = {word: str(grade) for grade, said in enumerate((values.NO, values.YES)) for word in said}
        return self.numbers("grade", self.cells("grade").str.to_lowercase().replace(words))

    def offsets(self) -> dict[str, pl.Series]:
        """`start` and `end`, each a list if a cell may hold several fragments."""
        if "span" in self.roles:
            cells = self.cells("span")
            if (odd := ~cells.str.contains(values.PAIRS) & ~cells.is_in(["[]", "()"])).any():
                raise self.view.error(f"{self.roles['span'].shown} is no pair of offsets here; correct it.", odd)
            numbers = cells.str.extract_all(r"\d+").list.eval(pl.element().cast(pl.Float64))
            return {"start": numbers.list.gather_every(2), "end": numbers.list.gather_every(2, 1)}
        if "start" not in self.roles:
            return {}
        starts = as_numbers(self.cells("start"))
        return {
            "start": starts,
            "end": as_numbers(self.cells("end")) if "end" in self.roles else starts + as_numbers(self.cells("length")),
        }

    def descriptions(self, texts: pl.Series) -> pl.DataFrame:
        """Titles and bodies beside the ids. A field that varies within a text is not about the text."""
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

    def kept_by(self) -> dict[str, Field]:
        """The fields that --keep names."""
        found = {}
        for rule in self.decision.options.keep:
            name = Rule.of(rule).field
            usable = [one for one in self.fields.named(name, "keep", rule) if self.view.has(one)]
            if not usable:
                raise self.fields.error(
                    f"--keep {rule!r} names a field in another list than the concepts; name one beside them."
                )
            found[name] = max(usable, key=lambda one: len(one.level.chain))
        return found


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
        warn(
            f"{file or label}{f', line {line}' if line else ''}: in {plural(backward.height, 'row')} the end lies "
            "before the start, so the span is left out; correct it."
        )
    # Some tools write -1 for a concept that belongs to the whole text.
    return rows.with_columns(
        pl.when((start >= 0) & (start <= end) & (end < 2**53)).then(pl.col("start", "end")).name.keep()
    )


def _reading(decision: Decision, view: View, unused: list[Field]) -> Reading:
    fields, roles, concept = decision.fields, decision.roles, decision.roles["concept"]
    uses = [] if "text" in roles else [Use("text", FILE_NAME, view.origin("text").first(), False)]  # type: ignore[arg-type]
    for role in filter(roles.__contains__, _ORDER):
        field = roles[role]
        is_option = role not in _WITHOUT_OPTION and field in fields.all
        example = None if role in ("title", "body", "words") or not field.sample.len() else field.sample[0][:200]
        uses.append(Use(role, field.name, example, is_option))
    others = (one for one in unused if values.are_one_vocabulary(concept.sample.head(200), one.sample.head(200)))
    return Reading(
        fields.format,
        tuple(uses),
        tuple(one.name for one in unused),
        sheet=fields.sheet,
        doubts=tuple(decision.doubts),
        other_ids=tuple(
            one.name
            for one in others
            if not (decision.is_foreign(one) or one in decision.set_aside or values.is_counter(one.sample))
        ),
        may_be_floats=fields.is_table or concept.holds_floats,
    )


def read_fields(
    fields: Fields, options: ReadingOptions, role: str, evidence: Evidence, is_one_text: bool = False
) -> Annotations:
    decision = Decision(fields, options, role, evidence, is_one_text)
    (choose_concept if fields.has_names else choose_by_position)(decision)
    choose_details(decision)
    extractor, roles = _Extractor(decision), decision.roles
    view, texts = extractor.view, extractor.texts()
    columns = {"text": texts, **extractor.concepts_and_scores(), **extractor.offsets()}
    columns |= {name: extractor.cells(name) for name in ("label", "type", "fragments") if name in roles}
    columns |= {name: extractor.required(name) for name in ("source", "repeat") if name in roles}
    columns |= {name: view.origin(name) for name in ("file", "line")}
    if "words" in roles:
        columns["words"] = view[roles["words"]]
    if "grade" in roles:
        columns["grade"] = extractor.grades()
    if "negation" in roles:
        marks = view[roles["negation"]]
        negates = says_no(roles["negation"], marks)
        columns["reason"] = negates.replace_strict({True: "negated", False: None})
        if roles["negation"].last.bare in NEGATION_FLAGS or "negation" in decision.given:
            doubt_marks(fields.label, roles["negation"].name, marks.filter(~negates), options.keep)
    kept_by = extractor.kept_by()
    rows = pl.DataFrame(columns | {f"\0{name}": view[field] for name, field in kept_by.items()})
    if "start" in columns:
        rows = _with_valid_spans(rows, fields.label)
    more = rows.select(pl.col(f"\0{name}").alias(name) for name in kept_by)
    rows, descriptions = complete(rows), extractor.descriptions(texts)
    unused = [one for one in decision.without_role if one not in kept_by.values() and one.sample.len()]
    unread = (one for one in unused if one not in decision.set_aside)
    doubt_unread(decision, view, [one for one in unread if view.has(one) and (one.path or not fields.has_names)])
    if role == "algorithm":
        doubt_scores(fields.label, rows, in_order_of_rank="rank" in roles)
    return Annotations(rows, descriptions, more=more, reading=_reading(decision, view, unused))
