"""Annotations in nested values, from JSON or Python: records, text → concepts, or text → concept → score."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from evalgraph.feedback import listing, warn
from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.formats import services
from evalgraph.readers.formats.declaration import Format, Input
from evalgraph.readers.formats.table import SCORE_NAMES, SOURCE_NAMES, read_table
from evalgraph.readers.rows import Annotations, Collector
from evalgraph.readers.syntax.json_file import as_list, looks_like_json, objects_in
from evalgraph.readers.tables.grid import Grid, grid_of_rows
from evalgraph.readers.tables.header import CONCEPT_NAMES, PREDICTION_NAMES, TEXT_ID_NAMES, TEXT_NAMES, fold

_TEXT_KEYS = [*TEXT_ID_NAMES, "id", *TEXT_NAMES]
# Annif writes its suggestions under `results`, beside the `subjects` that were in its input.
_LIST_KEYS = {
    "algorithm": ["results", *PREDICTION_NAMES, *CONCEPT_NAMES[:-1], "entities"],
    "expert": [*CONCEPT_NAMES[:-1], "entities", "results"],
}
_WRAPPERS = ("annotations", "predictions", "results", "records", "documents", "items", "rows", "data")
_PICK_KEYS = [*CONCEPT_NAMES[: CONCEPT_NAMES.index("subject")], "id", *CONCEPT_NAMES]


def _first(record: Mapping[str, Any], chosen: str | None, usual: Iterable[str]) -> str | None:
    return next((key for key in ([fold(chosen)] if chosen else usual) if key in record), None)


def _folded(record: Mapping[Any, Any]) -> dict[str, Any]:
    return {fold(str(key)): value for key, value in record.items()}


@dataclass(frozen=True)
class Nested:
    found: Collector
    options: ReadingOptions
    role: str

    def _pick(self, text: object, pick: Any, **shared: Any) -> None:
        if isinstance(pick, Mapping):
            fields = _folded(pick)
            key = _first(fields, self.options.concept_column, ()) or _first(fields, None, _PICK_KEYS)
            if key is None:
                names = listing(map(repr, pick)) or "none"
                raise self.found.error(
                    f"no key ({names}) is known as the concept; use --concept-column.", shared.get("line")
                )
            score = fields.get(_first(fields, self.options.score_column, SCORE_NAMES) or "")
            if score is None and (name := next((name for name in pick if isinstance(pick[name], float)), None)):
                warn(
                    f"{self.found.label}: {name!r} is not read as the score; if it is one, name it with --score-column."
                )
            details = {"label": None if key == "label" else fields.get("label"), "entity_type": fields.get("type")}
            span = fields.get("start", fields.get("begin")), fields.get("end")
            self.found.add(text, fields[key], score, span=span, **details, **shared)
        elif isinstance(pick, tuple | list) and len(pick) == 2:
            self.found.add(text, *pick, **shared)
        else:
            self.found.add(text, pick, **shared)

    def picks(self, text: object, picks: Any, **shared: Any) -> None:
        """One text's concepts, in any of their forms."""
        if services.is_bioportal(picks):
            return services.add_bioportal(self.found, text, picks)
        if services.is_spotlight(picks):
            return services.add_spotlight(self.found, text, picks)
        if isinstance(picks, Mapping):
            if any(isinstance(value, list | dict) for value in picks.values()):
                return self.record(picks, shared.get("line"), text)
            picks = picks.items()
        elif isinstance(picks, set | frozenset):  # ranks follow the order, so it must not vary between runs
            picks = sorted(picks, key=str)
        elif isinstance(picks, str) or not isinstance(picks, Iterable):
            picks = [picks]
        # Sorting is stable, so picks that state no rank keep their order.
        ranked = sorted(
            picks, key=lambda pick: self.found.rank(pick.get("rank") if isinstance(pick, Mapping) else None)
        )
        for pick in ranked or [None]:
            self._pick(text, pick, **shared)
        return None

    def record(self, record: Any, line: int | None, text: object = None) -> None:
        """A text's id with its concepts under a key. A `text` given here outranks any in the record."""
        if not isinstance(record, Mapping):
            raise self.found.error("a record must be an object with a text and its concepts.", line)
        fields = _folded(record)
        text_key = None if text else _first(fields, self.options.text_column, _TEXT_KEYS)
        key = _first(fields, self.options.concept_column, ()) or _first(fields, None, _LIST_KEYS[self.role])
        if key is None or not (text or text_key):
            raise self.found.error(
                f"its keys ({listing(map(repr, record))}) lack a text or its concepts; "
                "name them with --text-column and --concept-column.",
                line,
            )
        text, picks = text or fields[text_key or ""], fields[key]
        scores = fields.get(_first(fields, self.options.score_column, SCORE_NAMES) or "")
        if isinstance(scores, list):
            if not isinstance(picks, list) or len(picks) != len(scores):
                raise self.found.error("its concepts and scores differ in number; correct it.", line)
            picks = list(zip(picks, scores, strict=True))
        elif scores is not None and not isinstance(picks, list | dict):
            picks = [(picks, scores)]
        self.picks(text, picks, source=fields.get(_first(fields, None, SOURCE_NAMES[self.role]) or ""), line=line)
        for name, field in (("title", "title"), ("text", "body")):
            self.found.describe(text, field, fields.get(name) if name != text_key else None)


def read_mapping(label: str, mapping: Mapping[Any, Any], options: ReadingOptions, role: str) -> Annotations:
    nested = Nested(Collector(label), options, role)
    for text, picks in mapping.items():
        nested.picks(text, picks)
    return nested.found.result()


def flat_grid(label: str, records: list[tuple[int | None, Any]]) -> Grid | None:
    """Records of plain values are a table like any other."""
    if not all(isinstance(r, dict) and not any(isinstance(v, list | dict) for v in r.values()) for _, r in records):
        return None
    names = list(dict.fromkeys(name for _, record in records for name in record))

    def cell(value: object) -> str | None:
        text = str(value).encode(errors="replace").decode()
        return None if value is None else text.removesuffix(".0") if isinstance(value, float) else text

    rows = [list(map(cell, names)), *([cell(record.get(name)) for name in names] for _, record in records)]
    return Grid(label, grid_of_rows(label, rows, [0, *(line or 0 for line, _ in records)]), has_header=True)


def read_records(label: str, records: list[tuple[int | None, Any]], options: ReadingOptions, role: str) -> Annotations:
    if grid := flat_grid(label, records):
        return read_table(grid, options, role)
    nested = Nested(Collector(label), options, role)
    for line, record in records:
        nested.record(record, line)
    return nested.found.result()


def _is_record(value: Any, options: ReadingOptions, role: str) -> bool:
    if not isinstance(value, dict):
        return False
    fields = _folded(value)
    text_key = _first(fields, options.text_column, _TEXT_KEYS)
    has_concepts = _first(fields, options.concept_column, _LIST_KEYS[role])
    return bool(text_key and has_concepts and not isinstance(fields[text_key], list | dict))


def _names_its_text(value: Any) -> bool:
    return any(_first(_folded(record), None, TEXT_ID_NAMES) for record in objects_in(value)[:1])


def _unwrapped(value: Any, options: ReadingOptions, role: str) -> Any:
    """The records in {"annotations": […]} and the like."""
    for key, inner in value.items() if isinstance(value, dict) else ():
        if fold(key) in _WRAPPERS and isinstance(inner, list) and inner and _is_record(inner[0], options, role):
            return inner
    return value


def read(given: Input) -> Annotations:
    label, options, role = given.file.label, given.options, given.role
    (line, value), *others = given.json
    nested = Nested(given.collector(), options, role)
    if not others and (options.input_format == "bioportal" or services.is_bioportal(value)):
        services.add_bioportal(nested.found, given.own_text, value)
    elif not others and (options.input_format == "spotlight" or services.is_spotlight(value)):
        services.add_spotlight(nested.found, given.own_text, value)
    elif given.text and not _names_its_text(value):
        nested.picks(given.text, [item for _, item in given.json] if line else value)
    elif line or _is_record(value, options, role):
        return read_records(label, given.json, options, role)
    elif isinstance(value := _unwrapped(value, options, role), dict):
        return read_mapping(label, value, options, role)
    else:
        return read_records(label, [(None, record) for record in as_list(value)], options, role)
    return nested.found.result()


FORMAT = Format(
    ("json", "jsonl", "bioportal", "spotlight"),
    "Records, text → list, or text → concept → score; Annif's JSON Lines corpora and suggestions; BioPortal's or "
    "Spotlight's answer for one text, or an object of them by text id. BioPortal's `hierarchy` and `mappings` are "
    "not counted.",
    read,
    lambda given: looks_like_json(given.file),
    suffixes=("json", "jsonl", "ndjson"),
    options=("text_column", "concept_column", "score_column"),
)
