"""Ids that are no plain field: several fields joined (`split+doc_id`), or the items of a list (`pmids[]`)."""

from dataclasses import replace

import polars as pl

from evalgraph.options.reading import JOINED_FIELDS, JOINER, ReadingOptions
from evalgraph.readers.fields.model import (
    EACH,
    FILE,
    Field,
    Fields,
    FlatView,
    Nesting,
    UnfitOptionError,
    deepest_level,
)


def _file_names(fields: Fields) -> Field:
    """Return the files' names, or the splits within them, so that `dev_gold` goes with `dev_pred`."""
    files = fields.file_names
    splits = files.values.str.extract(r"(?i)(?:^|[^a-z])(train|dev|val|valid|test)(?:$|[^a-z])")
    return files if splits.has_nulls() or splits.n_unique() < files.values.n_unique() else replace(files, values=splits)


def _with_joined(fields: Fields, name: str, usual_name: str, option: str, written: str) -> Fields:
    if JOINER not in name or any(one.name == name for one in fields.all):
        return fields
    parts = [
        _file_names(fields) if one == FILE else fields.named(one, option, written)[0] for one in name.split(JOINER)
    ]
    level = deepest_level(parts)
    view = FlatView(fields, level)
    view = view.only(view.places(level).is_not_null())
    if not all(map(view.has, parts)):
        message = f"{fields.label}: --{option.replace('_', '-')} {written!r} joins fields of different lists."
        raise UnfitOptionError(message, option, written)
    may_lack_parts = option == "field"  # A baseline has no prompt.
    ids = pl.select(pl.concat_str([pl.lit(view[one]) for one in parts], separator=JOINER, ignore_nulls=may_lack_parts))
    joined = Field(name, level, ids.to_series().replace("", None), (usual_name,))
    return replace(fields, all=[*fields.all, joined], parts={**fields.parts, joined: parts})


def with_joined_ids(fields: Fields, options: ReadingOptions) -> Fields:
    """Add a field for each text's id, source or repeat that the options join from several."""
    for written in options.field:
        role, _, name = (part.strip() for part in written.partition("="))
        if role.lower() in JOINED_FIELDS:
            fields = _with_joined(fields, name, role.lower(), "field", written)
    return _with_joined(fields, name := options.text_column or "", "textid", "text_column", name)


def listed_ids(cells: pl.Series) -> pl.Series:
    """Split cells such as `17; 18` or `['17', '18']`."""
    return cells.str.extract_all(r"""[^\s;|,\[\]'"]([^;|,\[\]'"]*[^\s;|,\[\]'"])?""")


def with_listed_texts(fields: Fields, options: ReadingOptions) -> Fields:
    """Return a row for each text that a concept's list names."""
    written = options.text_column or ""
    if not written.endswith(EACH) or any(one.name == written for one in fields.all):
        return fields
    column = fields.named(written.removesuffix(EACH), "text_column", written)[0]
    view, top = FlatView(fields, column.level), Nesting()
    items = view[column].to_frame("id").with_row_index()
    items = items if column.is_key else items.with_columns(listed_ids(items["id"])).explode("id", empty_as_null=True)
    view = view.only((items := items.drop_nulls())["index"])
    others = [replace(one, level=top, values=view[one]) for one in fields.all if view.has(one) and one is not column]
    found = [*others, Field(written, top, items["id"], ("textid",))]
    origin = fields.origin[view.places(fields.top)]
    return replace(fields, top=top, origin=origin, all=found, parts={}, margins=pl.DataFrame())
