"""What the user can say about how inputs are read."""

from dataclasses import dataclass

from evalgraph.options.declaration import Option, Options, option

_THESAURUS, _TEXTS, _SOURCE = ("thesaurus",), ("texts",), ("source",)
_ANY = _THESAURUS + _TEXTS + _SOURCE


@dataclass(frozen=True)
class ReadingOptions(Options):
    input_format: str | None = option("The files' format, if it is not recognised.", metavar="FORMAT", roles=_ANY)
    sheet: str | None = option(
        "The sheet of a workbook, by name or number.", metavar="NAME", by_number=True, roles=_ANY
    )
    text_column: str | None = option(
        "The column of text ids, by name or number.", metavar="NAME", by_number=True, roles=_TEXTS + _SOURCE
    )
    concept_column: str | None = option(
        "The column of concepts, by name or number.", metavar="NAME", by_number=True, roles=_THESAURUS + _SOURCE
    )
    score_column: str | None = option(
        "The column of scores, by name or number.", metavar="NAME", by_number=True, roles=_SOURCE
    )
    type: tuple[str, ...] = option("Keep only this entity type.", metavar="TYPE", roles=_SOURCE)
    select: str | None = option(
        "Read RDF or an endpoint with this SELECT ?text ?concept ?score.", metavar="QUERY", roles=_SOURCE
    )
    nil: tuple[str, ...] = option(
        "A further id that means no concept; '' drops the usual ones.", metavar="ID", roles=_SOURCE
    )
    remap: bool = option(
        "Leave alternative and replaced ids as they are.", default=True, flag="--no-remap", roles=_SOURCE
    )
    separator: str | None = option("What separates several concepts in a cell.", metavar="TEXT", roles=_SOURCE)
    strip_prefix: tuple[str, ...] = option("Read MESH:D003866 as D003866, given MESH.", metavar="PREFIX", roles=_SOURCE)
    text_base: str | None = option("Make the store's text IRIs start with this.", metavar="IRI", roles=_TEXTS + _SOURCE)
    language: str = option("The language of the labels shown.", default="en", roles=_THESAURUS)
    keep_triples: bool = option("Also keep the thesaurus's own triples, for querying.", default=False, roles=_THESAURUS)


def _of_role(role: str) -> tuple[Option, ...]:
    return tuple(one for one in ReadingOptions.declared() if role in one.roles)


THESAURUS_OPTIONS, TEXTS_OPTIONS, SOURCE_OPTIONS = map(_of_role, _ANY)
# On `run`, an option that sources take is theirs alone.
THESAURUS_OPTIONS_ON_RUN = tuple(one for one in THESAURUS_OPTIONS if one not in SOURCE_OPTIONS)
