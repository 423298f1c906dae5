"""A plain table of concepts: an id, and optionally a label, synonyms, parents and so on."""

import re

import polars as pl

from evalgraph.options.reading import THESAURUS_FIELDS, ReadingOptions
from evalgraph.rdf.iris import CONCEPT_BASE, BrokenIriError, to_iris
from evalgraph.readers.fields.names import CONCEPT_ID_NAMES
from evalgraph.readers.files import InputFile
from evalgraph.readers.syntax.json_file import looks_like_json
from evalgraph.readers.tables.files import format_name, read_grid
from evalgraph.readers.tables.grid import Grid
from evalgraph.readers.tables.header import (
    Table,
    fold,
    table_of,
    without_remarks,
)
from evalgraph.readers.tables.ids import read_ids
from evalgraph.readers.thesaurus.declaration import ThesaurusFormat
from evalgraph.readers.thesaurus.facts import FACTS, Facts
from evalgraph.reading import Reading, Use

_ID_NAMES = ["uri", "iri", "id", "identifier", *CONCEPT_ID_NAMES, "notation"]
_NAMES = {
    "label": [
        *("preflabel", "preferredlabel", "preferredname", "preferredterm", "label", "name", "term"),
        *("conceptname", "conceptlabel", "labeltext", "title", "heading"),
    ],
    "code": ["notation", "code", "id", "curie"],
    "synonym": ["synonyms", "synonym", "altlabel", "altlabels", "aliases"],
    "parent": ["parents", "parent", "parentid", "parentids", "parentcode", "parentcodes", "broader", "isa"],
    "alt_id": ["altid", "altids", "alternativeid", "alternativeids"],
    "replaced_by": ["replacedby", "replacement"],
    "retired": ["retired", "obsolete", "deprecated", "isobsolete", "status", "conceptstatus"],
}
_ROLES = dict(zip(THESAURUS_FIELDS, ("label", "synonym", "parent", "alt_id"), strict=True))
_LABEL_IN_LANGUAGE = re.compile(r"(?:pref_?)?label[ _@-]([a-z]{2,3}(?:-[a-z0-9]{1,8})*)", re.IGNORECASE)
_MEANS_RETIRED = r"(?i)^(true|yes|y|x|1|wahr|vrai)$|retired|obsolete|deprecated"
_MEANS_RETIRED_STATUS = r"(?i)retired|obsolete|deprecated"


def _table(grid: Grid, options: ReadingOptions) -> tuple[Table, str]:
    """The rows below the header, if there is one, and the column of ids."""
    choice = options.concept_column
    named = [fold(name) for name in (choice, *options.fields(_ROLES).values()) if name and not name.isdecimal()]
    table = table_of(grid, {*named, *_ID_NAMES, *(name for names in _NAMES.values() for name in names)}, bool(named))
    if choice or not table.names:
        return table, table.chosen(choice or "1", "--concept-column")
    column = table.find(_ID_NAMES) or table.find(_NAMES["label"])
    if column is None:
        raise grid.error(f"none of its columns ({table.describe()}) is known as the id; use --concept-column.")
    return table, column


def _columns(table: Table, id_column: str, options: ReadingOptions) -> list[tuple[str, str, str | None]]:
    """Each column that holds a known kind of fact: column, kind and language."""
    given = {
        _ROLES[role]: name and table.chosen(name, f"--field {role}") for role, name in options.fields(_ROLES).items()
    }
    usual = _usual_columns(table, id_column) if table.names or not given else []
    chosen: list[tuple[str, str, str | None]] = [(column, kind, None) for kind, column in given.items() if column]
    return chosen + [one for one in usual if one[1] not in given and one[0] not in given.values()]


def _usual_columns(table: Table, id_column: str) -> list[tuple[str, str, str | None]]:
    if not table.names:
        # Annif's layout, and the only one that can be told without a header.
        others = [column for column in table.rows.columns[1:] if column != id_column and table.rows[column].count()]
        if len(others) > 2 or (len(others) == 2 and table.rows[others[1]].is_in(table.rows[id_column].implode()).any()):
            raise table.grid.error(
                "it has no header, and its columns are not just id, label and code; "
                "add a header such as id, label, parents, synonyms, or number them as in --field parents=3."
            )
        return [(column, kind, None) for column, kind in zip(others, ("label", "code"), strict=False)]
    found = ((table.find(names, [] if kind == "label" else [id_column]), kind) for kind, names in _NAMES.items())
    columns: list[tuple[str, str, str | None]] = [(column, kind, None) for column, kind in found if column]
    for position, name in enumerate(table.names):
        if (match := _LABEL_IN_LANGUAGE.fullmatch(name or "")) and fold(name) not in _ID_NAMES:
            columns.append((str(position), "label", match[1].lower()))
    return columns


def read(file: InputFile, options: ReadingOptions) -> Facts:
    grid = read_grid(file, options)
    table, id_column = _table(grid, options)
    rows = without_remarks(grid, table.rows, id_column)
    ids = read_ids(grid, rows, id_column)
    if ids.has_nulls():
        raise grid.error("the concept has no id; fill it in on every row.", rows["line"].filter(ids.is_null())[0])
    try:
        concepts = to_iris(ids, CONCEPT_BASE).to_frame("concept")
    except BrokenIriError as error:
        raise error.at(grid.label, rows["line"].filter(ids == error.written)[0]) from error

    def facts(kind: str, values: pl.Series | None, language: str | None = None) -> pl.DataFrame:
        return concepts.with_columns(kind=pl.lit(kind), value=values, language=pl.lit(language, pl.String))

    parts = [
        facts("concept", None),
        facts("code", ids).filter(pl.col("concept").str.starts_with(CONCEPT_BASE)),
    ]
    columns = _columns(table, id_column, options)
    for column, kind, language in columns:
        if kind == "retired":
            pattern = _MEANS_RETIRED_STATUS if "status" in fold(table.name(column)) else _MEANS_RETIRED
            parts.append(facts(kind, None).filter(rows[column].str.contains(pattern)))
        elif kind in ("label", "code"):
            parts.append(facts(kind, rows[column], language).drop_nulls("value"))
        else:
            cells = rows[column] if kind == "synonym" else read_ids(grid, rows, column)
            lists = cells.str.replace_all(";", "|").str.split("|")
            parts.append(facts(kind, lists).explode("value", empty_as_null=True, keep_nulls=True).drop_nulls("value"))
    roles = {kind: role for role, kind in _ROLES.items()}
    uses = [Use("concept", table.option_name(id_column), next(iter(ids.head(1).to_list()), None))]
    for column, kind, language in columns:
        example = next(iter(rows[column].drop_nulls().head(1).to_list()), None)
        uses.append(Use(roles.get(kind, kind), table.option_name(column), example, kind in roles and not language))
    used = {id_column, *(column for column, _, _ in columns)}
    unused = tuple(
        table.option_name(column) for column in rows.columns[1:] if column not in used and rows[column].count()
    )
    reading = Reading(format_name(file, grid, options), tuple(uses), unused, sheet=grid.sheet)
    return Facts(pl.concat(part.cast(FACTS) for part in parts), reading)


FORMAT = ThesaurusFormat(
    ("table", "csv", "tsv", "xlsx", "parquet"),
    "A column `id`, `uri` or `code`, and optionally `label` (or `label_fi` …), `notation`, `synonyms`, "
    "`parents`, `alt_ids`, `retired`, `replaced_by`. Lists are joined by `|` or `;`. Without a header: id, "
    "label, code, as Annif has it.",
    read,
    lambda file: not looks_like_json(file),
    options=("sheet", "concept_column", "field"),
)
