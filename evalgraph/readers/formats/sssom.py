"""SSSOM/TSV: the subject is the text, and the object the concept. `readers/mappings.py` says which rows count.

Checked against mapping-commons/sssom (`spec-formats-tsv.md` and its examples), and the test files of sssom-py.
"""

import io
import re
from dataclasses import replace
from itertools import islice

import polars as pl

from evalgraph.options.reading import SOURCE_FIELDS, Rule
from evalgraph.readers.fields.model import UnfitOptionError
from evalgraph.readers.formats.declaration import FileToRead, Format
from evalgraph.readers.mappings import BUILT_IN_PREFIXES, as_curie
from evalgraph.readers.rows import Annotations, complete
from evalgraph.readers.tables.header import HeadedGrid, find_header, fold, without_remarks
from evalgraph.readers.tables.numbers import checked_numbers
from evalgraph.reading import Reading, Use

# The last is the name of the second before SSSOM 1.0.
_SCORES = ("confidence", "similarityscore", "semanticsimilarityscore")
# Only these decide whether a row counts. The other slots are its provenance, and are read if an option names them.
_DECISIVE = ("predicateid", "predicatemodifier", "revieweragreement")
# A spreadsheet may have quoted a line of the metadata, and filled it up with empty cells.
_COMMENT = re.compile(r'"?#(.*?)[\t,;]*')
_DECLARATION = re.compile(r"""([A-Za-z_][\w.-]*)["']*\s*:\s+["']*([A-Za-z][\w+.-]*:[^\s"']*[^\s"',;}])""")


def _is_header(names: list[str]) -> bool:
    has_sides = all({f"{side}id", f"{side}label"} & {*names} for side in ("subject", "object"))
    return has_sides and "predicateid" in names


def _other_column(given: FileToRead) -> tuple[str, str] | None:
    """Return an option that takes the text or concept from another column, as only a plain table allows."""
    options = given.options
    chosen = [("text_column", options.text_column, "subjectid")]
    chosen += (("concept_column", name, "objectid") for name in options.concept_column)
    return next(((option, name) for option, name, own in chosen if name and fold(name) != own), None)


def recognises(given: FileToRead) -> bool:
    head = given.file.head
    if _other_column(given) or head.lstrip().startswith(("{", "[", "<")):
        return False
    # The metadata may be longer than the beginning that is looked at.
    is_all_metadata = "curie_map:" in head and all(line.startswith("#") for line in head.splitlines())
    lines = (line for line in io.StringIO(given.file.text() if is_all_metadata else head, None) if line[:1] != "#")
    headers = (line for line in islice(lines, 30) if "predicate" in line.lower())
    return any(_is_header([*map(fold, re.split(r"[\t,;|]", line))]) for line in headers)


def _metadata(given: FileToRead) -> dict[str, str]:
    """Return the YAML of each top-level key in the metadata block. SSSOM forbids the features that need a parser."""
    lines = [match[1] for _, line in given.file.lines() if (match := _COMMENT.fullmatch(line.rstrip()))]
    lines = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
    margin = min((len(line) - len(line.lstrip()) for line in lines if re.match(r"\s*\w+:", line)), default=0)
    blocks = re.split(rf"""(?m)^ {{{margin}}}["']?(\w+)["']?:""", "\n".join(lines))
    return dict(zip(blocks[1::2], blocks[2::2], strict=True))


def _cells(table: HeadedGrid, name: str) -> pl.Series:
    column = table.find([name])
    return table.rows[column] if column else pl.repeat(None, table.rows.height, dtype=pl.String, eager=True)


def _expanded(curies: pl.Series, prefixes: dict[str, str]) -> pl.Series:
    """Expand each declared prefix. Real files also have several ids in a cell, with bars between them."""

    def iri(curie: str) -> str:
        prefix, colon, rest = curie.strip().partition(":")
        return prefixes[prefix] + rest if colon and prefix in prefixes and not rest.startswith("//") else curie

    return curies.replace({cell: "|".join(map(iri, cell.split("|"))) for cell in curies.drop_nulls().unique()})


def _side(table: HeadedGrid, side: str, metadata: dict[str, str]) -> pl.Series:
    """Return the ids of the subjects or objects, and the label for one that is a literal."""
    ids, kinds = _cells(table, f"{side}id"), _cells(table, f"{side}type").fill_null(metadata.get(f"{side}_type", ""))
    is_literal = kinds.str.contains("(?i)rdfs.literal") | (table.find([f"{side}id"]) is None)
    return ids.fill_null(pl.select(pl.when(is_literal).then(_cells(table, f"{side}label"))).to_series())


def _scores(given: FileToRead, table: HeadedGrid) -> tuple[pl.Series, list[Use]]:
    choice = given.options.score_column
    names = [fold(choice)] if choice else [name for name in _SCORES if _cells(table, name).count()]
    if (column := table.find(names)) is None:
        if choice:
            message = f"{given.file.label}: --score-column {choice!r} is not among its columns ({table.describe()})."
            raise UnfitOptionError(message, "score_column", choice)
        return table.rows["0"].clear(table.rows.height), []
    scores = checked_numbers(table.rows[column], "score", table.grid.delimiter, table.grid.locator(table.rows))
    # SSSOM takes a confidence that is not stated for 1.
    return scores.fill_null(1) if names[0] == "confidence" else scores, [Use("score", table.name(column))]


def _table(given: FileToRead) -> HeadedGrid:
    grid = given.grid()
    is_metadata = grid.cells["0"].str.starts_with("#").fill_null(False)
    grid = replace(grid, cells=grid.cells.filter(~is_metadata))
    if (table := find_header(grid, _is_header)) is None:
        raise grid.error("it has no columns subject_id, predicate_id and object_id, as SSSOM has; check the format.")
    if table.rows.is_empty():
        raise grid.error("it has a header but no rows; check that the export finished.")
    return replace(table, rows=without_remarks(grid, table.rows, table.find(["predicateid"]) or "0"))


def read(given: FileToRead) -> Annotations:
    if other := _other_column(given):
        raise UnfitOptionError(
            f"{given.file.label}: to read {other[1]!r} in that role, give --input-format tsv.", *other
        )
    table, metadata, options = _table(given), _metadata(given), given.options
    prefixes = dict(_DECLARATION.findall(metadata.get("curie_map", ""))) | BUILT_IN_PREFIXES
    subjects, objects = (_side(table, side, metadata) for side in ("subject", "object"))
    predicates = _cells(table, "predicateid")
    lacks = {"subject": subjects.is_null(), "predicate": predicates.is_null() & objects.is_not_null()}
    for what, is_lacking in lacks.items():
        if is_lacking.any():
            raise table.grid.locator(table.rows)(f"this mapping has no {what}; fill it in.", is_lacking)
    scores, score_uses = _scores(given, table)
    # To name a column is to ask for its cells as written, which is how a plain table on the other side has them.
    rows = pl.DataFrame(
        {
            "text": _expanded(subjects, {} if options.text_column else prefixes),
            "concept": _expanded(objects, {} if options.text_column or options.concept_column else prefixes),
            "score": scores,
            "label": _cells(table, "objectlabel"),
            "line": table.rows["line"],
        }
    ).with_columns(file=pl.lit(given.file.label))
    named = (*(Rule.of(rule).field for rule in options.keep), *options.unused, *options.fields(SOURCE_FIELDS).values())
    wanted = {*_DECISIVE, *map(fold, named)} - {"", "subjectid", "objectid", "predicateid"}
    more = {name: _cells(table, fold(name)) for name in table.names if name and fold(name) in wanted}
    # A predicate keeps its CURIE, by which --keep names it, unless its prefix is another name for a built-in one.
    aliases = {name: iri for name, iri in prefixes.items() if as_curie(iri) != iri}
    more |= {"subject_id": subjects, "object_id": objects, "predicate_id": _expanded(predicates, aliases)}
    uses = (
        Use("text", "subject_id", is_option=bool(options.text_column)),
        Use("concept", "object_id", is_option=bool(options.concept_column)),
        *score_uses,
    )
    return Annotations(complete(rows), more=pl.DataFrame(more), reading=Reading("", uses))


FORMAT = Format(
    ("sssom",),
    "[SSSOM](linked-data.md#sssom): the subject is the text, the object the concept and `confidence` the score. Only "
    "equivalences count, unless `--keep predicate_id=…` names the predicates.",
    read,
    recognises,
    options=("text_column", "concept_column", "score_column"),
)
