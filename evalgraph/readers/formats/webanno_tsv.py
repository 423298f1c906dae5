"""WebAnno TSV 3, as INCEpTION exports it: one feature of one span layer holds the concepts."""

from collections import defaultdict
from typing import NamedTuple

import polars as pl

from evalgraph.feedback import listing
from evalgraph.questions import Answer, ask
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.model import UnfitOptionError
from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.rows import UNLINKED, Annotations
from evalgraph.readers.syntax.webanno_tsv import FORMAT_LINE, Layer, Parsed
from evalgraph.readers.tables.header import fold

_BUILT_IN = "de.tudarmstadt.ukp.dkpro.core.api."
_GRAMMAR = tuple(_BUILT_IN + package for package in ("lexmorph.", "segmentation.", "syntax."))
_NAMED_ENTITY = _BUILT_IN + "ner.type.NamedEntity"


class _Feature(NamedTuple):
    layer: str
    name: str  # empty for a layer whose mentions have no concept

    @property
    def short(self) -> str:
        return f"{self.layer.rpartition('.')[2]}.{self.name}".removesuffix(".")

    def is_called(self, name: str) -> bool:
        return fold(name) in map(fold, [self.name, self.short, self.layer + self.name, *["type"] * self.is_type])

    @property
    def is_type(self) -> bool:
        return self == (_NAMED_ENTITY, "value") or fold(self.name) in names.ROLE_NAMES["type"]


_Filled = dict[_Feature, list[str]]


def _features(layers: list[Layer]) -> _Filled:
    """Return the values of each feature. A file declares only the layers that it uses, so all files are needed."""
    found = defaultdict[_Feature, list[str]](list)
    for layer in layers:
        for name in layer.columns:
            found[_Feature(layer.name, name)] += (one.values[name] for one in layer.mentions if name in one.values)
    return found


def _may_be_concept(feature: _Feature, cells: list[str]) -> bool:
    is_mark = set(cells) <= {"true", "false"} or fold(feature.name) in names.ROLE_NAMES["negation"]
    is_aside = names.is_score(feature.name) or names.is_aside(feature.name)
    return not (is_mark or (is_aside and not names.is_id(feature.name)))


def _candidates(features: _Filled) -> list[_Feature]:
    """Return each layer's possible concepts. Beside another feature, a type is not meant."""
    layers = dict.fromkeys(feature.layer for feature in features)
    found = []
    for layer in [name for name in layers if not name.startswith(_GRAMMAR)] or layers:
        own = [one for one, cells in features.items() if one.layer == layer and _may_be_concept(one, cells)]
        untyped = [one for one in own if not one.is_type]
        found += [one for one in untyped if features[one]] or untyped or own
    return found or [_Feature(layer, "") for layer in layers if not layer.startswith(_GRAMMAR)]


def _concept(label: str, features: _Filled, name: str | None) -> _Feature | None:
    found = _candidates(features)
    if name:
        found = [one for one in (*features, *found) if one.is_called(name)]
        if not found and features:
            held = listing((one.short for one in features), 30)
            message = f"{label}: --concept-column {name!r} is not among its layers' features ({held})."
            raise UnfitOptionError(message, "concept_column", name)
    found = list(dict.fromkeys(found))
    if len(found) > 1:
        is_short_enough = len({one.short for one in found}) == len(found)
        answers = [
            Answer.of(
                values.examples(pl.Series(features.get(one, []), dtype=pl.String)) or "spans alone",
                concept_column=one.short if is_short_enough else f"{one.layer}.{one.name}",
            )
            for one in found
        ]
        if name:
            held = listing(str(one.settings[0][1]) for one in answers)
            raise UnfitOptionError(
                f"{label}: several layers have {name!r}; choose from {held}.", "concept_column", name
            )
        ask("which layer and feature is the concept?", answers, is_about_ids=True)
    return next(iter(found), None)


def _read(given: FileToRead, parsed: Parsed, concept: _Feature | None) -> Annotations:
    found, text, options = given.collector(), given.own_text, given.options
    found.add(text)
    found.describe(text, "body", parsed.body)
    if concept is None:
        return found.result()
    found.uses("concept", concept.short)
    for layer in (one for one in parsed.layers if one.name == concept.layer):
        features = [_Feature(layer.name, name) for name in layer.columns if name]
        roles = {"type": next((one.name for one in features if one.is_type), "")}
        if options.score_column:
            roles["score"] = next((one.name for one in features if one.is_called(options.score_column)), "")
        elif given.role == "algorithm":
            roles["score"] = next((one.name for one in features if fold(one.name) in names.SCORE_NAMES), "")
        for role, name in roles.items():
            if name:
                found.uses(role, name)
        for mention in layer.mentions:
            cells = mention.values
            found.pass_over(UNLINKED, concept.name not in cells)
            found.add(
                text,
                cells.get(concept.name),
                cells.get(roles.get("score", "")),
                spans=[(mention.start, mention.end)],
                words=parsed.body[mention.start : mention.end],
                entity_type=cells.get(roles["type"]),
                more={one.name: cells.get(one.name) for one in features if one != concept},
                line=mention.line,
            )
    return found.result()


def read_together(label: str, files: list[FileToRead]) -> list[Annotations]:
    parsed = [Parsed(given.file) for given in files]
    features = _features([layer for one in parsed for layer in one.layers])
    concept = _concept(label, features, files[0].options.one_concept_column)
    return [_read(given, one, concept) for given, one in zip(files, parsed, strict=True)]


FORMAT = Format(
    ("webanno-tsv",),
    "[WebAnno TSV 3](mentions.md#token-files), as INCEpTION exports it: one feature of one span layer. The text is "
    "the file's name.",
    recognises=lambda given: bool(FORMAT_LINE.match(given.file.head)),
    suffixes=("tsv",),
    options=("concept_column", "score_column"),
    read_together=read_together,
    has_fixed_offsets=True,
)
