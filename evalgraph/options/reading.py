"""What the user can say about how inputs are read."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from evalgraph.errors import InputError
from evalgraph.feedback import listing
from evalgraph.options.arguments import converted
from evalgraph.options.declaration import Option, Options, option

_THESAURUS, _TEXTS, _SOURCE, _JUDGEMENTS = ("thesaurus",), ("texts",), ("source",), ("judgements",)
_ANY = _THESAURUS + _TEXTS + _SOURCE + _JUDGEMENTS


COLUMN_OPTIONS = ("text_column", "concept_column", "score_column", "fill_down")
SOURCE_FIELDS = (
    *("start", "end", "length", "words", "label", "type", "grade", "negation"),
    *("rank", "attempt", "repeat", "source"),
)
OFFSETS = (
    *("as-written", "inclusive", "from-1", "from-1-inclusive"),
    *("bytes", "utf-16", "lf", "crlf", "without-title", "with-title"),
)
THESAURUS_FIELDS = ("label", "synonyms", "parents", "alt_ids", "code", "retired", "replaced_by")
REPEATABLE_FIELDS = ("synonyms", "alt_ids")  # A thesaurus may have several columns of these.
JOINED_FIELDS = ("source", "repeat")  # Several fields may make these names together, as they may a text's id.
JOINER = "+"


def is_query_file(query: object) -> bool:
    written = str(query)
    return bool(re.fullmatch(r"[^\n{]*\.(rq|sparql|sql|jq)|-", written)) or os.path.isfile(written)  # noqa: PTH113 (Path raises for a long name)


class Classes(list[str]):
    """The classes in a file, less a first line that was taken for its header."""

    header: str | None = None


class Rule(NamedTuple):
    """`FIELD=VALUE` or `FIELD!=VALUE`."""

    field: str
    value: str
    wants_equal: bool

    @classmethod
    def of(cls, written: str, option: str = "--keep") -> "Rule":
        field, equals, value = written.partition("=")
        if not equals or not field.removesuffix("!").strip():
            raise InputError(f"{option} {written!r} must be FIELD=VALUE or FIELD!=VALUE.")
        return cls(field.removesuffix("!").strip(), value.strip(), not field.endswith("!"))


def can_be_joined(name: str | None) -> bool:
    """Of the fields that no input has, only the file's name can be part of a source's."""
    return bool(name) and name not in ("#header", "#answer")


def _with_names_joined(choices: tuple[str, ...]) -> tuple[str, ...]:
    """Turn `source=model` and `source=prompt`, which may answer two questions, into `source=model+prompt`."""
    for role in JOINED_FIELDS:
        own = [one for one in choices if one.partition("=")[0].strip().lower() == role]
        names = [*dict.fromkeys(one.partition("=")[2].strip() for one in own)]
        if names[1:] and all(map(can_be_joined, names)):
            parts = dict.fromkeys(part for name in names for part in name.split(JOINER))
            choices = (*(one for one in choices if one not in own), f"{role}={JOINER.join(parts)}")
    return choices


@dataclass(frozen=True)
class ReadingOptions(Options):
    input_format: str | None = option("The files' format, if it is not recognised.", metavar="FORMAT", roles=_ANY)
    sheet: str | None = option(
        "The sheet of a workbook, by name or number. '*' reads all of an expert's or algorithm's.",
        metavar="NAME",
        by_number=True,
        roles=_ANY,
    )
    encoding: str | None = option("The files' encoding, such as latin-1.", metavar="NAME", roles=_ANY)
    text_column: str | None = option(
        "The column of text ids, by name or number; '#' is the row's number.",
        metavar="NAME",
        by_number=True,
        roles=_TEXTS + _SOURCE + _JUDGEMENTS,
    )
    concept_column: tuple[str, ...] = option(
        "The column of concepts, by name or number.",
        metavar="NAME",
        by_number=True,
        roles=_THESAURUS + _SOURCE + _JUDGEMENTS,
    )
    score_column: str | None = option(
        "The column of scores, by name or number.", metavar="NAME", by_number=True, roles=_SOURCE
    )
    lower_is_better: bool = option("The scores are distances.", default=False, roles=_SOURCE)
    ranks: tuple[str, ...] = option(
        "The words of the rank column, from the best, as in gold,silver,bronze, or each with its place, as in gold=1.",
        metavar="WORDS",
        roles=_SOURCE,
    )
    fill_down: tuple[str, ...] = option(
        "A column in which an empty cell means the value above it; with no name, none.",
        metavar="NAME",
        by_number=True,
        roles=_SOURCE,
    )
    field: tuple[str, ...] = option(
        "The field for another role, as in start=begin; with no name, none.",
        metavar="ROLE=NAME",
        roles=_THESAURUS + _SOURCE,
    )
    unused: tuple[str, ...] = option(
        "A field that plays no role, whatever it is called.", metavar="NAME", roles=_THESAURUS + _SOURCE
    )
    keep: tuple[str, ...] = option(
        "Count only the rows with this value, or with != those without it.",
        metavar="FIELD=VALUE",
        roles=_THESAURUS + _SOURCE,
    )
    type: tuple[str, ...] = option("Keep only this entity type.", metavar="TYPE", roles=_SOURCE)
    select: str | None = option(
        "Read through this query, which gives text, concept and score: SQL on a table, jq on JSON, SPARQL on RDF.",
        metavar="QUERY",
        is_path=True,
        roles=_THESAURUS + _SOURCE,
    )
    classes: object = option(
        "A file with the concept of each class index, from 0: lines, or JSON.", metavar="FILE", roles=_SOURCE
    )
    offsets: str | None = option("How the spans' offsets count.", choices=OFFSETS, metavar="HOW", roles=_SOURCE)
    nil: tuple[str, ...] = option(
        "A further id that means no concept, with * for anything; '' drops the usual ones.", metavar="ID", roles=_SOURCE
    )
    remap: bool = option(
        "Leave alternative and replaced ids as they are.", default=True, flag="--no-remap", roles=_SOURCE
    )
    separator: str | None = option("What separates several concepts in a cell.", metavar="TEXT", roles=_SOURCE)
    strip_prefix: tuple[str, ...] = option(
        "Read MESH:D003866 as D003866, given MESH, or A > B as B, given '* > '.", metavar="PREFIX", roles=_SOURCE
    )
    fold: tuple[str, ...] = option(
        "Compare ids whatever their case, dots, leading zeros, zeros in the decimals or suffix, or words whatever "
        "their punctuation and accents. With exact, ids that are spelt differently are different. With none, whatever "
        "stands for a concept is meant as one.",
        choices=("case", "dots", "zeros", "decimals", "suffix", "punctuation", "exact", "none"),
        roles=_SOURCE,
    )
    prose: bool = option(
        "Find the thesaurus's ids, labels and synonyms in answers in words.", default=False, roles=_SOURCE
    )
    trust: str | None = option("What counts where a label contradicts its id.", choices=("id", "label"), roles=_SOURCE)
    for_: tuple[str, ...] = option(
        "A study file's key for one input, by its name, path or role, as in sys.csv:concept_column=code.",
        metavar="WHO:KEY=VALUE",
        flag="--for",
        roles=_SOURCE,
    )
    text_base: str | None = option("Make the store's text IRIs start with this.", metavar="IRI", roles=_TEXTS + _SOURCE)
    language: str = option("The language of the labels shown.", default="en", roles=_THESAURUS)
    parent_relation: tuple[str, ...] = option(
        "Take this relation, such as part_of, for a parent link too.", metavar="NAME", roles=_THESAURUS
    )
    keep_triples: bool = option("Also keep the thesaurus's own triples, for querying.", default=False, roles=_THESAURUS)

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            b"x".decode(self.encoding or "utf-8", "replace")
        except (LookupError, ValueError):
            raise InputError(f"--encoding {self.encoding!r} is not known; give one such as utf-8 or latin-1.") from None
        if self.classes is not None and not isinstance(self.classes, str | os.PathLike | Classes):
            object.__setattr__(self, "classes", converted("classes", self.classes, [Iterable]))
        if self.prose and (self.separator or self.trust):
            raise InputError("--prose finds the concepts by itself; leave out --separator and --trust.")
        for rule in self.keep:
            Rule.of(rule)
        object.__setattr__(self, "field", _with_names_joined(self.field))

    @property
    def one_concept_column(self) -> str | None:
        """For the inputs that are neither tables nor records of annotations."""
        if len(self.concept_column) > 1:
            raise InputError("Only tables and records of annotations take several --concept-column; give one.")
        return next(iter(self.concept_column), None)

    def rules_on(self, field: str) -> dict[str, Rule]:
        """Return the rules of --keep that name this field, by how they are written."""
        return {written: rule for written in self.keep if (rule := Rule.of(written)).field == field}

    def kept_of(self, field: str, part: str) -> str | None:
        """Return what --keep says of a field such as `#step`: this part, `*` for all, or None."""
        given = {(rule.value.lower(), rule.wants_equal) for rule in self.rules_on(field).values()}
        if len(given) > 1 or not given <= {(part, True), ("*", True)}:
            raise InputError(f"--keep takes either {field}={part} or {field}=*.")
        return given.pop()[0] if given else None

    def extended(self, keywords: Mapping[str, Any]) -> Self:
        """Add further options. Lists grow, except that a column, a role or a scale is named anew."""
        given, new = self.given(), type(self)(**keywords)
        roles = {one.partition("=")[0].strip().lower() for one in new.field}
        given["field"] = [one for one in self.field if one.partition("=")[0].strip().lower() not in roles]
        for name in keywords:
            grows = isinstance(value := getattr(new, name), tuple) and name not in ("concept_column", "ranks")
            given[name] = list(dict.fromkeys([*given.get(name, ()), *value])) if grows else value
        return type(self)(**given)

    def fields(self, roles: Collection[str]) -> dict[str, str]:
        """What --field says of each role that it names. An empty name says that no field plays the role."""
        return {role: names[-1] for role, names in self.all_fields(roles).items()}

    def all_fields(self, roles: Collection[str]) -> dict[str, list[str]]:
        """As `fields`, where a role of REPEATABLE_FIELDS may have several."""
        named: dict[str, list[str]] = {}
        for choice in self.field:
            role, equals, name = (part.strip() for part in choice.partition("="))
            if not equals or role.lower() not in roles:
                raise InputError(f"--field {choice!r} must be ROLE=NAME, where the roles are {listing(roles, 12)}.")
            named[role.lower()] = names = list(dict.fromkeys([*named.get(role.lower(), ()), name]))
            if names[1:] and role.lower() not in REPEATABLE_FIELDS:
                raise InputError(f"--field names two fields for the role {role}; give one.")
        return named


def _of_role(role: str) -> tuple[Option, ...]:
    return tuple(one for one in ReadingOptions.declared() if role in one.roles)


THESAURUS_OPTIONS, TEXTS_OPTIONS, SOURCE_OPTIONS, JUDGEMENTS_OPTIONS = map(_of_role, _ANY)
# On `run`, an option that sources take is theirs alone.
THESAURUS_OPTIONS_ON_RUN = tuple(one for one in THESAURUS_OPTIONS if one not in SOURCE_OPTIONS)
