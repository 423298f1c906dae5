"""`--type`: keeping the mentions of some entity types."""

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import listing, note


def of_types(rows: pl.DataFrame, wanted: tuple[str, ...], label: str) -> pl.DataFrame:
    """Keep the mentions of the wanted types. Other rows are blanked, not dropped, so their texts stay covered."""
    kind = pl.col("type")
    if wanted and not rows["type"].count() and (rows["concept"].count() or rows["start"].count()):
        raise InputError(
            f"{label}: it has no entity types, so --type cannot choose among its concepts; name their field with "
            "--field type=NAME, or give --type only to the files that have types, in a study file or with `add`."
        )
    if not rows["type"].count():
        return rows
    if wanted:
        # Spotlight and NIF give a mention several types, with a prefix or namespace that may be left off.
        names = kind.str.to_lowercase().str.split(",")
        names = pl.concat_list(names, names.list.eval(pl.element().str.extract(r"([^:/#]*)$")))
        matched = names.list.set_intersection([name.lower() for name in wanted]).list.sort().list.first()
        present = rows["type"].drop_nulls().str.split(",").explode(empty_as_null=True, keep_nulls=True).unique().sort()
        rows = rows.with_columns(type=matched)
        if missing := [name for name in wanted if name.lower() not in rows["type"]]:
            message = f"{label}: it has no mention of type {listing(missing)}; its types are {listing(present, 12)}."
            if len(missing) == len(wanted):
                raise InputError(message)
            note(message)
        return rows.with_columns(
            pl.when(kind.is_not_null())
            .then(pl.col("concept", "score", "start", "end", "fragments", "words", "label", "rejected"))
            .name.keep()
        )
    # Drop types that are lists or have a namespace, since they cannot be compared between sources.
    return rows.with_columns(pl.when(~kind.str.contains("[,:/]")).then(kind).name.keep())
