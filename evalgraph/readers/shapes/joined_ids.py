"""A text id that is made of several fields, as `--text-column split+doc_id` says."""

from dataclasses import replace

import polars as pl

from evalgraph.options.reading import ReadingOptions
from evalgraph.readers.fields.model import FILE, JOINER, Field, Fields, FlatView, UnfitOptionError


def with_joined_id(fields: Fields, options: ReadingOptions) -> Fields:
    written = options.text_column or ""
    if JOINER not in written or any(one.name == written for one in fields.all):
        return fields
    parts = [
        fields.file_names if name == FILE else fields.named(name, "text_column", written)[0]
        for name in written.split(JOINER)
    ]
    level = max((one.level for one in parts), key=lambda level: len(level.chain))
    view = FlatView(fields, level)
    view = view.only(view.places(level).is_not_null())
    if not all(map(view.has, parts)):
        message = f"{fields.label}: --text-column {written!r} joins fields of different lists."
        raise UnfitOptionError(message, "text_column", written)
    ids = pl.select(pl.concat_str([pl.lit(view[one]) for one in parts], separator=JOINER)).to_series()
    joined = Field(written, level, ids, ("textid",))
    return replace(fields, all=[*fields.all, joined], parts={**fields.parts, joined: parts})
