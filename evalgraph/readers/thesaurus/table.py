"""A plain table of concepts: an id, and optionally a label, synonyms, parents and so on."""

import re
from dataclasses import replace
from itertools import chain
from string import digits

import polars as pl

from evalgraph.errors import InputError
from evalgraph.options.reading import REPEATABLE_FIELDS, THESAURUS_FIELDS, ReadingOptions
from evalgraph.rdf.iris import CONCEPT_BASE, BrokenIriError, to_iris
from evalgraph.readers.fields.model import EACH
from evalgraph.readers.fields.names import CONCEPT_ID_NAMES
from evalgraph.readers.fields.values import are_one_vocabulary, share
from evalgraph.readers.files import InputFile
from evalgraph.readers.syntax.json_file import looks_like_json
from evalgraph.readers.tables.files import format_name, read_grid, table_format
from evalgraph.readers.tables.grid import Grid, grid_of_rows
from evalgraph.readers.tables.header import (
    HeadedGrid,
    fold,
    table_of,
    without_remarks,
)
from evalgraph.readers.tables.ids import read_ids
from evalgraph.readers.thesaurus.cells import items_of, may_list_by_commas, may_name_concepts
from evalgraph.readers.thesaurus.declaration import ThesaurusFormat, each
from evalgraph.readers.thesaurus.facts import FACTS, Fact, Facts, facts_of
from evalgraph.reading import Reading, Use

_ID_NAMES = ["uri", "iri", "id", "identifier", *CONCEPT_ID_NAMES, "notation", "child", "childid", "descriptorui"]
# The Comparative Toxicogenomics Database names its columns after the vocabulary: MEDIC has DiseaseID and DiseaseName.
_CTD = ("disease", "chemical", "anatomy")
_ID_NAMES += [f"{kind}id" for kind in _CTD]
_NAMES = {
    "label": [
        *("preflabel", "preferredlabel", "preferredname", "preferredterm", "label", "name", "term"),
        *("conceptname", "conceptlabel", "labeltext", "title", "heading", "descriptorname"),
        *(f"{kind}name" for kind in _CTD),
    ],
    "code": ["notation", "code", "id", "curie"],
    "synonym": ["synonyms", "synonym", "altlabel", "altlabels", "aliases", "alias", "entryterms"],
    "parent": ["parents", "parent", "parentid", "parentids", "parentcode", "parentcodes", "broader", "isa"],
    "alt_id": ["altid", "altids", "alternativeid", "alternativeids", *(f"alt{kind}ids" for kind in _CTD)],
    "replaced_by": ["replacedby", "replacement"],
    "retired": ["retired", "obsolete", "deprecated", "isobsolete", "status", "conceptstatus"],
}
_ROLES = dict(
    zip(THESAURUS_FIELDS, ("label", "synonym", "parent", "alt_id", "code", "retired", "replaced_by"), strict=True)
)
_ROLE_OF = {kind: role for role, kind in _ROLES.items()}
_LISTS = ("synonym", "parent", "alt_id", "replaced_by")
_LABEL_IN_LANGUAGE = re.compile(r"(?:pref_?)?label[ _@-]([a-z]{2,3}(?:-[a-z0-9]{1,8})*)", re.IGNORECASE)
_MEANS_RETIRED = r"(?i)^(true|yes|y|x|1|wahr|vrai)$|retired|obsolete|deprecated"
_MEANS_RETIRED_STATUS = r"(?i)retired|obsolete|deprecated"

_Column = tuple[str, str, str | None]  # a column, the kind of fact in it, and its language


def _unused(table: HeadedGrid, options: ReadingOptions) -> list[str]:
    """Return the columns that --unused names. With [] after it, only a column's parts between commas are meant."""
    return [table.chosen(one.removesuffix(EACH), "--unused") + EACH * one.endswith(EACH) for one in options.unused]


def _table(grid: Grid, options: ReadingOptions) -> tuple[HeadedGrid, str]:
    """The rows below the header, if there is one, and the column of ids."""
    choice = options.one_concept_column
    given = [choice, *chain(*options.all_fields(_ROLES).values())]
    named = [fold(name) for name in given if name and not name.isdecimal()]
    table = table_of(grid, {*named, *_ID_NAMES, *(name for names in _NAMES.values() for name in names)}, bool(named))
    if choice or not table.names:
        return table, table.chosen(choice or "1", "--concept-column")
    unused = _unused(table, options)
    column = table.find(_ID_NAMES, unused) or table.find(_NAMES["label"], unused)
    if column is None:
        cure = "name it with --concept-column or, on `run`, with --for thesaurus:concept_column=NAME"
        raise grid.error(f"none of its columns ({table.describe()}) is known as the id; {cure}.")
    return table, column


def _columns(table: HeadedGrid, id_column: str, options: ReadingOptions) -> list[_Column]:
    """Return each column that holds a known kind of fact."""
    for role, name in options.fields(_ROLES).items():
        if name.endswith(EACH) and _ROLES[role] not in _LISTS:
            raise InputError(f"--field {role}= takes one value for each concept, and no list; leave out the {EACH}.")
    given = {
        _ROLES[role]: [table.chosen(name.removesuffix(EACH), f"--field {role}") for name in names if name]
        for role, names in options.all_fields(_ROLES).items()
    }
    usual = _usual_columns(table, id_column, _unused(table, options)) if table.names or not given else []
    chosen: list[_Column] = [(one, kind, None) for kind, some in given.items() for one in some]
    usual = [one for one in usual if one[0] not in chain(*given.values())]
    # No option names the labels in a further language, so they stay beside the one that is given.
    return chosen + [
        (column, kind, language) for column, kind, language in usual if kind not in given or (language and given[kind])
    ]


def _are_pairs(first: pl.Series, second: pl.Series) -> bool:
    """Return whether the second column holds ids like the first one's, as in parent-child pairs, and not labels."""
    second = second.filter(first != second)
    return bool(second.len()) and (share(second.is_in(first.implode())) >= 0.3 or are_one_vocabulary(first, second))


def _grid(file: InputFile, options: ReadingOptions) -> Grid:
    """Read the grid. Split at the first space if every line is a code, a space, and a label or another code."""
    lines = [line.strip() for line in file.head.splitlines()[:200] if line.strip() and not line.startswith("#")]
    wants_two = "2" in (options.one_concept_column, *options.fields(_ROLES).values())
    first = r"[^\s,;|]+" if wants_two else r"[^\s,;|]*\d[^\s,;|]*"
    is_spaced = lines and "\t" not in file.head and all(re.match(first + r"[ \xa0]+[^\s,;|]", line) for line in lines)
    if not is_spaced or table_format(file, options) != "csv" or len(lines) < 2 - wants_two:
        return read_grid(file, options)
    numbers, rows = zip(
        *((number, line.split(None, 1)) for number, line in file.lines() if line[0] != "#"), strict=True
    )
    return replace(grid_of_rows(file.label, rows, numbers), delimiter=" ")


def _usual_columns(table: HeadedGrid, id_column: str, unused: list[str]) -> list[_Column]:
    if not table.names:
        # Annif's layout, and the only one that can be told without a header.
        others = [one for one in table.rows.columns[1:] if one not in (id_column, *unused) and table.rows[one].count()]
        if len(others) == 1 and _are_pairs(table.rows[id_column], table.rows[others[0]]):
            raise table.grid.error(
                "it has no header, and looks like pairs of parent and child; say which is which, "
                "with --concept-column 2 --field parents=1 or --concept-column 1 --field parents=2."
            )
        if len(others) > 2 or (len(others) == 2 and table.rows[others[1]].is_in(table.rows[id_column].implode()).any()):
            raise table.grid.error(
                "it has no header, and its columns are not just id, label and code; "
                "add a header such as id, label, parents, synonyms, or number them as in --field parents=3."
            )
        return [(column, kind, None) for column, kind in zip(others, ("label", "code"), strict=False)]
    found = (
        (table.find(names, unused if kind == "label" else [id_column, *unused]), kind) for kind, names in _NAMES.items()
    )
    columns: list[_Column] = [(column, kind, None) for column, kind in found if column]
    for position, name in enumerate(table.names):
        is_further = str(position) not in (*unused, id_column, *(one[0] for one in columns))
        if is_further and fold(name).rstrip(digits) in _NAMES["synonym"]:  # as in `Synonym 2`
            columns.append((str(position), "synonym", None))
        elif (
            (match := _LABEL_IN_LANGUAGE.fullmatch(name or ""))
            and fold(name) not in _ID_NAMES
            and str(position) not in unused
        ):
            columns.append((str(position), "label", match[1].lower()))
    return columns


def _tops(parents: pl.Series, children: pl.Series, grid: Grid) -> pl.DataFrame:
    """Declare the top concepts of a list of parent-child pairs, which appear only as parents."""
    ids = parents.filter(~parents.is_in([*children.unique(), ""])).unique(maintain_order=True)
    try:
        concepts = to_iris(ids, CONCEPT_BASE)
    except BrokenIriError as error:
        raise error.at(grid.label, None) from error
    facts: list[Fact] = [(concept, "concept", None, None) for concept in concepts]
    facts += (
        (one, "code", code, None) for one, code in zip(concepts, ids, strict=True) if one.startswith(CONCEPT_BASE)
    )
    return facts_of(facts)


def _unread(
    table: HeadedGrid,
    rows: pl.DataFrame,
    ids: pl.Series,
    columns: list[_Column],
    further: list[str],
    settled: list[str],
) -> list[tuple[str, bool]]:
    """Return the columns that may name the concepts in a way that is not read, and whether commas part those names."""
    possible = [one for one in further if one not in settled and may_name_concepts(rows[one], table.name(one), ids)]
    names = [one for one, kind, _ in columns if _ROLE_OF[kind] in REPEATABLE_FIELDS]
    listing = [one for one in (*names, *possible) if one + EACH not in settled and may_list_by_commas(rows[one])]
    return [*((one, False) for one in possible), *((one, True) for one in listing)]


def _codes(ids: pl.Series, cells: pl.Series) -> list[pl.Series]:
    """`428.0` may be the number 428 or a code of ICD-9. If all ids are such, both spellings name the concept."""
    return [ids, cells] if cells.str.contains(r"^\d{3}\.0$").all() else [ids]


def read(file: InputFile, options: ReadingOptions) -> Facts:
    grid = _grid(file, options)
    table, id_column = _table(grid, options)
    rows = without_remarks(grid, table.rows.filter(pl.col("0").ne_missing("#")), id_column)
    ids = read_ids(grid, rows, id_column)
    if ids.has_nulls():
        raise grid.error("the concept has no id; fill it in on every row.", rows["line"].filter(ids.is_null())[0])
    try:
        concepts = to_iris(ids, CONCEPT_BASE).to_frame("concept")
    except BrokenIriError as error:
        raise error.at(grid.label, rows["line"].filter(ids == error.written)[0]) from error

    def facts(kind: str, values: pl.Series | None, language: str | None = None) -> pl.DataFrame:
        return concepts.with_columns(kind=pl.lit(kind), value=values, language=pl.lit(language, pl.String))

    def listed(kind: str, cells: pl.Series, language: str | None = None, at_commas: bool = False) -> pl.DataFrame:
        found = facts(kind, items_of(cells, at_commas), language)
        return found.explode("value", empty_as_null=True, keep_nulls=True).drop_nulls("value")

    is_bare = pl.col("concept").str.starts_with(CONCEPT_BASE)
    parts = [facts("concept", None), *(facts("code", one).filter(is_bare) for one in _codes(ids, rows[id_column]))]
    columns, given = _columns(table, id_column, options), options.all_fields(_ROLES)
    with_commas = {table.chosen(one.removesuffix(EACH), "") for one in chain(*given.values()) if one.endswith(EACH)}
    for column, kind, language in columns:
        if kind == "retired":
            pattern = _MEANS_RETIRED_STATUS if "status" in fold(table.name(column)) else _MEANS_RETIRED
            parts.append(facts(kind, None).filter(rows[column].str.contains(pattern)))
        elif kind in ("label", "code"):
            parts.append(facts(kind, rows[column], language).drop_nulls("value"))
        else:
            cells = rows[column] if kind == "synonym" else read_ids(grid, rows, column)
            parts.append(listed(kind, cells, at_commas=column in with_commas))
    is_list_of_pairs = [kind for _, kind, _ in columns] == ["parent"] and (
        re.search("child|narrower", fold(table.name(id_column)))
        or fold(table.name(columns[0][0])) not in _NAMES["parent"]
    )
    if is_list_of_pairs:
        parts.append(_tops(parts[-1]["value"].str.strip_chars(), ids, grid))
    used = {id_column, *(column for column, _, _ in columns)}
    further = [column for column in rows.columns[1:] if column not in used and rows[column].count()]
    settled = [*_unused(table, options), *(one + EACH for one in with_commas)]
    unread = _unread(table, rows, ids, columns, further, settled)
    for column, at_commas in unread:
        parts.append(listed("unread", rows[column], table.option_name(column) + EACH * at_commas, at_commas))
    uses = [Use("concept", table.option_name(id_column), next(iter(ids.head(1).to_list()), None))]
    for column, kind, language in columns:
        example = next(iter(rows[column].drop_nulls().head(1).to_list()), None)
        name = table.option_name(column) + EACH * (column in with_commas)
        uses.append(Use(_ROLE_OF[kind], name, example, not language))
    unused = tuple(map(table.option_name, further))
    created = re.search(r"^# Report created: ([^\t\n]{1,60})", file.head, re.MULTILINE)  # as CTD dates its tables
    reading = Reading(
        format_name(file, grid, options), tuple(uses), unused, sheet=grid.sheet, version=created and created[1].strip()
    )
    unasked = tuple(table.option_name(column) for column, at_commas in unread if not at_commas)
    return Facts(pl.concat(part.cast(FACTS) for part in parts), replace(reading, unasked=unasked))


FORMAT = ThesaurusFormat(
    ("table", "csv", "tsv", "xlsx", "parquet"),
    "A column `id`, `uri` or `code`, and optionally `label` (or `label_fi` …), `notation`, `synonyms`, "
    "`parents`, `alt_ids`, `retired`, `replaced_by`. Lists are joined by `|` or `;`, or written as in Python. "
    "Without a header: id, label, code, as Annif has it. CTD's MEDIC is such a table. "
    "`--concept-column 2 --field parents=1` reads a list of parent and child pairs.",
    each(read),
    lambda file: not looks_like_json(file),
    options=("sheet", "concept_column", "field", "unused"),
)
