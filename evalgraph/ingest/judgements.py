"""From a sheet's ids to the study's texts and concepts."""

from dataclasses import dataclass

import polars as pl

from evalgraph.errors import located
from evalgraph.feedback import plural, shorten
from evalgraph.ids.resolve import OUTSIDE, IdRules, Resolver
from evalgraph.ids.thesaurus import Thesaurus
from evalgraph.rdf.iris import shown_concepts
from evalgraph.readers.tables.numbers import as_numbers
from evalgraph.store.catalog import SOURCE_ROLES
from evalgraph.store.study import Study
from evalgraph.store.tables import text_iris

_PAIR = ["text", "concept"]


@dataclass(frozen=True)
class Judged:
    table: pl.DataFrame  # text, concept, value, known
    notes: list[str]
    warnings: list[str]


def _restored(written: pl.Series, held: pl.Series) -> pl.Series:
    """A spreadsheet that opens a CSV file makes 7 of 007. It is meant if no other id of the study is that number."""
    ids = held.unique()
    numbered = pl.DataFrame({"id": ids, "number": as_numbers(ids)}).drop_nulls().unique("number", keep="none")
    meant = as_numbers(written).to_frame("number").join(numbered, on="number", how="left", maintain_order="left")["id"]
    # Past fifteen digits, different ids are one number.
    is_lost = ~written.is_in(ids.implode()) & meant.is_not_null() & (meant.str.len_bytes() <= 15)
    return meant.zip_with(is_lost.fill_null(False), written).alias(written.name)


def _lookalikes(found: pl.DataFrame, chosen: pl.DataFrame) -> str | None:
    """A spreadsheet makes 250.1 of 250.10. Where a text has both, a judgement of the first may be meant for either."""

    def as_shown(rows: pl.DataFrame) -> pl.DataFrame:
        numbers = (as_numbers(rows[one]).cast(pl.String).str.strip_suffix(".0") for one in ("id", "cell"))
        return rows.with_columns(
            number.fill_null(rows[one]).alias(f"shown_{one}")
            for one, number in zip(("id", "cell"), numbers, strict=True)
        )

    found, is_changed = as_shown(found), (pl.col("id") != pl.col("shown_id")) | (pl.col("cell") != pl.col("shown_cell"))
    if found.filter(is_changed).height:  # so no spreadsheet has been at it
        return None
    rivals = as_shown(chosen).filter(is_changed)
    both = found.join(chosen, on=["id", "cell"], how="semi", maintain_order="left").join(
        rivals, on=["shown_id", "shown_cell"], maintain_order="left"
    )
    if both.is_empty():
        return None
    row = both.row(0, named=True)
    return (
        f"Row {row['line']} of {row['file']} judges {shorten(row['cell'])} for {shorten(row['id'])}, which a "
        f"spreadsheet also makes of {shorten(row['cell_right'])} for {shorten(row['id_right'])}; judge an .xlsx sheet, "
        "which keeps them apart."
    )


def judged_table(study: Study, thesaurus: Thesaurus | None, sheet: pl.DataFrame, name: str) -> Judged:
    """`review` writes a concept as evalgraph shows it, so that comes back exactly. Other ids are resolved."""
    sources = study.catalog.of(*SOURCE_ROLES)

    def of_sources(table: str, **schema: type) -> pl.DataFrame:
        return pl.concat(
            [pl.DataFrame(schema=schema), *(study.table(one, table).select(*schema) for one in sources)]
        ).unique()

    chosen = of_sources("ids", concept=str, status=str).drop_nulls().unique("concept")
    chosen = chosen.with_columns(cell=shown_concepts(chosen["concept"])).unique("cell")
    held = {"text": of_sources("texts", id=str)["id"], "concept": chosen["cell"]}
    rows = sheet.with_columns(_restored(sheet[role], held[role]) for role in _PAIR)
    notes = [
        f"{name}: a spreadsheet has made numbers of ids, and {shorten(sheet[role].filter(changed)[0])} is read as "
        f"{shorten(rows[role].filter(changed)[0])}; an .xlsx sheet keeps them as they are."
        for role in _PAIR
        if (changed := rows[role] != sheet[role]).any()
    ]
    others = rows.filter(~pl.col("concept").is_in(chosen["cell"].implode()))
    resolved = (
        Resolver(thesaurus, IdRules(nil=("",), separator="\0"))
        .resolve(others)
        .drop("written")
        .unique("cell", keep="first")
    )
    found = (
        rows.rename({"text": "id", "concept": "cell"})
        .join(text_iris(rows, study.catalog.text_base), on="id", maintain_order="left")
        .join(pl.concat([chosen.select(resolved.columns), resolved]).drop_nulls(), on="cell", maintain_order="left")
    )
    if (clashes := found.filter(pl.col("value") != pl.col("value").first().over(_PAIR))).height:
        clash = clashes.row(0, named=True)
        first = found.filter(text=clash["text"], concept=clash["concept"])["line"][0]
        message = (
            f"row {first} judges {shorten(clash['cell'])} for {shorten(clash['id'])} otherwise; keep one of the two."
        )
        raise located(clash["file"], clash["line"], message)
    found = found.unique(_PAIR, keep="first", maintain_order=True)
    strays = found
    for source in sources:
        strays = strays.join(study.table(source, "annotations"), on=_PAIR, how="anti", maintain_order="left")
    warnings = []
    if not sources:
        warnings.append(
            f"{name} is in a store with no expert or algorithm; check that --store names the sheet's study."
        )
    elif sheet["file"].str.contains(r"(?i)\.(csv|tsv|txt)$").any():
        pairs = of_sources("annotations", text=str, concept=str).join(of_sources("texts", id=str, text=str), on="text")
        pairs = pairs.join(chosen, on="concept").select("id", "cell").sort("id", "cell")
        warnings += filter(None, [_lookalikes(sheet.rename({"text": "id", "concept": "cell"}), pairs)])
    if strays.height and study.catalog.of("algorithm"):
        stray = strays.row(0, named=True)
        warnings.append(
            f"{name} judges {plural(strays.height, 'concept')} that no source chose for that text, such as "
            f"{shorten(stray['cell'])} for {shorten(stray['id'])} in row {stray['line']}; check that the ids are "
            "whole, and that the columns were sorted together."
        )
    return Judged(found.select(*_PAIR, "value", known=~pl.col("status").is_in(OUTSIDE)), notes, warnings)
